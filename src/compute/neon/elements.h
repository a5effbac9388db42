/* portable/elements.h, four floats at a time. */
#ifndef COMPUTE_NEON_ELEMENTS_H
#define COMPUTE_NEON_ELEMENTS_H

#include "compute/neon/vectors.h"

/* real_log of positive, finite values, step for step. */
INLINE float32x2_t log_pair(float32x2_t x, double factor) {
    static const double series[] = LOG_SERIES;
    int64x2_t bits = (int64x2_t)vcvt_f64_f32(x);
    /* The exponent that leaves m between sqrt(1/2) and sqrt(2). */
    int64x2_t e = (bits - (int64x2_t)vdupq_n_f64(M_SQRT1_2)) >> 52;
    float64x2_t m = (float64x2_t)((uint64x2_t)bits - ((uint64x2_t)e << 52));
    float64x2_t s = (m - 1) / (m + 1);
    float64x2_t z = s * s;
    float64x2_t sum = vdupq_n_f64(series[0]);
    UNROLLED for (int i = 1; i < 7; i++) sum = sum * z + series[i];
    return vcvt_f32_f64((vcvtq_f64_s64(e) * M_LN2 + 2 * s * sum) * factor);
}

static Floats log_lanes(Floats x, double factor) {
    Floats size = vabsq_f32(x);
    Floats y =
        vcombine_f32(log_pair(vget_low_f32(size), factor), log_pair(vget_high_f32(size), factor));
    y = choose(vceqq_f32(x, splat(INFINITY)), x, y);
    y = choose(vceqzq_f32(x), splat(-INFINITY), y);
    return choose(vcgezq_f32(x), y, splat(NAN));
}

INLINE Floats product4(Floats a, Floats b, bool half) {
    return half ? round_to_half(a * b) : a * b;
}

INLINE Floats real_op4(cv_vector_op op, Floats a, Floats b, Floats dst, bool half) {
    switch (op) {
    case CV_MUL_ADD_DST: return product4(a, b, half) + dst;
    case CV_MUL_DST_ADD: return product4(a, dst, half) + b;
    case CV_LEAKY_RELU: return choose(vcltzq_s32((int32x4_t)a), a * b, a);
    case CV_LN: return log_lanes(a, 1);
    case CV_LOG2: return log_lanes(a, M_LOG2E);
    case CV_LOG10: return log_lanes(a, M_LOG10E);
    case CV_ABS_SUB: return vabdq_f32(a, b);
    case CV_SQRT: return vsqrtq_f32(a);
    case CV_RSQRT: return vrsqrteq_f32(a);
    case CV_RECIPROCAL: return vrecpeq_f32(a);
    case CV_ABS: return vabsq_f32(a);
    default: return plain_op(op, a, b);
    }
}

#endif
