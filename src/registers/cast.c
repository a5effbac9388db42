/* Conversions. The narrow side is picked out of its slots, or spread into them, around a conversion
 * of packed arrays. */
#include "registers/unit.h"

#include "numeric/real.h"

static bool check_types(RegisterUnit *unit, cv_dtype to, cv_dtype from) {
    if (!unit_need_dtype(unit, "cast", to, ALL_DTYPES) ||
        !unit_need_dtype(unit, "cast", from, ALL_DTYPES))
        return false;
    const Dtypes *targets = unit->state->platform->architecture->cast_targets;
    /* int32 to half exists in memory alone, with a scale. */
    if (to == from ? dtype_is_real(to)
                   : targets[from] & DTYPE(to) && (from != CV_INT32 || to != CV_HALF))
        return true;
    unit_refuse(unit, CODE_INVALID_ARGUMENT, "registers have no cast from %s to %s",
                dtype_name(from), dtype_name(to));
    return hint_cast_route(unit->fault, unit->state->platform->architecture, to, from);
}

static bool check_modes(RegisterUnit *unit, cv_dtype to, cv_dtype from, cv_round round,
                        cv_overflow overflow) {
    const char *rule = cast_mode_rule(to, from, round, overflow);
    return !rule || unit_refuse(unit, CODE_INVALID_ARGUMENT, "cast: %s", rule);
}

/* Floats within the finite range of the type, and 0 for a NaN. */
static const uint8_t *clamped(const RegisterUnit *unit, Lanes *dst, const uint8_t *src,
                              cv_dtype to) {
    static const float largest[DTYPE_COUNT] = {[CV_HALF] = 65504,
                                               [CV_BF16] = 0x1.FEp127F,
                                               [CV_E4M3] = 448,
                                               [CV_E5M2] = 57344,
                                               [CV_HIF8] = 32768};
    const RegisterRoutines *routines = unit->routines;
    Lanes other;
    routines->relate[CV_FLOAT](other.bytes, src, src, CV_EQ);
    routines->arithmetic[CV_UINT32][CV_AND](dst->bytes, src, other.bytes);
    for (int side = 0; side < 2; side++) {
        routines->fill(other.bytes,
                       repeated_lane(float_bits(side ? -largest[to] : largest[to]), 4));
        routines->arithmetic[CV_FLOAT][side ? CV_MAX : CV_MIN](dst->bytes, dst->bytes, other.bytes);
    }
    return dst->bytes;
}

static void convert_lanes(const RegisterUnit *unit, uint8_t *dst, cv_dtype to, const uint8_t *src,
                          cv_dtype from, int64_t count, cv_round round, cv_overflow overflow) {
    bool usual = overflow != (dtype_is_integer(to) ? CV_OVERFLOW_WRAP : CV_OVERFLOW_SATURATE);
    if (usual) {
        unit->compute->convert(dst, to, src, from, count, round);
        return;
    }
    if (from == CV_FLOAT && !dtype_is_integer(to) && round != CV_ROUND_HYBRID) {
        unit->compute->convert(dst, to, clamped(unit, &(Lanes){0}, src, to), from, count, round);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        element_put(dst, to, i, cast_value(to, from, element_get(src, from, i), round, overflow));
}

/* A mask for the wide lanes, from the bits of the narrow ones that lie this far into them. */
static const cv_mask *mask_of_slot(cv_mask *shifted, const cv_mask *mask, int64_t offset_bytes) {
    if (!mask || !offset_bytes) return mask;
    *shifted = *mask;
    for (int i = 0; i < MASK_WORDS; i++) {
        shifted->bits[i] >>= offset_bytes;
        shifted->undefined_.bits[i] >>= offset_bytes;
    }
    return shifted;
}

void reg_cast(RegisterUnit *unit, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
              int64_t slot, cv_round round, cv_overflow overflow, const cv_mask *mask) {
    if (!check_types(unit, to, from) || !unit_need_given(unit, dst && src) ||
        !unit_need_choice(unit, "rounding", round, CV_ROUND_HYBRID) ||
        !unit_need_choice(unit, "overflow", overflow, CV_OVERFLOW_WRAP) ||
        !check_modes(unit, to, from, round, overflow))
        return;
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_cast(unit, to, dst, from, src, slot & 255, mask);
    RegisterRoutine *routine =
        !mask_is_full(mask, 4) ? NULL
                               : reg_cast_routine(unit->routines, to, from, slot, round, overflow);
    if (routine) {
        reg_run_routine(routine, dst, src, src);
        dst->follows_ |= mask_follows(mask);
        return;
    }
    bool widens = dtype_bits(to) > dtype_bits(from);
    cv_dtype narrow = widens ? from : to;
    cv_dtype wide = widens ? to : from;
    int64_t narrow_bytes = lane_bytes(narrow);
    int64_t slots = dtype_bits(wide) >> __builtin_ctzll((uint64_t)dtype_bits(narrow));
    int64_t wide_bytes = slots * narrow_bytes;
    if (slot < 0 || slot >= slots) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT,
                    "a cast from %s to %s has layout slots 0 to %lld, not %lld", dtype_name(from),
                    dtype_name(to), (long long)slots - 1, (long long)slot);
        return;
    }
    int64_t count = lanes_of(wide);

    Lanes packed;
    if (dtype_bits(to) == 4) packed = zero_lanes; /* each element is put into half a byte */
    cv_mask shifted;
    if (widens) {
        unit->routines->pick(packed.bytes, src->bytes, narrow_bytes, wide_bytes, slot);
        convert_lanes(unit, dst->bytes, to, packed.bytes, from, count, round, overflow);
        mask = mask_of_slot(&shifted, mask, slot * narrow_bytes);
    } else {
        convert_lanes(unit, packed.bytes, to, src->bytes, from, count, round, overflow);
        if (to == from) /* the chip's whole numbers have one zero, and -0 + 0 is that */
            unit->routines->arithmetic[to][CV_ADD](dst->bytes, packed.bytes, zero_lanes.bytes);
        else if (slots == 1)
            unit->routines->copy(dst->bytes, packed.bytes);
        else
            unit->routines->spread(dst->bytes, packed.bytes, narrow_bytes, wide_bytes, slot);
    }
    finish_lanes(unit, dst, mask, wide_bytes, src->follows_, src->carries_);
}

void reg_exp_sub_halves(RegisterUnit *unit, cv_reg *dst, const cv_reg *a, const cv_reg *b,
                        int64_t slot, const cv_mask *mask) {
    cv_reg wide[2];
    for (int i = 0; i < 2 && !unit->failed; i++)
        reg_cast(unit, CV_FLOAT, &wide[i], CV_HALF, i ? b : a, slot, CV_ROUND_EVEN,
                 CV_OVERFLOW_DEFAULT, NULL);
    if (unit->failed) return;
    cv_mask shifted;
    reg_compute(unit, CV_EXP_SUB, CV_FLOAT, dst, &wide[0], &wide[1],
                mask_of_slot(&shifted, mask, slot * dtype_bytes(CV_HALF)), 0);
}
