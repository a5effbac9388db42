/* A rectangle of an NZ tile's fractals, which stays NZ: as it is, or transposed as a whole. */
#include "isa/tile.h"

#include <stdlib.h>

#define FIELDS cv_load2d_v2_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(row_fractals, 8_BITS),
    COUNT(col_blocks, 8_BITS),
    INTEGER(src_stride_fractals),
    COUNT(dst_stride_fractals, 16_BITS),
    COUNT(start_row_fractal, 32_BITS),
    COUNT(start_col_block, 32_BITS),
    SWITCH(transpose),
    END_OF_FIELDS,
};

/* A negative stride also counts forwards here. */
static int64_t start_fractal(const FIELDS *f) {
    return f->start_col_block * llabs(f->src_stride_fractals) + f->start_row_fractal;
}

static int64_t element_bits(const Work *work) { return dtype_bits(work->operands[SRC].dtype); }

/* The result's fractals along its rows, and along its columns. */
static int64_t result_rows(const Work *work) {
    const FIELDS *f = &work->fields.load2d_v2;
    return f->transpose ? f->col_blocks * 16 / element_bits(work) : f->row_fractals;
}

static int64_t result_columns(const Work *work) {
    const FIELDS *f = &work->fields.load2d_v2;
    return f->transpose ? f->row_fractals * element_bits(work) / 16 : f->col_blocks;
}

/* The fractals of a square that lie one above the other. */
static int64_t stacked_fractals(const Work *work) { return max64(1, 16 / element_bits(work)); }

static bool decode(Decoder *decoder) {
    const Work *work = decoder->work;
    const FIELDS *f = &work->fields.load2d_v2;
    const Operand *src = &work->operands[SRC];
    if (!take_path(decoder, TRANSFER_RECTANGLE, src) ||
        !need_same_dtype(decoder, &work->operands[DST], src) ||
        !need_dtype(decoder, src, FRACTAL_DTYPES) ||
        !need_range(decoder, NULL, "src_stride_fractals", f->src_stride_fractals, -INT32_MAX,
                    INT32_MAX) ||
        !need_near(decoder, start_fractal(f)))
        return false;
    return !f->transpose || (need_memory(decoder, src, CV_L1) &&
                             need_multiple_of(decoder, "transposing this type", "row_fractals",
                                              f->row_fractals, stacked_fractals(work)) &&
                             need_multiple_of(decoder, "transposing this type", "col_blocks",
                                              f->col_blocks, max64(1, element_bits(work) / 16)));
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.load2d_v2;
    if (!f->row_fractals || !f->col_blocks) return;
    int64_t lowest = start_fractal(f) + min64(0, (f->col_blocks - 1) * f->src_stride_fractals);
    add_runs(list, &work->operands[SRC], ACCESS_READ, f->row_fractals * FRACTAL_BYTES,
             f->col_blocks, llabs(f->src_stride_fractals) * FRACTAL_BYTES)
        ->start += lowest * FRACTAL_BYTES;
    list->items[0].padding_bytes = /* rows past a short tile */
        (f->transpose ? stacked_fractals(work) : 1) * FRACTAL_BYTES - BLOCK_BYTES;
    add_runs(list, &work->operands[DST], ACCESS_WRITE, result_rows(work) * FRACTAL_BYTES,
             result_columns(work), f->dst_stride_fractals * FRACTAL_BYTES);
    /* A transposing load may have to round its rows up, into the next line. */
    int64_t sure_bytes = BLOCK_BYTES + (f->transpose ? 0 : f->row_fractals - 1) * FRACTAL_BYTES;
    set_lines(list, &work->operands[SRC],
              (TileLines){f->col_blocks, sure_bytes,
                          .pitch_bytes = f->src_stride_fractals * FRACTAL_BYTES});
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.load2d_v2;
    int64_t bits = element_bits(work);
    NzTile tile = {work->operands[SRC].stream.at + start_fractal(f) * FRACTAL_BYTES,
                   f->src_stride_fractals * FRACTAL_BYTES, f->row_fractals * FRACTAL_ROWS,
                   f->col_blocks * block_elements(bits), bits};
    int64_t rows = result_rows(work);
    for (int64_t column = 0; column < result_columns(work); column++) {
        uint8_t *to =
            work->operands[DST].stream.at + column * f->dst_stride_fractals * FRACTAL_BYTES;
        if (!f->transpose)
            memcpy(to, tile.at + column * tile.column_pitch_bytes, (size_t)rows * FRACTAL_BYTES);
        else
            for (int64_t row = 0; row < rows; row++)
                transpose_fractal(executor->compute, to + row * FRACTAL_BYTES, &tile, row, column);
    }
}

static void follow(Flowing *flowing) {
    follow_fractals(flowing, flowing->work->fields.load2d_v2.transpose);
}

FAMILY(load2d_v2, NO_TRAITS, follow, cost_of_transfer);
