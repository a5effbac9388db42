/* The scalar unit's loads and stores, at a few dozen host instructions each.
 *
 * While a core issues nothing else, no clock moves, so the observers can say beforehand where a
 * line's accesses would find nothing: that is its permit. An access within it is made at once and
 * listed, and the observers get the list as one batch before the core's next step of any other
 * kind. All permits end there. An access that gets no permit is issued like any instruction.
 */
#ifndef MACHINE_SCALAR_H
#define MACHINE_SCALAR_H

#include "machine/observer.h"
#include "machine/outbox.h"

enum { BATCH_ACCESSES = 512 };

typedef struct ScalarAccess {
    int64_t offset_bytes; /* within the buffer */
    uint64_t step;
    uint64_t bits; /* as memory has them */
} ScalarAccess;

struct Permit {
    /* Its key. */
    cv_site site;
    uint64_t kind; /* its mode and type */
    cv_ref ref;    /* at the start of its buffer */
    const cv_site *pointer_site;
    int pointer_bytes[2]; /* of a load through a pointer that it can serve, and of a store; or 0 */

    /* Where accesses may start. No bytes once it has ended. */
    int64_t start_bytes;
    uint64_t width_bytes;
    uint8_t *host; /* of the buffer */
    int64_t address, buffer_bytes;
    int element_bytes;
    ScalarAccess *end; /* of its accesses in the batch */

    /* These are an observer's to set. */
    const struct Tags *tags;      /* a load must find its bytes defined there */
    const _Atomic uint8_t *pages; /* a store must find PAGE_SAVED for its page there */
    bool ends_at_load;            /* from the same buffer */

    /* See outbox.h. The first is NULL where polls need nothing. */
    Claim *claims;
    uintptr_t entries_end; /* where there is no more room for one; 0 if it has no header on the last
                            page */
    EntryKind entry;

    ScalarMode mode;
    bool is_possible, takes_flags, may_spin, needs_bits, has_unread_bits;
    unsigned caring,
        declaring; /* a bit for each observer that takes its batches, or has `declared` */
    Permit *next_granted;

    /* Of its accesses in a batch: the bytes that they span, and whether they come at even steps, in
     * the program and in the buffer. */
    int64_t first_byte, end_byte;
    bool is_even;

    Event event;
    Access access;
    Memo memos[MOST_OBSERVERS];
    Work work;
    ScalarAccess accesses[BATCH_ACCESSES];
};

typedef struct ScalarTurn {
    Permit *permit;
    const ScalarAccess *access;
} ScalarTurn;

/* Accesses that came one after another, with consecutive numbers and steps. */
struct ScalarBatch {
    Permit *permits; /* each has at least one */
    int count;
    uint32_t first_number;
    uint64_t first_step;
    ScalarTurn *turns;
    bool *has_turns; /* they are only filled in for an observer that asks */
};

/* Some of a permit's accesses. */
typedef struct ScalarRun {
    const ScalarAccess *first, *end;
} ScalarRun;

static inline ScalarRun scalars_of(const Permit *permit) {
    return (ScalarRun){permit->accesses, permit->end};
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_IN_RUN(each, run)                                                                 \
    _Pragma("GCC unroll 4") for (const ScalarAccess *each = (run).first, *end_ = (run).end;        \
                                 each != end_; each++)
#define FOR_EACH_SCALAR(each, permit) FOR_EACH_IN_RUN(each, scalars_of(permit))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t scalar_number(const ScalarBatch *batch, const ScalarAccess *access) {
    return batch->first_number + (uint32_t)(access->step - batch->first_step);
}

/* All of a batch, in the program's order. */
const ScalarTurn *scalar_turns(const ScalarBatch *batch);
/* Its last few that an observer cares for, the latest first. Gives how many. */
int scalar_latest_turns(const ScalarBatch *batch, int slot, ScalarTurn *turns, int most);

/* For an observer: the permit does not hold for these bytes of its buffer. */
static inline void permit_exclude(Permit *permit, int64_t start, int64_t end) {
    int64_t own = permit->access.bytes.start, first = permit->start_bytes;
    int64_t last = first + (int64_t)permit->width_bytes - 1;
    if (end <= own)
        first = end > first ? end : first;
    else if (start - permit->element_bytes < last)
        last = start - permit->element_bytes;
    permit->start_bytes = first;
    permit->width_bytes = last < own || first > own ? 0 : (uint64_t)(last + 1 - first);
}

/* One of a batch as the other hooks would get it. It lasts until the next call for its permit. */
const Event *scalar_event(const ScalarBatch *batch, ScalarTurn turn);

/* For an access through a pointer that the program is about to make itself. If it gives false, the
 * access must be issued. `call` tells the program's accesses apart, as their addresses in its code
 * do. */
bool scalar_expect(Core *core, const cv_site *site, const cv_ref *ref, uintptr_t call, bool write);

/* For the bytes of such an access that is issued. It lasts until the next call. */
uint8_t *scalars_room(Core *core, size_t bytes);

/* Core.before_step, while there are permits. */
void scalars_end_batch(Core *core);
/* For when the core's buffers go. */
void scalars_forget(Core *core);
void scalars_free(Core *core);

#endif
