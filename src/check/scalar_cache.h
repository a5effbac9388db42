/* What the files of the scalar-cache check share:
 *
 *   scalar_cache.c          checks one access, and has the words
 *   scalar_cache_batches.c  takes a batch of scalar accesses, as far as they meet nothing
 *   scalar_cache_groups.c   compares the groups' dirty lines
 */
#ifndef CHECK_SCALAR_CACHE_H
#define CHECK_SCALAR_CACHE_H

#include "base/math.h"
#include "machine/scalar.h"

#include <stdlib.h>

enum {
    LINE_BYTES = 64,
    CACHE_LINES = 256,
    PLACES_APART = 37 /* of the first lines of two tensors */
};

enum { TENSOR_CLASSES = 16 };

/* One core's stores to a line. Lines are counted from the start of their tensor. */
typedef struct Stores {
    int64_t line;
    int32_t buffer;
    uint32_t number; /* on pipe S */
    uint64_t bytes;  /* a bit for each */
    cv_site site;    /* of the latest */
    Origin origin;
    bool is_dirty;
    bool may_clash; /* in a list: another block may have the line too */
} Stores;

typedef struct CacheLine {
    Stores stores;
    uint64_t loaded;                               /* the bytes that `values` has */
    uint8_t values[LINE_BYTES + sizeof(uint64_t)]; /* which are read by the word */
    cv_site first_use, overtaken_at;               /* the second is a pipe's store since then */
    int overtaking_core;
    cv_pipe overtaking_pipe;
} CacheLine;

/* Empty if both are 0. */
typedef struct ByteRange {
    int64_t start, end;
} ByteRange;

typedef struct Caches {
    uint64_t buffers; /* a bit, modulo 64, for each that has had a line here */
    ByteRange stored[GROUP_CORES][TENSOR_CLASSES]; /* by each core, in the tensors of each class */
    CacheLine lines[GROUP_CORES][CACHE_LINES];
} Caches;

typedef VEC(Stores) StoresList;

/* All that a core has stored to a line from one line of the source, and has since cleaned. */
typedef struct CleanedBytes {
    uint64_t key; /* 0 for none */
    uint64_t bytes;
} CleanedBytes;

/* The lines that a block has had dirty in this phase. */
typedef struct Posted {
    StoresList list;
    CleanedBytes *cleaned; /* by a hash of their keys; each has one entry in the list */
    size_t mask, keys;
} Posted;

typedef struct CacheLaunch {
    StoresList dirty; /* at the end of the latest phase, in order */
    Posted posted[];  /* by block */
} CacheLaunch;

void cache_report_sharing(Machine *machine, Findings *findings, const Stores *a, const Stores *b);
int stores_by_line(const void *left, const void *right);
void cache_check_accesses(Core *core, int slot, const Event *event);

void cache_took_scalars(Core *core, int slot, const ScalarBatch *batch);

/* The first is for a dirty line that is cleaned, and gives false if there is no memory. */
bool cache_post(Group *group, int slot, const Stores *own);
void cache_group_rests(Group *group, int slot);
void cache_phase_ends(Machine *machine, int slot);
void posted_free(Posted *posted);

static inline CacheLine *line_for(Caches *caches, int core, int32_t buffer, int64_t line) {
    return &caches->lines[core][(uint64_t)(line + (int64_t)buffer * PLACES_APART) % CACHE_LINES];
}

static inline void clean(Core *core, int slot, CacheLine *line) {
    if (line->stores.is_dirty && !cache_post(core->group, slot, &line->stores))
        core_out_of_memory(core);
    line->stores.is_dirty = false;
    line->loaded = 0;
    line->overtaken_at.file = NULL;
}

static inline Caches *own_caches(Core *core, int slot) {
    void **own = &core->group->observed[slot];
    if (!*own && !(*own = calloc(1, sizeof(Caches)))) core_out_of_memory(core);
    return *own;
}

/* Of bytes that go through the core's cache. */
static inline void note_range(Caches *caches, const Core *core, int32_t buffer, ByteRange bytes,
                              bool writes) {
    caches->buffers |= 1ULL << (unsigned)buffer % 64;
    ByteRange *stored = &caches->stored[core->index][(unsigned)buffer % TENSOR_CLASSES];
    if (writes)
        *stored = (ByteRange){stored->end ? min64(stored->start, bytes.start) : bytes.start,
                              max64(stored->end, bytes.end)};
}

static inline void bring_in(Core *core, int slot, CacheLine *line, int32_t buffer, int64_t number) {
    clean(core, slot, line);
    line->stores.buffer = buffer;
    line->stores.line = number;
    line->stores.bytes = 0;
}

#endif
