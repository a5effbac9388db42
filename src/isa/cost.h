/* What an instruction takes when it has the chip to itself. A family's `cost` is one of the first
 * three routines, or is made with the others. The figures are the chip's, in chip/rates.h. */
#ifndef ISA_COST_H
#define ISA_COST_H

#include "isa/isa.h"

#include "chip/rates.h"

/* By the bytes and runs that it moves between two memories. */
Cost cost_of_transfer(const Timed *timed);
/* A vector instruction that takes a cycle for each repeat of its sweep. */
Cost cost_by_repeats(const Timed *timed);
/* One that has no sweep, and takes a cycle for each 256 bytes that it writes. */
Cost cost_by_bytes(const Timed *timed);

/* So many cycles, after those that any vector instruction takes to start. */
static inline Cost vector_cost(const Timed *timed, double cycles) {
    return (Cost){timed->rates->vector_start_cycles + cycles, 0};
}

double repeats_of(const Timed *timed);
double bytes_written(const Timed *timed);
/* What one repeat takes to fetch and store its first three operands. */
double operand_cycles(const Timed *timed);

/* What moving these runs of GM takes, as a multiple of their bytes. */
double ragged_factor(const Rates *rates, int64_t start, int64_t run_bytes, int64_t pitch_bytes);

#endif
