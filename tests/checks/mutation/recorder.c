/* Appends what each core issues to the file that $RECORDING names, a line of JSON at a time:
 *
 *   ["launch", is a5, cores, blocks, the policy]
 *   ["step", block, core, kind, line, three arguments]   work has its pipe, ends_in_order and step
 *   ["touch", block, core, step, kind, ...]              the rest is as in replay.c
 *
 * If $OUTPUTS names a file, that gets the bytes of each launch's outputs, and no work is noted.
 *
 * The linker sends the machine's callers here. Launches must have one thread.
 */
#include "../steps.h"

#include "machine/internal.h"

#include <inttypes.h>

static FILE *recording;

static int core_number(const Core *core) {
    return core->identity.side == SIDE_CUBE ? 0 : 1 + (int)core->identity.sub_block;
}

static void note(const Core *core, int kind, cv_site site, int64_t a, int64_t b, int64_t c) {
    fprintf(recording,
            "[\"step\", %" PRId64 ", %d, %d, %d, %" PRId64 ", %" PRId64 ", %" PRId64 "]\n",
            core->group->block, core_number(core), kind, site.line, a, b, c);
}

static void note_touch(const Core *core, const Work *work, const Access *access) {
    const Operand *operand = access->operand;
    const Buffer *buffer = core_buffer(&core->state, operand->buffer);
    if (buffer->constant) return;
    const Footprint *bytes = &access->bytes;
    bool shared = operand->buffer <= core->state.platform->tensor_count;
    fprintf(recording, "[\"touch\", %" PRId64 ", %d, %" PRIu64 ", %d, %" PRId64 ", %" PRIdPTR,
            core->group->block, core_number(core), work->step, (int)access->kind,
            shared ? -1 : core->group->block,
            (intptr_t)buffer_host(buffer, operand->second_ub) - (intptr_t)buffer->address);
    fprintf(recording, ", %d, %d, %d, %d, %d", (int)buffer->memory,
            operand->buffer - core->state.platform->tensor_count, operand->second_ub, buffer->slot,
            buffer->slots);
    fprintf(recording, ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64, operand->tile,
            buffer->address, bytes->start, bytes->run_bytes);
    for (const Stride *stride = bytes->strides; stride < bytes->strides + bytes->rank; stride++)
        fprintf(recording, ", %" PRId64 ", %" PRId64, stride->count, stride->pitch_bytes);
    fprintf(recording, "]\n");
}

static void declared(Core *core, int slot, const Event *event) {
    (void)slot;
    const Work *work = event->work;
    if (!event->midway)
        note(core, WORK, work->site, work->pipe, work->ends_in_order, (int64_t)work->step);
    for (int i = 0; i < event->count; i++) note_touch(core, work, &event->accesses[i]);
}

/* Ascend C issues the other side's flags too, and the machine passes over them. */
static void note_flag(const Core *core, int kind, cv_site site, FlagId flag) {
    const Pipes *targets = core->state.platform->architecture->flag_targets[core->identity.side];
    if (!pipes_have(targets[flag.from], flag.to)) return;
    if (flag.from != flag.to)
        note(core, kind, site, flag.from, flag.to, flag.id);
    else if (kind == SET)
        note(core, BARRIER, site, flag.from, 0, 0);
}

static FlagId of_library(FlagId flag) { return (FlagId){flag.from, flag.to, FLAG_IDS + flag.id}; }

static bool waits_hold_one_pipe(const Core *core) {
    return core->state.platform->architecture->waits_hold_one_pipe;
}

/* Declares the machine's function, and begins the one that is called in its place. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

static void write_outputs(const Platform *platform) {
    FILE *file = fopen(getenv("OUTPUTS"), "a");
    if (!file) abort();
    for (int32_t i = 0; i < platform_tensors_in_use(platform); i++) {
        const Buffer *tensor = &platform->tensors[i];
        if (!tensor->read_only && !tensor->is_workspace)
            fwrite(tensor->host, 1, (size_t)tensor->bytes, file);
    }
    fclose(file);
}

WRAP(bool, machine_run, const MachineConfig *config, Findings *findings) {
    static const Observer observer = {.declared = declared};
    const char *path = getenv("RECORDING");
    recording = path ? fopen(config->replayed ? "/dev/null" : path, "a") : NULL;
    if (!recording || config->threads != 1 || config->observer_count == MOST_OBSERVERS) abort();
    const SyncPolicy *policy = &config->policy;
    fprintf(recording, "[\"launch\", %d, %d, %" PRId64 ", \"%s\"]\n",
            config->platform.architecture->has_registers, (int)config->cores, config->blocks,
            policy->scalar_precedes  ? "easyasc"
            : policy->scalar_hazards ? "on"
                                     : "off");
    MachineConfig observed = *config;
    if (!getenv("OUTPUTS")) observed.observers[observed.observer_count++] = &observer;
    bool has_ended = real_machine_run(&observed, findings);
    fclose(recording);
    if (getenv("OUTPUTS") && !config->replayed) write_outputs(&config->platform);
    return has_ended;
}

/* A step is noted when its call returns, since the call may first issue work that was begun. A
 * kernel that stops within one therefore leaves it out. */

WRAP(void, core_set_flag, Core *core, cv_site site, FlagId id) {
    real_core_set_flag(core, site, id);
    note_flag(core, SET, site, id);
}

WRAP(void, core_wait_flag, Core *core, cv_site site, FlagId id) {
    real_core_wait_flag(core, site, id);
    note_flag(core, WAIT, site, id);
}

WRAP(void, core_wait_queue_flag, Core *core, cv_site site, FlagId id) {
    real_core_wait_queue_flag(core, site, id);
    note_flag(core, WAIT, site, id);
}

WRAP(void, core_set_library_flag, Core *core, cv_site site, FlagId id) {
    real_core_set_library_flag(core, site, id);
    note_flag(core, SET, site, of_library(id));
}

WRAP(void, core_wait_library_flag, Core *core, cv_site site, FlagId id) {
    real_core_wait_library_flag(core, site, id);
    note_flag(core, WAIT, site, of_library(id));
}

WRAP(void, core_fence, Core *core, cv_site site, cv_pipe from, cv_pipe to) {
    real_core_fence(core, site, from, to);
    note_flag(core, SET, site, of_library((FlagId){from, to, FLAG_IDS - 1}));
    note_flag(core, WAIT, site, of_library((FlagId){from, to, FLAG_IDS - 1}));
}

WRAP(void, core_barrier, Core *core, cv_site site, cv_pipe pipe) {
    real_core_barrier(core, site, pipe);
    if (!core_skips_pipe(core, pipe)) note(core, BARRIER, site, pipe, 0, 0);
}

WRAP(void, core_cross_set, Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id) {
    real_core_cross_set(core, site, mode, pipe, id);
    if (!core_skips_pipe(core, pipe)) note(core, CROSS_SET, site, mode, pipe, id);
}

WRAP(void, core_cross_wait, Core *core, cv_site site, int64_t id, const Purpose *purpose) {
    real_core_cross_wait(core, site, id, purpose);
    note(core, CROSS_WAIT, site, CV_CROSS_SIDES, CV_PIPE_S, id);
}

WRAP(void, core_cross_wait_on, Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe,
     int64_t id, const Purpose *purpose) {
    real_core_cross_wait_on(core, site, mode, pipe, id, purpose);
    if (!waits_hold_one_pipe(core)) pipe = CV_PIPE_S;
    if (!core_skips_pipe(core, pipe)) note(core, CROSS_WAIT, site, mode, pipe, id);
}

WRAP(void, core_lock_buffer, Core *core, LockUse use, int64_t id) {
    real_core_lock_buffer(core, use, id);
    note(core, LOCK, use.site, use.pipe, id, use.mode);
}

WRAP(void, core_unlock_buffer, Core *core, LockUse use, int64_t id) {
    real_core_unlock_buffer(core, use, id);
    note(core, UNLOCK, use.site, use.pipe, id, use.mode);
}

WRAP(void, core_post, Core *core, cv_site site, int to, cv_pipe pipe, const void *letter,
     size_t bytes) {
    real_core_post(core, site, to, pipe, letter, bytes);
    note(core, POST, site, pipe, to, 0);
}

WRAP(Postmark, core_receive, Core *core, cv_site site, unsigned senders, void *letter,
     const Purpose *purpose) {
    Postmark mark = real_core_receive(core, site, senders, letter, purpose);
    note(core, RECEIVE, site, CV_PIPE_S, mark.sender, 0);
    return mark;
}
