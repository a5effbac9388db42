/* The C API: arithmetic on registers. Each call has a second name, the compiler's own, which takes
 * MODE_ZEROING or MODE_MERGING for the disabled lanes. */
#ifndef CUBEVEC_ASCENDC_C_API_REGISTER_ARITHMETIC_H
#define CUBEVEC_ASCENDC_C_API_REGISTER_ARITHMETIC_H

#include "registers.h"

namespace cubevec {

constexpr bool is_bitwise(cv_vector_op op) {
    return op == CV_AND || op == CV_OR || op == CV_XOR || op == CV_NOT;
}

template <cv_vector_op op, int merging = 0, class T>
void on_lanes(cv_site at, Vector<T> &dst, const cv_reg &src0, const cv_reg *src1,
              const vector_bool &mask) {
    constexpr cv_dtype dtype = is_bitwise(op) ? lane_dtype<T> : dtype_of<T>;
    if (merging)
        cv_reg_compute_merging_(at, op, dtype, &dst, &src0, src1, &mask);
    else
        cv_reg_compute_at(at, op, dtype, &dst, &src0, src1, &mask, 0);
}

template <cv_vector_op op, int merging = 0, class T, class S>
void with_scalar(cv_site at, Vector<T> &dst, const cv_reg *src, S scalar, const vector_bool &mask) {
    constexpr cv_dtype dtype = op == CV_MOVE ? lane_dtype<T> : dtype_of<T>;
    const uint64_t bits = AscendC::Reg::scalar_bits_<T>(op, scalar);
    if (merging)
        cv_reg_scalar_merging_(at, op, dtype, &dst, src, bits, &mask);
    else
        cv_reg_scalar_bits_(at, op, dtype, &dst, src, bits, &mask, 0);
}

} // namespace cubevec

/* Both names, with these parameters between dst and the mask. */
#define CUBEVEC_NAMES(name, own, call, op, types, parameters, ...)                                 \
    template <CUBEVEC_LIST types>                                                                  \
    void name(cubevec::Vector<T> &dst, CUBEVEC_LIST parameters, const vector_bool &mask,           \
              cubevec::Site at = {}) {                                                             \
        cubevec::call<op>(at, dst, __VA_ARGS__, mask);                                             \
    }                                                                                              \
    template <CUBEVEC_LIST types, int merging>                                                     \
    void own(cubevec::Vector<T> &dst, CUBEVEC_LIST parameters, const vector_bool &mask,            \
             cubevec::Merging<merging>, cubevec::Site at = {}) {                                   \
        cubevec::call<op, merging>(at, dst, __VA_ARGS__, mask);                                    \
    }
#define CUBEVEC_LIST(...) __VA_ARGS__

#define CUBEVEC_UNARY(name, own, op)                                                               \
    CUBEVEC_NAMES(name, own, on_lanes, op, (class T), (const cubevec::Vector<T> &src), src, nullptr)
#define CUBEVEC_BINARY(name, own, op)                                                              \
    CUBEVEC_NAMES(name, own, on_lanes, op, (class T),                                              \
                  (const cubevec::Vector<T> &src0, const cv_reg &src1), src0, &src1)
#define CUBEVEC_WITH_SCALAR(name, own, op)                                                         \
    CUBEVEC_NAMES(name, own, with_scalar, op, (class T, class S),                                  \
                  (const cubevec::Vector<T> &src, S scalar), &src, scalar)

CUBEVEC_UNARY(asc_abs, vabs, CV_ABS)
CUBEVEC_UNARY(asc_neg, vneg, CV_NEG)
CUBEVEC_UNARY(asc_not, vnot, CV_NOT)
CUBEVEC_UNARY(asc_relu, vrelu, CV_RELU)
CUBEVEC_UNARY(asc_exp, vexp, CV_EXP)
CUBEVEC_UNARY(asc_ln, vln, CV_LN)
CUBEVEC_UNARY(asc_sqrt, vsqrt, CV_SQRT)
CUBEVEC_BINARY(asc_add, vadd, CV_ADD)
CUBEVEC_BINARY(asc_sub, vsub, CV_SUB)
CUBEVEC_BINARY(asc_mul, vmul, CV_MUL)
CUBEVEC_BINARY(asc_div, vdiv, CV_DIV)
CUBEVEC_BINARY(asc_max, vmax, CV_MAX)
CUBEVEC_BINARY(asc_min, vmin, CV_MIN)
CUBEVEC_BINARY(asc_and, vand, CV_AND)
CUBEVEC_BINARY(asc_or, vor, CV_OR)
CUBEVEC_BINARY(asc_xor, vxor, CV_XOR)
CUBEVEC_BINARY(asc_shiftleft, vshl, CV_SHIFT_LEFT)
CUBEVEC_BINARY(asc_shiftright, vshr, CV_SHIFT_RIGHT)
CUBEVEC_BINARY(asc_abs_sub, vabsdif, CV_ABS_SUB)
CUBEVEC_BINARY(asc_prelu, vprelu, CV_LEAKY_RELU)
CUBEVEC_BINARY(asc_mula, vmula, CV_MUL_ADD_DST)
CUBEVEC_BINARY(asc_madd, vmadd, CV_MUL_DST_ADD)
CUBEVEC_WITH_SCALAR(asc_add_scalar, vadds, CV_ADD)
CUBEVEC_WITH_SCALAR(asc_mul_scalar, vmuls, CV_MUL)
CUBEVEC_WITH_SCALAR(asc_max_scalar, vmaxs, CV_MAX)
CUBEVEC_WITH_SCALAR(asc_min_scalar, vmins, CV_MIN)
CUBEVEC_WITH_SCALAR(asc_shiftleft_scalar, vshls, CV_SHIFT_LEFT)
CUBEVEC_WITH_SCALAR(asc_shiftright_scalar, vshrs, CV_SHIFT_RIGHT)
CUBEVEC_WITH_SCALAR(asc_leakyrelu, vlrelu, CV_LEAKY_RELU)
CUBEVEC_WITH_SCALAR(asc_axpy, vaxpy, CV_MUL_ADD_DST)

/* Of halves, the first takes the even lanes and the second the odd ones. */
template <class T>
void asc_exp_sub(vector_float &dst, const cubevec::Vector<T> &src0, const cv_reg &src1,
                 const vector_bool &mask, cubevec::Site at = {}) {
    AscendC::Reg::exp_sub_<T>(at, dst, src0, src1, 0, mask);
}
template <class T>
void asc_exp_sub_v2(vector_float &dst, const cubevec::Vector<T> &src0, const cv_reg &src1,
                    const vector_bool &mask, cubevec::Site at = {}) {
    AscendC::Reg::exp_sub_<T>(at, dst, src0, src1, 1, mask);
}
template <class T, int merging>
void vexpdif(vector_float &dst, const cubevec::Vector<T> &src0, const cv_reg &src1,
             const vector_bool &mask, cubevec::Merging<merging>, cubevec::Site at = {}) {
    if (!merging)
        asc_exp_sub(dst, src0, src1, mask, at);
    else if (std::is_same_v<T, half>)
        cv_reg_exp_sub_halves_merging_(at, &dst, &src0, &src1, &mask);
    else
        cv_reg_compute_merging_(at, CV_EXP_SUB, cubevec::dtype_of<T>, &dst, &src0, &src1, &mask);
}

template <class T, class S, int merging>
void vdup(cubevec::Vector<T> &dst, S scalar, const vector_bool &mask, cubevec::Merging<merging>,
          cubevec::Site at = {}) {
    cubevec::with_scalar<CV_MOVE, merging>(at, dst, nullptr, scalar, mask);
}
template <class T, int part, int merging>
void vdup(cubevec::Vector<T> &dst, const cv_reg &src, const vector_bool &mask, cubevec::Part<part>,
          cubevec::Merging<merging>, cubevec::Site at = {}) {
    (merging ? cv_reg_broadcast_merging_ : cv_reg_broadcast_at)(at, cubevec::lane_dtype<T>, &dst,
                                                                &src, cv_part(part), &mask);
}

/* ---- Reductions ---- */

#define CUBEVEC_REDUCE(name, op, scope)                                                            \
    template <class T>                                                                             \
    void name(cv_reg &dst, const cubevec::Vector<T> &src, const vector_bool &mask,                 \
              cubevec::Site at = {}) {                                                             \
        cv_reg_reduce_at(at, op, scope, cubevec::dtype_of<T>, &dst, &src, &mask);                  \
    }
#define CUBEVEC_REDUCTIONS(name, own, op)                                                          \
    CUBEVEC_REDUCE(name, op, CV_PER_REPEAT)                                                        \
    CUBEVEC_REDUCE(name##_datablock, op, CV_PER_BLOCK)                                             \
    template <class T, class S, int merging>                                                       \
    void own(cubevec::Vector<T> &dst, const cubevec::Vector<S> &src, const vector_bool &mask,      \
             cubevec::Merging<merging>, cubevec::Site at = {}) {                                   \
        if (!merging) return name(dst, src, mask, at);                                             \
        cv_reg_reduce_merging_(at, op, cubevec::dtype_of<T>, &dst, cubevec::dtype_of<S>, &src,     \
                               &mask);                                                             \
    }
CUBEVEC_REDUCTIONS(asc_reduce_sum, vcadd, CV_REDUCE_SUM)
CUBEVEC_REDUCTIONS(asc_reduce_max, vcmax, CV_REDUCE_MAX)
CUBEVEC_REDUCTIONS(asc_reduce_min, vcmin, CV_REDUCE_MIN)
CUBEVEC_REDUCE(asc_pair_reduce_sum, CV_REDUCE_SUM, CV_PER_PAIR)

/* ---- Comparisons ---- */

#define CUBEVEC_COMPARE(name, relation)                                                            \
    template <class T>                                                                             \
    void name(vector_bool &dst, const cubevec::Vector<T> &src0, const cv_reg &src1,                \
              const vector_bool &mask, cubevec::Site at = {}) {                                    \
        cv_reg_compare_at(at, relation, cubevec::dtype_of<T>, &dst, &src0, &src1, &mask);          \
    }                                                                                              \
    template <class T, class S>                                                                    \
    void name##_scalar(vector_bool &dst, const cubevec::Vector<T> &src, S scalar,                  \
                       const vector_bool &mask, cubevec::Site at = {}) {                           \
        cv_reg_compare_bits_(at, relation, cubevec::dtype_of<T>, &dst, &src,                       \
                             cubevec::bits_of(static_cast<T>(scalar)), &mask);                     \
    }
CUBEVEC_COMPARE(asc_eq, CV_EQ)
CUBEVEC_COMPARE(asc_ne, CV_NE)
CUBEVEC_COMPARE(asc_lt, CV_LT)
CUBEVEC_COMPARE(asc_le, CV_LE)
CUBEVEC_COMPARE(asc_gt, CV_GT)
CUBEVEC_COMPARE(asc_ge, CV_GE)

/* ---- Carries, whole products and histograms ---- */

#define CUBEVEC_CARRY(name, subtract)                                                              \
    inline void name(vector_bool &carry, cv_reg &dst, const cv_reg &src0, const cv_reg &src1,      \
                     const vector_bool &mask, cubevec::Site at = {}) {                             \
        cv_reg_carry_at(at, subtract, &carry, &dst, &src0, &src1, nullptr, &mask);                 \
    }                                                                                              \
    inline void name##c(vector_bool &carry, cv_reg &dst, const cv_reg &src0, const cv_reg &src1,   \
                        const vector_bool &carry_src, const vector_bool &mask,                     \
                        cubevec::Site at = {}) {                                                   \
        cv_reg_carry_at(at, subtract, &carry, &dst, &src0, &src1, &carry_src, &mask);              \
    }
CUBEVEC_CARRY(asc_add, false)
CUBEVEC_CARRY(asc_sub, true)

template <class T>
void asc_mull(cubevec::Vector<T> &dst0, cv_reg &dst1, const cv_reg &src0, const cv_reg &src1,
              const vector_bool &mask, cubevec::Site at = {}) {
    cv_reg_mul_whole_at(at, cubevec::dtype_of<T>, &dst0, &dst1, &src0, &src1, &mask);
}

#define CUBEVEC_HISTOGRAM(name, cumulative, part)                                                  \
    inline void name(vector_u16 &dst, const vector_u8 &src, const vector_bool &mask,               \
                     cubevec::Site at = {}) {                                                      \
        cv_reg_histogram_at(at, cumulative, part, &dst, &src, &mask);                              \
    }
CUBEVEC_HISTOGRAM(asc_frequency_histogram_bin0, false, CV_PART_LOW)
CUBEVEC_HISTOGRAM(asc_frequency_histogram_bin1, false, CV_PART_HIGH)
CUBEVEC_HISTOGRAM(asc_cumulative_histogram_bin0, true, CV_PART_LOW)
CUBEVEC_HISTOGRAM(asc_cumulative_histogram_bin1, true, CV_PART_HIGH)

#undef CUBEVEC_NAMES
#undef CUBEVEC_LIST
#undef CUBEVEC_UNARY
#undef CUBEVEC_BINARY
#undef CUBEVEC_WITH_SCALAR
#undef CUBEVEC_REDUCE
#undef CUBEVEC_REDUCTIONS
#undef CUBEVEC_COMPARE
#undef CUBEVEC_CARRY
#undef CUBEVEC_HISTOGRAM

#endif
