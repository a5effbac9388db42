/* Between registers and UB. A transfer has the register's width, whatever the window's span. */
#include "easyasc/functions.h"

#include "registers/registers.h"

/* The language's names for the modes, by the engine's. */
static const char *const load_modes[] = {
    [CV_LOAD_NORMAL] = "NORMAL",         [CV_LOAD_FIRST] = "SINGLE_VALUE",
    [CV_LOAD_TO_BLOCKS] = "BRCB",        [CV_LOAD_UPSAMPLE] = "UPSAMPLE",
    [CV_LOAD_DOWNSAMPLE] = "DOWNSAMPLE", [CV_LOAD_UNPACK] = "UNPACK",
    [CV_LOAD_UNPACK4] = "UNPACK4",
};
static const char *const store_modes[] = {
    [CV_STORE_NORMAL] = "NORMAL",
    [CV_STORE_FIRST] = "SINGLE_VALUE",
    [CV_STORE_PACK] = "DOWNSAMPLE",
    [CV_STORE_PACK4] = "PACK4",
};

/* The first two arguments are a register and a tensor, in either order. */
typedef struct {
    bool loads;
    const VectorRegister *reg;
    const View *view;
    RegisterStep step;
} Move;

static Move begin_move(Call *call, RegisterStepKind load, RegisterStepKind store) {
    const Given *g = call->given;
    bool loads = g[0].vector;
    need_position(call->program, &g[loads], CV_UB);
    return (Move){loads,
                  g[!loads].vector,
                  g[loads].view,
                  {loads ? load : store, .place = view_place(call->program, g[loads].view)}};
}

/* The types are equal, or an integer register has lanes `ratio` times as wide as the elements. */
static void need_fitting_types(Program *program, const Move *move, int64_t ratio) {
    cv_dtype held = move->reg->dtype;
    cv_dtype stored = move->view->dtype;
    if (held != stored && !(ratio > 1 && dtype_is_integer(held) && dtype_is_integer(stored) &&
                            dtype_bits(held) == ratio * dtype_bits(stored)))
        fail(program, CODE_INVALID_ARGUMENT,
             "the register is %s, but %s is %s; cast or reinterpret one", dtype_name(held),
             view_name(program, move->view), dtype_name(stored));
}

static int take_mode(Call *call, bool loads) {
    return loads ? take_choice(call->program, &call->given[2], load_modes, COUNT_OF(load_modes))
                 : take_choice(call->program, &call->given[2], store_modes, COUNT_OF(store_modes));
}

/* The mode that fits elements to lanes 1, 2 or 4 times as wide. */
static int mode_for_ratio(bool loads, int64_t ratio) {
    if (loads) return ratio == 1 ? CV_LOAD_NORMAL : ratio == 2 ? CV_LOAD_UNPACK : CV_LOAD_UNPACK4;
    return ratio == 1 ? CV_STORE_NORMAL : ratio == 2 ? CV_STORE_PACK : CV_STORE_PACK4;
}

/* The registers of a list lie one after another. */
static void set_mode(Move *move, int mode, int64_t index) {
    cv_dtype dtype = move->view->dtype;
    move->step.op = mode;
    move->step.displacement = index * (move->loads ? reg_load_bytes((cv_load_mode)mode, dtype)
                                                   : reg_store_bytes((cv_store_mode)mode, dtype));
}

static void append_continuous(Call *call, int64_t index) {
    Move move = begin_move(call, REG_LOAD, REG_STORE);
    int mode = take_mode(call, move.loads);
    set_mode(&move, mode, index);
    need_fitting_types(call->program, &move,
                       mode == mode_for_ratio(move.loads, 2)   ? 2
                       : mode == mode_for_ratio(move.loads, 4) ? 4
                                                               : 1);
    append_step(call, move.step);
}

static void lower_continuous(Call *call) { append_continuous(call, 0); }

/* Between different types, `<<=` casts, and packs or unpacks to match. */
static void lower_assignment(Call *call) {
    Program *program = call->program;
    Move move = begin_move(call, REG_LOAD, REG_STORE);
    cv_dtype held = move.reg->dtype;
    cv_dtype stored = move.view->dtype;
    int mode = take_mode(call, move.loads);
    int64_t index = call->given[3].whole;
    int64_t ratio = dtype_bits(held) / dtype_bits(stored);
    bool single = mode == (move.loads ? CV_LOAD_FIRST : CV_STORE_FIRST);
    bool plain = mode == mode_for_ratio(move.loads, 1);
    if (held == stored || !(single || (plain && ratio >= 1 && ratio <= 4))) {
        append_continuous(call, index);
        return;
    }
    set_mode(&move, single ? mode : mode_for_ratio(move.loads, ratio), index);
    int32_t own = move.reg->slot;
    if (move.loads) {
        append_step(call, move.step);
        append_bare_step(program,
                         (RegisterStep){REG_CAST, held, stored, .op = (int)usual_round(held),
                                        .slots = {own, own}});
        /* A cast to a narrower type fills only every second or fourth lane. */
        if (single && dtype_bits(held) < dtype_bits(stored))
            append_bare_step(program, (RegisterStep){REG_BROADCAST, held, .slots = {own, own}});
    } else {
        int32_t narrow = new_vector_register(program, stored, false)->slot;
        append_bare_step(program,
                         (RegisterStep){REG_CAST, stored, held, .op = (int)usual_round(stored),
                                        .slots = {narrow, own}});
        append_step(call, move.step)->step->slots[0] = narrow;
    }
}

static void lower_blocks(Call *call) {
    Move move = begin_move(call, REG_LOAD_BLOCKS, REG_STORE_BLOCKS);
    need_fitting_types(call->program, &move, 1);
    append_step(call, move.step);
}

static void lower_indexed(Call *call) {
    Move move = begin_move(call, REG_GATHER, REG_SCATTER);
    need_fitting_types(call->program, &move, dtype_bits(move.view->dtype) == 8 ? 2 : 1);
    cv_dtype index = call->given[2].vector->dtype;
    /* arange gives only signed lanes. */
    move.step.other = index == CV_INT16 ? CV_UINT16 : index == CV_INT32 ? CV_UINT32 : index;
    append_step(call, move.step);
}

const Operation register_move_operations[] = {
    {"Reg <<=", lower_assignment,
     TAKES(ARG(REG, dst), ARG(TENSOR, src), ARG(NAME, mode), ARG(PLAIN, index))},
    {"Tensor <<=", lower_assignment,
     TAKES(ARG(TENSOR, dst), ARG(REG, src), ARG(NAME, mode), ARG(PLAIN, index), OPT(MASK, mask))},
    {"ub_to_reg_continuous", lower_continuous,
     TAKES(ARG(REG, dst), ARG(TENSOR, src), ARG(NAME, loaddist))},
    {"reg_to_ub_continuous", lower_continuous,
     TAKES(ARG(TENSOR, dst), ARG(REG, src), ARG(NAME, storedist), OPT(MASK, mask))},
    {"ub_to_reg", lower_blocks,
     TAKES(ARG(REG, dst), ARG(TENSOR, src), ARG(INT, blk_stride), OPT(MASK, mask))},
    {"reg_to_ub", lower_blocks,
     TAKES(ARG(TENSOR, dst), ARG(REG, src), ARG(INT, blk_stride), OPT(MASK, mask))},
    {"ub_to_reg_gather", lower_indexed,
     TAKES(ARG(REG, dst), ARG(TENSOR, src), ARG(REG, index), OPT(MASK, mask))},
    {"reg_to_ub_scatter", lower_indexed,
     TAKES(ARG(TENSOR, dst), ARG(REG, src), ARG(REG, index), OPT(MASK, mask))},
    {0},
};
