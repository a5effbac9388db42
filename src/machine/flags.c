/* Flags and barriers within one core. */
#include "machine/internal.h"

bool core_has_flag(Core *core, FlagId flag) {
    Side side = core->identity.side;
    const Pipes *targets = core->state.platform->architecture->flag_targets[side];
    Pipes reached = (unsigned)flag.from < PIPE_COUNT ? targets[flag.from] : 0;
    if (!pipes_have(reached, flag.to)) {
        fault_set(&core->fault, CODE_FLAG_MISUSE, "a %s core has no flag from %s to %s",
                  side_name(side), pipe_name(flag.from), pipe_name(flag.to));
        if (flag.from == flag.to && reached)
            return fault_hint(&core->fault, "use a barrier on that pipe");
        fault_hint(&core->fault, reached ? "from %s a flag can go to " : "it has no pipe %s, only ",
                   pipe_name(flag.from));
        pipes_describe(&core->fault.hint,
                       reached ? reached : core->state.platform->architecture->pipes[side]);
        return false;
    }
    if (flag.id >= 0 && flag.id < FLAG_IDS) return true;
    fault_set(&core->fault, CODE_FLAG_MISUSE, "flag id %lld is outside 0 to %d", (long long)flag.id,
              FLAG_IDS - 1);
    return fault_hint(&core->fault,
                      "each pair of pipes has its own ids, so a number can be used again");
}

bool core_skips_pipe(const Core *core, cv_pipe pipe) {
    return core->group->machine->config.on_device && (unsigned)pipe < PIPE_COUNT &&
           !pipes_have(core->state.platform->architecture->pipes[core->identity.side], pipe);
}

static bool skips_flag(const Core *core, FlagId flag) {
    if (!core->group->machine->config.on_device || (unsigned)flag.from >= PIPE_COUNT) return false;
    const Architecture *architecture = core->state.platform->architecture;
    Side side = core->identity.side;
    return core_skips_pipe(core, flag.from) || core_skips_pipe(core, flag.to) ||
           (!pipes_have(architecture->flag_targets[side][flag.from], flag.to) &&
            pipes_have(architecture->flag_targets[!side][flag.from], flag.to));
}

static __attribute__((noinline)) bool judge_flag(Core *core, cv_site site, FlagId flag) {
    if (skips_flag(core, flag)) return false;
    if (core_has_flag(core, flag)) return true;
    core_refuse(core, site);
    return false;
}

static inline bool begin_flag_step(Core *core, cv_site site, FlagId flag) {
    begin_step(core, site);
    return (((unsigned)flag.from | (unsigned)flag.to | (uint64_t)flag.id) < FLAG_IDS &&
            pipes_have(core->flag_targets[flag.from], flag.to)) ||
           judge_flag(core, site, flag);
}

/* Whether a flag's step can run now, with nothing to learn first and nobody to tell. */
static inline bool is_free(const Core *core, cv_pipe pipe) {
    return !core->queued && core->pipes[pipe].scalar_version == core->scalar_version &&
           !core_is_timed(core);
}

static __attribute__((noinline)) void send_set(Core *core, cv_site site, FlagId id) {
    Signal signal = {.site = site, .flag = id};
    if (id.from == id.to) return pipe_send(core, id.from, STEP_BARRIER, &signal);
    Flag *flag = core_flag(core, id);
    if (flag->sets > flag->waits) NOTIFY(core->group->machine, setting_flag_again, core, site, id);
    flag->sets++;
    flag->last_set = site;
    pipe_send(core, id.from, STEP_SET, &signal);
}

static inline __attribute__((always_inline)) void set_flag(Core *core, cv_site site, FlagId id) {
    Flag *flag = core_flag(core, id);
    if (!is_free(core, id.from) || flag->sets != flag->waits || !flag->tokens.capacity)
        return send_set(core, site, id);
    flag->sets++;
    flag->last_set = site;
    flag->tokens.head = 0, flag->tokens.count = 1; /* it had none, since no wait is queued */
    make_token((Token *)flag->tokens.items, core, id.from);
}

static __attribute__((noinline)) void send_wait(Core *core, cv_site site, FlagId id,
                                                bool is_kernels) {
    if (id.from == id.to) return;
    Flag *flag = core_flag(core, id);
    flag->waits++;
    if (id.to != CV_PIPE_S) {
        pipe_send(core, id.to, STEP_WAIT,
                  &(Signal){.site = site,
                            .flag = id,
                            .early = flag->waits > flag->sets,
                            .is_kernels = is_kernels});
        return;
    }
    core_wait(core, (Wait){.kind = WAIT_FLAG, .site = site, .flag = id});
    flag->passed++;
    pipe_join(core, (Taken){TOOK_FLAG, CV_PIPE_S, site, core->step, .is_idle = is_kernels},
              ring_pop(&flag->tokens, sizeof(Token)));
}

static inline __attribute__((always_inline)) void wait_flag(Core *core, cv_site site, FlagId id,
                                                            bool is_kernels) {
    Flag *flag = core_flag(core, id);
    if (!is_free(core, id.to) || !flag->tokens.count || id.to == CV_PIPE_S)
        return send_wait(core, site, id, is_kernels);
    flag->waits++, flag->passed++;
    token_join(core, &core->pipes[id.to].known, ring_pop(&flag->tokens, sizeof(Token)));
}

void core_set_flag(Core *core, cv_site site, FlagId id) {
    if (begin_flag_step(core, site, id)) set_flag(core, site, id);
}

void core_wait_flag(Core *core, cv_site site, FlagId id) {
    if (begin_flag_step(core, site, id)) wait_flag(core, site, id, true);
}

void core_wait_queue_flag(Core *core, cv_site site, FlagId id) {
    if (begin_flag_step(core, site, id)) wait_flag(core, site, id, false);
}

void core_set_library_flag(Core *core, cv_site site, FlagId id) {
    core_begin_step(core, site);
    set_flag(core, site, (FlagId){id.from, id.to, FLAG_IDS + id.id});
}

void core_wait_library_flag(Core *core, cv_site site, FlagId id) {
    core_begin_step(core, site);
    wait_flag(core, site, (FlagId){id.from, id.to, FLAG_IDS + id.id}, false);
}

void core_fence(Core *core, cv_site site, cv_pipe from, cv_pipe to) {
    core_set_library_flag(core, site, (FlagId){from, to, FLAG_IDS - 1});
    core_wait_library_flag(core, site, (FlagId){from, to, FLAG_IDS - 1});
}

void core_barrier(Core *core, cv_site site, cv_pipe pipe) {
    core_begin_step(core, site);
    Pipes pipes = core->state.platform->architecture->pipes[core->identity.side];
    if (pipe == CV_PIPE_ALL) {
        for (cv_pipe each = 0; (int)each < PIPE_COUNT; each++)
            if (pipes_have(pipes, each)) core_drain(core, site, each);
    } else if (pipes_have(pipes & ~PIPE(S), pipe)) {
        pipe_send(core, pipe, STEP_BARRIER, &(Signal){.site = site});
    } else if (!core_skips_pipe(core, pipe)) {
        fault_set(&core->fault, CODE_FLAG_MISUSE, "a %s core has no barrier on %s",
                  side_name(core->identity.side), pipe_name(pipe));
        fault_hint(&core->fault, "name ALL, ");
        pipes_describe(&core->fault.hint, pipes & ~PIPE(S));
        core_refuse(core, site);
    }
}

void core_scalar_fence(Core *core, cv_site site) { core_drain(core, site, CV_PIPE_S); }
