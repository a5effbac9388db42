/* Beginning a step of a core's program. */
#ifndef MACHINE_STEP_H
#define MACHINE_STEP_H

#include "machine/model.h"

/* Whatever must come first: see Core.attended_step. The step then needs no more. In pipes.c. */
void attend_before_step(Core *core, cv_site site);

static inline bool step_needs_attention(const Core *core) {
    return core->step >= core->attended_step;
}

static inline void count_step(Core *core, cv_site site) {
    core->state.site = site;
    core->step++;
}

/* core_begin_step, for the steps that a kernel takes most often. */
static inline void begin_step(Core *core, cv_site site) {
    if (__builtin_expect(step_needs_attention(core), 0)) attend_before_step(core, site);
    count_step(core, site);
}

#endif
