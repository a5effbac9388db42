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
    /* The span of each, in one range for all memories, for a quick search. Those of no tile are 0.
     */
    int32_t starts[MOST_TILES], ends[MOST_TILES];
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

static inline void tiles_clear(Tiles *tiles) { memset(tiles, 0, offsetof(Tiles, items)); }

static inline int32_t tiles_place(const Core *core, const Memory *memory, int64_t address) {
    enum { LARGEST_MEMORY_BITS = 24 };
    return (int32_t)((memory - core->group->memories[0]) << LARGEST_MEMORY_BITS | address);
}

/* Whether the span of any meets these bytes. */
static inline bool tiles_meet(const Tiles *tiles, const Core *core, const Memory *memory,
                              int64_t address, int64_t bytes) {
    typedef int32_t Four __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint64_t Halves __attribute__((vector_size(16)));
    int32_t start = tiles_place(core, memory, address), end = start + (int32_t)bytes;
    Four meets = {0};
    for (int i = 0; i < tiles->count; i += 4)
        meets |=
            (*(const Four *)&tiles->starts[i] < end) & (*(const Four *)&tiles->ends[i] > start);
    return ((Halves)meets)[0] | ((Halves)meets)[1];
}

static inline bool tiles_meet_tile(const Tiles *tiles, const Core *core, const Tile *tile) {
    return tiles_meet(tiles, core, tile->memory, tile->bytes.start, tile->bytes.extent_bytes);
}

static inline void tiles_add(Tiles *tiles, const Core *core, const Tile *tile) {
    int at = tiles->count < MOST_TILES ? tiles->count++ : tiles->next++;
    tiles->next %= MOST_TILES;
    tiles->items[at] = *tile;
    tiles->starts[at] = tiles_place(core, tile->memory, tile->bytes.start);
    tiles->ends[at] = tiles->starts[at] + (int32_t)tile->bytes.extent_bytes;
    tiles->additions++, tiles->changes++;
}

static inline void tiles_remove(Tiles *tiles, int at) {
    int last = --tiles->count;
    tiles->items[at] = tiles->items[last];
    tiles->starts[at] = tiles->starts[last], tiles->ends[at] = tiles->ends[last];
    tiles->starts[last] = tiles->ends[last] = 0;
    tiles->changes++;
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

static __attribute__((noinline, unused)) void tiles_remove_under(Tiles *tiles, const Core *core,
                                                                 const Access *access) {
    const Memory *memory = memory_of(core, access->operand);
    int64_t start = access->operand->address + access->bytes.start;
    int32_t first = tiles_place(core, memory, start),
            end = first + (int32_t)access->bytes.extent_bytes;
    Footprint bytes = access->bytes;
    bytes.start = start;
    for (int i = tiles->count; i--;)
        if (tiles->starts[i] < end && tiles->ends[i] > first &&
            footprints_overlap(&tiles->items[i].bytes, &bytes))
            tiles_remove(tiles, i);
}

static inline void tiles_overwrite(Tiles *tiles, const Core *core, const Access *access) {
    if (tiles_meet(tiles, core, memory_of(core, access->operand),
                   access->operand->address + access->bytes.start, access->bytes.extent_bytes))
        tiles_remove_under(tiles, core, access);
}

static inline void tiles_overwrite_by_picks(Tiles *tiles, const Core *core, const Access *span,
                                            const Picks *picks) {
    const Memory *memory = memory_of(core, span->operand);
    for (int i = tiles->count; i--;) {
        const Tile *tile = &tiles->items[i];
        if (tile->memory == memory &&
            picks_overlap(picks, span->operand->address + span->bytes.start, &tile->bytes))
            tiles_remove(tiles, i);
    }
}

static inline bool tiles_are_near(const Tiles *tiles, const Core *core, const Permit *permit) {
    const Memory *memory = memory_of(core, permit->access.operand);
    return permit->access.kind != ACCESS_READ && permit->access.operand->memory != CV_GM &&
           tiles_meet(tiles, core, memory, permit->address + permit->first_byte,
                      permit->end_byte - permit->first_byte);
}

/* The same as tiles_overwrite, for each store of a batch. */
static inline void tiles_overwrite_by_scalars(Tiles *tiles, const Core *core,
                                              const ScalarBatch *batch) {
    const Permit *near = batch->permits;
    while (near && !tiles_are_near(tiles, core, near)) near = near->next_granted;
    const ScalarTurn *turns = near ? scalar_turns(batch) : NULL;
    for (int i = 0; turns && tiles->count && i < batch->count; i++)
        if (turns[i].permit->access.kind != ACCESS_READ &&
            turns[i].permit->access.operand->memory != CV_GM)
            tiles_overwrite(tiles, core, scalar_event(batch, turns[i])->accesses);
}

#endif
