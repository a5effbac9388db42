/* device.h: a launch as a task, which goes to a stream, into a graph, or is waited for at once. */
#include "api/device.h"
#include "base/math.h"
#include "device/capture.h"
#include "device/task_race.h"

static cv_stream_finder_ *_Atomic finder;

void cv_find_streams_with_(cv_stream_finder_ *given) { finder = given; }

static cv_status run_task(const HostCall *call, cv_stream_ *stream, const cv_device_launch *given) {
    AccessLog log = {0};
    bool logs = stream || stream_has_rivals(NULL);
    if (logs && !access_log_init(&log, min64(max64(given->blocks, 1), MOST_BLOCKS)))
        call->findings->out_of_memory = true;
    for (size_t i = 0; i < given->parameter_count; i++)
        task_will_reach(call, stream, given->parameters[i].address);
    cv_kernel_failure_ failure = {0};
    cv_status status = device_run_now(given, log.blocks ? &log : NULL, &failure);
    task_check(call, stream, &log, false);
    if (stream) task_queue(call, stream, &log);
    if (stream && failure.has_failed) stream_fail(stream, &failure);
    access_log_free(&log);
    return status;
}

/* ---- In a graph ---- */

enum { ARGS_ALIGNMENT = 64 };

typedef struct KeptLaunch {
    cv_device_launch given;
    cv_parameter parameters[]; /* and then the arguments */
} KeptLaunch;

static KeptLaunch *keep(const cv_device_launch *given) {
    size_t parameter_bytes = given->parameter_count * sizeof(cv_parameter);
    KeptLaunch *kept = malloc(sizeof *kept + parameter_bytes + given->args_bytes);
    if (!kept) return NULL;
    kept->given = *given;
    kept->given.parameters = memcpy(kept->parameters, given->parameters, parameter_bytes);
    kept->given.args =
        memcpy(kept->parameters + given->parameter_count, given->args, given->args_bytes);
    return kept;
}

/* The one part of the host's memory that a kernel may read is its caller's stack. */
static void replay(const HostCall *call, cv_stream_ *stream, const void *fields) {
    cv_device_launch given = ((const KeptLaunch *)fields)->given;
    _Alignas(ARGS_ALIGNMENT) uint8_t args[given.args_bytes];
    given.args = memcpy(args, given.args, given.args_bytes);
    run_task(call, stream, &given);
}

static cv_refusal_ capture(const HostCall *call, cv_stream_ *stream,
                           const cv_device_launch *given) {
    cv_refusal_ refusal = capture_task(stream, &call->cause, replay, keep(given));
    for (size_t i = 0; i < given->parameter_count && !refusal; i++)
        refusal = capture_need(stream, given->parameters[i].address);
    return refusal;
}

cv_status cv_device_run(const cv_device_launch *given) {
    if (!given || !given->name || device_is_lent() || current_core())
        return device_run_now(given, NULL, NULL);
    cv_host_call_ caller = {given->name, given->call_site};
    cv_stream_finder_ *find = given->args_bytes ? finder : NULL;
    cv_stream_ *stream = NULL;
    if (find && !find(&caller, given->stream, &stream)) return CV_BAD_ARGUMENT;
    DeviceCall call;
    device_call_begin(&call, TASK_LAUNCH, caller);
    cv_status status = CV_OK;
    cv_refusal_ refusal = stream ? capture_check_stream(stream) : CV_GRANTED_;
    if (!refusal && stream && stream->capture)
        refusal = capture(&call.host, stream, given);
    else if (!refusal)
        status = run_task(&call.host, stream, given);
    if (!device_call_end(&call, refusal)) return status;
    cv_blame_call_(caller, CV_WRONG_CALL_, cv_refusal_reason_(refusal));
    return CV_BAD_ARGUMENT;
}
