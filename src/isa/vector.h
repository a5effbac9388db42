/* What the files of the element-wise instruction share: vector.c has the family,
 * vector_effect.c its values, and counted_move.c its one exception to counter mode. */
#ifndef ISA_VECTOR_H
#define ISA_VECTOR_H

#include "isa/follow.h"

enum { SRC0 = 1, SRC1 };

extern const Field vector_fields[];

/* The type of the sources. It differs from dst's in a multiply-add of half into float, and where
 * the result narrows. */
static inline cv_dtype source_dtype(const Work *work) {
    return work->operands[work->operands[SRC0].buffer ? SRC0 : DST].dtype;
}

/* The type that it computes in. */
static inline cv_dtype lane_dtype(const Work *work) {
    return work->operands[work->fields.vector.narrows ? SRC0 : DST].dtype;
}

/* On a chip with registers, these are made of their operations that can flush subnormals. */
static inline bool may_flush(cv_vector_op op) {
    return op == CV_DIV || op == CV_EXP || op == CV_LN || op == CV_SQRT || op == CV_RSQRT ||
           op == CV_RECIPROCAL;
}

/* Ends the decoding. */
void choose_vector_routine(Work *work, const Compute *compute);
void vector_effect(const Work *work, Executor *executor);

extern const Family family_counted_move;
/* Ends the decoding of a move whose strides are taken, and hands it to that family. Its sweep then
 * has no passes, and the count for its lanes. */
bool decode_counted_move(Decoder *decoder);

#endif
