#include "machine/scalar_quick.h"

#include "base/math.h"
#include "machine/board.h"

#define NO_KIND SCALAR_CLEANS /* no access has it alone */

/* A slip counts from its heading in 32 bits. */
#define FARTHEST_BYTES (INT64_C(1) << 29)

/* ---- Batches ---- */

static void aim(Permit *permit, int64_t offset, uint32_t number, uint64_t step) {
    Operand *operand = permit->work.operands;
    operand->room_bytes -= offset - operand->offset_bytes;
    operand->offset_bytes = permit->access.bytes.start = offset;
    operand->stream.at = permit->host + offset;
    permit->work.chip_moves++;
    permit->work.number = number;
    permit->work.step = step;
}

const Event *scalar_event(const ScalarBatch *batch, ScalarTurn turn) {
    aim(turn.permit, turn.access->offset_bytes, scalar_number(batch, turn.access),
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

static void find_span(Permit *permit) {
    const ScalarAccess *first = permit->accesses, *last = permit->end - 1, *access = first;
    if (first != last) {
        uint64_t steps = first[1].step - first->step, step = first[1].step;
        int64_t pitch_bytes = first[1].offset_bytes - first->offset_bytes,
                offset = first[1].offset_bytes;
        for (; access != last && access[1].step == step && access[1].offset_bytes == offset;
             access++)
            step += steps, offset += pitch_bytes;
    }
    permit->is_even = access == last;
    int64_t lowest = min64(first->offset_bytes, access->offset_bytes);
    int64_t highest = max64(first->offset_bytes, access->offset_bytes);
    for (; access <= last; access++) {
        lowest = min64(lowest, access->offset_bytes);
        highest = max64(highest, access->offset_bytes);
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
    if (permit->work.by_tensor && core_has_implicit_flags(core))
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

static void empty_batch(Core *core) {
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
    read_stored_bits(scalars);
    for (Permit *permit = scalars->granted, *next; permit; permit = next) {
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

/* ---- Making permits ---- */

void scalars_forget(Core *core) {
    Scalars *scalars = core->scalars;
    if (!scalars) return;
    for (int i = 0; i < scalars->count; i++) {
        scalars->permits[i]->width_bytes = 0;
        scalars->permits[i]->kind = NO_KIND;
    }
    scalars->count = 0;
    scalars->granted = NULL;
    scalars->unread = NULL;
}

void scalars_free(Core *core) {
    for (int i = 0; core->scalars && i < MOST_PERMITS; i++) free(core->scalars->permits[i]);
    free(core->scalars);
}

static Scalars *own_scalars(Core *core) {
    if (core->scalars) return core->scalars;
    Scalars *scalars = core->scalars = malloc(sizeof *scalars);
    if (!scalars) core_out_of_memory(core);
    memset(scalars, 0, offsetof(Scalars, turns));
    scalars->none.kind = NO_KIND;
    for (int i = 0; i < PERMIT_PLACES; i++)
        scalars->by_line[i] = scalars->by_call[i] = &scalars->none;
    return scalars;
}

/* An observer that follows instructions and takes no batches must see each access. */
static bool choose_observers(Core *core, Permit *permit) {
    const MachineConfig *config = &core->group->machine->config;
    permit->caring = permit->declaring = 0;
    memset(permit->memos, 0, (size_t)config->observer_count * sizeof(Memo));
    for (int slot = 0; slot < config->observer_count; slot++) {
        const Observer *observer = config->observers[slot];
        EventHooks hooks = {observer->declared, observer->starting, observer->finished};
        if (observer->choose_hooks) observer->choose_hooks(core, &permit->event, &hooks);
        if (hooks.declared) permit->declaring |= 1U << slot;
        if (!hooks.starting && !hooks.finished) continue;
        if (!observer->took_scalars) return false;
        permit->caring |= 1U << slot;
    }
    return true;
}

/* False for an access that is refused wherever it is, or that is unusual. */
static bool decode_permit(Core *core, Permit *permit) {
    Work *work = &permit->work;
    bool writes = permit->mode & SCALAR_WRITES, is_real = permit->mode & SCALAR_IS_REAL;
    work->family = &family_scalar;
    work->site = permit->site;
    work->chip_moves = 1;
    work->fields.scalar = (ScalarFields){permit->ref, is_real, writes, .bits = 0};
    if (!isa_decode(work, &core->state, &core->fault) || work->doubtful) return false;
    const Operand *operand = work->operands;
    const Buffer *buffer = core_buffer(&core->state, operand->buffer);
    bool is_tensor = operand->buffer <= core->state.platform->tensor_count;
    if ((writes && buffer->read_only) || (buffer->memory == CV_GM && !is_tensor) ||
        buffer->address < 0)
        return false;
    permit->host = buffer->host;
    permit->address = buffer->address;
    permit->buffer_bytes = min64(buffer->bytes, operand->room_bytes);
    permit->element_bytes = (int)dtype_bytes(operand->dtype);
    permit->needs_bits = is_tensor && core->executor.digesting;
    if (permit->ref.traits & REF_BY_POINTER)
        permit->pointer_bytes[writes] = (size_t)permit->element_bytes;
    permit->may_spin = is_tensor && !writes && !buffer->constant;
    permit->access = (Access){.operand = operand, .kind = writes ? ACCESS_WRITE : ACCESS_READ};
    footprint_init(&permit->access.bytes, 0, permit->element_bytes);
    permit->event = (Event){work, permit->site, &permit->access, 1, false, permit->memos};
    permit->claims = core->group->machine->config.follows_polls && is_tensor && !buffer->constant
                         ? outboxes_claims(board_outboxes(core), core, operand->buffer)
                         : NULL;
    return choose_observers(core, permit);
}

static Permit *make_permit(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode) {
    Scalars *scalars = core->scalars;
    if (scalars->count == MOST_PERMITS) core_end_batch(core), scalars_forget(core);
    Permit **place = &scalars->permits[scalars->count];
    if (!*place && !(*place = malloc(sizeof **place + BATCH_ACCESSES * sizeof(ScalarAccess))))
        core_out_of_memory(core);
    scalars->count++;
    Permit *permit = *place;
    permit->site = site;
    permit->mode = mode;
    permit->kind = permit_kind(ref->dtype, mode);
    permit->ref = *ref;
    permit->ref.offset_bytes = permit->start_bytes = 0;
    permit->width_bytes = 0;
    permit->pointer_bytes[false] = permit->pointer_bytes[true] = 0;
    permit->element_bytes = 1;
    permit->is_possible = decode_permit(core, permit);
    return permit;
}

/* A line keeps its permit from one tile to the next. */
static Permit *find_permit(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode) {
    Scalars *scalars = own_scalars(core);
    Permit **place = permit_place(scalars, site, ref, mode & SCALAR_WRITES);
    uint64_t kind = permit_kind(ref->dtype, mode);
    if (permit_is_for(*place, site, ref, kind)) return *place;
    cv_ref key = *ref;
    for (int i = scalars->count; i--;) {
        Permit *permit = scalars->permits[i];
        key.tile = permit->ref.tile;
        if (!permit_is_for(permit, site, &key, kind)) continue;
        if (key.tile == ref->tile) return *place = permit;
        core_end_batch(core);
        permit->ref.tile = ref->tile;
        if (ref->traits & REF_HAS_TILE) permit->work.operands->tile = ref->tile;
        return *place = permit;
    }
    return *place = make_permit(core, site, ref, mode);
}

/* ---- Granting them ---- */

/* A pointer's buffer is found from its address, so it may change at the edge of any other. */
static void stop_at_other_buffers(const Core *core, Permit *permit) {
    for (size_t i = 0; i < core->state.buffers.count; i++) {
        const Buffer *other = &core->state.buffers.items[i];
        int64_t start = other->address - permit->address, end = start + other->bytes;
        if (other->memory != CV_UB) continue;
        permit_exclude(permit, start, start);
        permit_exclude(permit, end, end);
    }
}

static void open_window(const Core *core, Permit *permit, int64_t offset) {
    const Buffer *buffer = core_buffer(&core->state, permit->ref.buffer);
    permit->start_bytes = max64(offset - FARTHEST_BYTES, 0);
    permit->width_bytes = (uint64_t)max64(min64(permit->buffer_bytes, offset + FARTHEST_BYTES) + 1 -
                                              permit->element_bytes - permit->start_bytes,
                                          0);
    permit->tags = NULL;
    permit->pages = NULL;
    permit->ends_at_load = false;
    permit->slips_end = 0;
    if (permit->ref.traits & REF_BY_POINTER && buffer->memory == CV_UB &&
        (buffer->whole || core->state.aliased))
        stop_at_other_buffers(core, permit);
}

static bool ends_another(const Scalars *scalars, const Permit *permit) {
    for (const Permit *other = scalars->granted; other && !(permit->mode & SCALAR_WRITES);
         other = other->next_granted)
        if (other->ends_at_load && other->ref.buffer == permit->ref.buffer) return true;
    return false;
}

static bool must_wait_for_atomics(const Core *core, const Permit *permit) {
    uintptr_t start = (uintptr_t)permit->host;
    return permit->work.operands->memory == CV_GM &&
           atomics_may_touch(&core->group->atomics, start, start + (uintptr_t)permit->buffer_bytes);
}

/* All that must come before a step, which is not counted yet. */
static void begin_batch(Core *core, cv_site site) {
    begin_step(core, site);
    core->step--;
    empty_batch(core);
}

static bool ask_observers(Core *core, Permit *permit) {
    Machine *machine = core->group->machine;
    for (unsigned left = permit->caring & machine->hooked[HOOK_NUMBER(permits)]; left;
         left &= left - 1)
        if (!machine->config.observers[__builtin_ctz(left)]->permits(core, __builtin_ctz(left),
                                                                     permit))
            return false;
    return true;
}

static bool grant(Core *core, Permit *permit, int64_t offset) {
    Scalars *scalars = core->scalars;
    if (offset < 0 || offset > permit->buffer_bytes - permit->element_bytes ||
        (permit->address + offset) & (permit->element_bytes - 1))
        return false;
    bool needs_flag = permit->work.by_tensor && core_has_implicit_flags(core) &&
                      implicit_scalar_waits(core, permit->ref.buffer, permit->access.kind);
    if (core->before_step != scalars_end_batch || permit->width_bytes || needs_flag ||
        core->step == scalars->last_step || ends_another(scalars, permit))
        begin_batch(core, permit->site);
    if (needs_flag)
        implicit_sync_scalar(core, permit->site, permit->ref.buffer, permit->access.kind);
    const Pipe *pipe = &core->pipes[CV_PIPE_S];
    if (pipe->issued > UINT32_MAX - 2 * BATCH_ACCESSES || must_wait_for_atomics(core, permit))
        return false;
    aim(permit, offset, (uint32_t)core->step + 1 + scalars->number_less_step, core->step + 1);
    uint64_t version = core->scalar_version;
    open_window(core, permit, offset);
    if (!ask_observers(core, permit) || !permit->width_bytes) return permit->width_bytes = 0, false;
    uint64_t misaligned_bytes =
        (uint64_t)(offset - permit->start_bytes) & (unsigned)(permit->element_bytes - 1);
    permit->start_bytes += (int64_t)misaligned_bytes;
    permit->width_bytes -= misaligned_bytes;
    if (version != core->scalar_version && scalars->granted) { /* S has learnt something */
        scalars_end_batch(core);
        empty_batch(core);
    }
    Machine *machine = core->group->machine;
    for (unsigned left = permit->declaring; left; left &= left - 1)
        machine->config.observers[__builtin_ctz(left)]->declared(core, __builtin_ctz(left),
                                                                 &permit->event);
    permit->end = permit->accesses;
    permit->next_granted = scalars->granted;
    scalars->granted = permit;
    core->before_step = scalars_end_batch;
    return true;
}

static void post_heading(Core *core, Permit *permit, int64_t offset) {
    Scalars *scalars = core->scalars;
    uint64_t sheets = scalars->outbox->sheets;
    permit->heading =
        outboxes_post_heading(board_outboxes(core), core, permit->site, permit->host + offset);
    for (Permit *each = scalars->granted; each && sheets != scalars->outbox->sheets;
         each = each->next_granted)
        each->slips_end = 0;
    permit->heading_offset_bytes = offset;
    permit->slips_end = (uintptr_t)(scalars->outbox->end - slip_bytes(sizeof(uint64_t)));
}

/* Gives a permit that may serve now, or NULL. */
static Permit *renew(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode) {
    const MachineConfig *config = &core->group->machine->config;
    if (config->timeline || config->pauses || config->skips_arithmetic || core->running)
        return NULL;
    if (core->before_step && core->before_step != scalars_end_batch) core->before_step(core);
    Permit *permit = find_permit(core, site, ref, mode);
    Scalars *scalars = core->scalars;
    int64_t offset = ref->offset_bytes;
    if (!permit->is_possible) return NULL;
    bool holds = permit_covers(core, permit, offset, permit->element_bytes) &&
                 (mode & SCALAR_WRITES ? permit_may_store(permit, offset)
                                       : permit_may_load(permit, offset, permit->element_bytes));
    if (!holds && !grant(core, permit, offset)) return NULL;
    scalars->claim = claim_of(core);
    if (!permit->claims) return permit;
    if (scalars->claim == CLAIMED_BY_MANY) return NULL;
    scalars->outbox = outboxes_own(board_outboxes(core), core);
    if (mode & SCALAR_WRITES && (uintptr_t)scalars->outbox->free >= permit->slips_end)
        post_heading(core, permit, offset);
    return permit;
}

/* ---- The entries ---- */

static inline uint64_t stored_bits(cv_dtype dtype, ScalarMode mode, uint64_t value) {
    bool converts = mode & SCALAR_IS_REAL && dtype != CV_FLOAT && dtype_is_valid(dtype) &&
                    DTYPE(dtype) & REAL_DTYPES;
    return converts ? convert_value(dtype, CV_FLOAT, value, CV_ROUND_EVEN) : value;
}

static inline uint64_t loaded_value(cv_dtype dtype, ScalarMode mode, uint64_t bits) {
    if (dtype == CV_INT32) return (uint64_t)(int32_t)bits;
    if (dtype == CV_FLOAT) return bits;
    return mode & SCALAR_IS_REAL ? convert_value(CV_FLOAT, dtype, bits, CV_ROUND_EVEN)
                                 : (uint64_t)value_to_int(dtype, bits);
}

static __attribute__((noinline)) uint64_t access_slowly(Core *core, cv_site site, const cv_ref *ref,
                                                        ScalarMode mode, uint64_t value) {
    Permit *permit = renew(core, site, ref, mode);
    uint64_t bits;
    if (permit && mode & SCALAR_WRITES) {
        if (permit_store(core, permit, ref->offset_bytes, permit->element_bytes,
                         stored_bits(ref->dtype, mode, value)))
            return 0;
    } else if (permit &&
               permit_load(core, permit, ref->offset_bytes, permit->element_bytes, &bits)) {
        return loaded_value(ref->dtype, mode, bits);
    }
    core_draft(core, site)->scalar =
        (ScalarFields){*ref, mode & SCALAR_IS_REAL, mode & SCALAR_WRITES, .bits = value};
    value = core_issue(core, &family_scalar);
    if (mode & SCALAR_CLEANS) core_clean_cache(core, site, ref);
    return value;
}

static __attribute__((noinline)) uint64_t store(Core *core, cv_site site, const cv_ref *ref,
                                                ScalarMode mode, uint64_t value) {
    uint64_t bits = stored_bits(ref->dtype, mode, value);
    if (scalar_quickly(core, site, ref, 0, ref->dtype, mode | SCALAR_WRITES, &bits)) return 0;
    return access_slowly(core, site, ref, mode, value);
}

static __attribute__((noinline)) uint64_t load(Core *core, cv_site site, const cv_ref *ref,
                                               ScalarMode mode) {
    uint64_t bits;
    if (scalar_quickly(core, site, ref, 0, ref->dtype, mode & ~SCALAR_WRITES, &bits))
        return loaded_value(ref->dtype, mode, bits);
    return access_slowly(core, site, ref, mode, 0);
}

uint64_t core_scalar(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode, uint64_t bits) {
    return mode & SCALAR_WRITES ? store(core, site, ref, mode, bits) : load(core, site, ref, mode);
}

bool scalar_expect(Core *core, cv_site site, const cv_ref *ref, uintptr_t call, bool write) {
    Permit *permit = renew(core, site, ref, write ? SCALAR_WRITES : SCALAR_READS);
    if (!permit) return false;
    *permit_place_of_call(core->scalars, call) = permit;
    return permit_expect(core, permit, ref->offset_bytes, permit->element_bytes, write);
}
