/* An arithmetic progression over the lanes. A disabled lane still counts. */
#include "isa/batch.h"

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

static void ramp_batch(const FIELDS *f, const Batch *batch, cv_dtype dtype, uint8_t *dst) {
    const Compute *compute = batch->compute;
    int64_t index = batch->first * batch->lanes, count = batch_lanes(batch);
    if (dtype_is_integer(dtype)) {
        uint32_t step = (uint32_t)(int64_t)f->step;
        return compute->arrays.ramp_integers(dst,
                                             (uint32_t)(int64_t)f->first + (uint32_t)index * step,
                                             step, count, dtype_bytes(dtype));
    }
    _Alignas(64) uint8_t floats[2 * sizeof(Packed)];
    bool is_half = dtype == CV_HALF;
    compute->arrays.ramp_reals(is_half ? floats : dst, f->first, f->step, index, count, is_half);
    if (is_half) compute->convert(dst, CV_HALF, floats, CV_FLOAT, count, CV_ROUND_EVEN);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *dst = &work->operands[DST];
    Packed room;
    FOR_EACH_PASS (pass, work)
        FOR_EACH_BATCH (batch, work, pass, executor->compute, find_overlap(work, pass)) {
            uint8_t *to = batch_target(&batch, dst, LIES_APART, &room);
            ramp_batch(&work->fields.ramp, &batch, dst->dtype, to);
            batch_write(&batch, dst, to);
        }
}

FAMILY(ramp, TAKES_STRIDES, follow_lanes, cost_by_repeats);
