/* simt_maths.h: the C library's functions, with the chip's special cases around them. */
#include <cubevec/simt_maths.h>

#include "api/launch.h"
#include "numeric/real.h"
#include "simt/simt.h"

#include <float.h>
#include <limits.h>
#include <math.h>

static bool in_thread(void) {
    Core *core = current_core();
    return core && runtime_of(core) && runtime_of(core)->threads;
}

static bool is_subnormal(float x) { return x != 0 && fabsf(x) < FLT_MIN; }

static float flushed(float x) { return is_subnormal(x) && in_thread() ? copysignf(0, x) : x; }

float cv_expf(float x) { return flushed(expf(x)); }
float cv_exp2f(float x) { return flushed(exp2f(x)); }
float cv_exp10f(float x) { return flushed(exp10f(x)); }
float cv_expm1f(float x) { return is_subnormal(x) && in_thread() ? 0 : expm1f(x); }
float cv_powf(float x, float y) { return flushed(powf(flushed(x), flushed(y))); }
float cv_sqrtf(float x) { return sqrtf(flushed(x)); }

float cv_atan2f(float y, float x) {
    if (!is_subnormal(y) || x == 0 || !in_thread()) return atan2f(y, x);
    return is_subnormal(x) ? NAN : atan2f(flushed(y), x);
}

float cv_hypotf(float x, float y) {
    return is_subnormal(x) && is_subnormal(y) && in_thread() ? NAN : hypotf(x, y);
}

/* C lets either zero be the larger, so the chip's choice is right outside a thread too. */
float cv_fmaxf(float x, float y) { return is_nan(x) ? y : is_nan(y) ? x : real_max(x, y); }
float cv_fminf(float x, float y) { return is_nan(x) ? y : is_nan(y) ? x : real_min(x, y); }

float cv_copysignf(float x, float y) {
    return copysignf(x, !in_thread() ? y : y >= 0 ? 1.0F : -1.0F);
}

float cv_jnf(int order, float x) { return order < 0 && in_thread() ? NAN : jnf(order, x); }
float cv_ynf(int order, float x) { return order < 0 && in_thread() ? NAN : ynf(order, x); }

int cv_ilogbf(float x) { return (x == 0 || is_nan(x)) && in_thread() ? INT_MIN : ilogbf(x); }

/* C leaves the result open for a value that does not fit. */
static long long to_whole(float x, cv_round round) {
    return (long long)convert_value(CV_INT64, CV_FLOAT, float_bits(x), round);
}

long long cv_llrintf(float x) { return in_thread() ? to_whole(x, CV_ROUND_EVEN) : llrintf(x); }
long long cv_llroundf(float x) { return in_thread() ? to_whole(x, CV_ROUND_AWAY) : llroundf(x); }

float cv_half_operand(float x) { return fabsf(x) < 0x1p-14F && in_thread() ? copysignf(0, x) : x; }

uint32_t cv_to_saturated_bits(cv_dtype dtype, float value) {
    if (!dtype_is_valid(dtype) || dtype_is_integer(dtype) || dtype == CV_FLOAT)
        return cv_to_bits(dtype, value);
    cv_round round = dtype == CV_HIF8 ? CV_ROUND_AWAY : CV_ROUND_EVEN;
    return (uint32_t)cast_value(dtype, CV_FLOAT, float_bits(value), round, CV_OVERFLOW_SATURATE);
}
