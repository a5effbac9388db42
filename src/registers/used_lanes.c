/* A load has no mask, so it reads lanes that the kernel may not want. Its entry in the log is cut
 * back to the last lane that a mask let through.
 *
 * A register's `carries_` has the bit of each load whose lanes are still in their places in it. An
 * operation that masks, stores or moves those lanes uses them, and its result carries nothing. A
 * load that nothing has used when its bit is taken again, or the log handed on, stays whole.
 */
#include "registers/unit.h"

void use_first_bytes(RegisterUnit *unit, uint64_t loads, int64_t bytes) {
    for (uint64_t left = loads & unit->cuttable; left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        uint16_t *used = &unit->used_bytes[bit];
        *used = (uint16_t)max64(unit->partly_used >> bit & 1 ? *used : 0, bytes);
    }
    unit->partly_used |= loads & unit->cuttable;
}

void cut_loads(RegisterUnit *unit, uint64_t loads) {
    for (uint64_t left = loads & unit->partly_used & unit->cuttable; left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        RegisterAccess *load = unit->loads[bit];
        uint32_t even_bytes = (uint32_t)unit->origins[load->runs.origin].even_bytes;
        uint32_t bytes = (unit->used_bytes[bit] * even_bytes + REGISTER_BYTES - 1) / REGISTER_BYTES;
        load->runs.bytes = (uint16_t)min64(load->runs.bytes, bytes);
        if (!bytes) *load = (RegisterAccess){.runs.kind = LOGGED_BARRIER}; /* between nothing */
    }
    unit->partly_used &= ~loads;
    unit->cuttable &= ~loads;
}
