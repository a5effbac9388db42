#include "check/ledger.h"

#include <stdlib.h>

Ledger *ledger_new(Machine *machine) {
    Ledger *ledger =
        calloc(1, sizeof(Ledger) + (size_t)machine->config.blocks * sizeof(LedgerBlock));
    if (ledger) ledger->machine = machine;
    return ledger;
}

void ledger_free(Ledger *ledger) {
    for (int64_t number = 0; number < ledger->machine->config.blocks; number++) {
        LedgerBlock *block = &ledger->blocks[number];
        VEC_FREE(&block->records);
        scattered_release_all(&block->scattered);
        for (size_t i = 0; i < block->pasts.count; i++) VEC_FREE(&block->pasts.items[i].by_phase);
        VEC_FREE(&block->pasts);
        VEC_FREE(&block->last_steps);
    }
    for (int i = 0; i < KEPT_UNKNOWNS; i++) {
        VEC_FREE(&ledger->unknowns[i].records);
        VEC_FREE(&ledger->unknowns[i].scattered);
    }
    history_nodes_free(&ledger->nodes);
    free(ledger);
}

/* ---- Entering ---- */

/* With more blocks than the chip runs at once, no group ever learns of another. */
static bool groups_may_learn(const Ledger *ledger) {
    return ledger->machine->config.blocks <= ledger->machine->config.live_blocks;
}

static PastRecords *past_of(Ledger *ledger, const Record *record) {
    LedgerBlock *block = &ledger->blocks[record->block];
    for (size_t i = block->pasts.count; i--;) {
        PastRecords *past = &block->pasts.items[i];
        if (past->buffer == record->buffer && past->lane == record_lane(record) &&
            past->kind == record->kind)
            return past;
    }
    PastRecords *past = VEC_PUSH(&block->pasts);
    if (past)
        *past = (PastRecords){record->buffer, record_lane(record), record->kind, INT64_MAX,
                              .end = INT64_MIN};
    return past;
}

static bool note_past(Ledger *ledger, const Record *record, uint32_t phase) {
    PastRecords *past = past_of(ledger, record);
    if (!past) return false;
    past->start = min64(past->start, record->bytes.start);
    past->end = max64(past->end, record_end(record));
    size_t count = past->by_phase.count;
    uint32_t number = record_last_number(record);
    if (count && past->by_phase.items[count - 1].highest_number >= number) return true;
    if ((!count || past->by_phase.items[count - 1].phase != phase) && !VEC_PUSH(&past->by_phase))
        return false;
    past->by_phase.items[past->by_phase.count - 1] = (PhaseEnd){phase, number};
    return true;
}

/* The phases past the most that a number can hold all count as one. */
static uint32_t own_phase(const Ledger *ledger) {
    return (uint32_t)min64(ledger->machine->phase, UINT32_MAX - 1);
}

/* Whatever races with `earlier` from now on also races with the record in `context`. */
static bool is_replaced(Record *earlier, void *context) {
    const Record *later = context;
    bool ordered =
        earlier->block == later->block
            ? record_lane(earlier) == record_lane(later) && earlier->number <= later->number
            : known_of(earlier, surely_known(later->remote)) >= record_last_number(earlier);
    return ordered && records_same_bytes(earlier, later);
}

void ledger_enter(Ledger *ledger, const Record *record) {
    History *history = &ledger->histories[record->kind];
    uint32_t phase = own_phase(ledger);
    for (Record *older;
         phase && (older = history_find(history, &record->bytes, is_replaced, (void *)record));)
        history_remove(history, &ledger->nodes, older);
    ledger_need(ledger, history_add_as(history, &ledger->nodes, record, phase + 1) &&
                            (!groups_may_learn(ledger) || note_past(ledger, record, phase)));
}

/* ---- What a pipe does not know ---- */

static bool add_unknown_records(Unknown *unknown, const PastRecords *past, uint32_t known) {
    size_t low = 0, high = past->by_phase.count;
    if (!high || past->by_phase.items[high - 1].highest_number <= known) return true;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (past->by_phase.items[middle].highest_number <= known)
            low = middle + 1;
        else
            high = middle;
    }
    UnknownRecords own = {past->buffer, past->kind, past->start, past->end,
                          past->by_phase.items[low].phase};
    for (size_t i = 0; i < unknown->records.count; i++) {
        UnknownRecords *all = &unknown->records.items[i];
        if (all->buffer != own.buffer || all->kind != own.kind) continue;
        *all = (UnknownRecords){own.buffer, own.kind, min64(all->start, own.start),
                                max64(all->end, own.end), (uint32_t)min64(all->phase, own.phase)};
        return true;
    }
    UnknownRecords *added = VEC_PUSH(&unknown->records);
    if (added) *added = own;
    return added;
}

static bool add_unknown_block(Unknown *unknown, const LedgerBlock *block, int64_t number) {
    const Remote *remote = unknown->remote;
    for (size_t i = 0; i < block->pasts.count; i++) {
        const PastRecords *past = &block->pasts.items[i];
        if (!add_unknown_records(unknown, past, remote ? remote->groups[number].at[past->lane] : 0))
            return false;
    }
    for (size_t i = 0; i < block->scattered.count; i++) {
        Scattered *each = block->scattered.items[i];
        if (!each->compared ||
            each->touches.items[each->compared - 1].number <= known_of(&each->model, remote))
            continue;
        Scattered **added = VEC_PUSH(&unknown->scattered);
        if (!added) return false;
        *added = each;
    }
    return true;
}

const Unknown *ledger_unknown(Ledger *ledger, const Remote *sure) {
    const Machine *machine = ledger->machine;
    if (!machine->phase) return &ledger->unknowns[0]; /* which is empty */
    for (Unknown *each = ledger->unknowns; each < ledger->unknowns + KEPT_UNKNOWNS; each++)
        if (each->phase == machine->phase && each->remote == sure) return each;
    Unknown *unknown = &ledger->unknowns[ledger->next_unknown++ % KEPT_UNKNOWNS];
    unknown->remote = sure;
    unknown->phase = machine->phase;
    unknown->records.count = unknown->scattered.count = 0;
    for (int64_t number = 0; number < machine->config.blocks; number++)
        ledger_need(ledger, add_unknown_block(unknown, &ledger->blocks[number], number));
    return unknown;
}

uint32_t ledger_known_phases(const Ledger *ledger, const Unknown *unknown, AccessKind kind,
                             int64_t start, int64_t end) {
    uint32_t phase = groups_may_learn(ledger) ? own_phase(ledger) : 0;
    for (size_t i = 0; i < unknown->records.count; i++) {
        const UnknownRecords *each = &unknown->records.items[i];
        if (each->kind == kind && each->start < end && start < each->end && each->phase < phase)
            phase = each->phase;
    }
    return phase;
}

/* ---- Stores that a group has hidden itself ---- */

void ledger_end_phase(Ledger *ledger) {
    for (int64_t number = 0; number <= ledger->machine->last_block; number++) {
        const Group *group = ledger->machine->blocks[number].group;
        for (int core = 0; group && core < group->core_count; core++) {
            uint64_t *step = VEC_PUSH(&ledger->blocks[number].last_steps);
            if (!ledger_need(ledger, step)) return;
            *step = group->cores[core].step;
        }
    }
}

bool ledger_is_in_phase_of(const Ledger *ledger, const Record *store, const Record *other) {
    const LedgerBlock *block = &ledger->blocks[store->block];
    size_t cores = (size_t)cores_in_block(ledger->machine->config.cores);
    size_t phase = 0, phases = block->last_steps.count / cores;
    for (size_t high = phases; phase < high;) {
        size_t middle = (phase + high) / 2;
        if (block->last_steps.items[middle * cores + store->core] < store->step)
            phase = middle + 1;
        else
            high = middle;
    }
    return phase == phases || other->step <= block->last_steps.items[phase * cores + other->core];
}

typedef struct HiddenStore {
    const Ledger *ledger;
    const Record *store;
} HiddenStore;

/* Those that are records have had their say, in Record.overwritten. */
static bool is_no_later_store(Scattered *scattered, Touch *touch, void *context) {
    const HiddenStore *search = context;
    if (touch->place & (TAKEN_BY_LEDGER | TAKEN_UNSEEN)) return true;
    Record other = touch_record(scattered, touch);
    return !record_overwrites(&other, search->store) ||
           !ledger_is_in_phase_of(search->ledger, search->store, &other);
}

bool ledger_is_overwritten(Ledger *ledger, const Record *store) {
    const ScatteredList *list = &ledger->blocks[store->block].scattered;
    Footprint bytes = record_bytes(store);
    bool is_found = store->overwritten;
    for (size_t i = 0; i < list->count && !is_found; i++)
        is_found = list->items[i]->model.kind != ACCESS_READ &&
                   !scattered_visit(list->items[i], &bytes, 0, is_no_later_store,
                                    &(HiddenStore){ledger, store});
    return is_found;
}
