/* streams.h: streams, events and graphs, each under the device's lock. */
#include "api/device.h"
#include "device/capture.h"

/* The call may make no finding. */
#define RETURN_LOCKED(result)                                                                      \
    device_lock();                                                                                 \
    __auto_type value = (result);                                                                  \
    device_unlock();                                                                               \
    return value

cv_stream_ *cv_stream_new_(const void *context, bool is_default) {
    RETURN_LOCKED(stream_new(context, is_default));
}

void cv_stream_end_(cv_stream_ *stream) {
    device_lock();
    capture_abandon(stream->capture);
    stream->has_ended = true;
    device_unlock();
}

cv_refusal_ cv_stream_check_(const cv_stream_ *stream) {
    RETURN_LOCKED(capture_check_stream(stream));
}

/* ---- The host's waits ---- */

/* Work from before a capture is waited for even so, which spares a later free a second finding. */
static cv_refusal_ await_stream(const HostCall *call, cv_stream_ *stream,
                                cv_kernel_failure_ *failure) {
    host_await(call, &stream->known);
    stream_take_failure(stream, UINT32_MAX, stream->capture ? NULL : failure);
    return capture_check_awaited_stream(stream);
}

/* The manual forbids every wait in a capture, but gives a reason only for captured work. */
static cv_refusal_ end_wait(DeviceCall *call, cv_refusal_ refusal) {
    bool is_doubtful = !refusal && capture_is_own_open();
    refusal = device_call_end(call, refusal);
    if (is_doubtful)
        cv_blame_call_((cv_host_call_){call->host.cause.name, call->host.cause.site},
                       CV_DOUBTFUL_CALL_,
                       (cv_reason_){"the manual allows no wait or query during a capture",
                                    cv_refusal_reason_(CV_STREAM_CAPTURED_).hint});
    return refusal;
}

cv_refusal_ cv_await_stream_(cv_host_call_ given, cv_stream_ *stream, cv_kernel_failure_ *failure) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, given);
    return end_wait(&call, await_stream(&call.host, stream, failure));
}

cv_refusal_ cv_await_context_(cv_host_call_ given, const void *context,
                              cv_kernel_failure_ *failure) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, given);
    cv_refusal_ refusal = CV_GRANTED_;
    for (size_t lane = 0; lane < stream_count(); lane++) {
        if (stream_at(lane)->context != context) continue;
        cv_refusal_ own = await_stream(&call.host, stream_at(lane), failure);
        if (own) refusal = own;
    }
    return end_wait(&call, refusal);
}

cv_refusal_ cv_await_event_(cv_host_call_ given, cv_stream_event_ *event,
                            cv_kernel_failure_ *failure) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, given);
    cv_refusal_ refusal = capture_check_awaited_event(event);
    if (!refusal) host_await(&call.host, &event->known);
    for (size_t lane = 0; !refusal && lane < event->known.count; lane++)
        stream_take_failure(stream_at(lane), event->known.items[lane], failure);
    return end_wait(&call, refusal);
}

/* ---- Events ---- */

cv_stream_event_ *cv_stream_event_new_(void) { return calloc(1, sizeof(cv_stream_event_)); }

void cv_stream_event_free_(cv_stream_event_ *event) {
    VEC_FREE(&event->known);
    free(event);
}

cv_refusal_ cv_stream_record_(cv_stream_ *stream, cv_stream_event_ *event) {
    RETURN_LOCKED(stream_record(stream, event));
}

cv_refusal_ cv_stream_wait_(cv_stream_ *stream, cv_stream_event_ *event) {
    RETURN_LOCKED(stream_wait(stream, event));
}

bool cv_stream_event_is_awaited_(const cv_stream_event_ *event) {
    RETURN_LOCKED(!event->capture && host_has_awaited(&event->known));
}

/* ---- Graphs ---- */

cv_refusal_ cv_capture_begin_(cv_stream_ *stream, cv_capture_mode_ mode, void *handle,
                              cv_graph_ **graph) {
    RETURN_LOCKED(capture_begin(stream, mode, handle, graph));
}

cv_refusal_ cv_capture_end_(cv_stream_ *stream) { RETURN_LOCKED(capture_end(stream)); }

void *cv_capture_of_(const cv_stream_ *stream, bool *is_invalidated) {
    device_lock();
    void *handle = stream->capture ? stream->capture->handle : NULL;
    if (is_invalidated) *is_invalidated = stream->capture && stream->capture->is_invalidated;
    device_unlock();
    return handle;
}

cv_capture_mode_ cv_capture_exchange_mode_(cv_capture_mode_ mode) {
    return capture_exchange_mode(mode);
}

cv_refusal_ cv_graph_run_(cv_host_call_ given, cv_graph_ *graph, cv_stream_ *stream) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, given);
    cv_refusal_ refusal = capture_check_stream(stream);
    if (!refusal) refusal = capture_check_awaited_stream(stream);
    return device_call_end(&call, refusal ? refusal : graph_run(&call.host, graph, stream));
}

cv_refusal_ cv_await_graph_(cv_host_call_ given, const cv_graph_ *graph) {
    DeviceCall call;
    device_call_begin(&call, TASK_HOST_CODE, given);
    host_await(&call.host, &graph->last_run);
    return device_call_end(&call, graph->is_captured ? CV_GRAPH_CAPTURED_ : CV_GRANTED_);
}

void cv_graph_free_(cv_graph_ *graph) {
    device_lock();
    capture_abandon(graph);
    graph_free(graph);
    device_unlock();
}
