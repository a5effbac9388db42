/* The routines whose results cross lanes: folds, transposition and the digest. */
#include "compute/avx2/vectors.h"

#include "base/math.h"

INLINE void fold(float *dst, const uint8_t *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    for (int64_t i = 0; i < pairs; i += 8) {
        __m256 low = load_floats(src + 8 * i);
        __m256 high = load_floats(src + 8 * i + BLOCK_BYTES);
        __m256 a = _mm256_shuffle_ps(low, high, 0x88);
        __m256 b = _mm256_shuffle_ps(low, high, 0xDD);
        __m256 x = op == CV_REDUCE_SUM   ? _mm256_add_ps(a, b)
                   : op == CV_REDUCE_MAX ? max8(a, b)
                                         : min8(a, b);
        x = canonical8(as_half && op == CV_REDUCE_SUM ? round_to_half(x) : x);
        /* The shuffles work within 128-bit halves, which leaves the middle pairs swapped. */
        _mm256_storeu_pd((void *)(dst + i), _mm256_permute4x64_pd(_mm256_castps_pd(x), 0xD8));
    }
}

void avx2_fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    int64_t done = pairs / 8 * 8;
    if (op == CV_REDUCE_SUM)
        fold(dst, src, done, CV_REDUCE_SUM, as_half);
    else if (op == CV_REDUCE_MAX)
        fold(dst, src, done, CV_REDUCE_MAX, as_half);
    else
        fold(dst, src, done, CV_REDUCE_MIN, as_half);
    if (done < pairs)
        portable_fold_pairs(dst + done, (const uint8_t *)src + 8 * done, pairs - done, op, as_half);
}

void avx2_copy_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                      int64_t src_pitch_bytes, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        _mm256_storeu_si256((void *)(dst + i * dst_pitch_bytes),
                            load_block(src + i * src_pitch_bytes));
}

INLINE void copy_columns(uint8_t *dst, const uint8_t *src, NzBand band, int64_t columns) {
    enum { AHEAD_ROWS = 4 * BAND_ROWS };
    __m256i blocks[2][BAND_ROWS];
    UNROLLED for (int64_t row = 0; row < BAND_ROWS; row++) {
        UNROLLED for (int64_t i = 0; i < columns; i++) {
            blocks[i][row] = load_block(src + row * band.src_pitch_bytes + i * BLOCK_BYTES);
        }
    }
    UNROLLED for (int64_t i = 0; i < columns; i++) {
        UNROLLED for (int64_t row = 0; row < BAND_ROWS; row++) {
            uint8_t *to = dst + i * band.dst_column_pitch_bytes + row * band.dst_pitch_bytes;
            if (row % 2 == 0) prefetch((uintptr_t)to + AHEAD_ROWS * BLOCK_BYTES);
            _mm256_storeu_si256((void *)to, blocks[i][row]);
        }
    }
}

/* Two columns at a time, which are a cache line of each row. */
void avx2_copy_band(uint8_t *dst, const uint8_t *src, const NzBand *band) {
    NzBand shape = *band;
    int64_t column = 0;
    for (; column + 2 <= shape.columns; column += 2)
        copy_columns(dst + column * shape.dst_column_pitch_bytes, src + column * BLOCK_BYTES, shape,
                     2);
    if (column < shape.columns)
        copy_columns(dst + column * shape.dst_column_pitch_bytes, src + column * BLOCK_BYTES, shape,
                     1);
}

void avx2_transpose16(uint8_t *dst, const uint8_t *src) {
    for (int64_t side = 0; side < 2; side++) {
        __m256i columns[8];
        transpose_columns16(columns, src + side * 16);
        UNROLLED for (int64_t i = 0; i < 8; i++) {
            _mm256_storeu_si256((void *)(dst + (side * 8 + i) * BLOCK_BYTES), columns[i]);
        }
    }
}

static uint64_t digest_edge(uint8_t *to, const uint8_t *bytes, int64_t from, int64_t end,
                            int64_t position) {
    if (to) memcpy(to + from, bytes + from, (size_t)(end - from));
    return portable_digest(bytes + from, end - from, position + from);
}

/* A copy waits for memory, so the arithmetic beside it is nearly free. */
INLINE uint64_t digest(uint8_t *to, bool copies, const uint8_t *bytes, int64_t length,
                       int64_t position, uintptr_t ahead) {
    int64_t i = min64(length, -position & 3);
    uint64_t sum = i ? digest_edge(to, bytes, 0, i, position) : 0;
    __m256i seeds =
        _mm256_add_epi32(_mm256_set1_epi32((int)((uint32_t)((position + i) / 4) * DIGEST_STEP)),
                         _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                            _mm256_set1_epi32((int)DIGEST_STEP)));
    __m256i sums = _mm256_setzero_si256();
    for (; i + BLOCK_BYTES <= length; i += BLOCK_BYTES) {
        __m256i keys = _mm256_xor_si256(seeds, _mm256_srli_epi32(seeds, DIGEST_SHIFT));
        keys = _mm256_or_si256(keys, _mm256_set1_epi32(1));
        __m256i words = load_block(bytes + i);
        if (copies) prefetch(ahead + (uintptr_t)i);
        if (copies) _mm256_storeu_si256((void *)(to + i), words);
        __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(words, 32), _mm256_srli_epi64(keys, 32));
        sums = _mm256_add_epi64(sums, _mm256_add_epi64(_mm256_mul_epu32(words, keys), odd));
        seeds = _mm256_add_epi32(seeds, _mm256_set1_epi32((int)(8 * DIGEST_STEP)));
    }
    __m128i two = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    sum += (uint64_t)_mm_cvtsi128_si64(two) + (uint64_t)_mm_extract_epi64(two, 1);
    return i < length ? sum + digest_edge(to, bytes, i, length, position) : sum;
}

uint64_t avx2_digest(const uint8_t *bytes, int64_t length, int64_t position) {
    return digest(NULL, false, bytes, length, position, 0);
}

void avx2_copy_run(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    int64_t at = 0;
    for (; at + HOST_LINE_BYTES <= length; at += HOST_LINE_BYTES) {
        prefetch(ahead + (uintptr_t)at);
        UNROLLED for (int64_t i = 0; i < HOST_LINE_BYTES; i += BLOCK_BYTES) {
            _mm256_storeu_si256((void *)(to + at + i), load_block(bytes + at + i));
        }
    }
    if (at < length) memcpy(to + at, bytes + at, (size_t)(length - at));
}

uint64_t avx2_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    return digest(to, true, bytes, length, (intptr_t)to, ahead);
}
