/* Graphs, which the vendor calls a model's running instances. */
#include "acl/internal.h"

_Static_assert((int)ACL_MODEL_RI_CAPTURE_MODE_GLOBAL == CV_CAPTURE_GLOBAL_ &&
                   (int)ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL == CV_CAPTURE_THREAD_LOCAL_ &&
                   (int)ACL_MODEL_RI_CAPTURE_MODE_RELAXED == CV_CAPTURE_RELAXED_,
               "the modes have the same numbers");

static aclError check_mode(aclmdlRICaptureMode mode) {
    if ((unsigned)mode <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return ACL_SUCCESS;
    return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "give one of ACL_MODEL_RI_CAPTURE_MODE_*",
                    "%d is not a mode of capture", (int)mode);
}

static void release(void *graph) { cv_graph_free_(graph); }

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
    ACL_CALL();
    cv_stream_ *found;
    cv_graph_ *graph = NULL;
    aclmdlRI handle;
    RETURN_IF_FAILED(check_mode(mode));
    RETURN_IF_FAILED(find_stream(stream, &found));
    RETURN_IF_FAILED(object_new((Object){.kind = GRAPH, .release = release}, &handle));
    cv_refusal_ refusal = cv_capture_begin_(found, (cv_capture_mode_)mode, handle, &graph);
    object_find(handle)->data = graph;
    if (refusal) object_end(handle);
    return acl_refused(refusal);
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                aclmdlRI *modelRI) {
    ACL_CALL();
    cv_stream_ *found;
    bool is_invalidated = false;
    if (!status && !modelRI) return acl_null("status");
    RETURN_IF_FAILED(find_stream(stream, &found));
    aclmdlRI handle = cv_capture_of_(found, &is_invalidated);
    if (modelRI) *modelRI = handle;
    if (status)
        *status = !handle          ? ACL_MODEL_RI_CAPTURE_STATUS_NONE
                  : is_invalidated ? ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED
                                   : ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE;
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode) {
    ACL_CALL();
    RETURN_IF_NULL(mode);
    RETURN_IF_FAILED(check_mode(*mode));
    *mode = (aclmdlRICaptureMode)cv_capture_exchange_mode_((cv_capture_mode_)*mode);
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI) {
    ACL_CALL();
    cv_stream_ *found;
    RETURN_IF_NULL(modelRI);
    RETURN_IF_FAILED(find_stream(stream, &found));
    aclmdlRI handle = cv_capture_of_(found, NULL);
    cv_refusal_ refusal = cv_capture_end_(found);
    if (refusal && handle && !cv_capture_of_(found, NULL)) object_end(handle);
    *modelRI = refusal ? NULL : handle;
    return acl_refused(refusal);
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
    ACL_CALL();
    Object *graph;
    cv_stream_ *found;
    RETURN_IF_FAILED(object_get(GRAPH, modelRI, &graph));
    RETURN_IF_FAILED(find_stream(stream, &found));
    return acl_refused(cv_graph_run_(acl_call(), graph->data, found));
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
    ACL_CALL();
    Object *graph;
    RETURN_IF_FAILED(object_get_to_end(GRAPH, modelRI, &graph));
    RETURN_IF_FAILED(acl_refused(cv_await_graph_(acl_call(), graph->data)));
    object_end(modelRI);
    return ACL_SUCCESS;
}
