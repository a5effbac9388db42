/* The parts of cast_value, with no branch on the value, so that a loop of them is vectorised. */
#ifndef COMPUTE_PORTABLE_CASTS_H
#define COMPUTE_PORTABLE_CASTS_H

#include "compute/branchless.h"
#include "compute/portable/elements.h"

/* ---- Rounding ---- */

/* A mode as numbers, so that one loop serves all. */
typedef struct Rounding {
    uint32_t nearest, ties_away, odd; /* 0 or 1 */
    uint32_t positive, negative;      /* all ones if a magnitude of that sign may grow */
} Rounding;

INLINE Rounding rounding_of(cv_round round) {
    bool nearest = round == CV_ROUND_EVEN || round == CV_ROUND_AWAY;
    return (Rounding){nearest, round == CV_ROUND_AWAY, round == CV_ROUND_ODD,
                      ones_if(nearest || round == CV_ROUND_CEIL),
                      ones_if(nearest || round == CV_ROUND_FLOOR)};
}

/* For a value whose sign is the top bit of `bits`. */
INLINE uint32_t may_grow(Rounding mode, uint32_t bits) {
    return mode.positive ^ ((mode.positive ^ mode.negative) & (uint32_t)((int32_t)bits >> 31));
}

/* What to add to a magnitude before the bits in `lost` are dropped. `kept` ends with the last bit
 * that stays. */
INLINE uint32_t rounding_bias(Rounding mode, uint32_t grows, uint32_t lost, uint32_t kept) {
    return (lost >> mode.nearest & grows) + ((kept | mode.ties_away) & mode.nearest);
}

INLINE float quiet(float x) { return bits_float(float_bits(x) | (ones_if(is_nan(x)) & QUIET_BIT)); }

INLINE float round_whole(float x, cv_round round) {
    switch (round) {
    case CV_ROUND_EVEN: return nearbyintf(x);
    case CV_ROUND_AWAY: return truncf(x + copysignf(0x1.fffffep-2F, x));
    case CV_ROUND_FLOOR: return floorf(x);
    case CV_ROUND_CEIL: return ceilf(x);
    default: return truncf(x);
    }
}

/* Of a double that is 0 or a normal float's size. A float has 29 bits less. */
INLINE float round_to_float(double x, Rounding mode) {
    uint64_t bits = double_bits(x), lost = (1U << 29) - 1;
    uint64_t grows = long_if((int64_t)bits < 0, mode.negative, mode.positive);
    bits += (lost >> mode.nearest & grows) + ((bits >> 29 | mode.ties_away) & mode.nearest);
    return (float)bits_double(bits & ~lost);
}

/* Rounds to odd, after which rounding to half gives what it would have given of the double. */
INLINE float float_for_half(double x) {
    uint64_t bits = double_bits(x), lost = (1U << 29) - 1;
    return (float)bits_double((bits | ((bits & lost) + lost)) & ~lost);
}

/* ---- To floats ---- */

/* A finite code without its sign. `lowest` is the exponent of the least normal number. */
INLINE float small_real_value(int32_t code, int fraction_bits, int lowest) {
    bool tiny = code < 1 << fraction_bits;
    uint32_t least_normal = (uint32_t)(lowest + 127) << 23;
    uint32_t bits =
        ((uint32_t)code << (23 - fraction_bits)) + least_normal - (ones_if(!tiny) & 1U << 23);
    return bits_float(bits) - bits_float(ones_if(tiny) & least_normal);
}

INLINE float with_sign(float size, uint32_t code, int code_bits) {
    return bits_float(float_bits(size) | (code << (32 - code_bits) & 0x80000000));
}

INLINE float half_value(uint32_t code) {
    int32_t rest = (int32_t)(code & 0x7FFF);
    uint32_t top = INFINITY_BITS | (uint32_t)rest << 13 | (ones_if(rest > 0x7C00) & QUIET_BIT);
    return with_sign(float_if(rest >= 0x7C00, bits_float(top), small_real_value(rest, 10, -14)),
                     code, 16);
}

INLINE float e4m3_value(uint32_t code) {
    int32_t rest = (int32_t)(code & 0x7F);
    return with_sign(
        float_if(rest == 0x7F, bits_float(CANONICAL_NAN), small_real_value(rest, 3, -6)), code, 8);
}

INLINE float e8m0_value(uint32_t code) {
    return bits_float(code << 23 | (ones_if(((code + 1) & 0xFE) == 0) & QUIET_BIT));
}

/* numeric/hif8.c has the format. In the bands from 0x10 on, the bit after the prefix is the
 * exponent's sign, and it stands where the leading 1 of the exponent's size belongs. */
INLINE float hif8_value(uint32_t code) {
    int32_t rest = (int32_t)(code & 0x7F);
    int32_t shift = most(rest >> 5, 1) - 1;
    int32_t sign_bit = rest < 0x20 ? 8 : 16;
    int32_t fixed = ((rest & (sign_bit - 1)) | (sign_bit & (int32_t)ones_if(rest >= 0x10)))
                    << (20 + shift);
    int32_t whole = fixed & INFINITY_BITS & (int32_t)ones_if(rest >= 0x10);
    uint32_t bits = float_bits(1) + (uint32_t)(fixed & 0x7FFFFF) +
                    word_if(rest & sign_bit, -(uint32_t)whole, (uint32_t)whole);
    bits = word_if(rest < 8, (uint32_t)(rest + 127 - 23) << 23 & ones_if(rest), bits);
    bits = float_bits(with_sign(bits_float(word_if(rest == 0x6F, INFINITY_BITS, bits)), code, 8));
    return bits_float(word_if(code == 0x80, CANONICAL_NAN, bits));
}

/* Rounded to odd where a double cannot hold it. */
INLINE double long_value(int64_t x) {
    uint64_t sign = (uint64_t)x & 1ULL << 63;
    uint64_t size = long_if(x < 0, -(uint64_t)x, (uint64_t)x);
    uint64_t lost = long_if(size >> 53, 0x7FF, 0);
    size = (size | ((size & lost) + lost)) & ~lost;
    double high = bits_double(double_bits(0x1p84) | size >> 32) - (0x1p84 + 0x1p52);
    return bits_double(double_bits(high + bits_double(double_bits(0x1p52) | (uint32_t)size)) |
                       sign);
}

/* ---- From floats ---- */

/* Within the finite range, and 0 for a NaN. */
INLINE float saturated(float x, float largest) {
    uint32_t size = (uint32_t)least(size_bits(x), (int32_t)float_bits(largest));
    return bits_float(((float_bits(x) & 0x80000000) | size) & ones_if(!is_nan(x)));
}

/* The code without its sign, however far past the format's last. */
INLINE int32_t small_real_code(float x, int fraction_bits, int lowest, Rounding mode) {
    int32_t field = least(most(size_bits(x) >> 23, 1), lowest + 127);
    uint32_t fixed = (uint32_t)(size_bits(x) - ((field - 1) << 23));
    int32_t shift = least(23 - fraction_bits + lowest + 127 - field, 30);
    uint32_t lost = (1U << shift) - 1;
    uint32_t bias = rounding_bias(mode, may_grow(mode, float_bits(x)), lost, fixed >> shift);
    return (int32_t)((fixed + bias) >> shift | (ones_if(fixed & lost) & mode.odd));
}

INLINE uint32_t half_code(float x, Rounding mode) {
    int32_t limit = 0x7BFF + (int32_t)(may_grow(mode, float_bits(x)) & 1);
    uint32_t top = 0x7C00 | ((uint32_t)size_bits(quiet(x)) >> 13 & 0x3FF);
    uint32_t finite = (uint32_t)least(small_real_code(x, 10, -14, mode), limit);
    return (float_bits(x) >> 16 & 0x8000) | word_if(size_bits(x) >= INFINITY_BITS, top, finite);
}

INLINE uint32_t bf16_code(float x, Rounding mode) {
    uint32_t bits = float_bits(x);
    uint32_t bias = rounding_bias(mode, may_grow(mode, bits), 0xFFFF, bits >> 16);
    return word_if(is_nan(x), bits | QUIET_BIT, bits + bias) >> 16;
}

INLINE uint32_t fp4_code(float x, int fraction_bits, Rounding mode) {
    uint32_t code = (uint32_t)least(small_real_code(x, fraction_bits, 0, mode), 7);
    return ((float_bits(x) >> 28 & 8) | code) & ones_if(!is_nan(x));
}

/* The fraction bits that hif8 lacks of a float with this exponent. */
INLINE int32_t hif8_lost_bits(int32_t exponent) {
    int32_t size = exponent < 0 ? -exponent : exponent;
    return 20 + (size > 3) + (size > 7) + (size > 15);
}

/* What hybrid rounding compares the lost bits with, at the top of a word. */
INLINE uint32_t hybrid_threshold(float x, cv_dtype from) {
    if (from != CV_HALF) return float_bits(x) << 18;
    int32_t last = 13 + least(most(127 - 14 - (size_bits(x) >> 23), 0), 10);
    return (float_bits(x) | 1U << 23) >> last << 31 | 1U << 30;
}

/* `from` is the type of a hybrid rounding's source, or else CV_NO_DTYPE. */
INLINE uint32_t hif8_code(float x, cv_dtype from, uint32_t saturates) {
    int32_t size = least(size_bits(x), (int32_t)float_bits(0x1p16F));
    int32_t shift = hif8_lost_bits((size >> 23) - 127);
    uint32_t threshold = 1U << 31;
    if (from) threshold = word_if(shift > 20, hybrid_threshold(x, from), threshold);
    /* Just below the least value, the leading 1 is lost too. */
    bool under = size < (int32_t)float_bits(0x1p-22F);
    uint32_t lost = word_if(under, (uint32_t)size << 8 | 1U << 31, (uint32_t)size << (32 - shift));
    bool up = lost >= threshold;
    size = ((size >> shift) + up) << shift;

    int32_t exponent = (size >> 23) - 127;
    int32_t reach = exponent < 0 ? -exponent : exponent;
    int32_t sign_bit = reach < 2 ? 8 : 16;
    int32_t band = (reach > 0) + (reach > 1) + 2 * (reach > 3) + 2 * (reach > 7);
    int32_t fixed = (reach << 23 | (size & 0x7FFFFF)) >> hif8_lost_bits(exponent);
    uint32_t code =
        (uint32_t)(band << 4 | (fixed & (sign_bit - 1))) | (ones_if(exponent <= 0) & sign_bit);
    code = word_if(exponent > 15, 0x6F, word_if(exponent < -15, (uint32_t)(exponent + 23), code));
    code -= ones_if(code == 0x6F) & saturates;
    bool vanishes = (size_bits(x) < (int32_t)float_bits(0x1p-23F)) | (under & !up);
    code = (code | (float_bits(x) >> 24 & 0x80)) & ones_if(!vanishes);
    return word_if(is_nan(x), 0x80 & (saturates - 1), code);
}

/* These take whole numbers. */

INLINE int32_t saturated_word(float x) {
    bool fits = size_bits(x) < (int32_t)float_bits(0x1p31F);
    uint32_t limit = (INT32_MAX + (float_bits(x) >> 31)) & ones_if(!is_nan(x));
    return (int32_t)word_if(fits, (uint32_t)(int32_t)bits_float(float_bits(x) & ones_if(fits)),
                            limit);
}

/* The low bits of a finite value. An infinity gives a limit. */
INLINE uint32_t wrapped_word(float x, int32_t lowest, int32_t highest) {
    int32_t shift = (size_bits(x) >> 23) - (127 + 23);
    uint32_t digits = (float_bits(x) & 0x7FFFFF) | 1U << 23;
    uint32_t size = digits << least(most(shift, 0), 31) >> least(most(-shift, 0), 31);
    size &= ones_if(shift < 32);
    bool negative = (int32_t)float_bits(x) < 0;
    return word_if(size_bits(x) == INFINITY_BITS,
                   word_if(negative, (uint32_t)lowest, (uint32_t)highest),
                   word_if(negative, -size, size));
}

INLINE uint64_t whole_long(float x, bool wraps) {
    int64_t bits = (int32_t)float_bits(x), size = bits & INT32_MAX;
    int64_t shift = (size >> 23) - (127 + 63);
    uint64_t digits = (uint64_t)size << 40 | 1ULL << 63;
    uint64_t value = long_if(shift < 0, digits >> (-shift & 63), digits << (shift & 63));
    value = long_if((uint64_t)(shift + 63) < 127, value, 0);
    bool limited = wraps ? size == INFINITY_BITS : (shift >= 0) & (size <= INFINITY_BITS);
    return long_if(limited, (uint64_t)INT64_MAX + ((uint64_t)bits >> 63),
                   long_if(bits < 0, -value, value));
}

#endif
