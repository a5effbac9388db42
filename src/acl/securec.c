/* securec.h. These are not ACL calls, and fail in silence as the originals do. */
#include <securec.h>

#include "api/host_access.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static errno_t check_destination(const void *dest, size_t bytes) {
    return !bytes || bytes > SECUREC_MEM_MAX_LEN ? ERANGE : !dest ? EINVAL : EOK;
}

static errno_t check_copy(const void *dest, size_t room, const void *src, size_t count) {
    if (!src) return EINVAL_AND_RESET;
    if (count > room) return ERANGE_AND_RESET;
    uintptr_t to = (uintptr_t)dest, from = (uintptr_t)src;
    return to != from && (to > from ? to - from : from - to) < count ? EOVERLAP_AND_RESET : EOK;
}

static errno_t copy(void *dest, size_t room, const void *src, size_t count, bool may_overlap) {
    errno_t error = check_destination(dest, room);
    if (error) return error;
    error = check_copy(dest, room, src, count);
    if (error == EOVERLAP_AND_RESET && may_overlap) error = EOK;
    if (error)
        memset(dest, 0, room);
    else
        cv_checked_memmove_(dest, src, count);
    return error;
}

errno_t memcpy_s(void *dest, size_t destMax, const void *src, size_t count) {
    return copy(dest, destMax, src, count, false);
}

errno_t memmove_s(void *dest, size_t destMax, const void *src, size_t count) {
    return copy(dest, destMax, src, count, true);
}

errno_t memset_s(void *dest, size_t destMax, int c, size_t count) {
    errno_t error = check_destination(dest, destMax);
    if (error) return error;
    cv_checked_memset_(dest, c, count < destMax ? count : destMax);
    return count > destMax ? ERANGE_AND_RESET : EOK;
}

errno_t strncpy_s(char *dest, size_t destMax, const char *src, size_t count) {
    errno_t error = check_destination(dest, destMax);
    if (error) return error;
    size_t length = src ? strnlen(src, count < destMax ? count : destMax) : 0;
    error = check_copy(dest, destMax - 1, src, length);
    if (!error) memmove(dest, src, length);
    dest[error ? 0 : length] = '\0';
    return error;
}

errno_t strcpy_s(char *dest, size_t destMax, const char *src) {
    return strncpy_s(dest, destMax, src, destMax);
}

/* Text past `count` characters is cut off; if the destination is what is short, it is emptied. */
__attribute__((format(printf, 4, 0))) static int print(char *dest, size_t room, size_t count,
                                                       const char *format, va_list args) {
    if (check_destination(dest, room)) return -1;
    size_t limit = count < room ? count + 1 : room;
    int length = format ? vsnprintf(dest, limit, format, args) : -1;
    if (length >= 0 && (size_t)length < limit) return length;
    if (length < 0 || count >= room) dest[0] = '\0';
    return -1;
}

int sprintf_s(char *dest, size_t destMax, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = print(dest, destMax, destMax, format, args);
    va_end(args);
    return length;
}

int snprintf_s(char *dest, size_t destMax, size_t count, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = print(dest, destMax, count, format, args);
    va_end(args);
    return length;
}
