/* L1 to FB: Fixpipe's parameter words, one for each column. */
#include "isa/follow.h"

#define FIELDS cv_load_quant_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(bursts, BURSTS),
    COUNT(burst_units, 16_BITS),
    COUNT(src_gap_blocks, 16_BITS),
    COUNT(dst_gap_units, 16_BITS),
    END_OF_FIELDS,
};

typedef struct {
    int64_t bytes, src_pitch_bytes, dst_pitch_bytes;
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.load_quant;
    int64_t unit_bytes = work->architecture->quant_unit_bytes;
    int64_t bytes = f->burst_units * unit_bytes;
    return (Shape){bytes, bytes + f->src_gap_blocks * BLOCK_BYTES,
                   bytes + f->dst_gap_units * unit_bytes};
}

static bool decode(Decoder *decoder) {
    const Operand *o = decoder->work->operands;
    return take_path(decoder, TRANSFER_QUANT, &o[SRC]) &&
           need_dtype(decoder, &o[SRC], DTYPE(CV_UINT64)) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]);
}

static void footprint(const Work *work, AccessList *list) {
    int64_t bursts = work->fields.load_quant.bursts;
    Shape shape = shape_of(work);
    if (!bursts || !shape.bytes) return;
    add_runs(list, &work->operands[SRC], ACCESS_READ, shape.bytes, bursts, shape.src_pitch_bytes);
    list->items[0].padding_bytes = work->architecture->quant_unit_bytes - BLOCK_BYTES;
    add_runs(list, &work->operands[DST], ACCESS_WRITE, shape.bytes, bursts, shape.dst_pitch_bytes);
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    Shape shape = shape_of(work);
    for (int64_t i = 0; i < work->fields.load_quant.bursts; i++)
        memcpy(work->operands[DST].stream.at + i * shape.dst_pitch_bytes,
               work->operands[SRC].stream.at + i * shape.src_pitch_bytes, (size_t)shape.bytes);
}

FAMILY(load_quant, NO_TRAITS, follow_moves, cost_of_transfer);
