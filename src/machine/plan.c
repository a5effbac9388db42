#include "machine/internal.h"

#include "base/math.h"

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* ---- Moving ---- */

static inline void move(Plan *plan, Mover *mover, OperandPlace to) {
    Operand *operand = mover->operand;
    int64_t bytes = to.offset_bytes - mover->place.offset_bytes;
    mover->place = to;
    mover->in_key->offset_bytes = operand->offset_bytes = to.offset_bytes;
    mover->in_key->tile = to.tile;
    if (operand->tile >= 0) operand->tile = to.tile;
    plan->roams = true;
    if (!bytes) return;
    operand->room_bytes -= bytes;
    operand->stream.at += bytes;
    for (Access *access = mover->accesses; access < mover->accesses_end; access++)
        if (access->operand == operand) access->bytes.start += bytes;
    plan->work.chip_moves += operand->memory != CV_GM;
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

static inline const cv_ref *ref_at(const void *fields, size_t offset) {
    return (const cv_ref *)((const char *)fields + offset);
}

/* False if the type cannot hold it. */
static bool follow_scalar(Plan *plan, const void *fields) {
    Work *work = &plan->work;
    double value;
    memcpy(&value, (const char *)fields + work->free_scalar_offset, sizeof value);
    uint64_t bits;
    if (!value_from_double(work->free_scalar_dtype, value, &bits)) return false;
    memcpy((char *)&plan->key + work->free_scalar_offset, &value, sizeof value);
    work->scalar_bits = bits;
    return true;
}

static inline bool has_new_scalar(const Plan *plan, const void *fields) {
    size_t offset = plan->work.free_scalar_offset;
    return plan->work.free_scalar_dtype &&
           memcmp((const char *)&plan->key + offset, (const char *)fields + offset,
                  sizeof(double)) != 0;
}

/* A move that would be misaligned or leave the buffer is left to a new plan, which reports it.
 * One that does not fit may have been moved, which does no harm: each use says where it is. */
bool plan_follows(Plan *plan, const void *fields) {
    bool has_moved = has_new_scalar(plan, fields);
    if (has_moved && !follow_scalar(plan, fields)) return false;
    for (Mover *mover = plan->movers, *end = mover + plan->mover_count; mover < end; mover++) {
        const cv_ref *ref = ref_at(fields, mover->field_offset);
        OperandPlace to = {ref->offset_bytes, ref->tile};
        if (to.offset_bytes == mover->place.offset_bytes && to.tile == mover->place.tile) continue;
        const Operand *operand = mover->operand;
        if (ref->buffer != operand->buffer || to.offset_bytes < mover->lowest_bytes ||
            to.offset_bytes > mover->highest_bytes ||
            ((operand->address + to.offset_bytes) & (operand->alignment_bytes - 1)) ||
            (to.tile < 0 && operand->tile >= 0))
            return false;
        move(plan, mover, to);
        has_moved = true;
        if (mover->written)
            mover->written->stale_bytes = max64(
                mover->written->stale_bytes, operand->address + to.offset_bytes + mover->end_bytes);
    }
    if (plan->judged_moves != plan->work.chip_moves) {
        if (!neighbours_hold(plan)) return false;
        plan->judged_moves = plan->work.chip_moves;
    }
    plan->roams = has_moved;
    return same_fields(plan, fields);
}

/* ---- Making ---- */

static bool is_operand(const Field *field) {
    return field->kind == FIELD_OPERAND || field->kind == FIELD_OPTIONAL_OPERAND;
}

static void make_mover(Core *core, Plan *plan, Operand *operand, size_t field_offset) {
    cv_ref *ref = (cv_ref *)ref_at(&plan->key, field_offset);
    Mover mover = {
        {ref->offset_bytes, ref->tile}, ref, field_offset, operand, .first_bytes = INT64_MAX,
        .end_bytes = INT64_MIN};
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
    plan->movers[plan->mover_count++] = mover;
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
        if (operand->buffer) plan->mover_count = 0;
    for (int i = 0; i < plan->mover_count && !work_has(&plan->work, REACHES_BY_DATA); i++)
        if (!plan->movers[i].accesses) plan->mover_count = 0;
    for (const Mover *b = plan->movers; b < plan->movers + plan->mover_count; b++)
        for (const Mover *a = plan->movers; a < b; a++) make_neighbours(plan, a, b);
}

static void choose_hooks(Core *core, Plan *plan) {
    const MachineConfig *config = &core->group->machine->config;
    struct ChosenHook *starting = plan->starting, *finished = plan->finished;
    plan->declaring = 0;
    for (int slot = 0; slot < config->observer_count; slot++) {
        const Observer *observer = config->observers[slot];
        EventHooks hooks = {observer->declared, observer->starting, observer->finished};
        if (!hooks.declared && !hooks.starting && !hooks.finished) continue;
        plan->memos[slot] = (Memo){0};
        if (observer->choose_hooks) observer->choose_hooks(core, &plan->event, &hooks);
        if (hooks.declared) plan->declaring |= 1U << slot;
        if (hooks.starting) *starting++ = (struct ChosenHook){hooks.starting, slot};
        if (hooks.finished) *finished++ = (struct ChosenHook){hooks.finished, slot};
    }
    starting->hook = finished->hook = NULL;
}

static void list_accesses(Core *core, Plan *plan) {
    AccessList *list = &core->listed_accesses;
    list->count = 0;
    plan->work.family->footprint(&plan->work, list);
    plan->accesses.count = 0;
    if (!VEC_GROW(&plan->accesses, (size_t)max64(list->count, 1))) core_out_of_memory(core);
    for (int i = 0; i < list->count; i++) plan->accesses.items[i] = list->items[i];
    plan->event =
        (Event){&plan->work, plan->site, plan->accesses.items, list->count, false, plan->memos};
    plan->reaches_gm = event_reaches(&plan->event, CV_GM);
    plan->does_nothing = !list->count && !work_has(&plan->work, RUNS_CODE);
}

static bool make_plan(Core *core, Plan *plan, const Family *family, const void *fields) {
    Work *work = &plan->work;
    plan->family = NULL;
    plan->mover_count = plan->neighbour_count = 0;
    work->family = family;
    work->site = plan->site = core->state.site;
    work->step = core->step;
    work->chip_moves = plan->judged_moves = 1;
    plan->roams = false;
    plan->key_bytes = family->fields_bytes;
    memcpy(&plan->key, fields, family->fields_bytes);
    memcpy(&work->fields, fields, family->fields_bytes);
    memcpy(plan->modes, &core->state.modes, DECODED_MODE_BYTES);
    if (!decode_work(core, work)) return false;
    memcpy(plan->modes_after, &core->state.modes, DECODED_MODE_BYTES);
    plan->changes_modes = !same_modes(plan->modes, plan->modes_after);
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
            plan->finished->hook || plan->poll_role == MAY_POLL_OR_SIGNAL || core_is_timed(core);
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
            value = (uint32_t)ref->buffer + ((uint64_t)ref->repeat_stride << 32);
        } else if (field->kind == FIELD_SWITCH) {
            value = *(const uint8_t *)at;
        } else if (field->kind == FIELD_CHOICE) {
            value = *(const unsigned *)at;
        } else if (field->kind != FIELD_NUMBER) { /* which may be new each time */
            memcpy(&value, at, sizeof value);
        }
        hash = (hash ^ hash >> 32 ^ value) * GOLDEN;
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
    return plan;
}

static void spare(Plans *plans, Plan *plan) {
    plan->family = NULL;
    plan->next_spare = plans->spares;
    plans->spares = plan;
}

static bool fits(Plan *plan, const Core *core, const Family *family, const void *fields) {
    return plan_may_fit(plan, &core->state, family) && plan_follows(plan, fields);
}

Plan *plan_find_or_make(Core *core, const Family *family, const void *fields) {
    Plans *plans = core->plans;
    Plan *plan = core->last_plan->next[1];
    if (plan != core->last_plan->next[0] && fits(plan, core, family, fields))
        return plan_comes_next(core, plan);
    Plan **listed = &plans->listed[hash_key(&core->state, family, fields) >> (64 - LISTED_BITS)];
    plan = *listed;
    if (plan && fits(plan, core, family, fields)) return plan_comes_next(core, plan);
    if (plan && plan->holders) plan->is_listed = false, plan->family = NULL;
    if (!plan || plan->holders) plan = *listed = take_plan(core);
    return make_plan(core, plan, family, fields) ? plan_comes_next(core, plan) : NULL;
}

bool plans_reset(Core *core) {
    if (!core->plans && !(core->plans = calloc(1, sizeof(Plans)))) return false;
    Plans *plans = core->plans;
    core->last_plan = plans->none.next[0] = plans->none.next[1] = &plans->none;
    if (!plans->made) return true;
    memset(plans->listed, 0, sizeof plans->listed);
    plans->spares = NULL;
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
    for (int i = 0; i < plan->mover_count; i++) issued.places[i] = plan->movers[i].place;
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
    for (int i = 0; i < plan->mover_count; i++)
        if (memcmp(&plan->movers[i].place, &issued->places[i], sizeof(OperandPlace)) != 0)
            move(plan, &plan->movers[i], issued->places[i]);
    plan->work.number = issued->number;
    plan->work.step = issued->step;
    return plan;
}

void plan_release(Core *core, const Issued *issued) {
    free(issued->payload);
    if (!--issued->plan->holders && !issued->plan->is_listed) spare(core->plans, issued->plan);
}
