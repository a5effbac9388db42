/* The accesses to GM of every group, which are compared at the end of each phase:
 *
 *   ledger.c          keeps them, and knows which earlier phases an access must be compared with
 *   ledger_sift.c     makes records of the scattered accesses that may race
 *   race_groups.c     compares the records
 */
#ifndef CHECK_LEDGER_H
#define CHECK_LEDGER_H

#include "check/scattered.h"

typedef struct PhaseEnd {
    uint32_t phase, highest_number;
} PhaseEnd;

/* One pipe's records of one kind in one tensor, of the phases that have ended. */
typedef struct PastRecords {
    int32_t buffer;
    int lane;
    AccessKind kind;
    int64_t start, end;
    VEC(PhaseEnd) by_phase;
} PastRecords;

typedef struct LedgerBlock {
    Records records;         /* of this phase */
    ScatteredList scattered; /* of every phase */
    VEC(PastRecords) pasts;
    VEC(uint64_t) last_steps; /* of each core, in each phase that the block has outlasted */
    size_t first_use;         /* for ledger_sift.c */
} LedgerBlock;

/* Records from this phase on, that some pipe may not be ordered after. */
typedef struct UnknownRecords {
    int32_t buffer;
    AccessKind kind;
    int64_t start, end;
    uint32_t phase;
} UnknownRecords;

/* What is left of the earlier phases for a pipe that knows so much of the other groups. */
typedef struct Unknown {
    const Remote *remote;
    int64_t phase; /* in which it holds */
    VEC(UnknownRecords) records;
    ScatteredList scattered; /* it is not one of their holders */
} Unknown;

enum { KEPT_UNKNOWNS = 8 };

typedef struct Ledger {
    Machine *machine;
    HistoryNodes nodes;
    History histories[ACCESS_KINDS]; /* in which a record's number is 1 more than its phase */
    Unknown unknowns[KEPT_UNKNOWNS];
    unsigned next_unknown;
    LedgerBlock blocks[]; /* each is added to by that block's thread alone */
} Ledger;

static inline bool kinds_conflict(AccessKind a, AccessKind b) {
    return a != b || a == ACCESS_WRITE;
}

/* The latest instruction of the record's pipe that comes before. */
static inline uint32_t known_of(const Record *earlier, const Remote *remote) {
    return remote ? remote->groups[earlier->block].at[record_lane(earlier)] : 0;
}

static inline const Remote *surely_known(const Remote *remote) {
    return remote ? remote_sure(remote) : NULL;
}

static inline bool meets_unordered(const Record *earlier, const Remote *known,
                                   const Footprint *bytes) {
    Footprint own;
    return record_bytes_after(earlier, known_of(earlier, known), &own) &&
           footprints_overlap(&own, bytes);
}

Ledger *ledger_new(Machine *machine);
void ledger_free(Ledger *ledger);

/* The rest is for the end of a phase. Running out of memory is noted in the machine's findings. */

static inline bool ledger_need(Ledger *ledger, bool good) {
    ledger->machine->findings->out_of_memory |= !good;
    return good;
}

void ledger_enter(Ledger *ledger, const Record *record);
const Unknown *ledger_unknown(Ledger *ledger, const Remote *sure);
/* What to give history_visit as known, for the records of that kind near those bytes. */
uint32_t ledger_known_phases(const Ledger *ledger, const Unknown *unknown, AccessKind kind,
                             int64_t start, int64_t end);
/* After all of a phase's records. */
void ledger_end_phase(Ledger *ledger);
/* Whether that other store of its group, if it is later, came in the same phase. */
bool ledger_is_in_phase_of(const Ledger *ledger, const Record *store, const Record *other);
/* Whether its own group has stored over it, in the same phase. */
bool ledger_is_overwritten(Ledger *ledger, const Record *store);

void ledger_sift(Ledger *ledger);
void ledger_settle(Ledger *ledger);

#endif
