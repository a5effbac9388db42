/* The guesses of where a transfer goes next, and the walk over what is to be prefetched. */
#include "unit.h"

#include "isa/foresight.h"

#include <stdbool.h>

enum { BASE = 1 << 30, ROW = 1 << 20, TILE = 256, TILES = 10 };

/* Two tensors on one line, one of them walked backwards. Only the first steps, and the end of each
 * inner loop, may be guessed wrong. */
static void check_nested_loops(void) {
    Foresight foresight = {0};
    for (uintptr_t row = 0; row < 4; row++) {
        for (uintptr_t tile = 0; tile < TILES; tile++) {
            uintptr_t up = BASE + row * ROW + tile * TILE, down = BASE - row * ROW - tile * TILE;
            bool is_known = row || tile >= 2;
            CHECK(foresee_start(&foresight, 7, 1, up) == (is_known ? up + TILE : up),
                  "rising, at %d, %d", (int)row, (int)tile);
            CHECK(foresee_start(&foresight, 7, 2, down) == (is_known ? down - TILE : down),
                  "falling, at %d, %d", (int)row, (int)tile);
        }
    }
}

static void check_no_pattern(void) {
    Foresight foresight = {0};
    for (uintptr_t i = 0; i < 100; i++) {
        foresee_runs(&foresight, 1, 1, (HostRuns){BASE + i * i * TILE, TILE, 64, ROW});
        foresee_runs(&foresight, 2, 1, (HostRuns){BASE + i % 2 * TILE, TILE, 64, ROW});
        foresee_runs(&foresight, 3, 1, (HostRuns){BASE, TILE, 64, ROW});
        CHECK(!foresight.wanted.pending, "step %d", (int)i);
    }
}

/* Each run starts inside a line, so it has one more than its length would fill. */
static void check_walk(void) {
    enum { ROWS = 16, LINES = TILE / HOST_LINE_BYTES + 1 };
    Foresight foresight = {0};
    for (uintptr_t tile = 0; tile < 3; tile++)
        foresee_runs(&foresight, 1, 1, (HostRuns){BASE + 8 + tile * TILE, TILE, ROWS, ROW});
    for (uintptr_t i = 0; i / LINES < ROWS; i++) {
        prefetch_lines(&foresight.wanted, 1);
        uintptr_t line = BASE + 3 * TILE + i / LINES * ROW + i % LINES * HOST_LINE_BYTES;
        CHECK(foresight.wanted.line == line + HOST_LINE_BYTES, "line %d", (int)i);
    }
    uintptr_t end = foresight.wanted.line;
    prefetch_lines(&foresight.wanted, 100);
    CHECK(foresight.wanted.line == end && !foresight.wanted.pending, "it has gone on");
}

int main(void) {
    check_nested_loops();
    check_no_pattern();
    check_walk();
    return 0;
}
