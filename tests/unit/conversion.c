/* The conversions of each table against cast_value, which takes one value at a time.
 *
 * A cast that a chip has meets every value of a source of up to 16 bits. `unit_conversion dense`
 * also gives it many more of the wider ones.
 */
#include "unit.h"

#include "chip/chip.h"
#include "compute/compute.h"
#include "isa/isa.h"

enum { ALL = 1 << 16, FEW = 512, GUARD_BYTES = 16 };

static uint8_t sources[ALL * 8 + 1], expected[ALL * 8], got[ALL * 8 + 1 + GUARD_BYTES];

/* Often a tie, or one step from one, at any place. */
static uint64_t wide_sample(cv_dtype dtype, int64_t index) {
    uint64_t bits = (uint64_t)random_bits() << 32 | random_bits();
    if (index % 4) bits = (bits << between(0, dtype_bits(dtype) - 8)) + (uint64_t)between(-1, 1);
    if (dtype != CV_FLOAT)
        return (uint64_t)((int64_t)(bits << (64 - dtype_bits(dtype))) >>
                          between(64 - dtype_bits(dtype), index % 3 ? 63 : 64 - dtype_bits(dtype)));
    if (index % 16 == 1) bits = (uint64_t)between(-2, 1) & 0x807FFFFF; /* an end of a binade */
    uint64_t field = (uint64_t)(index % 3 ? between(127 - 28, 127 + 34) : between(0, 256));
    return (bits & 0x807FFFFF) | (field < 255 ? field : 255) << 23;
}

static void fill_sources(cv_dtype dtype) {
    for (int64_t i = 0; i < ALL; i++)
        element_put(sources + 1, dtype, i,
                    dtype_bits(dtype) > 16 ? wide_sample(dtype, i) : (uint64_t)i * 40503);
    if (dtype == CV_FLOAT)
        memcpy(sources + 1, (uint32_t[]){0, 0x80000000, 0x7F800000, 0xFF800000, 0xCF000000}, 20);
    if (dtype == CV_INT64) memcpy(sources + 1, (int64_t[]){INT64_MIN, INT64_MAX}, 16);
    if (dtype == CV_INT32) memcpy(sources + 1, (int32_t[]){INT32_MIN, INT32_MAX}, 8);
}

static bool is_on_a_chip(cv_dtype to, cv_dtype from, cv_round round, cv_overflow overflow) {
    Dtypes targets = dav_2201.cast_targets[from] | dav_3510.cast_targets[from];
    return (targets & DTYPE(to) || (to == from && dtype_is_real(to))) &&
           !cast_mode_rule(to, from, round, overflow);
}

static void check_count(const Conversion *how, int64_t count, const char *table) {
    int64_t bytes = (count * dtype_bits(how->to) + 7) / 8;
    memset(got, 0xA5, (size_t)bytes + 1 + GUARD_BYTES);
    conversion_run(how, got + 1, sources + 1, count);
    bool is_same = count % 2 == 0 && memcmp(got + 1, expected, (size_t)bytes) == 0;
    for (int64_t i = 0; i < count && !is_same; i++)
        CHECK(element_get(got + 1, how->to, i) == element_get(expected, how->to, i),
              "%s: %s %#llx to %s, rounding %d, overflow %d, gives %#llx for %#llx", table,
              dtype_name(how->from), (unsigned long long)element_get(sources + 1, how->from, i),
              dtype_name(how->to), how->round, how->overflow,
              (unsigned long long)element_get(got + 1, how->to, i),
              (unsigned long long)element_get(expected, how->to, i));
    for (int64_t i = count * dtype_bits(how->to) / 4; i < 2 * (bytes + GUARD_BYTES); i++)
        CHECK(element_get(got + 1, CV_INT4, i) == (i % 2 ? 0xA : 5), "it writes past the end");
}

static void check_cast(cv_dtype to, cv_dtype from, cv_round round, cv_overflow overflow) {
    static const char *const names[] = {"portable", "avx2", "avx512", "neon"};
    bool exists = is_on_a_chip(to, from, round, overflow);
    int64_t count = exists && dtype_bits(from) > 8 ? ALL : FEW;
    for (int64_t i = 0; i < count; i++)
        element_put(expected, to, i,
                    cast_value(to, from, element_get(sources + 1, from, i), round, overflow));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const Compute *table = compute_named(names[i]);
        if (!table) continue;
        Conversion how;
        table->plan_conversion(&how, to, from, round, overflow);
        CHECK(how.step_count || !exists, "%s to %s goes a value at a time", dtype_name(from),
              dtype_name(to));
        check_count(&how, count, names[i]);
        check_count(&how, between(0, 200), names[i]);
    }
}

int main(int argc, char **argv) {
    int rounds = argc > 1 && strcmp(argv[1], "dense") == 0 ? 100 : 1;
    for (cv_dtype from = 1; dtype_is_valid(from); from++) {
        for (int left = dtype_bits(from) > 16 ? rounds : 1; left; left--) {
            fill_sources(from);
            for (cv_dtype to = 1; dtype_is_valid(to); to++)
                for (cv_round round = 0; round <= CV_ROUND_HYBRID; round++)
                    for (cv_overflow overflow = 0; overflow <= CV_OVERFLOW_WRAP; overflow++)
                        check_cast(to, from, round, overflow);
        }
    }
    return 0;
}
