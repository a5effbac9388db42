/* Finds the origins whose runs form no series, as when a mask that depends on the data has cut each
 * load elsewhere, and makes a stencil of each. */
#include "registers/unit.h"

enum { MOST_BREAKS = 16 };

typedef struct Survey {
    int32_t start, end; /* of all its runs */
    int32_t last, step; /* the latest address, and how far that was from the one before */
    uint16_t bytes;     /* of the latest */
    uint16_t breaks;    /* runs that differ from the one before in either */
    bool is_mixed;      /* it has strided entries, or both loads and stores */
    uint8_t kind;
} Survey;

static void survey(const RegisterUnit *unit, Survey *surveys) {
    for (uint32_t i = 0; i < unit->origin_count; i++) surveys[i] = (Survey){.start = INT32_MAX};
    for (const RegisterAccess *at = unit->log; at < unit->log_end; at++) {
        if (!at->runs.count) continue;
        Survey *own = &surveys[at->runs.origin];
        int32_t step = at->address - own->last;
        own->breaks += (step != own->step) | (at->runs.bytes != own->bytes);
        own->is_mixed |= (at->runs.count > 1) | (own->end && own->kind != at->runs.kind);
        own->start = (int32_t)min64(own->start, at->address);
        own->end = (int32_t)max64(own->end, at->address + at->runs.bytes);
        own->last = at->address, own->step = step;
        own->bytes = at->runs.bytes, own->kind = at->runs.kind;
    }
}

static void set_bits(uint64_t *words, uint64_t start, uint64_t end) {
    uint64_t bits = UINT64_MAX << start % 64, *last = &words[(end - 1) / 64];
    for (words += start / 64; words < last; bits = UINT64_MAX) *words++ |= bits;
    *last |= bits & UINT64_MAX >> (63 - (end - 1) % 64);
}

static void declare_origin(RegisterUnit *unit, AccessOrigin *origin, const Survey *own) {
    int64_t start = own->start - origin->address, end = own->end - origin->address;
    Stencil stencil = stencil_over(start, end, 1);
    stencil.words = memset(unit->scratch, 0, (size_t)stencil.word_count * sizeof(uint64_t));
    int64_t first = origin->address + 64 * stencil.first_word;
    uint16_t number = origin->runs.origin;
    for (const RegisterAccess *at = unit->log; at < unit->log_end; at++)
        if (at->runs.origin == number && at->runs.count)
            set_bits(stencil.words, (uint64_t)(at->address - first),
                     (uint64_t)(at->address - first) + at->runs.bytes);
    origin->is_stencilled = true;
    registers_declare_stencil(unit, origin, own->kind == LOGGED_STORE, start, end, &stencil);
}

bool declare_irregular(RegisterUnit *unit) {
    if ((unit->log_end - unit->log) - (int64_t)unit->origin_count < MOST_BREAKS) return false;
    /* A stencil of all of UB fits before them. */
    Survey *surveys = (Survey *)(unit->scratch + MATMUL_SCRATCH_BYTES / 2);
    _Static_assert(MOST_LOGGED * sizeof(Survey) <= MATMUL_SCRATCH_BYTES / 2, "they fit");
    survey(unit, surveys);
    bool any = false;
    for (uint32_t i = 0; i < unit->origin_count; i++) {
        AccessOrigin *origin = &unit->origins[i];
        const Survey *own = &surveys[i];
        if (own->breaks <= MOST_BREAKS || own->is_mixed || own->start < origin->address ||
            own->end > origin->address + origin->bytes)
            continue;
        declare_origin(unit, origin, own);
        any = true;
    }
    return any;
}
