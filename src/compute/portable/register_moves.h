/* The loops that only move lanes. See loops.h. */
#ifndef COMPUTE_PORTABLE_REGISTER_MOVES_H
#define COMPUTE_PORTABLE_REGISTER_MOVES_H

#include "compute/portable/register_lanes.h"

#define MOVE(name) static void name(uint8_t *restrict dst, const uint8_t *restrict src)
#define EACH_WIDTH(X) X(0, uint8) X(1, uint16) X(2, uint32) X(3, uint64)
/* With the type of twice the width. */
#define EACH_NARROW_WIDTH(X) X(0, int8, int16) X(1, int16, int32) X(2, int32, int64)

static void copy(uint8_t *dst, const uint8_t *src) {
    EACH_WIDEST (i) ((AnyWidest *)dst)[i] = ((const AnyWidest *)src)[i];
}

static void fill(uint8_t *dst, uint64_t word) {
    EACH_WIDEST (i) ((AnyWidest *)dst)[i] = (Widest){0} + word;
}

REGISTER_ROUTINE(move) { copy(dst, a); }
REGISTER_ROUTINE(first_word_to_all) { fill(dst, IN(uint32, a)[0] * 0x100000001U); }

/* ---- Loads and stores ---- */

#define REPEATED(type, value) ((value) * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * sizeof(type##_t)))))

#define DEFINE_FIRST(width, type)                                                                  \
    MOVE(load_first_##type) { fill(dst, REPEATED(type, IN(type, src)[0])); }                       \
    MOVE(store_first_##type) { OUT(type, dst)[0] = IN(type, src)[0]; }
EACH_WIDTH(DEFINE_FIRST)

typedef uint64_t WholeBlock __attribute__((vector_size(BLOCK_BYTES), may_alias, aligned(1)));
#define EACH_WHOLE_BLOCK(i) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < REPEAT_BLOCKS; (i)++)

MOVE(load_block_to_all) {
    EACH_WHOLE_BLOCK (i) ((WholeBlock *)dst)[i] = *(const WholeBlock *)src;
}

#define DEFINE_TO_BLOCKS(type)                                                                     \
    MOVE(load_to_blocks_##type) {                                                                  \
        EACH_WHOLE_BLOCK (i)                                                                       \
            ((WholeBlock *)dst)[i] = (WholeBlock){0} + REPEATED(type, IN(type, src)[i]);           \
    }
DEFINE_TO_BLOCKS(uint16)
DEFINE_TO_BLOCKS(uint32)

#define DEFINE_NARROW(width, narrow, wide)                                                         \
    MOVE(unpack_##narrow) {                                                                        \
        EACH_LANE (wide) OUT(u##wide, dst)[i] = IN(u##narrow, src)[i];                             \
    }                                                                                              \
    MOVE(widen_##narrow) {                                                                         \
        EACH_LANE (wide) OUT(wide, dst)[i] = (wide##_t)IN(narrow, src)[i];                         \
    }                                                                                              \
    MOVE(pack_##narrow) {                                                                          \
        EACH_LANE (wide) OUT(u##narrow, dst)[i] = (u##narrow##_t)IN(u##wide, src)[i];              \
    }
EACH_NARROW_WIDTH(DEFINE_NARROW)

#define DEFINE_SAMPLING(narrow, wide)                                                              \
    MOVE(upsample_##narrow) {                                                                      \
        EACH_LANE (wide)                                                                           \
            OUT(narrow, dst)[2 * i] = OUT(narrow, dst)[2 * i + 1] = IN(narrow, src)[i];            \
    }                                                                                              \
    MOVE(downsample_##narrow) {                                                                    \
        EACH_LANE (narrow) OUT(narrow, dst)[i] = (narrow##_t)IN(wide, src)[i];                     \
    }
DEFINE_SAMPLING(uint8, uint16)
DEFINE_SAMPLING(uint16, uint32)

MOVE(unpack_to_words) {
    EACH_LANE (uint32) OUT(uint32, dst)[i] = src[i];
}
MOVE(pack_from_words) {
    EACH_LANE (uint32) dst[i] = (uint8_t)IN(uint32, src)[i];
}

/* The first block is stored twice: to join it beforehand, a load would span two stores, and stall.
 */
static void store_staged(uint8_t *dst, uint8_t *staged, uint64_t before, const uint8_t *values,
                         uint64_t blocks) {
    const WholeBlock *later = (const WholeBlock *)(values + BLOCK_BYTES - before);
    *(WholeBlock *)dst = *(const WholeBlock *)staged;
    *(WholeBlock *)(dst + before) = *(const WholeBlock *)values;
    *(WholeBlock *)staged = later[blocks - 1];
#pragma GCC unroll 8
    for (size_t i = 1; i < REPEAT_BLOCKS && i < blocks; i++) ((WholeBlock *)dst)[i] = later[i - 1];
}

/* ---- Between registers ---- */

/* Runs `body` for the pair of widths, with `shift` for the slot. */
#define BY_WIDTHS(body)                                                                            \
    int shift = (int)(slot * narrow_bytes * 8);                                                    \
    if (wide_bytes == 2) {                                                                         \
        body(uint8, uint16);                                                                       \
    } else if (narrow_bytes == 1) {                                                                \
        body(uint8, uint32);                                                                       \
    } else if (narrow_bytes == 2) {                                                                \
        body(uint16, uint32);                                                                      \
    } else {                                                                                       \
        body(uint32, uint64);                                                                      \
    }

static void pick_lanes(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                       int64_t slot) {
#define PICK(narrow, wide)                                                                         \
    EACH_LANE (wide) OUT(narrow, dst)[i] = (narrow##_t)(IN(wide, src)[i] >> shift)
    BY_WIDTHS(PICK)
}

static void spread_lanes(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                         int64_t slot) {
#define SPREAD(narrow, wide)                                                                       \
    EACH_LANE (wide) OUT(wide, dst)[i] = (wide##_t)((wide##_t)IN(narrow, src)[i] << shift)
    BY_WIDTHS(SPREAD)
}

#define PAIR_MOVE(name)                                                                            \
    static void name(uint8_t *restrict dst0, uint8_t *restrict dst1, const uint8_t *restrict a,    \
                     const uint8_t *restrict b)
#define WEAVE(type, dst, first)                                                                    \
    EACH_OF (LANES(type) / 2) {                                                                    \
        OUT(type, dst)[2 * i] = IN(type, a)[(first) + i];                                          \
        OUT(type, dst)[2 * i + 1] = IN(type, b)[(first) + i];                                      \
    }
#define UNWEAVE(type, src, first)                                                                  \
    EACH_OF (LANES(type) / 2) {                                                                    \
        OUT(type, dst0)[(first) + i] = IN(type, src)[2 * i];                                       \
        OUT(type, dst1)[(first) + i] = IN(type, src)[2 * i + 1];                                   \
    }
#define DEFINE_WEAVING(width, type)                                                                \
    PAIR_MOVE(weave_##type) {                                                                      \
        WEAVE(type, dst0, 0)                                                                       \
        WEAVE(type, dst1, LANES(type) / 2)                                                         \
    }                                                                                              \
    PAIR_MOVE(unweave_##type) {                                                                    \
        UNWEAVE(type, a, 0)                                                                        \
        UNWEAVE(type, b, LANES(type) / 2)                                                          \
    }
EACH_WIDTH(DEFINE_WEAVING)

/* ---- By indices ---- */

#define EACH_INDEX(count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++)

#define DEFINE_PERMUTE(type)                                                                       \
    static void permute_##type(uint8_t *dst, const uint8_t *a, const uint8_t *b) {                 \
        _Alignas(WIDEST_BYTES) type##_t lanes[LANES(type)];                                        \
        EACH_INDEX (LANES(type)) lanes[i] = IN(type, a)[IN(type, b)[i] % LANES(type)];             \
        copy(dst, (const uint8_t *)lanes);                                                         \
    }
DEFINE_PERMUTE(uint8)
DEFINE_PERMUTE(uint16)
DEFINE_PERMUTE(uint32)

#define DEFINE_SQUEEZE(type)                                                                       \
    static int64_t squeeze_##type(uint8_t *dst, const uint8_t *src,                                \
                                  const uint64_t bits[MASK_WORDS]) {                               \
        _Alignas(WIDEST_BYTES) type##_t lanes[LANES(type)];                                        \
        fill((uint8_t *)lanes, 0);                                                                 \
        int64_t kept = 0;                                                                          \
        for (int64_t word = 0; word < MASK_WORDS; word++, src += 64)                               \
            for (uint64_t left = bits[word]; left; left &= left - 1)                               \
                lanes[kept++] = *IN(type, src + __builtin_ctzll(left));                            \
        copy(dst, (const uint8_t *)lanes);                                                         \
        return kept;                                                                               \
    }
DEFINE_SQUEEZE(uint8)
DEFINE_SQUEEZE(uint16)
DEFINE_SQUEEZE(uint32)

#define DEFINE_INDICES(type)                                                                       \
    static void take_##type(uint16_t *restrict dst, uint32_t range[2],                             \
                            const uint8_t *restrict src, int64_t count) {                          \
        uint16_t low = UINT16_MAX, high = 0;                                                       \
        for (size_t i = 0; i < ((size_t)count & -(size_t)32); i++) {                               \
            uint64_t whole = IN(type, src)[i];                                                     \
            uint32_t word = (uint32_t)whole | ones_if((uint32_t)(whole >> 32));                    \
            uint16_t index = (uint16_t)(word < UINT16_MAX ? word : UINT16_MAX);                    \
            dst[i] = index;                                                                        \
            low = index < low ? index : low;                                                       \
            high = index > high ? index : high;                                                    \
        }                                                                                          \
        range[0] = low, range[1] = high;                                                           \
    }
DEFINE_INDICES(uint16)
DEFINE_INDICES(uint32)
DEFINE_INDICES(uint64)

#define DEFINE_INDEXED(type, lane)                                                                 \
    static void gather_##type(uint8_t *restrict lanes, const uint8_t *restrict elements,           \
                              const uint16_t *restrict indices) {                                  \
        EACH_INDEX (LANES(lane)) OUT(lane, lanes)[i] = IN(type, elements)[indices[i]];             \
    }                                                                                              \
    static void scatter_##type(uint8_t *restrict elements, const uint8_t *restrict lanes,          \
                               const uint16_t *restrict indices) {                                 \
        EACH_INDEX (LANES(lane)) OUT(type, elements)[indices[i]] = (type##_t)IN(lane, lanes)[i];   \
    }
DEFINE_INDEXED(uint8, uint16)
DEFINE_INDEXED(uint16, uint16)
DEFINE_INDEXED(uint32, uint32)
DEFINE_INDEXED(uint64, uint64)

static void gather_blocks(uint8_t *lanes, const uint8_t *blocks, const uint16_t *indices) {
    EACH_WHOLE_BLOCK (i) ((WholeBlock *)lanes)[i] = ((const WholeBlock *)blocks)[indices[i]];
}

static inline void add_register_moves(RegisterRoutines *table) {
    for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++)
        table->arithmetic[dtype][CV_MOVE] = move;
#define ENTER_WIDTH(width, type)                                                                   \
    table->loads[CV_LOAD_NORMAL][width] = table->loads[CV_LOAD_UNALIGNED][width] = copy;           \
    table->loads[CV_LOAD_FIRST][width] = load_first_##type;                                        \
    table->loads[CV_LOAD_BLOCK][width] = load_block_to_all;                                        \
    table->stores[CV_STORE_NORMAL][width] = copy;                                                  \
    table->stores[CV_STORE_FIRST][width] = store_first_##type;                                     \
    table->weave[width] = weave_##type;                                                            \
    table->unweave[width] = unweave_##type;                                                        \
    table->gather[width] = gather_##type;                                                          \
    table->scatter[width] = scatter_##type;
    EACH_WIDTH(ENTER_WIDTH)
#define ENTER_NARROW(width, narrow, wide)                                                          \
    table->loads[CV_LOAD_UNPACK][width] = unpack_##narrow;                                         \
    table->stores[CV_STORE_PACK][width] = pack_##narrow;                                           \
    table->widen[width] = widen_##narrow;                                                          \
    table->permute[width] = permute_u##narrow;                                                     \
    table->squeeze[width] = squeeze_u##narrow;                                                     \
    table->take_indices[(width) + 1] = take_u##wide;
    EACH_NARROW_WIDTH(ENTER_NARROW)
    table->loads[CV_LOAD_TO_BLOCKS][1] = load_to_blocks_uint16;
    table->loads[CV_LOAD_TO_BLOCKS][2] = load_to_blocks_uint32;
    table->loads[CV_LOAD_UPSAMPLE][0] = upsample_uint8;
    table->loads[CV_LOAD_UPSAMPLE][1] = upsample_uint16;
    table->loads[CV_LOAD_DOWNSAMPLE][0] = downsample_uint8;
    table->loads[CV_LOAD_DOWNSAMPLE][1] = downsample_uint16;
    table->loads[CV_LOAD_UNPACK4][0] = unpack_to_words;
    table->stores[CV_STORE_PACK4][0] = pack_from_words;
    table->gather_blocks = gather_blocks;
    table->store_staged = store_staged;
    table->copy = copy;
    table->fill = fill;
    table->pick = pick_lanes;
    table->spread = spread_lanes;
    table->broadcast_word = first_word_to_all;
}

#endif
