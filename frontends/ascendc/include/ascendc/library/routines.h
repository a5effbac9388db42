/* High-level vector calls. Each is one instruction of the engine, which needs no temporary space: a
 * sharedTmpBuffer is taken and not touched. */
#ifndef CUBEVEC_ASCENDC_LIBRARY_ROUTINES_H
#define CUBEVEC_ASCENDC_LIBRARY_ROUTINES_H

#include "../../kernel_tiling/kernel_tiling.h"
#include "../basic/vector_masks.h"

namespace cubevec {

struct Rows {
    int64_t count, cols, dst_pitch, src_pitch;
};

inline cv_routine_fields routine(cv_routine which, cv_ref dst, cv_ref src, Rows rows,
                                 double scalar = 0) {
    return {dst, src, {},     which, rows.count, rows.cols, rows.dst_pitch, rows.src_pitch,
            0,   0,   scalar, false, false};
}

inline void activation(Site at, cv_routine which, cv_ref dst, cv_ref src, int64_t count,
                       double scalar, bool in_float, bool by_estimate) {
    cv_routine_fields fields = routine(which, dst, src, {1, count, 0, 0}, scalar);
    fields.in_float = in_float;
    fields.by_estimate = by_estimate;
    issue(at, fields);
}

} // namespace cubevec

namespace AscendC {

/* The switches of the two Gelus are highPrecision and highPerformance. Those of the others change
 * no value. */
#define CUBEVEC_ACTIVATION(Name, which, scalar, is_gelu)                                           \
    template <class T, bool first = false, bool second = false>                                    \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t count,                 \
              cubevec::Site at = {}) {                                                             \
        cubevec::activation(at, which, dst.ref_, src.ref_, count, scalar, (is_gelu) && first,      \
                            (is_gelu) && second);                                                  \
    }                                                                                              \
    template <class T, bool first = false, bool second = false>                                    \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint8_t> &,  \
              int64_t count, cubevec::Site at = {}) {                                              \
        Name<T, first, second>(dst, src, count, at);                                               \
    }                                                                                              \
    template <class T, bool first = false, bool second = false>                                    \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,                                \
              const LocalTensor<uint8_t> & = {}, cubevec::Site at = {}) {                          \
        Name<T, first, second>(dst, src, src.GetSize(), at);                                       \
    }
CUBEVEC_ACTIVATION(Sigmoid, CV_ROUTINE_SIGMOID, 0, false)
CUBEVEC_ACTIVATION(Tanh, CV_ROUTINE_TANH, 0, false)
CUBEVEC_ACTIVATION(Silu, CV_ROUTINE_SWISH, 1, false)
CUBEVEC_ACTIVATION(Gelu, CV_ROUTINE_GELU, 0, true)
CUBEVEC_ACTIVATION(FasterGelu, CV_ROUTINE_SWISH, 1.702, true)
#undef CUBEVEC_ACTIVATION

template <class T, bool = false>
void Swish(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t count,
           cubevec::Scalar<T> beta, cubevec::Site at = {}) {
    cubevec::issue(
        at, cubevec::routine(CV_ROUTINE_SWISH, dst.ref_, src.ref_, {1, count, 0, 0}, beta.value));
}

template <class T>
void Fill(const GlobalTensor<T> &gm, uint64_t size, cubevec::Same<T> value, cubevec::Site at = {}) {
    cv_fill_global_(at, gm.ref_, static_cast<int64_t>(size), cubevec::bits_of(value));
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T> &gm, uint64_t size, cubevec::Same<T> value,
                      cubevec::Site at = {}) {
    Fill<T>(gm, size, value, at);
}

template <class T>
void InitOutput(const GlobalTensor<T> &gm, uint64_t size, cubevec::Same<T> value = {},
                cubevec::Site at = {}) {
    Fill<T>(gm, size, value, at);
}

/* ---- Padding ---- */

struct PadParams {
    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};

struct UnPadParams {
    uint16_t leftPad = 0, rightPad = 0; /* the manual says that the first has no effect */
};

template <class T>
void Pad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const PadParams &params,
         const PadTiling &shape, cubevec::Site at = {}) {
    cv_routine_fields fields =
        cubevec::routine(CV_ROUTINE_COPY, dst.ref_, src.ref_,
                         {shape.srcHeight, shape.srcOriWidth, 0, shape.srcWidth}, params.padValue);
    fields.left_elements = params.leftPad;
    fields.right_elements = params.rightPad;
    cubevec::issue_by<cv_pad_rows_>(at, fields);
}
template <class T>
void Pad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const PadParams &params,
         const LocalTensor<uint8_t> &, const PadTiling &shape, cubevec::Site at = {}) {
    Pad(dst, src, params, shape, at);
}

template <class T>
void UnPad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const UnPadParams &params,
           const UnPadTiling &shape, cubevec::Site at = {}) {
    int64_t cols = shape.srcWidth - params.rightPad;
    cubevec::issue(at, cubevec::routine(CV_ROUTINE_COPY, dst.ref_, src.ref_,
                                        {shape.srcHeight, cols, cols, shape.srcWidth}));
}
template <class T>
void UnPad(const LocalTensor<T> &dst, const LocalTensor<T> &src, const UnPadParams &params,
           const LocalTensor<uint8_t> &, const UnPadTiling &shape, cubevec::Site at = {}) {
    UnPad(dst, src, params, shape, at);
}

/* ---- Broadcasting ---- */

#define CUBEVEC_BROADCAST(Name)                                                                    \
    template <class T, int32_t dim, int32_t axis, bool = false>                                    \
    void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t *dstShape,      \
              const uint32_t *srcShape, const LocalTensor<uint8_t> & = {},                         \
              cubevec::Site at = {}) {                                                             \
        static_assert(dim <= 2 && axis >= 0 && axis < dim, #Name " takes 1 or 2 dimensions");      \
        const cv_broadcast_fields_ fields = {dst.ref_,                                             \
                                             src.ref_,                                             \
                                             #Name,                                                \
                                             dim,                                                  \
                                             axis,                                                 \
                                             {dstShape[0], dstShape[dim - 1]},                     \
                                             {srcShape[0], srcShape[dim - 1]}};                    \
        cubevec::issue_by<cv_broadcast_>(at, fields);                                              \
    }
CUBEVEC_BROADCAST(Broadcast)
CUBEVEC_BROADCAST(BroadCast)
#undef CUBEVEC_BROADCAST

/* ---- Dequantising ---- */

enum DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
    uint32_t m = 0, n = 0, calCount = 0;
};

/* The scale is a tensor with one for each column, or a number. */
#define CUBEVEC_DEQUANT(ScaleParameter, ...)                                                       \
    template <class T, class S, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW>                        \
    void AscendDequant(const LocalTensor<T> &dst, const LocalTensor<int32_t> &src,                 \
                       ScaleParameter scale, DequantParams p, cubevec::Site at = {}) {             \
        cv_routine_fields fields = cubevec::routine(CV_ROUTINE_DEQUANTISE, dst.ref_, src.ref_,     \
                                                    {p.m, p.calCount, 0, p.n});                    \
        __VA_ARGS__;                                                                               \
        cubevec::issue_by<cv_dequantise_>(at, fields, mode == DEQUANT_WITH_SINGLE_ROW);            \
    }                                                                                              \
    template <class T, class S, DeQuantMode mode = DEQUANT_WITH_SINGLE_ROW>                        \
    void AscendDequant(const LocalTensor<T> &dst, const LocalTensor<int32_t> &src,                 \
                       ScaleParameter scale, const LocalTensor<uint8_t> &, DequantParams p,        \
                       cubevec::Site at = {}) {                                                    \
        AscendDequant<T, S, mode>(dst, src, scale, p, at);                                         \
    }
CUBEVEC_DEQUANT(const LocalTensor<S> &, fields.scales = scale.ref_)
CUBEVEC_DEQUANT(S, fields.scalar = static_cast<float>(scale))
#undef CUBEVEC_DEQUANT

} // namespace AscendC

#endif
