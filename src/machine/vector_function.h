/* For code that runs as a vector function. */
#ifndef MACHINE_VECTOR_FUNCTION_H
#define MACHINE_VECTOR_FUNCTION_H

#include "machine/model.h"
#include "registers/registers.h"

/* What current_core gives, for calls that cannot afford one more. */
extern _Thread_local Core *running_core __attribute__((visibility("hidden")));

/* The unit of the vector function that this thread is in, once it has used it; or NULL. */
static inline RegisterUnit *running_unit(void) {
    const Core *core = running_core;
    return core && core->executor.call_ends ? core->executor.registers : NULL;
}

/* The core's register unit. Outside a vector function, or on a chip without one, the core stops. */
RegisterUnit *core_registers(Core *core, cv_site site);
/* Reports the fault of a unit that has failed. Returns only under keep_going. */
void registers_refuse(RegisterUnit *unit);
/* The byte that fresh memory holds. */
uint8_t core_fill(const Core *core);

#endif
