/* Conversions between float and the 16-bit reals. The rest, and every tail, go to portable/. */
#include "compute/avx2/vectors.h"

INLINE __m256 quieten(__m256 x) {
    return _mm256_or_ps(x, _mm256_and_ps(nan_lanes(x), splat_bits(0x400000)));
}

INLINE __m128i narrow_to_half(__m256 x, cv_round round) {
    if (round == CV_ROUND_FLOOR) return _mm256_cvtps_ph(x, _MM_FROUND_TO_NEG_INF);
    if (round == CV_ROUND_CEIL) return _mm256_cvtps_ph(x, _MM_FROUND_TO_POS_INF);
    if (round == CV_ROUND_TRUNC) return _mm256_cvtps_ph(x, _MM_FROUND_TO_ZERO);
    if (round == CV_ROUND_AWAY) {
        /* Setting the last bit of a finite value moves a tie outward and nothing else across one.
         */
        __m256i bits = _mm256_castps_si256(x);
        __m256i finite = _mm256_cmpgt_epi32(_mm256_set1_epi32(0x7F800000),
                                            _mm256_and_si256(bits, _mm256_set1_epi32(INT32_MAX)));
        x = _mm256_castsi256_ps(_mm256_or_si256(bits, _mm256_srli_epi32(finite, 31)));
    }
    return to_halves(x);
}

INLINE __m128i narrow_to_bf16(__m256 x, cv_round round) {
    __m256i bits = _mm256_castps_si256(quieten(x));
    __m256i bias = _mm256_set1_epi32(0x8000);
    if (round == CV_ROUND_EVEN) {
        __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
        bias = _mm256_add_epi32(_mm256_set1_epi32(0x7FFF), odd);
    }
    bias = _mm256_andnot_si256(_mm256_castps_si256(nan_lanes(x)), bias);
    __m256i high = _mm256_srli_epi32(_mm256_add_epi32(bits, bias), 16);
    return _mm_packus_epi32(_mm256_castsi256_si128(high), _mm256_extracti128_si256(high, 1));
}

INLINE void narrow(uint8_t *dst, const uint8_t *src, int64_t count, cv_dtype to, cv_round round) {
    for (int64_t i = 0; i < count; i += 8) {
        __m256 x = load_floats(src + 4 * i);
        _mm_storeu_si128((void *)(dst + 2 * i),
                         to == CV_HALF ? narrow_to_half(x, round) : narrow_to_bf16(x, round));
    }
}

INLINE void widen(uint8_t *dst, const uint8_t *src, int64_t count, cv_dtype from) {
    for (int64_t i = 0; i < count; i += 8) {
        __m128i x = load_half_block(src + 2 * i);
        _mm256_storeu_ps((void *)(dst + 4 * i),
                         from == CV_HALF ? _mm256_cvtph_ps(x) : quieten(widen_bf16(x)));
    }
}

/* Converts `count` elements, a multiple of 8, if there is a routine for it. */
static bool convert_whole(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                          cv_round round) {
    if (to == CV_FLOAT && from == CV_HALF) return widen(dst, src, count, CV_HALF), true;
    if (to == CV_FLOAT && from == CV_BF16) return widen(dst, src, count, CV_BF16), true;
#define NARROW(type, mode)                                                                         \
    if (from == CV_FLOAT && to == (type) && round == (mode))                                       \
    return narrow(dst, src, count, type, mode), true
    NARROW(CV_HALF, CV_ROUND_EVEN);
    NARROW(CV_HALF, CV_ROUND_AWAY);
    NARROW(CV_HALF, CV_ROUND_FLOOR);
    NARROW(CV_HALF, CV_ROUND_CEIL);
    NARROW(CV_HALF, CV_ROUND_TRUNC);
    NARROW(CV_BF16, CV_ROUND_EVEN);
    NARROW(CV_BF16, CV_ROUND_AWAY);
    return false;
}

void avx2_convert(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                  cv_round round) {
    int64_t done = count / 8 * 8;
    if (!convert_whole(dst, to, src, from, done, round)) done = 0;
    if (done < count)
        portable_convert((uint8_t *)dst + done * dtype_bytes(to), to,
                         (const uint8_t *)src + done * dtype_bytes(from), from, count - done,
                         round);
}
