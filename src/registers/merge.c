/* From outside, a vector function is one instruction, so the log of its accesses is merged into a
 * few exact footprints before the machine sees them. Kernels make the same calls again and again,
 * so the footprints are kept under a hash of the log. */
#include "registers/unit.h"

/* The accesses of one line to one buffer: evenly spaced runs, and then one that can still grow. */
typedef struct {
    const RegisterAccess *first;
    int64_t start, bytes;
    Stride runs;
    int64_t open_start, open_end;
} Series;

enum { MOST_SERIES = 64 };

typedef struct {
    RegisterUnit *unit;
    Summary *summary;
    uint64_t open; /* a bit for each series that is in use */
    Series series[MOST_SERIES];
} Merge;

void registers_declare(RegisterUnit *unit, cv_site site, bool writes, const Footprint *bytes,
                       const cv_ref *ref, int64_t alignment_bytes, bool loosely_aligned) {
    Operand operand;
    isa_operand(&operand, unit->state, ref, writes ? "dst" : "src", unit->fault);
    operand.alignment_bytes = alignment_bytes;
    operand.loosely_aligned = loosely_aligned;
    operand.by_register = true;
    unit->declare(unit, site,
                  &(Access){.bytes = *bytes,
                            .operand = &operand,
                            .kind = writes ? ACCESS_WRITE : ACCESS_READ});
}

static void declare_merged(RegisterUnit *unit, const Merged *merged) {
    const RegisterAccess *first = &unit->log[merged->first];
    cv_ref ref = {.launch = unit->state->platform->launch,
                  .buffer = first->buffer,
                  .dtype = CV_UINT8,
                  .traits = first->tile < 0 ? 0 : REF_HAS_TILE,
                  .tile = first->tile};
    Footprint bytes = merged->bytes;
    bytes.start -= core_buffer(unit->state, first->buffer)->address;
    registers_declare(unit, (cv_site){first->file, first->line}, first->kind == LOGGED_STORE,
                      &bytes, &ref, 1, false);
}

static void declare_runs(Merge *merge, const Series *series) {
    Merged merged = {.first = (int)(series->first - merge->unit->log)};
    footprint_init(&merged.bytes, series->start, series->bytes);
    footprint_repeat(&merged.bytes, series->first->count, series->first->pitch_bytes);
    footprint_repeat(&merged.bytes, series->runs.count, series->runs.pitch_bytes);
    if (merge->summary->count < MOST_MERGED) merge->summary->merged[merge->summary->count] = merged;
    merge->summary->count++;
    declare_merged(merge->unit, &merged);
}

/* Adds the open run to the closed ones, after declaring those if it does not continue them. */
static void close_run(Merge *merge, Series *series) {
    int64_t bytes = series->open_end - series->open_start;
    int64_t distance = series->open_start - series->start;
    Stride *runs = &series->runs;
    if (runs->count == 1 && distance > 0) runs->pitch_bytes = distance;
    if (runs->count && bytes == series->bytes && distance == runs->count * runs->pitch_bytes) {
        runs->count++;
        return;
    }
    if (runs->count) declare_runs(merge, series);
    series->start = series->open_start;
    series->bytes = bytes;
    *runs = (Stride){1, 0};
}

static void close_all(Merge *merge) {
    for (; merge->open; merge->open &= merge->open - 1) {
        Series *series = &merge->series[__builtin_ctzll(merge->open)];
        close_run(merge, series);
        declare_runs(merge, series);
    }
}

static bool are_alike(const RegisterAccess *a, const RegisterAccess *b) {
    return a->line == b->line && a->file == b->file && a->buffer == b->buffer &&
           a->kind == b->kind && a->count == b->count && a->pitch_bytes == b->pitch_bytes;
}

static Series *series_for(Merge *merge, const RegisterAccess *access) {
    unsigned slot = (unsigned)access->line * 2 + (unsigned)access->buffer * 16 + access->kind;
    for (int tries = 1;; slot += 7, tries++) {
        Series *series = &merge->series[slot %= MOST_SERIES];
        if (!(merge->open >> slot & 1)) {
            merge->open |= 1ULL << slot;
            *series = (Series){
                .first = access, .open_start = access->address, .open_end = access->address};
            return series;
        }
        if (are_alike(series->first, access)) return series;
        if (tries == MOST_SERIES) close_all(merge);
    }
}

static void merge_log(RegisterUnit *unit, Summary *summary) {
    Merge merge;
    merge.unit = unit;
    merge.summary = summary;
    merge.open = 0;
    for (const RegisterAccess *access = unit->log; access < unit->log + unit->logged; access++) {
        if (access->kind == LOGGED_BARRIER) continue;
        Series *series = series_for(&merge, access);
        int64_t start = access->address;
        if (start > series->open_end || start + access->bytes < series->open_start) {
            close_run(&merge, series);
            series->open_start = series->open_end = start;
        }
        series->open_start = min64(series->open_start, start);
        series->open_end = max64(series->open_end, start + access->bytes);
    }
    close_all(&merge);
}

static uint64_t mixed(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x9E3779B97F4A7C15) * (b ^ 0xD6E8FEB86659FD93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Of all but the tiles' numbers, which only label findings. Never 0. */
static uint64_t hash_log(const RegisterUnit *unit) {
    typedef uint64_t __attribute__((may_alias)) Word;
    _Static_assert(offsetof(RegisterAccess, tile) == 7 * sizeof(Word),
                   "seven words, with no padding");
    uint64_t hash = 0;
    for (const RegisterAccess *access = unit->log; access < unit->log + unit->logged; access++) {
        const Word *w = (const Word *)access;
        hash = mixed(hash + mixed(w[0], w[1]) + w[6], mixed(w[2], w[3]) + mixed(w[4], w[5]));
    }
    return hash | 1;
}

void registers_flush(RegisterUnit *unit, bool ends_function) {
    if (!unit->logged) return;
    cut_loads(unit, UINT64_MAX);
    uint64_t hash = hash_log(unit);
    unit->observe(
        unit, &(RegisterLog){unit->log, unit->logged, ends_function && !unit->flushed ? hash : 0});
    size_t found = 0;
    while (found < MOST_SUMMARIES && unit->summary_hashes[found] != hash) found++;
    if (found < MOST_SUMMARIES) {
        for (int i = 0; i < unit->summaries[found].count; i++)
            declare_merged(unit, &unit->summaries[found].merged[i]);
    } else {
        size_t oldest = unit->summaries_made++ % MOST_SUMMARIES;
        Summary *summary = &unit->summaries[oldest];
        unit->summary_hashes[oldest] = 0;
        summary->count = 0;
        merge_log(unit, summary);
        if (summary->count <= MOST_MERGED) unit->summary_hashes[oldest] = hash;
    }
    unit->logged = 0;
    unit->flushed = true;
}
