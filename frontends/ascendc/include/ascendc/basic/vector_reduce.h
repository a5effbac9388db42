/* Sums, maxima and minima of pairs, blocks, repeats and whole tensors. */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_REDUCE_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_REDUCE_H

#include "vector_masks.h"

namespace AscendC {

enum class ReduceType { SUM = CV_REDUCE_SUM, MAX = CV_REDUCE_MAX, MIN = CV_REDUCE_MIN };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

} // namespace AscendC

namespace cubevec {

struct ReduceStrides {
    int64_t dst_repeat, src_block, src_repeat;
};

inline void reduce_lanes(Site at, AscendC::ReduceType type, cv_reduce_scope scope, cv_ref dst,
                         cv_ref src, cv_extent extent, ReduceStrides strides,
                         AscendC::ReduceOrder order = {}) {
    using AscendC::ReduceOrder;
    bool indexed = scope == CV_PER_REPEAT && type != AscendC::ReduceType::SUM;
    cv_reduce_order layout = !indexed || order == ReduceOrder::ORDER_ONLY_VALUE ? CV_VALUE_ONLY
                             : order == ReduceOrder::ORDER_ONLY_INDEX           ? CV_INDEX_ONLY
                             : order == ReduceOrder::ORDER_INDEX_VALUE          ? CV_INDEX_VALUE
                                                                                : CV_VALUE_INDEX;
    issue(at, cv_reduce_fields{cubevec::with_strides(dst, 1, strides.dst_repeat),
                               cubevec::with_strides(src, strides.src_block, strides.src_repeat),
                               static_cast<cv_reduce_op>(type), scope, extent, layout, indexed});
}

template <typename T> T vector_result(Site at, cv_result which) {
    return from_bits<T>(cv_vector_result_at(at, which));
}

} // namespace cubevec

namespace AscendC {

#define CV_STRIDES_ int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride
#define CV_REDUCE_(type, scope, order)                                                             \
    cubevec::reduce_lanes(at, type, scope, cubevec::ref(dst), cubevec::ref(src),                   \
                          cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime),             \
                          {dstRepStride, srcBlkStride, srcRepStride}, order)

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T> &dst, const LocalTensor<U> &src, cubevec::Mask mask,
                  int64_t repeatTime, CV_STRIDES_,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, cubevec::Site at = {}) {
    CV_REDUCE_(reduceType, CV_PER_REPEAT, order);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T> &dst, const LocalTensor<U> &src, cubevec::Mask mask,
                     int64_t repeatTime, CV_STRIDES_, cubevec::Site at = {}) {
    CV_REDUCE_(reduceType, CV_PER_BLOCK, {});
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T> &dst, const LocalTensor<U> &src, cubevec::Mask mask,
                    int64_t repeatTime, CV_STRIDES_, cubevec::Site at = {}) {
    CV_REDUCE_(reduceType, CV_PER_PAIR, {});
}

/* The older names. Those of blocks and pairs take the repeats before the mask. */
#define CV_WHOLE_REDUCE_(Name, type)                                                               \
    template <typename T, bool isSetMask = true>                                                   \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, cubevec::Mask mask,            \
              int64_t repeatTime, CV_STRIDES_, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, \
              cubevec::Site at = {}) {                                                             \
        CV_REDUCE_(ReduceType::type, CV_PER_REPEAT, order);                                        \
    }
#define CV_PART_REDUCE_(Name, type, scope)                                                         \
    template <typename T, bool isSetMask = true>                                                   \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeatTime,            \
              cubevec::Mask mask, CV_STRIDES_, cubevec::Site at = {}) {                            \
        CV_REDUCE_(ReduceType::type, scope, {});                                                   \
    }
CV_WHOLE_REDUCE_(WholeReduceSum, SUM)
CV_WHOLE_REDUCE_(WholeReduceMax, MAX)
CV_WHOLE_REDUCE_(WholeReduceMin, MIN)
CV_PART_REDUCE_(BlockReduceSum, SUM, CV_PER_BLOCK)
CV_PART_REDUCE_(BlockReduceMax, MAX, CV_PER_BLOCK)
CV_PART_REDUCE_(BlockReduceMin, MIN, CV_PER_BLOCK)
CV_PART_REDUCE_(PairReduceSum, SUM, CV_PER_PAIR)

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeatTime,
                     cubevec::Mask mask, int64_t /* dstBlkStride has no effect */,
                     int64_t srcBlkStride, int64_t dstRepStride, int64_t srcRepStride,
                     cubevec::Site at = {}) {
    CV_REDUCE_(ReduceType::SUM, CV_PER_REPEAT, {});
}

#define CV_TENSORS_                                                                                \
    const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &sharedTmpBuffer
#define CV_REDUCE_ALL_(op, source, extent, with_index, in_turn)                                    \
    cubevec::issue(at,                                                                             \
                   cv_reduce_all_fields{cubevec::ref(dst), source, cubevec::ref(sharedTmpBuffer),  \
                                        op, extent, with_index, in_turn})
#define CV_REDUCE_REPEATS_(op, with_index)                                                         \
    CV_REDUCE_ALL_(op, cubevec::with_strides(cubevec::ref(src), 1, srcRepStride),                  \
                   cubevec::masked(at, true, mask, sizeof(T), repeatTime), with_index, false)

template <typename T, bool isSetMask = true>
void ReduceSum(CV_TENSORS_, int64_t count, cubevec::Site at = {}) {
    CV_REDUCE_ALL_(CV_REDUCE_SUM, cubevec::ref(src), cubevec::counted<isSetMask>(count), false,
                   true);
}

template <typename T>
void ReduceSum(CV_TENSORS_, cubevec::Mask mask, int64_t repeatTime, int64_t srcRepStride,
               cubevec::Site at = {}) {
    CV_REDUCE_REPEATS_(CV_REDUCE_SUM, false);
}

#define CV_REDUCE_EXTREME_(Name, op)                                                               \
    template <typename T>                                                                          \
    void Name(CV_TENSORS_, int64_t count, bool calIndex = false, cubevec::Site at = {}) {          \
        CV_REDUCE_ALL_(op, cubevec::ref(src), cv_count(count), calIndex, false);                   \
    }                                                                                              \
    template <typename T>                                                                          \
    void Name(CV_TENSORS_, cubevec::Mask mask, int64_t repeatTime, int64_t srcRepStride,           \
              bool calIndex = false, cubevec::Site at = {}) {                                      \
        CV_REDUCE_REPEATS_(op, calIndex);                                                          \
    }
CV_REDUCE_EXTREME_(ReduceMax, CV_REDUCE_MAX)
CV_REDUCE_EXTREME_(ReduceMin, CV_REDUCE_MIN)

#define CV_REDUCE_RESULTS_(GetSum, GetExtreme)                                                     \
    template <typename T> T GetSum(cubevec::Site at = {}) {                                        \
        return cubevec::vector_result<T>(at, CV_RESULT_SUM);                                       \
    }                                                                                              \
    template <typename T> void GetExtreme(T &maxMinValue, cubevec::Site at = {}) {                 \
        maxMinValue = cubevec::vector_result<T>(at, CV_RESULT_EXTREME);                            \
    }                                                                                              \
    template <typename T> void GetExtreme(T &maxMinValue, T &maxMinIndex, cubevec::Site at = {}) { \
        GetExtreme(maxMinValue, at);                                                               \
        maxMinIndex = cubevec::vector_result<T>(at, CV_RESULT_INDEX);                              \
    }
CV_REDUCE_RESULTS_(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
CV_REDUCE_RESULTS_(GetAccVal, GetReduceMaxMinCount)

} // namespace AscendC

#undef CV_STRIDES_
#undef CV_REDUCE_
#undef CV_WHOLE_REDUCE_
#undef CV_PART_REDUCE_
#undef CV_TENSORS_
#undef CV_REDUCE_ALL_
#undef CV_REDUCE_REPEATS_
#undef CV_REDUCE_EXTREME_
#undef CV_REDUCE_RESULTS_
#endif
