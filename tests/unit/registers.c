/* Each tuned register routine and logarithm against its portable twin, and the quick conversions of
 * both against convert_value, bit for bit. */
#include "tables.h"

#include "compute/portable/elements.h"

enum { ARENA = 4 * REGISTER_BYTES + BLOCK_BYTES, BATCH = 4096 };

static const RegisterRoutines *routines[2];
static _Alignas(64) uint8_t arenas[2][ARENA];

#define SAME() (memcmp(arenas[0], arenas[1], ARENA) == 0)

static uint64_t random_word(void) { return (uint64_t)random_bits() << 32 | random_bits(); }

static uint64_t sample(cv_dtype dtype, bool tame) {
    static const float edges[] = {
        0,         1,         1.5F,      65504,    0x1p-14F,        0x1p-24F,
        0x1p-126F, 0x1p-133F, 0x1p-149F, 1 / 0.0F, 0x1.fffffep127F, 0 / 0.0F};
    uint64_t bits = random_word();
    int64_t kind = tame ? 0 : between(0, 3);
    if (kind == 1) return bits;
    if (!dtype_is_real(dtype))
        return kind ? (uint64_t)between(-2, 66) : (1ULL << (dtype_bits(dtype) - 1)) - bits % 2;
    double value = kind ? edges[between(0, 11)] : random_bits() * 0x1p-29;
    value_from_double(dtype, bits & 1 ? value : -value, &bits);
    return kind == 3 ? bits + (uint64_t)between(-1, 1) : bits;
}

/* Gives where the registers start. */
static int64_t fill(cv_dtype dtype, bool tame) {
    int64_t skew = between(0, 1) * between(0, BLOCK_BYTES - 1);
    for (int64_t i = 0; i < 4 * REGISTER_BYTES / dtype_bytes(dtype); i++)
        element_put(arenas[0] + skew, dtype, i, sample(dtype, tame));
    memcpy(arenas[1], arenas[0], ARENA);
    return skew;
}

static uint8_t *reg(int t, int64_t skew, int64_t number) {
    return arenas[t] + skew + number * REGISTER_BYTES;
}

static void check_operation(RegisterRoutine *const twins[2], cv_dtype dtype, int op) {
    CHECK(!twins[0] == !twins[1], "op %d of %s", op, dtype_name(dtype));
    if (dtype_bits(dtype) < 8) dtype = CV_UINT8;
    for (int round = 0; round < 90 && twins[0]; round++) {
        int64_t skew = fill(dtype, round % 10 == 0);
        int64_t second = vector_op_sources((cv_vector_op)op) - 1;
        FOR_BOTH(t) twins[t](reg(t, skew, round % 3), reg(t, skew, 0), reg(t, skew, second));
        CHECK(SAME(), "op %d of %s, round %d", op, dtype_name(dtype), round);
    }
}

/* Every 16-bit value, or floats at even steps. */
static void check_sweep(RegisterRoutine *const twins[2], cv_dtype dtype, int op) {
    if (!twins[0] || !dtype_is_real(dtype) || vector_op_sources((cv_vector_op)op) != 1) return;
    for (uint64_t bits = 0; bits >> dtype_bits(dtype) == 0;) {
        for (int64_t i = 0; i < REGISTER_BYTES / dtype_bytes(dtype); i++) {
            FOR_BOTH(t) element_put(arenas[t], dtype, i, bits);
            bits += dtype == CV_FLOAT ? 8191 : 1;
        }
        FOR_BOTH(t) twins[t](arenas[t], arenas[t], arenas[t]);
        CHECK(SAME(), "op %d of %s below %#llx", op, dtype_name(dtype), (unsigned long long)bits);
    }
}

static void check_relations(cv_dtype dtype) {
    CHECK(!routines[0]->relate[dtype] == !routines[1]->relate[dtype], "%s", dtype_name(dtype));
    for (int round = 0; round < 120 && routines[0]->relate[dtype]; round++) {
        int64_t skew = fill(dtype, false);
        FOR_BOTH(t)
        routines[t]->relate[dtype](reg(t, skew, 2), reg(t, skew, 0), reg(t, skew, 1),
                                   (cv_relation)(round % (CV_NE + 1)));
        CHECK(SAME(), "%s, round %d", dtype_name(dtype), round);
    }
}

static void check_bytes(int round) {
    int64_t skew = fill(CV_UINT8, false);
    uint64_t bits[MASK_WORDS] = {random_word(), random_word(), random_word(), random_word()};
    uint64_t signs[2][MASK_WORDS];
    FOR_BOTH(t) {
        routines[t]->signs(signs[t], reg(t, skew, 0));
        routines[t]->blend(reg(t, skew, round % 3), bits, reg(t, skew, 0), reg(t, skew, 1));
        if (round % 2)
            routines[t]->copy(reg(t, skew, 3), reg(t, skew, 1));
        else
            routines[t]->fill(reg(t, skew, 3), bits[0]);
    }
    CHECK(SAME() && !memcmp(signs[0], signs[1], sizeof signs[0]), "round %d", round);
}

static void check_zeros(int round) {
    uint8_t bytes[ARENA] = {0};
    int64_t first = between(0, 70), count = between(70, 900);
    bytes[round % 2 ? between(0, 80) : first + count - between(-2, 70)] = 2;
    FOR_BOTH(t)
    CHECK(routines[t]->are_zeros(bytes + first, count) == !memchr(bytes + first, 2, (size_t)count),
          "round %d", round);
}

static void check_slots(int64_t narrow_bytes, int64_t ratio, int64_t slot) {
    int64_t skew = fill(CV_UINT64, false);
    int64_t wide_bytes = narrow_bytes * ratio;
    FOR_BOTH(t) {
        routines[t]->pick(reg(t, skew, 1), reg(t, skew, 0), narrow_bytes, wide_bytes, slot);
        routines[t]->spread(reg(t, skew, 2), reg(t, skew, 0), narrow_bytes, wide_bytes, slot);
    }
    CHECK(SAME(), "%d of %d bytes, slot %d", (int)narrow_bytes, (int)wide_bytes, (int)slot);
}

/* Runs a call of an entry of both tables, on the registers R(0) to R(3). */
#define R(number) reg(t, skew, number)
#define CHECK_TWINS(dtype, entry, ...)                                                             \
    do {                                                                                           \
        CHECK(!routines[0]->entry == !routines[1]->entry, #entry);                                 \
        int64_t skew = fill(dtype, false);                                                         \
        FOR_BOTH(t) if (routines[t]->entry) routines[t]->entry(__VA_ARGS__);                       \
        CHECK(SAME(), "%s of %s", #entry, dtype_name(dtype));                                      \
    } while (0)

static void check_indexed(int width) {
    uint16_t indices[128], taken[2][128] = {0};
    uint32_t ranges[2][2] = {0};
    for (int i = 0; i < 128; i++)
        indices[i] = (uint16_t)between(0, (2 * REGISTER_BYTES >> width) - 1);
    CHECK_TWINS(CV_UINT64, gather[width], R(2), R(0), indices);
    CHECK_TWINS(CV_UINT64, scatter[width], R(0), R(2), indices);
    for (int i = 0; i < REPEAT_BLOCKS; i++) indices[i] %= 2 * REPEAT_BLOCKS;
    CHECK_TWINS(CV_UINT64, gather_blocks, R(2), R(0), indices);
    uint8_t lanes[REGISTER_BYTES]; /* of any length in bits, or all short */
    int64_t most_bits = between(0, 1) ? 64 : between(1, 17), count = REGISTER_BYTES >> width;
    for (int64_t i = 0; i < count; i++) {
        uint64_t index = random_word() >> (64 - between(1, most_bits));
        memcpy(lanes + (i << width), &index, (size_t)1 << width);
    }
    if (width == 2 && between(0, 1)) count /= 2; /* for elements of 64 bits */
    FOR_BOTH(t) if (width) routines[t]->take_indices[width](taken[t], ranges[t], lanes, count);
    CHECK(!memcmp(taken[0], taken[1], sizeof taken[0]) &&
              !memcmp(ranges[0], ranges[1], sizeof ranges[0]),
          "indices of width %d", width);
}

static void check_squeeze(int width) {
    uint64_t bits[MASK_WORDS];
    uint64_t starts = UINT64_MAX / ((1U << (1 << width)) - 1);
    for (int i = 0; i < MASK_WORDS; i++)
        bits[i] = (between(0, 3) ? random_word() : (uint64_t)between(-1, 0)) & starts;
    CHECK(!routines[0]->squeeze[width] == !routines[1]->squeeze[width], "width %d", width);
    for (int dst = 0; dst < 2 && routines[0]->squeeze[width]; dst++) {
        int64_t skew = fill(CV_UINT8, false), kept[2];
        FOR_BOTH(t) kept[t] = routines[t]->squeeze[width](R(dst), R(0), bits);
        CHECK(SAME() && kept[0] == kept[1], "a squeeze of width %d", width);
    }
}

static void check_moves(int width) {
    for (int mode = 0; mode <= CV_LOAD_UNPACK4; mode++)
        CHECK_TWINS(CV_UINT8, loads[mode][width], R(2), R(0));
    for (int mode = 0; mode <= CV_STORE_PACK4; mode++)
        CHECK_TWINS(CV_UINT8, stores[mode][width], R(2), R(0));
    CHECK_TWINS(CV_UINT8, widen[width], R(2), R(0));
    CHECK_TWINS(CV_UINT8, weave[width], R(2), R(3), R(0), R(1));
    CHECK_TWINS(CV_UINT8, unweave[width], R(2), R(3), R(0), R(1));
    for (int dst = 0; dst < 3; dst++) CHECK_TWINS(CV_UINT8, permute[width], R(dst), R(0), R(1));
    CHECK_TWINS(CV_UINT32, carry, R(0), R(3), R(0), R(1), width % 2 ? UINT32_MAX : 0);
    CHECK_TWINS(CV_UINT32, broadcast_word, R(width % 2), R(0), R(0));
    uint64_t before = (uint64_t)between(0, BLOCK_BYTES - 1);
    uint64_t blocks = (uint64_t)between(2, REPEAT_BLOCKS);
    CHECK_TWINS(CV_UINT8, store_staged, R(3), R(2), before, R(0), blocks);
    check_squeeze(width);
    check_indexed(width);
}

/* Ordinary values with a few odd ones among them, or only zeros of either sign. */
static void check_fold(RegisterRoutine *const twins[2], cv_dtype dtype, int round) {
    int64_t skew = fill(dtype, true), lanes = REGISTER_BYTES / dtype_bytes(dtype);
    for (int64_t i = round % 5 ? between(0, 2) : 8 * lanes; i > 0; i--)
        element_put(arenas[0] + skew, dtype, between(0, lanes - 1),
                    round % 5 ? sample(dtype, false)
                              : random_word() & 1ULL << (dtype_bits(dtype) - 1));
    memcpy(arenas[1], arenas[0], ARENA);
    FOR_BOTH(t) twins[t](R(round % 2), R(0), R(0));
    CHECK(SAME(), "a reduction of %s, round %d", dtype_name(dtype), round);
}

static void check_by_type(cv_dtype dtype) {
    for (int i = 0; i < 9; i++) {
        RegisterRoutine *twins[2];
        FOR_BOTH(t) twins[t] = routines[t]->reduce[dtype][i / 3][i % 3];
        CHECK(!twins[0] == !twins[1], "reduction %d of %s", i, dtype_name(dtype));
        for (int round = 0; round < 200 && twins[0]; round++) check_fold(twins, dtype, round);
    }
    for (int round = 0; round < 20 && dtype_bits(dtype) >= 8; round++) {
        CHECK_TWINS(dtype, high_product[dtype], R(2), R(0), R(1));
        CHECK_TWINS(dtype, number[dtype], R(0), round % 2);
    }
}

/* Gives two registers of 64-bit lanes values of at most so many bits. */
static void shorten(uint8_t *lanes, int bits) {
    for (int64_t i = 0; i < 2 * REGISTER_BYTES / 8; i++)
        element_put(lanes, CV_UINT64, i, sample(CV_INT32, false) & ((1ULL << bits) - 1));
}

/* The loops of shifts and quotients are in 32 bits, or in reals. */
static void check_against_whole_op(cv_dtype dtype, cv_vector_op op) {
    RegisterRoutine *routine = routines[1]->arithmetic[dtype][op];
    for (int round = 0; round < 300 && routine && dtype_is_integer(dtype); round++) {
        int64_t skew = fill(dtype, false);
        if (dtype_bits(dtype) == 64 && round % 2)
            shorten(reg(1, skew, 0), round % 4 == 1 ? 31 : 32);
        routine(reg(1, skew, 2), reg(1, skew, 0), reg(1, skew, 1));
        for (int64_t i = 0; i < REGISTER_BYTES / dtype_bytes(dtype); i++) {
            int64_t x[3];
            for (int k = 0; k < 3; k++)
                x[k] = value_to_int(dtype, element_get(reg(1, skew, k), dtype, i));
            CHECK(x[2] == value_to_int(dtype, whole_op(op, dtype, x[0], x[1], 0)),
                  "op %d of %s on %lld and %lld", (int)op, dtype_name(dtype), (long long)x[0],
                  (long long)x[1]);
        }
    }
}

/* A narrow value lies in the low end of its lane of 32 bits. */
static void check_cast_shortcut(cv_dtype to, cv_dtype from) {
    for (int round = 0; round < 90 && routines[1]->casts[to][from]; round++) {
        int64_t skew = fill(from, false);
        routines[1]->casts[to][from](reg(1, skew, 1), reg(1, skew, 0), reg(1, skew, 0));
        for (int64_t i = 0; i < 64; i++) {
            uint64_t bits = element_get(reg(0, skew, 0), from, i * 4 / dtype_bytes(from));
            CHECK(element_get(reg(1, skew, 1), CV_UINT32, i) ==
                      convert_value(to, from, bits, CV_ROUND_EVEN),
                  "%#llx from %s to %s", (unsigned long long)bits, dtype_name(from),
                  dtype_name(to));
        }
    }
}

static void check_logarithm_in_memory(void) {
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (int i = 0; i < REPEAT_BYTES / 4; i++, bits += 8191)
            FOR_BOTH(t) element_put(arenas[t], CV_FLOAT, i, bits);
        FOR_BOTH(t) {
            Stream all = {arenas[t], BLOCK_BYTES, REPEAT_BYTES};
            tables[t]->lanewise[CV_FLOAT][CV_LN](&all, &all, &all, 1);
        }
        CHECK(SAME(), "below %#llx", (unsigned long long)bits);
    }
}

/* Any top bits, then zeros, and a step to either side: every tie and boundary has that form. */
static uint32_t near_tie(int64_t number) {
    int64_t zeros = number / 3 < 1 << 14 ? 18 : between(0, 23);
    uint32_t top = zeros == 18 ? (uint32_t)(number / 3) : random_bits();
    return (top << zeros) + (uint32_t)(number % 3) - 1;
}

static void check_conversion(cv_dtype to, cv_dtype from, cv_round round) {
    static uint32_t words[BATCH], results[BATCH];
    for (int64_t first = 0; first < 48 * BATCH; first += BATCH) {
        int64_t count = first < 12 * BATCH ? BATCH : BATCH - between(0, 7);
        for (int64_t i = 0; i < count; i++) words[i] = near_tie(first + i);
        if (first >= 12 * BATCH) words[0] = 0x3EFFFFFF; /* the float below a half */
        FOR_BOTH(t) {
            tables[t]->convert(results, to, words, from, count, round);
            for (int64_t i = 0; i < count; i++)
                CHECK(element_get(results, to, i) == convert_value(to, from, words[i], round),
                      "%s: %#x from %s to %s in mode %d", tables[t]->name, words[i],
                      dtype_name(from), dtype_name(to), (int)round);
        }
    }
}

/* Every value of a source of 8 or 16 bits. */
static void check_narrow_source(cv_dtype to, cv_dtype from, cv_round round) {
    static uint16_t values[1 << 16];
    static uint64_t results[1 << 16];
    int64_t count = 1LL << dtype_bits(from);
    for (int64_t i = 0; i < count; i++) element_put(values, from, i, (uint64_t)i);
    tables[1]->convert(results, to, values, from, count, round);
    for (int64_t i = 0; i < count; i++)
        CHECK(element_get(results, to, i) == convert_value(to, from, (uint64_t)i, round),
              "%#llx from %s to %s in mode %d", (unsigned long long)i, dtype_name(from),
              dtype_name(to), (int)round);
}

static void check_conversions(cv_round round) {
    static const cv_dtype targets[] = {CV_FLOAT, CV_INT32, CV_INT16, CV_UINT16, CV_INT8,
                                       CV_UINT8, CV_HIF8,  CV_HALF,  CV_BF16};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        check_conversion(targets[i], CV_FLOAT, round);
        check_conversion(targets[i], CV_INT32, round);
        for (cv_dtype from = 1; dtype_is_valid(from); from++)
            if (dtype_bits(from) == 8 || dtype_bits(from) == 16)
                check_narrow_source(targets[i], from, round);
    }
}

static void check_table(void) {
    FOR_BOTH(t) routines[t] = &tables[t]->registers;
    check_conversion(CV_E4M3, CV_FLOAT, CV_ROUND_EVEN);
    check_conversion(CV_E5M2, CV_FLOAT, CV_ROUND_EVEN);
    for (cv_round round = CV_ROUND_EVEN; round <= CV_ROUND_TRUNC; round++) check_conversions(round);
    if (tables[0] == tables[1]) return;
    for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++) {
        check_relations(dtype);
        check_by_type(dtype);
        check_against_whole_op(dtype, CV_DIV);
        check_against_whole_op(dtype, CV_SHIFT_LEFT);
        check_against_whole_op(dtype, CV_SHIFT_RIGHT);
        for (cv_dtype from = 1; dtype_is_valid(from); from++) check_cast_shortcut(dtype, from);
        for (int op = 0; op < VECTOR_OP_COUNT; op++) {
            RegisterRoutine *twins[2][2];
            FOR_BOTH(t) {
                twins[0][t] = routines[t]->arithmetic[dtype][op];
                twins[1][t] = routines[t]->flushing[dtype][op];
            }
            for (int form = 0; form < 2; form++) {
                check_operation(twins[form], dtype, op);
                check_sweep(twins[form], dtype, op);
            }
        }
    }
    for (int round = 0; round < 600; round++)
        check_bytes(round), check_zeros(round), check_moves(round % LANE_WIDTHS);
    for (int64_t bytes = 1; bytes <= 4; bytes *= 2)
        for (int64_t ratio = 2; ratio <= (bytes == 1 ? 4 : 2); ratio *= 2)
            for (int64_t slot = 0; slot < ratio; slot++) check_slots(bytes, ratio, slot);
    check_logarithm_in_memory();
}

int main(int argc, char **argv) { return for_each_table(argc, argv, check_table); }
