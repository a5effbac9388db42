/* The element-wise operations on integers, and the logarithm of floats, as loops that the compiler
 * vectorises. Each folder for a CPU includes this once. */
#ifndef COMPUTE_PORTABLE_LANEWISE_LOOPS_H
#define COMPUTE_PORTABLE_LANEWISE_LOOPS_H

#include "compute/branchless.h"
#include "compute/portable/elements.h"

/* real_log, step for step. */
INLINE float branchless_log(float x) {
    static const double series[] = LOG_SERIES;
    bool tiny = size_bits(x) < 1 << 23;
    uint32_t bits = float_bits(x * float_if(tiny, 0x1p24F, 1));
    int32_t e = (int32_t)(bits - LOG_LEAST_FRACTION_BITS) >> 23;
    double m = bits_float(bits - ((uint32_t)e << 23));
    double s = (m - 1) / (m + 1), z = s * s, sum = series[0];
    _Pragma("GCC unroll 6") for (int i = 1; i < 7; i++) sum = sum * z + series[i];
    float y = (float)((e - (int32_t)(ones_if(tiny) & 24)) * M_LN2 + 2 * s * sum);
    y = float_if(x == INFINITY, x, float_if(x == 0, -INFINITY, y));
    return float_if(x >= 0, y, bits_float(CANONICAL_NAN));
}

/* whole_op in the lanes' own width. What a shift does with a count that is too large is in the
 * masks, which are the same for all lanes. */
#define LOOP(type, bits_type)                                                                      \
    enum { BITS = 8 * sizeof(type) };                                                              \
    bits_type count = GET(bits_type, b, 0), sign = (type)-1 < 1 ? 1U << (BITS - 1) : 0;            \
    bits_type kept = count < BITS ? (bits_type)~0U : 0, stays = count <= BITS ? sign : 0;          \
    int shift = (count < BITS ? count : BITS - 1) & (BITS - 1);                                    \
    IN_ANY_ORDER for (size_t i = 0; i < REPEAT_BYTES / sizeof(type); i++) {                        \
        type x = GET(type, a, i), y = GET(type, b, i);                                             \
        type sum = (type)((bits_type)x + (bits_type)y);                                            \
        type difference = (type)((bits_type)x - (bits_type)y);                                     \
        PUT(type, dst, i,                                                                          \
            op == CV_SHIFT_LEFT    ? (type)(((uint32_t)x << shift & kept & ~sign) | (x & stays))   \
            : op == CV_SHIFT_RIGHT ? (type)(x >> shift & (sign ? (bits_type)~0U : kept))           \
            : op == CV_MAX         ? (x > y ? x : y)                                               \
            : op == CV_MIN         ? (x < y ? x : y)                                               \
            : op == CV_ADD_RELU    ? (sum > 0 ? sum : 0)                                           \
            : op == CV_SUB_RELU    ? (difference > 0 ? difference : 0)                             \
                                   : (type)whole_op(op, dtype, x, y, 0));                             \
    }

/* dst is a source, or lies apart from it. */
INLINE void loop_repeat(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                        cv_dtype dtype) {
    if (dtype == CV_FLOAT) {
        IN_ANY_ORDER for (int i = 0; i < 64; i++)
            PUT(float, dst, i, branchless_log(GET(float, a, i)));
    } else if (dtype == CV_INT16) {
        LOOP(int16_t, uint16_t)
    } else if (dtype == CV_UINT16) {
        LOOP(uint16_t, uint16_t)
    } else if (dtype == CV_INT32) {
        LOOP(int32_t, uint32_t)
    } else {
        LOOP(uint32_t, uint32_t)
    }
}

typedef void RepeatLoop(uint8_t *dst, const uint8_t *a, const uint8_t *b);

static void move_repeat(uint8_t *to, int64_t to_pitch_bytes, const uint8_t *from,
                        int64_t from_pitch_bytes) {
    _Pragma("GCC unroll 8") for (int64_t i = 0; i < REPEAT_BLOCKS; i++) *
        (BlockOfWords *)(to + i * to_pitch_bytes) =
        *(const BlockOfWords *)(from + i * from_pitch_bytes);
}

/* The repeat where it is, or a packed copy if it is strided or partly under dst's. */
INLINE const uint8_t *packed_repeat(uint8_t *room, Stream from, const uint8_t *dst) {
    uintptr_t distance = (uintptr_t)dst - (uintptr_t)from.at;
    if (from.block_pitch_bytes == BLOCK_BYTES &&
        (!distance || distance + REPEAT_BYTES - 1 >= 2 * REPEAT_BYTES - 1))
        return from.at;
    move_repeat(room, BLOCK_BYTES, from.at, from.block_pitch_bytes);
    return room;
}

static void run_loop(Stream dst, Stream a, Stream b, int64_t repeats, RepeatLoop *loop) {
    _Alignas(64) uint8_t rooms[3][REPEAT_BYTES];
    for (; repeats > 0; repeats--) {
        uint8_t *to = dst.block_pitch_bytes == BLOCK_BYTES ? dst.at : rooms[0];
        loop(to, packed_repeat(rooms[1], a, to), packed_repeat(rooms[2], b, to));
        if (to != dst.at) move_repeat(dst.at, dst.block_pitch_bytes, to, BLOCK_BYTES);
        dst.at += dst.repeat_pitch_bytes;
        a.at += a.repeat_pitch_bytes;
        b.at += b.repeat_pitch_bytes;
    }
}

#define LOOP_ROUTINES(X) LANEWISE_WHOLE_ROUTINES(X) X(LN, FLOAT)
#define DEFINE_LOOP(op, type)                                                                      \
    static void loop_##op##_##type(uint8_t *dst, const uint8_t *a, const uint8_t *b) {             \
        loop_repeat(dst, a, b, CV_##op, CV_##type);                                                \
    }                                                                                              \
    static void op##_##type(const Stream *dst, const Stream *a, const Stream *b,                   \
                            int64_t repeats) {                                                     \
        run_loop(*dst, *a, vector_op_sources(CV_##op) == 2 ? *b : *a, repeats,                     \
                 loop_##op##_##type);                                                              \
    }
LOOP_ROUTINES(DEFINE_LOOP)

static inline void add_lanewise_loops(Compute *table) {
#define ENTER_LOOP(op, type) table->lanewise[CV_##type][CV_##op] = op##_##type;
    LOOP_ROUTINES(ENTER_LOOP)
}

#endif
