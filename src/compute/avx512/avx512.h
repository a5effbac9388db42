/* The routines of compute.h that gain most from AVX-512 (F, BW, DQ and VL). The rest are AVX2's. */
#ifndef COMPUTE_AVX512_AVX512_H
#define COMPUTE_AVX512_AVX512_H

#include "compute/compute.h"

void avx512_matmul(const Matmul *job);
uint64_t avx512_copy_digest(uint8_t *to, const uint8_t *bytes, int64_t length, uintptr_t ahead);
void avx512_add_conversions(Compute *table);
void avx512_add_registers(RegisterRoutines *table);
void avx512_add_estimates(Compute *table);
void avx512_add_lanewise(Compute *table);
void avx512_add_arrays(Compute *table);
void avx512_add_across(Compute *table);

#endif
