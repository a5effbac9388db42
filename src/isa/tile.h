/* Transposition of NZ tiles, which the loads towards the cube share. */
#ifndef ISA_TILE_H
#define ISA_TILE_H

#include "isa/follow.h"

/* A matrix in columns of blocks. Within a column, each row takes one block. */
typedef struct NzTile {
    const uint8_t *at;
    int64_t column_pitch_bytes;
    int64_t rows, cols;
    int64_t bits; /* of an element: 4, 8, 16 or 32 */
} NzTile;

/* Writes the fractal of the tile's transpose that has its rows from 16 * row_fractal, and block
 * number `block` of each. What lies past the matrix in it is unspecified. */
void transpose_fractal(const Compute *compute, uint8_t *to, const NzTile *tile, int64_t row_fractal,
                       int64_t block);

/* A tag is for a byte, so it cannot follow the 4-bit elements that a transposition parts. */
static inline void follow_fractals(Flowing *flowing, bool transposes) {
    if (transposes && dtype_bits(flowing->work->operands[DST].dtype) == 4)
        follow_lose(flowing, SRC);
    else
        follow_moves(flowing);
}

#endif
