/* Gives the program the user's names for its handles, and the kernel's parameters. */
#include "easyasc/lowering.h"

static const char **new_texts(Program *program, size_t count) {
    return program_alloc(program, (count + 1) * sizeof(const char *));
}

static KernelParameter take_parameter(Tracer *tracer, const Argument *named) {
    if (named->kind == ARGUMENT_VAR)
        return (KernelParameter){named->text, .reg = (Reg)named->whole};
    if (named->kind != ARGUMENT_GLOBAL)
        fail(&tracer->program, CODE_INVALID_ARGUMENT, "%s is not of this kernel", named->text);
    return (KernelParameter){named->text, .tensor = tracer->globals.items[named->whole]->tensor};
}

/* NULL for a handle whose name is not wanted. */
static const char **names_of_kind(const SourceNames *names, ArgumentKind kind) {
    if (kind == ARGUMENT_VAR) return names->variables;
    if (kind == ARGUMENT_EVENT) return names->events;
    if (kind == ARGUMENT_MUTEX) return names->mutexes;
    return kind == ARGUMENT_REGISTER || kind == ARGUMENT_MASK ? names->registers : NULL;
}

/* A handle keeps the first of its names. */
static void take_name(Program *program, const Argument *named) {
    if (!handle_exists(program, named))
        fail(program, CODE_INVALID_ARGUMENT, "%s is not of this kernel", named->text);
    const char **names = names_of_kind(&program->names, named->kind);
    if (names && !names[named->whole]) names[named->whole] = named->text;
}

bool tracer_name(Tracer *tracer, const TracedNames *given) {
    Program *program = &tracer->program;
    if (program->spoilt) return false;
    if (setjmp(program->on_fault)) return false;
    program->operation = "";
    if (!program->for_source || !tracer->finished)
        fail(program, CODE_INVALID_ARGUMENT, "the kernel was not traced to be written out");
    KernelParameter *parameters =
        program_alloc(program, (given->parameter_count + 1) * sizeof *parameters);
    program->names =
        (SourceNames){.kernel = given->kernel_name,
                      .parameters = parameters,
                      .parameter_count = given->parameter_count,
                      .variables = new_texts(program, program->registers.count),
                      .events = new_texts(program, program->events.count),
                      .mutexes = new_texts(program, program->mutexes.count),
                      .registers = new_texts(program, program->vector_registers.count)};
    for (int i = 0; i < 2; i++)
        if (tracer->hidden[i])
            program->names.variables[tracer->hidden[i]->tile] = i ? "l0b_turn" : "l0a_turn";
    for (size_t i = 0; i < given->name_count; i++) {
        take_name(program, &given->names[i]);
        if (i < given->parameter_count) parameters[i] = take_parameter(tracer, &given->names[i]);
    }
    return true;
}
