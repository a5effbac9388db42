/* portable/registers.c, sixteen lanes at a time. The logarithms, the rarer sums and the gathers are
 * AVX2's. */
#include "compute/avx512/vectors.h"
#include "compute/portable/loops.h"

enum { VECTORS = REGISTER_BYTES / VECTOR_BYTES };
#define EACH_VECTOR UNROLLED for (int64_t i = 0; i < VECTORS; i++)

INLINE Floats load_vector(const uint8_t *lanes, int64_t i) {
    return _mm512_loadu_ps(lanes + i * VECTOR_BYTES);
}

INLINE void store_vector(uint8_t *lanes, int64_t i, Floats x) {
    _mm512_storeu_ps(lanes + i * VECTOR_BYTES, x);
}

INLINE __m256i narrowed(Floats x) { return _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
INLINE Floats size_of(Floats x) { return (Floats)((Words)x & INT32_MAX); }

/* ---- Arithmetic ---- */

/* A product of halves is exact in float, so their sum is rounded to odd there. */
INLINE Floats fused_in(cv_dtype dtype, Floats a, Floats b, Floats c) {
    if (dtype == CV_FLOAT) return fused(a, b, c);
    Floats p = a * b;
    Floats sum = p + c;
    Floats part = sum - p;
    Floats lost = (p - (sum - part)) + (c - part);
    Words inward = ((Words)sum ^ (Words)lost) >> 31;
    return choose(less(splat(0), size_of(lost)), (Floats)(((Words)sum - inward) | 1), sum);
}

INLINE Floats flushed(Floats x, cv_dtype dtype) {
    return choose(less(size_of(x), splat(smallest_normal(dtype))), (Floats)((Words)x & 0x80000000),
                  x);
}

INLINE Floats any_op(cv_vector_op op, cv_dtype dtype, Floats a, Floats b, Floats dst) {
    switch (op) {
    case CV_MUL_ADD_DST: return fused_in(dtype, a, b, dst);
    case CV_MUL_DST_ADD: return fused_in(dtype, a, dst, b);
    case CV_LEAKY_RELU:
        return choose(less((Floats)(((Words)a & 0x80000000) | float_bits(1)), splat(0)), a * b, a);
    case CV_SQRT: return _mm512_sqrt_ps(a);
    case CV_ABS: return size_of(a);
    case CV_ABS_SUB: return size_of(a - b);
    default: return plain_op(op, a, b);
    }
}

/* An exponential cannot tell a subnormal source from zero. */
INLINE Floats register_op(cv_vector_op op, cv_dtype dtype, bool flushes, Floats a, Floats b,
                          Floats dst) {
    if (flushes && op != CV_EXP && op != CV_EXP_SUB) a = flushed(a, dtype), b = flushed(b, dtype);
    Floats x = canonical_lanes(any_op(op, dtype, a, b, dst));
    if (!flushes) return x;
    return flushed(dtype == CV_HALF ? from_halves16(narrowed(x)) : x, dtype);
}

/* Of the two halves of a vector of halves, or the even and the odd lanes of one of bf16. */
INLINE Floats widened(const uint8_t *lanes, int64_t i, cv_dtype dtype, int side) {
    if (dtype == CV_HALF) return from_halves16(load_block(lanes + (2 * i + side) * BLOCK_BYTES));
    Words words = (Words)load_vector(lanes, i);
    return (Floats)(side ? words & 0xFFFF0000 : words << 16);
}

INLINE Floats joined(Floats first, Floats second, cv_dtype dtype) {
    if (dtype == CV_HALF)
        return (Floats)_mm512_inserti64x4(_mm512_castsi256_si512(narrowed(first)), narrowed(second),
                                          1);
    return (Floats)(round_to_bf16(first) >> 16 | (round_to_bf16(second) & 0xFFFF0000));
}

/* If every e^x is a normal number, 2^n only adds to its exponent. False if one may not be. */
INLINE bool run_normal_exp(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op) {
    Floats x[VECTORS];
    __m512i most = _mm512_setzero_si512();
    EACH_VECTOR {
        x[i] = load_vector(a, i);
        if (op == CV_EXP_SUB) x[i] -= load_vector(b, i);
        most = _mm512_max_epi32(most, (__m512i)size_of(x[i]));
    }
    if (__builtin_expect(less((Floats)most, splat(86)) != UINT16_MAX, false)) return false;
    EACH_VECTOR {
        Floats shifted, power = exp_fraction(x[i], &shifted);
        store_vector(dst, i, (Floats)((Words)power + ((Words)shifted << 23)));
    }
    return true;
}

INLINE void run_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                      cv_dtype dtype, bool flushes) {
#define SIDE(side)                                                                                 \
    register_op(op, dtype, flushes, widened(a, i, dtype, side), widened(b, i, dtype, side),        \
                widened(dst, i, dtype, side))
    if (dtype == CV_FLOAT && (op == CV_EXP || op == CV_EXP_SUB) && run_normal_exp(dst, a, b, op))
        return;
    Floats results[VECTORS];
    EACH_VECTOR {
        results[i] = dtype == CV_FLOAT ? register_op(op, dtype, flushes, load_vector(a, i),
                                                     load_vector(b, i), load_vector(dst, i))
                                       : joined(SIDE(0), SIDE(1), dtype);
    }
    EACH_VECTOR store_vector(dst, i, results[i]);
}

/* clang-format off */
#define OWN_FLUSHING_OPS(X, type) X(DIV, type) X(EXP, type) X(SQRT, type)
#define OWN_OPS(X, type)                                                                           \
    BF16_OPS(X, type) OWN_FLUSHING_OPS(X, type) FUSED_OPS(X, type) X(LEAKY_RELU, type)             \
    X(ABS, type) X(RELU, type) X(ABS_SUB, type)
#define OWN_ROUTINES(X) BF16_OPS(X, BF16) OWN_OPS(X, HALF) OWN_OPS(X, FLOAT) X(EXP_SUB, FLOAT)
#define OWN_FLUSHING(X) OWN_FLUSHING_OPS(X, HALF) OWN_FLUSHING_OPS(X, FLOAT) X(EXP_SUB, FLOAT)
OWN_ROUTINES(DEFINE_REAL)
OWN_FLUSHING(DEFINE_FLUSHING)
/* clang-format on */

/* ---- Masks ---- */

static void signs(uint64_t bits[MASK_WORDS], const uint8_t *src) {
    EACH_VECTOR bits[i] = _mm512_movepi8_mask((__m512i)load_vector(src, i));
}

static void blend(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b) {
    EACH_VECTOR store_vector(dst, i,
                             (Floats)_mm512_mask_blend_epi8(bits[i], (__m512i)load_vector(b, i),
                                                            (__m512i)load_vector(a, i)));
}

/* ---- Moving lanes ---- */

typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));

/* SIMDe, which the tests emulate with, overflows in its test of words. */
INLINE __mmask32 words_with_bit(__m512i words, unsigned bit) {
    return _mm512_movepi16_mask(_mm512_slli_epi16(words, 15 - bit));
}

/* One instruction chooses among two vectors, and the index's next bit between the two pairs. */
INLINE __m512i chosen_lanes(const __m512i table[VECTORS], __m512i index, int64_t bytes) {
    if (bytes == 4)
        return _mm512_mask_blend_epi32(_mm512_test_epi32_mask(index, _mm512_set1_epi32(32)),
                                       _mm512_permutex2var_epi32(table[0], index, table[1]),
                                       _mm512_permutex2var_epi32(table[2], index, table[3]));
    return _mm512_mask_blend_epi16(words_with_bit(index, 6),
                                   _mm512_permutex2var_epi16(table[0], index, table[1]),
                                   _mm512_permutex2var_epi16(table[2], index, table[3]));
}

/* By the low byte of each index, into that place. */
INLINE Shorts chosen_bytes(const __m512i table[VECTORS], Shorts index) {
    return (Shorts)chosen_lanes(table, (__m512i)(index >> 1), 2) >> ((index & 1) << 3) & 0xFF;
}

INLINE void permute(uint8_t *dst, const uint8_t *a, const uint8_t *b, int64_t bytes) {
    __m512i table[VECTORS];
    EACH_VECTOR table[i] = (__m512i)load_vector(a, i);
    EACH_VECTOR {
        Shorts index = (Shorts)load_vector(b, i);
        store_vector(dst, i,
                     bytes > 1 ? (Floats)chosen_lanes(table, (__m512i)index, bytes)
                               : (Floats)(chosen_bytes(table, index) |
                                          chosen_bytes(table, index >> 8) << 8));
    }
}

/* Only lanes of 32 bits have an instruction, so the others are widened for it. */
INLINE void squeeze_sixteen(uint8_t *dst, const uint8_t *src, __mmask16 enabled, int64_t bytes) {
    __m512i lanes = bytes == 4   ? (__m512i)load_vector(src, 0)
                    : bytes == 2 ? _mm512_cvtepu16_epi32(load_block(src))
                                 : _mm512_cvtepu8_epi32(load_half_block(src));
    lanes = _mm512_maskz_compress_epi32(enabled, lanes);
    if (bytes == 4) store_vector(dst, 0, (Floats)lanes);
    if (bytes == 2) _mm256_storeu_si256((void *)dst, _mm512_cvtepi32_epi16(lanes));
    if (bytes == 1) _mm_storeu_si128((void *)dst, _mm512_cvtepi32_epi8(lanes));
}

INLINE int64_t squeeze(uint8_t *dst, const uint8_t *src, const uint64_t bits[MASK_WORDS],
                       int64_t bytes) {
    _Alignas(VECTOR_BYTES) uint8_t lanes[REGISTER_BYTES];
    fill(lanes, 0);
    int64_t kept = 0;
    EACH_VECTOR {
        __m512i starts = _mm512_movm_epi8(bits[i]);
        uint64_t enabled = bytes == 4   ? _mm512_test_epi32_mask(starts, starts)
                           : bytes == 2 ? words_with_bit(starts, 0)
                                        : bits[i];
        for (int64_t at = 0; at < VECTOR_BYTES; at += 16 * bytes, enabled >>= 16) {
            squeeze_sixteen(lanes + kept * bytes, src + i * VECTOR_BYTES + at, (__mmask16)enabled,
                            bytes);
            kept += __builtin_popcount((uint16_t)enabled);
        }
    }
    copy(dst, lanes);
    return kept;
}

#define MOVED_WIDTHS(X) X(0, 1) X(1, 2) X(2, 4)
#define DEFINE_MOVES(width, bytes)                                                                 \
    REGISTER_ROUTINE(permute_##bytes) { permute(dst, a, b, bytes); }                               \
    static int64_t squeeze_##bytes(uint8_t *dst, const uint8_t *src,                               \
                                   const uint64_t bits[MASK_WORDS]) {                              \
        return squeeze(dst, src, bits, bytes);                                                     \
    }
MOVED_WIDTHS(DEFINE_MOVES)

/* ---- Shortcuts ---- */

REGISTER_ROUTINE(floats_to_halves) {
    EACH_VECTOR store_vector(dst, i, (Floats)_mm512_cvtepu16_epi32(narrowed(load_vector(a, i))));
}

REGISTER_ROUTINE(floats_to_bf16) {
    EACH_VECTOR store_vector(dst, i, (Floats)(round_to_bf16(load_vector(a, i)) >> 16));
}

REGISTER_ROUTINE(halves_to_floats) {
    EACH_VECTOR store_vector(dst, i,
                             from_halves16(_mm512_cvtepi32_epi16((__m512i)load_vector(a, i))));
}

REGISTER_ROUTINE(bf16_to_floats) {
    EACH_VECTOR store_vector(dst, i, quieten((Floats)((Words)load_vector(a, i) << 16)));
}

INLINE Floats add_pairs(Floats a, Floats b) {
    Words even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return _mm512_permutex2var_ps(a, (__m512i)even, b) +
           _mm512_permutex2var_ps(a, (__m512i)(even + 1), b);
}

/* Lane i of the result is lane i ^ distance. */
INLINE Floats swapped(Floats x, uint32_t distance) {
    Words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return _mm512_permutexvar_ps((__m512i)(lanes ^ distance), x);
}

/* A tree of adjacent pairs. */
REGISTER_ROUTINE(sum_of_floats) {
    Floats x = add_pairs(add_pairs(load_vector(a, 0), load_vector(a, 1)),
                         add_pairs(load_vector(a, 2), load_vector(a, 3)));
    UNROLLED for (uint32_t distance = 1; distance < 16; distance *= 2) x += swapped(x, distance);
    EACH_VECTOR store_vector(dst, i, i ? splat(0) : choose(1, canonical_lanes(x), splat(0)));
}

/* The host's instruction is right unless there is a NaN, or the extreme is a zero. */
INLINE void extreme_of_floats(uint8_t *dst, const uint8_t *a, bool is_max) {
#define BETTER(x, y) (is_max ? _mm512_max_ps(x, y) : _mm512_min_ps(x, y))
    Floats x[VECTORS];
    EACH_VECTOR x[i] = load_vector(a, i);
    Floats all = BETTER(BETTER(x[0], x[1]), BETTER(x[2], x[3]));
    UNROLLED for (uint32_t distance = 1; distance < 16; distance *= 2) all =
        BETTER(all, swapped(all, distance));
    if (__builtin_expect(unordered(x[0], x[1]) || unordered(x[2], x[3]) || all[0] == 0, false))
        return (is_max ? HIGHEST_FLOAT : LOWEST_FLOAT)(dst, a, a);
    uint64_t lanes = 0;
    EACH_VECTOR lanes |= (uint64_t)_mm512_cmp_ps_mask(x[i], all, _CMP_EQ_OQ) << 16 * i;
    Floats first =
        choose(1, all, choose(2, splat(bits_float((uint32_t)__builtin_ctzll(lanes))), splat(0)));
    EACH_VECTOR store_vector(dst, i, i ? splat(0) : first);
}

REGISTER_ROUTINE(max_of_floats) { extreme_of_floats(dst, a, true); }
REGISTER_ROUTINE(min_of_floats) { extreme_of_floats(dst, a, false); }

void avx512_add_registers(RegisterRoutines *table) {
    RegisterRoutines narrower = *table;
    add_register_loops(table);
    /* Here the compiler would use the CPU's own gathers, which are slower than a load for each. */
    memcpy(table->gather, narrower.gather, sizeof table->gather);
    memcpy(table->take_indices, narrower.take_indices, sizeof table->take_indices);
    OWN_ROUTINES(ENTER_REAL)
    OWN_FLUSHING(ENTER_FLUSHING)
    ENTER_MASKS_AND_SHORTCUTS();
#define ENTER_MOVES(width, bytes)                                                                  \
    table->permute[width] = permute_##bytes;                                                       \
    table->squeeze[width] = squeeze_##bytes;
    MOVED_WIDTHS(ENTER_MOVES)
}
