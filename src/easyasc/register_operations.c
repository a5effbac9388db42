/* The operations between the registers of a vector function. */
#include "easyasc/functions.h"

#include "registers/registers.h"

/* The type that the data registers among these arguments must share. */
static cv_dtype common_type(Call *call, int first, int last) {
    const Given *g = call->given;
    for (int i = first + 1; i <= last; i++)
        if (g[i].vector && !g[i].vector->is_mask && g[i].vector->dtype != g[first].vector->dtype)
            fail(call->program, CODE_INVALID_ARGUMENT,
                 "%s is %s, but %s is %s; cast or reinterpret one", g[first].name,
                 dtype_name(g[first].vector->dtype), g[i].name, dtype_name(g[i].vector->dtype));
    return g[first].vector->dtype;
}

static void lower_arithmetic(Call *call) {
    const Given *last = &call->given[vector_op_sources((cv_vector_op)call->variant)];
    append_step(call, (RegisterStep){last->vector ? REG_COMPUTE : REG_SCALAR,
                                     common_type(call, 0, 2), .op = call->variant});
}

static void lower_dup(Call *call) {
    append_step(call, (RegisterStep){call->given[1].vector ? REG_BROADCAST : REG_SCALAR,
                                     common_type(call, 0, 1), .op = CV_MOVE});
}

/* Of halves it takes the even lanes, and gives floats. */
static void lower_exp_sub(Call *call) {
    const Given *g = call->given;
    if (g[0].vector->dtype != CV_FLOAT || common_type(call, 1, 2) != CV_HALF) {
        lower_arithmetic(call);
        return;
    }
    RegisterStep step = {REG_COMPUTE, CV_FLOAT, .op = CV_EXP_SUB, .slots = {g[0].vector->slot},
                         .mask = g[3].vector ? g[3].vector->slot : 0};
    for (int i = 1; i <= 2; i++) {
        step.slots[i] = new_vector_register(call->program, CV_FLOAT, false)->slot;
        append_bare_step(call->program,
                         (RegisterStep){REG_CAST, CV_FLOAT, CV_HALF,
                                        .slots = {step.slots[i], g[i].vector->slot}});
    }
    append_bare_step(call->program, step);
}

/* For the steps that need no more than their type. The variants are the kind and its `op`. */
static void lower_plain(Call *call) {
    append_step(call,
                (RegisterStep){(RegisterStepKind)call->variant,
                               common_type(call, 0, call->count - 1), .op = call->subvariant});
}

static void lower_reduce(Call *call) {
    cv_dtype from = call->given[1].vector->dtype;
    cv_dtype to = call->given[0].vector->dtype;
    bool widens = call->variant == CV_REDUCE_SUM && (from == CV_INT16 || from == CV_UINT16);
    if (!widens)
        common_type(call, 0, 1);
    else if (to != (from == CV_INT16 ? CV_INT32 : CV_UINT32))
        fail(call->program, CODE_INVALID_ARGUMENT, "a sum of %s has 32 bits, and dst is %s",
             dtype_name(from), dtype_name(to));
    append_step(call,
                (RegisterStep){REG_REDUCE, from, .op = call->variant, .mode = call->subvariant});
}

static void lower_compare(Call *call) {
    append_step(call, (RegisterStep){call->given[2].vector ? REG_COMPARE : REG_COMPARE_SCALAR,
                                     common_type(call, 1, 2),
                                     .op = (int)take_relation(call->program, &call->given[3])});
}

/* Arguments: dst, src, round_mode, reg_layout, saturate, mask. */
static void lower_cast(Call *call) {
    static const char *const layouts[] = {"ZERO", "ONE", "TWO", "THREE"};
    const Given *g = call->given;
    cv_dtype to = g[0].vector->dtype;
    if (to ==
        g[1].vector->dtype) { /* the chip's cast within one type would round to whole numbers */
        append_step(call, (RegisterStep){REG_COMPUTE, to, .op = CV_MOVE});
        return;
    }
    bool rounds = g[2].present && strcmp(g[2].text, "NONE") != 0;
    append_step(call, (RegisterStep){
                          REG_CAST, to, g[1].vector->dtype,
                          .op = (int)(rounds ? take_round(call->program, &g[2]) : usual_round(to)),
                          .mode = take_choice(call->program, &g[3], layouts, COUNT_OF(layouts)),
                          .overflow = g[4].whole && to != CV_FLOAT ? CV_OVERFLOW_SATURATE
                                                                   : CV_OVERFLOW_DEFAULT});
}

static void lower_arange(Call *call) {
    append_step(
        call, (RegisterStep){REG_ARANGE, call->given[0].vector->dtype, .op = !call->given[2].whole})
        ->r[0] = call->given[1].reg;
}

static void lower_permute(Call *call) {
    cv_dtype dtype = common_type(call, 0, 1);
    cv_dtype index = call->given[2].vector->dtype;
    if (!dtype_is_integer(index) || dtype_bits(index) != dtype_bits(dtype))
        fail(call->program, CODE_INVALID_ARGUMENT, "index must be an integer as wide as %s, not %s",
             dtype_name(dtype), dtype_name(index));
    append_step(call, (RegisterStep){REG_PERMUTE, .dtype = dtype});
}

/* It lowers a Var, but leaves a plain number as it is. */
static void lower_update_mask(Call *call) {
    Program *program = call->program;
    Reg left = new_register(program, CV_INT64);
    assign(program, left, call->given[1].reg);
    append_step(call, (RegisterStep){REG_MASK_UPDATE, .dtype = call->given[0].vector->dtype})
        ->r[0] = left;
    if (!register_of(program, call->given[1].reg)->fixed) assign(program, call->given[1].reg, left);
}

static void lower_mask_pack(Call *call) {
    append_step(call, (RegisterStep){REG_MASK_PACK, .op = call->variant,
                                     .mode = call->given[2].whole ? CV_PART_LOW : CV_PART_HIGH});
}

static int take_accesses(Program *program, const Given *given) {
    static const char *const kinds[] = {
        [CV_LOADS] = "LOAD", [CV_STORES] = "STORE", [CV_LOADS_AND_STORES] = "ALL"};
    return take_choice(program, given, kinds, COUNT_OF(kinds));
}

static void lower_barrier(Call *call) {
    int earlier = take_accesses(call->program, &call->given[0]);
    int later = take_accesses(call->program, &call->given[1]);
    append_step(call, (RegisterStep){REG_FENCE, .op = earlier, .mode = later});
}

#define BINARY ARG(REG, dst), ARG(REG, src1), ARG(REG_OR_NUMBER, src2), OPT(MASK, mask)
#define UNARY ARG(REG, dst), ARG(REG, src), OPT(MASK, mask)
#define WITH_SCALAR ARG(REG, dst), ARG(REG, src), ARG(NUMBER, value), OPT(MASK, mask)
#define TWO_MASKS ARG(MASK, dst), ARG(MASK, src1), ARG(MASK, src2), OPT(MASK, mask)
#define FOUR(type) ARG(type, dst0), ARG(type, dst1), ARG(type, src0), ARG(type, src1)

/* The names that the vector operations of a2 also have start with "reg ". */
const Operation register_operations[] = {
    {"reg add", lower_arithmetic, TAKES(BINARY), CV_ADD},
    {"reg sub", lower_arithmetic, TAKES(BINARY), CV_SUB},
    {"reg mul", lower_arithmetic, TAKES(BINARY), CV_MUL},
    {"reg div", lower_arithmetic, TAKES(BINARY), CV_DIV},
    {"reg vmax", lower_arithmetic, TAKES(BINARY), CV_MAX},
    {"reg vmin", lower_arithmetic, TAKES(BINARY), CV_MIN},
    {"reg vand", lower_arithmetic, TAKES(BINARY), CV_AND},
    {"reg vor", lower_arithmetic, TAKES(BINARY), CV_OR},
    {"reg vxor", lower_arithmetic, TAKES(BINARY), CV_XOR},
    {"reg prelu", lower_arithmetic, TAKES(BINARY), CV_LEAKY_RELU},
    {"reg muladddst", lower_arithmetic, TAKES(BINARY), CV_MUL_ADD_DST},
    {"reg expsub", lower_exp_sub,
     TAKES(ARG(REG, dst), ARG(REG, src1), ARG(REG, src2), OPT(MASK, mask)), CV_EXP_SUB},
    {"reg exp", lower_arithmetic, TAKES(UNARY), CV_EXP},
    {"reg abs", lower_arithmetic, TAKES(UNARY), CV_ABS},
    {"reg relu", lower_arithmetic, TAKES(UNARY), CV_RELU},
    {"reg sqrt", lower_arithmetic, TAKES(UNARY), CV_SQRT},
    {"reg ln", lower_arithmetic, TAKES(UNARY), CV_LN},
    {"reg log", lower_arithmetic, TAKES(UNARY), CV_LN},
    {"reg log2", lower_arithmetic, TAKES(UNARY), CV_LOG2},
    {"reg log10", lower_arithmetic, TAKES(UNARY), CV_LOG10},
    {"reg neg", lower_arithmetic, TAKES(UNARY), CV_NEG},
    {"reg vnot", lower_arithmetic, TAKES(UNARY), CV_NOT},
    {"reg vcopy", lower_arithmetic, TAKES(UNARY), CV_MOVE},
    {"reg adds", lower_arithmetic, TAKES(WITH_SCALAR), CV_ADD},
    {"reg muls", lower_arithmetic, TAKES(WITH_SCALAR), CV_MUL},
    {"reg vmaxs", lower_arithmetic, TAKES(WITH_SCALAR), CV_MAX},
    {"reg vmins", lower_arithmetic, TAKES(WITH_SCALAR), CV_MIN},
    {"reg lrelu", lower_arithmetic, TAKES(WITH_SCALAR), CV_LEAKY_RELU},
    {"reg shiftls", lower_arithmetic, TAKES(WITH_SCALAR), CV_SHIFT_LEFT},
    {"reg shiftrs", lower_arithmetic, TAKES(WITH_SCALAR), CV_SHIFT_RIGHT},
    {"reg axpy", lower_arithmetic, TAKES(WITH_SCALAR), CV_MUL_ADD_DST},
    {"reg dup", lower_dup, TAKES(ARG(REG, dst), ARG(REG_OR_NUMBER, src), OPT(MASK, mask))},
    {"reg cadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_REPEAT},
    {"reg cmax", lower_reduce, TAKES(UNARY), CV_REDUCE_MAX, CV_PER_REPEAT},
    {"reg cmin", lower_reduce, TAKES(UNARY), CV_REDUCE_MIN, CV_PER_REPEAT},
    {"reg cgadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_BLOCK},
    {"reg cgmax", lower_reduce, TAKES(UNARY), CV_REDUCE_MAX, CV_PER_BLOCK},
    {"reg cgmin", lower_reduce, TAKES(UNARY), CV_REDUCE_MIN, CV_PER_BLOCK},
    {"reg cpadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_PAIR},
    {"reg compare", lower_compare,
     TAKES(ARG(MASK, dst), ARG(REG, src1), ARG(REG_OR_NUMBER, src2), ARG(NAME, mode),
           OPT(MASK, mask))},
    {"reg select", lower_plain,
     TAKES(ARG(REG, dst), ARG(REG, src1), ARG(REG, src2), OPT(MASK, mask)), REG_SELECT, 0},
    {"reg gather_mask", lower_plain, TAKES(UNARY), REG_SQUEEZE, 0},
    {"reg cast", lower_cast,
     TAKES(ARG(REG, dst), ARG(REG, src), OPT(NAME, round_mode), ARG(NAME, reg_layout),
           ARG(PLAIN, saturate), OPT(MASK, mask))},
    {"reg interleave", lower_plain, TAKES(FOUR(REG)), REG_INTERLEAVE, false},
    {"reg deinterleave", lower_plain, TAKES(FOUR(REG)), REG_INTERLEAVE, true},
    {"reg arange", lower_arange, TAKES(ARG(REG, dst), ARG(NUMBER, start), ARG(PLAIN, increase))},
    {"reg gather", lower_permute, TAKES(ARG(REG, dst), ARG(REG, src), ARG(REG, index))},
    {"reg update_mask", lower_update_mask, TAKES(ARG(MASK, dst), ARG(INT, cnt))},
    {"reg mask_not", lower_plain, TAKES(ARG(MASK, dst), ARG(MASK, src), OPT(MASK, mask)),
     REG_MASK_LOGIC, CV_NOT},
    {"reg mask_mov", lower_plain, TAKES(ARG(MASK, dst), ARG(MASK, src), OPT(MASK, mask)),
     REG_MASK_LOGIC, CV_MOVE},
    {"reg mask_and", lower_plain, TAKES(TWO_MASKS), REG_MASK_LOGIC, CV_AND},
    {"reg mask_or", lower_plain, TAKES(TWO_MASKS), REG_MASK_LOGIC, CV_OR},
    {"reg mask_xor", lower_plain, TAKES(TWO_MASKS), REG_MASK_LOGIC, CV_XOR},
    {"reg mask_sel", lower_plain, TAKES(TWO_MASKS), REG_MASK_SELECT, 0},
    {"reg mask_pack", lower_mask_pack, TAKES(ARG(MASK, dst), ARG(MASK, src), ARG(PLAIN, low_part)),
     false},
    {"reg mask_unpack", lower_mask_pack,
     TAKES(ARG(MASK, dst), ARG(MASK, src), ARG(PLAIN, low_part)), true},
    {"reg mask_interleave", lower_plain, TAKES(FOUR(MASK)), REG_MASK_INTERLEAVE, false},
    {"reg mask_deinterleave", lower_plain, TAKES(FOUR(MASK)), REG_MASK_INTERLEAVE, true},
    {"vf_barrier", lower_barrier, TAKES(ARG(NAME, src), ARG(NAME, dst))},
    {0},
};
