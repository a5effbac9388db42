/* flag-misuse that a kernel survives here but need not on the chip: a flag set twice or left set,
 * a cross-core counter that can overflow, is not drained or also serves a library routine, a
 * lock left held, and units left full.
 */
#include "check/checks.h"

#include "machine/observer.h"

#include <stdlib.h>

enum {
    DOUBLE_SET,
    LEFT_SET,
    OVERFLOW,
    LEFT_SIGNALLED,
    LEFT_HELD,
    LEFT_FULL,
    SHARED_ID,
    REMEMBERED_WAITS = 16
};

/* A cross-core wait, as a clock knows it. */
typedef struct WaitStamp {
    int lane;
    uint32_t number;
    cv_site site;
    cv_pipe pipe;
    const Purpose *purpose; /* known only on S */
} WaitStamp;

/* The latest waits on each counter of each core. */
typedef WaitStamp WaitStamps[GROUP_CORES][MOST_COUNTERS][REMEMBERED_WAITS];

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = malloc(sizeof(WaitStamps));
    return group->observed[slot];
}

/* Judged in program order: working loops let the setting pipe run ahead of the waits. */
static void setting_flag_again(Core *core, int slot, cv_site site, FlagId id) {
    (void)slot;
    const Flag *flag = core_flag(core, id);
    Finding *finding = core_report(
        core, core->step,
        (FindingKey){CODE_FLAG_MISUSE, SEVERITY_ERROR, DOUBLE_SET, {site, flag->last_set}});
    if (!finding) return;
    text_add(&finding->message, "%s-to-%s flag %lld is set again before a wait has cleared it",
             pipe_name(id.from), pipe_name(id.to), (long long)id.id);
    text_add(&finding->hint, "wait for it between the two sets, or give the second its own id");
    finding_add_site(finding, site, core_name(core).chars, id.from, "sets it");
    finding_add_site(finding, flag->last_set, core_name(core).chars, id.from, "set it before");
}

static bool knows_wait(const Token *token, const WaitStamp *wait) {
    return token->local.at[wait->lane] >= wait->number;
}

/* An id may serve the kernel and a library routine in turn, but if a signal need not wait for the
 * one before it to be taken, either wait may get either. */
static void check_shared_id(Core *core, int64_t index, const WaitStamp *earlier,
                            const WaitStamp *later, const Token *token) {
    const Purpose *routine = earlier->purpose ? earlier->purpose : later->purpose;
    if (earlier->pipe != CV_PIPE_S || later->pipe != CV_PIPE_S || !routine ||
        (earlier->purpose && later->purpose) || knows_wait(token, earlier))
        return;
    Finding *finding = core_report(
        core, core->step,
        (FindingKey){CODE_FLAG_MISUSE, SEVERITY_WARNING, SHARED_ID, {later->site, earlier->site}});
    if (!finding) return;
    text_add(&finding->message,
             "the kernel's own wait for %s %lld and the wait in %s %lld can take each other's "
             "signal",
             counter_noun(index), counter_id(index), routine->name, counter_id(index));
    text_add(&finding->hint, "give the kernel's own flag another id; SyncAll takes 11 to 14");
    finding_add_site(finding, later->site, core_name(core).chars, later->pipe, "waits for it");
    finding_add_site(finding, earlier->site, core_name(core).chars, earlier->pipe,
                     "waited for it before");
}

/* A warning, since a producer that could run so far ahead often never does. */
static void took_signal(Core *core, int slot, cv_site site, cv_pipe pipe, int64_t index,
                        const Token *token) {
    WaitStamp *stamps = (*(WaitStamps *)core->group->observed[slot])[core->index][index];
    const Counter *counter = &core->counters[index];
    int depth = core->state.platform->architecture->cross_flag_depth;
    stamps[counter->passed % REMEMBERED_WAITS] = (WaitStamp){
        clock_lane(core->index, pipe == CV_PIPE_S ? PROGRAM_LANE : (int)pipe),
        core->pipes[pipe].started, site, pipe, pipe == CV_PIPE_S ? core->wait.purpose : NULL};
    if (counter->passed > 1)
        check_shared_id(core, index, &stamps[(counter->passed - 1) % REMEMBERED_WAITS],
                        &stamps[counter->passed % REMEMBERED_WAITS], token);
    if (counter->passed <= depth) return;
    const WaitStamp *oldest = &stamps[(counter->passed - depth) % REMEMBERED_WAITS];
    if (knows_wait(token, oldest)) return;
    Finding *finding = core_report(
        core, core->step, (FindingKey){CODE_FLAG_MISUSE, SEVERITY_WARNING, OVERFLOW, {site}});
    if (!finding) return;
    text_add(&finding->message,
             "%s %lld can have more than %d signals outstanding, which overflows its counter",
             counter_noun(index), counter_id(index), depth);
    text_add(&finding->hint,
             "make the sender wait for a signal back at least every %d sets, as a mutex does",
             depth);
    finding_add_site(finding, site, core_name(core).chars, pipe,
                     "takes signal %lld, which need not wait for its wait %lld",
                     (long long)counter->passed, (long long)(counter->passed - depth));
}

static void check_left_set(Core *core, FlagId id) {
    const Flag *flag = core_flag(core, id);
    if (flag->sets <= flag->waits) return;
    Finding *finding =
        core_report(core, UINT64_MAX,
                    (FindingKey){CODE_FLAG_MISUSE, SEVERITY_ERROR, LEFT_SET, {flag->last_set}});
    if (!finding) return;
    text_add(&finding->message,
             "%s-to-%s flag %lld is still set when the kernel ends: %lld set%s, %lld wait%s",
             pipe_name(id.from), pipe_name(id.to), (long long)id.id, (long long)flag->sets,
             plural(flag->sets), (long long)flag->waits, plural(flag->waits));
    text_add(&finding->hint,
             "wait for it before returning, or the next kernel on this core finds it set");
    finding_add_site(finding, flag->last_set, core_name(core).chars, id.from, "sets it last");
}

static void check_left_signalled(Core *core, int index) {
    const Counter *counter = &core->counters[index];
    size_t unmatched = 0;
    for (int mode = 0; mode < CROSS_MODES; mode++) unmatched += counter->arrivals[mode].count;
    size_t left = counter->signals.count ? counter->signals.count : unmatched;
    if (!left) return;
    cv_site site = counter->signals.count ? counter->last_signal : counter->last_set;
    Finding *finding = core_report(
        core, UINT64_MAX, (FindingKey){CODE_FLAG_MISUSE, SEVERITY_WARNING, LEFT_SIGNALLED, {site}});
    if (!finding) return;
    text_add(&finding->message, "%s %lld is not drained when the kernel ends", counter_noun(index),
             counter_id(index));
    text_add(&finding->hint,
             "give each set a wait, or the next kernel on this core may pass one too early");
    finding_add_site(finding, site, core_name(core).chars, CV_PIPE_S,
                     counter->signals.count ? "never takes %zu signal%s sent here"
                                            : "makes %zu set%s that another sender never matches",
                     left, plural((long long)left));
}

static void check_left_held(Core *core, int id) {
    const LockUse *holder = &core->locks[id].holder;
    if (!core->locks[id].held) return;
    Finding *finding =
        core_report(core, UINT64_MAX,
                    (FindingKey){CODE_FLAG_MISUSE, SEVERITY_ERROR, LEFT_HELD, {holder->site}});
    if (!finding) return;
    text_add(&finding->message, "buffer lock %d is still held when the kernel ends", id);
    text_add(&finding->hint, "unlock it on %s before returning", pipe_name(holder->pipe));
    finding_add_site(finding, holder->site, core_name(core).chars, holder->pipe, "locks it");
}

/* A warning, since the manual does not say whether the bits outlast the kernel. */
static void check_left_full(Core *core) {
    const UnitUse *last = NULL;
    long long tiles = 0;
    for (int64_t i = 0; i < core->units->used; i++) {
        const UnitTile *tile = &core->units->tiles[i];
        if (tile->unread && !tile->opened && !tiles++) last = &tile->last;
    }
    if (!last) return;
    Finding *finding =
        core_report(core, UINT64_MAX,
                    (FindingKey){CODE_FLAG_MISUSE, SEVERITY_WARNING, LEFT_FULL, {last->site}});
    if (!finding) return;
    text_add(&finding->message,
             "the unit flags of %lld tile%s of L0C are still full when the kernel ends", tiles,
             plural(tiles));
    text_add(&finding->hint, "store every tile of the product with unit_flag 3, or an Mmad of the "
                             "next kernel on this core may wait for ever");
    finding_add_site(finding, last->site, core_name(core).chars, last->pipe,
                     "leaves the first of them full");
}

static void kernel_ended(Core *core, int slot) {
    (void)slot;
    const Pipes *targets = core->state.platform->architecture->flag_targets[core->identity.side];
    for (cv_pipe from = 0; (int)from < PIPE_COUNT; from++)
        for (cv_pipe to = 0; (int)to < PIPE_COUNT; to++)
            for (int id = 0; id < FLAG_IDS && pipes_have(targets[from], to); id++)
                check_left_set(core, (FlagId){from, to, id});
    for (int index = 0; index < core->counter_count; index++) check_left_signalled(core, index);
    for (int id = 0; core->locks && id < core->state.platform->architecture->buffer_locks; id++)
        check_left_held(core, id);
    if (core->units) check_left_full(core);
}

const Observer check_flags = {
    .group_begins = group_begins,
    .setting_flag_again = setting_flag_again,
    .took_signal = took_signal,
    .kernel_ended = kernel_ended,
    .free_group = free,
};
