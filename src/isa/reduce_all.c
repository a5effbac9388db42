/* The sum, maximum or minimum of a whole tensor. The vendor builds it from several instructions,
 * and documents the order of their sums and the room that they use, so those are kept. */
#include "isa/fold.h"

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

typedef struct Folder {
    const Compute *compute;
    cv_reduce_op op;
    cv_dtype dtype;
} Folder;

/* A balanced tree over a power of two of values, which it spoils. */
static float fold(const Folder *folder, float *values, int64_t count) {
    for (int64_t left = count / 2; left; left /= 2)
        folder->compute->fold_pairs(values, left, folder->op, folder->dtype == CV_HALF);
    return values[0];
}

static float fold_two(const Folder *folder, float a, float b) {
    return fold(folder, (float[]){a, b}, 2);
}

static uint64_t bits_of(const Folder *folder, float value) {
    return folder->dtype == CV_HALF ? float_to_half(value) : float_bits(value);
}

void find_extreme(const Work *work, Executor *executor, cv_reduce_op op, uint8_t *partials) {
    Folder folder = {executor->compute, op, work->operands[SRC].dtype};
    float best = 0;
    int64_t index = -1;
    FOR_EACH_PASS (pass, work) {
        Spans spans;
        uint8_t masked[REPEAT_BYTES];
        find_spans(&spans, pass, &work->operands[SRC]);
        fill_neutral(masked, folder.dtype, op);
        FOR_EACH_REPEAT (repeat, pass) {
            float values[MOST_LANES] = {0}, spoilt[MOST_LANES];
            read_values(values, masked, work, folder.compute, &spans, repeat);
            float extreme = fold(&folder, memcpy(spoilt, values, sizeof values), work->sweep.lanes);
            int64_t lane = lane_of(extreme, values, work, pass);
            if (partials) {
                element_put(partials, folder.dtype, 2 * repeat, bits_of(&folder, extreme));
                element_put(partials, folder.dtype, 2 * repeat + 1, (uint64_t)lane);
            }
            float both = index < 0 ? extreme : fold_two(&folder, best, extreme);
            if (index < 0 || (both != best && !is_nan(best)))
                index = repeat * work->sweep.lanes + lane;
            best = both;
        }
    }
    executor->results.values[CV_RESULT_EXTREME] = bits_of(&folder, best);
    executor->results.values[CV_RESULT_INDEX] = (uint64_t)index;
}

/* Each repeat's sum, or if `stacked` each lane's. */
static void add_up(float *sums, const Work *work, const Folder *folder, bool stacked) {
    FOR_EACH_PASS (pass, work) {
        Spans spans;
        uint8_t masked[REPEAT_BYTES] = {0};
        find_spans(&spans, pass, &work->operands[SRC]);
        FOR_EACH_REPEAT (repeat, pass) {
            float values[MOST_LANES] = {0};
            read_values(values, masked, work, folder->compute, &spans, repeat);
            if (!stacked) sums[repeat] = fold(folder, values, work->sweep.lanes);
            for (int64_t lane = 0; stacked && lane < work->sweep.lanes; lane++)
                sums[lane] = repeat ? fold_two(folder, sums[lane], values[lane]) : values[lane];
        }
    }
}

static void find_sum(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.reduce_all;
    Folder folder = {executor->compute, CV_REDUCE_SUM, work->operands[SRC].dtype};
    bool emulated = work->architecture->emulates_vectors;
    int64_t count = all_repeats(work);
    bool stacked = emulated && f->extent.counted && count <= MOST_STACKED_REPEATS;
    float *sums = (float *)(executor->scratch + MATMUL_SCRATCH_BYTES) - (UINT16_MAX + 1);
    add_up(sums, work, &folder, stacked);
    if (stacked) count = work->sweep.lanes;
    for (int64_t i = 0; work->operands[PARTIALS].buffer && i < count; i++)
        element_put(executor->scratch, folder.dtype, i, bits_of(&folder, sums[i]));
    if (f->in_turn && !emulated) {
        for (int64_t i = 1; i < count; i++) sums[0] = fold_two(&folder, sums[0], sums[i]);
    } else {
        while (count & (count - 1)) sums[count++] = 0;
        fold(&folder, sums, count);
    }
    executor->results.values[CV_RESULT_SUM] = bits_of(&folder, sums[0]);
}

/* The partial results wait in the scratch memory, because they may lie over the source. */
static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.reduce_all;
    const Operand *o = work->operands;
    const uint64_t *results = executor->results.values;
    uint8_t *partials = o[PARTIALS].buffer ? executor->scratch : NULL;
    if (f->op == CV_REDUCE_SUM)
        find_sum(work, executor);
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
