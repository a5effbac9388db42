/* Float arithmetic as the chip does it, and the quick forms of the commonest conversions, which
 * agree with convert_value on every input. */
#ifndef NUMERIC_REAL_H
#define NUMERIC_REAL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The NaN that arithmetic gives. Hosts disagree on which operand's payload survives. */
#define CANONICAL_NAN 0x7FC00000U

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline bool is_nan(float x) { return __builtin_isnan(x); }
static inline float canonical(float x) { return is_nan(x) ? bits_float(CANONICAL_NAN) : x; }

static inline float half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t rest = half & 0x7FFF;
    if (rest < 0x0400) return bits_float(sign | float_bits((float)rest * 0x1p-24F));
    if (rest < 0x7C00) return bits_float(sign | ((rest << 13) + (112U << 23)));
    return bits_float(sign | 0x7F800000 | rest << 13 | (rest > 0x7C00 ? 0x400000 : 0));
}

static inline uint16_t float_to_half(float value) {
    uint32_t sign = float_bits(value) >> 16 & 0x8000;
    uint32_t rest = float_bits(value) & 0x7FFFFFFF;
    if (rest > 0x7F800000) return (uint16_t)(sign | 0x7E00 | (rest >> 13 & 0x3FF));
    if (rest >= 0x477FF000) return (uint16_t)(sign | 0x7C00);
    /* Below 2^-14, adding 0.5 rounds to the subnormals' unit and leaves their count in the low
     * bits. */
    if (rest < 0x38800000) return (uint16_t)(sign | (float_bits(bits_float(rest) + 0.5F) & 0x7FF));
    return (uint16_t)(sign | (rest - (112U << 23) + 0xFFF + (rest >> 13 & 1)) >> 13);
}

static inline float bf16_to_float(uint16_t bf16) {
    return bits_float((uint32_t)bf16 << 16 | ((bf16 & 0x7FFF) > 0x7F80 ? 0x400000 : 0));
}

static inline uint16_t float_to_bf16(float value) {
    uint32_t bits = float_bits(value);
    if (is_nan(value)) return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* Unlike fmax and fmin, these pass a NaN on and put -0 below +0. */
static inline float real_max(float a, float b) {
    if (a == b) return bits_float(float_bits(a) & float_bits(b));
    return a > b || is_nan(a) ? a : b;
}

static inline float real_min(float a, float b) {
    if (a == b) return bits_float(float_bits(a) | float_bits(b));
    return a < b || is_nan(a) ? a : b;
}

/* Within 1 ULP, and the same bits on every host, which libm does not promise. */
float real_exp(float x);
float real_log(float x, double factor); /* factor * ln x */
#define LOG_SERIES                                                                                 \
    { 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1 }

/* The bits of the first float above sqrt(1/2). */
#define LOG_LEAST_FRACTION_BITS 0x3F3504F4
/* With f = m - 1, ln m is f + s (z (these as a polynomial in z) - f). In fused floats, with e ln 2
 * added in two parts, that rounds to the same half as real_log does, for every half. */
#define HALF_LOG_SERIES                                                                            \
    { 2.0F / 7, 2.0F / 5, 2.0F / 3 }

/* The steps of real_exp, which its vector versions repeat: x = n ln 2 + r, e^r by a polynomial,
 * and 2^n applied in two halves so that results may be subnormal. The coefficients, from r^7 down
 * to r^2, are a minimax fit: with Taylor's the error passes 1 ULP. */
#define EXP_LOWEST (-104.0F) /* below this the result rounds to 0 */
#define EXP_HIGHEST 89.0F    /* and above this to infinity */
#define EXP_LOG2_E 0x1.715476p+0F
#define EXP_ROUNDER 0x1.8p23F
#define EXP_LN2_HIGH 0x1.62e400p-1F
#define EXP_LN2_LOW 0x1.7f7d1cp-20F
#define EXP_SERIES                                                                                 \
    { 0x1.9dfbf6p-13F, 0x1.6d4cc6p-10F, 0x1.11130ep-7F, 0x1.5554e8p-5F, 0x1.555554p-3F, 0.5F }

#endif
