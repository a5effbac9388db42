/* Lane by lane: one routine over the whole register, and then the mask. */
#include "registers/unit.h"

#include "numeric/real.h"

#define NAME(constant, name, sources, scalar) name,
static const char *const names[] = {CV_VECTOR_OPS_(NAME)};

bool reg_take_scalar(RegisterUnit *unit, cv_dtype dtype, double value, uint64_t *bits) {
    float near = (float)value;
    if (dtype == CV_FLOAT || (dtype == CV_HALF && near == value)) { /* the usual ones, quickly */
        *bits = dtype == CV_FLOAT ? float_bits(near) : float_to_half(near);
        return true;
    }
    if (dtype == CV_BF16 && near == value) return *bits = float_to_bf16(near), true;
    return unit_need_dtype(unit, "an operation with a scalar", dtype, WHOLE_BYTE_DTYPES) &&
           (value_from_double(dtype, value, bits) ||
            unit_refuse(unit, CODE_FIELD_RANGE, "the scalar %.17g is not a value of %s", value,
                        dtype_name(dtype)));
}

RARE static bool refuse_operation(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype) {
    Dtypes allowed = 0;
    for (cv_dtype each = 1; dtype_is_valid(each); each++)
        if (unit->routines->arithmetic[each][op]) allowed |= DTYPE(each);
    return allowed ? unit_refuse_dtype(unit, names[op], dtype, allowed)
                   : unit_refuse(unit, CODE_INVALID_ARGUMENT, "registers have no %s", names[op]);
}

static bool check_options(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, unsigned options) {
    if (!unit_need_choice(unit, "set of options", options, CV_MERGE_LANES | CV_KEEP_SUBNORMALS))
        return false;
    if ((options & CV_MERGE_LANES) && !op_merges(op))
        return unit_refuse(unit, CODE_INVALID_ARGUMENT,
                           "%s cannot merge; move, add, max and min can", names[op]);
    return !(options & CV_KEEP_SUBNORMALS) || unit->routines->flushing[dtype][op] ||
           unit_refuse(unit, CODE_INVALID_ARGUMENT, "%s of %s has no form that flushes subnormals",
                       names[op], dtype_name(dtype));
}

HOT bool check_operation(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, unsigned options) {
    if (!unit_need_choice(unit, "operation", op, VECTOR_OP_COUNT - 1)) return false;
    if (!dtype_is_valid(dtype) || !unit->routines->arithmetic[dtype][op])
        return refuse_operation(unit, op, dtype);
    return !options || (options == CV_MERGE_LANES && op_merges(op)) ||
           check_options(unit, op, dtype, options);
}

HOT void run_merging(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                     const cv_reg *a, const cv_reg *b, const cv_mask *mask) {
    Lanes result;
    if (op != CV_MOVE) unit->routines->arithmetic[dtype][op](result.bytes, a->bytes, b->bytes);
    choose_lanes(unit, dst->bytes, mask, lane_bytes(dtype), op == CV_MOVE ? a->bytes : result.bytes,
                 dst->bytes);
    use_lanes(unit, a->carries_ | b->carries_, mask, lane_bytes(dtype));
    dst->follows_ |= a->follows_ | b->follows_ | mask_follows(mask);
}

HOT void run_operation(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                       const cv_reg *a, const cv_reg *b, const cv_mask *mask, unsigned options) {
    bool reads_dst = options & CV_MERGE_LANES || vector_op_reads_dst(op);
    if (must_follow(unit,
                    a->undefined_.tag | b->undefined_.tag | mask_tag(mask) |
                        (reads_dst ? dst->undefined_.tag : 0),
                    &dst->undefined_))
        follow_operation(unit, op, dtype, dst, a, b, mask, options & CV_MERGE_LANES);
    if (options & CV_MERGE_LANES) {
        run_merging(unit, op, dtype, dst, a, b, mask);
        return;
    }
    const RegisterRoutines *routines = unit->routines;
    RegisterRoutine *routine =
        options ? routines->arithmetic[dtype][op] : reg_arithmetic_routine(routines, op, dtype);
    if (!options)
        *operation_slot(unit, cv_word_(op, dtype)) = (KeptOperation){
            cv_word_(op, dtype),        routine,  op_weight(op), lane_starts(lane_bytes(dtype)),
            vector_op_sources(op) == 2, reads_dst};
    const cv_reg *third = vector_op_reads_dst(op) ? dst : a;
    uint64_t follows = a->follows_ | b->follows_ | third->follows_;
    uint64_t carries = a->carries_ | b->carries_ | third->carries_;
    routine(dst->bytes, a->bytes, b->bytes);
    finish_lanes(unit, dst, mask, lane_bytes(dtype), follows, carries);
}

void reg_compute(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                 const cv_reg *b, const cv_mask *mask, unsigned options) {
    if (!check_operation(unit, op, dtype, options) || !unit_need_given(unit, dst && a)) return;
    if (!b == (vector_op_sources(op) == 2))
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "%s takes %s", names[op],
                    b ? "one source" : "two sources");
    else
        run_operation(unit, op, dtype, dst, a, b ? b : a, mask, options);
}

/* Any longer shift does the same. */
static uint64_t scalar_word(cv_vector_op op, cv_dtype dtype, uint64_t bits) {
    if (op_shifts(op)) bits = (uint64_t)min64((int64_t)bits, dtype_bits(dtype) + 1);
    return repeated_lane(bits, lane_bytes(dtype));
}

void reg_keep_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, double value,
                     uint64_t bits) {
    KeptScalar *kept = &unit->scalars[(unsigned)unit->site.line % KEPT_SCALARS];
    kept->is_filled = is_same_scalar(kept, cv_word_(op, dtype), value);
    kept->op_and_dtype = cv_word_(op, dtype);
    kept->value_bits = bits_of_double(value);
    if (kept->is_filled) unit->routines->fill(kept->reg.bytes, scalar_word(op, dtype, bits));
}

void reg_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                uint64_t bits, const cv_mask *mask, unsigned options) {
    if (!check_operation(unit, op, dtype, options) ||
        !unit_need_given(unit, dst && (a || op == CV_MOVE)))
        return;
    if (op != CV_MOVE && vector_op_sources(op) != 2) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "%s takes no scalar", names[op]);
        return;
    }
    if (op_shifts(op) && (int64_t)bits < 0) {
        unit_refuse(unit, CODE_FIELD_RANGE, "a shift cannot be negative");
        return;
    }
    uint64_t word = scalar_word(op, dtype, bits);
    if (op == CV_MOVE && !options && !mask_tag(mask)) {
        dst->undefined_.tag = TAG_DEFINED;
        unit->routines->fill(dst->bytes, word);
        finish_lanes(unit, dst, mask, lane_bytes(dtype), 0, 0);
        return;
    }
    cv_reg scalar;
    scalar.follows_ = scalar.carries_ = scalar.undefined_.tag = 0;
    unit->routines->fill(scalar.bytes, word);
    run_operation(unit, op, dtype, dst, op == CV_MOVE ? &scalar : a, &scalar, mask, options);
}

void reg_arange(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, uint64_t start_bits,
                bool falling) {
    if (!unit_need_dtype(unit, "arange", dtype,
                         HALF_OR_FLOAT | (SIGNED_DTYPES & WHOLE_BYTE_DTYPES)) ||
        !unit_need_given(unit, dst))
        return;
    Lanes start;
    unit->routines->fill(start.bytes, repeated_lane(start_bits, lane_bytes(dtype)));
    unit->routines->number[dtype](dst->bytes, falling);
    unit->routines->arithmetic[dtype][CV_ADD](dst->bytes, dst->bytes, start.bytes);
    dst->follows_ = dst->carries_ = dst->undefined_.tag = 0;
}
