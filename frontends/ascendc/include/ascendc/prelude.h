/* What the vendor's compiler has built in: keywords, variables and small types. `cubevec cc` puts
 * it before every source, and defines CUBEVEC_REWRITER. */
#ifndef CUBEVEC_ASCENDC_PRELUDE_H
#define CUBEVEC_ASCENDC_PRELUDE_H

/* See src/cc/rewrite_copies.c. */
inline __attribute__((always_inline)) unsigned long cubevec_hide_size(unsigned long bytes) {
    if (__builtin_constant_p(bytes)) __asm__("" : "+r"(bytes));
    return bytes;
}
constexpr __attribute__((always_inline)) unsigned long cubevec_hidden_size(unsigned long bytes) {
    return __builtin_is_constant_evaluated() ? bytes : cubevec_hide_size(bytes);
}
constexpr __attribute__((always_inline)) unsigned long cubevec_cast_size(unsigned long bytes) {
    return bytes > 8 || (bytes & (bytes - 1)) ? cubevec_hidden_size(bytes) : bytes;
}

/* What a user's __builtin_memcpy and its kin become. The compiler does not know these names. */
void *cubevec__builtin_memcpy(void *, const void *, unsigned long) noexcept __asm__("memcpy");
void *cubevec__builtin_memmove(void *, const void *, unsigned long) noexcept __asm__("memmove");
void *cubevec__builtin_memset(void *, int, unsigned long) noexcept __asm__("memset");

#include "types.h"

#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif

/* Where the host's code would differ without these, it gets a pass of its own. */
#ifndef CUBEVEC_HOST_PASS
#define __CCE_IS_AICORE__ 1
#if __NPU_ARCH__ == 3510
#define __CCE_AICORE__ 310
#else
#define __CCE_AICORE__ 220
#endif
#endif

/* The rewriter acts on these keywords, and then removes them. From the brackets after __global__ it
 * learns which of those macros are defined. A plain compiler makes a kernel an ordinary function.
 */
#ifdef CUBEVEC_REWRITER
#define CUBEVEC_KEYWORD(...) __VA_ARGS__
#else
#define CUBEVEC_KEYWORD(...)
#endif
#define __global__ CUBEVEC_KEYWORD(__global__(ASCENDC_CUBE_ONLY HAVE_WORKSPACE HAVE_TILING))
#define __aicore__ CUBEVEC_KEYWORD(__aicore__)
#define __host__ CUBEVEC_KEYWORD(__host__)
#define __vector__ CUBEVEC_KEYWORD(__vector__)
#define __cube__ CUBEVEC_KEYWORD(__cube__)
#define __mix__(cubes, vectors) CUBEVEC_KEYWORD(__mix__(cubes, vectors))
#define __kfc_workspace__ CUBEVEC_KEYWORD(__kfc_workspace__)
#define __simd_vf__ CUBEVEC_KEYWORD(__simd_vf__)
#define __simt_vf__ CUBEVEC_KEYWORD(__simt_vf__)
#define __VEC_SCOPE__ CUBEVEC_KEYWORD(__VEC_SCOPE__)
#define __gm__ CUBEVEC_KEYWORD(__gm__)
#define __ubuf__ CUBEVEC_KEYWORD(__ubuf__)
#define __cbuf__ CUBEVEC_KEYWORD(__cbuf__)
#define __ca__ CUBEVEC_KEYWORD(__ca__)
#define __cb__ CUBEVEC_KEYWORD(__cb__)
#define __cc__ CUBEVEC_KEYWORD(__cc__)
#define __biasbuf__ CUBEVEC_KEYWORD(__biasbuf__)
#define __fbuf__ CUBEVEC_KEYWORD(__fbuf__)

#define __local_mem__ __ubuf__
#define __ssbuf__ _Pragma("GCC error \"cubevec does not model SSBUF\"")
#define __simd_callee__ __aicore__
#define __simt_callee__ __aicore__
#define __grid_constant__
#define __no_simd_vf_fusion__
#define __schedmode__(mode)
#define __launch_bounds__(threads)
#define __inout_pipe__(...)
#define __forceinline__ inline
#define GM_ADDR uint8_t *

enum KernelMetaType {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2
};
/* The rewriter reads the type's name. */
#define KERNEL_TASK_TYPE_DEFAULT(type) static_cast<void>(type)

extern __thread const int64_t block_idx __asm__("cv_block_");
extern __thread const int64_t block_num __asm__("cv_blocks_");

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

#define ASCEND_IS_AIC (cv_is_cube())
#define ASCEND_IS_AIV (cv_is_vector())
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#if defined(__DAV_CUBE__) && __NPU_ARCH__ == 3510
#define __DAV_C310__ 1
#define __DAV_C310_CUBE__ 1
#elif defined(__DAV_VEC__) && __NPU_ARCH__ == 3510
#define __DAV_C310__ 1
#define __DAV_C310_VEC__ 1
#elif defined(__DAV_CUBE__)
#define __DAV_C220_CUBE__ 1
#elif defined(__DAV_VEC__)
#define __DAV_C220_VEC__ 1
#endif

/* A source that names g_coreType or a __DAV_ macro is compiled once more for each kind of core. */
#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#elif defined(CUBEVEC_REWRITER)
constexpr int32_t g_coreType = AscendC::MIX;
#else
#define g_coreType (cv_is_cube() ? AscendC::AIC : AscendC::AIV)
#endif

#ifdef CUBEVEC_REWRITER
#include "host/launch.h"
#include "print.h"
#else
/* A plain compiler has one pass, and would drop the code under these without a word. */
#pragma GCC poison __DAV_CUBE__ __DAV_VEC__ __DAV_C220_CUBE__ __DAV_C220_VEC__
#pragma GCC poison __DAV_C310_CUBE__ __DAV_C310_VEC__
#endif

#endif
