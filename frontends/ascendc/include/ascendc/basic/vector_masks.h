/* What the vector calls share: masks, strides and constants.
 *
 * Repeats, counts and strides are wider here than the manual has them, so that the engine sees a
 * value that would wrap on the chip. One overload takes a mask as a length or as an array of bits.
 */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_MASKS_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_MASKS_H

#include "tensor.h"

namespace cubevec {

/* Any integer, even inside braces. */
struct Integer {
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, int64_t>>>
    constexpr Integer(T given) : value(static_cast<int64_t>(given)) {}
    constexpr operator int64_t() const { return value; }
    int64_t value;
};

/* A scalar that takes the type of the tensors beside it. */
template <typename T> struct ScalarOf {
    struct Type {
        template <typename S, typename = decltype(static_cast<T>(std::declval<const S &>()))>
        CUBEVEC_INLINE Type(const S &given) {
            if constexpr (std::is_same_v<S, T>)
                value = widened(given);
            else
                value = widened(static_cast<T>(given));
        }
        double value;
    };
    CUBEVEC_INLINE static double widened(const T &given) {
        if constexpr (std::is_arithmetic_v<T>)
            return static_cast<double>(given);
        else
            return static_cast<float>(given);
    }
};
template <typename T> using Scalar = typename ScalarOf<T>::Type;

struct Mask {
    Mask(uint64_t given) : length(static_cast<int64_t>(given)) {}
    template <typename T> Mask(T *given) : words(given) {}
    /* For 32-bit lanes the array may have just one word. */
    CUBEVEC_INLINE uint64_t high(size_t lane_bytes) const {
        return words && lane_bytes <= 2 ? words[1] : 0;
    }
    CUBEVEC_INLINE uint64_t low() const { return words ? words[0] : static_cast<uint64_t>(length); }
    int64_t length = 0;
    const uint64_t *words = nullptr;
};

/* Loads the mask if asked to. */
CUBEVEC_INLINE cv_extent masked(cv_site at, bool sets_mask, Mask mask, size_t widest_bytes,
                                int64_t repeats) {
    if (sets_mask && mask.words)
        cv_set_mask_words_(at, mask.high(widest_bytes), mask.low());
    else if (sets_mask)
        cv_set_mask_length_(at, mask.length);
    return cv_repeats(repeats);
}

template <bool sets_mask> CUBEVEC_INLINE cv_extent counted(int64_t count) {
    return sets_mask ? cv_count(count) : cv_count_without_mask_(count);
}

template <typename T, typename U>
constexpr size_t wider_bytes = sizeof(T) > sizeof(U) ? sizeof(T) : sizeof(U);

} // namespace cubevec

namespace AscendC {

constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(cubevec::Integer dstBlk, cubevec::Integer srcBlk,
                                cubevec::Integer dstRep, cubevec::Integer srcRep,
                                bool upper = false)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep),
          halfBlock(upper) {}
    uint32_t blockNumber = DEFAULT_BLK_NUM;
    int64_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(cubevec::Integer dstBlk, cubevec::Integer src0Blk,
                                 cubevec::Integer src1Blk, cubevec::Integer dstRep,
                                 cubevec::Integer src0Rep, cubevec::Integer src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
          dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}
    uint32_t blockNumber = DEFAULT_BLK_NUM;
    int64_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    int64_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

inline void SetMaskCount(cubevec::Site at = {}) { cv_set_mask_mode_(at, true); }
inline void SetMaskNorm(cubevec::Site at = {}) { cv_set_mask_mode_(at, false); }
inline void ResetMask(cubevec::Site at = {}) { cv_set_mask_words_(at, FULL_MASK, FULL_MASK); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow, cubevec::Site at = {}) {
    cv_set_mask_words_(at, maskHigh, maskLow);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t len, cubevec::Site at = {}) {
    if (mode == MaskMode::COUNTER)
        cv_set_mask_words_(at, 0, static_cast<uint64_t>(len));
    else
        cv_set_mask_length_(at, len);
}

} // namespace AscendC

namespace cubevec {

/* The operands of one instruction; any that it lacks stay empty. */
struct Lanes {
    cv_ref dst, src0, src1;
};

CUBEVEC_INLINE Lanes strided(cv_ref dst, cv_ref src, const AscendC::UnaryRepeatParams &p) {
    return {cubevec::with_strides(dst, p.dstBlkStride, p.dstRepStride),
            cubevec::with_strides(src, p.srcBlkStride, p.srcRepStride),
            {}};
}

CUBEVEC_INLINE Lanes strided(cv_ref dst, cv_ref src0, cv_ref src1,
                             const AscendC::BinaryRepeatParams &p) {
    return {cubevec::with_strides(dst, p.dstBlkStride, p.dstRepStride),
            cubevec::with_strides(src0, p.src0BlkStride, p.src0RepStride),
            cubevec::with_strides(src1, p.src1BlkStride, p.src1RepStride)};
}

} // namespace cubevec
#endif
