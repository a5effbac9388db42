/* Sixteen floats at a time: what portable/vector_elements.h asks for. */
#ifndef COMPUTE_AVX512_VECTORS_H
#define COMPUTE_AVX512_VECTORS_H

#include "compute/avx2/vectors.h"
#include "compute/avx512/avx512.h"

enum { VECTOR_BYTES = 64 };
typedef __m512 Floats;
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES)));
typedef __mmask16 Mask;

INLINE Floats splat(float x) { return _mm512_set1_ps(x); }
INLINE Floats fused(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Mask less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE Mask unordered(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q); }
INLINE Floats choose(Mask mask, Floats yes, Floats no) { return _mm512_mask_mov_ps(no, mask, yes); }

INLINE Floats from_halves16(__m256i halves) {
    Floats x = _mm512_cvtph_ps(halves);
#ifdef __AVX512F__
    HIDE_HALVES(x);
#endif
    return x;
}

/* As max8 and min8. */
INLINE Floats larger(Floats a, Floats b) {
    Words either = (Words)_mm512_max_ps(a, b) & (Words)_mm512_max_ps(b, a);
    return choose(unordered(a, b), splat(bits_float(CANONICAL_NAN)), (Floats)either);
}

INLINE Floats smaller(Floats a, Floats b) {
    return (Floats)((Words)_mm512_min_ps(a, b) | (Words)_mm512_min_ps(b, a));
}

#include "compute/portable/vector_elements.h"

#endif
