/* The loops that are written once. Those over arrays are built for NEON in portable/ already. */
#include "compute/neon/neon.h"
#include "compute/portable/lanewise_loops.h"

void neon_add_arrays(Compute *table) { add_lanewise_loops(table); }
