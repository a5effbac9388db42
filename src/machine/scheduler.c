/* Spreads the blocks over worker threads, so that no result depends on how they are spread.
 *
 * Groups affect each other only through all-core flags and polled stores, and those are delivered
 * only at the end of a phase, when every group has ended or parked. Within a phase, the blocks take
 * turns, in order, to hand in their findings and atomic stores. A kernel with no all-core flag has
 * one phase.
 *
 * A parked group stays with its worker, because compilers keep thread-local addresses across calls.
 */
#include "machine/internal.h"

#include "base/math.h"
#include "base/system.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

/* Past this, a group waits for its turn rather than hold back more atomic stores. */
enum { MOST_HELD_ATOMIC_BYTES = 32 << 20 };

enum { SIGNAL_STACK_BYTES = 128 << 10, MOST_SECONDS_TO_PAUSE = 2 };

typedef struct Worker {
    Machine *machine;
    uint8_t *scratch;
    Group *spare;
    Group **parked; /* in block order */
    int parked_count;
} Worker;

static void commit_held(Machine *machine, AtomicLog *log) {
    machine->held_atomic_bytes -= log->entries.count;
    atomics_commit(log, machine->config.platform.compute);
    VEC_FREE(&log->entries);
}

static void pass_turn(Machine *machine) {
    while (machine->turn < machine->next_block && machine->turn <= machine->last_block) {
        Block *block = &machine->blocks[machine->turn];
        if (block->state != BLOCK_PARKED && block->state != BLOCK_ENDED) break;
        commit_held(machine, &block->atomics);
        findings_merge(machine->findings, &block->findings);
        machine->turn++;
    }
    pthread_cond_broadcast(&machine->changed);
}

/* With the lock held. */
static void await_turn(Machine *machine, int64_t block) {
    if (machine->turn == block) return;
    if (--machine->running == 1 && machine->is_serial) pthread_cond_broadcast(&machine->changed);
    while (machine->turn != block && block <= machine->last_block)
        pthread_cond_wait(&machine->changed, &machine->lock);
    machine->running++;
}

void core_run_alone(Core *core) {
    Machine *machine = core->group->machine;
    group_commit_atomics(core, true);
    if (machine->is_serial) return;
    mutex_take(&machine->lock);
    machine->is_serial = true;
    /* A block that takes no step for so long may be in a loop that only this one can end. */
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += MOST_SECONDS_TO_PAUSE;
    while (machine->running > 1)
        if (pthread_cond_timedwait(&machine->changed, &machine->lock, &until)) break;
    mutex_give(&machine->lock);
}

void group_commit_atomics(Core *core, bool must) {
    Group *group = core->group;
    Machine *machine = group->machine;
    if (group->atomics.out_of_memory) core_out_of_memory(core);
    if (machine->turn != group->block) {
        if (!must &&
            machine->held_atomic_bytes + group->atomics.entries.count < MOST_HELD_ATOMIC_BYTES)
            return;
        mutex_take(&machine->lock);
        await_turn(machine, group->block);
        mutex_give(&machine->lock);
    }
    if (group->block > machine->last_block) core_abandon(core);
    atomics_commit(&group->atomics, machine->config.platform.compute);
}

/* ---- Running groups. These are called with the lock held, and release it while a group runs. ----
 */

static void end_block(Machine *machine, int64_t number, bool stopped, bool out_of_memory) {
    machine->blocks[number].state = BLOCK_ENDED;
    machine->blocks[number].group = NULL;
    machine->live--;
    machine->any_stopped |= stopped;
    machine->findings->out_of_memory |= out_of_memory;
    if (out_of_memory || (stopped && !machine->config.keep_going && !machine_is_halted(machine)))
        machine->last_block = min64(machine->last_block, number);
}

/* Gives true if the group has parked; otherwise the worker keeps it as its spare. */
static bool run_and_hand_in(Worker *worker, Group *group) {
    Machine *machine = worker->machine;
    Block *block = &machine->blocks[group->block];
    block->state = BLOCK_RUNNING;
    machine->running++;
    if (machine->is_serial) await_turn(machine, group->block);
    pthread_mutex_unlock(&machine->lock);
    Outcome outcome = group_run(group);
    pthread_mutex_lock(&machine->lock);
    machine->running--;

    if (group->atomics.entries.count) {
        machine->held_atomic_bytes += group->atomics.entries.count;
        block->atomics = group->atomics;
        group->atomics = (AtomicLog){0};
    }
    if (outcome == OUTCOME_PARKED) {
        block->state = BLOCK_PARKED;
        block->group = group;
    } else {
        end_block(machine, group->block, outcome == OUTCOME_STOPPED, group->findings.out_of_memory);
        block->findings = group->findings;
        group->findings = (Findings){0};
        group_free(worker->spare);
        worker->spare = group;
    }
    pass_turn(machine);
    return outcome == OUTCOME_PARKED;
}

static void resume_groups(Worker *worker) {
    int kept = 0;
    for (int i = 0; i < worker->parked_count; i++)
        if (run_and_hand_in(worker, worker->parked[i])) worker->parked[kept++] = worker->parked[i];
    worker->parked_count = kept;
}

static void start_groups(Worker *worker) {
    Machine *machine = worker->machine;
    const MachineConfig *config = &machine->config;
    /* Parked groups cannot move to another worker, so each takes no more than its share. */
    int64_t share = ceil_div(min64(config->blocks, config->live_blocks), machine->workers);
    while (machine->next_block < config->blocks && machine->next_block <= machine->last_block &&
           machine->live < config->live_blocks && worker->parked_count < share &&
           !machine_is_halted(machine)) {
        int64_t number = machine->next_block++;
        machine->live++;
        pthread_mutex_unlock(&machine->lock);
        if (!worker->spare) worker->spare = group_new(machine, worker->scratch);
        Group *group = worker->spare;
        bool begun = group && group_begin(group, number);
        pthread_mutex_lock(&machine->lock);
        if (!begun) {
            end_block(machine, number, true, true);
            pass_turn(machine);
            continue;
        }
        worker->spare = NULL;
        if (run_and_hand_in(worker, group)) worker->parked[worker->parked_count++] = group;
    }
}

/* Nothing more will be delivered, so a parked group has either finished or is deadlocked. After a
 * fault, the groups that waited for the faulty one are no news. */
static void end_launch(Machine *machine) {
    bool is_halted = machine_is_halted(machine), explained = machine->any_stopped || is_halted;
    for (int64_t number = 0; number < machine->next_block && number <= machine->last_block;
         number++) {
        Group *group = machine->blocks[number].group;
        if (!group) continue;
        if (!explained && !group_is_finished(group)) {
            report_deadlock(group);
            explained = true;
        }
    }
    for (int64_t number = 0; number < machine->next_block && number <= machine->last_block;
         number++) {
        Group *group = machine->blocks[number].group;
        if (!group) continue;
        if (is_halted) report_halt(group);
        if (!explained) group_conclude(group);
        findings_merge(machine->findings, &group->findings);
    }
    if (machine->timed_out && !findings_first_error(machine->findings)) report_time_limit(machine);
    machine->ran_to_end = !explained;
    machine->done = true;
}

/* Whether a round may yet come about, if the cores queue behind their waits. */
static bool any_is_patient(const Machine *machine) {
    for (int64_t number = 0; number < machine->next_block && !machine->any_stopped; number++)
        if (machine->blocks[number].group && group_is_patient(machine->blocks[number].group))
            return true;
    return false;
}

static void end_phase(Machine *machine) {
    NOTIFY(machine, phase_ends, machine);
    bool delivered = cross_deliver_rounds(machine);
    machine->impatient = !delivered && any_is_patient(machine);
    if (delivered || machine->impatient || polling_goes_on(machine)) {
        for (int64_t number = 0; number < machine->config.blocks; number++)
            if (machine->blocks[number].group) machine->blocks[number].state = BLOCK_RESUMABLE;
        machine->turn = 0;
        pass_turn(machine);
    } else {
        end_launch(machine);
    }
    machine->idle_workers = 0;
    machine->phase++;
    pthread_cond_broadcast(&machine->changed);
}

/* A handler cannot run on a stack that has overflowed. It follows the scratch memory. */
static bool lend_signal_stack(const Worker *worker) {
    stack_t stack;
    return worker->machine->config.on_device && !sigaltstack(NULL, &stack) &&
           stack.ss_flags == SS_DISABLE &&
           !sigaltstack(&(stack_t){.ss_sp = worker->scratch + MATMUL_SCRATCH_BYTES,
                                   .ss_size = SIGNAL_STACK_BYTES},
                        NULL);
}

static void *work(void *argument) {
    Worker *worker = argument;
    Machine *machine = worker->machine;
    bool has_signal_stack = lend_signal_stack(worker);
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV); /* the host program may flush subnormals, or round another way */
    pthread_mutex_lock(&machine->lock);
    while (!machine->done) {
        resume_groups(worker);
        start_groups(worker);
        int64_t phase = machine->phase;
        if (++machine->idle_workers == machine->workers) end_phase(machine);
        while (machine->phase == phase) pthread_cond_wait(&machine->changed, &machine->lock);
    }
    pthread_mutex_unlock(&machine->lock);
    for (int i = 0; i < worker->parked_count; i++) group_free(worker->parked[i]);
    group_free(worker->spare);
    fesetenv(&callers);
    if (has_signal_stack) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return NULL;
}

/* ---- The launch ---- */

static bool worker_init(Worker *worker, Machine *machine) {
    worker->machine = machine;
    worker->scratch = pages_alloc(MATMUL_SCRATCH_BYTES + SIGNAL_STACK_BYTES);
    worker->parked = calloc((size_t)machine->config.live_blocks, sizeof(Group *));
    return worker->scratch && worker->parked;
}

/* The calling thread is the first worker. If a thread cannot be made, the others do its work. */
static void run_workers(Machine *machine, Worker *workers, pthread_t *threads, int count) {
    if (!worker_init(&workers[0], machine)) {
        machine->findings->out_of_memory = true;
        return;
    }
    threads[0] = pthread_self();
    pthread_mutex_lock(&machine->lock);
    for (machine->workers = 1; machine->workers < count; machine->workers++) {
        Worker *worker = &workers[machine->workers];
        if (!worker_init(worker, machine) ||
            pthread_create(&threads[machine->workers], NULL, work, worker) != 0)
            break;
    }
    pthread_mutex_unlock(&machine->lock);
    Watchdog watchdog;
    watchdog_start(&watchdog, machine, threads, machine->workers);
    time_t begun = time(NULL);
    work(&workers[0]);
    machine->seconds = time(NULL) - begun;
    watchdog_stop(&watchdog);
    for (int i = 1; i < machine->workers; i++) pthread_join(threads[i], NULL);
    polling_end(machine);
    NOTIFY(machine, machine_ends, machine);
}

static void machine_free(Machine *machine) {
    const MachineConfig *config = &machine->config;
    for (int slot = 0; slot < config->observer_count; slot++)
        if (machine->observed[slot])
            config->observers[slot]->free_machine(machine, machine->observed[slot]);
    for (int64_t number = 0; number < machine->next_block; number++) {
        findings_free(&machine->blocks[number].findings);
        VEC_FREE(&machine->blocks[number].atomics.entries);
    }
    for (Remote *remote = machine->remotes, *next; remote; remote = next) {
        next = remote->next;
        free(remote);
    }
    VEC_FREE(&machine->overreads);
    free(machine->blocks);
    pthread_cond_destroy(&machine->changed);
    pthread_mutex_destroy(&machine->lock);
}

void machine_list_hooks(Machine *machine) {
    for (int slot = 0; slot < machine->config.observer_count; slot++) {
        const char *observer = (const char *)machine->config.observers[slot];
        for (size_t number = HOOK_NUMBER(machine_begins); number <= HOOK_NUMBER(free_machine);
             number++) {
            void (*hook)(void);
            memcpy(&hook, observer + number * sizeof hook, sizeof hook);
            machine->hooked[number] |= (unsigned)(hook != NULL) << slot;
        }
    }
}

bool machine_run(const MachineConfig *config, Findings *findings) {
    Machine machine = {
        .config = *config,
        .findings = findings,
        .last_block = config->blocks - 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .blocks = calloc((size_t)config->blocks, sizeof(Block)),
    };
    int count = (int)min64(config->threads, min64(config->blocks, config->live_blocks));
    Worker *workers = calloc((size_t)count, sizeof *workers);
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    bool ready = machine.blocks && workers && threads;
    machine_list_hooks(&machine);
    for (int slot = 0; slot < config->observer_count; slot++)
        machine.compares_groups |= config->observers[slot]->compares_groups && config->blocks > 1;
    for (int slot = 0; slot < config->observer_count && ready; slot++)
        if (config->observers[slot]->machine_begins)
            ready = config->observers[slot]->machine_begins(&machine, slot);
    if (ready)
        run_workers(&machine, workers, threads, count);
    else
        findings->out_of_memory = true;

    for (int i = 0; workers && i < count; i++) {
        pages_free(workers[i].scratch, MATMUL_SCRATCH_BYTES + SIGNAL_STACK_BYTES);
        free(workers[i].parked);
    }
    free(workers);
    free(threads);
    machine_free(&machine);
    return machine.ran_to_end;
}
