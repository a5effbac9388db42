/* Expressions. Signed integers are kept as sums of terms, so that the lowerings' arithmetic
 * cancels: the rows of x[top:top + rows] come out as `rows`, and an offset in bytes as one in
 * elements. Like a C++ compiler, this takes it that signed arithmetic does not overflow. */
#include "emit/writer.h"

#include <math.h>
#include <stdio.h>

static bool is_linear(cv_dtype dtype) { return dtype == CV_INT32 || dtype == CV_INT64; }

static Value single(const char *text, Binding binding, cv_dtype dtype) {
    return (Value){1, {{text, binding, dtype, 1, false, NULL}}, 0};
}

Value named_value(const char *name, cv_dtype dtype) { return single(name, BINDS_ALONE, dtype); }

Value core_count(int times) {
    Value value = named_value(times == 1 ? "CUBE_CORES" : "VECTOR_CORES", CV_INT32);
    value.terms[0].positive = true;
    return value;
}

static bool is_single(const Value *value) {
    return value->count == 1 && value->terms[0].factor == 1 && !value->constant;
}

static bool is_condition(const Value *value) {
    return is_single(value) && value->terms[0].opposite;
}

/* The type that C++ gives its text. */
static cv_dtype dtype_of(const Value *value) {
    if (value->count == 1 && !is_linear(value->terms[0].dtype)) return value->terms[0].dtype;
    bool wide = value->constant != (int32_t)value->constant;
    for (int i = 0; i < value->count; i++) wide |= value->terms[i].dtype == CV_INT64;
    return wide ? CV_INT64 : CV_INT32;
}

bool is_positive(const Value *value) {
    for (int i = 0; i < value->count; i++)
        if (!value->terms[i].positive || value->terms[i].factor < 0) return false;
    return value->constant >= !value->count;
}

/* ---- As text ---- */

static const char *bound(Writer *w, const char *text, Binding binding, Binding loosest) {
    return binding > loosest ? FORMAT(w, "(%s)", text) : text;
}

/* The least of each width is the negation of a number that is too large for it. */
static const char *integer_text(Writer *w, int64_t number) {
    return number == INT64_MIN ? "(-9223372036854775807 - 1)"
                               : FORMAT(w, "%lld", (long long)number);
}

static const char *add_part(Writer *w, const char *sum, bool negative, const char *part) {
    if (sum) return FORMAT(w, "%s %c %s", sum, negative ? '-' : '+', part);
    return negative ? FORMAT(w, *part == '-' ? "-(%s)" : "-%s", part) : part;
}

static int64_t magnitude(int64_t number) {
    return number < 0 ? (int64_t) - (uint64_t)number : number;
}

static const char *add_term(Writer *w, const char *sum, const Term *term, bool wide) {
    int64_t factor = magnitude(term->factor);
    const char *text = wide && term->dtype == CV_INT32 && (factor != 1 || !sum)
                           ? FORMAT(w, "int64_t(%s)", term->text)
                           : bound(w, term->text, term->binding, BINDS_PRODUCT);
    if (factor != 1) text = FORMAT(w, "%s * %s", text, integer_text(w, factor));
    return add_part(w, sum, term->factor < 0, text);
}

const char *value_text(Writer *w, Value value, Binding loosest, bool wide) {
    if (!value.count)
        return bound(w, integer_text(w, value.constant),
                     value.constant < 0 ? BINDS_PRODUCT : BINDS_ALONE, loosest);
    if (is_single(&value)) return bound(w, value.terms[0].text, value.terms[0].binding, loosest);
    const char *sum = NULL;
    for (int i = 0; i < value.count; i++)
        if (value.terms[i].factor > 0) sum = add_term(w, sum, &value.terms[i], wide);
    bool constant_leads = !sum && value.constant > 0 && !wide;
    if (constant_leads) sum = integer_text(w, value.constant);
    for (int i = 0; i < value.count; i++)
        if (value.terms[i].factor < 0) sum = add_term(w, sum, &value.terms[i], wide);
    if (value.constant && !constant_leads)
        sum = add_part(w, sum, value.constant < 0, integer_text(w, magnitude(value.constant)));
    return bound(w, sum, value.count > 1 || value.constant ? BINDS_SUM : BINDS_PRODUCT, loosest);
}

const char *negation_text(Writer *w, Value value) {
    return is_condition(&value) ? value.terms[0].opposite
                                : FORMAT(w, "!%s", value_text(w, value, BINDS_ALONE, false));
}

/* With the fewest digits that give the same float. */
static Value float_value(Writer *w, float number) {
    Binding binding = signbit(number) ? BINDS_PRODUCT : BINDS_ALONE;
    if (!isfinite(number))
        return single(FORMAT(w, "%s__builtin_%s", signbit(number) ? "-" : "",
                             isnan(number) ? "nanf(\"\")" : "inff()"),
                      binding, CV_FLOAT);
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, NULL) == number) break;
    }
    char *comma = strchr(text, ','); /* the host program may have set a locale */
    if (comma) *comma = '.';
    return single(FORMAT(w, "%s%sf", text, strpbrk(text, ".e") ? "" : ".0"), binding, CV_FLOAT);
}

static Value cast_to(Writer *w, cv_dtype dtype, Value value) {
    const char *text = value_text(w, value, BINDS_LOOSELY, false);
    /* The vendor's compiler has no conversion between float and bfloat16_t but this call. */
    bool by_call = dtype == CV_BF16 || dtype_of(&value) == CV_BF16;
    return named_value(FORMAT(w, "%s(%s)", by_call ? "Cast" : type_name(dtype), text), dtype);
}

Value constant_value(Writer *w, cv_dtype dtype, Cell cell) {
    if (dtype == CV_FLOAT) return float_value(w, (float)cell.real);
    if (!dtype_is_integer(dtype)) return cast_to(w, dtype, float_value(w, (float)cell.real));
    if (dtype == CV_UINT32 || dtype == CV_UINT64)
        return named_value(
            FORMAT(w, "%llu%s", (unsigned long long)cell.whole, dtype == CV_UINT64 ? "ull" : "u"),
            dtype);
    return (Value){.constant = cell.whole};
}

/* ---- Sums ---- */

static Value as_term(Writer *w, Value value, bool wide) {
    if (is_single(&value)) return value;
    return single(value_text(w, value, BINDS_PRODUCT, wide), BINDS_PRODUCT,
                  wide && value.count ? CV_INT64 : dtype_of(&value));
}

static int64_t wrapping(ScalarOp op, int64_t a, int64_t b) {
    return scalar_compute(op, CV_INT64, CV_INT64, (Cell){a}, (Cell){b}).whole;
}

static Value without_zeros(Value value) {
    int kept = 0;
    for (int i = 0; i < value.count; i++)
        if (value.terms[i].factor) value.terms[kept++] = value.terms[i];
    value.count = kept;
    return value;
}

Value scaled_value(Value value, int64_t factor) {
    for (int i = 0; i < value.count; i++)
        value.terms[i].factor = wrapping(SCALAR_MUL, value.terms[i].factor, factor);
    value.constant = wrapping(SCALAR_MUL, value.constant, factor);
    return without_zeros(value);
}

Value sum_of(Writer *w, Value a, Value b) {
    for (const Term *term = b.terms; term < b.terms + b.count; term++) {
        int at = 0;
        while (at < a.count && strcmp(a.terms[at].text, term->text) != 0) at++;
        if (at == MOST_TERMS) {
            a = as_term(w, a, true);
            at = 1;
        }
        if (at == a.count)
            a.terms[a.count++] = *term;
        else
            a.terms[at].factor = wrapping(SCALAR_ADD, a.terms[at].factor, term->factor);
    }
    a.constant = wrapping(SCALAR_ADD, a.constant, b.constant);
    return without_zeros(a);
}

static bool is_multiple(const Value *value, int64_t divisor) {
    for (int i = 0; i < value->count; i++)
        if (value->terms[i].factor % divisor) return false;
    return value->constant % divisor == 0;
}

/* Takes the factor out of a value of one term. */
static int64_t take_factor(Value *value) {
    if (value->count != 1 || value->constant) return 1;
    int64_t factor = value->terms[0].factor;
    value->terms[0].factor = 1;
    return factor;
}

static cv_dtype wider(const Value *a, const Value *b) {
    cv_dtype x = dtype_of(a), y = dtype_of(b);
    if (dtype_is_real(x) || dtype_is_real(y)) return CV_FLOAT;
    return wider_integer(x, y);
}

static Value product_of(Writer *w, Value a, Value b, bool wide) {
    if (!a.count || !b.count)
        return a.count ? scaled_value(a, b.constant) : scaled_value(b, a.constant);
    int64_t factor = wrapping(SCALAR_MUL, take_factor(&a), take_factor(&b));
    if (is_condition(&a) || is_condition(&b)) {
        const Value *chosen = is_condition(&a) ? &b : &a;
        Value term = as_term(w, *chosen, false);
        const char *text =
            FORMAT(w, "%s ? %s : 0", value_text(w, chosen == &a ? b : a, BINDS_LOGIC, false),
                   value_text(w, *chosen, BINDS_SUM, false));
        return scaled_value(single(text, BINDS_LOOSELY, dtype_of(&term)), factor);
    }
    if (wide && wider(&a, &b) == CV_INT32) a = cast_to(w, CV_INT64, a);
    const char *text = FORMAT(w, "%s * %s", value_text(w, a, BINDS_PRODUCT, false),
                              value_text(w, b, BINDS_ALONE, false));
    return scaled_value(single(text, BINDS_PRODUCT, wider(&a, &b)), factor);
}

/* ---- The other operations ---- */

static Value infix(Writer *w, Value a, const char *sign, Value b, Binding binding) {
    Binding left = binding <= BINDS_SUM ? binding : BINDS_ALONE;
    Binding right = binding == BINDS_SUM ? BINDS_PRODUCT : BINDS_ALONE;
    return single(
        FORMAT(w, "%s %s %s", value_text(w, a, left, false), sign, value_text(w, b, right, false)),
        binding, wider(&a, &b));
}

static Value macro(Writer *w, Helper helper, Value a, Value b) {
    Value result = named_value(FORMAT(w, "%s(%s, %s)", use_helper(w, helper),
                                      value_text(w, a, BINDS_LOOSELY, false),
                                      value_text(w, b, BINDS_LOOSELY, false)),
                               wider(&a, &b));
    result.terms[0].positive = is_positive(&a) && is_positive(&b);
    return result;
}

Value divided_value(Writer *w, Value value, int64_t divisor) {
    if (!is_multiple(&value, divisor))
        return infix(w, value, "/", (Value){.constant = divisor}, BINDS_PRODUCT);
    for (int i = 0; i < value.count; i++) value.terms[i].factor /= divisor;
    value.constant /= divisor;
    return value;
}

static Value condition(Writer *w, const char *text, Binding binding, const char *opposite) {
    Value value = single(text, binding, CV_INT32);
    value.terms[0].opposite = opposite ? opposite : FORMAT(w, "!(%s)", text);
    return value;
}

static Value negated(Value value) {
    Term *term = &value.terms[0];
    const char *text = term->text;
    term->text = term->opposite;
    term->opposite = text;
    if (term->binding < BINDS_RELATION) term->binding = BINDS_RELATION;
    return value;
}

static Value logic(Writer *w, Value a, const char *sign, Value b) {
    return condition(w,
                     FORMAT(w, "%s %s %s", value_text(w, a, BINDS_RELATION, false), sign,
                            value_text(w, b, BINDS_RELATION, false)),
                     BINDS_LOGIC, NULL);
}

static Value relation(Writer *w, ScalarOp op, Value a, Value b) {
    /* By operation: as it is, its negation, and both with the sides changed. */
    static const char *const signs[][4] = {[SCALAR_LT] = {"<", ">=", ">", "<="},
                                           [SCALAR_LE] = {"<=", ">", ">=", "<"},
                                           [SCALAR_EQ] = {"==", "!=", "==", "!="},
                                           [SCALAR_NE] = {"!=", "==", "!=", "=="}};
    if (is_condition(&a) && is_constant(&b, 0) && (op == SCALAR_EQ || op == SCALAR_NE))
        return op == SCALAR_NE ? a : negated(a);
    /* An arm of a chain runs if none has before it, and its own test holds. */
    if (op == SCALAR_LT && is_condition(&b) && is_constant(&a, 0)) return b;
    if (op == SCALAR_LT && is_condition(&a) && is_constant(&b, 1)) return negated(a);
    if (op == SCALAR_LT && is_condition(&a) && is_condition(&b))
        return logic(w, negated(a), "&&", b);
    bool turns = !a.count;
    const char *const *sign = &signs[op][turns ? 2 : 0];
    const char *left = value_text(w, turns ? b : a, BINDS_SUM, false);
    const char *right = value_text(w, turns ? a : b, BINDS_SUM, false);
    return condition(w, FORMAT(w, "%s %s %s", left, sign[0], right), BINDS_RELATION,
                     dtype_is_real(dtype_of(&a)) ? NULL
                                                 : FORMAT(w, "%s %s %s", left, sign[1], right));
}

static Value bitwise(Writer *w, bool is_and, Value a, Value b) {
    Value number = a.count ? b : a;
    Value other = a.count ? a : b;
    if (is_constant(&number, 0)) return is_and ? number : other;
    if (is_constant(&number, 1) && is_condition(&other)) return is_and ? other : number;
    if (is_condition(&a) && is_condition(&b)) return logic(w, a, is_and ? "&&" : "||", b);
    return infix(w, a, is_and ? "&" : "|", b, BINDS_LOOSELY);
}

static Value operate(Writer *w, ScalarOp op, Value a, Value b) {
    switch (op) {
    case SCALAR_ADD: return infix(w, a, "+", b, BINDS_SUM);
    case SCALAR_SUB: return infix(w, a, "-", b, BINDS_SUM);
    case SCALAR_MUL: return infix(w, a, "*", b, BINDS_PRODUCT);
    case SCALAR_DIV: return infix(w, a, "/", b, BINDS_PRODUCT);
    case SCALAR_MOD: return infix(w, a, "%", b, BINDS_PRODUCT);
    case SCALAR_MIN: return macro(w, HELPER_MIN_OF, a, b);
    case SCALAR_MAX: return macro(w, HELPER_MAX_OF, a, b);
    case SCALAR_CEIL_DIV: return macro(w, HELPER_CEIL_DIV, a, b);
    case SCALAR_AND:
    case SCALAR_OR: return bitwise(w, op == SCALAR_AND, a, b);
    case SCALAR_SQRT:
        return named_value(FORMAT(w, "Std::sqrt(%s)", value_text(w, a, BINDS_LOOSELY, false)),
                           CV_FLOAT);
    default: return relation(w, op, a, b);
    }
}

static Value widened(Writer *w, Value value) {
    if (!value.count) return value;
    value = as_term(w, value, true);
    return dtype_of(&value) == CV_INT64 ? value : cast_to(w, CV_INT64, value);
}

static Value operate_on_sums(Writer *w, ScalarOp op, Value a, Value b, bool wide) {
    bool divides_exactly = !b.count && b.constant > 0 && is_multiple(&a, b.constant);
    if (op == SCALAR_ADD || op == SCALAR_SUB)
        return sum_of(w, a, scaled_value(b, op == SCALAR_ADD ? 1 : -1));
    if (op == SCALAR_MUL) return product_of(w, a, b, true);
    if (op == SCALAR_MOD && divides_exactly) return (Value){0};
    if (op == SCALAR_DIV && divides_exactly) return divided_value(w, a, b.constant);
    return wide ? operate(w, op, widened(w, a), widened(w, b)) : operate(w, op, a, b);
}

/* Whether every value of one integer type is a value of the other. */
static bool holds(cv_dtype to, cv_dtype from) {
    return to == from ||
           (is_linear(to) && dtype_is_integer(from) && dtype_bits(from) < dtype_bits(to));
}

static Value converted(Writer *w, Value value, cv_dtype to, cv_dtype from) {
    cv_dtype held = dtype_of(&value);
    if (!value.count && !dtype_is_real(from))
        return constant_value(
            w, to, scalar_compute(SCALAR_COPY, to, from, (Cell){value.constant}, (Cell){0}));
    if (from == CV_INT64 && to != CV_INT32 && !is_single(&value)) value = as_term(w, value, true);
    if (held == to || (is_linear(held) && holds(to, held))) return value;
    if ((dtype_is_real(to) && to != CV_FLOAT && held != CV_FLOAT) ||
        (dtype_is_real(held) && held != CV_FLOAT && to != CV_FLOAT))
        value = converted(w, value, CV_FLOAT, held);
    return cast_to(w, to, value);
}

static Value in_32_bits(Value value) {
    for (int i = 0; i < value.count; i++) value.terms[i].factor = (int32_t)value.terms[i].factor;
    value.constant = (int32_t)value.constant;
    return without_zeros(value);
}

Value compute_value(Writer *w, ScalarOp op, cv_dtype to, cv_dtype from, Value a, Value b,
                    bool wide) {
    if (op == SCALAR_COPY) return from == to && is_linear(to) ? a : converted(w, a, to, from);
    if (!is_linear(from)) return operate(w, op, a, b);
    /* A lowering takes an integer Var of any type as it is. */
    if (!is_linear(dtype_of(&a))) a = cast_to(w, CV_INT64, a);
    if (!is_linear(dtype_of(&b))) b = cast_to(w, CV_INT64, b);
    if (!a.count && !b.count && (b.constant || !scalar_divides(op)))
        return (Value){
            .constant = scalar_compute(op, to, from, (Cell){a.constant}, (Cell){b.constant}).whole};
    if (from == CV_INT64) return operate_on_sums(w, op, a, b, wide);
    return in_32_bits(op == SCALAR_MUL ? product_of(w, a, b, false)
                                       : operate_on_sums(w, op, a, b, false));
}
