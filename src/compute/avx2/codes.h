/* Widens the 8-bit and 4-bit reals to half, which holds each of their values exactly. */
#ifndef COMPUTE_AVX2_CODES_H
#define COMPUTE_AVX2_CODES_H

#include "compute/avx2/vectors.h"

/* The two bytes of the half for each code below 128, sixteen codes to a table for shuffling.
 * Only hif8 needs more than the first. */
typedef struct Codebook {
    __m256i low[8], high[8];
} Codebook;

INLINE void codebook_init(Codebook *book, cv_dtype dtype) {
    const float *values = code_values(dtype);
    __m128i apart = _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
    for (int64_t i = 0; i < (dtype == CV_HIF8 ? 8 : 1); i++) {
        __m128i first = _mm_shuffle_epi8(to_halves(load_floats(values + 16 * i)), apart);
        __m128i second = _mm_shuffle_epi8(to_halves(load_floats(values + 16 * i + 8)), apart);
        book->low[i] = _mm256_broadcastsi128_si256(_mm_unpacklo_epi64(first, second));
        book->high[i] = _mm256_broadcastsi128_si256(_mm_unpackhi_epi64(first, second));
    }
}

INLINE __m256i splat_byte(int byte) { return _mm256_set1_epi8((char)byte); }

/* Moves a normal number's fields into place. The subnormals come from the first table. */
INLINE void split_e4m3(__m256i *low, __m256i *high, __m256i rest, const Codebook *book) {
    __m256i normal = _mm256_cmpgt_epi8(rest, splat_byte(7));
    __m256i moved = _mm256_and_si256(_mm256_srli_epi16(rest, 1), splat_byte(0x3F));
    *high = _mm256_blendv_epi8(_mm256_shuffle_epi8(book->high[0], rest),
                               _mm256_add_epi8(moved, splat_byte(0x20)), normal);
    *high = _mm256_or_si256(*high, _mm256_cmpeq_epi8(rest, splat_byte(0x7F)));
    *low = _mm256_slli_epi16(_mm256_and_si256(_mm256_and_si256(rest, normal), splat_byte(1)), 7);
}

/* A shuffle gives 0 for an index with its top bit set, so only one table answers each code. */
INLINE void split_hif8(__m256i *low, __m256i *high, __m256i codes, __m256i rest,
                       const Codebook *book) {
    *low = _mm256_setzero_si256();
    *high = _mm256_cmpeq_epi8(codes, splat_byte(0x80)); /* its NaN */
    UNROLLED for (int i = 0; i < 8; i++) {
        __m256i index =
            _mm256_adds_epu8(_mm256_xor_si256(rest, splat_byte(16 * i)), splat_byte(0x70));
        *low = _mm256_or_si256(*low, _mm256_shuffle_epi8(book->low[i], index));
        *high = _mm256_or_si256(*high, _mm256_shuffle_epi8(book->high[i], index));
    }
}

/* 32 codes, one to a byte, to two blocks of halves. */
INLINE void spread_codes(uint8_t *to, int64_t pitch_bytes, __m256i codes, cv_dtype dtype,
                         const Codebook *book) {
    codes = _mm256_permute4x64_epi64(codes, 0xD8); /* as the unpacking works within each lane */
    __m256i rest = _mm256_and_si256(codes, splat_byte(0x7F));
    __m256i low = _mm256_setzero_si256();
    __m256i high = rest; /* e5m2 is the top of a half */
    if (dtype == CV_E4M3)
        split_e4m3(&low, &high, rest, book);
    else if (dtype == CV_HIF8)
        split_hif8(&low, &high, codes, rest, book);
    else if (dtype != CV_E5M2)
        high = _mm256_shuffle_epi8(book->high[0], rest);
    high = _mm256_or_si256(high, _mm256_xor_si256(codes, rest));
    _mm256_storeu_si256((void *)to, _mm256_unpacklo_epi8(low, high));
    _mm256_storeu_si256((void *)(to + pitch_bytes), _mm256_unpackhi_epi8(low, high));
}

/* One block of codes to two or four blocks of halves, which lie `pitch_bytes` apart. */
INLINE void codes_to_halves(uint8_t *to, int64_t pitch_bytes, const uint8_t *block, cv_dtype dtype,
                            const Codebook *book) {
    if (!(DTYPE(dtype) & FP4_DTYPES)) {
        spread_codes(to, pitch_bytes, load_block(block), dtype, book);
        return;
    }
    for (int64_t side = 0; side < 2; side++) {
        __m256i pairs = _mm256_cvtepu8_epi16(load_half_block(block + 16 * side));
        __m256i codes = _mm256_or_si256(pairs, _mm256_slli_epi16(pairs, 4));
        spread_codes(to + 2 * side * pitch_bytes, pitch_bytes,
                     _mm256_and_si256(codes, splat_byte(15)), dtype, book);
    }
}

#endif
