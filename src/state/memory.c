#include "state/memory.h"

#include "base/system.h"
#include "compute/compute.h"

#include <string.h>

/* Freed memories, the oldest first. Workspaces come in any size, so only a few short ones stay. */
enum { MOST_SPARES = 256, MOST_SPARE_WORKSPACES = 4, LONGEST_SPARE_WORKSPACE_BYTES = 4 << 20 };
typedef struct {
    Memory *items;
    int count, capacity;
} Spares;

static Spares chip_spares = {(Memory[MOST_SPARES]){{0}}, 0, MOST_SPARES};
static Spares workspace_spares = {(Memory[MOST_SPARE_WORKSPACES]){{0}}, 0, MOST_SPARE_WORKSPACES};
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t margin_bytes(const Memory *memory) { return memory->is_apart ? 32 << 20 : 0; }

/* A page, so that the memory itself starts on one. */
static size_t lead_bytes(const Memory *memory) { return memory->is_on_chip ? 4096 : 0; }

static size_t mapped_bytes(const Memory *memory) {
    return lead_bytes(memory) + (size_t)memory->capacity_bytes + FRACTAL_BYTES;
}

static Spares *spares_for(const Memory *memory) {
    return memory->is_on_chip ? &chip_spares : &workspace_spares;
}

static Memory remove_spare(Spares *spares, int index) {
    Memory spare = spares->items[index];
    memmove(&spares->items[index], &spares->items[index + 1],
            (size_t)(--spares->count - index) * sizeof spare);
    return spare;
}

static void take_spare(Memory *memory, int64_t capacity_bytes) {
    Spares *spares = spares_for(memory);
    mutex_take(&spares_lock);
    for (int i = spares->count; i-- && !memory->bytes;)
        if (spares->items[i].capacity_bytes == capacity_bytes &&
            spares->items[i].is_apart == memory->is_apart)
            *memory = remove_spare(spares, i);
    mutex_give(&spares_lock);
}

/* Gives the one that it has put out, which has no bytes if there was room. */
static Memory keep_spare(Memory memory) {
    Spares *spares = spares_for(&memory);
    memory.tags = NULL;
    if (!memory.is_on_chip) memory.stale_bytes = memory.capacity_bytes;
    mutex_take(&spares_lock);
    Memory oldest = spares->count == spares->capacity ? remove_spare(spares, 0) : (Memory){0};
    spares->items[spares->count++] = memory;
    mutex_give(&spares_lock);
    return oldest;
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
    if (!memory->bytes) take_spare(memory, capacity_bytes);
    if (!memory->bytes && !allocate(memory, capacity_bytes, fill)) return false;
    if (memory->fill != fill) memory->stale_bytes = capacity_bytes;
    memset(memory->bytes, fill, (size_t)memory->stale_bytes);
    memory->fill = fill;
    memory->stale_bytes = 0;
    return true;
}

void memory_free(Memory *memory) {
    if (!memory->bytes) return;
    if (memory->is_on_chip || memory->capacity_bytes <= LONGEST_SPARE_WORKSPACE_BYTES)
        *memory = keep_spare(*memory);
    if (memory->bytes)
        pages_free(memory->bytes - lead_bytes(memory) - margin_bytes(memory),
                   mapped_bytes(memory) + 2 * margin_bytes(memory));
    *memory = (Memory){0};
}
