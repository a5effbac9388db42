#include "device/backlog.h"

/* So many records, of 200 bytes each, may wait to be indexed; or may be finished and not swept. So
 * many scattered accesses, which would then each become a record, count as one. */
enum { MOST_QUEUED_RECORDS = 1 << 15, SWEEP_RECORDS = 1 << 10, TOUCHES_A_RECORD = 256 };

enum { LONGEST_LOOP_TASKS = 64 };

static void release(Task *task) {
    if (!--task->holders) free(task);
}

static size_t weight_of(const AccessLog *log) {
    size_t records = 1, touches = 0;
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++) {
        records += of->records.count + 2 * of->scattered.count;
        for (size_t i = 0; i < of->scattered.count; i++)
            touches += of->scattered.items[i]->touches.count;
    }
    return records + touches / TOUCHES_A_RECORD;
}

static Task *oldest(const Backlog *backlog) {
    return backlog->queue.count ? *(Task **)ring_at(&backlog->queue, 0, sizeof(Task *)) : NULL;
}

static void drop_oldest(Backlog *backlog) {
    Task *task = *(Task **)ring_pop(&backlog->queue, sizeof(Task *));
    backlog->queued_records -= task->weight;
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
    if (!older && !history_add(history, &backlog->nodes, &record)) return false;
    task->holders++;
    backlog->records += !older;
    if (!older) return true;
    release(older->owner);
    *older = record;
    history_grew(history, older);
    return true;
}

static bool index_task(Backlog *backlog, Task *task) {
    bool good = access_log_spell_out(&task->log);
    for (const BlockLog *of = task->log.of_block; of < task->log.of_block + task->log.blocks; of++)
        for (size_t i = 0; i < of->records.count; i++)
            good &= enter(backlog, task, &of->records.items[i]);
    return good;
}

bool backlog_index(Backlog *backlog) {
    bool good = true;
    for (Task *task; (task = oldest(backlog)); drop_oldest(backlog))
        good &= index_task(backlog, task);
    return good;
}

/* In a loop of launches, the scattered accesses of one replace the same ones of the launch before,
 * as they would in the index. */
static void drop_repeated(Backlog *backlog, const Task *task) {
    for (size_t age = 1; age <= LONGEST_LOOP_TASKS && age <= backlog->queue.count; age++) {
        Task *older =
            *(Task **)ring_at(&backlog->queue, backlog->queue.count - age, sizeof(Task *));
        if (!sites_equal(older->cause.site, task->cause.site) ||
            !access_log_drop_repeated(&older->log, &task->log))
            continue;
        backlog->queued_records -= older->weight;
        backlog->queued_records += older->weight = weight_of(&older->log);
    }
}

bool backlog_add(Backlog *backlog, const Cause *cause, uint32_t number, AccessLog *log) {
    bool good = backlog->queued_records < MOST_QUEUED_RECORDS || backlog_index(backlog);
    Task *task = malloc(sizeof *task);
    if (!task) return access_log_free(log), false;
    *task = (Task){*cause, number, *log, weight_of(log), 1};
    if (access_log_is_scattered(log)) drop_repeated(backlog, task);
    Task **place = ring_push(&backlog->queue, sizeof(Task *));
    if (!place) return free(task), access_log_free(log), false;
    *log = (AccessLog){0};
    *place = task;
    backlog->queued_records += task->weight;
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
        history_remove(&backlog->histories[record->kind], &backlog->nodes, record);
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
