/* Checks a call's arguments against its signature. */
#include "easyasc/lowering.h"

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
        [ARGUMENT_TENSOR] = tracer_of(program)->views.count,
        [ARGUMENT_SLOTS] = tracer_of(program)->views.count,
        [ARGUMENT_GLOBAL] = tracer_of(program)->globals.count,
        [ARGUMENT_EVENT] = program->events.count,
        [ARGUMENT_MUTEX] = program->mutexes.count,
        [ARGUMENT_REGISTER] = program->vector_registers.count,
        [ARGUMENT_MASK] = program->vector_registers.count,
    };
    if ((unsigned)argument->kind >= ARGUMENT_KINDS) return false;
    return argument->kind < ARGUMENT_VAR || argument->kind == ARGUMENT_OTHER ||
           (uint64_t)argument->whole < counts[argument->kind];
}

int32_t *arm_of(const Program *program, const Argument *handle) {
    if (handle->kind == ARGUMENT_VAR) return &register_of(program, (Reg)handle->whole)->arm;
    if (handle->kind == ARGUMENT_TENSOR)
        return &tracer_of(program)->views.items[handle->whole]->arm;
    return handle->kind == ARGUMENT_GLOBAL ? &tracer_of(program)->globals.items[handle->whole]->arm
                                           : NULL;
}

/* Python keeps whatever the last arm traced gave a name, whichever arm then runs, and whatever a
 * function put in a list. */
static void need_open_arm(Program *program, const Argument *argument, const char *name,
                          int length) {
    const int32_t *made_in = arm_of(program, argument);
    const Arm *arm = made_in && *made_in ? &tracer_of(program)->arms.items[*made_in - 1] : NULL;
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
    case ARGUMENT_TENSOR: given->view = tracer_of(program)->views.items[whole]; return "TXY";
    case ARGUMENT_SLOTS: given->view = tracer_of(program)->views.items[whole]; return "B";
    case ARGUMENT_GLOBAL: given->global = tracer_of(program)->globals.items[whole]; return "GX";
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

void check_arguments(Call *call, const char *signature, const Argument *arguments, int count) {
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
