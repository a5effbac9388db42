/* The bytes that some tasks access, with nothing of who or when. It shows that most tasks with
 * scattered accesses race with nothing, at a small part of the cost of making records of those. */
#ifndef DEVICE_REACH_H
#define DEVICE_REACH_H

#include "check/access_log.h"
#include "check/byte_set.h"

/* All zeros is an empty one. */
typedef struct Reach {
    ByteSet of_kind[ACCESS_KINDS];
} Reach;

/* False if there is no memory. */
bool reach_add(Reach *reach, const AccessLog *log);
bool reach_conflicts(const Reach *reach, const AccessLog *log);
void reach_free(Reach *reach);

/* Gives the bytes of each access, until the test gives true. It is first asked about the span of
 * a list of scattered accesses, and false leaves those out. */
typedef bool AccessTest(const Footprint *bytes, AccessKind kind, bool is_span, void *context);

static inline bool any_access(const AccessLog *log, AccessTest *test, void *context) {
    for (const BlockLog *of = log->of_block; of < log->of_block + log->blocks; of++) {
        Footprint bytes;
        for (size_t i = 0; i < of->records.count; i++) {
            bytes = record_bytes(&of->records.items[i]);
            if (test(&bytes, of->records.items[i].kind, false, context)) return true;
        }
        for (size_t i = 0; i < of->scattered.count; i++) {
            const Scattered *list = of->scattered.items[i];
            footprint_init(&bytes, list->start, list->end - list->start);
            if (!list->touches.count || !test(&bytes, list->model.kind, true, context)) continue;
            for (size_t at = 0; at < list->touches.count; at++) {
                touch_bytes(list, &list->touches.items[at], &bytes);
                if (test(&bytes, list->model.kind, false, context)) return true;
            }
        }
    }
    return false;
}

#endif
