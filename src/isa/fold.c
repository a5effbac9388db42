#include "isa/fold.h"

#include "numeric/real.h"

#include <math.h>

static uint64_t bits_of(cv_dtype dtype, float value) {
    return dtype == CV_HALF ? float_to_half(value) : float_bits(value);
}

void folder_begin(Folder *folder, const Work *work, const Pass *pass, const Compute *compute,
                  cv_reduce_op op) {
    folder->src = &work->operands[SRC];
    folder->op = op;
    folder->has_ranks = false;
    cv_dtype dtype = folder->src->dtype;
    float neutral = op == CV_REDUCE_SUM ? 0 : op == CV_REDUCE_MAX ? -INFINITY : INFINITY;
    if (!pass->full) fill_repeat(compute, folder->neutral, dtype, bits_of(dtype, neutral));
}

void folder_read(Folder *folder, const Batch *batch) {
    cv_dtype dtype = folder->src->dtype;
    const uint8_t *lanes = batch_read(batch, folder->src, &folder->room);
    if (!batch->pass->full) {
        batch->compute->arrays.select(folder->room.bytes,
                                      &(TwoSources){lanes, folder->neutral, 0, batch->repeats},
                                      (const uint8_t *)batch->pass->mask, 0, dtype_bytes(dtype));
        lanes = folder->room.bytes;
    }
    folder->lanes = folder->values = lanes;
    if (dtype == CV_FLOAT) return;
    batch->compute->convert(folder->widened, CV_FLOAT, lanes, CV_HALF, batch_lanes(batch),
                            CV_ROUND_EVEN);
    folder->values = (const uint8_t *)folder->widened;
}

/* The first level leaves at least 32 results, so the others can take whole vectors. */
void folder_fold(Folder *folder, const Batch *batch, int64_t groups) {
    const void *from = folder->values;
    for (int64_t left = batch->lanes / 2; left >= groups; left >>= 1, from = folder->results)
        batch->compute->fold_pairs(folder->results, from, (batch->repeats * left + 15) & -16,
                                   folder->op, folder->src->dtype == CV_HALF);
}

void folder_find(Folder *folder, const Batch *batch, int32_t lanes[BATCH_REPEATS]) {
    if (!folder->has_ranks) {
        for (int32_t lane = 0; lane < MOST_LANES; lane++) folder->ranks[lane] = lane;
        for (int32_t lane = 0; !batch->pass->full && lane < batch->lanes; lane++)
            if (!lane_enabled(batch->pass, lane)) folder->ranks[lane] = INT32_MAX;
        folder->has_ranks = true;
    }
    batch->compute->arrays.find_extremes(lanes, folder->values, folder->results, folder->ranks,
                                         batch->lanes, batch->repeats);
}

const uint8_t *folder_results(Folder *folder, const Batch *batch, int64_t count) {
    if (folder->src->dtype == CV_FLOAT) return (const uint8_t *)folder->results;
    int64_t whole = round_up(count, 64);
    memset(folder->results + count, 0, (size_t)(whole - count) * sizeof(float));
    batch->compute->convert(&folder->room, CV_HALF, folder->results, CV_FLOAT, whole,
                            CV_ROUND_EVEN);
    return folder->room.bytes;
}

typedef struct Extreme {
    float value;
    int64_t index; /* -1 before the first repeat */
} Extreme;

/* The first NaN stays, and of two zeros the first index with the outer sign. */
static inline void take_extreme(Extreme *best, cv_reduce_op op, float value, int64_t index) {
    if (best->index >= 0 && (op == CV_REDUCE_MAX ? value < best->value : value > best->value))
        return;
    float both = best->index < 0       ? value
                 : op == CV_REDUCE_MAX ? real_max(best->value, value)
                                       : real_min(best->value, value);
    if (best->index < 0 || (both != best->value && !is_nan(best->value))) best->index = index;
    best->value = both;
}

void find_extreme(const Work *work, Executor *executor, cv_reduce_op op, uint8_t *partials) {
    cv_dtype dtype = work->operands[SRC].dtype;
    int64_t size = dtype_bytes(dtype);
    Extreme best = {0, -1};
    Folder folder;
    FOR_EACH_PASS (pass, work) {
        folder_begin(&folder, work, pass, executor->compute, op);
        FOR_EACH_BATCH (batch, work, pass, executor->compute, LIES_APART) {
            int32_t lanes[BATCH_REPEATS];
            folder_read(&folder, &batch);
            folder_fold(&folder, &batch, 1);
            folder_find(&folder, &batch, lanes);
            for (int64_t i = 0; i < batch.repeats; i++)
                take_extreme(&best, op, folder.results[i],
                             (batch.first + i) * batch.lanes + lanes[i]);
            if (!partials) continue;
            const uint8_t *extremes = folder_results(&folder, &batch, batch.repeats);
            for (int64_t i = 0; i < batch.repeats; i++)
                put_two(partials + 2 * (batch.first + i) * size, size, get_one(extremes, size, i),
                        (uint32_t)lanes[i]);
        }
    }
    executor->results.values[CV_RESULT_EXTREME] = bits_of(dtype, best.value);
    executor->results.values[CV_RESULT_INDEX] = (uint64_t)best.index;
}
