/* Compiles device code so that it announces its accesses through pointers, whatever options the
 * user gives the compiler. announce.h says how the assembly is changed. */
#ifndef CLI_POINTER_CHECKS_H
#define CLI_POINTER_CHECKS_H

#include "cli/compile.h"

bool checks_pointers(const Unit *unit, Pass pass);
/* `step` compiles the pass, but names no goal and no output. It is taken over. */
int compile_checking_pointers(const Unit *unit, Pass pass, Words *step, const char *output);

#endif
