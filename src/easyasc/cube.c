/* The cube side: loads, the matrix product, and the ways out of L0C. */
#include "easyasc/lowering.h"

Reg whole_fractals(Program *program, Reg rows) {
    return calculate_with(program, SCALAR_MUL,
                          calculate_with(program, SCALAR_CEIL_DIV, rows, FRACTAL_ROWS),
                          FRACTAL_ROWS);
}

Reg tile_rows(Program *program, const Given *given, const View *view) {
    return whole_fractals(program, given_or(given, number(program, view->shape[0])));
}

/* Three arguments from `first` on give the rows, the columns and the pitch, where they are given.
 */
static Window window_from(Call *call, const GlobalView *global, int first) {
    const Given *g = &call->given[first];
    Window window = g[0].present && g[1].present && g[2].present
                        ? (Window){0}
                        : global_window(call->program, global);
    return (Window){given_or(&g[0], window.rows), given_or(&g[1], window.cols),
                    given_or(&g[2], window.pitch)};
}

void lower_gm_to_l1(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    const View *dst = g[0].view;
    need_position(program, &g[0], CV_L1);
    GlobalView src = *g[1].global;
    src.transposed = false;
    bool transposes = g[1].global->transposed;
    if (transposes && (g[2].present || g[3].present || g[4].present))
        fail(program, CODE_INVALID_ARGUMENT,
             "the sizes of a transposed window come from the window");
    Window window = window_from(call, &src, 2);
    Issue *issue = new_issue(program, ISSUE_LOAD_TILE, CV_PIPE_MTE2);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "src", global_place(program, &src, SIDE_CUBE, false));
    set_field(program, issue, transposes ? "cols" : "rows", window.rows);
    set_field(program, issue, transposes ? "rows" : "cols", window.cols);
    set_number(program, issue, "transpose", transposes);
    /* The pitch of a single row is never taken, and may be too wide for the field. */
    set_field(program, issue, "src_pitch_elements",
              calculate(program, SCALAR_MUL, window.pitch,
                        calculate(program, SCALAR_LT, number(program, 1), window.rows)));
    set_field(program, issue, "dst_column_stride_blocks", tile_rows(program, &g[5], dst));
    append_issue(program, issue, SIDE_CUBE);
}

static void lower_fill(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    need_position(program, &g[0], CV_L1);
    const Allocation *request = &program->declarations.items[g[0].view->declaration].request;
    Place place = view_place(program, g[0].view);
    Reg value = g[1].reg;
    if (dtype_bits(place.dtype) == 8) { /* the chip fills two bytes at a time */
        bool whole = dtype_is_integer(place.dtype);
        if ((!whole || dtype_is_real(register_of(program, value)->dtype)) &&
            !is_literal(program, value, 0))
            fail(program, CODE_INVALID_ARGUMENT, "val must be %s for %s",
                 whole ? "an integer" : "0", dtype_name(place.dtype));
        value = calculate_with(program, SCALAR_MUL,
                               calculate_with(program, SCALAR_AND, value, 0xFF), 0x101);
        place.dtype = CV_UINT16;
    }
    Issue *issue = new_issue(program, ISSUE_FILL, CV_PIPE_MTE2);
    set_place(program, issue, "dst", place);
    set_field(program, issue, "value", value);
    set_number(program, issue, "repeats", 1);
    set_field(program, issue, "units",
              given_or(&g[2], number(program, request->elements / c0_of(request->dtype))));
    append_issue(program, issue, SIDE_CUBE);
}

/* ---- Into L0 ---- */

static void append_load(Program *program, const View *dst, const View *src, const Reg size[2],
                        Reg tile) {
    Issue *issue = new_issue(program, ISSUE_LOAD_OPERAND, CV_PIPE_MTE1);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "src", view_place(program, src));
    set_field(program, issue, "rows", size[0]);
    set_field(program, issue, "cols", size[1]);
    set_field(program, issue, "tile_rows", whole_fractals(program, tile));
    set_number(program, issue, "transpose", src->transposed);
    append_issue(program, issue, SIDE_CUBE);
}

/* Whether the operand is that slot of its buffer, and the register that notes one of its sizes. */
static Reg loaded_in_slot(Program *program, const View *operand, int slot, int dimension,
                          Reg *size) {
    Declaration *declaration = &program->declarations.items[operand->declaration];
    if (!declaration->loaded[slot][dimension])
        declaration->loaded[slot][dimension] = new_register(program, CV_INT64);
    *size = declaration->loaded[slot][dimension];
    return calculate_with(
        program, SCALAR_EQ,
        calculate_with(program, SCALAR_MOD, operand->tile, declaration->request.slots), slot);
}

static int64_t slots_of(const Program *program, const View *view) {
    return program->declarations.items[view->declaration].request.slots;
}

static Reg either(Program *program, Reg condition, Reg chosen, Reg otherwise) {
    return calculate(program, SCALAR_ADD, otherwise,
                     calculate(program, SCALAR_MUL, condition,
                               calculate(program, SCALAR_SUB, chosen, otherwise)));
}

static void note_loaded_size(Program *program, const View *operand, int dimension, Reg size) {
    for (int slot = 0; slot < slots_of(program, operand); slot++) {
        Reg noted;
        Reg here = loaded_in_slot(program, operand, slot, dimension, &noted);
        assign(program, noted, either(program, here, size, noted));
    }
}

static Reg loaded_size(Program *program, const View *operand, int dimension) {
    Reg size = 0;
    for (int slot = 0; slot < slots_of(program, operand); slot++) {
        Reg noted;
        Reg here = loaded_in_slot(program, operand, slot, dimension, &noted);
        size = either(program, here, noted, size);
    }
    return either(program, calculate_with(program, SCALAR_EQ, size, 0), operand->span[dimension],
                  size);
}

/* The columns of the whole tile, n_src, have no part in an NZ address. */
void lower_l1_to_l0(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    const View *src = g[1].view;
    if (g[0].view->memory != CV_L0B) need_position(program, &g[0], CV_L0A);
    need_position(program, &g[1], CV_L1);
    Reg size[2];
    for (int i = 0; i < 2; i++) size[i] = snapshot(program, given_or(&g[2 + i], src->span[i]));
    append_load(program, g[0].view, src, size, given_or(&g[4], number(program, src->shape[0])));
    for (int i = 0; i < 2; i++) note_loaded_size(program, g[0].view, i, size[i ^ src->transposed]);
}

/* ---- The product ---- */

static void append_mmad(Program *program, const View *dst, const View *a, const View *b,
                        const Reg mnk[3], Reg initialises) {
    if (!is_literal(program, dst->origin[0], 0)) {
        Reg fine =
            calculate(program, SCALAR_OR, calculate_with(program, SCALAR_EQ, dst->origin[0], 0),
                      calculate_with(program, SCALAR_LE, mnk[1], 16));
        require_at_run(
            program, ON_CUBE, fine,
            program_format(
                program,
                "the product goes to a window of %s that does not start at row 0; the chip lays "
                "it out by its own rows, so only a window of columns works",
                view_name(program, dst)));
    }
    Issue *issue = new_issue(program, ISSUE_MULTIPLY, CV_PIPE_M);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "a", view_place(program, a));
    set_place(program, issue, "b", view_place(program, b));
    /* With m = 1 the chip would take a as a plain vector, and not as the fractals that were loaded.
     */
    set_field(
        program, issue, "m",
        calculate(program, SCALAR_ADD, mnk[0], calculate_with(program, SCALAR_EQ, mnk[0], 1)));
    set_field(program, issue, "n", mnk[1]);
    set_field(program, issue, "k", mnk[2]);
    set_field(program, issue, "accumulate", calculate_with(program, SCALAR_EQ, initialises, 0));
    append_issue(program, issue, SIDE_CUBE);
}

static void lower_mmad(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    need_position(program, &g[0], CV_L0C);
    need_position(program, &g[1], CV_L0A);
    need_position(program, &g[2], CV_L0B);
    Reg mnk[3] = {given_or(&g[3], loaded_size(program, g[1].view, 0)),
                  given_or(&g[4], loaded_size(program, g[2].view, 0)),
                  given_or(&g[5], loaded_size(program, g[1].view, 1))};
    append_mmad(program, g[0].view, g[1].view, g[2].view, mnk, g[6].reg);
}

/* The current slot of matmul's own double buffer for operand 0 or 1, which fills its memory. */
static View hidden_slot(Program *program, int operand, cv_dtype dtype) {
    View **hidden = &tracer_of(program)->hidden[operand];
    if (!*hidden) {
        cv_memory memory = operand ? CV_L0B : CV_L0A;
        Reg shape[2] = {number(program, program->platform.architecture->capacity_bytes[memory] / 2 /
                                            BLOCK_BYTES),
                        number(program, BLOCK_BYTES)};
        *hidden = declare(program, operand ? "matmul's _l0b" : "matmul's _l0a", memory, CV_INT8,
                          shape, 2);
        (*hidden)->tile = new_register(program, CV_INT64);
        program->declarations.items[(*hidden)->declaration].source_name = operand ? "l0b" : "l0a";
    }
    View slot = **hidden;
    slot.dtype = dtype;
    return slot;
}

bool tracer_has_own_slots(const Tracer *tracer) {
    const Program *program = &tracer->program;
    int count = 0;
    for (size_t i = 0; i < program->declarations.count; i++)
        count += program->declarations.items[i].request.slots > 1;
    return count > (tracer->hidden[0] != NULL) + (tracer->hidden[1] != NULL);
}

/* Padding along k is left to the check of the load's own bounds. */
static void require_slot(Program *program, const View *slot, const View *operand, Reg rows, Reg k) {
    Reg bytes = calculate(program, SCALAR_MUL, whole_fractals(program, rows),
                          calculate_with(program, SCALAR_MUL, k, dtype_bytes(operand->dtype)));
    int64_t room = slot->shape[0] * slot->shape[1];
    const Register *known = register_of(program, bytes);
    if (known->fixed && known->value.whole <= room) return;
    Reg room_bytes = number(program, room);
    Statement *statement = append(program, DO_FITS, ON_CUBE);
    statement->r[0] = bytes;
    statement->r[1] = room_bytes;
    statement->op = (int)slot->memory;
    statement->text = view_name(program, operand);
}

/* Loads `rows` by `k` of an operand, from that row and that step along k. */
static void load_piece(Program *program, const View *slot, View operand, Reg row, Reg rows,
                       Reg step, Reg k) {
    require_slot(program, slot, &operand, rows, k);
    operand = view_window(program, operand, operand.transposed, row, rows);
    operand = view_window(program, operand, !operand.transposed, step, k);
    append_load(program, slot, &operand, operand.span, number(program, operand.shape[0]));
}

static void next_slot(Program *program, const View *slot) {
    assign(program, slot->tile, calculate_with(program, SCALAR_ADD, slot->tile, 1));
}

static void check_matmul(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    need_position(program, &g[0], CV_L0C);
    need_position(program, &g[1], CV_L1);
    need_position(program, &g[2], CV_L1);
    if (g[3].present && g[4].present)
        fail(program, CODE_INVALID_ARGUMENT, "give splitn or splitk, not both");
    const Register *split = register_of(program, given_or(&g[3], g[4].reg));
    if ((g[3].present || g[4].present) && split->literal && split->value.whole < 1)
        fail(program, CODE_INVALID_ARGUMENT, "a split cannot be %lld",
             (long long)split->value.whole);
    const Register *a = register_of(program, g[1].view->span[!g[1].view->transposed]);
    const Register *b = register_of(program, g[2].view->span[!g[2].view->transposed]);
    if (!g[7].present && a->literal && b->literal && a->value.whole > b->value.whole &&
        !current_scope(program)->dead)
        fail(program, CODE_INVALID_ARGUMENT,
             "K is %lld in %s but %lld in %s; l1b is [N, K], or [K, N] with .T",
             (long long)a->value.whole, view_name(program, g[1].view), (long long)b->value.whole,
             view_name(program, g[2].view));
}

/* The pieces are placed by the rows of the tile, but each is packed by m. */
static void check_pieces(Program *program, const View *dst, const Reg mnk[3], Reg splitn) {
    Reg same_pitch = calculate_with(program, SCALAR_EQ, whole_fractals(program, mnk[0]),
                                    round_up(dst->shape[0], FRACTAL_ROWS));
    Reg narrow = calculate(program, SCALAR_OR, calculate(program, SCALAR_LE, mnk[1], splitn),
                           calculate_with(program, SCALAR_LE, splitn, 16));
    Reg fine = calculate(program, SCALAR_OR, same_pitch, narrow);
    warn_unless(
        program, ON_CUBE, fine,
        program_format(program,
                       "with splitn and an m below the rows of %s, its pieces lie at two pitches, "
                       "and no read of the whole is right; multiply all the tile's rows",
                       view_name(program, dst)));
}

/* Arguments: dst, l1a, l1b, splitn, splitk, m, n, k, is_init. */
static void lower_matmul(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    check_matmul(call);
    View dst = *g[0].view;
    const View *a = g[1].view;
    const View *b = g[2].view;
    Reg mnk[3] = {given_or(&g[5], a->span[a->transposed]), given_or(&g[6], b->span[b->transposed]),
                  given_or(&g[7], a->span[!a->transposed])};
    View l0a = hidden_slot(program, 0, a->dtype);
    View l0b = hidden_slot(program, 1, b->dtype);
    Reg initialises = calculate_with(program, SCALAR_NE, g[8].reg, 0);
    Reg start[3] = {0, 0, 0};
    int split = g[3].present ? 1 : g[4].present ? 2 : 0; /* the size that a loop cuts up */
    Reg first_pass = 0;
    if (split == 1) check_pieces(program, &dst, mnk, g[3].reg);
    if (split) {
        Reg step = g[2 + split].reg;
        start[split] = open_loop(program, 0, mnk[split], step);
        mnk[split] = calculate(program, SCALAR_MIN, step,
                               calculate(program, SCALAR_SUB, mnk[split], start[split]));
        first_pass = calculate_with(program, SCALAR_EQ, start[split], 0);
    }
    if (split == 1) open_if(program, first_pass);
    load_piece(program, &l0a, *a, 0, mnk[0], start[2], mnk[2]);
    if (split == 1) close_scope(program);
    load_piece(program, &l0b, *b, start[1], mnk[1], start[2], mnk[2]);
    if (split == 2) initialises = calculate(program, SCALAR_AND, initialises, first_pass);
    dst = view_window(program, dst, 1, start[1], mnk[1]);
    append_mmad(program, &dst, &l0a, &l0b, mnk, initialises);
    next_slot(program, &l0b);
    if (split == 1) close_scope(program);
    next_slot(program, &l0a);
    if (split == 2) close_scope(program);
}

/* ---- Out of L0C ---- */

void lower_l0c_to_gm(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    need_position(program, &g[1], CV_L0C);
    Window window = window_from(call, g[0].global, 2);
    Issue *issue = new_issue(program, ISSUE_STORE_PRODUCT, CV_PIPE_FIX);
    set_place(program, issue, "dst", global_place(program, g[0].global, SIDE_CUBE, true));
    set_place(program, issue, "src", view_place(program, g[1].view));
    set_field(program, issue, "m", window.rows);
    set_field(program, issue, "n", window.cols);
    set_field(program, issue, "dst_stride", window.pitch);
    set_field(program, issue, "src_stride_rows", tile_rows(program, &g[5], g[1].view));
    append_issue(program, issue, SIDE_CUBE);
}

void lower_l0c_to_l1(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    const View *dst = g[0].view;
    need_position(program, &g[0], CV_L1);
    need_position(program, &g[1], CV_L0C);
    Issue *issue = new_issue(program, ISSUE_STORE_PRODUCT, CV_PIPE_FIX);
    set_place(program, issue, "dst", view_place(program, dst));
    set_place(program, issue, "src", view_place(program, g[1].view));
    set_field(program, issue, "m", given_or(&g[2], dst->span[0]));
    Reg cols = whole_fractals(program, given_or(&g[3], dst->span[1]));
    set_field(program, issue, "n", cols);
    set_field(program, issue, "dst_stride", tile_rows(program, &g[4], dst));
    set_field(program, issue, "src_stride_rows", tile_rows(program, &g[5], g[1].view));
    set_number(program, issue, "nz", true);
    set_field(program, issue, "relu", g[6].reg);
    append_issue(program, issue, SIDE_CUBE);
}

const Operation cube_operations[] = {
    {"gm_to_l1_nd2nz", lower_gm_to_l1,
     TAKES(ARG(TENSOR, dst), ARG(GLOBAL, src), OPT(INT, M), OPT(INT, N), OPT(INT, N_src),
           OPT(INT, M_dst))},
    {"set_constant_to_l1", lower_fill,
     TAKES(ARG(TENSOR, tensor), ARG(NUMBER, val), OPT(INT, n_blocks))},
    {"l1_to_l0", lower_l1_to_l0,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, m_dst), OPT(INT, n_dst), OPT(INT, m_src),
           OPT(INT, n_src))},
    {"mmad", lower_mmad,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src_a), ARG(TENSOR, src_b), OPT(INT, M), OPT(INT, N),
           OPT(INT, K), ARG(INT, is_init))},
    {"matmul", lower_matmul,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, l1a), ARG(TENSOR, l1b), OPT(INT, splitn), OPT(INT, splitk),
           OPT(INT, m), OPT(INT, n), OPT(INT, k), ARG(INT, is_init))},
    {"l0c_to_gm_nz2nd", lower_l0c_to_gm,
     TAKES(ARG(GLOBAL, dst), ARG(TENSOR, src), OPT(INT, M), OPT(INT, N), OPT(INT, N_dst),
           OPT(INT, M_src))},
    {"l0c_to_l1", lower_l0c_to_l1,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, M), OPT(INT, N), OPT(INT, M_dst),
           OPT(INT, M_src), OPT(INT, relu))},
    {0},
};
