/* sim_print and print_tile. Each core has its own text, so the whole reads the same on any number
 * of threads. */
#include "easyasc/build.h"
#include "interpret/interpret.h"

enum { MOST_PRINTED_BYTES = 1 << 20 };

static void make_texts(Program *program) {
    if (!program->printed)
        program->printed = program_alloc(program, (size_t)program->cubes * 3 * sizeof(Text));
}

/* A statement for each word. Arguments: the pipe, and then the words. */
static void lower_print(Call *call) {
    Program *program = call->program;
    Sides sides = sides_of_pipe(take_pipe(program, &call->given[0]));
    make_texts(program);
    int words = (int)max64(call->count - 1, 1);
    for (int i = 1; i <= words; i++) {
        const Given *word = &call->given[i];
        Statement *statement = emit(program, DO_PRINT, sides);
        statement->op = (i == 1) * FIRST_WORD | (i == words) * LAST_WORD;
        statement->r[0] = word->reg;
        if (word->vector) {
            statement->step = program_alloc(program, sizeof *statement->step);
            *statement->step = (RegisterStep){.dtype = word->vector->dtype,
                                              .slots = {word->vector->slot},
                                              .op = word->vector->is_mask};
        } else if (!word->reg) {
            statement->text = program_format(program, "%s", word->text ? word->text : "");
        }
    }
}

/* The issue only holds the place. Source for a card leaves it out. */
static void lower_tile(Call *call) {
    Program *program = call->program;
    const View *view = call->given[0].view;
    if (program->for_source) return;
    make_texts(program);
    bool by_rows = view->memory == CV_UB
                       ? !view->is_nz
                       : view->memory == CV_L0A && !program->platform.architecture->l0a_is_nz;
    Reg pitch = number(program, by_rows                 ? view->shape[1]
                                : view->memory == CV_UB ? view->shape[0]
                                                        : round_up(view->shape[0], 16));
    Issue *issue = new_issue(program, &family_scalar, CV_PIPE_S);
    set_place(program, issue, "the element", view_place(program, view));
    Statement *statement = emit(program, DO_PRINT, view->memory == CV_UB ? ON_VECTOR : ON_CUBE);
    statement->issue = issue;
    statement->index = view->memory == CV_UB && view->is_nz ? CV_LAYOUT_NZ : CV_LAYOUT_DEFAULT;
    memcpy(statement->r, (Reg[]){view->span[0], view->span[1], pitch}, 3 * sizeof(Reg));
}

const Operation print_operations[] = {
    {"print_tile", "T:tile", lower_tile, 0},
    {"sim_print", "s:pipe *W:argument", lower_print, 0},
    {NULL, NULL, NULL, 0},
};

static void add_value(Text *text, cv_dtype dtype, Cell cell) {
    if (!dtype_is_integer(dtype))
        text_add(text, "%g", cell.real);
    else
        text_add(text, dtype == CV_UINT64 ? "%llu" : "%lld", (long long)cell.whole);
}

static void add_lanes_of(Text *text, const cv_reg *reg, cv_dtype dtype, bool is_mask) {
    for (int64_t lane = 0, at = 0; at < REGISTER_BYTES; lane++, at += dtype_bytes(dtype)) {
        uint64_t bits = element_get(reg->bytes, dtype, lane);
        text_add(text, lane ? " " : "[");
        if (is_mask)
            text_add(text, "%d", reg->bytes[at / 8] >> at % 8 & 1);
        else
            add_value(text, dtype,
                      dtype_is_integer(dtype) ? (Cell){value_to_int(dtype, bits)}
                                              : (Cell){.real = value_to_double(dtype, bits)});
    }
    text_add(text, "]");
}

void run_print(const Frame *frame, const Statement *statement) {
    if (core_is_replaying(frame->core)) return;
    const CoreIdentity *core = core_identity(frame->core);
    int64_t vector = core->block * core->sub_blocks + core->sub_block;
    bool cube = core->side == SIDE_CUBE;
    Text *text = &frame->program->printed[cube ? 3 * core->block : vector / 2 * 3 + 1 + vector % 2];
    if (text->length > MOST_PRINTED_BYTES && text->chars[text->length - 1] == '\n') {
        fault_set(core_fault(frame->core), CODE_LIMIT,
                  "sim_print keeps 1 MB for each core, and drops the rest");
        fault_hint(core_fault(frame->core), "print under an `if`, for one core or one pass");
        core_warn(frame->core, statement->site);
        return;
    }
    const Cell *cells = frame->cells;
    if (statement->issue)
        return tile_text(text, frame->core, statement->site,
                         resolve_place(frame, &statement->issue->places[0].place),
                         (TileShape){cells[statement->r[0]].whole, cells[statement->r[1]].whole,
                                     cells[statement->r[2]].whole, (cv_layout)statement->index});
    if (statement->op & FIRST_WORD)
        text_add(text, "[%s %lld]", side_name(core->side), (long long)vector);
    text_add(text, " ");
    const RegisterStep *step = statement->step;
    if (step)
        add_lanes_of(text, &frame->registers[step->slots[0]], step->dtype, step->op);
    else if (statement->text)
        text_add(text, "%s", statement->text);
    else
        add_value(text, frame->program->registers.items[statement->r[0]].dtype,
                  frame->cells[statement->r[0]]);
    if (statement->op & LAST_WORD) text_add(text, "\n");
}

Text *program_printed(const Program *program, size_t index) {
    return program->printed && index < (size_t)program->cubes * 3 ? &program->printed[index] : NULL;
}
