/* Device and pinned memory. */
#include "acl/internal.h"

#include <unistd.h>

Allocation allocation_at(const void *address) {
    Allocation found = {ELSEWHERE, NULL, 0};
    if (cv_device_find_near_(address, &found.start, &found.bytes))
        found.place = ON_DEVICE;
    else if (cv_pinned_find_(address, &found.start, &found.bytes))
        found.place = PINNED;
    return found;
}

/* Programs ask for a workspace that may be empty, and never use it. */
static aclError allocate(void **pointer, size_t bytes, MemoryKind place) {
    if (!pointer) return acl_null("the first argument");
    if (!bytes)
        return acl_warn(ACL_ERROR_INVALID_PARAM, "leave out the call when there is nothing to hold",
                        "the size is 0");
    if (place == ON_DEVICE) RETURN_IF_FAILED(need_context());
    *pointer = place == ON_DEVICE ? cv_device_alloc_apart_(bytes) : cv_pinned_alloc_(bytes);
    if (*pointer) return ACL_SUCCESS;
    return acl_tell(ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot allocate %zu bytes", bytes);
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    ACL_CALL();
    (void)policy; /* the size of pages, which no program can see */
    return allocate(devPtr, size, ON_DEVICE);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    ACL_CALL();
    (void)policy;
    return allocate(devPtr, size, ON_DEVICE);
}

aclError aclrtMallocHost(void **hostPtr, size_t size) {
    ACL_CALL();
    return allocate(hostPtr, size, PINNED);
}

/* A null pointer or the other side's call costs a card no more than a leak. */
static aclError release(void *pointer, MemoryKind expected) {
    const aclError code = ACL_ERROR_RT_PARAM_INVALID;
    if (!pointer)
        return acl_warn(ACL_ERROR_INVALID_PARAM, "free only what was allocated",
                        "the pointer is null");
    Allocation found = allocation_at(pointer);
    if (found.place == ELSEWHERE)
        return acl_fail(code, "free each allocation once, with the call that matches it",
                        "the memory was freed before, or did not come from %s",
                        expected == PINNED ? "aclrtMallocHost" : "aclrtMalloc");
    if (found.place != expected)
        return acl_warn(code, found.place == PINNED ? "use aclrtFreeHost" : "use aclrtFree",
                        "that is %s memory", found.place == PINNED ? "host" : "device");
    if (cv_free_now_(acl_call(), pointer)) return ACL_SUCCESS;
    return acl_fail(code, "keep the pointer that the allocation gave, and free that",
                    "the pointer is %td bytes into an allocation, not its start",
                    (const char *)pointer - (const char *)found.start);
}

aclError aclrtFree(void *devPtr) {
    ACL_CALL();
    return release(devPtr, ON_DEVICE);
}

aclError aclrtFreeHost(void *hostPtr) {
    ACL_CALL();
    return release(hostPtr, PINNED);
}

size_t host_memory_bytes(void) { return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize(); }

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *freeBytes, size_t *totalBytes) {
    ACL_CALL();
    (void)attr;
    RETURN_IF_NULL(freeBytes);
    RETURN_IF_NULL(totalBytes);
    *freeBytes = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)getpagesize();
    *totalBytes = host_memory_bytes();
    return ACL_SUCCESS;
}
