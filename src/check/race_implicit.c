/* Which of the compiler's flags the manual promises: those between a scalar access and another
 * pipe's access to the same bytes, both through tensors. machine/implicit.c goes by whole buffers,
 * so its flags are only presumed until the history of bytes confirms one here. */
#include "check/race.h"

typedef struct {
    Footprint bytes;
    uint32_t sure, presumed; /* what is known of the other pipe */
    bool is_found;
} Conflict;

static bool find_conflict(Record *earlier, void *context) {
    Conflict *conflict = context;
    Footprint bytes;
    conflict->is_found = earlier->by_tensor && earlier->number <= conflict->presumed &&
                         record_bytes_after(earlier, conflict->sure, &bytes) &&
                         footprints_overlap(&bytes, &conflict->bytes);
    return !conflict->is_found;
}

static bool find_touch(Scattered *scattered, Touch *touch, void *context) {
    (void)scattered;
    return touch->number > ((const Conflict *)context)->presumed;
}

static bool is_in(const Trail *trail, Conflict *conflict) {
    history_visit(&trail->history, &conflict->bytes, conflict->sure, find_conflict, conflict);
    for (Scattered *each = trail->scattered; each && !conflict->is_found; each = each->next)
        conflict->is_found =
            each->model.by_tensor &&
            !scattered_visit(each, &conflict->bytes, conflict->sure, find_touch, conflict);
    return conflict->is_found;
}

static bool has_conflict(Core *core, RaceWatch *watch, const Event *event, int lane) {
    const Token *known = &core->pipes[event->work->pipe].known;
    Conflict conflict = {.sure = known->sure.at[lane], .presumed = known->local.at[lane]};
    for (int i = 0; i < event->count; i++) {
        const Access *access = &event->accesses[i];
        const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
        conflict.bytes = access->bytes;
        conflict.bytes.start += (intptr_t)buffer_host(buffer, access->operand->second_ub);
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
            Trail *trail = &watch->trails[buffer->memory == CV_GM][lane][kind];
            if (trail_is_empty(trail) || !kinds_conflict(kind, access->kind)) continue;
            if (trail->picked)
                race_recall_picks(core, watch, trail, &conflict.bytes, conflict.sure);
            if (is_in(trail, &conflict)) return true;
        }
    }
    return false;
}

void race_confirm_implicit(Core *core, RaceWatch *watch, const Event *event) {
    cv_pipe to = event->work->pipe;
    if (!event->work->by_tensor || !core_has_implicit_flags(core)) return;
    const Token *known = &core->pipes[to].known;
    int end = to == CV_PIPE_S ? PIPE_COUNT : CV_PIPE_S + 1;
    for (cv_pipe from = CV_PIPE_S + (to == CV_PIPE_S); (int)from < end && known->presumes; from++) {
        int lane = clock_lane(core->index, (int)from);
        if (known->sure.at[lane] < known->local.at[lane] && has_conflict(core, watch, event, lane))
            core_confirm_implicit_flag(core, from, to);
    }
}
