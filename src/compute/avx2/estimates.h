/* numeric/estimate.h, eight floats at a time. A NaN comes out as the canonical one. */
#ifndef COMPUTE_AVX2_ESTIMATES_H
#define COMPUTE_AVX2_ESTIMATES_H

#include "compute/avx2/vectors.h"
#include "numeric/estimate.h"

enum { HALF_STEP = ESTIMATE_STEP >> 13 }; /* the same place in a half */

INLINE __m256 middles(__m256 x, uint32_t step) {
    return _mm256_or_ps(_mm256_and_ps(x, splat_bits(-step)), splat_bits(step / 2));
}

INLINE __m256 eight_bits(__m256 x) {
    __m256i raised = _mm256_add_epi32(_mm256_castps_si256(x), _mm256_set1_epi32(ESTIMATE_STEP / 2));
    return _mm256_and_ps(_mm256_castsi256_ps(raised), splat_bits(-(uint32_t)ESTIMATE_STEP));
}

INLINE __m256 inverse(__m256 x, cv_vector_op op) {
    return _mm256_div_ps(_mm256_set1_ps(1), op == CV_RSQRT ? _mm256_sqrt_ps(x) : x);
}

INLINE uint32_t step_of(cv_vector_op op) { return op == CV_RSQRT ? RSQRT_STEP : RECIPROCAL_STEP; }

INLINE __m256 estimate8(__m256 x, cv_vector_op op) {
    __m256 size = op == CV_RSQRT ? x : _mm256_and_ps(x, splat_bits(INT32_MAX));
    __m256 in_table = _mm256_and_ps(_mm256_cmp_ps(size, _mm256_setzero_ps(), _CMP_GT_OQ),
                                    _mm256_cmp_ps(size, _mm256_set1_ps(INFINITY), _CMP_LT_OQ));
    __m256 scale =
        _mm256_blendv_ps(_mm256_set1_ps(op == CV_RSQRT ? 1 : 1 / ESTIMATE_SCALE),
                         _mm256_set1_ps(op == CV_RSQRT ? ESTIMATE_SCALE_ROOT : ESTIMATE_SCALE),
                         _mm256_cmp_ps(size, _mm256_set1_ps(1), _CMP_LT_OQ));
    x = _mm256_mul_ps(x, op == CV_RSQRT ? _mm256_mul_ps(scale, scale) : scale);
    /* Of the other lanes this gives a zero, an infinity or a NaN, which the last steps keep. */
    __m256 y = canonical8(inverse(_mm256_blendv_ps(x, middles(x, step_of(op)), in_table), op));
    return _mm256_mul_ps(eight_bits(y), scale);
}

/* ---- Whole repeats ----
 * Where every source and result is a normal number, nothing needs scaling or choosing. */

/* Taken as unsigned, this is below plain_span in such a lane. */
INLINE __m256i above_subnormals(__m256i x, cv_vector_op op, cv_dtype dtype) {
    bool half = dtype == CV_HALF;
    if (op == CV_RECIPROCAL)
        x = _mm256_and_si256(x, _mm256_set1_epi32(half ? 0x7FFF7FFF : INT32_MAX));
    return half ? _mm256_sub_epi16(x, _mm256_set1_epi16(1 << 10))
                : _mm256_sub_epi32(x, _mm256_set1_epi32(1 << 23));
}

/* Only a reciprocal is subnormal, for the last two exponents. */
INLINE __m256i plain_span(cv_vector_op op, cv_dtype dtype) {
    int lost = op == CV_RECIPROCAL ? 2 : 0;
    return dtype == CV_HALF ? _mm256_set1_epi16((int16_t)((30 - lost) << 10))
                            : _mm256_set1_epi32((254 - lost) << 23);
}

/* The upper 16 bits of a float decide, and the lower ones meet zeros in the span. */
INLINE bool are_plain(const __m256i *blocks, cv_vector_op op, cv_dtype dtype) {
    __m256i most = above_subnormals(blocks[0], op, dtype);
    UNROLLED for (int i = 1; i < REPEAT_BLOCKS; i++) {
        most = _mm256_max_epu16(most, above_subnormals(blocks[i], op, dtype));
    }
    __m256i beyond = _mm256_cmpeq_epi16(_mm256_max_epu16(most, plain_span(op, dtype)), most);
    return !((uint32_t)_mm256_movemask_epi8(beyond) & (dtype == CV_HALF ? UINT32_MAX : 0xCCCCCCCC));
}

/* It is cut short, so that only the rounding to 8 bits rounds. */
INLINE __m128i inverse_of_halves(const uint8_t *at, cv_vector_op op) {
    return _mm256_cvtps_ph(inverse(middles(load_halves(at), step_of(op)), op), _MM_FROUND_TO_ZERO);
}

INLINE __m256i plain_block(const uint8_t *at, cv_vector_op op, cv_dtype dtype) {
    if (dtype == CV_FLOAT)
        return (__m256i)eight_bits(inverse(middles(load_floats(at), step_of(op)), op));
    __m256i x = _mm256_set_m128i(inverse_of_halves(at + 16, op), inverse_of_halves(at, op));
    return _mm256_add_epi16(x, _mm256_set1_epi16(HALF_STEP / 2)) & _mm256_set1_epi16(-HALF_STEP);
}

INLINE __m256i any_block(__m256i x, cv_vector_op op, cv_dtype dtype) {
    if (dtype == CV_FLOAT) return (__m256i)estimate8((__m256)x, op);
    return _mm256_set_m128i(to_halves(estimate8(from_halves8(_mm256_extracti128_si256(x, 1)), op)),
                            to_halves(estimate8(from_halves8(_mm256_castsi256_si128(x)), op)));
}

INLINE void estimate_repeat(__m256i *blocks, Stream a, cv_vector_op op, cv_dtype dtype) {
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        blocks[i] = load_block(a.at + i * a.block_pitch_bytes);
    }
    if (__builtin_expect(are_plain(blocks, op, dtype), true)) {
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            blocks[i] = plain_block(a.at + i * a.block_pitch_bytes, op, dtype);
        }
        return;
    }
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        blocks[i] = any_block(blocks[i], op, dtype);
    }
}

#endif
