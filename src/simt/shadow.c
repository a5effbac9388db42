/* The accesses of a call's threads since their last barrier, byte by byte. Two threads race if they
 * meet on a byte in that time and one changes it. At the barrier the bytes go to the machine as a
 * few strided footprints of the call, for the checks against other pipes and cores. */
#include "simt/simt.h"

#include "base/math.h"
#include "base/system.h"
#include "machine/model.h"

enum { CHUNK_BYTES = 64, MOST_CHUNKS = 1 << 15, MOST_SITES = 64 };

typedef struct Chunk {
    uintptr_t address;
    uint64_t inside; /* a bit for each byte: in the buffer, */
    uint64_t touched[ACCESS_KINDS];
    uint64_t passes[ACCESS_KINDS];      /* what an access needs no word with the observers for */
    const cv_site *sites[ACCESS_KINDS]; /* the latest of each kind */
    int32_t buffer;
    uint16_t next; /* in its bucket; chunks are numbered from 1 */
    /* The first thread that read each byte, and the last that wrote it. */
    uint16_t owners[2][CHUNK_BYTES];
    uint16_t updaters[2]; /* the first and the last thread with an atomic update here */
} Chunk;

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
    Doubt doubt;
    uint16_t accesses; /* so that an endless loop can be interrupted */
    int count, site_count;
    cv_site sites[MOST_SITES]; /* of updates, which bring none that lasts */
    uint16_t buckets[MOST_CHUNKS];
    Chunk chunks[MOST_CHUNKS + 1];
};

Shadow *shadow_new(void) { return pages_alloc(sizeof(Shadow)); }
void shadow_free(Shadow *shadow) { pages_free(shadow, sizeof *shadow); }

static uint16_t *bucket_of(Shadow *shadow, uintptr_t address) {
    return &shadow->buckets[address / CHUNK_BYTES % MOST_CHUNKS];
}

static void forget(Shadow *shadow) {
    for (; shadow->count; shadow->count--)
        *bucket_of(shadow, shadow->chunks[shadow->count].address) = 0;
    shadow->site_count = 0;
}

void shadow_begin(Threads *threads) {
    Shadow *shadow = threads->shadow;
    const Core *core = threads->runtime->core;
    forget(shadow);
    shadow->doubt.bytes = 0;
    shadow->constant = (HostRange){0};
    shadow->watches =
        !filter_hides(core->group->machine->config.filter, &(FindingKey){.code = CODE_RACE});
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

/* ---- Telling the machine ---- */

enum { MANY_SERIES = 64, LONGEST_CHANCE_SERIES = 8 };

/* Runs of one length at even steps, and the one that may still grow. */
typedef struct {
    Runtime *runtime;
    AccessKind kind;
    int32_t buffer;
    const cv_site *site;
    uintptr_t first, open;
    int64_t bytes, count, pitch_bytes, open_bytes;
    int declared;
} Series;

static void declare_runs(const Series *series, uintptr_t first, int64_t count) {
    cv_ref ref = place_ref(series->runtime, series->buffer, first, CV_UINT8);
    const Buffer *own = core_buffer(core_state(series->runtime->core), ref.buffer);
    if (own->memory == CV_UB &&
        ref.offset_bytes + (count - 1) * series->pitch_bytes + series->bytes > own->bytes)
        ref =
            ref_moved_bytes(whole_memory(series->runtime, CV_UB), own->address + ref.offset_bytes);
    core_touched(series->runtime->core, *series->site, &ref, series->kind, series->bytes,
                 (Stride){count, series->pitch_bytes});
}

/* Any two runs are evenly spaced. Where there are many short series, they are such chance ones, and
 * the checks keep single runs much more cheaply. */
static void declare(Series *series) {
    if (!series->count) return;
    bool is_chance = series->declared++ >= MANY_SERIES && series->count <= LONGEST_CHANCE_SERIES;
    if (!is_chance) declare_runs(series, series->first, series->count);
    for (int64_t i = 0; is_chance && i < series->count; i++)
        declare_runs(series, series->first + (uintptr_t)(i * series->pitch_bytes), 1);
    series->count = 0;
}

static void close_run(Series *series) {
    if (!series->open_bytes) return;
    int64_t distance = (int64_t)(series->open - series->first);
    if (series->count == 1) series->pitch_bytes = distance;
    if (series->open_bytes != series->bytes || distance <= 0 ||
        distance != series->count * series->pitch_bytes)
        declare(series);
    if (!series->count++) series->first = series->open, series->bytes = series->open_bytes;
    series->open_bytes = 0;
}

static void add_chunk(Series *series, const Chunk *chunk) {
    if (chunk->sites[series->kind] != series->site || chunk->buffer != series->buffer) {
        close_run(series);
        declare(series);
        series->site = chunk->sites[series->kind];
        series->buffer = chunk->buffer;
    }
    for (uint64_t left = chunk->touched[series->kind]; left;) {
        int first = __builtin_ctzll(left);
        int bytes = ~left >> first ? __builtin_ctzll(~left >> first) : CHUNK_BYTES - first;
        left &= ~bits_for(first, bytes);
        if (series->open + (uintptr_t)series->open_bytes != chunk->address + (uintptr_t)first)
            close_run(series);
        if (!series->open_bytes) series->open = chunk->address + (uintptr_t)first;
        series->open_bytes += bytes;
    }
}

static const Chunk *neighbour(Shadow *shadow, const Chunk *chunk, int side) {
    const Chunk *found =
        find(shadow, chunk->address + (uintptr_t)(side * CHUNK_BYTES), side < 0 ? 1ULL << 63 : 1);
    return found && found->buffer == chunk->buffer ? found : NULL;
}

/* Each line of neighbouring chunks is followed from its first, which needs no sorting. */
void shadow_flush(Threads *threads) {
    Shadow *shadow = threads->shadow;
    Series series[ACCESS_KINDS];
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        series[kind] = (Series){threads->runtime, kind, .count = 0};
    for (const Chunk *first = shadow->chunks + 1; first <= shadow->chunks + shadow->count;
         first++) {
        if (neighbour(shadow, first, -1)) continue;
        for (const Chunk *chunk = first; chunk; chunk = neighbour(shadow, chunk, 1))
            for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
                if (chunk->touched[kind]) add_chunk(&series[kind], chunk);
    }
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        close_run(&series[kind]), declare(&series[kind]);
    forget(shadow);
}

/* ---- Races between threads ---- */

static void add_site(Finding *finding, const Core *core, const cv_site *site, uint32_t thread,
                     AccessKind kind, int64_t offset) {
    finding_add_site(finding, *site, core_name(core).chars, CV_PIPE_V, "thread %u %s byte %lld",
                     thread, kind == ACCESS_READ ? "reads" : "writes", (long long)offset);
}

/* The chip runs the lanes of a warp in step, so between those it is only a warning. */
static void report(const Threads *threads, const Doubt *race, AccessKind kind) {
    Core *core = threads->runtime->core;
    uint32_t warp = threads->own / CV_WARP_THREADS;
    bool in_warp = race->other / CV_WARP_THREADS == warp;
    if (in_warp && threads->synced_warps >> warp & 1) return;
    FindingKey key = {CODE_RACE,
                      in_warp ? SEVERITY_WARNING : SEVERITY_ERROR,
                      -2,
                      {*race->site, *race->other_site}};
    if (key.sites[0].line > key.sites[1].line)
        key.sites[0] = key.sites[1], key.sites[1] = *race->site;
    Finding *finding = core_report(core, core->running->step, key);
    if (!finding) return;
    finding->is_in_warp = in_warp;
    const Buffer *buffer = core_buffer(&core->state, race->buffer);
    int64_t offset = (int64_t)(race->address - (uintptr_t)buffer->host);
    text_add(&finding->message, "a %s %s races with another thread's %s",
             kind == ACCESS_READ ? "read of" : "write to", buffer_label(buffer).chars,
             race->other_kind == ACCESS_READ ? "read" : "write");
    add_site(finding, core, race->site, threads->own, kind, offset);
    add_site(finding, core, race->other_site, race->other, race->other_kind, offset);
    text_add(&finding->note, in_warp ? "they are of one warp, which the chip runs in step and "
                                       "cubevec lane after lane, so the results may differ"
                                     : "no barrier of the threads lies between the two");
    text_add(&finding->hint, "give each thread its own elements, use an atomic, or put "
                             "asc_syncthreads (T.sync_threads) between the two");
}

void shadow_settle(Threads *threads) {
    Doubt *doubt = &threads->shadow->doubt;
    if (!doubt->bytes) return;
    if (memcmp(doubt->old, bytes_at(doubt->address), doubt->bytes) != 0)
        report(threads, doubt, ACCESS_WRITE);
    doubt->bytes = 0;
}

static __attribute__((noinline)) void suspect(Threads *threads, const Chunk *chunk, int first,
                                              int bytes, AccessKind kind, const cv_site *site) {
    Doubt found = {.other = threads->own};
    for (int at = first; at < first + bytes && found.other == threads->own; at++) {
        for (AccessKind other = kind == ACCESS_READ ? ACCESS_WRITE : ACCESS_READ;
             other <= ACCESS_WRITE; other++) {
            uint32_t owner = chunk->owners[other][at];
            if (!(chunk->touched[other] >> at & 1) || owner == threads->own) continue;
            found = (Doubt){chunk->address + (uintptr_t)at,
                            (size_t)(first + bytes - at),
                            .site = site,
                            chunk->sites[other],
                            owner,
                            other,
                            chunk->buffer};
        }
    }
    if (found.other == threads->own) return;
    if (kind == ACCESS_READ) return report(threads, &found, kind);
    memcpy(found.old, bytes_at(found.address), found.bytes);
    threads->shadow->doubt = found;
}

/* A plain store against an atomic update. A plain load is how a loop around a CAS begins. */
static __attribute__((noinline)) void check_update(Threads *threads, Chunk *chunk, uint64_t bits,
                                                   AccessKind kind, const cv_site *site) {
    uint16_t own = (uint16_t)threads->own;
    bool is_first = true;
    for (AccessKind other = ACCESS_WRITE; other < ACCESS_KINDS; other++) {
        uint64_t met = chunk->touched[other] & bits;
        is_first &= other == ACCESS_WRITE || !chunk->touched[other];
        if (!met || is_atomic(other) == is_atomic(kind)) continue;
        int at = __builtin_ctzll(met);
        uint16_t owner = is_atomic(other) ? chunk->updaters[chunk->updaters[0] == own]
                                          : chunk->owners[other][at];
        /* Of several updated elements, it is not known which thread had which. */
        bool is_known = !is_atomic(other) || chunk->touched[other] == met;
        if (owner != own && is_known)
            report(threads,
                   &(Doubt){chunk->address + (uintptr_t)at, .site = site, chunk->sites[other],
                            owner, other, chunk->buffer},
                   ACCESS_WRITE);
    }
    if (is_atomic(kind)) chunk->updaters[1] = own;
    if (is_atomic(kind) && is_first) chunk->updaters[0] = own;
}

/* ---- Noting ---- */

/* NULL for bytes that need none. */
static __attribute__((noinline)) Chunk *new_chunk(Threads *threads, uintptr_t address, int bytes,
                                                  AccessKind kind, const cv_site *site) {
    Shadow *shadow = threads->shadow;
    Core *core = threads->runtime->core;
    int32_t number =
        place_find(threads->runtime, *site, address, (size_t)bytes, kind != ACCESS_READ);
    if (!number) return NULL;
    const Buffer *buffer = core_buffer(&core->state, number);
    if (kind != ACCESS_READ) place_need_output(threads->runtime, *site, number);
    if (buffer->constant) {
        shadow->constant = (HostRange){(uintptr_t)buffer->host, (size_t)buffer->bytes};
        return NULL;
    }
    core_poll(core);
    if (buffer->memory == CV_GM) core_settle_atomics(core);
    if (shadow->count == MOST_CHUNKS) shadow_flush(threads);
    Chunk *chunk = &shadow->chunks[++shadow->count];
    memset(chunk, 0, offsetof(Chunk, owners));
    chunk->address = address & -(uintptr_t)CHUNK_BYTES;
    int64_t offset = (int64_t)(chunk->address - (uintptr_t)buffer->host);
    int64_t first = offset < 0 ? -offset : 0;
    chunk->inside =
        bits_for(first, min64(buffer->bytes + buffer->spare_bytes - offset, CHUNK_BYTES) - first);
    chunk->buffer = number;
    chunk->next = *bucket_of(shadow, address);
    *bucket_of(shadow, address) = (uint16_t)shadow->count;
    return chunk;
}

static __attribute__((noinline)) void reach(Threads *threads, Chunk *chunk, uint64_t bits,
                                            AccessKind kind, const cv_site *site) {
    Core *core = threads->runtime->core;
    const Buffer *buffer = core_buffer(&core->state, chunk->buffer);
    ThreadAccess access = {chunk->buffer, kind, (int64_t)(chunk->address - (uintptr_t)buffer->host),
                           chunk->inside, .wanted = bits};
    for (AccessKind store = ACCESS_WRITE; store < ACCESS_KINDS; store++)
        access.written |= chunk->touched[store];
    chunk->passes[kind] = ~core_will_reach(core, *site, &access);
}

/* The bytes are within one chunk. */
static inline __attribute__((always_inline)) void
note(Threads *threads, uintptr_t address, int bytes, AccessKind kind, const cv_site *site) {
    Shadow *shadow = threads->shadow;
    int first = (int)(address % CHUNK_BYTES);
    uint64_t bits = bits_for(first, bytes);
    Chunk *chunk = find(shadow, address - (uintptr_t)first, bits);
    if (!chunk && !(chunk = new_chunk(threads, address, bytes, kind, site))) return;
    if (bits & ~chunk->passes[kind]) reach(threads, chunk, bits, kind, site);
    if (shadow->watches && kind <= ACCESS_WRITE) {
        uint16_t own = (uint16_t)threads->own;
        uint64_t written = chunk->touched[ACCESS_WRITE] & bits;
        uint64_t read = chunk->touched[ACCESS_READ] & bits;
        unsigned others = 0;
        for (int i = 0; i < bytes && written; i++)
            others |= chunk->owners[ACCESS_WRITE][first + i] ^ own;
        for (int i = 0; i < bytes && read && kind == ACCESS_WRITE; i++)
            others |= chunk->owners[ACCESS_READ][first + i] ^ own;
        if (others) suspect(threads, chunk, first, bytes, kind, site);
        if (kind == ACCESS_WRITE || !read)
            for (int i = 0; i < bytes; i++) chunk->owners[kind][first + i] = own;
        else if (read != bits)
            for (int i = first; i < first + bytes; i++)
                if (!(read >> i & 1)) chunk->owners[kind][i] = own;
    }
    if (kind != ACCESS_READ && shadow->watches &&
        (is_atomic(kind) || chunk->touched[ACCESS_ATOMIC_ADD] | chunk->touched[ACCESS_ATOMIC_MAX] |
                                chunk->touched[ACCESS_ATOMIC_MIN]))
        check_update(threads, chunk, bits, kind, site);
    chunk->touched[kind] |= bits;
    chunk->sites[kind] = site;
}

static __attribute__((noinline)) void note_pieces(Threads *threads, uintptr_t address, size_t bytes,
                                                  AccessKind kind, const cv_site *site) {
    for (int64_t piece; bytes; address += (uintptr_t)piece, bytes -= (size_t)piece) {
        piece = min64((int64_t)bytes, CHUNK_BYTES - (int64_t)(address % CHUNK_BYTES));
        note(threads, address, (int)piece, kind, site);
    }
}

static inline __attribute__((always_inline)) void
note_any(Threads *threads, uintptr_t address, size_t bytes, AccessKind kind, const cv_site *site) {
    if (!++threads->shadow->accesses) core_poll(threads->runtime->core);
    /* A copy of a struct announces its store, then its load, and only then makes them. */
    if (kind != ACCESS_READ && threads->shadow->doubt.bytes) shadow_settle(threads);
    switch (address & (bytes - 1) ? 0 : bytes) {
    case 2: return note(threads, address, 2, kind, site);
    case 4: return note(threads, address, 4, kind, site);
    case 8: return note(threads, address, 8, kind, site);
    default: return note_pieces(threads, address, bytes, kind, site);
    }
}

void shadow_read(Threads *threads, uintptr_t address, size_t bytes, const cv_site *site) {
    const HostRange *constant = &threads->shadow->constant;
    if (address - constant->start < constant->bytes &&
        address + bytes - constant->start <= constant->bytes)
        return;
    note_any(threads, address, bytes, ACCESS_READ, site);
}

void shadow_write(Threads *threads, uintptr_t address, size_t bytes, const cv_site *site) {
    note_any(threads, address, bytes, ACCESS_WRITE, site);
}

void shadow_update(Threads *threads, cv_site site, AccessKind kind, uintptr_t address,
                   size_t bytes) {
    Shadow *shadow = threads->shadow;
    shadow_settle(threads);
    if (shadow->site_count == MOST_SITES || shadow->count == MOST_CHUNKS) shadow_flush(threads);
    cv_site *kept = shadow->sites;
    while (kept < shadow->sites + shadow->site_count &&
           (kept->line != site.line || kept->file != site.file))
        kept++;
    shadow->site_count += kept == shadow->sites + shadow->site_count;
    *kept = site;
    note_pieces(threads, address, bytes, kind, kept);
}
