/* Vector functions and their registers. */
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

static void choose_pattern(Program *program, const Given *given, RegisterStep *step) {
    enum { ALL, LOWHALF, LOWQUAT, NONE, MULTI3, MULTI4 };
    static const char *const names[] = {
        [ALL] = "ALL",   [LOWHALF] = "LOWHALF", [LOWQUAT] = "LOWQUAT",
        [NONE] = "NONE", [MULTI3] = "MULTI3",   [MULTI4] = "MULTI4"};
    int lanes = (int)(REGISTER_BYTES / dtype_bytes(step->dtype));
    const struct {
        RegisterStepKind kind;
        int op;
    } steps[] = {
        [ALL] = {REG_MASK_FIRST, lanes},         [LOWHALF] = {REG_MASK_FIRST, lanes / 2},
        [LOWQUAT] = {REG_MASK_FIRST, lanes / 4}, [NONE] = {REG_MASK_FIRST, 0},
        [MULTI3] = {REG_MASK_EVERY, 3},          [MULTI4] = {REG_MASK_EVERY, 4},
    };
    int pattern = take_choice(program, given, names, COUNT_OF(names));
    step->kind = steps[pattern].kind;
    step->op = steps[pattern].op;
}

static void lower_mask(Call *call) {
    Program *program = call->program;
    const VectorRegister *mask =
        new_vector_register(program, take_dtype(program, call->given[0].text), true);
    RegisterStep step = {REG_MASK_FIRST, mask->dtype, .slots = {mask->slot}};
    const char *name = call->given[1].text;
    if (strncmp(name, "LOWEST", 6) == 0)
        step.op = (int)strtol(name + 6, NULL, 10);
    else
        choose_pattern(program, &call->given[1], &step);
    append_bare_step(program, step);
    give(call, mask);
}

const Operation function_operations[] = {
    {"@vf", lower_function, TAKES(ARG(NAME, name))},
    {"Reg", lower_register, TAKES(ARG(NAME, dtype))},
    {"Reg.reinterpret", lower_alias, TAKES(ARG(REG, register), ARG(NAME, dtype))},
    {"MaskReg", lower_mask, TAKES(ARG(NAME, dtype), ARG(NAME, init_mode))},
    {0},
};
