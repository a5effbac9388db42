/* The loops over arrays of each table, against what they stand for, one element at a time. */
#include "unit.h"

#include "compute/compute.h"
#include "numeric/real.h"

#include <math.h>

enum { BYTES = 8192, ROUNDS = 300 };

static const ArrayRoutines *arrays;
static uint8_t storage[4][BYTES + 1];
static uint8_t *const a = storage[0] + 1, *const b = storage[1] + 1;
static uint8_t *const got = storage[2] + 1, *const expected = storage[3] + 1;

#define CHECK_SAME(bytes) CHECK(memcmp(got, expected, (size_t)(bytes)) == 0, "round %d", round)

static cv_dtype lanes_of(int64_t bytes) {
    return bytes == 1 ? CV_UINT8 : bytes == 2 ? CV_UINT16 : CV_UINT32;
}

/* Few enough kinds that equal values, zeros of both signs and NaNs meet. */
static void fill(uint8_t *to, cv_dtype dtype) {
    static const double edges[] = {0, -0.0, 1, -1, 0.05, INFINITY, -INFINITY, NAN, -NAN};
    for (int64_t i = 0; i < BYTES / dtype_bytes(dtype); i++) {
        uint64_t bits = random_bits() % 3 ? random_bits() : (uint64_t)between(-2, 2);
        if (dtype_is_real(dtype) && random_bits() % 4)
            value_from_double(
                dtype, random_bits() % 3 ? (double)between(-900, 900) / 99 : edges[between(0, 8)],
                &bits);
        element_put(to, dtype, i, bits);
    }
}

static void begin(cv_dtype dtype) {
    fill(a, dtype), fill(b, dtype);
    memset(got, 0x5A, BYTES), memset(expected, 0x5A, BYTES);
}

static double value_at(const uint8_t *array, cv_dtype dtype, int64_t index) {
    return value_to_double(dtype, element_get(array, dtype, index));
}

static bool bit_at(const uint8_t *bits, int64_t index) { return bits[index / 8] >> index % 8 & 1; }

static void check_compare_and_select(int round) {
    cv_dtype dtype = (cv_dtype[]){CV_HALF, CV_FLOAT, CV_INT16, CV_INT32}[round % 4];
    cv_relation relation = (cv_relation)(round / 4 % 6);
    int64_t lanes = REPEAT_BYTES / dtype_bytes(dtype), repeats = between(1, 20);
    TwoSources from = {a, b, round % 5 ? REPEAT_BYTES : 0, repeats};
    begin(dtype);
    arrays->compare(got, &from, dtype, relation);
    memset(expected, 0, (size_t)(repeats * lanes / 8));
    for (int64_t i = 0; i < repeats * lanes; i++) {
        double x = value_at(a, dtype, i), y = value_at(b, dtype, round % 5 ? i : i % lanes);
        bool holds[] = {x<y, x <= y, x> y, x >= y, x == y, x < y || x > y};
        expected[i / 8] |= holds[relation] << i % 8;
    }
    CHECK_SAME(BYTES);
    const uint8_t *bits = a + BYTES - 512;
    arrays->select(got, &from, bits, round % 3 ? lanes / 8 : 0, dtype_bytes(dtype));
    for (int64_t i = 0; i < repeats * lanes; i++)
        element_put(expected, dtype, i,
                    bit_at(bits, round % 3 ? i : i % lanes)
                        ? element_get(a, dtype, i)
                        : element_get(b, dtype, round % 5 ? i : i % lanes));
    CHECK_SAME(BYTES);
}

static void check_blocks(int round) {
    int64_t size = 1 << round % 4, count = between(0, 40), pitch = between(0, 3) * BLOCK_BYTES;
    uint32_t bits = random_bits();
    begin(CV_UINT32);
    arrays->blend_blocks(got, pitch, a, BLOCK_BYTES, count, bits, size);
    for (int64_t i = 0; i < count * BLOCK_BYTES; i++)
        if (bits >> i % BLOCK_BYTES / size & 1)
            expected[i / BLOCK_BYTES * pitch + i % BLOCK_BYTES] = a[i];
    CHECK_SAME(BYTES);
    size = round % 2 ? 2 : 4;
    arrays->broadcast(got, pitch, b, count, size);
    for (int64_t i = 0; i < count * BLOCK_BYTES; i++)
        expected[i / BLOCK_BYTES * pitch + i % BLOCK_BYTES] = b[i / BLOCK_BYTES * size + i % size];
    CHECK_SAME(BYTES);
    arrays->fill(got, round * 3L, element_get(a, CV_UINT64, 0));
    for (int i = 0; i < round * 3; i++) expected[i] = a[i % 8];
    CHECK_SAME(BYTES);
    arrays->transpose32(got, a);
    for (int64_t i = 0; i < 128; i++) memcpy(expected + 4 * (i % 8 * 16 + i / 8), a + 4 * i, 4);
    CHECK_SAME(BYTES);
}

static void check_packing(int round) {
    int64_t size = 1 << round % 3, period = round % 2 ? 2 : 4, count = between(0, 400), kept = 0;
    begin(CV_UINT32);
    arrays->take_every(got, a, count, period, size);
    for (int64_t i = 0; i < count; i++)
        memcpy(expected + i * size, a + i * period * size, (size_t)size);
    CHECK_SAME(count * size);
    for (int64_t i = 0; i < count; i++) {
        if (i % 8 == 0) CHECK(arrays->count_bits(b, i / 8) == kept, "round %d", round);
        if (bit_at(b, i)) memcpy(expected + kept++ * size, a + i * size, (size_t)size);
    }
    CHECK(arrays->compress(got, a, b, count, size) == kept, "round %d", round);
    CHECK_SAME(kept * size);
}

static void check_offsets(int round) {
    int64_t size = round % 2 ? 2 : 4, count = between(1, 500);
    OffsetRange range = {UINT32_MAX, 0, 0};
    begin(CV_UINT32);
    for (int64_t i = 0; i < count; i++) {
        uint32_t offset = (uint32_t)element_get(b, CV_UINT32, i);
        if (offset < range.lowest) range.lowest = offset;
        if (offset > range.highest) range.highest = offset;
        range.differing |= offset ^ (uint32_t)element_get(b, CV_UINT32, 0);
    }
    OffsetRange found = arrays->offset_range(b, count);
    CHECK(memcmp(&found, &range, sizeof range) == 0, "round %d", round);
    for (int64_t i = 0; i < count; i++)
        element_put(b, CV_UINT32, i, (uint64_t)(between(0, 300) * size));
    (round % 4 < 2 ? arrays->gather : arrays->scatter)(got, a, b, count, size);
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = (int64_t)element_get(b, CV_UINT32, i);
        memcpy(expected + (round % 4 < 2 ? i * size : offset),
               a + (round % 4 < 2 ? offset : i * size), (size_t)size);
    }
    CHECK_SAME(BYTES);
}

static void check_extremes(int round) {
    int64_t lanes = round % 2 ? 64 : 128;
    int32_t ranks[128], found[8];
    float extremes[8];
    begin(CV_FLOAT);
    for (int i = 0; i < 128; i++) ranks[i] = random_bits() % 3 ? i : INT32_MAX;
    for (int64_t i = 0; i < 8; i++)
        extremes[i] = (float)value_at(a, CV_FLOAT, i * lanes + between(0, 9));
    arrays->find_extremes(found, a, extremes, ranks, lanes, 8);
    for (int64_t i = 0; i < 8; i++) {
        int32_t lowest = INT32_MAX;
        for (int64_t lane = lanes; lane--;) {
            double x = value_at(a, CV_FLOAT, i * lanes + lane);
            if ((x == extremes[i] || isnan(x)) && ranks[lane] < lowest) lowest = ranks[lane];
        }
        CHECK(found[i] == lowest, "round %d", round);
    }
}

static void check_ramps(int round) {
    cv_dtype dtype = round % 2 ? CV_HALF : CV_FLOAT, whole = lanes_of(dtype_bytes(dtype));
    begin(dtype);
    uint32_t start = random_bits(), stride = random_bits();
    arrays->ramp_integers(got, start, stride, 192, dtype_bytes(whole));
    for (uint32_t i = 0; i < 192; i++) element_put(expected, whole, i, start + i * stride);
    CHECK_SAME(BYTES);
    double first = value_at(a, dtype, 0), step = value_at(b, dtype, 0);
    int64_t index = round % 3 ? between(0, 999) : random_bits();
    arrays->ramp_reals(got, first, step, index, 192, dtype == CV_HALF);
    for (int64_t i = 0; i < 192; i++) {
        double term = first + (double)(index + i) * step;
        uint64_t bits, made = element_get(got, CV_FLOAT, i);
        value_from_double(dtype, isnan(term) ? bits_float(CANONICAL_NAN) : term, &bits);
        CHECK(bits == (dtype == CV_HALF ? float_to_half(bits_float((uint32_t)made)) : made),
              "round %d", round);
    }
}

static void check_maths(int round) {
    float floats[128];
    begin(CV_FLOAT);
    memcpy(floats, b, sizeof floats);
    arrays->dequantise(got, a, floats, 128);
    for (int i = 0; i < 128; i++)
        element_put(expected, CV_FLOAT, i,
                    float_bits(canonical((float)value_at(a, CV_INT32, i) * floats[i])));
    CHECK_SAME(BYTES);
    for (int i = 0; i < 128; i++) {
        float x = floats[i], square = x * x, power = real_exp(2 * fabsf(x));
        float y = square < 0.01F ? x + x * square * (-1.0F / 3 + square * (2.0F / 15))
                                 : copysignf(1 - 2 / (power + 1), x);
        double exact = tanh((double)x);
        CHECK(isnan(x) || fabs(y - exact) <= 2e-6 * fabs(exact), "tanh %a", x);
        element_put(got, CV_FLOAT, i, float_bits(power));
        element_put(expected, CV_FLOAT, i, float_bits(canonical(y)));
    }
    arrays->finish_tanh(got, b, got, 128);
    CHECK_SAME(BYTES);
}

static bool goes_before(double x, double y) { return !isnan(y) && (isnan(x) || x > y); }

static void check_sorting(int round) {
    cv_dtype dtype = round % 2 ? CV_HALF : CV_FLOAT;
    begin(dtype);
    arrays->sort_pairs(got, a, b, dtype);
    for (int64_t i = 0; i < SORTED_PAIRS; i++) {
        uint8_t *at = expected + i * PAIR_BYTES;
        for (; at > expected &&
               goes_before(value_at(a, dtype, i), value_at(at - PAIR_BYTES, dtype, 0));
             at -= PAIR_BYTES)
            memcpy(at, at - PAIR_BYTES, PAIR_BYTES);
        element_put(at, CV_UINT64, 0,
                    element_get(a, dtype, i) | element_get(b, CV_UINT32, i) << 32);
    }
    CHECK_SAME(BYTES);
    int64_t keys[100];
    CHECK(arrays->pair_keys(keys, got, SORTED_PAIRS, 7, dtype), "round %d", round);
    CHECK(!arrays->pair_keys(keys, a, 100, 7, dtype), "round %d", round);
    for (int64_t i = 1; i < 100; i++) {
        const uint8_t *pair = a + i * PAIR_BYTES;
        bool rises = goes_before(value_at(pair, dtype, 0), value_at(pair - PAIR_BYTES, dtype, 0));
        CHECK((keys[i] > keys[i - 1]) == rises && ~(uint32_t)keys[i] == 7 + i, "round %d", round);
    }
}

int main(void) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    static void (*const checks[])(int) = {
        check_compare_and_select, check_blocks, check_packing, check_offsets,
        check_extremes,           check_ramps,  check_maths,   check_sorting};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!compute_named(names[i])) continue;
        fprintf(stderr, "%s\n", names[i]);
        arrays = &compute_named(names[i])->arrays;
        for (size_t check = 0; check < sizeof checks / sizeof *checks; check++)
            for (int round = 0; round < ROUNDS; round++) checks[check](round);
    }
    return 0;
}
