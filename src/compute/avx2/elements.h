/* portable/elements.h, eight floats at a time. */
#ifndef COMPUTE_AVX2_ELEMENTS_H
#define COMPUTE_AVX2_ELEMENTS_H

#include "compute/avx2/vectors.h"
#include "compute/portable/elements.h"

INLINE __m256 quieten(__m256 x) {
    return _mm256_or_ps(x, _mm256_and_ps(nan_lanes(x), splat_bits(0x400000)));
}

INLINE __m128i narrow_to_bf16(__m256 x, cv_round round) {
    __m256i bits = _mm256_castps_si256(quieten(x));
    __m256i bias = _mm256_set1_epi32(0x8000);
    if (round == CV_ROUND_EVEN) {
        __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
        bias = _mm256_add_epi32(_mm256_set1_epi32(0x7FFF), odd);
    }
    bias = _mm256_andnot_si256(_mm256_castps_si256(nan_lanes(x)), bias);
    __m256i high = _mm256_srli_epi32(_mm256_add_epi32(bits, bias), 16);
    return _mm_packus_epi32(_mm256_castsi256_si128(high), _mm256_extracti128_si256(high, 1));
}

INLINE __m256 power_of_two(__m256i n) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
}

#define EACH UNROLLED for (int i = 0; i < count; i++)

/* Replaces each x by e^x / 2^n, and gives n with EXP_ROUNDER added. The vectors' steps take turns,
 * since each waits for the last. */
INLINE void exp_fractions(__m256 *x, __m256 *lifted, int count) {
    static const float series[] = EXP_SERIES;
    __m256 rounder = _mm256_set1_ps(EXP_ROUNDER);
    __m256 n[4], r[4], tail[4];
    EACH lifted[i] = _mm256_fmadd_ps(x[i], _mm256_set1_ps(EXP_LOG2_E), rounder);
    EACH n[i] = _mm256_sub_ps(lifted[i], rounder);
    EACH r[i] = _mm256_fmadd_ps(n[i], _mm256_set1_ps(-EXP_LN2_HIGH), x[i]);
    EACH r[i] = _mm256_fmadd_ps(n[i], _mm256_set1_ps(-EXP_LN2_LOW), r[i]);
    EACH tail[i] = _mm256_set1_ps(series[0]);
    UNROLLED for (int term = 1; term < 6; term++) {
        EACH tail[i] = _mm256_fmadd_ps(tail[i], r[i], _mm256_set1_ps(series[term]));
    }
    EACH x[i] =
        _mm256_add_ps(_mm256_fmadd_ps(tail[i], _mm256_mul_ps(r[i], r[i]), r[i]), _mm256_set1_ps(1));
}

/* Whether every e^x is a normal number, so that 2^n only adds to its exponent. */
INLINE bool exps_are_normal(const __m256 *x, int count) {
    __m256i most = _mm256_setzero_si256();
    EACH most =
        _mm256_max_epi32(most, _mm256_castps_si256(_mm256_and_ps(x[i], splat_bits(INT32_MAX))));
    return !_mm256_movemask_epi8(_mm256_cmpgt_epi32(most, _mm256_castps_si256(_mm256_set1_ps(86))));
}

/* real_exp of up to four vectors. Gives true if it knows every result to be a normal number.
 * Masked scores compute e^0 and drop it: an underflow is slow. */
INLINE bool exp_vectors(__m256 *x, int count) {
    __m256 vanishes[4], lifted[4];
    if (__builtin_expect(exps_are_normal(x, count), true)) {
        exp_fractions(x, lifted, count);
        EACH x[i] = _mm256_castsi256_ps(_mm256_add_epi32(
            _mm256_castps_si256(x[i]), _mm256_slli_epi32(_mm256_castps_si256(lifted[i]), 23)));
        return true;
    }
    EACH vanishes[i] = _mm256_cmp_ps(x[i], _mm256_set1_ps(EXP_LOWEST), _CMP_LT_OQ);
    EACH x[i] = _mm256_min_ps(_mm256_set1_ps(EXP_HIGHEST), _mm256_andnot_ps(vanishes[i], x[i]));
    exp_fractions(x, lifted, count);
    EACH {
        __m256i whole = _mm256_cvtps_epi32(_mm256_sub_ps(lifted[i], _mm256_set1_ps(EXP_ROUNDER)));
        __m256i first = _mm256_srai_epi32(whole, 1);
        x[i] = _mm256_mul_ps(x[i], power_of_two(first));
        x[i] = _mm256_andnot_ps(vanishes[i],
                                _mm256_mul_ps(x[i], power_of_two(_mm256_sub_epi32(whole, first))));
    }
    return false;
}

#undef EACH

INLINE __m256 exp8(__m256 x) {
    exp_vectors(&x, 1);
    return x;
}

/* real_log of positive, finite values, step for step. */
INLINE __m128 log4(__m128 x, double factor) {
    static const double series[] = LOG_SERIES;
    __m256d one = _mm256_set1_pd(1);
    __m256i bits = _mm256_castpd_si256(_mm256_cvtps_pd(x));
    /* The exponent that leaves m between sqrt(1/2) and sqrt(2), with a double's bias. */
    __m256i lift =
        _mm256_sub_epi64(_mm256_castpd_si256(one), _mm256_castpd_si256(_mm256_set1_pd(M_SQRT1_2)));
    __m256i field = _mm256_srli_epi64(_mm256_add_epi64(bits, lift), 52);
    __m256d m = _mm256_castsi256_pd(_mm256_add_epi64(
        _mm256_sub_epi64(bits, _mm256_slli_epi64(field, 52)), _mm256_castpd_si256(one)));
    __m256d e = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(field), _mm256_set1_pd(0x1p52)),
                              _mm256_set1_pd(0x1p52 + 1023));
    __m256d s = _mm256_div_pd(_mm256_sub_pd(m, one), _mm256_add_pd(m, one));
    __m256d z = _mm256_mul_pd(s, s);
    __m256d sum = _mm256_set1_pd(series[0]);
    UNROLLED for (int i = 1; i < 7; i++) sum =
        _mm256_add_pd(_mm256_mul_pd(sum, z), _mm256_set1_pd(series[i]));
    __m256d ln = _mm256_add_pd(_mm256_mul_pd(e, _mm256_set1_pd(M_LN2)),
                               _mm256_mul_pd(_mm256_add_pd(s, s), sum));
    return _mm256_cvtpd_ps(_mm256_mul_pd(ln, _mm256_set1_pd(factor)));
}

INLINE __m256 log8(__m256 x, double factor) {
    __m256 zero = _mm256_setzero_ps();
    __m256 y = _mm256_set_m128(log4(_mm256_extractf128_ps(x, 1), factor),
                               log4(_mm256_castps256_ps128(x), factor));
    y = _mm256_blendv_ps(y, x, _mm256_cmp_ps(x, _mm256_set1_ps(INFINITY), _CMP_EQ_OQ));
    y = _mm256_blendv_ps(y, _mm256_set1_ps(-INFINITY), _mm256_cmp_ps(x, zero, _CMP_EQ_OQ));
    return _mm256_or_ps(y, _mm256_cmp_ps(x, zero, _CMP_NGE_UQ));
}

/* real_log as a half needs it: see HALF_LOG_SERIES. */
INLINE __m256 log_for_half(__m256 x) {
    static const float series[] = HALF_LOG_SERIES;
    __m256i bits = _mm256_castps_si256(x);
    __m256i whole =
        _mm256_srai_epi32(_mm256_sub_epi32(bits, _mm256_set1_epi32(LOG_LEAST_FRACTION_BITS)), 23);
    __m256 m = _mm256_castsi256_ps(_mm256_sub_epi32(bits, _mm256_slli_epi32(whole, 23)));
    __m256 e = _mm256_cvtepi32_ps(whole), f = m - 1, s = f / (m + 1), z = s * s;
    __m256 sum = _mm256_fmadd_ps(_mm256_set1_ps(series[0]), z, _mm256_set1_ps(series[1]));
    sum = _mm256_fmadd_ps(sum, z, _mm256_set1_ps(series[2]));
    __m256 y = _mm256_fmadd_ps(s, _mm256_fmsub_ps(sum, z, f), f);
    y = _mm256_fmadd_ps(e, _mm256_set1_ps(EXP_LN2_LOW), y);
    y = _mm256_fmadd_ps(e, _mm256_set1_ps(EXP_LN2_HIGH), y);
    y = _mm256_blendv_ps(y, x, _mm256_cmp_ps(x, _mm256_set1_ps(INFINITY), _CMP_EQ_OQ));
    __m256 zero = _mm256_setzero_ps();
    y = _mm256_blendv_ps(y, _mm256_set1_ps(-INFINITY), _mm256_cmp_ps(x, zero, _CMP_EQ_OQ));
    return _mm256_or_ps(y, _mm256_cmp_ps(x, zero, _CMP_NGE_UQ));
}

INLINE __m256 product8(__m256 a, __m256 b, bool half) {
    return half ? round_to_half(_mm256_mul_ps(a, b)) : _mm256_mul_ps(a, b);
}

INLINE __m256 real_op8(cv_vector_op op, __m256 a, __m256 b, __m256 dst, bool half) {
    __m256 zero = _mm256_setzero_ps();
    switch (op) {
    case CV_ADD: return _mm256_add_ps(a, b);
    case CV_SUB: return _mm256_sub_ps(a, b);
    case CV_MUL: return _mm256_mul_ps(a, b);
    case CV_DIV: return _mm256_div_ps(a, b);
    case CV_MAX: return max8(a, b);
    case CV_MIN: return min8(a, b);
    case CV_ADD_RELU: return max8(_mm256_add_ps(a, b), zero);
    case CV_SUB_RELU: return max8(_mm256_sub_ps(a, b), zero);
    case CV_MUL_ADD_DST: return _mm256_add_ps(product8(a, b, half), dst);
    case CV_MUL_DST_ADD: return _mm256_add_ps(product8(a, dst, half), b);
    case CV_LEAKY_RELU: return _mm256_blendv_ps(a, _mm256_mul_ps(a, b), a);
    case CV_EXP: return exp8(a);
    case CV_LN: return log8(a, 1);
    case CV_LOG2: return log8(a, M_LOG2E);
    case CV_LOG10: return log8(a, M_LOG10E);

    case CV_ABS_SUB: return _mm256_and_ps(_mm256_sub_ps(a, b), splat_bits(0x7FFFFFFF));
    case CV_NEG: return _mm256_xor_ps(a, splat_bits(0x80000000));
    case CV_SQRT: return _mm256_sqrt_ps(a);
    case CV_ABS: return _mm256_and_ps(a, splat_bits(0x7FFFFFFF));
    default: return max8(a, zero);
    }
}

#endif
