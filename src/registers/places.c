/* Scattered accesses. Each is one entry of the log, with its places beside it: a list of indices,
 * or a bit for each byte. Their runs are found only when something needs them. */
#include "registers/unit.h"

static RegisterAccess run_of(const RegisterAccess *access, int64_t address, int64_t bytes) {
    return (RegisterAccess){
        access->needs,
        (int32_t)address,
        access->number,
        {access->runs.origin, (uint16_t)bytes, .count = 1, .kind = access->runs.kind}};
}

static int runs_of_bits(RegisterAccess *runs, const RegisterAccess *access, const Places *places) {
    int count = 0;
    for (BitRun run = {0}; next_bit_run(places->bits, REGISTER_BYTES, &run);)
        runs[count++] = run_of(access, places->base + run.start, run.end - run.start);
    return count;
}

int places_as_runs(RegisterAccess runs[MOST_RUNS], const RegisterAccess *access,
                   const Places *places) {
    if (!places->count) return runs_of_bits(runs, access, places);
    const uint16_t *indices = places->indices;
    int64_t size = places->size;
    int count = 0;
    for (int64_t first = 0, end; first < places->count; first = end) {
        for (end = first + 1; end < places->count && indices[end] == indices[end - 1] + 1;) end++;
        runs[count++] = run_of(access, places->base + indices[first] * size, (end - first) * size);
    }
    return count;
}

/* is_surely_defined, with the CPU's widest vectors. */
static bool span_is_defined(const RegisterUnit *unit, int64_t start, int64_t end) {
    _Static_assert(TAGS_DEFINED == 0, "all are zeros");
    int64_t first = start / TAG_BLOCK_BYTES, blocks = ceil_div(end, TAG_BLOCK_BYTES) - first;
    return blocks >= 64 ? unit->routines->are_zeros(unit->tags->states + first, blocks)
                        : is_surely_defined(unit, start, end);
}

/* Widens what is known where the two meet, and otherwise replaces it. */
static void note_defined(DefinedSpan *known, DefinedSpan found) {
    if (known->spoilings == found.spoilings && found.start <= known->end &&
        known->start <= found.end) {
        found.start = (int32_t)min64(found.start, known->start);
        found.end = (int32_t)max64(found.end, known->end);
    }
    *known = found;
}

void reach_tags_of_places(RegisterUnit *unit, AccessOrigin *origin, const RegisterAccess *access) {
    const Places *places = places_in(unit->place_rows, access);
    if (span_is_defined(unit, places->start, places->end))
        return note_defined(&origin->defined,
                            (DefinedSpan){places->start, places->end, *unit->tags->spoilings});
    RegisterAccess runs[MOST_RUNS];
    int count = places_as_runs(runs, access, places);
    for (const RegisterAccess *run = runs; run < runs + count; run++)
        if (!is_surely_defined(unit, run->address, access_end(run)))
            reach_tags(unit, origin->buffer, run->runs.kind, run->address, run->runs.bytes, 1, 0);
}

/* ---- The union of an origin's places ---- */

#define FOR_EACH_PLACES(places, unit, origin)                                                      \
    for (const Places *(places) = places_at(unit, (origin)->last_places); places;                  \
         (places) = places_at(unit, (places)->before))

static const Places *places_at(const RegisterUnit *unit, int32_t row_from_one) {
    return row_from_one ? (const Places *)&unit->place_rows[row_from_one - 1] : NULL;
}

/* Each starts at a block of the buffer, which is half a word. */
static void unite_bits(const RegisterUnit *unit, const AccessOrigin *origin, const Stencil *all) {
    typedef uint64_t __attribute__((vector_size(BLOCK_BYTES), may_alias, aligned(4))) Bits;
    uint8_t *bytes = memset(all->words, 0, (size_t)all->word_count * sizeof *all->words);
    int64_t first = origin->address + 64 * all->first_word;
    FOR_EACH_PLACES (places, unit, origin)
        *(Bits *)(bytes + (uint64_t)(places->base - first) / 8) |= *(const Bits *)places->bits;
}

/* Marking a byte is one store, where a bit would wait for its neighbours. */
static void unite_indices(const RegisterUnit *unit, const AccessOrigin *origin,
                          const Stencil *all) {
    int64_t marks_bytes = round_up(64 * all->word_count, REGISTER_BYTES);
    uint8_t *marks = memset((uint8_t *)all->words + marks_bytes / 8, 0, (size_t)marks_bytes);
    int shift = __builtin_ctzll((uint64_t)all->unit_bytes);
    FOR_EACH_PLACES (places, unit, origin) {
        int64_t first = ((places->base - origin->address) >> shift) - 64 * all->first_word;
        const uint16_t *indices = places->indices;
#pragma GCC unroll 8
        for (int64_t i = 0, count = places->count; i < count; i++) marks[first + indices[i]] = 0x80;
    }
    for (int64_t at = 0; at < marks_bytes; at += REGISTER_BYTES)
        unit->routines->signs(all->words + at / 64, marks + at);
}

Stencil places_unite(RegisterUnit *unit, const AccessOrigin *origin, int64_t *start, int64_t *end) {
    const Places *last = places_at(unit, origin->last_places);
    *start = origin->places_start - origin->address;
    *end = origin->places_end - origin->address;
    Stencil all = stencil_over(*start, *end, last->size);
    all.words = (uint64_t *)unit->scratch;
    (last->count ? unite_indices : unite_bits)(unit, origin, &all);
    return all;
}
