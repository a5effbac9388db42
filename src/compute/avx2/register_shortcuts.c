/* The commonest casts and reductions of a whole register, each in one pass. */
#include "compute/avx2/elements.h"

#define EACH_BLOCK UNROLLED for (int64_t at = 0; at < REGISTER_BYTES; at += BLOCK_BYTES)
#define ROUTINE(name)                                                                              \
    static void name(uint8_t *dst, const uint8_t *a, __attribute__((unused)) const uint8_t *b)

INLINE void store_block(uint8_t *dst, __m256i x) { _mm256_storeu_si256((void *)dst, x); }

ROUTINE(floats_to_halves) {
    EACH_BLOCK store_block(dst + at, _mm256_cvtepu16_epi32(to_halves(load_floats(a + at))));
}

ROUTINE(floats_to_bf16) {
    EACH_BLOCK store_block(
        dst + at, _mm256_cvtepu16_epi32(narrow_to_bf16(load_floats(a + at), CV_ROUND_EVEN)));
}

ROUTINE(halves_to_floats) {
    EACH_BLOCK {
        __m256i x = _mm256_and_si256(load_block(a + at), _mm256_set1_epi32(0xFFFF));
        __m128i halves =
            _mm_packus_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
        _mm256_storeu_ps((void *)(dst + at), _mm256_cvtph_ps(halves));
    }
}

ROUTINE(bf16_to_floats) {
    EACH_BLOCK _mm256_storeu_ps(
        (void *)(dst + at),
        quieten(_mm256_castsi256_ps(_mm256_slli_epi32(load_block(a + at), 16))));
}

INLINE void store_result(uint8_t *dst, __m128 first_lanes) {
    EACH_BLOCK store_block(dst + at, at ? _mm256_setzero_si256()
                                        : _mm256_zextsi128_si256(_mm_castps_si128(first_lanes)));
}

/* The order does not matter to a maximum or a minimum. */
INLINE void extreme_of_floats(uint8_t *dst, const uint8_t *a, __m256 (*op)(__m256, __m256)) {
    __m256 x[4];
    UNROLLED for (int64_t i = 0; i < 4; i++) x[i] =
        op(load_floats(a + 64 * i), load_floats(a + 64 * i + 32));
    __m256 all = op(op(x[0], x[1]), op(x[2], x[3]));
    all = op(all, _mm256_permute2f128_ps(all, all, 1));
    all = op(all, _mm256_permute_ps(all, 0x4E));
    all = op(all, _mm256_permute_ps(all, 0xB1));
    float extreme = _mm256_cvtss_f32(all);
    uint64_t lanes = 0;
    EACH_BLOCK {
        __m256 found = is_nan(extreme) ? nan_lanes(load_floats(a + at))
                                       : _mm256_castsi256_ps(_mm256_cmpeq_epi32(
                                             load_block(a + at), _mm256_castps_si256(all)));
        lanes |= (uint64_t)_mm256_movemask_ps(found) << at / 4;
    }
    store_result(
        dst, _mm_setr_ps(canonical(extreme), bits_float((uint32_t)__builtin_ctzll(lanes)), 0, 0));
}

ROUTINE(max_of_floats) { extreme_of_floats(dst, a, max8); }
ROUTINE(min_of_floats) { extreme_of_floats(dst, a, min8); }

void avx2_add_register_shortcuts(RegisterRoutines *table) {
    table->casts[CV_HALF][CV_FLOAT] = floats_to_halves;
    table->casts[CV_BF16][CV_FLOAT] = floats_to_bf16;
    table->casts[CV_FLOAT][CV_HALF] = halves_to_floats;
    table->casts[CV_FLOAT][CV_BF16] = bf16_to_floats;
    table->reduce[CV_FLOAT][CV_PER_REPEAT][CV_REDUCE_MAX] = max_of_floats;
    table->reduce[CV_FLOAT][CV_PER_REPEAT][CV_REDUCE_MIN] = min_of_floats;
}
