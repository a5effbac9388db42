/* Memory that will probably be needed soon. A matrix product leaves the host's memory idle, so it
 * fetches a few lines of this with each strip. An address here is a guess, and is never read. */
#ifndef COMPUTE_PREFETCH_H
#define COMPUTE_PREFETCH_H

#include <stdint.h>

enum { HOST_LINE_BYTES = 64, MOST_PREFETCHES = 8 };

typedef struct HostRuns {
    uintptr_t start;
    int64_t run_bytes, count, pitch_bytes;
} HostRuns;

typedef struct Prefetches {
    HostRuns items[MOST_PREFETCHES];
    unsigned pending;        /* a bit for each item that has runs left */
    uintptr_t line, run_end; /* the rest of the run that has been begun */
} Prefetches;

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static inline void prefetch(uintptr_t guess) { __builtin_prefetch((const void *)guess); }

/* Into the second level, since the product needs all of the first. */
static inline void prefetch_outer(uintptr_t guess) {
    __builtin_prefetch((const void *)guess, 0, 2);
}
/* NOLINTEND(performance-no-int-to-ptr) */

static inline void begin_next_run(Prefetches *all) {
    HostRuns *runs = &all->items[__builtin_ctz(all->pending)];
    all->line = runs->start & -(uintptr_t)HOST_LINE_BYTES;
    all->run_end = runs->start + (uintptr_t)runs->run_bytes;
    runs->start += (uintptr_t)runs->pitch_bytes;
    if (--runs->count <= 0) all->pending &= all->pending - 1;
}

static inline void prefetch_lines(Prefetches *all, int64_t lines) {
    for (; lines > 0; lines--, all->line += HOST_LINE_BYTES) {
        if (all->line >= all->run_end) {
            if (!all->pending) return;
            begin_next_run(all);
        }
        prefetch_outer(all->line);
    }
}

#endif
