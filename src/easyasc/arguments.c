/* Checks a call's arguments against its signature. */
#include "easyasc/lowering.h"

#define TYPE_ROW(type, accepted, name) {accepted, name},
static const struct {
    unsigned accepted;
    const char *name;
} types[] = {PARAMETER_TYPES(TYPE_ROW)};

typedef struct {
    unsigned bit;
    const char *name;
} Sort;

static Sort sort_of(const Program *program, const Argument *argument) {
    switch (argument->kind) {
    case ARGUMENT_NONE: return (Sort){IS_NONE, "None"};
    case ARGUMENT_INT: return (Sort){IS_INT, "an int"};
    case ARGUMENT_UINT: return (Sort){IS_UINT, "an int"};
    case ARGUMENT_REAL: return (Sort){IS_REAL, "a float"};
    case ARGUMENT_TEXT: return (Sort){IS_TEXT, "a str"};
    case ARGUMENT_VAR:
        return dtype_is_real(register_of(program, (Reg)argument->whole)->dtype)
                   ? (Sort){IS_REAL_VAR, "a float Var"}
                   : (Sort){IS_INT_VAR, "an integer Var"};
    case ARGUMENT_TENSOR: return (Sort){IS_TENSOR, "a Tensor"};
    case ARGUMENT_SLOTS: return (Sort){IS_SLOTS, "a buffer with no slot chosen"};
    case ARGUMENT_GLOBAL: return (Sort){IS_GLOBAL, "a GMTensor"};
    case ARGUMENT_EVENT: return (Sort){IS_EVENT, "an event"};
    case ARGUMENT_MUTEX: return (Sort){IS_MUTEX, "a mutex"};
    case ARGUMENT_REGISTER: return (Sort){IS_REGISTER, "a Reg"};
    case ARGUMENT_MASK: return (Sort){IS_MASK, "a MaskReg"};
    case ARGUMENT_OTHER: break;
    }
    return (Sort){0, argument->text};
}

bool handle_exists(const Program *program, const Argument *argument) {
    uint64_t number = (uint64_t)argument->whole;
    switch (argument->kind) {
    case ARGUMENT_NONE:
    case ARGUMENT_INT:
    case ARGUMENT_UINT:
    case ARGUMENT_REAL:
    case ARGUMENT_TEXT:
    case ARGUMENT_OTHER: return true;
    case ARGUMENT_VAR: return number < program->registers.count;
    case ARGUMENT_TENSOR:
    case ARGUMENT_SLOTS: return number < tracer_of(program)->views.count;
    case ARGUMENT_GLOBAL: return number < tracer_of(program)->globals.count;
    case ARGUMENT_EVENT: return number < program->events.count;
    case ARGUMENT_MUTEX: return number < program->mutexes.count;
    case ARGUMENT_REGISTER:
    case ARGUMENT_MASK: return number < program->vector_registers.count;
    }
    return false;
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
static void need_open_arm(Program *program, const Argument *argument, const char *name) {
    const int32_t *made_in = arm_of(program, argument);
    const Arm *arm = made_in && *made_in ? &tracer_of(program)->arms.items[*made_in - 1] : NULL;
    if (!arm || !arm->closed) return;
    fault_set(&program->fault, CODE_INVALID_ARGUMENT,
              "%s: %s was made in %s at line %d, and has no value after it", program->operation,
              name, arm->is_function ? "the call of a @vf function" : "an arm of the branch",
              arm->line);
    if (arm->is_function)
        fault_hint(&program->fault, "make it before the call and pass it in; a function gives "
                                    "results only by storing to UB");
    else
        fault_hint(&program->fault, "make a Var before the branch, assign it in each arm with <<=, "
                                    "and index with it afterwards");
    fail_as_set(program);
}

static const VectorRegister *take_register(Program *program, const char *name, int64_t number) {
    const VectorRegister *reg = program->vector_registers.items[number];
    const Statement *function = current_scope(program)->function;
    if (!function || function->function != reg->function)
        fail(program, CODE_INVALID_ARGUMENT,
             "%s was made in another call of a @vf function, and registers do not outlive a "
             "call; pass values through UB",
             name);
    return reg;
}

static void take(Program *program, Given *given, const char *name, const Argument *argument) {
    int64_t whole = argument->whole;
    *given = (Given){.name = name, .present = argument->kind != ARGUMENT_NONE, .whole = whole};
    switch (argument->kind) {
    case ARGUMENT_INT: given->reg = number(program, whole); break;
    case ARGUMENT_UINT: given->reg = constant(program, CV_UINT64, (Cell){whole}); break;
    case ARGUMENT_REAL:
        given->reg = constant(program, CV_FLOAT, (Cell){.real = argument->real});
        break;
    case ARGUMENT_TEXT: given->text = argument->text; break;
    case ARGUMENT_VAR: given->reg = (Reg)whole; break;
    case ARGUMENT_TENSOR:
    case ARGUMENT_SLOTS: given->view = tracer_of(program)->views.items[whole]; break;
    case ARGUMENT_GLOBAL: given->global = tracer_of(program)->globals.items[whole]; break;
    case ARGUMENT_REGISTER:
    case ARGUMENT_MASK: given->vector = take_register(program, name, whole); break;
    case ARGUMENT_NONE:
    case ARGUMENT_EVENT:
    case ARGUMENT_MUTEX:
    case ARGUMENT_OTHER: break;
    }
}

static void need_type(Program *program, const Parameter *parameter, const Argument *argument) {
    Sort sort = sort_of(program, argument);
    unsigned accepted = types[parameter->type].accepted | (parameter->is_optional ? IS_NONE : 0);
    if (accepted & sort.bit) return;
    fault_set(&program->fault, CODE_INVALID_ARGUMENT, "%s: %s must be %s, not %s",
              program->operation, parameter->name, types[parameter->type].name, sort.name);
    if ((parameter->type == PARAMETER_INT || parameter->type == PARAMETER_INDEX) &&
        sort.bit == IS_REAL)
        fault_hint(&program->fault, "between plain ints, / gives a float; write //");
    if (parameter->type == PARAMETER_REG && sort.bit == IS_TENSOR)
        fault_hint(&program->fault,
                   "a5 computes in registers: in a @vf function, load one with `reg <<= tensor`");
    fail_as_set(program);
}

void check_arguments(Call *call, const Parameter *parameters, const Argument *arguments,
                     int count) {
    static const Argument none = {ARGUMENT_NONE, 0, 0, NULL};
    Program *program = call->program;
    int i = 0;
    for (const Parameter *parameter = parameters; parameter->name; i++) {
        if (parameter->repeats && i >= count) break;
        const Argument *argument = i < count ? &arguments[i] : &none;
        if (!handle_exists(program, argument))
            fail(program, CODE_INVALID_ARGUMENT, "%s is not of this kernel", parameter->name);
        need_open_arm(program, argument, parameter->name);
        take(program, &call->given[i], parameter->name, argument);
        need_type(program, parameter, argument);
        if (!parameter->repeats) parameter++;
    }
    if (i < count) fail(program, CODE_INVALID_ARGUMENT, "it takes %d arguments, not %d", i, count);
    call->count = i;
}

int take_choice(Program *program, const Given *given, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(given->text, names[i]) == 0) return (int)i;
    fail(program, CODE_INVALID_ARGUMENT, "%s cannot be %s", given->name, given->text);
}
