/* A program's life, its memory and its faults. */
#include "ir/ir.h"

bool program_init(Program *program, const ProgramTarget *target) {
    program->platform = (Platform){.chip = target->chip,
                                   .architecture = target->chip->architecture,
                                   .compute = target->compute};
    program->allocator.platform = &program->platform;
    program->cubes = target->cubes;
    program->vector_only = target->vector_only;
    program->for_source = target->for_source;
    program->operation = "";
    Register *none = VEC_PUSH(&program->registers);
    if (none) *none = (Register){.dtype = CV_INT64, .fixed = true, .literal = true, .known = true};
    return none;
}

void program_release(Program *program) {
    for (size_t i = 0; program_printed(program, i); i++) text_free(program_printed(program, i));
    for (size_t i = 0; i < program->allocations.count; i++) free(program->allocations.items[i]);
    VEC_FREE(&program->allocations);
    VEC_FREE(&program->registers);
    VEC_FREE(&program->declarations);
    VEC_FREE(&program->tensors);
    VEC_FREE(&program->events);
    VEC_FREE(&program->mutexes);
    VEC_FREE(&program->vector_registers);
    VEC_FREE(&program->allocator.buffers);
    fault_free(&program->fault);
}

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
    void **slot = block ? VEC_PUSH(&program->allocations) : NULL;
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

const Fault *program_fault(const Program *program, cv_site *site) {
    *site = program->site;
    return &program->fault;
}

const ProgramTensor *program_tensor(const Program *program, size_t index) {
    return index < program->tensors.count ? &program->tensors.items[index] : NULL;
}

cv_cores program_cores(const Program *program, int64_t *blocks) {
    *blocks = program->vector_only ? program_vector_cores(program) : program->cubes;
    return program->vector_only ? CV_VECTOR : CV_MIX;
}

static size_t count_cores(const Program *program) {
    return (size_t)(program->cubes + program_vector_cores(program));
}

void program_prepare_printing(Program *program) {
    if (!program->printed)
        program->printed = program_alloc(program, count_cores(program) * sizeof(Text));
}

Text *program_printed(const Program *program, size_t index) {
    return program->printed && index < count_cores(program) ? &program->printed[index] : NULL;
}
