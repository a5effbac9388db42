/* The steps of a queue's buffers. Push and free each send a signal, which pop and the next alloc
 * take: a flag, or on a vector core that has buffer locks an empty pair of those. */
#include "runtime/queues.h"

typedef struct Way {
    cv_memory memory;
    cv_pipe producer, consumer;
} Way;

static Way find_way(Runtime *runtime, cv_site site, cv_position from, cv_position to) {
    static const struct {
        cv_memory from, to;
        Way way;
    } ways[] = {
        {CV_GM, CV_UB, {CV_UB, CV_PIPE_MTE2, CV_PIPE_V}},
        {CV_UB, CV_GM, {CV_UB, CV_PIPE_V, CV_PIPE_MTE3}},
        {CV_UB, CV_UB, {CV_UB, CV_PIPE_V, CV_PIPE_V}},
        {CV_GM, CV_L1, {CV_L1, CV_PIPE_MTE2, CV_PIPE_MTE1}},
        {CV_GM, CV_L0A, {CV_L0A, CV_PIPE_MTE2, CV_PIPE_M}},
        {CV_GM, CV_L0B, {CV_L0B, CV_PIPE_MTE2, CV_PIPE_M}},
        {CV_L1, CV_L0A, {CV_L0A, CV_PIPE_MTE1, CV_PIPE_M}},
        {CV_L1, CV_L0B, {CV_L0B, CV_PIPE_MTE1, CV_PIPE_M}},
        {CV_L1, CV_BT, {CV_BT, CV_PIPE_MTE1, CV_PIPE_M}},
        {CV_L1, CV_FB, {CV_FB, CV_PIPE_MTE1, CV_PIPE_FIX}},
        {CV_L0C, CV_GM, {CV_L0C, CV_PIPE_M, CV_PIPE_FIX}},
    };
    if (to == CV_AT_TSCM) from = CV_AT_GM; /* as the cube sees it */
    if (from == CV_AT_VECIN && to == CV_AT_VECOUT) return (Way){CV_UB, CV_PIPE_MTE2, CV_PIPE_MTE3};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i].from == position_memory(from) && ways[i].to == position_memory(to))
            return ways[i].way;
    fault_set(core_fault(runtime->core), CODE_UNSUPPORTED, "a queue from %s to %s is not modelled",
              position_name(from), position_name(to));
    core_stop(runtime->core, site);
}

static const Buffer *buffer_of(Runtime *runtime, const Lent *lent) {
    return core_buffer(core_state(runtime->core), lent->buffer);
}

static Lent *buffers_of(Runtime *runtime, const Queue *queue) {
    return &runtime->queues->lent[queue->first];
}

static const char *name_of(Runtime *runtime, const Queue *queue) {
    return buffer_of(runtime, buffers_of(runtime, queue))->name;
}

static int32_t index_of(const Runtime *runtime, const Queue *queue) {
    return (int32_t)(queue - runtime->queues->queues);
}

const char *stage_name(LendingStage stage) {
    static const char *const steps[] = {"freed", "allocated", "enqueued", "dequeued"};
    return steps[stage];
}

/* ---- Signals ---- */

static void lock_pair(Runtime *runtime, Lent *lent, LockUse use) {
    if (lent->lock < 0) lent->lock = (int)lock_take(runtime, use.site);

    core_lock_buffer(runtime->core, use, lent->lock);
    core_unlock_buffer(runtime->core, use, lent->lock);
}

static inline void take_signal(Runtime *runtime, cv_site site, const Queue *queue, Lent *lent) {
    if (!lent->flagged) return;
    lent->flagged = false;
    if (queue->uses_locks) {
        lock_pair(runtime, lent, (LockUse){site, lent->flag.to, CV_LOCK_BLOCKING});
        return;
    }
    core_wait_queue_flag(runtime->core, site, lent->flag);
    id_release(runtime, lent->flag);
}

static inline __attribute__((always_inline)) void send_signal(Runtime *runtime, cv_site site,
                                                              const Queue *queue, Lent *lent,
                                                              cv_pipe from, cv_pipe to) {
    if (queue->silent) return;
    if (from == to) {
        core_barrier(runtime->core, site, from);
        return;
    }
    take_signal(runtime, site, queue, lent);
    lent->flag = (FlagId){from, to, 0};
    if (queue->uses_locks) {
        lock_pair(runtime, lent, (LockUse){site, from, CV_LOCK_NON_BLOCKING});
    } else {
        lent->flag.id = id_take(runtime, site, from, to, true);
        core_set_flag(runtime->core, site, lent->flag);
    }
    lent->flagged = true;
}

/* ---- Making and ending ---- */

/* A loop that divides a pool again gets the same buffers, and with them the same record. */
static Queue *add_queue(Runtime *runtime, cv_site site, Queue made, cv_ref first) {
    Queues *queues = runtime->queues;
    Queue *queue = queues->queues;
    while (queue < queues->queues + queues->queue_count &&
           buffers_of(runtime, queue)->buffer != first.buffer)
        queue++;
    if (queue < queues->queues + queues->queue_count) {
        queue_settle(runtime, site, queue);
        made.first = queue->first;
        made.serial = queue->serial;
    } else if (queues->queue_count == MOST_QUEUES ||
               queues->lent_count + made.count > MOST_QUEUE_BUFFERS) {
        fault_set(core_fault(runtime->core), CODE_LIMIT,
                  "a core has made %d queues with %d buffers since its pipe was reset",
                  queues->queue_count, queues->lent_count);
        core_stop(runtime->core, site);
    } else {
        queues->queue_count++;
        made.first = queues->lent_count;
        made.serial = ++queues->serials;
        queues->lent_count += made.count;
    }
    const CoreState *state = core_state(runtime->core);
    made.uses_locks = made.memory == CV_UB && state->platform->architecture->buffer_locks;
    *queue = made;
    uint32_t bytes = (uint32_t)core_buffer(state, first.buffer)->bytes;
    for (int32_t i = 0; i < made.count; i++)
        buffers_of(runtime, queue)[i] =
            (Lent){.buffer = first.buffer + i,
                   .given = {first.launch, first.buffer + i, first.traits, bytes},
                   .owner = index_of(runtime, queue),
                   .site = site,
                   .lock = -1};
    return queue;
}

static void check_declared(Runtime *runtime, cv_site site, const char *field, int64_t declared,
                           int64_t given) {
    if (declared && declared != given)
        runtime_misuse(runtime, site, "make the two equal, or leave the field of TQueConfig at 0",
                       "the queue's %s is %lld, and InitBuffer gives it %lld", field,
                       (long long)declared, (long long)given);
}

cv_queue queue_new(Runtime *runtime, cv_site site, const cv_queue_fields *fields) {
    check_declared(runtime, site, "bufferLen", fields->declared_bytes, fields->bytes);
    check_declared(runtime, site, "bufferNumber", fields->declared_buffers, fields->buffers);
    if (fields->depth < 0)
        runtime_misuse(runtime, site, "a depth of 1 serves most kernels",
                       "a queue cannot have a depth of %lld", (long long)fields->depth);
    Way way = find_way(runtime, site, fields->from, fields->to);
    Allocation request = {fields->name, way.memory, CV_UINT8, fields->bytes, fields->buffers, site};
    bool tscm = fields->to == CV_AT_TSCM;
    cv_ref first =
        tscm ? tscm_take(runtime, fields, request) : pool_take(runtime, fields->pool, request);
    Queue made = {
        .pool = fields->pool,
        .memory = way.memory,
        .producer = way.producer,
        .consumer = way.consumer,
        .silent = (way.memory == CV_UB) != (core_identity(runtime->core)->side == SIDE_VECTOR),
        .tscm = tscm,
        .shared = fields->shared,
        .tscm_source = position_memory(fields->from),
        .depth = fields->depth ? fields->depth : fields->buffers,
        .count = (int32_t)fields->buffers,
    };
    const Queue *queue = add_queue(runtime, site, made, first);
    return (cv_queue){index_of(runtime, queue), queue->serial};
}

/* It has a record too, since a kernel may pass it through a queue for that queue's flags. */
cv_ref queue_new_plain(Runtime *runtime, cv_site site, cv_pool pool, const char *name,
                       cv_position position, int64_t bytes) {
    cv_memory memory = position_memory(position);
    cv_ref ref = pool_take(runtime, pool, (Allocation){name, memory, CV_UINT8, bytes, 1, site});
    add_queue(runtime, site, (Queue){.pool = pool, .memory = memory, .plain = true, .count = 1},
              ref);
    return ref;
}

static void report_left_pushed(Runtime *runtime, const Queue *queue, const Lent *lent) {
    Fault *fault = core_fault(runtime->core);
    bool harmful = lent->flagged && !queue->uses_locks;
    fault_set(fault, CODE_QUEUE_MISUSE, "%s is enqueued and never dequeued%s",
              buffer_label(buffer_of(runtime, lent)).chars,
              harmful ? ", which leaves a flag set" : "");
    fault_hint(fault, "give each EnQue a DeQue, also in the last pass of a loop");
    if (harmful)
        core_error(runtime->core, lent->site);
    else if (!runtime->queues->queues[lent->holder].silent)
        core_warn(runtime->core, lent->site);
}

void queue_settle(Runtime *runtime, cv_site site, Queue *queue) {
    Lent *lent = buffers_of(runtime, queue);
    for (const Lent *end = lent + queue->count; lent < end; lent++) {
        if (queue->tscm && lent->stage != STAGE_FREE)
            tscm_report_unfreed(runtime, lent);
        else if (lent->stage == STAGE_PUSHED)
            report_left_pushed(runtime, queue, lent);
        if (lent->stage == STAGE_PUSHED) runtime->queues->queues[lent->holder].pushed--;
        take_signal(runtime, site, queue, lent);
        if (lent->lock >= 0) lock_release(runtime, site, lent->lock);
        lent->lock = -1;
        lent->stage = STAGE_FREE;
    }
}

/* ---- Steps ---- */

static Queue *find_queue(Runtime *runtime, cv_site site, cv_queue handle) {
    Queues *queues = runtime->queues;
    if (handle.index >= 0 && handle.index < queues->queue_count &&
        queues->queues[handle.index].serial == handle.serial)
        return &queues->queues[handle.index];
    runtime_misuse(runtime, site, "call InitBuffer on it first, on every core that uses it",
                   handle.serial ? "this queue lost its buffers when its pipe ended or was reset"
                                 : "this queue has no buffers yet");
}

static __attribute__((noinline)) Lent *find_foreign(Runtime *runtime, cv_site site,
                                                    const Queue *queue, int32_t buffer) {
    Queues *queues = runtime->queues;
    for (Lent *lent = queues->lent; lent < queues->lent + queues->lent_count; lent++)
        if (lent->buffer == buffer && buffer_of(runtime, lent)->memory == queue->memory)
            return lent;
    runtime_misuse(runtime, site, "pass the tensor that its AllocTensor or DeQue gave",
                   "this tensor is not a buffer of %s", name_of(runtime, queue));
}

static inline Lent *find_lent(Runtime *runtime, cv_site site, const Queue *queue, int32_t buffer) {
    Lent *own = buffers_of(runtime, queue);
    uint32_t slot = (uint32_t)buffer - (uint32_t)own->buffer;
    return slot < (uint32_t)queue->count ? own + slot : find_foreign(runtime, site, queue, buffer);
}

static cv_lent_ move_to(cv_site site, Lent *lent, LendingStage stage) {
    lent->stage = stage;
    lent->site = site;
    return lent->given;
}

void queue_out_of_order(Runtime *runtime, cv_site site, const Lent *lent, const char *step) {
    runtime_misuse(runtime, site, "the order is AllocTensor, EnQue, DeQue, FreeTensor",
                   "%s cannot be %s: it was last %s, on line %d",
                   buffer_label(buffer_of(runtime, lent)).chars, step, stage_name(lent->stage),
                   lent->site.line);
}

cv_lent_ queue_alloc(Runtime *runtime, cv_site site, cv_queue handle) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = NULL;
    for (int32_t tried = 0; tried < queue->count; tried++) {
        lent = &buffers_of(runtime, queue)[queue->next];
        queue->next = queue->next + 1 == queue->count ? 0 : queue->next + 1;
        if (lent->stage != STAGE_FREE) continue;
        take_signal(runtime, site, queue, lent);
        return move_to(site, lent, STAGE_ALLOCATED);
    }
    lent = &buffers_of(runtime, queue)[queue->next];
    runtime_misuse(runtime, site, "free a tensor first, or give InitBuffer more buffers",
                   "%s has %d buffer%s and none is free, so the chip would wait for ever; the "
                   "oldest was last %s on line %d",
                   name_of(runtime, queue), queue->count, plural(queue->count),
                   stage_name(lent->stage), lent->site.line);
}

static Lent *oldest_pushed(Runtime *runtime, const Queue *queue) {
    Queues *queues = runtime->queues;
    Lent *last = &queues->lent[queue->last_pushed];
    if (queue->pushed == 1 && last->stage == STAGE_PUSHED &&
        last->holder == index_of(runtime, queue))
        return last;
    Lent *oldest = NULL;
    for (Lent *lent = queues->lent; lent < queues->lent + queues->lent_count; lent++)
        if (lent->stage == STAGE_PUSHED && lent->holder == index_of(runtime, queue) &&
            (!oldest || lent->order < oldest->order))
            oldest = lent;
    return oldest;
}

void queue_push(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer,
                const cv_position *way) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = find_lent(runtime, site, queue, buffer);
    if (lent->stage == STAGE_PUSHED || (queue->tscm && lent->stage != STAGE_ALLOCATED) ||
        (lent->stage == STAGE_FREE && !runtime->queues->queues[lent->owner].plain))
        queue_out_of_order(runtime, site, lent, "enqueued");
    if (queue->pushed == queue->depth)
        runtime_misuse(runtime, site, "call DeQue first, or give the queue a greater depth",
                       "%s is full: its depth is %lld, and the EnQue of line %d has had no DeQue",
                       name_of(runtime, queue), (long long)queue->depth,
                       oldest_pushed(runtime, queue)->site.line);
    Way pipes = way ? find_way(runtime, site, way[0], way[1])
                    : (Way){queue->memory, queue->producer, queue->consumer};
    send_signal(runtime, site, queue, lent, pipes.producer, pipes.consumer);
    queue->pushed++;
    queue->last_pushed = (int32_t)(lent - runtime->queues->lent);
    lent->holder = index_of(runtime, queue);
    lent->order = runtime->queues->pushes++;
    move_to(site, lent, STAGE_PUSHED);
}

cv_lent_ queue_pop(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = buffer ? find_lent(runtime, site, queue, buffer) : oldest_pushed(runtime, queue);
    if (!lent)
        runtime_misuse(runtime, site, "give each DeQue an EnQue before it, on the same queue",
                       "%s is empty, so there is nothing to dequeue", name_of(runtime, queue));
    if (lent->stage != STAGE_PUSHED) queue_out_of_order(runtime, site, lent, "dequeued");
    take_signal(runtime, site, queue, lent);
    runtime->queues->queues[lent->holder].pushed--;
    return move_to(site, lent, STAGE_POPPED);
}

void queue_free(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = find_lent(runtime, site, queue, buffer);
    if (lent->stage != STAGE_POPPED && (queue->tscm || lent->stage != STAGE_ALLOCATED))
        queue_out_of_order(runtime, site, lent, "freed");
    send_signal(runtime, site, queue, lent, queue->consumer, queue->producer);
    move_to(site, lent, STAGE_FREE);
}

void queue_release(Runtime *runtime, cv_site site, cv_queue handle) {
    Queue *queue = find_queue(runtime, site, handle);
    for (int32_t i = 0; i < queue->count; i++) {
        Lent *lent = &buffers_of(runtime, queue)[i];
        if (lent->stage == STAGE_FREE) take_signal(runtime, site, queue, lent);
    }
}

cv_queue_counts queue_count(Runtime *runtime, cv_site site, cv_queue handle) {
    const Queue *queue = find_queue(runtime, site, handle);
    if (queue->tscm)
        runtime_misuse(runtime, site, "keep the count in a variable",
                       "%s is a TSCM queue, which cannot be asked what it holds",
                       name_of(runtime, queue));
    cv_queue_counts counts = {.pushed = queue->pushed, .room = queue->depth - queue->pushed};
    for (int32_t i = 0; i < queue->count; i++)
        counts.idle += buffers_of(runtime, queue)[i].stage == STAGE_FREE;
    return counts;
}
