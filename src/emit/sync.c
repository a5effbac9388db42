/* Events, mutexes, flags and barriers; and the order that a Python kernel has without asking, where
 * the vendor's compiler does not give it. That orders V after V, and S against what takes a tensor.
 * Multiply, in helpers.c, orders M after M. */
#include "emit/writer.h"

static const char *flag_name(Writer *w, cv_pipe from, cv_pipe to) {
    if (from == CV_PIPE_ALL || !pipes_have(w->architecture->flag_targets[w->side][from], to))
        fail(w->program, CODE_FLAG_MISUSE, "a %s core has no flag from %s to %s",
             side_name(w->side), pipe_name(from), pipe_name(to));
    return FORMAT(w, "HardEvent::%s_%s", pipe_name(from), pipe_name(to));
}

static bool is_here(const Writer *w, const EventPlan *plan) {
    return plan->sides & only_on(w->side);
}

/* The highest id that the side's first `events` leave for this pair of pipes. They count down, away
 * from those of plain flags. */
static int next_id(Writer *w, size_t events, cv_pipe from, cv_pipe to, int wanted) {
    int id = USER_FLAG_IDS - 1;
    for (const EventPlan *plan = w->program->events.items; events--; plan++)
        if (is_here(w, plan) && plan->from == from && plan->to == to) id -= plan->depth;
    if (id + 1 < wanted)
        fail(
            w->program, CODE_UNSUPPORTED,
            "the events from %s to %s need over %d flags, and Ascend C keeps the others for itself",
            pipe_name(from), pipe_name(to), USER_FLAG_IDS);
    return id;
}

static const char **event_name(Writer *w, size_t index) {
    return declared(w, w->routine, FORMAT(w, "event %zu", index));
}

static const char **mutex_name(Writer *w, int64_t id) {
    return declared(w, w->routine, FORMAT(w, "mutex %lld", (long long)id));
}

/* Such as mte2_to_v. */
static const char *pipes_as_name(Writer *w, const EventPlan *plan) {
    char *name = (char *)FORMAT(w, "%s_to_%s", pipe_name(plan->from), pipe_name(plan->to));
    for (char *at = name; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
    return name;
}

static void open_event(Writer *w, size_t index) {
    const EventPlan *plan = &w->program->events.items[index];
    w->program->site = plan->site;
    const char *wanted = w->names->events[index] ? w->names->events[index] : pipes_as_name(w, plan);
    const char *name = *event_name(w, index) = new_name(w, w->routine, wanted, true);
    add_line(w, &w->routine->head, 1,
             FORMAT(w, "%s<%s, %d, %d> %s;", use_helper(w, HELPER_Event),
                    flag_name(w, plan->from, plan->to),
                    next_id(w, index, plan->from, plan->to, plan->depth), plan->depth, name));
    if (!plan->preset) return;
    write_line(w, "%s.SetAll();", name);
    add_line(w, &w->routine->tail, 1, FORMAT(w, "%s.Release();", name));
}

static const Mutex *earlier_mutex(const Writer *w, const MutexPlan *plan) {
    for (const MutexPlan *other = w->program->mutexes.items; other < plan; other++)
        if (other->id == plan->id) return &other->mutex;
    return NULL;
}

static void open_mutex(Writer *w, size_t index) {
    const MutexPlan *plan = &w->program->mutexes.items[index];
    const Mutex *mutex = &plan->mutex;
    w->program->site = mutex->site;
    if (!mutex_check(w->architecture, plan->id, mutex, earlier_mutex(w, plan), &w->program->fault))
        fail_as_set(w->program);
    const char **name = mutex_name(w, plan->id);
    *name = new_name(w, w->routine, w->names->mutexes[index] ? w->names->mutexes[index] : "mutex",
                     true);
    bool produces = mutex_producer(mutex) == w->side;
    add_line(w, &w->routine->head, 1,
             FORMAT(w, "%s<%lld, %lld, PIPE_%s, PIPE_%s> %s;",
                    use_helper(w, produces ? HELPER_Producer : HELPER_Consumer),
                    (long long)plan->id, (long long)mutex->depth,
                    pipe_name(produces ? mutex->lock_pipe : mutex->wait_pipe),
                    pipe_name(produces ? mutex->ready_pipe : mutex->free_pipe), *name));
    if (produces)
        add_line(w, &w->routine->tail, 1, FORMAT(w, "%s.Close();", *name));
    else
        write_line(w, "%s.Open();", *name);
}

void open_synchronisation(Writer *w) {
    for (size_t i = 0; i < w->program->events.count; i++)
        if (is_here(w, &w->program->events.items[i])) open_event(w, i);
    for (size_t i = 0; i < w->program->mutexes.count; i++) open_mutex(w, i);
}

void write_sync(Writer *w, const Statement *s) {
    static const char *const event_steps[] = {[EVENT_SET] = "Set",
                                              [EVENT_WAIT] = "Wait",
                                              [EVENT_SET_ALL] = "SetAll",
                                              [EVENT_RELEASE] = "Release"};
    static const char *const mutex_steps[] = {[CV_MUTEX_LOCK] = "Lock",
                                              [CV_MUTEX_READY] = "Ready",
                                              [CV_MUTEX_WAIT] = "Wait",
                                              [CV_MUTEX_FREE] = "Free"};
    switch (s->kind) {
    case DO_EVENT:
        write_line(w, "%s.%s();", *event_name(w, (size_t)s->index), event_steps[s->op]);
        break;
    case DO_MUTEX: write_line(w, "%s.%s();", *mutex_name(w, s->index), mutex_steps[s->op]); break;
    case DO_SET_FLAG:
    case DO_WAIT_FLAG:
        write_line(w, "%sFlag<%s>(%s);", s->kind == DO_SET_FLAG ? "Set" : "Wait",
                   flag_name(w, s->from, s->to), text_of(w, s->r[0]));
        break;
    case DO_BARRIER: write_line(w, "PipeBarrier<PIPE_%s>();", pipe_name(s->from)); break;
    case DO_CLEAN:
        write_line(w, "DataCacheCleanAndInvalid<uint8_t, CacheLine::ENTIRE_DATA_CACHE, "
                      "DcciDst::CACHELINE_OUT>(GlobalTensor<uint8_t>());");
        break;
    default:
        write_line(w, "CrossCore%sFlag<%d, PIPE_%s>(%d);", s->kind == DO_CROSS_SET ? "Set" : "Wait",
                   s->op, pipe_name(s->from), s->index);
    }
}

/* ---- MTE2 after MTE2 ----
 * A barrier before every load would keep all of them from overlapping. So one goes only before a
 * load into a buffer that has been loaded since MTE2 last signalled. After a signal the buffer is
 * its reader's, and a new load must wait for that reader anyway. */

/* A bit for the buffer that the statement loads. After reset_cache any two may share bytes. */
static uint64_t loaded_by(const Writer *w, const Statement *statement) {
    if (statement->kind != DO_ISSUE || statement->issue->pipe != CV_PIPE_MTE2) return 0;
    for (size_t i = 0; i < w->program->declarations.count; i++)
        if (w->program->declarations.items[i].rewinds) return 1;
    return 1ULL << operand_of(statement->issue, "dst")->declaration % 64;
}

static bool signals_loads(const Writer *w, const Statement *statement) {
    switch (statement->kind) {
    case DO_EVENT:
        return w->program->events.items[statement->index].from == CV_PIPE_MTE2 &&
               (statement->op == EVENT_SET || statement->op == EVENT_SET_ALL);
    case DO_BARRIER: return statement->from == CV_PIPE_MTE2 || statement->from == CV_PIPE_ALL;
    case DO_SET_FLAG: return statement->from == CV_PIPE_MTE2;
    default: return false;
    }
}

/* `at_exits` gathers what may be loading at a break or a continue. */
static uint64_t follow_loads(const Writer *w, const Statement *statement, uint64_t loading,
                             uint64_t *at_exits) {
    if (statement->kind == DO_BREAK || statement->kind == DO_CONTINUE) *at_exits |= loading;
    if (signals_loads(w, statement)) return 0;
    uint64_t own_exits = 0;
    uint64_t after = loading | loaded_by(w, statement);
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        after = follow_loads(w, inner, after, statement->kind == DO_LOOP ? &own_exits : at_exits);
    return statement->kind == DO_REGION ? after : after | loading | own_exits;
}

uint64_t loading_after(const Writer *w, const Statement *statement, uint64_t loading) {
    uint64_t at_exits = 0;
    return follow_loads(w, statement, loading, &at_exits);
}

void order_load(Writer *w, const Statement *statement) {
    if (w->loading & loaded_by(w, statement)) write_line(w, "PipeBarrier<PIPE_MTE2>();");
}

/* ---- S before what comes later ---- */

static void order_after_scalars(Writer *w, cv_pipe pipe) {
    write_line(w, "%s<%s>(%d);", use_helper(w, HELPER_AfterScalarAccess),
               flag_name(w, CV_PIPE_S, pipe),
               next_id(w, w->program->events.count, CV_PIPE_S, pipe, 1));
}

/* The compiler does not see through a vector function's pointers, nor a store to GM, nor what
 * another core does once a pipe has signalled it. */
void order_scalar_access(Writer *w, const Statement *statement) {
    bool in_gm = statement->place->tensor;
    if (!in_gm && w->architecture->has_registers) order_after_scalars(w, CV_PIPE_V);
    if (!in_gm || statement->kind != DO_STORE) return;
    order_after_scalars(w, CV_PIPE_MTE2);
    order_after_scalars(w, CV_PIPE_MTE3);
}
