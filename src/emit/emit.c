/* A program as one file of Ascend C: a function for each side, the kernel that calls them, and a
 * host function that launches it. */
#include "emit/emit.h"

#include "emit/writer.h"

enum { LONGEST_SIZE = 2000 }; /* in characters */

/* ---- Parameters: the kernel's own, in their order, and then one for each workspace ---- */

typedef struct {
    const char *declarations, *arguments;
    const char **tensors;  /* the name of each */
    const Value **scalars; /* by register */
} Parameters;

static void add_parameter(Writer *w, Parameters *list, const char *type, const char *name) {
    if (type) list->declarations = listed(w, list->declarations, FORMAT(w, "%s%s", type, name));
    list->arguments = listed(w, list->arguments, name);
}

/* On the host a tensor is a plain pointer, and a workspace is a local variable. */
static void add_tensor(Writer *w, Routine *routine, Parameters *list, size_t index, bool on_host) {
    const ProgramTensor *tensor = &w->program->tensors.items[index];
    const char *name = list->tensors[index] =
        new_name(w, routine, on_host ? tensor->name : FORMAT(w, "%s_gm", tensor->name), true);
    if (!on_host) {
        add_parameter(w, list, "GM_ADDR ", name);
        return;
    }
    if (!tensor->is_workspace)
        list->declarations = listed(w, list->declarations, FORMAT(w, "void *%s", name));
    add_parameter(w, list, NULL, FORMAT(w, "(uint8_t *)%s", name));
}

static Parameters declare_parameters(Writer *w, Routine *routine, bool on_host) {
    Program *program = w->program;
    Parameters list = {
        .tensors = program_alloc(program, (program->tensors.count + 1) * sizeof(char *)),
        .scalars = program_alloc(program, program->registers.count * sizeof(Value *))};
    for (size_t i = 0; i < w->names->parameter_count; i++) {
        const KernelParameter *given = &w->names->parameters[i];
        if (given->tensor) {
            add_tensor(w, routine, &list, (size_t)given->tensor - 1, on_host);
            continue;
        }
        cv_dtype dtype = register_of(program, given->reg)->dtype;
        Value value = named_value(new_name(w, routine, given->name, true), dtype);
        list.scalars[given->reg] = kept_value(w, value);
        add_parameter(w, &list, FORMAT(w, "%s ", type_name(dtype)), value.terms[0].text);
    }
    for (size_t i = 0; i < program->tensors.count; i++)
        if (!list.tensors[i]) add_tensor(w, routine, &list, i, on_host);
    if (!list.arguments) list.arguments = "";
    if (!list.declarations) list.declarations = "";
    return list;
}

/* ---- The kernel ---- */

/* Gives NULL for a side with nothing to do. */
static const char *side_text(Writer *w, Side side, const char *name) {
    const Statement *list = w->program->sides[side];
    if (!list && !w->program->mutexes.count) return NULL;
    w->side = side;
    w->routine = new_routine(w);
    w->loading = 0;
    w->casts_saturate = false;
    w->tracks_mask = needs_mask_as_argument(w, list);
    study_variables(w, list);
    Parameters parameters = declare_parameters(w, w->routine, false);
    w->tensor_arguments = parameters.tensors;
    for (size_t i = 0; i < w->program->registers.count; i++)
        w->variables[i].value = parameters.scalars[i];
    open_synchronisation(w);
    write_statements(w, list);
    if (w->casts_saturate) {
        add_line(w, &w->routine->head, 1, "SetCtrlSpr<60, 60>(0); // each Cast obeys its SatMode");
        add_line(w, &w->routine->tail, 1, "SetCtrlSpr<60, 60>(1);");
    }
    return routine_text(w,
                        FORMAT(w, "__aicore__ inline void %s_%s(%s)", name, side_name(side),
                               parameters.declarations),
                        w->routine);
}

static const char *kernel_text(Writer *w, const char *name, const char *const sides[SIDE_COUNT]) {
    w->routine = new_routine(w);
    Parameters parameters = declare_parameters(w, w->routine, false);
    write_line(w, "InitSocState();");
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!sides[side]) continue;
        if (!w->program->vector_only)
            open_block(w, side == SIDE_CUBE ? "if ASCEND_IS_AIC" : "if ASCEND_IS_AIV");
        write_line(w, "%s_%s(%s);", name, side_name(side), parameters.arguments);
        if (!w->program->vector_only) close_block(w);
    }
    write_line(w, "PipeBarrier<PIPE_ALL>();");
    return routine_text(
        w,
        FORMAT(w, "__global__ %s void %s_kernel(%s)",
               w->program->vector_only ? "__vector__" : FORMAT(w, "__mix__(1, %d)", VECTORS_A_CUBE),
               name, parameters.declarations),
        w->routine);
}

/* ---- The launcher ---- */

/* A register's sources have lower numbers than it has. */
static void mark_sources(const Program *program, bool *marked) {
    for (size_t i = program->registers.count; i-- > 1;)
        for (int j = 0; j < 2 && marked[i]; j++)
            marked[program->registers.items[i].sources[j]] = true;
}

/* Fills in what each size of a global tensor is, from the parameters that it follows from. */
static void derive_sizes(Writer *w, const Value **values) {
    const Program *program = w->program;
    bool *needed = program_alloc(w->program, program->registers.count);
    for (size_t i = 0; i < program->tensors.count; i++)
        for (int j = 0; j < MOST_DIMENSIONS; j++) needed[program->tensors.items[i].size[j]] = true;
    mark_sources(program, needed);
    for (size_t i = 0; i < program->registers.count; i++) {
        const Register *reg = &program->registers.items[i];
        if (!needed[i] || values[i]) continue;
        Value value =
            reg->cores   ? core_count(reg->cores)
            : reg->fixed ? constant_value(w, reg->dtype, reg->value)
                         : compute_value(w, reg->op, reg->dtype, reg->from,
                                         *values[reg->sources[0]], *values[reg->sources[1]], false);
        if (strlen(value_text(w, value, BINDS_LOOSELY, true)) > LONGEST_SIZE)
            fail(w->program, CODE_LIMIT, "a tensor's size is too long an expression to write out");
        values[i] = kept_value(w, value);
    }
}

/* Tracing read these, so the code is right for no other value. */
static void check_fixed_parameters(Writer *w, const Parameters *parameters) {
    const Program *program = w->program;
    bool *fixed = program_alloc(w->program, program->registers.count);
    for (size_t i = 0; i < program->registers.count; i++)
        fixed[i] = program->registers.items[i].was_read;
    mark_sources(program, fixed);
    for (size_t i = 0; i < program->registers.count; i++) {
        const Register *reg = &program->registers.items[i];
        if (!fixed[i] || !w->is_parameter[i]) continue;
        write_line(w, "if (%s != %s) return ACL_ERROR_INVALID_PARAM; // the code is for this value",
                   parameters->scalars[i]->terms[0].text,
                   value_text(w, constant_value(w, reg->dtype, reg->value), BINDS_SUM, false));
    }
}

/* Also describes it, in the comment above the launcher. */
static void prepare_tensor(Writer *w, const Parameters *parameters, size_t index, Lines *comment,
                           const char *status) {
    const ProgramTensor *tensor = &w->program->tensors.items[index];
    const char *name = parameters->tensors[index];
    const char *shape = NULL;
    Value bytes = {.constant = dtype_bytes(tensor->dtype)};
    for (int i = 0; i < tensor->rank; i++) {
        Value size = *parameters->scalars[tensor->size[i]];
        shape = listed(w, shape, value_text(w, size, BINDS_LOOSELY, false));
        bytes = compute_value(w, SCALAR_MUL, CV_INT64, CV_INT64, bytes, size, true);
    }
    if (!tensor->is_workspace) {
        add_text(w, comment,
                 FORMAT(w, "//   %s: %s [%s]%s\n", name, type_name(tensor->dtype), shape,
                        tensor->is_written ? ", written" : ""));
        return;
    }
    if (!is_positive(&bytes))
        bytes =
            compute_value(w, SCALAR_MAX, CV_INT64, CV_INT64, bytes, (Value){.constant = 1}, true);
    write_line(w, "void *%s = nullptr;", name);
    write_line(w, "if (%s == ACL_SUCCESS) %s = aclrtMalloc(&%s, %s, ACL_MEM_MALLOC_HUGE_FIRST);",
               status, status, name, value_text(w, bytes, BINDS_LOOSELY, true));
    add_line(w, &w->routine->tail, 1, FORMAT(w, "if (%s != nullptr) aclrtFree(%s);", name, name));
}

static const char *launcher_text(Writer *w, const char *name) {
    Lines comment = {0};
    add_text(w, &comment,
             "\n// Runs the kernel and waits for it. Tensors are dense, in device memory:\n");
    w->routine = new_routine(w);
    Parameters parameters = declare_parameters(w, w->routine, true);
    const char *stream = new_name(w, w->routine, "stream", true);
    const char *status = new_name(w, w->routine, "status", true);
    check_fixed_parameters(w, &parameters);
    derive_sizes(w, parameters.scalars);
    write_line(w, "aclError %s = ACL_SUCCESS;", status);
    for (size_t i = 0; i < w->program->tensors.count; i++)
        prepare_tensor(w, &parameters, i, &comment, status);
    open_block(w, FORMAT(w, "if (%s == ACL_SUCCESS)", status));
    write_line(w, "%s_kernel<<<%s_CORES, nullptr, %s>>>(%s);", name,
               w->program->vector_only ? "VECTOR" : "CUBE", stream, parameters.arguments);
    write_line(w, "%s = aclrtSynchronizeStream(%s);", status, stream);
    close_block(w);
    add_line(w, &w->routine->tail, 1, FORMAT(w, "return %s;", status));
    const char *signature =
        FORMAT(w, "extern \"C\" aclError %s_launch(%s%saclrtStream %s)", name,
               parameters.declarations, *parameters.declarations ? ", " : "", stream);
    return FORMAT(w, "%s%s", joined(w, &comment), routine_text(w, signature, w->routine) + 1);
}

static const char *file_text(Writer *w) {
    const char *name = identifier(w, w->names->kernel);
    const char *sides[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) sides[side] = side_text(w, side, name);
    const char *kernel = kernel_text(w, name, sides);
    const char *launcher = launcher_text(w, name);
    Lines file = {0};
    add_text(w, &file,
             FORMAT(w,
                    "// %s, generated from Python for %s. Build it with --npu-arch=%s.\n"
                    "#include \"acl/acl.h\"\n#include \"kernel_operator.h\"\n\n"
                    "using namespace AscendC;\n\nnamespace {\n\n"
                    "constexpr int32_t CUBE_CORES = %lld, VECTOR_CORES = %d * CUBE_CORES;\n",
                    name, w->program->platform.chip->name, w->architecture->name,
                    (long long)w->program->cubes, VECTORS_A_CUBE));
    add_text(w, &file, joined(w, &w->file.head));
    add_helpers(w, &file);
    add_text(w, &file, joined(w, &w->file.body));
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (sides[side]) add_text(w, &file, sides[side]);
    add_text(w, &file, FORMAT(w, "\n} // namespace\n%s%s", kernel, launcher));
    return joined(w, &file);
}

const char *emit_source(Program *program) {
    if (program->spoilt) return NULL;
    if (setjmp(program->on_fault)) return NULL;
    Writer *w = program_alloc(program, sizeof *w);
    *w = (Writer){.program = program,
                  .architecture = program->platform.architecture,
                  .names = &program->names,
                  .is_parameter = program_alloc(program, program->registers.count)};
    for (size_t i = 0; i < w->names->parameter_count; i++)
        if (!w->names->parameters[i].tensor) w->is_parameter[w->names->parameters[i].reg] = true;
    return file_text(w);
}
