/* The steps of conversions, as loops that the compiler vectorises, and the choice among them. Each
 * folder of compute/ includes this once, so they are written once and built for each CPU.
 *
 * No compiler finds the instructions for half by itself, so the including file first defines
 *   widen_halves(dst, src, count), and
 *   narrow_to_halves(dst, src, count, round), which gives false for a mode that it leaves. */
#ifndef COMPUTE_PORTABLE_CONVERSION_LOOPS_H
#define COMPUTE_PORTABLE_CONVERSION_LOOPS_H

#include "compute/portable/casts.h"

#include "base/math.h"

/* The lanes of a repeat or a register. A step with 64-bit lanes is always alone. */
enum { UNIT = 64, LONG_UNIT = 32 };

#define STEP(name)                                                                                 \
    static void name(void *restrict dst, const void *restrict src, int64_t count,                  \
                     __attribute__((unused)) const Conversion *how)

/* Each lane of dst is `value` of the lane `x` of src. */
#define MAP(to, from, value)                                                                       \
    FOR_LANES (i, count, sizeof(to) == 8 || sizeof(from) == 8 ? LONG_UNIT : UNIT) {                \
        from x = GET(from, src, i);                                                                \
        PUT(to, dst, i, value);                                                                    \
    }

/* `body`, with `round` as a constant. */
#define WITH_ROUND(body)                                                                           \
    switch (how->round) {                                                                          \
        ROUND_CASE(EVEN, body)                                                                     \
        ROUND_CASE(AWAY, body)                                                                     \
        ROUND_CASE(FLOOR, body)                                                                    \
        ROUND_CASE(CEIL, body)                                                                     \
    default: ROUND_CASE(TRUNC, body)                                                               \
    }
#define ROUND_CASE(mode, body)                                                                     \
    case CV_ROUND_##mode: {                                                                        \
        const cv_round round = CV_ROUND_##mode;                                                    \
        { body }                                                                                   \
        break;                                                                                     \
    }

INLINE int32_t highest_of(cv_dtype dtype) {
    int64_t bits = dtype_bits(dtype) - !!(DTYPE(dtype) & SIGNED_DTYPES);
    return bits < 31 ? (1 << bits) - 1 : INT32_MAX;
}

INLINE int32_t lowest_of(cv_dtype dtype) {
    return DTYPE(dtype) & SIGNED_DTYPES ? -highest_of(dtype) - 1 : 0;
}

INLINE bool wraps(const Conversion *how) {
    return how->overflow == CV_OVERFLOW_WRAP &&
           !(dtype_is_integer(how->from) && dtype_bits(how->to) > dtype_bits(how->from));
}

/* ---- To floats and to int32s, exactly ---- */

STEP(from_half) { widen_halves(dst, src, count); }
STEP(from_bf16) { MAP(float, uint16_t, quiet(bits_float((uint32_t)x << 16))) }
STEP(from_e4m3) { MAP(float, uint8_t, e4m3_value(x)) }
STEP(from_e5m2) { MAP(uint16_t, uint8_t, x << 8) }
STEP(from_hif8) { MAP(float, uint8_t, hif8_value(x)) }
STEP(from_e8m0) { MAP(float, uint8_t, e8m0_value(x)) }

/* To a byte each, and an int4 with its sign. */
STEP(from_nibbles) {
    uint16_t signs = how->from == CV_INT4 ? 0x0808 : 0;
    FOR_LANES (i, count / 2, UNIT / 2) {
        uint16_t pair = GET(uint8_t, src, i);
        pair = (pair | pair << 4) & 0x0F0F;
        PUT(uint16_t, dst, i, pair | (pair & signs) * 0x1E);
    }
}

STEP(from_e2m1) { MAP(float, uint8_t, with_sign(small_real_value(x & 7, 1, 0), x, 4)) }
STEP(from_e1m2) { MAP(float, uint8_t, with_sign(small_real_value(x & 7, 2, 0), x, 4)) }

#define NARROW_INTEGERS(X) X(INT8, int8_t) X(UINT8, uint8_t) X(INT16, int16_t) X(UINT16, uint16_t)
#define DEFINE_WIDENING(name, type)                                                                \
    STEP(floats_from_##name) { MAP(float, type, x) }                                               \
    STEP(words_from_##name) { MAP(int32_t, type, x) }
NARROW_INTEGERS(DEFINE_WIDENING)

/* ---- Between those ---- */

STEP(floats_from_words) {
    Rounding mode = rounding_of(how->round);
    if (how->round == CV_ROUND_EVEN)
        MAP(float, int32_t, x)
    else
        MAP(float, int32_t, round_to_float(x, mode))
}

STEP(scale_words) {
    double scale = how->scale;
    MAP(float, int32_t, canonical(float_for_half(x * scale)))
}

STEP(words_from_floats) { WITH_ROUND(MAP(int32_t, float, saturated_word(round_whole(x, round)))) }

STEP(wrap_floats) {
    int32_t lowest = lowest_of(how->to), highest = highest_of(how->to);
    WITH_ROUND(MAP(uint32_t, float, wrapped_word(round_whole(x, round), lowest, highest)))
}

STEP(round_floats) { WITH_ROUND(MAP(float, float, quiet(round_whole(x, round)))) }

STEP(saturate_floats) {
    static const float largest[DTYPE_COUNT] = {
        [CV_HALF] = 65504, [CV_BF16] = 0x1.FEp127F, [CV_E4M3] = 448, [CV_E5M2] = 57344};
    float limit = largest[how->to];
    MAP(float, float, saturated(x, limit))
}

STEP(saturate_unsigned) { MAP(uint32_t, uint32_t, x < INT32_MAX ? x : INT32_MAX) }

/* ---- From floats and int32s ---- */

STEP(to_half) {
    if (narrow_to_halves(dst, src, count, how->round)) return;
    Rounding mode = rounding_of(how->round);
    MAP(uint16_t, float, half_code(x, mode))
}

STEP(to_bf16) {
    Rounding mode = rounding_of(how->round);
    if (how->round == CV_ROUND_EVEN)
        MAP(uint16_t, float, bf16_code(x, rounding_of(CV_ROUND_EVEN)))
    else
        MAP(uint16_t, float, bf16_code(x, mode))
}

STEP(to_e4m3) { MAP(uint8_t, float, float_to_fp8(x, CV_E4M3)) }
STEP(to_e5m2) { MAP(uint8_t, float, float_to_fp8(x, CV_E5M2)) }
STEP(to_e8m0) { MAP(uint8_t, uint32_t, x >> 23) }

STEP(to_hif8) {
    uint32_t saturates = how->overflow == CV_OVERFLOW_SATURATE;
    if (how->round != CV_ROUND_HYBRID)
        MAP(uint8_t, float, hif8_code(x, CV_NO_DTYPE, saturates))
    else if (how->from == CV_HALF)
        MAP(uint8_t, float, hif8_code(x, CV_HALF, saturates))
    else
        MAP(uint8_t, float, hif8_code(x, CV_FLOAT, saturates))
}

/* To a byte each. */
STEP(to_fp4) {
    Rounding mode = rounding_of(how->round);
    int fraction_bits = how->to == CV_E2M1 ? 1 : 2;
    MAP(uint8_t, float, fp4_code(x, fraction_bits, mode))
}

INLINE uint32_t nibble_pair(uint32_t low, uint32_t high) { return (low & 15) | high << 4; }

STEP(to_nibbles) {
    FOR_LANES (i, count / 2, UNIT / 2) {
        uint16_t pair = GET(uint16_t, src, i);
        PUT(uint8_t, dst, i, nibble_pair(pair, pair >> 8));
    }
}

#define WITHIN_LIMITS(body)                                                                        \
    int32_t lowest = wraps(how) ? INT32_MIN : lowest_of(how->to);                                  \
    int32_t highest = wraps(how) ? INT32_MAX : highest_of(how->to);                                \
    body
#define LIMITED(x) least(most(x, lowest), highest)

STEP(to_int4) {
    WITHIN_LIMITS(FOR_LANES (i, count / 2, UNIT / 2))
    PUT(uint8_t, dst, i,
        nibble_pair((uint32_t)LIMITED(GET(int32_t, src, 2 * i)),
                    (uint32_t)LIMITED(GET(int32_t, src, 2 * i + 1))));
}

STEP(to_bytes) { WITHIN_LIMITS(MAP(uint8_t, int32_t, LIMITED(x))) }
STEP(to_shorts) { WITHIN_LIMITS(MAP(uint16_t, int32_t, LIMITED(x))) }
STEP(to_unsigned) { MAP(uint32_t, int32_t, most(x, 0)) }

/* ---- 64 bits ---- */

STEP(longs_from_words) { MAP(int64_t, int32_t, x) }

STEP(words_from_longs) {
    int64_t lowest = wraps(how) ? INT64_MIN : INT32_MIN;
    int64_t highest = wraps(how) ? INT64_MAX : INT32_MAX;
    MAP(uint32_t, int64_t, min64(max64(x, lowest), highest))
}

STEP(floats_from_longs) {
    Rounding mode = rounding_of(how->round);
    MAP(float, int64_t, round_to_float(long_value(x), mode))
}

INLINE void to_longs(void *restrict dst, const void *restrict src, int64_t count, bool wrapping) {
    MAP(uint64_t, float, whole_long(x, wrapping))
}

STEP(longs_from_floats) {
    for (int64_t at = 0; at < count; at += LONG_UNIT) {
        float whole[LONG_UNIT];
        WITH_ROUND(for (int64_t i = 0; i < LONG_UNIT; i++) whole[i] =
                       round_whole(GET(float, src, at + i), round);)
        if (wraps(how))
            to_longs((uint8_t *)dst + at * 8, whole, LONG_UNIT, true);
        else
            to_longs((uint8_t *)dst + at * 8, whole, LONG_UNIT, false);
    }
}

/* ---- Planning ---- */

/* Counts past the last place too, so that a route that is too long can be told. */
INLINE void add_step(Conversion *how, ConversionStep *step) {
    if (step && how->step_count++ < MOST_CONVERSION_STEPS) how->steps[how->step_count - 1] = step;
}

INLINE void plan_floats(Conversion *how) {
#define FLOATS_FROM(name, type) [CV_##name] = floats_from_##name,
    static ConversionStep *const widenings[DTYPE_COUNT] = {
        [CV_HALF] = from_half,       [CV_BF16] = from_bf16,        [CV_E4M3] = from_e4m3,
        [CV_E5M2] = from_half,       [CV_HIF8] = from_hif8,        [CV_E8M0] = from_e8m0,
        [CV_E2M1] = from_e2m1,       [CV_INT4] = floats_from_INT8, [CV_E1M2] = from_e1m2,
        NARROW_INTEGERS(FLOATS_FROM)};
    if (dtype_bits(how->from) == 4) add_step(how, from_nibbles);
    if (how->from == CV_E5M2) add_step(how, from_e5m2);
    add_step(how, widenings[how->from]);
}

INLINE bool plan_to_integers(Conversion *how) {
#define WORDS_FROM(name, type) [CV_##name] = words_from_##name,
    static ConversionStep *const widenings[DTYPE_COUNT] = {[CV_INT4] = words_from_INT8,
                                                           NARROW_INTEGERS(WORDS_FROM)};
    static ConversionStep *const narrowings[DTYPE_COUNT] = {[CV_INT4] = to_int4,
                                                            [CV_INT8] = to_bytes,
                                                            [CV_UINT8] = to_bytes,
                                                            [CV_INT16] = to_shorts,
                                                            [CV_UINT16] = to_shorts};
    bool is_whole = dtype_is_integer(how->from);
    if (how->to == CV_UINT32 && (!is_whole || dtype_bits(how->from) == 32)) return false;
    if (is_whole) {
        if (how->from == CV_INT4) add_step(how, from_nibbles);
        if (how->from == CV_UINT32 && !wraps(how)) add_step(how, saturate_unsigned);
        add_step(how, widenings[how->from]);
    } else {
        plan_floats(how);
        add_step(how, wraps(how) ? wrap_floats : words_from_floats);
    }
    if (how->to == CV_UINT32 && (DTYPE(how->from) & SIGNED_DTYPES)) add_step(how, to_unsigned);
    add_step(how, narrowings[how->to]);
    return true;
}

INLINE bool plan_to_reals(Conversion *how) {
    static ConversionStep *const narrowings[DTYPE_COUNT] = {
        [CV_HALF] = to_half, [CV_BF16] = to_bf16, [CV_E4M3] = to_e4m3, [CV_E5M2] = to_e5m2,
        [CV_HIF8] = to_hif8, [CV_E8M0] = to_e8m0, [CV_E2M1] = to_fp4,  [CV_E1M2] = to_fp4};
    cv_dtype to = how->to, from = how->from;
    if (from == CV_UINT32 || (from == CV_INT32 && to != CV_FLOAT && to != CV_HALF) ||
        (to == from && !dtype_is_real(to)) || (to == CV_HIF8 && !dtype_is_real(from)) ||
        ((to == CV_E4M3 || to == CV_E5M2) && how->round != CV_ROUND_EVEN))
        return false;
    plan_floats(how);
    if (from == CV_INT32) add_step(how, to == CV_HALF ? scale_words : floats_from_words);
    if (to == from) add_step(how, round_floats);
    bool narrows = (from == CV_FLOAT && to != CV_FLOAT) ||
                   (to == CV_HALF && (from == CV_BF16 || from == CV_INT32));
    if (how->overflow == CV_OVERFLOW_SATURATE && narrows &&
        DTYPE(to) & (REAL_DTYPES | DTYPE(CV_E4M3) | DTYPE(CV_E5M2)))
        add_step(how, saturate_floats);
    add_step(how, narrowings[to]);
    if (dtype_bits(to) == 4) add_step(how, to_nibbles);
    return true;
}

INLINE bool plan_longs(Conversion *how) {
    how->unit_lanes = LONG_UNIT;
    if (how->to == CV_INT64 && how->from == CV_INT32) add_step(how, longs_from_words);
    if (how->to == CV_INT64 && how->from == CV_FLOAT) add_step(how, longs_from_floats);
    if (how->to == CV_INT32 && how->from == CV_INT64) add_step(how, words_from_longs);
    if (how->to == CV_FLOAT && how->from == CV_INT64) add_step(how, floats_from_longs);
    return true;
}

static void plan_conversion(Conversion *how, cv_dtype to, cv_dtype from, cv_round round,
                            cv_overflow overflow) {
    *how = (Conversion){
        .unit_lanes = UNIT, .to = to, .from = from, .round = round, .overflow = overflow};
    if ((round == CV_ROUND_ODD && (to != CV_HALF || from != CV_FLOAT)) ||
        (round == CV_ROUND_HYBRID && (to != CV_HIF8 || from == CV_BF16)))
        return;
    how->scale = 1;
    bool planned = dtype_bits(to) == 64 || dtype_bits(from) == 64 ? plan_longs(how)
                   : dtype_is_integer(to)                         ? plan_to_integers(how)
                                                                  : plan_to_reals(how);
    if (!planned || how->step_count > MOST_CONVERSION_STEPS) how->step_count = 0;
}

static void convert(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                    cv_round round) {
    if (!(count % UNIT) && to == CV_FLOAT && from == CV_HALF) return widen_halves(dst, src, count);
    Conversion how;
    plan_conversion(&how, to, from, round, CV_OVERFLOW_DEFAULT);
    conversion_run(&how, dst, src, count);
}

static inline void add_conversion_loops(Compute *table) {
    table->plan_conversion = plan_conversion;
    table->convert = convert;
}

#endif
