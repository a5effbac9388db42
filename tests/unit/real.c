/* real_exp and real_log against libm's doubles, and the quick conversions against convert_value.
 *
 * It tries one float in 1021. `unit_real exp`, `ln` or `narrow` tries all 2^32 for that part.
 */
#include "unit.h"

#include "numeric/dtype.h"
#include "numeric/real.h"

#include <math.h>

/* In units of the last place of the exact result. Infinity counts as 2^128. */
static double ulps(float got, double exact) {
    if (isnan(exact) || isnan(got)) return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (got == exact || (isinf(got) && got == (float)exact)) return 0;
    if (isinf(exact) || exact == 0) return INFINITY;
    uint32_t binade = float_bits((float)(exact * (1 - 0x1p-25))) & 0x7F800000;
    double unit = (binade ? bits_float(binade) : 0x1p-126) * 0x1p-23;
    return fabs((isinf(got) ? copysign(0x1p128, got) : got) - exact) / unit;
}

static void check_function(const char *name, float (*ours)(float), double (*exact)(double),
                           uint64_t step) {
    static const float edges[] = {0, -0.0F, 1, -1, INFINITY, -INFINITY, NAN, 0x1p-149F};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        CHECK(ulps(ours(edges[i]), exact(edges[i])) < 1, "%s(%a)", name, edges[i]);
    double worst = 0;
    float worst_at = 0;
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += step) {
        float x = bits_float((uint32_t)bits);
        double error = ulps(ours(x), exact(x));
        if (error > worst) worst = error, worst_at = x;
    }
    printf("%s: at worst %.4f ULP, at %a\n", name, worst, worst_at);
    CHECK(worst <= 1, "%s", name);
}

static void check_narrowing(uint32_t bits) {
    CHECK(float_to_half(bits_float(bits)) == convert_value(CV_HALF, CV_FLOAT, bits, CV_ROUND_EVEN),
          "%#x", bits);
    CHECK(float_to_bf16(bits_float(bits)) == convert_value(CV_BF16, CV_FLOAT, bits, CV_ROUND_EVEN),
          "%#x", bits);
}

static void check_conversions(uint64_t step) {
    for (uint32_t x = 0; x <= UINT16_MAX; x++) {
        CHECK(float_bits(half_to_float(x)) == convert_value(CV_FLOAT, CV_HALF, x, CV_ROUND_EVEN),
              "%#x", x);
        CHECK(float_bits(bf16_to_float(x)) == convert_value(CV_FLOAT, CV_BF16, x, CV_ROUND_EVEN),
              "%#x", x);
    }
    /* Every tie of either format has its low 12 bits clear. */
    for (uint32_t high = 0; high < 1 << 20; high++)
        for (uint32_t i = 0; i < 3; i++) check_narrowing((high << 12) + i - 1);
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += step) check_narrowing((uint32_t)bits);
}

static float natural_log(float x) { return real_log(x, 1); }

int main(int argc, char **argv) {
    const char *whole = argc > 1 ? argv[1] : "";
    check_function("exp", real_exp, exp, strcmp(whole, "exp") ? 1021 : 1);
    check_function("ln", natural_log, log, strcmp(whole, "ln") ? 1021 : 1);
    check_conversions(strcmp(whole, "narrow") ? 1021 : 1);
    return 0;
}
