/* What the machine's own files call in each other. */
#ifndef MACHINE_INTERNAL_H
#define MACHINE_INTERNAL_H

#include "machine/plan.h"
#include "machine/step.h"

/* ---- pipes.c ---- */

typedef enum StepKind {
    STEP_WORK,
    STEP_LEARN,
    STEP_SET,
    STEP_WAIT,
    STEP_BARRIER,
    STEP_CROSS_SET,
    STEP_CROSS_WAIT,
    STEP_POST,
    STEP_LOCK,
    STEP_UNLOCK
} StepKind;

typedef struct Signal {
    cv_site site;
    FlagId flag; /* other steps use the id alone, for a counter, a lock or a letter's reader */
    cv_cross_mode mode;
    bool early;      /* a wait that was issued before its set */
    bool is_kernels; /* a wait that the kernel could leave out */
    int64_t unlocks; /* of its id that were issued before a lock or an unlock */
    uint64_t step;   /* of the program; pipe_send sets it */
    /* Of a cross-core wait: */
    uint32_t number;
    const Purpose *purpose;
} Signal;

/* An entry of a pipe's queue. */
typedef struct Step {
    StepKind kind;
    union {
        Issued issued;
        Token token;
        Signal signal;
    };
} Step;

_Noreturn void refuse_more_numbers(Core *core, cv_pipe pipe, cv_site site);

/* Numbers the pipe's next instruction. */
static inline uint32_t pipe_next_number(Core *core, cv_pipe pipe, cv_site site) {
    Pipe *p = &core->pipes[pipe];
    if (p->issued == UINT32_MAX) refuse_more_numbers(core, pipe, site);
    p->issued++;
    if (pipe == CV_PIPE_S) {
        p->started = p->issued;
        token_set_lane(&p->known, clock_lane(core->index, PROGRAM_LANE), p->issued);
        core->scalar_version++;
    }
    return p->issued;
}

/* Makes the pipe know what the scalar pipe does, for the step that is about to be sent to it. */
void pipe_catch_up(Core *core, cv_pipe pipe);
void pipe_learn(Core *core, cv_pipe pipe, const Token *token);
/* Runs a flag or barrier step now if the pipe is free and it can pass, and otherwise queues it. */
void pipe_send(Core *core, cv_pipe pipe, StepKind kind, Signal *signal);
void pipe_queue_work(Core *core, Plan *plan);
/* What the pipe knows, and that all it has started has finished. */
Token pipe_token(const Core *core, cv_pipe pipe);

static inline void pass_barrier(Pipe *pipe) {
    token_set_lane(&pipe->known, pipe->lane, pipe->started);
}

void token_join_fully(Core *core, Token *into, const Token *other);

static inline void token_join(Core *core, Token *into, const Token *other) {
    if (into->presumes || other->presumes || other->remote != into->remote)
        token_join_fully(core, into, other);
    else
        clock_join_cores(&into->local, &other->local, core->group->core_count);
}

void push_token(Core *core, Ring *ring, const Token *token);
/* The pipe has waited for this. */
void pipe_join(Core *core, Taken wait, const Token *token);

static inline bool core_is_timed(const Core *core) { return core->group->machine->config.timeline; }
/* For a launch that is timed. */
void pipe_took(Core *core, const Taken *taken);
void pipe_took_wait(Core *core, Taken wait, const Token *token);

/* Holds the scalar pipe until the wait is over, and runs the core's queues meanwhile. */
void core_wait(Core *core, Wait wait);
/* What holds a pipe of a core that is not running; WAIT_NONE if nothing does. */
Wait pipe_wait(const Core *core, cv_pipe pipe);
/* Lets the group's other cores run first. */
void core_yield(Core *core);
/* The scalar pipe waits for all earlier work of a pipe. With the first it learns nothing yet. */
Token core_await_pipe(Core *core, cv_site site, cv_pipe pipe);
void core_drain(Core *core, cv_site site, cv_pipe pipe);
void core_run_queues(Core *core);
void core_clear_queues(Core *core);

/* ---- remote.c ---- */

/* An empty one that the machine owns, or NULL. The others give false if there is no memory. */
Remote *remote_new(Machine *machine);
bool remote_join(Machine *machine, Remote *into, const Remote *other);
/* Adds what a token of that block knows of its own group. */
bool remote_join_local(Machine *machine, Remote *into, int64_t block, const Token *token);
bool remote_covers(const Machine *machine, const Remote *a, const Remote *b);
/* What it tells a pipe of that block. */
Token remote_token(const Remote *remote, int64_t block);

/* ---- issue.c, implicit.c ---- */

/* For a new plan. Each reports what it refuses. */
bool decode_work(Core *core, Work *work);
typedef enum Admission {
    REFUSED,
    ADMITTED,
    ADMITTED_ASTRAY /* misaligned, or outside a buffer */
} Admission;
Admission admit_work(Core *core, const Event *event);
/* For Plan.is_plain, once the rest of the plan is made. */
bool plan_is_plain(const Core *core, const Plan *plan);
/* False if it must wait for its unit flags. */
bool core_execute_queued(Core *core, const Issued *issued);
/* Checks an access that the running instruction makes as it goes, and shows it to the observers. */
bool core_declare(Core *core, cv_site site, const Access *access);
bool executor_touch(Executor *executor, const Access *access);
/* Like core_declare, for the bytes of a stencil. The span lies inside its buffer. */
bool core_declare_stencil(Core *core, cv_site site, const Access *span, const Stencil *stencil);
bool executor_touch_picks(Executor *executor, const Access *span, const Picks *picks);
/* Notes in a new plan which uses of buffers it makes. */
void implicit_plan(Core *core, Plan *plan);
/* For scalar accesses with no plan. The first must come before the others. */
bool implicit_scalar_waits(Core *core, int32_t buffer, AccessKind kind);
void implicit_sync_scalar(Core *core, cv_site site, int32_t buffer, AccessKind kind);
void implicit_note_scalar(Core *core, int32_t buffer, bool writes, uint32_t number);
/* Inserts the flags that the instruction needs. Call it only if the plan has uses. */
void implicit_sync(Core *core, const Plan *plan);

/* The first `count` of them, or more. */
static inline void implicit_note_uses(Core *core, const Plan *plan, int count) {
    uint32_t *numbers = (uint32_t *)core->uses.items, number = plan->work.number;
    for (int i = 0; i < count; i++) numbers[plan->uses[i]] = number;
}

/* ---- flags.c ---- */

/* Whether the pipe is the other side's, in a launch that skips such steps. */
bool core_skips_pipe(const Core *core, cv_pipe pipe);

/* ---- cross.c ---- */

void cross_fire(Core *core, const Signal *signal, const Token *token);
/* Whether there is a signal for a wait that was issued at this step of the program. */
bool cross_has_signal(const Core *core, int64_t counter, uint64_t step);
void cross_take(Core *core, cv_pipe pipe, const Signal *signal);
/* The core at the other end of a mode 4 counter, and its number for that counter. */
Core *cross_partner(const Core *core, int64_t counter);
int64_t cross_partner_counter(const Core *core, int64_t counter);
/* Completes each all-core round that every sender has reached. False if there was none. */
bool cross_deliver_rounds(Machine *machine);

/* ---- mail.c ---- */

/* Of the cores whose bits are set; -1 if no letter of theirs has come. */
int mail_oldest_sender(const Core *core, int64_t senders);

/* ---- locks.c ---- */

/* False if the lock must wait. */
bool lock_pass(Core *core, cv_pipe pipe, const Signal *signal);
void lock_fire(Core *core, const Signal *signal, const Token *token);
void locks_reset(Core *core);
void locks_free(Core *core);

/* ---- units.c ---- */

/* For work with a unit flag that its pipe has reached: whether the units let it start. If so,
 * units_pass must follow, once it has started. */
bool units_admit(Core *core, const Plan *plan);
void units_pass(Core *core, const Work *work);
/* Nothing in the group can move. Gives whether knowing that may let an Mmad start. */
bool units_rest(Core *core);
void units_reset(Core *core);

/* What holds a pipe whose wait is WAIT_UNIT. */
typedef struct UnitStall {
    int64_t unit;
    const UnitTile *tile;
    const Buffer *buffer;
    const Work *flipper; /* in the other pipe's queue, or NULL */
} UnitStall;
UnitStall units_stall(Core *core, cv_pipe pipe);

/* ---- polling.c, over board.c ---- */

PollRole polling_role(const Core *core, const Work *work, Accesses accesses);

/* All that polling_note does for an instruction that only loads or stores data. */
static inline void polling_note_data(Core *core, const Work *work, PollRole role) {
    core->poller.spin = (Spin){0};
    if (role == STORES_DATA) core->poller.stored[work->pipe] = work->number;
}

/* Before an instruction's effect. It may point an operand in GM at the core's `seen`. */
void polling_note(Core *core, const Work *work, Accesses accesses);
void polling_note_scalars(Core *core, const ScalarBatch *batch);
void polling_rest(Core *core);
/* At the end of a phase: whether some core polls, and may yet get what it waits for. */
bool polling_goes_on(Machine *machine);
void polling_end(Machine *machine);

/* ---- interrupt.c ---- */

void interrupt_threads(const pthread_t *threads, int count);

/* ---- watchdog.c ---- */

enum { TICKS_A_SECOND = 10 };

typedef struct Watchdog {
    Machine *machine;
    const pthread_t *workers;
    int worker_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool ends, runs;
    pthread_t thread;
} Watchdog;

void watchdog_start(Watchdog *dog, Machine *machine, const pthread_t *workers, int count);
void watchdog_stop(Watchdog *dog);
/* Says where the group's cores were. */
void report_halt(Group *group);
/* For a launch that it has stopped between two blocks. */
void report_time_limit(Machine *machine);

static inline bool machine_is_halted(const Machine *machine) {
    return atomic_load_explicit(&machine->timed_out, memory_order_relaxed) ||
           atomic_load_explicit(machine->config.cancelled, memory_order_relaxed);
}

static inline bool core_must_halt(const Core *core) {
    const Machine *machine = core->group->machine;
    return core->group->block > atomic_load_explicit(&machine->last_block, memory_order_relaxed) ||
           machine_is_halted(machine);
}

/* ---- group.c ---- */

typedef enum Outcome { OUTCOME_FINISHED, OUTCOME_STOPPED, OUTCOME_PARKED } Outcome;

Group *group_new(Machine *machine, uint8_t *scratch);
void group_free(Group *group);
bool group_begin(Group *group, int64_t block);
/* Runs until no core can move. A group parks if it has sets that an all-core round still needs. */
Outcome group_run(Group *group);
bool group_is_finished(const Group *group);
/* Whether one of its cores could go on by queueing behind a cross-core wait. */
bool group_is_patient(const Group *group);
void group_conclude(Group *group);
/* Called on the core's fiber: they leave it for good, and until the group's next round. */
_Noreturn void core_abandon(Core *core);
void core_suspend(Core *core);

/* ---- scheduler.c ---- */

/* Commits the group's atomic stores if its turn has come; or first waits for that, if `must`. */
void group_commit_atomics(Core *core, bool must);

/* ---- faults.c, deadlock.c ---- */

void report_fault(Core *core, cv_site site, cv_pipe pipe, uint64_t step, const char *detail);
/* Makes the core's fault a warning about work that has started. */
void core_warn_in(Core *core, const Work *work);
/* Under keep_going it returns; otherwise the group ends. */
void core_skip_or_stop(Core *core);
/* Stops in the debugger for the errors that the group has found since the last time. */
void group_pause(Group *group);
static inline void core_may_pause(Core *core) {
    if (core->group->paused_for != core->group->findings.list.count) group_pause(core->group);
}
void report_deadlock(Group *group);

#endif
