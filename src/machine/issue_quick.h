/* The way of most instructions: the line has come before, its pipe is free, and the scalar pipe has
 * done nothing since. issue.c has every other case, and the steps that this leaves out. */
#ifndef MACHINE_ISSUE_QUICK_H
#define MACHINE_ISSUE_QUICK_H

#include "machine/internal.h"

enum { PLAIN_USES = 3 };

/* ---- issue.c ---- */

/* Gives whether the caller is to run it at once. Otherwise it has been run or queued. */
bool issue_with_care(Core *core, Plan *plan);
/* A plain access must see the group's own atomic stores. */
void settle_atomics(Core *core, const Plan *plan);
/* All that follows an effect. */
void finish_work(Core *core, const Plan *plan);

static inline void tell_of_start(Core *core, Plan *plan) {
    core->executor.digest = 0;
    for (Listener *each = plan->listeners; each < plan->listeners_end; each++)
        each->starting(core, each, &plan->event);
}

static inline void run_effect(Core *core, const Work *work) {
    core->running = work;
    work->family->effect(work, &core->executor);
    core->running = NULL;
}

/* What other cores may see of it. A poll may be given an earlier value than GM holds, by pointing
 * its operand elsewhere. */
static inline void reach_out(Core *core, Plan *plan) {
    if (core->group->atomics.entries.count) settle_atomics(core, plan);
    if (plan->poll_role == MAY_POLL_OR_SIGNAL) {
        plan->polled_at = plan->event.accesses->operand->stream.at;
        polling_note(core, &plan->work, event_accesses(&plan->event));
    } else if (plan->poll_role) {
        polling_note_data(core, &plan->work, plan->poll_role);
    }
}

static inline __attribute__((always_inline)) void run_at_once(Core *core, Plan *plan) {
    Work *work = &plan->work;
    Pipe *pipe = plan->pipe;
    if (__builtin_add_overflow(pipe->issued, 1, &work->number))
        refuse_more_numbers(core, work->pipe, work->site);
    pipe->issued = pipe->started = work->number;
    implicit_note_uses(core, plan, PLAIN_USES);
    if (plan->reaches_gm) reach_out(core, plan);
    tell_of_start(core, plan);
    run_effect(core, work);
    if (plan->has_ending || core->executor.failed || core->finishing) finish_work(core, plan);
}

static inline __attribute__((always_inline)) void issue(Core *core, const Family *family,
                                                        const void *fields) {
    Plan *plan = plan_for(core, family, fields);
    if (!plan) return;
    plan->work.step = core->step;
    bool is_ready = plan->ready_version == core->scalar_version && !plan->pipe->queue.count &&
                    !(core->has_strayed | core->state.aliased);
    if (__builtin_expect(is_ready, 1) || issue_with_care(core, plan)) run_at_once(core, plan);
}

#endif
