/* The loops over packed arrays in UB, as a part of the table in compute.h. Except where it says so,
 * a destination lies apart from the sources. */
#ifndef COMPUTE_ARRAYS_H
#define COMPUTE_ARRAYS_H

#include "numeric/dtype.h"

enum { PAIR_BYTES = 8, PAIR_INDEX_OFFSET = 4, SORTED_PAIRS = 32 };

/* Whole repeats of two sources. b's pitch is 0 if one repeat stands for all. */
typedef struct TwoSources {
    const uint8_t *a, *b;
    int64_t b_pitch_bytes, repeats;
} TwoSources;

typedef struct OffsetRange {
    uint32_t lowest, highest;
    uint32_t differing; /* the bits in which some offset is not like the first */
} OffsetRange;

typedef struct ArrayRoutines {
    /* A bit for each lane of half, float, int16 or int32. Any relation with a NaN is false. */
    void (*compare)(uint8_t *bits, const TwoSources *from, cv_dtype dtype, cv_relation relation);
    /* A set bit picks a, in lanes of 2 or 4 bytes. dst may be a or b. */
    void (*select)(uint8_t *dst, const TwoSources *from, const uint8_t *bits,
                   int64_t bits_pitch_bytes, int64_t lane_bytes);
    /* As Compute.copy_blocks, but only the lanes whose bits are set. */
    void (*blend_blocks)(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                         int64_t src_pitch_bytes, int64_t count, uint32_t bits, int64_t lane_bytes);
    /* Each of `count` lanes of 2 or 4 bytes fills a block. */
    void (*broadcast)(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src, int64_t count,
                      int64_t lane_bytes);
    /* Repeats the word over `bytes`, and ends with a part of it if need be. */
    void (*fill)(uint8_t *dst, int64_t bytes, uint64_t word);
    /* 16 rows of 8 words to 8 rows of 16. */
    void (*transpose32)(uint8_t *dst, const uint8_t *src);

    /* These take lanes of 1, 2 or 4 bytes. They may read 512 bytes too many, and write 256. */
    void (*take_every)(uint8_t *dst, const uint8_t *src, int64_t count, int64_t period,
                       int64_t lane_bytes); /* `count` lanes, which lie 2 or 4 apart */
    int64_t (*compress)(uint8_t *dst, const uint8_t *src, const uint8_t *bits, int64_t lanes,
                        int64_t lane_bytes); /* those whose bits are set; gives how many */
    int64_t (*count_bits)(const uint8_t *bits, int64_t bytes);

    /* Offsets are uint32s that count bytes, and there is at least one. Lanes have 2 or 4. */
    OffsetRange (*offset_range)(const uint8_t *offsets, int64_t count);
    void (*gather)(uint8_t *dst, const uint8_t *base, const uint8_t *offsets, int64_t count,
                   int64_t lane_bytes);
    void (*scatter)(uint8_t *base, const uint8_t *src, const uint8_t *offsets, int64_t count,
                    int64_t lane_bytes); /* the last lane wins */

    /* For each repeat of 64 or 128 floats, the least of `ranks` among the lanes that equal its
     * extreme or are NaNs. */
    void (*find_extremes)(int32_t *found, const uint8_t *values, const float *extremes,
                          const int32_t *ranks, int64_t lanes, int64_t repeats);

    /* From here on, `count` is a multiple of 64. */

    /* first + (index + i) * step. Integers of 2 or 4 bytes wrap. Reals are floats, which if
     * `for_half` are rounded to odd. */
    void (*ramp_integers)(uint8_t *dst, uint32_t first, uint32_t step, int64_t count,
                          int64_t lane_bytes);
    void (*ramp_reals)(uint8_t *dst, double first, double step, int64_t index, int64_t count,
                       bool for_half);
    /* Each int32 as a float, times that float of `scales`. */
    void (*dequantise)(uint8_t *dst, const uint8_t *src, const float *scales, int64_t count);
    /* tanh x, from floats x and e^(2|x|). dst may be either. */
    void (*finish_tanh)(uint8_t *dst, const uint8_t *x, const uint8_t *powers, int64_t count);

    /* One repeat of sort32. dst may lie anywhere. */
    void (*sort_pairs)(uint8_t *dst, const uint8_t *values, const uint8_t *indices, cv_dtype dtype);
    /* For any number of pairs: their sort_key, above the complement of `place` plus their own.
     * Gives whether they descend. */
    bool (*pair_keys)(int64_t *keys, const uint8_t *pairs, int64_t count, uint32_t place,
                      cv_dtype dtype);
} ArrayRoutines;

/* An integer that orders as these bits of a half or float do. The zeros are equal, and so are all
 * NaNs, above infinity. */
static inline int32_t sort_key(uint32_t bits, cv_dtype dtype) {
    int32_t word = (int32_t)(dtype == CV_HALF ? bits << 16 : bits);
    int32_t size = word & INT32_MAX, infinity = dtype == CV_HALF ? 0x7C000000 : 0x7F800000;
    int32_t key = word < 0 ? -size : size;
    return size > infinity ? INT32_MAX : key;
}

#endif
