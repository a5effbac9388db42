/* The queues of a core, and waiting.
 *
 * A step runs at once if its pipe is free. A pipe is held up only by a step that must wait; its
 * later steps queue behind that, and the core's own fiber runs them when the wait is over.
 * The scalar pipe has no queue: it waits by yielding to the group's other cores.
 */
#include "machine/internal.h"

#include <stdlib.h>

/* Where the chip's depth is not published, a depth that it certainly does not have. */
enum { DEEPEST_QUEUE = 4096, MOST_TOKENS = 1 << 20 };

/* A core looks whether it must halt every so many steps, and before each function. */
enum { STEPS_A_LOOK = 32 };

void core_poll(Core *core) {
    if (core_must_halt(core)) core_abandon(core);
    if (atomic_load_explicit(&core->group->machine->is_serial, memory_order_relaxed))
        group_commit_atomics(core, true);
}

void core_poll_loop(Core *core, cv_site site) {
    if (core->step == core->polled_step) {
        core->state.site = site;
        core_poll(core);
    }
    core->polled_step = core->step;
}

cv_site core_last_site(Core *core) {
    core_end_batch(core);
    return core->state.site;
}

void attend_before_step(Core *core, cv_site site) {
    while (core->before_step) core->before_step(core);
    core_may_pause(core);
    if (core->poller.must_rest && !core->running) polling_rest(core);
    core->state.site = site;
    core_poll(core);
    if (core->running) {
        fault_set(&core->fault, CODE_INVALID_ARGUMENT,
                  "a called function cannot issue instructions");
        core_stop(core, site);
    }
    bool is_watched = core->poller.must_rest || core->group->machine->config.pauses;
    core->attended_step = core->step + (is_watched ? 1 : STEPS_A_LOOK);
}

void core_begin_step(Core *core, cv_site site) { begin_step(core, site); }

void refuse_more_numbers(Core *core, cv_pipe pipe, cv_site site) {
    fault_set(&core->fault, CODE_LIMIT,
              "pipe %s has run %u instructions, the most that are counted", pipe_name(pipe),
              core->pipes[pipe].issued);
    core_stop(core, site);
}

/* ---- Tokens ---- */

void token_join_fully(Core *core, Token *into, const Token *other) {
    int cores = core->group->core_count;
    if (other->presumes && !into->presumes) into->sure = into->local, into->presumes = true;
    clock_join_cores(&into->local, &other->local, cores);
    if (into->presumes) {
        clock_join_cores(&into->sure, token_sure(other), cores);
        into->presumes = !clocks_equal(&into->sure, &into->local, cores);
    }
    if (!other->remote || other->remote == into->remote) return;
    Machine *machine = core->group->machine;
    if (!into->remote || remote_covers(machine, other->remote, into->remote)) {
        into->remote = other->remote;
    } else if (!remote_covers(machine, into->remote, other->remote)) {
        Remote *both = remote_new(machine);
        if (!both || !remote_join(machine, both, into->remote) ||
            !remote_join(machine, both, other->remote))
            core_out_of_memory(core);
        into->remote = both;
    }
}

static inline void make_token(Token *token, const Core *core, cv_pipe pipe) {
    const Token *known = &core->pipes[pipe].known;
    memcpy(token, known, offsetof(Token, sure));
    if (known->presumes) token->sure = known->sure;
    token_set_lane(token, clock_lane(core->index, (int)pipe), core->pipes[pipe].started);
    token->from[0] = (Stamp){core->pipes[pipe].taken, (uint16_t)core->group->block,
                             (uint8_t)core->index, (uint8_t)pipe};
}

Token pipe_token(const Core *core, cv_pipe pipe) {
    Token token;
    make_token(&token, core, pipe);
    return token;
}

static Token *new_token(Core *core, Ring *ring) {
    Token *slot = ring_push(ring, sizeof *slot);
    if (!slot) core_out_of_memory(core);
    return slot;
}

void push_token(Core *core, Ring *ring, const Token *token) { *new_token(core, ring) = *token; }

void pipe_took(Core *core, const Taken *taken) {
    core->pipes[taken->pipe].taken++;
    NOTIFY(core->group->machine, took, core, taken);
}

static bool brings_news(const Token *known, const Token *token) {
    for (int lane = 0; lane < GROUP_LANES; lane++)
        if (lane % CORE_LANES != PROGRAM_LANE && token->local.at[lane] > known->local.at[lane])
            return true;
    return token->remote && token->remote != known->remote;
}

void pipe_took_wait(Core *core, Taken wait, const Token *token) {
    wait.is_idle &= !brings_news(&core->pipes[wait.pipe].known, token);
    for (int i = token->from[1].number > 0; i >= 0; i--) {
        wait.from = token->from[i];
        pipe_took(core, &wait);
    }
}

void pipe_join(Core *core, Taken wait, const Token *token) {
    if (core_is_timed(core)) pipe_took_wait(core, wait, token);
    token_join(core, &core->pipes[wait.pipe].known, token);
    core->scalar_version += wait.pipe == CV_PIPE_S;
}

/* ---- Steps ---- */

static void time_signal(Core *core, cv_pipe pipe, StepKind kind, const Signal *signal) {
    const Pipe *p = &core->pipes[pipe];
    bool is_ordered = pipes_have(core->state.platform->architecture->ordered_pipes, pipe) ||
                      p->known.local.at[clock_lane(core->index, (int)pipe)] >= p->started;
    pipe_took(core, &(Taken){kind == STEP_BARRIER ? TOOK_BARRIER : TOOK_SET, pipe, signal->site,
                             signal->step, .is_idle = kind == STEP_BARRIER && is_ordered});
}

static bool run_signal(Core *core, cv_pipe pipe, StepKind kind, const Signal *signal) {
    if (kind == STEP_WAIT) {
        Flag *flag = core_flag(core, signal->flag);
        if (!flag->tokens.count) return false;
        flag->passed++;
        pipe_join(
            core,
            (Taken){TOOK_FLAG, pipe, signal->site, signal->step, .is_idle = signal->is_kernels},
            ring_pop(&flag->tokens, sizeof(Token)));
        return true;
    }
    if (kind == STEP_CROSS_WAIT) {
        if (!cross_has_signal(core, signal->flag.id, signal->step)) return false;
        cross_take(core, pipe, signal);
        return true;
    }
    if (kind == STEP_LOCK) return lock_pass(core, pipe, signal);
    if (core_is_timed(core)) time_signal(core, pipe, kind, signal);
    if (kind == STEP_SET) {
        make_token(new_token(core, &core_flag(core, signal->flag)->tokens), core, pipe);
        return true;
    }
    if (kind == STEP_BARRIER) return pass_barrier(&core->pipes[pipe]), true;
    Token token = pipe_token(core, pipe);
    if (kind == STEP_CROSS_SET) {
        cross_fire(core, signal, &token);
    } else if (kind == STEP_POST) {
        push_token(core, &core->group->cores[signal->flag.id].mail[core->index].tokens, &token);
    } else {
        lock_fire(core, signal, &token);
    }
    return true;
}

static bool run_step(Core *core, cv_pipe pipe, const Step *step) {
    if (step->kind == STEP_WORK) return core_execute_queued(core, &step->issued);
    if (step->kind != STEP_LEARN) return run_signal(core, pipe, step->kind, &step->signal);
    token_join(core, &core->pipes[pipe].known, &step->token);
    return true;
}

static void drop_first_step(Core *core, cv_pipe pipe) {
    Pipe *p = &core->pipes[pipe];
    Step *step = ring_pop(&p->queue, sizeof *step);
    if (step->kind == STEP_WORK) plan_release(core, &step->issued);
    p->held -= step->kind != STEP_LEARN;
    if (!p->queue.count) core->queued &= (Pipes) ~(1U << pipe);
}

void core_run_queues(Core *core) {
    for (bool moved = true; moved && core->queued;) {
        moved = false;
        for (cv_pipe pipe = 0; (int)pipe < PIPE_COUNT; pipe++) {
            Ring *queue = &core->pipes[pipe].queue;
            while (queue->count && run_step(core, pipe, ring_at(queue, 0, sizeof(Step)))) {
                drop_first_step(core, pipe);
                moved = core->group->moved = true;
            }
        }
    }
}

void core_clear_queues(Core *core) {
    for (cv_pipe pipe = 0; (int)pipe < PIPE_COUNT; pipe++)
        while (core->pipes[pipe].queue.count) drop_first_step(core, pipe);
}

static bool queue_is_full(const Core *core, cv_pipe pipe) {
    int depth = core->state.platform->architecture->queue_depth[pipe];
    /* The wait at the head may already have left the chip's queue. */
    return core->pipes[pipe].held > (depth ? depth : DEEPEST_QUEUE);
}

static Step *queue_step(Core *core, cv_pipe pipe, StepKind kind, cv_site site) {
    if (kind != STEP_LEARN && queue_is_full(core, pipe))
        core_wait(core, (Wait){.kind = WAIT_QUEUE, .site = site, .flag.from = pipe});
    Step *step = ring_push(&core->pipes[pipe].queue, sizeof *step);
    if (!step) core_out_of_memory(core);
    step->kind = kind;
    core->pipes[pipe].held += kind != STEP_LEARN;
    core->queued |= (Pipes)(1U << pipe);
    return step;
}

void pipe_learn(Core *core, cv_pipe pipe, const Token *token) {
    if (core->pipes[pipe].queue.count)
        queue_step(core, pipe, STEP_LEARN, (cv_site){0})->token = *token;
    else
        token_join(core, &core->pipes[pipe].known, token);
}

void pipe_catch_up(Core *core, cv_pipe pipe) {
    if (pipe == CV_PIPE_S || core->pipes[pipe].scalar_version == core->scalar_version) return;
    core->pipes[pipe].scalar_version = core->scalar_version;
    if (core->group->machine->config.policy.scalar_precedes) {
        Token token = pipe_token(core, CV_PIPE_S);
        pipe_learn(core, pipe, &token);
    } else {
        pipe_learn(core, pipe, &core->pipes[CV_PIPE_S].known);
    }
}

void pipe_send(Core *core, cv_pipe pipe, StepKind kind, Signal *signal) {
    if (kind == STEP_SET && core_flag(core, signal->flag)->tokens.count >= MOST_TOKENS) {
        fault_set(&core->fault, CODE_LIMIT, "a flag was set %d times with no wait", MOST_TOKENS);
        core_stop(core, signal->site);
    }
    signal->step = core->step;
    pipe_catch_up(core, pipe);
    if (core->pipes[pipe].queue.count || !run_signal(core, pipe, kind, signal))
        queue_step(core, pipe, kind, signal->site)->signal = *signal;
    if (core->queued) core_run_queues(core);
}

void pipe_queue_work(Core *core, Plan *plan) {
    Issued issued = plan_issued(plan); /* first, since a wait for room may run the plan elsewhere */
    Issued *queued = &queue_step(core, plan->work.pipe, STEP_WORK, plan->site)->issued;
    *queued = issued;
    if (!plan_hold(queued)) core_out_of_memory(core);
    core_run_queues(core);
}

/* ---- Waiting ---- */

static bool wait_is_over(Core *core, const Wait *wait) {
    switch (wait->kind) {
    case WAIT_FLAG: return core_flag(core, wait->flag)->tokens.count;
    case WAIT_CROSS: return cross_has_signal(core, wait->flag.id, core->step);
    case WAIT_MAIL: return mail_oldest_sender(core, wait->flag.id) >= 0;
    case WAIT_LOCK: return !core->locks[wait->flag.id].releases.count;
    case WAIT_NONE: return true; /* the group has ended its patience, or its rest */
    case WAIT_POLL: return false;
    case WAIT_PATIENT:
    case WAIT_INLINE:
    case WAIT_DRAIN: return !core->pipes[wait->flag.from].queue.count;
    case WAIT_QUEUE: return !queue_is_full(core, wait->flag.from);
    default: return !core->queued;
    }
}

void core_wait(Core *core, Wait wait) {
    core->wait = wait;
    while (!wait_is_over(core, &core->wait)) {
        core_suspend(core);
        core_run_queues(core);
    }
    core->wait.kind = WAIT_NONE;
    core->group->moved = true;
}

Wait pipe_wait(const Core *core, cv_pipe pipe) {
    if (pipe == CV_PIPE_S) return core->wait;
    const Ring *queue = &core->pipes[pipe].queue;
    if (!queue->count) return (Wait){.kind = WAIT_NONE};
    const Step *head = ring_at(queue, 0, sizeof *head);
    if (head->kind == STEP_WORK) return (Wait){.kind = WAIT_UNIT, .site = head->issued.plan->site};
    const Signal *signal = &head->signal;
    WaitKind kind = head->kind == STEP_WAIT   ? WAIT_FLAG
                    : head->kind == STEP_LOCK ? WAIT_LOCK
                                              : WAIT_CROSS;
    return (Wait){kind, signal->site, signal->flag, signal->purpose, signal->early};
}

void core_yield(Core *core) {
    core_suspend(core);
    core->group->moved = true;
}

Token core_await_pipe(Core *core, cv_site site, cv_pipe pipe) {
    core_wait(core, (Wait){.kind = WAIT_DRAIN, .site = site, .flag.from = pipe});
    return pipe_token(core, pipe);
}

void core_drain(Core *core, cv_site site, cv_pipe pipe) {
    Token token = core_await_pipe(core, site, pipe);
    pipe_join(core, (Taken){TOOK_DRAIN, CV_PIPE_S, site, core->step, .is_idle = true}, &token);
}
