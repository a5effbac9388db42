/* race, for an instruction that comes again. Its memo has the cells of the zones that it must be
 * ordered after, and its own cells and records, so nothing is searched.
 *
 * It is noted as it starts, unless the bytes that it stores matter: for a digest, or a suspect.
 */
#include "check/race.h"

enum { MEMO_ACCESSES = 6, MEMO_RIVALS = 8, TOO_MANY_RIVALS = MEMO_RIVALS + 1, NO_ACCESS = -1 };

typedef struct __attribute__((may_alias)) RaceMemo {
    uint64_t version;               /* at which all of it holds, or 0 */
    uint32_t zone_changes;          /* at which the cells were found, or 0 */
    uint32_t facts;                 /* as a record has them */
    Record *records[MEMO_ACCESSES]; /* of its accesses on the chip, as they were the last time */
    ZoneCell cells[MEMO_ACCESSES], rivals[MEMO_RIVALS];
    int rival_count;
    /* Of a copy's access to GM: */
    int64_t host;
    uint32_t global_lanes; /* that it can race with */
    Trail *trail;
    TensorRange *range; /* NULL if the tensor is constant */
} RaceMemo;
_Static_assert(sizeof(RaceMemo) <= sizeof(Memo), "it is kept in one");

/* Both only rise. */
static inline uint64_t version_of(const RaceWatch *watch, const Event *event) {
    return watch->zones.changes + event->work->chip_moves;
}

static inline bool is_on_chip(const Access *access) { return access->operand->memory != CV_GM; }

/* ---- Zones ---- */

static void add_rival(RaceMemo *memo, ZoneCell cell) {
    if (memo->rival_count == TOO_MANY_RIVALS) return;
    for (int i = 0; i < memo->rival_count; i++)
        if (memo->rivals[i] == cell) return;
    if (memo->rival_count < MEMO_RIVALS) memo->rivals[memo->rival_count] = cell;
    memo->rival_count++;
}

static void enter_tensor(const Core *core, RaceWatch *watch, cv_pipe pipe, const Access *access,
                         RaceMemo *memo) {
    const Buffer *tensor = core_buffer(&core->state, access->operand->buffer);
    memo->host = (intptr_t)tensor->host;
    memo->global_lanes = tensor->constant ? 0 : race_other_lanes(core, pipe);
    memo->trail = &watch->trails[true][core->pipes[pipe].lane][access->kind];
}

static void enter_zones(const Core *core, RaceWatch *watch, const Event *event, RaceMemo *memo) {
    cv_pipe pipe = event->work->pipe;
    watch->active[false] |= 1U << core->pipes[pipe].lane;
    for (const Access *access = event->accesses; access < event->accesses + event->count;) {
        if (!is_on_chip(access)) {
            enter_tensor(core, watch, pipe, access++, memo);
            continue;
        }
        Span span;
        const Access *end = race_join_accesses(core, event, access, &span);
        ZoneCell cell =
            zones_enter(&watch->zones, span, access->kind != ACCESS_READ, core->pipes[pipe].lane);
        for (; access < end; access++) memo->cells[access - event->accesses] = cell;
    }
}

static bool is_in_its_zones(const Core *core, const Zones *zones, const Event *event,
                            const RaceMemo *memo) {
    if (memo->zone_changes != zones->changes || !memo->zone_changes) return false;
    for (int i = 0; i < event->count; i++)
        if (is_on_chip(&event->accesses[i]) &&
            !span_holds(zones->items[cell_zone(memo->cells[i])].span,
                        access_span(core, &event->accesses[i])))
            return false;
    return true;
}

static void find_cells(const Core *core, RaceWatch *watch, const Event *event, RaceMemo *memo) {
    const Zones *zones = &watch->zones;
    uint64_t changes;
    do { /* one operand may merge the zone of another */
        changes = zones->changes;
        enter_zones(core, watch, event, memo);
    } while (changes != zones->changes);
    memo->zone_changes = (uint32_t)changes;
    memo->rival_count = 0;
    uint32_t lanes = race_other_lanes(core, event->work->pipe);
    for (int i = 0; i < event->count; i++) {
        if (!is_on_chip(&event->accesses[i])) continue;
        int zone = cell_zone(memo->cells[i]);
        for (uint64_t left =
                 rival_cells(zones, zone, event->accesses[i].kind != ACCESS_READ, lanes);
             left; left &= left - 1)
            add_rival(memo, first_cell(zone, left));
    }
}

/* ---- Checking ---- */

static inline Span global_span(const RaceMemo *memo, const Access *access) {
    return (Span){memo->host + access->bytes.start, memo->host + footprint_end(&access->bytes)};
}

/* Whether it is ordered after all that is near. `in_gm` is its access to GM. */
static inline __attribute__((always_inline)) bool is_clear(const Core *core, const RaceWatch *watch,
                                                           const Event *event, const RaceMemo *memo,
                                                           int in_gm) {
    const Clock *known = token_sure(&core->pipes[event->work->pipe].known);
    for (int i = 0; i < memo->rival_count; i++)
        if (!cell_is_known(&watch->zones, memo->rivals[i], known)) return false;
    return in_gm == NO_ACCESS || !global_rivals(watch, global_span(memo, &event->accesses[in_gm]),
                                                in_gm, known, memo->global_lanes);
}

static inline __attribute__((always_inline)) void check_anew(Core *core, Listener *own,
                                                             const Event *event, int in_gm) {
    RaceWatch *watch = own->observed;
    RaceMemo *memo = (RaceMemo *)&own->memo;
    if (!is_in_its_zones(core, &watch->zones, event, memo)) find_cells(core, watch, event, memo);
    if (memo->rival_count == TOO_MANY_RIVALS || !is_clear(core, watch, event, memo, in_gm))
        race_starting(core, own->slot, event);
}

/* ---- Noting ---- */

/* What stamp_record reads of an instruction, in values that no store can change. */
typedef struct Renewal {
    cv_site site;
    uint64_t step;
    uint32_t number, facts;
} Renewal;

static inline Renewal renewal_of(const Event *event, const RaceMemo *memo) {
    return (Renewal){event->site, event->work->step, event->work->number, memo->facts};
}

static inline __attribute__((always_inline)) void
renew(RaceWatch *watch, const RaceMemo *memo, const Access *accesses, int i, Renewal renewal) {
    Record *record = memo->records[i];
    const Operand *operand = accesses[i].operand;
    watch->zones.cells[memo->cells[i]] = renewal.number;
    record->tile = operand->tile;
    record->buffer = operand->buffer;
    record->site = renewal.site;
    record->step = renewal.step;
    record->number = renewal.number;
    record->facts = renewal.facts;
    record->reported = 0;
    if (__builtin_expect(!holder_of(record)->is_renewed, 0))
        history_renewed(&watch->trails[false][record_lane(record)][record->kind].history, record);
}

static __attribute__((noinline)) void note_far(Core *core, Listener *own, const Event *event,
                                               const Access *access) {
    RaceWatch *watch = own->observed;
    RaceMemo *memo = (RaceMemo *)&own->memo;
    memo->range = race_note_span(core, watch, event->work->pipe, access, global_span(memo, access),
                                 event->work->number);
    race_note_access(core, own->slot, event, access);
}

static __attribute__((noinline)) void note_anew(Core *core, Listener *own, const Event *event) {
    RaceWatch *watch = own->observed;
    RaceMemo *memo = (RaceMemo *)&own->memo;
    if (memo->zone_changes != watch->zones.changes) find_cells(core, watch, event, memo);
    bool is_whole = memo->rival_count != TOO_MANY_RIVALS;
    for (int i = 0; i < event->count; i++) {
        const Access *access = &event->accesses[i];
        if (!is_on_chip(access)) {
            note_far(core, own, event, access);
        } else if (memo->records[i] &&
                   memo->records[i]->bytes.start == access_span(core, access).start) {
            renew(watch, memo, event->accesses, i, renewal_of(event, memo));
        } else {
            watch->zones.cells[memo->cells[i]] = event->work->number;
            memo->records[i] = race_note_access(core, own->slot, event, access);
            if (memo->records[i]) memo->facts = memo->records[i]->facts;
            is_whole &= memo->records[i] != NULL;
        }
    }
    memo->version = is_whole ? version_of(watch, event) : 0;
}

/* A copy's access to GM mostly goes on with a series. */
static inline __attribute__((always_inline)) void renew_far(Core *core, Listener *own,
                                                            RaceWatch *watch, const Event *event,
                                                            const RaceMemo *memo, int in_gm) {
    const Work *work = event->work;
    const Pipe *pipe = &core->pipes[work->pipe];
    const Access *access = &event->accesses[in_gm];
    Span span = global_span(memo, access);
    Record *series =
        access->bytes.rank
            ? NULL
            : trail_series_at(memo->trail, event->site, access->operand->buffer, span.start,
                              access->bytes.run_bytes, work->number, pipe->known.remote);
    if (!series) return note_far(core, own, event, access);
    trail_lengthen(memo->trail, series, 1, core->executor.digest);
    global_use_note(&watch->global[pipe->lane], memo->range, in_gm, span.end, work->number);
}

/* ---- Hooks ---- */

static inline __attribute__((always_inline)) void start_anew(Core *core, Listener *own,
                                                             const Event *event, int in_gm) {
    const RaceWatch *watch = own->observed;
    check_anew(core, own, event, in_gm);
    if (!watch->suspects.count) return note_anew(core, own, event);
    ask_for_finished(core, own->slot);
}

static __attribute__((noinline)) void start_anew_on_chip(Core *core, Listener *own,
                                                         const Event *event) {
    start_anew(core, own, event, NO_ACCESS);
}

static inline __attribute__((always_inline)) void start_on_chip(Core *core, Listener *own,
                                                                const Event *event, int count) {
    RaceWatch *watch = own->observed;
    const RaceMemo *memo = (RaceMemo *)&own->memo;
    if (memo->version != version_of(watch, event) || !is_clear(core, watch, event, memo, NO_ACCESS))
        return start_anew_on_chip(core, own, event);
    const Access *accesses = event->accesses;
    Renewal renewal = renewal_of(event, memo);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) renew(watch, memo, accesses, i, renewal);
}

static void start_two(Core *core, Listener *own, const Event *event) {
    start_on_chip(core, own, event, 2);
}
static void start_three(Core *core, Listener *own, const Event *event) {
    start_on_chip(core, own, event, 3);
}
static void start_few(Core *core, Listener *own, const Event *event) {
    start_on_chip(core, own, event, event->count);
}

static __attribute__((noinline)) void start_load_anew(Core *core, Listener *own,
                                                      const Event *event) {
    start_anew(core, own, event, 0);
}

static void start_load(Core *core, Listener *own, const Event *event) {
    RaceWatch *watch = own->observed;
    const RaceMemo *memo = (RaceMemo *)&own->memo;
    if (memo->version != version_of(watch, event) || !is_clear(core, watch, event, memo, 0))
        return start_load_anew(core, own, event);
    renew(watch, memo, event->accesses, 1, renewal_of(event, memo));
    if (memo->range) renew_far(core, own, watch, event, memo, 0);
}

static __attribute__((noinline)) void start_store_anew(Core *core, Listener *own,
                                                       const Event *event) {
    check_anew(core, own, event, 1);
}

static void start_store(Core *core, Listener *own, const Event *event) {
    const RaceWatch *watch = own->observed;
    const RaceMemo *memo = (RaceMemo *)&own->memo;
    if (memo->version != version_of(watch, event) || !is_clear(core, watch, event, memo, 1))
        start_store_anew(core, own, event);
}

static void finish_store(Core *core, Listener *own, const Event *event) {
    RaceWatch *watch = own->observed;
    const RaceMemo *memo = (RaceMemo *)&own->memo;
    if (watch->suspects.count) race_judge_suspects(core, watch);
    if (memo->version != version_of(watch, event)) return note_anew(core, own, event);
    renew(watch, memo, event->accesses, 0, renewal_of(event, memo));
    renew_far(core, own, watch, event, memo, 1);
}

void race_choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    (void)core;
    const Access *first = event->accesses;
    int count = event->count;
    if (!count || count > MEMO_ACCESSES || work_has(event->work, RUNS_CODE | REACHES_BY_DATA))
        return;
    bool is_copy = count == 2 && first[0].kind == ACCESS_READ && first[1].kind != ACCESS_READ;
    if (!event_reaches(event, CV_GM))
        hooks->quick_starting = count == 2 ? start_two : count == 3 ? start_three : start_few;
    else if (is_copy && is_on_chip(&first[1]))
        hooks->quick_starting = start_load;
    else if (is_copy && is_on_chip(&first[0]))
        hooks->quick_starting = start_store, hooks->quick_finished = finish_store;
    if (hooks->quick_starting && !hooks->quick_finished) hooks->finished = NULL;
}
