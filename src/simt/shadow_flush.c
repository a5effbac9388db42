/* Tells the machine of the bytes that a call's threads have reached, as a few strided footprints.
 */
#include "simt/shadow.h"

#include "machine/model.h"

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

static uint64_t digest_runs(const Series *series, uintptr_t first, int64_t count) {
    const Runtime *runtime = series->runtime;
    const Compute *compute = runtime->core->executor.compute;
    uint64_t digest = 0;
    for (int64_t i = 0; i < count; i++) {
        uintptr_t at = first + (uintptr_t)(i * series->pitch_bytes);
        for (int64_t left = series->bytes, piece; left; at += (uintptr_t)piece, left -= piece) {
            const uint8_t *stored = stored_at(runtime->threads->shadow, at, left, &piece);
            digest += compute->digest(stored, piece, (int64_t)at);
        }
    }
    return digest;
}

static void declare_runs(const Series *series, uintptr_t first, int64_t count) {
    cv_ref ref = place_ref(series->runtime, series->buffer, first, CV_UINT8);
    const Buffer *own = core_buffer(core_state(series->runtime->core), ref.buffer);
    if (own->memory == CV_UB &&
        ref.offset_bytes + (count - 1) * series->pitch_bytes + series->bytes > own->bytes)
        ref =
            ref_moved_bytes(whole_memory(series->runtime, CV_UB), own->address + ref.offset_bytes);
    Core *core = series->runtime->core;
    bool digests = core->executor.digesting && own->memory == CV_GM && series->kind == ACCESS_WRITE;
    core_touched(core, *series->site, &ref, series->kind, series->bytes,
                 (Stride){count, series->pitch_bytes},
                 digests ? digest_runs(series, first, count) : 0);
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
    if (chunk->uses[series->kind].site != series->site || chunk->buffer != series->buffer) {
        close_run(series);
        declare(series);
        series->site = chunk->uses[series->kind].site;
        series->buffer = chunk->buffer;
    }
    for (uint64_t left = chunk->uses[series->kind].touched; left;) {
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

/* The chunks of a scatter, their neighbours and their bytes have all left the host's cache. */
static inline __attribute__((always_inline)) void fetch_ahead(Shadow *shadow, const Chunk *chunk) {
    const Chunk *last = shadow->chunks + shadow->count;
    if (last - chunk < 2 * CHUNKS_AHEAD) return;
    fetch_chunk(chunk + 2 * (ptrdiff_t)CHUNKS_AHEAD);
    uintptr_t address = chunk[CHUNKS_AHEAD].address;
    uint16_t before = *bucket_of(shadow, address - CHUNK_BYTES);
    if (before) return __builtin_prefetch(&shadow->chunks[before]);
    for (uint16_t at, i = 0; i < CHUNKS_AHEAD && (at = *bucket_of(shadow, address));
         i++, address += CHUNK_BYTES) {
        fetch_chunk(&shadow->chunks[at]);
        __builtin_prefetch(bytes_at(address));
    }
}

/* Each line of neighbouring chunks is followed from its first, which needs no sorting. */
void shadow_flush(Threads *threads) {
    Shadow *shadow = threads->shadow;
    save_stored(shadow);
    Series series[ACCESS_KINDS];
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        series[kind] = (Series){threads->runtime, kind, .count = 0};
    for (const Chunk *first = shadow->chunks + 1; first <= shadow->chunks + shadow->count;
         first++) {
        fetch_ahead(shadow, first);
        if (neighbour(shadow, first, -1)) continue;
        for (const Chunk *chunk = first; chunk; chunk = neighbour(shadow, chunk, 1))
            for (AccessKind kind = 0; kind < chunk->kinds; kind++)
                if (chunk->uses[kind].touched) add_chunk(&series[kind], chunk);
    }
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        close_run(&series[kind]), declare(&series[kind]);
    forget(shadow);
}
