/* One on-chip memory, with the chip's real bytes, or one workspace. */
#ifndef STATE_MEMORY_H
#define STATE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Finite and far from zero in every type. It is negative, so that a loop up to it ends at once. */
enum { FILL_JUNK = 0xD3 };

typedef struct Memory {
    /* Routines may read, but not use, up to a fractal past the end, and on the chip as much before
     * the start. Disabled lanes may lie there. */
    uint8_t *bytes;
    int64_t capacity_bytes;
    int64_t stale_bytes; /* so many from the start may differ from the fill */
    struct Tags *tags;   /* which bytes are undefined; NULL if that is not followed */
    bool is_apart;       /* from all other memory of the host, so that a wild index lands in none */
    bool is_on_chip;
    uint8_t fill;
} Memory;

/* Allocates it if need be, and makes every byte hold `fill`. */
bool memory_refresh(Memory *memory, int64_t capacity_bytes, uint8_t fill);
/* It may wait to be used again, since new pages cost more than a short launch. */
void memory_free(Memory *memory);

#endif
