/* The accesses of a call's threads since their last barrier, byte by byte. Two threads race if they
 * meet on a byte in that time and one changes it. At the barrier the bytes go to the machine as a
 * few strided footprints of the call, for the checks against other pipes and cores. */
#include "simt/shadow.h"

#include "base/math.h"
#include "base/system.h"
#include "machine/model.h"

Shadow *shadow_new(void) { return pages_alloc(sizeof(Shadow)); }

void shadow_free(Shadow *shadow) {
    if (shadow) VEC_FREE(&shadow->doubts);
    pages_free(shadow, sizeof *shadow);
}

void shadow_begin(Threads *threads) {
    Shadow *shadow = threads->shadow;
    const Core *core = threads->runtime->core;
    forget(shadow);
    shadow->doubts.count = shadow->unsaved.bytes = 0;
    shadow->constant = (HostRange){0};
    shadow->watches =
        !filter_hides(core->group->machine->config.filter, &(FindingKey){.code = CODE_RACE});
}

/* ---- Races between threads ---- */

static inline uint16_t *owners_of(Shadow *shadow, const Chunk *chunk, AccessKind kind) {
    return shadow->owners[chunk - shadow->chunks][kind];
}

static inline uint16_t owner_of(Shadow *shadow, const Chunk *chunk, AccessKind kind, int at) {
    uint16_t sole = chunk->sole_owners[kind];
    return sole == SEVERAL_OWNERS ? owners_of(shadow, chunk, kind)[at] : sole;
}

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
    Shadow *shadow = threads->shadow;
    save_stored(shadow);
    for (size_t i = 0; i < shadow->doubts.count; i++) {
        const Doubt *doubt = &shadow->doubts.items[i];
        if (memcmp(doubt->old, bytes_at(doubt->address), doubt->bytes) == 0) continue;
        report(threads, doubt, ACCESS_WRITE);
        break;
    }
    shadow->doubts.count = 0;
}

static __attribute__((noinline)) void suspect(Threads *threads, const Chunk *chunk, int first,
                                              int bytes, AccessKind kind, const cv_site *site) {
    Doubt found = {.other = threads->own};
    for (int at = first; at < first + bytes && found.other == threads->own; at++) {
        for (AccessKind other = kind == ACCESS_READ ? ACCESS_WRITE : ACCESS_READ;
             other <= ACCESS_WRITE; other++) {
            uint32_t owner = owner_of(threads->shadow, chunk, other, at);
            if (!(chunk->uses[other].touched >> at & 1) || owner == threads->own) continue;
            found = (Doubt){chunk->address + (uintptr_t)at,
                            (size_t)(first + bytes - at),
                            .site = site,
                            chunk->uses[other].site,
                            owner,
                            other,
                            chunk->buffer};
        }
    }
    if (found.other == threads->own) return;
    if (kind == ACCESS_READ) return report(threads, &found, kind);
    memcpy(found.old, bytes_at(found.address), found.bytes);
    Doubt *added = VEC_PUSH(&threads->shadow->doubts);
    if (!added) core_out_of_memory(threads->runtime->core);
    *added = found;
}

/* A plain store against an atomic update. A plain load is how a loop around a CAS begins. */
static __attribute__((noinline)) void check_update(Threads *threads, Chunk *chunk, uint64_t bits,
                                                   AccessKind kind, const cv_site *site) {
    uint16_t own = (uint16_t)threads->own;
    bool is_first = true;
    for (AccessKind other = ACCESS_WRITE; other < ACCESS_KINDS; other++) {
        uint64_t met = chunk->uses[other].touched & bits;
        is_first &= other == ACCESS_WRITE || !chunk->uses[other].touched;
        if (!met || is_atomic(other) == is_atomic(kind)) continue;
        int at = __builtin_ctzll(met);
        uint16_t owner = is_atomic(other) ? chunk->updaters[chunk->updaters[0] == own]
                                          : owner_of(threads->shadow, chunk, other, at);
        /* Of several updated elements, it is not known which thread had which. */
        bool is_known = !is_atomic(other) || chunk->uses[other].touched == met;
        if (owner != own && is_known)
            report(threads,
                   &(Doubt){chunk->address + (uintptr_t)at, .site = site, chunk->uses[other].site,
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
    __builtin_prefetch(bytes_at(address)); /* the thread is about to go there */
    int32_t number =
        place_find(threads->runtime, *site, address, (size_t)bytes, kind != ACCESS_READ);
    if (!number) return NULL;
    const Buffer *buffer = core_buffer(&core->state, number);
    if (buffer->constant && kind == ACCESS_READ) {
        shadow->constant = (HostRange){(uintptr_t)buffer->host, (size_t)buffer->bytes};
        return NULL;
    }
    core_poll(core);
    if (buffer->memory == CV_GM) core_settle_atomics(core);
    if (shadow->count == MOST_CHUNKS) shadow_flush(threads);
    Chunk *chunk = &shadow->chunks[++shadow->count];
    if (shadow->count + CHUNKS_AHEAD <= MOST_CHUNKS) fetch_chunk(chunk + CHUNKS_AHEAD);
    chunk->kinds = ACCESS_WRITE + 1;
    chunk->sole_owners[ACCESS_READ] = chunk->sole_owners[ACCESS_WRITE] = 0;
    chunk->uses[ACCESS_READ] = chunk->uses[ACCESS_WRITE] = (ChunkUse){0};
    chunk->address = address & -(uintptr_t)CHUNK_BYTES;
    int64_t offset = (int64_t)(chunk->address - (uintptr_t)buffer->host);
    int64_t first = offset < 0 ? -offset : 0;
    chunk->inside =
        bits_for(first, min64(buffer->bytes + buffer->spare_bytes - offset, CHUNK_BYTES) - first);
    chunk->buffer = number;
    chunk->is_digested = buffer->memory == CV_GM && core->executor.digesting;
    chunk->next = *bucket_of(shadow, address);
    *bucket_of(shadow, address) = (uint16_t)shadow->count;
    return chunk;
}

static __attribute__((noinline)) void reach(Threads *threads, Chunk *chunk, uint64_t bits,
                                            AccessKind kind, const cv_site *site) {
    Core *core = threads->runtime->core;
    const Buffer *buffer = core_buffer(&core->state, chunk->buffer);
    if (kind != ACCESS_READ) place_will_store(threads->runtime, *site, chunk->buffer);
    ThreadAccess access = {chunk->buffer, kind, (int64_t)(chunk->address - (uintptr_t)buffer->host),
                           chunk->inside, .wanted = bits};
    for (AccessKind store = ACCESS_WRITE; store < chunk->kinds; store++)
        access.written |= chunk->uses[store].touched;
    chunk->uses[kind].passes = chunk->inside & ~core_will_reach(core, *site, &access);
}

/* It may be wrong only in giving true. */
static inline __attribute__((always_inline)) bool has_other_owner(Shadow *shadow,
                                                                  const Chunk *chunk,
                                                                  AccessKind kind, int first,
                                                                  int bytes, uint16_t own) {
    if (!(chunk->uses[kind].touched & bits_for(first, bytes))) return false;
    if (chunk->sole_owners[kind] != SEVERAL_OWNERS) return chunk->sole_owners[kind] != own;
    unsigned others = 0;
    for (int i = 0; i < bytes; i++) others |= owners_of(shadow, chunk, kind)[first + i] ^ own;
    return others;
}

static inline __attribute__((always_inline)) void
note_owner(Shadow *shadow, Chunk *chunk, AccessKind kind, int first, int bytes, uint16_t own) {
    uint16_t *owners = owners_of(shadow, chunk, kind), sole = chunk->sole_owners[kind];
    if (sole != SEVERAL_OWNERS) {
        if (!chunk->uses[kind].touched || sole == own)
            return (void)(chunk->sole_owners[kind] = own);
        for (int i = 0; i < CHUNK_BYTES; i++) owners[i] = sole;
        chunk->sole_owners[kind] = SEVERAL_OWNERS;
    }
    uint64_t bits = bits_for(first, bytes),
             kept = kind == ACCESS_READ ? chunk->uses[kind].touched & bits : 0;
    if (!kept)
        for (int i = 0; i < bytes; i++) owners[first + i] = own;
    else if (kept != bits)
        for (int i = first; i < first + bytes; i++)
            if (!(kept >> i & 1)) owners[i] = own;
}

/* The bytes are within one chunk. */
static inline __attribute__((always_inline)) void
note(Threads *threads, uintptr_t address, int bytes, AccessKind kind, const cv_site *site) {
    Shadow *shadow = threads->shadow;
    int first = (int)(address % CHUNK_BYTES);
    uint64_t bits = bits_for(first, bytes);
    Chunk *chunk = find(shadow, address - (uintptr_t)first, bits);
    if (!chunk && !(chunk = new_chunk(threads, address, bytes, kind, site))) return;
    if (is_atomic(kind) && chunk->kinds < ACCESS_KINDS) {
        for (; chunk->kinds < ACCESS_KINDS; chunk->kinds++)
            chunk->uses[chunk->kinds] = (ChunkUse){0};
        chunk->updaters[0] = chunk->updaters[1] = 0;
    }
    if (bits & ~chunk->uses[kind].passes) reach(threads, chunk, bits, kind, site);
    if (shadow->watches && kind <= ACCESS_WRITE) {
        uint16_t own = (uint16_t)threads->own;
        if (has_other_owner(shadow, chunk, ACCESS_WRITE, first, bytes, own) ||
            (kind == ACCESS_WRITE &&
             has_other_owner(shadow, chunk, ACCESS_READ, first, bytes, own)))
            suspect(threads, chunk, first, bytes, kind, site);
        note_owner(shadow, chunk, kind, first, bytes, own);
    }
    if (kind != ACCESS_READ && shadow->watches && chunk->kinds == ACCESS_KINDS)
        check_update(threads, chunk, bits, kind, site);
    if (kind == ACCESS_WRITE && chunk->is_digested) {
        if (!shadow->unsaved.bytes) shadow->unsaved.start = address;
        shadow->unsaved.bytes = address + (size_t)bytes - shadow->unsaved.start;
    }
    chunk->uses[kind].touched |= bits;
    chunk->uses[kind].site = site;
}

static __attribute__((noinline)) void note_pieces(Threads *threads, uintptr_t address, size_t bytes,
                                                  AccessKind kind, const cv_site *site) {
    for (int64_t piece; bytes; address += (uintptr_t)piece, bytes -= (size_t)piece) {
        piece = min64((int64_t)bytes, CHUNK_BYTES - (int64_t)(address % CHUNK_BYTES));
        note(threads, address, (int)piece, kind, site);
    }
}

void shadow_note(Threads *threads, uintptr_t address, size_t bytes, AccessKind kind,
                 const cv_site *site) {
    Shadow *shadow = threads->shadow;
    if (kind != ACCESS_READ && shadow->doubts.count | shadow->unsaved.bytes) shadow_settle(threads);
    switch (address & (bytes - 1) ? 0 : bytes) {
    case 2: return note(threads, address, 2, kind, site);
    case 4: return note(threads, address, 4, kind, site);
    case 8: return note(threads, address, 8, kind, site);
    default: return note_pieces(threads, address, bytes, kind, site);
    }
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
