/* Blocks: loops, branches, auto_sync regions, and the scopes that only change a setting.
 *
 * There is no else in the IR. Each arm of a chain is an `if` of its own, and a register remembers
 * whether an earlier arm ran. */
#include "easyasc/lowering.h"

Scope *open_scope(Program *program, ScopeKind kind, Statement *statement) {
    Tracer *tracer = tracer_of(program);
    if (tracer->depth + 1 == MOST_SCOPES)
        fail(program, CODE_LIMIT, "blocks are nested over %d deep", MOST_SCOPES - 1);
    Scope *scope = &tracer->scopes[++tracer->depth];
    *scope = scope[-1];
    scope->kind = kind;
    scope->site = program->site;
    scope->taken = scope->chain = 0;
    if (statement) {
        scope->tail = &statement->body;
        scope->last = NULL;
    }
    return scope;
}

void begin_arm(Program *program) {
    Tracer *tracer = tracer_of(program);
    Scope *scope = current_scope(program);
    *PROGRAM_PUSH(program, &tracer->arms) =
        (Arm){.line = scope->site.line, .is_function = scope->kind == SCOPE_FUNCTION};
    scope->arm = (int32_t)tracer->arms.count;
}

void close_scope(Program *program) {
    Tracer *tracer = tracer_of(program);
    if (!tracer->depth) fail(program, CODE_INVALID_ARGUMENT, "no block is open");
    Scope *scope = &tracer->scopes[tracer->depth--];
    if (scope->kind == SCOPE_FUNCTION) close_function(program, scope->function);
    if (scope->kind == SCOPE_PLAIN) {
        scope[-1].tail = scope->tail;
        scope[-1].last = scope->last;
    }
    scope[-1].chain = scope->taken;
    if (scope->arm != scope[-1].arm) tracer->arms.items[scope->arm - 1].closed = true;
}

void open_if(Program *program, Reg condition) {
    Statement *statement = append(program, DO_IF, ON_BOTH);
    statement->r[0] = condition;
    Scope *scope = open_scope(program, SCOPE_IF, statement);
    scope->dead |= is_literal(program, condition, 0);
    if (!is_literal(program, condition, 1)) begin_arm(program);
}

Reg open_loop(Program *program, Reg start, Reg stop, Reg step) {
    if (is_literal(program, step, 0)) fail(program, CODE_INVALID_ARGUMENT, "the step is 0");
    bool wide = dtype_bits(register_of(program, start)->dtype) > 32 ||
                dtype_bits(register_of(program, stop)->dtype) > 32;
    Reg variable = new_register(program, wide ? CV_INT64 : CV_INT32);
    Statement *statement = append(program, DO_LOOP, ON_BOTH);
    memcpy(statement->r, (Reg[]){variable, start, stop, step}, sizeof statement->r);
    open_scope(program, SCOPE_LOOP, statement)->breaks = true;
    return variable;
}

static void lower_range(Call *call) {
    const Given *g = call->given;
    call->result = (Argument){.kind = ARGUMENT_VAR,
                              .whole = open_loop(call->program, g[0].reg, g[1].reg, g[2].reg)};
}

static void lower_arm(Call *call) {
    Program *program = call->program;
    bool continues = call->variant;
    bool last = !call->count;
    Reg before = continues ? current_scope(program)->chain : number(program, 0);
    if (!before)
        fail(program, CODE_INVALID_ARGUMENT, "it must come straight after an If or an Elif");
    Reg test =
        last ? number(program, 1) : calculate_with(program, SCALAR_NE, call->given[0].reg, 0);
    Reg taken = calculate(program, SCALAR_OR, before, test);
    open_if(program, calculate(program, SCALAR_LT, before, test));
    current_scope(program)->taken = last ? 0 : taken;
}

static void lower_exit(Call *call) {
    if (!current_scope(call->program)->breaks)
        fail(call->program, CODE_INVALID_ARGUMENT,
             "it must be directly in a loop over range, not in one that Python unrolls");
    append(call->program, (StatementKind)call->variant, ON_BOTH);
}

/* The modes that group events by storage are lowered as the default is. */
static void lower_region(Call *call) {
    static const char *const modes[] = {"manual_fix", "conservative", "default", "aggressive",
                                        "fix_storage"};
    const char *mode = call->given[0].present ? call->given[0].text : "default";
    size_t found = 0;
    while (found < COUNT_OF(modes) && strcmp(mode, modes[found]) != 0) found++;
    if (found == COUNT_OF(modes))
        fail(
            call->program, CODE_INVALID_ARGUMENT,
            "unknown mode '%s'; the modes are conservative, aggressive, fix_storage and manual_fix",
            mode);
    Statement *statement = append(call->program, DO_REGION, ON_BOTH);
    statement->op = found == 0;
    open_scope(call->program, SCOPE_REGION, statement);
}

static void lower_side(Call *call) {
    if (!(current_scope(call->program)->sides & call->variant))
        fail(call->program, CODE_NO_SUCH_PATH, "only the other side runs here");
    open_scope(call->program, SCOPE_PLAIN, NULL)->sides = (Sides)call->variant;
}

static void lower_atomic(Call *call) {
    open_scope(call->program, SCOPE_PLAIN, NULL)->atomic = (cv_atomic)call->variant;
}
static void lower_unroll(Call *call) {
    open_scope(call->program, SCOPE_PLAIN, NULL)->breaks = false;
}
static void lower_end(Call *call) { close_scope(call->program); }

static void append_check(Program *program, Sides sides, Reg holds, const char *text, bool warns) {
    Statement *check = append(program, DO_REQUIRE, sides);
    check->op = warns;
    check->r[0] = holds;
    check->text = text;
}

void require_at_run(Program *program, Sides sides, Reg holds, const char *text) {
    append_check(program, sides, holds, text, false);
}

void warn_unless(Program *program, Sides sides, Reg holds, const char *text) {
    append_check(program, sides, holds, text, true);
}

static void lower_warning(Call *call) {
    warn_unless(call->program, current_scope(call->program)->sides, number(call->program, 0),
                program_format(call->program, "%s", call->given[0].text));
}

static void lower_unsupported(Call *call) {
    fault_set(&call->program->fault, CODE_UNSUPPORTED, "%s", call->given[0].text);
    fail_as_set(call->program);
}

const Operation control_operations[] = {
    {"unsupported", lower_unsupported, TAKES(ARG(NAME, what))},
    {"warning", lower_warning, TAKES(ARG(NAME, what))},
    {"range", lower_range, TAKES(ARG(INT, start), ARG(INT, stop), ARG(INT, step))},
    {"If", lower_arm, TAKES(ARG(INT, condition)), false},
    {"Elif", lower_arm, TAKES(ARG(INT, condition)), true},
    {"Else", lower_arm, TAKES_NOTHING, true},
    {"break", lower_exit, TAKES_NOTHING, DO_BREAK},
    {"continue", lower_exit, TAKES_NOTHING, DO_CONTINUE},
    {"auto_sync", lower_region, TAKES(OPT(NAME, mode))},
    {"cube_scope", lower_side, TAKES_NOTHING, ON_CUBE},
    {"vec_scope", lower_side, TAKES_NOTHING, ON_VECTOR},
    {"atomic_add", lower_atomic, TAKES_NOTHING, CV_ATOMIC_ADD},
    {"atomic_max", lower_atomic, TAKES_NOTHING, CV_ATOMIC_MAX},
    {"atomic_min", lower_atomic, TAKES_NOTHING, CV_ATOMIC_MIN},
    {"unroll", lower_unroll, TAKES_NOTHING},
    {"end", lower_end, TAKES_NOTHING},
    {0},
};
