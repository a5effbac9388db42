/* Conversions between float and the narrower reals or int32. The rest, and every tail, go to
 * portable/. */
#include "compute/avx2/elements.h"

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

INLINE __m256i to_int32(__m256 x, cv_round round) {
    if (round == CV_ROUND_EVEN) x = _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT);
    if (round == CV_ROUND_FLOOR) x = _mm256_floor_ps(x);
    if (round == CV_ROUND_CEIL) x = _mm256_ceil_ps(x);
    if (round == CV_ROUND_AWAY) /* the float below a half, with the sign of x */
        x = _mm256_add_ps(x, _mm256_or_ps(_mm256_and_ps(x, splat_bits(0x80000000)),
                                          _mm256_set1_ps(0x1.fffffep-2F)));
    /* Whatever does not fit gives INT32_MIN. */
    __m256 whole = _mm256_castsi256_ps(_mm256_cvttps_epi32(x));
    whole = _mm256_xor_ps(whole, _mm256_cmp_ps(x, _mm256_set1_ps(0x1p31F), _CMP_GE_OQ));
    return _mm256_castps_si256(_mm256_andnot_ps(nan_lanes(x), whole));
}

static void convert_words(uint8_t *dst, cv_dtype to, const uint8_t *src, int64_t count,
                          cv_round round) {
    for (int64_t at = 0; at < 4 * count; at += BLOCK_BYTES)
        _mm256_storeu_si256((void *)(dst + at),
                            to == CV_INT32
                                ? to_int32(load_floats(src + at), round)
                                : _mm256_castps_si256(_mm256_cvtepi32_ps(load_block(src + at))));
}

/* Converts `count` elements, a multiple of 8, if there is a routine for it. */
static bool convert_whole(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                          cv_round round) {
    if (to == CV_FLOAT && from == CV_HALF) return widen(dst, src, count, CV_HALF), true;
    if (to == CV_FLOAT && from == CV_BF16) return widen(dst, src, count, CV_BF16), true;
    bool even = round == CV_ROUND_EVEN;
    if ((to == CV_INT32 && from == CV_FLOAT && round <= CV_ROUND_TRUNC) ||
        (to == CV_FLOAT && from == CV_INT32 && even))
        return convert_words(dst, to, src, count, round), true;
    if (from == CV_FLOAT && to == CV_E4M3 && even)
        return narrow_to_fp8(dst, src, count, CV_E4M3), true;
    if (from == CV_FLOAT && to == CV_E5M2 && even)
        return narrow_to_fp8(dst, src, count, CV_E5M2), true;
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
