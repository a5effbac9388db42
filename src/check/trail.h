/* The history of one pipe's accesses of one kind, kept small.
 *
 * A flag covers all the earlier work of its pipe, so whatever is ordered after an access is also
 * ordered after the pipe's earlier accesses. A new access therefore replaces an older one with the
 * same bytes, which bounds the history of on-chip memory. In GM, where addresses move on, accesses
 * of one line are also merged into series.
 */
#ifndef CHECK_TRAIL_H
#define CHECK_TRAIL_H

#include "check/history.h"

enum { OPEN_SERIES = 8, FOUND_RECORDS = 32 };

typedef struct Trail {
    History history;
    uint32_t shared; /* other groups have been shown the accesses up to this number */
    /* The two latest records of each of a few lines, the newer first. */
    Record *recent[OPEN_SERIES][2];
    int next_series;
    Record *found[FOUND_RECORDS]; /* on chip, by a hash of their starts */
} Trail;

static inline Record **trail_found(Trail *trail, int64_t start) {
    return &trail->found[(uint64_t)start * 0x9E3779B97F4A7C15 >> 59];
}

/* Both give false if there is no memory. */
bool trail_add_local(Trail *trail, NodePool *pool, const Record *access);
bool trail_add_global(Trail *trail, NodePool *pool, const Record *access);

#endif
