/* What the files of the race check share: race.c within a group, race_groups.c between groups,
 * race_implicit.c for the compiler's flags, and race_report.c and race_presets.c for the words. */
#ifndef CHECK_RACE_H
#define CHECK_RACE_H

#include "check/trail.h"
#include "machine/observer.h"

static inline bool kinds_conflict(AccessKind a, AccessKind b) {
    return a != b || a == ACCESS_WRITE;
}

static inline bool is_race_error(const Finding *finding) {
    return finding->key.code == CODE_RACE && finding->key.severity == SEVERITY_ERROR;
}

/* Why a race is only a warning. */
typedef enum Excuse {
    EXCUSE_NONE,
    EXCUSE_EQUAL_VALUES,
    EXCUSE_LOST_VALUES,
    EXCUSE_ONE_PIPE,
    EXCUSE_SCALAR_LOAD,
    EXCUSE_PRESUMED_FLAG
} Excuse;

typedef struct Race {
    const Record *earlier, *later; /* in the order that they ran here */
    const Buffer *earlier_buffer, *later_buffer;
    Excuse excuse;
    /* The later pipe has waited for the earlier one before, and the memory has room for a slot. */
    bool slot_may_help;
} Race;

typedef struct GroupTrails {
    Trail of[2][GROUP_LANES][ACCESS_KINDS]; /* on chip first, then GM */
} GroupTrails;

/* Before an instruction whose pipe presumes something is checked. */
void race_confirm_implicit(Core *core, const GroupTrails *trails, const Event *event);

FindingKey race_key(const Race *race);
void race_describe(Finding *finding, const Machine *machine, const Race *race);

/* What is known of the line that made one of a race's accesses. */
typedef struct LinePast {
    const History *history; /* that its pipe's accesses of that kind are in */
    uint32_t first_step;    /* at which the pipe first ran it, or 0 */
} LinePast;

void race_hint_presets(Finding *finding, const Core *core, const Race *race, LinePast of_earlier,
                       LinePast of_later);

/* The accesses to GM of every group, compared at the end of each phase. */
typedef struct Ledger Ledger;

Ledger *ledger_new(int64_t blocks);
void ledger_free(Ledger *ledger, int64_t blocks);
/* Called on the thread of the record's group. False if there is no memory. */
bool ledger_post(Ledger *ledger, const Record *record);
void ledger_settle(Ledger *ledger, Machine *machine);

#endif
