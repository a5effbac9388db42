/* Casts of packed arrays, as a part of the table in compute.h.
 *
 * A conversion is planned once, as up to three steps that pass floats or int32s from one to the
 * next. Its results are those of cast_value. */
#ifndef COMPUTE_CONVERSION_H
#define COMPUTE_CONVERSION_H

#include "numeric/dtype.h"

struct Conversion;
/* `count` is a multiple of the conversion's unit_lanes. */
typedef void ConversionStep(void *restrict dst, const void *restrict src, int64_t count,
                            const struct Conversion *how);

enum { MOST_CONVERSION_STEPS = 3 };

typedef struct Conversion {
    ConversionStep *steps[MOST_CONVERSION_STEPS];
    int step_count; /* 0 for a cast that no chip has, which goes a value at a time */
    int unit_lanes;
    cv_dtype to, from;
    cv_round round;
    cv_overflow overflow;
    float scale; /* a half, by which int32 to half multiplies first; planning makes it 1 */
} Conversion;

void conversion_run_in_pieces(const Conversion *how, void *dst, const void *src, int64_t count);

/* The arrays do not overlap. */
static inline void conversion_run(const Conversion *how, void *dst, const void *src,
                                  int64_t count) {
    if (how->step_count == 1 && !(count & (how->unit_lanes - 1)))
        how->steps[0](dst, src, count, how);
    else
        conversion_run_in_pieces(how, dst, src, count);
}

#endif
