/* Operands are widened to 32-bit words: a float, or for int8 two neighbours along k as int16.
 * One panel of b, 16 words for each step along k, stays in the L1 cache while the rows of a pass
 * over it six at a time: twelve accumulators, two loads of b and a broadcast fill the registers. */
#include "compute/avx2/packing.h"

typedef struct {
    const float *a, *b;
    int64_t a_pitch_words, steps;
    const uint8_t *start;
    int64_t start_pitch_bytes;
    uint8_t *c;
} Strip;

INLINE void real_strip(const Strip *strip, int64_t rows) {
    __m256 left[6], right[6];
    UNROLLED for (int64_t i = 0; i < rows; i++) {
        left[i] = load_floats(strip->start + i * strip->start_pitch_bytes);
        right[i] = load_floats(strip->start + i * strip->start_pitch_bytes + BLOCK_BYTES);
    }
    const float *a = strip->a;
    const float *b = strip->b;
    int64_t pitch = strip->a_pitch_words;
#pragma GCC unroll 4
    for (const float *end = a + strip->steps; a != end; a++, b += 16) {
        __m256 b_left = _mm256_load_ps(b);
        __m256 b_right = _mm256_load_ps(b + 8);
        UNROLLED for (int64_t i = 0; i < rows; i++) {
            __m256 factor = _mm256_set1_ps(a[i * pitch]);
            left[i] = _mm256_fmadd_ps(factor, b_left, left[i]);
            right[i] = _mm256_fmadd_ps(factor, b_right, right[i]);
        }
    }
    float *c = (float *)strip->c;
    __m256 any_nan = _mm256_setzero_ps();
    UNROLLED for (int64_t i = 0; i < rows; i++) {
        _mm256_storeu_ps(c + 16 * i, left[i]);
        _mm256_storeu_ps(c + 16 * i + 8, right[i]);
        any_nan = _mm256_or_ps(any_nan, _mm256_cmp_ps(left[i], right[i], _CMP_UNORD_Q));
    }
    if (_mm256_movemask_ps(any_nan))
        for (int64_t i = 0; i < 2 * rows; i++)
            _mm256_storeu_ps(c + 8 * i, canonical8(load_floats(c + 8 * i)));
}

INLINE __m256i add_saturating(__m256i a, __m256i b) {
    __m256i sum = _mm256_add_epi32(a, b);
    __m256i overflow = _mm256_andnot_si256(_mm256_xor_si256(a, b), _mm256_xor_si256(a, sum));
    __m256i limit = _mm256_xor_si256(_mm256_srai_epi32(a, 31), _mm256_set1_epi32(INT32_MAX));
    return _mm256_blendv_epi8(sum, limit, _mm256_srai_epi32(overflow, 31));
}

INLINE void whole_strip(const Strip *strip, int64_t rows) {
    __m256i sums[4][2] = {0};
    for (int64_t step = 0; step < strip->steps; step++) {
        UNROLLED for (int64_t i = 0; i < rows; i++) {
            int32_t pair;
            memcpy(&pair, strip->a + i * strip->a_pitch_words + step, sizeof pair);
            UNROLLED for (int64_t side = 0; side < 2; side++) {
                __m256i b = load_block(strip->b + step * 16 + side * 8);
                sums[i][side] =
                    _mm256_add_epi32(sums[i][side], _mm256_madd_epi16(_mm256_set1_epi32(pair), b));
            }
        }
    }
    UNROLLED for (int64_t i = 0; i < 2 * rows; i++) {
        __m256i start =
            load_block(strip->start + i / 2 * strip->start_pitch_bytes + i % 2 * BLOCK_BYTES);
        _mm256_storeu_si256((void *)(strip->c + i * BLOCK_BYTES),
                            add_saturating(start, sums[i / 2][i % 2]));
    }
}

/* Does some of the rows that are left, and says how many. Four rows still keep both FMA units
 * busy, so the last eight go as four and four. */
static int64_t real_rows(const Strip *strip, int64_t left) {
    if (left >= 6 && left != 8) return real_strip(strip, 6), 6;
    if (left >= 4) return real_strip(strip, 4), 4;
    if (left >= 2) return real_strip(strip, 2), 2;
    return real_strip(strip, 1), 1;
}

static int64_t whole_rows(const Strip *strip, int64_t left) {
    if (left >= 4) return whole_strip(strip, 4), 4;
    return whole_strip(strip, 1), 1;
}

INLINE void multiply_panel(const Matmul *job, int64_t panel, Strip strip, bool whole) {
    strip.start = matmul_start(job, panel, 0);
    strip.start_pitch_bytes = job->accumulate ? L0C_ROW_BYTES : 0;
    strip.c = matmul_c_panel(job, panel);
    for (int64_t left = job->m; left > 0;) {
        int64_t rows = whole ? whole_rows(&strip, left) : real_rows(&strip, left);
        prefetch_beside(job, rows);
        strip.a += rows * strip.a_pitch_words;
        strip.start += rows * strip.start_pitch_bytes;
        strip.c += rows * L0C_ROW_BYTES;
        left -= rows;
    }
}

void avx2_matmul(const Matmul *job) {
    bool whole = job->dtype == CV_INT8;
    int64_t pitch = packed_pitch(job);
    float *b = job->scratch;
    float *a = b + 16 * pitch;
    Strip strip = {
        .a = a, .b = b, .a_pitch_words = pitch, .steps = whole ? ceil_div(job->k, 2) : job->k};
    widen_a(a, job);
    if (whole && job->k % 2) /* the last pair has one element past k */
        for (int64_t row = 0; row < job->m; row++)
            memset((char *)&a[row * pitch + strip.steps] - 2, 0, 2);
    for (int64_t panel = 0; panel * 16 < job->n; panel++) {
        widen_b(b, job, panel);
        multiply_panel(job, panel, strip, whole);
    }
}
