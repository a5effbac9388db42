/* The machine runs one launch: a kernel on every core, with the chip's pipes and flags.
 *
 * This file is what the layers above call. model.h has the parts, for observers and for the
 * machine's own files:
 *
 *   scheduler.c  spreads groups over threads, in phases that end when no group can move
 *   group.c      runs the fibers of one group's cores in turn
 *   pipes.c      the queues, and waiting
 *   issue.c      an instruction from its decoding to its effect
 *   plan.c       keeps it decoded, for the next time that its line comes
 *   scalar.c     scalar loads and stores;  scalar_batch.c  hands them to the observers
 *   implicit.c   the synchronisation that a compiler would insert
 *   flags.c      flags and barriers within a core;  cross.c  between cores
 *   mail.c       letters between the cores of a group
 *   locks.c      buffer locks;  units.c  the unit flags between Mmad and Fixpipe
 *   polling.c    loops that poll GM, over board.c and outbox.c
 *   watchdog.c   the time limit;  interrupt.c  stops a compiled loop with a signal
 *   deadlock.c   says why nothing can move;  faults.c  turns faults into findings
 */
#ifndef MACHINE_MACHINE_H
#define MACHINE_MACHINE_H

#include "isa/isa.h"
#include "report/filter.h"

typedef struct Core Core;
typedef struct Observer Observer;

/* What each core runs. */
typedef void Entry(Core *core, const void *context);

typedef struct SyncPolicy {
    Pipes in_order;       /* each instruction of these ends before the next starts */
    bool scalar_hazards;  /* on a vector core, S and another pipe that share a buffer get a flag */
    bool scalar_precedes; /* a scalar access ends before anything issued after it */
} SyncPolicy;

enum { MOST_BLOCKS = 65535, MOST_OBSERVERS = 16, GROUP_CORES = 3 };

static inline int cores_in_block(cv_cores cores) {
    return cores == CV_MIX ? 3 : cores == CV_MIX_1_1 ? 2 : 1;
}

static inline Side side_in_block(cv_cores cores, int index) {
    return cores == CV_VECTOR || index ? SIDE_VECTOR : SIDE_CUBE;
}

typedef struct MachineConfig {
    Platform platform;
    struct Sources *sources;      /* of the tags that some tensors keep; NULL if none does */
    struct AccessLog *access_log; /* may be NULL */
    cv_cores cores;
    int64_t blocks;
    int64_t live_blocks; /* the chip runs at most so many at once */
    int threads;
    bool keep_going;
    /* The kernel is Ascend C. It has pointers, does not say which tensors are outputs, and leaves
     * out what is meant for the other kind of core. */
    bool on_device;
    bool is_pure;                /* the kernel can change nothing but GM, and print */
    bool can_replay;             /* it is pure, and what it overwrites is saved */
    struct LaunchTags *replayed; /* NULL unless this is a replay, which prints nothing */
    bool follows_polls;          /* a loop that polls GM orders what follows it */
    bool pauses;                 /* at each new error, for a debugger */
    bool skips_arithmetic;       /* only scalar accesses and functions have an effect */
    struct Timeline *timeline;   /* NULL unless an observer wants each step that a pipe takes */
    int64_t limit_seconds;       /* 0 for none */
    /* Told from another thread, each second of a long launch, and at its end with 0 seconds. */
    void (*progress)(const void *subject, int64_t ended_blocks, int64_t seconds);
    const void *progress_subject;
    /* Told once, from another thread, of a launch that cannot be stopped. It has the findings so
     * far, and the launch cannot end before it returns. */
    void (*stuck)(cv_launch *launch, const Findings *findings);
    cv_launch *launch;
    const char *const *cancel_reason;
    const _Atomic bool *cancelled; /* another thread may set it, and every group then stops */
    SyncPolicy policy;
    const Filter *filter;
    const Observer *observers[MOST_OBSERVERS];
    int observer_count;
    Entry *entry;
    const void *context;
} MachineConfig;

/* Adds what it finds to `findings`, and says there if memory ran out. Gives whether every block
 * ran to its end. */
bool machine_run(const MachineConfig *config, Findings *findings);

/* ---- For code that runs on a core ---- */

/* NULL on a thread that is not running a kernel. */
extern _Thread_local Core *running_core __attribute__((visibility("hidden")));
static inline Core *current_core(void) { return running_core; }

typedef struct CoreIdentity {
    Side side;
    int64_t block, blocks;
    int64_t sub_block, sub_blocks;
    int64_t vectors; /* the vector cores of a mixed block */
    bool mixed;      /* the block has cores of both sides */
} CoreIdentity;

const CoreIdentity *core_identity(const Core *core);
CoreState *core_state(Core *core);
/* One pointer for the use of the entry function. */
void **core_context(Core *core);

/* Memory for the entry function, which the machine owns. A second call may move it. */
void *core_scratch(Core *core, size_t bytes);

/* To report a fault, fill this and call one of the four below. */
Fault *core_fault(Core *core);
/* Returns only under keep_going, where the caller skips what it was asked to do. */
void core_refuse(Core *core, cv_site site);
/* Makes it a warning, and goes on. */
void core_warn(Core *core, cv_site site);
/* Makes it an error, and goes on. */
void core_error(Core *core, cv_site site);
/* The group ends here. */
_Noreturn void core_stop(Core *core, cv_site site);

/* Does not return if the group must stop. A long loop that issues nothing calls it. */
void core_poll(Core *core);
/* The same, and names the loop's line. If the core has issued since the last call, it is left to
 * stop at an instruction, so that the line does not depend on the moment. */
void core_poll_loop(Core *core, cv_site site);
/* Polls, and begins something that the program issues. The functions below call it themselves. */
void core_begin_step(Core *core, cv_site site);

/* Fill the fields of core_draft, then issue them. Gives the value of a scalar load. */
Fields *core_draft(Core *core, cv_site site);
uint64_t core_issue(Core *core, const Family *family);
/* The same for fields that are filled already. */
void core_issue_fields(Core *core, cv_site site, const Family *family, const void *fields);

typedef enum ScalarMode {
    SCALAR_READS = 0,
    SCALAR_WRITES = 1,
    SCALAR_IS_REAL = 2, /* the value is a float's bits; otherwise an int64_t, which a store wraps */
} ScalarMode;

/* Loads or stores one element, with those modes together. Gives what a load has read. */
uint64_t core_scalar(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode, uint64_t bits);
/* Before a change that is no step, but that the scalar accesses so far must not see. */
void core_end_batch(Core *core);

/* Holds the core until these pipes have nothing queued. It orders nothing. */
void core_await_pipes(Core *core, cv_site site, Pipes pipes);
bool core_in_call(const Core *core);
/* Whether it has issued an instruction to any pipe but S. */
bool core_has_worked(const Core *core);
/* For a call instruction that is running: checks an access and gives its address. */
void *core_touch(Core *core, cv_site site, const cv_ref *ref, int64_t elements, bool write);

typedef struct ThreadAccess {
    int32_t buffer;
    AccessKind kind;
    int64_t start;            /* of the 64, within the buffer */
    uint64_t inside;          /* a bit for each: in the buffer, */
    uint64_t written, wanted; /* stored to since the barrier, and accessed now */
} ThreadAccess;

/* The same for runs of GM or UB that it has already accessed. `digest` is of what it stored to GM.
 */
void core_touched(Core *core, cv_site site, const cv_ref *ref, AccessKind kind, int64_t run_bytes,
                  Stride runs, uint64_t digest);
/* The program has itself loaded these bytes of GM, and so knows of the small stores to them. */
void core_has_polled(Core *core, cv_site site, const uint8_t *address, int64_t bytes);
/* Waits until the lower blocks have done all that they can, so that it sees their atomic stores. */
void core_await_turn(Core *core);
/* The same, and until the higher blocks have paused. From then on the blocks run one at a time. */
void core_run_alone(Core *core);
/* Makes the group's own atomic stores visible. */
void core_settle_atomics(Core *core);
/* Before threads first make this kind of access to 64 bytes of a buffer; see Observer.reaching. */
uint64_t core_will_reach(Core *core, cv_site site, const ThreadAccess *access);
void core_will_change_variable(Core *core, uint8_t *start, size_t bytes);
bool core_is_replaying(const Core *core);
/* Of its latest step. */
cv_site core_last_site(Core *core);

/* Waits until pipe V has written it. */
uint64_t core_vector_result(Core *core, cv_site site, cv_result which);

typedef struct FlagId {
    cv_pipe from, to;
    int64_t id;
} FlagId;

/* Why a library routine waits, so that a deadlock can be told in its terms. */
typedef struct Purpose {
    const char *name; /* such as "the lock of CvMutex" */
    const char *hint;
    bool knows_mode; /* the chip's wait has none, but a language's may */
    cv_cross_mode mode;
} Purpose;

/* Whether this core has such a flag. If not, the core's fault says why. */
bool core_has_flag(Core *core, FlagId flag);
void core_set_flag(Core *core, cv_site site, FlagId id);
void core_wait_flag(Core *core, cv_site site, FlagId id);
/* The same within a queue or as the kernel ends, where the kernel has no choice. */
void core_wait_queue_flag(Core *core, cv_site site, FlagId id);
/* Library routines have FLAG_IDS more flags for each pair of pipes, which a kernel cannot name, so
 * the two never collide. The pair must exist. */
void core_set_library_flag(Core *core, cv_site site, FlagId id);
void core_wait_library_flag(Core *core, cv_site site, FlagId id);
/* The later work of `to` waits for the earlier work of `from`, by the last of those flags. */
void core_fence(Core *core, cv_site site, cv_pipe from, cv_pipe to);
void core_barrier(Core *core, cv_site site, cv_pipe pipe);
/* What is issued later knows that the scalar accesses so far have ended. */
void core_scalar_fence(Core *core, cv_site site);
/* Cleans and invalidates the scalar cache's line at a reference, or for NULL all of it. */
void core_clean_cache(Core *core, cv_site site, const cv_ref *ref);
void core_cross_set(Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id);
/* Holds `pipe` alone if the chip can, and otherwise S. The purpose may be NULL, and must outlast
 * the launch. */
void core_cross_wait_on(Core *core, cv_site site, cv_cross_mode mode, cv_pipe pipe, int64_t id,
                        const Purpose *purpose);
/* On S, in modes 0 to 2. */
void core_cross_wait(Core *core, cv_site site, int64_t id, const Purpose *purpose);
/* Whether the chip and the launch have cross-core mode 4. */
bool core_has_pairs(const Core *core);

/* The latest set of this id in modes 0 to 2, or NULL if the core has made none. */
const cv_site *core_last_cross_set(const Core *core, int64_t id);

/* Who sent a letter, and when. In a mixed group, core 0 is the cube. */
typedef struct Postmark {
    int sender;
    uint32_t number;             /* rises along the sender's program */
    uint32_t known[GROUP_CORES]; /* each core's letters up to this number were sent before it */
} Postmark;

/* Sends when the earlier work of `pipe` has finished. All letters from one core to another must
 * have the same pipe and size, a multiple of 8. */
void core_post(Core *core, cv_site site, int to, cv_pipe pipe, const void *letter, size_t bytes);
/* S waits for the oldest letter of the cores whose bits are set. `letter` may be NULL. */
Postmark core_receive(Core *core, cv_site site, unsigned senders, void *letter,
                      const Purpose *purpose);
/* GM of the group's own, for what that vector core and its cube pass to each other. Each call makes
 * a buffer. */
enum { RELAY_BYTES = 1 << 20 };
cv_ref core_relay(Core *core, int vector_core);
/* For the meaning of the references in a letter. */
const CoreState *core_peer_state(const Core *core, int index);

/* Where and how a buffer lock is taken or given up. */
typedef struct LockUse {
    cv_site site;
    cv_pipe pipe;
    cv_lock_mode mode;
} LockUse;

void core_lock_buffer(Core *core, LockUse use, int64_t id);
void core_unlock_buffer(Core *core, LockUse use, int64_t id);

#endif
