/* The accesses of an instruction that takes its places from an array of offsets. */
#ifndef ISA_PICKS_H
#define ISA_PICKS_H

#include "isa/family.h"

static inline bool picks_are_in_ub(const Operand *operand, const Picks *picks) {
    return operand->address + operand->offset_bytes + picks->base_bytes + picks->lowest >= 0 &&
           picks->base_bytes + picks->highest + picks->run_bytes <= operand->room_bytes;
}

/* Declares the runs, which must all lie in UB. It spoils PICKS_SCRATCH_BYTES at the start of the
 * scratch memory. If it gives false, the effect must return. */
bool touch_picks(Executor *executor, const Operand *operand, AccessKind kind, const Picks *picks);

/* A byte for each run that UB could hold, and one more. */
enum { PICKS_SCRATCH_BYTES = (128 << 10) + 64 };

#endif
