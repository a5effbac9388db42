/* What each operation does to one element, in memory or in a register. */
#ifndef COMPUTE_PORTABLE_ELEMENTS_H
#define COMPUTE_PORTABLE_ELEMENTS_H

#include "compute/portable/portable.h"
#include "numeric/estimate.h"
#include "numeric/real.h"

#include <math.h>

INLINE float smallest_normal(cv_dtype dtype) { return dtype == CV_HALF ? 0x1p-14F : 0x1p-126F; }

/* A multiply-add in memory is no more exact than its two steps. */
INLINE float product(float a, float b, bool half) {
    return half ? half_to_float(float_to_half(a * b)) : a * b;
}

INLINE float real_op(cv_vector_op op, float a, float b, float dst, bool half) {
    switch (op) {
    case CV_ADD: return a + b;
    case CV_SUB: return a - b;
    case CV_MUL: return a * b;
    case CV_DIV: return a / b;
    case CV_MAX: return real_max(a, b);
    case CV_MIN: return real_min(a, b);
    case CV_ADD_RELU: return real_max(a + b, 0);
    case CV_SUB_RELU: return real_max(a - b, 0);
    case CV_MUL_ADD_DST: return product(a, b, half) + dst;
    case CV_MUL_DST_ADD: return product(a, dst, half) + b;
    case CV_LEAKY_RELU: return signbit(a) ? a * b : a;
    case CV_EXP: return real_exp(a);
    case CV_LN: return real_log(a, 1);
    case CV_LOG2: return real_log(a, M_LOG2E);
    case CV_LOG10: return real_log(a, M_LOG10E);
    case CV_EXP_SUB: return real_exp(a - b);
    case CV_ABS_SUB: return fabsf(a - b);
    case CV_NEG: return -a;
    case CV_SQRT: return sqrtf(a);
    case CV_RSQRT: return rsqrt_estimate(a);
    case CV_RECIPROCAL: return reciprocal_estimate(a);
    case CV_ABS: return fabsf(a);
    default: return real_max(a, 0);
    }
}

/* The operations on half and float in memory. */
/* clang-format off */
#define LANEWISE_REAL_OPS(X, type)                                                                 \
    X(ADD, type) X(SUB, type) X(MUL, type) X(DIV, type) X(MAX, type) X(MIN, type)                  \
    X(ADD_RELU, type) X(SUB_RELU, type) X(MUL_ADD_DST, type) X(MUL_DST_ADD, type)                  \
    X(LEAKY_RELU, type) X(EXP, type) X(LN, type) X(SQRT, type) X(RSQRT, type)                      \
    X(RECIPROCAL, type) X(ABS, type) X(RELU, type)
/* And those on integers. */
#define LANEWISE_SIGNED_OPS(X, type)                                                               \
    X(ADD, type) X(SUB, type) X(MUL, type) X(MAX, type) X(MIN, type)
#define LANEWISE_LOGIC_OPS(X, type) X(AND, type) X(OR, type) X(NOT, type)
#define LANEWISE_SHIFTS(X, type) X(SHIFT_LEFT, type) X(SHIFT_RIGHT, type)
#define LANEWISE_WHOLE_ROUTINES(X)                                                                 \
    LANEWISE_SIGNED_OPS(X, INT16) LANEWISE_SIGNED_OPS(X, INT32) X(ADD_RELU, INT16)                 \
    X(SUB_RELU, INT16) X(RELU, INT32) LANEWISE_LOGIC_OPS(X, INT16) LANEWISE_LOGIC_OPS(X, UINT16)   \
    LANEWISE_SHIFTS(X, INT16) LANEWISE_SHIFTS(X, UINT16) LANEWISE_SHIFTS(X, INT32)                 \
    LANEWISE_SHIFTS(X, UINT32)
/* clang-format on */

/* A division by zero gives all ones. */
INLINE uint64_t whole_quotient(int64_t a, int64_t b, bool is_signed) {
    if (!b) return UINT64_MAX;
    if (!is_signed) return (uint64_t)a / (uint64_t)b;
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

/* The operands are widened by their sign, and the result wraps to the type. */
INLINE uint64_t whole_op(cv_vector_op op, cv_dtype dtype, int64_t a, int64_t b, int64_t dst) {
    bool is_signed = DTYPE(dtype) & SIGNED_DTYPES;
    uint64_t bits = (uint64_t)dtype_bits(dtype);
    uint64_t sign = 1ULL << (bits - 1);
    uint64_t x = (uint64_t)a;
    uint64_t y = (uint64_t)b;
    bool less = dtype == CV_UINT64 ? x < y : a < b;
    switch (op) {
    case CV_ADD: return x + y;
    case CV_SUB: return x - y;
    case CV_MUL: return x * y;
    case CV_DIV: return whole_quotient(a, b, is_signed);
    case CV_MAX: return less ? y : x;
    case CV_MIN: return less ? x : y;
    case CV_AND: return x & y;
    case CV_OR: return x | y;
    case CV_XOR: return x ^ y;
    case CV_ADD_RELU: return (x + y) & sign ? 0 : x + y;
    case CV_SUB_RELU: return (x - y) & sign ? 0 : x - y;
    case CV_MUL_ADD_DST: return x * y + (uint64_t)dst;

    case CV_SHIFT_LEFT: /* the chip keeps a sign bit where it is */
        if (y > bits) return 0;
        return is_signed ? (x << y / 2 << (y + 1) / 2 & (sign - 1)) | (x & sign)
                         : x << y / 2 << (y + 1) / 2;
    case CV_SHIFT_RIGHT:
        return is_signed ? (uint64_t)(a >> (y < bits ? y : bits - 1)) : y < bits ? x >> y : 0;
    case CV_ABS: return a < 0 ? -x : x;
    case CV_ABS_SUB: return (x - y) & sign ? y - x : x - y;
    case CV_NEG: return -x;
    case CV_RELU: return a > 0 ? x : 0;
    case CV_NOT: return ~x;
    default: return x;
    }
}

/* To e4m3 or e5m2, nearest-even, with no branch. It agrees with convert_value on every input. */
INLINE uint32_t float_to_fp8(float value, cv_dtype to) {
    bool e4m3 = to == CV_E4M3;
    int32_t dropped = e4m3 ? 20 : 21;
    int32_t smallest = (127 - (e4m3 ? 6 : 14)) << 23;
    int32_t beyond =
        (int32_t)float_bits(e4m3 ? 480 : 65536); /* the value that its code would have */
    int32_t whole_size = (int32_t)(float_bits(value) & INT32_MAX);
    int32_t size = whole_size < beyond ? whole_size : beyond;
    int32_t binade = (size > smallest ? size : smallest) & 0x7F800000;
    /* Adding this leaves the count of the binade's units in the low bits. */
    uint32_t counter = (uint32_t)(binade + (dropped << 23));
    uint32_t units = float_bits(bits_float((uint32_t)size) + bits_float(counter)) - counter;
    int32_t payload = e4m3 ? 0 : -(whole_size > 0x7F800000) & (2 | (whole_size >> 21 & 1));
    return (float_bits(value) >> 24 & 0x80) | (uint32_t)payload |
           (units + (uint32_t)((binade - smallest) >> dropped));
}

#endif
