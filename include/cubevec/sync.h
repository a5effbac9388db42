/* What a kernel calls to order its pipes and its cores. kernel.h includes it. */
#ifndef CUBEVEC_SYNC_H
#define CUBEVEC_SYNC_H

#include <cubevec/instructions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Synchronisation within a core ---- */

/* The set fires when the earlier work of `from` has finished; the wait holds `to` alone. */
#define cv_set_flag(from, to, id) cv_set_flag_at(CV_HERE, from, to, id)
#define cv_wait_flag(from, to, id) cv_wait_flag_at(CV_HERE, from, to, id)
CV_API void cv_set_flag_at(cv_site site, cv_pipe from, cv_pipe to, int64_t id);
CV_API void cv_wait_flag_at(cv_site site, cv_pipe from, cv_pipe to, int64_t id);

/* Holds a pipe's later work until its earlier work has finished. CV_PIPE_ALL drains the core. */
#define cv_barrier(pipe) cv_barrier_at(CV_HERE, pipe)
CV_API void cv_barrier_at(cv_site site, cv_pipe pipe);

/* An event is `depth` flags of one pair of pipes, which its sets and its waits each use in turn.
 * A preset event starts with every flag set, and waits for them all again when the kernel returns.
 */
typedef struct cv_event {
    int32_t index;
} cv_event;

#define cv_new_event(from, to, depth) cv_new_event_at(CV_HERE, from, to, depth, false)
#define cv_new_preset_event(from, to, depth) cv_new_event_at(CV_HERE, from, to, depth, true)
#define cv_set(event) cv_set_at(CV_HERE, event)
#define cv_wait(event) cv_wait_at(CV_HERE, event)
CV_API cv_event cv_new_event_at(cv_site site, cv_pipe from, cv_pipe to, int64_t depth, bool preset);
CV_API void cv_set_at(cv_site site, cv_event event);
CV_API void cv_wait_at(cv_site site, cv_event event);

/* The buffer locks of a5, its get_buf and rls_buf, with ids 0 to 31. Each pipe puts a lock and an
 * unlock around its work on a buffer, and the pairs of one id then run in the program's order. Two
 * pairs in a row on one pipe order nothing. */
typedef enum cv_lock_mode {
    CV_LOCK_BLOCKING,    /* the lock holds its pipe until every earlier unlock has completed */
    CV_LOCK_NON_BLOCKING /* it holds nothing, so the pair only signals */
} cv_lock_mode;

#define cv_lock_buffer(pipe, id, mode) cv_lock_buffer_at(CV_HERE, pipe, id, mode)
#define cv_unlock_buffer(pipe, id, mode) cv_unlock_buffer_at(CV_HERE, pipe, id, mode)
CV_API void cv_lock_buffer_at(cv_site site, cv_pipe pipe, int64_t id, cv_lock_mode mode);
CV_API void cv_unlock_buffer_at(cv_site site, cv_pipe pipe, int64_t id, cv_lock_mode mode);

/* ---- Synchronisation between cores ---- */

typedef enum cv_cross_mode {
    CV_CROSS_ALL = 0,     /* among all cube cores, or all vector cores, of the launch */
    CV_CROSS_VECTORS = 1, /* between the vector cores of a block */
    CV_CROSS_SIDES = 2,   /* from the cube core to each vector core, or from both of them to it */
    /* a5: between the cube core and one vector core, with counters of its own. The cube names
     * vector core 1 by id + 16, in sets and waits alike. */
    CV_CROSS_PAIR = 4
} cv_cross_mode;

/* The set fires when the earlier work of `pipe` has finished; the wait holds the whole core. */
#define cv_cross_set(mode, pipe, id) cv_cross_set_at(CV_HERE, mode, pipe, id)
#define cv_cross_wait(id) cv_cross_wait_at(CV_HERE, id)
CV_API void cv_cross_set_at(cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id);
CV_API void cv_cross_wait_at(cv_site site, int64_t id);

/* On a5 this wait holds `pipe` alone, and on a2 the whole core. Modes 0 to 2 share their counters,
 * so a wait in one of them takes a signal of any. */
#define cv_cross_wait_on(mode, pipe, id) cv_cross_wait_on_at(CV_HERE, mode, pipe, id)
CV_API void cv_cross_wait_on_at(cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id);

/* Barriers over every core of the launch, or every vector core. They use ids 11 to 14. */
#define cv_sync_all() cv_sync_all_at(CV_HERE, false)
#define cv_sync_all_vectors() cv_sync_all_at(CV_HERE, true)
CV_API void cv_sync_all_at(cv_site site, bool vectors_only);

/* A mutex lends `depth` slots from a producer to a consumer on the other side of the block: the
 * cube produces in a CvMutex, and the vector cores in a VcMutex. Every core of the block makes it.
 * The consumer then grants `depth` credits, and the producer takes them back when the kernel
 * returns. Ready fires after the producer's work on ready_pipe, and free after the consumer's on
 * free_pipe. */
typedef struct cv_mutex {
    int32_t index;
} cv_mutex;

#define cv_cv_mutex(id, depth, ready_pipe, free_pipe)                                              \
    cv_new_mutex_at(CV_HERE, true, id, depth, ready_pipe, free_pipe)
#define cv_vc_mutex(id, depth, ready_pipe, free_pipe)                                              \
    cv_new_mutex_at(CV_HERE, false, id, depth, ready_pipe, free_pipe)
CV_API cv_mutex cv_new_mutex_at(cv_site site, bool cube_produces, int64_t id, int64_t depth,
                                cv_pipe ready_pipe, cv_pipe free_pipe);

/* The same, but on a5 the producer's lock holds only lock_pipe, and the consumer's wait only
 * wait_pipe. The pipes are in the order of the steps. */
#define cv_cv_mutex_on(id, depth, lock_pipe, ready_pipe, wait_pipe, free_pipe)                     \
    cv_new_mutex_on_at(CV_HERE, true, id, depth, lock_pipe, ready_pipe, wait_pipe, free_pipe)
#define cv_vc_mutex_on(id, depth, lock_pipe, ready_pipe, wait_pipe, free_pipe)                     \
    cv_new_mutex_on_at(CV_HERE, false, id, depth, lock_pipe, ready_pipe, wait_pipe, free_pipe)
CV_API cv_mutex cv_new_mutex_on_at(cv_site site, bool cube_produces, int64_t id, int64_t depth,
                                   cv_pipe lock_pipe, cv_pipe ready_pipe, cv_pipe wait_pipe,
                                   cv_pipe free_pipe);

typedef enum cv_mutex_step {
    CV_MUTEX_LOCK,
    CV_MUTEX_READY,
    CV_MUTEX_WAIT,
    CV_MUTEX_FREE
} cv_mutex_step;

#define cv_mutex_lock(mutex) cv_mutex_step_at(CV_HERE, mutex, CV_MUTEX_LOCK)   /* producer */
#define cv_mutex_ready(mutex) cv_mutex_step_at(CV_HERE, mutex, CV_MUTEX_READY) /* producer */
#define cv_mutex_wait(mutex) cv_mutex_step_at(CV_HERE, mutex, CV_MUTEX_WAIT)   /* consumer */
#define cv_mutex_free(mutex) cv_mutex_step_at(CV_HERE, mutex, CV_MUTEX_FREE)   /* consumer */
CV_API void cv_mutex_step_at(cv_site site, cv_mutex mutex, cv_mutex_step step);

#ifdef __cplusplus
}
#endif
#endif
