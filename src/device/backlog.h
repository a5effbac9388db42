/* The accesses of one stream's tasks that the host has not waited for.
 *
 * Most programs wait before anything could race, so a task's log is only kept, and is indexed when
 * somebody first searches it. In the index an access replaces an older one of the same line and
 * bytes, so a loop of launches takes no more room than one.
 */
#ifndef DEVICE_BACKLOG_H
#define DEVICE_BACKLOG_H

#include "device/task.h"

/* The `owner` of a record in the index, whose `number` is the task's on its stream. */
typedef struct Task {
    Cause cause;
    uint32_t number;
    AccessLog log;  /* until it is indexed */
    size_t weight;  /* of that, in records */
    size_t holders; /* the records in the index, or the queue */
} Task;

/* All zeros is an empty one. */
typedef struct Backlog {
    Ring queue; /* of the Task pointers that are not indexed */
    size_t queued_records;
    HistoryNodes nodes;
    History histories[ACCESS_KINDS];
    size_t records, records_after_sweep;
} Backlog;

/* Each of these gives false if there is no memory. */

/* Takes over the log. */
bool backlog_add(Backlog *backlog, const Cause *cause, uint32_t number, AccessLog *log);
/* Call it before searching the histories. */
bool backlog_index(Backlog *backlog);
/* The tasks up to that number have finished. Unless `is_all`, their records may stay a while. */
bool backlog_retire(Backlog *backlog, uint32_t number, bool is_all);
/* Drops what touches an allocation that is being freed. */
bool backlog_forget(Backlog *backlog, const Footprint *bytes);

#endif
