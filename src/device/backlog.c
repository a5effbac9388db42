#include "device/backlog.h"

/* So many records, of 200 bytes each, may wait to be indexed; or may be finished and not swept. */
enum { MOST_QUEUED_RECORDS = 1 << 15, SWEEP_RECORDS = 1 << 10 };

static void release(Task *task) {
    if (!--task->holders) free(task);
}

static size_t weight_of(const Task *task) {
    size_t records = 1;
    for (int64_t block = 0; block < task->log.blocks; block++)
        records += task->log.of_block[block].count;
    return records;
}

static Task *oldest(const Backlog *backlog) {
    return backlog->queue.count ? *(Task **)ring_at(&backlog->queue, 0, sizeof(Task *)) : NULL;
}

static void drop_oldest(Backlog *backlog) {
    Task *task = *(Task **)ring_pop(&backlog->queue, sizeof(Task *));
    backlog->queued_records -= weight_of(task);
    access_log_free(&task->log);
    release(task);
}

static bool has_same_cause(Record *older, void *context) {
    const Cause *a = &((const Task *)older->owner)->cause, *b = &((const Task *)context)->cause;
    return sites_equal(a->site, b->site);
}

static bool enter(Backlog *backlog, Task *task, const Record *access) {
    Record record = {.bytes = record_bytes(access),
                     .count = 1,
                     .number = task->number,
                     .site = access->site,
                     .digest = access->digest,
                     .owner = task,
                     .kind = access->kind};
    History *history = &backlog->histories[record.kind];
    Record *older = history_find(history, &record.bytes, has_same_cause, task);
    if (!older && !history_add(history, &backlog->pool, &record)) return false;
    task->holders++;
    backlog->records += !older;
    if (!older) return true;
    release(older->owner);
    *older = record;
    history_grew(history, older);
    return true;
}

bool backlog_index(Backlog *backlog) {
    bool good = true;
    for (Task *task; (task = oldest(backlog)); drop_oldest(backlog))
        for (const Records *of = task->log.of_block; of < task->log.of_block + task->log.blocks;
             of++)
            for (size_t i = 0; i < of->count; i++) good &= enter(backlog, task, &of->items[i]);
    return good;
}

bool backlog_add(Backlog *backlog, const Cause *cause, uint32_t number, AccessLog *log) {
    bool good = backlog->queued_records < MOST_QUEUED_RECORDS || backlog_index(backlog);
    Task *task = malloc(sizeof *task);
    Task **place = task ? ring_push(&backlog->queue, sizeof(Task *)) : NULL;
    if (!place) return free(task), access_log_free(log), false;
    *task = (Task){*cause, number, *log, 1};
    *log = (AccessLog){0};
    *place = task;
    backlog->queued_records += weight_of(task);
    return good;
}

/* ---- Removing ---- */

typedef struct Removal {
    uint32_t up_to;
    VEC(Record *) found;
    bool good;
} Removal;

static bool collect(Record *record, void *context) {
    Removal *removal = context;
    if (record->number > removal->up_to) return true;
    Record **place = VEC_PUSH(&removal->found);
    if (place) *place = record;
    return removal->good = place;
}

/* A record lies within one allocation, so one that comes near these bytes is in theirs. */
static bool remove_records(Backlog *backlog, const Footprint *bytes, uint32_t up_to) {
    Removal removal = {up_to, .good = true};
    for (AccessKind kind = 0; kind < ACCESS_KINDS && removal.good; kind++)
        history_visit(&backlog->histories[kind], bytes, 0, collect, &removal);
    for (size_t i = 0; i < removal.found.count; i++) {
        Record *record = removal.found.items[i];
        release(record->owner);
        history_remove(&backlog->histories[record->kind], &backlog->pool, record);
    }
    backlog->records -= removal.found.count;
    VEC_FREE(&removal.found);
    return removal.good;
}

bool backlog_retire(Backlog *backlog, uint32_t number, bool is_all) {
    while (oldest(backlog) && oldest(backlog)->number <= number) drop_oldest(backlog);
    if (backlog->records <= (is_all ? 0 : 2 * backlog->records_after_sweep + SWEEP_RECORDS))
        return true;
    bool good = remove_records(backlog, NULL, number);
    backlog->records_after_sweep = backlog->records;
    return good;
}

bool backlog_forget(Backlog *backlog, const Footprint *bytes) {
    bool good = backlog_index(backlog);
    return remove_records(backlog, bytes, UINT32_MAX) && good;
}
