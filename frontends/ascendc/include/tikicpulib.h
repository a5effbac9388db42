/* The vendor's CPU-debug spelling, in which a plain C++ compiler builds the kernel as an ordinary
 * function and ICPU_RUN_KF launches it. */
#ifndef CUBEVEC_TIKICPULIB_H
#define CUBEVEC_TIKICPULIB_H

#include "acl/cubevec_private.h"
#include "ascendc/prelude.h"
#include "securec.h"

/* Programs get these through the vendor's header. */
#include <cstdio>
#include <cstdlib>

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;

inline void *GmAlloc(size_t size) { return cv_acl_gm_alloc_(size); }
inline void GmFree(void *ptr) { cv_acl_gm_free_(ptr); }

inline void SetKernelMode(KernelMode mode) {
    cv_acl_set_mode_(mode == KernelMode::AIC_MODE   ? CV_CUBE
                     : mode == KernelMode::AIV_MODE ? CV_VECTOR
                                                    : CV_MIX);
}

} // namespace AscendC

namespace cubevec {

/* The target tikicpulib::SOC_VERSION defines CUBEVEC_CHIP. */
#if defined(CUBEVEC_CHIP)
constexpr const char *debug_chip = CUBEVEC_CHIP;
#else
constexpr const char *debug_chip = __NPU_ARCH__ == 3510 ? "a5" : "a2";
#endif
[[maybe_unused]] static const bool debug_chip_is_preferred = cv_device_prefer_chip(debug_chip);

template <class T> const void *debug_address(const T &argument) {
    if constexpr (std::is_pointer_v<T>) return (const void *)argument;
    return nullptr;
}

/* `spelling` is the list of arguments as it was written, which names the allocations. */
template <class Kernel, class... Arguments>
static void debug_run(const char *name, const char *spelling, Kernel kernel, int64_t blocks,
                      Arguments... arguments) {
    auto call = [&] { kernel(arguments...); };
    cv_parameter parameters[] = {{nullptr, debug_address(arguments)}..., {}};
    cv_device_launch launch = {};
    launch.name = name;
    launch.kernel = [](const void *own) { (*static_cast<const decltype(call) *>(own))(); };
    launch.args = &call;
    launch.blocks = blocks;
    launch.chip = debug_chip;
#ifndef CUBEVEC_REWRITER
    cv_acl_note_plain_compiler_();
#endif
    cv_acl_debug_run_(&launch, parameters, sizeof...(Arguments), spelling);
}

} // namespace cubevec

#define ICPU_RUN_KF(func, numBlocks, ...)                                                          \
    cubevec::debug_run(                                                                            \
        #func, #__VA_ARGS__, [&](auto... cubevec_values) { func(cubevec_values...); }, numBlocks,  \
        ##__VA_ARGS__)

#define ICPU_SET_TILING_KEY(tilingKey) cv_acl_set_tiling_key_(tilingKey)
#define TILING_KEY_IS(key) (cv_acl_tiling_key_() == (key))

#endif
