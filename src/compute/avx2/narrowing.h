/* Floats to halves in each rounding mode, for AVX2 and AVX-512. The including file first defines
 *   the vectors Wide and Narrow, of as many floats and halves,
 *   HALVES(x, mode), the instruction, whose mode must be a literal, and
 *   break_ties(x) and lesser_halves(a, b). */
#ifndef COMPUTE_AVX2_NARROWING_H
#define COMPUTE_AVX2_NARROWING_H

#include "compute/avx2/vectors.h"

/* Of the two halves around a value, the one nearer zero has the lower bits. */
INLINE Narrow to_odd(Wide x) {
    Narrow below = HALVES(x, _MM_FROUND_TO_NEG_INF), above = HALVES(x, _MM_FROUND_TO_POS_INF);
    return lesser_halves(below, above) | ((below ^ above) & 0x0001000100010001);
}

INLINE bool narrow_to_halves(uint8_t *dst, const uint8_t *src, int64_t count, cv_round round) {
#define NARROW(result)                                                                             \
    for (int64_t i = 0; i < count; i += 16)                                                        \
        UNROLLED for (int64_t at = i; at < i + 16; at += sizeof(Wide) / 4) {                       \
            Wide x;                                                                                \
            memcpy(&x, src + 4 * at, sizeof x);                                                    \
            Narrow halves = result;                                                                \
            memcpy(dst + 2 * at, &halves, sizeof halves);                                          \
        }                                                                                          \
    return true
    switch (round) {
    case CV_ROUND_EVEN: NARROW(HALVES(x, _MM_FROUND_TO_NEAREST_INT));
    case CV_ROUND_AWAY: NARROW(HALVES(break_ties(x), _MM_FROUND_TO_NEAREST_INT));
    case CV_ROUND_FLOOR: NARROW(HALVES(x, _MM_FROUND_TO_NEG_INF));
    case CV_ROUND_CEIL: NARROW(HALVES(x, _MM_FROUND_TO_POS_INF));
    case CV_ROUND_TRUNC: NARROW(HALVES(x, _MM_FROUND_TO_ZERO));
    case CV_ROUND_ODD: NARROW(to_odd(x));
    default: return false;
    }
#undef NARROW
}

#endif
