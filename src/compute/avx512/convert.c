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

typedef Floats Wide;
typedef __m256i Narrow;
#define HALVES(x, mode) _mm512_cvtps_ph(x, mode)
INLINE Narrow lesser_halves(Narrow a, Narrow b) { return _mm256_min_epu16(a, b); }

#include "compute/avx2/narrowing.h"
#include "compute/portable/conversion_loops.h"

void avx512_add_conversions(Compute *table) { add_conversion_loops(table); }
