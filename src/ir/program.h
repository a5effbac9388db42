/* A kernel in the easyasc language, recorded as a program that every core then interprets.
 *
 * A front end only traces: it passes each call that the kernel makes to program_call, by name.
 * What the call means is decided here.
 *
 *   ir.h          statements, registers and views
 *   build.c       checks a call's arguments against its signature, and finds its lowering
 *   scalars.c  control.c  views.c  globals.c  copies.c  cube.c  vectors.c  sync.c  print.c
 *                 the lowerings
 *   bridges.c  functions.c  register_moves.c
 *                 those of a5: between the sides, and vector functions
 *   split.c       one program for the cube and one for the vector cores
 *   auto_sync.c   inserts events from the order of the pipes
 *   interpret.c   runs a side on a core, and run_function.c a vector function
 *   emit.c        writes the program as Ascend C; emit.h lists its parts
 */
#ifndef IR_PROGRAM_H
#define IR_PROGRAM_H

#include "machine/machine.h"

typedef struct Program Program;

typedef enum ArgumentKind {
    ARGUMENT_NONE,
    ARGUMENT_INT,
    ARGUMENT_UINT, /* past INT64_MAX */
    ARGUMENT_REAL,
    ARGUMENT_TEXT,
    /* Handles that earlier calls gave, with their number in `whole`: */
    ARGUMENT_VAR,
    ARGUMENT_TENSOR,
    ARGUMENT_SLOTS,
    ARGUMENT_GLOBAL,
    ARGUMENT_EVENT,
    ARGUMENT_MUTEX,
    ARGUMENT_REGISTER,
    ARGUMENT_MASK,
    ARGUMENT_OTHER, /* anything else, with the name of its type in `text` */
    ARGUMENT_KINDS
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    int64_t whole;
    double real;
    const char *text;
} Argument;

enum { MOST_ARGUMENTS = 32 };

/* NULL if there is no memory. */
Program *program_new(const Chip *chip, const Compute *compute, int64_t cubes, bool vector_only);
void program_free(Program *program);

/* After one of these two has given false, the program is spoilt, and both keep giving false. */
bool program_call(Program *program, const char *name, cv_site site, const Argument *arguments,
                  int count, Argument *result);
bool program_finish(Program *program);
const Fault *program_fault(const Program *program, cv_site *site);

/* The global tensors, in the order that the launch must declare them. */
typedef struct ProgramTensor {
    const char *name;
    cv_dtype dtype;
    int64_t rows, cols;
    bool is_workspace, is_written;
} ProgramTensor;

/* NULL past the last one. */
const ProgramTensor *program_tensor(const Program *program, size_t index);

/* What sim_print has written on each core in turn; NULL past the last. */
Text *program_printed(const Program *program, size_t index);

/* How to launch a finished program. The entry's context is the program. */
cv_cores program_cores(const Program *program, int64_t *blocks);
/* Whether the kernel declares a buffer with several slots. Those of matmul do not count. */
bool program_has_own_slots(const Program *program);
void program_entry(Core *core, const void *program);

/* In place of a launch, a program may be written as Ascend C. This comes before its first call. */
void program_trace_for_source(Program *program);

typedef struct ProgramSource {
    const char *kernel_name;
    /* Handles, each with the user's name as its text. The kernel's parameters come first. */
    const Argument *names;
    size_t name_count, parameter_count;
} ProgramSource;

/* The text belongs to the program. NULL after a fault. */
const char *program_source(Program *program, const ProgramSource *source);

#endif
