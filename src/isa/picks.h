/* The accesses of an instruction that takes its places from an array of offsets. */
#ifndef ISA_PICKS_H
#define ISA_PICKS_H

#include "isa/isa.h"
#include "state/stencil.h"

/* Runs of 2, 4 or 32 bytes of UB, which start a whole number of runs apart. They come in any order,
 * and may come twice. */
typedef struct Picks {
    const uint8_t *offsets; /* uint32s, from the operand, to which base_bytes is added */
    int64_t count, run_bytes, base_bytes;
    int64_t lowest, highest; /* of the offsets */
    /* A vector function gives this in their place, and as `lowest` where its span starts. */
    const Stencil *stencil;
} Picks;

/* A byte for each run that UB could hold, and one more. */
enum { PICKS_SCRATCH_BYTES = (128 << 10) + 64 };

static inline int64_t pick_at(const Picks *picks, int64_t index) {
    uint32_t offset;
    memcpy(&offset, picks->offsets + 4 * index, sizeof offset);
    return offset;
}

static inline bool picks_are_in_ub(const Operand *operand, const Picks *picks) {
    return operand->address + operand->offset_bytes + picks->base_bytes + picks->lowest >= 0 &&
           picks->base_bytes + picks->highest + picks->run_bytes <= operand->room_bytes;
}

/* Whether some run meets these bytes, where the lowest starts at `start`. */
static inline bool picks_overlap(const Picks *picks, int64_t start, const Footprint *bytes) {
    int64_t zero = start - picks->lowest;
    if (picks->stencil) return stencil_meets(picks->stencil, zero, bytes);
    if (start >= footprint_end(bytes) || zero + picks->highest + picks->run_bytes <= bytes->start)
        return false;
    for (int64_t i = 0; i < picks->count; i++) {
        Footprint run;
        footprint_init(&run, zero + pick_at(picks, i), picks->run_bytes);
        if (run.start < footprint_end(bytes) && bytes->start < footprint_end(&run) &&
            footprints_overlap(&run, bytes))
            return true;
    }
    return false;
}

/* Declares the runs, which must all lie in UB. It spoils PICKS_SCRATCH_BYTES at the start of the
 * scratch memory. If it gives false, the effect must return. */
static inline bool touch_picks(Executor *executor, const Operand *operand, AccessKind kind,
                               const Picks *picks) {
    Access span = {.operand = operand, .kind = kind};
    footprint_init(&span.bytes, operand->offset_bytes + picks->base_bytes + picks->lowest,
                   picks->highest - picks->lowest + picks->run_bytes);
    return !executor->touch_picks || executor->touch_picks(executor, &span, picks);
}

#endif
