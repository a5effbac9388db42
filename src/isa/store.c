/* The stores that effects share. Every write to GM passes through store_bytes. */
#include "isa/family.h"

/* From about this length the C library takes a string instruction, which on some hosts is several
 * times slower than a loop when the bytes are not in the cache. */
enum { LONG_MOVE_BYTES = 2048 };

void move_bytes(const Compute *compute, uint8_t *to, const uint8_t *from, int64_t bytes) {
    int64_t done = 0;
    if (bytes >= LONG_MOVE_BYTES && (to >= from + bytes || from >= to + bytes)) {
        compute->copy_blocks(to, BLOCK_BYTES, from, BLOCK_BYTES, bytes / BLOCK_BYTES);
        done = bytes - bytes % BLOCK_BYTES;
    }
    memmove(to + done, from + done, (size_t)(bytes - done));
}

void store_bytes(const Work *work, Executor *executor, int64_t offset_bytes, const uint8_t *values,
                 int64_t bytes) {
    const Operand *dst = &work->operands[DST];
    uint8_t *target = dst->stream.at + offset_bytes;
    if (work->atomic) {
        bytes -= bytes % dtype_bytes(work->atomic_dtype); /* which may be wider than dst's */
        atomics_append(executor->atomics, target, values, bytes, work->atomic_dtype, work->atomic);
        return;
    }
    if (executor->digesting && dst->memory == CV_GM)
        executor->digest += executor->compute->copy_digest(target, values, bytes);
    else
        move_bytes(executor->compute, target, values, bytes);
}

void fill_elements(uint8_t *to, int64_t bytes, cv_dtype dtype, uint64_t bits) {
    bits = repeated_element(dtype, bits);
    int64_t at = 0;
    for (; at + 8 <= bytes; at += 8) memcpy(to + at, &bits, 8);
    if (at < bytes) memcpy(to + at, &bits, (size_t)(bytes - at));
}
