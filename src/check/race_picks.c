/* race, for the runs that a gather or a scatter picks: if nothing unordered lies anywhere among
 * them, they only go into the shadow of picked.h. */
#include "check/race.h"

void race_recall_picks(Core *core, RaceWatch *watch, Trail *trail, const Footprint *bytes,
                       uint32_t known) {
    Records runs = {0};
    bool good = !trail->picked || picked_take(trail->picked, bytes, known, &runs);
    for (size_t i = 0; i < runs.count && good; i++)
        good = trail_add_local(trail, &watch->nodes, &runs.items[i]);
    VEC_FREE(&runs);
    if (!good) core_out_of_memory(core);
}

static Picked *picked_for(Core *core, RaceWatch *watch, const Record *span) {
    Trail *trail = &watch->trails[false][record_lane(span)][span->kind];
    if (trail->picked && picked_is_full(trail->picked))
        race_recall_picks(core, watch, trail, NULL, 0);
    if (trail->picked) return trail->picked;
    const Memory *ub = core->state.memories[CV_UB];
    Picked **kept = &watch->picked[core->index][span->kind];
    if (!*kept && !(*kept = picked_new(ub->capacity_bytes))) core_out_of_memory(core);
    picked_reset(*kept, (intptr_t)ub->bytes);
    (*kept)->stencils.count = 0;
    return trail->picked = *kept;
}

/* Sparse ones replace little of each other, and once they fill the list they go into the cells, or
 * else become records. Gives false if there is no memory. */
static bool add_stencil(Core *core, RaceWatch *watch, const Record *span, const Picks *picks) {
    Picked *picked = picked_for(core, watch, span);
    int64_t host = span->bytes.start - picks->lowest;
    stencils_replace(&picked->stencils, host, picks->stencil);
    if (picked->stencils.count == MOST_STENCILS) {
        if ((host | picks->stencil->unit_bytes) % PICKED_CELL_BYTES == 0)
            return picked_add(picked, span, picks);
        race_recall_picks(core, watch, &watch->trails[false][record_lane(span)][span->kind], NULL,
                          0);
    }
    return stencils_add(&picked->stencils, span, host, picks->stencil);
}

bool race_picking(Core *core, int slot, const Event *event, const Picks *picks) {
    RaceWatch *watch = core->group->observed[slot];
    Record span;
    if (!race_make_record(&span, core, event, event->accesses) ||
        (!picks->stencil && span.bytes.start % PICKED_CELL_BYTES) ||
        race_is_near(core, watch, event->accesses, &span))
        return false;
    if (!(picks->stencil ? add_stencil(core, watch, &span, picks)
                         : picked_add(picked_for(core, watch, &span), &span, picks)))
        core_out_of_memory(core);
    int lane = record_lane(&span);
    uint32_t *first = race_first_step(watch, lane, event->site);
    if (!*first) *first = (uint32_t)event->work->step;
    race_note_span(core, watch, span.pipe, event->accesses, access_span(core, event->accesses),
                   span.number);
    return true;
}
