/* scalar-cache, for a batch of scalar accesses. One that may have something to report is left to
 * scalar_cache.c. */
#include "check/scalar_cache.h"

/* Whether another core of the group may have stored to one of their lines. */
static inline bool others_have_stored(const Caches *caches, const Core *core, int32_t buffer,
                                      ByteRange bytes) {
    for (int index = 0; index < core->group->core_count; index++) {
        const ByteRange *stored = &caches->stored[index][(unsigned)buffer % TENSOR_CLASSES];
        if (index != core->index && stored->start < ((bytes.end + LINE_BYTES - 1) & -LINE_BYTES) &&
            (bytes.start & -LINE_BYTES) < stored->end)
            return true;
    }
    return false;
}

/* What the loops below need of a permit. */
typedef struct __attribute__((may_alias)) CachedAccesses {
    /* Its core's. NULL unless it goes through the cache, and meets no other group's lines. */
    CacheLine *lines;
    cv_site site;
    int32_t buffer;
    uint32_t number_less_step;
    uint64_t bytes, bits; /* masks of one element */
    uint8_t first_place;
    bool writes, is_alone;
} CachedAccesses;
_Static_assert(sizeof(CachedAccesses) <= sizeof(Memo), "it is kept in one");

static inline bool others_hold(Caches *caches, const Core *core, int32_t buffer, int64_t number) {
    for (int index = 0; index < core->group->core_count; index++) {
        const Stores *other = &line_for(caches, index, buffer, number)->stores;
        if (index != core->index && other->buffer == buffer && other->line == number) return true;
    }
    return false;
}

static inline CacheLine *line_of(const CachedAccesses *all, const ScalarAccess *access) {
    return &all->lines[((uint64_t)access->offset_bytes / LINE_BYTES + all->first_place) %
                       CACHE_LINES];
}

/* What cache_check_accesses does when it has nothing to report. False, with nothing changed that
 * matters, if it may have. */
static inline __attribute__((always_inline)) bool note_usual(Core *core, int slot,
                                                             const CachedAccesses *all,
                                                             const ScalarAccess *access,
                                                             bool writes, bool is_alone) {
    int64_t number = (int64_t)((uint64_t)access->offset_bytes / LINE_BYTES);
    if (!is_alone && others_hold(core->group->observed[slot], core, all->buffer, number))
        return false;
    CacheLine *line = line_of(all, access);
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
    cache_check_accesses(core, slot, scalar_event(batch, turn));
}

static inline __attribute__((always_inline)) void
note_all(Core *core, int slot, const ScalarBatch *batch, Permit *permit, bool writes) {
    const CachedAccesses all = *(const CachedAccesses *)&permit->memos[slot];
    for (const ScalarAccess *access = permit->accesses, *end = permit->end; access != end; access++)
        if (!note_usual(core, slot, &all, access, writes, true))
            note_unusual(core, slot, batch, (ScalarTurn){permit, access});
}

/* Each element follows the one before. After the first in a line, the rest there are taken as one.
 */
static void note_dense(Core *core, int slot, const ScalarBatch *batch, Permit *permit) {
    const CachedAccesses *all = (const CachedAccesses *)&permit->memos[slot];
    int element_bytes = permit->element_bytes, shift = __builtin_ctz((unsigned)element_bytes);
    for (const ScalarAccess *access = permit->accesses; access != permit->end; access++) {
        if (!note_usual(core, slot, all, access, all->writes, true)) {
            note_unusual(core, slot, batch, (ScalarTurn){permit, access});
            continue;
        }
        CacheLine *line = line_of(all, access);
        int first = (int)(access->offset_bytes % LINE_BYTES) + element_bytes;
        int64_t count = min64((LINE_BYTES - first) >> shift, permit->end - access - 1);
        uint64_t bytes = count ? first_lanes(count << shift) << first : 0;
        if (all->writes) {
            access += count;
            line->stores.bytes |= bytes;
            line->stores.origin.step = access->step;
            line->stores.number = all->number_less_step + (uint32_t)access->step;
            line->loaded &= ~bytes;
        } else if (count && !(line->loaded >> first)) {
            for (uint8_t *value = line->values + first; count--; value += element_bytes)
                memcpy(value, &(++access)->bits, sizeof access->bits);
            line->loaded |= bytes;
        }
    }
}

static bool is_dense(const Permit *permit) {
    return permit->is_even && permit->end - permit->accesses > 1 &&
           permit->accesses[1].offset_bytes - permit->accesses->offset_bytes ==
               permit->element_bytes;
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

/* Gives whether it can do without the other caches. */
static inline bool prepare(Core *core, int slot, const ScalarBatch *batch, Permit *permit) {
    Caches *caches = own_caches(core, slot);
    int32_t buffer = permit->ref.buffer;
    CachedAccesses *all = (CachedAccesses *)&permit->memos[slot];
    if (!all->buffer) {
        *all = (CachedAccesses){.site = permit->site,
                                .buffer = buffer,
                                .bytes = first_lanes(permit->element_bytes),
                                .bits = first_lanes(8 * (int64_t)permit->element_bytes),
                                .first_place = (uint8_t)(buffer * PLACES_APART),
                                .writes = permit->mode & SCALAR_WRITES};
    }
    bool is_usual =
        permit->work.is_cached &&
        (all->writes || !((CacheLaunch *)core->group->machine->observed[slot])->dirty.count);
    all->lines = is_usual ? caches->lines[core->index] : NULL;
    all->number_less_step = batch->first_number - (uint32_t)batch->first_step;
    ByteRange bytes = {permit->first_byte, permit->end_byte};
    if (is_usual) note_range(caches, core, buffer, bytes, all->writes);
    all->is_alone = !others_have_stored(caches, core, buffer, bytes);
    return is_usual && all->is_alone;
}

static __attribute__((noinline)) void note_many(Core *core, int slot, const ScalarBatch *batch) {
    bool are_apart = true; /* so that their order cannot matter */
    uint64_t taken = 0;
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        if (!(permit->caring >> slot & 1)) continue;
        are_apart &= prepare(core, slot, batch, permit);
        uint64_t places = places_of(permit, (CachedAccesses *)&permit->memos[slot]);
        are_apart &= !(taken & places);
        taken |= places;
    }
    if (!are_apart) return note_in_turn(core, slot, batch);
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        if (!(permit->caring >> slot & 1)) continue;
        if (is_dense(permit))
            note_dense(core, slot, batch, permit);
        else if (permit->mode & SCALAR_WRITES)
            note_all(core, slot, batch, permit, true);
        else
            note_all(core, slot, batch, permit, false);
    }
}

void cache_took_scalars(Core *core, int slot, const ScalarBatch *batch) {
    if (batch->count > 1) return note_many(core, slot, batch);
    Permit *permit = batch->permits;
    const CachedAccesses *all = (const CachedAccesses *)&permit->memos[slot];
    if (!prepare(core, slot, batch, permit) ||
        !note_usual(core, slot, all, permit->accesses, all->writes, true))
        note_unusual(core, slot, batch, (ScalarTurn){permit, permit->accesses});
}
