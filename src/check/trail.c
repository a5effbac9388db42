#include "check/trail.h"

static bool any(Record *record, void *context) {
    (void)record, (void)context;
    return true;
}

static Record *replace_or_add(Trail *trail, NodePool *pool, Record *older, const Record *access) {
    if (!older) return history_add(&trail->history, pool, access);
    *older = *access;
    history_grew(&trail->history, older);
    return older;
}

bool trail_add_local(Trail *trail, NodePool *pool, const Record *access) {
    Record *older = history_find(&trail->history, &access->bytes, any, NULL);
    return (*trail_found(trail, access->bytes.start) = replace_or_add(trail, pool, older, access));
}

typedef struct {
    const Trail *trail;
    const Record *newer;
} Succession;

/* An access that other groups have yet to see can stand for an older one only if both knew the
 * same of them. */
static bool is_replaced(Record *older, void *context) {
    const Succession *s = context;
    return older != s->newer && older->count <= s->newer->count &&
           (older->count == 1 || older->pitch_bytes == s->newer->pitch_bytes) &&
           older->number <= s->newer->number &&
           (older->remote == s->newer->remote || record_last_number(older) <= s->trail->shared);
}

static void forget(Trail *trail, const Record *record) {
    for (int i = 0; i < OPEN_SERIES; i++)
        for (int age = 0; age < 2; age++)
            if (trail->recent[i][age] == record) trail->recent[i][age] = NULL;
}

static void remove_record(Trail *trail, NodePool *pool, Record *record) {
    forget(trail, record);
    history_remove(&trail->history, pool, record);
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
    return same_line(record, access) && record->number > trail->shared &&
           record->remote == access->remote && footprint_same_shape(&record->bytes, &access->bytes);
}

/* The series that the access continues, or NULL. It takes three accesses to begin one: any two are
 * evenly spaced, and series of chance pairs would span the whole tensor and slow every search. */
static Record *continued_series(Trail *trail, NodePool *pool, Record **recent,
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
    if (pitch <= 0 || !is_alike(trail, first, access) || first->count > 1 ||
        last->bytes.start - first->bytes.start != pitch ||
        last->number - first->number != number_pitch)
        return NULL;
    first->count = 2;
    first->pitch_bytes = pitch;
    first->number_pitch = number_pitch;
    first->digest += last->digest;
    remove_record(trail, pool, last);
    recent[0] = first;
    recent[1] = NULL;
    return first;
}

bool trail_add_global(Trail *trail, NodePool *pool, const Record *access) {
    Record **recent = series_of(trail, access);
    Record *series = continued_series(trail, pool, recent, access);
    if (series) {
        series->count++;
        series->digest += access->digest;
        history_grew(&trail->history, series);
        Record *older = history_find(&trail->history, &series->bytes, is_replaced,
                                     &(Succession){trail, series});
        if (older) remove_record(trail, pool, older);
        return true;
    }
    Record *older =
        history_find(&trail->history, &access->bytes, is_replaced, &(Succession){trail, access});
    if (older) forget(trail, older);
    recent[1] = recent[0];
    recent[0] = replace_or_add(trail, pool, older, access);
    return recent[0];
}
