/* The way out of L0C: Fixpipe, and the form of DataCopy that is the same instruction. */
#ifndef CUBEVEC_ASCENDC_BASIC_FIXPIPE_H
#define CUBEVEC_ASCENDC_BASIC_FIXPIPE_H

#include "../core.h"
#include "tensor.h"

/* After the two casts, each scaled mode is followed by its form with a word for each column. */
enum QuantMode_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE
};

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

constexpr bool is_per_column(QuantMode_t mode) { return mode > DEQF16 && (mode - DEQF16) % 2; }

/* On the chip the mode alone chooses the type that is stored. */
inline void need_mode_for(cv_site at, QuantMode_t mode, cv_dtype to, cv_dtype from) {
    constexpr cv_dtype scaled[] = {CV_HALF, CV_INT8, CV_INT8, CV_E4M3, CV_HIF8,
                                   CV_HIF8, CV_BF16, CV_HALF, CV_BF16, CV_FLOAT};
    cv_dtype stored = mode == NoQuant    ? from
                      : mode == F322F16  ? CV_HALF
                      : mode == F322BF16 ? CV_BF16
                                         : scaled[(mode - DEQF16) / 2 % 10];
    if (stored != (to == CV_UINT8 ? CV_INT8 : to))
        refuse(
            at, "invalid-argument",
            "quantPre does not give the type of dst, which never chooses it: set it, for example "
            "to QuantMode_t::F322F16 for half from float");
}

template <class Params>
cv_fixpipe_fields fixpipe_fields(cv_site at, cv_ref dst, cv_ref src, const Params &p,
                                 AscendC::CO2Layout format) {
    need_mode_for(at, p.quantPre, dst.dtype, src.dtype);
    cv_fixpipe_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.m = p.mSize;
    fields.n = p.nSize;
    fields.src_stride_rows = p.srcStride;
    fields.dst_stride = p.dstStride;
    fields.nz = format == AscendC::CO2Layout::NZ;
    fields.transpose = format == AscendC::CO2Layout::COLUMN_MAJOR;
    fields.channel_split = p.isChannelSplit;
    fields.relu = p.reluEn;
    fields.unit_flag = cv_unit_flag(p.unitFlag & 3);
    bool hybrid = p.quantPre == QF322HIF8_PRE_HYBRID || p.quantPre == VQF322HIF8_PRE_HYBRID;
    fields.quant = p.quantPre < DEQF16 ? CV_QUANT_OFF : hybrid ? CV_QUANT_HYBRID : CV_QUANT_ON;
    if (fields.quant && !is_per_column(p.quantPre)) fields.quant_word = p.deqScalar;
    return fields;
}

inline void repeat_matrices(cv_fixpipe_fields &fields, int64_t matrices, int64_t src_stride_rows,
                            int64_t dst_stride) {
    if (!matrices) fields.m = 0;
    if (matrices < 2) return;
    fields.matrices = matrices;
    fields.src_matrix_stride_rows = src_stride_rows;
    fields.dst_matrix_stride_elements = dst_stride;
}

template <class T>
cv_fixpipe_fields fixpipe(cv_site at, cv_ref dst, cv_ref src, const AscendC::FixpipeParamsV220 &p,
                          AscendC::CO2Layout format) {
    /* Into L1 a2 writes NZ, whatever the configuration says. */
    if (__NPU_ARCH__ == 2201 && cv_locate(dst).memory == CV_L1) format = AscendC::CO2Layout::NZ;
    cv_fixpipe_fields fields = fixpipe_fields(at, dst, src, p, format);
    if (!fields.nz) repeat_matrices(fields, p.ndNum, p.srcNdStride * 16, p.dstNdStride);
    return fields;
}

template <class T, AscendC::CO2Layout format>
cv_fixpipe_fields fixpipe(cv_site at, cv_ref dst, cv_ref src,
                          const AscendC::FixpipeParamsArch3510<format> &p, AscendC::CO2Layout) {
    static_assert(__NPU_ARCH__ == 3510 || !sizeof(T), "FixpipeParamsArch3510 needs dav-3510");
    cv_fixpipe_fields fields = fixpipe_fields(at, dst, src, p, format);
    if constexpr (format == AscendC::CO2Layout::NZ) {
        fields.dst_stride = p.dstStride * element_bits<T> / 256;
    } else if constexpr (format == AscendC::CO2Layout::ROW_MAJOR) {
        repeat_matrices(fields, p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride);
    } else {
        repeat_matrices(fields, p.params.dnNum, p.params.srcNzMatrixStride,
                        p.params.dstDnMatrixStride);
        fields.src_row_stride = p.params.srcNzC0Stride;
    }
    if (cv_locate(dst).memory == CV_UB) {
        fields.split = cv_split(p.dualDstCtl & 3);
        fields.sub_block = p.dualDstCtl ? 0 : p.subBlockId;
    }
    return fields;
}

/* `words` are in L1, and go through the start of FB. */
inline void issue_fixpipe(cv_site at, cv_fixpipe_fields fields, QuantMode_t mode,
                          const cv_ref *words) {
    if (is_per_column(mode) && !words)
        refuse(at, "invalid-argument", "this quantPre needs a tensor with a word for each column");
    if (is_per_column(mode)) {
        uint32_t count = static_cast<uint32_t>(fields.n + 15) / 16 * 16;
        fields.quant_words = cv_place_at(at, "Fixpipe's words", CV_FB, CV_UINT64, 0, count);
        cv_copy_fields copy = {fields.quant_words, *words, 0, 0, 0, 0, 0};
        cv_barrier_at(at, CV_PIPE_FIX);
        cv_data_copy_elements_(at, &copy, count);
        cv_barrier_at(at, CV_PIPE_FIX);
    }
    issue(at, fields);
}

} // namespace cubevec

namespace AscendC {

#define CUBEVEC_FIXPIPE(Params)                                                                    \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src, const Params &p,        \
                 cubevec::Site at = {}) {                                                          \
        cubevec::issue_fixpipe(at, cubevec::fixpipe<T>(at, dst.ref_, src.ref_, p, config.format),  \
                               p.quantPre, nullptr);                                               \
    }                                                                                              \
    template <class T, class U, const FixpipeConfig &config = CFG_ROW_MAJOR>                       \
    void Fixpipe(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src,                         \
                 const LocalTensor<uint64_t> &cbufWorkspace, const Params &p,                      \
                 cubevec::Site at = {}) {                                                          \
        cubevec::issue_fixpipe(at, cubevec::fixpipe<T>(at, dst.ref_, src.ref_, p, config.format),  \
                               p.quantPre, &cbufWorkspace.ref_);                                   \
    }
CUBEVEC_FIXPIPE(FixpipeParamsV220)
#if __NPU_ARCH__ == 3510
CUBEVEC_FIXPIPE(FixpipeParamsArch3510<config.format>)
#endif
#undef CUBEVEC_FIXPIPE

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride) {
    cubevec::core().matrices = ndNum;
    cubevec::core().src_matrix_stride = srcNdStride;
    cubevec::core().dst_matrix_stride = dstNdStride;
}
inline void SetFixpipePreQuantFlag(uint64_t config) { cubevec::core().quant_word = config; }
template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T> &preData, bool = false) {
    static_assert(!setRelu, "cubevec does not model a ReLU factor for each column");
    cubevec::core().quant_words = cv_as(preData.ref_, CV_UINT64);
}

template <class T, class U, class Params,
          class = std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>>>
void DataCopy(const cubevec::Tensor<T> &dst, const LocalTensor<U> &src, const Params &p,
              cubevec::Site at = {}) {
    const cubevec::Core &core = cubevec::core();
    if (p.reluPre > 1) cubevec::refuse(at, "unsupported", "a reluPre above 1 is not modelled");
    if (p.nz2ndEn && !core.matrices)
        cubevec::refuse(at, "invalid-argument",
                        "nz2ndEn needs a call of SetFixpipeNz2ndFlag first");
    FixpipeParamsV220 params(p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluPre, p.quantPre,
                             core.quant_word);
    params.unitFlag = p.unitFlag;
    params.isChannelSplit = p.channelSplit;
    cv_fixpipe_fields fields = cubevec::fixpipe_fields(
        at, dst.ref_, src.ref_, params, p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ);
    if (p.nz2ndEn)
        cubevec::repeat_matrices(fields, core.matrices,
                                 int64_t{core.src_matrix_stride} * (__NPU_ARCH__ == 3510 ? 1 : 16),
                                 core.dst_matrix_stride);
    if (cubevec::is_per_column(p.quantPre)) fields.quant_words = core.quant_words;
    cubevec::issue(at, fields);
}

} // namespace AscendC

#endif
