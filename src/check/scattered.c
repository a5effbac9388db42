#include "check/scattered.h"

#include <stdlib.h>

enum {
    FEWEST_TO_THIN = 4096,
    MOST_GAP_RATIO = 8,
    SHORT_SCAN = 8,     /* touches, for which no index is made */
    TOUCHES_A_CELL = 4, /* a look into the index costs as much as scanning so many */
    TWIN_REACH = 8,     /* links, in the search for an older touch with the same bytes */
};

#define GOLDEN 0x9E3779B97F4A7C15

bool scattered_suits(const Footprint *bytes) {
    return bytes->extent_bytes > 0 && bytes->extent_bytes < 1 << EXTENT_BITS &&
           bytes->extent_bytes <= MOST_GAP_RATIO * footprint_bytes(bytes);
}

static bool is_in_reach(const Scattered *scattered, int64_t start) {
    return (uint64_t)(start - scattered->origin) >> (64 - OFFSET_SHIFT) == 0;
}

bool scattered_is_like(const Scattered *scattered, const Record *access) {
    const Record *model = &scattered->model;
    return model->site.line == access->site.line && model->site.file == access->site.file &&
           model->buffer == access->buffer && record_lane(model) == record_lane(access) &&
           model->kind == access->kind && model->second_ub == access->second_ub &&
           model->ends_in_order == access->ends_in_order && model->fills == access->fills &&
           model->has_unit_flag == access->has_unit_flag && model->by_tensor == access->by_tensor &&
           (model->bytes.rank | access->bytes.rank
                ? footprint_same_shape(&model->bytes, &access->bytes)
                : size_class(model->bytes.run_bytes) == size_class(access->bytes.run_bytes)) &&
           is_in_reach(scattered, access->bytes.start) && scattered->touches.count < MOST_TOUCHES;
}

Scattered *scattered_new(const Record *model, bool has_digests) {
    Scattered *scattered = malloc(sizeof *scattered);
    if (scattered)
        *scattered = (Scattered){.origin = model->bytes.start - (1LL << (63 - OFFSET_SHIFT)),
                                 .start = model->bytes.start,
                                 .end = model->bytes.start,
                                 .has_digests = has_digests,
                                 .holders = 1,
                                 .model = *model};
    return scattered;
}

static void drop_index(Scattered *scattered) {
    free(scattered->index.heads);
    VEC_FREE(&scattered->index.links);
    scattered->index = (CellIndex){0};
}

bool scattered_hold(ScatteredList *list, Scattered *scattered) {
    Scattered **place = VEC_PUSH(list);
    if (place) (*place = scattered)->holders++;
    return place;
}

void scattered_release(Scattered *scattered) {
    drop_index(scattered);
    if (--scattered->holders) return;
    VEC_FREE(&scattered->touches);
    VEC_FREE(&scattered->digests);
    VEC_FREE(&scattered->headers);
    free(scattered);
}

void scattered_release_all(ScatteredList *list) {
    for (size_t i = 0; i < list->count; i++) scattered_release(list->items[i]);
    VEC_FREE(list);
}

/* A copy, since realloc would keep a page for each list that was large. */
static void *shrunk(void *items, size_t *capacity, size_t count, size_t item_bytes) {
    void *copy = count && count < *capacity / 2 ? malloc(count * item_bytes) : NULL;
    if (!copy) return items;
    memcpy(copy, items, count * item_bytes);
    free(items);
    *capacity = count;
    return copy;
}

void scattered_truncate(Scattered *scattered, size_t count) {
    drop_index(scattered);
    scattered->touches.count = count;
    scattered->touches.items =
        shrunk(scattered->touches.items, &scattered->touches.capacity, count, sizeof(Touch));
    scattered->digests.items =
        shrunk(scattered->digests.items, &scattered->digests.capacity, count, sizeof(uint64_t));
}

static int bits_to_hold(uint64_t value) { return value > 1 ? 64 - __builtin_clzll(value - 1) : 0; }

static bool have_same_bytes(const Touch *a, const Touch *b) {
    return (a->place ^ b->place) >> TAKER_BITS == 0;
}

bool scattered_same_bytes(const Scattered *a, const Scattered *b) {
    if (a->origin != b->origin || a->touches.count != b->touches.count ||
        a->model.kind != b->model.kind || !footprint_same_shape(&a->model.bytes, &b->model.bytes))
        return false;
    for (size_t i = 0; i < a->touches.count; i++)
        if (!have_same_bytes(&a->touches.items[i], &b->touches.items[i])) return false;
    return true;
}

/* ---- Thinning: a touch replaces older ones with the same bytes, as in a trail ---- */

/* It works from the newest down, and gathers what it keeps at the end of the list. */
typedef struct Thinning {
    Scattered *scattered;
    uint32_t *seen; /* by a hash of their bytes, the places of the kept touches, from 1 */
    int bits;
    size_t kept;  /* the place of the oldest */
    size_t fence; /* those from here on replace none that is older */
} Thinning;

static void thin_range(Thinning *thinning, size_t first, size_t end) {
    Touch *touches = thinning->scattered->touches.items;
    uint64_t *digests = thinning->scattered->digests.items;
    uint32_t *seen = thinning->seen;
    size_t kept = thinning->kept, fence = thinning->fence, mask = ((size_t)1 << thinning->bits) - 1;
    int shift = 64 - thinning->bits;
    for (const Touch *touch = touches + end; touch > touches + first;) {
        size_t at = ((--touch)->place >> TAKER_BITS) * GOLDEN >> shift;
        while (seen[at] && !have_same_bytes(&touches[seen[at] - 1], touch)) at = (at + 1) & mask;
        if ((size_t)seen[at] - 1 < fence) continue;
        seen[at] = (uint32_t)kept--;
        if (digests) digests[kept] = digests[touch - touches];
        touches[kept] = *touch;
    }
    thinning->kept = kept;
}

/* The same for narrow touches that lie close, and that all knew the same. `seen` then has, for each
 * offset from `start`, the low byte of the place of a touch that is kept there. */
static void thin_range_by_offsets(Thinning *thinning, size_t first, size_t end) {
    const Scattered *scattered = thinning->scattered;
    Touch *touches = scattered->touches.items, *kept = touches + thinning->kept;
    uint8_t *seen = (uint8_t *)thinning->seen;
    uint64_t lowest = scattered_place(scattered, scattered->start, 0);
#pragma GCC unroll 4
    for (const Touch *touch = touches + end; touch != touches + first;) {
        uint64_t place = (--touch)->place - lowest;
        uint8_t *extent = &seen[place >> OFFSET_SHIFT];
        if (*extent == (uint8_t)place) continue;
        *extent = (uint8_t)place;
        *--kept = *touch;
        if (scattered->has_digests)
            scattered->digests.items[kept - touches] = scattered->digests.items[touch - touches];
    }
    thinning->kept = (size_t)(kept - touches);
}

static bool suits_offsets(const Scattered *scattered) {
    const TouchHeader *headers = scattered->headers.items;
    for (size_t i = 1; i < scattered->headers.count; i++)
        if (headers[i].remote != headers->remote) return false;
    return !scattered->compared && scattered->widest_bytes << TAKER_BITS <= UINT8_MAX;
}

static void move_down(Scattered *scattered, size_t gap) {
    size_t count = scattered->touches.count -= gap;
    memmove(scattered->touches.items, scattered->touches.items + gap, count * sizeof(Touch));
    if (scattered->has_digests)
        memmove(scattered->digests.items, scattered->digests.items + gap, count * sizeof(uint64_t));
    TouchHeader *headers = scattered->headers.items;
    size_t kept = 0;
    for (size_t i = 0; i < scattered->headers.count; i++) {
        headers[i].first -= (uint32_t)gap;
        kept -= kept && headers[kept - 1].first == headers[i].first;
        headers[kept++] = headers[i];
    }
    scattered->headers.count = kept;
    scattered->compared -= gap;
    scattered->taken = 0;
}

/* Until other groups have been shown them, only touches that knew the same of those replace each
 * other. Without memory it does nothing. */
static void thin(Scattered *scattered) {
    size_t count = scattered->touches.count, compared = scattered->compared, end = count;
    int bits = bits_to_hold(count + count / 2);
    bool by_offsets = suits_offsets(scattered);
    size_t seen_bytes =
        by_offsets ? (size_t)(scattered->end - scattered->start) : sizeof(uint32_t) << bits;
    Thinning thinning = {scattered, calloc(seen_bytes, 1), bits, count, count};
    void (*range)(Thinning *, size_t, size_t) = by_offsets ? thin_range_by_offsets : thin_range;
    if (!thinning.seen) return;
    for (TouchHeader *header = scattered->headers.items + scattered->headers.count;
         header > scattered->headers.items;) {
        size_t first = (--header)->first;
        if (end > compared && end < count && header[1].remote != header->remote)
            thinning.fence = thinning.kept;
        if (first <= compared && compared < end) {
            range(&thinning, compared, end);
            scattered->compared = thinning.fence = thinning.kept;
            end = compared;
        }
        range(&thinning, first, end);
        header->first = (uint32_t)thinning.kept;
        end = first;
    }
    free(thinning.seen);
    move_down(scattered, thinning.kept);
    drop_index(scattered);
}

/* ---- Adding ---- */

static bool reserve(Scattered *scattered, size_t count) {
    return (!scattered->has_digests ||
            vec_reserve(&scattered->digests.items, &scattered->digests.capacity, count,
                        sizeof(uint64_t))) &&
           vec_reserve(&scattered->touches.items, &scattered->touches.capacity, count,
                       sizeof(Touch));
}

bool scattered_make_room(Scattered *scattered, TouchHeader header) {
    TouchHeader *last =
        scattered->headers.count ? &scattered->headers.items[scattered->headers.count - 1] : NULL;
    if (!last || last->remote != header.remote || last->tile != header.tile ||
        last->high_step != header.high_step) {
        if (!(last = VEC_PUSH(&scattered->headers))) return false;
        *last = header;
        last->first = (uint32_t)scattered->touches.count;
    }
    size_t held = scattered->touches.count, capacity = scattered->touches.capacity;
    if (held < capacity) return true;
    /* While they could all be apart, they take less room than the bytes that they span, or so. */
    if (held >= FEWEST_TO_THIN &&
        (int64_t)held * scattered->widest_bytes >= scattered->end - scattered->start)
        thin(scattered);
    held = scattered->touches.count;
    return reserve(scattered, 1 + (held > capacity / 4 ? capacity : held));
}

bool scattered_add(Scattered *scattered, const Record *access) {
    TouchHeader header = {access->remote, access->tile,
                          .high_step = (uint32_t)(access->step >> 32)};
    if (!scattered_expect(scattered, header)) return false;
    const Footprint *bytes = &access->bytes;
    size_t at = scattered->touches.count++;
    scattered->touches.items[at] =
        (Touch){scattered_place(scattered, bytes->start, bytes->extent_bytes), access->number,
                (uint32_t)access->step};
    if (scattered->has_digests) scattered->digests.items[at] = access->digest;
    scattered_widen(scattered, bytes->start, footprint_end(bytes), bytes->extent_bytes);
    return true;
}

/* ---- Records ---- */

const TouchHeader *touch_header(const Scattered *scattered, const Touch *touch) {
    size_t low = 0, at = (size_t)(touch - scattered->touches.items);
    for (size_t high = scattered->headers.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(scattered->headers.items[middle].first <= at ? &low : &high) = middle;
    }
    return &scattered->headers.items[low];
}

Record touch_record(const Scattered *scattered, const Touch *touch) {
    const TouchHeader *header = touch_header(scattered, touch);
    Record record = scattered->model;
    touch_bytes(scattered, touch, &record.bytes);
    record.was_scattered = true;
    record.number = touch->number;
    record.step = (uint64_t)header->high_step << 32 | touch->low_step;
    record.tile = header->tile;
    record.remote = header->remote;
    record.digest =
        scattered->has_digests ? scattered->digests.items[touch - scattered->touches.items] : 0;
    return record;
}

bool touch_take(const Scattered *scattered, Touch *touch, unsigned taken, unsigned taker,
                Records *into) {
    if (touch->place & taken) return true;
    Record *record = VEC_PUSH(into);
    if (!record) return false;
    *record = touch_record(scattered, touch);
    touch->place |= taker;
    return true;
}

/* ---- Searching ---- */

static uint32_t *head_of(const CellIndex *index, int64_t cell) {
    return &index->heads[(uint64_t)cell * GOLDEN >> (64 - index->head_bits)];
}

static void link_touch(CellIndex *index, const Touch *touches, uint32_t at) {
    uint32_t *links = index->links.items;
    uint32_t *head =
        head_of(index, (int64_t)(touches[at].place >> OFFSET_SHIFT >> index->cell_bits));
    links[at] = *head;
    *head = at + 1;
    uint32_t *link = &links[at];
    for (int i = 0; *link && i < TWIN_REACH; i++, link = &links[*link - 1]) {
        if (!have_same_bytes(&touches[*link - 1], &touches[at])) continue;
        *link = links[*link - 1];
        return;
    }
}

/* False if there is no memory. */
static bool update_index(Scattered *scattered) {
    CellIndex *index = &scattered->index;
    size_t count = scattered->touches.count;
    int cell_bits = bits_to_hold((uint64_t)scattered->widest_bytes);
    if (!index->heads || index->cell_bits != cell_bits || count >> index->head_bits) {
        drop_index(scattered);
        index->cell_bits = cell_bits;
        index->head_bits = bits_to_hold(count) + 1;
        if (!(index->heads = calloc((size_t)1 << index->head_bits, sizeof(uint32_t)))) return false;
    }
    size_t linked = index->links.count;
    if (linked < count && !VEC_GROW(&index->links, count - linked)) return false;
    for (; linked < count; linked++) link_touch(index, scattered->touches.items, (uint32_t)linked);
    return true;
}

typedef struct TouchSearch {
    Scattered *scattered;
    const Footprint *bytes;
    uint32_t known;
    TouchVisitor *visitor;
    void *context;
} TouchSearch;

static inline bool offer(const TouchSearch *search, Touch *touch) {
    int64_t start = touch_start(search->scattered, touch);
    if (start >= footprint_end(search->bytes) ||
        start + touch_extent_bytes(touch) <= search->bytes->start)
        return true;
    Footprint own;
    touch_bytes(search->scattered, touch, &own);
    return !footprints_overlap(&own, search->bytes) ||
           search->visitor(search->scattered, touch, search->context);
}

static bool scan(const TouchSearch *search) {
    Touch *first = search->scattered->touches.items;
    for (Touch *end = first + search->scattered->touches.count;
         end > first && end[-1].number > search->known; end--)
        if (!offer(search, end - 1)) return false;
    return true;
}

static bool look_up(const TouchSearch *search, int64_t start, int64_t end) {
    const Scattered *scattered = search->scattered;
    const CellIndex *index = &scattered->index;
    Touch *touches = scattered->touches.items;
    start = max64(start - scattered->widest_bytes + 1, scattered->start) - scattered->origin;
    end = min64(end, scattered->end) - scattered->origin;
    for (int64_t cell = start >> index->cell_bits; start < end && cell << index->cell_bits < end;
         cell++)
        for (uint32_t link = *head_of(index, cell);
             link && touches[link - 1].number > search->known; link = index->links.items[link - 1])
            if (!offer(search, &touches[link - 1])) return false;
    return true;
}

bool scattered_visit(Scattered *scattered, const Footprint *bytes, uint32_t known,
                     TouchVisitor *visitor, void *context) {
    if (scattered_latest(scattered) <= known || !scattered_is_near(scattered, bytes)) return true;
    TouchSearch search = {scattered, bytes, known, visitor, context};
    int cell_bits = bits_to_hold((uint64_t)scattered->widest_bytes);
    int64_t runs = bytes->rank ? footprint_bytes(bytes) / bytes->run_bytes : 1;
    size_t cells = (size_t)(runs * ((bytes->run_bytes >> cell_bits) + 1));
    size_t count = scattered->touches.count, worth = SHORT_SCAN + TOUCHES_A_CELL * cells;
    if (count <= worth || scattered->touches.items[count - 1 - worth].number <= known ||
        !update_index(scattered))
        return scan(&search);
    if (!bytes->rank) return look_up(&search, bytes->start, footprint_end(bytes));
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (!look_up(&search, run.start, run.start + bytes->run_bytes)) return false;
    return true;
}
