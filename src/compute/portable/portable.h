/* The plain C version of each routine in compute.h. Tuned versions call these for their tails. */
#ifndef COMPUTE_PORTABLE_PORTABLE_H
#define COMPUTE_PORTABLE_PORTABLE_H

#include "compute/compute.h"

#define INLINE static inline __attribute__((always_inline))

/* These need the including file's run(dst, a, b, repeats, op, dtype), and its `table`. */
#define DEFINE_LANEWISE(op, type)                                                                  \
    static void op##_##type(const Stream *dst, const Stream *a, const Stream *b,                   \
                            int64_t repeats) {                                                     \
        run(*dst, *a, vector_op_sources(CV_##op) == 2 ? *b : *a, repeats, CV_##op, CV_##type);     \
    }
#define ENTER_LANEWISE(op, type) table->lanewise[CV_##type][CV_##op] = op##_##type;

void portable_add_registers(RegisterRoutines *table);
void portable_matmul(const Matmul *job);
void portable_add_lanewise(Compute *table);
void portable_add_arrays(Compute *table);
void portable_add_conversions(Compute *table);
void portable_fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half);
void portable_copy_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                          int64_t src_pitch_bytes, int64_t count);
void portable_copy_band(uint8_t *dst, const uint8_t *src, const NzBand *band);
void portable_transpose16(uint8_t *dst, const uint8_t *src);
void portable_transpose8(uint8_t *dst, const uint8_t *src);
uint64_t portable_digest(const uint8_t *bytes, int64_t length, int64_t position);
void portable_copy_run(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);
uint64_t portable_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);

/* Where row `row` of a has its block number `block` along k. */
static inline const uint8_t *matmul_a_block(const Matmul *job, int64_t row, int64_t block) {
    return job->a + row / FRACTAL_ROWS * job->a_row_pitch_bytes + block * job->a_k_pitch_bytes +
           row % FRACTAL_ROWS * BLOCK_BYTES;
}

/* The fractal of b with 16 columns from 16 * panel, and block number `block` along k. */
static inline const uint8_t *matmul_b_fractal(const Matmul *job, int64_t panel, int64_t block) {
    return job->b + (block * ((job->n + 15) / 16) + panel) * FRACTAL_BYTES;
}

/* Those 16 columns of c, row after row. */
static inline uint8_t *matmul_c_panel(const Matmul *job, int64_t panel) {
    return job->c + panel * ((job->m + 15) / 16) * L0C_TILE_BYTES;
}

/* The 16 values that a row of c starts from. */
static inline const uint8_t *matmul_start(const Matmul *job, int64_t panel, int64_t row) {
    static const uint8_t zeros[L0C_ROW_BYTES];
    if (job->accumulate) return matmul_c_panel(job, panel) + row * L0C_ROW_BYTES;
    return job->bias ? job->bias + panel * L0C_ROW_BYTES : zeros;
}

#endif
