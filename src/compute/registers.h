/* The loops over one register of 256 bytes, as a part of the table in compute.h. */
#ifndef COMPUTE_REGISTERS_H
#define COMPUTE_REGISTERS_H

#include "numeric/dtype.h"

enum { REGISTER_BYTES = 256, MASK_WORDS = 4, VECTOR_OP_COUNT = 0 CV_VECTOR_OPS_(PLUS_ONE) };

/* dst may be a or b. An operation with one source is given it twice. */
typedef void RegisterRoutine(uint8_t *dst, const uint8_t *a, const uint8_t *b);
/* Makes each lane all ones where the relation holds, and zero elsewhere. */
typedef void RelationRoutine(uint8_t *dst, const uint8_t *a, const uint8_t *b,
                             cv_relation relation);

/* Except where it says so, a destination lies apart from the sources. */
typedef struct RegisterRoutines {
    /* NULL where a5 has no such operation. */
    RegisterRoutine *arithmetic[DTYPE_COUNT][VECTOR_OP_COUNT];
    /* The forms that take and give zero for a subnormal; NULL where there is none. */
    RegisterRoutine *flushing[DTYPE_COUNT][VECTOR_OP_COUNT];
    RelationRoutine *relate[DTYPE_COUNT];
    /* The top bit of each byte. */
    void (*signs)(uint64_t bits[MASK_WORDS], const uint8_t *src);
    /* Each byte from a if its bit is set, or else from b. dst may be either. */
    void (*blend)(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b);
    void (*copy)(uint8_t *dst, const uint8_t *src);
    void (*fill)(uint8_t *dst, uint64_t word);
    /* Narrow lane `slot` of each wide lane of a register, packed; and back, among zeros. */
    void (*pick)(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                 int64_t slot);
    void (*spread)(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                   int64_t slot);
    /* A register from the lanes of half a register at a and half a register at b, in turn. */
    void (*weave)(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t lane_bytes);
    /* Shortcuts, which may be NULL, for what the register unit otherwise builds from the rest of
     * the table: casts by their two types, in slot 0 and to even; lane 0 of 32 bits to all; and the
     * reductions of a whole register of floats. */
    RegisterRoutine *casts[DTYPE_COUNT][DTYPE_COUNT];
    RegisterRoutine *broadcast_word, *reduce_floats[CV_REDUCE_MIN + 1];
} RegisterRoutines;

#endif
