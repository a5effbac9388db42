#include "state/footprint.h"

#include "base/math.h"

#include <stddef.h>

void footprint_repeat(Footprint *footprint, int64_t count, int64_t pitch_bytes) {
    if (count <= 1 || pitch_bytes == 0) return;
    footprint->extent_bytes += (count - 1) * pitch_bytes;

    Stride sorted[FOOTPRINT_RANK + 1];
    int total = footprint->rank + 1;
    int at = footprint->rank;
    for (; at > 0 && footprint->strides[at - 1].pitch_bytes > pitch_bytes; at--)
        sorted[at] = footprint->strides[at - 1];
    sorted[at] = (Stride){count, pitch_bytes};
    for (int i = 0; i < at; i++) sorted[i] = footprint->strides[i];

    int rank = 0;
    for (int i = 0; i < total; i++) {
        Stride next = sorted[i];
        Stride *last = rank ? &footprint->strides[rank - 1] : NULL;
        if (!last && next.pitch_bytes <= footprint->run_bytes)
            footprint->run_bytes += (next.count - 1) * next.pitch_bytes;
        else if (last && next.pitch_bytes == last->count * last->pitch_bytes)
            last->count *= next.count;
        else
            footprint->strides[rank++] = next;
    }
    footprint->rank = rank;
}

bool footprint_same_shape(const Footprint *a, const Footprint *b) {
    if (a->run_bytes != b->run_bytes || a->rank != b->rank) return false;
    for (int i = 0; i < a->rank; i++)
        if (a->strides[i].count != b->strides[i].count ||
            a->strides[i].pitch_bytes != b->strides[i].pitch_bytes)
            return false;
    return true;
}

/* The innermost `rank` strides of a footprint, placed at `start`. */
typedef struct {
    const Stride *strides;
    int rank;
    int64_t start, extent_bytes;
} Part;

static int64_t outer_pitch(Part part) {
    return part.rank ? part.strides[part.rank - 1].pitch_bytes : 0;
}

/* Takes the outermost stride off a part that has one, and gives its count. */
static int64_t peel(Part *part) {
    Stride outer = part->strides[--part->rank];
    part->extent_bytes -= (outer.count - 1) * outer.pitch_bytes;
    return outer.count;
}

/* Tries each copy along the largest stride that reaches the other part's range. Where both have
 * that pitch, only the difference of their indices matters, so interleaved tiles take one step. */
static bool parts_overlap(Part a, Part b) {
    if (a.start >= b.start + b.extent_bytes || b.start >= a.start + a.extent_bytes) return false;
    if (outer_pitch(a) < outer_pitch(b)) return parts_overlap(b, a);
    int64_t pitch = outer_pitch(a);
    if (!pitch) return true;
    int64_t first = outer_pitch(b) == pitch ? 1 - peel(&b) : 0;
    int64_t last = peel(&a) - 1;
    first = max64(first, floor_div(b.start - a.start - a.extent_bytes, pitch) + 1);
    last = min64(last, ceil_div(b.start + b.extent_bytes - a.start, pitch) - 1);
    for (a.start += first * pitch; first <= last; first++, a.start += pitch)
        if (parts_overlap(a, b)) return true;
    return false;
}

bool footprints_overlap(const Footprint *a, const Footprint *b) {
    return parts_overlap((Part){a->strides, a->rank, a->start, a->extent_bytes},
                         (Part){b->strides, b->rank, b->start, b->extent_bytes});
}

bool runs_next(RunCursor *cursor) {
    if (!cursor->begun) {
        cursor->begun = true;
        return true;
    }
    for (int i = 0; i < cursor->footprint->rank; i++) {
        Stride stride = cursor->footprint->strides[i];
        cursor->start += stride.pitch_bytes;
        if (++cursor->index[i] < stride.count) return true;
        cursor->start -= stride.count * stride.pitch_bytes;
        cursor->index[i] = 0;
    }
    return false;
}
