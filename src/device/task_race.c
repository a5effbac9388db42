#include "device/task_race.h"

#include "check/race.h"
#include "device/users.h"

/* The search for one task's races with one stream. */
typedef struct Search {
    const HostCall *call;
    cv_stream_ *rival;
    bool changes_nothing;
    Record later; /* the access that is being looked up */
    const Record *hit;
    TaskRace *harmless; /* the first between equal stores */
    Record harmless_later;
} Search;

static const Task *task_of(const Record *record) { return record->owner; }

static FindingKey key_of(const Search *search, const Record *earlier, Severity severity) {
    return (FindingKey){
        CODE_RACE, severity, 0, {search->call->cause.site, task_of(earlier)->cause.site}};
}

static const SitePair *told_of(const cv_stream_ *rival, const FindingKey *key) {
    for (size_t i = rival->told.count; i--;) {
        const SitePair *pair = &rival->told.items[i];
        if (pair->severity == key->severity && sites_equal(pair->later, key->sites[0]) &&
            sites_equal(pair->earlier, key->sites[1]))
            return pair;
    }
    return NULL;
}

static void tell(Search *search, const FindingKey *key, bool is_hidden) {
    SitePair *pair = VEC_PUSH(&search->rival->told);
    if (pair) *pair = (SitePair){key->sites[0], key->sites[1], key->severity, is_hidden};
}

static bool is_hidden(Search *search, const Record *earlier) {
    FindingKey key = key_of(search, earlier, SEVERITY_ERROR);
    const SitePair *pair = told_of(search->rival, &key);
    if (pair) return pair->is_hidden;
    bool hides = search->call->hides(&key);
    if (hides) tell(search, &key, true);
    return hides;
}

static bool store_equal_values(Search *search, const Record *earlier) {
    Record *later = &search->later;
    if (earlier->kind != ACCESS_WRITE || later->kind != ACCESS_WRITE) return false;
    if (search->call->cause.kind != TASK_LAUNCH) return search->changes_nothing;
    if (!earlier->digest || !records_same_bytes(earlier, later)) return false;
    if (!later->digest) later->digest = digest_of(&later->bytes);
    return later->digest == earlier->digest;
}

static bool consider(Record *earlier, void *context) {
    Search *search = context;
    if (!footprints_overlap(&earlier->bytes, &search->later.bytes) || is_hidden(search, earlier))
        return true;
    if (!store_equal_values(search, earlier)) return search->hit = earlier, false;
    if (!search->harmless->earlier) {
        search->harmless->earlier = earlier;
        search->harmless_later = search->later;
    }
    return true;
}

/* Some colliding access of a task after `known`, or NULL. */
static const Record *any_after(Search *search, uint32_t known) {
    search->hit = NULL;
    for (AccessKind kind = 0; kind < ACCESS_KINDS && !search->hit; kind++)
        if (kinds_conflict(kind, search->later.kind))
            history_visit(&search->rival->backlog.histories[kind], &search->later.bytes, known,
                          consider, search);
    return search->hit;
}

/* By halving, since a visit to each of them would make a long queue cost its square. */
static const Record *newest_after(Search *search, uint32_t known) {
    const Record *newest = any_after(search, known);
    for (uint32_t bound = stream_latest(search->rival); newest && newest->number < bound;) {
        uint32_t middle = newest->number + (bound - newest->number) / 2;
        const Record *newer = any_after(search, middle);
        if (newer)
            newest = newer;
        else
            bound = middle;
    }
    return newest;
}

static void report(Search *search, const TaskRace *race) {
    FindingKey key =
        key_of(search, race->earlier, race->has_equal_values ? SEVERITY_WARNING : SEVERITY_ERROR);
    if (told_of(search->rival, &key)) return;
    tell(search, &key, false);
    Finding *finding = findings_add(search->call->findings, &key, (Origin){-1, -1, 0}, false);
    if (finding) task_race_describe(finding, race);
}

static void check_rival(Search *search, const AccessLog *log, uint32_t known, bool is_on_host) {
    Record later;
    TaskRace race = {&search->call->cause, &later, NULL, is_on_host, false};
    TaskRace harmless = {&search->call->cause, &search->harmless_later, NULL, is_on_host, true};
    search->harmless = &harmless;
    search->call->findings->out_of_memory |= !backlog_index(&search->rival->backlog);
    for (int64_t block = 0; block < log->blocks; block++) {
        const Records *of = &log->of_block[block].records;
        for (size_t i = 0; i < of->count; i++) {
            search->later = of->items[i];
            search->later.bytes = record_bytes(&of->items[i]);
            search->later.count = 1;
            const Record *earlier =
                newest_after(search, race.earlier ? race.earlier->number : known);
            if (earlier) race.earlier = earlier, later = search->later;
        }
    }
    if (race.earlier || harmless.earlier) report(search, race.earlier ? &race : &harmless);
    search->harmless = NULL;
}

static bool note_first(Record *record, void *found) { return *(Record **)found = record, false; }

static bool hash_store(Record *record, void *context) {
    (void)context;
    if (!record->digest && task_of(record)->cause.kind == TASK_LAUNCH)
        record->digest = digest_of(&record->bytes);
    return true;
}

static bool hash_touches(Scattered *list) {
    if (list->has_digests || list->model.kind != ACCESS_WRITE) return true;
    if (!vec_reserve(&list->digests.items, &list->digests.capacity, list->touches.count,
                     sizeof(uint64_t)))
        return false;
    for (size_t i = 0; i < list->touches.count; i++) {
        Footprint bytes;
        touch_bytes(list, &list->touches.items[i], &bytes);
        list->digests.items[i] = digest_of(&bytes);
    }
    return list->has_digests = true;
}

/* What hash_store would do to its records. False if there is no memory. */
static bool hash_stores(AccessLog *log) {
    for (BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++) {
        for (size_t i = 0; i < of->scattered.count; i++)
            if (!hash_touches(of->scattered.items[i])) return false;
        for (size_t i = 0; i < of->records.count; i++) {
            Record *record = &of->records.items[i];
            Footprint bytes = record_bytes(record);
            if (record->kind == ACCESS_WRITE && !record->digest) record->digest = digest_of(&bytes);
        }
    }
    return true;
}

/* The search of a queue for the stores that span one byte. */
typedef struct Spanning {
    const Footprint *byte;
    bool has_touches; /* false if none of those can be there */
    const Task *task, *newest;
    Footprint bytes; /* of the newest */
} Spanning;

/* False if the index would keep this one beside the newest. */
static bool note_spanning(Spanning *search, const Footprint *bytes) {
    if (!search->newest) search->newest = search->task, search->bytes = *bytes;
    return search->task == search->newest ||
           (sites_equal(search->task->cause.site, search->newest->cause.site) &&
            bytes->start == search->bytes.start && footprint_same_shape(bytes, &search->bytes));
}

static bool note_touch(Scattered *list, Touch *touch, void *search) {
    Footprint bytes;
    touch_bytes(list, touch, &bytes);
    return note_spanning(search, &bytes);
}

static bool search_block(Spanning *search, const BlockLog *of) {
    for (size_t i = 0; i < of->records.count; i++) {
        const Record *record = &of->records.items[i];
        if (record->kind != ACCESS_WRITE || record->bytes.start > search->byte->start ||
            record_end(record) <= search->byte->start)
            continue;
        Footprint bytes = record_bytes(record);
        if (!note_spanning(search, &bytes)) return false;
    }
    for (size_t i = 0; i < of->scattered.count && search->has_touches; i++)
        if (of->scattered.items[i]->model.kind == ACCESS_WRITE &&
            !scattered_visit(of->scattered.items[i], search->byte, 0, note_touch, search))
            return false;
    return true;
}

/* Does the work of task_will_reach with no index. It gives false where only that can tell from
 * which task on to hash: where it would hold several tasks' stores to the byte. */
static bool hash_queued(Backlog *backlog, uint32_t known, const Footprint *byte) {
    Record *indexed = NULL, read = {.bytes = *byte, .count = 1, .kind = ACCESS_READ};
    history_visit(&backlog->histories[ACCESS_WRITE], byte, known, note_first, &indexed);
    if (indexed || !backlog->queued_touches) return false;
    AccessLog log = {.blocks = 1, .of_block = &(BlockLog){.records = {&read, 1, 1}}};
    Spanning search = {byte, .has_touches = backlog_may_conflict(backlog, known, &log)};
    Task *task;
    for (size_t age = 0; (task = backlog_queued(backlog, age)) && task->number > known; age++) {
        search.task = task;
        for (int64_t block = 0; block < task->log.blocks; block++)
            if (!search_block(&search, &task->log.of_block[block])) return false;
    }
    for (size_t age = 0; search.newest; age++) {
        task = backlog_queued(backlog, age);
        if (task->cause.kind == TASK_LAUNCH && !hash_stores(&task->log)) return false;
        if (task == search.newest) break;
    }
    return true;
}

void task_will_reach(const HostCall *call, const cv_stream_ *stream, const void *address) {
    if (!users_may_conflict(stream, address, ACCESS_READ)) return;
    Footprint first_byte = footprint_of_rows(address, 1, 1, 0);
    for (size_t lane = 0; lane < stream_count(); lane++) {
        cv_stream_ *rival = stream_at(lane);
        uint32_t known = stream_knows(stream, rival);
        if (known == stream_latest(rival) || hash_queued(&rival->backlog, known, &first_byte))
            continue;
        call->findings->out_of_memory |= !backlog_index(&rival->backlog);
        const History *stores = &rival->backlog.histories[ACCESS_WRITE];
        Record *hit = NULL;
        history_visit(stores, &first_byte, known, note_first, &hit);
        if (hit) history_visit(stores, NULL, hit->number - 1, hash_store, NULL);
    }
}

void task_check(const HostCall *call, const cv_stream_ *stream, AccessLog *log,
                bool changes_nothing) {
    if (!stream_has_rivals(stream) || !users_may_conflict_with(stream, log)) return;
    access_log_sort(log);
    for (size_t lane = 0; lane < stream_count(); lane++) {
        cv_stream_ *rival = stream_at(lane);
        uint32_t known = stream_knows(stream, rival);
        if (known >= stream_latest(rival) || !backlog_may_conflict(&rival->backlog, known, log))
            continue;
        call->findings->out_of_memory |= !access_log_make_records(log);
        check_rival(&(Search){call, rival, .changes_nothing = changes_nothing}, log, known,
                    !stream);
    }
}

void task_queue(const HostCall *call, cv_stream_ *stream, AccessLog *log) {
    uint32_t number = stream_advance(stream);
    call->findings->out_of_memory |= !users_note(stream, log);
    call->findings->out_of_memory |= !backlog_add(&stream->backlog, &call->cause, number, log);
}

void host_accesses(const HostCall *call, const Footprint *bytes, AccessKind kind) {
    Record record = {.bytes = *bytes, .count = 1, .kind = (uint8_t)kind};
    task_check(call, NULL,
               &(AccessLog){.blocks = 1, .of_block = &(BlockLog){.records = {&record, 1, 1}}},
               false);
    loans_recall(call, bytes, kind != ACCESS_READ);
}

static bool look_for_overlap(Record *earlier, void *context) {
    Search *search = context;
    if (footprints_overlap(&earlier->bytes, &search->later.bytes)) search->hit = earlier;
    return !search->hit;
}

bool host_may_race(const Footprint *bytes, AccessKind kind) {
    Search search = {.later = {.bytes = *bytes, .count = 1, .kind = (uint8_t)kind}};
    AccessLog log = {.blocks = 1, .of_block = &(BlockLog){.records = {&search.later, 1, 1}}};
    for (size_t lane = 0; lane < stream_count() && !search.hit; lane++) {
        cv_stream_ *rival = stream_at(lane);
        uint32_t known = stream_knows(NULL, rival);
        if (known >= stream_latest(rival) || !backlog_may_conflict(&rival->backlog, known, &log))
            continue;
        if (!backlog_index(&rival->backlog)) return true;
        for (AccessKind other = 0; other < ACCESS_KINDS && !search.hit; other++)
            if (kinds_conflict(other, kind))
                history_visit(&rival->backlog.histories[other], bytes, known, look_for_overlap,
                              &search);
    }
    return search.hit;
}
