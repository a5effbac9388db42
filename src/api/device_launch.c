/* device.h: the device's chip, and launches over its memory. */
#include "api/device.h"

#include "api/deliver.h"
#include "base/fiber.h"
#include "base/math.h"
#include "machine/clock.h"

#include <stdio.h>

static _Atomic(const Chip *) preferred;

bool cv_device_prefer_chip(const char *name) {
    const Chip *chip = name ? chip_named(name) : NULL;
    if (chip) preferred = chip;
    return chip;
}

const char *cv_device_chip(void) {
    Options options;
    device_options(&options);
    const Chip *chip = options.names_chip || !preferred ? options.chip : preferred;
    options_free(&options);
    return chip->name;
}

void **cv_configuration_(void) {
    static _Thread_local void *configuration;
    return &configuration;
}

/* ---- Launching ---- */

DeviceCore *device_core(void) {
    Core *core = current_core();
    return core && runtime_of(core) ? runtime_of(core)->device : NULL;
}

/* A wrong guess of a mixed launch would double the vector cores without a word. */
static void check_inference(Core *core, const cv_device_launch *given) {
    const CoreIdentity *identity = core_identity(core);
    if (!given->cores_inferred || !identity->mixed || identity->side != SIDE_CUBE ||
        identity->block || core_has_worked(core))
        return;
    fault_set(core_fault(core), CODE_INVALID_ARGUMENT,
              "the kernel names cube work, so it runs with two vector cores in each block; but the "
              "cube did nothing");
    fault_hint(core_fault(core), "state its cores, with __vector__ or __mix__(1, 2)");
    core_warn(core, given->site);
}

static void device_kernel(const void *context) {
    const DeviceRun *run = context;
    Core *core = current_core();
    const CoreIdentity *identity = core_identity(core);
    int64_t index = identity->side == SIDE_CUBE ? 0 : 1 + identity->sub_block;
    DeviceCore device;
    memset(&device, 0, offsetof(DeviceCore, arrays));
    device.run = run;
    device.printed = &run->printed[identity->block * GROUP_CORES + index];
    runtime_of(core)->device = &device;
    whole_memory(runtime_of(core), CV_UB); /* a vector function cannot make a buffer */
    runtime_of(core)->apart = run->given.args_bytes ? &run->given : NULL;
    runtime_of(core)->arguments =
        run->given.args_bytes ? (HostRange){(uintptr_t)run->given.args, run->given.args_bytes}
                              : (HostRange){(uintptr_t)run, FIBER_CLEARANCE_BYTES};
    core_begin_step(core, run->given.site);
    run->given.kernel(run->given.args);
    core_begin_step(core, core_last_site(core));
    check_inference(core, &run->given);
    runtime_of(core)->device = NULL;
}

bool device_choose_chip(cv_launch *launch, const char *compiled_for, Fault *fault) {
    Options *options = &launch->options;
    const Chip *chip = chip_named(compiled_for ? compiled_for : cv_device_chip());
    if (!chip) return options_set(options, "chip", compiled_for, fault);
    if (!options->names_chip) options->chip = chip;
    if (options->chip->architecture == chip->architecture) return true;
    fault_set(fault, CODE_INVALID_ARGUMENT, "the kernel was compiled for %s, and %s is a %s",
              chip->architecture->name, options->chip->name, options->chip->architecture->name);
    return fault_hint(fault, "leave out --chip, or compile with --npu-arch=%s",
                      options->chip->architecture->name);
}

static void name_tensors(DeviceRun *run) {
    for (size_t i = run->given.parameter_count; i--;) {
        const cv_parameter *parameter = &run->given.parameters[i];
        Buffer *tensor = parameter->name ? device_tensors_name(&run->tensors, parameter->address,
                                                               parameter->name)
                                         : NULL;
        if (!tensor) continue;
        tensor->is_workspace |=
            strcasestr(parameter->name, "workspace") || parameter->address == run->given.workspace;
    }
}

static bool reach_device(cv_launch *launch, DeviceRun *run) {
    if (!device_tensors_begin(&run->tensors, launch->serial, launch->tensors.items,
                              launch->tensors.count))
        return false;
    launch->table = &run->tensors.table;
    device_release_sources();
    launch->sources = device_sources();
    if (launch->access_log) launch->access_log->own_tensors = (int32_t)launch->tensors.count;
    name_tensors(run);
    return true;
}

static bool prepare(cv_launch *launch, DeviceRun *run, Fault *fault) {
    const cv_device_launch *given = &run->given;
    if (!device_choose_chip(launch, given->chip, fault) ||
        (given->no_auto_sync && !options_set(&launch->options, "auto-sync", "off", fault)))
        return false;
    launch->on_device = true;
    run->system_workspace = cv_workspace(launch, "the system workspace", CV_UINT8, 1, BLOCK_BYTES);
    size_t cores = (size_t)min64(max64(given->blocks, 1), MOST_BLOCKS) * GROUP_CORES;
    run->printed = calloc(cores, sizeof(Text));
    return (run->printed && (run->is_lent || current_core() || reach_device(launch, run))) ||
           fault_no_memory(fault);
}

/* The fault that stopped the lowest block, or NULL. */
static const Finding *first_stop(const cv_launch *launch) {
    const Findings *findings = &launch->report.findings;
    for (size_t i = 0; i < findings->list.count; i++)
        if (findings->list.items[i].stops) return &findings->list.items[i];
    return NULL;
}

/* How far the blocks above a stopped one came depends on the threads, so they show nothing. */
static void write_printed(const cv_launch *launch, DeviceRun *run) {
    const Finding *stop = launch->options.keep_going ? NULL : first_stop(launch);
    int64_t cores = min64(run->given.blocks, MOST_BLOCKS) * GROUP_CORES;
    for (int64_t i = 0; run->printed && i < cores; i++) {
        if (run->printed[i].length && (!stop || i / GROUP_CORES <= stop->origin.block))
            fwrite(run->printed[i].chars, 1, run->printed[i].length, stdout);
        text_free(&run->printed[i]);
    }
    free(run->printed);
}

static void note_failure(const DeviceRun *run, const char *message, bool is_timeout) {
    if (!run->failure) return;
    *run->failure = (cv_kernel_failure_){true, is_timeout, run->given.cores == CV_VECTOR, ""};
    snprintf(run->failure->message, sizeof run->failure->message, "%s: %s", run->given.name,
             message);
}

/* On a card these would hang until the runtime's time limit. */
static bool is_hang(const Finding *stop) {
    return stop->key.code == CODE_DEADLOCK || stop->key.code == CODE_LIMIT;
}

static cv_status finish(cv_launch *launch, DeviceRun *run) {
    launch->is_printed_later = true; /* after what the kernel has printed */
    cv_status status = cv_launch_run(launch, run->given.kernel ? device_kernel : NULL, run,
                                     run->given.cores, run->given.blocks);
    launch->is_printed_later = false;
    write_printed(launch, run);
    if (launch->options.print) deliver_text(&launch->report, &launch->options);
    const Finding *stop = first_stop(launch);
    if (run->is_lent) return fflush(stdout), status;
    device_note_errors(launch);
    if (stop) note_failure(run, stop->public.message, is_hang(stop));
    cv_launch_free(launch);
    return status;
}

static _Thread_local cv_launch *lent;

void device_lend(cv_launch *launch) { lent = launch; }
bool device_is_lent(void) { return lent; }

cv_status device_run_now(const cv_device_launch *given, AccessLog *log,
                         cv_kernel_failure_ *failure) {
    DeviceRun run = {given ? *given : (cv_device_launch){.name = ""}, .is_lent = lent,
                     .failure = failure};
    Fault fault = {0};
    cv_launch *launch = lent ? lent : cv_launch_new_printing(run.given.name);
    lent = NULL;
    device_catch_crashes();
    if (!launch) return note_failure(&run, "the host ran out of memory", false), CV_NO_MEMORY;
    launch->access_log = log;
    launch->fault_site = run.given.call_site;
    bool locks = !run.is_lent && !current_core(); /* a kernel's launch is refused */
    if (locks) device_lock();
    if (!prepare(launch, &run, &fault)) launch_break(launch, &fault);
    cv_status status = finish(launch, &run);
    device_tensors_end(&run.tensors);
    if (locks) device_unlock();
    return status;
}

void cv_device_refuse_(cv_site site, const char *kernel, const char *message) {
    cv_launch *launch = cv_launch_new_printing(kernel);
    if (!launch) return;
    Fault fault = {0};
    fault_set(&fault, CODE_INVALID_ARGUMENT, "%s", message);
    launch_break(launch, &fault);
    launch->fault_site = site;
    finish(launch, &(DeviceRun){0});
}
