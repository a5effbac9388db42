/* Races between a new task and the queued ones that nothing orders before it. */
#ifndef DEVICE_TASK_RACE_H
#define DEVICE_TASK_RACE_H

#include "device/streams.h"

/* Before a launch that is given this address. Telling equal stores needs a hash of the earlier ones
 * before it runs. That is slow, so it is made only if another stream writes this very byte. */
void task_will_reach(const HostCall *call, const cv_stream_ *stream, const void *address);

/* Reports one race for each other stream: with its newest task that collides, because a wait for
 * that orders the rest as well. `stream` is NULL for what the host does itself. With
 * `changes_nothing`, the task's writes stored what memory already held. */
void task_check(const HostCall *call, const cv_stream_ *stream, AccessLog *log,
                bool changes_nothing);

/* Makes it the stream's next task, and takes over the log. */
void task_queue(const HostCall *call, cv_stream_ *stream, AccessLog *log);

/* The host itself reads or writes these bytes, or frees them. */
void host_accesses(const HostCall *call, const Footprint *bytes, AccessKind kind);
/* False if that would race with nothing. It reports nothing. */
bool host_may_race(const Footprint *bytes, AccessKind kind);

typedef struct TaskRace {
    const Cause *cause; /* of the later one */
    const Record *later, *earlier;
    bool is_on_host, has_equal_values;
} TaskRace;

void task_race_describe(Finding *finding, const TaskRace *race);

#endif
