/* DataCopy and DataCopyPad. An instruction's field of 8 or 16 bits is held as the int that C++
 * would promote it to, so that the engine sees a value that would wrap on the chip. */
#ifndef CUBEVEC_ASCENDC_BASIC_COPY_H
#define CUBEVEC_ASCENDC_BASIC_COPY_H

#include "tensor.h"

namespace AscendC {

/* Each "stride" here is a gap. */
struct DataCopyParams {
    int32_t blockCount, blockLen;
    union {
        int32_t srcGap, srcStride;
    };
    union {
        int32_t dstGap, dstStride;
    };

    constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    constexpr DataCopyParams(int32_t count, int32_t len, int32_t src, int32_t dst)
        : blockCount(count), blockLen(len), srcGap(src), dstGap(dst) {}
};

struct DataCopyExtParams {
    using Gap = std::conditional_t<__NPU_ARCH__ == 3510, int64_t, uint32_t>;
    int32_t blockCount;
    uint32_t blockLen;
    Gap srcStride, dstStride;
    uint32_t rsv;

    constexpr DataCopyExtParams() : DataCopyExtParams(1, 0, 0, 0, 0) {}
    constexpr DataCopyExtParams(int32_t count, uint32_t len, Gap src, Gap dst, uint32_t reserved)
        : blockCount(count), blockLen(len), srcStride(src), dstStride(dst), rsv(reserved) {}
};

template <class T> struct DataCopyPadExtParams {
    bool isPad = false;
    int32_t leftPadding = 0, rightPadding = 0;
    T paddingValue = {};

    constexpr DataCopyPadExtParams() {}
    constexpr DataCopyPadExtParams(bool pad, int32_t left, int32_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

/* Its value is the bits of an element. */
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

enum class PaddingMode : uint8_t { Normal, Compact };

struct Nd2NzParams {
    using Wide = std::conditional_t<__NPU_ARCH__ == 3510, uint64_t, int32_t>;
    int32_t ndNum = 0, nValue = 0;
    Wide dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    int32_t dstNzC0Stride = 0, dstNzNStride = 0;
    Wide dstNzMatrixStride = 0;

    constexpr Nd2NzParams() {}
    constexpr Nd2NzParams(int32_t count, int32_t n, Wide d, Wide srcMatrix, Wide srcD,
                          int32_t dstC0, int32_t dstN, Wide dstMatrix)
        : ndNum(count), nValue(n), dValue(d), srcNdMatrixStride(srcMatrix), srcDValue(srcD),
          dstNzC0Stride(dstC0), dstNzNStride(dstN), dstNzMatrixStride(dstMatrix) {}
};

struct Dn2NzParams {
    int32_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    int32_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
    uint16_t dstDStride = 0, dstNdMatrixStride = 1;

    constexpr Nz2NdParamsFull() {}
    constexpr Nz2NdParamsFull(uint16_t count, uint16_t n, uint16_t d, uint16_t srcMatrix,
                              uint16_t srcN, uint16_t dstD, uint16_t dstMatrix)
        : ndNum(count), nValue(n), dValue(d), srcNdMatrixStride(srcMatrix), srcNStride(srcN),
          dstDStride(dstD), dstNdMatrixStride(dstMatrix) {}
};

} // namespace AscendC

namespace cubevec {

/* A stride that is never taken may wrap, and in working kernels it does. */
template <class T> CUBEVEC_INLINE int64_t stride_of(int64_t count, T stride) {
    return count > 1 || !std::is_same_v<T, int32_t> ? static_cast<int64_t>(stride)
                                                    : static_cast<uint16_t>(stride);
}

CUBEVEC_UNCHECKED void copy_blocks(cv_site at, const cv_ref &dst, const cv_ref &src,
                                   AscendC::DataCopyParams p, int64_t sub_block = 0) {
    const cv_copy_fields fields = {dst,
                                   src,
                                   p.blockCount,
                                   p.blockLen,
                                   stride_of(p.blockCount, p.srcGap),
                                   stride_of(p.blockCount, p.dstGap),
                                   sub_block};
    cv_data_copy_(at, &fields);
}

CUBEVEC_UNCHECKED void copy_elements(cv_site at, const cv_ref &dst, const cv_ref &src,
                                     uint32_t count, int64_t sub_block = 0) {
    cv_copy_fields fields = {dst, src, 0, 0, 0, 0, sub_block};
    cv_data_copy_elements_(at, &fields, count);
}

template <class Params>
void copy_to_nz(cv_site at, cv_ref dst, cv_ref src, const Params &p, int64_t matrices,
                uint64_t src_matrix_stride) {
    cv_nd2nz_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.rows = p.nValue;
    fields.cols = static_cast<int64_t>(p.dValue);
    fields.src_pitch_elements = stride_of(p.nValue, p.srcDValue);
    fields.dst_column_stride_blocks = p.dstNzC0Stride;
    fields.dst_row_stride_blocks = p.dstNzNStride;
    fields.matrices = matrices;
    fields.src_matrix_stride_elements = matrices > 1 ? static_cast<int64_t>(src_matrix_stride) : 0;
    fields.dst_matrix_stride_elements =
        matrices > 1 ? static_cast<int64_t>(p.dstNzMatrixStride) : 0;
    fields.transpose = std::is_same_v<Params, AscendC::Dn2NzParams>;
    issue_by<cv_data_copy_nd2nz_>(at, fields);
}

/* A pad value is passed as bits, which keeps a NaN as it is. */
template <class T> constexpr cv_dtype pad_dtype = dtype_of<Unsigned<sizeof(T)>>;
template <class T, class Value> CUBEVEC_INLINE double pad_bits(const Value &value) {
    return static_cast<double>(static_cast<Unsigned<sizeof(T)>>(bits_of(value)));
}

template <class T, class Params, class Value>
CUBEVEC_UNCHECKED void load_padded(cv_site at, const cv_ref &dst, const cv_ref &src,
                                   const Params &p, const AscendC::DataCopyPadExtParams<Value> &pad,
                                   AscendC::PaddingMode mode) {
    cv_copy_pad_fields fields;
    clear(fields);
    fields.dst = cubevec::retyped(dst, pad_dtype<T>);
    fields.src = cubevec::retyped(src, pad_dtype<T>);
    fields.bursts = p.blockCount;
    fields.burst_bytes = p.blockLen;
    fields.gm_gap_bytes = stride_of(p.blockCount, p.srcStride);
    fields.ub_gap_blocks = stride_of(p.blockCount, p.dstStride);
    fields.left_elements = pad.leftPadding;
    fields.right_elements = pad.rightPadding;
    fields.pad = pad.isPad;
    fields.pad_value = pad.isPad ? pad_bits<T>(pad.paddingValue) : 0;
    fields.compact = mode == AscendC::PaddingMode::Compact;
    cv_data_copy_pad_(at, &fields);
}

template <class T, class Params>
CUBEVEC_UNCHECKED void store_padded(cv_site at, const cv_ref &dst, const cv_ref &src,
                                    const Params &p, AscendC::PaddingMode mode) {
    cv_copy_pad_fields fields;
    clear(fields);
    fields.dst = element_bits<T> < 8 ? cubevec::retyped(dst, CV_UINT8) : dst;
    fields.src = element_bits<T> < 8 ? cubevec::retyped(src, CV_UINT8) : src;
    fields.bursts = p.blockCount;
    fields.burst_bytes = p.blockLen;
    fields.gm_gap_bytes = stride_of(p.blockCount, p.dstStride);
    fields.ub_gap_blocks = stride_of(p.blockCount, p.srcStride);
    fields.compact = mode == AscendC::PaddingMode::Compact;
    cv_issue(at, CV_OP_COPY_PAD, &fields, sizeof fields);
}

} // namespace cubevec

namespace AscendC {

#define CUBEVEC_DATA_COPY(Dst, Src)                                                                \
    template <class T>                                                                             \
    void DataCopy(const Dst<T> &dst, const Src<T> &src, uint32_t count, cubevec::Site at = {}) {   \
        cubevec::copy_elements(at, dst.ref_, src.ref_, count);                                     \
    }                                                                                              \
    template <class T>                                                                             \
    void DataCopy(const Dst<T> &dst, const Src<T> &src, const DataCopyParams &repeatParams,        \
                  cubevec::Site at = {}) {                                                         \
        cubevec::copy_blocks(at, dst.ref_, src.ref_, repeatParams);                                \
    }
CUBEVEC_DATA_COPY(LocalTensor, GlobalTensor)
CUBEVEC_DATA_COPY(GlobalTensor, LocalTensor)
CUBEVEC_DATA_COPY(LocalTensor, LocalTensor)
#undef CUBEVEC_DATA_COPY

/* Into the bias table, which widens the values. */
template <class T, class U, class = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T> &dst, const LocalTensor<U> &src,
              const DataCopyParams &repeatParams, cubevec::Site at = {}) {
    cubevec::copy_blocks(at, dst.ref_, src.ref_, repeatParams);
}

template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T> &dst, const cubevec::Tensor<T> &src, const Nd2NzParams &params,
              cubevec::Site at = {}) {
    static_assert(!enableSmallC0, "cubevec does not model enableSmallC0");
    cubevec::copy_to_nz(at, dst.ref_, src.ref_, params, params.ndNum, params.srcNdMatrixStride);
}

/* A braced list means Nd2NzParams, so this one takes only the named type. */
template <class T, bool enableSmallC0 = false, class Params,
          class = std::enable_if_t<std::is_same_v<Params, Dn2NzParams>>>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Params &params,
              cubevec::Site at = {}) {
    static_assert(!enableSmallC0, "cubevec does not model enableSmallC0");
    cubevec::copy_to_nz(at, dst.ref_, src.ref_, params, params.dnNum, params.srcDnMatrixStride);
}

template <class T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const Nz2NdParamsFull &params,
              cubevec::Site at = {}) {
    cv_nz2nd_fields_ fields = {dst.ref_,          src.ref_,          params.ndNum,
                               params.nValue,     params.dValue,     params.srcNdMatrixStride * 256,
                               params.srcNStride, params.dstDStride, params.dstNdMatrixStride};
    cubevec::issue_by<cv_data_copy_nz2nd_>(at, fields);
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count,
                    cubevec::Site at = {}) {
    cubevec::copy_elements(at, dst.ref_, src.ref_, count, subBlockId);
}
template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                    const DataCopyParams &repeatParams, cubevec::Site at = {}) {
    cubevec::copy_blocks(at, dst.ref_, src.ref_, repeatParams, subBlockId);
}

#define CUBEVEC_DATA_COPY_PAD(Params, Padding)                                                     \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                     \
    void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Params &params,  \
                     const Padding &padParams, cubevec::Site at = {}) {                            \
        cubevec::load_padded<T>(at, dst.ref_, src.ref_, params, padParams, mode);                  \
    }                                                                                              \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                     \
    void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const Params &params,  \
                     cubevec::Site at = {}) {                                                      \
        cubevec::store_padded<T>(at, dst.ref_, src.ref_, params, mode);                            \
    }
CUBEVEC_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<cubevec::Same<T>>)
CUBEVEC_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef CUBEVEC_DATA_COPY_PAD

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T paddingValue, cubevec::Site at = {}) {
    cv_set_pad_at(at, cubevec::pad_dtype<T>, cubevec::pad_bits<T>(paddingValue));
}

} // namespace AscendC

#endif
