/* streams.h: why a call is refused, and what to do about it. */
#include "base/vec.h"

#include <cubevec/streams.h>

static const cv_reason_ reasons[] = {
    [CV_GRANTED_] = {"", ""},
    [CV_OUT_OF_MEMORY_] = {"the host ran out of memory", "run a smaller shape"},
    [CV_STREAM_CAPTURED_] =
        {"a stream that it concerns is being captured",
         "make the call before aclmdlRICaptureBegin or after aclmdlRICaptureEnd"},
    [CV_EVENT_CAPTURED_] =
        {"the event's latest record is in a graph, and only that graph can wait for it",
         "record an event after aclmdlRIExecuteAsync, and wait for that"},
    [CV_GRAPH_CAPTURED_] = {"the graph is still being captured", "call aclmdlRICaptureEnd first"},
    [CV_NOT_CAPTURED_] = {"the stream is not being captured",
                          "give it the stream that aclmdlRICaptureBegin was given"},
    [CV_DEFAULT_STREAM_] = {"a capture cannot use the default stream, nor can its thread meanwhile",
                            "give the call a stream from aclrtCreateStream"},
    [CV_BLOCKS_CAPTURE_] =
        {"the host would wait for this transfer, which the capture's mode forbids",
         "make it before the capture, or choose ACL_MODEL_RI_CAPTURE_MODE_RELAXED"},
    [CV_PAGEABLE_BLOCKS_CAPTURE_] =
        {"the host waits for a transfer of memory that is not pinned, which the capture's mode "
         "forbids",
         "take the buffer from aclrtMallocHost, or choose ACL_MODEL_RI_CAPTURE_MODE_RELAXED"},
    [CV_NOT_PINNED_] = {"a captured transfer needs pinned host memory",
                        "take the buffer from aclrtMallocHost, and keep it as long as the graph"},
    [CV_OUTSIDE_EVENT_] =
        {"a captured stream waits for an event that was not recorded in the capture",
         "record the event in the capture, or wait for it before the graph runs"},
    [CV_OTHER_CAPTURE_] = {"the event was recorded in another capture",
                           "begin one capture, and let the other stream join it by this wait"},
    [CV_OTHER_STREAM_] = {"the stream has only joined the capture",
                          "give it the stream that aclmdlRICaptureBegin was given"},
    [CV_OTHER_THREAD_] = {"another thread began the capture",
                          "end it on that thread, or choose ACL_MODEL_RI_CAPTURE_MODE_RELAXED"},
    [CV_UNJOINED_] =
        {"a stream that joined the capture has not joined back",
         "record an event after its last work, and make the first stream wait for that"},
    [CV_INVALIDATED_] = {"an earlier call has invalidated the capture",
                         "mend the first call that failed after aclmdlRICaptureBegin"},
    [CV_GRAPH_LACKS_MEMORY_] = {"memory that the graph uses has been freed",
                                "free it after the graph's last run"},
};
_Static_assert(COUNT_OF(reasons) == CV_REFUSALS_, "a reason for each refusal");

cv_reason_ cv_refusal_reason_(cv_refusal_ refusal) { return reasons[refusal]; }
