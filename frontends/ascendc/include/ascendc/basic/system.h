/* Where a kernel runs, its workspace, the chip's constants, and scalar helpers. */
#ifndef CUBEVEC_ASCENDC_BASIC_SYSTEM_H
#define CUBEVEC_ASCENDC_BASIC_SYSTEM_H

#include "../core.h"
#include "sync.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

inline int64_t get_block_idx() { return cv_block(); }
inline int64_t get_block_num() { return cv_blocks(); }
inline int64_t get_subblockid() { return cv_sub_block(); }
inline int64_t get_subblockdim() { return cv_sub_blocks(); }

inline uint8_t *GetSysWorkSpacePtr() { return static_cast<uint8_t *>(cv_system_workspace_()); }

namespace AscendC {

constexpr int32_t ONE_BLK_SIZE = 32, DEFAULT_C0_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t BLOCK_CUBE = 16, VALUE_512 = 512, BYTE_PER_FRACTAL = 512;
constexpr int32_t TOTAL_UB_SIZE = (__NPU_ARCH__ == 3510 ? 248 : 192) << 10;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32, B16_DATA_NUM_PER_BLOCK = 16,
                  B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t TOTAL_L1_SIZE = 512 << 10, TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10;
constexpr int32_t TOTAL_L0C_SIZE = (__NPU_ARCH__ == 3510 ? 256 : 128) << 10;
constexpr uint32_t RESERVED_WORKSPACE = CV_SYSTEM_WORKSPACE_BYTES_;

inline int64_t GetBlockNum() { return cv_blocks(); }
inline int64_t GetBlockIdx() { return cv_block() * cv_sub_blocks() + cv_sub_block(); }
inline int64_t GetSubBlockIdx() { return cv_sub_block(); }
inline int64_t GetSubBlockNum() { return cv_sub_blocks(); }
inline int64_t GetTaskRatio() { return cv_sub_blocks(); }
inline int64_t GetTaskRation() { return cv_sub_blocks(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline void GetArchVersion(uint32_t &coreVersion) {
    coreVersion = __NPU_ARCH__ == 3510 ? 310 : 220;
}

inline void InitSocState(cubevec::Site at = {}) { cv_init_modes_(at); }

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspace(uint8_t *workspace) { cv_set_system_workspace_(workspace); }
inline void SetSysWorkspaceForce(uint8_t *workspace) { SetSysWorkspace(workspace); }
inline uint8_t *GetUserWorkspace(uint8_t *workspace) {
    return static_cast<uint8_t *>(cv_user_workspace_(workspace));
}

/* ---- Scalar helpers ---- */

constexpr int32_t CeilDivision(int32_t num1, int32_t num2) {
    return num2 ? (num1 + num2 - 1) / num2 : 0;
}
template <class T, class U> constexpr T Ceil(T a, U b) { return b ? (a + b - 1) / b : 0; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return Ceil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return Ceil(a, b) * b; }

constexpr float ToFloat(float value) { return value; }
constexpr bfloat16_t ToBfloat16(float value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
template <cv_dtype format> float Cast(cubevec::Real<format> value) { return value; }
template <class T, class U, RoundMode mode> U Cast(T value) {
    return cubevec::from_bits<U>(cv_cast_bits_(cubevec::dtype_of<U>, cubevec::dtype_of<T>,
                                               cubevec::bits_of(value), cubevec::rounding(mode)));
}
template <class T, class U, RoundMode mode> U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}

inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
template <int bit> int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(bit ? value : ~value);
}
template <int bit> int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(bit ? value : ~value)) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
template <int bit> int64_t ScalarGetCountOfValue(uint64_t value) { return GetBitCount<bit>(value); }
template <int bit> int64_t ScalarGetSFFValue(uint64_t value) { return GetSFFValue<bit>(value); }

template <class T, class U> using IsSameType = std::is_same<T, U>;
template <bool condition, class T, class U> using Conditional = std::conditional<condition, T, U>;

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::false_type, std::integral_constant, std::true_type;
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::is_same, std::is_same_v, std::remove_cv_t, std::remove_reference_t;
template <class T, class U> constexpr T min(T a, U b) { return b < a ? b : a; }
template <class T, class U> constexpr T max(T a, U b) { return a < b ? b : a; }
template <class T> constexpr T abs(T x) { return x < T(0) ? T(-x) : x; }
template <class T> T sqrt(T x) { return static_cast<T>(__builtin_sqrt(x)); }
} // namespace Std

} // namespace AscendC

#endif
