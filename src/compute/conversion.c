/* Runs the steps of a conversion on pieces that stay in the cache, and on a padded tail. */
#include "compute/conversion.h"

#include "base/math.h"

enum { PIECE_LANES = 1024, MOST_UNIT_BYTES = 256 };

static inline void run_steps(const Conversion *how, void *dst, const void *src, int64_t count) {
    _Alignas(64) uint32_t middles[MOST_CONVERSION_STEPS - 1][PIECE_LANES];
    int last = how->step_count - 1;
    for (int i = 0; i < last; src = middles[i++]) how->steps[i](middles[i], src, count, how);
    how->steps[last](dst, src, count, how);
}

static void run_tail(const Conversion *how, uint8_t *dst, const uint8_t *src, int64_t count) {
    _Alignas(64) uint8_t given[MOST_UNIT_BYTES] = {0}, made[MOST_UNIT_BYTES];
    memcpy(given, src, (size_t)ceil_div(count * dtype_bits(how->from), 8));
    run_steps(how, made, given, how->unit_lanes);
    memcpy(dst, made, (size_t)(count * dtype_bits(how->to) / 8));
    if (count * dtype_bits(how->to) % 8)
        element_put(dst, how->to, count - 1, element_get(made, how->to, count - 1));
}

static void run_values(const Conversion *how, void *dst, const void *src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        element_put(dst, how->to, i,
                    cast_value(how->to, how->from, element_get(src, how->from, i), how->round,
                               how->overflow));
}

void conversion_run_in_pieces(const Conversion *how, void *dst, const void *src, int64_t count) {
    if (!how->step_count) return run_values(how, dst, src, count);
    uint8_t *to = dst;
    const uint8_t *from = src;
    while (count >= how->unit_lanes) {
        int64_t lanes = min64(count & -how->unit_lanes, PIECE_LANES);
        run_steps(how, to, from, lanes);
        to += lanes * dtype_bits(how->to) >> 3;
        from += lanes * dtype_bits(how->from) >> 3;
        count -= lanes;
    }
    if (count) run_tail(how, to, from, count);
}
