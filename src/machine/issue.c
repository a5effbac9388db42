/* An instruction, from its decoding to its effect. Every access is checked against its memory
 * here, whatever checks are on, so a bad kernel cannot reach the host's. */
#include "machine/internal.h"

#include "base/math.h"
#include "isa/recall.h"

Fields *core_draft(Core *core, cv_site site) {
    core_begin_step(core, site);
    core->draft.site = site;
    core->draft.step = core->step;
    return &core->draft.fields;
}

static void explain_outside(Core *core, const Work *work, const Buffer *buffer,
                            const Access *access) {
    fault_set(&core->fault, CODE_OUT_OF_BOUNDS, "%s", "");
    describe_overrun(&core->fault.message, work->name, buffer, access);
    if (buffer->memory != CV_GM)
        text_add(&core->fault.message, ", and leaves %s", memory_name(buffer->memory));
    fault_hint(&core->fault,
               "check the offset and the strides, and cut the last tile to what is left");
}

static __attribute__((noinline)) void refuse_access(Core *core, const Work *work, cv_site site,
                                                    const Access *access, bool is_outside) {
    const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
    if (is_outside) {
        explain_outside(core, work, buffer, access);
    } else {
        fault_set(&core->fault, CODE_INVALID_ARGUMENT, "%s writes to %s, which is an input",
                  work->name, buffer->name);
        fault_hint(&core->fault, "declare it with cv_output");
    }
    report_fault(core, site, work->pipe, work->step,
                 access_label(buffer, access->kind, &access->bytes, access->operand->tile).chars);
}

/* Reports the access if it is one that cannot be made. */
static inline bool admit(Core *core, const Work *work, cv_site site, const Access *access) {
    const Operand *operand = access->operand;
    const Buffer *buffer = core_buffer(&core->state, operand->buffer);
    int64_t start = access->bytes.start, end = footprint_end(&access->bytes);
    bool is_outside =
        buffer->address + start < 0 || end - operand->offset_bytes > operand->room_bytes;
    if (is_outside || (access->kind != ACCESS_READ && buffer->read_only))
        return refuse_access(core, work, site, access, is_outside), false;
    if (start < 0 || end > buffer->bytes ||
        ((buffer->address + operand->offset_bytes) & (operand->alignment_bytes - 1)))
        core->is_odd = true;
    if (access->kind == ACCESS_READ) return true;
    Memory *memory = memory_of(core, operand);
    if (memory) memory->stale_bytes = max64(memory->stale_bytes, buffer->address + end);
    return true;
}

/* An operand may have no access yet, if those depend on data. */
static inline void notify_declared(Core *core, const Event *event) {
    Machine *machine = core->group->machine;
    if (core->is_odd || core->state.aliased || work_has(event->work, CHOOSES))
        NOTIFY(machine, declared_oddly, core, event);
    NOTIFY(machine, declared, core, event);
}

/* A plain access must see the group's own atomic stores. */
static void settle_atomics(Core *core, const AccessList *accesses) {
    for (int i = 0; i < accesses->count; i++) {
        const Access *access = &accesses->items[i];
        if (access->operand->memory != CV_GM || is_atomic(access->kind)) continue;
        const uint8_t *host = core_buffer(&core->state, access->operand->buffer)->host;
        if (atomics_may_touch(&core->group->atomics, (uintptr_t)(host + access->bytes.start),
                              (uintptr_t)(host + footprint_end(&access->bytes))))
            group_commit_atomics(core, true);
    }
}

/* Without arithmetic, the program still needs its scalars, and a function must be counted. */
static bool needs_effect(Core *core, const Work *work) {
    if (work->pipe != CV_PIPE_S) return work_has(work, RUNS_CODE);
    if (work->operands->memory != CV_UB || work->fields.scalar.write) return true;
    fault_set(&core->fault, CODE_INVALID_ARGUMENT,
              "this scalar load may read a value that --skip-arithmetic has not computed");
    fault_hint(&core->fault, "if it steers the kernel, use --profile in place of that option");
    core_warn_in(core, work);
    return true;
}

static void execute(Core *core, const Work *work, const AccessList *accesses) {
    Machine *machine = core->group->machine;
    Event event = {work, work->site, accesses->items, accesses->count, false};
    core->pipes[work->pipe].started = work->number;
    if (work->unit_flag) units_pass(core, work);
    if (core->group->atomics.entries.count) settle_atomics(core, accesses);
    if (work->pipe != CV_PIPE_V && work->pipe != CV_PIPE_M) polling_note(core, work, accesses);
    NOTIFY(machine, starting, core, &event);
    core->running = work;
    core->executor.digest = 0;
    core->executor.failed = false;
    if (!machine->config.skips_arithmetic || needs_effect(core, work))
        work->family->effect(work, &core->executor);
    core->running = NULL;
    if (core->executor.failed) {
        report_fault(core, work->site, work->pipe, work->step, "");
        core_skip_or_stop(core);
    }
    NOTIFY(machine, finished, core, &event);
    if (core_is_timed(core))
        pipe_took(core, &(Taken){TOOK_WORK, work->pipe, work->site, work->step, .event = &event});
    if (work->atomic) group_commit_atomics(core, false);
}

static bool may_start(Core *core, const Work *work) {
    return !work->unit_flag || units_admit(core, work);
}

bool core_execute_queued(Core *core, const Work *work) {
    if (!may_start(core, work)) return false;
    core->queued_accesses.count = 0;
    work->family->footprint(work, &core->queued_accesses);
    execute(core, work, &core->queued_accesses);
    return true;
}

/* In a mixed launch the other side does it. */
static void skip_foreign(Core *core, const Work *work) {
    if (core->identity.mixed) return;
    text_add(&core->fault.message, ", so it does nothing");
    text_clear(&core->fault.hint);
    fault_hint(&core->fault, HINT_MIX);
    core_warn(core, work->site);
}

/* Decodes the draft and lists its accesses. False if it was refused. */
static bool decode(Core *core) {
    Work *work = &core->draft;
    AccessList *accesses = &core->draft_accesses;
    if (!isa_decode(work, &core->state, &core->fault)) {
        if (work->foreign && core->group->machine->config.on_device)
            return skip_foreign(core, work), false;
        report_fault(core, work->site, work->pipe, work->step, "");
        return core_skip_or_stop(core), false;
    }
    accesses->count = 0;
    work->family->footprint(work, accesses);
    if (is_movable(work->family)) recall_keep(core->recall, work, accesses, &core->state.modes);
    if (work->doubtful) core_warn(core, work->site);
    return true;
}

static Work *decode_or_recall(Core *core) {
    if (is_movable(core->draft.family)) {
        if (!core->recall && !(core->recall = recall_new())) core_out_of_memory(core);
        Work *work = recall_find(core->recall, &core->draft, &core->state, &core->draft_accesses);
        if (work) return work;
    }
    return decode(core) ? &core->draft : NULL;
}

uint64_t core_issue(Core *core, const Family *family) {
    AccessList *accesses = &core->draft_accesses;
    core->draft.family = family;
    Work *work = decode_or_recall(core);
    if (!work || (!accesses->count && !work_has(work, RUNS_CODE))) return 0;
    for (int i = 0; i < accesses->count; i++) {
        if (admit(core, work, work->site, &accesses->items[i])) continue;
        core_skip_or_stop(core);
        return 0;
    }
    Event event = {work, work->site, accesses->items, accesses->count, false};
    notify_declared(core, &event);

    implicit_sync(core, work, accesses);
    work->number = pipe_next_number(core, work->pipe, work->site);
    implicit_note_uses(core, work, accesses);
    if (core->pipes[work->pipe].scalar_version != core->scalar_version)
        pipe_catch_up(core, work->pipe);
    if (core->pipes[work->pipe].queue.count || !may_start(core, work))
        pipe_queue_work(core, work);
    else
        execute(core, work, accesses);
    if (work->unit_flag) core_run_queues(core);
    core_may_pause(core);
    return core->executor.loaded;
}

void core_await_pipes(Core *core, cv_site site, Pipes pipes) {
    for (cv_pipe pipe = 0; (int)pipe < PIPE_COUNT; pipe++)
        if (pipes_have(pipes, pipe))
            core_wait(core, (Wait){.kind = WAIT_INLINE, .site = site, .flag.from = pipe});
}

bool core_in_call(const Core *core) { return core->running; }

bool core_has_worked(const Core *core) {
    for (int pipe = CV_PIPE_S + 1; pipe < PIPE_COUNT; pipe++)
        if (core->pipes[pipe].issued) return true;
    return false;
}

bool core_declare(Core *core, cv_site site, const Access *access) {
    if (!admit(core, core->running, site, access)) return false;
    Machine *machine = core->group->machine;
    Event event = {core->running, site, access, 1, true};
    notify_declared(core, &event);
    NOTIFY(machine, starting, core, &event);
    NOTIFY(machine, finished, core, &event);
    return true;
}

bool executor_touch(Executor *executor, const Access *access) {
    Core *core = (Core *)executor;
    if (core_declare(core, core->running->site, access)) return true;
    core_skip_or_stop(core);
    return false;
}

static bool resolve_touch(Core *core, Operand *operand, const cv_ref *ref, int64_t elements,
                          int64_t *bytes) {
    Fault *fault = &core->fault;
    if (!core->running)
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "only a function that cv_call runs can reach UB by address");
    if (!isa_operand(operand, &core->state, ref, "the reference", fault)) return false;
    if (operand->memory != CV_UB)
        return fault_set(fault, CODE_NO_SUCH_PATH, "a called function reaches only UB, not %s",
                         memory_name(operand->memory));
    if (operand->strided)
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "a called function's access takes no strides");
    if (!dtype_size(operand->dtype, elements, bytes))
        return fault_set(fault, CODE_INVALID_ARGUMENT, "an access cannot have %lld elements",
                         (long long)elements);
    return true;
}

void *core_touch(Core *core, cv_site site, const cv_ref *ref, int64_t elements, bool write) {
    Operand operand = {0};
    int64_t bytes = 0;
    if (!resolve_touch(core, &operand, ref, elements, &bytes)) core_stop(core, site);
    operand.alignment_bytes = 1;
    Access access = {.operand = &operand, .kind = write ? ACCESS_WRITE : ACCESS_READ};
    footprint_init(&access.bytes, operand.offset_bytes, bytes);
    if (bytes && !core_declare(core, site, &access))
        core_abandon(core); /* there is no address to give */
    return operand.stream.at;
}

void core_touched(Core *core, cv_site site, const cv_ref *ref, AccessKind kind, int64_t run_bytes,
                  Stride runs) {
    Operand operand = {0};
    if (!isa_operand(&operand, &core->state, ref, "the reference", &core->fault))
        core_stop(core, site);
    operand.alignment_bytes = 1;
    operand.by_threads = true;
    Access access = {.operand = &operand, .kind = kind};
    footprint_init(&access.bytes, operand.offset_bytes, run_bytes);
    footprint_repeat(&access.bytes, runs.count, runs.pitch_bytes);
    Executor *executor = &core->executor;
    bool digests = executor->digesting && operand.memory == CV_GM && kind == ACCESS_WRITE;
    executor->digest = 0;
    for (int64_t i = 0; digests && i < runs.count; i++) {
        const uint8_t *run = operand.stream.at + i * runs.pitch_bytes;
        executor->digest += executor->compute->digest(run, run_bytes, (intptr_t)run);
    }
    if (!core_declare(core, site, &access)) core_abandon(core);
}

uint64_t core_will_reach(Core *core, cv_site site, const ThreadAccess *access) {
    uint64_t again = 0;
    NOTIFY(core->group->machine, reaching, core, site, access, &again);
    return again;
}

void core_will_change_variable(Core *core, uint8_t *start, size_t bytes) {
    NOTIFY(core->group->machine, changing_variable, core, start, bytes);
}

bool core_is_replaying(const Core *core) { return core->group->machine->config.replayed; }

void core_clean_cache(Core *core, cv_site site, const cv_ref *ref) {
    core_begin_step(core, site);
    if (ref && !core_check_ref(&core->state, ref, "the line", &core->fault))
        return core_refuse(core, site);
    NOTIFY(core->group->machine, cleaning, core, ref);
}

void core_await_turn(Core *core) { group_commit_atomics(core, true); }

void core_settle_atomics(Core *core) {
    if (core->group->atomics.entries.count) group_commit_atomics(core, true);
}
