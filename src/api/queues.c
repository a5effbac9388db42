/* queues.h: each function finds the calling core and hands on to the runtime. */
#include "api/launch.h"

#include "runtime/queues.h"

#include <cubevec/ascendc.h>

cv_memory cv_position_memory(cv_position position) { return position_memory(position); }

cv_pool cv_new_pool_at(cv_site site, cv_pool parent, cv_position position, int64_t bytes,
                       cv_pool shared, int64_t most_buffers) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? pool_new(runtime, site, parent, position, bytes, shared, most_buffers)
                   : (cv_pool){0};
}

cv_ref cv_pool_alloc_at(cv_site site, cv_pool pool, const char *name, cv_position position,
                        int64_t bytes) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? queue_new_plain(runtime, site, pool, name, position, bytes) : (cv_ref){0};
}

void cv_pool_reset_at(cv_site site, cv_pool pool) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) pool_rewind(runtime, site, pool, true);
}

void cv_pipe_open_at(cv_site site) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) pipe_open(runtime, site);
}

void cv_pipe_close_at(cv_site site, bool drain) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) pipe_close(runtime, site, drain);
}

cv_ref cv_scratch_at(cv_site site, cv_memory memory) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? pool_scratch(runtime, site, memory) : (cv_ref){0};
}

int64_t cv_take_flag_at(cv_site site, cv_pipe from, cv_pipe to, bool reserve) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? flag_take(runtime, site, from, to, reserve) : 0;
}

void cv_release_flag_at(cv_site site, cv_pipe from, cv_pipe to, int64_t id) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) flag_release(runtime, site, (FlagId){from, to, id});
}

int64_t cv_take_lock_at(cv_site site) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? lock_take(runtime, site) : 0;
}

void cv_release_lock_at(cv_site site, int64_t id) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) lock_release(runtime, site, id);
}

cv_queue cv_new_queue_at(cv_site site, const cv_queue_fields *fields) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? queue_new(runtime, site, fields) : (cv_queue){0};
}

cv_lent_ cv_queue_alloc_(cv_site site, cv_queue queue) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? queue_alloc(runtime, site, queue) : (cv_lent_){0};
}

void cv_queue_push_(cv_site site, cv_queue queue, int32_t buffer) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) queue_push(runtime, site, queue, buffer);
}

cv_lent_ cv_queue_pop_(cv_site site, cv_queue queue, int32_t buffer) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? queue_pop(runtime, site, queue, buffer) : (cv_lent_){0};
}

void cv_queue_free_(cv_site site, cv_queue queue, int32_t buffer) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) queue_free(runtime, site, queue, buffer);
}

cv_ref cv_queue_alloc_at(cv_site site, cv_queue queue) {
    return cv_lent_ref_(cv_queue_alloc_(site, queue), CV_UINT8);
}

void cv_queue_push_at(cv_site site, cv_queue queue, cv_ref ref) {
    cv_queue_push_(site, queue, ref.buffer);
}

void cv_queue_push_between_at(cv_site site, cv_queue queue, cv_ref ref, cv_position from,
                              cv_position to) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) queue_push_between(runtime, site, queue, ref.buffer, (cv_position[]){from, to});
}

cv_ref cv_queue_pop_at(cv_site site, cv_queue queue, const cv_ref *ref) {
    int32_t buffer = !ref ? 0 : ref->buffer ? ref->buffer : -1; /* an empty one is in no queue */
    return cv_lent_ref_(cv_queue_pop_(site, queue, buffer), CV_UINT8);
}

void cv_queue_free_at(cv_site site, cv_queue queue, cv_ref ref) {
    cv_queue_free_(site, queue, ref.buffer);
}

void cv_queue_release_at(cv_site site, cv_queue queue) {
    Runtime *runtime = calling_runtime(site);
    if (runtime) queue_release(runtime, site, queue);
}

cv_queue_counts cv_queue_count_at(cv_site site, cv_queue queue) {
    Runtime *runtime = calling_runtime(site);
    return runtime ? queue_count(runtime, site, queue) : (cv_queue_counts){0};
}

void cv_tscm_copy_at(cv_site site, const cv_copy_fields *fields) { cv_data_copy_(site, fields); }

void cv_tscm_nd2nz_at(cv_site site, const cv_nd2nz_fields *fields) {
    cv_nd2nz_fields own = *fields;
    if (!own.matrices) own.matrices = 1;
    cv_data_copy_nd2nz_(site, &own);
}
