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

/* The host's own prefetcher stops at each page, and between instructions nothing would be on its
 * way. So a long run in GM is fetched this far ahead, and after it the start of the next. */
enum { AHEAD_BYTES = 4096 };

static void copy_piece(Executor *executor, bool digests, uint8_t *to, const uint8_t *from,
                       int64_t bytes, uintptr_t ahead) {
    if (digests)
        executor->digest += executor->compute->copy_digest(to, from, bytes, ahead);
    else
        executor->compute->copy_run(to, from, bytes, ahead);
}

/* `global` is DST or SRC, whichever is in GM. */
static __attribute__((noinline)) void transfer_long_run(const Work *work, Executor *executor,
                                                        int global, uint8_t *to,
                                                        const uint8_t *from, int64_t bytes) {
    bool digests = global == DST && executor->digesting;
    uintptr_t start = (uintptr_t)(global == DST ? to : from);
    uintptr_t next =
        foresee_start(&executor->foresight, work->site.line, work->operands[global].buffer, start);
    int64_t early = max64(0, bytes - AHEAD_BYTES) / HOST_LINE_BYTES * HOST_LINE_BYTES;
    if (early) copy_piece(executor, digests, to, from, early, start + AHEAD_BYTES);
    copy_piece(executor, digests, to + early, from + early, bytes - early,
               next == start ? start + (uintptr_t)early : next);
}

void load_bytes(const Work *work, Executor *executor, uint8_t *to, const uint8_t *from,
                int64_t bytes) {
    if (bytes >= FORESEEN_BYTES && work->operands[SRC].memory == CV_GM)
        transfer_long_run(work, executor, SRC, to, from, bytes);
    else
        move_bytes(executor->compute, to, from, bytes);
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
    if (dst->memory != CV_GM)
        load_bytes(work, executor, target, values, bytes);
    else if (bytes >= FORESEEN_BYTES)
        transfer_long_run(work, executor, DST, target, values, bytes);
    else if (executor->digesting)
        copy_piece(executor, true, target, values, bytes, (uintptr_t)target);
    else
        move_bytes(executor->compute, target, values, bytes);
}

void fill_elements(uint8_t *to, int64_t bytes, cv_dtype dtype, uint64_t bits) {
    bits = repeated_element(dtype, bits);
    int64_t at = 0;
    for (; at + 8 <= bytes; at += 8) memcpy(to + at, &bits, 8);
    if (at < bytes) memcpy(to + at, &bits, (size_t)(bytes - at));
}
