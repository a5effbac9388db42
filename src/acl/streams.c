/* Streams, and the host's waits for them. No wait takes time, so none can time out. */
#include "acl/internal.h"

#include <runtime/rt_ffts.h>

aclError find_stream(aclrtStream handle, cv_stream_ **stream) {
    Object *object = object_find(current_context());
    RETURN_IF_FAILED(handle ? object_get(STREAM, handle, &object) : need_context());
    *stream = object->data;
    return ACL_SUCCESS;
}

/* A program that has not set a device takes its memory from elsewhere, and uses it directly. */
static bool find_stream_of_launch(cv_host_call_ *call, const void *handle, cv_stream_ **stream) {
    if (!call->site.file) call->site = acl_call().site; /* of the call that launches it by name */
    ACL_CALL_AS(*call);
    *stream = NULL;
    return (!handle && !current_context()) || !find_stream((aclrtStream)handle, stream);
}

__attribute__((constructor)) static void serve_launches(void) {
    cv_find_streams_with_(find_stream_of_launch);
}

void end_stream(void *stream) { cv_stream_end_(stream); }

static aclError create(aclrtStream *stream) {
    RETURN_IF_NULL(stream);
    RETURN_IF_FAILED(need_context());
    Object object = {.kind = STREAM,
                     .owner = current_context(),
                     .data = cv_stream_new_(current_context(), false),
                     .release = end_stream};
    return object.data ? object_new(object, stream) : acl_no_memory();
}

aclError aclrtCreateStream(aclrtStream *stream) {
    ACL_CALL();
    return create(stream);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag) {
    ACL_CALL();
    (void)priority, (void)flag; /* they change only how soon work starts */
    return create(stream);
}

static aclError destroy(aclrtStream stream, bool waits) {
    Object *object;
    RETURN_IF_FAILED(object_get_to_end(STREAM, stream, &object));
    if (waits) RETURN_IF_FAILED(acl_refused(cv_await_stream_(acl_call(), object->data, NULL)));
    object_end(stream);
    return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream stream) {
    ACL_CALL();
    return destroy(stream, true);
}

aclError aclrtDestroyStreamForce(aclrtStream stream) {
    ACL_CALL();
    return destroy(stream, false);
}

/* ---- Waits ---- */

aclError result_of_wait(cv_refusal_ refusal, const cv_kernel_failure_ *failure) {
    static const aclError codes[2][2] = {
        {ACL_ERROR_RT_AICORE_EXCEPTION, ACL_ERROR_RT_AICORE_TIMEOUT},
        {ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, ACL_ERROR_RT_VECTOR_CORE_TIMEOUT}};
    if (refusal || !failure->has_failed) return acl_refused(refusal);
    return acl_tell(codes[failure->is_vector_only][failure->is_timeout], "a kernel failed: %s",
                    failure->message);
}

static aclError wait_for(aclrtStream handle) {
    cv_stream_ *stream;
    cv_kernel_failure_ kernel = {0};
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return result_of_wait(cv_await_stream_(acl_call(), stream, &kernel), &kernel);
}

static aclError wait_for_all(void) {
    cv_kernel_failure_ kernel = {0};
    RETURN_IF_FAILED(need_context());
    return result_of_wait(cv_await_context_(acl_call(), current_context(), &kernel), &kernel);
}

aclError aclrtSynchronizeDevice(void) {
    ACL_CALL();
    return wait_for_all();
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
    ACL_CALL();
    (void)timeout;
    return wait_for_all();
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    ACL_CALL();
    return wait_for(stream);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    ACL_CALL();
    (void)timeout;
    return wait_for(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
    ACL_CALL();
    cv_stream_ *found;
    RETURN_IF_NULL(status);
    RETURN_IF_FAILED(find_stream(stream, &found));
    RETURN_IF_FAILED(acl_refused(cv_await_stream_(acl_call(), found, NULL)));
    *status = ACL_STREAM_STATUS_COMPLETE;
    return ACL_SUCCESS;
}

/* ---- The cores' flags are the engine's own, so this address only has to be readable. ---- */

static uint64_t sync_base[8];

aclError aclrtGetHardwareSyncAddr(void **addr) {
    ACL_CALL();
    RETURN_IF_NULL(addr);
    *addr = sync_base;
    return ACL_SUCCESS;
}

rtError_t rtGetC2cCtrlAddr(uint64_t *addr, uint32_t *len) {
    ACL_CALL();
    RETURN_IF_NULL(addr);
    RETURN_IF_NULL(len);
    *addr = (uintptr_t)sync_base;
    *len = sizeof sync_base;
    return RT_ERROR_NONE;
}
