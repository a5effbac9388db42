#include "machine/internal.h"

#include "base/math.h"

enum { RECENT_BITS = 8, LISTED_BITS = 10 };

typedef struct Plans {
    Plan *recent[1 << RECENT_BITS]; /* by line and buffers, which are quick to hash */
    Plan *listed[1 << LISTED_BITS]; /* by the whole key, for a line that issues several */
    Plan *spares, *made;
    bool is_used;
} Plans;

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* ---- Moving ---- */

static inline void move(Plan *plan, Mover *mover, Place to) {
    Operand *operand = mover->operand;
    int64_t bytes = to.offset_bytes - mover->place.offset_bytes;
    mover->place = to;
    mover->in_key->offset_bytes = operand->offset_bytes = to.offset_bytes;
    mover->in_key->tile = to.tile;
    if (operand->tile >= 0) operand->tile = to.tile;
    operand->room_bytes -= bytes;
    operand->stream.at += bytes;
    for (Access *access = plan->accesses.items, *end = access + plan->event.count; access < end;
         access++)
        if (access->operand == operand) access->bytes.start += bytes;
    plan->work.moves++;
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

/* A move that would be misaligned or leave the buffer is left to a new plan, which reports it. */
static inline bool follow_fields(Plan *plan, const void *fields) {
    for (Mover *mover = plan->movers, *end = mover + plan->mover_count; mover < end; mover++) {
        const cv_ref *ref = ref_at(fields, mover->field_offset);
        Place to = {ref->offset_bytes, ref->tile};
        if (to.offset_bytes == mover->place.offset_bytes && to.tile == mover->place.tile) continue;
        const Operand *operand = mover->operand;
        if (to.offset_bytes < mover->lowest_bytes || to.offset_bytes > mover->highest_bytes ||
            ((operand->address + to.offset_bytes) & (operand->alignment_bytes - 1)) ||
            (to.tile < 0 && operand->tile >= 0))
            return false;
        move(plan, mover, to);
        if (mover->written)
            mover->written->stale_bytes = max64(
                mover->written->stale_bytes, operand->address + to.offset_bytes + mover->end_bytes);
    }
    return memcmp(&plan->key, fields, plan->family->fields_bytes) == 0;
}

static inline bool same_modes(const void *a, const void *b) {
    typedef uint64_t Pair __attribute__((vector_size(16), aligned(1), may_alias));
    _Static_assert(DECODED_MODE_BYTES % sizeof(Pair) == 0, "they are compared in pairs of words");
    Pair differences = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < DECODED_MODE_BYTES / sizeof(Pair); i++)
        differences |= ((const Pair *)a)[i] ^ ((const Pair *)b)[i];
    return !(differences[0] | differences[1]);
}

/* One that does not fit may have been moved, which does no harm: each use says where it is. */
static inline __attribute__((always_inline)) bool fits(Plan *plan, const CoreState *state,
                                                       const Family *family, const void *fields) {
    if (!plan || plan->family != family || plan->site.line != state->site.line ||
        plan->site.file != state->site.file || !same_modes(plan->modes, &state->modes) ||
        !follow_fields(plan, fields))
        return false;
    if (plan->judged_moves == plan->work.moves) return true;
    if (!neighbours_hold(plan)) return false;
    plan->judged_moves = plan->work.moves;
    return true;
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
    FOR_EACH_ACCESS (access, event_accesses(&plan->event)) {
        if (access->operand != operand) continue;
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

/* None moves if decoding has added an operand of its own, whose place follows from the others'. */
static void make_movers(Core *core, Plan *plan) {
    Operand *operand = plan->work.operands;
    for (const Field *field = plan->work.family->fields; field->name; field++) {
        if (!is_operand(field)) continue;
        if (operand->buffer) make_mover(core, plan, operand, field->offset);
        operand++;
    }
    for (; operand < plan->work.operands + MOST_OPERANDS; operand++)
        if (operand->buffer) plan->mover_count = 0;
    for (const Mover *b = plan->movers; b < plan->movers + plan->mover_count; b++)
        for (const Mover *a = plan->movers; a < b; a++) make_neighbours(plan, a, b);
}

static void choose_observers(Core *core, Plan *plan) {
    const Machine *machine = core->group->machine;
    unsigned caring = ~0U;
    for (unsigned left = machine->hooked[HOOK_NUMBER(cares)]; left; left &= left - 1)
        if (!machine->config.observers[__builtin_ctz(left)]->cares(core, &plan->event))
            caring &= ~(left & -left);
    plan->declared = caring & machine->hooked[HOOK_NUMBER(declared)];
    plan->starting = caring & machine->hooked[HOOK_NUMBER(starting)];
    plan->finished = caring & machine->hooked[HOOK_NUMBER(finished)];
    memset(plan->memos, 0, (size_t)machine->config.observer_count * sizeof(Memo));
}

static void list_accesses(Core *core, Plan *plan) {
    AccessList *list = &core->listed_accesses;
    list->count = 0;
    plan->work.family->footprint(&plan->work, list);
    plan->accesses.count = 0;
    if (list->count && !VEC_GROW(&plan->accesses, (size_t)list->count)) core_out_of_memory(core);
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
    work->moves = plan->judged_moves = 0;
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
    choose_observers(core, plan);
    if (!plan->does_nothing) implicit_plan(core, plan);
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
        } else {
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
    plan->holders = 0;
    plan->is_listed = true;
    return plan;
}

static void spare(Plans *plans, Plan *plan) {
    plan->family = NULL;
    plan->next_spare = plans->spares;
    plans->spares = plan;
}

/* Most families' fields begin with two references. Any other bytes there serve as well. */
static inline Plan **recent_place(Plans *plans, const CoreState *state, const Family *family,
                                  const void *fields) {
    uint64_t key = (uint64_t)state->site.line << 32 ^ (uintptr_t)family;
    uint32_t buffers[2] = {0};
    for (size_t i = 0; i < 2 && family->fields_bytes >= 2 * sizeof(cv_ref); i++)
        memcpy(&buffers[i], &ref_at(fields, i * sizeof(cv_ref))->buffer, sizeof buffers[i]);
    key ^= (uint64_t)buffers[0] << 20 ^ (uint64_t)buffers[1] << 8;
    return &plans->recent[key * GOLDEN >> (64 - RECENT_BITS)];
}

static __attribute__((noinline)) Plan *find_or_make(Core *core, const Family *family,
                                                    const void *fields) {
    if (!core->plans && !(core->plans = calloc(1, sizeof(Plans)))) core_out_of_memory(core);
    Plans *plans = core->plans;
    Plan **recent = recent_place(plans, &core->state, family, fields);
    Plan **listed = &plans->listed[hash_key(&core->state, family, fields) >> (64 - LISTED_BITS)];
    Plan *plan = *listed;
    if (plan != *recent && fits(plan, &core->state, family, fields)) {
        memcpy(&core->state.modes, plan->modes_after, DECODED_MODE_BYTES);
        return *recent = plan;
    }
    if (plan && plan->holders) plan->is_listed = false, plan->family = NULL;
    if (!plan || plan->holders) plan = *listed = take_plan(core);
    plans->is_used = true;
    return make_plan(core, plan, family, fields) ? *recent = plan : NULL;
}

Plan *plan_for(Core *core, const Family *family, const void *fields) {
    Plan *plan = core->plans ? *recent_place(core->plans, &core->state, family, fields) : NULL;
    if (!fits(plan, &core->state, family, fields)) return find_or_make(core, family, fields);
    if (plan->changes_modes) memcpy(&core->state.modes, plan->modes_after, DECODED_MODE_BYTES);
    return plan;
}

void plans_forget(Core *core) {
    Plans *plans = core->plans;
    if (!plans || !plans->is_used) return;
    Plan *made = plans->made;
    *plans = (Plans){.made = made};
    for (Plan *plan = made; plan; plan = plan->next_made) spare(plans, plan);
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
    Issued issued = {plan, plan->work.number, plan->work.step, .payload = NULL};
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
        if (memcmp(&plan->movers[i].place, &issued->places[i], sizeof(Place)) != 0)
            move(plan, &plan->movers[i], issued->places[i]);
    plan->work.number = issued->number;
    plan->work.step = issued->step;
    return plan;
}

void plan_release(Core *core, const Issued *issued) {
    free(issued->payload);
    if (!--issued->plan->holders && !issued->plan->is_listed) spare(core->plans, issued->plan);
}
