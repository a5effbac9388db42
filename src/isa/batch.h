/* Repeats in batches, so that masked and strided work runs in the same loops as dense work.
 *
 * A source is packed if it is not so already, and the result is blended into dst under the mask.
 * Disabled lanes are computed too, from whatever lies there. A batch is one repeat wherever a later
 * repeat could read or overwrite what an earlier one writes.
 */
#ifndef ISA_BATCH_H
#define ISA_BATCH_H

#include "isa/follow.h"

enum { BATCH_REPEATS = 16 };

/* Room for one operand of a batch. */
typedef struct Packed {
    _Alignas(64) uint8_t bytes[BATCH_REPEATS * REPEAT_BYTES];
} Packed;

/* How dst lies over the other operands, and over its own repeats. */
typedef enum Overlap { LIES_APART, LIES_IN_PLACE, LIES_ANYHOW } Overlap;

typedef struct Batch {
    const Compute *compute;
    const Pass *pass;
    int64_t lanes;
    Overlap overlap;
    int64_t first, repeats;
} Batch;

Overlap find_overlap(const Work *work, const Pass *pass);

static inline bool next_batch(Batch *batch) {
    batch->first += batch->repeats;
    batch->repeats = min64(batch->overlap == LIES_ANYHOW ? 1 : BATCH_REPEATS,
                           batch->pass->first + batch->pass->repeats - batch->first);
    return batch->repeats;
}

#define FOR_EACH_BATCH(batch, work, pass, compute, overlap)                                        \
    for (Batch batch = {compute, pass, (work)->sweep.lanes, overlap, (pass)->first, 0};            \
         next_batch(&(batch));)

static inline int64_t batch_lanes(const Batch *batch) { return batch->repeats * batch->lanes; }

/* Where the batch's first repeat is. */
static inline uint8_t *batch_start(const Batch *batch, const Operand *operand) {
    return operand->stream.at + batch->first * operand->stream.repeat_pitch_bytes;
}

static inline bool is_packed(const Operand *operand, int64_t lanes) {
    return operand->stream.block_pitch_bytes == BLOCK_BYTES &&
           operand->stream.repeat_pitch_bytes == lanes * dtype_bits(operand->dtype) / 8;
}

static inline Stream packed_stream(const uint8_t *at) {
    return (Stream){(uint8_t *)at, BLOCK_BYTES, REPEAT_BYTES};
}

/* The operand's lanes, packed: where they are, or else in `room`. */
const uint8_t *batch_read(const Batch *batch, const Operand *operand, Packed *room);

/* Where to put the packed results: in dst if that is safe, or else in `room`. `allowed` is the most
 * that the routine which makes them can bear. */
static inline uint8_t *batch_target(const Batch *batch, const Operand *dst, Overlap allowed,
                                    Packed *room) {
    bool is_direct = batch->pass->full && batch->overlap <= allowed && is_packed(dst, batch->lanes);
    return is_direct ? batch_start(batch, dst) : room->bytes;
}

/* Stores the enabled lanes, unless they are in dst already. */
void batch_write(const Batch *batch, const Operand *dst, const uint8_t *packed);

#endif
