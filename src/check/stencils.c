#include "check/stencils.h"

void stencils_free(Stencils *stencils) {
    for (int i = 0; i < MOST_STENCILS; i++) VEC_FREE(&stencils->items[i].room);
}

static void drop(Stencils *stencils, int place) {
    if (place == --stencils->count) return;
    KeptStencil dropped = stencils->items[place];
    stencils->items[place] = stencils->items[stencils->count];
    stencils->items[stencils->count] = dropped;
}

/* Gives whether any is left. */
static bool subtract(const Stencil *older, const Stencil *newer) {
    int64_t shift = older->first_word - newer->first_word;
    int64_t end = min64(older->word_count, newer->word_count - shift);
    uint64_t *restrict words = older->words;
    const uint64_t *restrict taken = newer->words;
    for (int64_t i = max64(0, -shift); i < end; i++) words[i] &= ~taken[i + shift];
    uint64_t any = 0;
    for (int64_t i = 0, count = older->word_count; i < count; i++) any |= words[i];
    return any;
}

void stencils_replace(Stencils *stencils, int64_t host, const Stencil *newer) {
    for (int i = stencils->count; i--;) {
        const KeptStencil *older = &stencils->items[i];
        if (older->host == host && older->stencil.unit_bytes == newer->unit_bytes &&
            !subtract(&older->stencil, newer))
            drop(stencils, i);
    }
}

bool stencils_add(Stencils *stencils, const Record *span, int64_t host, const Stencil *stencil) {
    KeptStencil *kept = &stencils->items[stencils->count];
    kept->room.count = 0;
    uint64_t *words = VEC_GROW(&kept->room, (size_t)stencil->word_count);
    if (!words) return false;
    kept->span = *span;
    kept->host = host;
    kept->stencil = *stencil;
    kept->stencil.words = memcpy(words, stencil->words, kept->room.count * sizeof *words);
    stencils->count++;
    stencils->latest = span->number;
    return true;
}

static bool add_runs(const KeptStencil *kept, Records *into) {
    for (StencilRun run = {0}; stencil_next(&kept->stencil, &run);) {
        Record *record = VEC_PUSH(into);
        if (!record) return false;
        *record = kept->span;
        footprint_init(&record->bytes, kept->host + run.start, run.bytes);
    }
    return true;
}

bool stencils_take(Stencils *stencils, const Footprint *bytes, uint32_t known, Records *into) {
    for (int i = stencils->count; i--;) {
        const KeptStencil *kept = &stencils->items[i];
        if (bytes &&
            (kept->span.number <= known || !stencil_meets(&kept->stencil, kept->host, bytes)))
            continue;
        if (!add_runs(kept, into)) return false;
        drop(stencils, i);
    }
    return true;
}
