/* Comparing into bits, and selecting by them. */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_SELECT_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_SELECT_H

#include "vector_masks.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

} // namespace AscendC

namespace cubevec {

constexpr cv_relation relation(AscendC::CMPMODE mode) {
    constexpr cv_relation relations[] = {CV_LT, CV_GT, CV_EQ, CV_LE, CV_GE, CV_NE};
    return relations[static_cast<int>(mode)];
}

/* The bits are packed, whatever their type and strides. Without them, they go to the register. */
inline void compare_lanes(Site at, const cv_ref *bits, const Lanes &lanes, AscendC::CMPMODE mode,
                          cv_extent extent, const double *scalar = nullptr) {
    issue(at, cv_compare_fields{bits ? cubevec::retyped(*bits, CV_UINT8) : cv_ref{}, lanes.src0,
                                lanes.src1, relation(mode), scalar != nullptr, scalar ? *scalar : 0,
                                extent, !bits});
}

template <class T, bool sets_mask> cv_extent compared(Site at, Mask mask, int64_t repeats) {
    if (sets_mask) cv_set_compare_mask_(at, !mask.words, mask.high(sizeof(T)), mask.low());
    return cv_repeats(repeats);
}

inline cv_select_fields selection(cv_ref bits, const Lanes &lanes, cv_extent extent) {
    return {lanes.dst, bits, lanes.src0, lanes.src1, false, 0, extent, false, false, false, false};
}

inline void select_scalar(Site at, cv_select_fields fields, double scalar) {
    fields.use_scalar = true;
    fields.scalar = scalar;
    issue(at, fields);
}

inline void select_tensor(Site at, cv_select_fields fields, AscendC::SELMODE mode, cv_ref src1) {
    fields.same_bits = mode == AscendC::SELMODE::VSEL_CMPMASK_SPR;
    fields.first_of_src1 = mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (fields.first_of_src1) fields.src1 = src1; /* without its strides */
    issue(at, fields);
}

} // namespace cubevec

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE cmpMode, int64_t count, cubevec::Site at = {}) {
    cv_ref bits = cubevec::ref(dst);
    cubevec::compare_lanes(at, &bits, {{}, cubevec::ref(src0), cubevec::ref(src1)}, cmpMode,
                           cv_count(count));
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE cmpMode, cubevec::Mask mask, int64_t repeatTime,
             const BinaryRepeatParams &params, cubevec::Site at = {}) {
    cv_ref bits = cubevec::ref(dst);
    cubevec::compare_lanes(at, &bits,
                           cubevec::strided({}, cubevec::ref(src0), cubevec::ref(src1), params),
                           cmpMode, cubevec::compared<T, isSetMask>(at, mask, repeatTime));
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE cmpMode,
             cubevec::Mask mask, const BinaryRepeatParams &params, cubevec::Site at = {}) {
    cubevec::compare_lanes(at, nullptr,
                           cubevec::strided({}, cubevec::ref(src0), cubevec::ref(src1), params),
                           cmpMode, cubevec::masked(at, isSetMask, mask, sizeof(T), 1));
}

#define CV_COMPARE_SCALAR_(Name)                                                                   \
    template <typename T, typename U>                                                              \
    void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src0,                               \
              cubevec::Scalar<T> src1Scalar, CMPMODE cmpMode, int64_t count,                       \
              cubevec::Site at = {}) {                                                             \
        cv_ref bits = cubevec::ref(dst);                                                           \
        cubevec::compare_lanes(at, &bits, {{}, cubevec::ref(src0), {}}, cmpMode, cv_count(count),  \
                               &src1Scalar.value);                                                 \
    }                                                                                              \
    template <typename T, typename U, bool isSetMask = true>                                       \
    void Name(const LocalTensor<U> &dst, const LocalTensor<T> &src0,                               \
              cubevec::Scalar<T> src1Scalar, CMPMODE cmpMode, cubevec::Mask mask,                  \
              int64_t repeatTime, const UnaryRepeatParams &params, cubevec::Site at = {}) {        \
        cv_ref bits = cubevec::ref(dst);                                                           \
        cubevec::compare_lanes(at, &bits, cubevec::strided({}, cubevec::ref(src0), params),        \
                               cmpMode, cubevec::compared<T, isSetMask>(at, mask, repeatTime),     \
                               &src1Scalar.value);                                                 \
    }
CV_COMPARE_SCALAR_(Compares)
CV_COMPARE_SCALAR_(CompareScalar)
#undef CV_COMPARE_SCALAR_

template <typename T> void GetCmpMask(const LocalTensor<T> &dst, cubevec::Site at = {}) {
    cubevec::issue(at, cv_compare_register_fields{cubevec::ref(dst), {}});
}

template <typename T> void SetCmpMask(const LocalTensor<T> &src, cubevec::Site at = {}) {
    cubevec::issue(at, cv_compare_register_fields{{}, cubevec::ref(src)});
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &selMask, const LocalTensor<T> &src0,
            cubevec::Scalar<T> src1, SELMODE, int64_t count, cubevec::Site at = {}) {
    cubevec::select_scalar(at,
                           cubevec::selection(cubevec::ref(selMask),
                                              {cubevec::ref(dst), cubevec::ref(src0), {}},
                                              cv_count(count)),
                           src1.value);
}

/* Here isSetMask has no effect. */
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &selMask, const LocalTensor<T> &src0,
            cubevec::Scalar<T> src1, SELMODE, cubevec::Mask mask, int64_t repeatTime,
            const BinaryRepeatParams &params, cubevec::Site at = {}) {
    cubevec::select_scalar(
        at,
        cubevec::selection(cubevec::ref(selMask),
                           cubevec::strided(cubevec::ref(dst), cubevec::ref(src0), {}, params),
                           cubevec::masked(at, true, mask, sizeof(T), repeatTime)),
        src1.value);
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &selMask, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE selMode, int64_t count, cubevec::Site at = {}) {
    cubevec::select_tensor(
        at,
        cubevec::selection(cubevec::ref(selMask),
                           {cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1)},
                           cv_count(count)),
        selMode, cubevec::ref(src1));
}

/* Here isSetMask has no effect. */
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &selMask, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE selMode, cubevec::Mask mask, int64_t repeatTime,
            const BinaryRepeatParams &params, cubevec::Site at = {}) {
    cubevec::select_tensor(
        at,
        cubevec::selection(
            cubevec::ref(selMask),
            cubevec::strided(cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1), params),
            cubevec::masked(at, true, mask, sizeof(T), repeatTime)),
        selMode, cubevec::ref(src1));
}

/* The scalar is in the compare register. */
template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &selMask, const LocalTensor<T> &src0,
            int64_t repeatTime, const BinaryRepeatParams &params, cubevec::Site at = {}) {
    auto fields = cubevec::selection(
        cubevec::ref(selMask), cubevec::strided(cubevec::ref(dst), cubevec::ref(src0), {}, params),
        cv_repeats(repeatTime));
    fields.scalar_in_register = true;
    cubevec::issue(at, fields);
}

/* The bits are in the compare register. */
template <typename T, SELMODE selMode>
void Select(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
            int64_t repeatTime, const BinaryRepeatParams &params, cubevec::Site at = {}) {
    if (selMode != SELMODE::VSEL_CMPMASK_SPR)
        cubevec::refuse(
            at, "unsupported",
            "Select through an address in the compare register is not modelled; pass selMask");
    auto fields = cubevec::selection(
        {}, cubevec::strided(cubevec::ref(dst), cubevec::ref(src0), cubevec::ref(src1), params),
        cv_repeats(repeatTime));
    fields.bits_in_register = true;
    cubevec::issue(at, fields);
}

} // namespace AscendC
#endif
