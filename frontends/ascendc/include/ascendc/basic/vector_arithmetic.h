/* Lane-wise arithmetic, logic, filling, copying and casts. A macro stamps out each shape of call.
 */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_ARITHMETIC_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_ARITHMETIC_H

#include "vector_masks.h"

namespace cubevec {

/* These are the commonest calls, so each fills its fields where the engine will read them. */
struct Operation {
    CUBEVEC_INLINE Operation(cv_vector_op op, const Lanes &lanes, cv_extent extent,
                             const double *scalar = nullptr) {
        clear(fields);
        fields.dst = lanes.dst;
        fields.src0 = lanes.src0;
        fields.src1 = lanes.src1;
        fields.op = op;
        fields.use_scalar = scalar != nullptr;
        fields.scalar = scalar ? *scalar : 0;
        fields.extent.n = extent.n;
        fields.extent.counted = extent.counted;
    }
    CUBEVEC_INLINE void issue(cv_site at) const {
        cv_issue(at, CV_OP_VECTOR, &fields, sizeof fields);
    }
    cv_vector_fields fields;
};

CUBEVEC_INLINE void lanewise(cv_site at, cv_vector_op op, const Lanes &lanes, cv_extent extent,
                             const double *scalar = nullptr) {
    Operation(op, lanes, extent, scalar).issue(at);
}

template <const auto &config>
CUBEVEC_INLINE void configured(cv_site at, cv_vector_op op, const Lanes &lanes, cv_extent extent) {
    constexpr bool keeps = keeps_subnormals_(config.algo);
    Operation operation(op, lanes, extent);
    operation.fields.keep_subnormals = keeps;
    operation.issue(at);
}

CUBEVEC_INLINE void narrowing(cv_site at, cv_vector_op op, const Lanes &lanes, cv_extent extent) {
    Operation operation(op, lanes, extent);
    operation.fields.narrows = true;
    operation.issue(at);
}

CUBEVEC_INLINE void rectified(cv_site at, cv_vector_op op, const Lanes &lanes, cv_extent extent) {
    const Operation operation(op, lanes, extent);
    cv_vector_then_relu_(at, &operation.fields);
}

CUBEVEC_INLINE void cast_lanes(cv_site at, const Lanes &lanes, AscendC::RoundMode mode,
                               cv_extent extent) {
    cv_cast_fields fields;
    clear(fields);
    fields.dst = lanes.dst;
    fields.src = lanes.src0;
    fields.round = rounding(mode);
    fields.extent.n = extent.n;
    fields.extent.counted = extent.counted;
    cv_issue(at, CV_OP_CAST, &fields, sizeof fields);
}

} // namespace cubevec

/* The template parameters before isSetMask and after it, in brackets. */
#define CV_LIST_(...) __VA_ARGS__
#define CV_ONE_TYPE_ (typename T)
#define CV_TWO_TYPES_ (typename T, typename U)

#define CV_BINARY_CALL_(Name, run, op, types, Source, options)                                     \
    template <CV_LIST_ types CV_LIST_ options>                                                     \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &src0,        \
                                const LocalTensor<Source> &src1, int64_t count,                    \
                                cubevec::Site at = {}) {                                           \
        cubevec::run(at, op, {cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1)},          \
                     cv_count(count));                                                             \
    }                                                                                              \
    template <CV_LIST_ types, bool isSetMask = true CV_LIST_ options>                              \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &src0,        \
                                const LocalTensor<Source> &src1, cubevec::Mask mask,               \
                                int64_t repeatTime, const BinaryRepeatParams &params,              \
                                cubevec::Site at = {}) {                                           \
        cubevec::run(                                                                              \
            at, op,                                                                                \
            cubevec::strided(cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1), params),   \
            cubevec::masked(at, isSetMask, mask, cubevec::wider_bytes<T, Source>, repeatTime));    \
    }

#define CV_UNARY_CALL_(Name, run, op, options)                                                     \
    template <typename T CV_LIST_ options>                                                         \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
                                int64_t count, cubevec::Site at = {}) {                            \
        cubevec::run(at, op, {cubevec::ref(dst), cubevec::ref(src), {}}, cv_count(count));         \
    }                                                                                              \
    template <typename T, bool isSetMask = true CV_LIST_ options>                                  \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
                                cubevec::Mask mask, int64_t repeatTime,                            \
                                const UnaryRepeatParams &params, cubevec::Site at = {}) {          \
        cubevec::run(at, op, cubevec::strided(cubevec::ref(dst), cubevec::ref(src), params),       \
                     cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime));                 \
    }

#define CV_SCALAR_CALL_(Name, op, types, Source)                                                   \
    template <CV_LIST_ types, bool isSetMask = true>                                               \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &src,         \
                                cubevec::Scalar<Source> scalarValue, int64_t count,                \
                                cubevec::Site at = {}) {                                           \
        cubevec::lanewise(at, op, {cubevec::ref(dst), cubevec::ref(src), {}},                      \
                          cubevec::counted<isSetMask>(count), &scalarValue.value);                 \
    }                                                                                              \
    template <CV_LIST_ types, bool isSetMask = true>                                               \
    CUBEVEC_UNCHECKED void Name(const LocalTensor<T> &dst, const LocalTensor<Source> &src,         \
                                cubevec::Scalar<Source> scalarValue, cubevec::Mask mask,           \
                                int64_t repeatTime, const UnaryRepeatParams &params,               \
                                cubevec::Site at = {}) {                                           \
        cubevec::lanewise(at, op, cubevec::strided(cubevec::ref(dst), cubevec::ref(src), params),  \
                          cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime),             \
                          &scalarValue.value);                                                     \
    }

/* a5 offers algorithms of several precisions. The engine's one is as exact as any of them, so they
 * differ only in whether they keep subnormals. */
#define CV_ALGORITHMS_(Name, DEFAULT, keeps, ...)                                                  \
    enum class Name##Algo{INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE,            \
                          __VA_ARGS__};                                                            \
    constexpr bool keeps_subnormals_(Name##Algo algo) {                                            \
        using Algo = Name##Algo;                                                                   \
        return algo == Algo::PRECISION_1ULP_FTZ_FALSE || (keeps);                                  \
    }                                                                                              \
    struct Name##Config {                                                                          \
        Name##Algo algo = Name##Algo::INTRINSIC;                                                   \
    };                                                                                             \
    inline constexpr Name##Config DEFAULT = {};
#define CV_FAST_INVERSE_ algo == Algo::FAST_INVERSE || algo == Algo::PRECISION_0ULP_FTZ_FALSE

namespace AscendC {

/* clang-format off */
CV_ALGORITHMS_(Div, DEFAULT_DIV_CONFIG, algo == Algo::PRECISION_0ULP_FTZ_FALSE,
               DIFF_COMPENSATION, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)
CV_ALGORITHMS_(Exp, DEFAULT_EXP_CONFIG, false, )
CV_ALGORITHMS_(Ln, DEFAULT_LN_CONFIG, false, )
CV_ALGORITHMS_(Log, DEFAULT_LOG_CONFIG, false, )
CV_ALGORITHMS_(Log2, DEFAULT_LOG2_CONFIG, false, )
CV_ALGORITHMS_(Log10, DEFAULT_LOG10_CONFIG, false, )
CV_ALGORITHMS_(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, false, )
CV_ALGORITHMS_(Rsqrt, DEFAULT_RSQRT_CONFIG, CV_FAST_INVERSE_, FAST_INVERSE, PRECISION_0ULP_FTZ_FALSE)
CV_ALGORITHMS_(Sqrt, DEFAULT_SQRT_CONFIG, CV_FAST_INVERSE_, FAST_INVERSE, PRECISION_0ULP_FTZ_FALSE)

CV_BINARY_CALL_(Add, lanewise, CV_ADD, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(Sub, lanewise, CV_SUB, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(Mul, lanewise, CV_MUL, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(Div, configured<config>, CV_DIV, CV_ONE_TYPE_, T,
                (, const DivConfig &config = DEFAULT_DIV_CONFIG))
CV_BINARY_CALL_(Max, lanewise, CV_MAX, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(Min, lanewise, CV_MIN, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(And, lanewise, CV_AND, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(Or, lanewise, CV_OR, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(AddRelu, lanewise, CV_ADD_RELU, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(SubRelu, lanewise, CV_SUB_RELU, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(FusedMulAdd, lanewise, CV_MUL_DST_ADD, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(MulAddRelu, rectified, CV_MUL_DST_ADD, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(FusedMulAddRelu, rectified, CV_MUL_DST_ADD, CV_ONE_TYPE_, T, ())
CV_BINARY_CALL_(MulAddDst, lanewise, CV_MUL_ADD_DST, CV_TWO_TYPES_, U, ())
CV_BINARY_CALL_(MulCast, narrowing, CV_MUL, CV_TWO_TYPES_, U, ())
CV_BINARY_CALL_(AddReluCast, narrowing, CV_ADD_RELU, CV_TWO_TYPES_, U, ())
CV_BINARY_CALL_(SubReluCast, narrowing, CV_SUB_RELU, CV_TWO_TYPES_, U, ())

CV_UNARY_CALL_(Abs, lanewise, CV_ABS, ())
CV_UNARY_CALL_(Relu, lanewise, CV_RELU, ())
CV_UNARY_CALL_(Not, lanewise, CV_NOT, ())
CV_UNARY_CALL_(Exp, configured<config>, CV_EXP, (, const ExpConfig &config = DEFAULT_EXP_CONFIG))
CV_UNARY_CALL_(Ln, configured<config>, CV_LN, (, const LnConfig &config = DEFAULT_LN_CONFIG))
CV_UNARY_CALL_(Sqrt, configured<config>, CV_SQRT, (, const SqrtConfig &config = DEFAULT_SQRT_CONFIG))
CV_UNARY_CALL_(Rsqrt, configured<config>, CV_RSQRT, (, const RsqrtConfig &config = DEFAULT_RSQRT_CONFIG))
CV_UNARY_CALL_(Reciprocal, configured<config>, CV_RECIPROCAL,
               (, const ReciprocalConfig &config = DEFAULT_RECIPROCAL_CONFIG))

CV_SCALAR_CALL_(Adds, CV_ADD, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(Muls, CV_MUL, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(Maxs, CV_MAX, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(Mins, CV_MIN, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(LeakyRelu, CV_LEAKY_RELU, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(ShiftLeft, CV_SHIFT_LEFT, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(ShiftRight, CV_SHIFT_RIGHT, CV_ONE_TYPE_, T)
CV_SCALAR_CALL_(Axpy, CV_MUL_ADD_DST, CV_TWO_TYPES_, U)
/* clang-format on */

template <typename T, bool isSetMask = true>
CUBEVEC_UNCHECKED void ShiftRight(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                                  cubevec::Scalar<T> scalarValue, cubevec::Mask mask,
                                  int64_t repeatTime, const UnaryRepeatParams &params, bool roundEn,
                                  cubevec::Site at = {}) {
    cubevec::Operation operation(
        CV_SHIFT_RIGHT, cubevec::strided(cubevec::ref(dst), cubevec::ref(src), params),
        cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime), &scalarValue.value);
    operation.fields.rounds = roundEn && std::is_signed_v<T>;
    operation.issue(at);
}

template <typename T>
CUBEVEC_UNCHECKED void Duplicate(const LocalTensor<T> &dst, cubevec::Scalar<T> scalarValue,
                                 int64_t count, cubevec::Site at = {}) {
    cubevec::lanewise(at, CV_MOVE, {cubevec::ref(dst), {}, {}}, cv_count(count),
                      &scalarValue.value);
}

template <typename T, bool isSetMask = true>
CUBEVEC_UNCHECKED void Duplicate(const LocalTensor<T> &dst, cubevec::Scalar<T> scalarValue,
                                 cubevec::Mask mask, int64_t repeatTime, int64_t dstBlockStride,
                                 int64_t dstRepeatStride, cubevec::Site at = {}) {
    cubevec::lanewise(
        at, CV_MOVE,
        {cubevec::with_strides(cubevec::ref(dst), dstBlockStride, dstRepeatStride), {}, {}},
        cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime), &scalarValue.value);
}

struct CopyRepeatParams {
    constexpr CopyRepeatParams() {}
    constexpr CopyRepeatParams(cubevec::Integer dstBlk, cubevec::Integer srcBlk,
                               cubevec::Integer dstRep, cubevec::Integer srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}
    int64_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <typename T, bool isSetMask = true>
CUBEVEC_UNCHECKED void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t count,
                            cubevec::Site at = {}) {
    cubevec::lanewise(at, CV_MOVE, {cubevec::ref(dst), cubevec::ref(src), {}},
                      cubevec::counted<isSetMask>(count));
}

template <typename T, bool isSetMask = true>
CUBEVEC_UNCHECKED void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                            cubevec::Mask mask, int64_t repeatTime, const CopyRepeatParams &p,
                            cubevec::Site at = {}) {
    cubevec::lanewise(at, CV_MOVE,
                      {cubevec::with_strides(dst.ref_, p.dstStride, p.dstRepeatSize),
                       cubevec::with_strides(src.ref_, p.srcStride, p.srcRepeatSize),
                       {}},
                      cubevec::masked(at, isSetMask, mask, sizeof(T), repeatTime));
}

template <typename T>
void Arange(const LocalTensor<T> &dst, cubevec::Scalar<T> firstValue, cubevec::Scalar<T> diffValue,
            int64_t count, cubevec::Site at = {}) {
    cubevec::issue(
        at, cv_ramp_fields{cubevec::ref(dst), firstValue.value, diffValue.value, cv_count(count)});
}

template <typename T>
void ArithProgression(const LocalTensor<T> &dst, cubevec::Scalar<T> firstValue,
                      cubevec::Scalar<T> diffValue, int64_t count, cubevec::Site at = {}) {
    Arange(dst, firstValue, diffValue, count, at);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, cubevec::Scalar<T> firstValue, int64_t count,
                    cubevec::Site at = {}) {
    Arange(dst, firstValue, 1, count, at);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T> &dst, cubevec::Scalar<T> firstValue, cubevec::Mask mask,
                    int64_t repeatTime, int64_t dstBlkStride, int64_t dstRepStride,
                    cubevec::Site at = {}) {
    cubevec::issue(
        at, cv_ramp_fields{cubevec::with_strides(cubevec::ref(dst), dstBlkStride, dstRepStride),
                           firstValue.value, 1,
                           cubevec::masked(at, true, mask, sizeof(T), repeatTime)});
}

inline void SetDeqScale(cubevec::Scalar<half> scale, cubevec::Site at = {}) {
    cv_set_cast_scale_at(at, scale.value);
}

template <typename T, typename U>
CUBEVEC_UNCHECKED void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src,
                            RoundMode roundMode, int64_t count, cubevec::Site at = {}) {
    cubevec::cast_lanes(at, {cubevec::ref(dst), cubevec::ref(src), {}}, roundMode, cv_count(count));
}

template <typename T, typename U, bool isSetMask = true>
CUBEVEC_UNCHECKED void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src,
                            RoundMode roundMode, cubevec::Mask mask, int64_t repeatTime,
                            const UnaryRepeatParams &params, cubevec::Site at = {}) {
    cubevec::cast_lanes(
        at, cubevec::strided(cubevec::ref(dst), cubevec::ref(src), params), roundMode,
        cubevec::masked(at, isSetMask, mask, cubevec::wider_bytes<T, U>, repeatTime));
}

} // namespace AscendC

#undef CV_LIST_
#undef CV_ONE_TYPE_
#undef CV_TWO_TYPES_
#undef CV_BINARY_CALL_
#undef CV_UNARY_CALL_
#undef CV_SCALAR_CALL_
#undef CV_ALGORITHMS_
#undef CV_FAST_INVERSE_
#endif
