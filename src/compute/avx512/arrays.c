/* The loops that are written once, built for AVX-512. */
#include "compute/avx512/avx512.h"
#include "compute/portable/array_loops.h"
#include "compute/portable/lanewise_loops.h"

void avx512_add_arrays(Compute *table) {
    ArrayRoutines narrower = table->arrays;
    add_array_loops(&table->arrays);
    add_lanewise_loops(table);
    table->arrays.compress = narrower.compress;
}
