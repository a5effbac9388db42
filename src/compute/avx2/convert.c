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

typedef __m256 Wide;
typedef __m128i Narrow;
#define HALVES(x, mode) _mm256_cvtps_ph(x, mode)
INLINE Narrow lesser_halves(Narrow a, Narrow b) { return _mm_min_epu16(a, b); }

#include "compute/avx2/narrowing.h"
#include "compute/portable/conversion_loops.h"

void avx2_add_conversions(Compute *table) { add_conversion_loops(table); }
