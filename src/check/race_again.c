/* race, for an instruction that comes again: its memo has its records, so nothing is searched. */
#include "check/race.h"

enum { MEMO_ACCESSES = 4 };

typedef struct __attribute__((may_alias)) Again {
    Record *records[MEMO_ACCESSES]; /* of its accesses on the chip, as they were the last time */
    int32_t starts[MEMO_ACCESSES];  /* of those, within their buffers */
    uint32_t facts;                 /* as a record has them */
    uint32_t lane_bit;              /* 0 until it has run */
    uint8_t lane;
    bool is_constant; /* its tensor */
} Again;
_Static_assert(sizeof(Again) <= sizeof(Memo), "it is kept in one");

static void starting_in_ub(Core *core, int slot, const Event *event) {
    const RaceWatch *watch = core->group->observed[slot];
    if (!(watch->ordered[CV_UB] & ((const Again *)&event->memos[slot])->lane_bit))
        race_starting(core, slot, event);
}

/* Whether the clock covers all these numbers. */
static inline bool is_after_all(const Core *core, const Clock *known, const uint32_t *latest) {
    typedef uint32_t Four __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint64_t Two __attribute__((vector_size(16)));
    const Four *own = (const Four *)known->at, *other = (const Four *)latest;
    _Static_assert(CORE_LANES == 8, "a core has two vectors of them");
    Two behind = (Two)((own[0] < other[0]) | (own[1] < other[1]));
    for (int i = 2; i < 2 * core->group->core_count; i++) behind |= (Two)(own[i] < other[i]);
    return !(behind[0] | behind[1]);
}

/* It reads one footprint and writes another. */
static void starting_copy(Core *core, int slot, const Event *event) {
    const RaceWatch *watch = core->group->observed[slot];
    const Clock *known = token_sure(&core->pipes[event->work->pipe].known);
    if (!is_after_all(core, known, watch->touched[event->accesses[1].operand->memory]) ||
        !(((const Again *)&event->memos[slot])->is_constant ||
          is_after_all(core, known, watch->changed[event->accesses[0].operand->memory])))
        race_starting(core, slot, event);
}

static __attribute__((noinline)) void finished_anew(Core *core, int slot, const Event *event) {
    RaceWatch *watch = core->group->observed[slot];
    Again *again = (Again *)&event->memos[slot];
    if (watch->suspects.count) race_judge_suspects(core, watch);
    again->lane = (uint8_t)clock_lane(core->index, (int)event->work->pipe);
    again->lane_bit = 1U << again->lane;
    again->is_constant = core_buffer(&core->state, event->accesses->operand->buffer)->constant;
    for (int i = 0; i < event->count; i++) {
        again->records[i] = race_note_access(core, slot, event, &event->accesses[i]);
        if (again->records[i]) again->facts = again->records[i]->facts;
        again->starts[i] = again->records[i] ? (int32_t)event->accesses[i].bytes.start : INT32_MIN;
    }
}

/* What stamp_record reads of an instruction, in values that no store can change. */
typedef struct Renewal {
    cv_site site;
    uint64_t step;
    uint32_t number, facts;
} Renewal;

static inline Renewal renewal_of(const Event *event, const Again *again) {
    return (Renewal){event->site, event->work->step, event->work->number, again->facts};
}

/* False if it has moved. Renewing it twice does no harm. */
static inline __attribute__((always_inline)) bool
renew(RaceWatch *watch, const Again *again, const Access *accesses, int i, Renewal renewal) {
    const Access *access = &accesses[i];
    Record *record = again->records[i];
    if (access->bytes.start != again->starts[i]) return false;
    const Operand *operand = access->operand;
    record->tile = operand->tile;
    record->buffer = operand->buffer;
    record->site = renewal.site;
    record->step = renewal.step;
    record->number = renewal.number;
    record->facts = renewal.facts;
    record->reported = 0;
    if (__builtin_expect(!holder_of(record)->is_renewed, 0))
        history_renewed(&watch->trails[false][again->lane][access->kind].history, record);
    return true;
}

/* Its last access is a write. */
static inline __attribute__((always_inline)) void finished_in_ub(Core *core, int slot,
                                                                 const Event *event, int count) {
    RaceWatch *watch = core->group->observed[slot];
    const Again *again = (Again *)&event->memos[slot];
    if (!again->lane_bit || watch->suspects.count) return finished_anew(core, slot, event);
    const Access *accesses = event->accesses;
    Renewal renewal = renewal_of(event, again);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        if (!renew(watch, again, accesses, i, renewal)) return finished_anew(core, slot, event);
    note_numbers(watch, CV_UB, again->lane, renewal.number, true);
}

static void finished_two(Core *core, int slot, const Event *event) {
    finished_in_ub(core, slot, event, 2);
}
static void finished_three(Core *core, int slot, const Event *event) {
    finished_in_ub(core, slot, event, 3);
}
static void finished_few(Core *core, int slot, const Event *event) {
    finished_in_ub(core, slot, event, event->count);
}

/* It reads one footprint and writes another, one of them in GM. */
static inline __attribute__((always_inline)) void finished_copy(Core *core, int slot,
                                                                const Event *event, int far) {
    RaceWatch *watch = core->group->observed[slot];
    const Again *again = (Again *)&event->memos[slot];
    if (!again->lane_bit || watch->suspects.count ||
        !renew(watch, again, event->accesses, !far, renewal_of(event, again)))
        return finished_anew(core, slot, event);
    const Work *work = event->work;
    const Access *access = &event->accesses[far];
    note_numbers(watch, event->accesses[!far].operand->memory, again->lane, work->number, !far);
    if (!far && again->is_constant) return;
    const Buffer *tensor = core_buffer(&core->state, access->operand->buffer);
    note_numbers(watch, CV_GM, again->lane, work->number, far);
    Trail *trail = &watch->trails[true][again->lane][access->kind];
    Record *series =
        access->bytes.rank
            ? NULL
            : trail_series_at(trail, event->site, access->operand->buffer,
                              (intptr_t)tensor->host + access->bytes.start, access->bytes.run_bytes,
                              work->number, core->pipes[work->pipe].known.remote);
    if (series)
        trail_lengthen(trail, series, 1, core->executor.digest);
    else
        race_add_access(core, slot, event, access);
}

static void finished_load(Core *core, int slot, const Event *event) {
    finished_copy(core, slot, event, 0);
}
static void finished_store(Core *core, int slot, const Event *event) {
    finished_copy(core, slot, event, 1);
}

void race_choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    (void)core;
    const Access *first = event->accesses;
    if (!event->count || event->count > MEMO_ACCESSES ||
        first[event->count - 1].kind == ACCESS_READ ||
        work_has(event->work, RUNS_CODE | REACHES_BY_DATA))
        return;
    bool is_in_ub = true;
    for (int i = 0; i < event->count; i++) is_in_ub &= first[i].operand->memory == CV_UB;
    if (is_in_ub) {
        hooks->starting = starting_in_ub;
        hooks->finished = event->count == 2   ? finished_two
                          : event->count == 3 ? finished_three
                                              : finished_few;
    } else if (event->count == 2 && first->kind == ACCESS_READ &&
               (first[0].operand->memory == CV_GM) != (first[1].operand->memory == CV_GM)) {
        hooks->starting = starting_copy;
        hooks->finished = first->operand->memory == CV_GM ? finished_load : finished_store;
    }
}
