/* Pinned host memory, which a stream can copy while the host goes on. */
#ifndef DEVICE_PINNED_H
#define DEVICE_PINNED_H

#include "device/progress.h"

typedef struct Pinned {
    uint8_t *start;
    size_t bytes;
    uint64_t number; /* in the order of allocation */
    Progress users;  /* each stream's latest task that uses it; empty if it is not watched */
} Pinned;

/* NULL if there is no memory. */
Pinned *pinned_new(size_t bytes);
void pinned_free(Pinned *pinned);
/* The one that holds the address, or NULL. */
Pinned *pinned_at(const void *address);

/* Counts the calls of the next two functions. Any thread may read it without the lock. */
extern _Atomic uint64_t pinned_changes;

/* That task uses it, so the host's accesses must be checked. False if there is no memory. */
bool pinned_watch(Pinned *pinned, size_t lane, uint32_t number);
void pinned_unwatch(Pinned *pinned);

#endif
