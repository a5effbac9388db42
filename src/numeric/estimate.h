/* The 8-bit estimates of 1 / x and 1 / sqrt x, bit for bit those of Arm's FRECPE and FRSQRTE.
 *
 * The leading bits of the fraction pick an interval. The estimate is the function of its middle,
 * rounded to 8 fraction bits. That of a half is that of the same float, which a half holds exactly
 * unless it overflows.
 */
#ifndef NUMERIC_ESTIMATE_H
#define NUMERIC_ESTIMATE_H

#include "numeric/real.h"

#include <math.h>

/* The last place that counts in a float's bits. */
enum { RECIPROCAL_STEP = 1 << 15, RSQRT_STEP = 1 << 16, ESTIMATE_STEP = 1 << 15 };

/* Takes subnormal sources and results into the normal range, where the bits lie as expected. */
#define ESTIMATE_SCALE 0x1p24F
#define ESTIMATE_SCALE_ROOT 0x1p12F

static inline float interval_middle(float x, uint32_t step) {
    return bits_float((float_bits(x) & -step) | step / 2);
}

static inline float to_8_bits(float x) {
    return bits_float((float_bits(x) + ESTIMATE_STEP / 2) & -(uint32_t)ESTIMATE_STEP);
}

/* With no branch, so that a loop of estimates can be vectorised. */
static inline float float_if(bool condition, float yes, float no) {
    uint32_t mask = -(uint32_t)condition;
    return bits_float((float_bits(yes) & mask) | (float_bits(no) & ~mask));
}

/* Whether these bits are of a finite number above zero. */
static inline bool has_interval(uint32_t bits) { return bits - 1 < float_bits(INFINITY) - 1; }

static inline float reciprocal_estimate(float x) {
    uint32_t size = float_bits(x) & INT32_MAX;
    float scale = float_if(size < float_bits(1), ESTIMATE_SCALE, 1 / ESTIMATE_SCALE);
    float y = 1 / float_if(has_interval(size), interval_middle(x * scale, RECIPROCAL_STEP), x);
    return float_if(has_interval(size), to_8_bits(y) * scale, y);
}

static inline float rsqrt_estimate(float x) {
    uint32_t bits = float_bits(x);
    float root = float_if(bits < float_bits(1), ESTIMATE_SCALE_ROOT, 1);
    float middle = interval_middle(x * (root * root), RSQRT_STEP);
    float y = 1 / sqrtf(float_if(has_interval(bits), middle, x));
    return float_if(has_interval(bits), to_8_bits(y) * root, y);
}

#endif
