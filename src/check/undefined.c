#include "check/undefined_group.h"

#include "base/math.h"
#include "base/system.h"
#include "check/checks.h"

#include <stdlib.h>

/* ---- Stale bytes ---- */

/* A line that loads less than it did last time leaves the rest of the earlier tile there. */
static void note_load(Core *core, int slot, const Event *event, const Access *access) {
    Tiles *loads = &((GroupTags *)core->group->observed[slot])->loads;
    Tile tile = tile_of(core, event, access);
    if (!tiles_meet_tile(loads, core, &tile)) return tiles_add(loads, core, &tile);
    if (tiles_hold(loads, &tile)) return;
    for (const Tile *last = loads->items; last < loads->items + loads->count; last++) {
        if (last->memory != tile.memory || last->bytes.start != tile.bytes.start ||
            last->site.line != tile.site.line ||
            footprint_bytes(&last->bytes) <= footprint_bytes(&tile.bytes))
            continue;
        Follow follow = follow_for(core, slot, event);
        const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
        Tag stale = tag_entering(&follow, buffer, HARM_STALE, access->bytes.start,
                                 footprint_end(&last->bytes) - buffer->address);
        Footprint left = last->bytes;
        if (!left.rank && !tile.bytes.rank)
            footprint_init(&left, footprint_end(&tile.bytes),
                           left.run_bytes - tile.bytes.run_bytes);
        for (RunCursor run = runs_of(&left); runs_next(&run);) {
            tags_open(tile.memory->tags, run.start, run.start + left.run_bytes);
            memset(tile.memory->tags->bytes + run.start, stale, (size_t)left.run_bytes);
        }
    }
    tiles_overwrite(loads, core, access);
    tiles_add(loads, core, &tile);
}

/* ---- Looking at every instruction ---- */

static inline __attribute__((always_inline)) void
note_store(Core *core, int slot, TensorTags *tensor, const Access *access, cv_site site) {
    LaunchTags *launch = launch_tags(core, slot);
    GroupTags *group = core->group->observed[slot];
    const Footprint *bytes = &access->bytes;
    if ((access->kind != ACCESS_WRITE || !tensor_expects_store(launch, tensor, site)) &&
        !tensor_reach(launch, core->state.platform, access->operand->buffer, access->kind, bytes,
                      site))
        core_out_of_memory(core);
    group->stores +=
        hash_of_store(core_buffer(&core->state, access->operand->buffer)->host + bytes->start,
                      footprint_bytes(bytes));
    if (!launch->replay) tally_store(&group->tally, tensor, bytes);
}

static void note_tensor(Core *core, int slot, const Access *access, cv_site site) {
    TensorTags *tensor = tensor_of(core, slot, access->operand);
    if (!tensor) return;
    if (access->kind != ACCESS_READ) return note_store(core, slot, tensor, access, site);
    LaunchTags *launch = launch_tags(core, slot);
    bool changes = launch->replay && launch->replay->overreads && !core->running;
    if (!tensor_reach(launch, core->state.platform, access->operand->buffer, ACCESS_READ,
                      &access->bytes, site) ||
        (changes && !overreads_change(core, launch, access)))
        core_out_of_memory(core);
}

typedef struct {
    bool reads, writes; /* some that are not surely defined */
    bool updates;       /* and of the former, some that an atomic store meets */
    bool global;
} Doubts;

static Doubts look_at(Core *core, int slot, const Event *event) {
    GroupTags *group = core->group->observed[slot];
    Doubts seen = {.reads = event->work->pads_with_garbage};
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        if (access->operand->memory == CV_GM) {
            seen.global = true;
            note_tensor(core, slot, access, event->site);
        } else if (access->kind == ACCESS_WRITE && seen.global) {
            note_load(core, slot, event, access);
        } else if (access->kind == ACCESS_WRITE) {
            tiles_overwrite(&group->loads, core, access);
        }
        const Tags *tags = tags_of(core, slot, access->operand);
        if (!tags || tags_surely_define(tags, access->operand->address, &access->bytes)) continue;
        *(access->kind == ACCESS_WRITE ? &seen.writes : &seen.reads) = true;
        seen.updates |= is_atomic(access->kind);
    }
    return seen;
}

static void settle(Core *core, int slot, const Event *event, Doubts seen) {
    if (!seen.reads && !seen.writes) return;
    if (seen.updates) core_await_turn(core); /* the first block to meet garbage is blamed for it */
    if (seen.global) mutex_take(&launch_tags(core, slot)->lock);
    bool good = seen.reads ? follow_instruction(core, slot, event)
                           : (define_writes(core, slot, event), true);
    if (seen.global) mutex_give(&launch_tags(core, slot)->lock);
    if (!good) core_out_of_memory(core);
}

/* What these reach depends on their data, so they are followed when they have said it all. */
static bool is_indexed(const Work *work) { return work_has(work, REACHES_BY_DATA); }

static void widen_span(Access *span, const Access *access) {
    int64_t start = access->bytes.start, end = footprint_end(&access->bytes);
    if (span->operand)
        start = min64(start, span->bytes.start), end = max64(end, footprint_end(&span->bytes));
    *span = *access;
    footprint_init(&span->bytes, start, end - start);
}

/* The event without the padding between its lines, which becomes unwritten unless it is read. */
static Event without_padding(const Core *core, const Event *event, AccessList *room) {
    Event narrowed = *event;
    narrowed.accesses = memcpy(room->items, event->accesses, (size_t)event->count * sizeof(Access));
    bool is_read = false;
    for (Access *access = room->items; access < room->items + event->count; access++) {
        TileLines lines = access->lines;
        if (!lines.rest_is_padding) continue;
        is_read |= access->kind == ACCESS_READ;
        footprint_init(&access->bytes, access->bytes.start, lines.run_bytes);
        footprint_repeat(&access->bytes, lines.count, lines.pitch_bytes);
        for (RunCursor run = runs_of(&access->bytes); !is_read && runs_next(&run);) {
            int64_t at = access->operand->address + run.start;
            tags_forget_blocks(memory_of(core, access->operand)->tags, at + lines.run_bytes,
                               at + lines.pitch_bytes);
        }
    }
    return narrowed;
}

static __attribute__((noinline)) void look_closely(Core *core, int slot, const Event *event) {
    GroupTags *group = core->group->observed[slot];
    if (!event->count) return;
    if (event->accesses->operand->by_register) { /* the unit has followed it */
        if (event->accesses->kind == ACCESS_WRITE)
            tiles_overwrite(&group->loads, core, event->accesses);
        return;
    }
    Event narrowed;
    if (event->accesses[event->count - 1].lines.rest_is_padding) {
        narrowed = without_padding(core, event, &group->all);
        event = &narrowed;
    }
    Doubts seen = look_at(core, slot, event);
    if (is_indexed(event->work)) {
        if (!event->midway)
            group->met_undefined = false, group->spans[0].operand = group->spans[1].operand = NULL;
        if (event->midway) widen_span(&group->spans[event->accesses->kind], event->accesses);
        group->met_undefined |= seen.reads;
        if (!event->midway || group->met_undefined) return;
    }
    if (event->accesses->operand->by_threads) { /* `reaching` has seen their loads */
        seen.writes |= seen.reads && is_atomic(event->accesses->kind);
        seen.reads = false;
    }
    settle(core, slot, event, seen);
}

static __attribute__((noinline)) void give_up(Core *core, const Event *event) {
    fault_set(&core->fault, CODE_LIMIT,
              "the core has taken %d steps since it loaded from memory that nothing wrote, so that "
              "is taken to be a loop's count",
              STEPS_AFTER_FRESH_LOAD);
    fault_hint(&core->fault, "copy the data to the device before the launch");
    core_stop(core, event->site);
}

static void starting(Core *core, int slot, const Event *event) {
    GroupTags *group = core->group->observed[slot];
    if (event->work->step > group->last_step) give_up(core, event);
    look_closely(core, slot, event);
}

static void finished(Core *core, int slot, const Event *event) {
    if (event->midway) return;
    if (launch_tags(core, slot)->changed.count) overreads_restore(launch_tags(core, slot));
    if (!is_indexed(event->work) || core->executor.failed) return;
    GroupTags *group = core->group->observed[slot];
    AccessList *all = &group->all;
    memcpy(all->items, event->accesses, (size_t)event->count * sizeof(Access));
    all->count = event->count;
    for (AccessKind kind = ACCESS_READ; kind <= ACCESS_WRITE && group->met_undefined; kind++)
        if (group->spans[kind].operand) all->items[all->count++] = group->spans[kind];
    Event whole = {event->work, event->site, all->items, all->count, false};
    settle(core, slot, &whole, (Doubts){group->met_undefined, .writes = true});
}

/* ---- Instructions that come again ----
 * Most find everything defined, time after time. Their memos let them see that quickly. */

/* Each is a sum of counts that only rise. */
typedef struct __attribute__((may_alias)) Defined {
    uint64_t defined_at; /* when its operands on the chip were last seen to be defined */
    uint64_t settled_at; /* and when it also had nothing to change among the loads */
} Defined;
_Static_assert(sizeof(Defined) <= sizeof(Memo), "it is kept in one");

static bool chip_is_defined(const Core *core, const Event *event) {
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        const Operand *operand = access->operand;
        int64_t start = operand->address + access->bytes.start;
        if (operand->memory != CV_GM && !tags_surely_defined(memory_of(core, operand)->tags, start,
                                                             start + access->bytes.extent_bytes))
            return false;
    }
    return true;
}

static inline uint64_t tag_version(const GroupTags *group, const Event *event) {
    return event->work->chip_moves + group->spoilings;
}

/* False if it has had to look closely. */
static __attribute__((noinline)) bool renew(Core *core, Listener *own, const Event *event) {
    const GroupTags *group = own->observed;
    if (event->work->step > group->last_step || !chip_is_defined(core, event))
        return starting(core, own->slot, event), false;
    ((Defined *)&own->memo)->defined_at = tag_version(group, event);
    return true;
}

static inline bool is_defined(Core *core, Listener *own, const Event *event) {
    const GroupTags *group = own->observed;
    return (((const Defined *)&own->memo)->defined_at == tag_version(group, event) &&
            event->work->step <= group->last_step) ||
           renew(core, own, event);
}

static inline bool is_settled(const Listener *own, const Event *event) {
    const GroupTags *group = own->observed;
    return ((const Defined *)&own->memo)->settled_at ==
               tag_version(group, event) + group->loads.changes &&
           event->work->step <= group->last_step;
}

static void note_settled(Listener *own) {
    Defined *seen = (Defined *)&own->memo;
    seen->settled_at = seen->defined_at + ((const GroupTags *)own->observed)->loads.changes;
}

static __attribute__((noinline)) void start_anew_on_chip(Core *core, Listener *own,
                                                         const Event *event) {
    GroupTags *group = own->observed;
    if (!is_defined(core, own, event)) return;
    for (int i = event->count; i-- && event->accesses[i].kind == ACCESS_WRITE;)
        tiles_overwrite(&group->loads, core, &event->accesses[i]);
    note_settled(own);
}

static void start_on_chip(Core *core, Listener *own, const Event *event) {
    if (!is_settled(own, event)) start_anew_on_chip(core, own, event);
}

/* The same for a copy of one access from a tensor, and the next function for one to a tensor. */
static inline bool tensor_is_defined(const TensorTags *tensor, const Access *access) {
    const GlobalTags *global = tensor->global;
    const Tags *tags = global ? global->tags : NULL;
    const Footprint *bytes = &access->bytes;
    return global &&
           (!tags || (bytes->rank ? tags_surely_define(tags, 0, bytes)
                                  : tags_surely_defined(tags, bytes->start, footprint_end(bytes))));
}

static __attribute__((noinline)) void start_load_anew(Core *core, Listener *own,
                                                      const Event *event) {
    const GroupTags *group = own->observed;
    if (!is_defined(core, own, event)) return;
    uint64_t spoilings = group->spoilings;
    note_load(core, own->slot, event, &event->accesses[1]);
    if (spoilings != group->spoilings) define_writes(core, own->slot, event); /* stale bytes */
    note_settled(own);
}

static void start_load(Core *core, Listener *own, const Event *event) {
    const Access *from = event->accesses;
    const TensorTags *tensor = &launch_tags(core, own->slot)->tensors[from->operand->buffer - 1];
    if (!tensor->read || !tensor_is_defined(tensor, from)) return starting(core, own->slot, event);
    if (!is_settled(own, event)) start_load_anew(core, own, event);
}

static void start_store(Core *core, Listener *own, const Event *event) {
    if (!is_defined(core, own, event)) return;
    const Access *to = &event->accesses[1];
    LaunchTags *launch = launch_tags(core, own->slot);
    TensorTags *tensor = &launch->tensors[to->operand->buffer - 1];
    note_store(core, own->slot, tensor, to, event->site);
    if (tensor_is_defined(tensor, to)) return;
    mutex_take(&launch->lock);
    if (to->bytes.rank)
        define_writes(core, own->slot, event);
    else
        tags_define(tensor->global->tags, to->bytes.start, footprint_end(&to->bytes));
    mutex_give(&launch->lock);
}

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    const Work *work = event->work;
    if (work->pipe == CV_PIPE_S || work_has(work, RUNS_CODE | REACHES_BY_DATA) ||
        work->pads_with_garbage || core_is_replaying(core) ||
        event->accesses[event->count - 1].lines.rest_is_padding)
        return;
    hooks->finished = NULL;
    if (!event_reaches(event, CV_GM)) hooks->quick_starting = start_on_chip;
    if (event->count != 2 || event->accesses[1].kind != ACCESS_WRITE) return;
    int32_t tensors = core->state.platform->tensor_count;
    const Operand *from = event->accesses[0].operand, *to = event->accesses[1].operand;
    if (from->buffer <= tensors && to->memory != CV_GM) hooks->quick_starting = start_load;
    if (to->buffer <= tensors && from->memory != CV_GM) hooks->quick_starting = start_store;
}

static bool picks_are_defined(const Tags *tags, int64_t start, const Picks *picks) {
    if (tags_surely_defined(tags, start, start + picks->highest - picks->lowest + picks->run_bytes))
        return true;
    unsigned states = TAGS_DEFINED;
    for (int64_t i = 0; i < picks->count; i++) {
        uint64_t at = (uint64_t)(start - picks->lowest + pick_at(picks, i));
        states |= tags->states[at / TAG_BLOCK_BYTES];
    }
    return states == TAGS_DEFINED && start % picks->run_bytes == 0; /* so each is in one block */
}

static bool picking(Core *core, int slot, const Event *span, const Picks *picks) {
    GroupTags *group = core->group->observed[slot];
    const Access *access = span->accesses;
    const Tags *tags = tags_of(core, slot, access->operand);
    bool is_followed = access->operand->by_register; /* by the unit */
    if (!is_followed &&
        !picks_are_defined(tags, access->operand->address + access->bytes.start, picks))
        return false;
    if (access->kind == ACCESS_WRITE) tiles_overwrite_by_picks(&group->loads, core, access, picks);
    if (!is_followed) widen_span(&group->spans[access->kind], access);
    return true;
}

/* ---- Threads ---- */

static uint64_t undefined_bits(const Tags *tags, int64_t start, uint64_t bits) {
    uint64_t found = 0;
    for (; bits; bits &= bits - 1)
        if (tags_get(tags, start + __builtin_ctzll(bits))) found |= bits & -bits;
    return found;
}

static void reaching(Core *core, int slot, cv_site site, const ThreadAccess *access,
                     uint64_t *again) {
    const Buffer *buffer = core_buffer(&core->state, access->buffer);
    LaunchTags *launch = launch_tags(core, slot);
    Operand operand = {.buffer = access->buffer, .memory = buffer->memory};
    Footprint bytes;
    footprint_init(&bytes, access->start + __builtin_ctzll(access->inside),
                   __builtin_popcountll(access->inside));
    bool is_global = buffer->memory == CV_GM;
    if (is_global &&
        !tensor_reach(launch, core->state.platform, access->buffer, access->kind, &bytes, site))
        core_out_of_memory(core);
    const Tags *tags = access->kind == ACCESS_WRITE ? NULL : tags_of(core, slot, &operand);
    if (!tags || tags_surely_define(tags, buffer->address, &bytes)) return;
    if (is_global) mutex_take(&launch->lock);
    *again =
        undefined_bits(tags, buffer->address + access->start, access->inside & ~access->written);
    Follow follow = follow_for(core, slot, &(Event){core->running, site, .midway = true});
    bool good = true;
    for (uint64_t left = *again & access->wanted; left && good;) {
        uint64_t after = left + (left & -left); /* the carry passes through the lowest run */
        int64_t start = access->start + __builtin_ctzll(left);
        good = escape_run(core, slot, &follow,
                          (Escape){&operand, .start = start,
                                   start + __builtin_popcountll(left & ~after), OUTLET_LOADED});
        left &= after;
    }
    if (is_global) mutex_give(&launch->lock);
    if (!good) core_out_of_memory(core);
}

static void changing_variable(Core *core, int slot, uint8_t *start, size_t bytes) {
    LaunchTags *launch = launch_tags(core, slot);
    mutex_take(&launch->lock);
    bool good = variables_save(launch, start, bytes);
    mutex_give(&launch->lock);
    if (!good) core_out_of_memory(core);
}

/* ---- Beginning and ending ---- */

static SparePages spare_launch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t launch_bytes(int32_t tensors) {
    return sizeof(LaunchTags) + (size_t)tensors * sizeof(TensorTags);
}

static bool machine_begins(Machine *machine, int slot) {
    if ((machine->observed[slot] = machine->config.replayed)) return true;
    LaunchTags *launch = machine->observed[slot] =
        pages_take(&spare_launch, launch_bytes(machine->config.platform.tensor_count));
    if (!launch) return false;
    pthread_mutex_init(&launch->lock, NULL);
    if ((launch->sources = machine->config.sources)) return sources_prune(launch->sources), true;
    launch->sources = launch->own_sources = calloc(1, sizeof(Sources));
    if (launch->sources) sources_init(launch->sources);
    return launch->sources;
}

static bool group_begins(Group *group, int slot) {
    GroupTags *own = group->observed[slot];
    if (!own && !(own = group->observed[slot] = calloc(1, sizeof *own))) return false;
    LaunchTags *launch = group->machine->observed[slot];
    tiles_clear(&own->loads);
    own->last_step =
        launch->replay ? (uint64_t)(4 * launch->most_steps + REPLAY_SPARE_STEPS) : UINT64_MAX;
    for (int core = 0; core < group->core_count; core++) {
        for (int kind = 0; kind < MEMORY_COUNT; kind++) {
            Memory *memory = &group->memories[core][kind];
            Tags *tags = &own->memories[core][kind];
            if (!memory->bytes || kind == CV_GM) continue;
            if (!tags->states && !tags_init(tags, memory->capacity_bytes, launch->sources))
                return false;
            tags->spoilings = &own->spoilings;
            tags_forget(memory->tags = tags);
        }
    }
    return true;
}

static void group_rests(Group *group, int slot) {
    GroupTags *own = group->observed[slot];
    LaunchTags *launch = group->machine->observed[slot];
    launch->stores += own->stores;
    own->stores = 0;
    tally_hand_in(&own->tally);
    for (int core = 0; core < group->core_count && !launch->replay; core++)
        raise_to(&launch->most_steps, (int64_t)group->cores[core].step);
}

static void machine_ends(Machine *machine, int slot) {
    if (machine->config.replayed) return overreads_restore(machine->observed[slot]);
    undefined_settle(machine, machine->observed[slot]);
    undefined_report(machine, machine->observed[slot]);
    if (machine->config.sources) sources_keep_names(machine->config.sources);
}

static void free_group(void *observed) {
    GroupTags *own = observed;
    for (int core = 0; core < GROUP_CORES; core++)
        for (int kind = 0; kind < MEMORY_COUNT; kind++) tags_free(&own->memories[core][kind]);
    VEC_FREE(&own->updated);
    free(own);
}

static void free_machine(Machine *machine, void *observed) {
    LaunchTags *launch = observed;
    if (machine->config.replayed) return;
    const Platform *platform = &machine->config.platform;
    tensors_free(launch, platform);
    variables_free(launch);
    VEC_FREE(&launch->changed);
    free(launch->own_sources);
    pages_give(&spare_launch, launch, launch_bytes(platform->tensor_count),
               launch_bytes(platform_tensors_in_use(platform)));
}

const Observer check_undefined = {
    .machine_begins = machine_begins,
    .group_begins = group_begins,
    .choose_hooks = choose_hooks,
    .starting = starting,
    .finished = finished,
    .picking = picking,
    .permits = undefined_permits,
    .took_scalars = undefined_took_scalars,
    .reaching = reaching,
    .changing_variable = changing_variable,
    .group_rests = group_rests,
    .machine_ends = machine_ends,
    .free_group = free_group,
    .free_machine = free_machine,
};
