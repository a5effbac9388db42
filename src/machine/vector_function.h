/* For code that runs as a vector function. */
#ifndef MACHINE_VECTOR_FUNCTION_H
#define MACHINE_VECTOR_FUNCTION_H

#include "machine/machine.h"
#include "registers/registers.h"

/* That of the vector function that this thread is in, once core_registers has given it; or NULL. */
extern _Thread_local RegisterUnit *running_unit __attribute__((visibility("hidden")));

/* The core's register unit. Outside a vector function, or on a chip without one, the core stops. */
RegisterUnit *core_registers(Core *core, cv_site site);
/* Reports the fault of a unit that has failed. Returns only under keep_going. */
void registers_refuse(RegisterUnit *unit);
/* The byte that fresh memory holds. */
uint8_t core_fill(const Core *core);

#endif
