/* The (value, index) pairs that sort32 makes and merge takes. */
#ifndef ISA_PAIRS_H
#define ISA_PAIRS_H

#include "isa/follow.h"

/* For following garbage. Where the scores are all defined they stand in for their own tags, so
 * that an index's tag goes where its pair does. This puts them there, or takes them out again. */
static inline void swap_scores(const Flowing *flowing, const Access *access, bool puts) {
    const Operand *operand = access->operand;
    for (RunCursor run = runs_of(&access->bytes); runs_next(&run);) {
        const uint8_t *values = operand->stream.at + (run.start - operand->offset_bytes);
        Tag *tags = tags_at(flowing, operand, run.start);
        for (int64_t at = 0; at < access->bytes.run_bytes; at += PAIR_BYTES)
            memcpy(tags + at, puts ? values + at : (const Tag[PAIR_INDEX_OFFSET]){0},
                   PAIR_INDEX_OFFSET);
    }
}

static inline Cost cost_of_sorting(const Timed *timed) {
    return vector_cost(timed,
                       bytes_written(timed) / PAIR_BYTES / timed->rates->sort_pairs_per_cycle);
}

#endif
