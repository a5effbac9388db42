#include "base/vec.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool vec_reserve(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes) {
    if (needed <= *capacity) return true;
    size_t larger = *capacity ? 2 * *capacity : 4;
    if (larger < needed) larger = needed;
    if (larger > SIZE_MAX / 2 / item_bytes) return false;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, larger * item_bytes);
    if (!items) return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

void *ring_push(Ring *ring, size_t item_bytes) {
    if (ring->count == ring->capacity) {
        size_t larger = ring->capacity ? 2 * ring->capacity : 2;
        char *items = malloc(larger * item_bytes);
        if (!items) return NULL;
        for (size_t i = 0; i < ring->count; i++)
            memcpy(items + i * item_bytes, ring_at(ring, i, item_bytes), item_bytes);
        free(ring->items);
        *ring = (Ring){.items = items, .count = ring->count, .capacity = larger};
    }
    return ring_at(ring, ring->count++, item_bytes);
}

void ring_free(Ring *ring) {
    free(ring->items);
    *ring = (Ring){0};
}
