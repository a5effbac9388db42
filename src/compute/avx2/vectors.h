/* Eight-lane forms of numeric/real.h, and other steps that several AVX2 routines share. */
#ifndef COMPUTE_AVX2_VECTORS_H
#define COMPUTE_AVX2_VECTORS_H

#include "compute/avx2/avx2.h"
#include "compute/portable/portable.h"
#include "numeric/real.h"

#include <immintrin.h>

#define UNROLLED _Pragma("GCC unroll 16")

INLINE __m256 load_floats(const void *at) { return _mm256_loadu_ps(at); }
INLINE __m256i load_block(const void *at) { return _mm256_loadu_si256(at); }
INLINE __m128i load_half_block(const void *at) { return _mm_loadu_si128(at); }

/* Where Clang sees that floats come from halves, it compares the halves, one at a time. */
#ifdef __clang__
#define HIDE_HALVES(x) __asm__("" : "+v"(x))
#else
#define HIDE_HALVES(x) (void)(x)
#endif

INLINE __m256 from_halves8(__m128i halves) {
    __m256 x = _mm256_cvtph_ps(halves);
    HIDE_HALVES(x);
    return x;
}

INLINE __m256 load_halves(const void *at) { return from_halves8(load_half_block(at)); }
INLINE __m128i to_halves(__m256 x) { return _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
INLINE __m256 round_to_half(__m256 x) { return from_halves8(to_halves(x)); }
INLINE __m256 splat_bits(uint32_t bits) {
    return _mm256_castsi256_ps(_mm256_set1_epi32((int)bits));
}
INLINE __m256 nan_lanes(__m256 x) { return _mm256_cmp_ps(x, x, _CMP_UNORD_Q); }

/* A signalling NaN stays one. */
INLINE __m256 widen_bf16(__m128i x) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(x), 16));
}

INLINE __m256 canonical8(__m256 x) {
    return _mm256_blendv_ps(x, splat_bits(CANONICAL_NAN), nan_lanes(x));
}

/* A NaN is rare, so one test serves several vectors. */
INLINE void make_canonical(__m256 *x, int count) {
    __m256 any = _mm256_cmp_ps(x[0], x[1], _CMP_UNORD_Q);
    UNROLLED for (int i = 2; i < count; i += 2) {
        any = _mm256_or_ps(any, _mm256_cmp_ps(x[i], x[i + 1], _CMP_UNORD_Q));
    }
    if (__builtin_expect(_mm256_testz_ps(any, any), true)) return;
    UNROLLED for (int i = 0; i < count; i++) x[i] = canonical8(x[i]);
}

/* The instruction returns its second operand for equal or unordered lanes. Taking it both ways
 * round settles the zeros; the comparison's all-ones lanes are NaNs. */
INLINE __m256 max8(__m256 a, __m256 b) {
    return _mm256_or_ps(_mm256_and_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a)),
                        _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

INLINE __m256 min8(__m256 a, __m256 b) {
    return _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
}

/* Takes half of each row of a fractal of 16-bit elements, 8 columns from `src`, and gives each
 * column as one block. */
INLINE void transpose_columns16(__m256i columns[8], const uint8_t *src) {
    __m256i rows[8], pairs[8], quads[8];
    UNROLLED for (int64_t i = 0; i < 8; i++) {
        rows[i] = _mm256_set_m128i(load_half_block(src + (i + 8) * BLOCK_BYTES),
                                   load_half_block(src + i * BLOCK_BYTES));
    }
    UNROLLED for (int64_t i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_epi16(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi16(rows[i], rows[i + 1]);
    }
    UNROLLED for (int64_t i = 0; i < 4; i++) {
        int64_t from = i / 2 * 4 + i % 2;
        quads[2 * i] = _mm256_unpacklo_epi32(pairs[from], pairs[from + 2]);
        quads[2 * i + 1] = _mm256_unpackhi_epi32(pairs[from], pairs[from + 2]);
    }
    UNROLLED for (int64_t i = 0; i < 4; i++) {
        columns[2 * i] = _mm256_unpacklo_epi64(quads[i], quads[i + 4]);
        columns[2 * i + 1] = _mm256_unpackhi_epi64(quads[i], quads[i + 4]);
    }
}

#endif
