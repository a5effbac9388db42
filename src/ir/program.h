/* A kernel as data: easyasc/ makes a program, and interpret/ runs it or emit/ writes it out. Those
 * three know nothing of each other. This is a program from outside, and ir.h has its inside. */
#ifndef IR_PROGRAM_H
#define IR_PROGRAM_H

#include "machine/machine.h"

typedef struct Program Program;

typedef struct ProgramTarget {
    const Chip *chip;
    const Compute *compute;
    int64_t cubes;
    bool vector_only;
    bool for_source; /* it is to be written out, and not run */
} ProgramTarget;

/* What has spoilt the program, and where. */
const Fault *program_fault(const Program *program, cv_site *site);

/* A register's number. 0 means "none", and reads as zero. */
typedef int32_t Reg;

enum { MOST_DIMENSIONS = 8 };

/* The global tensors, in the order that the launch must declare them. */
typedef struct ProgramTensor {
    const char *name;
    cv_dtype dtype;
    int64_t rows, cols;
    bool is_workspace, is_written;
    int rank;
    Reg size[MOST_DIMENSIONS];
} ProgramTensor;

/* NULL past the last one. */
const ProgramTensor *program_tensor(const Program *program, size_t index);

/* What the kernel has printed on each core in turn; NULL past the last. */
Text *program_printed(const Program *program, size_t index);

/* How to launch it. */
cv_cores program_cores(const Program *program, int64_t *blocks);

#endif
