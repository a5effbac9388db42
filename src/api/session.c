#include "api/session.h"

#include "api/device.h"
#include "base/math.h"
#include "device/fresh.h"
#include "emit/emit.h"
#include "interpret/interpret.h"

struct Session {
    cv_launch *launch;
    Tracer *tracer;
    Program *program; /* the tracer's */
    bool is_finished, is_spent;
    bool prints_findings_alone; /* the options that it began with print, and ask for no profile */
    Text findings_text, profile_text, kernel_output;
};

Session *cv_session_new_(const char *kernel_name, const char *preset) {
    Session *session = calloc(1, sizeof *session);
    if (session) session->launch = launch_new(kernel_name, preset);
    if (!session || !session->launch) return free(session), NULL;
    const Options *options = &session->launch->options;
    session->prints_findings_alone = options->print && !options_show_profile(options);
    return session;
}

void cv_session_free_(Session *session) {
    cv_launch_free(session->launch);
    tracer_free(session->tracer);
    text_free(&session->findings_text);
    text_free(&session->profile_text);
    text_free(&session->kernel_output);
    free(session);
}

/* Makes the cause the launch's one finding: its own earlier fault, or the program's, or this. */
static bool refuse(Session *session, const char *otherwise) {
    if (session->is_spent) return false;
    session->is_spent = true;
    Fault fault = {0};
    const Fault *cause =
        session->program ? program_fault(session->program, &session->launch->fault_site) : NULL;
    if (otherwise) {
        fault_set(&fault, CODE_INVALID_ARGUMENT, "%s", otherwise);
    } else if (cause && !fault_is_no_memory(cause)) {
        fault_set(&fault, cause->code, "%s", text_string(&cause->message));
        fault_hint(&fault, "%s", text_string(&cause->hint));
    } else {
        fault_no_memory(&fault);
    }
    launch_break(session->launch, &fault);
    launch_run(session->launch, NULL, NULL, CV_MIX, 0);
    return false;
}

bool cv_session_set_(Session *session, const char *name, const char *value) {
    return (!session->is_spent && cv_launch_set(session->launch, name, value) == CV_OK) ||
           refuse(session, NULL);
}

void cv_session_cancel_(Session *session, const char *reason) {
    launch_cancel(session->launch, reason);
}

const char *cv_session_stuck_(const Session *session) {
    return session->launch->is_stuck ? text_string(&session->launch->stuck_findings) : NULL;
}

bool cv_session_report_(Session *session, SessionReport *report) {
    cv_launch *launch = session->launch;
    const Options *options = &launch->options;
    Text *findings = &session->findings_text, *profile = &session->profile_text;
    Text *output = &session->kernel_output;
    text_clear(findings), text_clear(profile), text_clear(output);
    report_text(findings, &launch->report, (Style){.most = (size_t)options->shown});
    report_profile_text(profile, &launch->report);
    const Text *each;
    for (size_t i = 0; session->is_finished && (each = program_printed(session->program, i)); i++) {
        text_add_bytes(output, text_string(each), each->length);
        output->failed |= each->failed;
    }
    *report = (SessionReport){
        .json = cv_launch_json(launch),
        .findings_text = text_string(findings),
        .profile_text = text_string(profile),
        .kernel_output = text_string(output),
        .is_printed = options->print,
        .keeps_going = options->keep_going,
        .pauses = options->pauses,
    };
    return *report->json && !findings->failed && !profile->failed && !output->failed;
}

int cv_chip_cores_(const char *chip) {
    const Chip *found = chip_named(chip);
    return found ? found->cube_cores : 0;
}

int64_t cv_cube_cores_(const char *chip) {
    cv_launch *launch = cv_launch_new("");
    Fault fault = {0}; /* a launch will report it */
    if (launch) device_choose_chip(launch, chip, &fault);
    int64_t cores = cv_launch_max_blocks(launch, CV_CUBE);
    fault_free(&fault);
    cv_launch_free(launch);
    return cores;
}

/* ---- A traced kernel ---- */

static bool is_tracing(Session *session) {
    return (session->program && !session->is_spent) ||
           refuse(session, "the kernel's tracing has not begun");
}

bool cv_session_begin_(Session *session, bool vector_only, bool for_source) {
    cv_launch *launch = session->launch;
    if (session->program || launch->broken) return refuse(session, "the kernel is traced twice");
    session->tracer =
        tracer_new(&(ProgramTarget){launch->options.chip, launch->options.compute,
                                    cv_launch_max_blocks(launch, CV_MIX), vector_only, for_source});
    if (!session->tracer) return refuse(session, NULL);
    session->program = tracer_program(session->tracer);
    return true;
}

bool cv_session_call_(Session *session, const char *name, cv_site site, const Argument *arguments,
                      int count, Argument *result) {
    return is_tracing(session) &&
           (tracer_call(session->tracer, name, site, arguments, count, result) ||
            refuse(session, NULL));
}

bool cv_session_finish_(Session *session) {
    return session->is_finished =
               is_tracing(session) && (tracer_finish(session->tracer) || refuse(session, NULL));
}

const ProgramTensor *cv_session_tensor_(const Session *session, size_t index) {
    return session->program ? program_tensor(session->program, index) : NULL;
}

const char *cv_session_source_(Session *session, const TracedNames *source) {
    bool is_named = is_tracing(session) && tracer_name(session->tracer, source);
    const char *text = is_named ? emit_source(session->program) : NULL;
    if (!text) refuse(session, NULL);
    return text;
}

/* False if there are too few or too many. */
static bool add_traced_tensors(Session *session, const TracedTensor *given, size_t count) {
    cv_launch *launch = session->launch;
    const ProgramTensor *tensor;
    size_t taken = 0;
    for (size_t i = 0; (tensor = program_tensor(session->program, i)); i++) {
        if (tensor->is_workspace) {
            cv_workspace(launch, tensor->name, tensor->dtype, tensor->rows, tensor->cols);
            continue;
        }
        if (taken == count) return false;
        const TracedTensor *own = &given[taken++];
        cv_ref added = tensor->is_written || own->is_returned
                           ? cv_output(launch, tensor->name, own->data, tensor->dtype, tensor->rows,
                                       tensor->cols)
                           : cv_input(launch, tensor->name, own->data, tensor->dtype, tensor->rows,
                                      tensor->cols);
        if (added.buffer) launch->tensors.items[added.buffer - 1].is_workspace = !own->is_returned;
    }
    return taken == count;
}

void cv_session_run_traced_(Session *session, const TracedTensor *tensors, size_t count,
                            bool shows_profile) {
    cv_launch *launch = session->launch;
    if (session->is_spent || !session->is_finished || !add_traced_tensors(session, tensors, count))
        return (void)refuse(session, "the tensors are not those of a finished kernel");
    if (!interpret_prepare(session->program)) return (void)refuse(session, NULL);
    session->is_spent = true;
    launch->options.keeps_profile = session->prints_findings_alone && !shows_profile;
    /* Its author has no slot to misuse, and may have no larger shape to run. */
    if (!tracer_has_own_slots(session->tracer))
        launch->options.filter.checks &= ~CODE_BIT(CODE_SMALL_SHAPE);
    launch->is_traced = true;
    int64_t blocks;
    cv_cores cores = program_cores(session->program, &blocks);
    launch_run(launch, interpret_entry, session->program, cores, blocks);
}

/* ---- A compiled kernel ---- */

static int compare_starts(const void *left, const void *right) {
    const LentMemory *a = left, *b = right;
    return a->start == b->start ? strcmp(a->name, b->name) : a->start < b->start ? -1 : 1;
}

/* Memories that overlap become one tensor, so that the clashes between them are seen. Gives how
 * many of the sorted ones it has taken. */
static size_t add_lent_tensor(cv_launch *launch, const LentMemory *memories, size_t count) {
    LentMemory all = memories[0];
    Text name = {0};
    size_t taken = 0;
    for (; taken < count && (!taken || memories[taken].start < all.start + all.bytes); taken++) {
        const LentMemory *each = &memories[taken];
        all.bytes = max64(all.bytes, each->start + each->bytes - all.start);
        all.is_written |= each->is_written;
        if (*each->name) text_add(&name, "%s%s", name.length ? " and " : "", each->name);
    }
    const char *label = name.length ? name.chars : "a tensor given by its address";
    cv_ref added = all.is_written ? cv_output(launch, label, all.start, CV_UINT8, 1, all.bytes)
                                  : cv_input(launch, label, all.start, CV_UINT8, 1, all.bytes);
    text_free(&name);
    if (added.buffer) launch->tensors.items[added.buffer - 1].is_shapeless = true;
    return taken;
}

void cv_session_run_compiled_(Session *session, const cv_entry_ *entry, int64_t blocks,
                              const uint64_t *arguments, size_t argument_count,
                              LentMemory *memories, size_t memory_count, FreshTensors *fresh) {
    bool fits = argument_count == entry->parameters;
    for (size_t i = 0; i < entry->parameters; i++)
        fits &= entry->parameter_bytes[i] <= sizeof *arguments;
    if (session->is_spent || !fits)
        return (void)refuse(session, "the arguments are not those of the compiled kernel");
    const void **values = calloc(argument_count + 1, sizeof *values);
    if (!values) return (void)refuse(session, NULL);
    for (size_t i = 0; i < argument_count; i++) values[i] = &arguments[i];
    session->is_spent = true;
    session->launch->options.keeps_profile = session->prints_findings_alone;
    qsort(memories, memory_count, sizeof *memories, compare_starts);
    for (size_t i = 0; i < memory_count;)
        i += memories[i].bytes ? add_lent_tensor(session->launch, memories + i, memory_count - i)
                               : 1;
    fresh_tensors_lend(fresh, session->launch->options.fill, session->launch->tensors.items,
                       session->launch->tensors.count);
    session->launch->sources = &fresh->sources;
    device_lend(session->launch);
    entry->launch((uint32_t)min64(max64(blocks, 0), UINT32_MAX), NULL, values);
    free(values);
}

FreshTensors *cv_fresh_new_(void) { return fresh_tensors_new(); }
void cv_fresh_free_(FreshTensors *fresh) { fresh_tensors_free(fresh); }

bool cv_fresh_add_(FreshTensors *fresh, const char *name, void *start, int64_t bytes,
                   bool is_result) {
    return fresh_tensors_add(fresh, name, start, bytes, is_result);
}

bool cv_session_return_(Session *session, const char *chip, FreshTensors *fresh) {
    Fault fault = {0}; /* a launch has reported it */
    device_choose_chip(session->launch, chip, &fault);
    fault_free(&fault);
    Findings findings = {0};
    session->is_spent = true;
    fresh_tensors_return(fresh, session->launch->options.fill, &findings);
    launch_deliver_findings(session->launch, &findings);
    findings_free(&findings);
    return session->launch->report.findings.list.count;
}
