/* scalar-cache: the scalar unit reaches GM through a write-back cache of its own, which nothing
 * keeps coherent. Memory here always is, so this only notes what each cache may hold.
 *
 * Within a group, an access looks into the caches at once. Between groups, the lines that were
 * dirty in a phase are compared at its end, and those that still are stay known in the next.
 */
#include "check/checks.h"

#include "base/math.h"
#include "machine/scalar.h"

#include <stdlib.h>

enum {
    LINE_BYTES = 64,
    CACHE_LINES = 256,
    PLACES_APART = 37 /* of the first lines of two tensors */
};

enum { FEWEST_HASHED = 512, TENSOR_CLASSES = 16 };

/* One core's stores to a line. Lines are counted from the start of their tensor. */
typedef struct Stores {
    int64_t line;
    int32_t buffer;
    uint32_t number; /* on pipe S */
    uint64_t bytes;  /* a bit for each */
    cv_site site;    /* of the latest */
    Origin origin;
    bool is_dirty;
    bool is_repeat,
        may_clash; /* in a list: an earlier entry has its line and core; another block may */
} Stores;

typedef struct Line {
    Stores stores;
    uint64_t loaded;                               /* the bytes that `values` has */
    uint8_t values[LINE_BYTES + sizeof(uint64_t)]; /* which are read by the word */
    cv_site first_use, overtaken_at;               /* the second is a pipe's store since then */
    int overtaking_core;
    cv_pipe overtaking_pipe;
    size_t posted; /* 1 more than its place among the block's lines of this phase */
} Line;

typedef struct Caches {
    uint64_t buffers;                 /* a bit, modulo 64, for each that has had a line here */
    uint64_t buffers_of[GROUP_CORES]; /* the same for each core */
    Line lines[GROUP_CORES][CACHE_LINES];
} Caches;

typedef VEC(Stores) StoresList;

/* The lines that a block has had dirty in this phase. */
typedef struct Posted {
    StoresList list;
    uint32_t *
        latest; /* by a hash of line and core, 1 more than the place of its latest entry; or NULL */
    int hash_bits;
} Posted;

typedef struct Launch {
    StoresList dirty; /* at the end of the latest phase, in order */
    Posted posted[];  /* by block */
} Launch;

static const char clean_hint[] =
    "call DataCacheCleanAndInvalid (clean_dcache in Python, cv_clean_line in C)";

static Finding *report(Core *core, const Event *event, int variant, const Buffer *buffer,
                       cv_site other, const char *message) {
    Finding *finding =
        core_report(core, event->work->step,
                    (FindingKey){CODE_SCALAR_CACHE, SEVERITY_ERROR, variant, {event->site, other}});
    if (!finding) return NULL;
    text_add(&finding->message, "%s ", buffer_label(buffer).chars);
    text_add(&finding->message, "%s", message);
    return finding;
}

static void add_stores(Finding *finding, const Machine *machine, const Stores *stores) {
    long long first = stores->line * LINE_BYTES;
    finding_add_site(finding, stores->site,
                     core_name_of(machine, stores->origin.block, stores->origin.core).chars,
                     CV_PIPE_S, "stores to byte %lld, in the line %lld..%lld",
                     first + __builtin_ctzll(stores->bytes), first, first + LINE_BYTES);
}

static void add_own(Finding *finding, const Core *core, const Event *event, const Access *access) {
    finding_add_site(finding, event->site, core_name(core).chars, event->work->pipe, "%s",
                     access_label(core_buffer(&core->state, access->operand->buffer), access->kind,
                                  &access->bytes, -1)
                         .chars);
}

static void report_sharing(Machine *machine, Findings *findings, const Stores *a, const Stores *b) {
    if (a->site.line < b->site.line) return report_sharing(machine, findings, b, a);
    Finding *finding = filter_add(
        machine->config.filter, findings,
        (FindingKey){CODE_SCALAR_CACHE, SEVERITY_ERROR, 0, {a->site, b->site}}, a->origin, false);
    if (!finding) return;
    text_add(
        &finding->message,
        "two cores store to one 64-byte line of %s, and either's write-back erases the other's",
        machine->config.platform.tensors[a->buffer - 1].name);
    text_add(&finding->hint, "put each core's values 64 bytes apart, or copy them out of UB");
    add_stores(finding, machine, a);
    add_stores(finding, machine, b);
}

/* ---- Any access against dirty lines ---- */

static bool touches(const Access *access, int64_t line, uint64_t bytes) {
    if (access->bytes.start >= (line + 1) * LINE_BYTES ||
        footprint_end(&access->bytes) <= line * LINE_BYTES)
        return false;
    for (uint64_t left = bytes; left;) {
        int first = __builtin_ctzll(left),
            count = ~left >> first ? __builtin_ctzll(~left >> first) : LINE_BYTES - first;
        Footprint run;
        footprint_init(&run, line * LINE_BYTES + first, count);
        if (footprints_overlap(&run, &access->bytes)) return true;
        left &= first + count < LINE_BYTES ? UINT64_MAX << (first + count) : 0;
    }
    return false;
}

/* Where nothing orders the two on the same bytes, the race is the first thing to mend. */
static void check_dirty(Core *core, const Event *event, const Access *access,
                        const Stores *stores) {
    const Token *known = &core->pipes[event->work->pipe].known;
    const Clock *clock = stores->origin.block == core->group->block ? &known->local
                         : known->remote ? &known->remote->groups[stores->origin.block]
                                         : NULL;
    bool is_ordered =
        clock && clock->at[clock_lane(stores->origin.core, CV_PIPE_S)] >= stores->number;
    bool reads = access->kind == ACCESS_READ;
    if (touches(access, stores->line, stores->bytes)
            ? !is_ordered
            : reads || !touches(access, stores->line, UINT64_MAX))
        return;
    Finding *finding =
        report(core, event, 1 + reads, core_buffer(&core->state, stores->buffer), stores->site,
               reads ? "is read while a scalar store to it may still be in its core's cache"
                     : "is written within a dirty line, whose write-back will erase that");
    if (!finding) return;
    text_add(&finding->note, "flags and barriers do not clean the cache");
    text_add(&finding->hint, "%s after line %d", clean_hint, stores->site.line);
    add_own(finding, core, event, access);
    add_stores(finding, core->group->machine, stores);
}

static int by_line(const void *left, const void *right) {
    const Stores *a = left, *b = right;
    if (a->buffer != b->buffer) return a->buffer - b->buffer;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : origins_compare(&a->origin, &b->origin);
}

static void check_other_groups(Core *core, const StoresList *dirty, const Event *event,
                               const Access *access) {
    Stores first = {access->bytes.start / LINE_BYTES, access->operand->buffer, .origin.block = -1};
    size_t low = 0;
    for (size_t high = dirty->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (by_line(&dirty->items[middle], &first) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (const Stores *stores = dirty->items + low;
         stores < dirty->items + dirty->count && stores->buffer == first.buffer &&
         stores->line * LINE_BYTES < footprint_end(&access->bytes);
         stores++)
        if (stores->origin.block != core->group->block) check_dirty(core, event, access, stores);
}

static Line *line_for(Caches *caches, int core, int32_t buffer, int64_t line) {
    return &caches->lines[core][(uint64_t)(line + (int64_t)buffer * PLACES_APART) % CACHE_LINES];
}

static void check_group(Core *core, Caches *caches, const Event *event, const Access *access,
                        bool is_cached) {
    int32_t buffer = access->operand->buffer;
    int64_t first = access->bytes.start / LINE_BYTES;
    int64_t count = min64(ceil_div(footprint_end(&access->bytes), LINE_BYTES) - first, CACHE_LINES);
    for (int index = 0; index < core->group->core_count; index++) {
        for (int64_t i = 0; i < count && !(is_cached && index == core->index); i++) {
            Line *line = line_for(caches, index, buffer, first + i);
            if (line->stores.buffer != buffer) continue;
            if (line->stores.is_dirty && !(is_cached && access->kind != ACCESS_READ)) {
                check_dirty(core, event, access, &line->stores);
            } else if (line->loaded && !is_cached && access->kind != ACCESS_READ &&
                       touches(access, line->stores.line, UINT64_MAX)) {
                line->overtaken_at = event->site;
                line->overtaking_core = core->index;
                line->overtaking_pipe = event->work->pipe;
            }
        }
    }
}

/* ---- The scalar unit's own accesses ---- */

static uint32_t *latest_entry(const Posted *posted, const Stores *stores) {
    uint64_t key = (uint64_t)stores->line + ((uint64_t)stores->buffer << 40);
    for (size_t at = key * 0x9E3779B97F4A7C15 >> (64 - posted->hash_bits);; at++) {
        uint32_t *place = &posted->latest[at & (((size_t)1 << posted->hash_bits) - 1)];
        const Stores *found = *place ? &posted->list.items[*place - 1] : NULL;
        if (!found || (found->line == stores->line && found->buffer == stores->buffer &&
                       found->origin.core == stores->origin.core))
            return place;
    }
}

/* Without memory the list only gets longer. */
static void hash_entries(Posted *posted) {
    free(posted->latest);
    posted->hash_bits = 66 - __builtin_clzll(posted->list.count);
    posted->latest =
        posted->hash_bits < 32 ? calloc((size_t)1 << posted->hash_bits, sizeof(uint32_t)) : NULL;
    for (size_t i = 0; i < posted->list.count && posted->latest; i++)
        *latest_entry(posted, &posted->list.items[i]) = (uint32_t)i + 1;
}

/* Of a core's entries for one line, only the first and the last are compared with other blocks', so
 * one that comes back to it again and again has two. Gives 1 more than its place, or 0. */
static size_t entry_for(Posted *posted, const Stores *stores) {
    uint32_t *latest = posted->latest ? latest_entry(posted, stores) : NULL;
    if (latest && *latest && posted->list.items[*latest - 1].is_repeat) return *latest;
    Stores *added = VEC_PUSH(&posted->list);
    if (!added) return 0;
    size_t count = posted->list.count;
    *added = *stores;
    added->is_repeat = latest && *latest;
    if (latest) *latest = (uint32_t)count;
    if (count >= FEWEST_HASHED && 2 * count >> posted->hash_bits) hash_entries(posted);
    return count;
}

/* False if there is no memory. A line that one core fills can clash with another's only in a race.
 */
static bool post(Group *group, int slot, Line *line, bool stays_dirty) {
    Posted *posted = &((Launch *)group->machine->observed[slot])->posted[group->block];
    const Stores *own = &line->stores;
    if (!own->is_dirty || group->machine->config.blocks == 1 ||
        (own->bytes == UINT64_MAX && !stays_dirty))
        return true;
    if (!line->posted && !(line->posted = entry_for(posted, own))) return false;
    Stores *entry = &posted->list.items[line->posted - 1];
    entry->number = own->number;
    entry->bytes = own->bytes;
    entry->site = own->site;
    entry->origin.step = own->origin.step;
    entry->is_dirty = stays_dirty;
    return true;
}

static inline void clean(Core *core, int slot, Line *line) {
    if (line->stores.is_dirty && !post(core->group, slot, line, false)) core_out_of_memory(core);
    line->stores.is_dirty = false;
    line->loaded = 0;
    line->overtaken_at.file = NULL;
}

static void note_load(Core *core, Line *line, const Event *event, const Access *access,
                      uint64_t bytes) {
    int64_t first = access->bytes.start % LINE_BYTES;
    const uint8_t *values = access->operand->stream.at;
    bool is_stale = false;
    for (int64_t at = first; at < LINE_BYTES && bytes >> at & 1; at++) {
        is_stale |= line->loaded >> at & 1 && line->values[at] != values[at - first];
        line->values[at] = values[at - first];
    }
    line->loaded |= bytes;
    Finding *finding = is_stale
                           ? report(core, event, 3, core_buffer(&core->state, line->stores.buffer),
                                    line->first_use,
                                    "has changed, and a scalar load may still get the old value "
                                    "from its core's cache")
                           : NULL;
    if (!finding) return;
    bool repeats = sites_equal(line->first_use, event->site);
    text_add(&finding->hint, "%s before %sline %d", clean_hint, repeats ? "every load of " : "",
             event->site.line);
    add_own(finding, core, event, access);
    if (!repeats)
        finding_add_site(finding, line->first_use, core_name(core).chars, CV_PIPE_S,
                         "brings the line in");
}

static void note_store(Core *core, Caches *caches, Line *line, const Event *event,
                       const Access *access, uint64_t bytes) {
    Stores *own = &line->stores;
    *own = (Stores){own->line,           own->buffer,
                    event->work->number, own->bytes | bytes,
                    event->site,         {core->group->block, core->index, event->work->step},
                    .is_dirty = true};
    line->loaded &= ~bytes;
    for (int index = 0; index < core->group->core_count; index++) {
        const Stores *other = &line_for(caches, index, own->buffer, own->line)->stores;
        bool is_ordered =
            core->pipes[CV_PIPE_S].known.local.at[clock_lane(index, PROGRAM_LANE)] >= other->number;
        if (other != own && other->buffer == own->buffer && other->line == own->line &&
            other->bytes && (is_ordered ? other->is_dirty : other->bytes != own->bytes))
            report_sharing(core->group->machine, &core->group->findings, own, other);
    }
    Finding *finding =
        line->overtaken_at.file
            ? report(core, event, 4, core_buffer(&core->state, own->buffer), line->overtaken_at,
                     "was written after its line was cached, and this store's write-back will undo "
                     "that")
            : NULL;
    if (!finding) return;
    text_add(&finding->hint, "%s before line %d", clean_hint, event->site.line);
    add_own(finding, core, event, access);
    finding_add_site(finding, line->overtaken_at,
                     core_name(&core->group->cores[line->overtaking_core]).chars,
                     line->overtaking_pipe, "writes within the line");
}

static Caches *own_caches(Core *core, int slot) {
    void **own = &core->group->observed[slot];
    if (!*own && !(*own = calloc(1, sizeof(Caches)))) core_out_of_memory(core);
    return *own;
}

static void note_buffer(Caches *caches, const Core *core, int32_t buffer) {
    caches->buffers |= 1ULL << buffer % 64;
    caches->buffers_of[core->index] |= 1ULL << buffer % 64;
}

static inline void bring_in(Core *core, int slot, Line *line, int32_t buffer, int64_t number) {
    clean(core, slot, line);
    line->stores.buffer = buffer;
    line->stores.line = number;
    line->stores.bytes = line->posted = 0;
}

static void note_cached(Core *core, int slot, const Event *event, const Access *access) {
    Caches *caches = own_caches(core, slot);
    int32_t buffer = access->operand->buffer;
    int64_t number = access->bytes.start / LINE_BYTES;
    note_buffer(caches, core, buffer);
    Line *line = line_for(caches, core->index, buffer, number);
    if (line->stores.buffer != buffer || line->stores.line != number)
        bring_in(core, slot, line, buffer, number);
    if (!line->loaded) line->first_use = event->site;
    uint64_t bytes = first_lanes(access->bytes.run_bytes) << access->bytes.start % LINE_BYTES;
    if (access->kind == ACCESS_READ)
        note_load(core, line, event, access, bytes);
    else
        note_store(core, caches, line, event, access, bytes);
}

/* ---- Hooks ---- */

static __attribute__((noinline)) void check_accesses(Core *core, int slot, const Event *event) {
    const Work *work = event->work;
    Caches *caches = core->group->observed[slot];
    const StoresList *dirty = &((Launch *)core->group->machine->observed[slot])->dirty;
    bool is_cached = work->pipe == CV_PIPE_S && !work->fields.scalar.updates &&
                     !(work->fields.scalar.at.traits & REF_UNCACHED);
    if (!is_cached && !(caches && caches->buffers) && !dirty->count) return;
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        int32_t buffer = access->operand->buffer;
        if (buffer > core->state.platform->tensor_count ||
            core_buffer(&core->state, buffer)->constant)
            continue;
        if (caches && caches->buffers >> buffer % 64 & 1)
            check_group(core, caches, event, access, is_cached);
        if (dirty->count && !(is_cached && access->kind != ACCESS_READ))
            check_other_groups(core, dirty, event, access);
        if (is_cached) note_cached(core, slot, event, access);
    }
}

static void starting(Core *core, int slot, const Event *event) {
    cv_pipe pipe = event->work->pipe;
    if (pipe != CV_PIPE_V || event->midway) check_accesses(core, slot, event);
}

static void cleaning(Core *core, int slot, const cv_ref *ref) {
    Caches *caches = core->group->observed[slot];
    if (!caches || !caches->buffers) return;
    for (int i = 0; i < CACHE_LINES && !ref; i++) clean(core, slot, &caches->lines[core->index][i]);
    if (!ref || ref->offset_bytes < 0) return;
    Line *line = line_for(caches, core->index, ref->buffer, ref->offset_bytes / LINE_BYTES);
    if (line->stores.buffer == ref->buffer && line->stores.line == ref->offset_bytes / LINE_BYTES)
        clean(core, slot, line);
}

/* ---- Batches ---- */

/* What the loops below need of a permit. */
typedef struct __attribute__((may_alias)) CachedAccesses {
    Line *lines; /* of its core; NULL unless it goes through the cache, and meets no other group's
                    lines */
    cv_site site;
    int32_t buffer;
    uint32_t number_less_step;
    uint64_t bytes, bits; /* masks of one element */
    uint8_t first_place;
    bool writes, cleans, is_alone;
} CachedAccesses;
_Static_assert(sizeof(CachedAccesses) <= sizeof(Memo), "it is kept in one");

static inline bool others_hold(Caches *caches, const Core *core, int32_t buffer, int64_t number) {
    for (int index = 0; index < core->group->core_count; index++) {
        const Stores *other = &line_for(caches, index, buffer, number)->stores;
        if (index != core->index && other->buffer == buffer && other->line == number) return true;
    }
    return false;
}

/* What check_accesses does when it has nothing to report. False, with nothing changed that matters,
 * if it may have. */
static inline __attribute__((always_inline)) bool note_usual(Core *core, int slot,
                                                             const CachedAccesses *all,
                                                             const ScalarAccess *access,
                                                             bool writes, bool is_alone) {
    int64_t number = (int64_t)((uint64_t)access->offset_bytes / LINE_BYTES);
    if (!is_alone && others_hold(core->group->observed[slot], core, all->buffer, number))
        return false;
    Line *line = &all->lines[(uint64_t)(number + all->first_place) % CACHE_LINES];
    if (line->stores.line != number || line->stores.buffer != all->buffer)
        bring_in(core, slot, line, all->buffer, number);
    unsigned first = (unsigned)access->offset_bytes % LINE_BYTES;
    uint64_t bytes = all->bytes << first, loaded = line->loaded;
    if (writes) {
        if (line->overtaken_at.file) return false;
        line->stores.bytes |= bytes;
        line->stores.site = all->site;
        line->stores.origin.step = access->step;
        line->stores.number = all->number_less_step + (uint32_t)access->step;
        if (!line->stores.is_dirty) {
            line->stores.origin.block = core->group->block;
            line->stores.origin.core = core->index;
            line->stores.is_dirty = true;
        }
        if (loaded) line->loaded = loaded & ~bytes;
        if (all->cleans) clean(core, slot, line);
        return true;
    }
    uint64_t word = access->bits;
    if (!loaded) {
        line->first_use = all->site;
    } else if (loaded >> first) {
        memcpy(&word, line->values + first, sizeof word);
        uint64_t changes = (word ^ access->bits) & all->bits;
        if (changes && loaded & bytes) return false;
        word ^= changes;
    }
    memcpy(line->values + first, &word, sizeof word);
    line->loaded = loaded | bytes;
    return true;
}

static __attribute__((noinline)) void note_unusual(Core *core, int slot, const ScalarBatch *batch,
                                                   ScalarTurn turn) {
    check_accesses(core, slot, scalar_event(batch, turn));
    cv_ref ref = ref_moved_bytes(turn.permit->ref, turn.access->offset_bytes);
    if (turn.permit->mode & SCALAR_CLEANS) cleaning(core, slot, &ref);
}

static inline __attribute__((always_inline)) void
note_all(Core *core, int slot, const ScalarBatch *batch, Permit *permit, bool writes) {
    const CachedAccesses all = *(const CachedAccesses *)&permit->memos[slot];
    FOR_EACH_SCALAR(access, permit) {
        if (!note_usual(core, slot, &all, access, writes, true))
            note_unusual(core, slot, batch, (ScalarTurn){permit, access});
    }
}

static void note_in_turn(Core *core, int slot, const ScalarBatch *batch) {
    for (const ScalarTurn *turn = scalar_turns(batch), *end = turn + batch->count; turn < end;
         turn++) {
        const CachedAccesses *all = (const CachedAccesses *)&turn->permit->memos[slot];
        if (all->lines ? !note_usual(core, slot, all, turn->access, all->writes, all->is_alone)
                       : turn->permit->caring >> slot & 1)
            note_unusual(core, slot, batch, *turn);
    }
}

/* The places in the cache that a permit's lines take, four to a bit. */
static uint64_t places_of(const Permit *permit, const CachedAccesses *all) {
    uint64_t first = (uint64_t)permit->first_byte / LINE_BYTES + all->first_place;
    uint64_t last = (uint64_t)(permit->end_byte - 1) / LINE_BYTES + all->first_place;
    uint64_t bits = first_lanes((int64_t)(last / 4 - first / 4 + 1));
    return bits << first / 4 % 64 | bits >> -(first / 4) % 64;
}

/* Gives whether their order cannot matter: no two take one place, and no other core has their
 * tensors. */
static bool prepare_permits(Core *core, int slot, const ScalarBatch *batch) {
    Caches *caches = own_caches(core, slot);
    bool others_are_clean = !((Launch *)core->group->machine->observed[slot])->dirty.count,
         are_apart = true;
    uint64_t taken = 0, of_others = 0;
    for (int index = 0; index < core->group->core_count; index++)
        if (index != core->index) of_others |= caches->buffers_of[index];
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        if (!(permit->caring >> slot & 1)) continue;
        int32_t buffer = permit->ref.buffer;
        bool writes = permit->mode & SCALAR_WRITES;
        bool is_usual = !(permit->ref.traits & REF_UNCACHED) && (others_are_clean || writes);
        CachedAccesses *all = (CachedAccesses *)&permit->memos[slot];
        *all = (CachedAccesses){is_usual ? caches->lines[core->index] : NULL,
                                permit->site,
                                buffer,
                                batch->first_number - (uint32_t)batch->first_step,
                                first_lanes(permit->element_bytes),
                                first_lanes(8 * (int64_t)permit->element_bytes),
                                (uint8_t)(buffer * PLACES_APART),
                                writes,
                                permit->mode & SCALAR_CLEANS,
                                !(of_others >> buffer % 64 & 1)};
        if (is_usual) note_buffer(caches, core, buffer);
        uint64_t places = places_of(permit, all);
        are_apart &= is_usual && all->is_alone && !(taken & places);
        taken |= places;
    }
    return are_apart;
}

static void took_scalars(Core *core, int slot, const ScalarBatch *batch) {
    if (!prepare_permits(core, slot, batch)) return note_in_turn(core, slot, batch);
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        if (!(permit->caring >> slot & 1)) continue;
        if (permit->mode & SCALAR_WRITES)
            note_all(core, slot, batch, permit, true);
        else
            note_all(core, slot, batch, permit, false);
    }
}

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (access->operand->memory == CV_GM &&
            !core_buffer(&core->state, access->operand->buffer)->constant)
            return;
    hooks->starting = NULL;
}

/* ---- Phases ---- */

static void group_rests(Group *group, int slot) {
    Caches *caches = group->observed[slot];
    for (int index = 0; caches && caches->buffers && index < group->core_count; index++) {
        for (Line *line = caches->lines[index]; line < caches->lines[index] + CACHE_LINES; line++) {
            group->findings.out_of_memory |= !post(group, slot, line, true);
            line->posted = 0;
            if (!line->stores.is_dirty) line->stores.bytes = 0;
        }
    }
}

/* Marks the entries whose lines do not lie beyond all those of the blocks on one side. */
static void mark_clashes(Launch *launch, int64_t first_block, int64_t end_block, int way) {
    int64_t reach[TENSOR_CLASSES], own[TENSOR_CLASSES];
    for (int i = 0; i < TENSOR_CLASSES; i++) reach[i] = own[i] = INT64_MIN;
    for (int64_t block = first_block; block != end_block; block += way) {
        const StoresList *list = &launch->posted[block].list;
        for (size_t i = 0; i < list->count; i++) {
            Stores *entry = &list->items[i];
            int class = entry->buffer % TENSOR_CLASSES;
            entry->may_clash |= entry->line * way <= reach[class];
            own[class] = max64(own[class], entry->line * way);
        }
        if (list->count) memcpy(reach, own, sizeof reach);
    }
}

static void free_posted(Posted *posted) {
    VEC_FREE(&posted->list);
    free(posted->latest);
    *posted = (Posted){0};
}

/* A block that has ended has cleaned its caches. */
static void phase_ends(Machine *machine, int slot) {
    Launch *launch = machine->observed[slot];
    StoresList *all = &launch->dirty;
    all->count = 0;
    mark_clashes(launch, 0, machine->last_block + 1, 1);
    mark_clashes(launch, machine->last_block, -1, -1);
    for (int64_t block = 0; block <= machine->last_block; block++) {
        Posted *posted = &launch->posted[block];
        for (size_t i = 0; i < posted->list.count; i++) {
            const Stores *entry = &posted->list.items[i];
            if (!entry->may_clash && !(entry->is_dirty && machine->blocks[block].group)) continue;
            Stores *added = VEC_PUSH(all);
            if (added) *added = *entry;
            machine->findings->out_of_memory |= !added;
        }
        free_posted(posted);
    }
    if (!all->items) return;
    qsort(all->items, all->count, sizeof(Stores), by_line);
    size_t kept = 0;
    Stores last = {0};
    for (size_t i = 0; i < all->count; i++) {
        Stores next = all->items[i];
        if (next.buffer == last.buffer && next.line == last.line &&
            next.origin.block != last.origin.block && next.bytes != last.bytes)
            report_sharing(machine, machine->findings, &last, &next);
        last = next;
        if (next.is_dirty && machine->blocks[next.origin.block].group) all->items[kept++] = next;
    }
    all->count = kept;
}

static bool machine_begins(Machine *machine, int slot) {
    return (machine->observed[slot] =
                calloc(1, sizeof(Launch) + (size_t)machine->config.blocks * sizeof(Posted)));
}

static bool group_begins(Group *group, int slot) {
    Caches *caches = group->observed[slot];
    if (caches && caches->buffers)
        memset(caches, 0,
               offsetof(Caches, lines) + (size_t)group->core_count * sizeof caches->lines[0]);
    return true;
}

static void free_machine(Machine *machine, void *observed) {
    Launch *launch = observed;
    for (int64_t block = 0; block < machine->config.blocks; block++)
        free_posted(&launch->posted[block]);
    VEC_FREE(&launch->dirty);
    free(launch);
}

const Observer check_scalar_cache = {
    .compares_groups = true,
    .machine_begins = machine_begins,
    .group_begins = group_begins,
    .choose_hooks = choose_hooks,
    .starting = starting,
    .picking = picks_as_span,
    .took_scalars = took_scalars,
    .cleaning = cleaning,
    .group_rests = group_rests,
    .phase_ends = phase_ends,
    .free_group = free,
    .free_machine = free_machine,
};
