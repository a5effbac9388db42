/* take_indices, sixteen at a time. The compiler's own loop narrows and folds them slowly. */
#include "compute/avx2/vectors.h"

/* Eight of 32 or 64 bits, saturated to 16 in lanes of 32. Those of 64 come in the order 0 1 4 5 2 3
 * 6 7. */
INLINE __m256i eight_indices(const uint8_t *src, int64_t bytes) {
    __m256i most = _mm256_set1_epi32(UINT16_MAX);
    if (bytes == 4) return _mm256_min_epu32(load_block(src), most);
    __m256 first = load_floats(src), second = load_floats(src + BLOCK_BYTES);
    __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
    __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xDD));
    __m256i is_short = _mm256_cmpeq_epi32(high, _mm256_setzero_si256());
    return _mm256_min_epu32(_mm256_or_si256(low, _mm256_andnot_si256(is_short, most)), most);
}

INLINE __m256i sixteen_indices(const uint8_t *src, int64_t bytes) {
    if (bytes == 2) return load_block(src);
    __m256i pairs =
        _mm256_packus_epi32(eight_indices(src, bytes), eight_indices(src + 8 * bytes, bytes));
    return bytes == 4
               ? _mm256_permute4x64_epi64(pairs, 0xD8)
               : _mm256_permutevar8x32_epi32(pairs, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

INLINE uint32_t least_of(__m256i x) {
    __m128i half = _mm_min_epu16(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(half));
}

INLINE void take(uint16_t *dst, uint32_t range[2], const uint8_t *src, int64_t count,
                 int64_t bytes) {
    __m256i ones = _mm256_set1_epi16(-1), low = ones, high = _mm256_setzero_si256();
    int64_t most = REGISTER_BYTES / bytes;
    UNROLLED for (int64_t i = 0; i < most; i += 16) {
        if (i && i % 32 == 0 && i == count) break;
        __m256i indices = sixteen_indices(src + i * bytes, bytes);
        _mm256_storeu_si256((void *)(dst + i), indices);
        low = _mm256_min_epu16(low, indices);
        high = _mm256_max_epu16(high, indices);
    }
    range[0] = least_of(low);
    range[1] = UINT16_MAX - least_of(_mm256_xor_si256(high, ones));
}

#define DEFINE_TAKE(bytes)                                                                         \
    static void take_##bytes(uint16_t *dst, uint32_t range[2], const uint8_t *src,                 \
                             int64_t count) {                                                      \
        take(dst, range, src, count, bytes);                                                       \
    }
DEFINE_TAKE(2)
DEFINE_TAKE(4)
DEFINE_TAKE(8)

void avx2_add_register_indices(RegisterRoutines *table) {
    table->take_indices[1] = take_2;
    table->take_indices[2] = take_4;
    table->take_indices[3] = take_8;
}
