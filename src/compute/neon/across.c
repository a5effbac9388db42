/* The routines whose results cross lanes: folds, transposition and the digest. */
#include "compute/neon/vectors.h"

#include "base/math.h"

INLINE void fold(float *dst, const uint8_t *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    for (int64_t i = 0; i < pairs; i += 4) {
        Floats x =
            fold_lanes(load_floats(src + 8 * i), load_floats(src + 8 * i + VECTOR_BYTES), op);
        store_floats(dst + i, canonical_lanes(as_half ? round_to_half(x) : x));
    }
}

static void fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    int64_t done = pairs / 4 * 4;
    if (op == CV_REDUCE_SUM)
        fold(dst, src, done, CV_REDUCE_SUM, as_half);
    else if (op == CV_REDUCE_MAX)
        fold(dst, src, done, CV_REDUCE_MAX, as_half);
    else
        fold(dst, src, done, CV_REDUCE_MIN, as_half);
    if (done < pairs)
        portable_fold_pairs(dst + done, (const uint8_t *)src + 8 * done, pairs - done, op, as_half);
}

INLINE void turn_square(uint8_t *dst, const uint8_t *src, int64_t side) {
    uint8x16_t columns[16];
    load_columns(columns, src, side);
    UNROLLED for (int64_t i = 0; i < side; i++) store_bytes(dst + i * BLOCK_BYTES, columns[i]);
}

static void transpose16(uint8_t *dst, const uint8_t *src) {
    for (int64_t i = 0; i < 2; i++)
        for (int64_t j = 0; j < 2; j++)
            turn_square(dst + j * 8 * BLOCK_BYTES + i * VECTOR_BYTES,
                        src + i * 8 * BLOCK_BYTES + j * VECTOR_BYTES, 8);
}

static void transpose8(uint8_t *dst, const uint8_t *src) {
    for (int64_t i = 0; i < 2; i++)
        turn_square(dst + i * VECTOR_BYTES, src + i * FRACTAL_BYTES, 16);
}

static uint64_t digest_edge(uint8_t *to, const uint8_t *bytes, int64_t from, int64_t end,
                            int64_t position) {
    if (to) memcpy(to + from, bytes + from, (size_t)(end - from));
    return portable_digest(bytes + from, end - from, position + from);
}

INLINE uint64_t sum_words(uint8_t *to, bool copies, const uint8_t *bytes, int64_t length,
                          int64_t position) {
    int64_t i = min64(length, -position & 3);
    uint64_t sum = i ? digest_edge(to, bytes, 0, i, position) : 0;
    Words seeds = ((Words){0, 1, 2, 3} + (uint32_t)((position + i) / 4)) * DIGEST_STEP;
    uint64x2_t low = {0};
    uint64x2_t high = {0};
    for (; i + VECTOR_BYTES <= length; i += VECTOR_BYTES, seeds += 4 * DIGEST_STEP) {
        Words keys = (seeds ^ seeds >> DIGEST_SHIFT) | 1;
        Words words = (Words)load_bytes(bytes + i);
        if (copies) store_bytes(to + i, (uint8x16_t)words);
        low = vmlal_u32(low, vget_low_u32(words), vget_low_u32(keys));
        high = vmlal_high_u32(high, words, keys);
    }
    sum += vaddvq_u64(low + high);
    return i < length ? sum + digest_edge(to, bytes, i, length, position) : sum;
}

static uint64_t digest(const uint8_t *bytes, int64_t length, int64_t position) {
    return sum_words(NULL, false, bytes, length, position);
}

static uint64_t copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    (void)ahead;
    return sum_words(to, true, bytes, length, (intptr_t)to);
}

/* The portable copy_blocks is already one load and one store of a pair of registers. */
void neon_add_across(Compute *table) {
    table->fold_pairs = fold_pairs;
    table->transpose16 = transpose16;
    table->transpose8 = transpose8;
    table->digest = digest;
    table->copy_digest = copy_digest;
}
