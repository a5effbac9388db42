/* Vector functions, their registers, and the operations between those. */
#include "easyasc/functions.h"

#include "registers/registers.h"

static void lower_function(Call *call) {
    Program *program = call->program;
    if (!program->platform.architecture->has_registers)
        fail(program, CODE_UNSUPPORTED, "it belongs to a5, and this launch is on %s",
             program->platform.chip->name);
    if (current_scope(program)->function) { /* one that another calls is inlined */
        open_scope(program, SCOPE_PLAIN, NULL)->breaks = false;
        return;
    }
    Statement *statement = append(program, DO_FUNCTION, ON_VECTOR);
    Function *function = statement->function = program_alloc(program, sizeof *function);
    function->name = program_format(program, "%s", call->given[0].text);
    function->first_register = program->vector_registers.count;
    function->first_scalar = (Reg)program->registers.count;
    Scope *scope = open_scope(program, SCOPE_FUNCTION, statement);
    scope->function = statement;
    scope->sides = ON_VECTOR;
    scope->breaks = false;
    begin_arm(program);
}

static void capture(Program *program, Function *function, Reg *captured, Reg reg) {
    if (reg >= function->first_scalar || register_of(program, reg)->fixed) return;
    for (int i = 0; i < function->captured_count; i++)
        if (captured[i] == reg) return;
    if (function->captured_count == MOST_CAPTURED)
        fail(program, CODE_LIMIT, "a vector function reads over %d scalars of its caller",
             MOST_CAPTURED);
    captured[function->captured_count++] = reg;
}

static void capture_all(Program *program, Function *function, Reg *captured,
                        const Statement *list) {
    for (const Statement *statement = list; statement; statement = statement->next) {
        Reg mentions[MOST_MENTIONS];
        int count = statement_mentions(statement, mentions);
        for (int i = 0; i < count; i++) capture(program, function, captured, mentions[i]);
        capture_all(program, function, captured, statement->body);
    }
}

void close_function(Program *program, Statement *statement) {
    Function *function = statement->function;
    Reg captured[MOST_CAPTURED] = {0};
    capture_all(program, function, captured, statement->body);
    size_t bytes = (size_t)function->captured_count * sizeof(Reg);
    function->captured = memcpy(program_alloc(program, bytes + 1), captured, bytes);
    program->most_vector_registers =
        (int)max64(program->most_vector_registers, function->register_count);
}

static Function *open_function(Program *program) {
    if (!current_scope(program)->function)
        fail(program, CODE_INVALID_ARGUMENT, "registers exist only inside a @vf function");
    return current_scope(program)->function->function;
}

const VectorRegister *new_vector_register(Program *program, cv_dtype dtype, bool is_mask) {
    Function *function = open_function(program);
    if (function->register_count == MOST_VECTOR_REGISTERS)
        fail(program, CODE_LIMIT,
             "a vector function has over %d registers; make them before the loop that unrolls",
             MOST_VECTOR_REGISTERS);
    VectorRegister *reg = program_alloc(program, sizeof *reg);
    *reg = (VectorRegister){function, ++function->register_count, dtype, is_mask};
    return reg;
}

/* How many of its slots, from the first, a step writes without reading. */
static int results_of(const RegisterStep *step) {
    switch (step->kind) {
    case REG_STORE:
    case REG_STORE_BLOCKS:
    case REG_SCATTER: return 0;
    case REG_COMPUTE:
    case REG_SCALAR: return !vector_op_reads_dst((cv_vector_op)step->op);
    case REG_INTERLEAVE:
    case REG_MASK_INTERLEAVE: return 2;
    default: return 1;
    }
}

/* Only these registers start as undefined, so that other functions pay nothing for the check. */
static void note_early_reads(Program *program, Function *function, const RegisterStep *step) {
    for (int i = COUNT_OF(step->slots); i--;) { /* the sources come last */
        int32_t slot = step->slots[i];
        if (!slot || function->mentioned[slot / 64] >> slot % 64 & 1) continue;
        function->mentioned[slot / 64] |= 1ULL << slot % 64;
        if (i < results_of(step)) continue;
        EarlyRead *read = program_alloc(program, sizeof *read);
        *read = (EarlyRead){slot, program->site, function->early_reads};
        function->early_reads = read;
    }
}

Statement *append_bare_step(Program *program, RegisterStep step) {
    note_early_reads(program, open_function(program), &step);
    const Register *offset = register_of(program, step.place.offset_bytes);
    step.scale = offset->base ? offset->scale : 1;
    step.displacement = (int64_t)((uint64_t)step.displacement + (uint64_t)offset->displacement);
    if (offset->base) step.place.offset_bytes = offset->base;
    Statement *statement = append(program, DO_REGISTER, ON_VECTOR);
    statement->step = program_alloc(program, sizeof step);
    *statement->step = step;
    return statement;
}

Statement *append_step(Call *call, RegisterStep step) {
    int count = 0;
    Reg scalar = 0;
    for (const Given *given = call->given; given < call->given + call->count; given++) {
        if (given->reg) scalar = given->reg;
        if (!given->vector) continue;
        if (strcmp(given->name, "mask") == 0)
            step.mask = given->vector->slot;
        else
            step.slots[count++] = given->vector->slot;
    }
    Statement *statement = append_bare_step(call->program, step);
    statement->r[0] = scalar;
    return statement;
}

static void give(Call *call, const VectorRegister *reg) {
    Program *program = call->program;
    call->result = (Argument){.kind = reg->is_mask ? ARGUMENT_MASK : ARGUMENT_REGISTER,
                              .whole = (int64_t)program->vector_registers.count};
    *PROGRAM_PUSH(program, &program->vector_registers) = reg;
}

static void lower_register(Call *call) {
    give(call,
         new_vector_register(call->program, take_dtype(call->program, call->given[0].text), false));
}

static void lower_alias(Call *call) {
    VectorRegister *alias = program_alloc(call->program, sizeof *alias);
    *alias = *call->given[0].vector;
    alias->dtype = take_dtype(call->program, call->given[1].text);
    give(call, alias);
}

static void lower_mask(Call *call) {
    static const char *const patterns[] = {"ALL", "LOWHALF", "LOWQUAT", "NONE", "MULTI3", "MULTI4"};
    Program *program = call->program;
    const VectorRegister *mask =
        new_vector_register(program, take_dtype(program, call->given[0].text), true);
    int lanes = (int)(REGISTER_BYTES / dtype_bytes(mask->dtype));
    RegisterStep step = {REG_MASK_FIRST, mask->dtype, .slots = {mask->slot}};
    const char *name = call->given[1].text;
    if (strncmp(name, "LOWEST", 6) == 0) {
        step.op = (int)strtol(name + 6, NULL, 10);
    } else {
        int pattern = take_choice(program, &call->given[1], patterns, COUNT_OF(patterns));
        step.op = pattern < 3 ? lanes >> pattern : pattern == 3 ? 0 : pattern - 1;
        if (pattern > 3) step.kind = REG_MASK_EVERY;
    }
    append_bare_step(program, step);
    give(call, mask);
}

/* The type that the data registers among these arguments must share. */
static cv_dtype common_type(Call *call, int first, int last) {
    const Given *g = call->given;
    for (int i = first + 1; i <= last; i++)
        if (g[i].vector && !g[i].vector->is_mask && g[i].vector->dtype != g[first].vector->dtype)
            fail(call->program, CODE_INVALID_ARGUMENT,
                 "%.*s is %s, but %.*s is %s; cast or reinterpret one", name_length(&g[first]),
                 g[first].name, dtype_name(g[first].vector->dtype), name_length(&g[i]), g[i].name,
                 dtype_name(g[i].vector->dtype));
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

/* For the steps that need no more than their type, and a variant of KIND(kind, op). */
#define KIND(kind, op) ((op) << 8 | REG_##kind)
static void lower_plain(Call *call) {
    append_step(call,
                (RegisterStep){(RegisterStepKind)(call->variant & 0xFF),
                               common_type(call, 0, call->count - 1), .op = call->variant >> 8});
}

#define REDUCTION(op, scope) (CV_REDUCE_##op * 4 + CV_PER_##scope)
static void lower_reduce(Call *call) {
    cv_dtype from = call->given[1].vector->dtype;
    cv_dtype to = call->given[0].vector->dtype;
    bool widens = call->variant / 4 == CV_REDUCE_SUM && (from == CV_INT16 || from == CV_UINT16);
    if (!widens)
        common_type(call, 0, 1);
    else if (to != (from == CV_INT16 ? CV_INT32 : CV_UINT32))
        fail(call->program, CODE_INVALID_ARGUMENT, "a sum of %s has 32 bits, and dst is %s",
             dtype_name(from), dtype_name(to));
    append_step(
        call, (RegisterStep){REG_REDUCE, from, .op = call->variant / 4, .mode = call->variant % 4});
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

static void lower_barrier(Call *call) {
    static const char *const kinds[] = {"LOAD", "STORE", "ALL"};
    append_step(call, (RegisterStep){REG_FENCE,
                                     .op = CV_LOADS + take_choice(call->program, &call->given[0],
                                                                  kinds, COUNT_OF(kinds)),
                                     .mode = CV_LOADS + take_choice(call->program, &call->given[1],
                                                                    kinds, COUNT_OF(kinds))});
}

#define BINARY "R:dst R:src1 Z:src2 ?P:mask"
#define UNARY "R:dst R:src ?P:mask"
#define WITH_SCALAR "R:dst R:src n:value ?P:mask"
#define TWO_MASKS "P:dst P:src1 P:src2 ?P:mask"
#define FOUR(letter) letter ":dst0 " letter ":dst1 " letter ":src0 " letter ":src1"

/* The names that the vector operations of a2 also have start with "reg ". */
const Operation function_operations[] = {
    {"@vf", "s:name", lower_function, 0},
    {"Reg", "s:dtype", lower_register, 0},
    {"Reg.reinterpret", "R:register s:dtype", lower_alias, 0},
    {"MaskReg", "s:dtype s:init_mode", lower_mask, 0},
    {"reg add", BINARY, lower_arithmetic, CV_ADD},
    {"reg sub", BINARY, lower_arithmetic, CV_SUB},
    {"reg mul", BINARY, lower_arithmetic, CV_MUL},
    {"reg div", BINARY, lower_arithmetic, CV_DIV},
    {"reg vmax", BINARY, lower_arithmetic, CV_MAX},
    {"reg vmin", BINARY, lower_arithmetic, CV_MIN},
    {"reg vand", BINARY, lower_arithmetic, CV_AND},
    {"reg vor", BINARY, lower_arithmetic, CV_OR},
    {"reg vxor", BINARY, lower_arithmetic, CV_XOR},
    {"reg prelu", BINARY, lower_arithmetic, CV_LEAKY_RELU},
    {"reg muladddst", BINARY, lower_arithmetic, CV_MUL_ADD_DST},
    {"reg expsub", "R:dst R:src1 R:src2 ?P:mask", lower_exp_sub, CV_EXP_SUB},
    {"reg exp", UNARY, lower_arithmetic, CV_EXP},
    {"reg abs", UNARY, lower_arithmetic, CV_ABS},
    {"reg relu", UNARY, lower_arithmetic, CV_RELU},
    {"reg sqrt", UNARY, lower_arithmetic, CV_SQRT},
    {"reg ln", UNARY, lower_arithmetic, CV_LN},
    {"reg log", UNARY, lower_arithmetic, CV_LN},
    {"reg log2", UNARY, lower_arithmetic, CV_LOG2},
    {"reg log10", UNARY, lower_arithmetic, CV_LOG10},
    {"reg neg", UNARY, lower_arithmetic, CV_NEG},
    {"reg vnot", UNARY, lower_arithmetic, CV_NOT},
    {"reg vcopy", UNARY, lower_arithmetic, CV_MOVE},
    {"reg adds", WITH_SCALAR, lower_arithmetic, CV_ADD},
    {"reg muls", WITH_SCALAR, lower_arithmetic, CV_MUL},
    {"reg vmaxs", WITH_SCALAR, lower_arithmetic, CV_MAX},
    {"reg vmins", WITH_SCALAR, lower_arithmetic, CV_MIN},
    {"reg lrelu", WITH_SCALAR, lower_arithmetic, CV_LEAKY_RELU},
    {"reg shiftls", WITH_SCALAR, lower_arithmetic, CV_SHIFT_LEFT},
    {"reg shiftrs", WITH_SCALAR, lower_arithmetic, CV_SHIFT_RIGHT},
    {"reg axpy", WITH_SCALAR, lower_arithmetic, CV_MUL_ADD_DST},
    {"reg dup", "R:dst Z:src ?P:mask", lower_dup, 0},
    {"reg cadd", UNARY, lower_reduce, REDUCTION(SUM, REPEAT)},
    {"reg cmax", UNARY, lower_reduce, REDUCTION(MAX, REPEAT)},
    {"reg cmin", UNARY, lower_reduce, REDUCTION(MIN, REPEAT)},
    {"reg cgadd", UNARY, lower_reduce, REDUCTION(SUM, BLOCK)},
    {"reg cgmax", UNARY, lower_reduce, REDUCTION(MAX, BLOCK)},
    {"reg cgmin", UNARY, lower_reduce, REDUCTION(MIN, BLOCK)},
    {"reg cpadd", UNARY, lower_reduce, REDUCTION(SUM, PAIR)},
    {"reg compare", "P:dst R:src1 Z:src2 s:mode ?P:mask", lower_compare, 0},
    {"reg select", "R:dst R:src1 R:src2 ?P:mask", lower_plain, KIND(SELECT, 0)},
    {"reg gather_mask", UNARY, lower_plain, KIND(SQUEEZE, 0)},
    {"reg cast", "R:dst R:src ?s:round_mode s:reg_layout k:saturate ?P:mask", lower_cast, 0},
    {"reg interleave", FOUR("R"), lower_plain, KIND(INTERLEAVE, false)},
    {"reg deinterleave", FOUR("R"), lower_plain, KIND(INTERLEAVE, true)},
    {"reg arange", "R:dst n:start k:increase", lower_arange, 0},
    {"reg gather", "R:dst R:src R:index", lower_permute, 0},
    {"reg update_mask", "P:dst i:cnt", lower_update_mask, 0},
    {"reg mask_not", "P:dst P:src ?P:mask", lower_plain, KIND(MASK_LOGIC, CV_NOT)},
    {"reg mask_mov", "P:dst P:src ?P:mask", lower_plain, KIND(MASK_LOGIC, CV_MOVE)},
    {"reg mask_and", TWO_MASKS, lower_plain, KIND(MASK_LOGIC, CV_AND)},
    {"reg mask_or", TWO_MASKS, lower_plain, KIND(MASK_LOGIC, CV_OR)},
    {"reg mask_xor", TWO_MASKS, lower_plain, KIND(MASK_LOGIC, CV_XOR)},
    {"reg mask_sel", TWO_MASKS, lower_plain, KIND(MASK_SELECT, 0)},
    {"reg mask_pack", "P:dst P:src k:low_part", lower_mask_pack, false},
    {"reg mask_unpack", "P:dst P:src k:low_part", lower_mask_pack, true},
    {"reg mask_interleave", FOUR("P"), lower_plain, KIND(MASK_INTERLEAVE, false)},
    {"reg mask_deinterleave", FOUR("P"), lower_plain, KIND(MASK_INTERLEAVE, true)},
    {"vf_barrier", "s:src s:dst", lower_barrier, 0},
    {NULL, NULL, NULL, 0},
};
