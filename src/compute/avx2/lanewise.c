/* Element-wise operations on half and float. A block is one register, so a repeat is eight. */
#include "compute/avx2/elements.h"
#include "compute/avx2/estimates.h"

INLINE __m128i half_op(cv_vector_op op, const uint8_t *a, const uint8_t *b, const uint8_t *dst) {
    return to_halves(
        canonical8(real_op8(op, load_halves(a), load_halves(b), load_halves(dst), true)));
}

INLINE __m256i block_op(cv_vector_op op, cv_dtype dtype, const uint8_t *a, const uint8_t *b,
                        const uint8_t *dst) {
    if (op == CV_MOVE) return load_block(a);
    if (dtype == CV_HALF)
        return _mm256_set_m128i(half_op(op, a + 16, b + 16, dst + 16), half_op(op, a, b, dst));
    return _mm256_castps_si256(
        canonical8(real_op8(op, load_floats(a), load_floats(b), load_floats(dst), false)));
}

INLINE void exp_blocks(__m256i results[4], const uint8_t *a, int64_t pitch_bytes) {
    __m256 x[4];
    UNROLLED for (int64_t i = 0; i < 4; i++) x[i] = load_floats(a + i * pitch_bytes);
    exp_vectors(x, 4);
    UNROLLED for (int64_t i = 0; i < 4; i++) results[i] = _mm256_castps_si256(canonical8(x[i]));
}

INLINE void run(const Lanewise *job, cv_vector_op op, cv_dtype dtype) {
    Stream dst = job->dst;
    Stream a = job->a;
    Stream b = vector_op_sources(op) == 2 ? job->b : a;
    for (int64_t left = job->repeats; left > 0; left--) {
        __m256i results[REPEAT_BLOCKS];
        if (op == CV_EXP && dtype == CV_FLOAT) {
            exp_blocks(results, a.at, a.block_pitch_bytes);
            exp_blocks(results + 4, a.at + 4 * a.block_pitch_bytes, a.block_pitch_bytes);
        } else if (op == CV_RECIPROCAL || op == CV_RSQRT) {
            estimate_repeat(results, a, op, dtype);
        } else {
            UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
                results[i] =
                    block_op(op, dtype, a.at + i * a.block_pitch_bytes,
                             b.at + i * b.block_pitch_bytes, dst.at + i * dst.block_pitch_bytes);
            }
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
    X(ABS, type) X(RELU, type) X(LN, type)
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
