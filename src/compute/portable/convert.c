/* The conversions, for any CPU. */
#include "compute/portable/casts.h"

INLINE void widen_halves(void *restrict dst, const void *restrict src, int64_t count) {
    FOR_LANES (i, count, 64) PUT(float, dst, i, half_value(GET(uint16_t, src, i)));
}

INLINE bool narrow_to_halves(void *dst, const void *src, int64_t count, cv_round round) {
    (void)dst, (void)src, (void)count, (void)round;
    return false;
}

#include "compute/portable/conversion_loops.h"

void portable_add_conversions(Compute *table) { add_conversion_loops(table); }
