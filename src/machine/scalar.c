/* Makes and grants the permits, and has the entries for an access. */
#include "machine/scalar_quick.h"

#include "base/math.h"
#include "machine/board.h"

#define NO_KIND UINT64_MAX

/* An entry counts from its header in 32 bits. */
#define FARTHEST_BYTES (INT64_C(1) << 29)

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
}

void scalars_free(Core *core) {
    for (int i = 0; core->scalars && i < MOST_PERMITS; i++) free(core->scalars->permits[i]);
    if (core->scalars) VEC_FREE(&core->scalars->room);
    free(core->scalars);
}

static Scalars *own_scalars(Core *core) {
    if (core->scalars) return core->scalars;
    Scalars *scalars = core->scalars = malloc(sizeof *scalars);
    if (!scalars) core_out_of_memory(core);
    memset(scalars, 0, offsetof(Scalars, none.event));
    scalars->none.kind = NO_KIND;
    for (int i = 0; i < PERMIT_PLACES; i++)
        scalars->by_line[i] = scalars->by_call[i] = &scalars->none;
    return scalars;
}

uint8_t *scalars_room(Core *core, size_t bytes) {
    Scalars *scalars = own_scalars(core);
    if (!vec_reserve(&scalars->room.items, &scalars->room.capacity, bytes, 1))
        core_out_of_memory(core);
    return scalars->room.items;
}

/* An observer that follows instructions and takes no batches must see each access. */
static bool choose_observers(Core *core, Permit *permit) {
    const MachineConfig *config = &core->group->machine->config;
    permit->caring = permit->declaring = 0;
    memset(permit->memos, 0, (size_t)config->observer_count * sizeof(Memo));
    for (int slot = 0; slot < config->observer_count; slot++) {
        const Observer *observer = config->observers[slot];
        EventHooks hooks = usual_hooks(observer);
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
    if (permit->ref.traits & REF_BY_POINTER) permit->pointer_bytes[writes] = permit->element_bytes;
    permit->may_spin = is_tensor && !writes && !buffer->constant;
    permit->access = (Access){.operand = operand, .kind = writes ? ACCESS_WRITE : ACCESS_READ};
    footprint_init(&permit->access.bytes, 0, permit->element_bytes);
    permit->event = (Event){work, permit->site, &permit->access, 1, false};
    permit->claims = core->group->machine->config.follows_polls && is_tensor && !buffer->constant
                         ? outboxes_claims(board_outboxes(core), core, operand->buffer)
                         : NULL;
    if (permit->claims) {
        core->scalars->claim = claim_of(core);
        core->scalars->outbox = outboxes_own(board_outboxes(core), core);
        if (core->scalars->claim == CLAIMED_BY_MANY) return false;
    }
    permit->takes_flags = work->by_tensor && core_has_implicit_flags(core);
    return choose_observers(core, permit);
}

static Permit *make_permit(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode) {
    Scalars *scalars = core->scalars;
    if (scalars->count == MOST_PERMITS) core_end_batch(core), scalars_forget(core);
    Permit **place = &scalars->permits[scalars->count];
    if (!*place && !(*place = malloc(sizeof **place))) core_out_of_memory(core);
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
    permit->pointer_site = NULL;
    permit->has_unread_bits = false;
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
    permit->entries_end = 0;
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
    scalars_empty_batch(core);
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
    bool needs_flag =
        permit->takes_flags && implicit_scalar_waits(core, permit->ref.buffer, permit->access.kind);
    if (core->before_step != scalars_end_batch || permit->width_bytes || needs_flag ||
        core->step == scalars->last_step || ends_another(scalars, permit))
        begin_batch(core, permit->site);
    if (needs_flag)
        implicit_sync_scalar(core, permit->site, permit->ref.buffer, permit->access.kind);
    const Pipe *pipe = &core->pipes[CV_PIPE_S];
    if (pipe->issued > UINT32_MAX - 2 * BATCH_ACCESSES || must_wait_for_atomics(core, permit))
        return false;
    permit_aim(permit, offset, (uint32_t)core->step + 1 + scalars->number_less_step,
               core->step + 1);
    uint64_t version = core->scalar_version;
    open_window(core, permit, offset);
    if (!ask_observers(core, permit) || !permit->width_bytes) return permit->width_bytes = 0, false;
    uint64_t misaligned_bytes =
        (uint64_t)(offset - permit->start_bytes) & (unsigned)(permit->element_bytes - 1);
    permit->start_bytes += (int64_t)misaligned_bytes;
    permit->width_bytes -= misaligned_bytes;
    if (version != core->scalar_version && scalars->granted) { /* S has learnt something */
        scalars_end_batch(core);
        scalars_empty_batch(core);
    }
    Machine *machine = core->group->machine;
    for (unsigned left = permit->declaring; left; left &= left - 1)
        machine->config.observers[__builtin_ctz(left)]->declared(core, __builtin_ctz(left),
                                                                 &permit->event);
    permit->end = permit->accesses;
    permit->next_granted = scalars->granted;
    scalars->granted = permit;
    core_put_off(core, scalars_end_batch);
    return true;
}

static void post_header(Core *core, Permit *permit, int64_t offset) {
    Scalars *scalars = core->scalars;
    uint64_t pages = scalars->outbox->pages;
    permit->entry = (EntryKind){outboxes_post_header(board_outboxes(core), core, permit->site,
                                                     permit->host + offset, (uint32_t)offset,
                                                     scalars->number_less_step + 1),
                                (uint16_t)permit->element_bytes};
    for (Permit *each = scalars->granted; each && pages != scalars->outbox->pages;
         each = each->next_granted)
        each->entries_end = 0;
    permit->entries_end = (uintptr_t)(scalars->outbox->end - entry_bytes(sizeof(uint64_t)));
}

/* Whether the permit may serve now. */
static bool renew(Core *core, Permit *permit, int64_t offset) {
    ScalarMode mode = permit->mode;
    Scalars *scalars = core->scalars;
    if (scalars->granted) scalars_read_stored_bits(scalars);
    if (!permit->is_possible || core->running) return false;
    bool holds = permit_covers(core, permit, offset, permit->element_bytes) &&
                 (mode & SCALAR_WRITES ? permit_may_store(permit, offset)
                                       : permit_may_load(permit, offset, permit->element_bytes));
    if (!holds && !grant(core, permit, offset)) return false;
    if (mode & SCALAR_WRITES && permit->claims &&
        (uintptr_t)scalars->outbox->free >= permit->entries_end)
        post_header(core, permit, offset);
    return true;
}

static bool has_other_business(const Core *core) {
    return core->before_step && core->before_step != scalars_end_batch;
}

/* Gives a permit that may serve now, or NULL. */
static Permit *find_and_renew(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode) {
    const MachineConfig *config = &core->group->machine->config;
    if (config->timeline || config->pauses || config->skips_arithmetic || core->running)
        return NULL;
    if (has_other_business(core)) core->before_step(core);
    Permit *permit = find_permit(core, site, ref, mode);
    return renew(core, permit, ref->offset_bytes) ? permit : NULL;
}

/* ---- The entries ---- */

static inline uint64_t stored_bits(cv_dtype dtype, ScalarMode mode, uint64_t value) {
    bool converts = mode & SCALAR_IS_REAL && dtype != CV_FLOAT && dtype_is_valid(dtype) &&
                    DTYPE(dtype) & REAL_DTYPES;
    return converts ? convert_value(dtype, CV_FLOAT, value, CV_ROUND_EVEN) : value;
}

static inline uint64_t loaded_value(cv_dtype dtype, ScalarMode mode, uint64_t bits) {
    if (dtype == CV_FLOAT || dtype == CV_UINT32) return bits;
    return mode & SCALAR_IS_REAL ? convert_value(CV_FLOAT, dtype, bits, CV_ROUND_EVEN)
                                 : (uint64_t)value_to_int(dtype, bits);
}

/* If it gives true, the value is what core_scalar gives. */
static inline __attribute__((always_inline)) bool try_permit(Core *core, Permit *permit,
                                                             int64_t offset, uint64_t *value) {
    int bytes = permit->element_bytes;
    if (permit->mode & SCALAR_WRITES)
        return permit_store(core, permit, offset, bytes,
                            stored_bits(permit->ref.dtype, permit->mode, *value));
    uint64_t bits;
    if (!permit_load(core, permit, offset, bytes, &bits)) return false;
    *value = loaded_value(permit->ref.dtype, permit->mode, bits);
    return true;
}

static uint64_t issue(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode,
                      uint64_t value) {
    core_draft(core, site)->scalar =
        (ScalarFields){*ref, mode & SCALAR_IS_REAL, mode & SCALAR_WRITES, .bits = value};
    return core_issue(core, &family_scalar);
}

static __attribute__((noinline)) uint64_t access_slowly(Core *core, cv_site site, const cv_ref *ref,
                                                        ScalarMode mode, uint64_t value) {
    Permit *permit = find_and_renew(core, site, ref, mode);
    return permit && try_permit(core, permit, ref->offset_bytes, &value)
               ? value
               : issue(core, site, ref, mode, value);
}

uint64_t scalar_renewing(Core *core, Permit *permit, int64_t offset, uint64_t bits) {
    bool is_simple = !has_other_business(core);
    if (is_simple && renew(core, permit, offset) && try_permit(core, permit, offset, &bits))
        return bits;
    cv_ref ref = permit->ref;
    ref.offset_bytes = offset;
    return (is_simple ? issue : access_slowly)(core, permit->site, &ref, permit->mode, bits);
}

static __attribute__((noinline)) uint64_t access_any(Core *core, cv_site site, const cv_ref *ref,
                                                     ScalarMode mode, uint64_t value) {
    Permit *permit = permit_for(core, site, ref, ref->dtype, mode);
    if (permit && try_permit(core, permit, ref->offset_bytes, &value)) return value;
    return access_slowly(core, site, ref, mode, value);
}

static __attribute__((noinline)) uint64_t store_word(Core *core, cv_site site, const cv_ref *ref,
                                                     ScalarMode mode, uint64_t bits) {
    Permit *permit = permit_for(core, site, ref, ref->dtype, mode | SCALAR_WRITES);
    if (!permit) return access_slowly(core, site, ref, mode, bits);
    return scalar_store(core, permit, ref->offset_bytes, 4, bits), 0;
}

static __attribute__((noinline)) uint64_t load_word(Core *core, cv_site site, const cv_ref *ref,
                                                    ScalarMode mode) {
    Permit *permit = permit_for(core, site, ref, ref->dtype, mode & ~SCALAR_WRITES);
    if (!permit) return access_slowly(core, site, ref, mode, 0);
    int64_t offset = ref->offset_bytes;
    uint64_t bits;
    if (!permit_load(core, permit, offset, 4, &bits))
        return scalar_renewing(core, permit, offset, 0);
    return permit->ref.dtype == CV_INT32 ? (uint64_t)(int32_t)bits : bits;
}

uint64_t core_scalar(Core *core, cv_site site, const cv_ref *ref, ScalarMode mode, uint64_t bits) {
    if (ref->dtype != CV_FLOAT && ref->dtype != CV_INT32)
        return access_any(core, site, ref, mode, bits);
    return mode & SCALAR_WRITES ? store_word(core, site, ref, mode, bits)
                                : load_word(core, site, ref, mode);
}

bool scalar_expect(Core *core, const cv_site *site, const cv_ref *ref, uintptr_t call, bool write) {
    Permit *permit = find_and_renew(core, *site, ref, write ? SCALAR_WRITES : SCALAR_READS);
    if (!permit) return false;
    *permit_place_of_call(core->scalars, call) = permit;
    permit->pointer_site = site;
    return permit_expect(core, permit, ref->offset_bytes, permit->element_bytes, write);
}
