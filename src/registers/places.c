/* Scattered accesses. Each is one entry of the log, with its places beside it: a list of indices,
 * or a bit for each byte. Their runs are found only when something needs them. */
#include "registers/unit.h"

enum { BITS_WORDS = REGISTER_BYTES / 32, HEAD_WORDS = sizeof(Places) / sizeof(uint32_t) };

static RegisterAccess run_of(const RegisterAccess *access, int64_t address, int64_t bytes) {
    return (RegisterAccess){access->needs,
                            (int32_t)address,
                            access->number,
                            {access->runs.origin, (uint16_t)bytes, 0, 1, access->runs.kind}};
}

static int runs_of_bits(RegisterAccess *runs, const RegisterAccess *access, const Places *places) {
    uint64_t bits[MASK_WORDS];
    memcpy(bits, places->words, sizeof bits);
    int count = 0;
    for (int64_t at = next_bit(bits, 0, REGISTER_BYTES, true); at < REGISTER_BYTES;) {
        int64_t end = next_bit(bits, at, REGISTER_BYTES, false);
        runs[count++] = run_of(access, places->base + at, end - at);
        at = next_bit(bits, end, REGISTER_BYTES, true);
    }
    return count;
}

int places_as_runs(RegisterAccess runs[MOST_RUNS], const RegisterAccess *access,
                   const Places *places) {
    if (!places->count) return runs_of_bits(runs, access, places);
    const uint32_t *indices = places->words;
    int64_t size = places->size;
    int count = 0;
    for (int64_t first = 0, end; first < places->count; first = end) {
        for (end = first + 1; end < places->count && indices[end] == indices[end - 1] + 1;) end++;
        runs[count++] = run_of(access, places->base + indices[first] * size, (end - first) * size);
    }
    return count;
}

RARE static void reach_tags_of(RegisterUnit *unit, const AccessOrigin *origin,
                               const RegisterAccess *access, const Places *places) {
    RegisterAccess runs[MOST_RUNS];
    int count = places_as_runs(runs, access, places);
    for (const RegisterAccess *run = runs; run < runs + count; run++)
        if (!is_surely_defined(unit, run->address, access_end(run)))
            reach_tags(unit, origin->buffer, run->runs.kind, run->address, run->runs.bytes, 1, 0);
}

/* is_surely_defined, with the CPU's widest vectors. */
static bool span_is_defined(const RegisterUnit *unit, int64_t start, int64_t end) {
    _Static_assert(TAGS_DEFINED == 0, "all are zeros");
    int64_t first = start / TAG_BLOCK_BYTES, blocks = ceil_div(end, TAG_BLOCK_BYTES) - first;
    return unit->tags && blocks >= 64
               ? unit->routines->are_zeros(unit->tags->states + first, blocks)
               : is_surely_defined(unit, start, end);
}

void reach_places(RegisterUnit *unit, const UbReach *reach) {
    Places *places = next_places(unit);
    places->before = reach->origin->last_scattered;
    log_runs(unit, reach, unit->place_word_count, 0, 0, 0);
    reach->origin->last_scattered = (int32_t)(unit->log_end - unit->log);
    /* The hash takes four words at a time. */
    uint32_t words = HEAD_WORDS + (places->count ? (uint32_t)places->count : BITS_WORDS);
    for (; words % 4; words++) places->words[words - HEAD_WORDS] = 0;
    unit->place_word_count += words;
    if (reach->write) unit->ub->stale_bytes = max64(unit->ub->stale_bytes, places->end);
    if (!span_is_defined(unit, places->start, places->end))
        reach_tags_of(unit, reach->origin, unit->log_end - 1, places);
}

/* ---- The union of an origin's places ---- */

#define FOR_EACH_PLACES(places, unit, origin)                                                      \
    for (const Places *(places) = places_at(unit, (origin)->last_scattered); places;               \
         (places) = places_at(unit, (places)->before))

static const Places *places_at(const RegisterUnit *unit, int32_t entry_from_one) {
    return entry_from_one ? places_in(unit->place_words, &unit->log[entry_from_one - 1]) : NULL;
}

/* Each starts at a block of the buffer. */
static void unite_bits(const RegisterUnit *unit, const AccessOrigin *origin, const Stencil *all) {
    typedef uint32_t __attribute__((may_alias)) Word;
    memset(all->words, 0, (size_t)all->word_count * sizeof *all->words);
    FOR_EACH_PLACES (places, unit, origin) {
        Word *words =
            (Word *)all->words + ((places->base - origin->address) / 32 - 2 * all->first_word);
        for (int i = 0; i < BITS_WORDS; i++) words[i] |= places->words[i];
    }
}

/* Marking a byte is one store, where a bit would wait for its neighbours. */
static void unite_indices(const RegisterUnit *unit, const AccessOrigin *origin,
                          const Stencil *all) {
    int64_t marks_bytes = round_up(64 * all->word_count, REGISTER_BYTES);
    uint8_t *marks = memset((uint8_t *)all->words + marks_bytes / 8, 0, (size_t)marks_bytes);
    int shift = __builtin_ctzll((uint64_t)all->unit_bytes);
    FOR_EACH_PLACES (places, unit, origin) {
        int64_t first = ((places->base - origin->address) >> shift) - 64 * all->first_word;
        const uint32_t *indices = places->words;
#pragma GCC unroll 8
        for (int64_t i = 0, count = places->count; i < count; i++) marks[first + indices[i]] = 0x80;
    }
    for (int64_t at = 0; at < marks_bytes; at += REGISTER_BYTES)
        unit->routines->signs(all->words + at / 64, marks + at);
}

Stencil places_unite(RegisterUnit *unit, const AccessOrigin *origin, int64_t *start, int64_t *end) {
    const Places *last = places_at(unit, origin->last_scattered);
    *start = INT64_MAX, *end = 0;
    FOR_EACH_PLACES (places, unit, origin) {
        *start = min64(*start, places->start - origin->address);
        *end = max64(*end, places->end - origin->address);
    }
    Stencil all = stencil_over(*start, *end, last->size);
    all.words = (uint64_t *)unit->scratch;
    (last->count ? unite_indices : unite_bits)(unit, origin, &all);
    return all;
}
