/* Folds and copies, two blocks at a time. */
#include "compute/avx512/vectors.h"

INLINE void fold(float *dst, const uint8_t *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    Words even = (Words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 2;
    for (int64_t i = 0; i < pairs; i += 16) {
        Floats low = _mm512_loadu_ps(src + 8 * i), high = _mm512_loadu_ps(src + 8 * i + 64);
        Floats a = _mm512_permutex2var_ps(low, (__m512i)even, high);
        Floats b = _mm512_permutex2var_ps(low, (__m512i)(even + 1), high);
        Floats x = op == CV_REDUCE_MAX ? larger(a, b) : smaller(a, b);
        if (op == CV_REDUCE_SUM) x = a + b;
        if (as_half) x = from_halves16(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
        _mm512_storeu_ps(dst + i, canonical_lanes(x));
    }
}

static void fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half) {
    int64_t done = pairs / 16 * 16;
    if (op == CV_REDUCE_SUM && as_half)
        fold(dst, src, done, CV_REDUCE_SUM, true);
    else if (op == CV_REDUCE_SUM)
        fold(dst, src, done, CV_REDUCE_SUM, false);
    else if (op == CV_REDUCE_MAX)
        fold(dst, src, done, CV_REDUCE_MAX, false);
    else
        fold(dst, src, done, CV_REDUCE_MIN, false);
    if (done < pairs)
        avx2_fold_pairs(dst + done, (const uint8_t *)src + 8 * done, pairs - done, op, as_half);
}

/* From here on the C library's string instruction fetches from memory a fifth sooner than a loop.
 */
enum { STRING_BLOCKS = 256 };

static void copy_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                        int64_t src_pitch_bytes, int64_t count) {
    bool is_dense = dst_pitch_bytes == BLOCK_BYTES && src_pitch_bytes == BLOCK_BYTES;
    if (is_dense && count >= STRING_BLOCKS)
        return (void)memmove(dst, src, (size_t)count * BLOCK_BYTES);
    if (is_dense)
        for (; count >= REPEAT_BLOCKS; count -= REPEAT_BLOCKS) {
            UNROLLED for (int at = 0; at < REPEAT_BYTES; at += VECTOR_BYTES) {
                _mm512_storeu_ps(dst + at, _mm512_loadu_ps(src + at));
            }
            dst += REPEAT_BYTES, src += REPEAT_BYTES;
        }
    if (count) avx2_copy_blocks(dst, dst_pitch_bytes, src, src_pitch_bytes, count);
}

void avx512_add_across(Compute *table) {
    table->fold_pairs = fold_pairs;
    table->copy_blocks = copy_blocks;
}
