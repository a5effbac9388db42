/* What the files of Fixpipe share: fixpipe.c has its rules, and fixpipe_store.c its layouts. */
#ifndef ISA_FIXPIPE_H
#define ISA_FIXPIPE_H

#include "isa/follow.h"

/* After DST and SRC. The last has no field: it is dst in the UB of vector core 1, for a split. */
enum { QUANT_WORDS = 2, SECOND_DST };

/* The columns of a group of NZ output. Bytes are merged to whole blocks, and an odd last group of
 * them stays 16 wide. */
static inline int64_t nz_group_columns(const Work *work) {
    return work->fields.fixpipe.channel_split           ? 8
           : dtype_bits(work->operands[DST].dtype) == 8 ? 32
                                                        : 16;
}

void fixpipe_footprint(const Work *work, AccessList *list);
void fixpipe_effect(const Work *work, Executor *executor);

/* quantise.c: checks the types and the quantisation's fields. */
bool take_conversion(Decoder *decoder);

/* Values from L0C that lie in rows of `width` columns from `column` on. */
typedef struct Results {
    uint8_t *values; /* with room for a whole number of repeats */
    int64_t count, column, width;
} Results;

/* Applies ReLU and the cast or quantisation. Gives `narrow`, or the values if they stay in place.
 */
const uint8_t *convert_results(const Work *work, const Compute *compute, const Results *results,
                               uint8_t *narrow);

#endif
