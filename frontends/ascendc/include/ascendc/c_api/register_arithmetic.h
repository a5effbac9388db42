/* The C API: arithmetic on registers. Each call has a second name, the compiler's own, which takes
 * MODE_ZEROING or MODE_MERGING for the disabled lanes. */
#ifndef CUBEVEC_ASCENDC_C_API_REGISTER_ARITHMETIC_H
#define CUBEVEC_ASCENDC_C_API_REGISTER_ARITHMETIC_H

#include "registers.h"

namespace cubevec {

constexpr bool is_bitwise(cv_vector_op op) {
    return op == CV_AND || op == CV_OR || op == CV_XOR || op == CV_NOT;
}

template <cv_vector_op op, class T>
void on_lanes(cv_site at, Vector<T> &dst, const cv_reg &src0, const cv_reg *src1,
              const vector_bool &mask) {
    cv_reg_compute_at(at, op, is_bitwise(op) ? lane_dtype<T> : dtype_of<T>, &dst, &src0, src1,
                      &mask, 0);
}

/* `kept` has the lanes that the call gives. */
template <int merging, class T, class Call>
void merged(cv_site at, Vector<T> &dst, const vector_bool &kept, Call call) {
    if (!merging) return call(dst);
    Vector<T> result = dst;
    call(result);
    cv_reg_select_at(at, lane_dtype<T>, &dst, &result, &dst, &kept);
}

} // namespace cubevec

#define CUBEVEC_OWN_NAME(own, name, kept, parameters, ...)                                         \
    template <class T, class A, class B = void, int merging>                                       \
    void own(cubevec::Vector<T> &dst, CUBEVEC_LIST parameters, const vector_bool &mask,            \
             cubevec::Merging<merging>, cubevec::Site at = {}) {                                   \
        cubevec::merged<merging>(                                                                  \
            at, dst, kept, [&](cubevec::Vector<T> &to) { name(to, __VA_ARGS__, mask, at); });      \
    }
#define CUBEVEC_LIST(...) __VA_ARGS__

#define CUBEVEC_UNARY(name, own, op)                                                               \
    template <class T>                                                                             \
    void name(cubevec::Vector<T> &dst, const cubevec::Vector<T> &src, const vector_bool &mask,     \
              cubevec::Site at = {}) {                                                             \
        cubevec::on_lanes<op>(at, dst, src, nullptr, mask);                                        \
    }                                                                                              \
    CUBEVEC_OWN_NAME(own, name, mask, (const A &src), src)
#define CUBEVEC_BINARY(name, own, op)                                                              \
    template <class T>                                                                             \
    void name(cubevec::Vector<T> &dst, const cubevec::Vector<T> &src0, const cv_reg &src1,         \
              const vector_bool &mask, cubevec::Site at = {}) {                                    \
        cubevec::on_lanes<op>(at, dst, src0, &src1, mask);                                         \
    }                                                                                              \
    CUBEVEC_OWN_NAME(own, name, mask, (const A &src0, const B &src1), src0, src1)
#define CUBEVEC_WITH_SCALAR(name, own, op)                                                         \
    template <class T, class S>                                                                    \
    void name(cubevec::Vector<T> &dst, const cubevec::Vector<T> &src, S scalar,                    \
              const vector_bool &mask, cubevec::Site at = {}) {                                    \
        AscendC::Reg::with_scalar_<T>(at, op, dst, &src, scalar, &mask, 0);                        \
    }                                                                                              \
    CUBEVEC_OWN_NAME(own, name, mask, (const A &src, B scalar), src, scalar)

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
CUBEVEC_OWN_NAME(vexpdif, asc_exp_sub, mask, (const A &src0, const B &src1), src0, src1)

CUBEVEC_OWN_NAME(vdup, asc_duplicate_scalar, mask, (A scalar), scalar)
template <class T, int part, int merging>
void vdup(cubevec::Vector<T> &dst, const cv_reg &src, const vector_bool &mask, cubevec::Part<part>,
          cubevec::Merging<merging>, cubevec::Site at = {}) {
    cubevec::merged<merging>(at, dst, mask, [&](cv_reg &to) {
        cv_reg_broadcast_at(at, cubevec::lane_dtype<T>, &to, &src, cv_part(part), &mask);
    });
}

/* ---- Reductions ---- */

#define CUBEVEC_REDUCE(name, op, scope)                                                            \
    template <class T>                                                                             \
    void name(cv_reg &dst, const cubevec::Vector<T> &src, const vector_bool &mask,                 \
              cubevec::Site at = {}) {                                                             \
        cv_reg_reduce_at(at, op, scope, cubevec::dtype_of<T>, &dst, &src, &mask);                  \
    }
#define CUBEVEC_REDUCTIONS(name, own, op, results)                                                 \
    CUBEVEC_REDUCE(name, op, CV_PER_REPEAT)                                                        \
    CUBEVEC_REDUCE(name##_datablock, op, CV_PER_BLOCK)                                             \
    CUBEVEC_OWN_NAME(own, name,                                                                    \
                     (AscendC::Reg::CreateMask<T, AscendC::Reg::MaskPattern::results>(at)),        \
                     (const A &src), src)
CUBEVEC_REDUCTIONS(asc_reduce_sum, vcadd, CV_REDUCE_SUM, VL1)
CUBEVEC_REDUCTIONS(asc_reduce_max, vcmax, CV_REDUCE_MAX, VL2)
CUBEVEC_REDUCTIONS(asc_reduce_min, vcmin, CV_REDUCE_MIN, VL2)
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
        cubevec::Vector<T> spread;                                                                 \
        asc_duplicate_scalar(spread, scalar, at);                                                  \
        name(dst, src, spread, mask, at);                                                          \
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

#undef CUBEVEC_OWN_NAME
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
