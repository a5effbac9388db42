/* Runs a finished program on every core.
 *
 *   quicken.c        prepares the statements
 *   interpret.c      runs a side on a core
 *   access.c         scalar loads and stores
 *   run_function.c   the loop over statements, and vector functions
 *   print.c          what the kernel prints
 */
#ifndef INTERPRET_INTERPRET_H
#define INTERPRET_INTERPRET_H

#include "ir/program.h"

/* Once, before the launch. False after a fault. */
bool interpret_prepare(Program *program);
/* The launch's entry, whose context is the program. */
void interpret_entry(Core *core, const void *program);

#endif
