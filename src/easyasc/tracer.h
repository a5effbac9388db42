/* The easyasc language. A front end only traces: it passes each call that the kernel makes to
 * tracer_call, by name. What the call means is decided here, and is added to a program.
 *
 *   tracer.c      a tracer's life, and the way from a call to its lowering
 *   arguments.c   checks a call's arguments against its signature
 *   statements.c  appends to the program; lowering.h has all that the lowerings share
 *   scalars.c  control.c  views.c  globals.c  copies.c  cube.c  matmul.c  vectors.c  sync.c
 *   print.c       the lowerings
 *   bridges.c  functions.c  register_operations.c  register_moves.c
 *                 those of a5: between the sides, and vector functions
 *   split.c       one list of statements for the cube and one for the vector cores
 *   auto_sync.c   inserts events from the order of the pipes
 *   names.c       the user's names, for a program that is written out
 */
#ifndef EASYASC_TRACER_H
#define EASYASC_TRACER_H

#include "ir/program.h"

typedef struct Tracer Tracer;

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
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    int64_t whole;
    double real;
    const char *text;
} Argument;

enum { MOST_ARGUMENTS = 32 };

/* NULL if there is no memory. */
Tracer *tracer_new(const ProgramTarget *target);
void tracer_free(Tracer *tracer);
/* It belongs to the tracer. */
Program *tracer_program(Tracer *tracer);

typedef struct TracedNames {
    const char *kernel_name;
    /* Handles, each with the user's name as its text. The kernel's parameters come first. */
    const Argument *names;
    size_t name_count, parameter_count;
} TracedNames;

/* These give false once the program has a fault. */
bool tracer_call(Tracer *tracer, const char *name, cv_site site, const Argument *arguments,
                 int count, Argument *result);
bool tracer_finish(Tracer *tracer);
/* For a finished program that is to be written out. The texts must last until it has been. */
bool tracer_name(Tracer *tracer, const TracedNames *names);

/* Whether the kernel declares a buffer with several slots. Those of matmul do not count. */
bool tracer_has_own_slots(const Tracer *tracer);

#endif
