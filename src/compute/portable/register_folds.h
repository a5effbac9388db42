/* The reductions whose order does not matter: all but the sums of reals. See loops.h. */
#ifndef COMPUTE_PORTABLE_REGISTER_FOLDS_H
#define COMPUTE_PORTABLE_REGISTER_FOLDS_H

#include "compute/portable/register_lanes.h"

/* A register that has these first, and then zeros. */
INLINE void put_results(uint8_t *dst, uint64_t first, uint64_t second) {
    EACH_WIDEST (i) ((AnyWidest *)dst)[i] = i ? (Widest){0} : (Widest){first, second};
}

INLINE void put_block(uint8_t *dst, const void *block) {
    put_results(dst, 0, 0);
    memcpy(dst, block, BLOCK_BYTES);
}

INLINE void put_extreme(uint8_t *dst, uint64_t value, uint64_t lane, size_t bytes) {
    if (bytes == 8) return put_results(dst, value, lane);
    put_results(dst, (value & (UINT64_MAX >> (64 - 8 * bytes))) | lane << 8 * bytes, 0);
}

static bool are_zeros(const uint8_t *bytes, int64_t count) {
    Widest any = *(const AnyWidest *)(bytes + count - WIDEST_BYTES);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count / WIDEST_BYTES; i++) any |= ((const AnyWidest *)bytes)[i];
    uint64_t word = 0;
    for (size_t i = 0; i < WIDEST_BYTES / sizeof word; i++) word |= any[i];
    return !word;
}

/* ---- Sums of integers ---- */

#define DEFINE_SUMS(DT, type, sum_type)                                                            \
    INLINE sum_type##_t sum_of_##DT(const uint8_t *a, size_t count) {                              \
        sum_type##_t sum = 0;                                                                      \
        for (size_t i = 0; i < count; i++) sum += (sum_type##_t)IN(type, a)[i];                    \
        return sum;                                                                                \
    }                                                                                              \
    REGISTER_ROUTINE(SUM_##DT) { put_results(dst, sum_of_##DT(a, LANES(type)), 0); }
#define DEFINE_BLOCK_SUMS(DT, type, ...)                                                           \
    REGISTER_ROUTINE(BLOCK_SUM_##DT) {                                                             \
        uint32_t sums[REPEAT_BLOCKS];                                                              \
        for (size_t i = 0; i < REPEAT_BLOCKS; i++)                                                 \
            sums[i] = sum_of_##DT(a + i * BLOCK_BYTES, LANES(type) / REPEAT_BLOCKS);               \
        put_block(dst, sums);                                                                      \
    }

/* ---- Extremes ----
 * A real is compared by its key: the signed integer of its bits, with the size flipped if it is
 * negative. So -0 is below +0. A NaN's key is the one that wins. */

#define DEFINE_INTEGER_KEYS(DT, type, ...)                                                         \
    INLINE type##_t key_of_##DT(type##_t bits, bool is_max) { return (void)is_max, bits; }         \
    INLINE type##_t value_of_##DT(type##_t key) { return key; }

#define DEFINE_REAL_KEYS(DT, type, all, infinity, nan)                                             \
    INLINE type##_t key_of_##DT(type##_t bits, bool is_max) {                                      \
        type##_t key = (type##_t)(bits ^ ((bits >> (8 * sizeof bits - 1)) & (all)));               \
        return (type##_t)((bits & (all)) > (infinity) ? (is_max ? (all) : ~(all)) : key);          \
    }                                                                                              \
    INLINE type##_t value_of_##DT(type##_t key) {                                                  \
        return (type##_t)(key == (all) || key == ~(all) ? (nan) : key < 0 ? key ^ (all) : key);    \
    }

#define DEFINE_EXTREMES(DT, type, ...)                                                             \
    INLINE type##_t extreme_of_##DT(const uint8_t *a, size_t count, bool is_max) {                 \
        type##_t best = key_of_##DT(IN(type, a)[0], is_max);                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            type##_t key = key_of_##DT(IN(type, a)[i], is_max);                                    \
            best = (is_max ? key > best : key < best) ? key : best;                                \
        }                                                                                          \
        return best;                                                                               \
    }                                                                                              \
    INLINE void put_extreme_of_##DT(uint8_t *dst, const uint8_t *a, bool is_max) {                 \
        type##_t best = extreme_of_##DT(a, LANES(type), is_max), first = LANES(type);              \
        for (type##_t i = 0; i < (type##_t)LANES(type); i++) {                                     \
            type##_t lane = (type##_t)(i | (key_of_##DT(IN(type, a)[i], is_max) != best) << 8);    \
            first = lane < first ? lane : first;                                                   \
        }                                                                                          \
        put_extreme(dst, (uint64_t)value_of_##DT(best), (uint64_t)first, sizeof best);             \
    }                                                                                              \
    REGISTER_ROUTINE(HIGHEST_##DT) { put_extreme_of_##DT(dst, a, true); }                          \
    REGISTER_ROUTINE(LOWEST_##DT) { put_extreme_of_##DT(dst, a, false); }

#define DEFINE_BLOCK_EXTREMES(DT, type, ...)                                                       \
    INLINE void put_extremes_of_##DT(uint8_t *dst, const uint8_t *a, bool is_max) {                \
        type##_t best[BLOCK_BYTES / sizeof(type##_t)] = {0};                                       \
        for (size_t i = 0; i < REPEAT_BLOCKS; i++)                                                 \
            best[i] = value_of_##DT(                                                               \
                extreme_of_##DT(a + i * BLOCK_BYTES, LANES(type) / REPEAT_BLOCKS, is_max));        \
        put_block(dst, best);                                                                      \
    }                                                                                              \
    REGISTER_ROUTINE(BLOCK_HIGHEST_##DT) { put_extremes_of_##DT(dst, a, true); }                   \
    REGISTER_ROUTINE(BLOCK_LOWEST_##DT) { put_extremes_of_##DT(dst, a, false); }

/* clang-format off */
#define FOLDED_SHORT_INTEGERS(X)                                                                   \
    X(INT16, int16, uint32) X(UINT16, uint16, uint32) X(INT32, int32, uint32)                      \
    X(UINT32, uint32, uint32)
#define FOLDED_INTEGERS(X)                                                                         \
    FOLDED_SHORT_INTEGERS(X) X(INT64, int64, uint64) X(UINT64, uint64, uint64)
#define FOLDED_REALS(X)                                                                            \
    X(HALF, int16, INT16_MAX, 0x7C00, 0x7E00)                                                      \
    X(FLOAT, int32, INT32_MAX, INFINITY_BITS, (int32_t)CANONICAL_NAN)
FOLDED_INTEGERS(DEFINE_SUMS) FOLDED_SHORT_INTEGERS(DEFINE_BLOCK_SUMS)
FOLDED_INTEGERS(DEFINE_INTEGER_KEYS) FOLDED_REALS(DEFINE_REAL_KEYS)
FOLDED_INTEGERS(DEFINE_EXTREMES) FOLDED_REALS(DEFINE_EXTREMES)
FOLDED_SHORT_INTEGERS(DEFINE_BLOCK_EXTREMES) FOLDED_REALS(DEFINE_BLOCK_EXTREMES)

static inline void add_register_folds(RegisterRoutines *table) {
#define ENTER_FOLD(DT, scope, op, routine)                                                         \
    table->reduce[CV_##DT][CV_##scope][CV_REDUCE_##op] = routine##_##DT;
#define ENTER_SUM(DT, ...) ENTER_FOLD(DT, PER_REPEAT, SUM, SUM)
#define ENTER_BLOCK_SUM(DT, ...) ENTER_FOLD(DT, PER_BLOCK, SUM, BLOCK_SUM)
#define ENTER_EXTREMES(DT, ...)                                                                    \
    ENTER_FOLD(DT, PER_REPEAT, MAX, HIGHEST) ENTER_FOLD(DT, PER_REPEAT, MIN, LOWEST)
#define ENTER_BLOCK_EXTREMES(DT, ...)                                                              \
    ENTER_FOLD(DT, PER_BLOCK, MAX, BLOCK_HIGHEST) ENTER_FOLD(DT, PER_BLOCK, MIN, BLOCK_LOWEST)
    table->are_zeros = are_zeros;
    FOLDED_INTEGERS(ENTER_SUM) FOLDED_SHORT_INTEGERS(ENTER_BLOCK_SUM)
    FOLDED_INTEGERS(ENTER_EXTREMES) FOLDED_REALS(ENTER_EXTREMES)
    FOLDED_SHORT_INTEGERS(ENTER_BLOCK_EXTREMES) FOLDED_REALS(ENTER_BLOCK_EXTREMES)
}
/* clang-format on */

/* The sums of reals, for each folder to define in its own way. These need its
 * sum_reals(dst, a, dtype, scope). */
#define REAL_SUMS(X)                                                                               \
    X(HALF, PER_REPEAT)                                                                            \
    X(HALF, PER_BLOCK) X(HALF, PER_PAIR) X(FLOAT, PER_REPEAT) X(FLOAT, PER_BLOCK) X(FLOAT, PER_PAIR)
#define DEFINE_REAL_SUM(DT, scope)                                                                 \
    REGISTER_ROUTINE(SUM_##scope##_##DT) { sum_reals(dst, a, CV_##DT, CV_##scope); }
#define ENTER_REAL_SUM(DT, scope) ENTER_FOLD(DT, scope, SUM, SUM_##scope)

#endif
