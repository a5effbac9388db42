/* The mathematics of a5's SIMT threads, where the manual's results are not the C library's. */
#ifndef CUBEVEC_SIMT_MATHS_H
#define CUBEVEC_SIMT_MATHS_H

#include <cubevec/cubevec.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each is named after its function of floats. In a thread it gives the chip's result, and anywhere
 * else the C library's, so that one source can hold a kernel and its reference. */

/* These take and give zero for a subnormal. */
CV_API float cv_expf(float x);
CV_API float cv_exp2f(float x);
CV_API float cv_exp10f(float x);
CV_API float cv_expm1f(float x);
CV_API float cv_powf(float x, float y);
CV_API float cv_sqrtf(float x);
/* These divide, so two subnormals give a NaN. */
CV_API float cv_atan2f(float y, float x);
CV_API float cv_hypotf(float x, float y);
/* -0 is below +0. */
CV_API float cv_fmaxf(float x, float y);
CV_API float cv_fminf(float x, float y);
/* The sign is that of a comparison: minus for a NaN, and plus for -0. */
CV_API float cv_copysignf(float x, float y);
/* A negative order gives a NaN. */
CV_API float cv_jnf(int order, float x);
CV_API float cv_ynf(int order, float x);
/* The lowest int for 0 or a NaN. */
CV_API int cv_ilogbf(float x);
/* These saturate, and take a NaN as 0. */
CV_API long long cv_llrintf(float x);
CV_API long long cv_llroundf(float x);

/* What a thread's logarithm or square root of a half takes its operand as: 0 for a subnormal. */
CV_API float cv_half_operand(float x);

/* As cv_to_bits, but past the format's range it gives the limit, and for a NaN 0. */
CV_API uint32_t cv_to_saturated_bits(cv_dtype dtype, float value);

#ifdef __cplusplus
}
#endif
#endif
