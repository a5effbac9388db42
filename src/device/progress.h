/* A vector clock over streams: for each lane, the number of the last task that is known to have
 * finished. All zeros knows of none. */
#ifndef DEVICE_PROGRESS_H
#define DEVICE_PROGRESS_H

#include "base/vec.h"

#include <stdint.h>

typedef VEC(uint32_t) Progress;

static inline uint32_t progress_at(const Progress *progress, size_t lane) {
    return lane < progress->count ? progress->items[lane] : 0;
}

/* These give false if there is no memory. */

static inline bool progress_raise(Progress *progress, size_t lane, uint32_t number) {
    while (progress->count <= lane) {
        uint32_t *added = VEC_PUSH(progress);
        if (!added) return false;
        *added = 0;
    }
    if (progress->items[lane] < number) progress->items[lane] = number;
    return true;
}

static inline bool progress_join(Progress *progress, const Progress *other) {
    for (size_t lane = other->count; lane--;)
        if (!progress_raise(progress, lane, other->items[lane])) return false;
    return true;
}

static inline bool progress_copy(Progress *progress, const Progress *other) {
    progress->count = 0;
    return progress_join(progress, other);
}

#endif
