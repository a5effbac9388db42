/* portable/registers.c, eight lanes at a time. */
#include "compute/avx2/elements.h"
#include "compute/portable/loops.h"

INLINE __m256 load_lanes(const uint8_t *at, cv_dtype dtype) {
    if (dtype == CV_FLOAT) return load_floats(at);
    return dtype == CV_HALF ? load_halves(at) : widen_bf16(load_half_block(at));
}

/* A product of halves is exact in float, so their sum is rounded to odd there. */
INLINE __m256 fused(__m256 a, __m256 b, __m256 c, cv_dtype dtype) {
    if (dtype != CV_HALF) return _mm256_fmadd_ps(a, b, c);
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
        exp_vectors(x, 4);
        UNROLLED for (int64_t i = 0; i < 4; i++) {
            if (flushes && dtype == CV_FLOAT) /* it has no sign */
                x[i] = _mm256_andnot_ps(
                    _mm256_cmp_ps(x[i], _mm256_set1_ps(smallest_normal(dtype)), _CMP_LT_OQ), x[i]);
            store_lanes(dst + at + i * step, x[i], dtype, flushes && dtype != CV_FLOAT);
        }
    }
}

INLINE void run_reals(uint8_t *dst, const uint8_t *a, const uint8_t *b, cv_vector_op op,
                      cv_dtype dtype, bool flushes) {
    if (op == CV_NEG) { /* only the sign changes, even of a NaN */
        uint32_t sign_bits = dtype == CV_HALF ? 0x80008000 : 0x80000000;
        EACH_LANE(uint32) OUT(uint32, dst)[i] = IN(uint32, a)[i] ^ sign_bits;
        return;
    }
    if (op == CV_EXP || op == CV_EXP_SUB) {
        run_exponentials(dst, a, b, op, dtype, flushes);
        return;
    }
#pragma GCC unroll 8
    for (int64_t at = 0; at < REGISTER_BYTES; at += 8 * dtype_bytes(dtype)) {
        __m256 x = load_lanes(a + at, dtype);
        __m256 y = load_lanes(b + at, dtype);
        __m256 old = load_lanes(dst + at, dtype);
        if (flushes) x = flushed(x, dtype), y = flushed(y, dtype);
        store_lanes(dst + at,
                    op == CV_MUL_ADD_DST   ? fused(x, y, old, dtype)
                    : op == CV_MUL_DST_ADD ? fused(x, old, y, dtype)
                                           : real_op8(op, x, y, old, false),
                    dtype, flushes);
    }
}

REAL_ROUTINES(DEFINE_REAL)
FLUSHING_ROUTINES(DEFINE_FLUSHING)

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

/* The usual widths, a quarter of a register at a time. */
static void pick(uint8_t *dst, const uint8_t *src, int64_t narrow_bytes, int64_t wide_bytes,
                 int64_t slot) {
    if (narrow_bytes != 2 || slot) {
        pick_lanes(dst, src, narrow_bytes, wide_bytes, slot);
        return;
    }
    __m256i low = _mm256_set1_epi32(0xFFFF);
    UNROLLED for (int64_t at = 0; at < REGISTER_BYTES; at += 2 * BLOCK_BYTES) {
        __m256i packed =
            _mm256_packus_epi32(_mm256_and_si256(load_block(src + at), low),
                                _mm256_and_si256(load_block(src + at + BLOCK_BYTES), low));
        _mm256_storeu_si256((void *)(dst + at / 2), _mm256_permute4x64_epi64(packed, 0xD8));
    }
}

static void copy(uint8_t *dst, const uint8_t *src) {
    EACH_BLOCK _mm256_storeu_si256((void *)(dst + i * BLOCK_BYTES),
                                   load_block(src + i * BLOCK_BYTES));
}

static void fill(uint8_t *dst, uint64_t word) {
    EACH_BLOCK _mm256_storeu_si256((void *)(dst + i * BLOCK_BYTES),
                                   _mm256_set1_epi64x((int64_t)word));
}

void avx2_add_registers(RegisterRoutines *table) {
    add_register_loops(table);
    REAL_ROUTINES(ENTER_REAL)
    FLUSHING_ROUTINES(ENTER_FLUSHING)
    table->signs = signs;
    table->blend = blend;
    table->pick = pick;
    table->copy = copy;
    table->fill = fill;
    avx2_add_register_shortcuts(table);
}
