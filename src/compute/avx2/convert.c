/* Conversions to and from float, and through it where that changes no result. Those of 4 or 64
 * bits, the rarer roundings, and every tail go to portable/. */
#include "compute/avx2/elements.h"

#include "base/math.h"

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

/* To a whole number. */
INLINE __m256 rounded(__m256 x, cv_round round) {
    if (round == CV_ROUND_EVEN) return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT);
    if (round == CV_ROUND_FLOOR) return _mm256_floor_ps(x);
    if (round == CV_ROUND_CEIL) return _mm256_ceil_ps(x);
    if (round == CV_ROUND_AWAY) /* the float below a half, with the sign of x */
        x = _mm256_add_ps(x, _mm256_or_ps(_mm256_and_ps(x, splat_bits(0x80000000)),
                                          _mm256_set1_ps(0x1.fffffep-2F)));
    return _mm256_round_ps(x, _MM_FROUND_TO_ZERO);
}

INLINE __m256i to_int32(__m256 x) {
    /* Whatever does not fit gives INT32_MIN. */
    __m256 whole = _mm256_castsi256_ps(_mm256_cvttps_epi32(x));
    whole = _mm256_xor_ps(whole, _mm256_cmp_ps(x, _mm256_set1_ps(0x1p31F), _CMP_GE_OQ));
    return _mm256_castps_si256(_mm256_andnot_ps(nan_lanes(x), whole));
}

/* To whole numbers of at most 32 bits, but not uint32; or to whole floats. */
INLINE void to_whole(uint8_t *dst, const uint8_t *src, int64_t count, cv_dtype to, cv_round round) {
    for (int64_t i = 0; i < count; i += 8) {
        __m256 x = rounded(load_floats(src + 4 * i), round);
        __m256i words = to == CV_FLOAT ? _mm256_castps_si256(x) : to_int32(x);
        __m128i low = _mm256_castsi256_si128(words);
        __m128i high = _mm256_extracti128_si256(words, 1);
        __m128i shorts = to == CV_UINT16 ? _mm_packus_epi32(low, high) : _mm_packs_epi32(low, high);
        if (to == CV_INT8 || to == CV_UINT8)
            _mm_storel_epi64((void *)(dst + i), to == CV_INT8 ? _mm_packs_epi16(shorts, shorts)
                                                              : _mm_packus_epi16(shorts, shorts));
        else if (to == CV_INT16 || to == CV_UINT16)
            _mm_storeu_si128((void *)(dst + 2 * i), shorts);
        else
            _mm256_storeu_si256((void *)(dst + 4 * i), words);
    }
}

INLINE void from_whole(uint8_t *dst, const uint8_t *src, int64_t count, cv_dtype from) {
    for (int64_t i = 0; i < count; i += 8) {
        __m256i words =
            from == CV_INT8     ? _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(src + i)))
            : from == CV_UINT8  ? _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(src + i)))
            : from == CV_INT16  ? _mm256_cvtepi16_epi32(load_half_block(src + 2 * i))
            : from == CV_UINT16 ? _mm256_cvtepu16_epi32(load_half_block(src + 2 * i))
                                : load_block(src + 4 * i);
        _mm256_storeu_ps((void *)(dst + 4 * i), _mm256_cvtepi32_ps(words));
    }
}

/* These convert `count` elements, a multiple of 8, if there is a routine for it. */

static bool to_floats(void *dst, const void *src, cv_dtype from, int64_t count, cv_round round) {
    switch (from) {
    case CV_HALF: return widen(dst, src, count, CV_HALF), true;
    case CV_BF16: return widen(dst, src, count, CV_BF16), true;
    case CV_INT8: return from_whole(dst, src, count, CV_INT8), true;
    case CV_UINT8: return from_whole(dst, src, count, CV_UINT8), true;
    case CV_INT16: return from_whole(dst, src, count, CV_INT16), true;
    case CV_UINT16: return from_whole(dst, src, count, CV_UINT16), true;
    case CV_INT32: return round == CV_ROUND_EVEN && (from_whole(dst, src, count, CV_INT32), true);
    default: return false;
    }
}

static bool from_floats(void *dst, cv_dtype to, const void *src, int64_t count, cv_round round) {
#define WHOLE(type)                                                                                \
    if (to == (type) && round <= CV_ROUND_TRUNC) return to_whole(dst, src, count, type, round), true
    WHOLE(CV_FLOAT);
    WHOLE(CV_INT32);
    WHOLE(CV_INT16);
    WHOLE(CV_UINT16);
    WHOLE(CV_INT8);
    WHOLE(CV_UINT8);
    if (to == CV_E4M3 && round == CV_ROUND_EVEN)
        return narrow_to_fp8(dst, src, count, CV_E4M3), true;
    if (to == CV_E5M2 && round == CV_ROUND_EVEN)
        return narrow_to_fp8(dst, src, count, CV_E5M2), true;
#define NARROW(type, mode)                                                                         \
    if (to == (type) && round == (mode)) return narrow(dst, src, count, type, mode), true
    NARROW(CV_HALF, CV_ROUND_EVEN);
    NARROW(CV_HALF, CV_ROUND_AWAY);
    NARROW(CV_HALF, CV_ROUND_FLOOR);
    NARROW(CV_HALF, CV_ROUND_CEIL);
    NARROW(CV_HALF, CV_ROUND_TRUNC);
    NARROW(CV_BF16, CV_ROUND_EVEN);
    NARROW(CV_BF16, CV_ROUND_AWAY);
    return false;
}

/* Float holds every value of these sources, and of an int32 all that the narrow integers can. */
static bool through_floats(uint8_t *dst, cv_dtype to, const uint8_t *src, cv_dtype from,
                           int64_t count, cv_round round) {
    Dtypes narrow_types = DTYPE(CV_HALF) | DTYPE(CV_BF16) | DTYPE(CV_INT16) | DTYPE(CV_UINT16) |
                          DTYPE(CV_INT8) | DTYPE(CV_UINT8) | FP8_DTYPES;
    bool exact = from == CV_INT32 ? DTYPE(to) & narrow_types & INTEGER_DTYPES
                                  : (DTYPE(from) & narrow_types) &&
                                        (DTYPE(to) & (narrow_types | DTYPE(CV_INT32)));
    if (!exact || to == from || round > CV_ROUND_TRUNC) return false;
    enum { CHUNK = 256 };
    float values[CHUNK];
    for (int64_t at = 0; at < count; at += CHUNK) {
        int64_t part = min64(CHUNK, count - at);
        avx2_convert(values, CV_FLOAT, src + at * dtype_bytes(from), from, part, CV_ROUND_EVEN);
        avx2_convert(dst + at * dtype_bytes(to), to, values, CV_FLOAT, part, round);
    }
    return true;
}

void avx2_convert(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                  cv_round round) {
    int64_t done = count / 8 * 8;
    bool quick = from == CV_FLOAT ? from_floats(dst, to, src, done, round)
                 : to == CV_FLOAT ? to_floats(dst, src, from, done, round)
                                  : through_floats(dst, to, src, from, done, round);
    if (!quick) done = 0;
    if (done < count)
        portable_convert((uint8_t *)dst + done * dtype_bytes(to), to,
                         (const uint8_t *)src + done * dtype_bytes(from), from, count - done,
                         round);
}
