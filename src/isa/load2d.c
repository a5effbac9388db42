/* Whole fractals towards the cube. The strides that the caller gives create the layout. */
#include "isa/follow.h"

#define FIELDS cv_load2d_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(repeats, 8_BITS),
    COUNT(src_stride_fractals, 16_BITS),
    COUNT(start_fractal, 16_BITS),
    COUNT(dst_gap_fractals, 16_BITS),
    SWITCH(transpose),
    END_OF_FIELDS,
};

/* Where this load is made from the newer one, the vendor's manual and headers disagree on it. This
 * follows the manual. */
static bool decode_as_v2(Decoder *decoder) {
    FIELDS *f = &decoder->work->fields.load2d;
    if (!decoder->architecture->has_2d_v2 || decoder->work->operands[SRC].memory != CV_L1)
        return true;
    const char *chip = decoder->state->platform->chip->name;
    bool had_gap = f->dst_gap_fractals && f->repeats > 1;
    f->dst_gap_fractals = 0;
    if (had_gap)
        return doubt(decoder, "use load2d_v2",
                     "by the vendor's manual %s ignores dst_gap_fractals, as this run does", chip);
    return !f->start_fractal || (f->src_stride_fractals == 1 && !f->transpose) ||
           doubt(decoder, "move src itself, or use load2d_v2",
                 "the vendor's headers for %s do not take start_fractal as its manual does", chip);
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    bool transpose = decoder->work->fields.load2d.transpose;
    return take_path(decoder, TRANSFER_FRACTALS, src) && need_same_dtype(decoder, dst, src) &&
           (!transpose ||
            (need_memory(decoder, src, CV_L1) && need_dtype(decoder, src, DTYPES_16_BIT))) &&
           decode_as_v2(decoder);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.load2d;
    if (!f->repeats) return;
    Footprint *src = add_runs(list, &work->operands[SRC], ACCESS_READ, FRACTAL_BYTES, f->repeats,
                              f->src_stride_fractals * FRACTAL_BYTES);
    src->start += f->start_fractal * FRACTAL_BYTES;
    list->items[0].padding_bytes = FRACTAL_BYTES - BLOCK_BYTES; /* rows past a short tile */
    add_runs(list, &work->operands[DST], ACCESS_WRITE, FRACTAL_BYTES, f->repeats,
             (1 + f->dst_gap_fractals) * FRACTAL_BYTES);
    if (f->src_stride_fractals > 2) /* with one or two it may be going down the columns */
        set_lines(list, &work->operands[SRC],
                  (TileLines){f->repeats, BLOCK_BYTES,
                              .pitch_bytes = f->src_stride_fractals * FRACTAL_BYTES});
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.load2d;
    for (int64_t i = 0; i < f->repeats; i++) {
        uint8_t *to = work->operands[DST].stream.at + i * (1 + f->dst_gap_fractals) * FRACTAL_BYTES;
        const uint8_t *from = work->operands[SRC].stream.at +
                              (f->start_fractal + i * f->src_stride_fractals) * FRACTAL_BYTES;
        if (f->transpose)
            executor->compute->transpose16(to, from);
        else
            executor->compute->copy_blocks(to, BLOCK_BYTES, from, BLOCK_BYTES, FRACTAL_ROWS);
    }
}

FAMILY(load2d, NO_TRAITS, follow_moves, cost_of_transfer);
