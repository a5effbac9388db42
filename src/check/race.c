/* race, within a group: between the pipes of a core, and between its cores.
 *
 * When a pipe reaches an instruction, its clock says how much of every other pipe's work is known
 * to have finished. Any later record of that pipe that conflicts is a race, whatever order the two
 * happened to run in. Of one pipe's racing records the newest is reported, because a flag after it
 * orders the rest as well; but a warning or an ignored line never stands in for an error.
 */
#include "check/race.h"

#include "check/access_log.h"
#include "check/checks.h"

#include <stdlib.h>

/* A race between two writes, whose severity waits for the values of the second. */
typedef struct Suspect {
    Record earlier, later;
    const Trail *trails; /* of the earlier one's pipe */
    size_t saved_at;     /* where `saved` has what the later one's bytes held */
    Excuse excuse;       /* that it has even if it changes a byte */
} Suspect;

enum { LINE_PLACES = 512 };

typedef struct Watch {
    NodePool pool;
    GroupTrails trails;
    uint32_t active[MEMORY_COUNT]; /* the lanes that have touched each memory */
    /* The number of each lane's latest access to a memory, and of the latest that was no read. */
    uint32_t touched[MEMORY_COUNT][GROUP_LANES], changed[MEMORY_COUNT][GROUP_LANES];
    VEC(Suspect) suspects;
    VEC(uint8_t) saved;
    /* The step at which a pipe first ran each line, or 0. Lines may collide: only hints read
     * it. */
    uint32_t first_steps[GROUP_LANES][LINE_PLACES];
} Watch;

static uint8_t *host_address(int64_t address) {
    return (uint8_t *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = calloc(1, sizeof(Watch));
    Watch *watch = group->observed[slot];
    if (!watch) return false;
    uint32_t lanes = 0;
    for (int memory = 0; memory < MEMORY_COUNT; memory++) lanes |= watch->active[memory];
    for (; lanes; lanes &= lanes - 1) {
        for (int global = 0; global < 2; global++)
            memset(watch->trails.of[global][__builtin_ctz(lanes)], 0,
                   sizeof watch->trails.of[0][0]);
        memset(watch->first_steps[__builtin_ctz(lanes)], 0, sizeof watch->first_steps[0]);
    }
    memset(watch->active, 0, offsetof(Watch, suspects) - offsetof(Watch, active));
    watch->suspects.count = watch->saved.count = 0;
    pool_reset(&watch->pool);
    return true;
}

static void free_group(void *observed) {
    Watch *watch = observed;
    pool_free(&watch->pool);
    VEC_FREE(&watch->suspects);
    VEC_FREE(&watch->saved);
    free(watch);
}

/* What may differ between two accesses of one pipe to the same bytes. */
static inline void stamp_record(Record *record, const Core *core, const Event *event,
                                const Operand *operand) {
    const Work *work = event->work;
    record->number = work->number;
    record->site = event->site;
    record->tile = operand->tile;
    record->step = work->step;
    record->buffer = operand->buffer;
    record->reported = 0;
    record->ends_in_order = work->ends_in_order;
    record->fills = work_has(work, CLEARS_PADDING);
    record->has_unit_flag = work->unit_flag;
    record->by_tensor = work->by_tensor;
    record->digest = core->executor.digest;
    record->remote = core->pipes[work->pipe].known.remote;
}

/* False for an access that nothing can race with. */
static bool make_record(Record *record, const Core *core, const Event *event,
                        const Access *access) {
    const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
    if (buffer->constant) return false;
    record->bytes = access->bytes;
    record->second_ub = access->operand->second_ub;
    record->bytes.start += (intptr_t)buffer_host(buffer, record->second_ub);
    record->count = 1;
    record->pitch_bytes = 0;
    record->number_pitch = 0;
    record->block = (int32_t)core->group->block;
    record->overwritten = false;
    record->core = (uint8_t)core->index;
    record->pipe = (uint8_t)event->work->pipe;
    record->kind = (uint8_t)access->kind;
    stamp_record(record, core, event, access->operand);
    return true;
}

static uint32_t *first_step(Watch *watch, int lane, cv_site site) {
    return &watch->first_steps[lane][(unsigned)site.line % LINE_PLACES];
}

static LinePast past_of(Watch *watch, const Record *record, const Buffer *buffer) {
    int lane = record_lane(record);
    return (LinePast){&watch->trails.of[buffer->memory == CV_GM][lane][record->kind].history,
                      *first_step(watch, lane, record->site)};
}

static void report(Core *core, Watch *watch, const Record *earlier, const Record *later,
                   Excuse excuse) {
    Group *group = core->group;
    Race race = {
        .earlier = earlier,
        .later = later,
        .earlier_buffer = core_buffer(&group->cores[earlier->core].state, earlier->buffer),
        .later_buffer = core_buffer(&core->state, later->buffer),
        .excuse = excuse,
    };
    cv_memory memory = race.later_buffer->memory;
    race.slot_may_help = core->pipes[later->pipe].known.local.at[record_lane(earlier)] > 0 &&
                         core->state.allocated_bytes[memory] + race.later_buffer->bytes <=
                             core->state.platform->architecture->capacity_bytes[memory];
    Finding *finding = core_report(core, later->step, race_key(&race));
    if (!finding) return;
    race_describe(finding, group->machine, &race);
    race_hint_presets(finding, core, &race, past_of(watch, earlier, race.earlier_buffer),
                      past_of(watch, later, race.later_buffer));
    if (earlier->core != later->core && core->last_cross_wait.file)
        text_add(&finding->note, "; %s last waited for another core at line %d",
                 core_name(core).chars, core->last_cross_wait.line);
}

static Excuse excuse_for(const Core *core, const Record *earlier, const Record *later) {
    if (record_lane(earlier) == record_lane(later)) {
        bool atomic = is_atomic(earlier->kind) || is_atomic(later->kind);
        bool computes =
            later->pipe == CV_PIPE_V ||
            (later->pipe == CV_PIPE_M && !core->state.platform->architecture->mmads_may_be_ordered);
        return atomic || (computes && later->kind == ACCESS_READ) ? EXCUSE_NONE : EXCUSE_ONE_PIPE;
    }
    const Clock *known = &core->pipes[later->pipe].known.local;
    bool issued_after =
        known->at[clock_lane(earlier->core, PROGRAM_LANE)] >= record_last_number(earlier);
    return earlier->pipe == CV_PIPE_S && earlier->kind == ACCESS_READ && issued_after
               ? EXCUSE_SCALAR_LOAD
               : EXCUSE_NONE;
}

/* The search for one access's races with one pipe. */
typedef struct {
    const Core *core;
    const Record *later;
    const Footprint *bytes; /* the later one's, or a part of them */
    uint32_t known, presumed;
    bool any;       /* even one that is hidden */
    Record *newest; /* of those with no excuse, if there are such */
    Excuse excuse;
    bool only_writes; /* among those with no excuse */
} Search;

static bool consider(Record *earlier, void *context) {
    Search *search = context;
    const Record *later = search->later;
    if (record_lane(earlier) == record_lane(later) &&
        (earlier->ends_in_order || earlier->number == later->number))
        return true;
    Footprint bytes;
    if (!record_bytes_after(earlier, search->known, &bytes) ||
        !footprints_overlap(&bytes, search->bytes))
        return true;
    search->any = true;
    if (filter_hides(search->core->group->machine->config.filter,
                     &(FindingKey){CODE_RACE, SEVERITY_ERROR, 0, {later->site, earlier->site}}))
        return true;
    bool is_unordered = search->presumed == search->known ||
                        (record_bytes_after(earlier, search->presumed, &bytes) &&
                         footprints_overlap(&bytes, search->bytes));
    Excuse excuse = is_unordered ? excuse_for(search->core, earlier, later) : EXCUSE_PRESUMED_FLAG;
    search->only_writes &= excuse || (earlier->kind == ACCESS_WRITE && later->kind == ACCESS_WRITE);
    if (search->newest && (!excuse != !search->excuse
                               ? excuse != EXCUSE_NONE
                               : record_last_number(earlier) < record_last_number(search->newest)))
        return true;
    search->newest = earlier;
    search->excuse = excuse;
    return true;
}

static Search search_lane(const Core *core, const Trail *trails, int lane, const Record *later,
                          const Footprint *bytes) {
    const Token *known = &core->pipes[later->pipe].known;
    Search search = {core,
                     later,
                     bytes,
                     token_sure(known)->at[lane],
                     known->local.at[lane],
                     .only_writes = true};
    for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++)
        if (trails[kind].history.root && kinds_conflict(kind, later->kind))
            history_visit(&trails[kind].history, bytes, search.known, consider, &search);
    return search;
}

static void suspect(Core *core, Watch *watch, const Trail *trails, const Search *search) {
    Suspect *entry = VEC_PUSH(&watch->suspects);
    if (!entry) core_out_of_memory(core);
    *entry = (Suspect){*search->newest, *search->later, trails, watch->saved.count, search->excuse};
    size_t bytes = (size_t)entry->later.bytes.run_bytes;
    for (RunCursor run = runs_of(&entry->later.bytes); runs_next(&run);) {
        uint8_t *copy = VEC_GROW(&watch->saved, bytes);
        if (!copy) core_out_of_memory(core);
        memcpy(copy, host_address(run.start), bytes);
    }
}

/* An unordered write of the suspect's pipe that the later one changed a byte of, or NULL. */
static const Record *overwritten(const Core *core, const Watch *watch, const Suspect *entry) {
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
            Search search = search_lane(core, entry->trails, record_lane(&entry->earlier),
                                        &entry->later, &changed);
            if (search.newest && (!search.excuse || entry->excuse)) return search.newest;
        }
    }
    return NULL;
}

/* Gives whether the access races with that lane's pipe. */
static bool check_lane(Core *core, Watch *watch, const Event *event, const Record *later,
                       bool global, int lane, bool warn) {
    const Trail *trails = watch->trails.of[global][lane];
    Search search = search_lane(core, trails, lane, later, &later->bytes);
    Record *earlier = search.newest;
    uint32_t own = 1U << record_lane(later);
    if (!earlier || (earlier->reported & own) || (search.excuse && !warn)) return search.any;
    bool pads = later->kind == ACCESS_WRITE && earlier->kind == ACCESS_WRITE &&
                (later->fills || earlier->fills);
    bool values_decide =
        search.excuse ? search.excuse == EXCUSE_ONE_PIPE && pads : search.only_writes;
    if (values_decide && !event->midway) {
        suspect(core, watch, trails, &search);
        return true;
    }
    if (!search.excuse && search.only_writes && global && records_same_bytes(earlier, later) &&
        earlier->digest == later->digest && core->executor.digesting)
        search.excuse = EXCUSE_EQUAL_VALUES; /* a thread's store is told of when it has been made */
    report(core, watch, earlier, later, search.excuse);
    /* The flag that this pipe lacks is the same for everything that it goes on to do there. */
    if (!search.excuse && earlier->count == 1) earlier->reported |= own;
    return true;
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

static __attribute__((noinline)) void check_access(Core *core, Watch *watch, const Event *event,
                                                   const Access *access, uint32_t lanes) {
    Record later;
    if (!make_record(&later, core, event, access)) return;
    int own = record_lane(&later);
    bool global = access->operand->memory == CV_GM, races = false;
    for (uint32_t others = lanes & ~(1U << own); others; others &= others - 1)
        races |= check_lane(core, watch, event, &later, global, __builtin_ctz(others), true);
    /* The flag that mends a race with another pipe usually closes a round trip for this one. */
    if (lanes >> own & 1) check_lane(core, watch, event, &later, global, own, !races);
}

static void starting(Core *core, int slot, const Event *event) {
    Watch *watch = core->group->observed[slot];
    cv_pipe pipe = event->work->pipe;
    int own = clock_lane(core->index, (int)pipe);
    bool in_order = pipes_have(core->group->machine->config.policy.in_order | PIPE(S), pipe);
    if (core->pipes[pipe].known.presumes) race_confirm_implicit(core, &watch->trails, event);
    const Clock *known = token_sure(&core->pipes[pipe].known);
    cv_memory memory = (cv_memory)MEMORY_COUNT;
    uint32_t lanes = 0;
    for (const Access *access = event->accesses, *end = access + event->count; access < end;
         access++) {
        if (access->operand->memory != memory) {
            memory = access->operand->memory;
            lanes = unordered_lanes(watch->touched[memory], known,
                                    watch->active[memory] & ~((uint32_t)in_order << own));
        }
        uint32_t rivals = access->kind == ACCESS_READ
                              ? unordered_lanes(watch->changed[memory], known, lanes)
                              : lanes;
        if (rivals) check_access(core, watch, event, access, rivals);
    }
}

static __attribute__((noinline)) void judge_suspects(Core *core, Watch *watch) {
    for (size_t i = 0; i < watch->suspects.count; i++) {
        const Suspect *entry = &watch->suspects.items[i];
        const Record *changed = overwritten(core, watch, entry);
        if (changed)
            report(core, watch, changed, &entry->later, entry->excuse);
        else if (!entry->excuse) /* a fill and a copy may both clear the padding */
            report(core, watch, &entry->earlier, &entry->later, EXCUSE_EQUAL_VALUES);
    }
    watch->suspects.count = watch->saved.count = 0;
}

static __attribute__((noinline)) void add_access_to(Trail *trail, Core *core, Watch *watch,
                                                    const Event *event, const Access *access) {
    Record record;
    if (!make_record(&record, core, event, access)) return;
    cv_memory memory = access->operand->memory;
    watch->active[memory] |= 1U << record_lane(&record);
    if (!(memory == CV_GM ? trail_add_global : trail_add_local)(trail, &watch->pool, &record))
        core_out_of_memory(core);
}

static void finished(Core *core, int slot, const Event *event) {
    Watch *watch = core->group->observed[slot];
    if (watch->suspects.count && !event->midway) judge_suspects(core, watch);
    int lane = clock_lane(core->index, (int)event->work->pipe);
    uint32_t *first = first_step(watch, lane, event->site);
    if (!*first && event->count) *first = (uint32_t)event->work->step;
    for (const Access *access = event->accesses, *end = access + event->count; access < end;
         access++) {
        const Operand *operand = access->operand;
        Trail *trail = &watch->trails.of[operand->memory == CV_GM][lane][access->kind];
        watch->touched[operand->memory][lane] = event->work->number;
        if (access->kind != ACCESS_READ)
            watch->changed[operand->memory][lane] = event->work->number;
        /* Most accesses on the chip are one run, which the pipe has made before. */
        const Memory *memory = memory_of(core, operand);
        int64_t start =
            (memory ? (intptr_t)memory->bytes : 0) + operand->address + access->bytes.start;
        Record *older = *trail_found(trail, start);
        if (older && older->bytes.start == start &&
            older->bytes.run_bytes == access->bytes.run_bytes &&
            !(older->bytes.rank | access->bytes.rank)) {
            stamp_record(older, core, event, operand);
            history_renewed(&trail->history, older);
        } else {
            add_access_to(trail, core, watch, event, access);
        }
    }
}

/* ---- Handing GM accesses on to race_groups.c, and to the check between streams ---- */

typedef struct {
    Ledger *ledger; /* either may be NULL */
    AccessLog *log;
    bool complete;
    const Watch *watch;
    int32_t tensors;
    Record *record;
    Footprint bytes;
} Posting;

static bool note_overwriting(Record *other, void *context) {
    Posting *posting = context;
    Footprint bytes = record_bytes(other);
    posting->record->overwritten =
        other != posting->record &&
        (other->step > posting->record->step || other->core != posting->record->core) &&
        footprints_overlap(&bytes, &posting->bytes);
    return !posting->record->overwritten;
}

static bool post(Record *record, void *context) {
    Posting *posting = context;
    if (record->buffer > posting->tensors) return true; /* a relay, which no other group sees */
    if (posting->log && record->buffer > posting->log->own_tensors) {
        Record *copy = VEC_PUSH(&posting->log->of_block[record->block]);
        if (!copy) return posting->complete = false;
        *copy = *record;
    }
    if (!posting->ledger) return true;
    posting->record = record;
    record->overwritten = false;
    posting->bytes = record_bytes(record);
    uint32_t lanes = record->kind == ACCESS_WRITE ? posting->watch->active[CV_GM] : 0;
    for (; lanes; lanes &= lanes - 1)
        for (AccessKind kind = ACCESS_WRITE; kind < ACCESS_KINDS && !record->overwritten; kind++)
            history_visit(&posting->watch->trails.of[true][__builtin_ctz(lanes)][kind].history,
                          &posting->bytes, 0, note_overwriting, posting);
    return posting->complete = ledger_post(posting->ledger, record);
}

static void group_rests(Group *group, int slot) {
    Watch *watch = group->observed[slot];
    Posting posting = {.ledger = group->machine->observed[slot],
                       .log = group->machine->config.access_log,
                       .complete = true,
                       .watch = watch,
                       .tensors = group->machine->config.platform.tensor_count};
    if (!posting.ledger && !posting.log) return;
    for (uint32_t lanes = watch->active[CV_GM]; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
            Trail *trail = &watch->trails.of[true][lane][kind];
            history_visit(&trail->history, NULL, trail->shared, post, &posting);
            trail->shared = group->cores[lane / CORE_LANES].pipes[lane % CORE_LANES].started;
            group->findings.out_of_memory |= !posting.complete;
        }
    }
}

static bool machine_begins(Machine *machine, int slot) {
    if (machine->config.blocks == 1) return true;
    machine->observed[slot] = ledger_new(machine->config.blocks);
    return machine->observed[slot];
}

static void phase_ends(Machine *machine, int slot) {
    if (machine->observed[slot]) ledger_settle(machine->observed[slot], machine);
}

/* How far the blocks above a stopped one came depends on the threads. */
static void machine_ends(Machine *machine, int slot) {
    (void)slot;
    AccessLog *log = machine->config.access_log;
    for (int64_t block = machine->last_block + 1; log && block < log->blocks; block++)
        log->of_block[block].count = 0;
}

static void free_machine(Machine *machine, void *observed) {
    ledger_free(observed, machine->config.blocks);
}

const Observer check_races = {
    .compares_groups = true,
    .machine_begins = machine_begins,
    .group_begins = group_begins,
    .starting = starting,
    .finished = finished,
    .group_rests = group_rests,
    .phase_ends = phase_ends,
    .machine_ends = machine_ends,
    .free_group = free_group,
    .free_machine = free_machine,
};
