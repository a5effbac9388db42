/* scalar-cache, between groups: the lines that each has had dirty in a phase. */
#include "check/scalar_cache.h"

enum { FEWEST_HASHED = 64 };

static inline Posted *posted_of(const Group *group, int slot) {
    return &((CacheLaunch *)group->machine->observed[slot])->posted[group->block];
}

/* Neighbouring lines stay close, since a core's stores often do. */
static inline CleanedBytes *cleaned_for(const Posted *posted, uint64_t key) {
    size_t at = key + ((key >> 6) * 0x9E3779B97F4A7C15 >> 32);
    for (;; at += 65) {
        CleanedBytes *entry = &posted->cleaned[at & posted->mask];
        if (entry->key == key || !entry->key) return entry;
    }
}

static bool widen_hash(Posted *posted) {
    Posted wider = {.mask = posted->cleaned ? 2 * posted->mask + 1 : FEWEST_HASHED - 1};
    if (!(wider.cleaned = calloc(wider.mask + 1, sizeof(CleanedBytes)))) return false;
    for (size_t i = 0; posted->cleaned && i <= posted->mask; i++)
        if (posted->cleaned[i].key)
            *cleaned_for(&wider, posted->cleaned[i].key) = posted->cleaned[i];
    free(posted->cleaned);
    posted->cleaned = wider.cleaned;
    posted->mask = wider.mask;
    return true;
}

static bool add_entry(Posted *posted, const Stores *stores, bool stays_dirty) {
    Stores *added = VEC_PUSH(&posted->list);
    if (added) *added = *stores, added->is_dirty = stays_dirty;
    return added;
}

static inline uint64_t key_of(const Stores *stores) {
    enum { CORE_SHIFT = 34, BUFFER_SHIFT = 36, SITE_SHIFT = 52 };
    return (uint64_t)stores->line | (uint64_t)stores->origin.core << CORE_SHIFT |
           (uint64_t)stores->buffer << BUFFER_SHIFT | (uint64_t)stores->site.line << SITE_SHIFT;
}

static __attribute__((noinline)) bool add_cleaned(Posted *posted, const Stores *stores) {
    if ((!posted->cleaned || 2 * posted->keys >= posted->mask) && !widen_hash(posted)) return false;
    *cleaned_for(posted, key_of(stores)) = (CleanedBytes){key_of(stores), stores->bytes};
    posted->keys++;
    return add_entry(posted, stores, false);
}

/* A line that one core fills can clash with another's only in a race. */
bool cache_post(Group *group, int slot, const Stores *own) {
    if (own->bytes == UINT64_MAX || group->machine->config.blocks == 1) return true;
    Posted *posted = posted_of(group, slot);
    CleanedBytes *known = posted->cleaned ? cleaned_for(posted, key_of(own)) : NULL;
    if (!known || !known->key) return add_cleaned(posted, own);
    return known->bytes |= own->bytes, true;
}

void cache_group_rests(Group *group, int slot) {
    Caches *caches = group->observed[slot];
    for (int index = 0; caches && caches->buffers && index < group->core_count; index++) {
        for (CacheLine *line = caches->lines[index]; line < caches->lines[index] + CACHE_LINES;
             line++) {
            if (!line->stores.is_dirty)
                line->stores.bytes = 0;
            else if (group->machine->config.blocks > 1)
                group->findings.out_of_memory |=
                    !add_entry(posted_of(group, slot), &line->stores, true);
        }
    }
}

/* Marks the entries whose lines do not lie beyond all those of the blocks on one side. */
static void mark_clashes(CacheLaunch *launch, int64_t first_block, int64_t end_block, int way) {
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

void posted_free(Posted *posted) {
    VEC_FREE(&posted->list);
    free(posted->cleaned);
    *posted = (Posted){0};
}

static bool is_same_line(const Stores *a, const Stores *b) {
    return a->buffer == b->buffer && a->line == b->line;
}

/* Of the sorted entries that have the first one's line and block. */
static const Stores *end_of_block(const Stores *first, const Stores *end) {
    const Stores *each = first;
    while (each != end && is_same_line(each, first) && each->origin.block == first->origin.block)
        each++;
    return each;
}

static uint64_t bytes_of(const Stores *first, const Stores *end) {
    uint64_t bytes = 0;
    for (; first != end; first++) bytes |= first->bytes;
    return bytes;
}

/* The latest that has some of those bytes, with only them; or else the latest. */
static Stores entry_with(const Stores *first, const Stores *end, uint64_t bytes) {
    for (const Stores *each = end; each != first;) {
        Stores entry = *--each;
        if (entry.bytes &= bytes) return entry;
    }
    return end[-1];
}

/* Two blocks' entries for one line. Stores to just the same bytes are left to the race check. */
static void compare_blocks(Machine *machine, const Stores *first, const Stores *middle,
                           const Stores *end) {
    uint64_t apart = bytes_of(first, middle) ^ bytes_of(middle, end);
    Stores lower = entry_with(first, middle, apart), higher = entry_with(middle, end, apart);
    if (apart) cache_report_sharing(machine, machine->findings, &lower, &higher);
}

/* A block that has ended has cleaned its caches. */
void cache_phase_ends(Machine *machine, int slot) {
    CacheLaunch *launch = machine->observed[slot];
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
            if (added && posted->cleaned && !entry->is_dirty)
                added->bytes = cleaned_for(posted, key_of(entry))->bytes;
            machine->findings->out_of_memory |= !added;
        }
        posted_free(posted);
    }
    if (!all->items) return;
    qsort(all->items, all->count, sizeof(Stores), stores_by_line);
    Stores *end = all->items + all->count;
    for (const Stores *lower = all->items, *higher; (higher = end_of_block(lower, end)) != end;
         lower = higher)
        if (is_same_line(lower, higher))
            compare_blocks(machine, lower, higher, end_of_block(higher, end));
    all->count = 0;
    for (const Stores *each = all->items; each != end; each++)
        if (each->is_dirty && machine->blocks[each->origin.block].group)
            all->items[all->count++] = *each;
}
