#include "isa/tile.h"

/* One column of the tile, `count` elements from `from` downwards, becomes a block. */
static void gather_column(uint8_t *to, const uint8_t *from, int64_t count, int64_t bits,
                          bool high_nibble) {
    if (bits == 32)
        for (int64_t i = 0; i < count; i++) memcpy(to + 4 * i, from + i * BLOCK_BYTES, 4);
    else if (bits == 8)
        for (int64_t i = 0; i < count; i++) to[i] = from[i * BLOCK_BYTES];
    else
        for (int64_t i = 0; i < count; i++)
            to[i / 2] |= (uint8_t)((from[i * BLOCK_BYTES] >> 4 * high_nibble & 15) << i % 2 * 4);
}

static const uint8_t *tile_byte(const NzTile *tile, int64_t row, int64_t col) {
    int64_t byte = col * tile->bits / 8;
    return tile->at + byte / BLOCK_BYTES * tile->column_pitch_bytes + row * BLOCK_BYTES +
           byte % BLOCK_BYTES;
}

void transpose_fractal(const Compute *compute, uint8_t *to, const NzTile *tile, int64_t row_fractal,
                       int64_t block) {
    int64_t first_row = block * block_elements(tile->bits);
    int64_t first_col = row_fractal * FRACTAL_ROWS;
    int64_t count = min64(block_elements(tile->bits), tile->rows - first_row);
    if (tile->bits == 16) {
        compute->transpose16(to, tile_byte(tile, first_row, first_col));
    } else if (tile->bits == 8 && count == BLOCK_BYTES) {
        compute->transpose8(to, tile_byte(tile, first_row, first_col));
    } else {
        memset(to, 0, FRACTAL_BYTES);
        for (int64_t i = 0; i < min64(FRACTAL_ROWS, tile->cols - first_col); i++)
            gather_column(to + i * BLOCK_BYTES, tile_byte(tile, first_row, first_col + i), count,
                          tile->bits, i % 2);
    }
}
