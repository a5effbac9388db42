/* The sum, maximum or minimum of a whole tensor. The vendor builds it from several instructions,
 * and documents the order of their sums and the room that they use, so those are kept. */
#include "isa/fold.h"

#include "numeric/real.h"

#define FIELDS cv_reduce_all_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    OPTIONAL_OPERAND(partials),
    CHOICE(op, CV_REDUCE_MIN),
    EXTENT,
    SWITCH(with_index),
    SWITCH(in_turn),
    END_OF_FIELDS,
};

enum { PARTIALS = 2 };
/* Up to so many counted repeats, a5 first adds them lane by lane. */
enum { MOST_STACKED_REPEATS = 4 };

static int64_t all_repeats(const Work *work) {
    if (!work->sweep.pass_count) return 0;
    const Pass *last = &work->sweep.passes[work->sweep.pass_count - 1];
    return last->first + last->repeats;
}

static int64_t result_bytes(const Work *work) {
    return dtype_bytes(work->operands[DST].dtype) * (1 + work->fields.reduce_all.with_index);
}

static int64_t partial_bytes(const Work *work) {
    return all_repeats(work) * dtype_bytes(work->operands[SRC].dtype) *
           (work->fields.reduce_all.op == CV_REDUCE_SUM ? 1 : 2);
}

/* The routine splits the repeats, so they are not held to one instruction's limit. */
static bool decode_extent(Decoder *decoder) {
    Work *work = decoder->work;
    FIELDS *f = &work->fields.reduce_all;
    bool counted = f->extent.counted || decoder->state->modes.counting;
    cv_extent extent = counted ? f->extent : cv_repeats(f->extent.n > 0);
    if (!take_extent(decoder, extent, work->operands[SRC].dtype)) return false;
    if (!counted) work->sweep.passes[0].repeats = f->extent.n;
    f->extent.counted = counted;
    return need_range(decoder, NULL, "the number of repeats", all_repeats(work), 0,
                      decoder->architecture->limits[LIMIT_16_BITS]);
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.reduce_all;
    Operand *o = work->operands;
    if (f->op == CV_REDUCE_SUM ? f->with_index : f->in_turn)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      f->op == CV_REDUCE_SUM ? "a sum has no index" : "in_turn is only for a sum");
    if (!need_lane_dtype(decoder, &o[SRC], HALF_OR_FLOAT) ||
        !need_same_dtype(decoder, &o[DST], &o[SRC]) || !decode_extent(decoder) ||
        !take_strides(decoder, &o[SRC], LIMIT_16_BITS, LIMIT_16_BITS) ||
        !take_dense(decoder, &o[DST], 0))
        return false;
    o[DST].alignment_bytes = result_bytes(work);
    if (f->in_turn || decoder->architecture->emulates_vectors) {
        o[PARTIALS].buffer = 0;
        return true;
    }
    return need_one_of(decoder, &o[PARTIALS], false) && take_dense(decoder, &o[PARTIALS], 0);
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    if (!work->sweep.pass_count) return;
    add_lanes(list, work, &o[SRC], ACCESS_READ);
    if (o[PARTIALS].buffer) add_access(list, &o[PARTIALS], ACCESS_WRITE, 0, partial_bytes(work));
    add_access(list, &o[DST], ACCESS_WRITE, 0, result_bytes(work));
}

/* Each repeat's sum, and in `partials` the same in the source's type, unless that is NULL. */
static void add_repeats(float *sums, uint8_t *partials, const Work *work, const Compute *compute) {
    int64_t size = dtype_bytes(work->operands[SRC].dtype);
    Folder folder;
    FOR_EACH_PASS (pass, work) {
        folder_begin(&folder, work, pass, compute, CV_REDUCE_SUM);
        FOR_EACH_BATCH (batch, work, pass, compute, LIES_APART) {
            folder_read(&folder, &batch);
            folder_fold(&folder, &batch, 1);
            memcpy(sums + batch.first, folder.results, (size_t)batch.repeats * sizeof *sums);
            if (partials)
                memcpy(partials + batch.first * size,
                       folder_results(&folder, &batch, batch.repeats),
                       (size_t)(batch.repeats * size));
        }
    }
}

/* Each lane's sum. */
static void add_stacked(float *sums, const Work *work, const Compute *compute) {
    cv_dtype dtype = work->operands[SRC].dtype;
    _Alignas(64) uint8_t lanes[REPEAT_BYTES];
    Stream total = {lanes, BLOCK_BYTES, 0};
    Folder folder;
    FOR_EACH_PASS (pass, work) {
        folder_begin(&folder, work, pass, compute, CV_REDUCE_SUM);
        FOR_EACH_BATCH (batch, work, pass, compute, LIES_APART) {
            folder_read(&folder, &batch);
            bool begins = batch.first == 0;
            if (begins) memcpy(lanes, folder.lanes, REPEAT_BYTES);
            Stream rest = packed_stream(folder.lanes + (begins ? REPEAT_BYTES : 0));
            compute->lanewise[dtype][CV_ADD](&total, &total, &rest, batch.repeats - begins);
        }
    }
    if (dtype == CV_FLOAT)
        memcpy(sums, lanes, REPEAT_BYTES);
    else
        compute->convert(sums, CV_FLOAT, lanes, CV_HALF, MOST_LANES, CV_ROUND_EVEN);
}

static float add_in_turn(const float *values, int64_t count, bool as_half) {
    float sum = values[0];
    for (int64_t i = 1; i < count; i++)
        sum = as_half ? half_to_float(float_to_half(sum + values[i])) : sum + values[i];
    return canonical(sum);
}

/* A balanced tree, filled up with zeros. It spoils the values. */
static float add_as_tree(float *values, int64_t count, bool as_half, const Compute *compute) {
    while (count & (count - 1)) values[count++] = 0;
    while (count /= 2) compute->fold_pairs(values, values, count, CV_REDUCE_SUM, as_half);
    return values[0];
}

static void find_sum(const Work *work, Executor *executor, uint8_t *partials) {
    const FIELDS *f = &work->fields.reduce_all;
    bool emulated = work->architecture->emulates_vectors;
    bool as_half = work->operands[SRC].dtype == CV_HALF;
    int64_t count = all_repeats(work);
    float *sums = (float *)(executor->scratch + MATMUL_SCRATCH_BYTES) - (UINT16_MAX + 1);
    if (emulated && f->extent.counted && count <= MOST_STACKED_REPEATS) {
        add_stacked(sums, work, executor->compute);
        count = work->sweep.lanes;
    } else {
        add_repeats(sums, partials, work, executor->compute);
    }
    float sum = f->in_turn && !emulated ? add_in_turn(sums, count, as_half)
                                        : add_as_tree(sums, count, as_half, executor->compute);
    executor->results.values[CV_RESULT_SUM] = as_half ? float_to_half(sum) : float_bits(sum);
}

/* The partial results wait in the scratch memory, because they may lie over the source. */
static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.reduce_all;
    const Operand *o = work->operands;
    const uint64_t *results = executor->results.values;
    uint8_t *partials = o[PARTIALS].buffer ? executor->scratch : NULL;
    if (f->op == CV_REDUCE_SUM)
        find_sum(work, executor, partials);
    else
        find_extreme(work, executor, f->op, partials);
    if (partials) memcpy(o[PARTIALS].stream.at, partials, (size_t)partial_bytes(work));
    element_put(o[DST].stream.at, o[DST].dtype, 0,
                results[f->op == CV_REDUCE_SUM ? CV_RESULT_SUM : CV_RESULT_EXTREME]);
    if (f->with_index) element_put(o[DST].stream.at, o[DST].dtype, 1, results[CV_RESULT_INDEX]);
}

static Cost cost(const Timed *timed) {
    return vector_cost(timed, repeats_of(timed) * timed->rates->reduce_cycles);
}

FAMILY(reduce_all, TAKES_STRIDES, follow_everything, cost);
