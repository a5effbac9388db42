/* What the two reductions share. Their source is operand SRC, of half or float. */
#ifndef ISA_FOLD_H
#define ISA_FOLD_H

#include "isa/batch.h"

/* One pass of a reduction. Several repeats are folded together, so that the upper levels of the
 * tree still fill the host's vectors. */
typedef struct Folder {
    const Operand *src;
    cv_reduce_op op;
    const uint8_t *lanes;  /* of the latest batch, with the neutral value in those that are off */
    const uint8_t *values; /* the same as floats */
    bool has_ranks;
    int32_t ranks[MOST_LANES];
    _Alignas(64) uint8_t neutral[REPEAT_BYTES];
    Packed room;
    _Alignas(64) float widened[BATCH_REPEATS * MOST_LANES], results[BATCH_REPEATS * MOST_LANES / 2];
} Folder;

void folder_begin(Folder *folder, const Work *work, const Pass *pass, const Compute *compute,
                  cv_reduce_op op);
/* Sets `lanes` and `values`. */
void folder_read(Folder *folder, const Batch *batch);
/* Folds the values into `groups` results for each repeat. */
void folder_fold(Folder *folder, const Batch *batch, int64_t groups);
/* For each repeat, the lowest enabled lane that holds its one result. */
void folder_find(Folder *folder, const Batch *batch, int32_t lanes[BATCH_REPEATS]);
/* The first so many results in the source's type, in memory that lasts until the next read. */
const uint8_t *folder_results(Folder *folder, const Batch *batch, int64_t count);

/* Leaves the extreme of all repeats, and its index, in the executor's results. Unless it is NULL,
 * `partials` gets those of each repeat, in the source's type. */
void find_extreme(const Work *work, Executor *executor, cv_reduce_op op, uint8_t *partials);

/* Two elements of 2 or 4 bytes, side by side. */
static inline void put_two(uint8_t *to, int64_t bytes, uint32_t first, uint32_t second) {
    if (bytes == 2)
        memcpy(to, (uint16_t[]){(uint16_t)first, (uint16_t)second}, 4);
    else
        memcpy(to, (uint32_t[]){first, second}, 8);
}

static inline uint32_t get_one(const uint8_t *from, int64_t bytes, int64_t index) {
    uint16_t narrow;
    uint32_t wide;
    if (bytes == 2) return memcpy(&narrow, from + 2 * index, 2), narrow;
    return memcpy(&wide, from + 4 * index, 4), wide;
}

#endif
