/* Arithmetic on registers: lane by lane, casts, reductions and comparisons. */
#ifndef CUBEVEC_ASCENDC_REG_ARITHMETIC_H
#define CUBEVEC_ASCENDC_REG_ARITHMETIC_H

#include "registers.h"

namespace AscendC::Reg {

#define CUBEVEC_SPECIFIC_MODE(Name, precision)                                                     \
    struct Name##SpecificMode {                                                                    \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                                            \
        precision Name##Algo algo = Name##Algo::INTRINSIC;                                         \
    };
/* clang-format off */
CUBEVEC_SPECIFIC_MODE(Div, bool precisionMode = false;)
CUBEVEC_SPECIFIC_MODE(Sqrt, bool precisionMode = false;)
CUBEVEC_SPECIFIC_MODE(Exp, )
CUBEVEC_SPECIFIC_MODE(Ln, )
CUBEVEC_SPECIFIC_MODE(Log, )
CUBEVEC_SPECIFIC_MODE(Log2, )
CUBEVEC_SPECIFIC_MODE(Log10, )
/* clang-format on */
#undef CUBEVEC_SPECIFIC_MODE

constexpr unsigned options_(MaskMergeMode mode) {
    return mode == MaskMergeMode::MERGING ? CV_MERGE_LANES : 0;
}
template <class Mode> constexpr unsigned options_(const Mode *mode) {
    return options_(mode->mrgMode) | (keeps_subnormals_(mode->algo) ? CV_KEEP_SUBNORMALS : 0);
}

/* The count of a shift is an int16_t for every type. */
template <class T, class Given> uint64_t scalar_bits_(cv_vector_op op, const Given &given) {
    if (op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT)
        return static_cast<uint64_t>(static_cast<int16_t>(given));
    return cubevec::bits_of(static_cast<T>(given));
}

template <class T, class Given>
void with_scalar_(Site_ at, cv_vector_op op, cv_reg &dst, const cv_reg *src, const Given &given,
                  const cv_mask *mask, unsigned options) {
    cv_reg_scalar_bits_(at, op, cubevec::dtype_of<T>, &dst, src, scalar_bits_<T>(op, given), mask,
                        options);
}

#define CUBEVEC_UNARY(Name, op)                                                                    \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U,                  \
              class = IfRegister_<U>>                                                              \
    void Name(U &dst, const U &src, const MaskReg &mask, Site_ at = {}) {                          \
        cv_reg_compute_at(at, op, dtype_<T, U>, &dst, &src, nullptr, &mask, options_(mode));       \
    }
#define CUBEVEC_BINARY(Name, op)                                                                   \
    template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U,                  \
              class = IfRegister_<U>>                                                              \
    void Name(U &dst, const U &src0, const U &src1, const MaskReg &mask, Site_ at = {}) {          \
        cv_reg_compute_at(at, op, dtype_<T, U>, &dst, &src0, &src1, &mask, options_(mode));        \
    }
#define CUBEVEC_WITH_SCALAR(Name, op)                                                              \
    template <class T = DefaultType, class S, MaskMergeMode mode = MaskMergeMode::ZEROING,         \
              class U>                                                                             \
    void Name(U &dst, const U &src, S scalar, const MaskReg &mask, Site_ at = {}) {                \
        with_scalar_<Or_<T, U>>(at, op, dst, &src, scalar, &mask, options_(mode));                 \
    }
#define CUBEVEC_SHIFT(Name, op)                                                                    \
    template <class T = DefaultType, class = DefaultType,                                          \
              MaskMergeMode mode = MaskMergeMode::ZEROING, class U>                                \
    void Name(U &dst, const U &src, const cv_reg &counts, const MaskReg &mask, Site_ at = {}) {    \
        cv_reg_compute_at(at, op, dtype_<T, U>, &dst, &src, &counts, &mask, options_(mode));       \
    }

CUBEVEC_UNARY(Abs, CV_ABS)
CUBEVEC_UNARY(Neg, CV_NEG)
CUBEVEC_UNARY(Not, CV_NOT)
CUBEVEC_UNARY(Relu, CV_RELU)
CUBEVEC_UNARY(Exp, CV_EXP)
CUBEVEC_UNARY(Sqrt, CV_SQRT)
CUBEVEC_UNARY(Ln, CV_LN)
CUBEVEC_UNARY(Log, CV_LN)
CUBEVEC_UNARY(Log2, CV_LOG2)
CUBEVEC_UNARY(Log10, CV_LOG10)
CUBEVEC_BINARY(Add, CV_ADD)
CUBEVEC_BINARY(Sub, CV_SUB)
CUBEVEC_BINARY(Mul, CV_MUL)
CUBEVEC_BINARY(Div, CV_DIV)
CUBEVEC_BINARY(Max, CV_MAX)
CUBEVEC_BINARY(Min, CV_MIN)
CUBEVEC_BINARY(And, CV_AND)
CUBEVEC_BINARY(Or, CV_OR)
CUBEVEC_BINARY(Xor, CV_XOR)
CUBEVEC_BINARY(Prelu, CV_LEAKY_RELU)
CUBEVEC_BINARY(AbsSub, CV_ABS_SUB)
CUBEVEC_BINARY(FusedAbsSub, CV_ABS_SUB)
CUBEVEC_BINARY(MulAddDst, CV_MUL_ADD_DST)
CUBEVEC_BINARY(MulDstAdd, CV_MUL_DST_ADD)
CUBEVEC_BINARY(FusedMulDstAdd, CV_MUL_DST_ADD)
CUBEVEC_WITH_SCALAR(Adds, CV_ADD)
CUBEVEC_WITH_SCALAR(Muls, CV_MUL)
CUBEVEC_WITH_SCALAR(Maxs, CV_MAX)
CUBEVEC_WITH_SCALAR(Mins, CV_MIN)
CUBEVEC_WITH_SCALAR(Axpy, CV_MUL_ADD_DST)
CUBEVEC_WITH_SCALAR(LeakyRelu, CV_LEAKY_RELU)
CUBEVEC_WITH_SCALAR(ShiftLefts, CV_SHIFT_LEFT)
CUBEVEC_WITH_SCALAR(ShiftRights, CV_SHIFT_RIGHT)
CUBEVEC_SHIFT(ShiftLeft, CV_SHIFT_LEFT)
CUBEVEC_SHIFT(ShiftRight, CV_SHIFT_RIGHT)
#undef CUBEVEC_UNARY
#undef CUBEVEC_BINARY
#undef CUBEVEC_WITH_SCALAR
#undef CUBEVEC_SHIFT

template <class T>
void exp_sub_(Site_ at, cv_reg &dst, const cv_reg &src0, const cv_reg &src1, int slot,
              const cv_mask &mask) {
    if (std::is_same_v<T, half>)
        cv_reg_exp_sub_halves_at(at, &dst, &src0, &src1, slot, &mask);
    else
        cv_reg_compute_at(at, CV_EXP_SUB, cubevec::dtype_of<T>, &dst, &src0, &src1, &mask, 0);
}

#define CUBEVEC_EXP_SUB(Name)                                                                      \
    template <class = DefaultType, class = DefaultType, RegLayout layout = RegLayout::ZERO,        \
              MaskMergeMode mode = MaskMergeMode::ZEROING, class T>                                \
    void Name(RegTensor<float> &dst, const RegTensor<T> &src0, const RegTensor<T> &src1,           \
              const MaskReg &mask, Site_ at = {}) {                                                \
        static_assert(mode != MaskMergeMode::MERGING, #Name " can only clear the disabled lanes"); \
        exp_sub_<T>(at, dst, src0, src1, static_cast<int>(layout), mask);                          \
    }
CUBEVEC_EXP_SUB(ExpSub)
CUBEVEC_EXP_SUB(FusedExpSub)
#undef CUBEVEC_EXP_SUB

/* ---- Filling ---- */

template <class T = DefaultType, class S, class U, class = IfRegister_<U>>
void Duplicate(U &dst, S scalar, Site_ at = {}) {
    cv_reg_dup_bits_at(at, dtype_<T, U>, &dst, cubevec::bits_of(static_cast<Or_<T, U>>(scalar)));
}
template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class U,
          class = std::enable_if_t<!std::is_base_of_v<cv_reg, S>>>
void Duplicate(U &dst, S scalar, const MaskReg &mask, Site_ at = {}) {
    with_scalar_<Or_<T, U>>(at, CV_MOVE, dst, nullptr, scalar, &mask, options_(mode));
}
template <class T = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class U, class = IfRegister_<U>>
void Duplicate(U &dst, const U &src, const MaskReg &mask, Site_ at = {}) {
    (mode == MaskMergeMode::MERGING ? cv_reg_broadcast_merging_ : cv_reg_broadcast_at)(
        at, dtype_<T, U>, &dst, &src, cv_part(part), &mask);
}

enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class S, class U>
void Arange(U &dst, S start, Site_ at = {}) {
    cv_reg_arange_bits_(at, dtype_<T, U>, &dst, cubevec::bits_of(static_cast<Or_<T, U>>(start)),
                        order == IndexOrder::DECREASE_ORDER);
}

/* ---- Casts ---- */

inline cv_overflow overflow_(cv_dtype to, SatMode mode) {
    if (mode == SatMode::UNKNOWN) return CV_OVERFLOW_DEFAULT;
    return cv_cast_overflow_(to, mode == SatMode::SAT ? CV_OVERFLOW_SATURATE : CV_OVERFLOW_WRAP);
}

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING,
                                        RoundMode::CAST_RINT};

template <class T = DefaultType, class S = DefaultType, const CastTrait &trait = castTrait, class U,
          class V>
void Cast(U &dst, const V &src, const MaskReg &mask, Site_ at = {}) {
    static_assert(trait.mrgMode != MaskMergeMode::MERGING,
                  "a Cast can only clear the disabled lanes");
    constexpr bool has_slots = cubevec::element_bits<Or_<T, U>> != cubevec::element_bits<Or_<S, V>>;
    cv_reg_cast_at(
        at, dtype_<T, U>, &dst, dtype_<S, V>, &src,
        has_slots && trait.layoutMode != RegLayout::UNKNOWN ? static_cast<int>(trait.layoutMode)
                                                            : 0,
        cubevec::rounding(trait.roundMode), overflow_(dtype_<T, U>, trait.satMode), &mask);
}

template <class T = DefaultType, RoundMode round = RoundMode::CAST_NONE,
          MaskMergeMode = MaskMergeMode::ZEROING, class U>
void Truncate(U &dst, const U &src, const MaskReg &mask, Site_ at = {}) {
    cv_reg_cast_at(at, dtype_<T, U>, &dst, dtype_<T, U>, &src, 0, cubevec::rounding(round),
                   CV_OVERFLOW_DEFAULT, &mask);
}

/* ---- Reductions and comparisons ---- */

enum class ReduceType { SUM = CV_REDUCE_SUM, MAX = CV_REDUCE_MAX, MIN = CV_REDUCE_MIN };
enum class PairReduce { SUM = CV_REDUCE_SUM };

#define CUBEVEC_REDUCE(Name, Choice, op, scope)                                                    \
    template <Choice, class = DefaultType, class... Rest, class U>                                 \
    void Name(cv_reg &dst, const U &src, const MaskReg &mask, Site_ at = {}) {                     \
        cv_reg_reduce_at(at, cv_reduce_op(op), scope, U::dtype_, &dst, &src, &mask);               \
    }
CUBEVEC_REDUCE(Reduce, ReduceType type = ReduceType::SUM, type, CV_PER_REPEAT)
CUBEVEC_REDUCE(ReduceDataBlock, ReduceType type = ReduceType::SUM, type, CV_PER_BLOCK)
CUBEVEC_REDUCE(PairReduceElem, PairReduce type = PairReduce::SUM, type, CV_PER_PAIR)
CUBEVEC_REDUCE(ReduceSum, class = DefaultType, CV_REDUCE_SUM, CV_PER_REPEAT)
CUBEVEC_REDUCE(ReduceMax, class = DefaultType, CV_REDUCE_MAX, CV_PER_REPEAT)
CUBEVEC_REDUCE(ReduceMin, class = DefaultType, CV_REDUCE_MIN, CV_PER_REPEAT)
CUBEVEC_REDUCE(ReduceSumWithDataBlock, class = DefaultType, CV_REDUCE_SUM, CV_PER_BLOCK)
CUBEVEC_REDUCE(ReduceMaxWithDataBlock, class = DefaultType, CV_REDUCE_MAX, CV_PER_BLOCK)
CUBEVEC_REDUCE(ReduceMinWithDataBlock, class = DefaultType, CV_REDUCE_MIN, CV_PER_BLOCK)
#undef CUBEVEC_REDUCE

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U>
void Compare(MaskReg &dst, const U &src0, const U &src1, const MaskReg &mask, Site_ at = {}) {
    cv_reg_compare_at(at, cubevec::relation(mode), dtype_<T, U>, &dst, &src0, &src1, &mask);
}

#define CUBEVEC_COMPARE_SCALAR(Name)                                                               \
    template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class S>                 \
    void Name(MaskReg &dst, const U &src, S scalar, const MaskReg &mask, Site_ at = {}) {          \
        cv_reg_compare_bits_(at, cubevec::relation(mode), dtype_<T, U>, &dst, &src,                \
                             cubevec::bits_of(static_cast<Or_<T, U>>(scalar)), &mask);             \
    }
CUBEVEC_COMPARE_SCALAR(Compares)
CUBEVEC_COMPARE_SCALAR(CompareScalar)
#undef CUBEVEC_COMPARE_SCALAR

} // namespace AscendC::Reg

#endif
