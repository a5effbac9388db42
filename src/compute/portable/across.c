/* The routines whose results cross lanes: folds, transposition and the digest. */
#include "compute/branchless.h"

void portable_fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op,
                         bool as_half) {
    for (int64_t i = 0; i < pairs; i++) {
        float a = GET(float, src, 2 * i), b = GET(float, src, 2 * i + 1);
        float x = op == CV_REDUCE_SUM   ? a + b
                  : op == CV_REDUCE_MAX ? real_max(a, b)
                                        : real_min(a, b);
        dst[i] = canonical(as_half ? half_to_float(float_to_half(x)) : x);
    }
}

void portable_copy_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                          int64_t src_pitch_bytes, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * dst_pitch_bytes, src + i * src_pitch_bytes, BLOCK_BYTES);
}

void portable_copy_band(uint8_t *dst, const uint8_t *src, const NzBand *band) {
    NzBand shape = *band;
    for (int64_t column = 0; column < shape.columns; column++)
        portable_copy_blocks(dst + column * shape.dst_column_pitch_bytes, shape.dst_pitch_bytes,
                             src + column * BLOCK_BYTES, shape.src_pitch_bytes, BAND_ROWS);
}

void portable_transpose16(uint8_t *dst, const uint8_t *src) {
    for (int64_t i = 0; i < 16; i++)
        for (int64_t j = 0; j < 16; j++)
            memcpy(dst + j * BLOCK_BYTES + i * 2, src + i * BLOCK_BYTES + j * 2, 2);
}

uint64_t portable_digest(const uint8_t *bytes, int64_t length, int64_t position) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < length;) {
        int64_t at = position + i;
        uint32_t word;
        if (at % 4 == 0 && length - i >= 4) {
            memcpy(&word, bytes + i, 4);
            i += 4;
        } else {
            word = (uint32_t)bytes[i++] << (at % 4 * 8);
        }
        sum += word * digest_key(at);
    }
    return sum;
}

void portable_copy_run(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    (void)ahead;
    memcpy(to, bytes, (size_t)length);
}

uint64_t portable_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    portable_copy_run(to, bytes, length, ahead);
    return portable_digest(bytes, length, (intptr_t)to);
}
