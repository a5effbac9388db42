/* Transposed squares from L1 to L0. A square of an 8-bit or 32-bit type takes two fractals, and
 * the result is cut up as the source was. */
#include "isa/tile.h"

#define FIELDS cv_load_transposed_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(repeats, 8_BITS),
    COUNT(src_stride, 16_BITS),
    COUNT(start, 16_BITS),
    SWITCH(in_fractals),
    COUNT(dst_gap_fractals, 16_BITS),
    COUNT(piece_gap_fractals, 16_BITS),
    COUNT(src_piece_gap_fractals, 16_BITS),
    END_OF_FIELDS,
};

static int64_t square_fractals(const Work *work) {
    return dtype_bits(work->operands[DST].dtype) == 16 ? 1 : 2;
}

/* Leaves the source described in fractals, however it was given. */
static bool decode_source(Decoder *decoder) {
    Work *work = decoder->work;
    FIELDS *f = &work->fields.load_transposed;
    if (!f->in_fractals) {
        f->src_stride *= square_fractals(work);
        f->start *= square_fractals(work);
        return !f->src_piece_gap_fractals ||
               refuse(decoder, CODE_INVALID_ARGUMENT, "src_piece_gap_fractals needs in_fractals");
    }
    if (!need_feature(decoder, true, decoder->architecture->has_2d_v2, "source in single fractals"))
        return false;
    if (dtype_bits(work->operands[SRC].dtype) != 32) return true;
    refuse(decoder, CODE_UNSUPPORTED, "a 32-bit source in single fractals is not modelled");
    return fault_hint(decoder->fault, "use load2d_v2");
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_TRANSPOSED, src) || !need_same_dtype(decoder, dst, src))
        return false;
    if (src->dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    return need_dtype(decoder, src, DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT) &&
           decode_source(decoder);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.load_transposed;
    if (!f->repeats) return;
    int64_t pieces = square_fractals(work);
    Footprint *src = add_runs(list, &work->operands[SRC], ACCESS_READ, FRACTAL_BYTES, pieces,
                              (1 + f->src_piece_gap_fractals) * FRACTAL_BYTES);
    footprint_repeat(src, f->repeats, f->src_stride * FRACTAL_BYTES);
    src->start += f->start * FRACTAL_BYTES;
    list->items[0].padding_bytes = pieces * FRACTAL_BYTES - BLOCK_BYTES;
    Footprint *dst = add_runs(list, &work->operands[DST], ACCESS_WRITE, FRACTAL_BYTES, f->repeats,
                              (1 + f->dst_gap_fractals) * FRACTAL_BYTES);
    footprint_repeat(dst, pieces, (1 + f->piece_gap_fractals) * FRACTAL_BYTES);
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.load_transposed;
    int64_t bits = dtype_bits(work->operands[DST].dtype);
    int64_t side = bits == 8 ? 32 : 16;
    uint8_t joined[2 * FRACTAL_BYTES];
    for (int64_t i = 0; i < f->repeats; i++) {
        const uint8_t *from =
            work->operands[SRC].stream.at + (f->start + i * f->src_stride) * FRACTAL_BYTES;
        if (bits == 8 && f->src_piece_gap_fractals) {
            memcpy(joined + FRACTAL_BYTES, from + (1 + f->src_piece_gap_fractals) * FRACTAL_BYTES,
                   FRACTAL_BYTES);
            from = memcpy(joined, from, FRACTAL_BYTES);
        }
        NzTile square = {from, FRACTAL_BYTES, side, side, bits};
        for (int64_t piece = 0; piece < square_fractals(work); piece++) {
            int64_t place = i * (1 + f->dst_gap_fractals) + piece * (1 + f->piece_gap_fractals);
            transpose_fractal(executor->compute,
                              work->operands[DST].stream.at + place * FRACTAL_BYTES, &square,
                              bits == 8 ? piece : 0, bits == 8 ? 0 : piece);
        }
    }
}

FAMILY(load_transposed, NO_TRAITS, follow_moves, cost_of_transfer);
