/* Starting and ending: the library, the one device, and contexts. */
#include "acl/internal.h"

#include <cubevec/simt.h>

#define NO_DEVICE "no device is in use"

static enum { FRESH, STARTED, ENDED } stage;
static aclrtContext device_context; /* made by aclrtSetDevice */
static int64_t device_users;
static _Thread_local aclrtContext chosen;

aclError aclInit(const char *configPath) {
    ACL_CALL();
    Configuration given;
    RETURN_IF_FAILED(read_configuration(configPath, &given));
    if (stage == STARTED)
        return acl_warn(ACL_ERROR_REPEAT_INITIALIZE, "call it once in a process",
                        "it was called before");
    stage = STARTED;
    cv_stacks_configure_(given.core_stack_bytes, given.thread_stack_bytes);
    return ACL_SUCCESS;
}

aclError aclFinalize(void) {
    ACL_CALL();
    if (stage == ENDED)
        return acl_warn(ACL_ERROR_REPEAT_FINALIZE, "call it once in a process",
                        "it was called before");
    stage = ENDED;
    return ACL_SUCCESS;
}

/* The program's own machine may have more. */
static aclError check_device(int32_t id) {
    if (id == 0) return ACL_SUCCESS;
    return acl_warn(ACL_ERROR_RT_INVALID_DEVICEID, "use device 0, or ask aclrtGetDeviceCount",
                    "there is no device %d, only device 0", id);
}

static aclError new_context(aclrtContext *handle) {
    RETURN_IF_FAILED(object_new((Object){.kind = CONTEXT, .release = end_stream}, handle));
    cv_stream_ *stream = object_find(*handle)->data = cv_stream_new_(*handle, true);
    if (stream) return ACL_SUCCESS;
    object_end(*handle);
    return acl_no_memory();
}

static void end_context(aclrtContext context) {
    cv_await_context_(acl_call(), context, NULL);
    object_end(context);
}

aclError aclrtSetDevice(int32_t deviceId) {
    ACL_CALL();
    RETURN_IF_FAILED(check_device(deviceId));
    if (!device_users) RETURN_IF_FAILED(new_context(&device_context));
    device_users++;
    chosen = device_context;
    return ACL_SUCCESS;
}

/* Programs that only create contexts also reset the device, so that is not a failure. */
static aclError reset_device(int32_t id, bool for_all_users) {
    RETURN_IF_FAILED(check_device(id));
    if (device_users > 1 && !for_all_users) return device_users--, ACL_SUCCESS;
    if (current_context()) cv_await_context_(acl_call(), current_context(), NULL);
    if (device_users) end_context(device_context);
    device_users = 0;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) {
    ACL_CALL();
    return reset_device(deviceId, false);
}

aclError aclrtResetDeviceForce(int32_t deviceId) {
    ACL_CALL();
    return reset_device(deviceId, true);
}

aclrtContext current_context(void) {
    return object_find(chosen) ? chosen : device_users ? device_context : NULL;
}

aclError need_context(void) {
    if (current_context()) return ACL_SUCCESS;
    return acl_fail(ACL_ERROR_RT_CONTEXT_NULL, "call aclrtSetDevice first", NO_DEVICE);
}

aclError aclrtGetDevice(int32_t *deviceId) {
    ACL_CALL();
    RETURN_IF_NULL(deviceId);
    if (!current_context()) return acl_answer(ACL_ERROR_RT_CONTEXT_NULL, NO_DEVICE);
    *deviceId = 0;
    return ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t *count) {
    ACL_CALL();
    RETURN_IF_NULL(count);
    *count = 1;
    return ACL_SUCCESS;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode) {
    ACL_CALL();
    RETURN_IF_NULL(runMode);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
    ACL_CALL();
    RETURN_IF_NULL(context);
    RETURN_IF_FAILED(check_device(deviceId));
    RETURN_IF_FAILED(new_context(context));
    chosen = *context;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
    ACL_CALL();
    if (device_users && context == device_context)
        return acl_warn(ACL_ERROR_RT_PARAM_INVALID, "destroy only what aclrtCreateContext made",
                        "the device's own context ends with aclrtResetDevice");
    RETURN_IF_FAILED(object_get_to_end(CONTEXT, context, NULL));
    end_context(context);
    return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    ACL_CALL();
    RETURN_IF_FAILED(object_get(CONTEXT, context, NULL));
    chosen = context;
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
    ACL_CALL();
    RETURN_IF_NULL(context);
    *context = current_context();
    return *context ? ACL_SUCCESS : acl_answer(ACL_ERROR_RT_CONTEXT_NULL, NO_DEVICE);
}
