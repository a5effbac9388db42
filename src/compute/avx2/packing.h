/* Widens the operands of a matrix product: a into rows, and b into panels of 16 words for each
 * step along k. The AVX-512 matmul uses it too. */
#ifndef COMPUTE_AVX2_PACKING_H
#define COMPUTE_AVX2_PACKING_H

#include "base/math.h"
#include "compute/avx2/codes.h"
#include "compute/portable/operands.h"

/* Eight words from half a block of a narrow type. */
INLINE __m256 widen(__m128i narrow, cv_dtype dtype) {
    if (dtype == CV_HALF) return _mm256_cvtph_ps(narrow);
    if (dtype == CV_BF16) return widen_bf16(narrow);
    return _mm256_castsi256_ps(_mm256_cvtepi8_epi16(narrow));
}

INLINE int64_t words_per_block(cv_dtype dtype) { return dtype == CV_FLOAT ? 8 : 16; }

INLINE void pack_a(float *to, const Matmul *job, int64_t blocks, cv_dtype dtype) {
    for (int64_t row = 0; row < job->m; row++) {
        const uint8_t *from = matmul_a_block(job, row, 0);
        int64_t pitch_bytes = job->a_k_pitch_bytes;
        for (int64_t block = 0; block < blocks; block++, from += pitch_bytes) {
            if (dtype == CV_FLOAT) {
                _mm256_store_ps(to, load_floats(from));
            } else {
                _mm256_store_ps(to, widen(load_half_block(from), dtype));
                _mm256_store_ps(to + 8, widen(load_half_block(from + 16), dtype));
            }
            to += words_per_block(dtype);
        }
    }
}

/* Four columns of eight rows of floats, to four rows of the panel. */
INLINE void transpose_floats(float *to, const uint8_t *from) {
    __m256 rows[4];
    UNROLLED for (int64_t i = 0; i < 4; i++) {
        rows[i] =
            _mm256_castsi256_ps(_mm256_set_m128i(load_half_block(from + (i + 4) * BLOCK_BYTES),
                                                 load_half_block(from + i * BLOCK_BYTES)));
    }
    __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    __m256 high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    __m256 high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_store_ps(to, _mm256_shuffle_ps(low01, low23, 0x44));
    _mm256_store_ps(to + 16, _mm256_shuffle_ps(low01, low23, 0xEE));
    _mm256_store_ps(to + 32, _mm256_shuffle_ps(high01, high23, 0x44));
    _mm256_store_ps(to + 48, _mm256_shuffle_ps(high01, high23, 0xEE));
}

INLINE void pack_fractal(float *to, const uint8_t *fractal, cv_dtype dtype) {
    for (int64_t side = 0; side < 2; side++, to += 8 * words_per_block(dtype)) {
        const uint8_t *from = fractal + side * 16;
        if (dtype == CV_FLOAT) {
            transpose_floats(to, from);
            transpose_floats(to + 8, from + FRACTAL_BYTES / 2);
            continue;
        }
        __m256i steps[8];
        transpose_columns16(steps, from);
        UNROLLED for (int64_t i = 0; i < 8; i++) {
            _mm256_store_ps(to + 16 * i, widen(_mm256_castsi256_si128(steps[i]), dtype));
            _mm256_store_ps(to + 16 * i + 8, widen(_mm256_extracti128_si256(steps[i], 1), dtype));
        }
    }
}

INLINE void pack_b(float *to, const Matmul *job, int64_t panel, int64_t blocks, cv_dtype dtype) {
    for (int64_t block = 0; block < blocks; block++, to += 16 * words_per_block(dtype))
        pack_fractal(to, matmul_b_fractal(job, panel, block), dtype);
}

/* The reals of 8 and 4 bits go by way of halves. */
INLINE void pack_coded_a(float *to, const Matmul *job, int64_t blocks, cv_dtype dtype) {
    int64_t c0 = DTYPE(dtype) & FP4_DTYPES ? 64 : 32, pitch_bytes = job->a_k_pitch_bytes;
    uint8_t halves[4 * BLOCK_BYTES];
    Codebook book;
    codebook_init(&book, dtype);
    for (int64_t row = 0; row < job->m; row++) {
        const uint8_t *from = matmul_a_block(job, row, 0);
        for (int64_t block = 0; block < blocks; block++, from += pitch_bytes) {
            codes_to_halves(halves, BLOCK_BYTES, from, dtype, &book);
            for (const uint8_t *at = halves; at < halves + 2 * c0; at += 64, to += 32) {
                UNROLLED for (int64_t i = 0; i < 4; i++) {
                    _mm256_store_ps(to + 8 * i, load_halves(at + 16 * i));
                }
            }
        }
    }
}

INLINE void pack_coded_b(float *to, const Matmul *job, int64_t panel, int64_t blocks,
                         cv_dtype dtype) {
    int64_t c0 = DTYPE(dtype) & FP4_DTYPES ? 64 : 32;
    uint8_t halves[4 * FRACTAL_BYTES];
    Codebook book;
    codebook_init(&book, dtype);
    for (int64_t block = 0; block < blocks; block++) {
        const uint8_t *fractal = matmul_b_fractal(job, panel, block);
        for (int64_t at = 0; at < FRACTAL_BYTES; at += BLOCK_BYTES)
            codes_to_halves(halves + at, FRACTAL_BYTES, fractal + at, dtype, &book);
        for (int64_t i = 0; i < c0 / 16; i++, to += FRACTAL_BYTES / 2)
            pack_fractal(to, halves + i * FRACTAL_BYTES, CV_HALF);
    }
}

/* For a strip of so many rows of one panel. At this rate a product of 128 cubed fetches more than
 * the operands of the next. */
INLINE void prefetch_beside(const Matmul *job, int64_t rows) {
    enum { STEPS_PER_LINE = 96 };
    if (job->wanted) prefetch_lines(job->wanted, ceil_div(rows * job->k, STEPS_PER_LINE));
}

/* The words in a row of a. A panel of b has 16 times as many. */
INLINE int64_t packed_pitch(const Matmul *job) {
    int64_t c0 = block_elements(dtype_bits(job->dtype));
    return ceil_div(job->k, c0) * (job->dtype == CV_INT8 ? c0 / 2 : c0);
}

static void widen_a(float *to, const Matmul *job) {
    int64_t c0 = block_elements(dtype_bits(job->dtype)), blocks = ceil_div(job->k, c0);
    switch (job->dtype) {
    case CV_HALF: pack_a(to, job, blocks, CV_HALF); break;
    case CV_BF16: pack_a(to, job, blocks, CV_BF16); break;
    case CV_FLOAT: pack_a(to, job, blocks, CV_FLOAT); break;
    case CV_INT8: pack_a(to, job, blocks, CV_INT8); break;
    default:
        if (job->dtype == CV_E4M3)
            pack_coded_a(to, job, blocks, CV_E4M3);
        else
            pack_coded_a(to, job, blocks, job->dtype);
    }
    finish_a(to, packed_pitch(job), job);
}

static void widen_b(float *to, const Matmul *job, int64_t panel) {
    int64_t c0 = block_elements(dtype_bits(job->dtype)), blocks = ceil_div(job->k, c0);
    switch (job->dtype) {
    case CV_HALF: pack_b(to, job, panel, blocks, CV_HALF); break;
    case CV_BF16: pack_b(to, job, panel, blocks, CV_BF16); break;
    case CV_FLOAT: pack_b(to, job, panel, blocks, CV_FLOAT); break;
    case CV_INT8: pack_b(to, job, panel, blocks, CV_INT8); break;
    default:
        if (job->b_dtype == CV_E4M3)
            pack_coded_b(to, job, panel, blocks, CV_E4M3);
        else
            pack_coded_b(to, job, panel, blocks, job->b_dtype);
    }
    finish_b(to, panel, job);
}

#endif
