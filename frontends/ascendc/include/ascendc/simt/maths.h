/* The mathematics of SIMT code. Most of it is the C library's. Where the chip's results differ, the
 * rewriter sends a call in device code to the function here, and so to cubevec/simt_maths.h. */
#ifndef CUBEVEC_ASCENDC_SIMT_MATHS_H
#define CUBEVEC_ASCENDC_SIMT_MATHS_H

#include "../types.h"

#include <cubevec/simt_maths.h>

#include <math.h>

/* A constant cannot call the engine. Each is in std too, for a call that is spelled so. */
#define CUBEVEC_MATHS(name, engine)                                                                \
    template <class... Arguments>                                                                  \
    constexpr auto cubevec_maths_##name(Arguments... arguments)->decltype(::name(arguments...)) {  \
        return __builtin_is_constant_evaluated() ? ::name(arguments...) : engine(arguments...);    \
    }                                                                                              \
    namespace std {                                                                                \
    using ::cubevec_maths_##name;                                                                  \
    }
CUBEVEC_MATHS(expf, cv_expf)
CUBEVEC_MATHS(exp2f, cv_exp2f)
CUBEVEC_MATHS(exp10f, cv_exp10f)
CUBEVEC_MATHS(expm1f, cv_expm1f)
CUBEVEC_MATHS(powf, cv_powf)
CUBEVEC_MATHS(sqrtf, cv_sqrtf)
CUBEVEC_MATHS(atan2f, cv_atan2f)
CUBEVEC_MATHS(hypotf, cv_hypotf)
CUBEVEC_MATHS(fmaxf, cv_fmaxf)
CUBEVEC_MATHS(fminf, cv_fminf)
CUBEVEC_MATHS(copysignf, cv_copysignf)
CUBEVEC_MATHS(jnf, cv_jnf)
CUBEVEC_MATHS(ynf, cv_ynf)
CUBEVEC_MATHS(ilogbf, cv_ilogbf)
CUBEVEC_MATHS(lrintf, cv_llrintf)
CUBEVEC_MATHS(llrintf, cv_llrintf)
CUBEVEC_MATHS(lroundf, cv_llroundf)
CUBEVEC_MATHS(llroundf, cv_llroundf)
#undef CUBEVEC_MATHS

namespace cubevec::builtin {
template <class... None> float rsqrtf(float x, None...) { return 1 / cv_sqrtf(x); }
} // namespace cubevec::builtin

/* ---- Half and bf16, through float ---- */

#define CUBEVEC_HALF_BY(name, function)                                                            \
    template <cv_dtype f> cubevec::Real<f> h##name(cubevec::Real<f> x) { return function(x); }
#define CUBEVEC_HALF(name) CUBEVEC_HALF_BY(name, name##f)
/* The chip has these for half itself. */
#define CUBEVEC_OWN_HALF(name, function)                                                           \
    template <cv_dtype f> cubevec::Real<f> h##name(cubevec::Real<f> x) {                           \
        return function(f == CV_HALF ? cv_half_operand(x) : static_cast<float>(x));                \
    }
/* clang-format off */
CUBEVEC_OWN_HALF(sqrt, cv_sqrtf) CUBEVEC_OWN_HALF(rsqrt, rsqrtf) CUBEVEC_OWN_HALF(log, logf)
CUBEVEC_HALF_BY(exp, cv_expf) CUBEVEC_HALF_BY(exp2, cv_exp2f) CUBEVEC_HALF_BY(exp10, cv_exp10f)
CUBEVEC_HALF(log2) CUBEVEC_HALF(log10)
CUBEVEC_HALF(log1p) CUBEVEC_HALF(tanh) CUBEVEC_HALF(tan) CUBEVEC_HALF(sin) CUBEVEC_HALF(cos)
CUBEVEC_HALF(atan) CUBEVEC_HALF(erf) CUBEVEC_HALF(floor) CUBEVEC_HALF(ceil) CUBEVEC_HALF(fabs)
CUBEVEC_HALF(round) CUBEVEC_HALF(trunc) CUBEVEC_HALF(rint)
#undef CUBEVEC_HALF_BY
#undef CUBEVEC_HALF
#undef CUBEVEC_OWN_HALF
/* clang-format on */

#endif
