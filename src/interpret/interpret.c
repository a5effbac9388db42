/* Runs one side of a program on a core, by walking its tree. */
#include "interpret/interpret.h"

#include "interpret/frame.h"
#include "numeric/real.h"

static void fill_fields(const Frame *frame, const Issue *issue, void *fields) {
    memset(fields, 0, issue->family->fields_bytes);
    for (int i = 0; i < issue->place_count; i++)
        *(cv_ref *)((char *)fields + issue->places[i].field->offset) =
            resolve_place(frame, &issue->places[i].place);
    for (int i = 0; i < issue->value_count; i++) {
        void *field = (char *)fields + issue->values[i].field->offset;
        Cell cell = frame->cells[issue->values[i].reg];
        switch (issue->values[i].field->kind) {
        case FIELD_SWITCH: *(bool *)field = cell.whole; break;
        case FIELD_CHOICE: *(int *)field = (int)cell.whole; break;
        case FIELD_NUMBER: *(double *)field = cell_number(frame, issue->values[i].reg); break;
        default: *(int64_t *)field = cell.whole;
        }
    }
}

static void run_issue(const Frame *frame, const Statement *statement) {
    const Issue *issue = statement->issue;
    core_state(frame->core)->modes.atomic = issue->atomic;
    fill_fields(frame, issue, core_draft(frame->core, statement->site));
    core_issue(frame->core, issue->family);
}

static void check_division(const Frame *frame, const Statement *statement, int64_t a, int64_t b) {
    Fault *fault = core_fault(frame->core);
    if (!b) {
        fault_set(fault, CODE_INVALID_ARGUMENT, "an integer is divided by zero");
        core_stop(frame->core, statement->site);
    }
    if (!statement->is_users || statement->op == SCALAR_CEIL_DIV || statement->index == CV_UINT64 ||
        (a < 0) == (b < 0) || b == -1 || a % b == 0)
        return;
    fault_set(fault, CODE_INVALID_ARGUMENT,
              "%lld / %lld rounds towards zero here and on the chip, but down in Python and in "
              "easyasc's simulator",
              (long long)a, (long long)b);
    fault_hint(fault, "keep both operands from being negative, with Max for instance");
    core_warn(frame->core, statement->site);
}

static void run_scalar(const Frame *frame, const Statement *statement) {
    Cell a = frame->cells[statement->r[1]];
    Cell b = frame->cells[statement->r[2]];
    ScalarOp op = (ScalarOp)statement->op;
    cv_dtype from = (cv_dtype)statement->index;
    if (scalar_divides(op) && !dtype_is_real(from))
        check_division(frame, statement, a.whole, b.whole);
    frame->cells[statement->r[0]] =
        scalar_compute(op, frame->program->registers.items[statement->r[0]].dtype, from, a, b);
}

static int64_t identity(const Frame *frame, int which) {
    const CoreIdentity *core = core_identity(frame->core);
    int64_t vector =
        frame->program->vector_only ? core->block : VECTORS_A_CUBE * core->block + core->sub_block;
    if (which == IDENTITY_VECTOR) return vector;
    return which == IDENTITY_CUBE ? vector / VECTORS_A_CUBE : vector % VECTORS_A_CUBE;
}

static void check_within(const Frame *frame, const Statement *statement) {
    long long start = frame->cells[statement->r[0]].whole;
    long long span = frame->cells[statement->r[1]].whole;
    long long size = frame->cells[statement->r[2]].whole;
    /* An empty slice moves nothing, wherever it is. */
    if (span == 0 || (start >= 0 && span > 0 && span <= size && start <= size - span)) return;
    Fault *fault = core_fault(frame->core);
    fault_set(fault, CODE_OUT_OF_BOUNDS, statement->index ? "the slice %lld" : "index %lld", start);
    long long stop;
    (void)__builtin_add_overflow(start, span, &stop); /* it wraps, as the kernel's own sum did */
    if (statement->index) text_add(&fault->message, ":%lld", stop);
    text_add(&fault->message, " is outside dimension %d of %s, which has %lld", statement->op,
             statement->text, size);
    fault_hint(fault, "%s",
               start < 0 ? "a negative index does not count from the end, as it does in Python"
                         : "slices are not clipped as in Python: cut the last tile with Min, and "
                           "skip a core that has no work");
    core_stop(frame->core, statement->site);
}

static void check_required(const Frame *frame, const Statement *statement) {
    if (frame->cells[statement->r[0]].whole) return;
    fault_set(core_fault(frame->core), CODE_INVALID_ARGUMENT, "%s", statement->text);
    if (!statement->op) core_stop(frame->core, statement->site);
    core_warn(frame->core, statement->site);
}

static void check_fits(const Frame *frame, const Statement *statement) {
    long long bytes = frame->cells[statement->r[0]].whole,
              room = frame->cells[statement->r[1]].whole;
    if (bytes <= room) return;
    Fault *fault = core_fault(frame->core);
    fault_set(fault, CODE_CAPACITY,
              "matmul loads %lld bytes of %s at once, and each of its two slots in %s has %lld",
              bytes, statement->text, memory_name((cv_memory)statement->op), room);
    fault_hint(fault, "cut the product into pieces with %s",
               statement->op == CV_L0B ? "splitn or splitk" : "splitk");
    core_stop(frame->core, statement->site);
}

static void run_mask(const Frame *frame, const Statement *statement) {
    uint64_t high = (uint64_t)frame->cells[statement->r[0]].whole;
    uint64_t low = (uint64_t)frame->cells[statement->r[1]].whole;
    if (statement->kind == DO_LANES) {
        int64_t lanes = max64(0, (int64_t)high);
        low = first_lanes(lanes);
        high = first_lanes(lanes - 64);
    }
    core_set_mask(core_state(frame->core), high, low);
}

static const Purpose rounds[] = {
    [CV_CROSS_VECTORS] = {"the round of a block's vector cores, on flag",
                          "both vector cores must signal the flag before each wait", true,
                          CV_CROSS_VECTORS},
    [CV_CROSS_ALL] = {"the all-core round, on flag",
                      "every core must signal the flag before each wait, also one with no work",
                      true, CV_CROSS_ALL},
};

static void run_sync(Frame *frame, const Statement *s) {
    static void (*const event_steps[])(Runtime *, cv_site,
                                       cv_event) = {[EVENT_SET] = event_set,
                                                    [EVENT_WAIT] = event_wait,
                                                    [EVENT_SET_ALL] = event_set_all,
                                                    [EVENT_RELEASE] = event_drain};
    Core *core = frame->core;
    FlagId flag = {s->from, s->to, frame->cells[s->r[0]].whole};
    switch (s->kind) {
    case DO_EVENT: event_steps[s->op](frame->runtime, s->site, frame->events[s->index]); break;
    case DO_MUTEX:
        mutex_step(frame->runtime, s->site, (cv_mutex){s->index + 1}, (cv_mutex_step)s->op);
        break;
    case DO_SET_FLAG: core_set_flag(core, s->site, flag); break;
    case DO_WAIT_FLAG: core_wait_flag(core, s->site, flag); break;
    case DO_BARRIER: core_barrier(core, s->site, s->from); break;
    case DO_CLEAN: core_clean_cache(core, s->site, NULL); break;
    case DO_CROSS_SET:
        core_cross_set(core, s->site, (cv_cross_mode)s->op, s->from, s->index);
        break;
    default:
        core_cross_wait_on(core, s->site, (cv_cross_mode)s->op, s->from, s->index,
                           s->op == CV_CROSS_SIDES ? NULL : &rounds[s->op]);
    }
}

static void run_loop(Frame *frame, const Statement *statement) {
    int64_t *variable = &frame->cells[statement->r[0]].whole;
    int64_t stop = frame->cells[statement->r[2]].whole;
    int64_t step = frame->cells[statement->r[3]].whole;
    if (!step) {
        fault_set(core_fault(frame->core), CODE_INVALID_ARGUMENT, "the loop's step is 0");
        core_stop(frame->core, statement->site);
    }
    for (*variable = frame->cells[statement->r[1]].whole;
         step > 0 ? *variable < stop : *variable > stop;) {
        if (++frame->passes % 64 == 0) core_poll_loop(frame->core, statement->site);
        if (run_statements(frame, statement->body) == BROKE ||
            __builtin_add_overflow(*variable, step, variable))
            return;
    }
}

Exit run_statement(Frame *frame, const Statement *statement) {
    switch (statement->kind) {
    case DO_SCALAR: run_scalar(frame, statement); break;
    case DO_IDENTITY: frame->cells[statement->r[0]].whole = identity(frame, statement->op); break;
    case DO_ISSUE: run_issue(frame, statement); break;
    case DO_FUNCTION: issue_function(frame, statement); break;
    case DO_PRINT: run_print(frame, statement); break;
    case DO_WITHIN: check_within(frame, statement); break;
    case DO_REQUIRE: check_required(frame, statement); break;
    case DO_FITS: check_fits(frame, statement); break;
    case DO_MASK:
    case DO_LANES: run_mask(frame, statement); break;
    case DO_LOOP: run_loop(frame, statement); break;
    case DO_IF:
        return frame->cells[statement->r[0]].whole ? run_statements(frame, statement->body)
                                                   : WENT_ON;
    case DO_REGION: return run_statements(frame, statement->body);
    case DO_BREAK: return BROKE;
    case DO_CONTINUE: return CONTINUED;
    case DO_EVENT:
    case DO_MUTEX:
    case DO_SET_FLAG:
    case DO_WAIT_FLAG:
    case DO_BARRIER:
    case DO_CLEAN:
    case DO_CROSS_SET:
    case DO_CROSS_WAIT: run_sync(frame, statement); break;
    case DO_LOAD:
    case DO_STORE:
    case DO_QUICK_SCALAR:
    case DO_REGISTER:
    case DO_ROUTINE:
    case DO_TRANSFER: break; /* run_statements has these */
    }
    return WENT_ON;
}

/* The cells, and then a frame, cells, kept transfers and registers for the vector functions. */
static void place_frames(Frame *frame) {
    const Program *program = frame->program;
    size_t cells_bytes = program->registers.count * sizeof(Cell);
    size_t registers_bytes = (size_t)(program->most_vector_registers + 2) * sizeof(cv_reg);
    size_t kept_bytes =
        (size_t)min64(program->transfer_count, MOST_KEPT_TRANSFERS) * sizeof(KeptTransfer);
    uint8_t *memory =
        core_scratch(frame->core, 2 * cells_bytes + sizeof(Frame) + kept_bytes + registers_bytes);
    frame->cells = (Cell *)memory;
    for (size_t i = 0; i < program->registers.count; i++)
        frame->cells[i] =
            program->registers.items[i].fixed ? program->registers.items[i].value : (Cell){0};
    if (!program->platform.architecture->has_registers) return;
    uint8_t *kept = memory + 2 * cells_bytes + sizeof(Frame);
    uint8_t *registers = kept + kept_bytes;
    frame->function = (Frame *)(memory + 2 * cells_bytes);
    *frame->function = (Frame){.program = program,
                               .core = frame->core,
                               .platform = frame->platform,
                               .cells = memcpy(memory + cells_bytes, memory, cells_bytes),
                               .registers = (cv_reg *)(registers + (-(uintptr_t)registers & 63)),
                               .kept = memset(kept, 0, kept_bytes)};
}

static void open_frame(Frame *frame) {
    const Program *program = frame->program;
    Core *core = frame->core;
    place_frames(frame);
    for (size_t i = 0; i < program->declarations.count; i++) {
        const Declaration *declaration = &program->declarations.items[i];
        cv_ref first;
        if (declaration->rewinds) core_rewind(core_state(core));
        if (!core_allocate(core_state(core), &declaration->request, &first, core_fault(core)))
            core_stop(core, declaration->request.site);
    }
    for (size_t i = 0; i < program->events.count; i++) {
        const EventPlan *plan = &program->events.items[i];
        if (plan->sides & only_on(core_identity(core)->side))
            frame->events[i] = event_new(frame->runtime, plan->site, plan->from, plan->to,
                                         plan->depth, plan->preset);
    }
    for (size_t i = 0; i < program->mutexes.count; i++)
        mutex_open(frame->runtime, program->mutexes.items[i].id, program->mutexes.items[i].mutex);
}

void interpret_entry(Core *core, const void *program) {
    Runtime runtime = {.core = core};
    cv_event events[MOST_EVENTS] = {0};
    Frame frame = {.program = program,
                   .core = core,
                   .platform = core_state(core)->platform,
                   .runtime = &runtime,
                   .events = events};
    open_frame(&frame);
    run_statements(&frame, frame.program->sides[core_identity(core)->side]);
    for (size_t i = 0; i < frame.program->events.count; i++)
        if (frame.events[i].index && frame.program->events.items[i].preset)
            event_drain(frame.runtime, frame.program->events.items[i].site, frame.events[i]);
    mutexes_close(frame.runtime);
}
