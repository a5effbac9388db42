/* The register routines that each CPU's folder writes in its own way. */
#include "compute/portable/loops.h"

INLINE float lane_value(const uint8_t *lanes, cv_dtype dtype, size_t i) {
    if (dtype == CV_FLOAT) return IN(float_lane, lanes)[i];
    return (dtype == CV_HALF ? half_to_float : bf16_to_float)(IN(uint16, lanes)[i]);
}

/* a * b + c, rounded once. For the 16-bit types the product is exact in double, and the sum is
 * rounded to odd there, which the last rounding cannot tell from the exact sum. */
INLINE float fused(float a, float b, float c, cv_dtype dtype) {
    if (dtype == CV_FLOAT) return fmaf(a, b, c);
    double p = (double)a * b;
    double sum = p + c;
    double part = sum - p;
    double lost = (p - (sum - part)) + (c - part);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if ((lost < 0 || lost > 0) && !(bits & 1)) sum = nextafter(sum, copysign(INFINITY, lost));
    value_from_double(dtype, sum, &bits);
    return (dtype == CV_HALF ? half_to_float : bf16_to_float)((uint16_t)bits);
}

INLINE float register_op(cv_vector_op op, cv_dtype dtype, float a, float b, float dst) {
    if (op == CV_MUL_ADD_DST) return fused(a, b, dst, dtype);
    if (op == CV_MUL_DST_ADD) return fused(a, dst, b, dtype);
    return real_op(op, a, b, dst, false);
}

INLINE float flushed(float x, cv_dtype dtype) {
    return fabsf(x) < smallest_normal(dtype) ? copysignf(0, x) : x;
}

INLINE void run_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                      cv_dtype dtype, bool flushes) {
    for (size_t i = 0; i < REGISTER_BYTES / (size_t)dtype_bytes(dtype); i++) {
        float x = lane_value(a, dtype, i);
        float y = lane_value(b, dtype, i);
        if (flushes) x = flushed(x, dtype), y = flushed(y, dtype);
        x = canonical(register_op(op, dtype, x, y, lane_value(dst, dtype, i)));
        if (flushes) x = flushed(dtype == CV_HALF ? half_to_float(float_to_half(x)) : x, dtype);
        if (dtype == CV_FLOAT)
            OUT(float_lane, dst)[i] = x;
        else
            OUT(uint16, dst)[i] = dtype == CV_HALF ? float_to_half(x) : float_to_bf16(x);
    }
}

REAL_ROUTINES(DEFINE_REAL)
FLUSHING_ROUTINES(DEFINE_FLUSHING)
FUSED_OPS(DEFINE_REAL, BF16)

void portable_fuse_bf16(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op) {
    (op == CV_MUL_ADD_DST ? MUL_ADD_DST_BF16 : MUL_DST_ADD_BF16)(dst, a, b);
}

/* A tree of adjacent pairs, rounded to the type at each level. */
INLINE void sum_reals(uint8_t *dst, const uint8_t *a, cv_dtype dtype, cv_reduce_scope scope) {
    float values[LANES(uint16)];
    int64_t count = REGISTER_BYTES / dtype_bytes(dtype);
    int64_t results = scope == CV_PER_REPEAT  ? 1
                      : scope == CV_PER_BLOCK ? REPEAT_BLOCKS
                                              : count / 2;
    for (int64_t i = 0; i < count; i++) values[i] = lane_value(a, dtype, (size_t)i);
    while (count > results)
        portable_fold_pairs(values, values, count /= 2, CV_REDUCE_SUM, dtype == CV_HALF);
    fill(dst, 0);
    for (int64_t i = 0; i < results; i++)
        element_put(dst, dtype, i,
                    dtype == CV_HALF ? float_to_half(values[i]) : float_bits(values[i]));
}

REAL_SUMS(DEFINE_REAL_SUM)

#define EACH_BYTE 0x0101010101010101ULL

static void signs(uint64_t bits[MASK_WORDS], const uint8_t *src) {
    EACH_LANE (uint64) OUT(uint8, bits)
    [i] = (uint8_t)((IN(uint64, src)[i] >> 7 & EACH_BYTE) * 0x0102040810204080 >> 56);
}

static void blend(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b) {
    EACH_LANE (uint64) {
        uint64_t own = IN(uint8, bits)[i] * EACH_BYTE & 0x8040201008040201;
        uint64_t chosen = ((own + 0x7F * EACH_BYTE) >> 7 & EACH_BYTE) * 0xFF;
        OUT(uint64, dst)[i] = (IN(uint64, a)[i] & chosen) | (IN(uint64, b)[i] & ~chosen);
    }
}

void portable_add_registers(RegisterRoutines *table) {
    add_register_loops(table);
    REAL_ROUTINES(ENTER_REAL)
    FLUSHING_ROUTINES(ENTER_FLUSHING)
    FUSED_OPS(ENTER_REAL, BF16)
    table->signs = signs;
    table->blend = blend;
    REAL_SUMS(ENTER_REAL_SUM)
}
