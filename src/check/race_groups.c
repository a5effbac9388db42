/* race, between groups. Each group posts its GM records for a phase, and at the phase's end they
 * are compared in block order with everything before them. An access can only be ordered after one
 * from an earlier phase, so the later record's own knowledge settles each pair. */
#include "check/race.h"

#include "base/math.h"

#include <stdlib.h>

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

static Leniency leniency_by_values(Ledger *ledger, Record *a, Record *b) {
    const Compute *compute = ledger->machine->config.platform.compute;
    if (a->kind != ACCESS_WRITE || b->kind != ACCESS_WRITE) return LENIENCY_NONE;
    if (records_same_bytes(a, b))
        return a->digest == b->digest ? LENIENT_EQUAL_VALUES : LENIENCY_NONE;
    if (is_still_held(a, compute) && is_still_held(b, compute)) return LENIENT_EQUAL_VALUES;
    return ledger_is_overwritten(ledger, a) || ledger_is_overwritten(ledger, b)
               ? LENIENT_LOST_VALUES
               : LENIENCY_NONE;
}

/* Whether a store may have been made through a pointer, by the scalar unit or a SIMT thread. */
static bool is_read_back(const Record *store) {
    return !store->by_tensor && (store->pipe == CV_PIPE_S || store->pipe == CV_PIPE_V);
}

/* Whether the verdict on two stores may depend on the order in which threads made them. Stores that
 * overlap in part are compared with what GM is left with, and only equal ones leave it alike. */
static bool may_be_misread(const Race *race) {
    return is_read_back(race->earlier) || is_read_back(race->later) ||
           (race->leniency != LENIENT_EQUAL_VALUES &&
            !records_same_bytes(race->earlier, race->later));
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

/* Of one record with those of the lower blocks. */
typedef struct {
    Ledger *ledger;
    Machine *machine;
    Record *later;
    Footprint bytes;
    bool repeats; /* a lower block made the same store from the same line */
} Comparison;

/* Stops at the first error, so that many blocks with one fault take linear time. */
static bool consider(Record *earlier, void *context) {
    Comparison *comparison = context;
    Record *later = comparison->later;
    const Remote *sure = surely_known(later->remote);
    if (earlier->block == later->block || !meets_unordered(earlier, sure, &comparison->bytes))
        return true;
    const MachineConfig *config = &comparison->machine->config;
    Leniency leniency =
        sure == later->remote || meets_unordered(earlier, later->remote, &comparison->bytes)
            ? leniency_by_values(comparison->ledger, earlier, later)
            : LENIENT_PRESUMED_FLAG;
    bool repeats = earlier->kind == later->kind && records_same_bytes(earlier, later) &&
                   earlier->site.line == later->site.line;
    if (repeats && leniency && comparison->repeats) return true;
    comparison->repeats |= repeats;
    Race race = {earlier,
                 later,
                 &config->platform.tensors[earlier->buffer - 1],
                 &config->platform.tensors[later->buffer - 1],
                 leniency,
                 false};
    FindingKey key = race_key(&race);
    bool is_overread = !leniency && (note_overread(comparison->machine, earlier, later) ||
                                     note_overread(comparison->machine, later, earlier));
    if (is_overread) key.variant = -key.variant;
    bool both_store = earlier->kind == ACCESS_WRITE && later->kind == ACCESS_WRITE;
    Finding *finding = filter_add(config->filter, comparison->machine->findings, key,
                                  (Origin){later->block, -1, later->step}, false);
    if (finding) {
        race_describe(finding, comparison->machine, &race);
        finding->is_overread = is_overread;
        finding->compares_stores = both_store;
    }
    comparison->machine->may_have_misread |= both_store && may_be_misread(&race);
    bool is_error = !leniency && !is_overread && !filter_hides(config->filter, &key);
    /* An all-core round might order the one store and not the other, which would hide an error. But
     * with more blocks than the chip runs at once there are no rounds. */
    if (repeats && (is_error || config->blocks > config->live_blocks)) later->reported |= REDUNDANT;
    return !is_error;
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

static void compare(Ledger *ledger, Record *later) {
    Comparison comparison = {ledger, ledger->machine, later, record_bytes(later), false};
    const Unknown *unknown = ledger_unknown(ledger, surely_known(later->remote));
    later->reported = 0;
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        if (ledger->histories[kind].root && kinds_conflict(kind, later->kind))
            history_visit(&ledger->histories[kind], &comparison.bytes,
                          ledger_known_phases(ledger, unknown, kind, comparison.bytes.start,
                                              footprint_end(&comparison.bytes)),
                          consider, &comparison);
}

void ledger_settle(Ledger *ledger) {
    ledger_sift(ledger);
    for (int64_t block = 0; block <= ledger->machine->last_block; block++) {
        Records *records = &ledger->blocks[block].records;
        if (!records->count) continue;
        Record *end = records->items + records->count;
        qsort(records->items, records->count, sizeof(Record), by_program_order);
        for (Record *later = records->items; later < end; later++) compare(ledger, later);
        for (Record *record = records->items; record < end; record++)
            if (!(record->reported & REDUNDANT)) ledger_enter(ledger, record);
        VEC_FREE(records);
    }
    ledger_end_phase(ledger);
}
