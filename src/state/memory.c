#include "state/memory.h"

#include "base/system.h"
#include "compute/compute.h"

#include <string.h>

enum { MOST_SPARES = 256 };
static Memory spares[MOST_SPARES];
static int spare_count;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t margin_bytes(const Memory *memory) { return memory->is_apart ? 32 << 20 : 0; }

/* A page, so that the memory itself starts on one. */
static size_t lead_bytes(const Memory *memory) { return memory->is_on_chip ? 4096 : 0; }

static size_t mapped_bytes(const Memory *memory) {
    return lead_bytes(memory) + (size_t)memory->capacity_bytes + FRACTAL_BYTES;
}

static void take_spare(Memory *memory, int64_t capacity_bytes) {
    mutex_take(&spares_lock);
    for (int i = spare_count; i-- && !memory->bytes;) {
        if (spares[i].capacity_bytes != capacity_bytes || spares[i].is_apart != memory->is_apart)
            continue;
        *memory = spares[i];
        spares[i] = spares[--spare_count];
    }
    mutex_give(&spares_lock);
}

static bool allocate(Memory *memory, int64_t capacity_bytes, uint8_t fill) {
    memory->capacity_bytes = capacity_bytes;
    size_t bytes = mapped_bytes(memory);
    if (memory->is_apart) memory->bytes = pages_alloc_between(bytes, margin_bytes(memory));
    memory->is_apart = memory->bytes;
    memory->fill = memory->is_apart ? 0 : fill;
    if (!memory->bytes) memory->bytes = pages_alloc_filled(bytes, fill);
    if (memory->bytes) memory->bytes += lead_bytes(memory);
    memory->stale_bytes = 0;
    return memory->bytes;
}

bool memory_refresh(Memory *memory, int64_t capacity_bytes, uint8_t fill) {
    if (!memory->bytes && memory->is_on_chip) take_spare(memory, capacity_bytes);
    if (!memory->bytes && !allocate(memory, capacity_bytes, fill)) return false;
    if (memory->fill != fill) memory->stale_bytes = capacity_bytes;
    memset(memory->bytes, fill, (size_t)memory->stale_bytes);
    memory->fill = fill;
    memory->stale_bytes = 0;
    return true;
}

void memory_free(Memory *memory) {
    if (!memory->bytes) return;
    memory->tags = NULL;
    mutex_take(&spares_lock);
    bool is_kept = spare_count < MOST_SPARES && memory->is_on_chip;
    if (is_kept) spares[spare_count++] = *memory;
    mutex_give(&spares_lock);
    if (!is_kept)
        pages_free(memory->bytes - lead_bytes(memory) - margin_bytes(memory),
                   mapped_bytes(memory) + 2 * margin_bytes(memory));
    *memory = (Memory){0};
}
