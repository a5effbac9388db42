/* Everything that makes a mask, comparisons too. */
#include "registers/unit.h"

void reg_compare(RegisterUnit *unit, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                 const cv_reg *a, const cv_reg *b, const cv_mask *mask) {
    if (!unit_need_dtype(unit, "compare", dtype,
                         (REAL_DTYPES | INTEGER_DTYPES) & WHOLE_BYTE_DTYPES) ||
        !unit_need_choice(unit, "relation", relation, CV_NE) ||
        !unit_need_given(unit, dst && a && b))
        return;
    use_lanes(unit, a->carries_ | b->carries_, mask, dtype_bytes(dtype));
    if (must_follow(unit, a->undefined_.tag | b->undefined_.tag | mask_tag(mask), &dst->undefined_))
        follow_compare(unit, dtype, dst, a, b, mask);
    Lanes related;
    uint64_t bits[MASK_WORDS];
    unit->routines->relate[dtype](related.bytes, a->bytes, b->bytes, relation);
    unit->routines->signs(bits, related.bytes);
    for (int i = 0; i < MASK_WORDS; i++)
        dst->bits[i] = bits[i] & lane_starts(dtype_bytes(dtype)) & mask_word(mask, i);
    dst->follows_ = a->follows_ | b->follows_ | mask_follows(mask);
}

void reg_compare_scalar(RegisterUnit *unit, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                        const cv_reg *a, uint64_t bits, const cv_mask *mask) {
    cv_reg scalar;
    reg_scalar(unit, CV_MOVE, dtype, &scalar, NULL, bits, NULL, 0);
    if (!unit->failed) reg_compare(unit, relation, dtype, dst, a, &scalar, mask);
}

int64_t mask_first(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, int64_t count) {
    if (!unit_need_dtype(unit, "a mask", dtype, ALL_DTYPES) || !unit_need_given(unit, dst))
        return 0;
    if (count < 0 || count > UINT32_MAX)
        return unit_refuse(unit, CODE_FIELD_RANGE, "a mask's count is %lld, outside 0 to %lld",
                           (long long)count, (long long)UINT32_MAX);
    int64_t bytes = lane_bytes(dtype);
    for (int i = 0; i < MASK_WORDS; i++)
        dst->bits[i] = first_lanes(count * bytes - 64 * i) & lane_starts(bytes);
    dst->follows_ = dst->undefined_.tag = 0;
    return max64(0, count - lanes_of(dtype));
}

void mask_every(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, int64_t step) {
    if (!unit_need_dtype(unit, "a mask", dtype, ALL_DTYPES) || !unit_need_given(unit, dst)) return;
    if (step != 1 && step != 3 && step != 4) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT,
                    "a mask can enable every lane, every third or every "
                    "fourth, but has no step of %lld",
                    (long long)step);
        return;
    }
    /* By the width, every third lane and every fourth, from the start of a word. */
    static const uint64_t thirds[] = {0x9249249249249249, 0x1041041041041041, 0x1001001001001001,
                                      0x0001000001000001};
    static const uint64_t fourths[] = {0x1111111111111111, 0x0101010101010101, 0x0001000100010001,
                                       0x0000000100000001};
    int width = width_of(dtype);
    for (int i = 0; i < MASK_WORDS; i++) {
        int skipped_lanes = (3 - (64 * i >> width) % 3) % 3;
        dst->bits[i] = step == 1   ? lane_starts(lane_bytes(dtype))
                       : step == 4 ? fourths[width]
                                   : thirds[width] << (skipped_lanes << width);
    }
    dst->follows_ = dst->undefined_.tag = 0;
}

void mask_logic(RegisterUnit *unit, cv_vector_op op, cv_mask *dst, const cv_mask *a,
                const cv_mask *b, const cv_mask *mask) {
    if (!unit_need_given(unit, dst && a)) return;
    if (b ? op != CV_AND && op != CV_OR && op != CV_XOR : op != CV_NOT && op != CV_MOVE) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT,
                    "masks have and, or and xor of two sources, and not and move of one");
        return;
    }
    if (must_follow(unit, mask_tag(a) | mask_tag(b), &dst->undefined_))
        follow_logic(unit, op, dst, a, b, mask);
    for (int i = 0; i < MASK_WORDS; i++) {
        uint64_t x = a->bits[i];
        uint64_t y = mask_word(b, i);
        dst->bits[i] = (op == CV_OR                    ? x | y
                        : op == CV_XOR || op == CV_NOT ? x ^ y
                                                       : x & y) &
                       mask_word(mask, i);
    }
    dst->follows_ = a->follows_ | mask_follows(b) | mask_follows(mask);
}

void mask_select(RegisterUnit *unit, cv_mask *dst, const cv_mask *a, const cv_mask *b,
                 const cv_mask *mask) {
    if (!unit_need_given(unit, dst && a && b)) return;
    for (int i = 0; i < MASK_WORDS; i++)
        dst->bits[i] = (a->bits[i] & mask_word(mask, i)) | (b->bits[i] & ~mask_word(mask, i));
    dst->undefined_.tag = TAG_DEFINED;
    dst->follows_ = a->follows_ | b->follows_ | mask_follows(mask);
}

/* As bytes of all ones or zeros, a mask moves as a register does. */
void mask_interleave(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_mask *dst0, cv_mask *dst1,
                     const cv_mask *a, const cv_mask *b) {
    if (!unit_need_given(unit, dst0 && dst1 && a && b)) return;
    cv_reg expanded[2];
    for (int i = 0; i < 2; i++) {
        unit->routines->fill(expanded[i].bytes, UINT64_MAX);
        finish_lanes(unit, &expanded[i], i ? b : a, 1, 0, 0);
        expanded[i].undefined_.tag = TAG_DEFINED;
    }
    reg_interleave(unit, inverse, dtype, &expanded[0], &expanded[dst0 != dst1], &expanded[0],
                   &expanded[1]);
    if (unit->failed) return;
    unit->routines->signs(dst0->bits, expanded[0].bytes);
    unit->routines->signs(dst1->bits, expanded[1].bytes);
    dst0->follows_ = dst1->follows_ = expanded[0].follows_;
    dst0->undefined_.tag = dst1->undefined_.tag = TAG_DEFINED;
}

/* Groups of 1, 2, 4, 8, 16 and 32 bits, with as many zeros above each. */
static const uint64_t groups[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                                  0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

uint32_t even_bits(uint64_t word) {
    word &= groups[0];
    for (int i = 0; i < 5; i++) word = (word | word >> (1 << i)) & groups[i + 1];
    return (uint32_t)word;
}

uint64_t spread_bits(uint32_t bits) {
    uint64_t word = bits;
    for (int i = 4; i >= 0; i--) word = (word | word << (1 << i)) & groups[i];
    return word;
}

void mask_pack(RegisterUnit *unit, bool inverse, cv_mask *dst, const cv_mask *src, cv_part part) {
    if (!unit_need_given(unit, dst && src) || !unit_need_choice(unit, "part", part, CV_PART_HIGH))
        return;
    cv_mask result = {.follows_ = src->follows_};
    for (int i = 0; i < MASK_WORDS; i++) {
        int word = 2 * (int)part + i / 2;
        if (inverse)
            result.bits[i] = spread_bits((uint32_t)(src->bits[word] >> i % 2 * 32));
        else
            result.bits[word] |= (uint64_t)even_bits(src->bits[i]) << i % 2 * 32;
    }
    *dst = result;
}
