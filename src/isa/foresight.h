/* Guesses where in GM a line's next transfer will be, from the step between its last ones, so that
 * the host can fetch those bytes early. No result depends on a guess. */
#ifndef ISA_FORESIGHT_H
#define ISA_FORESIGHT_H

#include "compute/prefetch.h"

/* A shorter transfer does not repay the guess. */
enum { FORESEEN_BYTES = 2048 };

/* One line's transfers with one tensor. */
typedef struct Course {
    int32_t line, buffer;
    uintptr_t start, step_bytes;
    int misses; /* of that step, in a row */
} Course;

typedef struct Foresight {
    Course courses[MOST_PREFETCHES];
    unsigned begun;
    Prefetches wanted; /* an item for each course */
} Foresight;

/* Notes a transfer, and gives where the next will start: the same place if there is no telling. */
uintptr_t foresee_start(Foresight *foresight, int32_t line, int32_t buffer, uintptr_t start);

/* Notes a transfer, and leaves the next for the coming Mmads to fetch. */
void foresee_runs(Foresight *foresight, int32_t line, int32_t buffer, HostRuns runs);

#endif
