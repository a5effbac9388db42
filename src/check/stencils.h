/* The stencils that one pipe's vector functions have read, or written, in UB.
 *
 * They are kept as they come, and made into records only if one may race. A stencil takes its bytes
 * away from the older ones, as a record replaces one with the same bytes, so few stay for long.
 */
#ifndef CHECK_STENCILS_H
#define CHECK_STENCILS_H

#include "check/history.h"
#include "state/stencil.h"

enum { MOST_STENCILS = 24 };

typedef struct KeptStencil {
    Record span;
    int64_t host; /* the address of its buffer */
    Stencil stencil;
    VEC(uint64_t) room; /* for its words, which outlasts it */
} KeptStencil;

/* All zeros is an empty list. */
typedef struct Stencils {
    int count;
    uint32_t latest;                  /* the number of the latest one's instruction */
    KeptStencil items[MOST_STENCILS]; /* in no order */
} Stencils;

void stencils_free(Stencils *stencils);

/* Takes the bytes of a newer one away from them. */
void stencils_replace(Stencils *stencils, int64_t host, const Stencil *newer);
/* There must be room. These give false if there is no memory. */
bool stencils_add(Stencils *stencils, const Record *span, int64_t host, const Stencil *stencil);
/* Adds a record for each run of those after instruction `known` that have some of these bytes, and
 * forgets them. With no bytes it takes all. */
bool stencils_take(Stencils *stencils, const Footprint *bytes, uint32_t known, Records *into);

#endif
