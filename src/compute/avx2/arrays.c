/* The loops that are written once, built for AVX2, and one that no compiler finds by itself. */
#include "compute/avx2/vectors.h"
#include "compute/portable/array_loops.h"
#include "compute/portable/lanewise_loops.h"

/* For each byte, the places of its set bits, lowest first. */
static uint8_t places_of[256][8];

INLINE void compress_eight(uint8_t *dst, const uint8_t *src, unsigned bits, int64_t lane_bytes) {
    __m128i places = _mm_loadl_epi64((const void *)places_of[bits]);
    if (lane_bytes == 4) {
        _mm256_storeu_si256((void *)dst, _mm256_permutevar8x32_epi32(load_block(src),
                                                                     _mm256_cvtepu8_epi32(places)));
        return;
    }
    if (lane_bytes == 2) {
        places = _mm_add_epi8(places, places);
        places = _mm_unpacklo_epi8(places, _mm_add_epi8(places, _mm_set1_epi8(1)));
    }
    _mm_storeu_si128((void *)dst, _mm_shuffle_epi8(load_half_block(src), places));
}

INLINE int64_t compress_width(uint8_t *dst, const uint8_t *src, const uint8_t *bits, int64_t lanes,
                              int64_t lane_bytes) {
    int64_t kept = 0;
    for (; lanes > 0; lanes -= 8, src += 8 * lane_bytes) {
        unsigned byte = *bits++ & (lanes < 8 ? (1U << lanes) - 1 : 0xFF);
        compress_eight(dst + kept * lane_bytes, src, byte, lane_bytes);
        kept += __builtin_popcount(byte);
    }
    return kept;
}

static int64_t compress_by_shuffles(uint8_t *dst, const uint8_t *src, const uint8_t *bits,
                                    int64_t lanes, int64_t lane_bytes) {
    return lane_bytes == 1   ? compress_width(dst, src, bits, lanes, 1)
           : lane_bytes == 2 ? compress_width(dst, src, bits, lanes, 2)
                             : compress_width(dst, src, bits, lanes, 4);
}

void avx2_add_arrays(Compute *table) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1) places_of[byte][count++] = (uint8_t)bit;
    add_array_loops(&table->arrays);
    add_lanewise_loops(table);
    table->arrays.compress = compress_by_shuffles;
}
