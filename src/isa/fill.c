/* A constant into one of the cube's input memories. */
#include "isa/follow.h"

#define FIELDS cv_fill_fields
static const Field fields[] = {
    OPERAND(dst),       NUMBER(value),          COUNT(repeats, FILL),
    COUNT(units, FILL), COUNT(gap_units, FILL), END_OF_FIELDS,
};

static int64_t unit_bytes(const Work *work) {
    return work->operands[DST].memory == CV_L1 ? BLOCK_BYTES : FRACTAL_BYTES;
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    return take_path(decoder, TRANSFER_FILL, dst) &&
           need_dtype(decoder, dst, DTYPES_16_BIT | DTYPES_32_BIT) &&
           take_scalar(decoder, dst->dtype, decoder->work->fields.fill.value);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.fill;
    if (f->repeats && f->units)
        add_runs(list, &work->operands[DST], ACCESS_WRITE, f->units * unit_bytes(work), f->repeats,
                 (f->units + f->gap_units) * unit_bytes(work));
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    const FIELDS *f = &work->fields.fill;
    const Operand *dst = &work->operands[DST];
    for (int64_t i = 0; i < f->repeats; i++)
        fill_elements(dst->stream.at + i * (f->units + f->gap_units) * unit_bytes(work),
                      f->units * unit_bytes(work), dst->dtype, work->scalar_bits);
}

FAMILY(fill, CLEARS_PADDING, follow_moves, cost_of_transfer);
