/* Both operands are first widened to 32 bits: a into rows, and b, 16 columns at a time, into rows
 * of 16 for each k. */
#include "compute/portable/portable.h"

#include "base/math.h"
#include "compute/portable/operands.h"

#include <math.h>

typedef union {
    float real;
    int32_t whole;
} Word;

static void widen_codes(Word *dst, const uint8_t *block, cv_dtype dtype) {
    const float *values = code_values(dtype);
    if (dtype_bits(dtype) == 8)
        for (int i = 0; i < BLOCK_BYTES; i++) dst[i].real = values[block[i]];
    else
        for (int i = 0; i < 2 * BLOCK_BYTES; i++)
            dst[i].real = values[block[i / 2] >> i % 2 * 4 & 15];
}

static void widen_block(Word *dst, const uint8_t *block, cv_dtype dtype) {
    if (dtype == CV_FLOAT)
        memcpy(dst, block, BLOCK_BYTES);
    else if (dtype == CV_INT8)
        for (int i = 0; i < BLOCK_BYTES; i++) dst[i].whole = (block[i] ^ 0x80) - 0x80;
    else if (DTYPE(dtype) & CODED_DTYPES)
        widen_codes(dst, block, dtype);
    else
        for (int i = 0; i < BLOCK_BYTES / 2; i++) {
            uint16_t bits = (uint16_t)element_get(block, dtype, i);
            dst[i].real = dtype == CV_HALF ? half_to_float(bits) : bf16_to_float(bits);
        }
}

static void whole_row(Word *sums, const Word *a, const Word *b, int64_t k) {
    int32_t products[16] = {0};
    for (int64_t i = 0; i < k; i++)
        for (int j = 0; j < 16; j++) products[j] += a[i].whole * b[i * 16 + j].whole;
    for (int j = 0; j < 16; j++)
        sums[j].whole =
            (int32_t)max64(INT32_MIN, min64(INT32_MAX, (int64_t)sums[j].whole + products[j]));
}

static void real_row(Word *sums, const Word *a, const Word *b, const Matmul *job) {
    int64_t k = job->k;
    float row[16];
    memcpy(row, sums, sizeof row);
    /* These products are exact in float, so they need no fmaf, which is slow without FMA. */
    if ((DTYPE(job->dtype) & (DTYPE(CV_HALF) | FP8_DTYPES)) && !job->a_scales)
        for (int64_t i = 0; i < k; i++)
            for (int j = 0; j < 16; j++) row[j] += a[i].real * b[i * 16 + j].real;
    else
        for (int64_t i = 0; i < k; i++)
            for (int j = 0; j < 16; j++) row[j] = fmaf(a[i].real, b[i * 16 + j].real, row[j]);
    for (int j = 0; j < 16; j++) sums[j].real = canonical(row[j]);
}

void portable_matmul(const Matmul *job) {
    int64_t c0 = block_elements(dtype_bits(job->dtype));
    cv_dtype b_dtype = DTYPE(job->dtype) & CODED_DTYPES ? job->b_dtype : job->dtype;
    int64_t blocks = ceil_div(job->k, c0);
    Word *a = job->scratch;
    Word *b = a + job->m * blocks * c0;
    for (int64_t row = 0; row < job->m; row++)
        for (int64_t block = 0; block < blocks; block++)
            widen_block(a + (row * blocks + block) * c0, matmul_a_block(job, row, block),
                        job->dtype);
    finish_a(&a->real, blocks * c0, job);

    for (int64_t panel = 0; panel * 16 < job->n; panel++) {
        for (int64_t block = 0; block < blocks; block++) {
            for (int64_t j = 0; j < 16; j++) {
                Word column[2 * BLOCK_BYTES];
                widen_block(column, matmul_b_fractal(job, panel, block) + j * BLOCK_BYTES, b_dtype);
                for (int64_t i = 0; i < c0; i++) b[(block * c0 + i) * 16 + j] = column[i];
            }
        }
        finish_b(&b->real, panel, job);
        for (int64_t row = 0; row < job->m; row++) {
            Word sums[16];
            memcpy(sums, matmul_start(job, panel, row), sizeof sums);
            if (job->dtype == CV_INT8)
                whole_row(sums, a + row * blocks * c0, b, job->k);
            else
                real_row(sums, a + row * blocks * c0, b, job);
            memcpy(matmul_c_panel(job, panel) + row * L0C_ROW_BYTES, sums, sizeof sums);
        }
    }
}
