/* The routines of arrays.h, as loops that the compiler vectorises. Each folder of compute/ includes
 * this once, so they are written once and built for each CPU. */
#ifndef COMPUTE_PORTABLE_ARRAY_LOOPS_H
#define COMPUTE_PORTABLE_ARRAY_LOOPS_H

#include "compute/portable/casts.h"

#include "base/math.h"

/* `call`, whose argument `type` is the unsigned integer of that width. */
#define BY_WIDTH(lane_bytes, call)                                                                 \
    if ((lane_bytes) == 2) {                                                                       \
        call(uint16_t);                                                                            \
    } else {                                                                                       \
        call(uint32_t);                                                                            \
    }

/* ---- Bits ---- */

/* From bytes that are all ones or zero. */
INLINE void pack_flags(uint8_t *restrict bits, const uint8_t *restrict flags, int64_t bytes) {
    FOR_LANES (i, bytes, 32) {
        uint64_t x = GET(uint64_t, flags, i) & 0x8040201008040201;
        x |= x >> 32;
        x |= x >> 16;
        bits[i] = (uint8_t)(x | x >> 8);
    }
}

#define RELATED(x, y)                                                                              \
    (relation == CV_LT   ? (x) < (y)                                                               \
     : relation == CV_LE ? (x) <= (y)                                                              \
     : relation == CV_EQ ? (x) == (y)                                                              \
                         : ((x) < (y)) | ((x) > (y)))

INLINE bool halves_related(int16_t a, int16_t b, cv_relation relation) {
    int16_t a_size = (int16_t)(a & 0x7FFF), b_size = (int16_t)(b & 0x7FFF);
    int16_t x = (int16_t)(a < 0 ? -a_size : a_size), y = (int16_t)(b < 0 ? -b_size : b_size);
    return RELATED(x, y) & (a_size <= 0x7C00) & (b_size <= 0x7C00);
}

INLINE void flag_repeat(uint8_t *restrict flags, const uint8_t *a, const uint8_t *b, cv_dtype dtype,
                        cv_relation relation) {
#define FLAG(type, related)                                                                        \
    for (size_t i = 0; i < REPEAT_BYTES / sizeof(type); i++) {                                     \
        type x = GET(type, a, i), y = GET(type, b, i);                                             \
        flags[i] = (uint8_t)ones_if(related);                                                      \
    }
    switch (dtype) {
    case CV_HALF: FLAG(int16_t, halves_related(x, y, relation)) break;
    case CV_FLOAT: FLAG(float, RELATED(x, y)) break;
    case CV_INT16: FLAG(int16_t, RELATED(x, y)) break;
    default: FLAG(int32_t, RELATED(x, y))
    }
}

static void compare(uint8_t *bits, const TwoSources *from, cv_dtype dtype, cv_relation relation) {
    enum { PIECE_REPEATS = 16 };
    _Alignas(64) uint8_t flags[PIECE_REPEATS * 128 + 256], packed[PIECE_REPEATS * 16];
    bool swaps = relation == CV_GT || relation == CV_GE;
    int64_t lanes = REPEAT_BYTES / dtype_bytes(dtype);
    for (int64_t first = 0; first < from->repeats; first += PIECE_REPEATS) {
        int64_t count = 0;
        for (int64_t i = first; i < min64(from->repeats, first + PIECE_REPEATS); i++) {
            const uint8_t *a = from->a + i * REPEAT_BYTES, *b = from->b + i * from->b_pitch_bytes;
            const uint8_t *x = swaps ? b : a, *y = swaps ? a : b;
            switch (relation) {
            case CV_LT:
            case CV_GT: flag_repeat(flags + count, x, y, dtype, CV_LT); break;
            case CV_LE:
            case CV_GE: flag_repeat(flags + count, x, y, dtype, CV_LE); break;
            case CV_EQ: flag_repeat(flags + count, x, y, dtype, CV_EQ); break;
            case CV_NE: flag_repeat(flags + count, x, y, dtype, CV_NE); break;
            }
            count += lanes;
        }
        memset(flags + count, 0, 256);
        pack_flags(packed, flags, round_up(count, 256) / 8);
        memcpy(bits + first * lanes / 8, packed, (size_t)count / 8);
    }
}

#define EIGHT_BITS(at)                                                                             \
    1U << (at), 2U << (at), 4U << (at), 8U << (at), 16U << (at), 32U << (at), 64U << (at),         \
        128U << (at)
static const uint16_t bit_of_uint16_t[] = {EIGHT_BITS(0), EIGHT_BITS(8)};
static const uint32_t bit_of_uint32_t[] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16),
                                           EIGHT_BITS(24)};

/* A word of the lanes' own width holds the bits of so many of them. */
static void select_lanes(uint8_t *dst, const TwoSources *from, const uint8_t *bits,
                         int64_t bits_pitch_bytes, int64_t lane_bytes) {
    TwoSources at = *from;
#define SELECT(type)                                                                               \
    for (; at.repeats > 0; at.repeats--) {                                                         \
        enum { WIDTH = 8 * sizeof(type) };                                                         \
        for (size_t first = 0; first < REPEAT_BYTES / sizeof(type); first += WIDTH) {              \
            type word = GET(type, bits, first / WIDTH);                                            \
            IN_ANY_ORDER for (size_t i = 0; i < WIDTH; i++) {                                      \
                type a = GET(type, at.a, first + i), b = GET(type, at.b, first + i);               \
                PUT(type, dst, first + i, word & bit_of_##type[i] ? a : b);                        \
            }                                                                                      \
        }                                                                                          \
        dst += REPEAT_BYTES, at.a += REPEAT_BYTES;                                                 \
        at.b += at.b_pitch_bytes, bits += bits_pitch_bytes;                                        \
    }
    BY_WIDTH(lane_bytes, SELECT)
}

/* ---- Blocks ---- */

static void blend_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                         int64_t src_pitch_bytes, int64_t count, uint32_t bits,
                         int64_t lane_bytes) {
    uint8_t flags[BLOCK_BYTES];
    uint32_t shift = (uint32_t)__builtin_ctzll((uint64_t)lane_bytes);
    for (uint32_t i = 0; i < BLOCK_BYTES; i++) flags[i] = (uint8_t) - (bits >> (i >> shift) & 1);
    BlockOfWords taken = *(const BlockOfWords *)flags;
    for (; count > 0; count--, dst += dst_pitch_bytes, src += src_pitch_bytes)
        *(BlockOfWords *)dst =
            (*(BlockOfWords *)dst & ~taken) | (*(const BlockOfWords *)src & taken);
}

static void broadcast(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src, int64_t count,
                      int64_t lane_bytes) {
#define BROADCAST(type)                                                                            \
    for (int64_t i = 0; i < count; i++, dst += dst_pitch_bytes) {                                  \
        uint32_t word = GET(type, src, i);                                                         \
        *(BlockOfWords *)dst = (BlockOfWords){0} + (sizeof(type) == 2 ? word * 0x10001 : word);    \
    }
    BY_WIDTH(lane_bytes, BROADCAST)
}

static void fill(uint8_t *dst, int64_t bytes, uint64_t word) {
    int64_t at = bytes & -128;
    FOR_LANES (i, at / 8, 16) PUT(uint64_t, dst, i, word);
    for (; at + BLOCK_BYTES <= bytes; at += BLOCK_BYTES)
        for (int i = 0; i < 4; i++) PUT(uint64_t, dst + at, i, word);
    if (at < bytes) memcpy(dst + at, (uint64_t[]){word, word, word, word}, (size_t)(bytes - at));
}

static void transpose32(uint8_t *restrict dst, const uint8_t *restrict src) {
    for (int row = 0; row < 16; row++)
        _Pragma("GCC unroll 8") for (int col = 0; col < 8; col++)
            PUT(uint32_t, dst, col * 16 + row, GET(uint32_t, src, row * 8 + col));
}

/* ---- Picking lanes ---- */

static void take_every(uint8_t *restrict dst, const uint8_t *restrict src, int64_t count,
                       int64_t period, int64_t lane_bytes) {
#define TAKE(type, each)                                                                           \
    if (lane_bytes == sizeof(type) && period == (each))                                            \
        FOR_LANES (i, count, (int64_t)(64 / sizeof(type)))                                         \
            PUT(type, dst, i, GET(type, src, i *(each)));
    TAKE(uint8_t, 2)
    TAKE(uint8_t, 4)
    TAKE(uint16_t, 2)
    TAKE(uint16_t, 4)
    TAKE(uint32_t, 2)
    TAKE(uint32_t, 4)
}

static int64_t compress(uint8_t *dst, const uint8_t *src, const uint8_t *bits, int64_t lanes,
                        int64_t lane_bytes) {
    int64_t kept = 0;
#define COMPRESS(type)                                                                             \
    if (lane_bytes == sizeof(type))                                                                \
        for (int64_t i = 0; i < lanes; kept += bits[i / 8] >> i % 8 & 1, i++)                      \
            PUT(type, dst, kept, GET(type, src, i));
    COMPRESS(uint8_t)
    COMPRESS(uint16_t)
    COMPRESS(uint32_t)
    return kept;
}

static int64_t count_bits(const uint8_t *bits, int64_t bytes) {
    int64_t count = 0, at = 0;
    for (; at + 8 <= bytes; at += 8) count += __builtin_popcountll(GET(uint64_t, bits + at, 0));
    for (; at < bytes; at++) count += __builtin_popcount(bits[at]);
    return count;
}

static OffsetRange offset_range(const uint8_t *offsets, int64_t count) {
    uint32_t first = GET(uint32_t, offsets, 0), lowest = first, highest = first, differing = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t offset = GET(uint32_t, offsets, i);
        lowest = offset < lowest ? offset : lowest;
        highest = offset > highest ? offset : highest;
        differing |= offset ^ first;
    }
    return (OffsetRange){lowest, highest, differing};
}

/* The CPUs' own gathers and scatters make one access for each lane too, and on many are slower. */
static void gather(uint8_t *dst, const uint8_t *base, const uint8_t *offsets, int64_t count,
                   int64_t lane_bytes) {
#define GATHER(type)                                                                               \
    _Pragma("GCC unroll 8") for (int64_t i = 0; i < count; i++)                                    \
        PUT(type, dst, i, GET(type, base + GET(uint32_t, offsets, i), 0))
    BY_WIDTH(lane_bytes, GATHER)
}

static void scatter(uint8_t *base, const uint8_t *src, const uint8_t *offsets, int64_t count,
                    int64_t lane_bytes) {
#define SCATTER(type)                                                                              \
    _Pragma("GCC unroll 8") for (int64_t i = 0; i < count; i++)                                    \
        PUT(type, base + GET(uint32_t, offsets, i), 0, GET(type, src, i))
    BY_WIDTH(lane_bytes, SCATTER)
}

static void find_extremes(int32_t *restrict found, const uint8_t *values, const float *extremes,
                          const int32_t *ranks, int64_t lanes, int64_t repeats) {
    for (int64_t repeat = 0; repeat < repeats; repeat++, values += lanes * 4) {
        int32_t lowest = INT32_MAX;
        for (int64_t first = 0; first < lanes; first += 64)
            for (int64_t i = 0; i < 64; i++) {
                float x = GET(float, values, first + i);
                uint32_t misses = ones_if((x != extremes[repeat]) & !is_nan(x));
                lowest = least(lowest, ranks[first + i] | (int32_t)(misses >> 1));
            }
        found[repeat] = lowest;
    }
}

/* ---- Values ---- */

static void ramp_integers(uint8_t *dst, uint32_t first, uint32_t step, int64_t count,
                          int64_t lane_bytes) {
#define RAMP(type)                                                                                 \
    type terms[64];                                                                                \
    for (uint32_t i = 0; i < 64; i++) terms[i] = (type)(first + i * step);                         \
    for (int64_t at = 0; at < count; at += 64)                                                     \
        for (int i = 0; i < 64; i++) PUT(type, dst, at + i, terms[i] + (type)((uint32_t)at * step))
    BY_WIDTH(lane_bytes, RAMP)
}

static void ramp_reals(uint8_t *dst, double first, double step, int64_t index, int64_t count,
                       bool for_half) {
#define RAMP_REALS(narrowed)                                                                       \
    for (int64_t at = 0; at < count; at += 64)                                                     \
        for (int32_t i = 0; i < 64; i++)                                                           \
    PUT(float, dst, at + i, canonical(narrowed(first + ((double)(index + at) + i) * step)))
    if (for_half)
        RAMP_REALS(float_for_half);
    else
        RAMP_REALS((float));
}

static void dequantise(uint8_t *restrict dst, const uint8_t *restrict src,
                       const float *restrict scales, int64_t count) {
    FOR_LANES (i, count, 64) PUT(float, dst, i, canonical((float)GET(int32_t, src, i) * scales[i]));
}

/* Near 0 the quotient would cancel, and the series is exact to the last bit or two. */
static void finish_tanh(uint8_t *dst, const uint8_t *values, const uint8_t *powers, int64_t count) {
    for (int64_t at = 0; at < count; at += 64) IN_ANY_ORDER for (int64_t i = 0; i < 64; i++) {
            float x = GET(float, values, at + i), square = x * x;
            float near = x + x * square * (-1.0F / 3 + square * (2.0F / 15));
            float far = copysignf(1 - 2 / (GET(float, powers, at + i) + 1), x);
            PUT(float, dst, at + i, canonical(float_if(square < 0.01F, near, far)));
        }
}

/* ---- Sorting ---- */

/* A pair's place is the count of the greater values, and of the equal ones before it. */
static void sort_pairs(uint8_t *dst, const uint8_t *values, const uint8_t *indices,
                       cv_dtype dtype) {
    uint32_t words[SORTED_PAIRS];
    int32_t keys[SORTED_PAIRS], places[SORTED_PAIRS];
    uint64_t pairs[SORTED_PAIRS];
    if (dtype == CV_HALF)
        for (int i = 0; i < SORTED_PAIRS; i++)
            keys[i] = sort_key(words[i] = GET(uint16_t, values, i), CV_HALF);
    else
        for (int i = 0; i < SORTED_PAIRS; i++)
            keys[i] = sort_key(words[i] = GET(uint32_t, values, i), CV_FLOAT);
    for (int i = 0; i < SORTED_PAIRS; i++) {
        pairs[i] = words[i] | (uint64_t)GET(uint32_t, indices, i) << 32;
        int32_t place = 0;
        _Pragma("GCC unroll 32") for (int j = 0; j < SORTED_PAIRS; j++) place +=
            keys[j] > keys[i] - (j < i);
        places[i] = place;
    }
    _Pragma("GCC unroll 8") for (int i = 0; i < SORTED_PAIRS; i++)
        PUT(uint64_t, dst, places[i], pairs[i]);
}

static bool pair_keys(int64_t *restrict keys, const uint8_t *restrict pairs, int64_t count,
                      uint32_t place, cv_dtype dtype) {
#define KEYS(type)                                                                                 \
    for (uint32_t i = 0; i < (uint32_t)count; i++) {                                               \
        uint32_t key = (uint32_t)sort_key((uint32_t)GET(uint64_t, pairs, (size_t)i), type);        \
        keys[i] = (int64_t)((uint64_t)key << 32 | ~(place + i));                                   \
    }
    if (dtype == CV_HALF) {
        KEYS(CV_HALF)
    } else {
        KEYS(CV_FLOAT)
    }
    int64_t rises = 0;
    for (int64_t i = 1; i < count; i++) rises += keys[i] > keys[i - 1];
    return !rises;
}

static inline void add_array_loops(ArrayRoutines *table) {
    *table = (ArrayRoutines){compare,     select_lanes, blend_blocks,  broadcast,     fill,
                             transpose32, take_every,   compress,      count_bits,    offset_range,
                             gather,      scatter,      find_extremes, ramp_integers, ramp_reals,
                             dequantise,  finish_tanh,  sort_pairs,    pair_keys};
}

#endif
