/* L1 to the bias table, a flat array with one float or int32 for each column. */
#include "isa/follow.h"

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

enum { SHORTEST_BURST_BYTES = 64 };

typedef struct {
    int64_t src_bytes, src_pitch_bytes, dst_bytes, dst_pitch_bytes;
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.load_bias;
    int64_t unit_bytes = work->architecture->bias_unit_bytes;
    int64_t src_bytes = f->burst_units * unit_bytes;
    int64_t dst_bytes = src_bytes / dtype_bytes(work->operands[SRC].dtype) * 4;
    return (Shape){src_bytes, src_bytes + f->src_gap_blocks * BLOCK_BYTES, dst_bytes,
                   dst_bytes + f->dst_gap_units * unit_bytes};
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    const Architecture *architecture = decoder->architecture;
    return take_path(decoder, TRANSFER_BIAS, src) &&
           need_dtype(decoder, dst, DTYPE(CV_FLOAT) | DTYPE(CV_INT32)) &&
           need_dtype(decoder, src,
                      dst->dtype == CV_FLOAT ? architecture->bias_dtypes : DTYPE(CV_INT32)) &&
           need_multiple_of(decoder, "the bias table", "burst_units",
                            decoder->work->fields.load_bias.burst_units,
                            SHORTEST_BURST_BYTES / architecture->bias_unit_bytes);
}

static void footprint(const Work *work, AccessList *list) {
    int64_t bursts = work->fields.load_bias.bursts;
    Shape shape = shape_of(work);
    if (!bursts || !shape.src_bytes) return;
    add_runs(list, &work->operands[SRC], ACCESS_READ, shape.src_bytes, bursts,
             shape.src_pitch_bytes);
    list->items[0].padding_bytes = SHORTEST_BURST_BYTES - BLOCK_BYTES;
    add_runs(list, &work->operands[DST], ACCESS_WRITE, shape.dst_bytes, bursts,
             shape.dst_pitch_bytes);
}

static void effect(const Work *work, Executor *executor) {
    Shape shape = shape_of(work);
    cv_dtype dtype = work->operands[SRC].dtype;
    for (int64_t i = 0; i < work->fields.load_bias.bursts; i++) {
        uint8_t *to = work->operands[DST].stream.at + i * shape.dst_pitch_bytes;
        const uint8_t *from = work->operands[SRC].stream.at + i * shape.src_pitch_bytes;
        if (dtype_bits(dtype) == 16)
            executor->compute->convert(to, CV_FLOAT, from, dtype, shape.dst_bytes / 4,
                                       CV_ROUND_EVEN);
        else
            memcpy(to, from, (size_t)shape.dst_bytes);
    }
}

FAMILY(load_bias, NO_TRAITS, follow_conversions, cost_of_transfer);
