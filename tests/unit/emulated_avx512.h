/* Included ahead of compute.c and avx512/, this makes them run on a CPU with only AVX2. SIMDe gives
 * each 512-bit instruction as two real 256-bit ones, so a multiply-add is still fused. */
#ifndef TESTS_UNIT_EMULATED_AVX512_H
#define TESTS_UNIT_EMULATED_AVX512_H

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __builtin_cpu_supports(name)                                                               \
    (!__builtin_strncmp(name, "avx512", 6) || __builtin_cpu_supports(name))

#ifdef __FMA__
#include <immintrin.h>

#define SIMDE_X86_AVX512F_ENABLE_NATIVE_ALIASES
#define SIMDE_X86_AVX512BW_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks these. */
typedef union {
    __m512 floats;
    __m256 sides[2];
} EmulatedSides;
typedef uint8_t EmulatedBytes __attribute__((vector_size(16)));
typedef uint16_t EmulatedShorts __attribute__((vector_size(32)));
typedef uint32_t EmulatedWords __attribute__((vector_size(64)));

#undef _mm512_cvtph_ps
#undef _mm512_cvtps_ph
#undef _mm512_maskz_compress_epi32
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepi32_epi8
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtepi32_epi16
#define _mm512_cvtph_ps(x)                                                                         \
    (EmulatedSides){.sides = {_mm256_cvtph_ps(_mm256_castsi256_si128(x)),                          \
                              _mm256_cvtph_ps(_mm256_extracti128_si256(x, 1))}}                    \
        .floats
#define _mm512_cvtps_ph(x, mode)                                                                   \
    _mm256_set_m128i(_mm256_cvtps_ph((EmulatedSides){x}.sides[1], mode),                           \
                     _mm256_cvtps_ph((EmulatedSides){x}.sides[0], mode))
#define _mm512_maskz_compress_epi32 simde_mm512_maskz_compress_epi32
#define _mm512_cvtepu8_epi32(x) (__m512i) __builtin_convertvector((EmulatedBytes)(x), EmulatedWords)
#define _mm512_cvtepi32_epi8(x) (__m128i) __builtin_convertvector((EmulatedWords)(x), EmulatedBytes)
#define _mm512_cvtepu16_epi32(x)                                                                   \
    (__m512i) __builtin_convertvector((EmulatedShorts)(x), EmulatedWords)
#define _mm512_cvtepi32_epi16(x)                                                                   \
    (__m256i) __builtin_convertvector((EmulatedWords)(x), EmulatedShorts)
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
