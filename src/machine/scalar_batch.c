/* Ends a batch of scalar accesses, and hands it to the observers. */
#include "machine/scalar_quick.h"

#include "base/math.h"
#include "machine/internal.h"

void permit_aim(Permit *permit, int64_t offset, uint32_t number, uint64_t step) {
    Operand *operand = permit->work.operands;
    operand->room_bytes -= offset - operand->offset_bytes;
    operand->offset_bytes = permit->access.bytes.start = offset;
    operand->stream.at = permit->host + offset;
    permit->work.chip_moves++;
    permit->work.number = number;
    permit->work.step = step;
}

const Event *scalar_event(const ScalarBatch *batch, ScalarTurn turn) {
    permit_aim(turn.permit, turn.access->offset_bytes, scalar_number(batch, turn.access),
               turn.access->step);
    turn.permit->work.operands->stream.at = (uint8_t *)&turn.access->bits;
    return &turn.permit->event;
}

const ScalarTurn *scalar_turns(const ScalarBatch *batch) {
    ScalarTurn *turns = batch->turns;
    uint64_t first_step = batch->first_step;
    for (Permit *permit = batch->permits; permit && !*batch->has_turns;
         permit = permit->next_granted) {
        FOR_EACH_SCALAR(access, permit) {
            turns[access->step - first_step] = (ScalarTurn){permit, access};
        }
    }
    *batch->has_turns = true;
    return turns;
}

int scalar_latest_turns(const ScalarBatch *batch, int slot, ScalarTurn *turns, int most) {
    int count = 0;
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        for (const ScalarAccess *access = permit->end;
             permit->caring >> slot & 1 && access != permit->accesses;) {
            uint64_t step = (--access)->step;
            if (count == most && turns[most - 1].access->step > step) break;
            int at = count < most ? count++ : most - 1;
            for (; at && turns[at - 1].access->step < step; at--) turns[at] = turns[at - 1];
            turns[at] = (ScalarTurn){permit, access};
        }
    }
    return count;
}

static bool is_even(const ScalarAccess *first, const ScalarAccess *last) {
    typedef uint64_t Pair
        __attribute__((vector_size(16), aligned(8), may_alias)); /* offset and step */
    if (last - first < 2) return true;
    Pair due = *(const Pair *)first, pitch = *(const Pair *)(first + 1) - due, errors = {0};
    if (due[0] + (uint64_t)(last - first) * pitch[0] != (uint64_t)last->offset_bytes) return false;
#pragma GCC unroll 8
    for (const ScalarAccess *access = first; access != last + 1; access++, due += pitch)
        errors |= *(const Pair *)access ^ due;
    return !(errors[0] | errors[1]);
}

static void find_span(Permit *permit) {
    const ScalarAccess *first = permit->accesses, *last = permit->end - 1;
    permit->is_even = is_even(first, last);
    int64_t lowest = min64(first->offset_bytes, last->offset_bytes);
    int64_t highest = max64(first->offset_bytes, last->offset_bytes);
    if (!permit->is_even) {
        FOR_EACH_SCALAR(access, permit) {
            lowest = min64(lowest, access->offset_bytes);
            highest = max64(highest, access->offset_bytes);
        }
    }
    permit->first_byte = lowest;
    permit->end_byte = highest + permit->element_bytes;
}

/* It has at least one access. */
static void close_permit(Core *core, const ScalarBatch *batch, Permit *permit) {
    find_span(permit);
    if (permit->end[-1].step == core->step) core->state.site = permit->site;
    bool writes = permit->mode & SCALAR_WRITES;
    Memory *memory = writes ? memory_of(core, permit->work.operands) : NULL;
    if (memory)
        memory->stale_bytes = max64(memory->stale_bytes, permit->address + permit->end_byte);
    if (permit->takes_flags)
        implicit_note_scalar(core, permit->ref.buffer, writes,
                             scalar_number(batch, permit->end - 1));
}

/* These checks are seldom in play, so they take the accesses one by one. */
static void declare_each(Core *core, const ScalarBatch *batch) {
    Machine *machine = core->group->machine;
    for (const ScalarTurn *turn = scalar_turns(batch), *end = turn + batch->count; turn < end;
         turn++) {
        bool is_aliased = core->state.aliased && turn->permit->work.operands->memory != CV_GM;
        if (!core->has_strayed && !is_aliased) continue;
        const Event *event = scalar_event(batch, *turn);
        if (core->has_strayed) NOTIFY(machine, declared_after_stray, core, event);
        if (is_aliased) NOTIFY(machine, declared_with_aliases, core, event);
    }
}

void scalars_read_stored_bits(const Scalars *scalars) {
    for (Permit *permit = scalars->granted; permit; permit = permit->next_granted) {
        read_stored_bits(permit, permit->element_bytes);
        permit->has_unread_bits = false;
    }
}

void scalars_empty_batch(Core *core) {
    Scalars *scalars = core->scalars;
    scalars->first_step = core->step + 1;
    scalars->last_step = core->step + BATCH_ACCESSES;
    scalars->number_less_step = core->pipes[CV_PIPE_S].issued - (uint32_t)core->step;
}

void scalars_end_batch(Core *core) {
    Scalars *scalars = core->scalars;
    Pipe *pipe = &core->pipes[CV_PIPE_S];
    bool has_turns = false;
    ScalarBatch batch = {NULL,
                         (int)(core->step + 1 - scalars->first_step),
                         pipe->issued + 1,
                         scalars->first_step,
                         scalars->turns,
                         &has_turns};
    unsigned caring = 0;
    core->before_step = NULL;
    for (Permit *permit = scalars->granted, *next; permit; permit = next) {
        read_stored_bits(permit, permit->element_bytes);
        permit->has_unread_bits = false;
        next = permit->next_granted;
        permit->width_bytes = 0;
        if (permit->end == permit->accesses) continue;
        close_permit(core, &batch, permit);
        caring |= permit->caring;
        permit->next_granted = batch.permits;
        batch.permits = permit;
    }
    scalars->granted = NULL;
    if (!batch.permits) return;
    pipe->issued += (uint32_t)batch.count - 1;
    pipe_next_number(core, CV_PIPE_S, core->state.site);
    if (core->has_strayed || core->state.aliased) declare_each(core, &batch);
    polling_note_scalars(core, &batch);
    const Observer *const *observers = core->group->machine->config.observers;
    for (; caring; caring &= caring - 1)
        observers[__builtin_ctz(caring)]->took_scalars(core, __builtin_ctz(caring), &batch);
}

void core_end_batch(Core *core) {
    if (core->before_step == scalars_end_batch) scalars_end_batch(core);
}
