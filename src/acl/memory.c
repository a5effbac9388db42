/* Device and host memory, and copies. A range is checked against the allocation that it starts in.
 */
#include "acl/internal.h"

#include "base/system.h"

#include <cubevec/device.h>
#include <errno.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Block {
    void *start;
    size_t bytes;
} Block;

static void *host_blocks; /* a tree of Block */

/* Blocks that overlap are equal, so a key of one byte finds the block around it. */
static int compare(const void *left, const void *right) {
    const Block *a = left, *b = right;
    if ((uintptr_t)a->start < (uintptr_t)b->start)
        return (uintptr_t)b->start - (uintptr_t)a->start >= a->bytes ? -1 : 0;
    return (uintptr_t)a->start - (uintptr_t)b->start >= b->bytes;
}

static Block *host_block_at(const void *address) {
    Block **found = tfind(&(Block){(void *)address, 1}, &host_blocks, compare);
    return found ? *found : NULL;
}

typedef enum Place { ELSEWHERE, ON_HOST, ON_DEVICE } Place;

static Place locate(const void *address, Block *block) {
    acl_lock();
    const Block *found = host_block_at(address);
    *block = found ? *found : (Block){0};
    acl_unlock(ACL_SUCCESS);
    if (found) return ON_HOST;
    return cv_device_find(address, &block->start, &block->bytes) ? ON_DEVICE : ELSEWHERE;
}

/* ---- Allocation ---- */

static aclError check_request(const char *call, void **pointer, size_t bytes) {
    if (!pointer) return acl_null(call, "the first argument");
    return bytes ? ACL_SUCCESS : acl_fail(call, ACL_ERROR_INVALID_PARAM, "the size is 0");
}

static aclError cannot_allocate(const char *call, size_t bytes) {
    return acl_fail(call, ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot allocate %zu bytes", bytes);
}

static aclError allocate(const char *call, void **pointer, size_t bytes) {
    RETURN_IF_FAILED(check_request(call, pointer, bytes));
    RETURN_IF_FAILED(current_context(call, NULL));
    *pointer = cv_device_alloc_apart_(bytes);
    return *pointer ? ACL_SUCCESS : cannot_allocate(call, bytes);
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    (void)policy; /* the size of pages, which no program can see */
    return allocate(__func__, devPtr, size);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
    (void)policy;
    return allocate(__func__, devPtr, size);
}

aclError aclrtMallocHost(void **hostPtr, size_t size) {
    RETURN_IF_FAILED(check_request(__func__, hostPtr, size));
    Block *block = malloc(sizeof *block);
    if (!block) return acl_no_memory(__func__);
    *block = (Block){pages_alloc(size), size};
    acl_lock();
    bool added = block->start && tsearch(block, &host_blocks, compare);
    acl_unlock(ACL_SUCCESS);
    *hostPtr = added ? block->start : NULL;
    if (added) return ACL_SUCCESS;
    if (block->start) pages_free(block->start, size);
    free(block);
    return cannot_allocate(__func__, size);
}

static aclError cannot_free(const char *call, const void *pointer, Place expected) {
    Block block;
    Place place = locate(pointer, &block);
    if (place == ELSEWHERE)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                        "%p was freed before, or did not come from %s", pointer,
                        expected == ON_HOST ? "aclrtMallocHost" : "aclrtMalloc");
    if (place != expected)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "%p is %s", pointer,
                        place == ON_HOST ? "host memory: use aclrtFreeHost"
                                         : "device memory: use aclrtFree");
    return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                    "%p is %td bytes into an allocation, not its start", pointer,
                    (const char *)pointer - (const char *)block.start);
}

aclError aclrtFree(void *devPtr) {
    RETURN_IF_NULL(__func__, devPtr);
    return cv_device_free(devPtr) ? ACL_SUCCESS : cannot_free(__func__, devPtr, ON_DEVICE);
}

aclError aclrtFreeHost(void *hostPtr) {
    RETURN_IF_NULL(__func__, hostPtr);
    acl_lock();
    Block *block = host_block_at(hostPtr);
    bool is_start = block && block->start == hostPtr;
    if (is_start) tdelete(block, &host_blocks, compare);
    acl_unlock(ACL_SUCCESS);
    if (!is_start) return cannot_free(__func__, hostPtr, ON_HOST);
    pages_free(block->start, block->bytes);
    free(block);
    return ACL_SUCCESS;
}

size_t host_memory_bytes(void) { return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize(); }

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *freeBytes, size_t *totalBytes) {
    (void)attr;
    RETURN_IF_NULL(__func__, freeBytes);
    RETURN_IF_NULL(__func__, totalBytes);
    *freeBytes = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)getpagesize();
    *totalBytes = host_memory_bytes();
    return ACL_SUCCESS;
}

/* ---- Copies ---- */

static bool is_mapped(const void *address, size_t bytes) {
    size_t lead = (uintptr_t)address % (size_t)getpagesize();
    if (bytes > UINTPTR_MAX / 2) return false;
    return msync((char *)address - lead, lead + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

static aclError check_range(const char *call, const char *name, const void *address, size_t bytes,
                            bool *touches_device) {
    if (!address) return acl_null(call, name);
    Block block;
    Place place = locate(address, &block);
    *touches_device |= place == ON_DEVICE;
    if (place == ELSEWHERE && is_mapped(address, bytes)) return ACL_SUCCESS;
    if (place == ELSEWHERE)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                        "the %zu bytes at %s (%p) are not in memory; was it freed?", bytes, name,
                        address);
    size_t offset = (size_t)((const char *)address - (const char *)block.start);
    if (offset <= block.bytes && bytes <= block.bytes - offset) return ACL_SUCCESS;
    return acl_fail(
        call, ACL_ERROR_RT_PARAM_INVALID,
        "%s overruns its allocation: %zu bytes from offset %zu, in %zu bytes of %s memory", name,
        bytes, offset, block.bytes, place == ON_HOST ? "host" : "device");
}

static aclError check_fits(const char *call, const char *name, size_t bytes, const char *room_name,
                           size_t room_bytes) {
    if (bytes <= room_bytes) return ACL_SUCCESS;
    return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "%s is %zu, which is more than %s, %zu", name,
                    bytes, room_name, room_bytes);
}

/* The card works out the direction from the addresses, so a kind that is only the wrong way round
 * is no failure. */
static aclError check_copy(const char *call, void *dst, size_t dst_bytes, const void *src,
                           size_t src_bytes, aclrtMemcpyKind kind) {
    if ((unsigned)kind > ACL_MEMCPY_DEFAULT)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not a kind of copy", (int)kind);
    bool touches_device = false;
    RETURN_IF_FAILED(check_range(call, "dst", dst, dst_bytes, &touches_device));
    RETURN_IF_FAILED(check_range(call, "src", src, src_bytes, &touches_device));
    if (touches_device || kind == ACL_MEMCPY_HOST_TO_HOST || kind == ACL_MEMCPY_DEFAULT)
        return ACL_SUCCESS;
    return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                    "neither address is in device memory; was it freed, or never allocated with "
                    "aclrtMalloc?");
}

static aclError copy(const char *call, void *dst, size_t room, const void *src, size_t bytes,
                     aclrtMemcpyKind kind) {
    if (!bytes) return ACL_SUCCESS;
    RETURN_IF_FAILED(check_fits(call, "count", bytes, "destMax", room));
    RETURN_IF_FAILED(check_copy(call, dst, bytes, src, bytes, kind));
    return cv_device_copy_((cv_site){0}, call, dst, 0, src, 0, bytes, 1) ? ACL_SUCCESS
                                                                         : acl_no_memory(call);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                     aclrtMemcpyKind kind) {
    return copy(__func__, dst, destMax, src, count, kind);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
    RETURN_IF_FAILED(check_stream(__func__, stream));
    return copy(__func__, dst, destMax, src, count, kind);
}

/* SIZE_MAX if it is more than that. */
static size_t span_bytes(size_t pitch, size_t width, size_t rows) {
    size_t span;
    bool overflows = __builtin_mul_overflow(pitch, rows - 1, &span) ||
                     __builtin_add_overflow(span, width, &span);
    return overflows ? SIZE_MAX : span;
}

static aclError copy_rows(const char *call, char *dst, size_t dst_pitch, const char *src,
                          size_t src_pitch, size_t width, size_t rows, aclrtMemcpyKind kind) {
    if (!width || !rows) return ACL_SUCCESS;
    RETURN_IF_FAILED(check_fits(call, "width", width, "dpitch", dst_pitch));
    RETURN_IF_FAILED(check_fits(call, "width", width, "spitch", src_pitch));
    RETURN_IF_FAILED(check_copy(call, dst, span_bytes(dst_pitch, width, rows), src,
                                span_bytes(src_pitch, width, rows), kind));
    return cv_device_copy_((cv_site){0}, call, dst, dst_pitch, src, src_pitch, width, rows)
               ? ACL_SUCCESS
               : acl_no_memory(call);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
    return copy_rows(__func__, dst, dpitch, src, spitch, width, height, kind);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
    RETURN_IF_FAILED(check_stream(__func__, stream));
    return copy_rows(__func__, dst, dpitch, src, spitch, width, height, kind);
}

static aclError fill(const char *call, void *dst, size_t room, int32_t value, size_t bytes) {
    if (!bytes) return ACL_SUCCESS;
    bool touches_device = false;
    RETURN_IF_FAILED(check_fits(call, "count", bytes, "maxCount", room));
    RETURN_IF_FAILED(check_range(call, "devPtr", dst, bytes, &touches_device));
    return cv_device_set_(dst, value, bytes) ? ACL_SUCCESS : acl_no_memory(call);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count) {
    return fill(__func__, devPtr, maxCount, value, count);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
    RETURN_IF_FAILED(check_stream(__func__, stream));
    return fill(__func__, devPtr, maxCount, value, count);
}
