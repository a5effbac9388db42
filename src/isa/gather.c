/* Lanes from or to anywhere in UB: gather and scatter. What they touch of the indexed operand
 * depends on the offsets, so the effect declares those accesses when the pipe reaches it. */
#include "isa/batch.h"

#include "isa/picks.h"

/* The two structs have one layout, so they share a table and are both read as gather's. */
#define FIELDS cv_gather_fields
_Static_assert(sizeof(cv_scatter_fields) == sizeof(FIELDS) &&
                   offsetof(cv_scatter_fields, base_bytes) == offsetof(FIELDS, base_bytes),
               "scatter's fields mirror gather's");
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(offsets), EXTENT, COUNT(base_bytes, 32_BITS), END_OF_FIELDS,
};

enum { OFFSETS = 2 };

static bool scatters(const Work *work) { return work->family == &family_scatter; }

/* The operand that the offsets point into. */
static int indexed(const Work *work) { return scatters(work) ? DST : SRC; }

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    Operand *lanes = &o[scatters(work) ? SRC : DST];
    return need_lane_dtype(decoder, &o[DST], DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[OFFSETS], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_extent(decoder, work->fields.gather.extent, o[DST].dtype) &&
           (!lanes->strided || need_range(decoder, lanes->role, "block stride",
                                          lanes->stream.block_pitch_bytes, 1, 1)) &&
           take_strides(decoder, lanes, LIMIT_16_BITS, LIMIT_16_BITS) &&
           take_dense(decoder, &o[indexed(work)], 0) &&
           take_dense(decoder, &o[OFFSETS], work->sweep.lanes * 4);
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[OFFSETS], ACCESS_READ);
    if (scatters(work))
        add_lanes(list, work, &work->operands[SRC], ACCESS_READ);
    else
        add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

/* ---- The offsets ---- */

/* After what touch_picks spoils, the scratch memory has room for offsets and for values. */
enum { MOST_LIST_BYTES = 256 << 10 };
_Static_assert(PICKS_SCRATCH_BYTES + 2 * (MOST_LIST_BYTES + 2 * REPEAT_BYTES) <=
                   MATMUL_SCRATCH_BYTES,
               "they fit");

static uint8_t *offset_room(const Executor *executor) {
    return executor->scratch + PICKS_SCRATCH_BYTES;
}

static uint8_t *value_room(const Executor *executor) {
    return offset_room(executor) + MOST_LIST_BYTES + (ptrdiff_t)2 * REPEAT_BYTES;
}

/* From the first lane to the last that is enabled. */
static int64_t listed_lanes(const Work *work) {
    const Pass *last = &work->sweep.passes[work->sweep.pass_count - 1];
    return (last->first + last->repeats - 1) * work->sweep.lanes + lanes_to_last(last);
}

/* Whether some of those are disabled. Then there is only one pass. */
static bool has_holes(const Work *work) {
    const Pass *pass = work->sweep.passes;
    return !pass->full && (pass->repeats > 1 || !mask_is_a_length(pass));
}

/* Copies a packed list. Each disabled lane takes after the last, so it reaches nothing new, and in
 * a scatter it stores what will be there in the end. */
static const uint8_t *fill_holes(uint8_t *to, const uint8_t *from, cv_dtype dtype, const Work *work,
                                 const Compute *compute) {
    const Pass *pass = work->sweep.passes;
    int64_t words = work->sweep.lanes / 64, size = dtype_bytes(dtype);
    uint64_t bits[UINT8_MAX * MOST_LANES / 64];
    for (int64_t i = 0; i < pass->repeats * words; i++) bits[i] = pass->mask[i & (words - 1)];
    _Alignas(64) uint8_t last[REPEAT_BYTES];
    fill_repeat(compute, last, dtype, element_get(from, dtype, listed_lanes(work) - 1));
    TwoSources sources = {from, last, 0, pass->repeats * work->sweep.lanes * size / REPEAT_BYTES};
    compute->arrays.select(to, &sources, (const uint8_t *)bits, BLOCK_BYTES / size, size);
    return to;
}

static bool refuse_misaligned(const Work *work, Executor *executor, const Picks *picks) {
    int64_t lane = 0;
    while ((has_holes(work) && !lane_enabled(work->sweep.passes, lane % work->sweep.lanes)) ||
           (picks->base_bytes + pick_at(picks, lane)) % picks->run_bytes == 0)
        lane++;
    executor->failed = true;
    fault_set(executor->fault, CODE_MISALIGNED,
              "%s: lane %lld %s at byte %lld, which is not a multiple of %lld", work->name,
              (long long)lane, scatters(work) ? "writes" : "reads",
              (long long)picks->base_bytes + pick_at(picks, lane), (long long)picks->run_bytes);
    return fault_hint(executor->fault, "offsets count bytes, not elements");
}

static AccessKind indexed_kind(const Work *work) {
    return scatters(work) ? ACCESS_WRITE : ACCESS_READ;
}

/* False if an offset is not a whole number of elements, or leads out of UB. */
static bool find_picks(Picks *picks, const Work *work, Executor *executor) {
    const Operand *operand = &work->operands[indexed(work)];
    const uint8_t *offsets = work->operands[OFFSETS].stream.at;
    if (has_holes(work))
        offsets = fill_holes(offset_room(executor), offsets, CV_UINT32, work, executor->compute);
    int64_t count = listed_lanes(work), size = dtype_bytes(operand->dtype);
    OffsetRange range = executor->compute->arrays.offset_range(offsets, count);
    int64_t base = work->fields.gather.base_bytes;
    *picks = (Picks){offsets, count, size, base, range.lowest, range.highest, NULL};
    if (((base + range.lowest) | range.differing) & (size - 1))
        return refuse_misaligned(work, executor, picks);
    if (picks_are_in_ub(operand, picks)) return true;
    bool is_past = base + range.highest + size > operand->room_bytes;
    touch_run(executor, operand, indexed_kind(work),
              base + (is_past ? range.highest : range.lowest), size);
    return false;
}

typedef struct OffsetSpan {
    const uint8_t *start, *end;
} OffsetSpan;

static bool meet(OffsetSpan a, OffsetSpan b) { return a.start < b.end && b.start < a.end; }

static OffsetSpan picked_range(const Work *work, const Picks *picks) {
    const uint8_t *base = work->operands[indexed(work)].stream.at + picks->base_bytes;
    return (OffsetSpan){base + picks->lowest, base + picks->highest + picks->run_bytes};
}

static OffsetSpan offsets_range(const Work *work, const Picks *picks) {
    const uint8_t *offsets = work->operands[OFFSETS].stream.at;
    return (OffsetSpan){offsets, offsets + 4 * picks->count};
}

/* Of the operand that is not indexed. */
static OffsetSpan lanes_range(const Work *work, const Picks *picks) {
    Stream lanes = work->operands[scatters(work) ? SRC : DST].stream;
    int64_t before = (picks->count - 1) / work->sweep.lanes;
    int64_t last_bytes = (picks->count - before * work->sweep.lanes) * picks->run_bytes;
    int64_t bytes = before * lanes.repeat_pitch_bytes + last_bytes;
    return (OffsetSpan){lanes.at,
                        lanes.at + max64(bytes, before ? bytes - last_bytes -
                                                             lanes.repeat_pitch_bytes + REPEAT_BYTES
                                                       : 0)};
}

/* So that a store over the offsets does not change them. */
static void keep_offsets(Picks *picks, const Executor *executor) {
    picks->offsets = memmove(offset_room(executor), picks->offsets, 4 * (size_t)picks->count);
}

/* ---- The values ---- */

/* An earlier repeat may have stored over this one's offsets. They are held to those that were
 * checked. */
static void read_offsets_again(const Work *work, const Batch *batch, const Picks *picks) {
    const uint8_t *given = batch_start(batch, &work->operands[OFFSETS]);
    uint8_t *kept = (uint8_t *)picks->offsets + 4 * batch->first * batch->lanes;
    for (int64_t lane = 0; lane < batch->lanes; lane++) {
        if (!lane_enabled(batch->pass, lane)) continue;
        int64_t offset = (int64_t)element_get(given, CV_UINT32, lane);
        offset = max64(picks->lowest, min64(picks->highest, offset)) - picks->lowest;
        element_put(kept, CV_UINT32, lane,
                    (uint64_t)(picks->lowest + (offset & -picks->run_bytes)));
    }
}

static void gather(const Work *work, Executor *executor) {
    const Operand *dst = &work->operands[DST];
    Picks picks;
    if (!find_picks(&picks, work, executor)) return;
    OffsetSpan written = lanes_range(work, &picks);
    bool over_offsets = meet(written, offsets_range(work, &picks));
    bool feeds_offsets = over_offsets && (written.start > work->operands[OFFSETS].stream.at ||
                                          dst->stream.repeat_pitch_bytes > 4 * work->sweep.lanes);
    bool is_apart = !feeds_offsets && !meet(written, picked_range(work, &picks)) &&
                    dst->stream.repeat_pitch_bytes >= REPEAT_BYTES;
    if (over_offsets) keep_offsets(&picks, executor);
    const uint8_t *base = work->operands[SRC].stream.at + picks.base_bytes;
    Packed room;
    FOR_EACH_PASS (pass, work)
        FOR_EACH_BATCH (batch, work, pass, executor->compute, is_apart ? LIES_APART : LIES_ANYHOW) {
            int64_t first = batch.first * batch.lanes;
            uint8_t *to = batch_target(&batch, dst, LIES_APART, &room);
            if (feeds_offsets) read_offsets_again(work, &batch, &picks);
            executor->compute->arrays.gather(to, base, picks.offsets + 4 * first,
                                             min64(batch_lanes(&batch), picks.count - first),
                                             picks.run_bytes);
            batch_write(&batch, dst, to);
        }
    touch_picks(executor, &work->operands[SRC], ACCESS_READ, &picks);
}

/* All offsets and values are read before the first store. */
static void scatter(const Work *work, Executor *executor) {
    const Operand *dst = &work->operands[DST], *src = &work->operands[SRC];
    const Compute *compute = executor->compute;
    Picks picks;
    if (!find_picks(&picks, work, executor) || !touch_picks(executor, dst, ACCESS_WRITE, &picks))
        return;
    OffsetSpan written = picked_range(work, &picks);
    if (meet(written, offsets_range(work, &picks))) keep_offsets(&picks, executor);
    const uint8_t *values = src->stream.at;
    if (!is_packed(src, work->sweep.lanes) || meet(written, lanes_range(work, &picks))) {
        Stream packed = packed_stream(values = value_room(executor));
        compute->lanewise[src->dtype][CV_MOVE](&packed, &src->stream, &src->stream,
                                               ceil_div(picks.count, work->sweep.lanes));
    }
    if (has_holes(work))
        values = fill_holes(value_room(executor), values, src->dtype, work, compute);
    compute->arrays.scatter(dst->stream.at + picks.base_bytes, values, picks.offsets, picks.count,
                            picks.run_bytes);
}

static void effect(const Work *work, Executor *executor) {
    (scatters(work) ? scatter : gather)(work, executor);
}

static void follow(Flowing *flowing) { follow_chosen(flowing, OFFSETS); }

static Cost cost(const Timed *timed) {
    double repeat_cycles = (double)timed->work->sweep.lanes / timed->rates->gather_lanes_per_cycle;
    return vector_cost(timed, repeats_of(timed) * repeat_cycles);
}

FAMILY(gather, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost);
FAMILY(scatter, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost);
