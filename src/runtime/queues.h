/* Pools, queues and the ids that they take. pool.c has the pools and the ids, and queue.c the steps
 * of a buffer, and tscm.c the further rules of TSCM. A fault here stops the kernel. */
#ifndef RUNTIME_QUEUES_H
#define RUNTIME_QUEUES_H

#include "runtime/matmul.h"
#include "runtime/runtime.h"

#include <cubevec/ascendc.h>
#include <cubevec/queues.h>

enum { MOST_POOLS = 64, MOST_QUEUES = 256, MOST_QUEUE_BUFFERS = 512, PIPE_BUFFERS = 64 };

typedef struct Pool {
    cv_site site;
    cv_memory memory;
    int64_t start_bytes, next_bytes, end_bytes;
    int64_t buffers, most_buffers;
    int32_t serial;
    uint64_t last_use;
} Pool;

typedef enum LendingStage { STAGE_FREE, STAGE_ALLOCATED, STAGE_PUSHED, STAGE_POPPED } LendingStage;

/* One buffer of a queue. */
typedef struct Lent {
    int32_t buffer;       /* its number on the core */
    cv_lent_ given;       /* to the kernel */
    struct Queue *owner;  /* that it is allocated from */
    struct Queue *holder; /* that it was last pushed to */
    struct Lent *next;    /* among its owner's, in a ring */
    LendingStage stage;
    cv_site site;   /* of its latest step */
    uint64_t order; /* of its push */
    bool flagged;   /* `flag` is set, and not yet waited for */
    FlagId flag;
    int lock; /* -1 unless buffer locks order it in place of flags */
} Lent;

typedef struct Queue {
    int32_t serial;
    cv_pool pool;
    cv_memory memory;
    cv_pipe producer, consumer;
    bool plain;       /* a single buffer with no steps of its own */
    bool silent;      /* its pipes are the other side's, so this core only keeps the books */
    bool uses_locks;  /* in place of flags */
    bool sends_flags; /* it is neither of those, and has two pipes */
    bool tscm, shared;
    cv_memory tscm_source;
    int64_t depth, pushed;
    int32_t count;
    Lent *buffers, *next; /* the second is the one to try first */
    Lent *last_pushed;    /* perhaps another queue's */
} Queue;

typedef struct Queues {
    bool open;
    cv_site open_site;
    int32_t serials, pool_count, queue_count, lent_count;
    int32_t pipe_buffers; /* those taken from the core's own pool */
    int32_t tscm_buffers; /* those that are filled from UB */
    int64_t tscm_bytes;
    uint32_t taken_locks;
    uint64_t pushes, pool_uses;
    /* Only as many as the counts above are set. */
    Pool pools[MOST_POOLS];
    Queue queues[MOST_QUEUES];
    Lent lent[MOST_QUEUE_BUFFERS];
} Queues;

static inline void queues_init(Queues *queues) { memset(queues, 0, offsetof(Queues, pools)); }

/* ---- pool.c ---- */

_Noreturn void runtime_misuse(Runtime *runtime, cv_site site, const char *hint, const char *format,
                              ...) PRINTF_LIKE(4, 5);

/* CV_GM for one that has no on-chip memory. */
cv_memory position_memory(cv_position position);
const char *position_name(cv_position position);

/* A buffer at an address, or the one that this line has placed there before. A NULL name is looked
 * up by the line. */
cv_ref runtime_place(Runtime *runtime, Allocation request, int64_t address);

cv_pool pool_new(Runtime *runtime, cv_site site, cv_pool parent, cv_position position,
                 int64_t bytes, cv_pool shared, int64_t most_buffers);

/* The request counts bytes. The first only checks, names and rounds it. */
void pool_admit(Runtime *runtime, cv_pool pool, Allocation *request, char name[NAME_BYTES]);
cv_ref pool_take(Runtime *runtime, cv_pool pool, Allocation request);
void pool_rewind(Runtime *runtime, cv_site site, cv_pool pool, bool drain);
cv_ref pool_scratch(Runtime *runtime, cv_site site, cv_memory memory);
void pipe_open(Runtime *runtime, cv_site site);
void pipe_close(Runtime *runtime, cv_site site, bool drain);
/* For when the kernel returns. */
void queues_close(Runtime *runtime);

_Noreturn void flags_are_taken(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to);

/* For two pipes that exist, and an id that does. */
static inline int64_t id_take(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to,
                              bool reserve) {
    uint8_t *taken = &runtime->taken_ids[from][to];
    int id = __builtin_ctz(~(unsigned)*taken);
    if (id == FLAG_IDS) flags_are_taken(runtime, site, from, to);
    *taken |= (unsigned)reserve << id;
    return id;
}
static inline void id_release(Runtime *runtime, FlagId flag) {
    runtime->taken_ids[flag.from][flag.to] &= ~(1U << flag.id);
}

/* The same for any that a kernel gives. */
int64_t flag_take(Runtime *runtime, cv_site site, cv_pipe from, cv_pipe to, bool reserve);
void flag_release(Runtime *runtime, cv_site site, FlagId flag);
int64_t lock_take(Runtime *runtime, cv_site site);
void lock_release(Runtime *runtime, cv_site site, int64_t id);

/* ---- queue.c ---- */

cv_queue queue_new(Runtime *runtime, cv_site site, const cv_queue_fields *fields);
cv_ref queue_new_plain(Runtime *runtime, cv_site site, cv_pool pool, const char *name,
                       cv_position position, int64_t bytes);
cv_lent_ queue_alloc(Runtime *runtime, cv_site site, cv_queue handle);
void queue_push(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer);
/* The same with the pipes of another way. */
void queue_push_between(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer,
                        const cv_position way[2]);
/* For 0, the oldest. */
cv_lent_ queue_pop(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer);
void queue_free(Runtime *runtime, cv_site site, cv_queue handle, int32_t buffer);
void queue_release(Runtime *runtime, cv_site site, cv_queue handle);
cv_queue_counts queue_count(Runtime *runtime, cv_site site, cv_queue handle);
/* Takes back its flags and its locks, and makes every buffer free. */
void queue_settle(Runtime *runtime, cv_site site, Queue *queue);

/* As the end of "it was last ...". */
const char *stage_name(LendingStage stage);
/* `step` is the end of "it cannot be ...". */
_Noreturn void queue_out_of_order(Runtime *runtime, cv_site site, const Lent *lent,
                                  const char *step);

/* ---- tscm.c ---- */

cv_ref tscm_take(Runtime *runtime, const cv_queue_fields *fields, Allocation request);
void tscm_check_registration(Runtime *runtime, cv_site site);
/* For a matmul's operand and its result, which may be in any buffer. */
void tscm_check_read(Runtime *runtime, cv_site site, cv_ref ref);
void tscm_check_write(Runtime *runtime, cv_site site, cv_ref ref);
void tscm_report_unfreed(Runtime *runtime, const Lent *lent);
/* False if the caller is to issue it as any other copy. Its references must be sound. */
bool tscm_copy(Runtime *runtime, cv_site site, TscmCopy copy);

/* ---- line_names.c ---- */

void line_names_add(const char *file, int line, const char *name);
/* NULL if the line has none. It lasts as long as the process. */
const char *line_name(cv_site site);

#endif
