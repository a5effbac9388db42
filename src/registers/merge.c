/* From outside, a vector function is one instruction, so the log of its accesses is merged into a
 * few exact footprints before the machine sees them. Kernels make the same calls again and again,
 * so the footprints are kept under a hash of the log. What has no pattern becomes a stencil. */
#include "registers/unit.h"

/* The accesses of one line to one buffer: evenly spaced runs, and then one that can still grow. */
typedef struct {
    const AccessOrigin *origin;
    LoggedRuns first;
    int64_t start, bytes;
    Stride runs;
    int64_t open_start, open_end;
} RunSeries;

enum { MOST_SERIES = 64, FEW_RUNS = 8 };

typedef struct {
    RegisterUnit *unit;
    MergedLog *summary;
    uint64_t open;                  /* a bit for each series that is in use */
    RunSeries *latest[MOST_SERIES]; /* by origin: a guess at its open series, or NULL */
    RunSeries series[MOST_SERIES];
} Merge;

HOT void register_operand(const RegisterUnit *unit, Operand *operand, const cv_ref *ref,
                          TransferCall call, bool writes, int64_t alignment_bytes) {
    isa_operand(operand, unit->state, ref, writes ? "dst" : "src", unit->fault);
    operand->alignment_bytes = alignment_bytes;
    operand->by_register = true;
    operand->by_indices = call == CALL_GATHER || call == CALL_SCATTER || call == CALL_GATHER_BLOCKS;
}

void registers_declare(RegisterUnit *unit, TransferCall call, bool writes, const Footprint *bytes,
                       const cv_ref *ref, int64_t alignment_bytes, bool loosely_aligned) {
    Operand operand;
    register_operand(unit, &operand, ref, call, writes, alignment_bytes);
    operand.loosely_aligned = loosely_aligned;
    unit->declare(unit, unit->site,
                  &(Access){*bytes, &operand, .kind = writes ? ACCESS_WRITE : ACCESS_READ}, NULL);
}

static void declare_from(RegisterUnit *unit, const AccessOrigin *origin, bool writes,
                         const Footprint *bytes, const Stencil *stencil) {
    cv_ref ref = {.launch = origin->launch,
                  .buffer = origin->buffer,
                  .dtype = CV_UINT8,
                  .traits = origin->traits & REF_HAS_TILE,
                  .tile = origin->traits & REF_HAS_TILE ? origin->key.tile : -1};
    Operand operand;
    register_operand(unit, &operand, &ref, origin->key.call, writes, 1);
    unit->declare(unit, (cv_site){origin->file, origin->line},
                  &(Access){*bytes, &operand, .kind = writes ? ACCESS_WRITE : ACCESS_READ},
                  stencil);
}

static void declare_merged(RegisterUnit *unit, const Merged *merged) {
    declare_from(unit, &unit->origins[merged->origin], merged->writes, &merged->bytes, NULL);
}

void registers_declare_stencil(RegisterUnit *unit, const AccessOrigin *origin, bool writes,
                               int64_t start, int64_t end, const Stencil *stencil) {
    Footprint span;
    footprint_init(&span, start, end - start);
    declare_from(unit, origin, writes, &span, stencil);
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
    memset(merge->latest, 0, sizeof merge->latest);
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

/* All but their bytes. */
HOT bool are_alike(LoggedRuns a, LoggedRuns b) {
    const union {
        LoggedRuns runs;
        uint64_t word;
    } first = {a}, second = {b}, ignored = {{.bytes = UINT16_MAX}};
    return !((first.word ^ second.word) & ~ignored.word);
}

HOT void add_run(Merge *merge, LoggedRuns runs, int64_t start, int64_t bytes) {
    RunSeries **known = &merge->latest[runs.origin % MOST_SERIES], *series = *known;
    if (UNLIKELY(!series || !are_alike(series->first, runs))) {
        series = *known = series_for(merge, runs, start);
    }
    if (start == series->open_end) return (void)(series->open_end = start + bytes);
    if (start > series->open_end || start + bytes < series->open_start) {
        close_run(merge, series);
        series->open_start = series->open_end = start;
    }
    series->open_start = min64(series->open_start, start);
    series->open_end = max64(series->open_end, start + bytes);
}

static bool has_few_runs(const Stencil *stencil) {
    int count = 0;
    for (StencilRun run = {0}; count <= FEW_RUNS && stencil_next(stencil, &run);) count++;
    return count <= FEW_RUNS;
}

/* Gives whether they have become a stencil. */
static bool add_places(Merge *merge, const AccessOrigin *origin, uint8_t kind) {
    int64_t start, end;
    Stencil all = places_unite(merge->unit, origin, &start, &end);
    if (!has_few_runs(&all))
        return registers_declare_stencil(merge->unit, origin, kind == LOGGED_STORE, start, end,
                                         &all),
               true;
    for (StencilRun run = {0}; stencil_next(&all, &run);)
        add_run(merge, (LoggedRuns){origin->runs.origin, .count = 1, .kind = kind},
                origin->address + run.start, run.bytes);
    return false;
}

/* Gives whether the summary has all that it has declared. */
static bool merge_log(RegisterUnit *unit, MergedLog *summary) {
    Merge merge;
    merge.unit = unit;
    merge.summary = summary;
    merge.open = 0;
    close_all(&merge);
    bool has_stencils = declare_irregular(unit);
    for (const RegisterAccess *access = unit->log, *end = unit->log_end; access < end; access++) {
        const AccessOrigin *origin = &unit->origins[access->runs.origin];
        if (access->runs.count) {
            if (!has_stencils || !origin->is_stencilled)
                add_run(&merge, access->runs, access->address, access->runs.bytes);
        } else if (is_scattered(access) && access->address + 1 == origin->last_places) {
            has_stencils |= add_places(&merge, origin, access->runs.kind);
        }
    }
    close_all(&merge);
    return !has_stencils && summary->count <= MOST_MERGED;
}

static void hand_on(RegisterUnit *unit, bool is_whole) {
    cut_loads(unit, UINT64_MAX);
    uint64_t hash = registers_hash_log(unit);
    unit->observe(unit,
                  &(RegisterLog){unit->log, (int)(unit->log_end - unit->log), unit->origins,
                                 (int)unit->origin_count, unit->place_rows, is_whole ? hash : 0});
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
    if (merge_log(unit, summary)) unit->summary_hashes[oldest] = hash;
}

void registers_flush(RegisterUnit *unit, bool ends_function) {
    bool has_any = unit->log_end > unit->log;
    if (has_any && unit->is_observed) hand_on(unit, ends_function && !unit->flushed);
    unit->flushed |= has_any;
    registers_forget(unit);
}
