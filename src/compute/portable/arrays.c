/* The loops over arrays, for any CPU. */
#include "compute/portable/array_loops.h"

void portable_add_arrays(Compute *table) { add_array_loops(&table->arrays); }
