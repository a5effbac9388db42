/* The way out of L0C: Fixpipe, and the form of DataCopy that is the same instruction. */
#ifndef CUBEVEC_ASCENDC_BASIC_FIXPIPE_H
#define CUBEVEC_ASCENDC_BASIC_FIXPIPE_H

#include "tensor.h"

#define CUBEVEC_NAME(name, ...) name,
enum QuantMode_t { CV_QUANT_MODES_(CUBEVEC_NAME) };
#undef CUBEVEC_NAME

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR},
                               CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;

    constexpr FixpipeParamsV220() {}
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu,
                                QuantMode_t quant = NoQuant, uint64_t word = 0, uint16_t count = 1,
                                uint16_t srcNd = 0, uint16_t dstNd = 0, uint8_t flag = 0)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst), reluEn(relu), quantPre(quant),
          deqScalar(word), ndNum(count), srcNdStride(srcNd), dstNdStride(dstNd), unitFlag(flag) {}
};

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR> struct FixpipeParamsArch3510 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    bool subBlockId = false;
    std::conditional_t<format == CO2Layout::NZ, uint8_t,
                       std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
        params = {};
    bool isChannelSplit = false;

    constexpr FixpipeParamsArch3510() {}
    constexpr FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t src, uint32_t dst)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst) {}
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;

struct DataCopyCO12DstParams {
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t unitFlag = 0, sid = 0;

    constexpr DataCopyCO12DstParams() {}
    constexpr DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst, uint16_t src,
                                    QuantMode_t quant, uint8_t relu, bool split, bool nz2nd)
        : nSize(n), mSize(m), dstStride(dst), srcStride(src), quantPre(quant), reluPre(relu),
          channelSplit(split), nz2ndEn(nz2nd) {}
};

} // namespace AscendC

namespace cubevec {

template <class Params>
cv_fixpipe_fields fixpipe_fields(cv_ref dst, cv_ref src, const Params &p,
                                 AscendC::CO2Layout format) {
    cv_fixpipe_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.m = p.mSize;
    fields.n = p.nSize;
    fields.src_stride_rows = p.srcStride;
    fields.dst_stride = p.dstStride;
    fields.nz = format == AscendC::CO2Layout::NZ;
    fields.transpose = format == AscendC::CO2Layout::COLUMN_MAJOR;
    fields.unit_flag = cv_unit_flag(p.unitFlag & 3);
    return fields;
}

inline void set_matrices(cv_fixpipe_fields &fields, int64_t matrices, int64_t src_stride_rows,
                         int64_t dst_stride) {
    fields.matrices = matrices;
    fields.src_matrix_stride_rows = src_stride_rows;
    fields.dst_matrix_stride_elements = dst_stride;
}

template <class T> void set_layout(cv_fixpipe_fields &fields, const AscendC::FixpipeParamsV220 &p) {
    set_matrices(fields, p.ndNum, p.srcNdStride * 16, p.dstNdStride);
}

template <class T, AscendC::CO2Layout format>
void set_layout(cv_fixpipe_fields &fields, const AscendC::FixpipeParamsArch3510<format> &p) {
    if constexpr (format == AscendC::CO2Layout::NZ) {
        fields.dst_stride = p.dstStride * element_bits<T> / 256;
    } else if constexpr (format == AscendC::CO2Layout::ROW_MAJOR) {
        set_matrices(fields, p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride);
    } else {
        set_matrices(fields, p.params.dnNum, p.params.srcNzMatrixStride,
                     p.params.dstDnMatrixStride);
        fields.src_row_stride = p.params.srcNzC0Stride;
    }
    fields.split = cv_split(p.dualDstCtl & 3);
    fields.sub_block = p.dualDstCtl ? 0 : p.subBlockId;
}

template <class T, class Params>
void fixpipe(cv_site at, cv_ref dst, cv_ref src, const cv_ref *words, const Params &p,
             AscendC::CO2Layout format) {
    cv_fixpipe_fields fields = fixpipe_fields(dst, src, p, format);
    set_layout<T>(fields, p);
    fields.channel_split = p.isChannelSplit;
    fields.relu = p.reluEn;
    fields.quant_word = p.deqScalar;
    if (words) fields.quant_words = *words;
    issue_by<cv_fixpipe_in_mode_>(at, fields, p.quantPre, words != nullptr);
}

} // namespace cubevec

namespace AscendC {

#define CUBEVEC_FIXPIPE(Params)                                                                    \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src, const Params &p,        \
                 cubevec::Site at = {}) {                                                          \
        cubevec::fixpipe<T>(at, dst.ref_, src.ref_, nullptr, p, config.format);                    \
    }                                                                                              \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src,                         \
                 const LocalTensor<uint64_t> &cbufWorkspace, const Params &p,                      \
                 cubevec::Site at = {}) {                                                          \
        cubevec::fixpipe<T>(at, dst.ref_, src.ref_, &cbufWorkspace.ref_, p, config.format);        \
    }
CUBEVEC_FIXPIPE(FixpipeParamsV220)
#if __NPU_ARCH__ == 3510
CUBEVEC_FIXPIPE(FixpipeParamsArch3510<config.format>)
#endif
#undef CUBEVEC_FIXPIPE

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride) {
    cv_set_result_matrices_(ndNum, srcNdStride, dstNdStride);
}
inline void SetFixpipePreQuantFlag(uint64_t config) { cv_set_quant_word_(config); }
template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T> &preData, bool = false) {
    static_assert(!setRelu, "cubevec does not model a ReLU factor for each column");
    cv_set_quant_words_(cubevec::retyped(preData.ref_, CV_UINT64));
}

template <class T, class U, class Params,
          class = std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>>>
void DataCopy(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src, const Params &p,
              cubevec::Site at = {}) {
    if (p.reluPre > 1) cubevec::refuse(at, "unsupported", "a reluPre above 1 is not modelled");
    cv_fixpipe_fields fields = cubevec::fixpipe_fields(
        dst.ref_, src.ref_, p, p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ);
    fields.channel_split = p.channelSplit;
    fields.relu = p.reluPre;
    cubevec::issue_by<cv_data_copy_l0c_>(at, fields, p.quantPre);
}

} // namespace AscendC

#endif
