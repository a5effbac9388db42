/* The block scales of an operand of Mmad, from L1 to the memory beside L0A or L0B. */
#include "isa/follow.h"

#define FIELDS cv_load_scales_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(row_fractals, 8_BITS),
    COUNT(k_blocks, 8_BITS),
    COUNT(src_stride_blocks, 16_BITS),
    COUNT(dst_stride_blocks, 16_BITS),
    COUNT(start_row_fractal, 16_BITS),
    COUNT(start_k_block, 16_BITS),
    END_OF_FIELDS,
};

/* What it writes. DST only gives the place. */
enum { SCALES = 2 };

static int64_t start_bytes(const FIELDS *f) {
    return (f->start_row_fractal * f->src_stride_blocks + f->start_k_block) * BLOCK_BYTES;
}

static bool decode(Decoder *decoder) {
    Operand *o = decoder->work->operands;
    return take_path(decoder, TRANSFER_SCALES, &o[SRC]) &&
           need_dtype(decoder, &o[DST], decoder->architecture->mx_dtypes) &&
           need_dtype(decoder, &o[SRC], DTYPE(CV_E8M0)) &&
           take_scales(decoder, &o[SCALES], &decoder->work->fields.load_scales.dst, "dst");
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.load_scales;
    int64_t bytes = f->k_blocks * BLOCK_BYTES;
    if (!f->row_fractals || !bytes) return;
    add_runs(list, &work->operands[SRC], ACCESS_READ, bytes, f->row_fractals,
             f->src_stride_blocks * BLOCK_BYTES)
        ->start += start_bytes(f);
    add_runs(list, &work->operands[SCALES], ACCESS_WRITE, bytes, f->row_fractals,
             f->dst_stride_blocks * BLOCK_BYTES);
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    const FIELDS *f = &work->fields.load_scales;
    const uint8_t *from = work->operands[SRC].stream.at + start_bytes(f);
    for (int64_t i = 0; i < f->row_fractals; i++)
        memcpy(work->operands[SCALES].stream.at + i * f->dst_stride_blocks * BLOCK_BYTES,
               from + i * f->src_stride_blocks * BLOCK_BYTES, (size_t)f->k_blocks * BLOCK_BYTES);
}

FAMILY(load_scales, NO_TRAITS, follow_moves, cost_of_transfer);
