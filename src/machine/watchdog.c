/* Tells how far a long launch has come, and ends one that has run for too long or was cancelled.
 *
 * Cores notice that at their next step. A compiled loop may have none, so after a second its thread
 * is interrupted. So is one that is still running above a block that a fault has stopped. One that
 * cannot be stopped even so is reported from here, since the launch cannot end. Time is counted in
 * ticks, which stand still while a debugger holds the process.
 */
#include "machine/internal.h"

#include <time.h>

enum { QUIET_TICKS = 2 * TICKS_A_SECOND };

static bool has_stragglers(Machine *machine) {
    if (machine_is_halted(machine)) return true;
    bool any = false;
    pthread_mutex_lock(&machine->lock);
    for (int64_t block = machine->last_block + 1; block < machine->next_block; block++)
        any |= machine->blocks[block].state == BLOCK_RUNNING;
    pthread_mutex_unlock(&machine->lock);
    return any;
}

static void tell_progress(Machine *machine, int64_t seconds) {
    if (!machine->config.progress || machine->ticks < QUIET_TICKS) return;
    pthread_mutex_lock(&machine->lock);
    int64_t ended = machine->next_block - machine->live;
    pthread_mutex_unlock(&machine->lock);
    machine->config.progress(machine->config.progress_subject, ended, seconds);
}

static void describe_stuck(Finding *finding, const Machine *machine) {
    const StuckCore *stuck = &machine->stuck;
    CoreName name = core_name_of(machine, stuck->block, stuck->index);
    if (machine->timed_out)
        text_add(&finding->message, "the launch has run past its limit of %lld second%s",
                 (long long)machine->config.limit_seconds, plural(machine->config.limit_seconds));
    else if (machine_is_halted(machine))
        text_add(&finding->message, "the launch was %s", *machine->config.cancel_reason);
    else
        text_add(&finding->message, "the launch has an error");
    text_add(&finding->message, ", but %s cannot be stopped: it stays inside the C library",
             name.chars);
    text_add(&finding->note,
             "that may hold a lock, so the launch waits for it; `cubevec run` ends the process");
    text_add(&finding->hint,
             "look for a call that blocks, or a loop of system calls that does not end");
    if (stuck->site.file)
        finding_add_site(finding, stuck->site, name.chars, CV_PIPE_S, "was last seen here");
}

/* The list borrows the machine's findings, which the launch still needs if it ends after all. */
static void tell_stuck(Machine *machine) {
    Findings own = {0}, all = {0};
    Finding *finding =
        filter_add(machine->config.filter, &own,
                   (FindingKey){CODE_LIMIT, SEVERITY_ERROR, -4, {machine->stuck.site}},
                   (Origin){machine->stuck.block, -1, UINT64_MAX}, true);
    if (finding) describe_stuck(finding, machine);
    pthread_mutex_lock(&machine->lock);
    const Findings *earlier = machine->findings;
    for (size_t i = 0; i < earlier->list.count && VEC_PUSH(&all.list); i++)
        all.list.items[i] = earlier->list.items[i];
    if (finding && VEC_PUSH(&all.list)) all.list.items[all.list.count - 1] = *finding;
    findings_publish(&all);
    if (machine->blocks[machine->stuck.block].state == BLOCK_RUNNING)
        machine->config.stuck(machine->config.launch, &all);
    pthread_mutex_unlock(&machine->lock);
    VEC_FREE(&all.list);
    findings_free(&own);
}

static void *watch(void *argument) {
    Watchdog *dog = argument;
    Machine *machine = dog->machine;
    int64_t limit = machine->config.limit_seconds * TICKS_A_SECOND;
    pthread_mutex_lock(&dog->lock);
    for (bool has_told = false; !dog->ends; machine->ticks++) {
        if (limit && machine->ticks >= limit) machine->timed_out = true;
        if (machine->ticks && has_stragglers(machine) && ++machine->late_ticks > TICKS_A_SECOND)
            interrupt_threads(dog->workers, dog->worker_count);
        if (!has_told && machine->stuck.is_known) has_told = true, tell_stuck(machine);
        if (machine->ticks % TICKS_A_SECOND == 0)
            tell_progress(machine, machine->ticks / TICKS_A_SECOND);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 1000000000 / TICKS_A_SECOND;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&dog->changed, &dog->lock, &until);
    }
    pthread_mutex_unlock(&dog->lock);
    tell_progress(machine, 0);
    return NULL;
}

void watchdog_start(Watchdog *dog, Machine *machine, const pthread_t *workers, int count) {
    *dog = (Watchdog){
        machine,      workers, count, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
        .ends = false};
    dog->runs = !pthread_create(&dog->thread, NULL, watch, dog);
}

void watchdog_stop(Watchdog *dog) {
    pthread_mutex_lock(&dog->lock);
    dog->ends = true;
    pthread_cond_signal(&dog->changed);
    pthread_mutex_unlock(&dog->lock);
    if (dog->runs) pthread_join(dog->thread, NULL);
}

static void describe_time_limit(Finding *finding, const Machine *machine) {
    text_add(&finding->message, "the launch was stopped after %lld second%s",
             (long long)machine->config.limit_seconds, plural(machine->config.limit_seconds));
    text_add(&finding->hint, "look for a loop that does not end, or give a higher --limit");
}

void report_time_limit(Machine *machine) {
    Finding *finding = filter_add(machine->config.filter, machine->findings,
                                  (FindingKey){CODE_LIMIT, SEVERITY_ERROR, -2, {{0}}},
                                  (Origin){machine->next_block, -1, 0}, true);
    if (finding) describe_time_limit(finding, machine);
}

void report_halt(Group *group) {
    const Machine *machine = group->machine;
    FindingKey key = {CODE_LIMIT, SEVERITY_ERROR, -2, {{0}}};
    for (int i = group->core_count; i--;)
        if (!group->cores[i].finished) key.sites[i > 0] = group->cores[i].state.site;
    Finding *finding = group_is_finished(group)
                           ? NULL
                           : filter_add(machine->config.filter, &group->findings, key,
                                        (Origin){group->block, -1, UINT64_MAX}, true);
    if (!finding) return;
    if (machine->timed_out)
        describe_time_limit(finding, machine);
    else
        text_add(&finding->message, "the launch was %s before it ended",
                 *machine->config.cancel_reason);
    for (const Core *core = group->cores; core < group->cores + group->core_count; core++)
        if (!core->finished && core->state.site.file)
            finding_add_site(finding, core->state.site, core_name(core).chars, CV_PIPE_S,
                             "was last seen here");
}
