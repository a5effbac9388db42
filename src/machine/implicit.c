/* The flags that the vendor's compiler inserts on a vector core, between the scalar pipe and the
 * others, where both go through tensors. It decides before the kernel runs and so may not know
 * offsets; this goes by whole buffers. The edges are real ones: whatever else they order is
 * ordered. But the manual promises one only for a true conflict, so each begins as presumed. */
#include "machine/internal.h"

#include "base/math.h"

static Token presumed(Token token) {
    token.presumes = true;
    token.sure = (Clock){0};
    return token;
}

void core_confirm_implicit_flag(Core *core, cv_pipe from, cv_pipe to) {
    Token *known = &core->pipes[to].known;
    if (!known->presumes) return;
    int lane = clock_lane(core->index, (int)from), cores = core->group->core_count;
    if (to == CV_PIPE_S) {
        Clock promised = *token_sure(&core->pipes[from].known);
        promised.at[lane] = core->pipes[from].started;
        clock_meet_cores(&promised, &known->local, cores);
        clock_join_cores(&known->sure, &promised, cores);
        core->scalar_version++;
    } else { /* the pipe may be behind, and has had its flag from an earlier point of the program */
        known->sure.at[lane] = known->local.at[lane];
    }
    known->presumes = !clocks_equal(&known->sure, &known->local, cores);
}

/* Tensors and on-chip buffers take turns from 1 on, since few of the tensors' numbers may be in
 * use. */
static inline size_t use_place(const Core *core, int32_t number) {
    int32_t on_chip = number - core->state.platform->tensor_count;
    return (size_t)(on_chip > 0 ? 2 * on_chip - 1 : 2 * number);
}

static inline BufferUse *use_of(const Core *core, int32_t number) {
    return &core->uses.items[use_place(core, number)];
}

static void make_uses(Core *core) {
    int64_t most =
        max64((int64_t)core->state.buffers.count, platform_tensors_in_use(core->state.platform));
    size_t needed = 2 * (size_t)most + 1;
    if (core->uses.count >= needed) return;
    size_t more = needed - core->uses.count;
    BufferUse *added = VEC_GROW(&core->uses, more);
    if (!added) core_out_of_memory(core);
    memset(added, 0, more * sizeof *added);
}

/* The latest instruction of `pipe` that an access of this kind would conflict with. */
static uint32_t conflicting(const BufferUse *use, cv_pipe pipe, AccessKind kind) {
    uint32_t read = kind == ACCESS_READ ? 0 : use->last[0][pipe];
    return read > use->last[1][pipe] ? read : use->last[1][pipe];
}

/* The same over a buffer and all that overlap it. */
static uint32_t conflicting_in(const Core *core, int32_t number, cv_pipe pipe, AccessKind kind) {
    const CoreState *state = &core->state;
    uint32_t latest = conflicting(use_of(core, number), pipe, kind);
    const Buffer *buffer = core_buffer(state, number);
    if (!state->aliased || buffer->memory == CV_GM) return latest;
    for (int32_t i = state->platform->tensor_count + 1; i <= core_buffer_count(state); i++) {
        uint32_t other = conflicting(use_of(core, i), pipe, kind);
        if (other > latest && buffers_overlap(buffer, core_buffer(state, i))) latest = other;
    }
    return latest;
}

static bool scalar_must_wait(const Core *core, int32_t buffer, cv_pipe pipe, AccessKind kind) {
    uint32_t known = core->pipes[CV_PIPE_S].known.local.at[clock_lane(core->index, (int)pipe)];
    return known < core->pipes[pipe].issued && known < conflicting_in(core, buffer, pipe, kind);
}

bool implicit_scalar_waits(Core *core, int32_t buffer, AccessKind kind) {
    if (core->uses.count <= use_place(core, buffer)) make_uses(core);
    bool waits = false;
    if (core->state.aliased && buffer > core->state.platform->tensor_count) {
        make_uses(core);
        for (cv_pipe pipe = CV_PIPE_S + 1; (int)pipe < PIPE_COUNT; pipe++)
            waits |= scalar_must_wait(core, buffer, pipe, kind);
        return waits;
    }
    const uint32_t *known = &core->pipes[CV_PIPE_S].known.local.at[clock_lane(core->index, 0)];
    const BufferUse *use = use_of(core, buffer);
    for (int writes = kind == ACCESS_READ; writes < 2; writes++) {
#pragma GCC unroll 8
        for (int pipe = CV_PIPE_S + 1; pipe < PIPE_COUNT; pipe++)
            if (known[pipe] < use->last[writes][pipe]) return true;
    }
    return false;
}

void implicit_sync_scalar(Core *core, cv_site site, int32_t buffer, AccessKind kind) {
    make_uses(core);
    for (cv_pipe pipe = CV_PIPE_S + 1; (int)pipe < PIPE_COUNT; pipe++) {
        if (!scalar_must_wait(core, buffer, pipe, kind)) continue;
        Token token = presumed(core_await_pipe(core, site, pipe));
        pipe_join(core, (Taken){TOOK_DRAIN, CV_PIPE_S, site, core->step, .is_idle = true}, &token);
    }
}

void implicit_note_scalar(Core *core, int32_t buffer, bool writes, uint32_t number) {
    uint32_t *last = &use_of(core, buffer)->last[writes][CV_PIPE_S];
    if (number > *last) *last = number;
}

void implicit_sync(Core *core, const Plan *plan) {
    const Work *work = &plan->work;
    Pipe *scalar = &core->pipes[CV_PIPE_S];
    if (work->pipe == CV_PIPE_S)
        return implicit_sync_scalar(core, work->site, work->operands->buffer,
                                    plan->event.accesses->kind);
    Pipe *own = &core->pipes[work->pipe];
    if (own->scalar_edge >= scalar->issued) return;
    make_uses(core);
    for (int i = 0; i < MOST_OPERANDS && own->scalar_edge < scalar->issued; i++) {
        int32_t buffer = work->operands[i].buffer;
        if (!buffer || conflicting_in(core, buffer, CV_PIPE_S, i ? ACCESS_READ : ACCESS_WRITE) <=
                           own->scalar_edge)
            continue;
        own->scalar_edge = scalar->issued;
        Token token = presumed(pipe_token(core, CV_PIPE_S));
        pipe_learn(core, work->pipe, &token);
    }
}

void implicit_plan(Core *core, Plan *plan) {
    const Work *work = &plan->work;
    plan->use_count = 0;
    memset(plan->uses, 0, sizeof plan->uses);
    make_uses(core);
    if (!core_has_implicit_flags(core) || !work->by_tensor) return;
    bool first_is_written = work->pipe != CV_PIPE_S || plan->event.accesses->kind != ACCESS_READ;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        if (!work->operands[i].buffer) continue;
        const uint32_t *use =
            &use_of(core, work->operands[i].buffer)->last[!i && first_is_written][work->pipe];
        plan->uses[plan->use_count++] = (uint32_t)(use - (uint32_t *)core->uses.items);
    }
}

uint64_t core_vector_result(Core *core, cv_site site, cv_result which) {
    core_begin_step(core, site);
    if (core->identity.side != SIDE_VECTOR) return 0;
    if (core_has_implicit_flags(core) && which != CV_RESULT_KEPT) {
        core_drain(core, site, CV_PIPE_V);
    } else { /* the value must exist, but nothing is documented to order memory */
        Token ended = {.from = {core_await_pipe(core, site, CV_PIPE_V).from[0]}};
        pipe_join(core, (Taken){TOOK_DRAIN, CV_PIPE_S, site, core->step, .is_idle = false}, &ended);
    }
    return core->executor.results.values[which];
}
