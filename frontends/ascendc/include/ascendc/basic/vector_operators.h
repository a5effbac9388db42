/* dst = src0 + src1, and its kin, over all of dst. */
#ifndef CUBEVEC_ASCENDC_BASIC_VECTOR_OPERATORS_H
#define CUBEVEC_ASCENDC_BASIC_VECTOR_OPERATORS_H

#include "vector_arithmetic.h"
#include "vector_select.h"

namespace cubevec {

/* An operator has no room for a defaulted parameter, so its right operand takes the line. */
template <typename T> struct RightOperand {
    RightOperand(const AscendC::LocalTensor<T> &tensor, Site line = {})
        : src(ref(tensor)), at(line) {}
    cv_ref src;
    Site at;
};

template <typename T> struct Calculation {
    using IsExpression_ = void;
    CUBEVEC_UNCHECKED void assign_to_(const AscendC::LocalTensor<T> &dst) const {
        lanewise(right.at, op, {ref(dst), ref(left), right.src}, cv_count(dst.GetSize()));
    }
    cv_vector_op op;
    AscendC::LocalTensor<T> left;
    RightOperand<T> right;
};

/* It covers the sources, since dst has only a bit for each element. */
template <typename T> struct Comparison {
    using IsExpression_ = void;
    template <typename U> void assign_to_(const AscendC::LocalTensor<U> &dst) const {
        cv_ref bits = ref(dst);
        compare_lanes(right.at, &bits, {{}, ref(left), right.src}, op, cv_count(left.GetSize()));
    }
    AscendC::CMPMODE op;
    AscendC::LocalTensor<T> left;
    RightOperand<T> right;
};

} // namespace cubevec

namespace AscendC {

#define CV_OPERATOR_(symbol, Result, op)                                                           \
    template <typename T>                                                                          \
    cubevec::Result<T> operator symbol(const LocalTensor<T> &left,                                 \
                                       cubevec::Same<cubevec::RightOperand<T>> right) {            \
        return {op, left, right};                                                                  \
    }
CV_OPERATOR_(+, Calculation, CV_ADD)
CV_OPERATOR_(-, Calculation, CV_SUB)
CV_OPERATOR_(*, Calculation, CV_MUL)
CV_OPERATOR_(/, Calculation, CV_DIV)
CV_OPERATOR_(&, Calculation, CV_AND)
CV_OPERATOR_(|, Calculation, CV_OR)
CV_OPERATOR_(<, Comparison, CMPMODE::LT)
CV_OPERATOR_(>, Comparison, CMPMODE::GT)
CV_OPERATOR_(<=, Comparison, CMPMODE::LE)
CV_OPERATOR_(>=, Comparison, CMPMODE::GE)
CV_OPERATOR_(==, Comparison, CMPMODE::EQ)
CV_OPERATOR_(!=, Comparison, CMPMODE::NE)
#undef CV_OPERATOR_

} // namespace AscendC
#endif
