#include "state/core_state.h"

#include <cubevec/ascendc.h>

void core_rewind(CoreState *state) {
    memset(state->allocated_bytes, 0, sizeof state->allocated_bytes);
}

void core_state_reset(CoreState *state) {
    core_rewind(state);
    memset(state->top_bytes, 0, sizeof state->top_bytes);
    state->buffers.count = 0;
    state->aliased = state->has_slots = false;
    state->modes = (Modes){.hf32_rounding = CV_HF32_EVEN};
    modes_reset_mask(&state->modes);
}

void core_init_modes(CoreState *state) {
    Modes *modes = &state->modes;
    modes_reset_mask(modes);
    modes->atomic = CV_ATOMIC_OFF;
    modes->atomic_dtype = CV_NO_DTYPE;
    const Architecture *architecture = state->platform->architecture;
    if (architecture->inits_cast_scale) modes->cast_scale = 1;
    if (!architecture->inits_control) return;
    modes->hf32 = modes->casts_choose = false;
    modes->hf32_rounding = CV_HF32_EVEN;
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
    if (!state->modes.counting) state->modes.counting_site = state->site;
    core_set_mask(state, 0, (uint64_t)elements);
    state->modes.counting = true;
    return true;
}

bool core_set_atomic(CoreState *state, cv_atomic mode, Fault *fault) {
    if ((unsigned)mode > CV_ATOMIC_MIN)
        return fault_set(fault, CODE_INVALID_ARGUMENT, "%d is not an atomic mode", (int)mode);
    state->modes.atomic = mode;
    state->modes.atomic_site = state->site;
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

bool core_set_control(CoreState *state, int first_bit, int last_bit, int64_t value, Fault *fault) {
    /* These are modelled only with the value that they usually have. */
    static const struct {
        int bit;
        bool is_set;
    } usual[] = {{48, true}, {53, false}, {59, false}};
    if (first_bit == last_bit && first_bit == CV_CONTROL_FIXED_OVERFLOW_) {
        state->modes.casts_choose = !value;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(usual) && first_bit == last_bit; i++)
        if (usual[i].bit == first_bit && usual[i].is_set == (value != 0)) return true;
    return fault_set(fault, CODE_UNSUPPORTED,
                     "CTRL bits %d to %d are not modelled with the value %lld", first_bit, last_bit,
                     (long long)value);
}

bool core_check_ref(const CoreState *state, const cv_ref *ref, const char *role, Fault *fault) {
    if (ref->traits & REF_WILD) {
        fault_set(fault, CODE_OUT_OF_BOUNDS, "%s comes from %s", role,
                  ref->tile ? "a pointer that is not into the device's memory" : "a null pointer");
        return fault_hint(fault,
                          "pass the kernel what aclrtMalloc gave and has not been freed, and "
                          "check the offset that is added to it");
    }
    if (ref->buffer == 0)
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "%s is missing, or a tensor that has no memory yet", role);
    if (ref->launch != state->platform->launch || ref->buffer < 0 ||
        ref->buffer > core_buffer_count(state) || (ref->traits & core_foreign_trait(state))) {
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

int32_t platform_find_tensor(const Platform *platform, const void *address) {
    enum { FEW = 16 }; /* a table's own tensors are among them, and it finds the others faster */
    int32_t count = platform_tensors_in_use(platform);
    for (int32_t i = 0; i < count && (i < FEW || !platform->table); i++)
        if ((uintptr_t)address - (uintptr_t)platform->tensors[i].host <
            (size_t)platform->tensors[i].bytes)
            return i + 1;
    return platform->table ? platform->table->join(platform->table, address) : 0;
}
