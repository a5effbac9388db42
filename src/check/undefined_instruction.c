/* One instruction that may meet undefined bytes. */
#include "check/undefined_group.h"

#include "isa/follow.h"

/* With the lock held. False if there is no memory. */
static bool make_tags(const Core *core, int slot, const Operand *operand) {
    if (tags_of(core, slot, operand)) return true;
    TensorTags *tensor = tensor_of(core, slot, operand);
    return tensor ? global_tags_make(tensor->global) != NULL
                  : tags_init(relay_tags(core, slot, operand), RELAY_BYTES,
                              launch_tags(core, slot)->sources);
}

void define_writes(const Core *core, int slot, const Event *event) {
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        bool defines = access->kind == ACCESS_WRITE ||
                       (is_atomic(access->kind) && access->operand->by_threads);
        Tags *tags = defines ? tags_of(core, slot, access->operand) : NULL;
        if (tags)
            FOR_EACH_RUN (at, core, access) tags_define(tags, at, at + access->bytes.run_bytes);
    }
}

/* Compiled kernels can reach GM and UB through pointers that are not checked. A replay's own junk
 * is no such store. */
static void notice_stores(const Core *core, int slot, const Operand *operand, int64_t start,
                          int64_t end) {
    const TensorTags *tensor = tensor_of(core, slot, operand);
    if (!tensor && (operand->memory != CV_UB || !core->group->machine->config.on_device)) return;
    const Memory *ub = memory_of(core, operand);
    const Replay *replay = launch_tags(core, slot)->replay;
    uint8_t fill = tensor ? tensor->global->fill : ub->fill;
    tags_notice_stores(tags_of(core, slot, operand), tensor ? tensor->global->host : ub->bytes,
                       (uint8_t[]){fill, replay ? replay->junk : fill}, start, end);
}

typedef struct {
    bool reads_undefined, updates_undefined;
    bool mixes; /* one operand was never written at all, and another is all defined */
} Survey;

static Survey survey(const Core *core, int slot, const Event *event, Follow *follow) {
    Census censuses[MOST_OPERANDS] = {0};
    Survey found = {0};
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        if (access->kind == ACCESS_WRITE) continue;
        Census *census = &censuses[access->operand - event->work->operands];
        Tags *tags = tags_of(core, slot, access->operand);
        TensorTags *tensor = tensor_of(core, slot, access->operand);
        census->defined |= !tags;
        if (tags)
            FOR_EACH_RUN (at, core, access) {
                notice_stores(core, slot, access->operand, at, at + access->bytes.run_bytes);
                tags_count(tags, at, at + access->bytes.run_bytes, census);
            }
        if (census->tagged && access->kind == ACCESS_READ && tensor) tensor->passes_garbage = true;
        *(is_atomic(access->kind) ? &found.updates_undefined : &found.reads_undefined) |=
            census_has_undefined(census);
    }
    bool any_defined = false, any_unwritten = false;
    for (int i = MOST_OPERANDS; i--;) {
        const Census *census = &censuses[i];
        any_defined |= census->defined && !census_has_undefined(census);
        if (!census->end_unwritten || any_unwritten) continue;
        any_unwritten = !census->defined && !census->tagged;
        const Operand *operand = &event->work->operands[i];
        const Buffer *buffer = core_buffer(&core->state, operand->buffer);
        const TensorTags *tensor = tensor_of(core, slot, operand);
        follow->unwritten = tag_entering_as(
            follow, buffer,
            (Source){HARM_CARRIED, .first_byte = census->first_unwritten - buffer->address,
                     census->end_unwritten - buffer->address,
                     .is_beside_data = tensor && !tensor->was_fresh});
    }
    found.mixes = any_defined && any_unwritten && !work_has(event->work, CHOOSES);
    return found;
}

/* Loads towards the cube take whole fractals, whatever their footprint. */
static void open_operands(const Core *core, int slot, const Event *event, Work *copy) {
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        const Operand *operand = access->operand;
        Tags *tags = tags_of(core, slot, operand);
        int64_t beyond =
            operand->memory == CV_L1 && access->kind == ACCESS_READ ? 2 * FRACTAL_BYTES : 0;
        FOR_EACH_RUN (at, core, access) tags_open(tags, at, at + access->bytes.run_bytes + beyond);
    }
    for (Operand *operand = copy->operands; operand < copy->operands + MOST_OPERANDS; operand++) {
        Tags *tags = operand->buffer && operand->stream.at ? tags_of(core, slot, operand) : NULL;
        if (tags) operand->stream.at = tags->bytes + operand->address + operand->offset_bytes;
    }
}

static void finish_results(const Core *core, int slot, const Event *event, Follow *follow,
                           bool mixes) {
    const GroupTags *group = core->group->observed[slot];
    const Tag *old = group->updated.count ? group->updated.items : NULL;
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        Tags *tags = access->kind == ACCESS_READ ? NULL : tags_of(core, slot, access->operand);
        if (!tags) continue;
        undefined_finish(
            follow, &(Written){access, tags, tensor_of(core, slot, access->operand), old, mixes});
        if (old) old += footprint_bytes(&access->bytes);
    }
}

/* The flow treats an atomic store as a plain one. */
static bool keep_updated(const Core *core, int slot, const Event *event) {
    GroupTags *group = core->group->observed[slot];
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        if (!is_atomic(access->kind)) continue;
        FOR_EACH_RUN (at, core, access) {
            Tag *kept = VEC_GROW(&group->updated, (size_t)access->bytes.run_bytes);
            if (!kept) return false;
            memcpy(kept, tags_of(core, slot, access->operand)->bytes + at,
                   (size_t)access->bytes.run_bytes);
        }
    }
    return true;
}

bool escape_run(Core *core, int slot, Follow *follow, Escape escape) {
    escape.tags = tags_of(core, slot, escape.operand);
    escape.tensor = tensor_of(core, slot, escape.operand);
    if (!escape.tags) return true;
    int64_t address = core_buffer(&core->state, escape.operand->buffer)->address;
    notice_stores(core, slot, escape.operand, address + escape.start, address + escape.end);
    return undefined_escape(core, launch_tags(core, slot), follow, &escape);
}

static bool escape_access(Core *core, int slot, Follow *follow, const Access *access,
                          Outlet outlet) {
    for (RunCursor run = runs_of(&access->bytes); runs_next(&run);)
        if (!escape_run(core, slot, follow,
                        (Escape){access->operand, .start = run.start,
                                 run.start + access->bytes.run_bytes, outlet}))
            return false;
    return true;
}

/* A C kernel may keep what it loads in the host's memory, so there the load itself is the fault;
 * unless the word is partly defined, and may be masked. */
static Outlet outlet_of_load(const Core *core, int slot, const Event *event) {
    if (core->group->machine->config.is_pure || event->midway) return OUTLET_LOADED;
    const Access *access = event->accesses;
    int64_t at = access->operand->address + access->bytes.start;
    Census census = {0};
    tags_count(tags_of(core, slot, access->operand), at, at + access->bytes.run_bytes, &census);
    return census.defined ? OUTLET_LOADED : OUTLET_FOR_GOOD;
}

static void limit_steps(Core *core, int slot, const Access *load) {
    GroupTags *group = core->group->observed[slot];
    const TensorTags *tensor = tensor_of(core, slot, load->operand);
    if (group->last_step == UINT64_MAX && tensor && tensor->was_fresh && !tensor->store_line &&
        !core_buffer(&core->state, load->operand->buffer)->is_workspace)
        group->last_step = core->step + STEPS_AFTER_FRESH_LOAD;
}

/* Scalar code and functions. What they store counts as defined, until a replay says otherwise. */
static bool follow_code(Core *core, int slot, const Event *event) {
    Follow follow = follow_for(core, slot, event);
    FOR_EACH_ACCESS (access, event_accesses(event)) {
        if (access->kind == ACCESS_WRITE) continue;
        if (!escape_access(core, slot, &follow, access, outlet_of_load(core, slot, event)))
            return false;
        limit_steps(core, slot, access);
    }
    define_writes(core, slot, event);
    return true;
}

static bool allow(Executor *executor, const Access *access) {
    return (void)executor, (void)access, true;
}

static Tag filler_tag(const Core *core, const Event *event, Follow *follow) {
    const Access *filled = &event->accesses[event->count - 1];
    return tag_entering_as(follow, core_buffer(&core->state, filled->operand->buffer),
                           (Source){HARM_CARRIED, .first_byte = filled->bytes.start,
                                    footprint_end(&filled->bytes), .is_filler = true});
}

static bool flow(Core *core, int slot, const Event *event, Flowing *flowing) {
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (!make_tags(core, slot, access->operand)) return false;
    flowing->work = event->work;
    flowing->accesses = event_accesses(event);
    flowing->tags = *event->work;
    flowing->executor = (Executor){.compute = core->executor.compute,
                                   core->executor.scratch,
                                   .results = core->executor.results,
                                   .touch = allow,
                                   .fault = &core->fault};
    flowing->filler =
        event->work->pads_with_garbage ? filler_tag(core, event, &flowing->follow) : 0;
    flowing->escaped = 0;
    open_operands(core, slot, event, &flowing->tags);
    if (!keep_updated(core, slot, event)) return false;
    event->work->family->follow(flowing);
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (flowing->escaped >> (access->operand - event->work->operands) & 1 &&
            !escape_access(core, slot, &flowing->follow, access, OUTLET_LOADED))
            return false;
    return true;
}

bool follow_instruction(Core *core, int slot, const Event *event) {
    if (event->midway || event->work->pipe == CV_PIPE_S) return follow_code(core, slot, event);
    ((GroupTags *)core->group->observed[slot])->updated.count = 0;
    Flowing flowing;
    flowing.follow = follow_for(core, slot, event);
    Survey found = survey(core, slot, event, &flowing.follow);
    found.reads_undefined |= event->work->pads_with_garbage;
    if (!found.reads_undefined)
        define_writes(core, slot, event);
    else if (!flow(core, slot, event, &flowing))
        return false;
    if (found.reads_undefined || found.updates_undefined)
        finish_results(core, slot, event, &flowing.follow, found.mixes);
    return true;
}
