/* sim_print and print_tile. Each core has its own text, so the whole reads the same on any number
 * of threads. */
#include "interpret/frame.h"

enum { MOST_PRINTED_BYTES = 1 << 20 };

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
    /* Each cube core comes before its vector cores. */
    int64_t first = (cube ? core->block : vector / VECTORS_A_CUBE) * (1 + VECTORS_A_CUBE);
    Text *text = &frame->program->printed[cube ? first : first + 1 + vector % VECTORS_A_CUBE];
    if (text->length > MOST_PRINTED_BYTES && text->chars[text->length - 1] == '\n') {
        fault_set(core_fault(frame->core), CODE_LIMIT,
                  "sim_print keeps 1 MB for each core, and drops the rest");
        fault_hint(core_fault(frame->core), "print under an `if`, for one core or one pass");
        core_warn(frame->core, statement->site);
        return;
    }
    const Cell *cells = frame->cells;
    if (statement->place)
        return tile_text(text, frame->core, statement->site, resolve_place(frame, statement->place),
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
