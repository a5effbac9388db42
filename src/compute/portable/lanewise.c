/* Element-wise operations. Each routine is one loop with its operation and type fixed. Half is
 * computed in float and rounded back, which for + - * / and sqrt is the correctly rounded half. */
#include "compute/portable/elements.h"

typedef union {
    uint8_t bytes[REPEAT_BYTES];
    uint16_t u16[128];
    int16_t i16[128];
    uint32_t u32[64];
    int32_t i32[64];
    float f32[64];
} Repeat;

INLINE void read_repeat(Repeat *to, Stream from, int64_t repeat) {
    for (int64_t block = 0; block < REPEAT_BLOCKS; block++)
        memcpy(to->bytes + block * BLOCK_BYTES,
               from.at + repeat * from.repeat_pitch_bytes + block * from.block_pitch_bytes,
               BLOCK_BYTES);
}

INLINE void apply(cv_vector_op op, cv_dtype dtype, Repeat *d, const Repeat *a, const Repeat *b) {
    for (int i = 0; i < REPEAT_BYTES / dtype_bytes(dtype); i++) {
        int j = op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT ? 0 : i;
        if (dtype == CV_FLOAT)
            d->f32[i] = canonical(real_op(op, a->f32[i], b->f32[i], d->f32[i], false));
        else if (dtype == CV_HALF)
            d->u16[i] = float_to_half(
                canonical(real_op(op, half_to_float(a->u16[i]), half_to_float(b->u16[i]),
                                  half_to_float(d->u16[i]), true)));
        else if (dtype == CV_INT16)
            d->u16[i] = (uint16_t)whole_op(op, dtype, a->i16[i], b->i16[j], 0);
        else if (dtype == CV_UINT16)
            d->u16[i] = (uint16_t)whole_op(op, dtype, a->u16[i], b->u16[j], 0);
        else if (dtype == CV_INT32)
            d->u32[i] = (uint32_t)whole_op(op, dtype, a->i32[i], b->i32[j], 0);
        else
            d->u32[i] = (uint32_t)whole_op(op, dtype, a->u32[i], b->u32[j], 0);
    }
}

INLINE void run(Stream dst, Stream a, Stream b, int64_t repeats, cv_vector_op op, cv_dtype dtype) {
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        Repeat x, y, d;
        read_repeat(&x, a, repeat);
        read_repeat(&y, b, repeat);
        read_repeat(&d, vector_op_reads_dst(op) ? dst : a, repeat);
        apply(op, dtype, &d, &x, &y);
        for (int64_t block = 0; block < REPEAT_BLOCKS; block++)
            memcpy(dst.at + repeat * dst.repeat_pitch_bytes + block * dst.block_pitch_bytes,
                   d.bytes + block * BLOCK_BYTES, BLOCK_BYTES);
    }
}

#define ROUTINES(X)                                                                                \
    LANEWISE_REAL_OPS(X, HALF)                                                                     \
    LANEWISE_REAL_OPS(X, FLOAT) LANEWISE_WHOLE_ROUTINES(X) X(MOVE, UINT32)

ROUTINES(DEFINE_LANEWISE)

void portable_add_lanewise(Compute *table) {
    ROUTINES(ENTER_LANEWISE)
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++) table->lanewise[dtype][CV_MOVE] = MOVE_UINT32;
}
