/* The values of the routines that are built on the logistic function: sigmoid, swish and gelu. */
#ifndef ISA_LOGISTIC_H
#define ISA_LOGISTIC_H

#include "isa/family.h"

/* One row of the routine in `work`. */
void logistic_row(const Work *work, const Compute *compute, uint8_t *to, const uint8_t *from);

#endif
