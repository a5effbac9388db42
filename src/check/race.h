/* What the files of the race check share:
 *
 *   race.c           notes each access in its pipe's trail, and hands those to GM on
 *   race_pipes.c     finds the races within a group;  race_groups.c  between groups, over ledger.h
 *   race_again.c     does both quickly for an instruction that comes again
 *   race_scalars.c   does both for scalar accesses that come in batches
 *   race_picks.c     takes the runs of a gather or a scatter all at once
 *   race_implicit.c  confirms the compiler's flags
 *   race_report.c and race_presets.c  have the words
 */
#ifndef CHECK_RACE_H
#define CHECK_RACE_H

#include "check/ledger.h"
#include "check/trail.h"
#include "machine/scalar.h"

static inline bool is_race_error(const Finding *finding) {
    return finding->key.code == CODE_RACE && finding->key.severity == SEVERITY_ERROR;
}

/* Why a race is only a warning. */
typedef enum Leniency {
    LENIENCY_NONE,
    LENIENT_EQUAL_VALUES,
    LENIENT_LOST_VALUES,
    LENIENT_ONE_PIPE,
    LENIENT_SCALAR_LOAD,
    LENIENT_PRESUMED_FLAG
} Leniency;

typedef struct Race {
    const Record *earlier, *later; /* in the order that they ran here */
    const Buffer *earlier_buffer, *later_buffer;
    Leniency leniency;
    /* The later pipe has waited for the earlier one before, and the memory has room for a slot. */
    bool slot_may_help;
} Race;

/* A race between two writes, whose severity waits for the values of the second. */
typedef struct Suspect {
    Record earlier, later;
    const Trail *trails; /* of the earlier one's pipe */
    size_t saved_at;     /* where `saved` has what the later one's bytes held */
    Leniency leniency;   /* that it has even if it changes a byte */
} Suspect;

enum { LINE_PLACES = 512, SCORED_LINES = 128 };

/* How much the accesses of a line have cost its trail. Past a limit they count as scattered. */
typedef struct LineScore {
    int score;
    Scattered *latest;
} LineScore;

/* The ranges of the tensors that a pipe has reached. The last may stand for several. */
enum { TOLD_TENSORS = 4 };
typedef struct TensorRanges {
    int count;
    struct {
        int64_t start, end;
    } items[TOLD_TENSORS];
} TensorRanges;

typedef struct RaceWatch {
    HistoryNodes nodes;
    LaneTrails trails[2][GROUP_LANES];             /* on chip first, then GM */
    ScatteredList scattered;                       /* of them all */
    Picked *picked[GROUP_CORES][ACCESS_WRITE + 1]; /* that the trails may borrow */
    uint32_t active[MEMORY_COUNT];                 /* the lanes that have touched each memory */
    /* The number of each lane's latest access to a memory, and of the latest that was no read. */
    uint32_t touched[MEMORY_COUNT][GROUP_LANES], changed[MEMORY_COUNT][GROUP_LANES];
    uint32_t ordered[MEMORY_COUNT];       /* lanes that are known to come after all of those */
    TensorRanges tensors[2][GROUP_LANES]; /* by any access, and by those that are no reads */
    LineScore lines[SCORED_LINES];        /* by a hash of the line, its pipe and its buffer */
    VEC(Suspect) suspects;
    VEC(uint8_t) saved;
    /* The step at which a pipe first ran each line, or 0. Lines may collide: only hints read
     * it. */
    uint32_t first_steps[GROUP_LANES][LINE_PLACES];
} RaceWatch;

static inline uint32_t *race_first_step(RaceWatch *watch, int lane, cv_site site) {
    return &watch->first_steps[lane][(unsigned)site.line % LINE_PLACES];
}

/* Of these lanes, those whose latest numbers the clock does not cover. */
static inline uint32_t unordered_lanes(const uint32_t *latest, const Clock *known, uint32_t lanes) {
    uint32_t found = 0;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        found |= (uint32_t)(known->at[lane] < latest[lane]) << lane;
    }
    return found;
}

/* Of these lanes, those that have reached a tensor near these bytes in a way that may conflict. */
static inline uint32_t lanes_near(const RaceWatch *watch, uint32_t lanes, AccessKind kind,
                                  int64_t start, int64_t end) {
    uint32_t found = 0;
    for (; lanes; lanes &= lanes - 1) {
        const TensorRanges *ranges = &watch->tensors[kind == ACCESS_READ][__builtin_ctz(lanes)];
        for (int i = 0; i < ranges->count; i++)
            if (ranges->items[i].start < end && start < ranges->items[i].end)
                found |= lanes & -lanes;
    }
    return found;
}

static inline void note_numbers(RaceWatch *watch, cv_memory memory, int lane, uint32_t number,
                                bool changes) {
    watch->touched[memory][lane] = number;
    if (changes) watch->changed[memory][lane] = number;
    watch->ordered[memory] &= 1U << lane;
}

/* False for an access that nothing can race with. */
bool race_make_record(Record *record, const Core *core, const Event *event, const Access *access);

/* Before an instruction's effect, for the lanes that have accesses which it is not ordered after.
 */
void race_check_access(Core *core, RaceWatch *watch, const Event *event, const Access *access,
                       uint32_t lanes);
/* After it, if there are any. */
void race_judge_suspects(Core *core, RaceWatch *watch);

/* Where an access is now kept. Both are NULL if nothing can race with it. */
typedef struct Noted {
    Record *record;
    Scattered *scattered;
} Noted;

/* After an instruction's effect. */
Noted race_add_access(Core *core, int slot, const Event *event, const Access *access);

void race_starting(Core *core, int slot, const Event *event);
Record *race_note_access(Core *core, int slot, const Event *event, const Access *access);
void race_choose_hooks(const Core *core, const Event *event, EventHooks *hooks);

bool race_permits(Core *core, int slot, Permit *permit);
void race_took_scalars(Core *core, int slot, const ScalarBatch *batch);

/* Whether an access that it is not ordered after conflicts with some of this one, in UB. */
bool race_is_near(Core *core, RaceWatch *watch, const Record *later);

bool race_picking(Core *core, int slot, const Event *span, const Picks *picks);
/* Before a search of the trail: gives it the picks that the search would find, or with no bytes
 * all. */
void race_recall_picks(Core *core, RaceWatch *watch, Trail *trail, const Footprint *bytes,
                       uint32_t known);

/* Before an instruction whose pipe presumes something is checked. */
void race_confirm_implicit(Core *core, RaceWatch *watch, const Event *event);

FindingKey race_key(const Race *race);
void race_describe(Finding *finding, const Machine *machine, const Race *race);

/* What is known of the line that made one of a race's accesses. */
typedef struct LinePast {
    const Trail *trail;  /* that its pipe's accesses of that kind are in */
    uint32_t first_step; /* at which the pipe first ran it, or 0 */
} LinePast;

void race_hint_presets(Finding *finding, const Core *core, const Race *race, LinePast of_earlier,
                       LinePast of_later);

#endif
