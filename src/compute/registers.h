/* The loops over one register of 256 bytes, as a part of the table in compute.h. */
#ifndef COMPUTE_REGISTERS_H
#define COMPUTE_REGISTERS_H

#include "numeric/dtype.h"

#include <cubevec/registers.h>

enum { REGISTER_BYTES = 256, MASK_WORDS = 4, VECTOR_OP_COUNT = 0 CV_VECTOR_OPS_(PLUS_ONE) };
enum { LANE_WIDTHS = 4 }; /* of 1, 2, 4 and 8 bytes */

/* dst may be a or b. An operation with one source is given it twice. */
typedef void RegisterRoutine(uint8_t *dst, const uint8_t *a, const uint8_t *b);
/* Makes each lane all ones where the relation holds, and zero elsewhere. */
typedef void RelationRoutine(uint8_t *dst, const uint8_t *a, const uint8_t *b,
                             cv_relation relation);
typedef void RegisterMove(uint8_t *dst, const uint8_t *src);
typedef void PairMove(uint8_t *dst0, uint8_t *dst1, const uint8_t *a, const uint8_t *b);

/* Except where it says so, a destination lies apart from the sources. An entry for a type, a mode
 * or a width is NULL where a5 has none. */
typedef struct RegisterRoutines {
    RegisterRoutine *arithmetic[DTYPE_COUNT][VECTOR_OP_COUNT];
    /* The forms that take and give zero for a subnormal. */
    RegisterRoutine *flushing[DTYPE_COUNT][VECTOR_OP_COUNT];
    RelationRoutine *relate[DTYPE_COUNT];
    /* The whole result of cv_reg_reduce with no mask. */
    RegisterRoutine *reduce[DTYPE_COUNT][CV_PER_PAIR + 1][CV_REDUCE_MIN + 1];
    /* The top 32 bits of each product. */
    RegisterRoutine *high_product[DTYPE_COUNT];
    /* a + (b ^ flip) + the low bit of `carries`, on 32 bits. The top bit of each byte of `carries`
     * then has its lane's carry. dst may be a or b. */
    void (*carry)(uint8_t *dst, uint8_t *carries, const uint8_t *a, const uint8_t *b,
                  uint32_t flip);
    /* The lanes' numbers, which rise from 0 or fall to it, and in int8 wrap. */
    void (*number[DTYPE_COUNT])(uint8_t *dst, bool falling);

    bool (*are_zeros)(const uint8_t *bytes, int64_t count); /* at least 64 */
    /* The top bit of each byte. */
    void (*signs)(uint64_t bits[MASK_WORDS], const uint8_t *src);
    /* Each byte from a if its bit is set, or else from b. dst may be either. */
    void (*blend)(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b);
    RegisterMove *copy;
    void (*fill)(uint8_t *dst, uint64_t word);
    RegisterMove *loads[CV_LOAD_UNPACK4 + 1][LANE_WIDTHS], *stores[CV_STORE_PACK4 + 1][LANE_WIDTHS];
    /* Stores 2 to 8 blocks: less than one from `staged`, and then values. It stages the block's
     * worth of values that follows, so it may read that far past a register's bytes. */
    void (*store_staged)(uint8_t *dst, uint8_t *staged, uint64_t before, const uint8_t *values,
                         uint64_t blocks);
    /* The lanes of half a register, widened by their sign. */
    RegisterMove *widen[LANE_WIDTHS];
    /* Narrow lane `slot` of each wide lane of a register, packed; and back, among zeros. */
    void (*pick)(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                 int64_t slot);
    void (*spread)(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                   int64_t slot);
    /* The lanes of a and b in turn, and its inverse. */
    PairMove *weave[LANE_WIDTHS], *unweave[LANE_WIDTHS];
    /* dst[i] = a[b[i] modulo the lanes] */
    RegisterRoutine *permute[LANE_WIDTHS];
    /* The lanes whose first bytes have a bit, and then zeros. No other byte has one. Gives their
     * count. dst may be src. */
    int64_t (*squeeze[LANE_WIDTHS])(uint8_t *dst, const uint8_t *src,
                                    const uint64_t bits[MASK_WORDS]);
    /* By the width of an index: `count` of them, a multiple of 32, saturated to 16 bits, and
     * the least and the greatest of those. */
    void (*take_indices[LANE_WIDTHS])(uint16_t *dst, uint32_t range[2], const uint8_t *src,
                                      int64_t count);
    /* By the width of an element: lane i goes with element indices[i]. Bytes have lanes of 16 bits.
     */
    void (*gather[LANE_WIDTHS])(uint8_t *lanes, const uint8_t *elements, const uint16_t *indices);
    void (*gather_blocks)(uint8_t *lanes, const uint8_t *blocks, const uint16_t *indices);
    void (*scatter[LANE_WIDTHS])(uint8_t *elements, const uint8_t *lanes, const uint16_t *indices);

    /* Shortcuts, which may be NULL, for what the register unit otherwise builds from the rest of
     * the table: casts by their two types, in slot 0 and to even; and lane 0 of 32 bits to all. */
    RegisterRoutine *casts[DTYPE_COUNT][DTYPE_COUNT];
    RegisterRoutine *broadcast_word;
} RegisterRoutines;

#endif
