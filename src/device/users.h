/* Each allocation knows the latest task of each stream that reads it, and that writes it. So
 * streams that share only their inputs never search each other's accesses. */
#ifndef DEVICE_USERS_H
#define DEVICE_USERS_H

#include "device/streams.h"

/* The log is that of the stream's latest task. False if there is no memory. */
bool users_note(const cv_stream_ *stream, const AccessLog *log);

/* Whether a task that may still run when the stream's next one starts, or for NULL the host's,
 * could conflict with such an access to the allocation at this address. */
bool users_may_conflict(const cv_stream_ *stream, const void *address, AccessKind kind);
/* The same for any access of the log. */
bool users_may_conflict_with(const cv_stream_ *stream, const AccessLog *log);

/* Before an allocation is freed. False if there is no memory. */
bool users_forget(const Footprint *whole);

#endif
