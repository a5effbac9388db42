/* For code that runs as a vector function. */
#ifndef MACHINE_VECTOR_FUNCTION_H
#define MACHINE_VECTOR_FUNCTION_H

#include "machine/model.h"
#include "registers/registers.h"

static inline RegisterUnit *running_unit(void) {
    const Core *core = current_core();
    return core && core->executor.call_ends ? core->executor.registers : NULL;
}

/* The core's register unit. Outside a vector function, or on a chip without one, the core stops. */
RegisterUnit *core_registers(Core *core, cv_site site);
/* Reports the fault of a unit that has failed. Returns only under keep_going. */
void registers_refuse(RegisterUnit *unit);
/* The byte that fresh memory holds. */
uint8_t core_fill(const Core *core);

#endif
