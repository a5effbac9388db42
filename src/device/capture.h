/* Puts the work of streams into a graph, and refuses what a capture forbids. Such a refusal also
 * invalidates the capture. */
#ifndef DEVICE_CAPTURE_H
#define DEVICE_CAPTURE_H

#include "device/graph.h"

cv_refusal_ capture_begin(cv_stream_ *stream, cv_capture_mode_ mode, void *handle,
                          cv_graph_ **made);
cv_refusal_ capture_end(cv_stream_ *stream);
/* Ends it with a graph that cannot run, if it has not ended. */
void capture_abandon(cv_graph_ *graph);
cv_capture_mode_ capture_exchange_mode(cv_capture_mode_ mode);
/* Whether this thread has begun a capture that has not ended. */
bool capture_is_own_open(void);

/* Before anything is given to the stream. */
cv_refusal_ capture_check_stream(const cv_stream_ *stream);
/* Before a transfer that the host waits for. */
bool capture_allows_blocking(void);
/* Before the host waits. */
cv_refusal_ capture_check_awaited_stream(const cv_stream_ *stream);
cv_refusal_ capture_check_awaited_event(const cv_stream_event_ *event);
/* Gives its second argument. */
cv_refusal_ capture_refuse(cv_graph_ *graph, cv_refusal_ refusal);

/* The stream must be captured. Takes over `fields`, which may be NULL for want of memory. */
cv_refusal_ capture_task(cv_stream_ *stream, const Cause *cause, TaskRunner *run, void *fields);
/* The task that was just captured uses the allocation at this address, if there is one. */
cv_refusal_ capture_need(cv_stream_ *stream, const void *address);
/* It is a copy that reads these pinned bytes. */
cv_refusal_ capture_source(const HostCall *call, cv_stream_ *stream, const Footprint *bytes);

/* These two serve any stream, captured or not. */
cv_refusal_ stream_record(cv_stream_ *stream, cv_stream_event_ *event);
cv_refusal_ stream_wait(cv_stream_ *stream, const cv_stream_event_ *event);

#endif
