/* What shadow.c keeps of the threads' accesses, for shadow_flush.c. */
#ifndef SIMT_SHADOW_H
#define SIMT_SHADOW_H

#include "simt/simt.h"

#include "base/math.h"
#include "base/system.h"

enum { CHUNK_BYTES = 64, MOST_CHUNKS = 1 << 15, BUCKETS = 1 << 18, MOST_SITES = 64 };

/* What one kind of access has done to a chunk. */
typedef struct ChunkUse {
    uint64_t touched;
    uint64_t passes;     /* what an access needs no word with the observers for */
    const cv_site *site; /* the latest */
} ChunkUse;

/* Scattered accesses have a chunk each, so what plain ones need takes two lines of the host's
 * cache, and the rest is not even cleared until it is used. */
typedef struct Chunk {
    _Alignas(64) uintptr_t address;
    uint64_t inside; /* a bit for each byte: in the buffer */
    int32_t buffer;
    uint16_t next;           /* in its bucket; chunks are numbered from 1 */
    bool is_digested;        /* other blocks compare what is stored there */
    uint8_t kinds;           /* the uses below this one are valid */
    uint16_t updaters[2];    /* the first and the last thread with an atomic update here */
    uint16_t sole_owners[2]; /* of all its reads, and of all its writes; or SEVERAL_OWNERS */
    ChunkUse uses[ACCESS_KINDS];
} Chunk;

enum { SEVERAL_OWNERS = UINT16_MAX };

/* A store that races, unless it turns out to leave the bytes as they were. */
typedef struct Doubt {
    uintptr_t address;
    size_t bytes;
    uint8_t old[CHUNK_BYTES];
    const cv_site *site, *other_site;
    uint32_t other;
    AccessKind other_kind;
    int32_t buffer;
} Doubt;

struct Shadow {
    bool watches;       /* for races */
    HostRange constant; /* the input that was last read, which needs no shadow */
    VEC(Doubt) doubts;  /* of the latest store, one for each chunk */
    HostRange unsaved;  /* the latest store to GM, which `stored` does not have yet */
    int count, site_count;
    cv_site sites[MOST_SITES]; /* of updates, which bring none that lasts */
    uint16_t buckets[BUCKETS];
    Chunk chunks[MOST_CHUNKS + 1];
    /* For chunks with several: the first thread that read each byte, and the last that wrote it. */
    uint16_t owners[MOST_CHUNKS + 1][2][CHUNK_BYTES];
    /* What they stored to GM. By the barrier a racing block may have put its own values there, and
     * the two would then seem to have stored the same. */
    uint8_t stored[MOST_CHUNKS + 1][CHUNK_BYTES];
};

static inline uint16_t *bucket_of(Shadow *shadow, uintptr_t address) {
    return &shadow->buckets[address / CHUNK_BYTES % BUCKETS];
}

static inline void forget(Shadow *shadow) {
    if (shadow->count > BUCKETS / 64)
        memset(shadow->buckets, shadow->count = 0, sizeof shadow->buckets);
    for (; shadow->count; shadow->count--)
        *bucket_of(shadow, shadow->chunks[shadow->count].address) = 0;
    shadow->site_count = 0;
}

/* Two tensors may share 64 bytes, and then have a chunk each. `bits` are some that it must hold. */
static inline Chunk *find(Shadow *shadow, uintptr_t address, uint64_t bits) {
    for (uint16_t at = *bucket_of(shadow, address); at; at = shadow->chunks[at].next)
        if (shadow->chunks[at].address == address && !(bits & ~shadow->chunks[at].inside))
            return &shadow->chunks[at];
    return NULL;
}

static inline uint64_t bits_for(int64_t first, int64_t bytes) {
    return UINT64_MAX >> (CHUNK_BYTES - bytes) << first;
}

/* Where `stored` has the first of these bytes, and how many of them are in that chunk. */
static inline uint8_t *stored_at(Shadow *shadow, uintptr_t address, int64_t bytes, int64_t *piece) {
    int64_t first = (int64_t)(address % CHUNK_BYTES);
    *piece = min64(bytes, CHUNK_BYTES - first);
    const Chunk *chunk = find(shadow, address - (uintptr_t)first, bits_for(first, *piece));
    return chunk ? shadow->stored[chunk - shadow->chunks] + first : NULL;
}

static inline void save_stored(Shadow *shadow) {
    HostRange *left = &shadow->unsaved;
    for (int64_t piece; left->bytes; left->start += (size_t)piece, left->bytes -= (size_t)piece) {
        uint8_t *to = stored_at(shadow, left->start, (int64_t)left->bytes, &piece);
        if (to) copy_racing(to, bytes_at(left->start), (size_t)piece);
    }
}

enum { CHUNKS_AHEAD = 4 };

/* GCC drops a call that only prefetches, unless it is inlined first. */
static inline __attribute__((always_inline)) void fetch_chunk(const Chunk *chunk) {
    __builtin_prefetch(chunk);
    __builtin_prefetch((const char *)chunk + 64);
}

#endif
