/* The order of a product's tiles, and where each is stored. */
#include "runtime/matmul.h"

#include "base/math.h"

int64_t product_tiles(const Product *product) {
    return ceil_div(product->m, product->tiling.base_m) *
           ceil_div(product->n, product->tiling.base_n);
}

/* Going down first, the tiles are taken in bands of step_n columns, and each band row by row.
 * Going across first is the same with the axes swapped. */
ResultTile product_tile(const Product *product, int64_t index) {
    const cv_matmul_tiling *t = &product->tiling;
    int64_t rows = ceil_div(product->m, t->base_m);
    int64_t columns = ceil_div(product->n, t->base_n);
    int64_t length = t->n_first ? columns : rows;
    int64_t lines = t->n_first ? rows : columns;
    int64_t step = min64(t->n_first ? t->step_m : t->step_n, lines);
    int64_t first_line = index / (length * step) * step;
    int64_t width = min64(step, lines - first_line);
    int64_t within = index % (length * step);
    int64_t line = first_line + within % width;
    int64_t row = (t->n_first ? line : within / width) * t->base_m;
    int64_t column = (t->n_first ? within / width : line) * t->base_n;
    return (ResultTile){row, column, min64(t->base_m, product->m - row),
                        min64(t->base_n, product->n - column)};
}

int64_t output_group_columns(const Output *output) {
    return output->channel_split ? 8 : dtype_bytes(output->at.dtype) == 1 ? 32 : 16;
}

Runs output_runs(const Output *output, ResultTile tile) {
    int64_t size = dtype_bytes(output->at.dtype);
    int64_t rows = output->sequential ? tile.m : output->rows;
    int64_t columns = output->sequential ? tile.n : output->columns;
    if (output->sequential) tile.row = tile.column = 0;
    if (output->layout == CV_MATMUL_NZ) {
        int64_t width = output_group_columns(output);
        int64_t pitch = round_up(rows, FRACTAL_ROWS) * width * size;
        return (Runs){tile.column / width * pitch + tile.row * width * size,
                      ceil_div(tile.n, width), tile.m * width * size, pitch};
    }
    int64_t pitch = round_up(columns * size, output->layout == CV_MATMUL_ND ? 1 : BLOCK_BYTES);
    /* A start past any memory stays past it, and does not overflow. */
    int64_t row = min64(tile.row, (INT64_MAX >> 2) / pitch);
    return (Runs){row * pitch + tile.column * size, tile.m, tile.n * size, pitch};
}
