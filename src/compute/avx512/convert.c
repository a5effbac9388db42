/* The conversions, sixteen lanes at a time. */
#include "compute/avx512/vectors.h"

INLINE void widen_halves(uint8_t *dst, const uint8_t *src, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < (count & -64); i += 16)
        _mm512_storeu_ps(dst + 4 * i, _mm512_cvtph_ps(load_block(src + 2 * i)));
}

/* Setting the last bit of a finite value moves a tie outward and nothing else across one. */
INLINE Floats break_ties(Floats x) {
    return choose(less((Floats)((Words)x & INT32_MAX), splat(INFINITY)), (Floats)((Words)x | 1), x);
}

/* Of the two halves around a value, the one nearer zero has the lower bits. */
INLINE __m256i to_odd(Floats x) {
    __m256i below = _mm512_cvtps_ph(x, _MM_FROUND_TO_NEG_INF),
            above = _mm512_cvtps_ph(x, _MM_FROUND_TO_POS_INF);
    return _mm256_min_epu16(below, above) | ((below ^ above) & _mm256_set1_epi16(1));
}

INLINE bool narrow_to_halves(uint8_t *dst, const uint8_t *src, int64_t count, cv_round round) {
#define NARROW(prepare, mode)                                                                      \
    for (int64_t i = 0; i < count; i += 16) {                                                      \
        Floats x = prepare(_mm512_loadu_ps(src + 4 * i));                                          \
        _mm256_storeu_si256((void *)(dst + 2 * i), _mm512_cvtps_ph(x, mode));                      \
    }                                                                                              \
    return true
    switch (round) {
    case CV_ROUND_EVEN: NARROW(, _MM_FROUND_TO_NEAREST_INT);
    case CV_ROUND_AWAY: NARROW(break_ties, _MM_FROUND_TO_NEAREST_INT);
    case CV_ROUND_FLOOR: NARROW(, _MM_FROUND_TO_NEG_INF);
    case CV_ROUND_CEIL: NARROW(, _MM_FROUND_TO_POS_INF);
    case CV_ROUND_TRUNC: NARROW(, _MM_FROUND_TO_ZERO);
    case CV_ROUND_ODD:
        for (int64_t i = 0; i < count; i += 16)
            _mm256_storeu_si256((void *)(dst + 2 * i), to_odd(_mm512_loadu_ps(src + 4 * i)));
        return true;
    default: return false;
    }
}

#include "compute/portable/conversion_loops.h"

void avx512_add_conversions(Compute *table) { add_conversion_loops(table); }
