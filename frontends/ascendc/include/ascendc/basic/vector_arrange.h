/* Calls that move lanes about: broadcasts, gathers, transposes and sorting. */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_ARRANGE_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_ARRANGE_H

#include "vector_masks.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct BrcbRepeatParams {
    constexpr BrcbRepeatParams() {}
    constexpr BrcbRepeatParams(cubevec::Integer dstBlk, cubevec::Integer dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep) {}
    int64_t dstBlkStride = 1, dstRepStride = 8;
};
struct GatherRepeatParams : BrcbRepeatParams {
    using BrcbRepeatParams::BrcbRepeatParams;
};

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeatTime,
          const BrcbRepeatParams &p, cubevec::Site at = {}) {
    cubevec::issue(
        at, cv_brcb_fields{cubevec::with_strides(cubevec::ref(dst), p.dstBlkStride, p.dstRepStride),
                           cubevec::ref(src), repeatTime});
}

template <typename T>
void Gatherb(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &offset, int64_t repeatTime, const GatherRepeatParams &p,
             cubevec::Site at = {}) {
    cubevec::issue(at, cv_gather_blocks_fields{
                           cubevec::with_strides(cubevec::ref(dst), p.dstBlkStride, p.dstRepStride),
                           cubevec::ref(src), cubevec::ref(offset), repeatTime});
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &srcOffset, int64_t srcBaseAddr, int64_t count,
            cubevec::Site at = {}) {
    cubevec::issue(at, cv_gather_fields{cubevec::ref(dst), cubevec::ref(src),
                                        cubevec::ref(srcOffset), cv_count(count), srcBaseAddr});
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src,
            const LocalTensor<uint32_t> &srcOffset, int64_t srcBaseAddr, cubevec::Mask mask,
            int64_t repeatTime, int64_t dstRepStride, cubevec::Site at = {}) {
    cubevec::issue(at, cv_gather_fields{cubevec::with_strides(cubevec::ref(dst), 1, dstRepStride),
                                        cubevec::ref(src), cubevec::ref(srcOffset),
                                        cubevec::masked(at, true, mask, sizeof(T), repeatTime),
                                        srcBaseAddr});
}

template <typename T>
void Scatter(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &dstOffset, int64_t dstBaseAddr, int64_t count,
             cubevec::Site at = {}) {
    cubevec::issue(at, cv_scatter_fields{cubevec::ref(dst), cubevec::ref(src),
                                         cubevec::ref(dstOffset), cv_count(count), dstBaseAddr});
}

template <typename T>
void Scatter(const LocalTensor<T> &dst, const LocalTensor<T> &src,
             const LocalTensor<uint32_t> &dstOffset, int64_t dstBaseAddr, cubevec::Mask mask,
             int64_t repeatTime, int64_t srcRepStride, cubevec::Site at = {}) {
    cubevec::issue(at, cv_scatter_fields{cubevec::ref(dst),
                                         cubevec::with_strides(cubevec::ref(src), 1, srcRepStride),
                                         cubevec::ref(dstOffset),
                                         cubevec::masked(at, true, mask, sizeof(T), repeatTime),
                                         dstBaseAddr});
}

/* ---- GatherMask ---- */

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
    constexpr GatherMaskParams() {}
    constexpr GatherMaskParams(cubevec::Integer src0Block, cubevec::Integer repeats,
                               cubevec::Integer src0Repeat, cubevec::Integer src1Repeat)
        : src0BlockStride(src0Block), repeatTimes(repeats), src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}
    int64_t src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
};

} // namespace AscendC

namespace cubevec {

/* Gives the number of lanes that were kept. */
template <typename T>
uint64_t compress_lanes(Site at, const Lanes &lanes, int pattern, bool by_count, int64_t count,
                        const AscendC::GatherMaskParams &p) {
    static_assert(sizeof(T) > 1 || __NPU_ARCH__ != 2201,
                  "GatherMask takes no 8-bit type on this chip");
    const cv_compress_fields fields = {
        lanes.dst,  with_strides(lanes.src0, p.src0BlockStride, p.src0RepeatStride),
        {},         p.repeatTimes,
        lanes.src1, p.src1RepeatStride,
        by_count,   count};
    return issue_by<cv_gather_mask_>(at, fields, pattern);
}

} // namespace cubevec

namespace AscendC {

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src0,
                const LocalTensor<U> &src1Pattern, bool reduceMode, uint32_t mask,
                const GatherMaskParams &params, uint64_t &rsvdCnt, cubevec::Site at = {}) {
    rsvdCnt = cubevec::compress_lanes<T>(
        at, {cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1Pattern)}, CV_BY_BITS,
        reduceMode, mask, params);
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T> &dst, const LocalTensor<T> &src0, uint8_t src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams &params, uint64_t &rsvdCnt,
                cubevec::Site at = {}) {
    rsvdCnt = cubevec::compress_lanes<T>(at, {cubevec::ref(dst), cubevec::ref(src0), {}},
                                         src1Pattern, reduceMode, mask, params);
}

/* ---- Transposes ---- */

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, cubevec::Integer repeats,
                                   cubevec::Integer dstRep, cubevec::Integer srcRep)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep),
          srcRepStride(srcRep) {}
    bool dstHighHalf = false, srcHighHalf = false;
    int64_t repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
};

template <typename T>
void Transpose(const LocalTensor<T> &dst, const LocalTensor<T> &src, cubevec::Site at = {}) {
    static_assert(sizeof(T) == 2, "Transpose takes 16 x 16 elements of a 16-bit type");
    cubevec::issue(at, cv_transpose_fields{cubevec::ref(dst), cubevec::ref(src), 1, 0, 0, nullptr,
                                           nullptr, false, false});
}

/* A list has 16 tensors, or their addresses from GetPhyAddr. */
#define CV_TRANS_DATA_(Entry, block)                                                               \
    template <typename T>                                                                          \
    void TransDataTo5HD(const Entry dstList[], const Entry srcList[],                              \
                        const TransDataTo5HDParams &p, cubevec::Site at = {}) {                    \
        cv_ref dst[NCHW_CONV_ADDR_LIST_SIZE], src[NCHW_CONV_ADDR_LIST_SIZE];                       \
        for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; i++) {                                       \
            dst[i] = block(dstList[i]);                                                            \
            src[i] = block(srcList[i]);                                                            \
        }                                                                                          \
        cubevec::issue(at, cv_transpose_fields{dst[0], src[0], p.repeatTimes, p.dstRepStride,      \
                                               p.srcRepStride, dst, src, p.dstHighHalf,            \
                                               p.srcHighHalf});                                    \
    }
#define CV_BLOCK_AT_(address) cubevec::ub_ref(reinterpret_cast<T *>(address))
CV_TRANS_DATA_(LocalTensor<T>, cubevec::ref)
CV_TRANS_DATA_(uint64_t, CV_BLOCK_AT_)
#undef CV_TRANS_DATA_
#undef CV_BLOCK_AT_

/* ---- Sorting ---- */

template <typename T>
void Sort32(const LocalTensor<T> &dst, const LocalTensor<T> &src0,
            const LocalTensor<uint32_t> &src1, int64_t repeatTime, cubevec::Site at = {}) {
    cubevec::issue(at, cv_sort32_fields{cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1),
                                        repeatTime});
}

template <typename T> struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T> &first, const LocalTensor<T> &second,
                   const LocalTensor<T> &third, const LocalTensor<T> &fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}
    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    constexpr MrgSort4Info() {}
    constexpr MrgSort4Info(const uint16_t lengths[], bool suspends, cubevec::Integer valid,
                           cubevec::Integer repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends), validBit(valid), repeatTimes(repeats) {}
    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    int64_t validBit = 0, repeatTimes = 1;
};

template <typename T>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &src, const MrgSort4Info &p,
             cubevec::Site at = {}) {
    const uint16_t *lengths = p.elementLengths;
    const cv_merge_fields fields = {
        dst.ref_,   src.src1.ref_, src.src2.ref_, src.src3.ref_, src.src4.ref_,          lengths[0],
        lengths[1], lengths[2],    lengths[3],    p.repeatTimes, p.ifExhaustedSuspension};
    cubevec::issue_by<cv_merge_runs_>(at, fields, p.validBit);
}

inline void GetMrgSortResult(uint16_t &list1, uint16_t &list2, uint16_t &list3, uint16_t &list4,
                             cubevec::Site at = {}) {
    list1 = static_cast<uint16_t>(cv_vector_result_at(at, CV_RESULT_MERGED0));
    list2 = static_cast<uint16_t>(cv_vector_result_at(at, CV_RESULT_MERGED1));
    list3 = static_cast<uint16_t>(cv_vector_result_at(at, CV_RESULT_MERGED2));
    list4 = static_cast<uint16_t>(cv_vector_result_at(at, CV_RESULT_MERGED3));
}

} // namespace AscendC
#endif
