/* The transposition of bytes. Each lane of a register turns its own 16 x 16 square. */
#include "compute/avx2/vectors.h"

void avx2_transpose8(uint8_t *dst, const uint8_t *src) {
    __m256i rows[16], mixed[16];
    UNROLLED for (int64_t i = 0; i < 16; i++) {
        rows[i] = _mm256_set_m128i(load_half_block(src + (i + 16) * BLOCK_BYTES),
                                   load_half_block(src + i * BLOCK_BYTES));
    }
    /* A perfect shuffle rotates the eight bits of a byte's place by one. */
    UNROLLED for (int round = 0; round < 4; round++) {
        UNROLLED for (int64_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi8(rows[i], rows[i + 8]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(rows[i], rows[i + 8]);
        }
        UNROLLED for (int64_t i = 0; i < 16; i++) rows[i] = mixed[i];
    }
    UNROLLED for (int64_t i = 0; i < 16; i++) {
        _mm256_storeu_si256((void *)(dst + i * BLOCK_BYTES), rows[i]);
    }
}
