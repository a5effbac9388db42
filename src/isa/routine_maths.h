/* The values of the routines that compute: dequantise, sigmoid, tanh, swish and gelu. */
#ifndef ISA_ROUTINE_MATHS_H
#define ISA_ROUTINE_MATHS_H

#include "isa/family.h"

enum { SCALES = SRC + 1 };

/* Before the rows of a dequantise, whose scales then wait in the scratch memory. */
void prepare_scales(const Work *work, Executor *executor, int64_t cols);
void compute_row(const Work *work, const Executor *executor, uint8_t *to, const uint8_t *from,
                 int64_t cols);

#endif
