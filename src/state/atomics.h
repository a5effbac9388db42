/* Atomic stores to global memory, held back so that they can be applied in block order: a float
 * sum then has the same bits on any number of threads. */
#ifndef STATE_ATOMICS_H
#define STATE_ATOMICS_H

#include "base/vec.h"
#include "compute/compute.h"

#include <cubevec/kernel.h>

#define ATOMIC_DTYPES (REAL_DTYPES | DTYPE(CV_INT8) | DTYPE(CV_INT16) | DTYPE(CV_INT32))

typedef struct AtomicLog {
    VEC(uint8_t) entries;
    uintptr_t lowest, highest; /* the range of their targets */
    bool out_of_memory;
} AtomicLog;

void atomics_append(AtomicLog *log, uint8_t *target, const uint8_t *values, int64_t bytes,
                    cv_dtype dtype, cv_atomic op);

static inline bool atomics_may_touch(const AtomicLog *log, uintptr_t start, uintptr_t end) {
    return log->entries.count && start < log->highest && log->lowest < end;
}

/* Applies the entries in order and empties the log. */
void atomics_commit(AtomicLog *log, const Compute *compute);

#endif
