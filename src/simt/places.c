/* What an address points into. */
#include "simt/simt.h"

#include "machine/model.h"

enum { NEAR_BYTES = 1 << 20, STRUCT_BYTES = 4096, LOWEST_HOST_ADDRESS = 16 << 20 };

/* A compiler may read the arguments of a kernel or a function from where its caller has them. */
static bool is_own(Runtime *runtime, uintptr_t address, bool write) {
    const Core *core = runtime->core;
    return (runtime->threads && threads_hold(runtime->threads, address)) ||
           (!write && range_holds(runtime->arguments, address)) ||
           (core->running && range_holds((HostRange){(uintptr_t)core->running->payload,
                                                     core->running->payload_bytes},
                                         address));
}

/* A length that was negative is no less out of bounds as this. */
#define MOST_BYTES ((size_t)1 << 60)

/* How far outside the buffer the bytes reach; 0 if they are inside. */
static int64_t overrun(const Buffer *buffer, uintptr_t address, size_t bytes) {
    int64_t offset = (int64_t)(address - (uintptr_t)buffer->host);
    int64_t over = offset + (int64_t)(bytes < MOST_BYTES ? bytes : MOST_BYTES) - buffer->bytes -
                   buffer->spare_bytes;
    return offset < 0 ? offset : over > 0 ? over + buffer->spare_bytes : 0;
}

/* The kernel's parameter that points just below the address, though not at the device's memory. */
static const cv_parameter *host_parameter(const Runtime *runtime, uintptr_t address) {
    const cv_parameter *found = NULL;
    for (size_t i = 0; runtime->apart && i < runtime->apart->parameter_count; i++) {
        const cv_parameter *each = &runtime->apart->parameters[i];
        HostRange range = {(uintptr_t)each->address, STRUCT_BYTES};
        if (range.start >= LOWEST_HOST_ADDRESS && range_holds(range, address) &&
            (!found || range.start > (uintptr_t)found->address))
            found = each;
    }
    if (!found) return NULL;
    const MarkedVariable *variable = image_variable(address);
    if (variable && (uintptr_t)variable->start > (uintptr_t)found->address) return NULL;
    const CoreState *state = core_state(runtime->core);
    int32_t number = platform_find_tensor(state->platform, found->address);
    return number && !core_buffer(state, number)->is_variable ? NULL : found;
}

static _Noreturn void refuse(Runtime *runtime, cv_site site, const Buffer *nearest,
                             uintptr_t address, size_t bytes, bool write) {
    Fault *fault = core_fault(runtime->core);
    int64_t over = nearest ? overrun(nearest, address, bytes) : INT64_MAX;
    const cv_parameter *parameter = host_parameter(runtime, address);
    bool is_global = !parameter && image_part(runtime, address, write) == IMAGE_HOST;
    fault_set(fault, CODE_OUT_OF_BOUNDS, "a %s %sis ", write ? "store" : "load",
              is_global ? "" : "through a pointer ");
    if (parameter) {
        text_add(&fault->message,
                 "outside the device's memory: %s points to the host's, or was freed",
                 parameter->name ? parameter->name : "an argument");
        fault_hint(fault, "copy the data with aclrtMemcpy to memory from aclrtMalloc, and pass "
                          "that; or pass a struct by value");
    } else if (is_global) {
        text_add(&fault->message, "in a global or static variable of the host");
        fault_hint(fault, "pass its value to the kernel as an argument, or make it constexpr; a "
                          "global variable of the device is declared __gm__");
    } else if (nearest && llabs(over) < NEAR_BYTES) {
        text_add(&fault->message, "%lld bytes %s of %s, which has %lld bytes", llabs(over),
                 over < 0 ? "before the start" : "past the end", buffer_label(nearest).chars,
                 (long long)nearest->bytes);
        fault_hint(fault, "check the index, and leave out the threads or steps past the end");
    } else {
        text_add(&fault->message,
                 address < LOWEST_HOST_ADDRESS ? "at address %llu, in neither GM nor UB"
                                               : "in neither GM nor UB",
                 (unsigned long long)address);
        fault_hint(fault, "check the pointer and the index; a kernel cannot reach the host's "
                          "memory, L1 or L0 in this way");
    }
    if (runtime->threads) text_add(&fault->message, ", in thread %u", runtime->threads->own);
    core_stop(runtime->core, site);
}

int32_t place_find(Runtime *runtime, cv_site site, uintptr_t address, size_t bytes, bool write) {
    const CoreState *state = core_state(runtime->core);
    const Platform *platform = state->platform;
    int32_t ub = state->memories[CV_UB] ? whole_memory(runtime, CV_UB).buffer : 0;
    const Buffer *nearest = ub ? core_buffer(state, ub) : NULL;
    if (ub && !overrun(nearest, address, bytes)) return ub;
    if (runtime->last_tensor && !overrun(core_buffer(state, runtime->last_tensor), address, bytes))
        return runtime->last_tensor;
    if (fiber_holds(runtime->core->fiber, address)) return 0;
    int32_t number = platform_find_tensor(platform, bytes_at(address));
    if (number && !core_buffer(state, number)->is_variable &&
        !overrun(core_buffer(state, number), address, bytes))
        return runtime->last_tensor = number;
    for (int32_t i = 0, count = platform_tensors_in_use(platform); i < count; i++) {
        if (platform->tensors[i].is_variable) continue; /* another block may have just added it */
        int64_t over = overrun(&platform->tensors[i], address, bytes);
        if (!over) return runtime->last_tensor = i + 1;
        if (!nearest || llabs(over) < llabs(overrun(nearest, address, bytes)))
            nearest = &platform->tensors[i];
    }
    if (is_own(runtime, address, write)) return 0;
    if (image_part(runtime, address, write) == IMAGE_DEVICE && !host_parameter(runtime, address))
        return 0;
    refuse(runtime, site, nearest, address, bytes, write);
}

const MarkedVariable *place_variable(Runtime *runtime, uintptr_t address) {
    return address && !host_parameter(runtime, address) ? image_variable(address) : NULL;
}

cv_ref place_ref(Runtime *runtime, int32_t buffer, uintptr_t address, cv_dtype dtype) {
    const CoreState *state = core_state(runtime->core);
    int64_t offset = (int64_t)(address - (uintptr_t)core_buffer(state, buffer)->host);
    cv_ref ref = core_buffer(state, buffer)->memory == CV_UB
                     ? local_ref(runtime, CV_UB, offset, dtype)
                     : ref_moved_bytes(core_ref_to(state, buffer, dtype), offset);
    ref.traits |= REF_BY_POINTER;
    return ref;
}

void place_will_store(Runtime *runtime, cv_site site, int32_t number) {
    const Buffer *buffer = core_buffer(core_state(runtime->core), number);
    if (buffer->read_only) {
        fault_set(core_fault(runtime->core), CODE_INVALID_ARGUMENT,
                  "a store through a pointer is to %s, which is an input", buffer->name);
        core_stop(runtime->core, site);
    }
    /* A stored value is read back later, when a block on another thread may have replaced it. A
     * replay settles that. Where there can be none, no other block may run meanwhile. */
    Core *core = runtime->core;
    if (buffer->memory == CV_GM && core->executor.digesting &&
        !core->group->machine->config.can_replay)
        core_run_alone(core);
}
