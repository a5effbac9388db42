/* Says quickly which pipes an access on the chip may race with, so that few trails are searched.
 *
 * Accesses whose spans overlap share a zone, which in most kernels comes to be one tile or one
 * slot. It has each pipe's latest read and latest write. An access that is ordered after those in
 * its zone is ordered after every access that it could conflict with. Zones only grow and merge, so
 * a coarse one costs time and never a finding. Addresses are the host's.
 */
#ifndef CHECK_ZONES_H
#define CHECK_ZONES_H

#include "machine/clock.h"

enum { MOST_ZONES = 64, ZONE_LANES = 32 };
_Static_assert((int)GROUP_LANES <= ZONE_LANES, "each has a cell");

typedef struct Span {
    int64_t start, end;
} Span;

static inline bool span_holds(Span outer, Span inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

typedef struct Zone {
    Span span;
    uint32_t lanes[2]; /* that have read it, and that have changed it */
} Zone;

/* Names the number of one lane's latest read of a zone, or of its latest change. */
typedef uint16_t ZoneCell;

typedef struct Zones {
    uint64_t changes; /* counts the merges, and the lanes that come to a zone */
    uint64_t used;    /* a bit for each */
    int count;
    /* Only those in use are set. */
    uint8_t order[MOST_ZONES]; /* by address */
    Zone items[MOST_ZONES];
    uint32_t cells[MOST_ZONES * 2 * ZONE_LANES];
} Zones;

static inline void zones_clear(Zones *zones) { zones->used = 0, zones->count = 0; }

static inline ZoneCell zone_cell(int zone, bool changes, int lane) {
    return (ZoneCell)((2 * zone + changes) * ZONE_LANES + lane);
}
static inline int cell_zone(ZoneCell cell) { return cell / (2 * ZONE_LANES); }
static inline int cell_lane(ZoneCell cell) { return cell % ZONE_LANES; }

static inline bool cell_is_known(const Zones *zones, ZoneCell cell, const Clock *known) {
    return zones->cells[cell] <= known->at[cell_lane(cell)];
}

/* Of these lanes, the cells that such an access to the zone conflicts with: a bit for each, from
 * the zone's first. */
static inline uint64_t rival_cells(const Zones *zones, int zone, bool changes, uint32_t lanes) {
    const uint32_t *users = zones->items[zone].lanes;
    return (uint64_t)(users[true] & lanes) << ZONE_LANES | (changes ? users[false] & lanes : 0);
}

static inline ZoneCell first_cell(int zone, uint64_t cells) {
    return (ZoneCell)(zone_cell(zone, false, 0) + __builtin_ctzll(cells));
}

/* Makes one zone hold the span, and gives the cell for such an access. It holds until `changes`
 * moves on. */
ZoneCell zones_enter(Zones *zones, Span span, bool changes, int lane);

/* Of these lanes, those that the clock leaves a conflicting access of near the span. */
uint32_t zones_rivals(const Zones *zones, Span span, bool changes, const Clock *known,
                      uint32_t lanes);

#endif
