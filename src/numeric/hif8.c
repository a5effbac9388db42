/* hifloat8, whose precision tapers. After the sign, a prefix says how the other bits divide into an
 * exponent and a fraction:
 *
 *   prefix     11       10      01      001    0001   0000
 *   exponent   8 to 15  4 to 7  2 or 3  1      0      -22 to -16, from the last three bits
 *   fraction   1 bit    2       3       3      3      none
 *
 * The exponent's field is a sign and then its size without the leading 1. */
#include "numeric/exact.h"

#include <stdlib.h>

enum { SIGN = 0x80, NAN_BITS = 0x80, INFINITY_BITS = 0x6F, TINIEST = -22, HIGHEST = 15 };

/* By the width of the exponent's field. */
static const struct {
    uint8_t prefix;
    int fraction_bits;
} bands[] = {{0x08, 3}, {0x10, 3}, {0x20, 3}, {0x40, 2}, {0x60, 1}};

Exact hif8_unpack(uint64_t bits) {
    if (bits == NAN_BITS) return (Exact){.class = NOT_A_NUMBER};
    Exact x = {.negative = bits & SIGN};
    int rest = (int)(bits & 0x7F);
    if (rest == INFINITY_BITS) return (Exact){.class = INFINITE, .negative = x.negative};
    if (rest < bands[0].prefix) return (Exact){FINITE, x.negative, rest != 0, rest + TINIEST - 1};
    int width = 4;
    while (rest < bands[width].prefix) width--;
    int fraction_bits = bands[width].fraction_bits;
    int field = (rest - bands[width].prefix) >> fraction_bits;
    int top = (1 << width) / 2;
    x.magnitude = 1ULL << fraction_bits | (rest & low_bits(fraction_bits));
    x.exponent = (field & top ? -field : field | top) - fraction_bits;
    return x;
}

static int width_of(int exponent) {
    return exponent ? 32 - __builtin_clz((unsigned)abs(exponent)) : 0;
}

static int fraction_bits_at(int exponent) {
    return abs(exponent) > HIGHEST ? 0 : bands[width_of(exponent)].fraction_bits;
}

/* The magnitude in whole units of 2^unit_exponent. */
static uint64_t units(Exact x, int unit_exponent) {
    int shift = unit_exponent - x.exponent;
    return shift >= 64 ? 0 : shift >= 0 ? x.magnitude >> shift : x.magnitude << -shift;
}

static Exact rounded(Exact x, const Hybrid *hybrid) {
    int exponent = leading_exponent(x);
    int unit = exponent < TINIEST ? TINIEST : exponent - fraction_bits_at(exponent);
    bool up = hybrid && abs(exponent) > 3
                  ? (units(x, unit - hybrid->bits) & low_bits(hybrid->bits)) >= hybrid->threshold
                  : units(x, unit - 1) & 1;
    return (Exact){FINITE, x.negative, units(x, unit) + up, unit};
}

static uint64_t encode_finite(Exact x) {
    int exponent = leading_exponent(x);
    if (exponent > HIGHEST) return INFINITY_BITS;
    if (exponent < -HIGHEST) return (uint64_t)(exponent + 1 - TINIEST);
    int width = width_of(exponent);
    int fraction_bits = bands[width].fraction_bits;
    uint64_t field = (uint64_t)(exponent < 0 ? -exponent : exponent - (1 << width) / 2);
    return bands[width].prefix | field << fraction_bits |
           (units(x, exponent - fraction_bits) & low_bits(fraction_bits));
}

uint64_t hif8_pack(Exact x, const Hybrid *hybrid, bool saturates) {
    if (x.class == NOT_A_NUMBER) return saturates ? 0 : NAN_BITS;
    uint64_t bits = INFINITY_BITS;
    if (x.class == FINITE) {
        if (!x.magnitude || leading_exponent(x) < TINIEST - 1) return 0;
        x = rounded(x, hybrid);
        if (!x.magnitude) return 0;
        bits = encode_finite(x);
    }
    return (x.negative ? SIGN : 0) | (bits - (saturates && bits == INFINITY_BITS));
}
