/* race, within a group: between the pipes of a core, and between its cores.
 *
 * When a pipe reaches an instruction, its clock says how much of every other pipe's work is known
 * to have finished. Any later record of that pipe that conflicts is a race, whatever order the two
 * happened to run in. Of one pipe's racing records the newest is reported, because a flag after it
 * orders the rest as well; but a warning or an ignored line never stands in for an error.
 */
#include "check/race.h"

static uint8_t *host_address(int64_t address) {
    return (uint8_t *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static LinePast past_of(Core *core, RaceWatch *watch, const Record *record, const Buffer *buffer) {
    int lane = record_lane(record);
    Trail *trail = &watch->trails[buffer->memory == CV_GM][lane][record->kind];
    race_recall_picks(core, watch, trail, NULL, 0);
    return (LinePast){trail, *race_first_step(watch, lane, record->site)};
}

static void report(Core *core, RaceWatch *watch, const Record *earlier, const Record *later,
                   Leniency leniency) {
    Group *group = core->group;
    Race race = {
        .earlier = earlier,
        .later = later,
        .earlier_buffer = core_buffer(&group->cores[earlier->core].state, earlier->buffer),
        .later_buffer = core_buffer(&core->state, later->buffer),
        .leniency = leniency,
    };
    cv_memory memory = race.later_buffer->memory;
    race.slot_may_help = core->pipes[later->pipe].known.local.at[record_lane(earlier)] > 0 &&
                         core->state.allocated_bytes[memory] + race.later_buffer->bytes <=
                             core->state.platform->architecture->capacity_bytes[memory];
    Finding *finding = core_report(core, later->step, race_key(&race));
    if (!finding) return;
    race_describe(finding, group->machine, &race);
    race_hint_presets(finding, core, &race, past_of(core, watch, earlier, race.earlier_buffer),
                      past_of(core, watch, later, race.later_buffer));
    if (earlier->core != later->core && core->last_cross_wait.file)
        text_add(&finding->note, "; %s last waited for another core at line %d",
                 core_name(core).chars, core->last_cross_wait.line);
}

static Leniency leniency_for(const Core *core, const Record *earlier, const Record *later) {
    if (record_lane(earlier) == record_lane(later)) {
        bool atomic = is_atomic(earlier->kind) || is_atomic(later->kind);
        bool computes =
            later->pipe == CV_PIPE_V ||
            (later->pipe == CV_PIPE_M && !core->state.platform->architecture->mmads_may_be_ordered);
        return atomic || (computes && later->kind == ACCESS_READ) ? LENIENCY_NONE
                                                                  : LENIENT_ONE_PIPE;
    }
    const Clock *known = &core->pipes[later->pipe].known.local;
    bool issued_after =
        known->at[clock_lane(earlier->core, PROGRAM_LANE)] >= record_last_number(earlier);
    return earlier->pipe == CV_PIPE_S && earlier->kind == ACCESS_READ && issued_after
               ? LENIENT_SCALAR_LOAD
               : LENIENCY_NONE;
}

/* What one access races with, in one pipe. */
typedef struct {
    const Core *core;
    const Record *later;
    const Footprint *bytes; /* the later one's, or a part of them */
    uint32_t known, presumed;
    bool any;       /* even one that is hidden */
    Record *newest; /* of those with no reason for leniency, if there are such */
    Leniency leniency;
    bool only_writes; /* among those with no reason for leniency */
} LaneRaces;

static bool consider(Record *earlier, void *context) {
    LaneRaces *found = context;
    const Record *later = found->later;
    if (record_lane(earlier) == record_lane(later) &&
        (earlier->ends_in_order || earlier->number == later->number))
        return true;
    Footprint bytes;
    if (!record_bytes_after(earlier, found->known, &bytes) ||
        !footprints_overlap(&bytes, found->bytes))
        return true;
    found->any = true;
    if (filter_hides(found->core->group->machine->config.filter,
                     &(FindingKey){CODE_RACE, SEVERITY_ERROR, 0, {later->site, earlier->site}}))
        return true;
    bool is_unordered =
        found->presumed == found->known || (record_bytes_after(earlier, found->presumed, &bytes) &&
                                            footprints_overlap(&bytes, found->bytes));
    Leniency leniency =
        is_unordered ? leniency_for(found->core, earlier, later) : LENIENT_PRESUMED_FLAG;
    found->only_writes &=
        leniency || (earlier->kind == ACCESS_WRITE && later->kind == ACCESS_WRITE);
    if (found->newest && (!leniency != !found->leniency
                              ? leniency != LENIENCY_NONE
                              : record_last_number(earlier) < record_last_number(found->newest)))
        return true;
    found->newest = earlier;
    found->leniency = leniency;
    return true;
}

static LaneRaces search_lane(const Core *core, const Trail *trails, int lane, const Record *later,
                             const Footprint *bytes) {
    const Token *known = &core->pipes[later->pipe].known;
    LaneRaces found = {core,
                       later,
                       bytes,
                       token_sure(known)->at[lane],
                       known->local.at[lane],
                       .only_writes = true};
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        if (trails[kind].history.root && kinds_conflict(kind, later->kind))
            history_visit(&trails[kind].history, bytes, found.known, consider, &found);
    return found;
}

static void suspect(Core *core, RaceWatch *watch, const Trail *trails, const LaneRaces *found) {
    Suspect *entry = VEC_PUSH(&watch->suspects);
    if (!entry) core_out_of_memory(core);
    *entry = (Suspect){*found->newest, *found->later, trails, watch->saved.count, found->leniency};
    size_t bytes = (size_t)entry->later.bytes.run_bytes;
    for (RunCursor run = runs_of(&entry->later.bytes); runs_next(&run);) {
        uint8_t *copy = VEC_GROW(&watch->saved, bytes);
        if (!copy) core_out_of_memory(core);
        memcpy(copy, host_address(run.start), bytes);
    }
}

/* An unordered write of the suspect's pipe that the later one changed a byte of, or NULL. */
static const Record *overwritten(const Core *core, const RaceWatch *watch, const Suspect *entry) {
    const uint8_t *before = watch->saved.items + entry->saved_at;
    int64_t bytes = entry->later.bytes.run_bytes;
    for (RunCursor run = runs_of(&entry->later.bytes); runs_next(&run); before += bytes) {
        const uint8_t *now = host_address(run.start);
        if (memcmp(before, now, (size_t)bytes) == 0) continue;
        for (int64_t at = 0, end; at < bytes; at = end + 1) {
            for (end = at; end < bytes && before[end] != now[end];) end++;
            if (end == at) continue;
            Footprint changed;
            footprint_init(&changed, run.start + at, end - at);
            LaneRaces found = search_lane(core, entry->trails, record_lane(&entry->earlier),
                                          &entry->later, &changed);
            if (found.newest && (!found.leniency || entry->leniency)) return found.newest;
        }
    }
    return NULL;
}

/* That lane's trails, with a record for all that the access may race with. */
static Trail *recalled_trails(Core *core, RaceWatch *watch, const Record *later, bool global,
                              int lane) {
    Trail *trails = watch->trails[global][lane];
    uint32_t known = token_sure(&core->pipes[later->pipe].known)->at[lane];
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
        if (!kinds_conflict(kind, later->kind)) continue;
        if (trails[kind].scattered &&
            !trail_recall(&trails[kind], &watch->nodes, global, &later->bytes, known))
            core_out_of_memory(core);
        if (picked_latest(trails[kind].picked) > known)
            race_recall_picks(core, watch, &trails[kind], &later->bytes, known);
    }
    return trails;
}

bool race_is_near(Core *core, RaceWatch *watch, const Access *access, const Record *later) {
    uint32_t lanes = race_rivals(core, watch, later->pipe, access, access_span(core, access));
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        if (search_lane(core, recalled_trails(core, watch, later, false, lane), lane, later,
                        &later->bytes)
                .any)
            return true;
    }
    return false;
}

/* Gives whether the access races with that lane's pipe. */
static bool check_lane(Core *core, RaceWatch *watch, const Event *event, const Record *later,
                       bool global, int lane, bool warn) {
    Trail *trails = recalled_trails(core, watch, later, global, lane);
    LaneRaces found = search_lane(core, trails, lane, later, &later->bytes);
    Record *earlier = found.newest;
    uint32_t own = 1U << record_lane(later);
    if (!earlier || (earlier->reported & own) || (found.leniency && !warn)) return found.any;
    bool pads = later->kind == ACCESS_WRITE && earlier->kind == ACCESS_WRITE &&
                (later->fills || earlier->fills);
    bool values_decide =
        found.leniency ? found.leniency == LENIENT_ONE_PIPE && pads : found.only_writes;
    if (values_decide && !event->midway) {
        suspect(core, watch, trails, &found);
        return true;
    }
    if (!found.leniency && found.only_writes && global && records_same_bytes(earlier, later) &&
        earlier->digest == later->digest && core->executor.digesting)
        found.leniency =
            LENIENT_EQUAL_VALUES; /* a thread's store is told of when it has been made */
    report(core, watch, earlier, later, found.leniency);
    /* The flag that this pipe lacks is the same for everything that it goes on to do there. */
    if (!found.leniency && earlier->count == 1) earlier->reported |= own;
    return true;
}

void race_check_access(Core *core, RaceWatch *watch, const Event *event, const Access *access,
                       uint32_t lanes) {
    Record later;
    if (!race_make_record(&later, core, event, access)) return;
    int own = record_lane(&later);
    bool global = access->operand->memory == CV_GM, races = false;
    for (uint32_t others = lanes & ~(1U << own); others; others &= others - 1)
        races |= check_lane(core, watch, event, &later, global, __builtin_ctz(others), true);
    /* The flag that mends a race with another pipe usually closes a round trip for this one. */
    if (lanes >> own & 1) check_lane(core, watch, event, &later, global, own, !races);
}

void race_judge_suspects(Core *core, RaceWatch *watch) {
    for (size_t i = 0; i < watch->suspects.count; i++) {
        const Suspect *entry = &watch->suspects.items[i];
        const Record *changed = overwritten(core, watch, entry);
        if (changed)
            report(core, watch, changed, &entry->later, entry->leniency);
        else if (!entry->leniency) /* a fill and a copy may both clear the padding */
            report(core, watch, &entry->earlier, &entry->later, LENIENT_EQUAL_VALUES);
    }
    watch->suspects.count = watch->saved.count = 0;
}
