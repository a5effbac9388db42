/* The short vectors of SIMT code, and their conversions. */
#ifndef CUBEVEC_ASCENDC_SIMT_SHORT_VECTORS_H
#define CUBEVEC_ASCENDC_SIMT_SHORT_VECTORS_H

#include "../prelude.h"

#include <cubevec/simt_maths.h>

namespace cubevec {

/* Code casts any array to these, so each is aligned only as its elements are. A cast keeps the
 * bits. */
template <class T, int count> struct Short;
#define CUBEVEC_SHORT(count, ...)                                                                  \
    template <class T> struct Short<T, count> {                                                    \
        T __VA_ARGS__;                                                                             \
        template <class U> explicit operator Short<U, count>() const {                             \
            return __builtin_bit_cast(Short<U, count>, *this);                                     \
        }                                                                                          \
    };
CUBEVEC_SHORT(1, x)
CUBEVEC_SHORT(2, x, y)
CUBEVEC_SHORT(3, x, y, z)
CUBEVEC_SHORT(4, x, y, z, w)
#undef CUBEVEC_SHORT

#define CUBEVEC_EACH(op)                                                                           \
    template <class T, int n>                                                                      \
    CUBEVEC_INLINE Short<T, n> operator op(Short<T, n> a, Short<T, n> b) {                         \
        a.x = a.x op b.x;                                                                          \
        if constexpr (n > 1) a.y = a.y op b.y;                                                     \
        if constexpr (n > 2) a.z = a.z op b.z;                                                     \
        if constexpr (n > 3) a.w = a.w op b.w;                                                     \
        return a;                                                                                  \
    }
CUBEVEC_EACH(+)
CUBEVEC_EACH(-)
CUBEVEC_EACH(*)
CUBEVEC_EACH(/)
#undef CUBEVEC_EACH

} // namespace cubevec

#define CUBEVEC_PAIR(name, T)                                                                      \
    using name = cubevec::Short<T, 2>;                                                             \
    constexpr name make_##name(T x, T y) { return {x, y}; }
#define CUBEVEC_SHORT(name, T)                                                                     \
    CUBEVEC_PAIR(name##2, T)                                                                       \
    using name##1 = cubevec::Short<T, 1>;                                                          \
    using name##3 = cubevec::Short<T, 3>;                                                          \
    using name##4 = cubevec::Short<T, 4>;                                                          \
    constexpr name##1 make_##name##1(T x) { return {x}; }                                          \
    constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                          \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CUBEVEC_SHORT(char, signed char)
CUBEVEC_SHORT(uchar, unsigned char)
CUBEVEC_SHORT(short, short)
CUBEVEC_SHORT(ushort, unsigned short)
CUBEVEC_SHORT(int, int)
CUBEVEC_SHORT(uint, unsigned)
CUBEVEC_SHORT(long, long)
CUBEVEC_SHORT(ulong, unsigned long)
CUBEVEC_SHORT(longlong, long long)
CUBEVEC_SHORT(ulonglong, unsigned long long)
CUBEVEC_SHORT(float, float)
CUBEVEC_PAIR(half2, half)
CUBEVEC_PAIR(bfloat162, bfloat16_t)
#undef CUBEVEC_SHORT
#undef CUBEVEC_PAIR

using bfloat16x2_t = bfloat162;
using float8_e4m3x2_t = cubevec::Short<float8_e4m3_t, 2>;
using float8_e5m2x2_t = cubevec::Short<float8_e5m2_t, 2>;

/* ---- Conversions ---- */

inline float __half2float(half x) { return x; }
inline half __float2half(float x) { return x; }
inline half __float2half_rn(float x) { return x; }
inline float __bfloat162float(bfloat16_t x) { return x; }
inline bfloat16_t __float2bfloat16(float x) { return x; }
inline bfloat16_t __float2bfloat16_rn(float x) { return x; }
inline float2 __half22float2(half2 v) { return {v.x, v.y}; }
inline float2 __bfloat1622float2(bfloat16x2_t v) { return {v.x, v.y}; }
inline float2 __e4m3x22float2(float8_e4m3x2_t v) { return {v.x, v.y}; }
inline float2 __e5m2x22float2(float8_e5m2x2_t v) { return {v.x, v.y}; }
inline half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
inline bfloat16x2_t __float22bfloat162_rn(float2 v) { return {v.x, v.y}; }

using __asc_fp8x2_storage_t = uint16_t;
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };

inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 v, __asc_saturation_t saturation,
                                                       __asc_fp8_interpretation_t format) {
    const auto code = [=](float x) -> uint32_t {
        if (saturation) return cv_to_fp8_bits_(format == __ASC_E4M3 ? CV_E4M3 : CV_E5M2, x);
        return format == __ASC_E4M3 ? float8_e4m3_t(x).bits : float8_e5m2_t(x).bits;
    };
    return static_cast<uint16_t>(code(v.x) | code(v.y) << 8);
}

#endif
