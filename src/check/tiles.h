/* The latest few writes to a group's on-chip memories, each for as long as no other comes near. */
#ifndef CHECK_TILES_H
#define CHECK_TILES_H

#include "machine/scalar.h"

enum { MOST_TILES = 32 };

typedef struct Tile {
    const Memory *memory;
    Footprint bytes; /* from the start of the memory */
    cv_site site;
    const char *instruction;
    cv_pipe pipe;
    int core;
    int64_t pitch_bytes, element_bits;
} Tile;

typedef struct Tiles {
    int count, next;
    uint64_t additions, changes; /* so far; the second counts removals too */
    Tile items[MOST_TILES];
} Tiles;

static inline Tile tile_of(const Core *core, const Event *event, const Access *access) {
    Tile tile = {memory_of(core, access->operand),
                 access->bytes,
                 event->site,
                 event->work->name,
                 event->work->pipe,
                 core->index,
                 0,
                 dtype_bits(access->operand->dtype)};
    tile.bytes.start += access->operand->address;
    return tile;
}

static inline void tiles_add(Tiles *tiles, const Tile *tile) {
    tiles->items[tiles->count < MOST_TILES ? tiles->count++ : tiles->next++ % MOST_TILES] = *tile;
    tiles->next %= MOST_TILES;
    tiles->additions++, tiles->changes++;
}

/* Whether a line has made this very write before, and nothing has come near it since. */
static inline bool tiles_hold(const Tiles *tiles, const Tile *tile) {
    for (const Tile *old = tiles->items; old < tiles->items + tiles->count; old++)
        if (old->bytes.start == tile->bytes.start && old->memory == tile->memory &&
            old->site.line == tile->site.line && old->site.file == tile->site.file &&
            old->pitch_bytes == tile->pitch_bytes && old->element_bits == tile->element_bits &&
            old->instruction == tile->instruction && old->core == tile->core &&
            footprint_same_shape(&old->bytes, &tile->bytes))
            return true;
    return false;
}

static inline void tiles_overwrite(Tiles *tiles, const Core *core, const Access *access) {
    const Memory *memory = memory_of(core, access->operand);
    int64_t start = access->operand->address + access->bytes.start;
    for (int i = tiles->count; i--;) {
        Tile *tile = &tiles->items[i];
        if (tile->memory != memory || tile->bytes.start >= start + access->bytes.extent_bytes ||
            start >= footprint_end(&tile->bytes))
            continue;
        Footprint bytes = access->bytes;
        bytes.start = start;
        if (footprints_overlap(&tile->bytes, &bytes))
            *tile = tiles->items[--tiles->count], tiles->changes++;
    }
}

static inline bool tiles_are_near(const Tiles *tiles, const Core *core, const Permit *permit) {
    if (permit->access.kind == ACCESS_READ) return false;
    const Memory *memory = memory_of(core, permit->access.operand);
    for (const Tile *tile = tiles->items; tile < tiles->items + tiles->count; tile++)
        if (tile->memory == memory && tile->bytes.start < permit->address + permit->end_byte &&
            permit->address + permit->first_byte < footprint_end(&tile->bytes))
            return true;
    return false;
}

/* The same as tiles_overwrite, for each store of a batch. */
static inline void tiles_overwrite_by_scalars(Tiles *tiles, const Core *core,
                                              const ScalarBatch *batch) {
    const Permit *near = batch->permits;
    while (near && !tiles_are_near(tiles, core, near)) near = near->next_granted;
    const ScalarTurn *turns = near ? scalar_turns(batch) : NULL;
    for (int i = 0; turns && tiles->count && i < batch->count; i++)
        if (turns[i].permit->access.kind != ACCESS_READ)
            tiles_overwrite(tiles, core, scalar_event(batch, turns[i])->accesses);
}

#endif
