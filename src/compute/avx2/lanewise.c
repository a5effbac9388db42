/* Element-wise operations on half and float. A block is one register, so a repeat is eight. */
#include "compute/avx2/vectors.h"

INLINE __m256 power_of_two(__m256i n) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
}

/* real_exp, step for step. Masked scores compute e^0 and drop it: an underflow is slow. */
INLINE __m256 exp8(__m256 x) {
    static const float series[] = EXP_SERIES;
    __m256 vanishes = _mm256_cmp_ps(x, _mm256_set1_ps(EXP_LOWEST), _CMP_LT_OQ);
    x = _mm256_min_ps(_mm256_set1_ps(EXP_HIGHEST), _mm256_andnot_ps(vanishes, x));
    __m256 rounder = _mm256_set1_ps(EXP_ROUNDER);
    __m256 n = _mm256_sub_ps(_mm256_fmadd_ps(x, _mm256_set1_ps(EXP_LOG2_E), rounder), rounder);
    __m256 r = _mm256_fmadd_ps(n, _mm256_set1_ps(-EXP_LN2_HIGH), x);
    r = _mm256_fmadd_ps(n, _mm256_set1_ps(-EXP_LN2_LOW), r);
    __m256 tail = _mm256_set1_ps(series[0]);
    UNROLLED for (int i = 1; i < 6; i++) tail = _mm256_fmadd_ps(tail, r, _mm256_set1_ps(series[i]));
    __m256 power = _mm256_add_ps(_mm256_fmadd_ps(tail, _mm256_mul_ps(r, r), r), _mm256_set1_ps(1));
    __m256i whole = _mm256_cvtps_epi32(n);
    __m256i first = _mm256_srai_epi32(whole, 1);
    power = _mm256_mul_ps(power, power_of_two(first));
    power = _mm256_mul_ps(power, power_of_two(_mm256_sub_epi32(whole, first)));
    return _mm256_andnot_ps(vanishes, power);
}

INLINE __m256 product(__m256 a, __m256 b, bool half) {
    return half ? round_to_half(_mm256_mul_ps(a, b)) : _mm256_mul_ps(a, b);
}

INLINE __m256 real_op(cv_vector_op op, __m256 a, __m256 b, __m256 dst, bool half) {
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
    case CV_MUL_ADD_DST: return _mm256_add_ps(product(a, b, half), dst);
    case CV_MUL_DST_ADD: return _mm256_add_ps(product(a, dst, half), b);
    case CV_LEAKY_RELU: return _mm256_blendv_ps(a, _mm256_mul_ps(a, b), a);
    case CV_EXP: return exp8(a);
    case CV_SQRT: return _mm256_sqrt_ps(a);
    case CV_RSQRT: return _mm256_div_ps(_mm256_set1_ps(1), _mm256_sqrt_ps(a));
    case CV_RECIPROCAL: return _mm256_div_ps(_mm256_set1_ps(1), a);
    case CV_ABS: return _mm256_and_ps(a, splat_bits(0x7FFFFFFF));
    default: return max8(a, zero);
    }
}

INLINE __m128i half_op(cv_vector_op op, const uint8_t *a, const uint8_t *b, const uint8_t *dst) {
    return to_halves(
        canonical8(real_op(op, load_halves(a), load_halves(b), load_halves(dst), true)));
}

INLINE __m256i block_op(cv_vector_op op, cv_dtype dtype, const uint8_t *a, const uint8_t *b,
                        const uint8_t *dst) {
    if (op == CV_MOVE) return load_block(a);
    if (dtype == CV_HALF)
        return _mm256_set_m128i(half_op(op, a + 16, b + 16, dst + 16), half_op(op, a, b, dst));
    return _mm256_castps_si256(
        canonical8(real_op(op, load_floats(a), load_floats(b), load_floats(dst), false)));
}

INLINE void run(const Lanewise *job, cv_vector_op op, cv_dtype dtype) {
    Stream dst = job->dst;
    Stream a = job->a;
    Stream b = vector_op_sources(op) == 2 ? job->b : a;
    for (int64_t left = job->repeats; left > 0; left--) {
        __m256i results[REPEAT_BLOCKS];
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            results[i] =
                block_op(op, dtype, a.at + i * a.block_pitch_bytes, b.at + i * b.block_pitch_bytes,
                         dst.at + i * dst.block_pitch_bytes);
        }
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            _mm256_storeu_si256((void *)(dst.at + i * dst.block_pitch_bytes), results[i]);
        }
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
        b.at += b.repeat_pitch_bytes;
    }
}

/* clang-format off */
#define OPS(X, type)                                                                               \
    X(ADD, type) X(SUB, type) X(MUL, type) X(DIV, type) X(MAX, type) X(MIN, type)                  \
    X(ADD_RELU, type) X(SUB_RELU, type) X(MUL_ADD_DST, type) X(MUL_DST_ADD, type)                  \
    X(LEAKY_RELU, type) X(EXP, type) X(SQRT, type) X(RSQRT, type) X(RECIPROCAL, type)              \
    X(ABS, type) X(RELU, type)
#define ROUTINES(X) OPS(X, HALF) OPS(X, FLOAT) X(MOVE, FLOAT)
/* clang-format on */

#define DEFINE(op, type)                                                                           \
    static void op##_##type(const Lanewise *job) { run(job, CV_##op, CV_##type); }
ROUTINES(DEFINE)

void avx2_add_lanewise(Compute *table) {
#define ENTER(op, type) table->lanewise[CV_##type][CV_##op] = op##_##type;
    ROUTINES(ENTER)
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) table->lanewise[dtype][CV_MOVE] = MOVE_FLOAT;
}
