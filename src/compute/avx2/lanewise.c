/* Element-wise operations on half and float. A block is one register, so a repeat is eight. */
#include "compute/avx2/elements.h"
#include "compute/avx2/estimates.h"

/* Of four blocks of floats, or two of halves, from this block on. A NaN is not yet canonical. */
INLINE void compute_four(__m256 x[4], Stream dst, Stream a, Stream b, int64_t first,
                         cv_vector_op op, cv_dtype dtype) {
    bool half = dtype == CV_HALF;
#define LOAD(stream)                                                                               \
    (half ? load_halves((stream).at + (first + i / 2) * (stream).block_pitch_bytes + i % 2 * 16)   \
          : load_floats((stream).at + (first + i) * (stream).block_pitch_bytes))
    UNROLLED for (int64_t i = 0; i < 4; i++) {
        x[i] = op == CV_MOVE || op == CV_EXP ? LOAD(a)
               : op == CV_LN                 ? log_for_half(LOAD(a))
                                             : real_op8(op, LOAD(a), LOAD(b), LOAD(dst), half);
    }
    if (op == CV_EXP) exp_vectors(x, 4);
}

INLINE void compute_repeat(__m256i *results, Stream dst, Stream a, Stream b, cv_vector_op op,
                           cv_dtype dtype) {
    __m256 x[REPEAT_BLOCKS];
    if (op == CV_RECIPROCAL || op == CV_RSQRT) {
        estimate_repeat(results, a, op, dtype);
    } else if (dtype == CV_HALF) {
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i += 2) {
            compute_four(x, dst, a, b, i, op, dtype);
            make_canonical(x, 4);
            results[i] = _mm256_set_m128i(to_halves(x[1]), to_halves(x[0]));
            results[i + 1] = _mm256_set_m128i(to_halves(x[3]), to_halves(x[2]));
        }
    } else {
        compute_four(x, dst, a, b, 0, op, dtype);
        compute_four(x + 4, dst, a, b, 4, op, dtype);
        if (op != CV_MOVE) make_canonical(x, REPEAT_BLOCKS);
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) results[i] = _mm256_castps_si256(x[i]);
    }
}

INLINE void run(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op, cv_dtype dtype) {
    for (; repeats > 0; repeats--) {
        __m256i results[REPEAT_BLOCKS];
        compute_repeat(results, dst, a, b, op, dtype);
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            _mm256_storeu_si256((void *)(dst.at + i * dst.block_pitch_bytes), results[i]);
        }
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
        b.at += b.repeat_pitch_bytes;
    }
}

INLINE Stream dense(const Stream *stream) {
    return (Stream){stream->at, BLOCK_BYTES, stream->repeat_pitch_bytes};
}

#define DEFINE_DENSE(op, type)                                                                     \
    static void dense_##op(const Stream *dst, const Stream *a, const Stream *b, int64_t repeats) { \
        run(dense(dst), dense(a), dense(vector_op_sources(CV_##op) == 2 ? b : a), repeats,         \
            CV_##op, CV_##type);                                                                   \
    }

/* clang-format off */
#define SHORT_OPS(X, type)                                                                         \
    X(ADD, type) X(SUB, type) X(MUL, type) X(MAX, type) X(MIN, type) X(ABS, type) X(RELU, type)
#define OPS(X, type)                                                                               \
    SHORT_OPS(X, type) X(DIV, type) X(ADD_RELU, type) X(SUB_RELU, type) X(MUL_ADD_DST, type)       \
    X(MUL_DST_ADD, type) X(LEAKY_RELU, type) X(EXP, type) X(SQRT, type) X(RSQRT, type)             \
    X(RECIPROCAL, type)
#define ROUTINES(X) OPS(X, HALF) OPS(X, FLOAT) X(LN, HALF) X(MOVE, FLOAT)
/* clang-format on */

SHORT_OPS(DEFINE_DENSE, FLOAT)
ROUTINES(DEFINE_LANEWISE)

void avx2_add_lanewise(Compute *table) {
#define ENTER_DENSE(op, type) table->dense_floats[CV_##op] = dense_##op;
    SHORT_OPS(ENTER_DENSE, FLOAT)
    ROUTINES(ENTER_LANEWISE)
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) table->lanewise[dtype][CV_MOVE] = MOVE_FLOAT;
}
