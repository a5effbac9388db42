/* elements.h for vectors of any width, in the compiler's vector arithmetic.
 *
 * The including file first defines the types Floats, Words (uint32_t) and Mask, and splat, fused,
 * less, unordered, choose, larger and smaller. The last two are real_max and real_min, with any
 * NaN.
 */
#ifndef COMPUTE_PORTABLE_VECTOR_ELEMENTS_H
#define COMPUTE_PORTABLE_VECTOR_ELEMENTS_H

#include "compute/portable/elements.h"

INLINE Floats canonical_lanes(Floats x) {
    return choose(unordered(x, x), splat(bits_float(CANONICAL_NAN)), x);
}

INLINE Floats quieten(Floats x) {
    return choose(unordered(x, x), (Floats)((Words)x | 0x400000), x);
}

/* To nearest-even, in the top half of each word. */
INLINE Words round_to_bf16(Floats x) {
    Words bits = (Words)x;
    return (Words)choose(unordered(x, x), (Floats)(bits | 0x400000),
                         (Floats)(bits + 0x7FFF + (bits >> 16 & 1)));
}

/* e^x / 2^n, and n with EXP_ROUNDER added. */
INLINE Floats exp_fraction(Floats x, Floats *shifted) {
    static const float series[] = EXP_SERIES;
    *shifted = fused(x, splat(EXP_LOG2_E), splat(EXP_ROUNDER));
    Floats n = *shifted - EXP_ROUNDER;
    Floats r = fused(n, splat(-EXP_LN2_LOW), fused(n, splat(-EXP_LN2_HIGH), x));
    Floats tail = splat(series[0]);
    _Pragma("GCC unroll 5") for (int i = 1; i < 6; i++) tail = fused(tail, r, splat(series[i]));
    return fused(tail, r * r, r) + 1;
}

/* real_exp, step for step. Masked scores compute e^0 and drop it: an underflow can be slow. */
INLINE Floats exp_lanes(Floats x) {
    Mask vanishes = less(x, splat(EXP_LOWEST));
    x = choose(less(splat(EXP_HIGHEST), x), splat(EXP_HIGHEST), choose(vanishes, splat(0), x));
    Floats shifted, power = exp_fraction(x, &shifted);
    /* The low bits of `shifted` are n. Each half of it takes an exponent's bias. */
    Words both = (Words)shifted - (float_bits(EXP_ROUNDER) - 2 * 127);
    Words first = both >> 1;
    return choose(vanishes, splat(0),
                  power * (Floats)(first << 23) * (Floats)((both - first) << 23));
}

/* The operations of real_op that need nothing more of a CPU. */
INLINE Floats plain_op(cv_vector_op op, Floats a, Floats b) {
    switch (op) {
    case CV_ADD: return a + b;
    case CV_SUB: return a - b;
    case CV_MUL: return a * b;
    case CV_DIV: return a / b;
    case CV_MAX: return larger(a, b);
    case CV_MIN: return smaller(a, b);
    case CV_ADD_RELU: return larger(a + b, splat(0));
    case CV_SUB_RELU: return larger(a - b, splat(0));
    case CV_EXP: return exp_lanes(a);
    case CV_EXP_SUB: return exp_lanes(a - b);
    case CV_NEG: return -a;
    default: return larger(a, splat(0));
    }
}

#endif
