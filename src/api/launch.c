/* cubevec.h: making, running and reading a launch. */
#include "api/launch.h"

#include "api/deliver.h"
#include "api/gather.h"
#include "base/system.h"
#include "check/checks.h"
#include "numeric/real.h"
#include "timing/timeline.h"

#include <stdatomic.h>
#include <stdlib.h>

#define NO_MEMORY "the host ran out of memory"

const char *cv_version(void) { return CUBEVEC_VERSION; }
uint16_t cv_to_half(float value) { return float_to_half(value); }
float cv_from_half(uint16_t bits) { return half_to_float(bits); }
uint16_t cv_to_bf16(float value) { return float_to_bf16(value); }
float cv_from_bf16(uint16_t bits) { return bf16_to_float(bits); }

uint32_t cv_to_bits(cv_dtype dtype, float value) {
    uint64_t bits = 0;
    if (dtype_is_valid(dtype) && !dtype_is_integer(dtype)) value_from_double(dtype, value, &bits);
    return (uint32_t)bits;
}

float cv_from_bits(cv_dtype dtype, uint32_t bits) {
    if (!dtype_is_valid(dtype) || dtype_is_integer(dtype)) return 0;
    return (float)value_to_double(dtype, bits & (UINT32_MAX >> (32 - dtype_bits(dtype))));
}

static cv_status status_of_fault(const Fault *fault) {
    if (fault->code == CODE_LIMIT || fault_is_no_memory(fault)) return CV_NO_MEMORY;
    return fault->code == CODE_UNSUPPORTED ? CV_UNSUPPORTED : CV_BAD_ARGUMENT;
}

static cv_status status_of_findings(const Findings *findings) {
    for (size_t i = 0; i < findings->list.count; i++)
        if (findings->list.items[i].key.code == CODE_UNSUPPORTED) return CV_UNSUPPORTED;
    return findings_first_error(findings) ? CV_KERNEL_ERROR : CV_OK;
}

cv_status launch_break(cv_launch *launch, Fault *fault) {
    cv_status status = status_of_fault(fault);
    if (launch->broken)
        fault_free(fault);
    else
        launch->fault = *fault;
    launch->broken = true;
    return status;
}

cv_launch *launch_new(const char *kernel_name, const char *preset) {
    static _Atomic uint32_t serials;
    cv_launch *launch = calloc(1, sizeof *launch);
    if (!launch) return NULL;
    launch->serial = ++serials;
    launch->name = strdup(kernel_name ? kernel_name : "");
    Fault fault = {0};
    if (!options_init(&launch->options, preset, &fault) ||
        !(kernel_name || fault_set(&fault, CODE_INVALID_ARGUMENT, "the kernel's name is NULL")))
        launch_break(launch, &fault);
    launch->report = (Report){.kernel = launch->name, .chip = launch->options.chip->name};
    if (launch->name) return launch;
    cv_launch_free(launch);
    return NULL;
}

cv_launch *cv_launch_new(const char *kernel_name) { return launch_new(kernel_name, ""); }
cv_launch *cv_launch_new_printing(const char *kernel_name) {
    return launch_new(kernel_name, "--print");
}

void cv_launch_free(cv_launch *launch) {
    if (!launch) return;
    for (size_t i = 0; i < launch->workspaces.count; i++) memory_free(&launch->workspaces.items[i]);
    VEC_FREE(&launch->workspaces);
    VEC_FREE(&launch->tensors);
    options_free(&launch->options);
    fault_free(&launch->fault);
    findings_free(&launch->report.findings);
    profile_free(&launch->report.profile);
    text_free(&launch->text);
    text_free(&launch->stuck_findings);
    free(launch->name);
    free(launch);
}

cv_status cv_launch_set(cv_launch *launch, const char *name, const char *value) {
    if (!launch) return CV_BAD_ARGUMENT;
    Fault fault = {0};
    if (!name || !value)
        fault_set(&fault, CODE_INVALID_ARGUMENT, "an option's %s is NULL", name ? "value" : "name");
    else if (options_set(&launch->options, name, value, &fault))
        return CV_OK;
    return launch_break(launch, &fault);
}

int64_t cv_launch_max_blocks(const cv_launch *launch, cv_cores cores) {
    if (!launch || cores < CV_CUBE || cores > CV_MIX_1_1) return 0;
    int64_t cubes =
        launch->options.cores ? launch->options.cores : launch->options.chip->cube_cores;
    return cores == CV_VECTOR ? 2 * cubes : cubes;
}

/* ---- Running ---- */

static bool check_run(const cv_launch *launch, Entry *entry, cv_cores cores, int64_t blocks,
                      Fault *fault) {
    cv_site site;
    if (current_core())
        return fault_set(fault, CODE_INVALID_ARGUMENT, "a kernel cannot run a launch");
    if (kernel_take_stray_call(&site)) {
        fault_set(fault, CODE_INVALID_ARGUMENT,
                  "a function of kernel.h was called outside a kernel");
        if (site.file) text_add(&fault->message, ", at %s:%d", site.file, site.line);
        return fault_hint(fault, "allocate buffers and issue instructions inside the kernel");
    }
    if (!entry) return fault_set(fault, CODE_INVALID_ARGUMENT, "the kernel is NULL");
    if (!cv_launch_max_blocks(launch, cores))
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "cores is %d, and not CV_CUBE, CV_VECTOR, CV_MIX or CV_MIX_1_1",
                         (int)cores);
    return (blocks >= 1 && blocks <= MOST_BLOCKS) ||
           fault_set(fault, CODE_INVALID_ARGUMENT, "a launch has 1 to %d blocks, not %lld",
                     MOST_BLOCKS, (long long)blocks);
}

/* A finding about the launch as a whole, which comes before those of its cores. */
static Finding *add_own_finding(cv_launch *launch, Code code, Severity severity, int variant) {
    return filter_add(&launch->options.filter, &launch->report.findings,
                      (FindingKey){.code = code, .severity = severity, .variant = variant},
                      (Origin){-1, -1, 0}, severity == SEVERITY_ERROR);
}

static cv_status refuse(cv_launch *launch, const Fault *fault, cv_site site) {
    bool no_memory = fault_is_no_memory(fault);
    Finding *finding = add_own_finding(launch, no_memory ? CODE_LIMIT : fault->code, SEVERITY_ERROR,
                                       (int)launch->report.findings.list.count);
    if (finding) {
        text_add(&finding->message, "%s", no_memory ? NO_MEMORY : text_string(&fault->message));
        text_add(&finding->hint, "%s", text_string(&fault->hint));
        if (site.file) finding_add_site(finding, site, "", CV_PIPE_S, "%s", "");
    }
    findings_publish(&launch->report.findings);
    return status_of_fault(fault);
}

static void choose_observers(MachineConfig *config) {
    const Architecture *architecture = config->platform.architecture;
    const struct {
        const Observer *observer;
        Code code;
        bool applies;
    } checks[] = {
        {&check_alignment, CODE_MISALIGNED, true},
        {&check_bounds, CODE_OUT_OF_BOUNDS, true},
        {&check_sharing, CODE_OUT_OF_BOUNDS, true},
        {&check_flags, CODE_FLAG_MISUSE, true},
        {&check_races, CODE_RACE, true},
        {&check_signal_order, CODE_RACE, true},
        {&check_register_races, CODE_RACE, architecture->has_registers},
        {&check_placement, CODE_INVALID_ARGUMENT,
         architecture->sides_share_memory && config->cores >= CV_MIX},
        {&check_undefined, CODE_UNINITIALISED, true},
        {&check_layout, CODE_LAYOUT, true},
        {&check_scalar_cache, CODE_SCALAR_CACHE, true},
        {&check_leftover, CODE_LEFTOVER_STATE, true},
        {&check_small_shape, CODE_SMALL_SHAPE, true},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i].applies &&
            !filter_hides(config->filter, &(FindingKey){.code = checks[i].code}))
            config->observers[config->observer_count++] = checks[i].observer;
}

static bool checks_races(const Options *options) {
    return !options->skips_arithmetic &&
           !filter_hides(&options->filter, &(FindingKey){.code = CODE_RACE});
}

static bool follows_tags(const Options *options) {
    return !options->skips_arithmetic &&
           !filter_hides(&options->filter, &(FindingKey){.code = CODE_UNINITIALISED});
}

static bool wants_timeline(const Options *options) {
    return options_show_profile(options) || options->paths[DOCUMENT_TRACE] ||
           options->paths[DOCUMENT_HTML];
}

static const char *caveat_of(const Report *report) {
    if (report->skipped_arithmetic) return "no values were computed, and no checks were run";
    if (findings_first_error(&report->findings))
        return "the launch has errors, and mending them may make it slower";
    return report->unchecked ? "no checks were run" : "";
}

static void estimate(cv_launch *launch) {
    Timeline *timeline = launch->timeline;
    Findings *findings = &launch->report.findings;
    bool has_errors = findings_first_error(findings);
    timeline->is_race_free = checks_races(&launch->options) && !has_errors;
    findings->out_of_memory |=
        timeline->out_of_memory || (timeline->is_whole && !timeline_replay(timeline));
    if (timeline->is_whole && !findings->out_of_memory)
        findings->out_of_memory = !timeline_summarise(timeline, &launch->report.profile);
    launch->report.profile.caveat = caveat_of(&launch->report);
    if (timeline->is_whole || has_errors) return;
    Finding *finding = add_own_finding(
        launch, CODE_LIMIT,
        options_show_profile(&launch->options) ? SEVERITY_ERROR : SEVERITY_WARNING, -3);
    if (!finding) return;
    if (!timeline_is_too_long(timeline))
        return text_add(&finding->message, "the cycle model cannot order this launch's steps");
    text_add(&finding->message,
             "the launch has more than the %d steps and transfers that a profile can hold",
             MOST_NODES);
    text_add(&finding->hint, "profile a smaller shape");
}

static cv_status run(cv_launch *launch, Entry *entry, const void *context, cv_cores cores,
                     int64_t blocks) {
    const Options *options = &launch->options;
    Findings *findings = &launch->report.findings;
    launch_prepare_tensors(launch);
    TensorTable *table = launch->table;
    MachineConfig config = {
        .platform = {options->chip, options->chip->architecture, options->compute, launch->serial,
                     table ? table->items : launch->tensors.items,
                     table ? table->capacity : (int32_t)launch->tensors.count, table,
                     options->fill},
        .sources = launch->sources,
        .access_log = launch->access_log,
        .cores = cores,
        .blocks = blocks,
        .live_blocks = cv_launch_max_blocks(launch, cores),
        .threads = options->threads ? options->threads : usable_cpus(),
        .keep_going = options->keep_going,
        .on_device = launch->on_device,
        .is_pure = launch->on_device || launch->is_traced,
        .pauses = options->pauses,
        .skips_arithmetic = options->skips_arithmetic,
        .limit_seconds = options->limit_seconds,
        .stuck = launch_tell_stuck,
        .launch = launch,
        .cancel_reason = &launch->cancel_reason,
        .policy = options->policy,
        .filter = &options->filter,
        .cancelled = &launch->cancelled,
        .entry = entry,
        .context = context,
    };
    config.policy.in_order |= config.platform.architecture->ordered_pipes;
    config.can_replay = config.is_pure && follows_tags(options);
    config.follows_polls = (checks_races(options) || wants_timeline(options)) &&
                           blocks <= config.live_blocks && (blocks > 1 || cores >= CV_MIX);
    launch_offer_progress(launch, &config);
    if (!options->skips_arithmetic) choose_observers(&config);
    if (wants_timeline(options)) {
        config.observers[config.observer_count++] = &timeline_recorder;
        config.timeline = launch->timeline = timeline_new(&config);
        findings->out_of_memory = !config.timeline;
    }
    Finding *surplus = cores >= CV_MIX && blocks > config.live_blocks
                           ? add_own_finding(launch, CODE_INVALID_ARGUMENT, SEVERITY_WARNING, -1)
                           : NULL;
    if (surplus) {
        text_add(&surplus->message,
                 "the vendor's manual allows a mixed launch at most the chip's %lld blocks, and "
                 "this has %lld",
                 (long long)config.live_blocks, (long long)blocks);
        text_add(&surplus->hint, "launch no more blocks than that, and loop over the work in each");
    }
    if (!findings->out_of_memory) machine_run(&config, findings);
    if (!follows_tags(options)) launch_define_tensors(&config.platform);
    Finding *cut = launch->cancelled && !findings_first_error(findings)
                       ? add_own_finding(launch, CODE_LIMIT, SEVERITY_ERROR, -1)
                       : NULL;
    if (cut) text_add(&cut->message, "the launch was %s before it ended", launch->cancel_reason);
    if (launch->timeline) estimate(launch);
    findings_publish(findings);
    if (options->pauses && findings->list.count && !report_has_paused())
        report_pause(findings->list.items);
    if (findings->out_of_memory) {
        Fault fault = {0};
        fault_no_memory(&fault);
        return refuse(launch, &fault, (cv_site){0});
    }
    return status_of_findings(findings);
}

static cv_status deliver(cv_launch *launch) {
    Fault fault = {0};
    if (!deliver_files(&launch->report, launch->timeline, launch->status, &launch->options, &fault))
        launch->status = refuse(launch, &fault, (cv_site){0});
    timeline_free(launch->timeline);
    launch->timeline = NULL;
    if (launch->options.print && !launch->is_printed_later)
        deliver_text(&launch->report, &launch->options);
    fault_free(&fault);
    return launch->status;
}

void launch_deliver_findings(cv_launch *launch, Findings *findings) {
    Findings *own = &launch->report.findings;
    filter_apply(&launch->options.filter, findings);
    if (!findings->list.count) return;
    gather_beginning();
    findings_merge(own, findings);
    findings_publish(own);
    if (launch->options.pauses) report_pause(own->list.items);
    launch->report.chip = launch->options.chip->name;
    launch->status = status_of_findings(own);
    deliver(launch);
}

cv_status launch_run(cv_launch *launch, Entry *entry, const void *context, cv_cores cores,
                     int64_t blocks) {
    if (!launch || launch->running) return CV_BAD_ARGUMENT;
    gather_beginning();
    findings_free(&launch->report.findings);
    profile_free(&launch->report.profile);
    launch->report.chip = launch->options.chip->name;
    launch->report.blocks = blocks;
    launch->report.has_run = false;
    launch->report.skipped_arithmetic = launch->options.skips_arithmetic;
    launch->report.unchecked = launch->options.skips_arithmetic || !launch->options.filter.checks;
    Fault fault = {0};
    if (!check_run(launch, entry, cores, blocks, &fault) || launch->broken) {
        launch->status =
            refuse(launch, launch->broken ? &launch->fault : &fault, launch->fault_site);
    } else {
        launch->running = true;
        launch->status = run(launch, entry, context, cores, blocks);
        launch->running = false;
        launch->report.has_run = !launch->cancelled;
    }
    fault_free(&fault);
    return deliver(launch);
}

cv_status cv_launch_run(cv_launch *launch, cv_kernel *kernel, const void *args, cv_cores cores,
                        int64_t blocks) {
    return launch_run(launch, kernel ? kernel_entry : NULL, &(KernelCall){kernel, args}, cores,
                      blocks);
}

void launch_cancel(cv_launch *launch, const char *reason) {
    if (launch->cancelled) return;
    launch->cancel_reason = reason;
    launch->cancelled = true;
}

/* ---- Reading ---- */

const cv_finding *cv_launch_finding(const cv_launch *launch, size_t index) {
    return launch && index < launch->report.findings.list.count
               ? &launch->report.findings.list.items[index].public
               : NULL;
}

const cv_finding_site *cv_finding_site_at(const cv_finding *finding, size_t index) {
    const Finding *whole = (const Finding *)finding;
    return whole && index < whole->sites.count ? &whole->sites.items[index].public : NULL;
}

double cv_launch_microseconds(const cv_launch *launch) {
    const Profile *profile = launch ? &launch->report.profile : NULL;
    return profile && profile->cycles ? profile->cycles / profile->megahertz : 0;
}

const char *cv_launch_error(const cv_launch *launch) {
    if (!launch) return "the launch is NULL";
    if (launch->broken)
        return fault_is_no_memory(&launch->fault) ? NO_MEMORY : text_string(&launch->fault.message);
    if (launch->status == CV_NO_MEMORY) return NO_MEMORY;
    const Finding *first = findings_first_error(&launch->report.findings);
    return first ? first->public.message : "";
}

const char *cv_launch_text(cv_launch *launch) {
    if (!launch) return "";
    text_clear(&launch->text);
    report_text(&launch->text, &launch->report, (Style){.most = (size_t)launch->options.shown});
    if (options_show_profile(&launch->options)) report_profile_text(&launch->text, &launch->report);
    return launch->text.failed ? NO_MEMORY "\n" : text_string(&launch->text);
}

const char *cv_launch_json(cv_launch *launch) {
    if (!launch) return "";
    text_clear(&launch->text);
    text_add(&launch->text, JSON_OPENING);
    report_json(&launch->text, &launch->report);
    text_add(&launch->text, JSON_CLOSING);
    return launch->text.failed ? "" : text_string(&launch->text);
}
