/* Private: streams, events, copies and graphs, for libascendcl and other runtimes over the device.
 *
 * Work runs before the call that gives it returns. It still counts as queued until the host has
 * waited for it, and what races with it is a finding, which these functions deliver themselves.
 * They may be called from any thread, but not from a kernel.
 */
#ifndef CUBEVEC_STREAMS_H
#define CUBEVEC_STREAMS_H

#include <cubevec/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cv_stream_ cv_stream_;
typedef struct cv_stream_event_ cv_stream_event_;
typedef struct cv_graph_ cv_graph_;

/* The program's own call. Both strings must outlast its work. */
typedef struct cv_host_call_ {
    const char *name;
    cv_site site;
} cv_host_call_;

/* ---- Refusals ---- */

typedef enum cv_refusal_ {
    CV_GRANTED_,
    CV_OUT_OF_MEMORY_,
    CV_STREAM_CAPTURED_,
    CV_EVENT_CAPTURED_,
    CV_GRAPH_CAPTURED_,
    CV_NOT_CAPTURED_,
    CV_DEFAULT_STREAM_,
    CV_BLOCKS_CAPTURE_,
    CV_PAGEABLE_BLOCKS_CAPTURE_,
    CV_NOT_PINNED_,
    CV_OUTSIDE_EVENT_,
    CV_OTHER_CAPTURE_,
    CV_OTHER_STREAM_,
    CV_OTHER_THREAD_,
    CV_UNJOINED_,
    CV_INVALIDATED_,
    CV_GRAPH_LACKS_MEMORY_,
    CV_REFUSALS_
} cv_refusal_;

typedef struct cv_reason_ {
    const char *message, *hint;
} cv_reason_;

CV_API cv_reason_ cv_refusal_reason_(cv_refusal_ refusal);

typedef enum cv_blame_ { CV_DOUBTFUL_CALL_, CV_WRONG_CALL_, CV_UNSUPPORTED_CALL_ } cv_blame_;
/* Makes a finding of a call: a warning, an error, or one with the code "unsupported". */
CV_API void cv_blame_call_(cv_host_call_ call, cv_blame_ blame, cv_reason_ reason);

/* ---- Streams and events ---- */

/* NULL if there is no memory. */
CV_API cv_stream_ *cv_stream_new_(const void *context, bool is_default);
/* It does not wait, and a capture that the stream is in fails. */
CV_API void cv_stream_end_(cv_stream_ *stream);
/* Whether it takes work from this thread. */
CV_API cv_refusal_ cv_stream_check_(const cv_stream_ *stream);

/* Says which stream a launch's handle stands for. It gives NULL for a launch that the host waits
 * for at once, as all do until this is called, and false for one that it has refused. It may
 * give the call a line. */
typedef bool cv_stream_finder_(cv_host_call_ *call, const void *handle, cv_stream_ **stream);
CV_API void cv_find_streams_with_(cv_stream_finder_ *finder);

/* The first kernel that could not run or that a fault stopped. It is told once. */
typedef struct cv_kernel_failure_ {
    bool has_failed, is_timeout, is_vector_only;
    char message[512];
} cv_kernel_failure_;

/* The host waits. `failure` may be NULL. */
CV_API cv_refusal_ cv_await_stream_(cv_host_call_ call, cv_stream_ *stream,
                                    cv_kernel_failure_ *failure);
CV_API cv_refusal_ cv_await_context_(cv_host_call_ call, const void *context,
                                     cv_kernel_failure_ *failure);
CV_API cv_refusal_ cv_await_event_(cv_host_call_ call, cv_stream_event_ *event,
                                   cv_kernel_failure_ *failure);

CV_API cv_stream_event_ *cv_stream_event_new_(void);
CV_API void cv_stream_event_free_(cv_stream_event_ *event);
CV_API cv_refusal_ cv_stream_record_(cv_stream_ *stream, cv_stream_event_ *event);
/* For the event's latest record, if it has one. */
CV_API cv_refusal_ cv_stream_wait_(cv_stream_ *stream, cv_stream_event_ *event);
/* Whether the host has waited for its latest record. */
CV_API bool cv_stream_event_is_awaited_(const cv_stream_event_ *event);

/* ---- Memory ---- */

/* Like cv_device_alloc, but only kernels and cv_transfer_ may use it. */
CV_API void *cv_device_alloc_apart_(size_t bytes);
/* Host memory that a stream can copy without the host. NULL if there is none. */
CV_API void *cv_pinned_alloc_(size_t bytes);
CV_API bool cv_pinned_find_(const void *address, void **start, size_t *bytes);
/* Frees either kind, and does not wait. False unless this is the start of an allocation. */
CV_API bool cv_free_now_(cv_host_call_ call, void *start);
/* Whether it is in one of the latest allocations that were freed. */
CV_API bool cv_was_freed_(const void *address);

/* A copy of `rows` runs of `bytes`, or with no `from` a fill. Neither may be empty, and each range
 * must lie within one allocation or in the host's other memory. */
typedef struct cv_transfer_fields_ {
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch_bytes, from_pitch_bytes;
    uint8_t value;
} cv_transfer_fields_;

/* With no stream it is made at once. With host memory that is not pinned, the host waits for it. */
CV_API cv_refusal_ cv_transfer_(cv_host_call_ call, cv_stream_ *stream,
                                const cv_transfer_fields_ *fields);

/* ---- Graphs ---- */

/* Which threads may not wait for a transfer: all, the capture's own, or none. */
typedef enum cv_capture_mode_ {
    CV_CAPTURE_GLOBAL_,
    CV_CAPTURE_THREAD_LOCAL_,
    CV_CAPTURE_RELAXED_
} cv_capture_mode_;

/* Until the end, work for the stream goes into the graph and does not run. `handle` is the caller's
 * name for the graph. */
CV_API cv_refusal_ cv_capture_begin_(cv_stream_ *stream, cv_capture_mode_ mode, void *handle,
                                     cv_graph_ **graph);
/* CV_UNJOINED_ and CV_INVALIDATED_ also end the capture, with a graph that cannot run. */
CV_API cv_refusal_ cv_capture_end_(cv_stream_ *stream);
/* The handle of the graph that the stream's work goes into, or NULL. */
CV_API void *cv_capture_of_(const cv_stream_ *stream, bool *is_invalidated);
/* Sets this thread's own mode, and gives the one before. */
CV_API cv_capture_mode_ cv_capture_exchange_mode_(cv_capture_mode_ mode);

CV_API cv_refusal_ cv_graph_run_(cv_host_call_ call, cv_graph_ *graph, cv_stream_ *stream);
/* The host waits for its latest run. */
CV_API cv_refusal_ cv_await_graph_(cv_host_call_ call, const cv_graph_ *graph);
CV_API void cv_graph_free_(cv_graph_ *graph);

#ifdef __cplusplus
}
#endif
#endif
