/* The conversions, with the instructions for half where they round to nearest. */
#include "compute/neon/vectors.h"

INLINE void widen_halves(uint8_t *dst, const uint8_t *src, int64_t count) {
    for (int64_t i = 0; i < count; i += 8) {
        uint8x16_t x = load_bytes(src + 2 * i);
        store_floats(dst + 4 * i, widen(x, CV_HALF, false));
        store_floats(dst + 4 * i + VECTOR_BYTES, widen(x, CV_HALF, true));
    }
}

/* Setting the last bit of a finite value moves a tie outward and nothing else across one. */
INLINE Floats break_tie(Floats x, cv_round round) {
    if (round == CV_ROUND_EVEN) return x;
    return (Floats)((Words)x | vcaltq_f32(x, splat(INFINITY)) >> 31);
}

INLINE bool narrow_to_halves(uint8_t *dst, const uint8_t *src, int64_t count, cv_round round) {
    if (round != CV_ROUND_EVEN && round != CV_ROUND_AWAY) return false;
    for (int64_t i = 0; i < count; i += 8)
        store_bytes(dst + 2 * i, narrow(break_tie(load_floats(src + 4 * i), round),
                                        break_tie(load_floats(src + 4 * i + 16), round), CV_HALF));
    return true;
}

#include "compute/portable/conversion_loops.h"

void neon_add_conversions(Compute *table) { add_conversion_loops(table); }
