/* The all-core barrier, with the ids and steps that the vendor's SyncAll uses, so that a kernel's
 * own flags collide with it just where they would on the chip. */
#include "runtime/calls.h"

enum { CUBES_MEET = 11, VECTORS_ARRIVE, VECTORS_LEAVE, VECTORS_MEET };

static const Purpose purpose = {
    "the all-core barrier, on flag",
    "every core must reach an all-core barrier equally often, also one with no work", false,
    CV_CROSS_SIDES};

static void meet(Core *core, cv_site site, cv_pipe pipe, int id) {
    core_cross_set(core, site, CV_CROSS_ALL, pipe, id);
    core_cross_wait(core, site, id, &purpose);
}

/* Where the chip and the launch have mode 4, the steps within a block use it. */
static cv_cross_mode local_mode(Core *core) {
    return core_has_pairs(core) ? CV_CROSS_PAIR : CV_CROSS_SIDES;
}

static void lead_block(Core *core, cv_site site) {
    cv_cross_mode mode = local_mode(core);
    int64_t partners = mode == CV_CROSS_PAIR ? 2 : core_identity(core)->mixed;
    Pipes pipes = core_state(core)->platform->architecture->pipes[SIDE_CUBE];
    cv_pipe pipe = pipes_have(pipes, CV_PIPE_MTE3) ? CV_PIPE_MTE3 : CV_PIPE_FIX;
    for (int64_t i = 0; i < partners; i++)
        core_cross_wait_on(core, site, mode, CV_PIPE_S, VECTORS_ARRIVE + i * CROSS_IDS, &purpose);
    meet(core, site, CV_PIPE_FIX, CUBES_MEET);
    for (int64_t i = 0; i < partners; i++)
        core_cross_set(core, site, mode, pipe, VECTORS_LEAVE + i * CROSS_IDS);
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
        if (!vectors_only) lead_block(core, site);
    } else if (vectors_only || !identity->mixed) {
        meet(core, site, CV_PIPE_MTE3, VECTORS_MEET);
    } else {
        core_cross_set(core, site, local_mode(core), CV_PIPE_MTE3, VECTORS_ARRIVE);
        core_cross_wait_on(core, site, local_mode(core), CV_PIPE_S, VECTORS_LEAVE, &purpose);
    }
}

/* The chip's vector cores poll the workspace. This is the same barrier without the polling. */
void sync_all_through(Core *core, cv_site site, cv_ref global, cv_ref local, int32_t cores) {
    const CoreIdentity *identity = core_identity(core);
    if (identity->side == SIDE_CUBE) return;
    if (global.buffer <= 0 || local.buffer <= 0)
        call_refuse(core, site, CODE_INVALID_ARGUMENT, "a workspace of SyncAll has no memory");
    int64_t all = identity->blocks * identity->sub_blocks;
    if (cores && cores != all)
        call_refuse(core, site, CODE_UNSUPPORTED,
                    "SyncAll over %d of the %d vector cores is not modelled", cores, (int)all);
    sync_all(core, site, true);
}
