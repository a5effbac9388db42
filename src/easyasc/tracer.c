/* A tracer's life, and the way from a traced call to its lowering. */
#include "easyasc/lowering.h"

Tracer *tracer_new(const ProgramTarget *target) {
    Tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer || !program_init(&tracer->program, target)) return free(tracer), NULL;
    tracer->scopes[0] = (Scope){.kind = SCOPE_KERNEL,
                                .tail = &tracer->traced,
                                .sides = target->vector_only ? ON_VECTOR : ON_BOTH};
    return tracer;
}

void tracer_free(Tracer *tracer) {
    if (!tracer) return;
    program_release(&tracer->program);
    VEC_FREE(&tracer->files);
    VEC_FREE(&tracer->views);
    VEC_FREE(&tracer->globals);
    VEC_FREE(&tracer->arms);
    free(tracer);
}

Program *tracer_program(Tracer *tracer) { return &tracer->program; }

static const Operation *find_operation(const char *name) {
    static const Operation *const tables[] = {
        scalar_operations, view_operations,     global_operations,   control_operations,
        copy_operations,   cube_operations,     vector_operations,   sync_operations,
        matmul_operations, function_operations, register_operations, register_move_operations,
        bridge_operations, print_operations};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Operation *operation = tables[i]; operation->name; operation++)
            if (*operation->name == *name && strcmp(operation->name, name) == 0) return operation;
    return NULL;
}

/* One copy of each path, so that sites can be compared by address. */
static const char *intern_file(Tracer *tracer, const char *file) {
    for (size_t i = tracer->files.count; i-- > 0;)
        if (strcmp(tracer->files.items[i], file) == 0) return tracer->files.items[i];
    char *copy = (char *)program_format(&tracer->program, "%s", file);
    return *PROGRAM_PUSH(&tracer->program, &tracer->files) = copy;
}

bool tracer_call(Tracer *tracer, const char *name, cv_site site, const Argument *arguments,
                 int count, Argument *result) {
    Program *program = &tracer->program;
    if (program->spoilt) return false;
    if (setjmp(program->on_fault)) return false;
    program->operation = "";
    program->site = (cv_site){intern_file(tracer, site.file), site.line};
    const Operation *operation = find_operation(name);
    if (!operation) fail(program, CODE_UNSUPPORTED, "%s is not supported", name);
    if (tracer->finished)
        fail(program, CODE_INVALID_ARGUMENT, "the kernel has already been traced");
    if (count > MOST_ARGUMENTS)
        fail(program, CODE_INVALID_ARGUMENT, "%s has too many arguments or dimensions", name);
    program->operation = operation->name + (strncmp(name, "reg ", 4) == 0 ? 4 : 0);
    Call call = {
        .program = program, .variant = operation->variant, .subvariant = operation->subvariant};
    check_arguments(&call, operation->parameters, arguments, count);
    operation->lower(&call);
    int32_t *arm = arm_of(program, &call.result);
    if (arm) *arm = call.declares ? 0 : current_scope(program)->arm;
    *result = call.result;
    return true;
}

bool tracer_finish(Tracer *tracer) {
    Program *program = &tracer->program;
    if (program->spoilt || tracer->finished) return !program->spoilt;
    if (setjmp(program->on_fault)) return false;
    program->operation = "";
    if (tracer->depth) {
        program->site = current_scope(program)->site;
        fail(program, CODE_INVALID_ARGUMENT,
             "Python left this block early, by a return or a break that was not traced");
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        program->sides[side] = split_side(program, side);
        auto_sync(program, side);
    }
    return tracer->finished = true;
}
