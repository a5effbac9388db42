/* Streams, events, and what the host knows of them.
 *
 * A stream's clock says which tasks finish before its next one starts. The host's is the `awaited`
 * of each stream, and every later task knows it too. All host threads share that one clock: what
 * orders them cannot be seen from here, and the order of their calls never contradicts it.
 */
#ifndef DEVICE_STREAMS_H
#define DEVICE_STREAMS_H

#include "device/backlog.h"
#include "device/loans.h"
#include "device/progress.h"

typedef struct SitePair {
    cv_site later, earlier;
    Severity severity;
    bool is_hidden;
} SitePair;

/* It is never freed: one that has ended and been waited for is used again, and counts on. */
struct cv_stream_ {
    size_t lane;
    const void *context;
    bool is_default, has_ended;
    Progress known;
    uint32_t awaited;
    Backlog backlog;
    VEC(SitePair) told; /* the races with the backlog that were found since it was last empty */
    Loans loans;
    uint32_t failed_task; /* or 0 */
    cv_kernel_failure_ failure;
    cv_graph_ *capture; /* that its tasks go into, or NULL */
    size_t branch;      /* its number there */
};

struct cv_stream_event_ {
    Progress known;   /* at its latest record; over the branches, if that was captured */
    uint64_t capture; /* the serial number of that graph, or 0 */
    size_t node;      /* of the record there */
};

size_t stream_count(void);
cv_stream_ *stream_at(size_t lane);

/* NULL if there is no memory. */
cv_stream_ *stream_new(const void *context, bool is_default);

static inline uint32_t stream_latest(const cv_stream_ *stream) {
    return stream->known.items[stream->lane];
}

/* Counts one more task, and gives its number. */
static inline uint32_t stream_advance(cv_stream_ *stream) {
    return ++stream->known.items[stream->lane];
}

/* The last task of `other` that finishes before the stream's next, or for NULL the host's. */
uint32_t stream_knows(const cv_stream_ *stream, const cv_stream_ *other);
/* Whether all of those do. */
bool stream_follows(const cv_stream_ *stream, const Progress *tasks);
/* Whether some task may still be running when that next one starts. */
bool stream_has_rivals(const cv_stream_ *stream);

void host_await(const HostCall *call, const Progress *progress);
static inline bool host_has_awaited(const Progress *tasks) { return stream_follows(NULL, tasks); }

/* Its latest task has failed. Only the first failure is kept. */
void stream_fail(cv_stream_ *stream, const cv_kernel_failure_ *failure);
/* Forgets the stream's failure if that is among its tasks up to `number`, and gives it unless
 * `failure` already holds one. */
void stream_take_failure(cv_stream_ *stream, uint32_t number, cv_kernel_failure_ *failure);

#endif
