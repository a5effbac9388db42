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

static bool begin_flag_step(Core *core, cv_site site, FlagId flag) {
    begin_step(core, site);
    if (skips_flag(core, flag)) return false;
    if (core_has_flag(core, flag)) return true;
    core_refuse(core, site);
    return false;
}

static void set_flag(Core *core, cv_site site, FlagId id) {
    Signal signal = {.site = site, .flag = id};
    if (id.from == id.to) return pipe_send(core, id.from, STEP_BARRIER, &signal);
    Flag *flag = core_flag(core, id);
    if (flag->sets > flag->waits) NOTIFY(core->group->machine, setting_flag_again, core, site, id);
    flag->sets++;
    flag->last_set = site;
    pipe_send(core, id.from, STEP_SET, &signal);
}

static void wait_flag(Core *core, cv_site site, FlagId id, bool is_kernels) {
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

/* ---- The quick way ----
 * Most flags are set and taken at once: nothing is queued, the pipe has nothing to learn from the
 * scalar pipe, and the flag holds no token or one. */

static inline Flag *quick_flag(const Core *core, FlagId id) {
    if (step_needs_attention(core) || core->queued ||
        ((unsigned)id.from | (unsigned)id.to | (uint64_t)id.id) >= FLAG_IDS)
        return NULL;
    Flag *flags = core->quick_flags[id.from][id.to];
    return flags ? flags + id.id : NULL;
}

static inline bool has_caught_up(const Core *core, const Pipe *pipe) {
    return pipe->scalar_version == core->scalar_version;
}

static inline __attribute__((always_inline)) bool set_quickly(Core *core, cv_site site, FlagId id) {
    Flag *flag = quick_flag(core, id);
    if (!flag || !has_caught_up(core, flag->from) || flag->tokens.count || !flag->tokens.capacity ||
        flag->from->known.presumes)
        return false;
    const Pipe *pipe = flag->from;
    count_step(core, site);
    flag->sets++;
    flag->last_set = site;
    flag->tokens.head = 0, flag->tokens.count = 1;
    Token *token = memcpy(flag->tokens.items, &pipe->known, offsetof(Token, sure));
    token->local.at[pipe->lane] = pipe->started;
    return true;
}

static inline __attribute__((always_inline)) bool wait_quickly(Core *core, cv_site site,
                                                               FlagId id) {
    Flag *flag = quick_flag(core, id);
    if (!flag || !has_caught_up(core, flag->to) || !flag->tokens.count || id.to == CV_PIPE_S)
        return false;
    count_step(core, site);
    flag->waits++, flag->passed++;
    token_join(core, &flag->to->known, ring_pop(&flag->tokens, sizeof(Token)));
    return true;
}

static __attribute__((noinline)) void set_any_flag(Core *core, cv_site site, FlagId id) {
    if (step_needs_attention(core)) attend_before_step(core, site);
    if (!set_quickly(core, site, id) && begin_flag_step(core, site, id)) set_flag(core, site, id);
}

static __attribute__((noinline)) void wait_any_flag(Core *core, cv_site site, FlagId id,
                                                    bool is_kernels) {
    if (step_needs_attention(core)) attend_before_step(core, site);
    if (!wait_quickly(core, site, id) && begin_flag_step(core, site, id))
        wait_flag(core, site, id, is_kernels);
}

void core_set_flag(Core *core, cv_site site, FlagId id) {
    if (!set_quickly(core, site, id)) set_any_flag(core, site, id);
}

void core_wait_flag(Core *core, cv_site site, FlagId id) {
    if (!wait_quickly(core, site, id)) wait_any_flag(core, site, id, true);
}

void core_wait_queue_flag(Core *core, cv_site site, FlagId id) {
    if (!wait_quickly(core, site, id)) wait_any_flag(core, site, id, false);
}

/* ---- The library's flags, and barriers ---- */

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

static __attribute__((noinline)) void any_barrier(Core *core, cv_site site, cv_pipe pipe) {
    begin_step(core, site);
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

void core_barrier(Core *core, cv_site site, cv_pipe pipe) {
    Pipe *own = (unsigned)pipe < FLAG_IDS ? core->quick_barriers[pipe] : NULL;
    if (!own || step_needs_attention(core) || core->queued || !has_caught_up(core, own))
        return any_barrier(core, site, pipe);
    count_step(core, site);
    pass_barrier(own);
}

void core_scalar_fence(Core *core, cv_site site) { core_drain(core, site, CV_PIPE_S); }
