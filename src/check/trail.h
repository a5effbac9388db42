/* The history of one pipe's accesses of one kind, kept small.
 *
 * A flag covers all the earlier work of its pipe, so whatever is ordered after an access is also
 * ordered after the pipe's earlier accesses. A new access therefore replaces an older one with the
 * same bytes, which bounds the history of on-chip memory. In GM, where addresses move on, accesses
 * of one line are also merged into series. Lines that escape both are kept beside the history, as
 * lists of scattered accesses.
 */
#ifndef CHECK_TRAIL_H
#define CHECK_TRAIL_H

#include "check/picked.h"
#include "check/scattered.h"

enum { OPEN_SERIES = 8, FOUND_RECORDS = 32 };

typedef struct Trail {
    History history;
    Scattered *scattered; /* the first of a chain */
    Picked *picked;       /* of pipe V in UB; may be NULL */
    uint32_t shared;      /* other groups have been shown the accesses up to this number */
    /* The two latest records of each of a few lines, the newer first. */
    Record *recent[OPEN_SERIES][2];
    int next_series;
    Record *found[FOUND_RECORDS]; /* on chip, by a hash of their starts */
} Trail;

typedef Trail LaneTrails[ACCESS_KINDS];

static inline bool trail_is_empty(const Trail *trail) {
    return !trail->history.root && !trail->scattered && !trail->picked;
}

static inline Record **trail_found(Trail *trail, int64_t start) {
    return &trail->found[(uint64_t)start * 0x9E3779B97F4A7C15 >> 59];
}

/* Both give the record that now holds the access, or NULL if there is no memory. */
Record *trail_add_local(Trail *trail, HistoryNodes *nodes, const Record *access);
Record *trail_add_global(Trail *trail, HistoryNodes *nodes, const Record *access);

static inline Record *trail_latest_of_line(const Trail *trail, cv_site site, int32_t buffer) {
    for (int i = 0; i < OPEN_SERIES; i++) {
        Record *last = trail->recent[i][0];
        if (last && last->site.line == site.line && last->buffer == buffer &&
            last->site.file == site.file)
            return last;
    }
    return NULL;
}

/* Whether an access of one run would only lengthen that record's series. A line whose accesses are
 * scattered stays so. */
static inline bool trail_goes_on(const Trail *trail, const Record *last, int64_t start,
                                 int64_t bytes, uint32_t number, const Remote *remote) {
    return last && last->count < last->quiet_count &&
           start == last->bytes.start + last->count * last->pitch_bytes &&
           number == last->number + (uint32_t)last->count * last->number_pitch &&
           last->bytes.run_bytes == bytes && !last->bytes.rank && !last->was_scattered &&
           last->number > trail->shared && last->remote == remote;
}

/* The series that it would lengthen, or NULL if trail_add_global must decide. */
static inline Record *trail_series_at(const Trail *trail, cv_site site, int32_t buffer,
                                      int64_t start, int64_t bytes, uint32_t number,
                                      const Remote *remote) {
    Record *last = trail_latest_of_line(trail, site, buffer);
    return trail_goes_on(trail, last, start, bytes, number, remote) ? last : NULL;
}

static inline void trail_lengthen(Trail *trail, Record *series, int64_t count, uint64_t digest) {
    series->count += count;
    series->digest += digest;
    history_renewed(&trail->history, series);
}

/* Before a search of the history: gives it the scattered accesses that the search would find. False
 * if there is no memory. */
bool trail_recall(Trail *trail, HistoryNodes *nodes, bool is_global, const Footprint *bytes,
                  uint32_t known);

/* Whether the history of one of these lanes has a store over this one that may be later. */
bool trails_overwrite(const LaneTrails *trails, uint32_t lanes, const Record *store);

/* Makes one group's accesses to GM what its trails would have made of them, and notes which are
 * overwritten. False if there is no memory. */
bool records_condense(Records *records);

#endif
