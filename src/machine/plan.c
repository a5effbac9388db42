#include "machine/internal.h"

#include "base/math.h"

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* ---- Moving ---- */

static inline cv_ref *ref_at(const void *fields, size_t offset) {
    return (cv_ref *)((char *)fields + offset);
}

static inline void move_by(Plan *plan, const Mover *mover, int64_t bytes) {
    Operand *operand = mover->operand;
    ref_at(&plan->key, mover->field_offset)->offset_bytes = operand->offset_bytes += bytes;
    operand->room_bytes -= bytes;
    operand->stream.at += bytes;
    for (Access *access = mover->accesses; access < mover->accesses_end; access++)
        if (access->operand == operand) access->bytes.start += bytes;
    if (operand->memory != CV_GM) plan->work.chip_moves++;
}

static inline void set_tile(Plan *plan, const Mover *mover, int64_t tile) {
    ref_at(&plan->key, mover->field_offset)->tile = tile;
    if (mover->operand->tile >= 0) mover->operand->tile = tile;
}

static inline int64_t distance_bytes(const Operand *from, const Operand *to) {
    return (to->address + to->offset_bytes) - (from->address + from->offset_bytes);
}

static inline bool neighbours_hold(const Plan *plan) {
    for (const Neighbours *two = plan->neighbours, *end = two + plan->neighbour_count; two < end;
         two++) {
        int64_t distance = distance_bytes(two->first, two->second);
        if (distance != two->distance_bytes && distance < two->above_bytes &&
            distance > two->below_bytes)
            return false;
    }
    return true;
}

/* A move that would be misaligned or leave the buffer is left to a new plan, which reports it.
 * One that does not fit may have been moved, which does no harm: each use says where it is. */
static inline __attribute__((always_inline)) bool follow_operands(Plan *plan, const void *fields,
                                                                  bool has_moved) {
    for (const Mover *mover = plan->movers; mover < plan->movers_end; mover++) {
        const cv_ref *to = ref_at(fields, mover->field_offset),
                     *from = ref_at(&plan->key, mover->field_offset);
        const Operand *operand = mover->operand;
        if (to->tile != from->tile) {
            if (to->buffer != from->buffer || (to->tile < 0 && operand->tile >= 0)) return false;
            set_tile(plan, mover, to->tile);
            plan->is_moving = has_moved = true;
        }
        int64_t offset = to->offset_bytes;
        if (offset == from->offset_bytes) continue;
        if (to->buffer != from->buffer || offset < mover->lowest_bytes ||
            offset > mover->highest_bytes ||
            ((offset ^ from->offset_bytes) & (operand->alignment_bytes - 1)))
            return false;
        move_by(plan, mover, offset - from->offset_bytes);
        plan->is_moving = has_moved = true;
        if (mover->written)
            mover->written->stale_bytes =
                max64(mover->written->stale_bytes, operand->address + offset + mover->end_bytes);
    }
    if (plan->judged_moves != plan->work.chip_moves) {
        if (!neighbours_hold(plan)) return false;
        plan->judged_moves = plan->work.chip_moves;
    }
    plan->is_moving = has_moved;
    return true;
}

/* False if the type cannot hold it. */
static __attribute__((noinline)) bool follow_scalar_too(Plan *plan, const void *fields) {
    Work *work = &plan->work;
    double value;
    memcpy(&value, (const char *)fields + work->free_scalar_offset, sizeof value);
    uint64_t bits;
    if (!value_from_double(work->free_scalar_dtype, value, &bits)) return false;
    memcpy((char *)&plan->key + work->free_scalar_offset, &value, sizeof value);
    work->scalar_bits = bits;
    return follow_operands(plan, fields, true);
}

static inline bool has_new_scalar(const Plan *plan, const void *fields) {
    size_t offset = plan->work.free_scalar_offset;
    return plan->work.free_scalar_dtype &&
           memcmp((const char *)&plan->key + offset, (const char *)fields + offset,
                  sizeof(double)) != 0;
}

bool plan_follow(Plan *plan, const void *fields) {
    return has_new_scalar(plan, fields) ? follow_scalar_too(plan, fields)
                                        : follow_operands(plan, fields, false);
}

/* ---- Making ---- */

static bool is_operand(const Field *field) {
    return field->kind == FIELD_OPERAND || field->kind == FIELD_OPTIONAL_OPERAND;
}

static void make_mover(Core *core, Plan *plan, Operand *operand, size_t field_offset) {
    Mover mover = {field_offset, operand, .first_bytes = INT64_MAX, .end_bytes = INT64_MIN};
    for (Access *access = plan->accesses.items; access < plan->accesses.items + plan->event.count;
         access++) {
        if (access->operand != operand) continue;
        if (!mover.accesses) mover.accesses = access;
        mover.accesses_end = access + 1;
        mover.first_bytes = min64(mover.first_bytes, access->bytes.start - operand->offset_bytes);
        mover.end_bytes =
            max64(mover.end_bytes, footprint_end(&access->bytes) - operand->offset_bytes);
        if (access->kind != ACCESS_READ) mover.written = memory_of(core, operand);
    }
    if (mover.first_bytes > mover.end_bytes) mover.first_bytes = mover.end_bytes = 0;
    int64_t bytes = min64(core_buffer(&core->state, operand->buffer)->bytes,
                          operand->offset_bytes + operand->room_bytes);
    mover.lowest_bytes = -mover.first_bytes;
    mover.highest_bytes = bytes - mover.end_bytes;
    *plan->movers_end++ = mover;
}

static void make_neighbours(Plan *plan, const Mover *a, const Mover *b) {
    bool writes = a->operand == plan->work.operands || a->written || b->written;
    if (!writes || a->operand->memory == CV_GM || a->operand->memory != b->operand->memory) return;
    Neighbours two = {a->operand, b->operand, distance_bytes(a->operand, b->operand),
                      a->end_bytes - b->first_bytes, a->first_bytes - b->end_bytes};
    if (two.distance_bytes < two.above_bytes && two.distance_bytes > two.below_bytes)
        two.above_bytes = INT64_MAX, two.below_bytes = INT64_MIN;
    plan->neighbours[plan->neighbour_count++] = two;
}

/* None moves if decoding has added an operand of its own, whose place follows from the others'; or
 * if one has no footprint to tell what it lies over, unless data was always going to decide that.
 */
static void make_movers(Core *core, Plan *plan) {
    Operand *operand = plan->work.operands;
    for (const Field *field = plan->work.family->fields; field->name; field++) {
        if (!is_operand(field)) continue;
        if (operand->buffer) make_mover(core, plan, operand, field->offset);
        operand++;
    }
    for (; operand < plan->work.operands + MOST_OPERANDS; operand++)
        if (operand->buffer) plan->movers_end = plan->movers;
    for (const Mover *each = plan->movers; each < plan->movers_end; each++)
        if (!each->accesses && !work_has(&plan->work, REACHES_BY_DATA))
            plan->movers_end = plan->movers;
    for (const Mover *b = plan->movers; b < plan->movers_end; b++)
        for (const Mover *a = plan->movers; a < b; a++) make_neighbours(plan, a, b);
}

static void start_as_usual(Core *core, Listener *listener, const Event *event) {
    core->group->machine->config.observers[listener->slot]->starting(core, listener->slot, event);
}

static void finish_as_usual(Core *core, Listener *listener, const Event *event) {
    core->group->machine->config.observers[listener->slot]->finished(core, listener->slot, event);
}

static void do_nothing(Core *core, Listener *listener, const Event *event) {
    (void)core, (void)listener, (void)event;
}

static void choose_hooks(Core *core, Plan *plan) {
    const Machine *machine = core->group->machine;
    Listener *listener = plan->listeners, **finishing = &plan->first_finishing;
    plan->declaring = 0;
    for (unsigned left = (machine->hooked[HOOK_NUMBER(declared)] & ~core->has_declared_enough) |
                         machine->hooked[HOOK_NUMBER(starting)] |
                         machine->hooked[HOOK_NUMBER(finished)];
         left; left &= left - 1) {
        int slot = __builtin_ctz(left);
        const Observer *observer = machine->config.observers[slot];
        EventHooks hooks = usual_hooks(observer);
        if (observer->choose_hooks) observer->choose_hooks(core, &plan->event, &hooks);
        if (hooks.declared) plan->declaring |= 1U << slot;
        if (!hooks.starting && !hooks.finished) continue;
        listener->starting = hooks.quick_starting ? hooks.quick_starting
                             : hooks.starting     ? start_as_usual
                                                  : do_nothing;
        listener->finished = hooks.quick_finished ? hooks.quick_finished : finish_as_usual;
        listener->observed = core->group->observed[slot];
        listener->slot = slot;
        listener->memo = (Memo){0};
        if (hooks.finished) *finishing = listener, finishing = &listener->next_finishing;
        listener++;
    }
    plan->listeners_end = listener;
    *finishing = NULL;
}

static void list_accesses(Core *core, Plan *plan) {
    AccessList *list = &core->listed_accesses;
    list->count = 0;
    plan->work.family->footprint(&plan->work, list);
    plan->accesses.count = 0;
    if (!VEC_GROW(&plan->accesses, (size_t)max64(list->count, 1))) core_out_of_memory(core);
    memcpy(plan->accesses.items, list->items, (size_t)list->count * sizeof(Access));
    plan->event = (Event){&plan->work, plan->site, plan->accesses.items, list->count, false};
    plan->reaches_gm = event_reaches(&plan->event, CV_GM);
    plan->does_nothing = !list->count && !work_has(&plan->work, RUNS_CODE);
}

static bool make_plan(Core *core, Plan *plan, const Family *family, const void *fields) {
    Work *work = &plan->work;
    plan->family = NULL;
    plan->movers_end = plan->movers;
    plan->neighbour_count = 0;
    work->family = family;
    work->site = plan->site = core->state.site;
    work->step = core->step;
    work->chip_moves = plan->judged_moves = 1;
    plan->is_moving = false;
    plan->key_bytes = family->fields_bytes;
    memcpy(&plan->key, fields, family->fields_bytes);
    memcpy(&work->fields, fields, family->fields_bytes);
    memcpy(plan->modes, &core->state.modes, DECODED_MODE_BYTES);
    if (!decode_work(core, work)) return false;
    memcpy(plan->modes_after, &core->state.modes, DECODED_MODE_BYTES);
    plan->changes_modes = !is_zero(mode_differences(plan->modes, plan->modes_after));
    list_accesses(core, plan);
    Admission admission = plan->does_nothing ? ADMITTED : admit_work(core, &plan->event);
    if (admission == REFUSED) return false;
    if (admission == ADMITTED && work->reuse == REUSE_ANYWHERE) make_movers(core, plan);
    plan->pipe = &core->pipes[work->pipe];
    plan->ready_version = UINT64_MAX;
    plan->is_plain = false;
    if (!plan->does_nothing) {
        choose_hooks(core, plan);
        implicit_plan(core, plan);
        plan->poll_role = polling_role(core, work, event_accesses(&plan->event));
        plan->has_ending =
            plan->first_finishing || plan->poll_role == MAY_POLL_OR_SIGNAL || core_is_timed(core);
        plan->is_plain = plan_is_plain(core, plan);
    }
    if (work->reuse != REUSE_NEVER && !work->doubtful) plan->family = family;
    return true;
}

/* ---- The table ---- */

static uint64_t hash_key(const CoreState *state, const Family *family, const void *fields) {
    uint64_t hash = ((uint64_t)state->site.line + family->fields_bytes * GOLDEN) * GOLDEN;
    hash =
        (hash ^ state->modes.mask[0] ^ state->modes.mask[1] >> 1) * GOLDEN + state->modes.counting;
    for (const Field *field = family->fields; field->name; field++) {
        const char *at = (const char *)fields + field->offset;
        uint64_t value = 0;
        if (is_operand(field)) {
            const cv_ref *ref = (const cv_ref *)at;
            value = (uint32_t)ref->buffer + ((uint64_t)ref->repeat_stride << 16);
        } else if (field->kind == FIELD_SWITCH) {
            value = *(const uint8_t *)at;
        } else if (field->kind == FIELD_CHOICE) {
            value = *(const unsigned *)at;
        } else if (field->kind != FIELD_NUMBER) { /* which may be new each time */
            memcpy(&value, at, sizeof value);
        }
        hash = (hash + value) * GOLDEN;
    }
    return hash;
}

static Plan *take_plan(Core *core) {
    Plans *plans = core->plans;
    Plan *plan = plans->spares;
    if (plan) {
        plans->spares = plan->next_spare;
    } else {
        if (!(plan = malloc(sizeof *plan))) core_out_of_memory(core);
        plan->accesses.items = NULL, plan->accesses.capacity = 0;
        plan->next_made = plans->made;
        plans->made = plan;
    }
    plan->next[0] = plan->next[1] = &plans->none;
    plan->holders = 0;
    plan->is_listed = true;
    plans->listed_count++;
    return plan;
}

static void spare(Plans *plans, Plan *plan) {
    plan->family = NULL;
    plan->next_spare = plans->spares;
    plans->spares = plan;
}

static __attribute__((noinline)) bool fits(Plan *plan, const Core *core, const Family *family,
                                           const void *fields) {
    return plan_is_of_line(plan, &core->state, family) && plan_follow(plan, fields) &&
           plan_has_key(plan, &core->state, fields);
}

/* Where its chain has the plan with this hash, or else the one to replace, or its end. */
static Plan **place_in_table(Plans *plans, uint64_t hash) {
    Plan **chain = &plans->listed[hash >> (64 - LISTED_BITS)], **place = chain;
    while (*place && (*place)->hash != hash) place = &(*place)->next_listed;
    return *place || plans->listed_count < PLANS_KEPT ? place : chain;
}

/* A plan that queued instructions hold is theirs until they have run. */
static Plan *plan_to_remake(Core *core, Plan **place) {
    Plan *old = *place;
    if (old && !old->holders) return old;
    Plan *plan = *place = take_plan(core);
    plan->next_listed = old ? old->next_listed : NULL;
    if (old) old->is_listed = false, old->family = NULL, core->plans->listed_count--;
    return plan;
}

Plan *plan_find_or_make(Core *core, const Family *family, const void *fields) {
    Plan **guesses = core->last_plan->next;
    if (!guesses[0]->is_moving && fits(guesses[0], core, family, fields))
        return plan_comes_next(core, guesses[0]);
    if (guesses[1] != guesses[0] && fits(guesses[1], core, family, fields))
        return plan_comes_next(core, guesses[1]);
    uint64_t hash = hash_key(&core->state, family, fields);
    Plan **place = place_in_table(core->plans, hash);
    if (*place && fits(*place, core, family, fields)) return plan_comes_next(core, *place);
    Plan *plan = plan_to_remake(core, place);
    plan->hash = hash;
    return make_plan(core, plan, family, fields) ? plan_comes_next(core, plan) : NULL;
}

bool plans_reset(Core *core) {
    if (!core->plans && !(core->plans = calloc(1, sizeof(Plans)))) return false;
    Plans *plans = core->plans;
    core->last_plan = plans->none.next[0] = plans->none.next[1] = &plans->none;
    if (!plans->made) return true;
    memset(plans->listed, 0, sizeof plans->listed);
    plans->spares = NULL;
    plans->listed_count = 0;
    for (Plan *plan = plans->made; plan; plan = plan->next_made) spare(plans, plan);
    return true;
}

void plans_free(Core *core) {
    for (Plan *plan = core->plans ? core->plans->made : NULL, *next; plan; plan = next) {
        next = plan->next_made;
        VEC_FREE(&plan->accesses);
        free(plan);
    }
    free(core->plans);
}

/* ---- Queues ---- */

Issued plan_issued(Plan *plan) {
    Issued issued = {plan, plan->work.number, plan->work.step, plan->work.scalar_bits,
                     .payload = NULL};
    for (const Mover *mover = plan->movers; mover < plan->movers_end; mover++) {
        const cv_ref *ref = ref_at(&plan->key, mover->field_offset);
        issued.places[mover - plan->movers] = (OperandPlace){ref->offset_bytes, ref->tile};
    }
    return issued;
}

bool plan_hold(Issued *issued) {
    const Work *work = &issued->plan->work;
    issued->plan->holders++;
    if (!work->payload_bytes) return true;
    issued->payload = malloc(work->payload_bytes);
    return issued->payload && memcpy(issued->payload, work->payload, work->payload_bytes);
}

Plan *plan_resume(const Issued *issued) {
    Plan *plan = issued->plan;
    const OperandPlace *place = issued->places;
    for (const Mover *mover = plan->movers; mover < plan->movers_end; mover++, place++) {
        const cv_ref *now = ref_at(&plan->key, mover->field_offset);
        plan->is_moving |= place->tile != now->tile || place->offset_bytes != now->offset_bytes;
        set_tile(plan, mover, place->tile);
        if (place->offset_bytes != now->offset_bytes)
            move_by(plan, mover, place->offset_bytes - now->offset_bytes);
    }
    plan->work.number = issued->number;
    plan->work.step = issued->step;
    return plan;
}

void plan_release(Core *core, const Issued *issued) {
    free(issued->payload);
    if (!--issued->plan->holders && !issued->plan->is_listed) spare(core->plans, issued->plan);
}
