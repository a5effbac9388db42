/* The footprint algebra against bitmaps that are built one copy at a time. */
#include "unit.h"

#include "state/footprint.h"

#include <string.h>

enum { SPACE = 2048, ROUNDS = 40000 };

typedef struct {
    Footprint footprint;
    bool bytes[SPACE];
    int64_t end;
} Shape;

/* Pitches come from a short list, so that they are often equal, or multiples of each other. */
static void draw(Shape *shape, const int64_t pitches[4]) {
    int64_t start = between(0, 90);
    int64_t run = between(1, between(1, 8));
    memset(shape->bytes, 0, SPACE);
    memset(shape->bytes + start, 1, (size_t)run);
    shape->end = start + run;
    footprint_init(&shape->footprint, start, run);
    for (int64_t rank = between(0, FOOTPRINT_RANK); rank; rank--) {
        int64_t count = between(1, 5);
        int64_t pitch = between(0, 3) ? pitches[between(0, 3)] : between(0, 40);
        footprint_repeat(&shape->footprint, count, pitch);
        for (int64_t at = shape->end - 1; at >= start; at--)
            for (int64_t i = 1; i < count && shape->bytes[at]; i++)
                shape->bytes[at + i * pitch] = true;
        shape->end += (count - 1) * pitch;
    }
}

static void check_runs(const Shape *shape, int round) {
    const Footprint *f = &shape->footprint;
    bool bytes[SPACE] = {0};
    CHECK(footprint_end(f) == shape->end, "round %d", round);
    for (RunCursor at = runs_of(f); runs_next(&at);) memset(bytes + at.start, 1, f->run_bytes);
    CHECK(memcmp(bytes, shape->bytes, SPACE) == 0, "round %d", round);
    for (int i = 0; i < f->rank; i++) {
        CHECK(f->strides[i].count > 1, "round %d", round);
        CHECK(i ? f->strides[i].pitch_bytes >= f->strides[i - 1].pitch_bytes
                : f->strides[i].pitch_bytes > f->run_bytes,
              "round %d", round);
    }
}

static void check_same_shape(const Shape *a, const Shape *b, int round) {
    Footprint moved = a->footprint;
    moved.start += 7;
    CHECK(footprint_same_shape(&a->footprint, &moved), "round %d", round);
    if (!footprint_same_shape(&a->footprint, &b->footprint)) return;
    CHECK(!memcmp(a->bytes + a->footprint.start, b->bytes + b->footprint.start, SPACE - 90),
          "round %d", round);
}

int main(void) {
    int interleaved = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t base = between(2, 20);
        int64_t pitches[4] = {base, 2 * base, base * between(2, 5), between(1, 100)};
        Shape a, b;
        draw(&a, pitches);
        draw(&b, pitches);
        check_runs(&a, round);
        check_same_shape(&a, &b, round);
        bool meet = false;
        for (int64_t at = 0; at < a.end; at++) meet |= a.bytes[at] && b.bytes[at];
        CHECK(footprints_overlap(&a.footprint, &b.footprint) == meet, "round %d", round);
        CHECK(footprints_overlap(&b.footprint, &a.footprint) == meet, "round %d", round);
        interleaved += !meet && a.footprint.start < b.end && b.footprint.start < a.end;
    }
    CHECK(interleaved > ROUNDS / 20, "only %d pairs share a range and no byte", interleaved);
    return 0;
}
