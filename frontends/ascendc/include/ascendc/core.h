/* Vector functions, and the pointers into UB that they take. */
#ifndef CUBEVEC_ASCENDC_CORE_H
#define CUBEVEC_ASCENDC_CORE_H

#include "types.h"

#include <cubevec/simt.h>

namespace cubevec {

/* Pipe V may reach the function late, so it runs from a copy of its arguments. */
template <class Function> void vector_function(cv_site at, Function function) {
    struct Whole : cv_function_head_ {
        Function function;
    };
    auto run = [](const void *copy) { Function(static_cast<const Whole *>(copy)->function)(); };
    Whole whole = {{run, false}, function};
    cv_vector_function_(at, &whole, sizeof whole);
}

template <class Function> void vector_scope(cv_site at, const Function &function) {
    auto run = [](const void *own) { (*static_cast<const Function *>(own))(); };
    cv_vector_scope_(at, run, &function);
}

/* What a value means as a pointer into UB. A large number is one that GetPhyAddr gave. */
template <class T> decltype(auto) ub_address(T &&value) {
    if constexpr (!std::is_integral_v<std::remove_reference_t<T>>)
        return static_cast<T &&>(value);
    else if (static_cast<uint64_t>(value) >> 24)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        return reinterpret_cast<void *>(static_cast<uintptr_t>(value));
    else
        return cv_address(cv_at(cv_local(CV_UB, nullptr, CV_UINT8), value));
}

template <class First = void, class...>
constexpr bool counts_threads = std::is_base_of_v<cv_dim3, std::decay_t<First>>;

} // namespace cubevec

/* A __simd_vf__ function makes itself one instruction. simt/simt.h has the form for threads. */
template <auto function, class... Arguments,
          class = std::enable_if_t<!cubevec::counts_threads<Arguments...>>>
void asc_vf_call(Arguments &&...arguments) {
    function(static_cast<Arguments &&>(arguments)...);
}

#endif
