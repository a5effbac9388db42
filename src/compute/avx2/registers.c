/* portable/registers.c, eight lanes at a time. */
#include "compute/avx2/elements.h"
#include "compute/portable/loops.h"

INLINE __m256 load_lanes(const uint8_t *at, cv_dtype dtype) {
    if (dtype == CV_FLOAT) return load_floats(at);
    return dtype == CV_HALF ? load_halves(at) : widen_bf16(load_half_block(at));
}

/* A product of 16-bit reals is exact in float, so their sum is rounded to odd there. */
INLINE __m256 fused(__m256 a, __m256 b, __m256 c, cv_dtype dtype) {
    if (dtype == CV_FLOAT) return _mm256_fmadd_ps(a, b, c);
    __m256 p = _mm256_mul_ps(a, b);
    __m256 sum = _mm256_add_ps(p, c);
    __m256 part = _mm256_sub_ps(sum, p);
    __m256 lost = _mm256_add_ps(_mm256_sub_ps(p, _mm256_sub_ps(sum, part)), _mm256_sub_ps(c, part));
    __m256i inward = _mm256_srli_epi32(_mm256_castps_si256(_mm256_xor_ps(sum, lost)), 31);
    __m256 odd = _mm256_or_ps(
        _mm256_castsi256_ps(_mm256_sub_epi32(_mm256_castps_si256(sum), inward)), splat_bits(1));
    return _mm256_blendv_ps(sum, odd, _mm256_cmp_ps(lost, _mm256_setzero_ps(), _CMP_NEQ_OQ));
}

INLINE __m256 flushed(__m256 x, cv_dtype dtype) {
    __m256 size = _mm256_and_ps(x, splat_bits(INT32_MAX));
    __m256 tiny = _mm256_cmp_ps(size, _mm256_set1_ps(smallest_normal(dtype)), _CMP_LT_OQ);
    return _mm256_xor_ps(x, _mm256_and_ps(tiny, size));
}

INLINE void store_lanes(uint8_t *at, __m256 x, cv_dtype dtype, bool flushes) {
    x = canonical8(x);
    if (flushes) x = flushed(dtype == CV_HALF ? round_to_half(x) : x, dtype);
    if (dtype == CV_FLOAT)
        _mm256_storeu_ps((void *)at, x);
    else
        _mm_storeu_si128((void *)at,
                         dtype == CV_HALF ? to_halves(x) : narrow_to_bf16(x, CV_ROUND_EVEN));
}

/* An exponential cannot tell a subnormal source from zero. */
INLINE void run_exponentials(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                             cv_dtype dtype, bool flushes) {
    int64_t step = 8 * dtype_bytes(dtype);
    for (int64_t at = 0; at < REGISTER_BYTES; at += 4 * step) {
        __m256 x[4];
        UNROLLED for (int64_t i = 0; i < 4; i++) {
            x[i] = load_lanes(a + at + i * step, dtype);
            if (op == CV_EXP_SUB) x[i] = _mm256_sub_ps(x[i], load_lanes(b + at + i * step, dtype));
        }
        if (exp_vectors(x, 4) && dtype == CV_FLOAT) {
            UNROLLED for (int64_t i = 0; i < 4; i++)
                _mm256_storeu_ps((void *)(dst + at + i * step), x[i]);
            continue;
        }
        UNROLLED for (int64_t i = 0; i < 4; i++) {
            if (flushes && dtype == CV_FLOAT) /* it has no sign */
                x[i] = _mm256_andnot_ps(
                    _mm256_cmp_ps(x[i], _mm256_set1_ps(smallest_normal(dtype)), _CMP_LT_OQ), x[i]);
            store_lanes(dst + at + i * step, x[i], dtype, flushes && dtype != CV_FLOAT);
        }
    }
}

/* The quick logarithm is within a few floats of the exact one, so both round to the same half
 * unless they are near a tie. */
INLINE __m256 log_of_halves(__m256 x, cv_vector_op op) {
    if (op == CV_LN) return log_for_half(x);
    double factor = op == CV_LOG2 ? M_LOG2E : M_LOG10E;
    __m256 y = _mm256_mul_ps(log_for_half(x), _mm256_set1_ps((float)factor));
    __m256i from_tie = _mm256_add_epi32(_mm256_castps_si256(y), _mm256_set1_epi32(0x1000 + 4));
    __m256i is_near = _mm256_cmpeq_epi32(_mm256_and_si256(from_tie, _mm256_set1_epi32(0x1FF8)),
                                         _mm256_setzero_si256());
    return _mm256_testz_si256(is_near, is_near) ? y : log8(x, factor);
}

/* These take so little that canonical8 on each vector would double their time. */
INLINE void run_short_floats(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op) {
    __m256 x[REPEAT_BLOCKS];
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++) {
        x[i] = real_op8(op, load_floats(a + i * BLOCK_BYTES), load_floats(b + i * BLOCK_BYTES),
                        _mm256_setzero_ps(), false);
    }
    make_canonical(x, REPEAT_BLOCKS);
    UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++)
        _mm256_storeu_ps((void *)(dst + i * BLOCK_BYTES), x[i]);
}

INLINE void run_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                      cv_dtype dtype, bool flushes) {
    if (op == CV_EXP || op == CV_EXP_SUB) {
        run_exponentials(dst, a, b, op, dtype, flushes);
        return;
    }
    if (dtype == CV_FLOAT && !flushes &&
        (op == CV_ADD || op == CV_SUB || op == CV_MUL || op == CV_MAX || op == CV_MIN))
        return run_short_floats(dst, a, b, op);
    bool is_log = op == CV_LN || op == CV_LOG2 || op == CV_LOG10;
#pragma GCC unroll 8
    for (int64_t at = 0; at < REGISTER_BYTES; at += 8 * dtype_bytes(dtype)) {
        __m256 x = load_lanes(a + at, dtype);
        __m256 y = load_lanes(b + at, dtype);
        __m256 old = load_lanes(dst + at, dtype);
        if (flushes) x = flushed(x, dtype), y = flushed(y, dtype);
        store_lanes(dst + at,
                    is_log && dtype == CV_HALF ? log_of_halves(x, op)
                    : op == CV_MUL_ADD_DST     ? fused(x, y, old, dtype)
                    : op == CV_MUL_DST_ADD     ? fused(x, old, y, dtype)
                                               : real_op8(op, x, y, old, false),
                    dtype, flushes);
    }
}

REAL_ROUTINES(DEFINE_REAL)
FLUSHING_ROUTINES(DEFINE_FLUSHING)

/* Whether each bf16 is zero or between 2^-60 and 2^60, so that no product leaves float's range. */
INLINE bool are_moderate(const uint8_t *a, const uint8_t *b, const uint8_t *c) {
    const uint8_t *operands[] = {a, b, c};
    uint16_t low = UINT16_MAX, high = 0;
    UNROLLED for (int k = 0; k < 3; k++) {
        for (size_t i = 0; i < LANES(uint16); i++) {
            uint16_t size = IN(uint16, operands[k])[i] & INT16_MAX, below = (uint16_t)(size - 1);
            low = below < low ? below : low;
            high = size > high ? size : high;
        }
    }
    return low >= (127 - 60) << 7 && high < (127 + 60) << 7;
}

#define DEFINE_FUSED_BF16(op, type)                                                                \
    REGISTER_ROUTINE(op##_BF16) {                                                                  \
        if (!are_moderate(a, b, dst)) return portable_fuse_bf16(dst, a, b, CV_##op);               \
        run_reals(dst, a, b, CV_##op, CV_BF16, false);                                             \
    }
FUSED_OPS(DEFINE_FUSED_BF16, BF16)

/* ---- Sums: each is a tree of adjacent pairs, rounded to the type at each level ---- */

/* Within each half of the vectors: two sums from a, and two from b. */
INLINE __m256 add_pairs(__m256 a, __m256 b, cv_dtype dtype) {
    __m256 sums = _mm256_add_ps(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD));
    return dtype == CV_HALF ? round_to_half(sums) : sums;
}

INLINE __m256 add_halves(__m256 a, __m256 b, cv_dtype dtype) {
    __m256 sums =
        _mm256_add_ps(_mm256_permute2f128_ps(a, b, 0x20), _mm256_permute2f128_ps(a, b, 0x31));
    return dtype == CV_HALF ? round_to_half(sums) : sums;
}

/* The sums of 8 vectors, which are a step apart. */
INLINE __m256 sums_of_eights(const uint8_t *a, int64_t step, cv_dtype dtype) {
    __m256 x[4];
    UNROLLED for (int64_t i = 0; i < 4; i++) x[i] = add_pairs(
        load_lanes(a + 2 * i * step, dtype), load_lanes(a + (2 * i + 1) * step, dtype), dtype);
    return add_halves(add_pairs(x[0], x[1], dtype), add_pairs(x[2], x[3], dtype), dtype);
}

INLINE __m256i as_block(__m256 x, cv_dtype dtype) {
    x = canonical8(x);
    return dtype == CV_HALF ? _mm256_zextsi128_si256(to_halves(x)) : _mm256_castps_si256(x);
}

INLINE void sum_pairs(uint8_t *dst, const uint8_t *a, cv_dtype dtype) {
    int64_t step = 8 * dtype_bytes(dtype);
    UNROLLED for (int64_t at = 0; at < REGISTER_BYTES / 2; at += step) {
        __m256 x = add_pairs(load_lanes(a + 2 * at, dtype), load_lanes(a + 2 * at + step, dtype),
                             CV_FLOAT);
        store_lanes(dst + at, (__m256)_mm256_permute4x64_pd((__m256d)x, 0xD8), dtype, false);
    }
    UNROLLED for (int64_t at = REGISTER_BYTES / 2; at < REGISTER_BYTES; at += BLOCK_BYTES)
        _mm256_storeu_si256((void *)(dst + at), _mm256_setzero_si256());
}

INLINE void sum_reals(uint8_t *dst, const uint8_t *a, cv_dtype dtype, cv_reduce_scope scope) {
    if (scope == CV_PER_PAIR) return sum_pairs(dst, a, dtype);
    __m256 x = sums_of_eights(a, BLOCK_BYTES, dtype);
    if (dtype == CV_HALF)
        x = round_to_half(
            _mm256_add_ps(x, sums_of_eights(a + BLOCK_BYTES / 2, BLOCK_BYTES, dtype)));
    if (scope == CV_PER_REPEAT) {
        x = add_pairs(x, x, dtype);
        x = add_pairs(x, x, dtype);
        x = _mm256_blend_ps(_mm256_setzero_ps(), add_halves(x, x, dtype), 1);
    }
    __m256i first = as_block(x, dtype);
    UNROLLED for (int64_t at = 0; at < REGISTER_BYTES; at += BLOCK_BYTES)
        _mm256_storeu_si256((void *)(dst + at), at ? _mm256_setzero_si256() : first);
}

REAL_SUMS(DEFINE_REAL_SUM)

/* ---- Masks ---- */

#define EACH_BLOCK UNROLLED for (int64_t i = 0; i < REPEAT_BLOCKS; i++)

static void signs(uint64_t bits[MASK_WORDS], const uint8_t *src) {
    UNROLLED for (int64_t i = 0; i < MASK_WORDS; i++, src += 2 * BLOCK_BYTES) {
        bits[i] = (uint32_t)_mm256_movemask_epi8(load_block(src)) |
                  (uint64_t)_mm256_movemask_epi8(load_block(src + BLOCK_BYTES)) << 32;
    }
}

static void blend(uint8_t *dst, const uint64_t bits[MASK_WORDS], const uint8_t *a,
                  const uint8_t *b) {
    __m256i owner =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    __m256i bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    EACH_BLOCK {
        __m256i own = _mm256_shuffle_epi8(_mm256_set1_epi32(IN(int32, bits)[i]), owner);
        int64_t at = i * BLOCK_BYTES;
        _mm256_storeu_si256((void *)(dst + at),
                            _mm256_blendv_epi8(load_block(b + at), load_block(a + at),
                                               _mm256_cmpeq_epi8(_mm256_and_si256(own, bit), bit)));
    }
}

void avx2_add_registers(RegisterRoutines *table) {
    add_register_loops(table);
    REAL_ROUTINES(ENTER_REAL)
    FLUSHING_ROUTINES(ENTER_FLUSHING)
    table->signs = signs;
    table->blend = blend;
    FUSED_OPS(ENTER_REAL, BF16)
    REAL_SUMS(ENTER_REAL_SUM)
    avx2_add_register_shortcuts(table);
    avx2_add_register_indices(table);
}
