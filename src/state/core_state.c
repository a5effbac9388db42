#include "state/core_state.h"

#include "base/math.h"

enum { MOST_SLOTS = 64, LISTED_BUFFERS = 12 };

void core_rewind(CoreState *state) {
    memset(state->allocated_bytes, 0, sizeof state->allocated_bytes);
}

void core_state_reset(CoreState *state) {
    core_rewind(state);
    state->buffers.count = 0;
    state->modes = (Modes){0};
    modes_reset_mask(&state->modes);
}

void core_set_mask(CoreState *state, uint64_t high, uint64_t low) {
    state->modes.mask[0] = low;
    state->modes.mask[1] = high;
    state->modes.counting = false;
}

bool core_set_mask_count(CoreState *state, int64_t elements, Fault *fault) {
    int64_t most = state->platform->architecture->limits[LIMIT_32_BITS];
    if (elements < 0 || elements > most)
        return fault_set(fault, CODE_FIELD_RANGE, "the mask's count is %lld, outside 0 to %lld",
                         (long long)elements, (long long)most);
    core_set_mask(state, 0, (uint64_t)elements);
    state->modes.counting = true;
    return true;
}

bool core_set_atomic(CoreState *state, cv_atomic mode, Fault *fault) {
    if ((unsigned)mode > CV_ATOMIC_MIN)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%d is not an atomic mode", (int)mode);
    state->modes.atomic = mode;
    return true;
}

bool core_set_pad(CoreState *state, cv_dtype dtype, double value, Fault *fault) {
    const Platform *platform = state->platform;
    if (!dtype_is_valid(dtype) || !(platform->architecture->dtypes & DTYPE(dtype)) ||
        dtype_bits(dtype) < 8)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s cannot pad with %s",
                         platform->chip->name, dtype_name(dtype));
    if (value != 0 && dtype_bits(dtype) == 64)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "64-bit types pad only with 0");
    uint64_t bits;
    if (!value_from_double(dtype, value, &bits))
        return fault_set(fault, CODE_FIELD_RANGE, "the pad value %.17g is not a value of %s", value,
                         dtype_name(dtype));
    state->modes.pad_bits = bits;
    state->modes.pad_is_set = true;
    return true;
}

bool core_check_ref(const CoreState *state, const cv_ref *ref, const char *role, Fault *fault) {
    if (ref->buffer == 0) return fault_set(fault, CODE_INVALID_ARGUMENT, "%s is missing", role);
    if (ref->launch != state->platform->launch || ref->buffer < 0 ||
        ref->buffer > core_buffer_count(state) || (ref->traits & (REF_FROM_CUBE << !state->side))) {
        fault_set(fault, CODE_INVALID_ARGUMENT, "%s is not a buffer of this launch and core", role);
        return fault_hint(fault, "use what this launch's cv_input, cv_output or cv_workspace "
                                 "returned, or what cv_alloc returned on this core");
    }
    const char *name = core_buffer(state, ref->buffer)->name;
    if (!dtype_is_valid(ref->dtype))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s, in %s, has no valid type", role, name);
    if (ref->traits & REF_BAD_SLOT)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s is slot %lld of %s, which is negative",
                         role, (long long)ref->tile, name);
    if ((ref->traits & REF_TOO_FAR) || too_far(ref->offset_bytes))
        return fault_set(fault, CODE_OUT_OF_BOUNDS, "the offset of %s in %s overflows", role, name);
    if (ref->traits & REF_HALF_BYTE)
        return fault_set(fault, CODE_MISALIGNED, "%s starts in the middle of a byte of %s", role,
                         name);
    return true;
}

static void list_buffer(Text *text, const char *name, int64_t slots, int64_t bytes, cv_site site) {
    text_add(text, "%s (", name);
    if (slots > 1) text_add(text, "%lld x ", (long long)slots);
    text_add(text, "%lld bytes, line %d)", (long long)bytes, site.line);
}

static bool over_capacity(const CoreState *state, const Allocation *request, int64_t bytes,
                          int64_t needed_bytes, Fault *fault) {
    int64_t capacity = state->platform->architecture->capacity_bytes[request->memory];
    fault_set(fault, CODE_CAPACITY,
              "%s is over its %lld bytes by %lld: ", memory_name(request->memory),
              (long long)capacity, (long long)(needed_bytes - capacity));
    list_buffer(&fault->message, request->name, request->slots, bytes, request->site);
    text_add(&fault->message, " does not fit");
    int listed = 0;
    for (size_t i = 0; i < state->buffers.count; i++) {
        const Buffer *buffer = &state->buffers.items[i];
        if (buffer->memory != request->memory || buffer->slot || ++listed > LISTED_BUFFERS)
            continue;
        text_add(&fault->message, listed == 1 ? " beside " : ", ");
        list_buffer(&fault->message, buffer->name, buffer->slots, buffer->bytes, buffer->site);
    }
    if (listed > LISTED_BUFFERS) text_add(&fault->message, " and %d more", listed - LISTED_BUFFERS);
    return fault_hint(fault, "use smaller tiles or fewer slots%s",
                      listed ? ", or let stages that take turns share one buffer" : "");
}

static bool check_request(const Allocation *request, int64_t *bytes, Fault *fault) {
    if (!request->name) return fault_set(fault, CODE_INVALID_ARGUMENT, "a buffer's name is NULL");
    const char *name = request->name;
    if (request->memory == CV_GM || (unsigned)request->memory >= MEMORY_COUNT) {
        fault_set(fault, CODE_INVALID_ARGUMENT, "%s must be in an on-chip memory, not %s", name,
                  memory_name(request->memory));
        return fault_hint(fault, "for global memory, give the launch a cv_workspace");
    }
    if (request->memory == CV_L0A_MX || request->memory == CV_L0B_MX) {
        fault_set(fault, CODE_INVALID_ARGUMENT, "%s cannot be allocated in %s", name,
                  memory_name(request->memory));
        return fault_hint(fault, "a buffer in L0A or L0B comes with the room for its scales");
    }
    if (!dtype_is_valid(request->dtype))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s has no valid type", name);
    if (request->slots < 1 || request->slots > MOST_SLOTS)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s has %lld slots; it may have 1 to %d",
                         name, (long long)request->slots, MOST_SLOTS);
    if (request->elements < 1 || !dtype_size(request->dtype, request->elements, bytes))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%s cannot have %lld elements", name,
                         (long long)request->elements);
    return true;
}

/* Gives each of the newest `slots` buffers its part of the scale memory, if the chip has one. */
static bool add_scale_buffers(CoreState *state, cv_memory beside, int64_t slots, Fault *fault) {
    cv_memory memory = beside == CV_L0A ? CV_L0A_MX : CV_L0B_MX;
    if (!state->platform->architecture->capacity_bytes[memory]) return true;
    Buffer *buffer = VEC_GROW(&state->buffers, (size_t)slots);
    if (!buffer) return fault_no_memory(fault);
    for (const Buffer *end = buffer + slots; buffer < end; buffer++) {
        *buffer = buffer[-slots];
        buffer->memory = memory;
        buffer->dtype = CV_E8M0;
        buffer->address /= SCALE_MEMORY_RATIO;
        buffer->bytes /= SCALE_MEMORY_RATIO;
        if (buffer->host) buffer->host = state->memories[memory]->bytes + buffer->address;
    }
    state->allocated_bytes[memory] = state->allocated_bytes[beside] / SCALE_MEMORY_RATIO;
    return true;
}

bool core_allocate(CoreState *state, const Allocation *request, cv_ref *first, Fault *fault) {
    int64_t bytes = 0;
    if (!check_request(request, &bytes, fault)) return false;
    const Architecture *architecture = state->platform->architecture;
    cv_memory memory = request->memory;
    bytes =
        round_up(bytes, memory == CV_L0C ? L0C_TILE_BYTES : architecture->alignment_bytes[memory]);
    int64_t address = state->allocated_bytes[memory];
    int64_t end = address + request->slots * bytes;
    if (end > architecture->capacity_bytes[memory])
        return over_capacity(state, request, bytes, end, fault);

    *first = (cv_ref){.launch = state->platform->launch,
                      .buffer = core_buffer_count(state) + 1,
                      .dtype = request->dtype,
                      .traits = REF_FROM_CUBE << state->side};
    Buffer *buffer = VEC_GROW(&state->buffers, (size_t)request->slots);
    if (!buffer) return fault_no_memory(fault);
    for (int slot = 0; slot < request->slots; slot++, buffer++, address += bytes) {
        *buffer = (Buffer){
            .memory = memory,
            .dtype = request->dtype,
            .address = address,
            .bytes = bytes,
            .host = state->memories[memory] ? state->memories[memory]->bytes + address : NULL,
            .slot = slot,
            .slots = (int)request->slots,
            .site = request->site,
        };
        if (memory == CV_UB && state->second_ub)
            buffer->second_host = state->second_ub->bytes + address;
        buffer_set_name(buffer, request->name);
    }
    state->allocated_bytes[memory] = end;
    return (memory != CV_L0A && memory != CV_L0B) ||
           add_scale_buffers(state, memory, request->slots, fault);
}
