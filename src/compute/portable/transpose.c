/* The transposition of bytes. */
#include "compute/portable/portable.h"

void portable_transpose8(uint8_t *dst, const uint8_t *src) {
    for (int64_t i = 0; i < BLOCK_BYTES; i++)
        for (int64_t j = 0; j < FRACTAL_ROWS; j++)
            dst[j * BLOCK_BYTES + i] = src[i * BLOCK_BYTES + j];
}
