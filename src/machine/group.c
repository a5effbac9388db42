/* One block's cores, each a fiber. They run in turn, each until it must wait, so what a group does
 * depends on nothing but its kernel and its data. */
#include "machine/internal.h"
#include "machine/vector_function.h"

#include "machine/scalar.h"

#include <cubevec/device.h>
#include <cubevec/simt.h>

#include <stdio.h>
#include <stdlib.h>

/* Set and cleared on the core's own fiber, so that no signal handler leaves a fiber that is not
 * running. */
_Thread_local Core *running_core;
__thread int64_t cv_block_, cv_blocks_;
__thread cv_dim3 cv_block_index_;
__thread const cv_site *cv_statement_;

const CoreIdentity *core_identity(const Core *core) { return &core->identity; }
CoreState *core_state(Core *core) { return &core->state; }
void **core_context(Core *core) { return &core->context; }

void *core_scratch(Core *core, size_t bytes) {
    core->scratch.count = 0;
    void *scratch = VEC_GROW(&core->scratch, bytes);
    if (!scratch) core_out_of_memory(core);
    return scratch;
}

static CoreIdentity identify(const MachineConfig *config, int64_t block, int index) {
    int cores = cores_in_block(config->cores);
    return (CoreIdentity){
        .side = side_in_block(config->cores, index),
        .block = block,
        .blocks = config->blocks,
        .sub_block = index ? index - 1 : 0,
        .sub_blocks = index ? cores - 1 : 1,
        .vectors = cores - 1,
        .mixed = cores > 1,
    };
}

CoreName core_name_in(const MachineConfig *config, int64_t block, int index) {
    CoreIdentity identity = identify(config, block, index);
    CoreName name;
    int64_t number = block * identity.sub_blocks + identity.sub_block;
    snprintf(name.chars, sizeof name.chars, "%s %lld", side_name(identity.side), (long long)number);
    return name;
}

CoreName core_name(const Core *core) {
    return core_name_of(core->group->machine, core->group->block, core->index);
}

/* Calls `visit` on every ring of tokens, and empties the flags and counters around them. */
static void reset_signals(Core *core, void (*visit)(Ring *)) {
    const Pipes *targets = core->state.platform->architecture->flag_targets[core->identity.side];
    for (cv_pipe from = 0; (int)from < PIPE_COUNT; from++) {
        for (cv_pipe to = 0; (int)to < PIPE_COUNT; to++) {
            for (int id = 0; id < 2 * FLAG_IDS && pipes_have(targets[from], to); id++) {
                Flag *flag = &core->flags[from][to][id];
                visit(&flag->tokens);
                flag->sets = flag->waits = flag->passed = 0;
            }
        }
    }
    for (Counter *counter = core->counters; counter < core->counters + core->counter_count;
         counter++) {
        visit(&counter->signals);
        for (int mode = 0; mode < CROSS_MODES; mode++) visit(&counter->arrivals[mode]);
        counter->received = counter->passed = counter->sets = 0;
    }
    for (int sender = 0; sender < GROUP_CORES; sender++) {
        visit(&core->mail[sender].letters);
        visit(&core->mail[sender].tokens);
    }
}

static void empty_ring(Ring *ring) { ring->count = 0; }

/* Core 0 of a mixed group is its cube. */
static void share_memories(Group *group) {
    CoreState *cube = &group->cores[0].state;
    for (int i = 1; i < group->core_count; i++) {
        group->cores[i].state.memories[CV_L1] = cube->memories[CV_L1];
        *(i == 1 ? &cube->memories[CV_UB] : &cube->second_ub) = &group->memories[i][CV_UB];
    }
}

static int count_counters(const MachineConfig *config, Side side) {
    if (!config->platform.architecture->has_cross_mode_4 || config->cores != CV_MIX)
        return CROSS_IDS;
    return side == SIDE_CUBE ? MOST_COUNTERS : 2 * CROSS_IDS;
}

static void list_quick_steps(Core *core) {
    const Architecture *architecture = core->state.platform->architecture;
    Side side = core->identity.side;
    for (cv_pipe from = 0; (int)from < PIPE_COUNT; from++) {
        if (pipes_have(architecture->pipes[side] & ~PIPE(S), from))
            core->quick_barriers[from] = &core->pipes[from];
        for (cv_pipe to = 0; (int)to < PIPE_COUNT; to++) {
            if (!pipes_have(architecture->flag_targets[side][from], to)) continue;
            Flag *flags = core->quick_flags[from][to] = core->flags[from][to];
            for (int id = 0; id < FLAG_IDS; id++)
                flags[id].from = &core->pipes[from], flags[id].to = &core->pipes[to];
        }
    }
}

Group *group_new(Machine *machine, uint8_t *scratch) {
    const MachineConfig *config = &machine->config;
    Group *group = calloc(1, sizeof *group);
    if (!group) return NULL;
    group->machine = machine;
    group->core_count = cores_in_block(config->cores);
    bool complete = true;
    for (int i = 0; i < group->core_count; i++) {
        Core *core = &group->cores[i];
        core->group = group;
        core->index = i;
        core->identity = identify(config, 0, i);
        core->state.platform = &config->platform;
        core->state.side = core->identity.side;
        if (!config->timeline) list_quick_steps(core);
        core->counter_count = count_counters(config, core->identity.side);
        for (cv_memory memory = CV_GM + 1; (int)memory < MEMORY_COUNT; memory++)
            if ((memory == CV_UB) == (core->state.side == SIDE_VECTOR))
                core->state.memories[memory] = &group->memories[i][memory];
        for (int memory = CV_GM + 1; memory < MEMORY_COUNT; memory++)
            group->memories[i][memory].is_on_chip = true;
        group->memories[i][CV_UB].is_apart = config->on_device;
        core->executor = (Executor){.compute = config->platform.compute,
                                    .scratch = scratch,
                                    .atomics = &group->atomics,
                                    .digesting = machine->compares_groups,
                                    .touch = executor_touch,
                                    .touch_picks = executor_touch_picks,
                                    .fault = &core->fault};
        core->fiber = fiber_new();
        complete &= core->fiber != NULL;
    }
    if (config->platform.architecture->sides_share_memory) share_memories(group);
    if (complete) return group;
    group_free(group);
    return NULL;
}

void group_free(Group *group) {
    if (!group) return;
    const MachineConfig *config = &group->machine->config;
    for (int i = 0; i < group->core_count; i++) {
        Core *core = &group->cores[i];
        core_clear_queues(core);
        for (int pipe = 0; pipe < PIPE_COUNT; pipe++) ring_free(&core->pipes[pipe].queue);
        reset_signals(core, ring_free);
        locks_free(core);
        free(core->units);
        plans_free(core);
        scalars_free(core);
        for (int memory = 0; memory < MEMORY_COUNT; memory++)
            memory_free(&group->memories[i][memory]);
        VEC_FREE(&core->state.buffers);
        VEC_FREE(&core->uses);
        free(core->executor.registers);
        VEC_FREE(&core->scratch);
        fault_free(&core->fault);
        fiber_free(core->fiber);
    }
    for (int slot = 0; slot < config->observer_count; slot++)
        if (group->observed[slot]) config->observers[slot]->free_group(group->observed[slot]);
    findings_free(&group->findings);
    VEC_FREE(&group->atomics.entries);
    free(group);
}

static void core_main(void *argument) {
    Core *core = argument;
    const MachineConfig *config = &core->group->machine->config;
    running_core = core;
    core->group->moved = true; /* as at the end of each wait */
    config->entry(core, config->context);
    core_wait(core, (Wait){.kind = WAIT_EXIT});
    core->finished = true;
    running_core = NULL;
}

static bool core_begin(Core *core) {
    const MachineConfig *config = &core->group->machine->config;
    core->identity.block = core->group->block;
    core->finished = core->has_strayed = false;
    core->running = NULL;
    core->before_step = NULL;
    memset(&core->poller, 0, offsetof(Poller, polls));
    core->state.site = core->last_cross_wait = (cv_site){0};
    core->executor.call_ends = NULL;
    core->executor.failed = core->executor.refused = false;
    core->executor.results = (VectorResults){0};
    core->step = core->attended_step = core->polled_step = core->scalar_version = 0;
    core->finishing = core->has_declared_enough = 0;
    core->wait.kind = WAIT_NONE;
    core->uses.count = 0;
    core->interrupts = 0;
    core_clear_queues(core);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        core->pipes[pipe] =
            (Pipe){.lane = clock_lane(core->index, pipe), .queue = core->pipes[pipe].queue};
    reset_signals(core, empty_ring);
    locks_reset(core);
    units_reset(core);
    scalars_forget(core);
    core_state_reset(&core->state);
    if (!plans_reset(core)) return false;
    for (int memory = 0; memory < MEMORY_COUNT; memory++)
        if (core->state.memories[memory] &&
            !memory_refresh(core->state.memories[memory],
                            config->platform.architecture->capacity_bytes[memory],
                            config->platform.fill))
            return false;
    fiber_start(core->fiber, core_main, core);
    return true;
}

bool group_begin(Group *group, int64_t block) {
    const MachineConfig *config = &group->machine->config;
    group->block = block;
    group->stopped = false;
    group->paused_for = 0;
    for (int i = 0; i < group->core_count; i++)
        if (!core_begin(&group->cores[i])) return false;
    for (int slot = 0; slot < config->observer_count; slot++)
        if (config->observers[slot]->group_begins &&
            !config->observers[slot]->group_begins(group, slot))
            return false;
    return true;
}

void core_abandon(Core *core) {
    core_end_batch(core);
    core_may_pause(core);
    core->group->stopped = true;
    running_core = NULL;
    running_unit = NULL;
    fiber_exit(core->fiber);
}

void core_suspend(Core *core) {
    running_core = NULL;
    running_unit = NULL;
    fiber_yield(core->fiber);
    running_core = core;
}

bool group_is_finished(const Group *group) {
    for (int i = 0; i < group->core_count; i++)
        if (!group->cores[i].finished) return false;
    return true;
}

void group_conclude(Group *group) {
    for (int i = 0; i < group->core_count; i++)
        NOTIFY(group->machine, kernel_ended, &group->cores[i]);
}

static bool waits_on_counter(const Core *core, int64_t counter) {
    for (cv_pipe pipe = 0; (int)pipe < PIPE_COUNT; pipe++) {
        Wait wait = pipe_wait(core, pipe);
        if (wait.kind == WAIT_CROSS && wait.flag.id == counter) return true;
    }
    return false;
}

/* Whether an all-core round could still wake it, or needs it though it has finished. */
static bool awaits_round(const Group *group) {
    const MachineConfig *config = &group->machine->config;
    bool needed = group_is_finished(group) && config->blocks <= config->live_blocks;
    for (const Core *core = group->cores; core < group->cores + group->core_count; core++)
        for (int id = 0; id < CROSS_IDS; id++)
            if (core->counters[id].arrivals[CV_CROSS_ALL].count &&
                (needed || waits_on_counter(core, id)))
                return true;
    return false;
}

bool group_is_patient(const Group *group) {
    for (int i = 0; i < group->core_count; i++)
        if (group->cores[i].wait.kind == WAIT_PATIENT) return true;
    return false;
}

/* Nothing else can move, so the cores must queue behind their cross-core waits, as they would on
 * the chip. An all-core round is tried first, since long queues on every core take much memory. */
static bool end_patience(Group *group) {
    const Machine *machine = group->machine;
    bool may_park = !machine->impatient && machine->config.blocks <= machine->config.live_blocks;
    if (!group_is_patient(group) || (may_park && awaits_round(group))) return false;
    for (int i = 0; i < group->core_count; i++)
        if (group->cores[i].wait.kind == WAIT_PATIENT) group->cores[i].wait.kind = WAIT_NONE;
    return true;
}

/* Gives whether any core rested from polling. If asked, they go on. */
static bool find_pollers(Group *group, bool wakes) {
    bool any = false;
    for (Core *core = group->cores; core < group->cores + group->core_count; core++) {
        any |= core->wait.kind == WAIT_POLL;
        if (wakes && core->wait.kind == WAIT_POLL) core->wait.kind = WAIT_NONE;
    }
    return any;
}

Outcome group_run(Group *group) {
    find_pollers(group, true);
    cv_block_ = group->block;
    cv_block_index_.x = (uint32_t)group->block;
    cv_blocks_ = group->machine->config.blocks;
    do {
        group->moved = false;
        for (int i = 0; i < group->core_count && !group->stopped; i++) {
            Core *core = &group->cores[i];
            if (core->finished) continue;
            cv_statement_ = core->statement;
            fiber_resume(core->fiber);
            core->statement = cv_statement_;
        }
    } while (!group->stopped &&
             (group->moved || units_rest(&group->cores[0]) || end_patience(group)));
    NOTIFY(group->machine, group_rests, group);
    if (group->stopped && machine_is_halted(group->machine)) report_halt(group);
    if (group->stopped) return OUTCOME_STOPPED;
    if (awaits_round(group) || find_pollers(group, false)) return OUTCOME_PARKED;
    if (!group_is_finished(group)) {
        report_deadlock(group);
        return OUTCOME_STOPPED;
    }
    group_conclude(group);
    return OUTCOME_FINISHED;
}
