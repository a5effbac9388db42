/* A program's life, and the way from a traced call to its lowering. */
#include "easyasc/build.h"

enum { MOST_STATEMENTS = 2000000 };

void fail_as_set(Program *program) {
    program->spoilt = true;
    longjmp(program->on_fault, 1);
}

void fail_no_memory(Program *program) {
    fault_no_memory(&program->fault);
    fail_as_set(program);
}

void fail(Program *program, Code code, const char *format, ...) {
    fault_set(&program->fault, code, "%s%s", program->operation, *program->operation ? ": " : "");
    va_list args;
    va_start(args, format);
    text_add_v(&program->fault.message, format, args);
    va_end(args);
    fail_as_set(program);
}

static void *adopt(Program *program, void *block) {
    void **slot = block ? VEC_PUSH(&program->blocks) : NULL;
    if (!slot) {
        free(block);
        fail_no_memory(program);
    }
    return *slot = block;
}

void *program_alloc(Program *program, size_t bytes) { return adopt(program, calloc(1, bytes)); }

const char *program_adopt_text(Program *program, Text *text) {
    if (text->failed) text_free(text);
    return adopt(program, text->chars);
}

const char *program_format(Program *program, const char *format, ...) {
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_add_v(&text, format, args);
    va_end(args);
    return program_adopt_text(program, &text);
}

Program *program_new(const Chip *chip, const Compute *compute, int64_t cubes, bool vector_only) {
    Program *program = calloc(1, sizeof *program);
    Register *none = program ? VEC_PUSH(&program->registers) : NULL;
    if (!none) {
        free(program);
        return NULL;
    }
    *none = (Register){.dtype = CV_INT64, .fixed = true, .literal = true, .known = true};
    program->platform =
        (Platform){.chip = chip, .architecture = chip->architecture, .compute = compute};
    program->allocator.platform = &program->platform;
    program->cubes = cubes;
    program->vector_only = vector_only;
    program->scopes[0] = (Scope){
        .kind = SCOPE_KERNEL, .tail = &program->traced, .sides = vector_only ? ON_VECTOR : ON_BOTH};
    return program;
}

void program_trace_for_source(Program *program) { program->for_source = true; }

void program_free(Program *program) {
    if (!program) return;
    for (size_t i = 0; program_printed(program, i); i++) text_free(program_printed(program, i));
    for (size_t i = 0; i < program->blocks.count; i++) free(program->blocks.items[i]);
    VEC_FREE(&program->blocks);
    VEC_FREE(&program->files);
    VEC_FREE(&program->arms);
    VEC_FREE(&program->registers);
    VEC_FREE(&program->declarations);
    VEC_FREE(&program->tensors);
    VEC_FREE(&program->views);
    VEC_FREE(&program->globals);
    VEC_FREE(&program->events);
    VEC_FREE(&program->mutexes);
    VEC_FREE(&program->vector_registers);
    VEC_FREE(&program->allocator.buffers);
    fault_free(&program->fault);
    free(program);
}

const Fault *program_fault(const Program *program, cv_site *site) {
    *site = program->site;
    return &program->fault;
}

const ProgramTensor *program_tensor(const Program *program, size_t index) {
    return index < program->tensors.count ? &program->tensors.items[index] : NULL;
}

cv_cores program_cores(const Program *program, int64_t *blocks) {
    *blocks = program->vector_only ? 2 * program->cubes : program->cubes;
    return program->vector_only ? CV_VECTOR : CV_MIX;
}

/* ---- Statements ---- */

Statement *new_statement(Program *program, StatementKind kind, cv_site site) {
    Statement *statement = program_alloc(program, sizeof *statement);
    statement->kind = kind;
    statement->site = site;
    return statement;
}

static bool fits_function(StatementKind kind) {
    return kind == DO_SCALAR || kind == DO_IDENTITY || kind == DO_REQUIRE || kind == DO_LOOP ||
           kind == DO_IF || kind == DO_BREAK || kind == DO_CONTINUE || kind == DO_REGISTER ||
           kind == DO_PRINT;
}

Statement *emit(Program *program, StatementKind kind, Sides sides) {
    Scope *scope = current_scope(program);
    if (scope->function && !fits_function(kind))
        fail(program, CODE_INVALID_ARGUMENT,
             "a @vf function has only registers, scalar arithmetic, loops and branches; do this "
             "before or after it");
    if (!(sides & scope->sides))
        fail(program, CODE_NO_SUCH_PATH, "this is work for the %s side, %s",
             sides == ON_CUBE ? "cube" : "vector",
             program->vector_only ? "and the kernel's mode is \"vec\""
                                  : "inside a scope of the other side");
    if (++program->statement_count > MOST_STATEMENTS)
        fail(program, CODE_LIMIT, "the kernel has over %d statements; use range in place of unroll",
             MOST_STATEMENTS);
    Statement *statement = new_statement(program, kind, program->site);
    statement->sides = sides & scope->sides;
    statement->previous = scope->last;
    *scope->tail = scope->last = statement;
    scope->tail = &statement->next;
    /* The test of an Elif may calculate, but nothing else may come between two arms. */
    if (kind != DO_SCALAR && kind != DO_IDENTITY) scope->chain = 0;
    return statement;
}

Issue *new_issue(Program *program, const Family *family, cv_pipe pipe) {
    Issue *issue = program_alloc(program, sizeof *issue);
    issue->family = family;
    issue->pipe = pipe;
    return issue;
}

static const Field *find_field(Program *program, const Issue *issue, const char *name) {
    for (const Field *field = issue->family->fields; field->name; field++)
        if (strcmp(field->name, name) == 0) return field;
    fail(program, CODE_UNSUPPORTED, "%s has no field %s", issue->family->name, name);
}

void set_field(Program *program, Issue *issue, const char *name, Reg reg) {
    issue->values[issue->value_count].field = find_field(program, issue, name);
    issue->values[issue->value_count++].reg = reg;
}

void set_number(Program *program, Issue *issue, const char *name, int64_t value) {
    if (value) set_field(program, issue, name, number(program, value));
}

void set_place(Program *program, Issue *issue, const char *name, Place place) {
    issue->places[issue->place_count].offset = find_field(program, issue, name)->offset;
    issue->places[issue->place_count++].place = place;
}

void emit_issue(Program *program, Issue *issue, Side side) {
    issue->atomic = current_scope(program)->atomic;
    emit(program, DO_ISSUE, (Sides)(1 << side))->issue = issue;
}

/* ---- Calls ---- */

static const char *describe(const Program *program, const Argument *argument) {
    static const char *const names[ARGUMENT_KINDS] = {
        "None",       "an int",         "an int",   "a float",
        "a str",      "an integer Var", "a Tensor", "a buffer with no slot chosen",
        "a GMTensor", "an event",       "a mutex",  "a Reg",
        "a MaskReg"};
    if (argument->kind == ARGUMENT_VAR &&
        dtype_is_real(register_of(program, (Reg)argument->whole)->dtype))
        return "a float Var";
    return argument->kind == ARGUMENT_OTHER ? argument->text : names[argument->kind];
}

static const char *expected(char letter) {
    switch (letter) {
    case 'i': return "an integer";
    case 'n': return "a number";
    case 'k': return "a plain int";
    case 's': return "a name or a constant of the language";
    case 'v': return "a Var";
    case 'T': return "an on-chip Tensor";
    case 'B': return "a DBuff, TBuff or QBuff";
    case 'G': return "a GMTensor";
    case 'X': return "a Tensor or a GMTensor";
    case 'Y': return "a Tensor or a number";
    case 'E': return "an event";
    case 'R': return "a Reg";
    case 'P': return "a MaskReg";
    case 'Z': return "a Reg or a number";
    case 'W': return "text, a number, a Var or a register";
    default: return "a mutex";
    }
}

bool handle_exists(const Program *program, const Argument *argument) {
    size_t counts[ARGUMENT_KINDS] = {
        [ARGUMENT_VAR] = program->registers.count,
        [ARGUMENT_TENSOR] = program->views.count,
        [ARGUMENT_SLOTS] = program->views.count,
        [ARGUMENT_GLOBAL] = program->globals.count,
        [ARGUMENT_EVENT] = program->events.count,
        [ARGUMENT_MUTEX] = program->mutexes.count,
        [ARGUMENT_REGISTER] = program->vector_registers.count,
        [ARGUMENT_MASK] = program->vector_registers.count,
    };
    if ((unsigned)argument->kind >= ARGUMENT_KINDS) return false;
    return argument->kind < ARGUMENT_VAR || argument->kind == ARGUMENT_OTHER ||
           (uint64_t)argument->whole < counts[argument->kind];
}

/* Where a Var or a window notes the arm that made it; NULL for anything else. */
static int32_t *arm_of(const Program *program, const Argument *handle) {
    if (handle->kind == ARGUMENT_VAR) return &register_of(program, (Reg)handle->whole)->arm;
    if (handle->kind == ARGUMENT_TENSOR) return &program->views.items[handle->whole]->arm;
    return handle->kind == ARGUMENT_GLOBAL ? &program->globals.items[handle->whole]->arm : NULL;
}

/* Python keeps whatever the last arm traced gave a name, whichever arm then runs, and whatever a
 * function put in a list. */
static void need_open_arm(Program *program, const Argument *argument, const char *name,
                          int length) {
    const int32_t *made_in = arm_of(program, argument);
    const Arm *arm = made_in && *made_in ? &program->arms.items[*made_in - 1] : NULL;
    if (!arm || !arm->closed) return;
    fault_set(&program->fault, CODE_INVALID_ARGUMENT,
              "%s: %.*s was made in %s at line %d, and has no value after it", program->operation,
              length, name,
              arm->is_function ? "the call of a @vf function" : "an arm of the branch", arm->line);
    if (arm->is_function)
        fault_hint(&program->fault, "make it before the call and pass it in; a function gives "
                                    "results only by storing to UB");
    else
        fault_hint(&program->fault, "make a Var before the branch, assign it in each arm with <<=, "
                                    "and index with it afterwards");
    fail_as_set(program);
}

/* Fills `given`, and gives the letters that would accept the argument. */
static const char *take(Program *program, Given *given, const Argument *argument) {
    int64_t whole = given->whole = argument->whole;
    switch (argument->kind) {
    case ARGUMENT_INT: given->reg = number(program, whole); return "inkYZW";
    case ARGUMENT_UINT: given->reg = constant(program, CV_UINT64, (Cell){whole}); return "inYZW";
    case ARGUMENT_REAL:
        given->reg = constant(program, CV_FLOAT, (Cell){.real = argument->real});
        return "nYZW";
    case ARGUMENT_TEXT: given->text = argument->text; return "sW";
    case ARGUMENT_VAR:
        given->reg = (Reg)whole;
        return dtype_is_real(register_of(program, given->reg)->dtype) ? "nvYZW" : "invYZW";
    case ARGUMENT_TENSOR: given->view = program->views.items[whole]; return "TXY";
    case ARGUMENT_SLOTS: given->view = program->views.items[whole]; return "B";
    case ARGUMENT_GLOBAL: given->global = program->globals.items[whole]; return "GX";
    case ARGUMENT_EVENT: return "E";
    case ARGUMENT_MUTEX: return "M";
    case ARGUMENT_REGISTER:
    case ARGUMENT_MASK:
        given->vector = program->vector_registers.items[whole];
        const Statement *function = current_scope(program)->function;
        if (!function || function->function != given->vector->function)
            fail(program, CODE_INVALID_ARGUMENT,
                 "%.*s was made in another call of a @vf function, and registers do not outlive a "
                 "call; pass values through UB",
                 name_length(given), given->name);
        return given->vector->is_mask ? "PW" : "RZW";
    default: return "";
    }
}

static _Noreturn void refuse_argument(Program *program, const Given *given, char letter,
                                      const Argument *argument) {
    fault_set(&program->fault, CODE_INVALID_ARGUMENT, "%s: %.*s must be %s, not %s",
              program->operation, name_length(given), given->name, expected(letter),
              describe(program, argument));
    if (letter == 'i' && argument->kind == ARGUMENT_REAL)
        fault_hint(&program->fault, "between plain ints, / gives a float; write //");
    if (letter == 'R' && argument->kind == ARGUMENT_TENSOR)
        fault_hint(&program->fault,
                   "a5 computes in registers: in a @vf function, load one with `reg <<= tensor`");
    fail_as_set(program);
}

static void check_arguments(Call *call, const char *signature, const Argument *arguments,
                            int count) {
    static const Argument none = {ARGUMENT_NONE, 0, 0, NULL};
    Program *program = call->program;
    int i = 0;
    for (const char *word = signature; *word; i++) {
        bool repeats = *word == '*';
        if (repeats && i >= count) break;
        bool optional = word[repeats] == '?';
        char letter = word[repeats + optional];
        const char *name = word + repeats + optional + 2;
        int length = (int)strcspn(name, " ");
        const Argument *argument = i < count ? &arguments[i] : &none;
        if (!handle_exists(program, argument))
            fail(program, CODE_INVALID_ARGUMENT, "%.*s is not of this kernel", length, name);
        need_open_arm(program, argument, name, length);
        Given *given = &call->given[i];
        *given = (Given){.name = name, .present = argument->kind != ARGUMENT_NONE};
        if (!strchr(take(program, given, argument), letter) && (given->present || !optional))
            refuse_argument(program, given, letter, argument);
        if (!repeats) word = name + length + (name[length] == ' ');
    }
    if (i < count) fail(program, CODE_INVALID_ARGUMENT, "it takes %d arguments, not %d", i, count);
    call->count = i;
}

int take_choice(Program *program, const Given *given, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(given->text, names[i]) == 0) return (int)i;
    fail(program, CODE_INVALID_ARGUMENT, "%.*s cannot be %s", name_length(given), given->name,
         given->text);
}

static const Operation *find_operation(const char *name) {
    static const Operation *const tables[] = {
        scalar_operations,   view_operations,          global_operations, control_operations,
        copy_operations,     cube_operations,          vector_operations, sync_operations,
        function_operations, register_move_operations, bridge_operations, print_operations};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Operation *operation = tables[i]; operation->name; operation++)
            if (*operation->name == *name && strcmp(operation->name, name) == 0) return operation;
    return NULL;
}

/* One copy of each path, so that sites can be compared by address. */
static const char *intern_file(Program *program, const char *file) {
    for (size_t i = program->files.count; i-- > 0;)
        if (strcmp(program->files.items[i], file) == 0) return program->files.items[i];
    char *copy = (char *)program_format(program, "%s", file);
    return *PROGRAM_PUSH(program, &program->files) = copy;
}

bool program_call(Program *program, const char *name, cv_site site, const Argument *arguments,
                  int count, Argument *result) {
    if (program->spoilt) return false;
    if (setjmp(program->on_fault)) return false;
    program->operation = "";
    program->site = (cv_site){intern_file(program, site.file), site.line};
    const Operation *operation = find_operation(name);
    if (!operation) fail(program, CODE_UNSUPPORTED, "%s is not supported", name);
    if (program->finished)
        fail(program, CODE_INVALID_ARGUMENT, "the kernel has already been traced");
    if (count > MOST_ARGUMENTS)
        fail(program, CODE_INVALID_ARGUMENT, "%s has too many arguments or dimensions", name);
    program->operation = operation->name + (strncmp(name, "reg ", 4) == 0 ? 4 : 0);
    Call call = {.program = program, .variant = operation->variant};
    check_arguments(&call, operation->signature, arguments, count);
    operation->lower(&call);
    int32_t *arm = arm_of(program, &call.result);
    if (arm) *arm = call.declares ? 0 : current_scope(program)->arm;
    *result = call.result;
    return true;
}

bool program_finish(Program *program) {
    if (program->spoilt || program->finished) return !program->spoilt;
    if (setjmp(program->on_fault)) return false;
    program->operation = "";
    if (program->depth) {
        program->site = current_scope(program)->site;
        fail(program, CODE_INVALID_ARGUMENT,
             "Python left this block early, by a return or a break that was not traced");
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        program->sides[side] = split_side(program, side);
        auto_sync(program, side);
    }
    program->finished = true;
    return true;
}
