/* Finds the origins whose runs form no series, as when a mask that depends on the data has cut each
 * load elsewhere, and makes a stencil of each. */
#include "registers/unit.h"

enum { MOST_BREAKS = 16 };

/* Of one origin's entries so far. */
typedef struct Pace {
    int32_t address; /* of the latest */
    uint32_t shape;  /* its bytes, and how far it is from the one before */
    uint32_t breaks; /* those whose shape differs from that of the one before */
    uint32_t latest; /* its place in the log, from 1 */
} Pace;

typedef struct LogSurvey {
    Pace paces[MOST_LOGGED];
    uint16_t before[MOST_LOGGED]; /* for each entry, its origin's `latest` until then */
    uint64_t words[];             /* of a stencil */
} LogSurvey;
_Static_assert(sizeof(LogSurvey) <= MATMUL_SCRATCH_BYTES / 2,
               "a stencil of all of UB fits after it");

static void take_survey(const RegisterUnit *unit, LogSurvey *restrict survey) {
    memset(survey->paces, 0, unit->origin_count * sizeof(Pace));
    uint32_t place = 0;
    for (const RegisterAccess *at = unit->log, *end = unit->log_end; at < end; at++, place++) {
        if (!at->runs.count) continue;
        Pace *pace = &survey->paces[at->runs.origin];
        uint32_t shape = (uint32_t)(at->address - pace->address) * 1024 + at->runs.bytes;
        survey->before[place] = (uint16_t)pace->latest;
        *pace = (Pace){at->address, shape, pace->breaks + (shape != pace->shape), place + 1};
    }
}

static inline void set_bits(uint64_t *words, uint64_t start, uint64_t end) {
    uint64_t bits = UINT64_MAX << start % 64, *last = &words[(end - 1) / 64];
    for (words += start / 64; words < last; bits = UINT64_MAX) *words++ |= bits;
    *last |= bits & UINT64_MAX >> (63 - (end - 1) % 64);
}

/* False if an entry is strided, of another kind or outside the buffer. */
static bool declare_origin(RegisterUnit *unit, const AccessOrigin *origin, LogSurvey *survey,
                           uint32_t latest) {
    int64_t start = INT64_MAX, end = 0, buffer_bytes = origin->bytes, base = origin->address;
    uint8_t kind = unit->log[latest - 1].runs.kind;
    memset(survey->words, 0, (size_t)ceil_div(buffer_bytes, 64) * sizeof *survey->words);
    for (uint32_t place = latest; place; place = survey->before[place - 1]) {
        const RegisterAccess *at = &unit->log[place - 1];
        int64_t first = at->address - base, past = first + at->runs.bytes;
        if (at->runs.count > 1 || at->runs.kind != kind || first < 0 || past > buffer_bytes)
            return false;
        set_bits(survey->words, (uint64_t)first, (uint64_t)past);
        start = min64(start, first), end = max64(end, past);
    }
    Stencil stencil = stencil_over(start, end, 1);
    stencil.words = survey->words + stencil.first_word;
    registers_declare_stencil(unit, origin, kind == LOGGED_STORE, start, end, &stencil);
    return true;
}

bool declare_irregular(RegisterUnit *unit) {
    if ((unit->log_end - unit->log) - (int64_t)unit->origin_count < MOST_BREAKS) return false;
    LogSurvey *survey = (LogSurvey *)unit->scratch;
    take_survey(unit, survey);
    bool any = false;
    for (uint32_t i = 0; i < unit->origin_count; i++) {
        const Pace *pace = &survey->paces[i];
        if (pace->breaks > MOST_BREAKS &&
            declare_origin(unit, &unit->origins[i], survey, pace->latest))
            any = unit->origins[i].is_stencilled = true;
    }
    return any;
}
