/* L1 to the bias table, a flat array with one float or int32 for each column. */
#include "isa/family.h"

#define FIELDS cv_load_bias_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(bursts, BURSTS),
    COUNT(burst_units, 16_BITS),
    COUNT(src_gap_blocks, 16_BITS),
    COUNT(dst_gap_units, 16_BITS),
    END_OF_FIELDS,
};

enum { UNIT_BYTES = 64 };

typedef struct {
    int64_t src_bytes, src_pitch_bytes, dst_bytes, dst_pitch_bytes;
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.load_bias;
    int64_t src_bytes = f->burst_units * UNIT_BYTES;
    int64_t dst_bytes = src_bytes / dtype_bytes(work->operands[SRC].dtype) * 4;
    return (Shape){src_bytes, src_bytes + f->src_gap_blocks * BLOCK_BYTES, dst_bytes,
                   dst_bytes + f->dst_gap_units * UNIT_BYTES};
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    return take_path(decoder, TRANSFER_BIAS, src) &&
           need_dtype(decoder, dst, DTYPE(CV_FLOAT) | DTYPE(CV_INT32)) &&
           need_dtype(decoder, src, dst->dtype == CV_FLOAT ? HALF_OR_FLOAT : DTYPE(CV_INT32));
}

static void footprint(const Work *work, AccessList *list) {
    int64_t bursts = work->fields.load_bias.bursts;
    Shape shape = shape_of(work);
    if (!bursts || !shape.src_bytes) return;
    add_runs(list, &work->operands[SRC], ACCESS_READ, shape.src_bytes, bursts,
             shape.src_pitch_bytes);
    list->items[0].padding_bytes = UNIT_BYTES - BLOCK_BYTES;
    add_runs(list, &work->operands[DST], ACCESS_WRITE, shape.dst_bytes, bursts,
             shape.dst_pitch_bytes);
}

static void effect(const Work *work, Executor *executor) {
    Shape shape = shape_of(work);
    for (int64_t i = 0; i < work->fields.load_bias.bursts; i++) {
        uint8_t *to = work->operands[DST].stream.at + i * shape.dst_pitch_bytes;
        const uint8_t *from = work->operands[SRC].stream.at + i * shape.src_pitch_bytes;
        if (work->operands[SRC].dtype == CV_HALF)
            executor->compute->convert(to, CV_FLOAT, from, CV_HALF, shape.dst_bytes / 4,
                                       CV_ROUND_EVEN);
        else
            memcpy(to, from, (size_t)shape.dst_bytes);
    }
}

const Family family_load_bias = {"load_bias", sizeof(FIELDS), fields,    FLOW_COPY,
                                 false,       decode,         footprint, effect};
