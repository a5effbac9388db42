/* The addresses of the latest allocations that were freed, on the device or pinned. They are not
 * given out again, so that a stale pointer does not lead into a newer allocation. These need the
 * device's lock. */
#ifndef DEVICE_RETIRED_H
#define DEVICE_RETIRED_H

#include <stdbool.h>
#include <stddef.h>

/* In place of pages_free. */
void pages_retire(void *pages, size_t bytes);
bool is_retired(const void *address);

#endif
