/* Flags between cores. Each core has a counter for each id, shared by modes 0 to 2, and more for
 * mode 4. Where several cores must set, their k-th sets make round k, and its token is the join of
 * theirs. Rounds within a group complete at once; all-core rounds complete between phases. */
#include "machine/internal.h"

enum { MOST_SIGNALS = 1 << 20 };

bool core_has_pairs(const Core *core) { return core->counter_count > CROSS_IDS; }

const cv_site *core_last_cross_set(const Core *core, int64_t id) {
    return core->counters[id].sets ? &core->counters[id].last_set : NULL;
}

static bool check_id(Core *core, cv_cross_mode mode, int64_t id) {
    Fault *fault = &core->fault;
    int ids = mode == CV_CROSS_PAIR ? core->counter_count - CROSS_IDS : CROSS_IDS;
    if (id >= 0 && id < ids) return true;
    if (mode == CV_CROSS_PAIR) {
        fault_set(fault, CODE_FLAG_MISUSE, "mode 4 id %lld is outside 0 to %d on a %s core",
                  (long long)id, ids - 1, side_name(core->identity.side));
        return fault_hint(fault,
                          "both vector cores use the plain id, and the cube adds %d to it "
                          "for vector core 1",
                          CROSS_IDS);
    }
    fault_set(fault, CODE_FLAG_MISUSE,
              "cross-core id %lld is outside 0 to %d; the chip would take it as %lld",
              (long long)id, CROSS_IDS - 1, (long long)(id & (CROSS_IDS - 1)));
    return fault_hint(fault, "one set in mode 2 reaches both vector cores");
}

static bool check_mode(Core *core, cv_cross_mode mode) {
    const Platform *platform = core->state.platform;
    if ((unsigned)mode < CROSS_MODES) return true;
    if (mode != CV_CROSS_PAIR || !platform->architecture->has_cross_mode_4)
        return fault_set(&core->fault, CODE_FLAG_MISUSE, "%s has no cross-core mode %d",
                         platform->chip->name, (int)mode);
    if (core_has_pairs(core)) return true;
    fault_set(&core->fault, CODE_FLAG_MISUSE,
              "cross-core mode 4 needs a cube core and two vector cores in each block");
    return fault_hint(&core->fault, HINT_MIX);
}

static bool check_set(Core *core, cv_cross_mode mode, cv_pipe pipe) {
    Fault *fault = &core->fault;
    Side side = core->identity.side;
    if (mode != CV_CROSS_ALL && !core->identity.mixed) {
        fault_set(
            fault, CODE_FLAG_MISUSE,
            "cross-core mode %d needs cube and vector cores, and this launch has %s cores only",
            (int)mode, side_name(side));
        return fault_hint(fault, HINT_MIX);
    }
    if (mode == CV_CROSS_VECTORS && side == SIDE_CUBE)
        return fault_set(fault, CODE_FLAG_MISUSE,
                         "cross-core mode 1 joins vector cores, and a cube core set it");
    Pipes pipes = core->state.platform->architecture->pipes[side];
    if (mode != CV_CROSS_PAIR) pipes &= (Pipes)~PIPE(S);
    if (pipes_have(pipes, pipe)) return true;
    fault_set(fault, CODE_FLAG_MISUSE, "a %s core cannot set a cross-core flag on %s",
              side_name(side), pipe_name(pipe));
    fault_hint(fault, "name the pipe whose work the other core waits for: ");
    pipes_describe(&fault->hint, pipes);
    return false;
}

static bool check_wait(Core *core, cv_pipe pipe) {
    Pipes pipes = core->state.platform->architecture->pipes[core->identity.side];
    if (pipes_have(pipes, pipe)) return true;
    fault_set(&core->fault, CODE_FLAG_MISUSE, "a %s core cannot wait for a cross-core flag on %s",
              side_name(core->identity.side), pipe_name(pipe));
    fault_hint(&core->fault, "name the pipe whose work needs the other core's: ");
    pipes_describe(&core->fault.hint, pipes);
    return false;
}

static int64_t counter_of(cv_cross_mode mode, int64_t id) {
    return mode == CV_CROSS_PAIR ? CROSS_IDS + id : id;
}

void core_cross_set(Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id) {
    core_begin_step(core, site);
    if (core->state.platform->architecture->waits_hold_one_pipe && core_skips_pipe(core, pipe))
        return;
    if (!check_mode(core, mode) || !check_set(core, mode, pipe) || !check_id(core, mode, id)) {
        core_refuse(core, site);
        return;
    }
    Signal signal = {.site = site, .flag.id = counter_of(mode, id), .mode = mode};
    Counter *counter = &core->counters[signal.flag.id];
    counter->last_set = site;
    pipe_send(core, pipe, STEP_CROSS_SET, &signal);
    /* Let the receivers catch up, rather than pile up tokens. */
    if (++counter->sets % core->state.platform->architecture->cross_flag_depth == 0)
        core_yield(core);
}

void core_cross_wait_on(Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id,
                        const Purpose *purpose) {
    core_begin_step(core, site);
    if (!core->state.platform->architecture->waits_hold_one_pipe) pipe = CV_PIPE_S;
    if (core_skips_pipe(core, pipe)) return;
    if (!check_mode(core, mode) || !check_wait(core, pipe) || !check_id(core, mode, id)) {
        core_refuse(core, site);
        return;
    }
    Signal signal = {
        .site = site, .flag.id = counter_of(mode, id), .step = core->step, .purpose = purpose};
    /* It has a number, so that a clock can say whether the wait is over. */
    signal.number = pipe_next_number(core, pipe, site);
    if (pipe == CV_PIPE_S) {
        core_wait(
            core,
            (Wait){.kind = WAIT_CROSS, .site = site, .flag = signal.flag, .purpose = purpose});
        cross_take(core, pipe, &signal);
        return;
    }
    pipe_send(core, pipe, STEP_CROSS_WAIT, &signal);
    core_wait(core, (Wait){.kind = WAIT_PATIENT, .site = site, .flag.from = pipe});
}

void core_cross_wait(Core *core, cv_site site, int64_t id, const Purpose *purpose) {
    core_cross_wait_on(core, site, CV_CROSS_SIDES, CV_PIPE_S, id, purpose);
}

/* Of the pipes that have reached a wait on one counter, the one that was issued first goes first.
 */
bool cross_has_signal(const Core *core, int64_t counter, uint64_t step) {
    for (unsigned left = core->queued; left; left &= left - 1) {
        const Step *head = ring_at(&core->pipes[__builtin_ctz(left)].queue, 0, sizeof *head);
        if (head->kind == STEP_CROSS_WAIT && head->signal.flag.id == counter &&
            head->signal.step < step)
            return false;
    }
    return core->counters[counter].signals.count;
}

void cross_take(Core *core, cv_pipe pipe, const Signal *signal) {
    Counter *counter = &core->counters[signal->flag.id];
    const Token *token = ring_pop(&counter->signals, sizeof *token);
    counter->passed++;
    core->last_cross_wait = signal->site;
    pipe_join(core, (Taken){TOOK_CROSS_FLAG, pipe, signal->site, signal->step, .is_idle = false},
              token);
    core->pipes[pipe].started = signal->number;
    NOTIFY(core->group->machine, took_signal, core, signal->site, pipe, signal->flag.id, token);
}

static void hold(Core *core, Ring *ring, const Signal *signal, const Token *token) {
    if (ring->count >= MOST_SIGNALS) {
        fault_set(&core->fault, CODE_LIMIT, "%s %lld was set %d times with no wait",
                  counter_noun(signal->flag.id), counter_id(signal->flag.id), MOST_SIGNALS);
        core_stop(core, signal->site);
    }
    push_token(core, ring, token);
}

static void raise_counter(Core *core, Counter *counter, const Signal *signal, const Token *token) {
    hold(core, &counter->signals, signal, token);
    counter->received++;
    counter->last_signal = signal->site;
}

Core *cross_partner(const Core *core, int64_t counter) {
    return &core->group->cores[core->index ? 0 : counter / CROSS_IDS];
}

int64_t cross_partner_counter(const Core *core, int64_t counter) {
    return counter_of(CV_CROSS_PAIR, counter % CROSS_IDS + core->identity.sub_block * CROSS_IDS);
}

static void signal_side(Core *core, Side side, const Signal *signal, const Token *token) {
    Group *group = core->group;
    for (int i = 0; i < group->core_count; i++)
        if (group->cores[i].identity.side == side)
            raise_counter(core, &group->cores[i].counters[signal->flag.id], signal, token);
}

void cross_fire(Core *core, const Signal *signal, const Token *token) {
    Group *group = core->group;
    int64_t id = signal->flag.id;
    if (signal->mode == CV_CROSS_PAIR) {
        raise_counter(core, &cross_partner(core, id)->counters[cross_partner_counter(core, id)],
                      signal, token);
        return;
    }
    if (signal->mode == CV_CROSS_SIDES && core->identity.side == SIDE_CUBE) {
        signal_side(core, SIDE_VECTOR, signal, token);
        return;
    }
    hold(core, &core->counters[id].arrivals[signal->mode], signal, token);
    if (signal->mode == CV_CROSS_ALL) return;

    for (int i = 1; i < group->core_count; i++) /* core 0 of a mixed group is its cube */
        if (!group->cores[i].counters[id].arrivals[signal->mode].count) return;
    Token round = {0};
    for (int i = 1; i < group->core_count; i++) {
        const Token *part =
            ring_pop(&group->cores[i].counters[id].arrivals[signal->mode], sizeof round);
        token_join(core, &round, part);
        token_comes_from(&round, part->from[0]);
    }
    signal_side(core, signal->mode == CV_CROSS_SIDES ? SIDE_CUBE : SIDE_VECTOR, signal, &round);
}

/* ---- All-core rounds ---- */

/* Declares `block` and `core`. Every block must be parked. */
#define FOR_EACH_CORE_OF_SIDE(machine, wanted)                                                     \
    for (int64_t block = 0; block < (machine)->config.blocks; block++)                             \
        for (Core *core = (machine)->blocks[block].group->cores,                                   \
                  *end_ = core + core->group->core_count;                                          \
             core < end_; core++)                                                                  \
            if (core->identity.side == (wanted))

static bool round_is_complete(Machine *machine, Side side, int id) {
    bool any = false;
    FOR_EACH_CORE_OF_SIDE (machine, side) {
        if (!core->counters[id].arrivals[CV_CROSS_ALL].count) return false;
        any = true;
    }
    return any;
}

static bool deliver_round(Machine *machine, Side side, int id) {
    Remote *remote = remote_new(machine);
    if (!remote) return false;
    const Remote *joined = NULL;
    Stamp round = {++machine->rounds, .pipe = CV_PIPE_ALL};
    FOR_EACH_CORE_OF_SIDE (machine, side) {
        const Token *token = ring_pop(&core->counters[id].arrivals[CV_CROSS_ALL], sizeof *token);
        if (!remote_join_local(machine, remote, block, token)) return false;
        NOTIFY(machine, joins_round, machine, token->from[0]);
        if (token->remote && token->remote != joined &&
            !remote_join(machine, remote, joined = token->remote))
            return false;
    }
    FOR_EACH_CORE_OF_SIDE (machine, side) {
        Counter *counter = &core->counters[id];
        Token *token = ring_push(&counter->signals, sizeof *token);
        if (!token) return false;
        *token = remote_token(remote, block);
        token->from[0] = round;
        if (!machine->compares_groups) token->remote = NULL;
        counter->received++;
        counter->last_signal = counter->last_set;
    }
    if (!machine->compares_groups) {
        machine->remotes = remote->next; /* its sure twin is the only newer one */
        free(remote->sure);
        free(remote);
    }
    return true;
}

bool cross_deliver_rounds(Machine *machine) {
    for (int64_t block = 0; block < machine->config.blocks; block++)
        if (machine->blocks[block].state != BLOCK_PARKED) return false;
    bool delivered = false;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        for (int id = 0; id < CROSS_IDS; id++) {
            while (round_is_complete(machine, side, id)) {
                delivered = true;
                if (deliver_round(machine, side, id)) continue;
                machine->findings->out_of_memory = true;
                return false;
            }
        }
    }
    return delivered;
}
