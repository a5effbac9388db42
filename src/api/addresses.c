/* device.h, in a kernel: between addresses and references, and what else Ascend C asks of a core.
 */
#include "api/device.h"

#include "base/math.h"
#include "simt/simt.h"

#include <stdio.h>

static cv_ref wild(const void *address, cv_dtype dtype) {
    return (cv_ref){.buffer = -1, .dtype = dtype, .traits = REF_WILD, .tile = (intptr_t)address};
}

bool cv_in_kernel(void) { return current_core(); }

static int32_t join_variable(Core *core, const void *address) {
    TensorTable *table = core_state(core)->platform->table;
    const MarkedVariable *variable =
        table && runtime_of(core) ? place_variable(runtime_of(core), (uintptr_t)address) : NULL;
    if (!variable) return 0;
    Buffer tensor = {.dtype = CV_UINT8,
                     .bytes = (int64_t)variable->bytes,
                     .host = variable->start,
                     .rows = 1,
                     .cols = (int64_t)variable->bytes,
                     .read_only = variable->kind != VARIABLE_OWN,
                     .is_shapeless = true,
                     .is_variable = true,
                     .age = (uintptr_t)variable->start};
    buffer_set_name(&tensor, variable->name);
    return device_tensors_join_variable(table, &tensor);
}

cv_ref cv_global(const void *address, cv_dtype dtype) {
    Core *core = calling_core((cv_site){0});
    if (!core) return wild(address, dtype);
    const CoreState *state = core_state(core);
    int32_t number = platform_find_tensor(state->platform, address);
    if (!number) number = join_variable(core, address);
    if (!number) return wild(address, dtype);
    return ref_moved_bytes(core_ref_to(state, number, dtype),
                           (intptr_t)address - (intptr_t)core_buffer(state, number)->host);
}

/* Kernels pass the result of cv_address on as an on-chip address, cut to 32 bits. */
static int64_t on_chip_address(const CoreState *state, cv_memory memory, int64_t address) {
    const Memory *own = (unsigned)memory < MEMORY_COUNT ? state->memories[memory] : NULL;
    if (!own || address <= own->capacity_bytes) return address;
    uint32_t offset = (uint32_t)address - (uint32_t)(uintptr_t)own->bytes;
    return offset <= own->capacity_bytes ? offset : address;
}

cv_ref cv_place_at(cv_site site, const char *name, cv_memory memory, cv_dtype dtype,
                   int64_t address_bytes, int64_t elements) {
    Runtime *runtime = calling_runtime(site);
    if (!runtime) return (cv_ref){0};
    return runtime_place(runtime, (Allocation){name, memory, dtype, elements, 1, site},
                         on_chip_address(core_state(runtime->core), memory, address_bytes));
}

static DeviceCore *need_device(Core *core, cv_site site) {
    if (runtime_of(core)->device) return runtime_of(core)->device;
    fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "this needs a launch by cv_device_run");
    core_stop(core, site);
}

static cv_ref new_array(Runtime *runtime, Allocation request) {
    Core *core = runtime->core;
    CoreState *state = core_state(core);
    if (!request.elements) {
        request.elements = runtime->device->run->given.dynamic_ub_bytes;
        return runtime_place(runtime, request, 0);
    }
    int64_t address = 0;
    /* A multiple of every alignment, except where small arrays are common. */
    int64_t unit = request.memory == CV_UB || request.memory == CV_L1   ? BLOCK_BYTES
                   : request.memory == CV_BT || request.memory == CV_FB ? 4 * BLOCK_BYTES
                                                                        : L0C_TILE_BYTES;
    if (!core_reserve(state, &request,
                      too_far(request.elements) ? 0 : round_up(request.elements, unit), true,
                      &address, core_fault(core)))
        core_stop(core, request.site);
    return runtime_place(runtime, request, address);
}

cv_ref cv_array_at(cv_site site, const void *key, const char *name, cv_memory memory,
                   int64_t bytes) {
    if (current_core() && core_in_call(current_core()))
        cv_fail_(site, "unsupported",
                 "the array %s is declared inside a vector function; declare it in the kernel, and "
                 "pass it in",
                 name);
    Runtime *runtime = calling_runtime(site);
    if (!runtime) return (cv_ref){0};
    DeviceCore *device = need_device(runtime->core, site);
    for (int i = 0; i < device->array_count; i++)
        if (device->arrays[i].key == key) return device->arrays[i].ref;
    if (device->array_count == MOST_ARRAYS)
        cv_fail_(site, "limit", "a core has declared %d on-chip arrays", MOST_ARRAYS);
    cv_ref ref = new_array(runtime, (Allocation){name, memory, CV_UINT8, bytes, 1, site});
    device->arrays[device->array_count].key = key;
    return device->arrays[device->array_count++].ref = ref;
}

static const Buffer *sound_buffer(const cv_ref *ref) {
    Core *core = calling_core((cv_site){0});
    if (!core || !core_ref_is_sound(core_state(core), ref)) return NULL;
    return core_buffer(core_state(core), ref->buffer);
}

cv_location cv_locate(cv_ref ref) {
    const Buffer *buffer = sound_buffer(&ref);
    if (!buffer) return (cv_location){0};
    return (cv_location){buffer->memory, buffer->address + ref.offset_bytes,
                         buffer->bytes - ref.offset_bytes};
}

void *cv_address(cv_ref ref) {
    const Buffer *buffer = sound_buffer(&ref);
    intptr_t start = ref.traits & REF_WILD ? (intptr_t)ref.tile : 0;
    if (buffer) {
        Memory *memory = core_state(current_core())->memories[buffer->memory];
        if (memory) memory->stale_bytes = memory->capacity_bytes; /* any byte may now be written */
        start = buffer->host ? (intptr_t)buffer->host : (intptr_t)buffer->address;
    }
    return (void *)(start + (intptr_t)ref.offset_bytes); /* NOLINT(performance-no-int-to-ptr) */
}

cv_ref cv_local(cv_memory memory, const void *address, cv_dtype dtype) {
    Core *core = calling_core((cv_site){0});
    if (!core || memory == CV_GM || (unsigned)memory >= MEMORY_COUNT) return wild(address, dtype);
    const CoreState *state = core_state(core);
    const Memory *own = state->memories[memory];
    uintptr_t capacity = (uintptr_t)state->platform->architecture->capacity_bytes[memory];
    uintptr_t offset = (uintptr_t)address;
    if (own && offset - (uintptr_t)own->bytes <= capacity) offset -= (uintptr_t)own->bytes;
    if (offset > capacity) return wild(address, dtype);
    cv_ref ref = local_ref(runtime_of(core), memory, (int64_t)offset, dtype);
    ref.traits |= REF_BY_POINTER;
    return ref;
}

void cv_call_inline_at(cv_site site, void (*function)(const void *args), const void *args) {
    Runtime *runtime = calling_runtime(site);
    if (!runtime) return;
    core_await_pipes(runtime->core, site, PIPE(V));
    /* The pipe is free, so the function runs at once and nothing is copied. */
    cv_call_fields call = {function, args, args ? 1 : 0};
    cv_issue(site, CV_OP_CALL, &call, sizeof call);
}

uint64_t cv_cast_bits_(cv_dtype to, cv_dtype from, uint64_t bits, cv_round round) {
    return convert_value(to, from, bits, round);
}

void cv_fail_(cv_site site, const char *code, const char *format, ...) {
    Core *core = current_core();
    Code named = code ? code_named(code, strlen(code)) : CODE_COUNT;
    Fault outside = {0};
    Fault *fault = core ? core_fault(core) : &outside;
    fault_set(fault, named == CODE_COUNT ? CODE_INVALID_ARGUMENT : named, "%s", "");
    va_list args;
    va_start(args, format);
    text_add_v(&fault->message, format, args);
    va_end(args);
    if (core) core_stop(core, site);
    fprintf(stderr, "cubevec: %s:%d: outside a kernel: %s\n", site.file ? site.file : "", site.line,
            text_string(&fault->message));
    abort();
}

void cv_name_lines_(const cv_line_name_ *names, size_t count) {
    for (size_t i = 0; i < count; i++) line_names_add(names[i].file, names[i].line, names[i].name);
}
