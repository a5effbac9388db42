/* Registers, and the language's Var. */
#include "easyasc/lowering.h"

Reg new_register(Program *program, cv_dtype dtype) {
    *PROGRAM_PUSH(program, &program->registers) = (Register){.dtype = dtype};
    return (Reg)program->registers.count - 1;
}

Reg constant(Program *program, cv_dtype dtype, Cell value) {
    Reg reg = new_register(program, dtype);
    *register_of(program, reg) =
        (Register){.dtype = dtype, .fixed = true, .literal = true, .known = true, .value = value};
    return reg;
}

Reg number(Program *program, int64_t value) {
    return constant(program, value == (int32_t)value ? CV_INT32 : CV_INT64, (Cell){value});
}

bool is_literal(const Program *program, Reg reg, int64_t value) {
    return register_of(program, reg)->literal && register_of(program, reg)->value.whole == value;
}

int64_t known_value(Program *program, Reg reg, const char *what) {
    if (!register_of(program, reg)->known)
        fail(program, CODE_INVALID_ARGUMENT,
             "%s must follow from constants, the kernel's arguments and the number of cores", what);
    return register_of(program, reg)->value.whole;
}

int64_t fixed_value(Program *program, Reg reg, const char *what) {
    register_of(program, reg)->was_read = true;
    return known_value(program, reg, what);
}

/* to = op(a, b), worked in `from`, the type that a and b are held in. */
static Statement *append_scalar(Program *program, ScalarOp op, Reg to, cv_dtype from, Reg a,
                                Reg b) {
    Statement *statement = append(program, DO_SCALAR, ON_BOTH);
    statement->op = (int)op;
    statement->index = (int)from;
    statement->r[0] = to;
    statement->r[1] = a;
    statement->r[2] = b;
    return statement;
}

/* A new register for the result. Unless it is for the user, who may assign to it, it is folded. */
static Reg derive(Program *program, ScalarOp op, cv_dtype to, cv_dtype from, Reg a, Reg b,
                  bool for_user) {
    Register x = *register_of(program, a);
    Register y = *register_of(program, b);
    Register result = {
        .dtype = to, .settled = !for_user, .op = op, .from = from, .sources = {a, b}};
    result.known =
        x.known && y.known && !(scalar_divides(op) && !dtype_is_real(from) && !y.value.whole);
    if (result.known) result.value = scalar_compute(op, to, from, x.value, y.value);
    result.fixed = result.known && x.fixed && y.fixed && !for_user;
    result.literal = result.fixed && x.literal && y.literal;
    Reg reg = new_register(program, to);
    *register_of(program, reg) = result;
    if (!result.fixed) append_scalar(program, op, reg, from, a, b)->is_users = for_user;
    return reg;
}

/* op(a, b), if a is settled and b a constant that it can be scaled or moved by; or else 0. */
static Reg linear(Program *program, ScalarOp op, Reg a, Reg b) {
    Register x = *register_of(program, a);
    Register y = *register_of(program, b);
    if (!x.settled || x.fixed || x.dtype != CV_INT64 || !y.fixed ||
        (op != SCALAR_ADD && op != SCALAR_MUL))
        return 0;
    if (y.value.whole == (op == SCALAR_MUL)) return a;
    Reg result = derive(program, op, CV_INT64, CV_INT64, a, b, false);
    Register *made = register_of(program, result);
    Cell scale = {x.base ? x.scale : 1};
    made->base = x.base ? x.base : a;
    made->scale =
        (op == SCALAR_MUL ? scalar_compute(op, CV_INT64, CV_INT64, scale, y.value) : scale).whole;
    made->displacement =
        scalar_compute(op, CV_INT64, CV_INT64, (Cell){x.displacement}, y.value).whole;
    return result;
}

Reg calculate(Program *program, ScalarOp op, Reg a, Reg b) {
    Reg result = linear(program, op, a, b);
    if (!result) result = linear(program, op, b, a);
    return result ? result : derive(program, op, CV_INT64, CV_INT64, a, b, false);
}

Reg calculate_with(Program *program, ScalarOp op, Reg a, int64_t b) {
    return calculate(program, op, a, number(program, b));
}

static Reg converted(Program *program, Reg reg, cv_dtype to, bool for_user) {
    return derive(program, SCALAR_COPY, to, register_of(program, reg)->dtype, reg, 0, for_user);
}

Reg snapshot(Program *program, Reg reg) {
    return register_of(program, reg)->fixed
               ? reg
               : converted(program, reg, register_of(program, reg)->dtype, false);
}

void assign(Program *program, Reg to, Reg from) {
    if (register_of(program, to)->fixed)
        fail(program, CODE_INVALID_ARGUMENT, "a constant cannot be assigned to");
    const Statement *function = current_scope(program)->function;
    if (function && to < function->function->first_scalar)
        fail(program, CODE_INVALID_ARGUMENT,
             "a @vf function cannot assign to a Var of its caller; store the value to UB");
    append_scalar(program, SCALAR_COPY, to, register_of(program, from)->dtype, from, 0);
    register_of(program, to)->known = false;
}

/* As in C: a real wins, and an integer is at least an int. */
static cv_dtype common_dtype(const Program *program, Reg a, Reg b) {
    cv_dtype x = register_of(program, a)->dtype, y = register_of(program, b)->dtype;
    return dtype_is_real(x) || dtype_is_real(y) ? CV_FLOAT
                                                : wider_integer(wider_integer(x, y), CV_INT32);
}

static bool is_truth(const Program *program, Reg reg) {
    return register_of(program, reg)->is_condition || is_literal(program, reg, 0) ||
           is_literal(program, reg, 1);
}

static Reg combine(Program *program, ScalarOp op, Reg a, Reg b) {
    cv_dtype dtype = common_dtype(program, a, b);
    bool joins =
        (op == SCALAR_AND || op == SCALAR_OR) && is_truth(program, a) && is_truth(program, b);
    /* A plain float is held as a double until it meets a Var. */
    if (register_of(program, a)->dtype != dtype || register_of(program, a)->literal)
        a = converted(program, a, dtype, false);
    if (register_of(program, b)->dtype != dtype || register_of(program, b)->literal)
        b = converted(program, b, dtype, false);
    bool compares = scalar_compares(op);
    Reg result = derive(program, op, compares ? CV_INT32 : dtype, dtype, a, b, true);
    register_of(program, result)->is_condition = compares || joins;
    return result;
}

static void give(Call *call, Reg reg) {
    call->result = (Argument){.kind = ARGUMENT_VAR, .whole = reg};
}

static void lower_var(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    cv_dtype dtype =
        g[1].present ? take_dtype(program, g[1].text) : register_of(program, g[0].reg)->dtype;
    if (!dtype_is_real(dtype) && !dtype_is_integer(dtype))
        fail(program, CODE_INVALID_ARGUMENT, "a scalar cannot be %s", dtype_name(dtype));
    give(call, converted(program, g[0].reg, dtype, true));
}

static void lower_binary(Call *call) {
    give(call,
         combine(call->program, (ScalarOp)call->variant, call->given[0].reg, call->given[1].reg));
}

static void lower_assign(Call *call) {
    assign(call->program, call->given[0].reg, call->given[1].reg);
}

static void lower_increase(Call *call) {
    Reg target = call->given[0].reg;
    if (!dtype_is_real(register_of(call->program, target)->dtype) &&
        dtype_is_real(register_of(call->program, call->given[1].reg)->dtype))
        fail(call->program, CODE_INVALID_ARGUMENT,
             "an integer Var cannot take a float; make it with Var(0.0)");
    assign(call->program, target, combine(call->program, SCALAR_ADD, target, call->given[1].reg));
}

static void lower_not(Call *call) {
    if (!register_of(call->program, call->given[0].reg)->is_condition)
        fail(call->program, CODE_INVALID_ARGUMENT,
             "it negates a comparison; for a Var write `v == 0`, or `-1 - v` for its bits");
    give(call, combine(call->program, SCALAR_EQ, call->given[0].reg, number(call->program, 0)));
}

/* An unsigned Var is widened first, so that `tensor - v` does not wrap. */
static void lower_negate(Call *call) {
    Reg value = call->given[0].reg;
    if (register_of(call->program, value)->dtype == CV_UINT32)
        value = converted(call->program, value, CV_INT64, false);
    give(call, combine(call->program, SCALAR_MUL, value, number(call->program, -1)));
}

static void lower_align(Call *call) {
    Program *program = call->program;
    Reg unit = call->given[1].reg;
    give(call, combine(program, SCALAR_MUL,
                       combine(program, SCALAR_CEIL_DIV, call->given[0].reg, unit), unit));
}

static void lower_sqrt(Call *call) {
    Program *program = call->program;
    give(call, derive(program, SCALAR_SQRT, CV_FLOAT, CV_FLOAT,
                      converted(program, call->given[0].reg, CV_FLOAT, false), 0, true));
}

static void lower_count(Call *call) {
    Reg count = number(call->program, call->variant * call->program->cubes);
    register_of(call->program, count)->cores = (uint8_t)call->variant;
    give(call, converted(call->program, count, CV_INT32, true));
}

static void lower_identity(Call *call) {
    Reg reg = new_register(call->program, CV_INT32);
    Statement *statement = append(call->program, DO_IDENTITY, ON_BOTH);
    statement->op = call->variant;
    statement->r[0] = reg;
    give(call, reg);
}

static void lower_access(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    bool stores = call->variant == DO_STORE;
    if (g[1].view) need_position(program, &g[1], CV_UB);
    cv_dtype dtype = g[1].view ? g[1].view->dtype : g[1].global->dtype;
    cv_dtype held = dtype_is_real(dtype) ? CV_FLOAT : dtype == CV_UINT64 ? CV_UINT64 : CV_INT64;
    Reg value = stores ? converted(program, g[0].reg, held, false) : new_register(program, held);
    const Place *place =
        kept_place(program, g[1].view ? view_place(program, g[1].view)
                                      : global_element(program, g[1].global, value));
    Statement *statement =
        append(program, (StatementKind)call->variant, stores ? ON_VECTOR : ON_BOTH);
    statement->place = place;
    statement->r[0] = value;
    if (!stores) assign(program, g[0].reg, value);
}

static void lower_value(Call *call) {
    Register *reg = register_of(call->program, call->given[0].reg);
    reg->was_read |= reg->known;
    if (reg->known && dtype_is_real(reg->dtype))
        call->result = (Argument){.kind = ARGUMENT_REAL, .real = reg->value.real};
    else if (reg->known)
        call->result = (Argument){.kind = reg->dtype == CV_UINT64 ? ARGUMENT_UINT : ARGUMENT_INT,
                                  .whole = reg->value.whole};
}

static void lower_dtype(Call *call) {
    call->result =
        (Argument){.kind = ARGUMENT_TEXT,
                   .text = dtype_name(register_of(call->program, call->given[0].reg)->dtype)};
}

const Operation scalar_operations[] = {
    {"Var", lower_var, TAKES(ARG(NUMBER, value), OPT(NAME, dtype))},
    {"+", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_ADD},
    {"-", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_SUB},
    {"*", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_MUL},
    {"/", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_DIV},
    {"%", lower_binary, TAKES(ARG(INT, a), ARG(INT, b)), SCALAR_MOD},
    {"&", lower_binary, TAKES(ARG(INT, a), ARG(INT, b)), SCALAR_AND},
    {"|", lower_binary, TAKES(ARG(INT, a), ARG(INT, b)), SCALAR_OR},
    {"<", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_LT},
    {"<=", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_LE},
    {"==", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_EQ},
    {"!=", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_NE},
    {"~", lower_not, TAKES(ARG(VAR, a))},
    {"negation", lower_negate, TAKES(ARG(VAR, a))},
    {"Min", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_MIN},
    {"Max", lower_binary, TAKES(ARG(NUMBER, a), ARG(NUMBER, b)), SCALAR_MAX},
    {"CeilDiv", lower_binary, TAKES(ARG(INT, a), ARG(INT, b)), SCALAR_CEIL_DIV},
    {"Align", lower_align, TAKES(ARG(INT, a), ARG(PLAIN, unit))},
    {"scalar_sqrt", lower_sqrt, TAKES(ARG(NUMBER, a))},
    {"Var <<=", lower_assign, TAKES(ARG(VAR, target), ARG(NUMBER, value))},
    {"+=", lower_increase, TAKES(ARG(VAR, target), ARG(NUMBER, value))},
    {"GetCubeNum", lower_count, TAKES_NOTHING, 1},
    {"GetVecNum", lower_count, TAKES_NOTHING, VECTORS_A_CUBE},
    {"GetCubeIdx", lower_identity, TAKES_NOTHING, IDENTITY_CUBE},
    {"GetVecIdx", lower_identity, TAKES_NOTHING, IDENTITY_VECTOR},
    {"GetSubBlockIdx", lower_identity, TAKES_NOTHING, IDENTITY_SUB_BLOCK},
    {"GetValueFrom", lower_access, TAKES(ARG(VAR, target), ARG(ANY_TENSOR, src)), DO_LOAD},
    {"SetValueTo", lower_access, TAKES(ARG(VAR, value), ARG(TENSOR, dst)), DO_STORE},
    {"Var.value", lower_value, TAKES(ARG(VAR, var))},
    {"Var.dtype", lower_dtype, TAKES(ARG(VAR, var))},
    {0},
};
