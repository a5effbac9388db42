/* Buffer locks: the get_buf and rls_buf of a5. Nobody contends for one, since the program's order
 * says who goes first: a blocking lock waits for every unlock of its id that was issued before it.
 * An unlock holds up no pipe, so unlocks can fire in any order, but they complete in the program's.
 */
#include "machine/internal.h"

#include <stdlib.h>

/* An unlock that has been issued and is not complete. */
typedef struct Release {
    bool fired;
    cv_pipe pipe;
    Token token;
} Release;

static int lock_count(const Core *core) { return core->state.platform->architecture->buffer_locks; }

void locks_reset(Core *core) {
    for (int id = 0; core->locks && id < lock_count(core); id++) {
        core->locks[id] = (BufferLock){.releases = core->locks[id].releases};
        core->locks[id].releases.count = 0;
    }
}

void locks_free(Core *core) {
    for (int id = 0; core->locks && id < lock_count(core); id++)
        ring_free(&core->locks[id].releases);
    free(core->locks);
}

/* NULL, with a fault, if this core has no such lock. */
static BufferLock *find_lock(Core *core, LockUse use, int64_t id) {
    Fault *fault = &core->fault;
    const Platform *platform = core->state.platform;
    Pipes pipes = platform->architecture->pipes[core->identity.side];
    if (!lock_count(core)) {
        fault_set(fault, CODE_FLAG_MISUSE, "%s has no buffer locks", platform->chip->name);
        fault_hint(fault, "order the pipes with flags, or choose a chip that has them");
    } else if (id < 0 || id >= lock_count(core)) {
        fault_set(fault, CODE_FLAG_MISUSE, "buffer lock %lld is outside 0 to %d", (long long)id,
                  lock_count(core) - 1);
        fault_hint(fault, "let buffers that move together share one id");
    } else if (!pipes_have(pipes, use.pipe)) {
        fault_set(fault, CODE_FLAG_MISUSE, "a %s core has no buffer lock on %s",
                  side_name(core->identity.side), pipe_name(use.pipe));
        fault_hint(fault, "name the pipe that uses the buffer: ");
        pipes_describe(&fault->hint, pipes);
    } else if ((unsigned)use.mode > CV_LOCK_NON_BLOCKING) {
        fault_set(fault, CODE_FLAG_MISUSE, "a buffer lock has no mode %d", (int)use.mode);
        fault_hint(fault, "pass CV_LOCK_BLOCKING or CV_LOCK_NON_BLOCKING");
    } else {
        if (!core->locks) core->locks = calloc((size_t)lock_count(core), sizeof *core->locks);
        if (!core->locks) core_out_of_memory(core);
        return &core->locks[id];
    }
    return NULL;
}

static bool check_lock(Core *core, const BufferLock *lock, int64_t id) {
    if (!lock->held) return true;
    fault_set(&core->fault, CODE_FLAG_MISUSE,
              "buffer lock %lld is taken again while %s holds it from line %d", (long long)id,
              pipe_name(lock->holder.pipe), lock->holder.site.line);
    return fault_hint(&core->fault,
                      "unlock it first: pairs of one id cannot nest, even on two pipes");
}

static const char *mode_adjective(cv_lock_mode mode) {
    return mode == CV_LOCK_BLOCKING ? "blocking" : "non-blocking";
}

static bool check_unlock(Core *core, const BufferLock *lock, LockUse use, int64_t id) {
    Fault *fault = &core->fault;
    const LockUse *holder = &lock->holder;
    if (!lock->held) {
        fault_set(fault, CODE_FLAG_MISUSE, "buffer lock %lld is unlocked, but nothing holds it",
                  (long long)id);
        return fault_hint(fault, "lock it first; unlike a flag, the first lock needs no priming");
    }
    if (use.pipe == holder->pipe && use.mode == holder->mode) return true;
    fault_set(fault, CODE_FLAG_MISUSE,
              "buffer lock %lld has a %s unlock on %s, after a %s lock on %s in line %d",
              (long long)id, mode_adjective(use.mode), pipe_name(use.pipe),
              mode_adjective(holder->mode), pipe_name(holder->pipe), holder->site.line);
    return fault_hint(fault, "give each pipe its own pair of a lock and an unlock, in one mode");
}

/* The step's place among the unlocks of its id. */
static Signal lock_signal(const BufferLock *lock, cv_site site, int64_t id) {
    return (Signal){
        .site = site, .flag.id = id, .unlocks = lock->completed + (int64_t)lock->releases.count};
}

void core_lock_buffer(Core *core, LockUse use, int64_t id) {
    core_begin_step(core, use.site);
    BufferLock *lock = find_lock(core, use, id);
    if (!lock || !check_lock(core, lock, id)) {
        core_refuse(core, use.site);
        return;
    }
    lock->held = true;
    lock->holder = use;
    if (use.mode == CV_LOCK_NON_BLOCKING) return;
    Signal signal = lock_signal(lock, use.site, id);
    if (use.pipe != CV_PIPE_S) {
        pipe_send(core, use.pipe, STEP_LOCK, &signal);
        return;
    }
    core_wait(core, (Wait){.kind = WAIT_LOCK, .site = use.site, .flag.id = id});
    signal.step = core->step;
    lock_pass(core, CV_PIPE_S, &signal);
}

void core_unlock_buffer(Core *core, LockUse use, int64_t id) {
    core_begin_step(core, use.site);
    BufferLock *lock = find_lock(core, use, id);
    if (!lock || !check_unlock(core, lock, use, id)) {
        core_refuse(core, use.site);
        return;
    }
    lock->held = false;
    Signal signal = lock_signal(lock, use.site, id);
    Release *release = ring_push(&lock->releases, sizeof *release);
    if (!release) core_out_of_memory(core);
    *release = (Release){.pipe = use.pipe};
    pipe_send(core, use.pipe, STEP_UNLOCK, &signal);
}

bool lock_pass(Core *core, cv_pipe pipe, const Signal *signal) {
    const BufferLock *lock = &core->locks[signal->flag.id];
    if (lock->completed < signal->unlocks) return false;
    Token token = lock->released;
    /* A lock does not wait for the pairs that its own pipe has made since another pipe's. */
    if (lock->last_pipe == pipe)
        token_set_lane(&token, clock_lane(core->index, (int)pipe), lock->handed_over);
    pipe_join(core, (Taken){TOOK_LOCK, pipe, signal->site, signal->step, .is_idle = false}, &token);
    return true;
}

static void complete_release(Core *core, BufferLock *lock, const Release *release) {
    if (release->pipe != lock->last_pipe)
        lock->handed_over = lock->released.local.at[clock_lane(core->index, (int)release->pipe)];
    lock->last_pipe = release->pipe;
    token_join(core, &lock->released, &release->token);
    token_comes_from(&lock->released, release->token.from[0]);
    lock->completed++;
}

void lock_fire(Core *core, const Signal *signal, const Token *token) {
    BufferLock *lock = &core->locks[signal->flag.id];
    Ring *ring = &lock->releases;
    Release *release = ring_at(ring, (size_t)(signal->unlocks - lock->completed), sizeof *release);
    release->fired = true;
    release->token = *token;
    while (ring->count && ((Release *)ring_at(ring, 0, sizeof *release))->fired)
        complete_release(core, lock, ring_pop(ring, sizeof *release));
}
