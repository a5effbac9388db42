#include "device/memory.h"

#include "base/math.h"
#include "base/system.h"
#include "device/retired.h"
#include "device/watch.h"

#include <search.h>
#include <stdio.h>

static pthread_mutex_t work_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* A change to the tree needs both locks, and a search either. */
static pthread_mutex_t tree_lock = PTHREAD_MUTEX_INITIALIZER;
static void *regions;
static int32_t count;

void device_lock(void) { pthread_mutex_lock(&work_lock); }
void device_unlock(void) { pthread_mutex_unlock(&work_lock); }
int32_t region_count(void) { return count; }

Sources *device_sources(void) {
    static Sources sources;
    if (!sources.count) sources_init(&sources);
    return &sources;
}

/* The vendor's runtime rounds a size up to a block, and adds one more. */
static int64_t padded(int64_t bytes) { return round_up(bytes, BLOCK_BYTES) + BLOCK_BYTES; }
static size_t mapped(int64_t bytes) { return (size_t)padded(bytes) + 2 * DEVICE_MARGIN_BYTES; }

static int compare_address(const void *address, const void *item) {
    const Region *region = item;
    uintptr_t first = (uintptr_t)region->start - DEVICE_MARGIN_BYTES;
    return (uintptr_t)address < first ? -1 : (uintptr_t)address - first >= mapped(region->bytes);
}

static int compare_regions(const void *left, const void *right) {
    return compare_address(((const Region *)left)->start, right);
}

/* A small one's margins stay untouched, so that they cost nothing. */
static uint8_t *map_filled(int64_t bytes, uint8_t fill) {
    bool is_small = bytes < 1 << 20;
    uint8_t *pages = pages_alloc_filled(mapped(bytes), is_small ? 0 : fill);
    if (pages && is_small && fill) memset(pages + DEVICE_MARGIN_BYTES, fill, (size_t)padded(bytes));
    return pages ? pages + DEVICE_MARGIN_BYTES : NULL;
}

Region *region_new(size_t size, bool is_shared, uint8_t fill) {
    static uint64_t made;
    int64_t bytes = (int64_t)size;
    Region *region = size < 1ULL << 46 ? malloc(sizeof *region) : NULL;
    uint8_t *start = region ? map_filled(bytes, fill) : NULL;
    if (!start) return free(region), NULL;
    *region = (Region){start, bytes, ++made, is_shared,
                       .tags = {NULL, true, fill, start, bytes, padded(bytes) - bytes,
                                .sources = device_sources()}};
    snprintf(region->name, NAME_BYTES, "allocation %llu", (unsigned long long)region->number);
    pthread_mutex_lock(&tree_lock);
    bool is_added = tsearch(region, &regions, compare_regions);
    pthread_mutex_unlock(&tree_lock);
    count++;
    if (!is_shared) watch_begin(start, (size_t)padded(bytes));
    return is_added ? region : (region_free(region), NULL);
}

void region_free(Region *region) {
    pthread_mutex_lock(&tree_lock);
    tdelete(region, &regions, compare_regions);
    pthread_mutex_unlock(&tree_lock);
    count--;
    VEC_FREE(&region->readers);
    VEC_FREE(&region->writers);
    if (!region->is_shared) watch_end(region->start, (size_t)padded(region->bytes));
    global_tags_define_all(&region->tags);
    pages_retire(region->start - DEVICE_MARGIN_BYTES, mapped(region->bytes));
    free(region);
}

Region *region_at(const void *address) {
    Region **found = tfind(address, &regions, compare_address);
    return found ? *found : NULL;
}

bool region_copy_at(const void *address, Region *copy) {
    mutex_take(&tree_lock);
    const Region *region = region_at(address);
    if (region) memcpy(copy, region, offsetof(Region, name));
    mutex_give(&tree_lock);
    return region;
}

static void recount(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit == postorder || visit == leaf) global_tags_recount(&(*(Region *const *)node)->tags);
}

static int held_sources(void) {
    int held = 0;
    for (int tag = 0; tag < device_sources()->count; tag++)
        held += device_sources()->holders[tag] > 0;
    return held;
}

void device_release_sources(void) {
    enum { MORE_BEFORE_RECOUNT = 32 };
    static int least;
    int held = held_sources();
    if (held >= least + MORE_BEFORE_RECOUNT) twalk(regions, recount), least = held_sources();
    if (held < least) least = held;
}

/* ---- Copies ---- */

static int64_t offset_in(const Region *region, const void *address) {
    return (const uint8_t *)address - region->start;
}

static bool has_garbage(const Region *region) {
    return region && !region->is_shared && (region->tags.tags || region->tags.is_fresh);
}

bool memory_note_write(const void *to, size_t bytes) {
    Region *region = region_at(to);
    if (!has_garbage(region) || !bytes) return true;
    if ((int64_t)bytes >= region->bytes) return global_tags_define_all(&region->tags), true;
    Tags *tags = global_tags_make(&region->tags);
    if (tags) tags_define(tags, offset_in(region, to), offset_in(region, to) + (int64_t)bytes);
    return tags;
}

bool memory_note_copy(const void *to, const void *from, size_t size) {
    Region *target = region_at(to), *source = region_at(from);
    if (!has_garbage(source) || !size) return memory_note_write(to, size);
    if (!target || target->is_shared) return true;
    const Tags *given = global_tags_make(&source->tags);
    int64_t first = offset_in(source, from), bytes = (int64_t)size;
    if (given && tags_surely_defined(given, first, first + bytes))
        return memory_note_write(to, size);
    Tags *taken = given ? global_tags_make(&target->tags) : NULL;
    if (!taken) return false;
    tags_copy(taken, offset_in(target, to), source->tags.tags, first, bytes);
    if (!target->tags.store.file) target->tags.store = source->tags.store;
    for (int tag = 1; tag < TAG_UNWRITTEN; tag++)
        if (tag_set_has(&source->tags.held, (Tag)tag)) global_tags_hold(&target->tags, (Tag)tag);
    return true;
}
