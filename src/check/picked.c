#include "check/picked.h"

#include "base/math.h"

#include <stdlib.h>

/* A search looks at the cells in any case if more than FEW_SPANS are not known. */
enum { MOST_SPANS = 4096, FEW_SPANS = 8 };

Picked *picked_new(int64_t capacity_bytes) {
    return calloc(1,
                  sizeof(Picked) + (size_t)capacity_bytes / PICKED_CELL_BYTES * sizeof(uint16_t));
}

void picked_free(Picked *picked) {
    if (!picked) return;
    VEC_FREE(&picked->spans);
    stencils_free(&picked->stencils);
    free(picked);
}

static int64_t cell_of(const Picked *picked, int64_t address) {
    return (address - picked->origin) / PICKED_CELL_BYTES;
}

void picked_reset(Picked *picked, int64_t origin) {
    if (picked->spans.count)
        memset(picked->cells + cell_of(picked, picked->start), 0,
               (size_t)(picked->end - picked->start) / PICKED_CELL_BYTES * sizeof(uint16_t));
    picked->spans.count = 0;
    picked->start = INT64_MAX, picked->end = INT64_MIN;
    picked->origin = origin;
}

bool picked_is_full(const Picked *picked) { return picked->spans.count == MOST_SPANS; }

/* A cell takes as many bytes as it stands for, so a run's offset is that of its cells too. */
static inline void mark(uint8_t *lowest, Picks picks, const uint16_t *copies, size_t run_bytes) {
    _Static_assert(PICKED_CELL_BYTES == sizeof(uint16_t), "see above");
#pragma GCC unroll 8
    for (int64_t i = 0; i < picks.count; i++)
        memcpy(lowest + (pick_at(&picks, i) - picks.lowest), copies, run_bytes);
}

static void mark_stencil(Picked *picked, int64_t host, const Stencil *stencil) {
    for (StencilRun run = {0}; stencil_next(stencil, &run);) {
        uint16_t *cells = picked->cells + cell_of(picked, host + run.start);
        for (int64_t i = 0; i < run.bytes / PICKED_CELL_BYTES; i++)
            cells[i] = (uint16_t)picked->spans.count;
    }
}

bool picked_add(Picked *picked, const Record *span, const Picks *picks) {
    Record *added = VEC_PUSH(&picked->spans);
    if (!added) return false;
    *added = *span;
    picked->start = min64(picked->start, span->bytes.start);
    picked->end = max64(picked->end, footprint_end(&span->bytes));
    if (picks->stencil)
        return mark_stencil(picked, span->bytes.start - picks->lowest, picks->stencil), true;
    uint16_t copies[BLOCK_BYTES / PICKED_CELL_BYTES];
    for (size_t i = 0; i < COUNT_OF(copies); i++) copies[i] = (uint16_t)picked->spans.count;
    uint8_t *lowest = (uint8_t *)(picked->cells + cell_of(picked, span->bytes.start));
    if (picks->run_bytes == 2)
        mark(lowest, *picks, copies, 2);
    else if (picks->run_bytes == 4)
        mark(lowest, *picks, copies, 4);
    else
        mark(lowest, *picks, copies, BLOCK_BYTES);
    return true;
}

/* The runs of all spans but the first so many, which are all that it keeps. */
static bool take_after(Picked *picked, size_t kept, Records *into) {
    uint16_t *cells = picked->cells;
    for (int64_t at = cell_of(picked, picked->start), last = cell_of(picked, picked->end);
         at < last;) {
        int64_t first = at++;
        size_t place = cells[first];
        if (place <= kept) continue;
        for (; at < last && cells[at] == place; at++) cells[at] = 0;
        cells[first] = 0;
        Record *run = VEC_PUSH(into);
        if (!run) return false;
        *run = picked->spans.items[place - 1];
        footprint_init(&run->bytes, picked->origin + first * PICKED_CELL_BYTES,
                       (at - first) * PICKED_CELL_BYTES);
    }
    picked->spans.count = kept;
    if (!kept) picked_reset(picked, picked->origin);
    return true;
}

/* The count of the spans up to that instruction. */
static size_t count_known(const Picked *picked, uint32_t known) {
    size_t low = 0;
    for (size_t high = picked->spans.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (picked->spans.items[middle].number <= known)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool may_meet(const Picked *picked, const Footprint *bytes, size_t known_count) {
    if (picked->spans.count - known_count > FEW_SPANS)
        return picked->start < footprint_end(bytes) && bytes->start < picked->end;
    for (size_t i = known_count; i < picked->spans.count; i++) {
        const Footprint *span = &picked->spans.items[i].bytes;
        if (span->start < footprint_end(bytes) && bytes->start < footprint_end(span)) return true;
    }
    return false;
}

static size_t latest_place(const Picked *picked, int64_t start, int64_t end) {
    int16_t latest = 0; /* every CPU has a vector maximum of this type */
    if (start >= picked->end || end <= picked->start) return 0;
    int64_t last = cell_of(picked, min64(end, picked->end) - 1);
    for (int64_t at = cell_of(picked, max64(start, picked->start)); at <= last; at++)
        if ((int16_t)picked->cells[at] > latest) latest = (int16_t)picked->cells[at];
    return (size_t)latest;
}

bool picked_take(Picked *picked, const Footprint *bytes, uint32_t known, Records *into) {
    if (!stencils_take(&picked->stencils, bytes, known, into)) return false;
    if (!picked->spans.count) return true;
    if (!bytes) return take_after(picked, 0, into);
    size_t known_count = count_known(picked, known);
    if (!may_meet(picked, bytes, known_count)) return true;
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (latest_place(picked, run.start, run.start + bytes->run_bytes) > known_count)
            return take_after(picked, known_count, into);
    return true;
}
