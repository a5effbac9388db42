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
    bool exists = dtype_is_valid(dtype) && (op == CV_MOVE || unit->routines->arithmetic[dtype][op]);
    if (!exists)
        return op == CV_MOVE ? unit_refuse_dtype(unit, names[op], dtype, ALL_DTYPES)
                             : refuse_operation(unit, op, dtype);
    return !options || check_options(unit, op, dtype, options);
}

RARE static void run_merging(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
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
    const cv_reg *third = vector_op_reads_dst(op) ? dst : a;
    uint64_t follows = a->follows_ | b->follows_ | third->follows_;
    uint64_t carries = a->carries_ | b->carries_ | third->carries_;
    if (op == CV_MOVE)
        routines->copy(dst->bytes, a->bytes);
    else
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

void reg_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                uint64_t bits, const cv_mask *mask, unsigned options) {
    if (!check_operation(unit, op, dtype, options) ||
        !unit_need_given(unit, dst && (a || op == CV_MOVE)))
        return;
    if (op != CV_MOVE && vector_op_sources(op) != 2) {
        unit_refuse(unit, CODE_INVALID_ARGUMENT, "%s takes no scalar", names[op]);
        return;
    }
    if (op_shifts(op)) {
        if ((int64_t)bits < 0) {
            unit_refuse(unit, CODE_FIELD_RANGE, "a shift cannot be negative");
            return;
        }
        bits = (uint64_t)min64((int64_t)bits, dtype_bits(dtype) + 1); /* any more does the same */
    }
    uint64_t word = repeated_lane(bits, lane_bytes(dtype));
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

/* The lanes' numbers, rising or falling to 0. Those of int8 wrap. */
static void number_lanes(const RegisterUnit *unit, cv_reg *dst, cv_dtype dtype, bool falling) {
    static const struct {
        uint8_t bytes[REGISTER_BYTES];
    } counting = {{
#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)
        SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128), SIXTY_FOUR(192)}};
    int64_t bytes = lane_bytes(dtype);
    int64_t lanes = lanes_of(dtype);
    uint8_t numbers[REGISTER_BYTES];
    uint8_t flip = (uint8_t)(falling ? lanes - 1 : 0);
    for (int i = 0; i < REGISTER_BYTES; i++) numbers[i] = counting.bytes[i] ^ flip;
    if (dtype == CV_INT8) {
        unit->routines->copy(dst->bytes, numbers);
    } else if (dtype == CV_INT16 || dtype == CV_INT32) {
        unit->routines->spread(dst->bytes, numbers, 1, bytes, 0);
    } else if (dtype == CV_INT64) {
        for (int64_t i = 0; i < lanes; i++) element_put(dst->bytes, dtype, i, numbers[i]);
    } else {
        float values[REGISTER_BYTES / 2];
        for (int i = 0; i < REGISTER_BYTES / 2; i++) values[i] = numbers[i];
        if (dtype == CV_FLOAT)
            unit->routines->copy(dst->bytes, (const uint8_t *)values);
        else
            unit->compute->convert(dst->bytes, CV_HALF, values, CV_FLOAT, lanes, CV_ROUND_EVEN);
    }
    dst->follows_ = dst->carries_ = dst->undefined_.tag = 0;
}

void reg_arange(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, uint64_t start_bits,
                bool falling) {
    if (!unit_need_dtype(unit, "arange", dtype,
                         HALF_OR_FLOAT | (SIGNED_DTYPES & WHOLE_BYTE_DTYPES)) ||
        !unit_need_given(unit, dst))
        return;
    number_lanes(unit, dst, dtype, falling);
    reg_scalar(unit, CV_ADD, dtype, dst, dst, start_bits, NULL, 0);
}
