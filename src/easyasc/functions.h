/* What the lowerings of vector functions share. */
#ifndef EASYASC_FUNCTIONS_H
#define EASYASC_FUNCTIONS_H

#include "easyasc/lowering.h"

/* A register of the function that is being traced. */
const VectorRegister *new_vector_register(Program *program, cv_dtype dtype, bool is_mask);

/* Appends the step with the call's registers, in their order. A mask that is named `mask` governs.
 */
Statement *append_step(Call *call, RegisterStep step);
Statement *append_bare_step(Program *program, RegisterStep step);

/* The rounding that a cast has unless it is given one. */
static inline cv_round usual_round(cv_dtype to) {
    return to == CV_HIF8 ? CV_ROUND_AWAY : CV_ROUND_EVEN;
}

#endif
