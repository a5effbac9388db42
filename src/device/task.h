/* A task is a launch, a copy or a fill that the host gives to a stream or makes itself.
 *
 * The files of streams, all of which need the device's lock:
 *
 *   streams.c      the clocks of the streams and of the host
 *   backlog.c      the accesses of the tasks that the host has not waited for
 *   covers.c       drops the scattered ones that are made again;  reach.c  has their bytes
 *   users.c        which of those use each allocation
 *   task_race.c    compares a new task with them;  task_report.c  has the words
 *   pinned.c       pinned host memory;  loans.c  the parts of it that queued copies use
 *   courier.c      brings a result there that the host never waits for
 *   transfer.c     copies and fills
 *   capture.c      puts tasks into a graph;  graph.c  runs it
 */
#ifndef DEVICE_TASK_H
#define DEVICE_TASK_H

#include "check/access_log.h"

#include <cubevec/streams.h>

typedef enum TaskKind { TASK_LAUNCH, TASK_TRANSFER, TASK_FREE, TASK_HOST_CODE } TaskKind;

/* Where the program asked for a task. */
typedef struct Cause {
    TaskKind kind;
    const char *name; /* of the kernel, or of the call */
    cv_site site;
    cv_site replay; /* of the call that runs the graph, if the task is in one */
} Cause;

/* The call that the host is in. */
typedef struct HostCall {
    Cause cause;
    Findings *findings;
    bool (*hides)(const FindingKey *key);
} HostCall;

static inline Footprint footprint_of_rows(const void *start, size_t bytes, size_t rows,
                                          size_t pitch_bytes) {
    Footprint footprint;
    footprint_init(&footprint, (intptr_t)start, (int64_t)bytes);
    footprint_repeat(&footprint, (int64_t)rows, (int64_t)pitch_bytes);
    return footprint;
}

static inline uint8_t *memory_at(int64_t address) {
    return (uint8_t *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* A hash of what those bytes hold now. */
uint64_t digest_of(const Footprint *bytes);

/* Such as "a launch of add", or "aclrtMemcpy". */
void cause_describe(Text *text, const Cause *cause);

#endif
