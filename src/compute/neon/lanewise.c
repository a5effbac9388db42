/* Element-wise operations on half and float. A block is two registers, so a repeat is sixteen. */
#include "compute/neon/elements.h"

INLINE Floats half_op(cv_vector_op op, uint8x16_t a, uint8x16_t b, uint8x16_t dst, bool high) {
    return canonical_lanes(real_op4(op, widen(a, CV_HALF, high), widen(b, CV_HALF, high),
                                    widen(dst, CV_HALF, high), true));
}

INLINE uint8x16_t vector_op(cv_vector_op op, cv_dtype dtype, uint8x16_t a, uint8x16_t b,
                            uint8x16_t dst) {
    if (op == CV_MOVE) return a;
    if (dtype == CV_HALF)
        return narrow(half_op(op, a, b, dst, false), half_op(op, a, b, dst, true), CV_HALF);
    return (uint8x16_t)canonical_lanes(real_op4(op, (Floats)a, (Floats)b, (Floats)dst, false));
}

INLINE uint8_t *place(Stream stream, int64_t block, int64_t side) {
    return stream.at + block * stream.block_pitch_bytes + side * VECTOR_BYTES;
}

INLINE void run(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op, cv_dtype dtype) {
    for (int64_t left = repeats; left > 0; left--) {
        uint8x16_t results[REPEAT_BLOCKS][2];
#define BLOCK(i)                                                                                   \
    UNROLLED for (int64_t side = 0; side < 2; side++) results[i][side] =                           \
        vector_op(op, dtype, load_bytes(place(a, i, side)), load_bytes(place(b, i, side)),         \
                  load_bytes(place(dst, i, side)))
        /* Only a short operation leaves enough registers to hold the results. */
        if (dtype == CV_HALF || vector_op_is_slow(op)) {
            for (int64_t i = 0; i < REPEAT_BLOCKS; i++) BLOCK(i);
        } else {
            UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) BLOCK(i);
        }
        UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
            store_bytes(place(dst, i, 0), results[i][0]);
            store_bytes(place(dst, i, 1), results[i][1]);
        }
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
        b.at += b.repeat_pitch_bytes;
    }
}

#define ROUTINES(X) LANEWISE_REAL_OPS(X, HALF) LANEWISE_REAL_OPS(X, FLOAT) X(MOVE, FLOAT)

ROUTINES(DEFINE_LANEWISE)

void neon_add_lanewise(Compute *table) {
    ROUTINES(ENTER_LANEWISE)
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) table->lanewise[dtype][CV_MOVE] = MOVE_FLOAT;
}
