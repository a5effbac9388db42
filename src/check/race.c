/* race: notes each access in the trail of its pipe, has it checked against the pipes that it is not
 * ordered after, and hands the accesses to GM on to the checks between groups and streams. */
#include "check/race.h"

#include "check/access_log.h"
#include "check/checks.h"

#include <stdlib.h>

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = calloc(1, sizeof(RaceWatch));
    RaceWatch *watch = group->observed[slot];
    if (!watch) return false;
    uint32_t lanes = watch->active[false] | watch->active[true];
    for (; lanes; lanes &= lanes - 1) {
        for (int global = 0; global < 2; global++)
            memset(watch->trails[global][__builtin_ctz(lanes)], 0, sizeof watch->trails[0][0]);
        memset(watch->first_steps[__builtin_ctz(lanes)], 0, sizeof watch->first_steps[0]);
        watch->global[__builtin_ctz(lanes)] = (GlobalUse){0};
    }
    watch->active[false] = watch->active[true] = 0;
    memset(watch->lines, 0, sizeof watch->lines);
    zones_clear(&watch->zones);
    watch->suspects.count = watch->saved.count = 0;
    history_nodes_reset(&watch->nodes);
    scattered_release_all(&watch->scattered);
    return true;
}

static void free_group(void *observed) {
    RaceWatch *watch = observed;
    history_nodes_free(&watch->nodes);
    scattered_release_all(&watch->scattered);
    for (int core = 0; core < GROUP_CORES; core++)
        for (AccessKind kind = ACCESS_READ; kind <= ACCESS_WRITE; kind++)
            picked_free(watch->picked[core][kind]);
    VEC_FREE(&watch->suspects);
    VEC_FREE(&watch->saved);
    free(watch);
}

/* What may differ between two accesses of one pipe to the same bytes. */
static inline void stamp_record(Record *record, const Event *event, const Operand *operand) {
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
}

bool race_make_record(Record *record, const Core *core, const Event *event, const Access *access) {
    const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
    if (buffer->constant) return false;
    record->bytes = access->bytes;
    record->second_ub = access->operand->second_ub;
    record->bytes.start += (intptr_t)buffer_host(buffer, record->second_ub);
    record->count = 1;
    record->pitch_bytes = record->quiet_count = 0;
    record->number_pitch = 0;
    record->block = (int32_t)core->group->block;
    record->overwritten = record->was_scattered = false;
    record->core = (uint8_t)core->index;
    record->pipe = (uint8_t)event->work->pipe;
    record->kind = (uint8_t)access->kind;
    record->digest = core->executor.digest;
    record->remote = buffer->memory == CV_GM ? core->pipes[event->work->pipe].known.remote : NULL;
    stamp_record(record, event, access->operand);
    return true;
}

/* ---- Checking ---- */

void race_starting(Core *core, int slot, const Event *event) {
    RaceWatch *watch = core->group->observed[slot];
    cv_pipe pipe = event->work->pipe;
    if (core->pipes[pipe].known.presumes) race_confirm_implicit(core, watch, event);
    for (const Access *access = event->accesses, *end; access < event->accesses + event->count;
         access = end) {
        Span span;
        end = race_join_accesses(core, event, access, &span);
        uint32_t rivals = race_rivals(core, watch, pipe, access, span);
        for (; rivals && access < end; access++)
            race_check_access(core, watch, event, access, rivals);
    }
}

/* ---- Lines whose accesses are scattered ---- */

/* In GM, series of up to about 20 accesses count as scattered, or 70 scalar ones. On chip, where a
 * kernel comes back to the same tiles, only new footprints and scalar accesses count. */
enum { SCORE_LIMIT = 512, SCORE_OF_SINGLE = 8, SCORE_OF_NEW_TILE = 2, SCORE_OF_SCALAR = 32 };
enum { MOST_CHAINED = 64 };

static LineScore *line_of(RaceWatch *watch, const Record *access) {
    uint32_t key = (uint32_t)access->site.line + 1021U * (uint32_t)access->buffer +
                   65521U * (uint32_t)(record_lane(access) * ACCESS_KINDS + access->kind);
    return &watch->lines[(key * 0x9E3779B1 >> 16) % SCORED_LINES];
}

static bool is_logged(const AccessLog *log, const Record *record) {
    return log && record->buffer > log->own_tensors;
}

/* Other groups see no on-chip memory, and no relay. */
static bool is_seen_outside(const Machine *machine, const Record *record) {
    return record->buffer <= machine->config.platform.tensor_count;
}

static Scattered *begin_scattered(Core *core, int slot, Trail *trail, const Record *access) {
    const Machine *machine = core->group->machine;
    RaceWatch *watch = core->group->observed[slot];
    Ledger *ledger = machine->observed[slot];
    AccessLog *log = machine->config.access_log;
    bool is_seen = is_seen_outside(machine, access);
    Scattered *scattered =
        scattered_new(access, core->executor.digesting && access->kind == ACCESS_WRITE &&
                                  core_buffer(&core->state, access->buffer)->memory == CV_GM);
    if (!scattered) core_out_of_memory(core);
    bool good = scattered_hold(&watch->scattered, scattered) &&
                (!is_seen || !ledger ||
                 scattered_hold(&ledger->blocks[access->block].scattered, scattered)) &&
                (!is_seen || !is_logged(log, access) ||
                 scattered_hold(&log->of_block[access->block].scattered, scattered));
    scattered->next = trail->scattered;
    if (good) trail->scattered = scattered;
    scattered_release(scattered);
    if (!good) core_out_of_memory(core);
    return trail->scattered;
}

/* NULL if the access must be a record after all. */
static Scattered *scattered_for(Core *core, int slot, Trail *trail, LineScore *line,
                                const Record *access) {
    Scattered **latest = &line->latest[size_class(access->bytes.run_bytes)];
    if (*latest && scattered_is_like(*latest, access)) return *latest;
    int chained = 0;
    for (Scattered *each = trail->scattered; each; each = each->next, chained++)
        if (scattered_is_like(each, access)) return *latest = each;
    return chained < MOST_CHAINED ? *latest = begin_scattered(core, slot, trail, access) : NULL;
}

/* ---- Noting ---- */

/* A series counts in the line's favour once it has ended, since most of its accesses never come
 * here. So the score is the same whichever way they were noted. */
static int64_t score_of(const Record *kept, int64_t ended_count, bool is_global, bool is_new) {
    if (kept->count > 1) return 0;
    int cost = kept->pipe == CV_PIPE_S ? SCORE_OF_SCALAR
               : is_global             ? SCORE_OF_SINGLE
               : is_new                ? SCORE_OF_NEW_TILE
                                       : 0;
    return cost - max64(ended_count - 2, 0);
}

Noted race_add_access(Core *core, int slot, const Event *event, const Access *access) {
    RaceWatch *watch = core->group->observed[slot];
    Record record;
    if (!race_make_record(&record, core, event, access)) return (Noted){0};
    bool is_global = access->operand->memory == CV_GM;
    Trail *trail = &watch->trails[is_global][record_lane(&record)][record.kind];
    Record *last = is_global ? trail_latest_of_line(trail, record.site, record.buffer) : NULL;
    if (!record.bytes.rank && trail_goes_on(trail, last, record.bytes.start, record.bytes.run_bytes,
                                            record.number, record.remote))
        return trail_lengthen(trail, last, 1, record.digest), (Noted){.record = last};
    int64_t last_count = last ? last->count : 0;
    LineScore *line = line_of(watch, &record);
    Scattered *scattered = line->score >= SCORE_LIMIT && scattered_suits(&record.bytes)
                               ? scattered_for(core, slot, trail, line, &record)
                               : NULL;
    if (scattered) {
        if (!scattered_add(scattered, &record)) core_out_of_memory(core);
        return (Noted){.scattered = scattered};
    }
    uint64_t nodes = watch->nodes.serial;
    Record *kept = (is_global ? trail_add_global : trail_add_local)(trail, &watch->nodes, &record);
    if (!kept) core_out_of_memory(core);
    if (line->score < SCORE_LIMIT)
        line->score = (int)max64(
            line->score + score_of(kept, last_count, is_global, watch->nodes.serial != nodes), 0);
    return (Noted){.record = kept};
}

Record *race_note_access(Core *core, int slot, const Event *event, const Access *access) {
    RaceWatch *watch = core->group->observed[slot];
    const Work *work = event->work;
    const Operand *operand = access->operand;
    int lane = clock_lane(core->index, (int)work->pipe);
    uint32_t *first = race_first_step(watch, lane, event->site);
    if (!*first) *first = (uint32_t)work->step;
    if (operand->memory == CV_GM) return race_add_access(core, slot, event, access), NULL;
    /* Most accesses on the chip are one run, which the pipe has made before. */
    Trail *trail = &watch->trails[false][lane][access->kind];
    int64_t start =
        (intptr_t)memory_of(core, operand)->bytes + operand->address + access->bytes.start;
    Record *older = *trail_found(trail, start);
    if (!older || older->bytes.start != start ||
        older->bytes.run_bytes != access->bytes.run_bytes || older->bytes.rank | access->bytes.rank)
        return race_add_access(core, slot, event, access).record;
    stamp_record(older, event, operand);
    history_renewed(&trail->history, older);
    return older;
}

void race_finished(Core *core, int slot, const Event *event) {
    RaceWatch *watch = core->group->observed[slot];
    if (watch->suspects.count && !event->midway) race_judge_suspects(core, watch);
    for (const Access *access = event->accesses; access < event->accesses + event->count;) {
        Span span;
        const Access *end = race_join_accesses(core, event, access, &span);
        race_note_span(core, watch, event->work->pipe, access, span, event->work->number);
        for (; access < end; access++) race_note_access(core, slot, event, access);
    }
}

/* ---- Handing GM accesses on to race_groups.c, and to the check between streams ---- */

typedef struct {
    const Machine *machine;
    Ledger *ledger; /* either may be NULL */
    AccessLog *log;
    const RaceWatch *watch;
    bool complete;
} Posting;

static bool copy_to(Records *records, const Record *record) {
    Record *copy = VEC_PUSH(records);
    if (copy) *copy = *record;
    return copy;
}

static bool post(Record *record, void *context) {
    Posting *posting = context;
    if (!is_seen_outside(posting->machine, record)) return true;
    if (is_logged(posting->log, record))
        posting->complete &= copy_to(&posting->log->of_block[record->block].records, record);
    if (!posting->ledger) return posting->complete;
    const RaceWatch *watch = posting->watch;
    record->overwritten = trails_overwrite(watch->trails[true], watch->active[true], record);
    return posting->complete &= copy_to(&posting->ledger->blocks[record->block].records, record);
}

static void group_rests(Group *group, int slot) {
    RaceWatch *watch = group->observed[slot];
    const Machine *machine = group->machine;
    Posting posting = {machine, machine->observed[slot], machine->config.access_log, watch, true};
    if (!posting.ledger && !posting.log) return;
    for (uint32_t lanes = watch->active[true]; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
            Trail *trail = &watch->trails[true][lane][kind];
            history_visit(&trail->history, NULL, trail->shared, post, &posting);
            trail->shared = group->cores[lane / CORE_LANES].pipes[lane % CORE_LANES].started;
            group->findings.out_of_memory |= !posting.complete;
        }
    }
}

static bool machine_begins(Machine *machine, int slot) {
    if (machine->config.blocks == 1) return true;
    machine->observed[slot] = ledger_new(machine);
    return machine->observed[slot];
}

static void phase_ends(Machine *machine, int slot) {
    if (machine->observed[slot]) ledger_settle(machine->observed[slot]);
}

/* How far the blocks above a stopped one came depends on the threads. */
static void machine_ends(Machine *machine, int slot) {
    (void)slot;
    AccessLog *log = machine->config.access_log;
    for (int64_t block = machine->last_block + 1; log && block < log->blocks; block++)
        block_log_clear(&log->of_block[block]);
}

static void free_machine(Machine *machine, void *observed) {
    (void)machine;
    ledger_free(observed);
}

const Observer check_races = {
    .compares_groups = true,
    .machine_begins = machine_begins,
    .group_begins = group_begins,
    .choose_hooks = race_choose_hooks,
    .starting = race_starting,
    .finished = race_finished,
    .picking = race_picking,
    .permits = race_permits,
    .took_scalars = race_took_scalars,
    .group_rests = group_rests,
    .phase_ends = phase_ends,
    .machine_ends = machine_ends,
    .free_group = free_group,
    .free_machine = free_machine,
};
