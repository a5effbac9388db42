/* Element-wise operations on half and float. A vector is two blocks of floats, or one of halves. */
#include "compute/avx512/vectors.h"

/* real_log as a half needs it: see HALF_LOG_SERIES. */
INLINE Floats log_for_half(Floats x) {
    static const float series[] = HALF_LOG_SERIES;
    Words above = ((Words)x - LOG_LEAST_FRACTION_BITS) & 0xFF800000;
    Floats m = (Floats)((Words)x - above), f = m - 1, s = f / (m + 1), z = s * s;
    Floats e = (Floats)(((above + (127U << 23)) >> 23) | float_bits(0x1p23F)) - (0x1p23F + 127);
    Floats sum = fused(fused(splat(series[0]), z, splat(series[1])), z, splat(series[2]));
    Floats y = fused(s, fused(sum, z, -f), f);
    y = fused(e, splat(EXP_LN2_HIGH), fused(e, splat(EXP_LN2_LOW), y));
    y = choose(less(x, splat(INFINITY)), y, x);
    return choose(less(x, splat(0x1p-24F)), choose(less(x, splat(0)), splat(NAN), splat(-INFINITY)),
                  y);
}

INLINE __m256i to_block(Floats x) { return _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }

INLINE Floats product16(Floats a, Floats b, bool half) {
    if (half) return from_halves16(to_block(a * b));
    return a * b;
}

INLINE Floats real_op16(cv_vector_op op, Floats a, Floats b, Floats dst, bool half) {
    switch (op) {
    case CV_MUL_ADD_DST: return product16(a, b, half) + dst;
    case CV_MUL_DST_ADD: return product16(a, dst, half) + b;
    case CV_LEAKY_RELU:
        return choose(less((Floats)(((Words)a & 0x80000000) | float_bits(1)), splat(0)), a * b, a);
    case CV_LN: return log_for_half(a);
    case CV_SQRT: return _mm512_sqrt_ps(a);
    case CV_ABS: return (Floats)((Words)a & INT32_MAX);
    default: return plain_op(op, a, b);
    }
}

/* A vector is two blocks, which are neighbours in a dense stream. */
INLINE Floats load_pair(Stream from, int64_t pair, bool dense) {
    if (dense) return _mm512_loadu_ps(from.at + pair * VECTOR_BYTES);
    const uint8_t *at = from.at + 2 * pair * from.block_pitch_bytes;
    return (Floats)_mm512_inserti64x4(_mm512_castsi256_si512(load_block(at)),
                                      load_block(at + from.block_pitch_bytes), 1);
}

INLINE void store_pair(Stream to, int64_t pair, Floats x, bool dense) {
    uint8_t *at = to.at + 2 * pair * (dense ? BLOCK_BYTES : to.block_pitch_bytes);
    if (dense) {
        _mm512_storeu_ps(at, x);
        return;
    }
    _mm256_storeu_si256((void *)at, _mm512_castsi512_si256((__m512i)x));
    _mm256_storeu_si256((void *)(at + to.block_pitch_bytes),
                        _mm512_extracti64x4_epi64((__m512i)x, 1));
}

INLINE Floats widen_block(Stream from, int64_t block) {
    return from_halves16(load_block(from.at + block * from.block_pitch_bytes));
}

INLINE void run_halves(Stream dst, Stream a, Stream b, cv_vector_op op) {
    __m256i results[REPEAT_BLOCKS];
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        results[i] = to_block(canonical_lanes(
            real_op16(op, widen_block(a, i), widen_block(b, i), widen_block(dst, i), true)));
    }
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        _mm256_storeu_si256((void *)(dst.at + i * dst.block_pitch_bytes), results[i]);
    }
}

INLINE void run_floats(Stream dst, Stream a, Stream b, cv_vector_op op, bool dense) {
    enum { VECTORS = REPEAT_BYTES / VECTOR_BYTES };
    Floats results[VECTORS];
    UNROLLED for (int64_t i = 0; i < VECTORS; i++) {
        Floats x = load_pair(a, i, dense);
        results[i] = op == CV_MOVE ? x
                                   : canonical_lanes(real_op16(op, x, load_pair(b, i, dense),
                                                               load_pair(dst, i, dense), false));
    }
    UNROLLED for (int64_t i = 0; i < VECTORS; i++) store_pair(dst, i, results[i], dense);
}

INLINE void run_repeats(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op,
                        cv_dtype dtype, bool dense) {
    for (; repeats > 0; repeats--) {
        if (dtype == CV_HALF)
            run_halves(dst, a, b, op);
        else
            run_floats(dst, a, b, op, dense);
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
        b.at += b.repeat_pitch_bytes;
    }
}

INLINE bool are_dense(Stream dst, Stream a, Stream b) {
    return dst.block_pitch_bytes == BLOCK_BYTES && a.block_pitch_bytes == BLOCK_BYTES &&
           b.block_pitch_bytes == BLOCK_BYTES;
}

INLINE void run(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op, cv_dtype dtype) {
    if (dtype == CV_FLOAT && are_dense(dst, a, b))
        run_repeats(dst, a, b, repeats, op, dtype, true);
    else
        run_repeats(dst, a, b, repeats, op, dtype, false);
}

/* clang-format off */
#define OPS(X, type)                                                                               \
    X(ADD, type) X(SUB, type) X(MUL, type) X(DIV, type) X(MAX, type) X(MIN, type)                  \
    X(ADD_RELU, type) X(SUB_RELU, type) X(MUL_ADD_DST, type) X(MUL_DST_ADD, type)                  \
    X(LEAKY_RELU, type) X(EXP, type) X(SQRT, type) X(ABS, type) X(RELU, type)
#define ROUTINES(X) OPS(X, HALF) OPS(X, FLOAT) X(LN, HALF) X(MOVE, FLOAT)
/* clang-format on */

ROUTINES(DEFINE_LANEWISE)

void avx512_add_lanewise(Compute *table) {
    ROUTINES(ENTER_LANEWISE)
    memset(table->dense_floats, 0, sizeof table->dense_floats); /* these tell by themselves */
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) table->lanewise[dtype][CV_MOVE] = MOVE_FLOAT;
}
