/* The rarer operations on integers: carries, whole products, and counts. */
#include "registers/unit.h"

enum { BINS = REGISTER_BYTES / 2 };

/* Enabled lanes are 1, and the others 0. */
static void ones_where(const RegisterUnit *unit, uint8_t *dst, const cv_mask *mask, int64_t bytes) {
    unit->routines->fill(dst, repeated_lane(1, bytes));
    if (mask) choose_lanes(unit, dst, mask, bytes, dst, zero_lanes.bytes);
}

void reg_carry(RegisterUnit *unit, bool subtract, cv_mask *carry, cv_reg *dst, const cv_reg *src0,
               const cv_reg *src1, const cv_mask *carry_in, const cv_mask *mask) {
    if (!unit_need_given(unit, carry && dst && src0 && src1)) return;
    uint64_t follows =
        src0->follows_ | src1->follows_ | mask_follows(carry_in) | mask_follows(mask);
    if (must_follow(unit, src0->undefined_.tag | src1->undefined_.tag, &dst->undefined_))
        follow_operation(unit, CV_ADD, CV_UINT32, dst, src0, src1, mask, false);
    use_lanes(unit, src0->carries_ | src1->carries_, mask, 4);
    Lanes carries;
    if (carry_in || subtract)
        ones_where(unit, carries.bytes, carry_in, 4);
    else
        unit->routines->fill(carries.bytes, 0);
    unit->routines->carry(dst->bytes, carries.bytes, src0->bytes, src1->bytes,
                          subtract ? UINT32_MAX : 0);
    finish_lanes(unit, dst, mask, 4, follows, 0);
    uint64_t bits[MASK_WORDS];
    unit->routines->signs(bits, carries.bytes);
    for (int i = 0; i < MASK_WORDS; i++)
        carry->bits[i] = bits[i] & lane_starts(4) & mask_word(mask, i);
    carry->follows_ = follows;
    carry->undefined_.tag = TAG_DEFINED;
}

void reg_mul_whole(RegisterUnit *unit, cv_dtype dtype, cv_reg *low, cv_reg *high,
                   const cv_reg *src0, const cv_reg *src1, const cv_mask *mask) {
    if (!unit_need_dtype(unit, "a whole product", dtype, DTYPE(CV_INT32) | DTYPE(CV_UINT32)) ||
        !unit_need_given(unit, low && high && src0 && src1))
        return;
    if (must_follow(unit, src0->undefined_.tag | src1->undefined_.tag, &low->undefined_))
        follow_operation(unit, CV_MUL, dtype, low, src0, src1, mask, false);
    high->undefined_ = low->undefined_;
    uint64_t follows = src0->follows_ | src1->follows_;
    use_lanes(unit, src0->carries_ | src1->carries_, mask, 4);
    Lanes tops;
    unit->routines->high_product[dtype](tops.bytes, src0->bytes, src1->bytes);
    unit->routines->arithmetic[dtype][CV_MUL](low->bytes, src0->bytes, src1->bytes);
    unit->routines->copy(high->bytes, tops.bytes);
    finish_lanes(unit, low, mask, 4, follows, 0);
    finish_lanes(unit, high, mask, 4, follows, 0);
}

/* Each lane gets the sum of those below it, with or without itself. Within a word one product does
 * that, as long as no sum but the last of all overflows its lane. */
HOT void add_up(uint8_t *lanes, size_t size, int64_t bytes, bool inclusive) {
    uint64_t ones = repeated_lane(1, bytes), before = 0;
    for (uint8_t *at = lanes; at < lanes + size; at += sizeof ones) {
        uint64_t own;
        memcpy(&own, at, sizeof own);
        uint64_t sums = own * ones, all = sums + before * ones - (inclusive ? 0 : own);
        memcpy(at, &all, sizeof all);
        before += sums >> (64 - 8 * bytes);
    }
}

void reg_histogram(RegisterUnit *unit, bool cumulative, cv_part part, cv_reg *dst,
                   const cv_reg *src, const cv_mask *mask) {
    if (!unit_need_choice(unit, "part", part, CV_PART_HIGH) || !unit_need_given(unit, dst && src))
        return;
    dst->undefined_.tag = TAG_DEFINED;
    _Alignas(Lanes) uint16_t counts[2 * BINS];
    for (int64_t i = 0; i < 2; i++) unit->routines->fill((uint8_t *)(counts + i * BINS), 0);
    if (mask_is_full(mask, 1))
        for (int64_t lane = 0; lane < REGISTER_BYTES; lane++) counts[src->bytes[lane]]++;
    else
        for (int64_t lane = 0; lane < REGISTER_BYTES; lane++)
            counts[src->bytes[lane]] += mask_has(mask, lane);
    if (cumulative) add_up((uint8_t *)counts, sizeof counts, 2, true);
    unit->routines->arithmetic[CV_UINT16][CV_ADD](dst->bytes, dst->bytes,
                                                  (const uint8_t *)(counts + (size_t)part * BINS));
    use_lanes(unit, src->carries_, mask, 1);
    finish_lanes(unit, dst, NULL, 2, dst->follows_ | src->follows_ | mask_follows(mask),
                 dst->carries_);
}

void reg_count_before(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_mask *mask) {
    Dtypes allowed = INTEGER_DTYPES & WHOLE_BYTE_DTYPES & ~(DTYPE(CV_INT64) | DTYPE(CV_UINT64));
    if (!unit_need_dtype(unit, "unsqueeze", dtype, allowed) || !unit_need_given(unit, dst)) return;
    ones_where(unit, dst->bytes, mask, lane_bytes(dtype));
    add_up(dst->bytes, REGISTER_BYTES, lane_bytes(dtype), false);
    finish_lanes(unit, dst, NULL, 1, mask_follows(mask), 0);
    dst->undefined_.tag = TAG_DEFINED;
}
