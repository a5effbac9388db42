/* race: keeps a summary of where each pipe has been, and when. It tells which pipes an access could
 * race with, and so spares nearly every search of their trails. */
#include "check/race.h"

const Access *race_join_accesses(const Core *core, const Event *event, const Access *first,
                                 Span *span) {
    *span = access_span(core, first);
    int64_t host = span->start - first->bytes.start;
    const Access *next = first + 1, *end = event->accesses + event->count;
    for (; next < end && next->operand == first->operand && next->kind == first->kind; next++)
        *span = (Span){min64(span->start, host + next->bytes.start),
                       max64(span->end, host + footprint_end(&next->bytes))};
    return next;
}

uint32_t race_rivals(const Core *core, const RaceWatch *watch, cv_pipe pipe, const Access *access,
                     Span span) {
    const Clock *known = token_sure(&core->pipes[pipe].known);
    bool changes = access->kind != ACCESS_READ;
    uint32_t lanes = race_other_lanes(core, pipe);
    return access->operand->memory == CV_GM
               ? global_rivals(watch, span, changes, known, lanes)
               : zones_rivals(&watch->zones, span, changes, known, lanes);
}

static TensorRange *range_from(GlobalUse *use, int64_t start) {
    for (TensorRange *range = use->ranges; range < use->ranges + use->count; range++)
        if (range->start == start) return range;
    if (use->count < TOLD_TENSORS) use->ranges[use->count++] = (TensorRange){start, {0, 0}};
    TensorRange *last = &use->ranges[use->count - 1];
    last->start = min64(last->start, start);
    return last;
}

TensorRange *race_note_span(const Core *core, RaceWatch *watch, cv_pipe pipe, const Access *access,
                            Span span, uint32_t number) {
    int lane = core->pipes[pipe].lane;
    bool changes = access->kind != ACCESS_READ, is_global = access->operand->memory == CV_GM;
    watch->active[is_global] |= 1U << lane;
    if (!is_global) {
        uint32_t *latest = &watch->zones.cells[zones_enter(&watch->zones, span, changes, lane)];
        if (number > *latest) *latest = number;
        return NULL;
    }
    const Buffer *tensor = core_buffer(&core->state, access->operand->buffer);
    if (tensor->constant) return NULL;
    GlobalUse *use = &watch->global[lane];
    TensorRange *range = range_from(use, min64((intptr_t)tensor->host, span.start));
    global_use_note(use, range, changes, span.end, number);
    return range;
}
