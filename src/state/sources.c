#include "state/sources.h"

#include "base/math.h"
#include "base/names.h"
#include "base/system.h"
#include "compute/compute.h"

void sources_init(Sources *sources) {
    pthread_mutex_init(&sources->lock, NULL);
    for (int tag = 1; tag <= TAG_UNWRITTEN; tag++)
        sources->items[tag] =
            (Source){.harm = tag <= HARM_COUNT ? (Harm)(tag - 1) : HARM_CARRIED, .root = (Tag)tag};
    sources->count = 1 + HARM_COUNT;
}

void sources_prune(Sources *sources) {
    bool is_held[256] = {0};
    for (int tag = 1; tag < sources->count; tag++)
        if (sources->holders[tag]) is_held[tag] = is_held[sources->items[tag].root] = true;
    int count = 1 + HARM_COUNT;
    for (int tag = 1; tag < sources->count; tag++) {
        Source *source = &sources->items[tag];
        source->loads = 0, source->is_unsettled = false;
        if (tag <= HARM_COUNT) continue;
        if (is_held[tag])
            count = tag + 1;
        else
            *source = (Source){.harm = HARM_CARRIED, .root = (Tag)tag, .is_free = true};
    }
    sources->count = count;
}

bool source_precedes(const Source *a, const Source *b) {
    if (a->harm != b->harm) return a->harm > b->harm;
    int order = origins_compare(&a->left.origin, &b->left.origin);
    return order ? order < 0 : origins_compare(&a->entered.origin, &b->entered.origin) < 0;
}

static bool same_stage(const Stage *a, const Stage *b) {
    return sites_equal(a->site, b->site) && !a->instruction == !b->instruction &&
           (a->instruction == b->instruction || !strcmp(a->instruction, b->instruction));
}

void sources_keep_names(Sources *sources) {
    for (Source *each = sources->items + 1 + HARM_COUNT; each < sources->items + sources->count;
         each++) {
        Stage *stages[] = {&each->entered, &each->changed, &each->left};
        for (size_t i = 0; i < COUNT_OF(stages); i++) {
            if (stages[i]->is_kept || !stages[i]->instruction) continue;
            stages[i]->site.file = name_kept(stages[i]->site.file);
            stages[i]->instruction = name_kept(stages[i]->instruction);
            stages[i]->is_kept = true;
        }
    }
}

static Stage *latest_stage(Source *source) {
    return source->left.instruction      ? &source->left
           : source->changed.instruction ? &source->changed
                                         : &source->entered;
}

static bool is_same_source(const Source *known, Tag tag, const Source *wanted) {
    return known->harm == wanted->harm && known->root == (wanted->root ? wanted->root : tag) &&
           known->outlet == wanted->outlet && known->follows_error == wanted->follows_error &&
           known->is_beside_data == wanted->is_beside_data &&
           known->is_filler == wanted->is_filler && same_stage(&known->entered, &wanted->entered) &&
           same_stage(&known->changed, &wanted->changed) &&
           same_stage(&known->left, &wanted->left) && !strcmp(known->buffer, wanted->buffer);
}

/* A wanted source that is its own root has root 0. Of two sightings in the latest launch that has
 * any, the earlier is kept. */
static Tag find(Sources *sources, Source *wanted) {
    int tag = 1 + HARM_COUNT, vacant = sources->count;
    for (; tag < sources->count && !is_same_source(&sources->items[tag], (Tag)tag, wanted); tag++)
        if (sources->items[tag].is_free && vacant > tag) vacant = tag;
    bool is_new = tag == sources->count;
    if (is_new && (tag = vacant) == TAG_UNWRITTEN) return (Tag)(1 + wanted->harm);
    Source *source = &sources->items[tag];
    const Stage *stage = latest_stage(wanted), *known = latest_stage(source);
    if (is_new || stage->launch != known->launch) {
        *source = *wanted;
        source->root = wanted->root ? wanted->root : (Tag)tag;
        source->loads = 0, source->told = TOLD_NOT, source->is_unsettled = source->is_free = false;
        sources->count += tag == sources->count;
        return (Tag)tag;
    }
    if (origins_compare(&stage->origin, &known->origin) < 0) {
        source->entered = wanted->entered, source->changed = wanted->changed,
        source->left = wanted->left;
        source->first_byte = wanted->first_byte, source->end_byte = wanted->end_byte;
    }
    return (Tag)tag;
}

Tag tag_entering_as(Follow *follow, const Buffer *buffer, Source source) {
    source.memory = buffer->memory;
    source.entered = follow->stage;
    memcpy(source.buffer, buffer->name, NAME_BYTES);
    mutex_take(&follow->sources->lock);
    Tag tag = find(follow->sources, &source);
    mutex_give(&follow->sources->lock);
    return tag;
}

Tag tag_entering(Follow *follow, const Buffer *buffer, Harm harm, int64_t first, int64_t end) {
    return tag_entering_as(follow, buffer, (Source){harm, .first_byte = first, end});
}

/* With a new harm, or for HARM_COUNT as having left. */
static Tag derived(Follow *follow, Tag tag, Harm change) {
    if (tag == follow->from[change]) return follow->to[change];
    mutex_take(&follow->sources->lock);
    Source wanted = follow->sources->items[tag];
    wanted.follows_error |= wanted.told == TOLD_AS_ERROR;
    wanted.left = change == HARM_COUNT ? follow->stage : (Stage){0};
    wanted.outlet = change == HARM_COUNT ? follow->outlet : OUTLET_NONE;
    if (change != HARM_COUNT) wanted.harm = change, wanted.changed = follow->stage;
    follow->from[change] = tag;
    follow->to[change] = find(follow->sources, &wanted);
    mutex_give(&follow->sources->lock);
    return follow->to[change];
}

Tag tag_shown(Sources *sources, Tag loaded, bool needs_nan, bool is_padding) {
    Source wanted = sources->items[loaded];
    if (is_padding) wanted.outlet = OUTLET_LOADED_AS_PADDING;
    if (wanted.harm >= HARM_CARRIED && (needs_nan || !is_padding))
        wanted.harm = needs_nan ? HARM_ZEROED : HARM_MIXED;
    if (needs_nan) wanted.changed = (Stage){0};
    return find(sources, &wanted);
}

Tag tag_mixed(Follow *follow, Tag tag) {
    tag = tag_named(follow, tag);
    return tag && follow->sources->items[tag].harm == HARM_CARRIED
               ? derived(follow, tag, HARM_MIXED)
               : tag;
}

/* An earlier tile's data is no NaN by accident. */
Tag tag_zeroed(Follow *follow, Tag tag) {
    tag = tag_named(follow, tag);
    Harm harm = follow->sources->items[tag].harm;
    return !tag || harm == HARM_STALE ? TAG_DEFINED
           : harm == HARM_ZEROED      ? tag
                                      : derived(follow, tag, HARM_ZEROED);
}

Tag tag_leaving(Follow *follow, Tag tag, Outlet outlet) {
    if (follow->outlet != outlet) follow->from[HARM_COUNT] = follow->to[HARM_COUNT] = TAG_DEFINED;
    follow->outlet = outlet;
    return tag ? derived(follow, tag_named(follow, tag), HARM_COUNT) : tag;
}

void source_count_load(Sources *sources, Tag loaded) {
    mutex_take(&sources->lock);
    sources->items[loaded].loads++;
    mutex_give(&sources->lock);
}

/* ---- Lanes ---- */

/* Whether this defined value settles the result, whatever finite value the other source has. */
static bool absorbs(cv_vector_op op, Tagged source, int64_t lane) {
    uint64_t bits = element_get(source.values, source.dtype, lane);
    if (dtype_is_integer(source.dtype))
        return op == CV_OR ? bits == UINT8_MAX
                           : !bits && (op == CV_MUL || op == CV_MUL_ADD_DST || op == CV_AND);
    double value = value_to_double(source.dtype, bits);
    double huge = source.dtype == CV_HALF ? 6e4 : 1e30;
    switch (op) {
    case CV_MUL:
    case CV_MUL_ADD_DST: return value == 0;
    case CV_ADD:
    case CV_SUB: return __builtin_fabs(value) >= huge;
    case CV_MAX: return value >= huge;
    case CV_MIN: return value <= -huge;
    default: return false;
    }
}

void tags_compute(Follow *follow, cv_vector_op op, Tag *result, cv_dtype dtype, Tagged a, Tagged b,
                  int64_t lanes) {
    if (a.dtype == dtype &&
        (op == CV_MOVE || op == CV_NOT || op == CV_AND || op == CV_OR || op == CV_XOR)) {
        lanes = lanes * dtype_bits(dtype) / 8;
        dtype = a.dtype = b.dtype = CV_UINT8;
    }
    bool cancels = a.values == b.values && (op == CV_SUB || op == CV_XOR);
    for (int64_t lane = 0; lane < lanes; lane++) {
        Tag x = lane_tag(follow, a, lane), y = lane_tag(follow, b, lane);
        Tag tag = tag_worse(follow, x, y);
        if (tag && (cancels || (!(x && y) && absorbs(op, x ? b : a, lane))))
            tag = dtype_is_integer(a.dtype) ? TAG_DEFINED : tag_zeroed(follow, tag);
        if (vector_op_reads_dst(op))
            tag = tag_worse(follow, tag, lane_tag(follow, (Tagged){NULL, result, dtype}, lane));
        set_lane_tag(result, dtype, lane, tag);
    }
}
