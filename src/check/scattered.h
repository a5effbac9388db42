/* The accesses of one line that form no series, such as a gather's, in 16 bytes each.
 *
 * A record takes 300 bytes and a walk down a tree. Nearly all accesses race with nothing, so these
 * are only listed, in their pipe's order. One that may race is made a record after all, and is then
 * judged and reported like any other.
 */
#ifndef CHECK_SCATTERED_H
#define CHECK_SCATTERED_H

#include "check/history.h"

#include "base/math.h"

/* Who has made a touch into a record. */
typedef enum Taker {
    TAKEN_BY_TRAIL = 1,
    TAKEN_BY_LEDGER = 2,
    TAKEN_UNSEEN = 4, /* by the trail, which is then the one to show it to others */
} Taker;

enum { TAKER_BITS = 3, EXTENT_BITS = 21, OFFSET_SHIFT = TAKER_BITS + EXTENT_BITS };

/* All of so many are made records once one is, so that those at even steps count as one series. */
enum { FEW_TOUCHES = 4096 };
enum { MOST_TOUCHES = 1 << 30 };

typedef struct Touch {
    uint64_t place; /* from the top: its offset from `origin`, its extent in bytes, its takers */
    uint32_t number, low_step;
} Touch;

/* What the touches from `first` on have in common. */
typedef struct TouchHeader {
    const Remote *remote;
    int64_t tile;
    uint32_t high_step, first;
} TouchHeader;

/* Chains of touches, the newest first, by a hash of the cell in which each starts. Links count from
 * 1. It is made by the first search that needs it. */
typedef struct CellIndex {
    uint32_t *heads;
    VEC(uint32_t) links;
    int head_bits, cell_bits;
} CellIndex;

typedef struct Scattered {
    VEC(Touch) touches;
    VEC(uint64_t) digests; /* of each touch, if `has_digests` */
    VEC(TouchHeader) headers;
    int64_t origin, start, end, widest_bytes;
    size_t compared; /* so many touches have been compared with other groups' */
    size_t taken;    /* the trail has taken at least the first so many */
    bool has_digests;
    int holders;
    struct Scattered *next; /* of its trail */
    CellIndex index;
    Record model; /* all that no touch or header says */
} Scattered;

typedef VEC(Scattered *) ScatteredList;

/* Cells are as wide as the widest touch, which must not crowd them with narrow ones. */
enum { SIZE_CLASSES = 3 };
static inline int size_class(int64_t bytes) { return (bytes > 64) + (bytes > 4096); }

/* Whether such an access could be a touch. One with wide gaps is better off in a tree. */
bool scattered_suits(const Footprint *bytes);
/* Whether it may be one of these. */
bool scattered_is_like(const Scattered *scattered, const Record *access);

/* Whether the two make the same accesses in the same order. */
bool scattered_same_bytes(const Scattered *a, const Scattered *b);

/* An empty one with one holder, or NULL. */
Scattered *scattered_new(const Record *model, bool has_digests);
/* False if there is no memory. */
bool scattered_hold(ScatteredList *list, Scattered *scattered);
void scattered_release(Scattered *scattered);
void scattered_release_all(ScatteredList *list);

/* Keeps the first so many touches of a launch that has ended, and frees the room of the rest. */
void scattered_truncate(Scattered *scattered, size_t count);

bool scattered_make_room(Scattered *scattered, TouchHeader header);

/* Before a touch is added, in their pipe's order. False if there is no memory. */
static inline bool scattered_expect(Scattered *scattered, TouchHeader header) {
    if (scattered->touches.count == scattered->touches.capacity)
        return scattered_make_room(scattered, header);
    const TouchHeader *last = &scattered->headers.items[scattered->headers.count - 1];
    return (last->remote == header.remote && last->tile == header.tile &&
            last->high_step == header.high_step) ||
           scattered_make_room(scattered, header);
}

static inline uint64_t scattered_place(const Scattered *scattered, int64_t start, int64_t bytes) {
    return (uint64_t)(start - scattered->origin) << OFFSET_SHIFT | (uint64_t)bytes << TAKER_BITS;
}

/* For touches that lie between these two, none wider than `bytes`. */
static inline void scattered_widen(Scattered *scattered, int64_t start, int64_t end,
                                   int64_t bytes) {
    scattered->start = min64(scattered->start, start);
    scattered->end = max64(scattered->end, end);
    scattered->widest_bytes = max64(scattered->widest_bytes, bytes);
}

/* False if there is no memory. */
bool scattered_add(Scattered *scattered, const Record *access);

static inline int64_t touch_start(const Scattered *scattered, const Touch *touch) {
    return scattered->origin + (int64_t)(touch->place >> OFFSET_SHIFT);
}

static inline int64_t touch_extent_bytes(const Touch *touch) {
    return (int64_t)(touch->place >> TAKER_BITS) & ((1 << EXTENT_BITS) - 1);
}

static inline void touch_bytes(const Scattered *scattered, const Touch *touch, Footprint *bytes) {
    if (scattered->model.bytes.rank) {
        *bytes = scattered->model.bytes;
        bytes->start = touch_start(scattered, touch);
    } else {
        footprint_init(bytes, touch_start(scattered, touch), touch_extent_bytes(touch));
    }
}

const TouchHeader *touch_header(const Scattered *scattered, const Touch *touch);
Record touch_record(const Scattered *scattered, const Touch *touch);
/* Adds its record, unless `taken` says that there is one. False if there is no memory. */
bool touch_take(const Scattered *scattered, Touch *touch, unsigned taken, unsigned taker,
                Records *into);

static inline uint32_t scattered_latest(const Scattered *scattered) {
    return scattered->touches.count ? scattered->touches.items[scattered->touches.count - 1].number
                                    : 0;
}

static inline bool scattered_is_near(const Scattered *scattered, const Footprint *bytes) {
    return scattered->start < footprint_end(bytes) && bytes->start < scattered->end;
}

/* The touches after instruction `known` that overlap the bytes, until the visitor gives false. One
 * may come twice, or not at all if a newer one has the same bytes. Gives false if it was stopped.
 */
typedef bool TouchVisitor(Scattered *scattered, Touch *touch, void *context);
bool scattered_visit(Scattered *scattered, const Footprint *bytes, uint32_t known,
                     TouchVisitor *visitor, void *context);

#endif
