/* The routines of compute.h for x86 CPUs with AVX2, FMA and F16C. */
#ifndef COMPUTE_AVX2_AVX2_H
#define COMPUTE_AVX2_AVX2_H

#include "compute/compute.h"

void avx2_matmul(const Matmul *job);
void avx2_add_lanewise(Compute *table);
void avx2_add_arrays(Compute *table);
void avx2_add_registers(RegisterRoutines *table);
void avx2_add_register_shortcuts(RegisterRoutines *table);
void avx2_add_register_indices(RegisterRoutines *table);
void avx2_add_conversions(Compute *table);
void avx2_fold_pairs(float *dst, const void *src, int64_t pairs, cv_reduce_op op, bool as_half);
void avx2_copy_blocks(uint8_t *dst, int64_t dst_pitch_bytes, const uint8_t *src,
                      int64_t src_pitch_bytes, int64_t count);
void avx2_copy_band(uint8_t *dst, const uint8_t *src, const NzBand *band);
void avx2_transpose16(uint8_t *dst, const uint8_t *src);
void avx2_transpose8(uint8_t *dst, const uint8_t *src);
uint64_t avx2_digest(const uint8_t *bytes, int64_t length, int64_t position);
void avx2_copy_run(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);
uint64_t avx2_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);

#endif
