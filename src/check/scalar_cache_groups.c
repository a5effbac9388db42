/* scalar-cache, between groups: the lines that each has had dirty in a phase. */
#include "check/scalar_cache.h"

/* Neighbouring lines stay close, since a core's stores often do. */
static inline LatestEntry *latest_entry(const Posted *posted, uint64_t key) {
    size_t at = key + ((key >> 6) * 0x9E3779B97F4A7C15 >> 32);
    for (;; at += 65) {
        LatestEntry *entry = &posted->latest[at & posted->mask];
        if (entry->key == key || !entry->key) return entry;
    }
}

/* Without memory the list only gets longer. */
static __attribute__((noinline)) void widen_hash(Posted *posted) {
    Posted old = *posted;
    posted->mask = old.latest ? 2 * old.mask + 1 : FEWEST_HASHED - 1;
    posted->latest = calloc(posted->mask + 1, sizeof(LatestEntry));
    for (size_t i = 0; old.latest && posted->latest && i <= old.mask; i++)
        if (old.latest[i].key) *latest_entry(posted, old.latest[i].key) = old.latest[i];
    if (!posted->latest) posted->keys = 0;
    free(old.latest);
}

/* Of a core's entries for one line, only the first and the last are compared with other blocks', so
 * one that comes back to it again and again has two. Gives 1 more than its place, or 0. */
static inline size_t entry_for(Posted *posted, const Stores *stores) {
    uint64_t key = (uint64_t)stores->line | (uint64_t)stores->origin.core << 40 |
                   (uint64_t)stores->buffer << 42;
    LatestEntry *latest = posted->latest ? latest_entry(posted, key) : NULL;
    if (latest && latest->is_repeat) return latest->place;
    Stores *added = VEC_PUSH(&posted->list);
    if (!added) return 0;
    size_t count = posted->list.count;
    *added = *stores;
    if (latest && count <= UINT32_MAX) {
        posted->keys += !latest->key;
        *latest = (LatestEntry){key, (uint32_t)count, latest->key};
    }
    if (latest ? 2 * posted->keys > posted->mask : count >= FEWEST_HASHED) widen_hash(posted);
    return count;
}

/* A line that one core fills can clash with another's only in a race.
 */
bool cache_post(Group *group, int slot, CacheLine *line, bool stays_dirty) {
    Posted *posted = &((CacheLaunch *)group->machine->observed[slot])->posted[group->block];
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

void cache_group_rests(Group *group, int slot) {
    Caches *caches = group->observed[slot];
    for (int index = 0; caches && caches->buffers && index < group->core_count; index++) {
        for (CacheLine *line = caches->lines[index]; line < caches->lines[index] + CACHE_LINES;
             line++) {
            group->findings.out_of_memory |= !cache_post(group, slot, line, true);
            line->posted = 0;
            if (!line->stores.is_dirty) line->stores.bytes = 0;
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
    free(posted->latest);
    *posted = (Posted){0};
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
            machine->findings->out_of_memory |= !added;
        }
        posted_free(posted);
    }
    if (!all->items) return;
    qsort(all->items, all->count, sizeof(Stores), stores_by_line);
    size_t kept = 0;
    Stores last = {0};
    for (size_t i = 0; i < all->count; i++) {
        Stores next = all->items[i];
        if (next.buffer == last.buffer && next.line == last.line &&
            next.origin.block != last.origin.block && next.bytes != last.bytes)
            cache_report_sharing(machine, machine->findings, &last, &next);
        last = next;
        if (next.is_dirty && machine->blocks[next.origin.block].group) all->items[kept++] = next;
    }
    all->count = kept;
}
