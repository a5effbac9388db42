/* Compiles device code so that it announces its accesses through pointers, whatever options the
 * user gives the compiler. announce.h says how the assembly is changed. */
#ifndef CC_POINTER_CHECKS_H
#define CC_POINTER_CHECKS_H

#include "cc/compile.h"

bool checks_pointers(const Unit *unit, CompilerPass pass);
/* `step` compiles the pass, but names no goal and no output. It is taken over. */
int compile_checking_pointers(const Unit *unit, CompilerPass pass, Words *step, const char *output);

#endif
