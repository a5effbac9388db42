#include "check/trail.h"

/* Scattered accesses further apart than this form no series: many that each span a whole tensor
 * would all be met by every search. */
enum { WIDE_PITCH_BYTES = 16 << 10 };

static bool any(Record *record, void *context) {
    (void)record, (void)context;
    return true;
}

static Record *replace_or_add(Trail *trail, HistoryNodes *nodes, Record *older,
                              const Record *access) {
    if (!older) return history_add(&trail->history, nodes, access);
    *older = *access;
    history_grew(&trail->history, older);
    return older;
}

Record *trail_add_local(Trail *trail, HistoryNodes *nodes, const Record *access) {
    Record *older = history_find(&trail->history, &access->bytes, any, NULL);
    if (older && older->number > access->number) return older;
    if (older) *older = *access, history_renewed(&trail->history, older);
    return (*trail_found(trail, access->bytes.start) =
                older ? older : history_add(&trail->history, nodes, access));
}

typedef struct {
    const Trail *trail;
    Record *newer;
} Succession;

/* An access that other groups have yet to see can stand for an older one only if both knew the
 * same of them. */
static bool may_be_replaced(const Record *older, const Succession *s) {
    return older != s->newer &&
           (older->count == 1 || older->pitch_bytes == s->newer->pitch_bytes) &&
           older->number <= s->newer->number &&
           (older->remote == s->newer->remote || record_last_number(older) <= s->trail->shared);
}

static bool is_replaced(Record *older, void *context) {
    const Succession *s = context;
    return older->count <= s->newer->count && may_be_replaced(older, s);
}

static bool limit_quiet_count(Record *older, void *context) {
    const Succession *s = context;
    if (may_be_replaced(older, s))
        s->newer->quiet_count = min64(s->newer->quiet_count, older->count - 1);
    return false;
}

static void forget(Trail *trail, const Record *record) {
    for (int i = 0; i < OPEN_SERIES; i++)
        for (int age = 0; age < 2; age++)
            if (trail->recent[i][age] == record) trail->recent[i][age] = NULL;
}

static void remove_record(Trail *trail, HistoryNodes *nodes, Record *record) {
    forget(trail, record);
    history_remove(&trail->history, nodes, record);
}

static bool same_line(const Record *a, const Record *b) {
    return a && a->site.line == b->site.line && a->site.file == b->site.file &&
           a->buffer == b->buffer;
}

static Record **series_of(Trail *trail, const Record *access) {
    for (int i = 0; i < OPEN_SERIES; i++)
        if (same_line(trail->recent[i][0], access)) return trail->recent[i];
    Record **recent = trail->recent[trail->next_series];
    trail->next_series = (trail->next_series + 1) % OPEN_SERIES;
    recent[0] = recent[1] = NULL;
    return recent;
}

static bool is_alike(const Trail *trail, const Record *record, const Record *access) {
    return record && same_line(record, access) && record->number > trail->shared &&
           record->remote == access->remote && footprint_same_shape(&record->bytes, &access->bytes);
}

/* The series that the access continues, or NULL. It takes three accesses to begin one: any two are
 * evenly spaced, and series of chance pairs would span the whole tensor and slow every search. */
static Record *continued_series(Trail *trail, HistoryNodes *nodes, Record **recent,
                                const Record *access) {
    Record *last = recent[0];
    Record *first = recent[1];
    if (!is_alike(trail, last, access)) return NULL;
    if (last->count > 1)
        return access->bytes.start == last->bytes.start + last->count * last->pitch_bytes &&
                       access->number == record_last_number(last) + last->number_pitch
                   ? last
                   : NULL;
    int64_t pitch = access->bytes.start - last->bytes.start;
    uint32_t number_pitch = access->number - last->number;
    bool is_too_wide =
        access->was_scattered && pitch > WIDE_PITCH_BYTES + access->bytes.extent_bytes;
    if (pitch <= 0 || is_too_wide || !is_alike(trail, first, access) || first->count > 1 ||
        first->number > last->number || last->number > access->number ||
        last->bytes.start - first->bytes.start != pitch ||
        last->number - first->number != number_pitch)
        return NULL;
    first->count = 2;
    first->pitch_bytes = pitch;
    first->number_pitch = number_pitch;
    first->digest += last->digest;
    remove_record(trail, nodes, last);
    recent[0] = first;
    recent[1] = NULL;
    return first;
}

Record *trail_add_global(Trail *trail, HistoryNodes *nodes, const Record *access) {
    Record **recent = series_of(trail, access);
    Record *series = continued_series(trail, nodes, recent, access);
    if (series) {
        series->count++;
        series->digest += access->digest;
        history_grew(&trail->history, series);
        Record *older = history_find(&trail->history, &series->bytes, is_replaced,
                                     &(Succession){trail, series});
        if (older) remove_record(trail, nodes, older);
        series->quiet_count = INT64_MAX;
        history_find(&trail->history, &series->bytes, limit_quiet_count,
                     &(Succession){trail, series});
        return series;
    }
    Record *older = history_find(&trail->history, &access->bytes, is_replaced,
                                 &(Succession){trail, (Record *)access});
    if (older) forget(trail, older);
    recent[1] = recent[0];
    recent[0] = replace_or_add(trail, nodes, older, access);
    return recent[0];
}

/* ---- Making records of scattered accesses ---- */

/* The addresses of different tensors vary from run to run, so they must not set the order. */
static int by_number(const void *left, const void *right) {
    const Record *a = left, *b = right;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    if (a->buffer != b->buffer) return a->buffer - b->buffer;
    if (a->site.line != b->site.line) return a->site.line - b->site.line;
    if (a->bytes.start != b->bytes.start) return a->bytes.start < b->bytes.start ? -1 : 1;
    return (record_end(a) > record_end(b)) - (record_end(a) < record_end(b));
}

typedef struct Recalling {
    Records records;
    uint32_t shared;
    bool good;
} Recalling;

static bool recall_touch(Scattered *scattered, Touch *touch, void *context) {
    Recalling *recalling = context;
    unsigned taker = TAKEN_BY_TRAIL | (touch->number > recalling->shared ? TAKEN_UNSEEN : 0);
    return recalling->good &=
           touch_take(scattered, touch, TAKEN_BY_TRAIL, taker, &recalling->records);
}

bool trail_recall(Trail *trail, HistoryNodes *nodes, bool is_global, const Footprint *bytes,
                  uint32_t known) {
    Recalling recalling = {.shared = trail->shared, .good = true};
    for (Scattered *each = trail->scattered; each; each = each->next)
        if (each->taken < each->touches.count)
            scattered_visit(each, bytes, known, recall_touch, &recalling);
    Records *records = &recalling.records;
    if (!records->count) return recalling.good;
    for (Scattered *each = trail->scattered; each; each = each->next)
        while (each->taken < each->touches.count &&
               each->touches.count - each->taken <= FEW_TOUCHES)
            recall_touch(each, &each->touches.items[each->taken++], &recalling);
    qsort(records->items, records->count, sizeof(Record), by_number);
    for (size_t i = 0; i < records->count && recalling.good; i++)
        recalling.good =
            (is_global ? trail_add_global : trail_add_local)(trail, nodes, &records->items[i]);
    VEC_FREE(records);
    return recalling.good;
}

/* ---- Handing records on ---- */

typedef struct Overwriting {
    const Record *store;
    Footprint bytes;
    bool is_found;
} Overwriting;

static bool note_overwriting(Record *other, void *context) {
    Overwriting *search = context;
    search->is_found = record_overwrites(other, search->store);
    return !search->is_found;
}

bool trails_overwrite(const LaneTrails *trails, uint32_t lanes, const Record *store) {
    if (store->kind != ACCESS_WRITE) return false;
    Overwriting search = {store, record_bytes(store), false};
    for (; lanes; lanes &= lanes - 1)
        for (AccessKind kind = ACCESS_WRITE; kind < ACCESS_KINDS && !search.is_found; kind++)
            history_visit(&trails[__builtin_ctz(lanes)][kind].history, &search.bytes, 0,
                          note_overwriting, &search);
    return search.is_found;
}

typedef struct Condensing {
    LaneTrails trails[GROUP_LANES];
    HistoryNodes nodes;
    uint32_t lanes;
    Records *records;
} Condensing;

static bool add_again(Condensing *all, const Record *record) {
    Trail *trail = &all->trails[record_lane(record)][record->kind];
    all->lanes |= 1U << record_lane(record);
    if (record->count == 1) return trail_add_global(trail, &all->nodes, record);
    Record *older = history_find(&trail->history, &record->bytes, is_replaced,
                                 &(Succession){trail, (Record *)record});
    if (older) remove_record(trail, &all->nodes, older);
    return history_add(&trail->history, &all->nodes, record);
}

/* There are no more of them than there were. */
static bool put_back(Record *record, void *context) {
    Condensing *all = context;
    Record *copy = &all->records->items[all->records->count++];
    *copy = *record;
    copy->overwritten |= trails_overwrite(all->trails, all->lanes, record);
    return true;
}

bool records_condense(Records *records) {
    if (!records->count) return true;
    Condensing *all = calloc(1, sizeof *all);
    if (!all) return false;
    qsort(records->items, records->count, sizeof(Record), by_number);
    bool good = true;
    for (size_t i = 0; i < records->count && good; i++) good = add_again(all, &records->items[i]);
    all->records = records;
    if (good) records->count = 0;
    for (int lane = 0; lane < GROUP_LANES && good; lane++)
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
            history_visit(&all->trails[lane][kind].history, NULL, 0, put_back, all);
    history_nodes_free(&all->nodes);
    free(all);
    return good;
}
