#include "numeric/real.h"

#include <math.h>

float real_exp(float x) {
    static const float series[] = EXP_SERIES;
    if (is_nan(x)) return x;
    if (x < EXP_LOWEST) return 0;
    if (x > EXP_HIGHEST) x = EXP_HIGHEST;
    float n = fmaf(x, EXP_LOG2_E, EXP_ROUNDER) - EXP_ROUNDER;
    float r = fmaf(n, -EXP_LN2_LOW, fmaf(n, -EXP_LN2_HIGH, x));
    float tail = series[0];
    for (int i = 1; i < 6; i++) tail = fmaf(tail, r, series[i]);
    float power = fmaf(tail, r * r, r) + 1;
    int32_t first = (int32_t)n >> 1;
    int32_t second = (int32_t)n - first;
    return power * bits_float((uint32_t)(first + 127) << 23) *
           bits_float((uint32_t)(second + 127) << 23);
}

/* ln(2^e m) = e ln 2 + 2 atanh((m - 1) / (m + 1)), in double, with m between sqrt(1/2) and sqrt(2).
 */
float real_log(float x, double factor) {
    if (x == 0) return -INFINITY;
    if (!(x > 0)) return NAN;
    if (x == INFINITY) return x;
    int e;
    double m = frexpf(x, &e);
    if (m < M_SQRT1_2) {
        m *= 2;
        e--;
    }
    double s = (m - 1) / (m + 1);
    double z = s * s;
    static const double series[] = LOG_SERIES;
    double sum = series[0];
    for (int i = 1; i < 7; i++) sum = sum * z + series[i];
    return (float)((e * M_LN2 + 2 * s * sum) * factor);
}
