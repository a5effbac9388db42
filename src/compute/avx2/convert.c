/* The conversions, with F16C for half. */
#include "compute/avx2/vectors.h"

INLINE void widen_halves(uint8_t *dst, const uint8_t *src, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < (count & -64); i += 8)
        _mm256_storeu_ps((void *)(dst + 4 * i), load_halves(src + 2 * i));
}

/* Setting the last bit of a finite value moves a tie outward and nothing else across one. */
INLINE __m256 break_ties(__m256 x) {
    __m256i bits = _mm256_castps_si256(x);
    __m256i finite = _mm256_cmpgt_epi32(_mm256_set1_epi32(0x7F800000),
                                        _mm256_and_si256(bits, _mm256_set1_epi32(INT32_MAX)));
    return _mm256_castsi256_ps(_mm256_or_si256(bits, _mm256_srli_epi32(finite, 31)));
}

/* Of the two halves around a value, the one nearer zero has the lower bits. */
INLINE __m128i to_odd(__m256 x) {
    __m128i below = _mm256_cvtps_ph(x, _MM_FROUND_TO_NEG_INF),
            above = _mm256_cvtps_ph(x, _MM_FROUND_TO_POS_INF);
    return _mm_min_epu16(below, above) | ((below ^ above) & _mm_set1_epi16(1));
}

INLINE bool narrow_to_halves(uint8_t *dst, const uint8_t *src, int64_t count, cv_round round) {
#define NARROW(prepare, mode)                                                                      \
    for (int64_t i = 0; i < count; i += 16)                                                        \
        UNROLLED for (int64_t at = i; at < i + 16; at += 8) _mm_storeu_si128(                      \
            (void *)(dst + 2 * at), _mm256_cvtps_ph(prepare(load_floats(src + 4 * at)), mode));    \
    return true
    switch (round) {
    case CV_ROUND_EVEN: NARROW(, _MM_FROUND_TO_NEAREST_INT);
    case CV_ROUND_AWAY: NARROW(break_ties, _MM_FROUND_TO_NEAREST_INT);
    case CV_ROUND_FLOOR: NARROW(, _MM_FROUND_TO_NEG_INF);
    case CV_ROUND_CEIL: NARROW(, _MM_FROUND_TO_POS_INF);
    case CV_ROUND_TRUNC: NARROW(, _MM_FROUND_TO_ZERO);
    case CV_ROUND_ODD:
        for (int64_t i = 0; i < count; i += 8)
            _mm_storeu_si128((void *)(dst + 2 * i), to_odd(load_floats(src + 4 * i)));
        return true;
    default: return false;
    }
}

#include "compute/portable/conversion_loops.h"

void avx2_add_conversions(Compute *table) { add_conversion_loops(table); }
