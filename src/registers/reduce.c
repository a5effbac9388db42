/* Sums, maxima and minima of a register, of its blocks or of its pairs. */
#include "registers/unit.h"

#include "numeric/real.h"

/* What a disabled lane counts as. */
static uint64_t neutral_bits(cv_reduce_op op, cv_dtype dtype) {
    uint64_t sign = 1ULL << (dtype_bits(dtype) - 1);
    bool lowest = op == CV_REDUCE_MAX;
    if (op == CV_REDUCE_SUM) return 0;
    if (dtype_is_real(dtype)) return (lowest ? sign : 0) | (dtype == CV_HALF ? 0x7C00 : 0x7F800000);
    return (lowest ? 0 : UINT64_MAX) ^ (DTYPE(dtype) & SIGNED_DTYPES ? sign : 0);
}

/* The first enabled lane that holds the extreme at the start of `result`, or that is a NaN. */
static uint64_t extreme_lane(const RegisterUnit *unit, const uint8_t *result, const uint8_t *src,
                             cv_dtype dtype, const cv_mask *mask) {
    const RegisterRoutines *routines = unit->routines;
    int64_t bytes = dtype_bytes(dtype);
    uint64_t extreme = element_get(result, dtype, 0);
    Lanes wanted, found;
    if (dtype_is_real(dtype) && extreme == (dtype == CV_HALF ? 0x7E00 : CANONICAL_NAN)) {
        routines->relate[dtype](found.bytes, src, src, CV_NE);
    } else {
        routines->fill(wanted.bytes, repeated_lane(extreme, bytes));
        routines->relate[bytes == 2   ? CV_UINT16
                         : bytes == 4 ? CV_UINT32
                                      : CV_UINT64](found.bytes, src, wanted.bytes, CV_EQ);
    }
    uint64_t bits[MASK_WORDS];
    routines->signs(bits, found.bytes);
    for (int i = 0; i < MASK_WORDS; i++) {
        uint64_t word = bits[i] & lane_starts(bytes) & (mask ? mask->bits[i] : UINT64_MAX);
        if (word)
            return (uint64_t)(64 * i + __builtin_ctzll(word)) >> __builtin_ctzll((uint64_t)bytes);
    }
    return 0;
}

RARE static void refuse_reduction(RegisterUnit *unit, cv_reduce_op op, cv_reduce_scope scope,
                                  cv_dtype dtype) {
    if (!unit_need_choice(unit, "reduction", op, CV_REDUCE_MIN) ||
        !unit_need_choice(unit, "scope", scope, CV_PER_PAIR))
        return;
    Dtypes allowed = 0;
    for (cv_dtype each = 1; dtype_is_valid(each); each++)
        if (unit->routines->reduce[each][scope][op]) allowed |= DTYPE(each);
    if (allowed)
        unit_refuse_dtype(unit, scope == CV_PER_PAIR ? "a sum of pairs" : "this reduction", dtype,
                          allowed);
    else
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "pairs can only be summed");
}

RARE static void reduce_enabled(const RegisterUnit *unit, cv_reduce_op op, cv_reduce_scope scope,
                                cv_dtype dtype, uint8_t *dst, const uint8_t *src,
                                const cv_mask *mask) {
    int64_t bytes = dtype_bytes(dtype);
    Lanes own;
    unit->routines->fill(own.bytes, repeated_lane(neutral_bits(op, dtype), bytes));
    choose_lanes(unit, own.bytes, mask, bytes, src, own.bytes);
    unit->routines->reduce[dtype][scope][op](dst, own.bytes, own.bytes);
    if (scope == CV_PER_REPEAT &&
        op != CV_REDUCE_SUM) /* a disabled lane may hold the extreme too */
        element_put(dst, dtype, 1, extreme_lane(unit, dst, own.bytes, dtype, mask));
}

void reg_reduce(RegisterUnit *unit, cv_reduce_op op, cv_reduce_scope scope, cv_dtype dtype,
                cv_reg *dst, const cv_reg *src, const cv_mask *mask) {
    bool is_valid =
        (unsigned)op <= CV_REDUCE_MIN && (unsigned)scope <= CV_PER_PAIR && dtype_is_valid(dtype);
    RegisterRoutine *routine =
        is_valid ? reg_reduce_routine(unit->routines, op, scope, dtype) : NULL;
    if (!routine) return refuse_reduction(unit, op, scope, dtype);
    if (!unit_need_given(unit, dst && src)) return;
    if (must_follow(unit, src->undefined_.tag, &dst->undefined_))
        follow_reduce(unit, scope, dtype, dst, src, mask);
    use_lanes(unit, src->carries_, mask, dtype_bytes(dtype));
    dst->follows_ = src->follows_ | mask_follows(mask);
    dst->carries_ = 0;
    if (mask_is_full(mask, dtype_bytes(dtype)))
        routine(dst->bytes, src->bytes, src->bytes);
    else
        reduce_enabled(unit, op, scope, dtype, dst->bytes, src->bytes, mask);
}
