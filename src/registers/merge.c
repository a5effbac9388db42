/* From outside, a vector function is one instruction, so the log of its accesses is merged into a
 * few exact footprints before the machine sees them. Kernels make the same calls again and again,
 * so the footprints are kept under a hash of the log. */
#include "registers/unit.h"

/* The accesses of one line to one buffer: evenly spaced runs, and then one that can still grow. */
typedef struct {
    const AccessOrigin *origin;
    LoggedRuns first;
    int64_t start, bytes;
    Stride runs;
    int64_t open_start, open_end;
} RunSeries;

enum { MOST_SERIES = 64 };

typedef struct {
    RegisterUnit *unit;
    MergedLog *summary;
    LoggedRuns scattered; /* what the runs of places_visit count as */
    uint64_t open;        /* a bit for each series that is in use */
    RunSeries series[MOST_SERIES];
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
    const AccessOrigin *origin = &unit->origins[merged->origin];
    cv_ref ref = {.launch = origin->launch,
                  .buffer = origin->buffer,
                  .dtype = CV_UINT8,
                  .traits = origin->traits & REF_HAS_TILE,
                  .tile = origin->traits & REF_HAS_TILE ? origin->tile : -1};
    registers_declare(unit, (cv_site){origin->file, origin->line}, merged->writes, &merged->bytes,
                      &ref, 1, false);
}

static void declare_runs(Merge *merge, const RunSeries *series) {
    Merged merged = {.origin = series->first.origin, .writes = series->first.kind == LOGGED_STORE};
    footprint_init(&merged.bytes, series->start - series->origin->address, series->bytes);
    footprint_repeat(&merged.bytes, series->first.count,
                     (int64_t)series->first.pitch_blocks * BLOCK_BYTES);
    footprint_repeat(&merged.bytes, series->runs.count, series->runs.pitch_bytes);
    if (merge->summary->count < MOST_MERGED) merge->summary->merged[merge->summary->count] = merged;
    merge->summary->count++;
    declare_merged(merge->unit, &merged);
}

/* Adds the open run to the closed ones, after declaring those if it does not continue them. */
static void close_run(Merge *merge, RunSeries *series) {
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
        RunSeries *series = &merge->series[__builtin_ctzll(merge->open)];
        close_run(merge, series);
        declare_runs(merge, series);
    }
}

static bool belongs(const RunSeries *series, const AccessOrigin *origin, LoggedRuns runs) {
    const AccessOrigin *first = series->origin;
    return first->line == origin->line && first->file == origin->file &&
           first->buffer == origin->buffer && series->first.kind == runs.kind &&
           series->first.count == runs.count && series->first.pitch_blocks == runs.pitch_blocks;
}

static RunSeries *series_for(Merge *merge, LoggedRuns runs, int64_t start) {
    const AccessOrigin *origin = &merge->unit->origins[runs.origin];
    unsigned slot = (unsigned)origin->line * 2 + (unsigned)origin->buffer * 16 + runs.kind;
    for (int tries = 1;; slot += 7, tries++) {
        RunSeries *series = &merge->series[slot %= MOST_SERIES];
        if (!(merge->open >> slot & 1)) {
            merge->open |= 1ULL << slot;
            *series = (RunSeries){origin, runs, .open_start = start, .open_end = start};
            return series;
        }
        if (belongs(series, origin, runs)) return series;
        if (tries == MOST_SERIES) close_all(merge);
    }
}

static void add_run(Merge *merge, LoggedRuns runs, int64_t start, int64_t bytes) {
    RunSeries *series = series_for(merge, runs, start);
    if (start > series->open_end || start + bytes < series->open_start) {
        close_run(merge, series);
        series->open_start = series->open_end = start;
    }
    series->open_start = min64(series->open_start, start);
    series->open_end = max64(series->open_end, start + bytes);
}

static void add_scattered_run(void *context, int64_t start, int64_t bytes) {
    Merge *merge = context;
    add_run(merge, merge->scattered, start, bytes);
}

static void merge_log(RegisterUnit *unit, MergedLog *summary) {
    Merge merge;
    merge.unit = unit;
    merge.summary = summary;
    merge.open = 0;
    for (const RegisterAccess *access = unit->log; access < unit->log_end; access++) {
        const AccessOrigin *origin = &unit->origins[access->runs.origin];
        if (access->runs.count) {
            add_run(&merge, access->runs, access->address, access->runs.bytes);
        } else if (is_scattered(access) && access == &unit->log[origin->last_scattered - 1]) {
            merge.scattered =
                (LoggedRuns){access->runs.origin, .count = 1, .kind = access->runs.kind};
            places_visit(unit, origin, add_scattered_run, &merge);
        }
    }
    close_all(&merge);
}

/* ---- The hash ---- */

typedef uint64_t __attribute__((may_alias, aligned(4))) Word;

static inline uint64_t folded_product(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mixed(uint64_t a, uint64_t b) {
    return folded_product(a ^ 0x9E3779B97F4A7C15, b ^ 0xD6E8FEB86659FD93);
}

/* Each term has a salt for its place, and they are summed, so that none waits for the last. */
#define SALT_STEP 0xA0761D6478BD642F

/* Of all but the tiles' numbers, which only label findings. Never 0. */
static uint64_t hash_log(const RegisterUnit *unit) {
    _Static_assert(sizeof(RegisterAccess) == 3 * sizeof(Word), "three words, with no padding");
    uint64_t hash = 0, salt = 0;
    for (const AccessOrigin *origin = unit->origins; origin < unit->origins + unit->origin_count;
         origin++)
        hash =
            mixed(hash + mixed((uintptr_t)origin->registers[0], (uintptr_t)origin->registers[1]) +
                      (uint64_t)origin->address,
                  mixed((uintptr_t)origin->file,
                        (uint64_t)origin->line << 32 | (uint32_t)origin->buffer));
#pragma GCC unroll 4
    for (const Word *w = (const Word *)unit->log; w < (const Word *)unit->log_end; w += 3)
        hash += folded_product(w[0] + w[2] * 0xE7037ED1A0B428DB, w[1] + (salt += SALT_STEP));
    const Word *end = (const Word *)(unit->place_words + unit->place_word_count);
#pragma GCC unroll 4
    for (const Word *w = (const Word *)unit->place_words; w < end; w += 2)
        salt += SALT_STEP, hash += folded_product(w[0] + salt, w[1] ^ salt);
    return hash | 1;
}

static void hand_on(RegisterUnit *unit, bool is_whole) {
    cut_loads(unit, UINT64_MAX);
    uint64_t hash = hash_log(unit);
    unit->observe(unit,
                  &(RegisterLog){unit->log, (int)(unit->log_end - unit->log), unit->origins,
                                 (int)unit->origin_count, unit->place_words, is_whole ? hash : 0});
    size_t found = 0;
    while (found < MOST_SUMMARIES && unit->summary_hashes[found] != hash) found++;
    if (found < MOST_SUMMARIES) {
        for (int i = 0; i < unit->summaries[found].count; i++)
            declare_merged(unit, &unit->summaries[found].merged[i]);
        return;
    }
    size_t oldest = unit->summaries_made++ % MOST_SUMMARIES;
    MergedLog *summary = &unit->summaries[oldest];
    unit->summary_hashes[oldest] = 0;
    summary->count = 0;
    merge_log(unit, summary);
    if (summary->count <= MOST_MERGED) unit->summary_hashes[oldest] = hash;
}

void registers_flush(RegisterUnit *unit, bool ends_function) {
    bool has_any = unit->log_end > unit->log;
    if (has_any && unit->is_observed) hand_on(unit, ends_function && !unit->flushed);
    unit->flushed |= has_any;
    registers_forget(unit);
}
