/* uninitialised: follows bytes that nothing has written, and reports them where they reach a
 * result.
 *
 *   undefined.c              sees whether an instruction meets any, and keeps the memories' tags
 *   undefined_instruction.c  follows one that does, with its family's `follow` (isa/follow.h)
 *   undefined_results.c      finishes the tags of what it wrote
 *   undefined_scalars.c      scalar accesses that come in batches
 *   undefined_escapes.c      garbage that goes where no tag follows it
 *   undefined_tensors.c      what a launch does to each tensor in GM
 *   undefined_replay.c       runs the launch again, where tags cannot tell whether garbage matters
 *   undefined_variables.c    keeps the kernel's own variables out of that
 *   undefined_report.c       says what they have reached
 *
 * The register unit follows them itself, in registers/undefined.c.
 */
#ifndef CHECK_UNDEFINED_H
#define CHECK_UNDEFINED_H

#include "machine/observer.h"
#include "state/journal.h"

/* What one launch does to a tensor. */
typedef struct TensorTags {
    GlobalTags *_Atomic global; /* NULL until the launch reaches it; the buffer's kept, or `own` */
    GlobalTags own;
    bool was_fresh, was_defined; /* all of it, when the launch began */
    _Atomic bool read;
    _Atomic int64_t written_end, stored_bytes, widest_store_bytes;
    _Atomic int store_line; /* the highest, so that the threads' order does not matter */
    bool passes_garbage;    /* what the kernel stored there has been read back */
    int64_t garbage_start, garbage_end; /* all that it has stored there lies between */
    _Atomic uint8_t *_Atomic saved;     /* a PageState for each page */
} TensorTags;

/* What a replay changes. */
typedef enum Overreading {
    OVERREADS_SAME,
    OVERREADS_JUNK,
    OVERREADS_AS_FOUND,
    OVERREADS_AS_LEFT
} Overreading;

typedef struct Replay {
    uint8_t junk;
    TagSet escapes;        /* these get the junk as they are loaded */
    Overreading overreads; /* the last two: as the launch found and left those bytes */
    Findings *races;       /* if they are to be looked for again, on one thread */
} Replay;

typedef struct ChangedByte {
    uint8_t *at, old;
} ChangedByte;

typedef struct SavedVariable {
    uint8_t *start;
    size_t bytes;
    uint8_t *before, *after; /* the launch; one allocation */
} SavedVariable;

typedef struct LaunchTags {
    Sources *sources;
    Sources *own_sources; /* NULL if they outlive the launch */
    pthread_mutex_t lock; /* for any look at GM's tags but tags_surely_defined */
    JournalPage *journal;
    _Atomic uint64_t stores;    /* a hash of where in GM they went */
    _Atomic int64_t most_steps; /* of any core */
    VEC(SavedVariable) variables;
    const Replay *replay;     /* NULL in the launch itself */
    Overreads overreads;      /* sorted */
    VEC(ChangedByte) changed; /* for the running load */
    TensorTags tensors[];
} LaunchTags;

static inline void raise_to(_Atomic int64_t *most, int64_t value) {
    for (int64_t known = *most; known < value;)
        if (atomic_compare_exchange_weak(most, &known, value)) return;
}

/* ---- undefined_tensors.c ---- */

/* Before an access to the tensor with this number. False if there is no memory. */
bool tensor_reach(LaunchTags *launch, const Platform *platform, int32_t number, AccessKind kind,
                  const Footprint *bytes, cv_site site);
/* Whether that has nothing to do for a plain store from this line. */
static inline bool tensor_expects_store(const LaunchTags *launch, const TensorTags *tensor,
                                        cv_site site) {
    return site.line <= tensor->store_line && tensor->global && !tensor->read && !launch->replay;
}

/* A group's latest stores to one tensor. Threads would fight over the tensor's own counts. */
typedef struct StoreTally {
    TensorTags *tensor;
    int64_t end, bytes, widest_bytes;
} StoreTally;

void tally_store(StoreTally *tally, TensorTags *tensor, const Footprint *bytes);
void tally_hand_in(StoreTally *tally);

/* These two need the lock, or that no group runs. The first is false if there is no memory. */
bool tensor_save(LaunchTags *launch, TensorTags *tensor, int64_t start, int64_t end);
void tensor_note_garbage(TensorTags *tensor, int64_t start, int64_t end);
void tensors_free(LaunchTags *launch, const Platform *platform);

/* ---- undefined_results.c ---- */

typedef struct Written {
    const Access *access;
    Tags *tags;
    TensorTags *tensor; /* NULL on the chip */
    const Tag *old;     /* NULL, or those that an atomic store has replaced, run after run */
    bool mixes;
} Written;

void undefined_finish(Follow *follow, const Written *written);

/* ---- undefined_escapes.c. False means that there is no memory. ---- */

typedef struct Escape {
    const Operand *operand;
    const Tags *tags;
    TensorTags *tensor; /* NULL on the chip; otherwise the lock is held */
    int64_t start, end; /* within the operand's buffer */
    Outlet outlet;
} Escape;

bool undefined_escape(Core *core, LaunchTags *launch, Follow *follow, const Escape *escape);
/* Around a load from GM. */
bool overreads_change(Core *core, LaunchTags *launch, const Access *access);
void overreads_restore(LaunchTags *launch);

/* ---- undefined_replay.c ---- */

/* When the launch has ended. Tags the bytes of GM that change with what escaped, leaves only the
 * loads that still need a finding, and drops the races of loads that only round a length up. */
void undefined_settle(Machine *machine, LaunchTags *launch);

/* ---- undefined_variables.c ---- */

/* Before a store to one, with the lock held. False if there is no memory. */
bool variables_save(LaunchTags *launch, uint8_t *start, size_t bytes);
/* Around a replay. The second gives whether that has left them as the launch did. */
void variables_rewind(const LaunchTags *launch);
bool variables_restore(const LaunchTags *launch);
void variables_free(LaunchTags *launch);

/* ---- undefined_report.c ---- */

void undefined_report(Machine *machine, LaunchTags *launch);
/* For these bytes of a tensor with kept tags, which the host takes as a result at `site`. */
void undefined_report_result(Findings *findings, const Buffer *tensor, const Footprint *bytes,
                             cv_site site);

#endif
