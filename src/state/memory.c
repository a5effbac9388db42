#include "state/memory.h"

#include "base/system.h"
#include "compute/compute.h"

bool memory_refresh(Memory *memory, int64_t capacity_bytes, uint8_t fill) {
    if (!memory->bytes) {
        memory->bytes = pages_alloc((size_t)capacity_bytes + FRACTAL_BYTES);
        if (!memory->bytes) return false;
        memory->capacity_bytes = capacity_bytes;
        memory->stale_bytes = fill ? capacity_bytes : 0;
    }
    memset(memory->bytes, fill, (size_t)memory->stale_bytes);
    memory->stale_bytes = 0;
    return true;
}

void memory_free(Memory *memory) {
    pages_free(memory->bytes, (size_t)memory->capacity_bytes + FRACTAL_BYTES);
    *memory = (Memory){0};
}
