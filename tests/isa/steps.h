/* The lines of a test program, such as `copy dst=UB:half:64 src=GM:half:0 bursts=2`.
 *
 * A line names an instruction or another call of kernel.h, and then its fields. An operand is
 * MEMORY:TYPE:BYTE_OFFSET, with :BLOCK_STRIDE:REPEAT_STRIDE if it is strided.
 */
#ifndef TESTS_ISA_STEPS_H
#define TESTS_ISA_STEPS_H

#include "isa/isa.h"

/* Runs one line on the calling core, and cuts it up. There is a buffer for each memory. */
void step_run(char *line, cv_site site, const cv_ref buffers[MEMORY_COUNT]);
/* Prints each step with the names and kinds of its fields. */
void steps_list(void);

cv_memory memory_named(const char *name);
/* Ends the process unless `holds`: the request itself is wrong. */
void require(bool holds, const char *what);

#endif
