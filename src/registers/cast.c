/* Conversions. The narrow side is picked out of its slots, or spread into them, around a conversion
 * of packed arrays. */
#include "registers/unit.h"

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

static bool check_slot(RegisterUnit *unit, cv_dtype to, cv_dtype from, int64_t slot,
                       int64_t slots) {
    return (slot >= 0 && slot < slots) ||
           unit_refuse(unit, CODE_INVALID_ARGUMENT,
                       "a cast from %s to %s has layout slots 0 to %lld, not %lld",
                       dtype_name(from), dtype_name(to), (long long)slots - 1, (long long)slot);
}

RARE static bool plan_cast(RegisterUnit *unit, KeptCast *cast, cv_dtype to, cv_dtype from,
                           int64_t slot, cv_round round, cv_overflow overflow) {
    if (!check_types(unit, to, from) ||
        !unit_need_choice(unit, "rounding", round, CV_ROUND_HYBRID) ||
        !unit_need_choice(unit, "overflow", overflow, CV_OVERFLOW_WRAP) ||
        !check_modes(unit, to, from, round, overflow))
        return false;
    bool widens = dtype_bits(to) > dtype_bits(from);
    cv_dtype narrow = widens ? from : to, wide = widens ? to : from;
    int64_t slots = dtype_bits(wide) / dtype_bits(narrow);
    if (!check_slot(unit, to, from, slot, slots)) return false;
    *cast = (KeptCast){.slot = slot,
                       .routine = reg_cast_routine(unit->routines, to, from, slot, round, overflow),
                       .narrow_bytes = lane_bytes(narrow),
                       .wide_bytes = slots * lane_bytes(narrow),
                       .lanes = lanes_of(wide),
                       .is_made = true,
                       .widens = widens};
    if (!slot && slots > 1) {
        int width = width_of(narrow);
        const RegisterRoutines *routines = unit->routines;
        cast->first_slot =
            widens ? routines->stores[slots == 2 ? CV_STORE_PACK : CV_STORE_PACK4][width]
                   : routines->loads[slots == 2 ? CV_LOAD_UNPACK : CV_LOAD_UNPACK4][width];
    }
    unit->compute->plan_conversion(&cast->how, to, from, round, overflow);
    return true;
}

HOT void convert_lanes(const RegisterUnit *unit, const KeptCast *cast, uint8_t *dst,
                       const uint8_t *src) {
    const RegisterRoutines *routines = unit->routines;
    const Conversion *how = &cast->how;
    Lanes packed;
    if (cast->widens) {
        if (cast->first_slot)
            cast->first_slot(packed.bytes, src);
        else
            routines->pick(packed.bytes, src, cast->narrow_bytes, cast->wide_bytes, cast->slot);
        return conversion_run(how, dst, packed.bytes, cast->lanes);
    }
    bool is_as_wide = cast->narrow_bytes == cast->wide_bytes;
    if (is_as_wide && dst != src && how->to != how->from)
        return conversion_run(how, dst, src, cast->lanes);
    conversion_run(how, packed.bytes, src, cast->lanes);
    if (how->to == how->from) /* the chip's whole numbers have one zero, and -0 + 0 is that */
        routines->arithmetic[how->to][CV_ADD](dst, packed.bytes, zero_lanes.bytes);
    else if (is_as_wide)
        routines->copy(dst, packed.bytes);
    else if (cast->first_slot)
        cast->first_slot(dst, packed.bytes);
    else
        routines->spread(dst, packed.bytes, cast->narrow_bytes, cast->wide_bytes, cast->slot);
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
    KeptCast *cast = &unit->casts[(to * 3 + from + (uint64_t)slot * 5) % KEPT_CASTS];
    const Conversion *how = &cast->how;
    bool is_kept = cast->is_made && how->to == to && how->from == from && how->round == round &&
                   how->overflow == overflow && cast->slot == slot;
    if ((!is_kept && !plan_cast(unit, cast, to, from, slot, round, overflow)) ||
        !unit_need_given(unit, dst && src))
        return;
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_cast(unit, to, dst, from, src, slot, mask);
    if (cast->routine)
        cast->routine(dst->bytes, src->bytes, src->bytes);
    else
        convert_lanes(unit, cast, dst->bytes, src->bytes);
    cv_mask shifted;
    if (cast->widens) mask = mask_of_slot(&shifted, mask, slot * cast->narrow_bytes);
    finish_lanes(unit, dst, mask, cast->wide_bytes, src->follows_, src->carries_);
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
