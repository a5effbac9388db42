/* A store to GM and its digest, a cache line at a time. */
#include "compute/avx512/vectors.h"

uint64_t avx512_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead) {
    typedef uint64_t Longs __attribute__((vector_size(VECTOR_BYTES)));
    int64_t head = (int64_t)(-(uintptr_t)to % VECTOR_BYTES);
    if (length < head + REPEAT_BYTES) return avx2_copy_digest(to, bytes, length, ahead);
    uint64_t sum = head ? avx2_copy_digest(to, bytes, head, ahead) : 0;
    const Words places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Words seeds = (places + (uint32_t)((uintptr_t)(to + head) / 4)) * DIGEST_STEP;
    Longs even = {0}, odd = {0};
    int64_t at = head;
    for (; at + VECTOR_BYTES <= length; at += VECTOR_BYTES, seeds += 16 * DIGEST_STEP) {
        Longs keys = (Longs)((seeds ^ seeds >> DIGEST_SHIFT) | 1);
        __m512i words = _mm512_loadu_si512(bytes + at);
        prefetch(ahead + (uintptr_t)at);
        _mm512_storeu_si512(to + at, words);
        even += (Longs)_mm512_mul_epu32(words, (__m512i)keys);
        odd += (Longs)_mm512_mul_epu32((__m512i)((Longs)words >> 32), (__m512i)(keys >> 32));
    }
    for (int i = 0; i < VECTOR_BYTES / 8; i++) sum += even[i] + odd[i];
    return at < length
               ? sum + avx2_copy_digest(to + at, bytes + at, length - at, ahead + (uintptr_t)at)
               : sum;
}
