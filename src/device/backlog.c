#include "device/backlog.h"

#include "check/race.h"
#include "device/covers.h"

/* So many records, of 200 bytes each, may wait to be indexed; or may be finished and not swept. */
enum { MOST_QUEUED_RECORDS = 1 << 15, SWEEP_RECORDS = 1 << 10 };

enum { FEWEST_TOUCHES_TO_THIN = 1 << 16 };

enum { LONGEST_LOOP_TASKS = 64 };

static void release(Task *task) {
    if (!--task->holders) free(task);
}

/* After any change to a queued task's log. */
static void weigh(Backlog *backlog, Task *task) {
    const AccessLog *log = &task->log;
    size_t weight = 1, touches = access_log_touches(log);
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++)
        weight += of->records.count + 2 * of->scattered.count;
    backlog->queued_records += weight - task->weight;
    backlog->queued_touches += touches - task->touches;
    task->weight = weight;
    task->touches = touches;
}

Task *backlog_queued(const Backlog *backlog, size_t age) {
    size_t count = backlog->queue.count;
    return age < count ? *(Task **)ring_at(&backlog->queue, count - 1 - age, sizeof(Task *)) : NULL;
}

static void forget_reach(Backlog *backlog) {
    reach_free(&backlog->reach);
    backlog->reach_after = backlog->reach_up_to = 0;
}

static Task *oldest(const Backlog *backlog) {
    return backlog->queue.count ? *(Task **)ring_at(&backlog->queue, 0, sizeof(Task *)) : NULL;
}

static void drop_oldest(Backlog *backlog) {
    Task *task = *(Task **)ring_pop(&backlog->queue, sizeof(Task *));
    backlog->queued_records -= task->weight;
    backlog->queued_touches -= task->touches;
    if (backlog->touches_after_thinning > backlog->queued_touches)
        backlog->touches_after_thinning = backlog->queued_touches;
    if (!backlog->queue.count) forget_reach(backlog);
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
    bool good = access_log_make_records(&task->log);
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
    Task *older;
    for (size_t age = 1; age <= LONGEST_LOOP_TASKS && (older = backlog_queued(backlog, age)); age++)
        if (sites_equal(older->cause.site, task->cause.site) &&
            access_log_drop_repeated(&older->log, &task->log))
            weigh(backlog, older);
}

/* The same for those that come in another order. It waits for their number to grow by half, so
 * that each is looked at only a few times. */
static void thin(Backlog *backlog) {
    size_t touches = backlog->queued_touches, before = backlog->touches_after_thinning;
    if (touches < FEWEST_TOUCHES_TO_THIN || touches < before + before / 2) return;
    Covers covers = {0};
    Task *task;
    for (size_t age = 0; touches && (task = backlog_queued(backlog, age)); age++) {
        if (!task->touches) continue;
        touches -= task->touches;
        covers_drop_from(&covers, task->cause.site, &task->log);
        weigh(backlog, task);
        if (touches) covers_add(&covers, task->cause.site, &task->log);
    }
    covers_free(&covers);
    backlog->touches_after_thinning = backlog->queued_touches;
}

/* A task stays while the records that its touches would become outweigh the excess. */
static bool index_excess(Backlog *backlog) {
    bool good = true;
    for (Task *task;
         (task = oldest(backlog)) && backlog->queued_records >= MOST_QUEUED_RECORDS + task->touches;
         drop_oldest(backlog))
        good &= index_task(backlog, task);
    return good;
}

bool backlog_add(Backlog *backlog, const Cause *cause, uint32_t number, AccessLog *log) {
    bool good = index_excess(backlog);
    Task *task = malloc(sizeof *task);
    Task **place = task ? ring_push(&backlog->queue, sizeof(Task *)) : NULL;
    if (!place) return free(task), access_log_free(log), false;
    *task = (Task){*cause, number, *log, .holders = 1};
    *log = (AccessLog){0};
    *place = task;
    weigh(backlog, task);
    if (task->touches) drop_repeated(backlog, task), thin(backlog);
    return good;
}

/* ---- Ruling conflicts out ---- */

typedef struct Probe {
    const Backlog *backlog;
    uint32_t known;
    const Footprint *bytes;
    bool is_met;
} Probe;

static bool note_overlap(Record *record, void *context) {
    Probe *probe = context;
    return !(probe->is_met = footprints_overlap(&record->bytes, probe->bytes));
}

static bool meets_index(const Footprint *bytes, AccessKind kind, bool is_span, void *context) {
    (void)is_span;
    Probe *probe = context;
    probe->bytes = bytes;
    probe->is_met = false;
    for (AccessKind other = 0; other < ACCESS_KINDS && !probe->is_met; other++)
        if (kinds_conflict(other, kind))
            history_visit(&probe->backlog->histories[other], bytes, probe->known, note_overlap,
                          probe);
    return probe->is_met;
}

static bool meets_queue(Backlog *backlog, uint32_t known, const AccessLog *log) {
    uint32_t after = backlog->reach_after, up_to = backlog->reach_up_to;
    uint32_t done = known < after || known > up_to ? known : up_to;
    const Task *task;
    for (size_t age = 0; (task = backlog_queued(backlog, age)) && task->number > done; age++)
        if ((task->number <= after || task->number > up_to) &&
            !reach_add(&backlog->reach, &task->log))
            return forget_reach(backlog), true;
    if (done == known) backlog->reach_after = known;
    backlog->reach_up_to = backlog_queued(backlog, 0)->number;
    return reach_conflicts(&backlog->reach, log);
}

bool backlog_may_conflict(Backlog *backlog, uint32_t known, const AccessLog *log) {
    if (!backlog->queued_touches && (!access_log_touches(log) || !backlog_index(backlog)))
        return true;
    if (any_access(log, meets_index, &(Probe){backlog, .known = known})) return true;
    const Task *newest = backlog_queued(backlog, 0);
    if (!newest || newest->number <= known) return false;
    bool is_new = !backlog->reach_up_to;
    if (!meets_queue(backlog, known, log)) return false;
    /* The reach may hold tasks that are ordered. Making it anew each time is only for a few. */
    if (is_new || newest->number - known > LONGEST_LOOP_TASKS) return true;
    forget_reach(backlog);
    return meets_queue(backlog, known, log);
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
