/* An arithmetic progression over the lanes. A disabled lane still counts. */
#include "isa/follow.h"

#include "numeric/real.h"

#define FIELDS cv_ramp_fields
static const Field fields[] = {OPERAND(dst), NUMBER(first), NUMBER(step), EXTENT, END_OF_FIELDS};

static bool round_to(Decoder *decoder, cv_dtype dtype, double *value) {
    if (!take_scalar(decoder, dtype, *value)) return false;
    uint64_t bits = decoder->work->scalar_bits;
    if (dtype_is_real(dtype))
        *value = dtype == CV_HALF ? half_to_float((uint16_t)bits) : bits_float((uint32_t)bits);
    return true;
}

static bool decode(Decoder *decoder) {
    FIELDS *f = &decoder->work->fields.ramp;
    Operand *dst = &decoder->work->operands[DST];
    return need_lane_dtype(decoder, dst, HALF_OR_FLOAT | DTYPE(CV_INT16) | DTYPE(CV_INT32)) &&
           take_extent(decoder, f->extent, dst->dtype) &&
           take_strides(decoder, dst, LIMIT_16_BITS, LIMIT_8_BITS) &&
           round_to(decoder, dst->dtype, &f->first) && round_to(decoder, dst->dtype, &f->step);
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

static uint64_t term(const FIELDS *f, cv_dtype dtype, int64_t index) {
    if (dtype_is_integer(dtype))
        return (uint64_t)(int64_t)f->first + (uint64_t)index * (uint64_t)(int64_t)f->step;
    double value = f->first + (double)index * f->step;
    uint64_t bits;
    value_from_double(dtype, __builtin_isnan(value) ? bits_float(CANONICAL_NAN) : value, &bits);
    return bits;
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    const Operand *dst = &work->operands[DST];
    int64_t lanes = work->sweep.lanes;
    FOR_EACH_PASS (pass, work) {
        Spans spans;
        find_spans(&spans, pass, dst);
        FOR_EACH_REPEAT (repeat, pass) {
            uint8_t dense[REPEAT_BYTES];
            for (int64_t lane = 0; lane < lanes; lane++)
                element_put(dense, dst->dtype, lane,
                            term(&work->fields.ramp, dst->dtype, repeat * lanes + lane));
            write_spans(dst, repeat, &spans, dense);
        }
    }
}

FAMILY(ramp, TAKES_STRIDES, follow_lanes, cost_by_repeats);
