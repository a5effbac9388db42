/* The accesses of one stream's tasks that the host has not waited for.
 *
 * Most programs wait before anything could race, so a task's log is only kept, and is indexed when
 * somebody first searches it. In the index an access replaces an older one of the same line and
 * bytes, so a loop of launches takes no more room than one. A scattered access would take 20 times
 * the room there, so tasks that have some stay out of it until a search is sure to find something.
 */
#ifndef DEVICE_BACKLOG_H
#define DEVICE_BACKLOG_H

#include "device/reach.h"
#include "device/task.h"

/* The `owner` of a record in the index, whose `number` is the task's on its stream. */
typedef struct Task {
    Cause cause;
    uint32_t number;
    AccessLog log;  /* until it is indexed */
    size_t weight;  /* of that, in records */
    size_t touches; /* its scattered accesses, which the weight leaves out */
    size_t holders; /* the records in the index, or the queue */
} Task;

/* All zeros is an empty one. */
typedef struct Backlog {
    Ring queue; /* of the Task pointers that are not indexed */
    size_t queued_records, queued_touches, touches_after_thinning;
    Reach reach; /* of at least the queued tasks between these two: */
    uint32_t reach_after, reach_up_to;
    HistoryNodes nodes;
    History histories[ACCESS_KINDS];
    size_t records, records_after_sweep;
} Backlog;

/* False only if no task after `known` conflicts with the log. Where neither side has scattered
 * accesses, it leaves the answer to a search. */
bool backlog_may_conflict(Backlog *backlog, uint32_t known, const AccessLog *log);

/* The queued task that has so many after it, or NULL. */
Task *backlog_queued(const Backlog *backlog, size_t age);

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
