#include "device/watch.h"

#include <stdatomic.h>

enum { PAGE_COUNT = 1 << WATCHED_INDEX_BITS };

_Atomic uint8_t cv_watched_pages_[PAGE_COUNT];

static size_t pages_in(const void *start, size_t bytes) {
    if (bytes >> WATCHED_PAGE_BITS >= PAGE_COUNT - 1) return PAGE_COUNT;
    size_t within = (uintptr_t)start % (1 << WATCHED_PAGE_BITS);
    return bytes ? ((within + bytes - 1) >> WATCHED_PAGE_BITS) + 1 : 0;
}

static _Atomic uint8_t *count_of(const void *start, size_t page) {
    return &cv_watched_pages_[(((uintptr_t)start >> WATCHED_PAGE_BITS) + page) % PAGE_COUNT];
}

static void add(const void *start, size_t bytes, int step) {
    for (size_t page = pages_in(start, bytes); page--;) {
        uint8_t count = atomic_load_explicit(count_of(start, page), memory_order_relaxed);
        if (count < UINT8_MAX)
            atomic_store_explicit(count_of(start, page), count + step, memory_order_relaxed);
    }
}

void watch_begin(const void *start, size_t bytes) { add(start, bytes, 1); }
void watch_end(const void *start, size_t bytes) { add(start, bytes, -1); }

bool watch_may_cover(const void *start, size_t bytes) {
    for (size_t page = pages_in(start, bytes); page--;)
        if (atomic_load_explicit(count_of(start, page), memory_order_relaxed)) return true;
    return false;
}
