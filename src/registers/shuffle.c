/* Moving lanes between registers. Only the width of the type matters. */
#include "registers/unit.h"

#define UP_TO_32_BITS (DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT)

void reg_select(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *a, const cv_reg *b,
                const cv_mask *mask) {
    if (!unit_need_dtype(unit, "select", dtype, ALL_DTYPES) ||
        !unit_need_given(unit, dst && a && b))
        return;
    if (must_follow(unit, a->undefined_.tag | b->undefined_.tag | mask_tag(mask), &dst->undefined_))
        follow_move(unit, &(LaneMove){MOVE_SELECT, dtype, dst, a, b, .mask = mask});
    choose_lanes(unit, dst->bytes, mask, lane_bytes(dtype), a->bytes, b->bytes);
    bool whole = mask_is_full(mask, lane_bytes(dtype));
    if (!whole) use_lanes(unit, a->carries_, mask, lane_bytes(dtype));
    dst->follows_ = a->follows_ | b->follows_ | mask_follows(mask);
    dst->carries_ = whole ? a->carries_ : b->carries_;
}

void reg_broadcast(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src, cv_part part,
                   const cv_mask *mask) {
    if (!unit_need_dtype(unit, "broadcast", dtype, ALL_DTYPES) ||
        !unit_need_given(unit, dst && src) || !unit_need_choice(unit, "part", part, CV_PART_HIGH))
        return;
    int64_t bytes = lane_bytes(dtype);
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_move(unit, &(LaneMove){MOVE_BROADCAST, dtype, dst, src, .mask = mask, .part = part});
    uint64_t word;
    memcpy(&word, src->bytes + (part ? REGISTER_BYTES - sizeof word : 0), sizeof word);
    unit->routines->fill(dst->bytes, repeated_lane(part ? word >> (64 - 8 * bytes) : word, bytes));
    if (part) use_all_lanes(unit, src->carries_);
    finish_lanes(unit, dst, mask, bytes, src->follows_, src->carries_);
}

/* The bytes of a source, or a copy of them if it is one of the destinations. */
HOT const uint8_t *apart(const RegisterUnit *unit, Lanes *copy, const cv_reg *src,
                         const cv_reg *dst0, const cv_reg *dst1) {
    if (src != dst0 && src != dst1) return src->bytes;
    unit->routines->copy(copy->bytes, src->bytes);
    return copy->bytes;
}

void reg_interleave(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_reg *dst0, cv_reg *dst1,
                    const cv_reg *a, const cv_reg *b) {
    if (!unit_need_dtype(unit, "interleave", dtype, ALL_DTYPES) ||
        !unit_need_given(unit, dst0 && dst1 && a && b))
        return;
    if (dst0 == dst1) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "the two destinations are one register");
        return;
    }
    if (must_follow(unit, a->undefined_.tag | b->undefined_.tag, &dst0->undefined_))
        follow_move(unit, &(LaneMove){MOVE_INTERLEAVE, dtype, dst0, a, b, .second_dst = dst1,
                                      .inverse = inverse});
    else
        dst1->undefined_.tag = TAG_DEFINED;
    const RegisterRoutines *routines = unit->routines;
    use_all_lanes(unit, a->carries_ | b->carries_);
    dst0->follows_ = dst1->follows_ = a->follows_ | b->follows_;
    dst0->carries_ = dst1->carries_ = 0;
    Lanes copies[2];
    (inverse ? routines->unweave : routines->weave)[width_of(dtype)](
        dst0->bytes, dst1->bytes, apart(unit, &copies[0], a, dst0, dst1),
        apart(unit, &copies[1], b, dst0, dst1));
}

void reg_pack(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
              cv_part part) {
    Dtypes allowed = INTEGER_DTYPES & (inverse ? UP_TO_32_BITS : WHOLE_BYTE_DTYPES & ~DTYPES_8_BIT);
    if (!unit_need_dtype(unit, inverse ? "unpack" : "pack", dtype, allowed) ||
        !unit_need_given(unit, dst && src) || !unit_need_choice(unit, "part", part, CV_PART_HIGH))
        return;
    int64_t bytes = dtype_bytes(dtype);
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_move(unit, &(LaneMove){MOVE_PACK, dtype, dst, src, .part = part, inverse});
    int64_t half = part ? REGISTER_BYTES / 2 : 0;
    const RegisterRoutines *routines = unit->routines;
    Lanes copy;
    const uint8_t *lanes = apart(unit, &copy, src, dst, dst);
    if (inverse) {
        bool is_signed = DTYPE(dtype) & SIGNED_DTYPES;
        (is_signed ? routines->widen
                   : routines->loads[CV_LOAD_UNPACK])[width_of(dtype)](dst->bytes, lanes + half);
    } else {
        routines->fill(dst->bytes, 0);
        routines->stores[CV_STORE_PACK][width_of(dtype) - 1](dst->bytes + half, lanes);
    }
    use_all_lanes(unit, src->carries_);
    finish_lanes(unit, dst, NULL, bytes, src->follows_, 0);
}

void reg_permute(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                 const cv_reg *index) {
    if (!unit_need_dtype(unit, "gather", dtype, UP_TO_32_BITS) ||
        !unit_need_given(unit, dst && src && index))
        return;
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_move(unit, &(LaneMove){MOVE_PERMUTE, dtype, dst, src, .b = index});
    unit->routines->permute[width_of(dtype)](dst->bytes, src->bytes, index->bytes);
    use_all_lanes(unit, src->carries_);
    finish_lanes(unit, dst, NULL, 1, src->follows_ | index->follows_, index->carries_);
}

int64_t reg_squeeze(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                    const cv_mask *mask) {
    if (!unit_need_dtype(unit, "squeeze", dtype, UP_TO_32_BITS) ||
        !unit_need_given(unit, dst && src))
        return 0;
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_move(unit, &(LaneMove){MOVE_SQUEEZE, dtype, dst, src, .mask = mask});
    uint64_t bits[MASK_WORDS];
    for (int i = 0; i < MASK_WORDS; i++)
        bits[i] = mask_word(mask, i) & lane_starts(lane_bytes(dtype));
    int64_t kept = unit->routines->squeeze[width_of(dtype)](dst->bytes, src->bytes, bits);
    use_lanes(unit, src->carries_, mask, dtype_bytes(dtype));
    finish_lanes(unit, dst, NULL, 1, src->follows_ | mask_follows(mask), 0);
    return kept;
}
