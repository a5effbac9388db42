/* Starting and ending: the library, the one device, and contexts. */
#include "acl/internal.h"

#include <cubevec/simt.h>

static enum { FRESH, STARTED, ENDED } stage;
static aclrtContext device_context; /* made by aclrtSetDevice */
static int64_t device_users;
static _Thread_local aclrtContext chosen;

aclError aclInit(const char *configPath) {
    Configuration given;
    RETURN_IF_FAILED(read_configuration(configPath, &given));
    acl_lock();
    if (stage == STARTED)
        return acl_unlock(acl_fail(__func__, ACL_ERROR_REPEAT_INITIALIZE, "it was called before"));
    stage = STARTED;
    cv_stacks_configure_(given.core_stack_bytes, given.thread_stack_bytes);
    return acl_unlock(ACL_SUCCESS);
}

aclError aclFinalize(void) {
    acl_lock();
    if (stage == ENDED)
        return acl_unlock(acl_fail(__func__, ACL_ERROR_REPEAT_FINALIZE, "it was called before"));
    stage = ENDED;
    return acl_unlock(ACL_SUCCESS);
}

static aclError check_device(const char *call, int32_t id) {
    if (id == 0) return ACL_SUCCESS;
    return acl_fail(call, ACL_ERROR_RT_INVALID_DEVICEID, "there is no device %d, only device 0",
                    id);
}

aclError aclrtSetDevice(int32_t deviceId) {
    RETURN_IF_FAILED(check_device(__func__, deviceId));
    acl_lock();
    aclError error = device_users
                         ? ACL_SUCCESS
                         : object_new(__func__, (Object){.kind = CONTEXT}, &device_context);
    if (!error) {
        device_users++;
        chosen = device_context;
    }
    return acl_unlock(error);
}

/* Programs that only create contexts also reset the device, so that is not a failure. */
static aclError reset_device(const char *call, int32_t id, bool for_all_users) {
    RETURN_IF_FAILED(check_device(call, id));
    acl_lock();
    if (!device_users) return acl_unlock(ACL_SUCCESS);
    device_users = for_all_users ? 0 : device_users - 1;
    return acl_unlock(device_users ? ACL_SUCCESS : object_end(call, CONTEXT, device_context));
}

aclError aclrtResetDevice(int32_t deviceId) { return reset_device(__func__, deviceId, false); }
aclError aclrtResetDeviceForce(int32_t deviceId) { return reset_device(__func__, deviceId, true); }

aclError current_context(const char *call, aclrtContext *context) {
    acl_lock();
    aclrtContext current = object_lives(chosen) ? chosen : device_users ? device_context : NULL;
    if (context) *context = current;
    return acl_unlock(current ? ACL_SUCCESS
                              : acl_fail(call, ACL_ERROR_RT_CONTEXT_NULL,
                                         "no device is in use: call aclrtSetDevice first"));
}

aclError aclrtGetDevice(int32_t *deviceId) {
    RETURN_IF_NULL(__func__, deviceId);
    RETURN_IF_FAILED(current_context(__func__, NULL));
    *deviceId = 0;
    return ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t *count) {
    RETURN_IF_NULL(__func__, count);
    *count = 1;
    return ACL_SUCCESS;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode) {
    RETURN_IF_NULL(__func__, runMode);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
    RETURN_IF_NULL(__func__, context);
    RETURN_IF_FAILED(check_device(__func__, deviceId));
    RETURN_IF_FAILED(object_new(__func__, (Object){.kind = CONTEXT}, context));
    chosen = *context;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
    acl_lock();
    if (device_users && context == device_context)
        return acl_unlock(acl_fail(__func__, ACL_ERROR_RT_PARAM_INVALID,
                                   "the device's own context ends with aclrtResetDevice"));
    return acl_unlock(object_end(__func__, CONTEXT, context));
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    RETURN_IF_FAILED(object_get(__func__, CONTEXT, context, NULL));
    chosen = context;
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
    RETURN_IF_NULL(__func__, context);
    return current_context(__func__, context);
}
