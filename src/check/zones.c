#include "check/zones.h"

#include "base/math.h"

/* The place in `order` of the first that ends after the address. */
static inline int place_of(const Zones *zones, int64_t address) {
    int low = 0;
    for (int high = zones->count; low < high;) {
        int middle = (low + high) >> 1;
        if (zones->items[zones->order[middle]].span.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static inline bool starts_before(const Zones *zones, int place, int64_t address) {
    return place < zones->count && zones->items[zones->order[place]].span.start < address;
}

static void add_lane(Zones *zones, int zone, bool changes, int lane) {
    if (zones->items[zone].lanes[changes] >> lane & 1) return;
    zones->items[zone].lanes[changes] |= 1U << lane;
    zones->cells[zone_cell(zone, changes, lane)] = 0;
    zones->changes++;
}

static void widen(Span *span, Span other) {
    *span = (Span){min64(span->start, other.start), max64(span->end, other.end)};
}

/* The zone at this place takes over the next. */
static void merge(Zones *zones, int place) {
    int into = zones->order[place], from = zones->order[place + 1];
    widen(&zones->items[into].span, zones->items[from].span);
    for (int changes = 0; changes < 2; changes++) {
        for (uint32_t lanes = zones->items[from].lanes[changes]; lanes; lanes &= lanes - 1) {
            int lane = __builtin_ctz(lanes);
            add_lane(zones, into, changes, lane);
            uint32_t *latest = &zones->cells[zone_cell(into, changes, lane)];
            *latest = (uint32_t)max64(*latest, zones->cells[zone_cell(from, changes, lane)]);
        }
    }
    memmove(&zones->order[place + 1], &zones->order[place + 2],
            (size_t)(--zones->count - place - 1));
    zones->used &= ~(UINT64_C(1) << from);
    zones->changes++;
}

static void insert(Zones *zones, int place, Span span) {
    int zone = __builtin_ctzll(~zones->used);
    zones->used |= UINT64_C(1) << zone;
    zones->items[zone] = (Zone){span, {0, 0}};
    memmove(&zones->order[place + 1], &zones->order[place], (size_t)(zones->count++ - place));
    zones->order[place] = (uint8_t)zone;
}

/* When all are in use, the two that lie closest become one. */
static void make_room(Zones *zones) {
    int closest = 0;
    int64_t least_bytes = INT64_MAX;
    for (int place = 0; place + 1 < zones->count; place++) {
        int64_t bytes = zones->items[zones->order[place + 1]].span.end -
                        zones->items[zones->order[place]].span.start;
        if (bytes < least_bytes) closest = place, least_bytes = bytes;
    }
    merge(zones, closest);
}

static __attribute__((noinline)) int cover(Zones *zones, Span span) {
    if (zones->count == MOST_ZONES) make_room(zones);
    int place = place_of(zones, span.start);
    if (!starts_before(zones, place, span.end)) insert(zones, place, span);
    while (starts_before(zones, place + 1, span.end)) merge(zones, place);
    widen(&zones->items[zones->order[place]].span, span);
    return zones->order[place];
}

ZoneCell zones_enter(Zones *zones, Span span, bool changes, int lane) {
    span.end = max64(span.end, span.start + 1); /* no search could find an empty zone */
    int place = place_of(zones, span.start);
    int zone = place < zones->count && span_holds(zones->items[zones->order[place]].span, span)
                   ? zones->order[place]
                   : cover(zones, span);
    add_lane(zones, zone, changes, lane);
    return zone_cell(zone, changes, lane);
}

uint32_t zones_rivals(const Zones *zones, Span span, bool changes, const Clock *known,
                      uint32_t lanes) {
    uint32_t found = 0;
    for (int place = place_of(zones, span.start); starts_before(zones, place, span.end); place++) {
        int zone = zones->order[place];
        for (uint64_t left = rival_cells(zones, zone, changes, lanes); left; left &= left - 1) {
            ZoneCell cell = first_cell(zone, left);
            if (!cell_is_known(zones, cell, known)) found |= 1U << cell_lane(cell);
        }
    }
    return found;
}
