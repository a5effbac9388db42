/* The pages that the host's code may not use freely. Code that `cubevec cc` has compiled tests one
 * byte of this table before each access, and calls the engine only if that is not 0. Pages that are
 * 64 GB apart share a byte. */
#ifndef DEVICE_WATCH_H
#define DEVICE_WATCH_H

#include <cubevec/cubevec.h>

enum { WATCHED_PAGE_BITS = 12, WATCHED_INDEX_BITS = 24 };

/* How many watched ranges have bytes in each page. A count that reaches 255 stays there. */
CV_API extern _Atomic uint8_t cv_watched_pages_[1 << WATCHED_INDEX_BITS];

/* These two need the device's lock. */
void watch_begin(const void *start, size_t bytes);
void watch_end(const void *start, size_t bytes);

bool watch_may_cover(const void *start, size_t bytes);

#endif
