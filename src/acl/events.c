/* Events. Each holds the host's time of its record in nanoseconds, or 0. One may be used in any
 * context, and outlives the one that made it. */
#include "acl/internal.h"

#include <time.h>

enum Ability {
    HOLDS_STREAMS = 1,
    RESETS = 2,
    RESETS_UNDEFINED = 4,
    HAS_TIME = 8,
    STARTS_COMPLETE = 16, /* a wait before its first record waits for nothing */
    IS_EXTERNAL = 32,
};

static void release(void *event) { cv_stream_event_free_(event); }

static aclError create(aclrtEvent *event, unsigned abilities) {
    RETURN_IF_NULL(event);
    RETURN_IF_FAILED(need_context());
    Object object = {
        .kind = EVENT, .data = cv_stream_event_new_(), .release = release, .abilities = abilities};
    return object.data ? object_new(object, event) : acl_no_memory();
}

static unsigned abilities_of(uint32_t flag) {
    return (flag & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC) ? HOLDS_STREAMS : 0) |
           (flag & ACL_EVENT_TIME_LINE ? HAS_TIME : 0) |
           (flag & ACL_EVENT_EXTERNAL ? IS_EXTERNAL : 0);
}

aclError aclrtCreateEvent(aclrtEvent *event) {
    ACL_CALL();
    return create(event, HOLDS_STREAMS | HAS_TIME | RESETS_UNDEFINED);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag) {
    ACL_CALL();
    if ((flag & ACL_EVENT_EXTERNAL) && flag != ACL_EVENT_EXTERNAL)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "give that flag alone",
                        "ACL_EVENT_EXTERNAL goes with no other flag");
    unsigned abilities = abilities_of(flag);
    return create(event, abilities | (abilities & HOLDS_STREAMS ? RESETS : 0));
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag) {
    ACL_CALL();
    return create(event, abilities_of(flag) | STARTS_COMPLETE);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    ACL_CALL();
    RETURN_IF_FAILED(object_get_to_end(EVENT, event, NULL));
    object_end(event);
    return ACL_SUCCESS;
}

/* ---- On a stream ---- */

static aclError find_both(aclrtEvent event, aclrtStream handle, Object **object,
                          cv_stream_ **stream) {
    RETURN_IF_FAILED(find_stream(handle, stream));
    RETURN_IF_FAILED(object_get(EVENT, event, object));
    if (!((*object)->abilities & IS_EXTERNAL) || !cv_capture_of_(*stream, NULL)) return ACL_SUCCESS;
    return acl_unsupported("order the graph with an ordinary event, around aclmdlRIExecuteAsync",
                           "an event with ACL_EVENT_EXTERNAL cannot be captured");
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    ACL_CALL();
    Object *object;
    cv_stream_ *found;
    RETURN_IF_FAILED(find_both(event, stream, &object, &found));
    RETURN_IF_FAILED(acl_refused(cv_stream_record_(found, object->data)));
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    object->number = now.tv_sec * 1000000000LL + now.tv_nsec;
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    ACL_CALL();
    static const char *const hint =
        "create it with aclrtCreateEventWithFlag and ACL_EVENT_SYNC, or leave out the reset";
    Object *object;
    cv_stream_ *found;
    RETURN_IF_FAILED(find_both(event, stream, &object, &found));
    if (!(object->abilities & (RESETS | RESETS_UNDEFINED)))
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, hint, "this kind of event cannot be reset");
    object->number = 0;
    if (object->abilities & RESETS) return ACL_SUCCESS;
    return acl_warn(ACL_SUCCESS, hint,
                    "the manual leaves it undefined for aclrtCreateEvent's events");
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    ACL_CALL();
    Object *object;
    cv_stream_ *found;
    RETURN_IF_FAILED(find_both(event, stream, &object, &found));
    if (!(object->abilities & HOLDS_STREAMS))
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "create the event with ACL_EVENT_SYNC",
                        "no stream can wait for this kind of event");
    if (!object->number && !(object->abilities & STARTS_COMPLETE) && !cv_capture_of_(found, NULL))
        return acl_unsupported("call aclrtRecordEvent first, and reset it only after the last wait",
                               "a stream cannot be held for an event that is not yet recorded");
    return acl_refused(cv_stream_wait_(found, object->data));
}

/* ---- On the host ---- */

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
    ACL_CALL();
    Object *object;
    RETURN_IF_NULL(status);
    RETURN_IF_FAILED(object_get(EVENT, event, &object));
    RETURN_IF_FAILED(acl_refused(cv_await_event_(acl_call(), object->data, NULL)));
    *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
    return ACL_SUCCESS;
}

static aclError wait_for(aclrtEvent event) {
    Object *object;
    cv_kernel_failure_ kernel = {0};
    RETURN_IF_FAILED(object_get(EVENT, event, &object));
    return result_of_wait(cv_await_event_(acl_call(), object->data, &kernel), &kernel);
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    ACL_CALL();
    return wait_for(event);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    ACL_CALL();
    (void)timeout;
    return wait_for(event);
}

static aclError time_of(aclrtEvent event, const char *which, int64_t *nanoseconds) {
    const aclError code = ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;
    Object *object;
    RETURN_IF_FAILED(object_get(EVENT, event, &object));
    *nanoseconds = object->number;
    if (!(object->abilities & HAS_TIME))
        return acl_fail(code, "create it with ACL_EVENT_TIME_LINE", "the %s event keeps no time",
                        which);
    if (!object->number)
        return acl_fail(code, "call aclrtRecordEvent first", "the %s event was not recorded",
                        which);
    if (cv_stream_event_is_awaited_(object->data)) return ACL_SUCCESS;
    return acl_fail(code, "call aclrtSynchronizeEvent on it first",
                    "the %s event's stream may not have reached it", which);
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    ACL_CALL();
    int64_t start, end;
    RETURN_IF_NULL(ms);
    RETURN_IF_FAILED(time_of(endEvent, "end", &end));
    RETURN_IF_FAILED(time_of(startEvent, "start", &start));
    *ms = (float)(end - start) / 1e6F;
    return ACL_SUCCESS;
}
