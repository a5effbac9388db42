/* Flags between cores. Each core has a counter for each id, shared by all modes. Where several
 * cores must set, their k-th sets make round k, and its token is the join of theirs. Rounds within
 * a group complete at once; all-core rounds complete between phases. */
#include "machine/internal.h"

enum { MOST_SIGNALS = 1 << 20 };

static bool check_id(Core *core, int64_t id) {
    if (id >= 0 && id < CROSS_IDS) return true;
    fault_set(&core->fault, CODE_FLAG_MISUSE,
              "cross-core id %lld is outside 0 to %d; the chip would take it as %lld",
              (long long)id, CROSS_IDS - 1, (long long)(id & (CROSS_IDS - 1)));
    return fault_hint(&core->fault, "one set in mode 2 reaches both vector cores");
}

static bool check_set(Core *core, cv_cross_mode mode, cv_pipe pipe) {
    Fault *fault = &core->fault;
    Side side = core->identity.side;
    if ((unsigned)mode >= CROSS_MODES)
        return fault_set(fault, CODE_FLAG_MISUSE, "%s has no cross-core mode %d",
                         core->state.platform->chip->name, (int)mode);
    if (mode != CV_CROSS_ALL && !core->identity.mixed) {
        fault_set(
            fault, CODE_FLAG_MISUSE,
            "cross-core mode %d needs cube and vector cores, and this launch has %s cores only",
            (int)mode, side_name(side));
        return fault_hint(fault, "launch with CV_MIX");
    }
    if (mode == CV_CROSS_VECTORS && side == SIDE_CUBE)
        return fault_set(fault, CODE_FLAG_MISUSE,
                         "cross-core mode 1 joins vector cores, and a cube core set it");
    Pipes pipes = core->state.platform->architecture->pipes[side] & ~PIPE(S);
    if (pipes_have(pipes, pipe)) return true;
    fault_set(fault, CODE_FLAG_MISUSE, "a %s core cannot set a cross-core flag on %s",
              side_name(side), pipe_name(pipe));
    fault_hint(fault, "name the pipe whose work the other core waits for: ");
    pipes_describe(&fault->hint, pipes);
    return false;
}

void core_cross_set(Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id) {
    core_begin_step(core, site);
    if (!check_set(core, mode, pipe) || !check_id(core, id)) {
        core_refuse(core, site);
        return;
    }
    Counter *counter = &core->counters[id];
    counter->last_set = site;
    pipe_send(core, pipe, STEP_CROSS_SET, &(Signal){.site = site, .flag.id = id, .mode = mode});
    /* Let the receivers catch up, rather than pile up tokens. */
    if (++counter->sets % core->state.platform->architecture->cross_flag_depth == 0)
        core_yield(core);
}

void core_cross_wait(Core *core, cv_site site, int64_t id, const Purpose *purpose) {
    core_begin_step(core, site);
    if (!check_id(core, id)) {
        core_refuse(core, site);
        return;
    }
    Counter *counter = &core->counters[id];
    counter->waits++;
    core_wait(core, (Wait){.kind = WAIT_CROSS, .site = site, .flag.id = id, .purpose = purpose});
    Token token = *(Token *)ring_pop(&counter->signals, sizeof token);
    scalar_learn(core, &token);
    pipe_next_number(core, CV_PIPE_S, site);
    NOTIFY(core->group->machine, took_signal, core, site, id, &token);
}

static void hold(Core *core, Ring *ring, const Signal *signal, const Token *token) {
    if (ring->count >= MOST_SIGNALS) {
        fault_set(&core->fault, CODE_LIMIT, "cross-core flag %lld was set %d times with no wait",
                  (long long)signal->flag.id, MOST_SIGNALS);
        core_stop(core, signal->site);
    }
    push_token(core, ring, token);
}

static void signal_side(Core *core, Side side, const Signal *signal, const Token *token) {
    Group *group = core->group;
    for (int i = 0; i < group->core_count; i++) {
        if (group->cores[i].identity.side != side) continue;
        Counter *counter = &group->cores[i].counters[signal->flag.id];
        hold(core, &counter->signals, signal, token);
        counter->received++;
        counter->last_signal = signal->site;
    }
}

void cross_fire(Core *core, const Signal *signal, const Token *token) {
    Group *group = core->group;
    int64_t id = signal->flag.id;
    if (signal->mode == CV_CROSS_SIDES && core->identity.side == SIDE_CUBE) {
        signal_side(core, SIDE_VECTOR, signal, token);
        return;
    }
    hold(core, &core->counters[id].arrivals[signal->mode], signal, token);
    if (signal->mode == CV_CROSS_ALL) return;

    for (int i = 1; i < group->core_count; i++) /* core 0 of a mixed group is its cube */
        if (!group->cores[i].counters[id].arrivals[signal->mode].count) return;
    Token round = {0};
    for (int i = 1; i < group->core_count; i++)
        token_join(core, &round,
                   ring_pop(&group->cores[i].counters[id].arrivals[signal->mode], sizeof round));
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
    FOR_EACH_CORE_OF_SIDE (machine, side) {
        const Token *token = ring_pop(&core->counters[id].arrivals[CV_CROSS_ALL], sizeof *token);
        clock_join(&remote->groups[block], &token->local);
        if (token->remote && token->remote != joined)
            remote_join(machine, remote, joined = token->remote);
    }
    FOR_EACH_CORE_OF_SIDE (machine, side) {
        Counter *counter = &core->counters[id];
        Token *token = ring_push(&counter->signals, sizeof *token);
        if (!token) return false;
        *token = (Token){remote->groups[block], machine->compares_groups ? remote : NULL};
        counter->received++;
        counter->last_signal = counter->last_set;
    }
    if (!machine->compares_groups) {
        machine->remotes = remote->next;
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
