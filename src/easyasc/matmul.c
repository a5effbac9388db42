/* matmul: loads from L1 into double buffers of its own, and products, cut up along n or k. */
#include "easyasc/lowering.h"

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
                           calculate_with(program, SCALAR_LE, splitn, FRACTAL_ROWS));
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

const Operation matmul_operations[] = {
    {"matmul", lower_matmul,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, l1a), ARG(TENSOR, l1b), OPT(INT, splitn), OPT(INT, splitk),
           OPT(INT, m), OPT(INT, n), OPT(INT, k), ARG(INT, is_init))},
    {0},
};
