/* Register loops that the compiler vectorises by itself. Each folder of compute/ includes this
 * once, so they are written once and built for each CPU. This file has those that work lane by
 * lane, and includes the moves and the reductions. */
#ifndef COMPUTE_PORTABLE_LOOPS_H
#define COMPUTE_PORTABLE_LOOPS_H

#include "compute/portable/register_folds.h"
#include "compute/portable/register_moves.h"

/* ---- Integers ---- */

/* clang-format off */
#define BYTE_OPS(X, ...)                                                                           \
    X(ADD, __VA_ARGS__) X(SUB, __VA_ARGS__) X(MAX, __VA_ARGS__) X(MIN, __VA_ARGS__)                \
    X(AND, __VA_ARGS__) X(OR, __VA_ARGS__) X(XOR, __VA_ARGS__) X(NOT, __VA_ARGS__)                 \
    X(SHIFT_LEFT, __VA_ARGS__) X(SHIFT_RIGHT, __VA_ARGS__)
#define WORD_OPS(X, ...)                                                                           \
    BYTE_OPS(X, __VA_ARGS__) X(MUL, __VA_ARGS__) X(DIV, __VA_ARGS__)                               \
    X(MUL_ADD_DST, __VA_ARGS__)
#define SIGN_OPS(X, ...) X(ABS, __VA_ARGS__) X(NEG, __VA_ARGS__)
#define WHOLE_ROUTINES(X)                                                                          \
    BYTE_OPS(X, INT8, int8) BYTE_OPS(X, UINT8, uint8) WORD_OPS(X, INT16, int16)                    \
    WORD_OPS(X, UINT16, uint16) WORD_OPS(X, INT32, int32) WORD_OPS(X, UINT32, uint32)              \
    WORD_OPS(X, INT64, int64) WORD_OPS(X, UINT64, uint64) SIGN_OPS(X, INT8, int8)                  \
    SIGN_OPS(X, INT16, int16) SIGN_OPS(X, INT32, int32) SIGN_OPS(X, INT64, int64)                  \
    X(RELU, INT32, int32) X(RELU, INT64, int64) X(ABS_SUB, INT64, int64)
#define RELATED_TYPES(X)                                                                           \
    X(INT8, int8, uint8) X(UINT8, uint8, uint8) X(INT16, int16, uint16) X(UINT16, uint16, uint16)  \
    X(INT32, int32, uint32) X(UINT32, uint32, uint32) X(INT64, int64, uint64)                      \
    X(UINT64, uint64, uint64) X(FLOAT, float_lane, uint32)
/* clang-format on */

/* whole_op for lanes of up to 32 bits, where the compiler does not narrow its 64 by itself. A
 * quotient of such integers is never so near a whole number that a double rounds it there. */
INLINE uint32_t short_op(cv_vector_op op, cv_dtype dtype, int32_t a, int32_t b) {
    bool is_signed = DTYPE(dtype) & SIGNED_DTYPES;
    uint32_t bits = (uint32_t)dtype_bits(dtype), sign = is_signed ? 1U << (bits - 1) : 0;
    uint32_t x = (uint32_t)a, y = (uint32_t)b;
    if (op == CV_SHIFT_LEFT)
        return (((x << (y & 31) & ones_if(y < bits)) & ~sign) | (x & sign)) & ones_if(y <= bits);
    if (op == CV_SHIFT_RIGHT)
        return is_signed ? (uint32_t)(a >> (y < 31 ? y : 31)) : x >> (y & 31) & ones_if(y < bits);
    if (bits == 16) return (uint32_t)(int32_t)((float)a / (float)(b | !b)) | ones_if(!b);
    bool as_is = !b | (b == (is_signed ? -1 : 1)); /* then the quotient may not fit an int32 */
    uint32_t divisor = word_if(as_is, 2, y);
    double quotient = is_signed ? (double)a / (int32_t)divisor : (double)x / divisor;
    return word_if(as_is, is_signed ? -x : x, (uint32_t)(int32_t)quotient) | ones_if(!b);
}

INLINE uint64_t lane_op(cv_vector_op op, cv_dtype dtype, int64_t a, int64_t b, int64_t dst) {
    if (dtype_bits(dtype) <= 32 && (op == CV_DIV || op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT))
        return short_op(op, dtype, (int32_t)a, (int32_t)b);
    return whole_op(op, dtype, a, b, dst);
}

#define DEFINE_WHOLE(op, DT, type)                                                                 \
    static void op##_##DT(uint8_t *dst, const uint8_t *a, const uint8_t *b) {                      \
        EACH_LANE (type)                                                                           \
            PUT(type##_t, dst, i,                                                                  \
                lane_op(CV_##op, CV_##DT, (int64_t)IN(type, a)[i], (int64_t)IN(type, b)[i],        \
                        (int64_t)IN(type, dst)[i]));                                               \
    }
WHOLE_ROUTINES(DEFINE_WHOLE)

/* Most quotients of 64 bits are of counts and indices. Those fit in 31, and need no lane by itself.
 */
INLINE void divide_longs(uint8_t *dst, const uint8_t *a, const uint8_t *b, RegisterRoutine *any) {
    uint64_t all = 0;
    for (size_t i = 0; i < LANES(uint64); i++) all |= IN(uint64, a)[i] | IN(uint64, b)[i];
    if (all > INT32_MAX) return any(dst, a, b);
    EACH_LANE (int64) OUT(int64, dst)
    [i] = (int32_t)short_op(CV_DIV, CV_INT32, (int32_t)IN(int64, a)[i], (int32_t)IN(int64, b)[i]);
}

REGISTER_ROUTINE(divide_INT64) { divide_longs(dst, a, b, DIV_INT64); }
REGISTER_ROUTINE(divide_UINT64) { divide_longs(dst, a, b, DIV_UINT64); }

static void high_product_INT32(uint8_t *dst, const uint8_t *a, const uint8_t *b) {
    EACH_LANE (int32) PUT(int32_t, dst, i, (int64_t)IN(int32, a)[i] * IN(int32, b)[i] >> 32);
}

static void high_product_UINT32(uint8_t *dst, const uint8_t *a, const uint8_t *b) {
    EACH_LANE (uint32) PUT(uint32_t, dst, i, (uint64_t)IN(uint32, a)[i] * IN(uint32, b)[i] >> 32);
}

static void carry(uint8_t *dst, uint8_t *carries, const uint8_t *a, const uint8_t *b,
                  uint32_t flip) {
    EACH_LANE (uint32) {
        uint32_t x = IN(uint32, a)[i], y = IN(uint32, b)[i] ^ flip;
        uint32_t sum = x + y + (IN(uint32, carries)[i] & 1);
        OUT(uint32, dst)[i] = sum;
        OUT(int32, carries)[i] = (int32_t)((x & y) | ((x | y) & ~sum)) >> 31;
    }
}

/* A whole number up to 2048 is the top of its float, with the exponent's bias made a half's. */
#define WHOLE_HALF(n) (float_bits((float)(n)*0x1p-112F) >> 13)
/* clang-format off */
#define NUMBERED_TYPES(X)                                                                          \
    X(INT8, int8, int8_t, ) X(INT16, int16, int16_t, ) X(INT32, int32, int32_t, )                  \
    X(INT64, int64, int64_t, ) X(HALF, uint16, int32_t, WHOLE_HALF) X(FLOAT, float_lane, int32_t, )
/* clang-format on */
#define DEFINE_NUMBERS(DT, type, counter, make)                                                    \
    static void number_##DT(uint8_t *dst, bool falling) {                                          \
        counter flip = (counter)(falling ? LANES(type) - 1 : 0);                                   \
        EACH_LANE (type) PUT(type##_t, dst, i, make((counter)((counter)i ^ flip)));                \
    }
NUMBERED_TYPES(DEFINE_NUMBERS)

/* Only the sign changes, even of a NaN. */
REGISTER_ROUTINE(NEG_HALF) {
    EACH_LANE (uint16) OUT(uint16, dst)[i] = IN(uint16, a)[i] ^ 0x8000;
}
REGISTER_ROUTINE(NEG_FLOAT) {
    EACH_LANE (uint32) OUT(uint32, dst)[i] = IN(uint32, a)[i] ^ 0x80000000;
}

/* ---- Casts ---- */

REGISTER_ROUTINE(floats_to_e4m3) {
    EACH_LANE (uint32) OUT(uint32, dst)[i] = float_to_fp8(IN(float_lane, a)[i], CV_E4M3);
}
REGISTER_ROUTINE(floats_to_e5m2) {
    EACH_LANE (uint32) OUT(uint32, dst)[i] = float_to_fp8(IN(float_lane, a)[i], CV_E5M2);
}

/* ---- Relations ---- */

#define RELATE(type, bits, relation, sign)                                                         \
    case relation:                                                                                 \
        EACH_LANE (type) OUT(bits, dst)[i] = -(bits##_t)(IN(type, a)[i] sign IN(type, b)[i]);      \
        break;
#define DEFINE_RELATION(DT, type, bits)                                                            \
    static void relate_##DT(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_relation which) { \
        switch (which) {                                                                           \
            RELATE(type, bits, CV_LT, <)                                                           \
            RELATE(type, bits, CV_LE, <=)                                                          \
            RELATE(type, bits, CV_GT, >)                                                           \
            RELATE(type, bits, CV_GE, >=)                                                          \
            RELATE(type, bits, CV_EQ, ==)                                                          \
            RELATE(type, bits, CV_NE, !=)                                                          \
        }                                                                                          \
    }
RELATED_TYPES(DEFINE_RELATION)

/* A 16-bit real as an integer in the same order, with the two zeros equal. */
INLINE int16_t rank_of(int16_t bits) { return (int16_t)(bits < 0 ? -(bits & 0x7FFF) : bits); }

INLINE void relate_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_relation relation,
                         int16_t infinity) {
    int16_t ranks[2][REGISTER_BYTES / 2];
    EACH_LANE (int16) {
        ranks[0][i] = rank_of(IN(int16, a)[i]);
        ranks[1][i] = rank_of(IN(int16, b)[i]);
    }
    relate_INT16(dst, (const uint8_t *)ranks[0], (const uint8_t *)ranks[1], relation);
    uint16_t unordered = relation == CV_NE ? UINT16_MAX : 0;
    EACH_LANE (int16) {
        bool nan =
            ((IN(int16, a)[i] & 0x7FFF) > infinity) | ((IN(int16, b)[i] & 0x7FFF) > infinity);
        uint16_t ordered = IN(uint16, dst)[i];
        OUT(uint16, dst)[i] = nan ? unordered : ordered;
    }
}

static void relate_HALF(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_relation relation) {
    relate_reals(dst, a, b, relation, 0x7C00);
}

static void relate_BF16(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_relation relation) {
    relate_reals(dst, a, b, relation, 0x7F80);
}

static inline void add_register_loops(RegisterRoutines *table) {
#define ENTER_WHOLE(op, DT, type) table->arithmetic[CV_##DT][CV_##op] = op##_##DT;
    WHOLE_ROUTINES(ENTER_WHOLE)
    table->arithmetic[CV_INT64][CV_DIV] = divide_INT64;
    table->arithmetic[CV_UINT64][CV_DIV] = divide_UINT64;
    table->arithmetic[CV_HALF][CV_NOT] = table->arithmetic[CV_FLOAT][CV_NOT] = NOT_UINT32;
#define ENTER_RELATION(DT, ...) table->relate[CV_##DT] = relate_##DT;
    RELATED_TYPES(ENTER_RELATION)
    ENTER_RELATION(HALF, )
    ENTER_RELATION(BF16, )
#define ENTER_NUMBERS(DT, ...) table->number[CV_##DT] = number_##DT;
    NUMBERED_TYPES(ENTER_NUMBERS)
    table->arithmetic[CV_HALF][CV_NEG] = NEG_HALF;
    table->arithmetic[CV_FLOAT][CV_NEG] = NEG_FLOAT;
    table->high_product[CV_INT32] = high_product_INT32;
    table->high_product[CV_UINT32] = high_product_UINT32;
    table->carry = carry;
    table->casts[CV_E4M3][CV_FLOAT] = floats_to_e4m3;
    table->casts[CV_E5M2][CV_FLOAT] = floats_to_e5m2;
    add_register_moves(table);
    add_register_folds(table);
}

/* The operations on reals that a5 has, for each folder to define in its own way. */
/* clang-format off */
#define BF16_OPS(X, type) X(ADD, type) X(SUB, type) X(MUL, type) X(MAX, type) X(MIN, type)
#define FUSED_OPS(X, type) X(MUL_ADD_DST, type) X(MUL_DST_ADD, type)
#define FLUSHING_OPS(X, type)                                                                      \
    X(DIV, type) X(EXP, type) X(SQRT, type) X(LN, type) X(LOG2, type) X(LOG10, type)
#define REGISTER_REAL_OPS(X, type)                                                                 \
    BF16_OPS(X, type) FLUSHING_OPS(X, type) X(LEAKY_RELU, type) X(ABS, type)                       \
    X(RELU, type) X(ABS_SUB, type) FUSED_OPS(X, type)
#define REAL_ROUTINES(X)                                                                           \
    BF16_OPS(X, BF16) REGISTER_REAL_OPS(X, HALF) REGISTER_REAL_OPS(X, FLOAT) X(EXP_SUB, FLOAT)
#define FLUSHING_ROUTINES(X) FLUSHING_OPS(X, HALF) FLUSHING_OPS(X, FLOAT) X(EXP_SUB, FLOAT)
/* clang-format on */

/* Exact for any values, and slow. */
void portable_fuse_bf16(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op);

/* These need the including file's run_reals(dst, a, b, op, dtype, flushes). */
#define DEFINE_REAL(op, type)                                                                      \
    static void op##_##type(uint8_t *dst, const uint8_t *a, const uint8_t *b) {                    \
        run_reals(dst, a, b, CV_##op, CV_##type, false);                                           \
    }
#define DEFINE_FLUSHING(op, type)                                                                  \
    static void FLUSHING_##op##_##type(uint8_t *dst, const uint8_t *a, const uint8_t *b) {         \
        run_reals(dst, a, b, CV_##op, CV_##type, true);                                            \
    }
#define ENTER_REAL(op, type) table->arithmetic[CV_##type][CV_##op] = op##_##type;
#define ENTER_FLUSHING(op, type) table->flushing[CV_##type][CV_##op] = FLUSHING_##op##_##type;

/* The routines of masks and the shortcuts for floats, which the including file has by these names.
 */
#define ENTER_MASKS_AND_SHORTCUTS()                                                                \
    table->signs = signs;                                                                          \
    table->blend = blend;                                                                          \
    table->casts[CV_HALF][CV_FLOAT] = floats_to_halves;                                            \
    table->casts[CV_BF16][CV_FLOAT] = floats_to_bf16;                                              \
    table->casts[CV_FLOAT][CV_HALF] = halves_to_floats;                                            \
    table->casts[CV_FLOAT][CV_BF16] = bf16_to_floats;                                              \
    table->reduce[CV_FLOAT][CV_PER_REPEAT][CV_REDUCE_SUM] = sum_of_floats;                         \
    table->reduce[CV_FLOAT][CV_PER_REPEAT][CV_REDUCE_MAX] = max_of_floats;                         \
    table->reduce[CV_FLOAT][CV_PER_REPEAT][CV_REDUCE_MIN] = min_of_floats

#endif
