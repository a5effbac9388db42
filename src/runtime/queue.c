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

static const char *name_of(Runtime *runtime, const Queue *queue) {
    return buffer_of(runtime, queue->buffers)->name;
}

const char *stage_name(LendingStage stage) {
    static const char *const steps[] = {"freed", "allocated", "enqueued", "dequeued"};
    return steps[stage];
}

/* ---- Signals ---- */

typedef struct Route {
    cv_pipe from, to;
} Route;

static void lock_pair(Runtime *runtime, Lent *lent, LockUse use) {
    if (lent->lock < 0) lent->lock = (int)lock_take(runtime, use.site);
    core_lock_buffer(runtime->core, use, lent->lock);
    core_unlock_buffer(runtime->core, use, lent->lock);
}

static __attribute__((noinline)) void take_lock(Runtime *runtime, cv_site site, Lent *lent) {
    lock_pair(runtime, lent, (LockUse){site, lent->flag.to, CV_LOCK_BLOCKING});
}

static inline void take_signal(Runtime *runtime, cv_site site, const Queue *queue, Lent *lent) {
    if (!lent->flagged) return;
    lent->flagged = false;
    if (queue->uses_locks) return take_lock(runtime, site, lent);
    id_release(runtime, lent->flag);
    core_wait_queue_flag(runtime->core, site, lent->flag);
}

static inline void send_flag(Runtime *runtime, cv_site site, Lent *lent, Route route) {
    lent->flag = (FlagId){route.from, route.to, id_take(runtime, site, route.from, route.to, true)};
    lent->flagged = true;
    core_set_flag(runtime->core, site, lent->flag);
}

static __attribute__((noinline)) void send_any_signal(Runtime *runtime, cv_site site,
                                                      const Queue *queue, Lent *lent, Route route) {
    if (queue->silent) return;
    if (route.from == route.to) return core_barrier(runtime->core, site, route.from);
    take_signal(runtime, site, queue, lent);
    if (!queue->uses_locks) return send_flag(runtime, site, lent, route);
    lent->flag = (FlagId){route.from, route.to, 0};
    lock_pair(runtime, lent, (LockUse){site, route.from, CV_LOCK_NON_BLOCKING});
    lent->flagged = true;
}

/* Between the queue's own pipes. */
static inline void send_signal(Runtime *runtime, cv_site site, const Queue *queue, Lent *lent,
                               Route route) {
    if (!queue->sends_flags || lent->flagged)
        return send_any_signal(runtime, site, queue, lent, route);
    send_flag(runtime, site, lent, route);
}

/* ---- Making and ending ---- */

/* A loop that divides a pool again gets the same buffers, and with them the same record. */
static Queue *add_queue(Runtime *runtime, cv_site site, Queue made, cv_ref first) {
    Queues *queues = runtime->queues;
    Queue *queue = queues->queues;
    while (queue < queues->queues + queues->queue_count && queue->buffers->buffer != first.buffer)
        queue++;
    if (queue < queues->queues + queues->queue_count) {
        queue_settle(runtime, site, queue);
        made.buffers = queue->buffers;
        made.serial = queue->serial;
    } else if (queues->queue_count == MOST_QUEUES ||
               queues->lent_count + made.count > MOST_QUEUE_BUFFERS) {
        fault_set(core_fault(runtime->core), CODE_LIMIT,
                  "a core has made %d queues with %d buffers since its pipe was reset",
                  queues->queue_count, queues->lent_count);
        core_stop(runtime->core, site);
    } else {
        queues->queue_count++;
        made.buffers = &queues->lent[queues->lent_count];
        made.serial = ++queues->serials;
        queues->lent_count += made.count;
    }
    const CoreState *state = core_state(runtime->core);
    made.uses_locks = made.memory == CV_UB && state->platform->architecture->buffer_locks;
    made.sends_flags = !made.silent && !made.uses_locks && made.producer != made.consumer;
    made.next = made.last_pushed = made.buffers;
    *queue = made;
    uint32_t bytes = (uint32_t)core_buffer(state, first.buffer)->bytes;
    for (int32_t i = 0; i < made.count; i++)
        queue->buffers[i] = (Lent){.buffer = first.buffer + i,
                                   .given = {first.launch, first.buffer + i, first.traits, bytes},
                                   .owner = queue,
                                   .next = &queue->buffers[(i + 1) % made.count],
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
    return (cv_queue){(int32_t)(queue - runtime->queues->queues), queue->serial};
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
    else if (!lent->holder->silent)
        core_warn(runtime->core, lent->site);
}

void queue_settle(Runtime *runtime, cv_site site, Queue *queue) {
    Lent *lent = queue->buffers;
    for (const Lent *end = lent + queue->count; lent < end; lent++) {
        if (queue->tscm && lent->stage != STAGE_FREE)
            tscm_report_unfreed(runtime, lent);
        else if (lent->stage == STAGE_PUSHED)
            report_left_pushed(runtime, queue, lent);
        if (lent->stage == STAGE_PUSHED) lent->holder->pushed--;
        take_signal(runtime, site, queue, lent);
        if (lent->lock >= 0) lock_release(runtime, site, lent->lock);
        lent->lock = -1;
        lent->stage = STAGE_FREE;
    }
}

/* ---- Steps ---- */

static _Noreturn __attribute__((noinline)) void refuse_queue(Runtime *runtime, cv_site site,
                                                             cv_queue handle) {
    runtime_misuse(runtime, site, "call InitBuffer on it first, on every core that uses it",
                   handle.serial ? "this queue lost its buffers when its pipe ended or was reset"
                                 : "this queue has no buffers yet");
}

static inline Queue *find_queue(Runtime *runtime, cv_site site, cv_queue handle) {
    Queues *queues = runtime->queues;
    if ((uint32_t)handle.index >= (uint32_t)queues->queue_count ||
        queues->queues[handle.index].serial != handle.serial)
        refuse_queue(runtime, site, handle);
    return &queues->queues[handle.index];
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
    Lent *own = queue->buffers;
    uint32_t slot = (uint32_t)buffer - (uint32_t)own->buffer;
    return slot < (uint32_t)queue->count ? own + slot : find_foreign(runtime, site, queue, buffer);
}

static void move_to(cv_site site, Lent *lent, LendingStage stage) {
    lent->stage = stage;
    lent->site = site;
}

void queue_out_of_order(Runtime *runtime, cv_site site, const Lent *lent, const char *step) {
    runtime_misuse(runtime, site, "the order is AllocTensor, EnQue, DeQue, FreeTensor",
                   "%s cannot be %s: it was last %s, on line %d",
                   buffer_label(buffer_of(runtime, lent)).chars, step, stage_name(lent->stage),
                   lent->site.line);
}

static __attribute__((noinline)) Lent *first_free(Runtime *runtime, cv_site site,
                                                  const Queue *queue) {
    for (Lent *lent = queue->next->next; lent != queue->next; lent = lent->next)
        if (lent->stage == STAGE_FREE) return lent;
    runtime_misuse(runtime, site, "free a tensor first, or give InitBuffer more buffers",
                   "%s has %d buffer%s and none is free, so the chip would wait for ever; the "
                   "oldest was last %s on line %d",
                   name_of(runtime, queue), queue->count, plural(queue->count),
                   stage_name(queue->next->stage), queue->next->site.line);
}

cv_lent_ queue_alloc(Runtime *runtime, cv_site site, cv_queue handle) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = queue->next->stage == STAGE_FREE ? queue->next : first_free(runtime, site, queue);
    queue->next = lent->next;
    move_to(site, lent, STAGE_ALLOCATED);
    take_signal(runtime, site, queue, lent);
    return lent->given;
}

static inline bool is_held_by(const Lent *lent, const Queue *queue) {
    return lent->stage == STAGE_PUSHED && lent->holder == queue;
}

static inline Lent *oldest_pushed(Runtime *runtime, const Queue *queue) {
    if (queue->pushed == 1 && is_held_by(queue->last_pushed, queue)) return queue->last_pushed;
    Queues *queues = runtime->queues;
    Lent *oldest = NULL;
    for (Lent *lent = queues->lent; lent < queues->lent + queues->lent_count; lent++)
        if (is_held_by(lent, queue) && (!oldest || lent->order < oldest->order)) oldest = lent;
    return oldest;
}

static _Noreturn __attribute__((noinline)) void refuse_full(Runtime *runtime, cv_site site,
                                                            const Queue *queue) {
    runtime_misuse(runtime, site, "call DeQue first, or give the queue a greater depth",
                   "%s is full: its depth is %lld, and the EnQue of line %d has had no DeQue",
                   name_of(runtime, queue), (long long)queue->depth,
                   oldest_pushed(runtime, queue)->site.line);
}

/* All of a push but its signal. */
static inline __attribute__((always_inline)) Lent *enter(Runtime *runtime, cv_site site,
                                                         Queue *queue, int32_t buffer) {
    Lent *lent = find_lent(runtime, site, queue, buffer);
    if (lent->stage != STAGE_ALLOCATED && (lent->stage == STAGE_PUSHED || queue->tscm ||
                                           (lent->stage == STAGE_FREE && !lent->owner->plain)))
        queue_out_of_order(runtime, site, lent, "enqueued");
    if (queue->pushed == queue->depth) refuse_full(runtime, site, queue);
    queue->pushed++;
    queue->last_pushed = lent;
    lent->holder = queue;
    lent->order = runtime->queues->pushes++;
    move_to(site, lent, STAGE_PUSHED);
    return lent;
}

void queue_push(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = enter(runtime, site, queue, buffer);
    send_signal(runtime, site, queue, lent, (Route){queue->producer, queue->consumer});
}

void queue_push_between(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer,
                        const cv_position way[2]) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = enter(runtime, site, queue, buffer);
    Way pipes = find_way(runtime, site, way[0], way[1]);
    send_any_signal(runtime, site, queue, lent, (Route){pipes.producer, pipes.consumer});
}

cv_lent_ queue_pop(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = buffer ? find_lent(runtime, site, queue, buffer) : oldest_pushed(runtime, queue);
    if (!lent)
        runtime_misuse(runtime, site, "give each DeQue an EnQue before it, on the same queue",
                       "%s is empty, so there is nothing to dequeue", name_of(runtime, queue));
    if (lent->stage != STAGE_PUSHED) queue_out_of_order(runtime, site, lent, "dequeued");
    lent->holder->pushed--;
    move_to(site, lent, STAGE_POPPED);
    take_signal(runtime, site, queue, lent);
    return lent->given;
}

void queue_free(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer) {
    Queue *queue = find_queue(runtime, site, handle);
    Lent *lent = find_lent(runtime, site, queue, buffer);
    if (lent->stage != STAGE_POPPED && (queue->tscm || lent->stage != STAGE_ALLOCATED))
        queue_out_of_order(runtime, site, lent, "freed");
    move_to(site, lent, STAGE_FREE);
    send_signal(runtime, site, queue, lent, (Route){queue->consumer, queue->producer});
}

void queue_release(Runtime *runtime, cv_site site, cv_queue handle) {
    Queue *queue = find_queue(runtime, site, handle);
    for (int32_t i = 0; i < queue->count; i++) {
        Lent *lent = &queue->buffers[i];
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
    for (int32_t i = 0; i < queue->count; i++) counts.idle += queue->buffers[i].stage == STAGE_FREE;
    return counts;
}
