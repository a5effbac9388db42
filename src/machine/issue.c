/* An instruction, from its decoding to its effect. Every access is checked against its memory
 * here, whatever checks are on, so a bad kernel cannot reach the host's. */
#include "machine/issue_quick.h"

#include "base/math.h"

Fields *core_draft(Core *core, cv_site site) {
    core_begin_step(core, site);
    return &core->draft;
}

static const char *outside_hint(const Work *work, const Operand *operand) {
    if (operand->by_indices) return "check the indices, or mask off the lanes that have none";
    if (work->pipe == CV_PIPE_S) return "check the index or offset";
    return "check the offset or index and the strides, and cut the last tile to what is left";
}

static void explain_outside(Core *core, const Work *work, const Buffer *buffer,
                            const Access *access) {
    fault_set(&core->fault, CODE_OUT_OF_BOUNDS, "%s", "");
    describe_overrun(&core->fault.message, work->name, buffer, access);
    if (buffer->memory != CV_GM)
        text_add(&core->fault.message, ", and leaves %s", memory_name(buffer->memory));
    fault_hint(&core->fault, "%s", outside_hint(work, access->operand));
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

static inline bool is_misaligned(const Operand *operand) {
    return (operand->address + operand->offset_bytes) & (operand->alignment_bytes - 1);
}

/* Reports the access if it is one that cannot be made. */
static inline Admission admit(Core *core, const Work *work, cv_site site, const Access *access) {
    const Operand *operand = access->operand;
    const Buffer *buffer = core_buffer(&core->state, operand->buffer);
    int64_t start = access->bytes.start, end = footprint_end(&access->bytes);
    bool is_outside =
        buffer->address + start < 0 || end - operand->offset_bytes > operand->room_bytes;
    if (is_outside || (access->kind != ACCESS_READ && buffer->read_only))
        return refuse_access(core, work, site, access, is_outside), REFUSED;
    Memory *memory = access->kind == ACCESS_READ ? NULL : memory_of(core, operand);
    if (memory) memory->stale_bytes = max64(memory->stale_bytes, buffer->address + end);
    return start < 0 || end > buffer->bytes || is_misaligned(operand) ? ADMITTED_ASTRAY : ADMITTED;
}

Admission admit_work(Core *core, const Event *event) {
    bool strays = false;
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        Admission admission = admit(core, event->work, event->site, access);
        if (admission == REFUSED) return core_skip_or_stop(core), REFUSED;
        strays |= admission == ADMITTED_ASTRAY;
    }
    /* An operand may have no access yet, if those depend on data. */
    for (const Operand *o = event->work->operands; o < event->work->operands + MOST_OPERANDS; o++)
        strays |= o->buffer && is_misaligned(o);
    core->has_strayed |= strays;
    return strays ? ADMITTED_ASTRAY : ADMITTED;
}

static __attribute__((noinline)) void notify_irregular(Core *core, const Event *event) {
    Machine *machine = core->group->machine;
    if (core->has_strayed) NOTIFY(machine, declared_after_stray, core, event);
    if (core->state.aliased) NOTIFY(machine, declared_with_aliases, core, event);
}

void settle_atomics(Core *core, const Plan *plan) {
    FOR_EACH_ACCESS (access, event_accesses(&plan->event)) {
        if (access->operand->memory != CV_GM || is_atomic(access->kind)) continue;
        const uint8_t *host = core_buffer(&core->state, access->operand->buffer)->host;
        if (atomics_may_touch(&core->group->atomics, (uintptr_t)(host + access->bytes.start),
                              (uintptr_t)(host + footprint_end(&access->bytes))))
            group_commit_atomics(core, true);
    }
}

/* Without arithmetic, the program still needs its scalars, and a function must be counted. */
static bool needs_effect(Core *core, const Work *work, const Access *first) {
    if (work->pipe != CV_PIPE_S) return work_has(work, RUNS_CODE);
    if (work->operands->memory != CV_UB || first->kind != ACCESS_READ) return true;
    fault_set(&core->fault, CODE_INVALID_ARGUMENT,
              "this scalar load may read a value that --skip-arithmetic has not computed");
    fault_hint(&core->fault, "if it steers the kernel, use --profile in place of that option");
    core_warn_in(core, work);
    return true;
}

static __attribute__((noinline)) void fail(Core *core, const Work *work) {
    if (core->executor.refused) return (void)(core->executor.refused = false);
    report_fault(core, work->site, work->pipe, work->step, "");
    core_skip_or_stop(core);
}

void finish_work(Core *core, const Plan *plan) {
    const Work *work = &plan->work;
    const Observer *const *observers = core->group->machine->config.observers;
    if (core->executor.failed) fail(core, work);
    for (; core->finishing; core->finishing &= core->finishing - 1) {
        int slot = __builtin_ctz(core->finishing);
        observers[slot]->finished(core, slot, &plan->event);
    }
    for (Listener *each = plan->first_finishing; each; each = each->next_finishing)
        each->finished(core, each, &plan->event);
    core->executor.failed = false;
    if (core_is_timed(core))
        pipe_took(core,
                  &(Taken){TOOK_WORK, work->pipe, work->site, work->step, .event = &plan->event});
    if (plan->poll_role == MAY_POLL_OR_SIGNAL)
        ((Operand *)plan->event.accesses->operand)->stream.at = plan->polled_at;
}

static void execute(Core *core, Plan *plan) {
    const Work *work = &plan->work;
    plan->pipe->started = work->number;
    if (work->unit_flag) units_pass(core, work);
    reach_out(core, plan);
    tell_of_start(core, plan);
    if (work_has(work, RUNS_CODE)) core->attended_step = 0; /* which refuses any step inside it */
    if (!core->group->machine->config.skips_arithmetic ||
        needs_effect(core, work, plan->event.accesses))
        run_effect(core, work);
    finish_work(core, plan);
    if (work->atomic) group_commit_atomics(core, false);
}

static inline bool may_start(Core *core, const Plan *plan) {
    return !plan->work.unit_flag || units_admit(core, plan);
}

bool core_execute_queued(Core *core, const Issued *issued) {
    Plan *plan = plan_resume(issued);
    if (!may_start(core, plan)) return false;
    const void *given = plan->work.payload;
    uint64_t latest_bits = plan->work.scalar_bits;
    plan->work.payload = issued->payload, plan->work.scalar_bits = issued->scalar_bits;
    execute(core, plan);
    plan->work.payload = given, plan->work.scalar_bits = latest_bits;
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

bool decode_work(Core *core, Work *work) {
    if (isa_decode(work, &core->state, &core->fault)) {
        if (work->doubtful) core_warn(core, work->site);
        return true;
    }
    if (work->foreign && core->group->machine->config.on_device)
        return skip_foreign(core, work), false;
    report_fault(core, work->site, work->pipe, work->step, "");
    return core_skip_or_stop(core), false;
}

bool plan_is_plain(const Core *core, const Plan *plan) {
    const Work *work = &plan->work;
    const MachineConfig *config = &core->group->machine->config;
    return work->pipe != CV_PIPE_S && !work->unit_flag && !work->atomic &&
           !work_has(work, RUNS_CODE) && plan->use_count <= PLAIN_USES &&
           !config->skips_arithmetic && !config->pauses;
}

static void declare(Core *core, Plan *plan) {
    const Observer *const *observers = core->group->machine->config.observers;
    if (core->has_strayed || core->state.aliased) notify_irregular(core, &plan->event);
    plan->declaring &= ~core->has_declared_enough;
    for (unsigned left = plan->declaring; left; left &= left - 1)
        observers[__builtin_ctz(left)]->declared(core, __builtin_ctz(left), &plan->event);
}

bool issue_with_care(Core *core, Plan *plan) {
    Work *work = &plan->work;
    if (plan->does_nothing) return core_may_pause(core), false;
    if (work_has(work, RUNS_CODE)) core_poll(core); /* it may be long */
    declare(core, plan);
    if (plan->use_count) implicit_sync(core, plan);
    if (plan->is_plain && !plan->pipe->queue.count) {
        pipe_catch_up(core, work->pipe);
        if (!plan->declaring) plan->ready_version = core->scalar_version;
        return true;
    }
    work->number = pipe_next_number(core, work->pipe, work->site);
    implicit_note_uses(core, plan, plan->use_count);
    pipe_catch_up(core, work->pipe);
    if (plan->pipe->queue.count || !may_start(core, plan))
        pipe_queue_work(core, plan);
    else
        execute(core, plan);
    if (work->unit_flag) core_run_queues(core);
    return core_may_pause(core), false;
}

uint64_t core_issue(Core *core, const Family *family) {
    core->executor.loaded = 0;
    issue(core, family, &core->draft);
    return core->executor.loaded;
}

void core_issue_fields(Core *core, cv_site site, const Family *family, const void *fields) {
    begin_step(core, site);
    issue(core, family, fields);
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
    Admission admission = admit(core, core->running, site, access);
    if (admission == REFUSED) return false;
    core->has_strayed |= admission == ADMITTED_ASTRAY;
    Machine *machine = core->group->machine;
    Event event = {core->running, site, access, 1, true};
    notify_irregular(core, &event);
    NOTIFY(machine, declared, core, &event);
    NOTIFY(machine, starting, core, &event);
    NOTIFY(machine, finished, core, &event);
    return true;
}

bool executor_touch(Executor *executor, const Access *access) {
    Core *core = (Core *)executor;
    if (core_declare(core, core->running->site, access)) return true;
    core_skip_or_stop(core);
    executor->failed = executor->refused = true;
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
                  Stride runs, uint64_t digest) {
    Operand operand = {0};
    if (!isa_operand(&operand, &core->state, ref, "the reference", &core->fault))
        core_stop(core, site);
    operand.alignment_bytes = 1;
    operand.by_threads = true;
    Access access = {.operand = &operand, .kind = kind};
    footprint_init(&access.bytes, operand.offset_bytes, run_bytes);
    footprint_repeat(&access.bytes, runs.count, runs.pitch_bytes);
    core->executor.digest = digest;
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
