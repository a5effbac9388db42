/* The routines of compute.h for AArch64, with nothing beyond ARMv8.0-A. */
#ifndef COMPUTE_NEON_NEON_H
#define COMPUTE_NEON_NEON_H

#include "compute/compute.h"

void neon_matmul(const Matmul *job);
void neon_add_conversions(Compute *table);
void neon_add_lanewise(Compute *table);
void neon_add_arrays(Compute *table);
void neon_add_across(Compute *table);
void neon_add_registers(RegisterRoutines *table);

#endif
