/* The settings of one core that no instruction of the engine keeps, and its vector functions. */
#ifndef CUBEVEC_ASCENDC_CORE_H
#define CUBEVEC_ASCENDC_CORE_H

#include "types.h"

#include <cubevec/simt.h>

namespace AscendC {
class TPipe;
}

namespace cubevec {

/* It starts as all zeros. */
struct Core {
    AscendC::TPipe *pipe;
    uint8_t *system_workspace;
    bool hf32;
    cv_hf32 hf32_rounding; /* off stands for ties to even */
    uint16_t nz[4];        /* from asc_set_gm2l1_nz_para */
    /* Whether each register Cast obeys its SatMode: now, and when the running function was issued.
     */
    bool casts_choose, running_casts_choose;
    /* For DataCopy out of L0C: */
    uint32_t matrices, src_matrix_stride, dst_matrix_stride;
    uint64_t quant_word;
    cv_ref quant_words;
};
static_assert(sizeof(Core) <= CV_CORE_DATA_BYTES_);

inline Core &core() { return *static_cast<Core *>(cv_core_data_()); }

/* The settings that are bits of CTRL, which on a5 go back to their defaults with the modes. */
inline void init_control() {
    if (__NPU_ARCH__ != 3510) return;
    core().hf32 = core().casts_choose = false;
    core().hf32_rounding = CV_HF32_OFF;
}

/* Pipe V may reach the function late, so it runs from a copy of its arguments. */
template <class Function> void vector_function(cv_site at, Function function) {
    if (cv_in_call_()) return function();
    auto whole = [function, choose = core().casts_choose]() mutable {
        core().running_casts_choose = choose;
        function();
    };
    using Whole = decltype(whole);
    auto call = [](const void *copy) { Whole (*static_cast<const Whole *>(copy))(); };
    issue(at, cv_call_fields{call, &whole, sizeof whole});
}

template <class Function> void vector_scope(cv_site at, const Function &function) {
    if (cv_in_call_()) return function();
    auto call = [](const void *own) {
        core().running_casts_choose = core().casts_choose;
        (*static_cast<const Function *>(own))();
    };
    cv_call_inline_at(at, call, &function);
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
