/* scalar-cache: the scalar unit reaches GM through a write-back cache of its own, which nothing
 * keeps coherent. Memory here always is, so this only notes what each cache may hold.
 *
 * Within a group, an access looks into the caches at once. Between groups, the lines that were
 * dirty in a phase are compared at its end, and those that still are stay known in the next.
 */
#include "check/scalar_cache.h"

#include "check/checks.h"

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

void cache_report_sharing(Machine *machine, Findings *findings, const Stores *a, const Stores *b) {
    if (a->site.line < b->site.line) return cache_report_sharing(machine, findings, b, a);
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

int stores_by_line(const void *left, const void *right) {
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
        if (stores_by_line(&dirty->items[middle], &first) < 0)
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

static void check_group(Core *core, Caches *caches, const Event *event, const Access *access,
                        bool is_cached) {
    int32_t buffer = access->operand->buffer;
    int64_t first = access->bytes.start / LINE_BYTES;
    int64_t count = min64(ceil_div(footprint_end(&access->bytes), LINE_BYTES) - first, CACHE_LINES);
    for (int index = 0; index < core->group->core_count; index++) {
        for (int64_t i = 0; i < count && !(is_cached && index == core->index); i++) {
            CacheLine *line = line_for(caches, index, buffer, first + i);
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

static void note_load(Core *core, CacheLine *line, const Event *event, const Access *access,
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

static void note_store(Core *core, Caches *caches, CacheLine *line, const Event *event,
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
            cache_report_sharing(core->group->machine, &core->group->findings, own, other);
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

static void note_cached(Core *core, int slot, const Event *event, const Access *access) {
    Caches *caches = own_caches(core, slot);
    int32_t buffer = access->operand->buffer;
    int64_t number = access->bytes.start / LINE_BYTES;
    note_range(caches, core, buffer,
               (ByteRange){access->bytes.start, footprint_end(&access->bytes)},
               access->kind != ACCESS_READ);
    CacheLine *line = line_for(caches, core->index, buffer, number);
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

static inline bool may_meet_cache(const Core *core, int slot, const Work *work) {
    const Caches *caches = core->group->observed[slot];
    return work->is_cached || (caches && caches->buffers) ||
           ((const CacheLaunch *)core->group->machine->observed[slot])->dirty.count;
}

void cache_check_accesses(Core *core, int slot, const Event *event) {
    const Work *work = event->work;
    Caches *caches = core->group->observed[slot];
    const StoresList *dirty = &((CacheLaunch *)core->group->machine->observed[slot])->dirty;
    bool is_cached = work->is_cached;
    if (!may_meet_cache(core, slot, work)) return;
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
    if ((event->work->pipe != CV_PIPE_V || event->midway) &&
        may_meet_cache(core, slot, event->work))
        cache_check_accesses(core, slot, event);
}

static void cleaning(Core *core, int slot, const cv_ref *ref) {
    Caches *caches = core->group->observed[slot];
    if (!caches || !caches->buffers) return;
    for (int i = 0; i < CACHE_LINES && !ref; i++) clean(core, slot, &caches->lines[core->index][i]);
    if (!ref || ref->offset_bytes < 0) return;
    CacheLine *line = line_for(caches, core->index, ref->buffer, ref->offset_bytes / LINE_BYTES);
    if (line->stores.buffer == ref->buffer && line->stores.line == ref->offset_bytes / LINE_BYTES)
        clean(core, slot, line);
}

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (access->operand->memory == CV_GM &&
            !core_buffer(&core->state, access->operand->buffer)->constant)
            return;
    hooks->starting = NULL;
}

static bool machine_begins(Machine *machine, int slot) {
    return (machine->observed[slot] =
                calloc(1, sizeof(CacheLaunch) + (size_t)machine->config.blocks * sizeof(Posted)));
}

static bool group_begins(Group *group, int slot) {
    Caches *caches = group->observed[slot];
    if (caches && caches->buffers)
        memset(caches, 0,
               offsetof(Caches, lines) + (size_t)group->core_count * sizeof caches->lines[0]);
    return true;
}

static void free_machine(Machine *machine, void *observed) {
    CacheLaunch *launch = observed;
    for (int64_t block = 0; block < machine->config.blocks; block++)
        posted_free(&launch->posted[block]);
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
    .took_scalars = cache_took_scalars,
    .cleaning = cleaning,
    .group_rests = cache_group_rests,
    .phase_ends = cache_phase_ends,
    .free_group = free,
    .free_machine = free_machine,
};
