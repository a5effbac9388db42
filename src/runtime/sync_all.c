/* The all-core barrier, with the ids and steps that the vendor's SyncAll uses, so that a kernel's
 * own flags collide with it just where they would on the chip. */
#include "runtime/runtime.h"

enum { CUBES_MEET = 11, VECTORS_ARRIVE, VECTORS_LEAVE, VECTORS_MEET };

static const Purpose purpose = {
    "the all-core barrier, on flag",
    "every core must reach an all-core barrier equally often, also one with no work", false,
    CV_CROSS_SIDES};

static void meet(Core *core, cv_site site, cv_pipe pipe, int id) {
    core_cross_set(core, site, CV_CROSS_ALL, pipe, id);
    core_cross_wait(core, site, id, &purpose);
}

void sync_all(Core *core, cv_site site, bool vectors_only) {
    const CoreIdentity *identity = core_identity(core);
    if (vectors_only && identity->side == SIDE_CUBE && !identity->mixed) {
        fault_set(core_fault(core), CODE_FLAG_MISUSE,
                  "this barrier joins vector cores, and the launch has none");
        core_refuse(core, site);
        return;
    }
    core_barrier(core, site, CV_PIPE_ALL);
    if (identity->side == SIDE_CUBE) {
        if (vectors_only) return;
        if (identity->mixed) core_cross_wait(core, site, VECTORS_ARRIVE, &purpose);
        meet(core, site, CV_PIPE_FIX, CUBES_MEET);
        if (identity->mixed)
            core_cross_set(core, site, CV_CROSS_SIDES, CV_PIPE_MTE3, VECTORS_LEAVE);
    } else if (vectors_only || !identity->mixed) {
        meet(core, site, CV_PIPE_MTE3, VECTORS_MEET);
    } else {
        core_cross_set(core, site, CV_CROSS_SIDES, CV_PIPE_MTE3, VECTORS_ARRIVE);
        core_cross_wait(core, site, VECTORS_LEAVE, &purpose);
    }
}
