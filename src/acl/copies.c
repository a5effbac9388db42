/* Copies and fills. A range is checked against the allocation that it starts in. */
#include "acl/internal.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ROW_BYTES = 5000000, MOST_ROWS = 5 << 20 };

static bool is_mapped(const void *address, size_t bytes) {
    size_t lead = (uintptr_t)address % (size_t)getpagesize();
    if (bytes > UINTPTR_MAX / 2) return false;
    return msync((char *)address - lead, lead + bytes, MS_ASYNC) == 0 || errno != ENOMEM;
}

static aclError check_range(const char *name, const void *address, size_t bytes,
                            MemoryKind *place) {
    if (!address) return acl_null(name);
    Allocation found = allocation_at(address);
    *place = found.place;
    if (found.place == ELSEWHERE && cv_was_freed_(address))
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "free it only after its last use",
                        "%s points into memory that was freed", name);
    if (found.place == ELSEWHERE && is_mapped(address, bytes)) return ACL_SUCCESS;
    if (found.place == ELSEWHERE)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID,
                        "check the size, and that it is freed only later",
                        "the %zu bytes at %s are not in memory", bytes, name);
    size_t offset = (size_t)((const char *)address - (const char *)found.start);
    if (offset <= found.bytes && bytes <= found.bytes - offset) return ACL_SUCCESS;
    return acl_fail(
        ACL_ERROR_RT_PARAM_INVALID, "allocate more, or move less; all sizes are in bytes",
        "%s overruns its allocation: %zu bytes from offset %td, in %zu bytes of %s memory", name,
        bytes, (ptrdiff_t)offset, found.bytes, found.place == PINNED ? "host" : "device");
}

static aclError check_fits(const char *name, size_t bytes, const char *room_name,
                           size_t room_bytes) {
    if (bytes <= room_bytes) return ACL_SUCCESS;
    return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "check the order of the sizes, and their units",
                    "%s is %zu, which is more than %s, %zu", name, bytes, room_name, room_bytes);
}

/* SIZE_MAX if it is more than that. */
static size_t span_bytes(size_t pitch, size_t width, size_t rows) {
    size_t span;
    bool overflows = __builtin_mul_overflow(pitch, rows - 1, &span) ||
                     __builtin_add_overflow(span, width, &span);
    return overflows ? SIZE_MAX : span;
}

/* The card works out the direction from the addresses, so a kind that is the wrong way round is no
 * failure. Gives how many of the two are on the device. */
static aclError check_copy(const cv_transfer_fields_ *copy, aclrtMemcpyKind kind, int *on_device) {
    if ((unsigned)kind > ACL_MEMCPY_DEFAULT)
        return acl_fail(ACL_ERROR_INVALID_PARAM, "give one of ACL_MEMCPY_*",
                        "%d is not a kind of copy", (int)kind);
    MemoryKind to = ELSEWHERE, from = ELSEWHERE;
    RETURN_IF_FAILED(check_range("dst", copy->to,
                                 span_bytes(copy->to_pitch_bytes, copy->bytes, copy->rows), &to));
    RETURN_IF_FAILED(check_range(
        "src", copy->from, span_bytes(copy->from_pitch_bytes, copy->bytes, copy->rows), &from));
    if (kind == (to == ON_DEVICE ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_HOST_TO_DEVICE) &&
        (to == ON_DEVICE) != (from == ON_DEVICE))
        acl_warn(ACL_SUCCESS, "the destination comes first: swap the addresses, or mend the kind",
                 "it copies %s the device, and its kind says the opposite",
                 to == ON_DEVICE ? "to" : "from");
    *on_device = (to == ON_DEVICE) + (from == ON_DEVICE);
    return ACL_SUCCESS;
}

static aclError transfer(cv_stream_ *stream, const cv_transfer_fields_ *fields) {
    return acl_refused(cv_transfer_(acl_call(), stream, fields));
}

#define HINT_DEVICE "take the device's side from aclrtMalloc, and free it only later"

static aclError copy(cv_stream_ *stream, void *dst, size_t room, const void *src, size_t bytes,
                     aclrtMemcpyKind kind) {
    cv_transfer_fields_ fields = {dst, src, bytes, .rows = 1};
    int on_device = 0;
    if (!bytes) return ACL_SUCCESS;
    RETURN_IF_FAILED(check_fits("count", bytes, "destMax", room));
    RETURN_IF_FAILED(check_copy(&fields, kind, &on_device));
    bool means_host = kind == ACL_MEMCPY_HOST_TO_HOST;
    if (stream && (means_host || !on_device))
        return acl_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        means_host ? "use aclrtMemcpy" : HINT_DEVICE,
                        "a stream cannot copy from host to host");
    if (!on_device && !means_host && kind != ACL_MEMCPY_DEFAULT)
        acl_warn(ACL_SUCCESS, HINT_DEVICE, "neither address is in device memory");
    return transfer(stream, &fields);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count,
                     aclrtMemcpyKind kind) {
    ACL_CALL();
    return copy(NULL, dst, destMax, src, count, kind);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
    ACL_CALL();
    cv_stream_ *found;
    RETURN_IF_FAILED(find_stream(stream, &found));
    return copy(found, dst, destMax, src, count, kind);
}

static aclError copy_rows(cv_stream_ *stream, const cv_transfer_fields_ *fields,
                          aclrtMemcpyKind kind) {
    int on_device = 0;
    if (!fields->bytes || !fields->rows) return ACL_SUCCESS;
    RETURN_IF_FAILED(check_fits("width", fields->bytes, "dpitch", fields->to_pitch_bytes));
    RETURN_IF_FAILED(check_fits("width", fields->bytes, "spitch", fields->from_pitch_bytes));
    RETURN_IF_FAILED(check_copy(fields, kind, &on_device));
    if (!on_device || kind == ACL_MEMCPY_HOST_TO_HOST)
        return acl_fail(ACL_ERROR_INVALID_PARAM, "copy each row with memcpy",
                        "it cannot copy from host to host");
    if (!stream && (on_device == 2 || kind == ACL_MEMCPY_DEVICE_TO_DEVICE))
        return acl_fail(ACL_ERROR_INVALID_PARAM, "use aclrtMemcpy2dAsync",
                        "it cannot copy from device to device");
    return transfer(stream, fields);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
    ACL_CALL();
    return copy_rows(NULL, &(cv_transfer_fields_){dst, src, width, height, dpitch, spitch, 0},
                     kind);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
    ACL_CALL();
    cv_stream_ *found;
    RETURN_IF_FAILED(find_stream(stream, &found));
    if (width > MOST_ROW_BYTES || height > MOST_ROWS)
        return acl_fail(ACL_ERROR_RT_PARAM_INVALID, "split the copy",
                        "it takes at most %d rows of %d bytes, not %zu of %zu", MOST_ROWS,
                        MOST_ROW_BYTES, height, width);
    return copy_rows(found, &(cv_transfer_fields_){dst, src, width, height, dpitch, spitch, 0},
                     kind);
}

static aclError fill(cv_stream_ *stream, void *dst, size_t room, int32_t value, size_t bytes) {
    MemoryKind place = ELSEWHERE;
    if (!bytes) return ACL_SUCCESS;
    RETURN_IF_FAILED(check_fits("count", bytes, "maxCount", room));
    RETURN_IF_FAILED(check_range("devPtr", dst, bytes, &place));
    if (place == ELSEWHERE)
        acl_warn(ACL_SUCCESS, "use memset",
                 "the manual leaves it undefined for host memory that is not from aclrtMallocHost");
    return transfer(stream, &(cv_transfer_fields_){dst, NULL, bytes, 1, .value = (uint8_t)value});
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count) {
    ACL_CALL();
    return fill(NULL, devPtr, maxCount, value, count);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
    ACL_CALL();
    cv_stream_ *found;
    RETURN_IF_FAILED(find_stream(stream, &found));
    return fill(found, devPtr, maxCount, value, count);
}
