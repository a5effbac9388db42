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
    return trail->picked = *kept;
}

bool race_picking(Core *core, int slot, const Event *event, const Picks *picks) {
    RaceWatch *watch = core->group->observed[slot];
    Record span;
    if (!race_make_record(&span, core, event, event->accesses) ||
        span.bytes.start % PICKED_CELL_BYTES || race_is_near(core, watch, &span))
        return false;
    if (!picked_add(picked_for(core, watch, &span), &span, picks)) core_out_of_memory(core);
    int lane = record_lane(&span);
    watch->active[CV_UB] |= 1U << lane;
    note_numbers(watch, CV_UB, lane, span.number, span.kind != ACCESS_READ);
    return true;
}
