/* Sums, maxima and minima over each repeat, block or pair of lanes.
 *
 * The chip folds neighbouring pairs, level by level, and rounds to the element's type at each.
 * Disabled lanes take the neutral value, and a group with no enabled lane writes that or nothing.
 */
#include "isa/fold.h"

#define FIELDS cv_reduce_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    CHOICE(op, CV_REDUCE_MIN),
    CHOICE(scope, CV_PER_PAIR),
    EXTENT,
    CHOICE(order, CV_INDEX_ONLY),
    SWITCH(remember),
    END_OF_FIELDS,
};

/* The lanes that make one result. */
static int64_t reduce_group_lanes(const Work *work) {
    cv_reduce_scope scope = work->fields.reduce.scope;
    return scope == CV_PER_PAIR ? 2
                                : work->sweep.lanes / (scope == CV_PER_BLOCK ? REPEAT_BLOCKS : 1);
}

/* What one repeat writes, in elements of dst. An index alone is 32 bits, even beside half. */
static int64_t result_lanes(const Work *work) {
    cv_reduce_order order = work->fields.reduce.order;
    if (order == CV_VALUE_ONLY) return work->sweep.lanes / reduce_group_lanes(work);
    return order == CV_INDEX_ONLY ? 4 / dtype_bytes(work->operands[DST].dtype) : 2;
}

/* The pass as dst sees it, with a lane for each result. */
static Pass reduce_result_pass(const Work *work, const Pass *pass) {
    Pass results = {.first = pass->first, .repeats = pass->repeats};
    if (pass->full || work->fields.reduce.scope == CV_PER_REPEAT ||
        work->architecture->emulates_vectors) {
        results.mask[0] = UINT64_MAX >> (64 - result_lanes(work));
        return results;
    }
    int64_t group = reduce_group_lanes(work);
    for (int64_t lane = 0; lane < work->sweep.lanes; lane++)
        results.mask[0] |= (uint64_t)lane_enabled(pass, lane) << lane / group;
    return results;
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.reduce;
    Operand *dst = &work->operands[DST];
    Operand *src = &work->operands[SRC];
    if (f->scope == CV_PER_PAIR && f->op != CV_REDUCE_SUM)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "pairs can only be summed");
    if ((f->order != CV_VALUE_ONLY || f->remember) &&
        (f->scope != CV_PER_REPEAT || f->op == CV_REDUCE_SUM))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "only the maximum or minimum of a repeat has an index");
    if (!need_lane_dtype(decoder, src, HALF_OR_FLOAT) || !need_same_dtype(decoder, dst, src) ||
        !take_extent(decoder, f->extent, src->dtype) ||
        !take_strides(decoder, src, LIMIT_16_BITS, LIMIT_16_BITS))
        return false;
    int64_t unit_bytes = result_lanes(work) * dtype_bytes(dst->dtype);
    int64_t stride = dst->strided ? dst->stream.repeat_pitch_bytes : 1;
    if (!need_range(decoder, "dst", "block stride",
                    dst->strided ? dst->stream.block_pitch_bytes : 1, 1, 1) ||
        !need_range(decoder, "dst", "repeat stride", stride, 0,
                    decoder->architecture->limits[LIMIT_16_BITS]))
        return false;
    dst->strided = false;
    dst->alignment_bytes = min64(unit_bytes, BLOCK_BYTES);
    return take_dense(decoder, dst, stride * unit_bytes);
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[SRC], ACCESS_READ);
    FOR_EACH_PASS (pass, work) {
        Pass results = reduce_result_pass(work, pass);
        add_pass(list, &results, &work->operands[DST], ACCESS_WRITE);
    }
}

/* Lays each extreme out with its index, the lowest lane that holds it. */
static void add_indices(uint8_t *to, const Work *work, const uint8_t *extremes,
                        const int32_t *lanes, int64_t repeats) {
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    int64_t pitch = result_lanes(work) * size;
    cv_reduce_order order = work->fields.reduce.order;
    for (int64_t i = 0; i < repeats; i++) {
        uint32_t value = get_one(extremes, size, i), index = (uint32_t)lanes[i];
        put_two(to + i * pitch, size, order == CV_VALUE_INDEX ? value : index,
                order == CV_VALUE_INDEX   ? index
                : order == CV_INDEX_VALUE ? value
                                          : 0);
    }
}

static void reduce_pass(const Work *work, const Pass *pass, const Compute *compute) {
    const FIELDS *f = &work->fields.reduce;
    const Operand *dst = &work->operands[DST];
    int64_t groups = work->sweep.lanes / reduce_group_lanes(work);
    int64_t pitch = result_lanes(work) * dtype_bytes(dst->dtype);
    Pass results = reduce_result_pass(work, pass);
    Spans spans;
    find_spans(&spans, &results, dst);
    bool is_dense = spans.items->bytes == pitch && dst->stream.repeat_pitch_bytes == pitch;
    Folder folder;
    folder_begin(&folder, work, pass, compute, f->op);
    FOR_EACH_BATCH (batch, work, pass, compute, LIES_APART) {
        int32_t lanes[BATCH_REPEATS] = {0};
        uint8_t indexed[(BATCH_REPEATS + 1) * PAIR_BYTES];
        folder_read(&folder, &batch);
        folder_fold(&folder, &batch, groups);
        if (f->order != CV_VALUE_ONLY) folder_find(&folder, &batch, lanes);
        const uint8_t *out = folder_results(&folder, &batch, batch.repeats * groups);
        if (f->order != CV_VALUE_ONLY) {
            add_indices(indexed, work, out, lanes, batch.repeats);
            out = indexed;
        }
        if (is_dense) memcpy(batch_start(&batch, dst), out, (size_t)(batch.repeats * pitch));
        for (int64_t i = 0; !is_dense && i < batch.repeats; i++)
            write_spans(dst, batch.first + i, &spans, out + i * pitch);
    }
}

static void effect(const Work *work, Executor *executor) {
    if (work->fields.reduce.remember) /* first, since dst may lie over src */
        find_extreme(work, executor, work->fields.reduce.op, NULL);
    FOR_EACH_PASS (pass, work) reduce_pass(work, pass, executor->compute);
}

static void follow(Flowing *flowing) {
    const Work *work = flowing->work;
    cv_dtype dtype = work->operands[DST].dtype;
    int64_t group = reduce_group_lanes(work);
    TaggedRepeat src, dst;
    FOR_EACH_PASS (pass, work) {
        Pass results = reduce_result_pass(work, pass);
        begin_tagged_pass(flowing, pass, SRC, &src);
        begin_tagged_pass(flowing, &results, DST, &dst);
        FOR_EACH_REPEAT (number, pass) {
            Tagged lanes = read_tags(flowing, SRC, &src, number);
            for (int64_t first = 0; first < work->sweep.lanes; first += group) {
                Folding folding = {0};
                for (int64_t lane = first; lanes.tags && lane < first + group; lane++)
                    if (lane_enabled(pass, lane))
                        fold_tag(&flowing->follow, &folding,
                                 lane_tag(&flowing->follow, lanes, lane));
                Tag tag = folded_tag(&flowing->follow, folding);
                set_lane_tag(dst.tags, dtype, first / group, tag);
                if (group == work->sweep.lanes)
                    set_lane_tag(dst.tags, dtype, 1, tag); /* an index */
            }
            write_tags(flowing, &dst, number);
        }
    }
}

static Cost cost(const Timed *timed) {
    bool is_whole = timed->work->fields.reduce.scope == CV_PER_REPEAT;
    return vector_cost(timed, repeats_of(timed) * (is_whole ? timed->rates->reduce_cycles : 1));
}

FAMILY(reduce, TAKES_STRIDES, follow, cost);
