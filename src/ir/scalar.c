/* Scalar arithmetic, as the C++ that easyasc generates would do it: integers wrap at their width
 * and divide towards zero, and reals round to their type after each step. */
#include "ir/ir.h"

#include <math.h>

static Cell from_whole(cv_dtype to, int64_t value, bool is_unsigned) {
    if (!dtype_is_real(to)) return (Cell){value_to_int(to, (uint64_t)value)};
    return (Cell){.real = value_to_double(to, convert_value(to, is_unsigned ? CV_UINT64 : CV_INT64,
                                                            (uint64_t)value, CV_ROUND_EVEN))};
}

static Cell from_real(cv_dtype to, double value) {
    if (to == CV_FLOAT) return (Cell){.real = (float)value};
    uint64_t bits;
    value_from_double(dtype_is_real(to) ? to : CV_FLOAT, value, &bits);
    if (dtype_is_real(to)) return (Cell){.real = value_to_double(to, bits)};
    return (Cell){value_to_int(to, convert_value(to, CV_FLOAT, bits, CV_ROUND_TRUNC))};
}

static double real_result(ScalarOp op, double a, double b) {
    switch (op) {
    case SCALAR_ADD: return a + b;
    case SCALAR_SUB: return a - b;
    case SCALAR_MUL: return a * b;
    case SCALAR_DIV: return a / b;
    case SCALAR_MIN: return b < a ? b : a;
    case SCALAR_MAX: return b > a ? b : a;
    case SCALAR_LT: return a < b;
    case SCALAR_LE: return a <= b;
    case SCALAR_EQ: return a == b;
    case SCALAR_NE: return a != b;
    case SCALAR_SQRT: return sqrt(a);
    default: return a;
    }
}

static uint64_t quotient(uint64_t a, uint64_t b, bool is_unsigned) {
    if (is_unsigned) return a / b;
    return b == UINT64_MAX ? -a
                           : (uint64_t)((int64_t)a / (int64_t)b); /* INT64_MIN / -1 would trap */
}

static uint64_t whole_result(ScalarOp op, uint64_t a, uint64_t b, bool is_unsigned) {
    bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    switch (op) {
    case SCALAR_ADD: return a + b;
    case SCALAR_SUB: return a - b;
    case SCALAR_MUL: return a * b;
    case SCALAR_DIV: return quotient(a, b, is_unsigned);
    case SCALAR_MOD: return a - quotient(a, b, is_unsigned) * b;
    case SCALAR_CEIL_DIV: return quotient(a + b - 1, b, is_unsigned);
    case SCALAR_MIN: return less ? a : b;
    case SCALAR_MAX: return less ? b : a;
    case SCALAR_AND: return a & b;
    case SCALAR_OR: return a | b;
    case SCALAR_LT: return less;
    case SCALAR_LE: return less || a == b;
    case SCALAR_EQ: return a == b;
    case SCALAR_NE: return a != b;
    default: return a;
    }
}

Cell scalar_compute(ScalarOp op, cv_dtype to, cv_dtype from, Cell a, Cell b) {
    if (dtype_is_real(from)) return from_real(to, real_result(op, a.real, b.real));
    int64_t result =
        (int64_t)whole_result(op, (uint64_t)a.whole, (uint64_t)b.whole, from == CV_UINT64);
    if (to == CV_INT64) return (Cell){result};
    return to == CV_INT32 ? (Cell){(int32_t)result} : from_whole(to, result, from == CV_UINT64);
}
