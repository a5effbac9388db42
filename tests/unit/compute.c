/* Each tuned routine against its portable twin, bit for bit, and the additivity of the digest.
 *
 * Both tables work on their own copy of one arena, and the whole copies must then be equal.
 */
#include "tables.h"

#include "base/math.h"
#include "numeric/real.h"

enum { PART = 32 << 10, ARENA = 4 * PART, SMALL = 4096 };

static _Alignas(64) uint8_t arenas[2][ARENA];
static _Alignas(64) uint8_t scratch[MATMUL_SCRATCH_BYTES + SMALL];

#define SAME(bytes) (memcmp(arenas[0], arenas[1], bytes) == 0)

/* A tame value keeps a long sum finite. */
static uint64_t sample(cv_dtype dtype, bool tame) {
    static const float edges[] = {0, 1, 65504, 65520, 0x1p-24F, 0x1p-149F, 88.7F, 103.9F, 1 / 0.0F};
    uint64_t noise = (uint64_t)random_bits() << 32 | random_bits();
    int64_t kind = tame ? 0 : between(0, 4);
    if (tame && (DTYPE(dtype) & FP8_DTYPES)) /* finite in all three formats */
        return (noise & 0xBF) == 0x80 ? 0 : noise & 0xBF;
    if (!dtype_is_real(dtype) || kind == 1) return noise;
    if (kind == 2) return noise << (dtype_bits(dtype) / 2 - between(1, 4)); /* often a tie */
    if (kind == 3 && !between(0, 5)) return noise | UINT64_C(0x7F80) << (dtype_bits(dtype) - 16);
    double value = kind == 3 ? edges[between(0, 8)] : random_bits() * 0x1p-29;
    value_from_double(dtype, noise & 1 ? value : -value, &noise);
    return noise;
}

static void fill(int64_t at, int64_t bytes, cv_dtype dtype, bool tame) {
    for (int64_t i = 0; i < bytes * 8 / dtype_bits(dtype); i++)
        element_put(arenas[0] + at, dtype, i, sample(dtype, tame));
    memcpy(arenas[1] + at, arenas[0] + at, (size_t)bytes);
}

/* Operands may overlap in any way, because a repeat reads all of them before it writes. */
static void check_lanewise(cv_dtype dtype, int op) {
    CHECK(!tables[0]->lanewise[dtype][op] == !tables[1]->lanewise[dtype][op], "op %d", op);
    for (int round = 0; round < 60 && tables[0]->lanewise[dtype][op]; round++) {
        fill(0, SMALL, dtype, false);
        int64_t repeats = between(0, 3);
        Stream streams[3];
        int64_t starts[3];
        for (int i = 0; i < 3; i++) {
            starts[i] = between(0, 40) * BLOCK_BYTES + (round % 4 ? 0 : between(0, 31));
            streams[i].block_pitch_bytes = (round % 2 ? 1 : between(0, 3)) * BLOCK_BYTES;
            streams[i].repeat_pitch_bytes = (round % 3 ? 8 : between(0, 24)) * BLOCK_BYTES;
        }
        if ((op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT) && round < 40)
            FOR_BOTH(t) element_put(arenas[t] + starts[2], dtype, 0, (uint64_t)round);
        FOR_BOTH(t) {
            for (int i = 0; i < 3; i++) streams[i].at = arenas[t] + starts[i];
            LanewiseRoutine *dense =
                dtype == CV_FLOAT && round % 4 == 1 ? tables[t]->dense_floats[op] : NULL;
            (dense ? dense : tables[t]->lanewise[dtype][op])(&streams[0], &streams[1], &streams[2],
                                                             repeats);
        }
        CHECK(SAME(SMALL), "op %d of %s, round %d", op, dtype_name(dtype), round);
    }
}

static void check_densely(cv_vector_op op) {
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (int i = 0; i < PART / 4; i++, bits += 2039) element_put(arenas[0], CV_FLOAT, i, bits);
        memcpy(arenas[1], arenas[0], PART);
        FOR_BOTH(t) {
            Stream all = {arenas[t], BLOCK_BYTES, REPEAT_BYTES};
            tables[t]->lanewise[CV_FLOAT][op](&all, &all, &all, PART / REPEAT_BYTES);
        }
        CHECK(SAME(PART), "op %d below %#llx", op, (unsigned long long)bits);
    }
}

/* Every half, beside others that change from lane to lane. */
static void check_every_half(cv_vector_op op) {
    for (uint64_t bits = 0; bits <= UINT16_MAX && tables[0]->lanewise[CV_HALF][op];) {
        for (int i = 0; i < PART / 2; i++, bits++) {
            element_put(arenas[0], CV_HALF, i, bits);
            element_put(arenas[0] + PART, CV_HALF, i, random_bits());
        }
        memcpy(arenas[1], arenas[0], 2 * PART);
        FOR_BOTH(t) {
            Stream a = {arenas[t], BLOCK_BYTES, REPEAT_BYTES}, b = a;
            b.at += PART;
            tables[t]->lanewise[CV_HALF][op](&b, &a, &b, PART / REPEAT_BYTES);
        }
        CHECK(SAME(2 * PART), "op %d below %#llx", op, (unsigned long long)bits);
    }
}

static void check_convert(cv_dtype to, cv_dtype from) {
    for (int round = 0; round < 60; round++) {
        int64_t count = between(0, 200);
        fill(0, SMALL / 2, from, false);
        FOR_BOTH(t)
        tables[t]->convert(arenas[t] + SMALL / 2 + round % 7, to, arenas[t], from, count,
                           (cv_round)(round % (CV_ROUND_ODD + 1)));
        CHECK(SAME(SMALL), "%s to %s, round %d", dtype_name(from), dtype_name(to), round);
    }
}

static void check_across(int round) {
    int64_t count = between(0, 200);
    int64_t skew = between(0, 31);
    bool as_half = round % 2;
    fill(0, SMALL, CV_FLOAT, false);
    FOR_BOTH(t) {
        tables[t]->transpose16(arenas[t] + 3072 + skew, arenas[t] + count);
        tables[t]->transpose8(arenas[t] + SMALL + skew, arenas[t] + count);
        tables[t]->copy_blocks(arenas[t] + SMALL + 1024 + skew, round % 3 * BLOCK_BYTES,
                               arenas[t] + count, round % 4 * BLOCK_BYTES, round % 23);
        tables[t]->copy_run(arenas[t] + SMALL + 3072 + skew, arenas[t] + count, round,
                            (uintptr_t)-round);
    }
    CHECK(SAME(2 * SMALL), "a transposition or a copy, round %d", round);
    NzBand band = {between(0, 9), between(0, 400), between(1, 3) * BLOCK_BYTES,
                   between(0, 10) * BLOCK_BYTES};
    FOR_BOTH(t) tables[t]->copy_band(arenas[t] + SMALL + skew, arenas[t] + count, &band);
    CHECK(SAME(2 * SMALL), "copy_band, round %d", round);
    FOR_BOTH(t) {
        float *values = (void *)arenas[t];
        for (int i = 0; i < 400 && as_half; i++)
            values[i] = half_to_float(float_to_half(values[i]));
        tables[t]->fold_pairs(values, values, count, (cv_reduce_op)(round % 3), as_half);
    }
    CHECK(SAME(SMALL), "fold_pairs, round %d", round);
}

/* Codes take any type of their width for b and often scales, and floats are often hf32. */
static void vary_operands(Matmul *job, int round, bool tame) {
    if (job->dtype == CV_FLOAT && round % 4 == 3) {
        job->hf32_fraction_bits = (int)between(10, 11);
        job->hf32 = (cv_hf32)between(CV_HF32_EVEN, CV_HF32_AWAY);
    }
    if (!(DTYPE(job->dtype) & CODED_DTYPES)) return;
    Dtypes peers = DTYPE(job->dtype) & FP8_DTYPES ? FP8_DTYPES : FP4_DTYPES;
    do job->b_dtype = (cv_dtype)between(1, DTYPE_COUNT - 1);
    while (!(DTYPE(job->b_dtype) & peers));
    if (round % 4 != 3) return;
    static uint8_t scales[1024];
    for (size_t i = 0; i < sizeof scales; i++)
        scales[i] = (uint8_t)(tame ? between(120, 134) : between(0, 255));
    job->k = between(1, 2) * MX_PAIR_ELEMENTS;
    job->a_scales = scales;
    job->b_scales = scales + sizeof scales / 2;
    job->a_scale_pitch_bytes = BLOCK_BYTES;
}

static void check_matmul(cv_dtype dtype, bool tame) {
    cv_dtype sum = dtype == CV_INT8 ? CV_INT32 : CV_FLOAT;
    fill(0, 2 * PART, dtype, tame);
    for (int round = 0; round < 60; round++) {
        if (round % 6 == 0) fill(2 * PART, PART + 1024, sum, tame);
        Matmul job = {.dtype = dtype, .accumulate = round % 3 == 1, .scratch = scratch};
        job.m = round % 5 ? between(2, 80) : 1;
        job.n = between(1, 80);
        job.k = between(1, tame ? 80 : 6);
        vary_operands(&job, round, tame);
        Prefetches nowhere = {{{random_bits(), 200, 50, -4096}}, .pending = 1};
        job.wanted = round % 2 ? &nowhere : NULL;
        int64_t blocks = ceil_div(job.k, block_elements(dtype_bits(dtype)));
        job.a_row_pitch_bytes = (blocks + between(0, 1)) * FRACTAL_BYTES;
        job.a_k_pitch_bytes = job.m == 1 ? BLOCK_BYTES : FRACTAL_BYTES;
        FOR_BOTH(t) {
            job.a = arenas[t];
            job.b = arenas[t] + PART;
            job.c = arenas[t] + 2 * PART;
            job.bias = round % 3 == 2 ? arenas[t] + 3 * PART : NULL;
            tables[t]->matmul(&job);
        }
        CHECK(SAME(ARENA), "%s, %d x %d x %d", dtype_name(dtype), (int)job.m, (int)job.n,
              (int)job.k);
    }
}

/* The largest operands, with n of two panels, must stay within the scratch. */
static void check_deepest_matmul(void) {
    enum { SIDE = 32, DEPTH = 4096, OPERAND = SIDE * DEPTH / 2 };
    fill(0, OPERAND, CV_E2M1, true);
    FOR_BOTH(t) {
        tables[t]->matmul(&(Matmul){CV_E2M1, SIDE, SIDE, DEPTH, arenas[t], OPERAND / 2,
                                    FRACTAL_BYTES, arenas[t], arenas[t] + OPERAND,
                                    .scratch = scratch, .b_dtype = CV_E1M2});
    }
    CHECK(SAME(ARENA), "the products differ");
    for (size_t i = MATMUL_SCRATCH_BYTES; i < sizeof scratch; i++)
        CHECK(!scratch[i], "byte %zu", i);
}

static void check_digest(int round) {
    fill(0, 512, CV_UINT8, false);
    int64_t length = between(1, 500);
    int64_t cut = between(0, length);
    int64_t position = between(0, 1 << 30) << between(0, 16) | between(0, 3);
    uint64_t whole = tables[0]->digest(arenas[0], length, position);
    FOR_BOTH(t) {
        uint64_t left = tables[t]->digest(arenas[t], cut, position);
        uint64_t right = tables[t]->digest(arenas[t] + cut, length - cut, position + cut);
        CHECK(left + right == whole, "%s, round %d", tables[t]->name, round);
        uint8_t *copy = arenas[t] + SMALL + cut;
        CHECK(tables[t]->copy_digest(copy, arenas[t], length, random_bits()) ==
                      tables[0]->digest(arenas[t], length, (intptr_t)copy) &&
                  memcmp(copy, arenas[t], (size_t)length) == 0,
              "%s, round %d", tables[t]->name, round);
        arenas[t][between(0, length - 1)] ^= 1 << between(0, 7);
        CHECK(tables[t]->digest(arenas[t], length, position) != whole, "round %d", round);
    }
}

static void check_table(void) {
    for (int round = 0; round < 5000; round++) check_digest(round);
    if (tables[0] == tables[1]) return;
    memset(arenas, 0, sizeof arenas);
    for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++) {
        for (int op = 0; op < VECTOR_OP_COUNT; op++) check_lanewise(dtype, op);
        for (cv_dtype from = 1; dtype_is_valid(from); from++) check_convert(dtype, from);
        if (!(DTYPE(dtype) & (REAL_DTYPES | CODED_DTYPES | DTYPE(CV_INT8)))) continue;
        check_matmul(dtype, true);
        check_matmul(dtype, false);
    }
    for (int round = 0; round < 600; round++) check_across(round);
    check_deepest_matmul();
    for (int op = 0; op < VECTOR_OP_COUNT; op++) check_every_half(op);
    check_densely(CV_EXP);
    check_densely(CV_LN);
    check_densely(CV_RECIPROCAL);
    check_densely(CV_RSQRT);
}

int main(int argc, char **argv) { return for_each_table(argc, argv, check_table); }
