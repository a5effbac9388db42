/* A row-major or column-major matrix to NZ in L1: each column of blocks is stored whole, one after
 * another. */
#include "isa/tile.h"

#define FIELDS cv_nd2nz_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(rows, NZ_EXTENT),
    COUNT(cols, ND_COLUMNS),
    COUNT(src_pitch_elements, ND_PITCH),
    COUNT(dst_column_stride_blocks, NZ_EXTENT),
    COUNT(dst_row_stride_blocks, NZ_EXTENT),
    COUNT(matrices, BURSTS),
    COUNT(src_matrix_stride_elements, ND_PITCH),
    COUNT(dst_matrix_stride_elements, NZ_EXTENT),
    SWITCH(transpose),
    END_OF_FIELDS,
};

/* The source's rows, or its columns if it is column-major. */
static int64_t source_lines(const FIELDS *f) { return f->transpose ? f->cols : f->rows; }
static int64_t line_elements(const FIELDS *f) { return f->transpose ? f->rows : f->cols; }

/* The vendor does this in software, from whole blocks. */
static bool decode_from_ub(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.nd2nz;
    int64_t pitch_bytes = f->src_pitch_elements * dtype_bytes(decoder->work->operands[SRC].dtype);
    if (f->matrices > 1 || f->transpose)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "from UB it takes one row-major matrix");
    if (f->rows < 2 || pitch_bytes % BLOCK_BYTES == 0) return true;
    refuse(decoder, CODE_MISALIGNED,
           "the rows in UB start %lld bytes apart, which is not a multiple of 32",
           (long long)pitch_bytes);
    return fault_hint(decoder->fault, "widen the rows of the tile in UB to whole blocks");
}

static bool decode(Decoder *decoder) {
    FIELDS *f = &decoder->work->fields.nd2nz;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    const int64_t *limits = decoder->architecture->limits;
    f->matrices = max64(f->matrices, 1);
    f->dst_row_stride_blocks = max64(f->dst_row_stride_blocks, 1);
    if (!need_near(decoder, source_lines(f) * f->src_pitch_elements)) return false;
    /* The manual rules out a stride of 0, which is harmless where it is never taken. */
    return take_path(decoder, TRANSFER_ND2NZ, src) && need_same_dtype(decoder, dst, src) &&
           need_dtype(decoder, dst, DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_feature(decoder, f->transpose, decoder->architecture->has_dn, "transpose") &&
           (src->memory != CV_UB || decode_from_ub(decoder)) &&
           need_range(decoder, NULL, "src_pitch_elements", f->src_pitch_elements,
                      source_lines(f) > 1 && line_elements(f), limits[LIMIT_ND_PITCH]) &&
           need_range(decoder, NULL, "dst_column_stride_blocks", f->dst_column_stride_blocks,
                      f->rows && f->cols * dtype_bytes(dst->dtype) > BLOCK_BYTES,
                      limits[LIMIT_NZ_EXTENT]);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.nd2nz;
    if (!f->rows || !f->cols) return;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    Footprint *src = add_runs(list, &work->operands[SRC], ACCESS_READ, line_elements(f) * size,
                              source_lines(f), f->src_pitch_elements * size);
    footprint_repeat(src, f->matrices, f->src_matrix_stride_elements * size);
    Footprint *dst = add_runs(list, &work->operands[DST], ACCESS_WRITE, BLOCK_BYTES, f->rows,
                              f->dst_row_stride_blocks * BLOCK_BYTES);
    footprint_repeat(dst, ceil_div(f->cols * size, BLOCK_BYTES),
                     f->dst_column_stride_blocks * BLOCK_BYTES);
    footprint_repeat(dst, f->matrices, f->dst_matrix_stride_elements * size);
    if (f->dst_row_stride_blocks == 1)
        set_lines(list, &work->operands[DST],
                  (TileLines){ceil_div(f->cols * size, BLOCK_BYTES),
                              .pitch_bytes = f->dst_column_stride_blocks * BLOCK_BYTES});
}

/* Up to BAND_ROWS rows. A last block that they do not fill is padded with zeros. */
static void convert_band(const FIELDS *f, const Compute *compute, uint8_t *dst, const uint8_t *src,
                         int64_t rows, int64_t size) {
    NzBand band = {f->cols * size / BLOCK_BYTES, f->src_pitch_elements * size,
                   f->dst_row_stride_blocks * BLOCK_BYTES,
                   f->dst_column_stride_blocks * BLOCK_BYTES};
    if (rows == BAND_ROWS)
        compute->copy_band(dst, src, &band);
    else
        for (int64_t column = 0; column < band.columns; column++)
            compute->copy_blocks(dst + column * band.dst_column_pitch_bytes, band.dst_pitch_bytes,
                                 src + column * BLOCK_BYTES, band.src_pitch_bytes, rows);
    int64_t left = f->cols * size % BLOCK_BYTES;
    for (int64_t row = 0; row < rows && left; row++) {
        uint8_t *to = dst + band.columns * band.dst_column_pitch_bytes + row * band.dst_pitch_bytes;
        memset(to, 0, BLOCK_BYTES);
        memcpy(to, src + band.columns * BLOCK_BYTES + row * band.src_pitch_bytes, (size_t)left);
    }
}

/* Up to sixteen rows from a column-major source. Each fractal is staged as a small tile, and
 * turned. */
static void transpose_band(const FIELDS *f, const Compute *compute, uint8_t *dst,
                           const uint8_t *src, int64_t rows, int64_t size) {
    int64_t c0 = BLOCK_BYTES / size;
    uint8_t staged[2 * FRACTAL_BYTES], fractal[FRACTAL_BYTES];
    NzTile tile = {staged, c0 * BLOCK_BYTES, c0, FRACTAL_ROWS, 8 * size};
    for (int64_t first = 0; first < f->cols; first += c0) {
        memset(staged, 0, sizeof staged);
        for (int64_t line = 0; line < min64(c0, f->cols - first); line++)
            for (int64_t at = 0; at < rows * size; at += BLOCK_BYTES)
                memcpy(staged + at * c0 + line * BLOCK_BYTES,
                       src + (first + line) * f->src_pitch_elements * size + at,
                       (size_t)min64(BLOCK_BYTES, rows * size - at));
        transpose_fractal(compute, fractal, &tile, 0, 0);
        compute->copy_blocks(dst + first / c0 * f->dst_column_stride_blocks * BLOCK_BYTES,
                             f->dst_row_stride_blocks * BLOCK_BYTES, fractal, BLOCK_BYTES, rows);
    }
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.nd2nz;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    foresee_operand(work, executor, SRC, line_elements(f) * size, source_lines(f),
                    f->src_pitch_elements * size);
    for (int64_t matrix = 0; matrix < f->matrices; matrix++) {
        uint8_t *dst =
            work->operands[DST].stream.at + matrix * f->dst_matrix_stride_elements * size;
        const uint8_t *src =
            work->operands[SRC].stream.at + matrix * f->src_matrix_stride_elements * size;
        int64_t band = f->transpose ? FRACTAL_ROWS : BAND_ROWS;
        for (int64_t row = 0; row < f->rows; row += band) {
            uint8_t *to = dst + row * f->dst_row_stride_blocks * BLOCK_BYTES;
            int64_t rows = min64(band, f->rows - row);
            if (f->transpose)
                transpose_band(f, executor->compute, to, src + row * size, rows, size);
            else
                convert_band(f, executor->compute, to, src + row * f->src_pitch_elements * size,
                             rows, size);
        }
    }
}

FAMILY(nd2nz, NO_TRAITS, follow_moves, cost_of_transfer);
