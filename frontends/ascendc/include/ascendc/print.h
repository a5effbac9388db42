/* printf and assert, which work on the host too. */
#ifndef CUBEVEC_ASCENDC_PRINT_H
#define CUBEVEC_ASCENDC_PRINT_H

#include "types.h"

namespace cubevec {

/* What a variadic C function can take. */
template <class T> auto plain(const T &value) {
    if constexpr (std::is_class_v<T>)
        return plain(+value);
    else if constexpr (std::is_enum_v<T>)
        return static_cast<std::underlying_type_t<T>>(value);
    else
        return value;
}

template <class T> cv_print_value_ print_value(T value) {
    cv_print_value_ taken = {};
    taken.bytes = sizeof value;
    taken.kind = std::is_floating_point_v<T> ? CV_PRINT_REAL_
                 : !std::is_integral_v<T>    ? CV_PRINT_POINTER_
                 : std::is_signed_v<T>       ? CV_PRINT_SIGNED_
                                             : CV_PRINT_UNSIGNED_;
    if constexpr (std::is_floating_point_v<T>)
        taken.real = static_cast<double>(value);
    else
        taken.whole = (uint64_t)value;
    return taken;
}

template <class... Args>
[[noreturn]] void assertion_failed(cv_site at, const char *expression, const char *format = "",
                                   Args... args) {
    const cv_print_value_ values[] = {print_value(plain(args))..., {}};
    cv_assert_failed_(at, expression, format, values, sizeof...(Args));
}

} // namespace cubevec

namespace AscendC {

template <class... Args> int printf(const char *format, Args... args) {
    if (!cv_in_kernel()) return __builtin_printf(format, cubevec::plain(args)..., 0);
    const cv_print_value_ values[] = {cubevec::print_value(cubevec::plain(args))..., {}};
    cv_print_(format, values, sizeof...(Args));
    return 0;
}

template <class... Args> void PRINTF(const char *format, Args... args) {
    AscendC::printf(format, args...);
}

} // namespace AscendC

#define ascendc_assert(expression, ...)                                                            \
    ((expression) ? void() : cubevec::assertion_failed(CV_HERE, #expression, ##__VA_ARGS__))

#endif
