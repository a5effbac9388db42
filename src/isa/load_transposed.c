/* Transposed squares from L1 to L0. A square of an 8-bit or 32-bit type takes two fractals, and
 * the result is cut up as the source was. */
#include "isa/family.h"

#define FIELDS cv_load_transposed_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(repeats, 8_BITS),
    COUNT(src_stride_squares, 16_BITS),
    COUNT(start_square, 16_BITS),
    COUNT(dst_gap_fractals, 16_BITS),
    COUNT(piece_gap_fractals, 16_BITS),
    END_OF_FIELDS,
};

static int64_t square_bytes(const Work *work) {
    return dtype_bits(work->operands[DST].dtype) == 16 ? FRACTAL_BYTES : 2 * FRACTAL_BYTES;
}

static bool decode(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_TRANSPOSED, src) || !need_same_dtype(decoder, dst, src))
        return false;
    if (src->dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    return need_dtype(decoder, src, DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.load_transposed;
    if (!f->repeats) return;
    int64_t square = square_bytes(work);
    Footprint *src = add_runs(list, &work->operands[SRC], ACCESS_READ, square, f->repeats,
                              f->src_stride_squares * square);
    src->start += f->start_square * square;
    list->items[0].padding_bytes = square - BLOCK_BYTES;
    Footprint *dst = add_runs(list, &work->operands[DST], ACCESS_WRITE, FRACTAL_BYTES, f->repeats,
                              (1 + f->dst_gap_fractals) * FRACTAL_BYTES);
    footprint_repeat(dst, square / FRACTAL_BYTES, (1 + f->piece_gap_fractals) * FRACTAL_BYTES);
}

static void transpose_bytes(uint8_t *pieces[2], const uint8_t *from) {
    for (int64_t i = 0; i < 32; i++)
        for (int64_t j = 0; j < 32; j++)
            pieces[j / 16][j % 16 * BLOCK_BYTES + i] = from[i * BLOCK_BYTES + j];
}

static void transpose_words(uint8_t *pieces[2], const uint8_t *from) {
    for (int64_t i = 0; i < 16; i++)
        for (int64_t j = 0; j < 16; j++)
            memcpy(pieces[i / 8] + j * BLOCK_BYTES + i % 8 * 4,
                   from + j / 8 * FRACTAL_BYTES + i * BLOCK_BYTES + j % 8 * 4, 4);
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.load_transposed;
    int64_t bits = dtype_bits(work->operands[DST].dtype);
    for (int64_t i = 0; i < f->repeats; i++) {
        const uint8_t *from = work->operands[SRC].stream.at +
                              (f->start_square + i * f->src_stride_squares) * square_bytes(work);
        uint8_t *to = work->operands[DST].stream.at + i * (1 + f->dst_gap_fractals) * FRACTAL_BYTES;
        if (bits == 16) {
            executor->compute->transpose16(to, from);
            continue;
        }
        uint8_t *pieces[2] = {to, to + (1 + f->piece_gap_fractals) * FRACTAL_BYTES};
        (bits == 8 ? transpose_bytes : transpose_words)(pieces, from);
    }
}

const Family family_load_transposed = {
    "load_transposed", sizeof(FIELDS), fields, FLOW_COPY, false, decode, footprint, effect};
