/* race, for an instruction that comes again. Its memo has the cells of the zones that it must be
 * ordered after, and its own cells and records, so nothing is searched.
 *
 * It is noted as it starts, unless the bytes that it stores matter: for a digest, or a suspect.
 */
#include "check/race.h"

enum { MEMO_ACCESSES = 6, MEMO_RIVALS = 8, TOO_MANY_RIVALS = MEMO_RIVALS + 1, NO_ACCESS = -1 };

typedef struct __attribute__((may_alias)) Again {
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
} Again;
_Static_assert(sizeof(Again) <= sizeof(Memo), "it is kept in one");

/* Both only rise. */
static inline uint64_t version_of(const RaceWatch *watch, const Event *event) {
    return watch->zones.changes + event->work->chip_moves;
}

static inline bool is_on_chip(const Access *access) { return access->operand->memory != CV_GM; }

/* ---- Zones ---- */

static void add_rival(Again *again, ZoneCell cell) {
    if (again->rival_count == TOO_MANY_RIVALS) return;
    for (int i = 0; i < again->rival_count; i++)
        if (again->rivals[i] == cell) return;
    if (again->rival_count < MEMO_RIVALS) again->rivals[again->rival_count] = cell;
    again->rival_count++;
}

static void enter_tensor(const Core *core, RaceWatch *watch, cv_pipe pipe, const Access *access,
                         Again *again) {
    const Buffer *tensor = core_buffer(&core->state, access->operand->buffer);
    again->host = (intptr_t)tensor->host;
    again->global_lanes = tensor->constant ? 0 : race_other_lanes(core, pipe);
    again->trail = &watch->trails[true][core->pipes[pipe].lane][access->kind];
}

static void enter_zones(const Core *core, RaceWatch *watch, const Event *event, Again *again) {
    cv_pipe pipe = event->work->pipe;
    watch->active[false] |= 1U << core->pipes[pipe].lane;
    for (const Access *access = event->accesses; access < event->accesses + event->count;) {
        if (!is_on_chip(access)) {
            enter_tensor(core, watch, pipe, access++, again);
            continue;
        }
        Span span;
        const Access *end = race_join_accesses(core, event, access, &span);
        ZoneCell cell =
            zones_enter(&watch->zones, span, access->kind != ACCESS_READ, core->pipes[pipe].lane);
        for (; access < end; access++) again->cells[access - event->accesses] = cell;
    }
}

static bool is_in_its_zones(const Core *core, const Zones *zones, const Event *event,
                            const Again *again) {
    if (again->zone_changes != zones->changes || !again->zone_changes) return false;
    for (int i = 0; i < event->count; i++)
        if (is_on_chip(&event->accesses[i]) &&
            !span_holds(zones->items[cell_zone(again->cells[i])].span,
                        access_span(core, &event->accesses[i])))
            return false;
    return true;
}

static void find_cells(const Core *core, RaceWatch *watch, const Event *event, Again *again) {
    const Zones *zones = &watch->zones;
    uint64_t changes;
    do { /* one operand may merge the zone of another */
        changes = zones->changes;
        enter_zones(core, watch, event, again);
    } while (changes != zones->changes);
    again->zone_changes = (uint32_t)changes;
    again->rival_count = 0;
    uint32_t lanes = race_other_lanes(core, event->work->pipe);
    for (int i = 0; i < event->count; i++) {
        if (!is_on_chip(&event->accesses[i])) continue;
        int zone = cell_zone(again->cells[i]);
        for (uint64_t left =
                 rival_cells(zones, zone, event->accesses[i].kind != ACCESS_READ, lanes);
             left; left &= left - 1)
            add_rival(again, first_cell(zone, left));
    }
}

/* ---- Checking ---- */

static inline Span far_span(const Again *again, const Access *access) {
    return (Span){again->host + access->bytes.start, again->host + footprint_end(&access->bytes)};
}

/* Whether it is ordered after all that is near. `far` is its access to GM. */
static inline __attribute__((always_inline)) bool is_clear(const Core *core, const RaceWatch *watch,
                                                           const Event *event, const Again *again,
                                                           int far) {
    const Clock *known = token_sure(&core->pipes[event->work->pipe].known);
    for (int i = 0; i < again->rival_count; i++)
        if (!cell_is_known(&watch->zones, again->rivals[i], known)) return false;
    return far == NO_ACCESS || !global_rivals(watch, far_span(again, &event->accesses[far]), far,
                                              known, again->global_lanes);
}

static inline __attribute__((always_inline)) void check_anew(Core *core, Listener *own,
                                                             const Event *event, int far) {
    RaceWatch *watch = own->observed;
    Again *again = (Again *)&own->memo;
    if (!is_in_its_zones(core, &watch->zones, event, again)) find_cells(core, watch, event, again);
    if (again->rival_count == TOO_MANY_RIVALS || !is_clear(core, watch, event, again, far))
        race_starting(core, own->slot, event);
}

/* ---- Noting ---- */

/* What stamp_record reads of an instruction, in values that no store can change. */
typedef struct Renewal {
    cv_site site;
    uint64_t step;
    uint32_t number, facts;
} Renewal;

static inline Renewal renewal_of(const Event *event, const Again *again) {
    return (Renewal){event->site, event->work->step, event->work->number, again->facts};
}

static inline __attribute__((always_inline)) void
renew(RaceWatch *watch, const Again *again, const Access *accesses, int i, Renewal renewal) {
    Record *record = again->records[i];
    const Operand *operand = accesses[i].operand;
    watch->zones.cells[again->cells[i]] = renewal.number;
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
    Again *again = (Again *)&own->memo;
    again->range = race_note_span(core, watch, event->work->pipe, access, far_span(again, access),
                                  event->work->number);
    race_note_access(core, own->slot, event, access);
}

static __attribute__((noinline)) void note_anew(Core *core, Listener *own, const Event *event) {
    RaceWatch *watch = own->observed;
    Again *again = (Again *)&own->memo;
    if (again->zone_changes != watch->zones.changes) find_cells(core, watch, event, again);
    bool is_whole = again->rival_count != TOO_MANY_RIVALS;
    for (int i = 0; i < event->count; i++) {
        const Access *access = &event->accesses[i];
        if (!is_on_chip(access)) {
            note_far(core, own, event, access);
        } else if (again->records[i] &&
                   again->records[i]->bytes.start == access_span(core, access).start) {
            renew(watch, again, event->accesses, i, renewal_of(event, again));
        } else {
            watch->zones.cells[again->cells[i]] = event->work->number;
            again->records[i] = race_note_access(core, own->slot, event, access);
            if (again->records[i]) again->facts = again->records[i]->facts;
            is_whole &= again->records[i] != NULL;
        }
    }
    again->version = is_whole ? version_of(watch, event) : 0;
}

/* A copy's access to GM mostly goes on with a series. */
static inline __attribute__((always_inline)) void renew_far(Core *core, Listener *own,
                                                            RaceWatch *watch, const Event *event,
                                                            const Again *again, int far) {
    const Work *work = event->work;
    const Pipe *pipe = &core->pipes[work->pipe];
    const Access *access = &event->accesses[far];
    Span span = far_span(again, access);
    Record *series =
        access->bytes.rank
            ? NULL
            : trail_series_at(again->trail, event->site, access->operand->buffer, span.start,
                              access->bytes.run_bytes, work->number, pipe->known.remote);
    if (!series) return note_far(core, own, event, access);
    trail_lengthen(again->trail, series, 1, core->executor.digest);
    global_use_note(&watch->global[pipe->lane], again->range, far, span.end, work->number);
}

/* ---- Hooks ---- */

static inline __attribute__((always_inline)) void start_anew(Core *core, Listener *own,
                                                             const Event *event, int far) {
    const RaceWatch *watch = own->observed;
    check_anew(core, own, event, far);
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
    const Again *again = (Again *)&own->memo;
    if (again->version != version_of(watch, event) ||
        !is_clear(core, watch, event, again, NO_ACCESS))
        return start_anew_on_chip(core, own, event);
    const Access *accesses = event->accesses;
    Renewal renewal = renewal_of(event, again);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) renew(watch, again, accesses, i, renewal);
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
    const Again *again = (Again *)&own->memo;
    if (again->version != version_of(watch, event) || !is_clear(core, watch, event, again, 0))
        return start_load_anew(core, own, event);
    renew(watch, again, event->accesses, 1, renewal_of(event, again));
    if (again->range) renew_far(core, own, watch, event, again, 0);
}

static __attribute__((noinline)) void start_store_anew(Core *core, Listener *own,
                                                       const Event *event) {
    check_anew(core, own, event, 1);
}

static void start_store(Core *core, Listener *own, const Event *event) {
    const RaceWatch *watch = own->observed;
    const Again *again = (Again *)&own->memo;
    if (again->version != version_of(watch, event) || !is_clear(core, watch, event, again, 1))
        start_store_anew(core, own, event);
}

static void finish_store(Core *core, Listener *own, const Event *event) {
    RaceWatch *watch = own->observed;
    const Again *again = (Again *)&own->memo;
    if (watch->suspects.count) race_judge_suspects(core, watch);
    if (again->version != version_of(watch, event)) return note_anew(core, own, event);
    renew(watch, again, event->accesses, 0, renewal_of(event, again));
    renew_far(core, own, watch, event, again, 1);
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
