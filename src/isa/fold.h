/* What the two reductions share. Their source is operand SRC, of half or float. */
#ifndef ISA_FOLD_H
#define ISA_FOLD_H

#include "isa/follow.h"

#include "numeric/real.h"

#include <math.h>

/* One repeat of what a disabled lane counts as. */
static inline void fill_neutral(uint8_t *lanes, cv_dtype dtype, cv_reduce_op op) {
    uint64_t neutral;
    value_from_double(dtype,
                      op == CV_REDUCE_SUM   ? 0
                      : op == CV_REDUCE_MAX ? -INFINITY
                                            : INFINITY,
                      &neutral);
    fill_elements(lanes, REPEAT_BYTES, dtype, neutral);
}

/* One repeat as floats. `lanes` keeps the neutral value where the mask is off. */
static inline void read_values(float *values, uint8_t *lanes, const Work *work,
                               const Compute *compute, const Spans *spans, int64_t repeat) {
    const Operand *src = &work->operands[SRC];
    bool whole = spans->items[0].bytes == REPEAT_BYTES;
    if (whole)
        lanes = src->stream.at + repeat * src->stream.repeat_pitch_bytes;
    else
        read_spans(lanes, spans, src, repeat);
    if (src->dtype == CV_HALF)
        compute->convert(values, CV_FLOAT, lanes, CV_HALF, MOST_LANES, CV_ROUND_EVEN);
    else
        for (int at = 0; at < REPEAT_BYTES; at += 64) memcpy((char *)values + at, lanes + at, 64);
}

/* The lowest enabled lane that holds the extreme of a repeat's values. */
static inline int64_t lane_of(float extreme, const float *values, const Work *work,
                              const Pass *pass) {
    int64_t lane = 0;
    while (lane + 1 < work->sweep.lanes &&
           !(lane_enabled(pass, lane) && (values[lane] == extreme || is_nan(values[lane]))))
        lane++;
    return lane;
}

/* Leaves the extreme of all repeats, and its index, in the executor's results. Unless it is NULL,
 * `partials` gets those of each repeat, in the source's type. */
void find_extreme(const Work *work, Executor *executor, cv_reduce_op op, uint8_t *partials);

#endif
