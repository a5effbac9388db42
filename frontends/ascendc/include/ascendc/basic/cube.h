/* The basic cube API on the way in: LoadData, Fill and Mmad. Counts of 8 bits are held wider, so
 * that the engine sees a value that would wrap on the chip. */
#ifndef CUBEVEC_ASCENDC_BASIC_CUBE_H
#define CUBEVEC_ASCENDC_BASIC_CUBE_H

#include "fixpipe.h"

namespace AscendC {

struct LoadData2DParams {
    uint16_t startIndex = 0;
    int32_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;

    constexpr LoadData2DParams() {}
    constexpr LoadData2DParams(uint16_t start, int32_t repeats, uint16_t stride, uint8_t id,
                               uint16_t gap, bool transpose, uint8_t mode)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), sid(id), dstGap(gap),
          ifTranspose(transpose), addrMode(mode) {}
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;

    constexpr LoadData2DParamsV2() {}
    constexpr LoadData2DParamsV2(uint32_t mStart, uint32_t kStart, uint16_t m, uint16_t k,
                                 int32_t src, uint16_t dst, bool transpose, uint8_t id)
        : mStartPosition(mStart), kStartPosition(kStart), mStep(m), kStep(k), srcStride(src),
          dstStride(dst), ifTranspose(transpose), sid(id) {}
};

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    int32_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
};

struct LoadData2dTransposeParams {
    uint16_t startIndex = 0;
    int32_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;

    constexpr LoadData2dTransposeParams() {}
    constexpr LoadData2dTransposeParams(uint16_t start, int32_t repeats, uint16_t stride,
                                        uint16_t gap, uint16_t fractalGap, uint8_t mode = 0)
        : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap),
          dstFracGap(fractalGap), addrMode(mode) {}
};

struct LoadData2dTransposeParamsV2 {
    uint16_t startIndex = 0;
    int32_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
    uint8_t addrMode = 0;
};

template <class T> struct InitConstValueParams {
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue = {};

    constexpr InitConstValueParams() {}
    constexpr InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
};

struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false; /* an older way to accumulate */
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true;
    bool kDirectionAlign = false, disableGemv = false;
    /* No chip here reads these. */
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;

    constexpr MmadParams() {}
    constexpr MmadParams(uint16_t rows, uint16_t cols, uint16_t depth, uint8_t flag, bool source,
                         bool init)
        : m(rows), n(cols), k(depth), unitFlag(flag), cmatrixSource(source), cmatrixInitVal(init) {}
    constexpr MmadParams(uint16_t rows, uint16_t cols, uint16_t depth, bool bias, int32_t, bool,
                         bool, bool)
        : m(rows), n(cols), k(depth), isBias(bias) {}
};

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
enum class HF32TransMode : uint8_t { NEAREST_EVEN, NEAREST_ZERO };

} // namespace AscendC

namespace cubevec {

inline void need_rising(cv_site at, uint8_t mode) {
    if (mode)
        refuse(at, "unsupported", "LoadData with falling addresses (addrMode) is not modelled");
}

template <class Params>
cv_load_transposed_fields transposed(cv_site at, cv_ref dst, cv_ref src, const Params &p) {
    need_rising(at, p.addrMode);
    cv_load_transposed_fields fields = {};
    fields.dst = dst;
    fields.src = src;
    fields.repeats = p.repeatTimes;
    fields.dst_gap_fractals = p.dstGap;
    fields.piece_gap_fractals = p.dstFracGap;
    return fields;
}

inline cv_load2d_v2_fields rectangle(cv_ref dst, cv_ref src, const AscendC::LoadData2DParamsV2 &p) {
    return {dst,          src,         p.mStep,          p.kStep,
            p.srcStride,  p.dstStride, p.mStartPosition, p.kStartPosition,
            p.ifTranspose};
}

inline void mmad(cv_site at, cv_ref dst, cv_ref a, cv_ref b, const cv_ref *bias,
                 const AscendC::MmadParams &p, bool mx) {
    cv_mmad_fields fields = {};
    fields.dst = dst;
    fields.a = a;
    fields.b = b;
    fields.m = p.m;
    fields.n = p.n;
    fields.k = p.k;
    fields.accumulate = !p.cmatrixInitVal || p.isBias;
    if (bias) fields.bias = *bias;
    fields.k_align = p.kDirectionAlign;
    fields.unit_flag = cv_unit_flag(p.unitFlag & 3);
    fields.disable_gemv = p.disableGemv;
    fields.mx = mx;
    issue_by<cv_mmad_from_>(at, fields,
                            bias              ? CV_FROM_BIAS_FIELD_
                            : p.cmatrixSource ? CV_FROM_BIAS_TABLE_
                                              : CV_FROM_DST_);
}

} // namespace cubevec

namespace AscendC {

template <class T>
void LoadData(const LocalTensor<T> &dst, const cubevec::Tensor<T> &src, const LoadData2DParams &p,
              cubevec::Site at = {}) {
    cubevec::need_rising(at, p.addrMode);
    cubevec::issue(at, cv_load2d_fields{dst.ref_, src.ref_, p.repeatTimes, p.srcStride,
                                        p.startIndex, p.dstGap, p.ifTranspose});
}

template <class T>
void LoadData(const LocalTensor<T> &dst, const cubevec::Tensor<T> &src, const LoadData2DParamsV2 &p,
              cubevec::Site at = {}) {
    cubevec::issue(at, cubevec::rectangle(dst.ref_, src.ref_, p));
}

template <class T, class U>
void LoadData(const LocalTensor<U> &dst, const LocalTensor<T> &src,
              const LocalTensor<fp8_e8m0_t> &srcMx, const LoadData2DParamsV2 &params,
              const LoadData2DMxParams &p, cubevec::Site at = {}) {
    const cv_scaled_load_fields_ fields = {
        cubevec::rectangle(cubevec::retyped(dst.ref_, cubevec::dtype_of<T>), src.ref_, params),
        {dst.ref_, srcMx.ref_, p.xStep, p.yStep, p.srcStride, p.dstStride, p.xStartPosition,
         p.yStartPosition}};
    cubevec::issue_by<cv_load_with_scales_>(at, fields);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                           const LoadData2dTransposeParams &p, cubevec::Site at = {}) {
    cv_load_transposed_fields fields = cubevec::transposed(at, dst.ref_, src.ref_, p);
    fields.src_stride = p.srcStride;
    fields.start = p.startIndex;
    cubevec::issue(at, fields);
}

template <class T, class Params,
          class = std::enable_if_t<std::is_same_v<Params, LoadData2dTransposeParamsV2>>>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src, const Params &p,
                           cubevec::Site at = {}) {
    cv_load_transposed_fields fields = cubevec::transposed(at, dst.ref_, src.ref_, p);
    fields.in_fractals = true;
    fields.src_stride = p.srcStride;
    fields.start = p.startIndex;
    fields.src_piece_gap_fractals = p.srcFracGap;
    cubevec::issue(at, fields);
}

template <class T>
void Fill(const LocalTensor<T> &dst, const InitConstValueParams<cubevec::Same<T>> &p,
          cubevec::Site at = {}) {
    cubevec::issue(at, cv_fill_fields{dst.ref_, static_cast<double>(p.initValue), p.repeatTimes,
                                      p.blockNum, p.dstGap});
}
template <class T>
void InitConstValue(const LocalTensor<T> &dst, const InitConstValueParams<cubevec::Same<T>> &p,
                    cubevec::Site at = {}) {
    Fill(dst, p, at);
}

#define CUBEVEC_MMAD(Name, mx)                                                                     \
    template <class T, class U, class S>                                                           \
    void Name(const LocalTensor<T> &dst, const LocalTensor<U> &fm, const LocalTensor<S> &filter,   \
              const MmadParams &params, cubevec::Site at = {}) {                                   \
        cubevec::mmad(at, dst.ref_, fm.ref_, filter.ref_, nullptr, params, mx);                    \
    }                                                                                              \
    template <class T, class U, class S, class V>                                                  \
    void Name(const LocalTensor<T> &dst, const LocalTensor<U> &fm, const LocalTensor<S> &filter,   \
              const LocalTensor<V> &bias, const MmadParams &params, cubevec::Site at = {}) {       \
        cubevec::mmad(at, dst.ref_, fm.ref_, filter.ref_, &bias.ref_, params, mx);                 \
    }
CUBEVEC_MMAD(Mmad, false)
CUBEVEC_MMAD(MmadMx, true)
#undef CUBEVEC_MMAD

inline void SetHF32Mode(bool on) { cv_set_hf32_(on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool towardsZero) {
    cv_set_hf32_rounding_(towardsZero ? CV_HF32_ZERO : CV_HF32_EVEN);
}
inline void SetHF32TransMode(HF32TransMode mode) {
    SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO);
}

/* The order in which Mmad walks L0C changes only its speed. */
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}
inline void SetMMLayoutTransform(bool) {}

} // namespace AscendC

#endif
