#include "device/retired.h"

#include "base/system.h"

#include <sys/mman.h>

/* They take no memory, but a process may have a limit on its addresses and on its mappings. */
enum { MOST_RANGES = 1024, MOST_BYTES = 1 << 30 };

typedef struct Retired {
    char *start;
    size_t bytes;
} Retired;

static Retired ring[MOST_RANGES];
static size_t oldest, count, held_bytes;

static void release_oldest(void) {
    pages_free(ring[oldest].start, ring[oldest].bytes);
    held_bytes -= ring[oldest].bytes;
    oldest = (oldest + 1) % MOST_RANGES, count--;
}

void pages_retire(void *pages, size_t bytes) {
    if (bytes > MOST_BYTES) {
        pages_free((char *)pages + MOST_BYTES, bytes - MOST_BYTES);
        bytes = MOST_BYTES;
    }
    while (count == MOST_RANGES || held_bytes + bytes > MOST_BYTES) release_oldest();
    (void)mmap(pages, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    ring[(oldest + count++) % MOST_RANGES] = (Retired){pages, bytes};
    held_bytes += bytes;
}

bool is_retired(const void *address) {
    for (size_t i = 0; i < count; i++) {
        const Retired *each = &ring[(oldest + i) % MOST_RANGES];
        if ((uintptr_t)address - (uintptr_t)each->start < each->bytes) return true;
    }
    return false;
}
