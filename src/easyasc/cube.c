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

void append_load(Program *program, const View *dst, const View *src, const Reg size[2], Reg tile) {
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

void append_mmad(Program *program, const View *dst, const View *a, const View *b, const Reg mnk[3],
                 Reg initialises) {
    if (!is_literal(program, dst->origin[0], 0)) {
        Reg fine =
            calculate(program, SCALAR_OR, calculate_with(program, SCALAR_EQ, dst->origin[0], 0),
                      calculate_with(program, SCALAR_LE, mnk[1], FRACTAL_ROWS));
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
    {"l0c_to_gm_nz2nd", lower_l0c_to_gm,
     TAKES(ARG(GLOBAL, dst), ARG(TENSOR, src), OPT(INT, M), OPT(INT, N), OPT(INT, N_dst),
           OPT(INT, M_src))},
    {"l0c_to_l1", lower_l0c_to_l1,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), OPT(INT, M), OPT(INT, N), OPT(INT, M_dst),
           OPT(INT, M_src), OPT(INT, relu))},
    {0},
};
