/* What the files of the race check share:
 *
 *   race.c           notes each access in its pipe's trail, and hands those to GM on
 *   race_pipes.c     finds the races within a group;  race_groups.c  between groups, over ledger.h
 *   race_rivals.c    says which pipes are worth a search, over zones.h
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
#include "check/zones.h"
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
    Scattered *latest[SIZE_CLASSES]; /* a line with a tail uses two in turn */
} LineScore;

/* How far a pipe has come in a tensor: with any access, and with those that change it. */
typedef struct TensorRange {
    int64_t start, ends[2];
} TensorRange;

/* What stands for zones in GM, where accesses move on. The last range may cover several tensors. */
enum { TOLD_TENSORS = 6 };
typedef struct GlobalUse {
    uint32_t latest[2]; /* numbers, in the same way */
    int count;
    TensorRange ranges[TOLD_TENSORS];
} GlobalUse;

typedef struct RaceWatch {
    HistoryNodes nodes;
    LaneTrails trails[2][GROUP_LANES];             /* on chip first, then GM */
    ScatteredList scattered;                       /* of them all */
    Picked *picked[GROUP_CORES][ACCESS_WRITE + 1]; /* that the trails may borrow */
    Zones zones;
    uint32_t active[2]; /* the lanes that have such trails */
    GlobalUse global[GROUP_LANES];
    LineScore lines[SCORED_LINES]; /* by a hash of the line, its pipe and its buffer */
    VEC(Suspect) suspects;
    VEC(uint8_t) saved;
    /* The step at which a pipe first ran each line, or 0. Lines may collide: only hints read
     * it. */
    uint32_t first_steps[GROUP_LANES][LINE_PLACES];
} RaceWatch;

static inline uint32_t *race_first_step(RaceWatch *watch, int lane, cv_site site) {
    return &watch->first_steps[lane][(unsigned)site.line % LINE_PLACES];
}

/* The host's addresses. */
static inline Span access_span(const Core *core, const Access *access) {
    const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
    int64_t start = (intptr_t)buffer_host(buffer, access->operand->second_ub) + access->bytes.start;
    return (Span){start, start + access->bytes.extent_bytes};
}

/* A tail or a mask cuts an operand's access into several. Gives the end of those, and their span.
 */
const Access *race_join_accesses(const Core *core, const Event *event, const Access *first,
                                 Span *span);

/* The lanes whose work an instruction of this pipe can race with. */
static inline uint32_t race_other_lanes(const Core *core, cv_pipe pipe) {
    bool is_in_order = pipes_have(core->group->machine->config.policy.in_order | PIPE(S), pipe);
    return ~((uint32_t)is_in_order << core->pipes[pipe].lane);
}

/* Of these lanes, those that the clock leaves a conflicting access of near this span of GM. */
static inline uint32_t global_rivals(const RaceWatch *watch, Span span, bool changes,
                                     const Clock *known, uint32_t lanes) {
    uint32_t found = 0;
    for (lanes &= watch->active[true]; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        const GlobalUse *use = &watch->global[lane];
        if (use->latest[!changes] <= known->at[lane]) continue;
        for (const TensorRange *range = use->ranges; range < use->ranges + use->count; range++)
            if (range->start < span.end && span.start < range->ends[!changes]) found |= 1U << lane;
    }
    return found;
}

static inline void global_use_note(GlobalUse *use, TensorRange *range, bool changes, int64_t end,
                                   uint32_t number) {
    for (int i = 0; i <= changes; i++) {
        if (number > use->latest[i]) use->latest[i] = number;
        range->ends[i] = max64(range->ends[i], end);
    }
}

/* The lanes that must be searched for an access of this pipe, anywhere in the span. */
uint32_t race_rivals(const Core *core, const RaceWatch *watch, cv_pipe pipe, const Access *access,
                     Span span);
/* Every access that goes into a trail must first lie in a span that has been noted so. In GM it
 * gives the range that holds it. */
TensorRange *race_note_span(const Core *core, RaceWatch *watch, cv_pipe pipe, const Access *access,
                            Span span, uint32_t number);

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

/* The same, and quicker on the chip. There it gives the record, if the access has one of its own.
 */
Record *race_note_access(Core *core, int slot, const Event *event, const Access *access);

void race_starting(Core *core, int slot, const Event *event);
void race_finished(Core *core, int slot, const Event *event);
void race_choose_hooks(const Core *core, const Event *event, EventHooks *hooks);

bool race_permits(Core *core, int slot, Permit *permit);
void race_took_scalars(Core *core, int slot, const ScalarBatch *batch);

/* Whether an access that it is not ordered after conflicts with some of this one, in UB. */
bool race_is_near(Core *core, RaceWatch *watch, const Access *access, const Record *later);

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
