/* The bytes of UB that one pipe's gathers, or its scatters, have picked.
 *
 * Each picks thousands of short runs, and nearly all of them race with nothing. So a shadow of UB
 * only names the latest instruction that has picked each cell. One that may race is made into
 * records after all, and is then judged and reported like any other.
 */
#ifndef CHECK_PICKED_H
#define CHECK_PICKED_H

#include "check/stencils.h"
#include "isa/picks.h"

enum { PICKED_CELL_BYTES = 2 };

typedef struct Picked {
    Records spans;      /* of the instructions, in their order */
    int64_t start, end; /* of them all */
    int64_t origin;     /* where the host has UB */
    Stencils stencils;  /* which are in no cells */
    uint16_t cells[];   /* each a place among the spans, from 1 */
} Picked;

/* An empty one, or NULL. */
Picked *picked_new(int64_t capacity_bytes);
void picked_free(Picked *picked);
/* Makes it empty, for a UB that lies there. */
void picked_reset(Picked *picked, int64_t origin);

/* If it is full, all must be taken before the next is added. */
bool picked_is_full(const Picked *picked);
/* The span starts on a cell. False if there is no memory. */
bool picked_add(Picked *picked, const Record *span, const Picks *picks);

static inline uint32_t picked_latest(const Picked *picked) {
    if (!picked) return 0;
    return (uint32_t)max64(picked->spans.count ? picked->spans.items[picked->spans.count - 1].number
                                               : 0,
                           picked->stencils.count ? picked->stencils.latest : 0);
}

/* If an instruction after `known` has picked some of these bytes, adds a record for each run of all
 * those instructions, and forgets them. With no bytes it takes all. False if there is no memory. */
bool picked_take(Picked *picked, const Footprint *bytes, uint32_t known, Records *into);

#endif
