/* A stencil is an exact set of bytes that has no pattern, such as those that a gather has read: a
 * bit for each unit of a buffer. */
#ifndef STATE_STENCIL_H
#define STATE_STENCIL_H

#include "base/math.h"
#include "state/footprint.h"

typedef struct Stencil {
    uint64_t *words;
    int64_t first_word; /* those before it, from the start of the buffer, are left out */
    int64_t word_count;
    int64_t unit_bytes;
} Stencil;

/* The first place from `at` on, before `end`, whose bit is `wanted`; or `end`. */
static inline int64_t next_bit(const uint64_t *bits, int64_t at, int64_t end, bool wanted) {
    for (; at < end; at = (at | 63) + 1) {
        uint64_t word = (wanted ? bits[at >> 6] : ~bits[at >> 6]) >> (at & 63);
        if (word) return min64(end, at + __builtin_ctzll(word));
    }
    return end;
}

/* One with room for these bytes of a buffer. The caller gives it its words. */
static inline Stencil stencil_over(int64_t start, int64_t end, int64_t unit_bytes) {
    int64_t first = start / (64 * unit_bytes);
    return (Stencil){.first_word = first, ceil_div(end, 64 * unit_bytes) - first, unit_bytes};
}

/* Steps through the runs: for (StencilRun run = {0}; stencil_next(s, &run);) use(run.start). */
typedef struct StencilRun {
    int64_t start, bytes;
    int64_t end_bit;
} StencilRun;

static inline bool stencil_next(const Stencil *stencil, StencilRun *run) {
    int64_t bits = 64 * stencil->word_count;
    int64_t first = next_bit(stencil->words, run->end_bit, bits, true);
    run->end_bit = next_bit(stencil->words, first, bits, false);
    run->start = (64 * stencil->first_word + first) * stencil->unit_bytes;
    run->bytes = (run->end_bit - first) * stencil->unit_bytes;
    return run->bytes;
}

/* Whether it has some of these bytes, where its buffer starts at `base`. */
static inline bool stencil_meets(const Stencil *stencil, int64_t base, const Footprint *bytes) {
    int64_t start = base + 64 * stencil->first_word * stencil->unit_bytes;
    int64_t size = 64 * stencil->word_count * stencil->unit_bytes;
    if (footprint_end(bytes) <= start || bytes->start >= start + size) return false;
    for (RunCursor run = runs_of(bytes); runs_next(&run);) {
        int64_t first = max64(run.start - start, 0),
                end = min64(run.start + bytes->run_bytes - start, size);
        int64_t end_bit = ceil_div(end, stencil->unit_bytes);
        if (first < end &&
            next_bit(stencil->words, first / stencil->unit_bytes, end_bit, true) < end_bit)
            return true;
    }
    return false;
}

#endif
