/* numeric/estimate.h, sixteen floats at a time. */
#include "compute/avx512/vectors.h"

#include "numeric/estimate.h"

/* Of the lanes that are `in_table`, whose sources and results must be normal numbers. */
INLINE Floats estimate_lanes(Floats x, Mask in_table, cv_vector_op op) {
    uint32_t step = op == CV_RSQRT ? RSQRT_STEP : RECIPROCAL_STEP;
    x = choose(in_table, (Floats)(((Words)x & -step) | step / 2), x);
    if (op == CV_RSQRT) x = _mm512_sqrt_ps(x);
    x = 1 / x;
    return choose(in_table, (Floats)(((Words)x + ESTIMATE_STEP / 2) & -(uint32_t)ESTIMATE_STEP), x);
}

INLINE Floats size_of(Floats x, cv_vector_op op) {
    return (Floats)((Words)x & (op == CV_RSQRT ? UINT32_MAX : INT32_MAX));
}

INLINE Mask is_between(Floats x, float low, float high) {
    return less(splat(low), x) & less(x, splat(high));
}

/* Every finite half but zero is a normal float, and so is its estimate. */
INLINE __m256i estimate_halves(const uint8_t *block, cv_vector_op op) {
    Floats x = from_halves16(load_block(block));
    x = canonical_lanes(estimate_lanes(x, is_between(size_of(x, op), 0, INFINITY), op));
    return _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
}

INLINE Floats estimate_floats(Floats x, cv_vector_op op) {
    Floats size = size_of(x, op);
    if (__builtin_expect(is_between(size, 0x1p-126F, 0x1p126F) == UINT16_MAX, true))
        return estimate_lanes(x, UINT16_MAX, op);
    bool root = op == CV_RSQRT;
    Floats scale = choose(less(size, splat(1)), splat(root ? ESTIMATE_SCALE_ROOT : ESTIMATE_SCALE),
                          splat(root ? 1 : 1 / ESTIMATE_SCALE));
    x *= scale;
    if (root) x *= scale;
    return canonical_lanes(estimate_lanes(x, is_between(size, 0, INFINITY), op) * scale);
}

INLINE void estimate_pair(__m256i results[2], const uint8_t *at, int64_t pitch_bytes,
                          cv_vector_op op, cv_dtype dtype) {
    if (dtype == CV_HALF) {
        results[0] = estimate_halves(at, op);
        results[1] = estimate_halves(at + pitch_bytes, op);
        return;
    }
    __m512i x =
        _mm512_inserti64x4(_mm512_castsi256_si512(load_block(at)), load_block(at + pitch_bytes), 1);
    x = (__m512i)estimate_floats((Floats)x, op);
    results[0] = _mm512_castsi512_si256(x);
    results[1] = _mm512_extracti64x4_epi64(x, 1);
}

INLINE void run(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op, cv_dtype dtype) {
    (void)b;
    for (int64_t left = repeats; left > 0; left--) {
        __m256i results[REPEAT_BLOCKS];
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i += 2) {
            estimate_pair(results + i, a.at + i * a.block_pitch_bytes, a.block_pitch_bytes, op,
                          dtype);
        }
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            _mm256_storeu_si256((void *)(dst.at + i * dst.block_pitch_bytes), results[i]);
        }
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
    }
}

#define ROUTINES(X) X(RECIPROCAL, HALF) X(RECIPROCAL, FLOAT) X(RSQRT, HALF) X(RSQRT, FLOAT)
ROUTINES(DEFINE_LANEWISE)

void avx512_add_estimates(Compute *table) { ROUTINES(ENTER_LANEWISE) }
