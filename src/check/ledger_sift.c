/* Finds the scattered accesses that may race with another group's, and makes records of them.
 *
 * Within a phase nothing is ordered, so bitmaps find the bytes on which two blocks conflict. Of the
 * earlier phases, only the little that an access is not ordered after is searched.
 */
#include "check/ledger.h"

#include "check/byte_set.h"
#include "check/trail.h"

enum { TAKEN = TAKEN_BY_LEDGER | TAKEN_UNSEEN };

/* The span of one block's accesses of one kind to one tensor, in this phase. */
typedef struct TensorUse {
    int64_t start, end;
    int32_t block, buffer;
    AccessKind kind;
    bool is_scattered;
    bool
        is_exposed; /* it is near another block's that conflicts, and one of the two is scattered */
} TensorUse;

typedef struct Sieve {
    Ledger *ledger;
    VEC(TensorUse) uses;        /* in block order */
    ByteSet seen[ACCESS_KINDS]; /* by the blocks so far */
    ByteSet contested;
} Sieve;

static bool has_news(const Scattered *scattered) {
    return scattered->compared < scattered->touches.count;
}

/* ---- Which tensors need a look ---- */

static TensorUse *find_use(Sieve *sieve, const Record *record) {
    for (size_t i = sieve->ledger->blocks[record->block].first_use;
         i < sieve->uses.count && sieve->uses.items[i].block == record->block; i++) {
        TensorUse *use = &sieve->uses.items[i];
        if (use->buffer == record->buffer && use->kind == record->kind) return use;
    }
    return NULL;
}

static void note_use(Sieve *sieve, const Record *record, int64_t start, int64_t end,
                     bool is_scattered) {
    TensorUse *use = find_use(sieve, record);
    if (use) {
        use->start = min64(use->start, start);
        use->end = max64(use->end, end);
        use->is_scattered |= is_scattered;
        return;
    }
    use = VEC_PUSH(&sieve->uses);
    if (ledger_need(sieve->ledger, use))
        *use = (TensorUse){start,        end,          record->block, record->buffer,
                           record->kind, is_scattered, false};
}

static void note_uses(Sieve *sieve, LedgerBlock *block) {
    block->first_use = sieve->uses.count;
    for (size_t i = 0; i < block->records.count; i++) {
        const Record *record = &block->records.items[i];
        note_use(sieve, record, record->bytes.start, record_end(record), false);
    }
    for (size_t i = 0; i < block->scattered.count; i++) {
        const Scattered *each = block->scattered.items[i];
        if (has_news(each)) note_use(sieve, &each->model, each->start, each->end, true);
    }
}

static bool is_exposed(Sieve *sieve, const Record *record) {
    const TensorUse *use = find_use(sieve, record);
    return use && use->is_exposed;
}

/* How far some uses reach: the farthest, and the farthest of any other block than that one's. */
typedef struct Reach {
    int64_t farthest, of_others;
    int32_t block;
} Reach;

static void extend(Reach *reach, int64_t edge, int32_t block) {
    if (block != reach->block)
        reach->of_others = max64(reach->of_others, min64(edge, reach->farthest));
    if (edge > reach->farthest) reach->farthest = edge, reach->block = block;
}

static int by_start(const void *left, const void *right) {
    const TensorUse *a = *(TensorUse *const *)left, *b = *(TensorUse *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

/* In order of their starts, a use meets an earlier one if that ends above its start, and a later
 * one if that starts below its end. The second is the first in a mirror. */
static bool expose_from_one_side(TensorUse *const *sorted, size_t count, bool is_mirrored) {
    Reach reaches[ACCESS_KINDS][2]; /* of all, and of the scattered ones */
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        reaches[kind][0] = reaches[kind][1] = (Reach){INT64_MIN, INT64_MIN, -1};
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        TensorUse *use = sorted[is_mirrored ? count - 1 - i : i];
        int64_t near = is_mirrored ? -use->end : use->start,
                far = is_mirrored ? -use->start : use->end;
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
            const Reach *reach = &reaches[kind][!use->is_scattered];
            if ((reach->block == use->block ? reach->of_others : reach->farthest) > near &&
                kinds_conflict(kind, use->kind))
                any = use->is_exposed = true;
        }
        for (int j = 0; j <= use->is_scattered; j++)
            extend(&reaches[use->kind][j], far, use->block);
    }
    return any;
}

/* Gives whether any is. */
static bool find_exposed(Sieve *sieve) {
    Ledger *ledger = sieve->ledger;
    for (int64_t number = 0; number <= ledger->machine->last_block; number++)
        note_uses(sieve, &ledger->blocks[number]);
    size_t count = sieve->uses.count;
    TensorUse **sorted = count ? malloc(count * sizeof(TensorUse *)) : NULL;
    if (!sorted) return ledger_need(ledger, !count), false;
    for (size_t i = 0; i < count; i++) sorted[i] = &sieve->uses.items[i];
    qsort((void *)sorted, count, sizeof(TensorUse *), by_start);
    bool any =
        expose_from_one_side(sorted, count, false) && expose_from_one_side(sorted, count, true);
    free((void *)sorted);
    return any;
}

/* ---- Within the phase ---- */

/* One look at a block's accesses: they are tested against the lower blocks', or added to those. */
typedef struct Sweeping {
    Sieve *sieve;
    bool adds;
    int count;
    ByteSet *sets[ACCESS_KINDS];
} Sweeping;

/* False if accesses of that kind need no look. */
static bool choose_sets(Sweeping *sweeping, const Record *record) {
    Sieve *sieve = sweeping->sieve;
    sweeping->count = 0;
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        if (sweeping->adds
                ? kind == record->kind
                : kinds_conflict(kind, record->kind) && !byte_set_is_empty(&sieve->seen[kind]))
            sweeping->sets[sweeping->count++] = &sieve->seen[kind];
    return sweeping->count && is_exposed(sieve, record);
}

static inline void sweep_run(const Sweeping *sweeping, int64_t start, int64_t bytes) {
    ByteSet *into = sweeping->adds ? sweeping->sets[0] : NULL;
    for (int i = 0; i < sweeping->count && !into; i++)
        if (byte_set_meets(sweeping->sets[i], start, bytes)) into = &sweeping->sieve->contested;
    if (into && !byte_set_add(into, start, bytes)) ledger_need(sweeping->sieve->ledger, false);
}

static void sweep_bytes(const Sweeping *sweeping, const Footprint *bytes) {
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        sweep_run(sweeping, run.start, bytes->run_bytes);
}

static void sweep_touches(const Sweeping *sweeping, const Scattered *scattered) {
    const Touch *end = scattered->touches.items + scattered->touches.count;
    for (const Touch *touch = scattered->touches.items + scattered->compared; touch < end;
         touch++) {
        if (scattered->model.bytes.rank) {
            Footprint bytes;
            touch_bytes(scattered, touch, &bytes);
            sweep_bytes(sweeping, &bytes);
        } else {
            sweep_run(sweeping, touch_start(scattered, touch), touch_extent_bytes(touch));
        }
    }
}

static void sweep_block(Sieve *sieve, const LedgerBlock *block, bool adds) {
    Sweeping sweeping = {sieve, adds, .count = 0};
    for (size_t i = 0; i < block->records.count; i++) {
        const Record *record = &block->records.items[i];
        if (!choose_sets(&sweeping, record)) continue;
        Footprint bytes = record_bytes(record);
        sweep_bytes(&sweeping, &bytes);
    }
    for (size_t i = 0; i < block->scattered.count; i++) {
        Scattered *each = block->scattered.items[i];
        if (has_news(each) && choose_sets(&sweeping, &each->model)) sweep_touches(&sweeping, each);
    }
}

static void take_new(Ledger *ledger, Scattered *scattered, Touch *touch) {
    ledger_need(ledger, touch_take(scattered, touch, TAKEN, TAKEN_BY_LEDGER,
                                   &ledger->blocks[scattered->model.block].records));
}

static void take_contested(Sieve *sieve, Scattered *scattered) {
    if (byte_set_is_empty(&sieve->contested) || !is_exposed(sieve, &scattered->model)) return;
    Touch *end = scattered->touches.items + scattered->touches.count;
    for (Touch *touch = scattered->touches.items + scattered->compared; touch < end; touch++)
        if (byte_set_meets(&sieve->contested, touch_start(scattered, touch),
                           touch_extent_bytes(touch)))
            take_new(sieve->ledger, scattered, touch);
}

/* ---- Against earlier phases ---- */

/* The search for what one access of this phase is not ordered after. */
typedef struct Lookback {
    Ledger *ledger;
    const Record *like; /* has its block and kind */
    const Remote *sure;
    Footprint bytes;
    bool is_found;
} Lookback;

typedef struct EarlierStore {
    const Ledger *ledger;
    Record *record;
} EarlierStore;

static bool note_overwriting(Record *other, void *context) {
    const EarlierStore *search = context;
    Record *store = search->record;
    store->overwritten = other->block == store->block && record_overwrites(other, store) &&
                         ledger_is_in_phase_of(search->ledger, store, other);
    return !store->overwritten;
}

static bool enter_earlier(Scattered *scattered, Touch *touch, void *context) {
    Lookback *search = context;
    if (touch >= scattered->touches.items + scattered->compared) return true;
    search->is_found = true;
    if (touch->place & TAKEN) return true;
    Record record = touch_record(scattered, touch);
    touch->place |= TAKEN_BY_LEDGER;
    for (AccessKind kind = ACCESS_WRITE; kind < ACCESS_KINDS && !record.overwritten; kind++)
        history_visit(&search->ledger->histories[kind], &record.bytes, 0, note_overwriting,
                      &(EarlierStore){search->ledger, &record});
    ledger_enter(search->ledger, &record);
    return true;
}

static bool is_rival(const Scattered *earlier, const Record *later, int64_t start, int64_t end) {
    return earlier->model.block != later->block &&
           kinds_conflict(earlier->model.kind, later->kind) && earlier->start < end &&
           start < earlier->end;
}

static void look_at_touches(Lookback *search, const Unknown *unknown) {
    for (size_t i = 0; i < unknown->scattered.count; i++) {
        Scattered *each = unknown->scattered.items[i];
        if (is_rival(each, search->like, search->bytes.start, footprint_end(&search->bytes)))
            scattered_visit(each, &search->bytes, known_of(&each->model, search->sure),
                            enter_earlier, search);
    }
}

static bool find_unordered(Record *earlier, void *context) {
    Lookback *search = context;
    search->is_found = earlier->block != search->like->block &&
                       meets_unordered(earlier, search->sure, &search->bytes);
    return !search->is_found;
}

static void look_back_from_touches(Ledger *ledger, Scattered *scattered, const Remote *remote,
                                   size_t first, size_t end) {
    Lookback search = {ledger, &scattered->model, surely_known(remote), .is_found = false};
    const Unknown *unknown = ledger_unknown(ledger, search.sure);
    uint32_t known[ACCESS_KINDS];
    bool any = false;
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
        known[kind] = ledger_known_phases(ledger, unknown, kind, scattered->start, scattered->end);
        if (known[kind] >= ledger->machine->phase || !kinds_conflict(kind, scattered->model.kind))
            known[kind] = UINT32_MAX;
        any |= known[kind] != UINT32_MAX;
    }
    for (size_t i = 0; i < unknown->scattered.count; i++)
        any |= is_rival(unknown->scattered.items[i], search.like, scattered->start, scattered->end);
    for (Touch *touch = scattered->touches.items + first;
         any && touch < scattered->touches.items + end; touch++) {
        touch_bytes(scattered, touch, &search.bytes);
        search.is_found = false;
        look_at_touches(&search, unknown);
        for (AccessKind kind = 0; kind < ACCESS_KINDS && !search.is_found; kind++)
            history_visit(&ledger->histories[kind], &search.bytes, known[kind], find_unordered,
                          &search);
        if (search.is_found) take_new(ledger, scattered, touch);
    }
}

static void look_back(Ledger *ledger, LedgerBlock *block) {
    for (size_t i = 0; i < block->records.count; i++) {
        const Record *record = &block->records.items[i];
        Lookback search = {ledger, record, surely_known(record->remote), record_bytes(record),
                           false};
        look_at_touches(&search, ledger_unknown(ledger, search.sure));
    }
    for (size_t i = 0; i < block->scattered.count; i++) {
        Scattered *each = block->scattered.items[i];
        const TouchHeader *header = each->headers.items + each->headers.count;
        for (size_t end = each->touches.count; end > each->compared; end = header->first) {
            header--;
            look_back_from_touches(ledger, each, header->remote,
                                   header->first > each->compared ? header->first : each->compared,
                                   end);
        }
    }
}

/* ---- The whole ---- */

static void take_the_few(Ledger *ledger, LedgerBlock *block) {
    for (size_t i = 0; i < block->scattered.count; i++) {
        Scattered *each = block->scattered.items[i];
        if (each->touches.count - each->compared > FEW_TOUCHES) continue;
        for (size_t at = each->compared; at < each->touches.count; at++)
            take_new(ledger, each, &each->touches.items[at]);
    }
}

static void sift_block(Sieve *sieve, LedgerBlock *block) {
    Ledger *ledger = sieve->ledger;
    size_t posted = block->records.count;
    if (ledger->machine->phase) look_back(ledger, block);
    for (size_t i = 0; i < block->scattered.count; i++)
        take_contested(sieve, block->scattered.items[i]);
    if (block->records.count == posted) return;
    take_the_few(ledger, block);
    ledger_need(ledger, records_condense(&block->records));
}

void ledger_sift(Ledger *ledger) {
    LedgerBlock *end = ledger->blocks + ledger->machine->last_block + 1, *block = ledger->blocks;
    while (block < end && !block->scattered.count) block++;
    if (block == end) return;
    Sieve sieve = {.ledger = ledger};
    for (block = find_exposed(&sieve) ? ledger->blocks : end; block < end; block++) {
        sweep_block(&sieve, block, false);
        if (block + 1 < end) sweep_block(&sieve, block, true);
    }
    for (block = ledger->blocks; block < end; block++) sift_block(&sieve, block);
    for (block = ledger->blocks; block < end; block++)
        for (size_t i = 0; i < block->scattered.count; i++)
            block->scattered.items[i]->compared = block->scattered.items[i]->touches.count;
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) byte_set_free(&sieve.seen[kind]);
    byte_set_free(&sieve.contested);
    VEC_FREE(&sieve.uses);
}
