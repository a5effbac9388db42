/* kernel.h: the vector unit's mode and result registers. */
#include "api/launch.h"

#include "machine/model.h"

/* NULL outside a kernel. */
static Modes *modes_at(cv_site site) {
    Core *core = calling_core(site);
    if (!core) return NULL;
    core_begin_step(core, site);
    return &core_state(core)->modes;
}

void cv_set_mask_mode_(cv_site site, bool counting) {
    Modes *modes = modes_at(site);
    if (modes) modes->counting = counting, modes->counting_site = site;
}

void cv_set_mask_words_(cv_site site, uint64_t high, uint64_t low) {
    Modes *modes = modes_at(site);
    if (!modes) return;
    modes->mask[0] = low;
    modes->mask[1] = high;
}

void cv_set_mask_length_(cv_site site, int64_t length) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    core->step++; /* the scalar unit takes one to make the mask, and one to set it */
    CoreState *state = core_state(core);
    if (!state->modes.counting && length >= 0)
        core_set_mask(state, first_lanes(length - 64), first_lanes(length));
    else if (!core_set_mask_count(state, length, core_fault(core))) /* which reports one below 0 */
        core_refuse(core, site);
}

void cv_set_cast_scale_at(cv_site site, double scale) {
    Modes *modes = modes_at(site);
    if (modes) modes->cast_scale = scale;
}

void cv_init_modes_(cv_site site) {
    Core *core = calling_core(site);
    if (!core) return;
    core_begin_step(core, site);
    core_init_modes(core_state(core));
}

uint64_t cv_vector_result_at(cv_site site, cv_result which) {
    Core *core = calling_core(site);
    if (!core) return 0;
    if ((unsigned)which <= CV_RESULT_MERGED3) return core_vector_result(core, site, which);
    core_begin_step(core, site);
    fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "%d is not a result of the vector unit",
              (int)which);
    core_refuse(core, site);
    return 0;
}
