/* Pools, queues and flag ids: what Ascend C calls TPipe, TBufPool, TQue and TBuf.
 *
 * A queue lends its buffers to two pipes in turn, and issues the flags between them:
 *
 *     cv_queue in = cv_new_queue(.name = "in", .from = CV_AT_GM, .to = CV_AT_VECIN, .depth = 1,
 *                                .buffers = 2, .bytes = 4096);
 *     cv_ref x = cv_as(cv_queue_alloc(in), CV_FLOAT);
 *     cv_copy(x, source, 1, 128);
 *     cv_queue_push(in, x);
 *     x = cv_as(cv_queue_pop(in), CV_FLOAT);
 *     cv_exp(y, x, cv_count(1024));
 *     cv_queue_free(in, x);
 *
 * It orders no other pipe, and never holds the scalar one. A queue to CV_AT_TSCM holds operands of
 * cubevec/matmul.h: docs/matmul.md has its rules.
 */
#ifndef CUBEVEC_QUEUES_H
#define CUBEVEC_QUEUES_H

#include <cubevec/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The vendor's logical positions, in its order. */
typedef enum cv_position {
    CV_AT_GM,
    CV_AT_A1,
    CV_AT_A2,
    CV_AT_B1,
    CV_AT_B2,
    CV_AT_C1,
    CV_AT_C2,
    CV_AT_CO1,
    CV_AT_CO2,
    CV_AT_VECIN,
    CV_AT_VECOUT,
    CV_AT_VECCALC,
    CV_AT_SPM,
    CV_AT_TSCM,
    CV_AT_C2PIPE2GM
} cv_position;

CV_API cv_memory cv_position_memory(cv_position position);

/* ---- Pools ---- */

/* A range of one memory that hands out buffers from its bottom up. All zeros is the core's own
 * pool, which spans every memory and also serves cv_alloc. */
typedef struct cv_pool {
    int32_t index, serial;
} cv_pool;

/* Takes the bytes from `parent`; or, unless `shared` is all zeros, lays them over that pool's. It
 * hands out at most so many buffers between resets, or with 0 any number. */
#define cv_new_pool(...) cv_new_pool_at(CV_HERE, __VA_ARGS__)
CV_API cv_pool cv_new_pool_at(cv_site site, cv_pool parent, cv_position position, int64_t bytes,
                              cv_pool shared, int64_t most_buffers);

/* A buffer of bytes, rounded up to a block, that nothing synchronises. */
#define cv_pool_alloc(...) cv_pool_alloc_at(CV_HERE, __VA_ARGS__)
CV_API cv_ref cv_pool_alloc_at(cv_site site, cv_pool pool, const char *name, cv_position position,
                               int64_t bytes);

/* Takes back the flags of the pool's queues, drains the core, and starts from the bottom again.
 * The queues of the core's own pool end there, and those of another can be used again. */
#define cv_pool_reset(pool) cv_pool_reset_at(CV_HERE, pool)
CV_API void cv_pool_reset_at(cv_site site, cv_pool pool);

/* What a TPipe does as it begins and ends. Opening resets the mask and the atomic mode, and on a
 * cube core sets M-to-MTE1 flags 0 to 2. Closing takes those back, and resets the core's pool. */
CV_API void cv_pipe_open_at(cv_site site);
CV_API void cv_pipe_close_at(cv_site site, bool drain);

/* The bytes of a memory that lie above all its buffers. */
#define cv_scratch(memory) cv_scratch_at(CV_HERE, memory)
CV_API cv_ref cv_scratch_at(cv_site site, cv_memory memory);

/* ---- Flag ids ---- */

/* The lowest id that no queue or event holds. Unless it is reserved, the next call gives it too. */
#define cv_take_flag(...) cv_take_flag_at(CV_HERE, __VA_ARGS__)
#define cv_release_flag(...) cv_release_flag_at(CV_HERE, __VA_ARGS__)
CV_API int64_t cv_take_flag_at(cv_site site, cv_pipe from, cv_pipe to, bool reserve);
CV_API void cv_release_flag_at(cv_site site, cv_pipe from, cv_pipe to, int64_t id);

/* The same for a5's buffer locks. */
#define cv_take_lock() cv_take_lock_at(CV_HERE)
#define cv_release_lock(id) cv_release_lock_at(CV_HERE, id)
CV_API int64_t cv_take_lock_at(cv_site site);
CV_API void cv_release_lock_at(cv_site site, int64_t id);

/* ---- Queues ---- */

/* Its members are private. All zeros is a queue that has no buffers yet. */
typedef struct cv_queue {
    int32_t index, serial;
} cv_queue;

typedef struct cv_queue_fields {
    const char *name;
    cv_position from, to; /* the data's way, which gives the memory and the two pipes */
    int64_t depth;        /* how many buffers may be pushed and not popped; 0 for all */
    int64_t buffers, bytes;
    cv_pool pool;
    int64_t declared_buffers, declared_bytes; /* unless 0, these must equal the two above */
    bool shared; /* to CV_AT_TSCM: the block's vector cores have the same bytes, not a copy each */
} cv_queue_fields;

#define cv_new_queue(...) cv_new_queue_at(CV_HERE, &(const cv_queue_fields){__VA_ARGS__})
CV_API cv_queue cv_new_queue_at(cv_site site, const cv_queue_fields *fields);

/* The four steps of a buffer. They give references to bytes, and take any into the buffer. */
#define cv_queue_alloc(queue) cv_queue_alloc_at(CV_HERE, queue)
#define cv_queue_push(queue, ref) cv_queue_push_at(CV_HERE, queue, ref)
#define cv_queue_pop(queue) cv_queue_pop_at(CV_HERE, queue, NULL)
#define cv_queue_free(queue, ref) cv_queue_free_at(CV_HERE, queue, ref)
CV_API cv_ref cv_queue_alloc_at(cv_site site, cv_queue queue);
CV_API void cv_queue_push_at(cv_site site, cv_queue queue, cv_ref ref);
/* Pops that buffer, or if it is NULL the oldest. */
CV_API cv_ref cv_queue_pop_at(cv_site site, cv_queue queue, const cv_ref *ref);
CV_API void cv_queue_free_at(cv_site site, cv_queue queue, cv_ref ref);

/* Fills a TSCM buffer, from UB or GM, as cv_copy or cv_nd2nz would. */
#define cv_tscm_copy(...) cv_tscm_copy_at(CV_HERE, &(const cv_copy_fields){__VA_ARGS__})
#define cv_tscm_nd2nz(...) cv_tscm_nd2nz_at(CV_HERE, &(const cv_nd2nz_fields){__VA_ARGS__})
CV_API void cv_tscm_copy_at(cv_site site, const cv_copy_fields *fields);
CV_API void cv_tscm_nd2nz_at(cv_site site, const cv_nd2nz_fields *fields);

/* A push that orders the pipes of another way than the queue's own. */
CV_API void cv_queue_push_between_at(cv_site site, cv_queue queue, cv_ref ref, cv_position from,
                                     cv_position to);

/* Takes back the flags that its free buffers hold. */
#define cv_queue_release(queue) cv_queue_release_at(CV_HERE, queue)
CV_API void cv_queue_release_at(cv_site site, cv_queue queue);

typedef struct cv_queue_counts {
    int64_t pushed, idle; /* buffers */
    int64_t room;         /* for pushes */
} cv_queue_counts;

#define cv_queue_count(queue) cv_queue_count_at(CV_HERE, queue)
CV_API cv_queue_counts cv_queue_count_at(cv_site site, cv_queue queue);

#ifdef __cplusplus
}
#endif
#endif
