/* A treap ordered by start. Each node knows the farthest end and the highest number below it, so a
 * search skips what lies elsewhere and what is already ordered. */
#include "check/history.h"

#include "base/math.h"

#include <stdlib.h>

enum { CHUNK_NODES = 128 };

/* Column tiles of one matrix all span nearly its whole range, so ranges cannot tell them apart. But
 * each lies in a band of columns: start..end, and again every `pitch_bytes`. 0 is no such band. */
typedef struct {
    int64_t start, end, pitch_bytes;
} Band;

/* A node with a priority this high has about 16 below it, which makes its band worth testing. */
#define BAND_PRIORITY 0xF0000000U

/* A kernel's data pushes the tree out of the cache, so all that a search reads of a node is copied
 * into one line. */
struct Node {
    _Alignas(64) Node *below[2];
    int64_t start, first_extent_bytes; /* the key, with `serial` for records that are alike */
    int64_t end, farthest_end;
    uint32_t number, highest_number;
    uint32_t serial, priority;
    Band own, band; /* of its record, and of all below it */
    RecordHolder holder;
};

static Node *node_of(const Record *record) {
    return (Node *)((char *)record - offsetof(Node, holder.record));
}

Footprint record_bytes(const Record *record) {
    Footprint bytes = record->bytes;
    footprint_repeat(&bytes, record->count, record->pitch_bytes);
    return bytes;
}

bool record_bytes_after(const Record *record, uint32_t known, Footprint *bytes) {
    if (record_last_number(record) <= known) return false;
    int64_t skipped =
        record->number > known ? 0 : (known - record->number) / record->number_pitch + 1;
    *bytes = record->bytes;
    bytes->start += skipped * record->pitch_bytes;
    footprint_repeat(bytes, record->count - skipped, record->pitch_bytes);
    return true;
}

Record record_touching(const Record *record, const Footprint *bytes) {
    Record one = *record;
    one.count = 1;
    for (int64_t i = record->count - 1; i >= 0; i--) {
        one.bytes.start = record->bytes.start + i * record->pitch_bytes;
        if (footprints_overlap(&one.bytes, bytes)) break;
    }
    return one;
}

bool record_overwrites(const Record *other, const Record *store) {
    if (other->step <= store->step && other->core == store->core) return false;
    Footprint over = record_bytes(other), under = record_bytes(store);
    return footprints_overlap(&over, &under);
}

bool records_same_bytes(const Record *a, const Record *b) {
    return a->bytes.start == b->bytes.start && a->count == b->count &&
           (a->count == 1 || a->pitch_bytes == b->pitch_bytes) &&
           footprint_same_shape(&a->bytes, &b->bytes);
}

void history_nodes_reset(HistoryNodes *nodes) {
    nodes->used = nodes->serial = 0;
    nodes->freed = NULL;
}

void history_nodes_free(HistoryNodes *nodes) {
    for (size_t i = 0; i < nodes->chunks.count; i++) free(nodes->chunks.items[i]);
    VEC_FREE(&nodes->chunks);
}

static Node *take_node(HistoryNodes *nodes) {
    Node *node = nodes->freed;
    if (node) {
        nodes->freed = node->below[0];
        return node;
    }
    if (nodes->used == nodes->chunks.count * CHUNK_NODES) {
        Node *chunk = aligned_alloc(_Alignof(Node), CHUNK_NODES * sizeof *chunk);
        Node **place = chunk ? VEC_PUSH(&nodes->chunks) : NULL;
        if (!place) {
            free(chunk);
            return NULL;
        }
        *place = chunk;
    }
    size_t index = nodes->used++;
    return &nodes->chunks.items[index / CHUNK_NODES][index % CHUNK_NODES];
}

static int compare_key(int64_t start, int64_t extent_bytes, const Node *node) {
    if (start != node->start) return start < node->start ? -1 : 1;
    return (extent_bytes > node->first_extent_bytes) - (extent_bytes < node->first_extent_bytes);
}

/* The side of `above` on which `node` belongs. */
static int side_of(const Node *node, const Node *above) {
    int order = compare_key(node->start, node->first_extent_bytes, above);
    return order ? order > 0 : node->serial > above->serial;
}

static void include(Node *node, int64_t end, uint32_t number) {
    node->farthest_end = max64(node->farthest_end, end);
    if (number > node->highest_number) node->highest_number = number;
}

static Band band_of(const Record *record) {
    Footprint bytes = record_bytes(record);
    if (!bytes.rank) return (Band){0};
    Stride outer = bytes.strides[bytes.rank - 1];
    return (Band){bytes.start, footprint_end(&bytes) - (outer.count - 1) * outer.pitch_bytes,
                  outer.pitch_bytes};
}

static void widen(Band *band, const Band *other) {
    *band = (Band){min64(band->start, other->start), max64(band->end, other->end),
                   band->pitch_bytes == other->pitch_bytes ? band->pitch_bytes : 0};
}

static Node *summarise(Node *node) {
    node->band = node->own;
    for (int side = 0; side < 2; side++)
        if (node->below[side]) widen(&node->band, &node->below[side]->band);
    node->farthest_end = node->end;
    node->highest_number = node->number;
    for (int side = 0; side < 2; side++)
        if (node->below[side])
            include(node, node->below[side]->farthest_end, node->below[side]->highest_number);
    return node;
}

static Node *insert(Node *top, Node *node) {
    if (!top) return summarise(node);
    int side = side_of(node, top);
    Node *child = top->below[side] = insert(top->below[side], node);
    if (child->priority <= top->priority) return summarise(top);
    top->below[side] = child->below[!side];
    child->below[!side] = summarise(top);
    return summarise(child);
}

static Node *merge(Node *left, Node *right) {
    if (!left || !right) return left ? left : right;
    if (left->priority > right->priority) {
        left->below[1] = merge(left->below[1], right);
        return summarise(left);
    }
    right->below[0] = merge(left, right->below[0]);
    return summarise(right);
}

static Node *without(Node *top, const Node *node) {
    if (top == node) return merge(top->below[0], top->below[1]);
    int side = side_of(node, top);
    top->below[side] = without(top->below[side], node);
    return summarise(top);
}

Record *history_add_as(History *history, HistoryNodes *nodes, const Record *record,
                       uint32_t number) {
    Node *node = take_node(nodes);
    if (!node) return NULL;
    node->below[0] = node->below[1] = NULL;
    node->holder.is_renewed = false;
    node->start = record->bytes.start;
    node->first_extent_bytes = record->bytes.extent_bytes;
    node->end = record_end(record);
    node->number = number;
    node->own = band_of(record);
    node->serial = (uint32_t)++nodes->serial;
    uint64_t mixed = node->serial * 0x9E3779B97F4A7C15;
    node->priority = (uint32_t)((mixed ^ mixed >> 29) * 0xD6E8FEB86659FD93 >> 32);
    node->holder.record = *record;
    history->root = insert(history->root, node);
    return &node->holder.record;
}

Record *history_add(History *history, HistoryNodes *nodes, const Record *record) {
    return history_add_as(history, nodes, record, record_last_number(record));
}

void history_grew(History *history, const Record *record) {
    Node *node = node_of(record);
    bool longer = record->count > 1;
    if (longer) node->own = band_of(record);
    node->end = record_end(record);
    node->number = record_last_number(record);
    for (Node *at = history->root;; at = at->below[side_of(node, at)]) {
        include(at, node->end, node->number);
        if (longer) widen(&at->band, &node->own);
        if (at == node) return;
    }
}

static void catch_up(History *history) {
    for (; history->renewed; history->renewed = history->renewed->next_renewed) {
        history->renewed->is_renewed = false;
        history_grew(history, &history->renewed->record);
    }
}

void history_remove(History *history, HistoryNodes *nodes, Record *record) {
    catch_up(history);
    Node *node = node_of(record);
    history->root = without(history->root, node);
    node->below[0] = nodes->freed;
    nodes->freed = node;
}

typedef struct {
    const Footprint *bytes;
    int64_t start, end;
    uint32_t known;
    Visitor *visitor;
    void *context;
} Search;

static bool misses_band(const Node *node, const Footprint *bytes) {
    if (node->priority < BAND_PRIORITY || !bytes || !node->band.pitch_bytes) return false;
    Footprint band;
    footprint_init(&band, node->band.start, node->band.end - node->band.start);
    footprint_repeat(&band, ceil_div(node->farthest_end - band.start, node->band.pitch_bytes),
                     node->band.pitch_bytes);
    return !footprints_overlap(&band, bytes);
}

static bool visit(Node *node, const Search *search) {
    for (; node && node->farthest_end > search->start && node->highest_number > search->known;
         node = node->below[1]) {
        if (misses_band(node, search->bytes)) break;
        if (node->below[0] && !visit(node->below[0], search)) return false;
        if (node->start >= search->end) break;
        if (node->end > search->start && node->number > search->known &&
            !search->visitor(&node->holder.record, search->context))
            return false;
    }
    return true;
}

void history_visit(const History *history, const Footprint *bytes, uint32_t known, Visitor *visitor,
                   void *context) {
    catch_up((History *)history); /* which changes nothing that a caller can see */
    visit(history->root,
          &(Search){bytes, bytes ? bytes->start : INT64_MIN,
                    bytes ? footprint_end(bytes) : INT64_MAX, known, visitor, context});
}

static Record *find(Node *node, const Footprint *bytes, Visitor *wanted, void *context) {
    while (node) {
        int order = compare_key(bytes->start, bytes->extent_bytes, node);
        if (order == 0) {
            if (footprint_same_shape(bytes, &node->holder.record.bytes) &&
                wanted(&node->holder.record, context))
                return &node->holder.record;
            Record *earlier = find(node->below[0], bytes, wanted, context);
            if (earlier) return earlier;
        }
        node = node->below[order >= 0];
    }
    return NULL;
}

Record *history_find(const History *history, const Footprint *bytes, Visitor *wanted,
                     void *context) {
    return find(history->root, bytes, wanted, context);
}
