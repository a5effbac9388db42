/* race, between groups. Each group posts its GM records for a phase, and at the phase's end they
 * are compared in block order with everything before them. An access can only be ordered after one
 * from an earlier phase, so the later record's own knowledge settles each pair. */
#include "check/race.h"

#include "base/math.h"

#include <stdlib.h>

typedef VEC(Record) Posted;

struct Ledger {
    NodePool pool;
    History histories[ACCESS_KINDS];
    Posted posted[]; /* by block */
};

Ledger *ledger_new(int64_t blocks) {
    return calloc(1, sizeof(Ledger) + (size_t)blocks * sizeof(Posted));
}

void ledger_free(Ledger *ledger, int64_t blocks) {
    for (int64_t block = 0; block < blocks; block++) VEC_FREE(&ledger->posted[block]);
    pool_free(&ledger->pool);
    free(ledger);
}

bool ledger_post(Ledger *ledger, const Record *record) {
    Record *copy = VEC_PUSH(&ledger->posted[record->block]);
    if (copy) *copy = *record;
    return copy;
}

/* In Record.reported, which has no other use here. */
enum { COMPARED = 1, STILL_HELD = 2, REDUNDANT = 4 };

/* Whether memory now holds exactly what the record stored. */
static bool is_still_held(Record *record, const Compute *compute) {
    if (record->reported & COMPARED) return record->reported & STILL_HELD;
    uint64_t digest = 0;
    for (int64_t i = 0; i < record->count; i++) {
        for (RunCursor run = runs_of(&record->bytes); runs_next(&run);) {
            int64_t address = run.start + i * record->pitch_bytes;
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            digest += compute->digest((const uint8_t *)(intptr_t)address, record->bytes.run_bytes,
                                      address);
        }
    }
    record->reported |= COMPARED | (digest == record->digest ? STILL_HELD : 0);
    return digest == record->digest;
}

static Excuse excuse_by_values(Record *a, Record *b, const Compute *compute) {
    if (a->kind != ACCESS_WRITE || b->kind != ACCESS_WRITE) return EXCUSE_NONE;
    if (records_same_bytes(a, b)) return a->digest == b->digest ? EXCUSE_EQUAL_VALUES : EXCUSE_NONE;
    if (is_still_held(a, compute) && is_still_held(b, compute)) return EXCUSE_EQUAL_VALUES;
    return a->overwritten || b->overwritten ? EXCUSE_LOST_VALUES : EXCUSE_NONE;
}

static uint32_t known_of(const Record *earlier, const Remote *remote) {
    return remote ? remote->groups[earlier->block].at[record_lane(earlier)] : 0;
}

static const Remote *surely_known(const Record *record) {
    return record->remote ? remote_sure(record->remote) : NULL;
}

static bool meets_unordered(const Record *earlier, const Remote *known, const Footprint *bytes) {
    Footprint own;
    return record_bytes_after(earlier, known_of(earlier, known), &own) &&
           footprints_overlap(&own, bytes);
}

static bool note_tail(Machine *machine, const Record *load, int64_t end, const Footprint *stored) {
    Footprint tail;
    footprint_init(&tail, end - BLOCK_BYTES, BLOCK_BYTES);
    if (!footprints_overlap(&tail, stored)) return true;
    int64_t first = end, last = 0;
    for (int64_t at = end - BLOCK_BYTES; at < end; at++) {
        footprint_init(&tail, at, 1);
        if (footprints_overlap(&tail, stored)) first = min64(first, at), last = at;
    }
    Overread *added = VEC_PUSH(&machine->overreads);
    if (added) *added = (Overread){load->block, first, last + 1 - first, {0}};
    return added;
}

/* Whether the two meet only where the load may have rounded its bursts up to whole blocks. Notes
 * those bytes, so that a replay can tell whether the kernel uses them. */
static bool note_overread(Machine *machine, const Record *load, const Record *store) {
    if (load->kind != ACCESS_READ || load->pipe != CV_PIPE_MTE2 || !machine->config.is_pure ||
        load->bytes.run_bytes % BLOCK_BYTES)
        return false;
    Footprint stored = record_bytes(store), heads = load->bytes;
    heads.run_bytes -= BLOCK_BYTES - 1, heads.extent_bytes -= BLOCK_BYTES - 1;
    footprint_repeat(&heads, load->count, load->pitch_bytes);
    if (footprints_overlap(&heads, &stored)) return false;
    for (int64_t i = 0; i < load->count; i++)
        for (RunCursor run = runs_of(&load->bytes); runs_next(&run);)
            if (!note_tail(machine, load, run.start + i * load->pitch_bytes + load->bytes.run_bytes,
                           &stored))
                return false;
    return true;
}

typedef struct {
    Machine *machine;
    Record *later;
    Footprint bytes;
    bool repeats; /* a lower block made the same store from the same line */
} Search;

/* Stops at the first error, so that many blocks with one fault take linear time. */
static bool consider(Record *earlier, void *context) {
    Search *search = context;
    Record *later = search->later;
    const Remote *sure = surely_known(later);
    if (earlier->block == later->block || !meets_unordered(earlier, sure, &search->bytes))
        return true;
    const MachineConfig *config = &search->machine->config;
    Excuse excuse = sure == later->remote || meets_unordered(earlier, later->remote, &search->bytes)
                        ? excuse_by_values(earlier, later, config->platform.compute)
                        : EXCUSE_PRESUMED_FLAG;
    bool repeats = earlier->kind == later->kind && records_same_bytes(earlier, later) &&
                   earlier->site.line == later->site.line;
    if (repeats && excuse && search->repeats) return true;
    search->repeats |= repeats;
    Race race = {earlier,
                 later,
                 &config->platform.tensors[earlier->buffer - 1],
                 &config->platform.tensors[later->buffer - 1],
                 excuse,
                 false};
    FindingKey key = race_key(&race);
    bool is_overread = !excuse && (note_overread(search->machine, earlier, later) ||
                                   note_overread(search->machine, later, earlier));
    if (is_overread) key.variant = -key.variant;
    Finding *finding = filter_add(config->filter, search->machine->findings, key,
                                  (Origin){later->block, -1, later->step}, false);
    if (finding) race_describe(finding, search->machine, &race), finding->is_overread = is_overread;
    bool is_error = !excuse && !is_overread && !filter_hides(config->filter, &key);
    /* An all-core round might order the one store and not the other, which would hide an error. But
     * with more blocks than the chip runs at once there are no rounds. */
    if (repeats && (is_error || config->blocks > config->live_blocks)) later->reported |= REDUNDANT;
    return !is_error;
}

/* Whatever races with `earlier` from now on also races with the record in `context`. */
static bool is_replaced(Record *earlier, void *context) {
    const Record *later = context;
    bool ordered =
        earlier->block == later->block
            ? record_lane(earlier) == record_lane(later) && earlier->number <= later->number
            : known_of(earlier, surely_known(later)) >= record_last_number(earlier);
    return ordered && records_same_bytes(earlier, later);
}

static bool enter(Ledger *ledger, const Machine *machine, Record *record) {
    History *history = &ledger->histories[record->kind];
    if (record->reported & REDUNDANT) return true;
    for (Record *older;
         machine->phase && (older = history_find(history, &record->bytes, is_replaced, record));)
        history_remove(history, &ledger->pool, older);
    return history_add(history, &ledger->pool, record);
}

/* Host addresses of different tensors vary from run to run, so they must not set the order. */
static int by_program_order(const void *left, const void *right) {
    const Record *a = left;
    const Record *b = right;
    if (a->core != b->core) return a->core - b->core;
    if (a->step != b->step) return a->step < b->step ? -1 : 1;
    if (a->kind != b->kind) return a->kind - b->kind;
    return (a->bytes.start > b->bytes.start) - (a->bytes.start < b->bytes.start);
}

void ledger_settle(Ledger *ledger, Machine *machine) {
    for (int64_t block = 0; block <= machine->last_block; block++) {
        Posted *posted = &ledger->posted[block];
        if (!posted->count) continue;
        Record *end = posted->items + posted->count;
        qsort(posted->items, posted->count, sizeof(Record), by_program_order);
        for (Record *later = posted->items; later < end; later++) {
            Search search = {.machine = machine, .later = later, .bytes = record_bytes(later)};
            later->reported = 0;

            for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
                if (kinds_conflict(kind, later->kind))
                    history_visit(&ledger->histories[kind], &search.bytes, 0, consider, &search);
        }
        for (Record *record = posted->items; record < end; record++)
            machine->findings->out_of_memory |= !enter(ledger, machine, record);
        VEC_FREE(posted);
    }
}
