/* The element types, and how every other header reaches the engine. */
#ifndef CUBEVEC_ASCENDC_TYPES_H
#define CUBEVEC_ASCENDC_TYPES_H

#include "site.h"

#include <cubevec/ascendc.h>
#include <cubevec/queues.h>
#include <cubevec/references.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdlib.h> /* so that abs takes real numbers too */
#include <type_traits>

namespace cubevec {

/* Brings the caller's line to a function that ends in a pack. */
template <class T> struct AtSite {
    AtSite(const T &given, Site where = {}) : value(given), at(where) {}
    const T &value;
    Site at;
};

template <class T> struct Identity { using type = T; };
/* A parameter of this type takes no part in deduction. */
template <class T> using Same = typename Identity<T>::type;

template <size_t bytes>
using Unsigned = std::conditional_t<
    bytes == 1, uint8_t,
    std::conditional_t<bytes == 2, uint16_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>>;

template <class T> CUBEVEC_INLINE uint64_t bits_of(const T &value) {
    return __builtin_bit_cast(Unsigned<sizeof(T)>, value);
}
template <class T> T from_bits(uint64_t bits) {
    return __builtin_bit_cast(T, static_cast<Unsigned<sizeof(T)>>(bits));
}

/* The engine has these two rules too, but a constant cannot call it. The first rounds to nearest,
 * ties to even, in a format of so many bits that has infinities. */
constexpr uint16_t narrowed(double value, int width, int fraction_bits) {
    const uint64_t bits = __builtin_bit_cast(uint64_t, value);
    const uint64_t sign = bits >> 63 << (width - 1);
    const uint64_t infinity = ((1U << (width - 1)) - 1) >> fraction_bits << fraction_bits;
    if (value != value) return static_cast<uint16_t>(sign | infinity | 1U << (fraction_bits - 1));
    const int exponent =
        static_cast<int>(bits >> 52 & 0x7FF) - 1024 + (1 << (width - 2 - fraction_bits));
    const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return static_cast<uint16_t>(sign);
    const uint64_t digits = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
    const uint64_t kept =
        (digits + (1ULL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    const uint64_t code =
        kept + (static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << fraction_bits);
    return static_cast<uint16_t>(sign | (code < infinity ? code : infinity));
}

constexpr float widened_half(uint32_t bits) {
    const uint32_t size = (bits & 0x7FFF) << 13;
    const float value = size >= 0x7C00 << 13  ? __builtin_bit_cast(float, size | 0x7F800000)
                        : size >= 0x400 << 13 ? __builtin_bit_cast(float, size + (112 << 23))
                                              : static_cast<float>(bits & 0x3FF) * 0x1p-24F;
    return bits >> 15 ? -value : value;
}

/* A real number of 16 bits or fewer. Arithmetic on it is done in float. */
template <cv_dtype format> struct Real {
    static constexpr cv_dtype dtype = format;
    Unsigned<format == CV_HALF || format == CV_BF16 ? 2 : 1> bits;

    Real() = default;
    template <class T, class = std::enable_if_t<std::is_convertible_v<const T &, double>>>
    CUBEVEC_INLINE constexpr Real(const T &value) : bits(encode(static_cast<double>(value))) {}
    CUBEVEC_INLINE constexpr operator float() const {
        return format == CV_HALF   ? widened_half(bits)
               : format == CV_BF16 ? __builtin_bit_cast(float, static_cast<uint32_t>(bits) << 16)
                                   : cv_from_bits(format, bits);
    }

    CUBEVEC_INLINE constexpr Real operator-() const { return -static_cast<float>(*this); }
    CUBEVEC_INLINE Real &operator+=(float other) { return *this = *this + other; }
    CUBEVEC_INLINE Real &operator-=(float other) { return *this = *this - other; }
    CUBEVEC_INLINE Real &operator*=(float other) { return *this = *this * other; }
    CUBEVEC_INLINE Real &operator/=(float other) { return *this = *this / other; }

  private:
    static constexpr decltype(bits) encode(double value) {
        if (sizeof(bits) == 2) return narrowed(value, 16, format == CV_HALF ? 10 : 7);
        if ((format == CV_E4M3 || format == CV_E5M2) && value >= -240 && value <= 240)
            return narrowed(value, 8, format == CV_E4M3 ? 3 : 2);
        return static_cast<uint8_t>(cv_to_bits(format, static_cast<float>(value)));
    }
};

/* Between two of one type, the result has that type too. */
#define CUBEVEC_ARITHMETIC(op)                                                                     \
    template <cv_dtype f>                                                                          \
    CUBEVEC_INLINE constexpr Real<f> operator op(const Real<f> &a, const Real<f> &b) {             \
        return static_cast<float>(a) op static_cast<float>(b);                                     \
    }
CUBEVEC_ARITHMETIC(+)
CUBEVEC_ARITHMETIC(-)
CUBEVEC_ARITHMETIC(*)
CUBEVEC_ARITHMETIC(/)
#undef CUBEVEC_ARITHMETIC

/* Two elements of 4 bits. A tensor of these is indexed by single elements. */
template <cv_dtype format> struct Nibbles {
    static constexpr cv_dtype dtype = format;
    uint8_t bits;
};

template <class T> constexpr cv_dtype integer_dtype() {
    static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                  "a tensor's elements have 1, 2, 4 or 8 bytes");
    constexpr bool sign = std::is_integral_v<T> && std::is_signed_v<T>;
    return sizeof(T) == 1   ? (sign ? CV_INT8 : CV_UINT8)
           : sizeof(T) == 2 ? (sign ? CV_INT16 : CV_UINT16)
           : sizeof(T) == 4 ? (sign ? CV_INT32 : CV_UINT32)
                            : (sign ? CV_INT64 : CV_UINT64);
}

/* A type that the engine lacks, such as bool or double, can still be moved as its bits. */
template <class T> struct Format : std::integral_constant<cv_dtype, integer_dtype<T>()> {};
template <> struct Format<float> : std::integral_constant<cv_dtype, CV_FLOAT> {};
template <cv_dtype f> struct Format<Real<f>> : std::integral_constant<cv_dtype, f> {};
template <cv_dtype f> struct Format<Nibbles<f>> : std::integral_constant<cv_dtype, f> {};
template <class T> constexpr cv_dtype dtype_of = Format<std::remove_cv_t<T>>::value;

template <class T> constexpr int64_t element_bits = 8 * sizeof(T);
template <cv_dtype f> inline constexpr int64_t element_bits<Nibbles<f>> = 4;

/* The engine knows fields that it has decoded before by their bytes, padding too. */
template <class Fields> CUBEVEC_INLINE void clear(Fields &fields) {
    __builtin_memset(&fields, 0, sizeof fields);
}
template <class Fields> CUBEVEC_INLINE void clear_padding([[maybe_unused]] Fields &fields) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&fields);
#endif
}

template <class Fields> struct Opcode;
#define CUBEVEC_OPCODE(opcode, name)                                                               \
    template <> struct Opcode<cv_##name##_fields> { static constexpr cv_opcode value = opcode; };
CV_INSTRUCTIONS_(CUBEVEC_OPCODE)
#undef CUBEVEC_OPCODE

template <class Fields> CUBEVEC_UNCHECKED void issue(cv_site at, Fields fields) {
    clear_padding(fields);
    cv_issue(at, Opcode<Fields>::value, &fields, sizeof fields);
}

/* The same through a function of cubevec/ascendc.h. */
template <auto function, class Fields, class... Rest>
CUBEVEC_UNCHECKED auto issue_by(cv_site at, Fields fields, Rest... rest) {
    clear_padding(fields);
    return function(at, &fields, rest...);
}

/* cv_as and cv_strided, without a call. */
CUBEVEC_INLINE cv_ref retyped(cv_ref ref, cv_dtype dtype) { return ref.dtype = dtype, ref; }
CUBEVEC_INLINE cv_ref with_strides(cv_ref ref, int64_t block_stride, int64_t repeat_stride) {
    cv_set_strides_(&ref, block_stride, repeat_stride);
    return ref;
}

template <class... Args>
[[noreturn]] void refuse(cv_site at, const char *code, const char *format, Args... args) {
    if constexpr (sizeof...(Args) == 0)
        cv_fail_(at, code, "%s", format);
    else
        cv_fail_(at, code, format, args...);
}

template <class T> cv_ref ub_ref(T *pointer) {
    return cv_local(CV_UB, const_cast<std::remove_cv_t<T> *>(pointer), dtype_of<T>);
}

/* The compiler's own. With the empty pack, any other function of the name is a better match. */
namespace builtin {
template <class A, class B, class... None>
constexpr auto min(A a, B b, None...) -> std::decay_t<decltype(true ? a : b)> {
    using T = std::decay_t<decltype(true ? a : b)>;
    return T(b) < T(a) || a != a ? T(b) : T(a); /* NOLINT(misc-redundant-expression) */
}
template <class A, class B, class... None>
constexpr auto max(A a, B b, None...) -> std::decay_t<decltype(true ? a : b)> {
    using T = std::decay_t<decltype(true ? a : b)>;
    return T(a) < T(b) || a != a ? T(b) : T(a); /* NOLINT(misc-redundant-expression) */
}
} // namespace builtin

} // namespace cubevec

using namespace cubevec::builtin;

using half = cubevec::Real<CV_HALF>;
using bfloat16_t = cubevec::Real<CV_BF16>;
using fp8_e4m3fn_t = cubevec::Real<CV_E4M3>;
using fp8_e5m2_t = cubevec::Real<CV_E5M2>;
using fp8_e8m0_t = cubevec::Real<CV_E8M0>;
using hifloat8_t = cubevec::Real<CV_HIF8>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using int4b_t = cubevec::Nibbles<CV_INT4>;
using int4x2_t = int4b_t;
using fp4x2_e2m1_t = cubevec::Nibbles<CV_E2M1>;
using fp4x2_e1m2_t = cubevec::Nibbles<CV_E1M2>;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

enum pipe_t {
    PIPE_S = CV_PIPE_S,
    PIPE_V = CV_PIPE_V,
    PIPE_M = CV_PIPE_M,
    PIPE_MTE1 = CV_PIPE_MTE1,
    PIPE_MTE2 = CV_PIPE_MTE2,
    PIPE_MTE3 = CV_PIPE_MTE3,
    PIPE_FIX = CV_PIPE_FIX,
    PIPE_ALL = CV_PIPE_ALL
};

enum event_t : int32_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7
};

namespace AscendC {

using ::bfloat16_t, ::half, ::int4b_t;
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::hifloat8_t;

template <class T> using PrimT = T;

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN = 0xFF
};

} // namespace AscendC

namespace cubevec {

CUBEVEC_INLINE constexpr cv_round rounding(AscendC::RoundMode mode) {
    constexpr cv_round modes[] = {CV_ROUND_EVEN, CV_ROUND_EVEN,  CV_ROUND_FLOOR, CV_ROUND_CEIL,
                                  CV_ROUND_AWAY, CV_ROUND_TRUNC, CV_ROUND_ODD,   CV_ROUND_HYBRID};
    return mode > AscendC::RoundMode::CAST_HYBRID ? CV_ROUND_EVEN : modes[static_cast<int>(mode)];
}

} // namespace cubevec

#endif
