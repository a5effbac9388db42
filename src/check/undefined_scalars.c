/* Scalar accesses that come in batches. A load of garbage gets no permit, so only stores are left.
 */
#include "check/undefined_group.h"

#include "base/system.h"

bool undefined_permits(Core *core, int slot, Permit *permit) {
    const GroupTags *group = core->group->observed[slot];
    LaunchTags *launch = launch_tags(core, slot);
    const Access *access = &permit->access;
    TensorTags *tensor = tensor_of(core, slot, access->operand);
    if (core->step + BATCH_ACCESSES >= group->last_step ||
        (launch->replay && launch->replay->overreads))
        return false;
    /* Another block may be the first to read it, but not the bytes that this one stores to. */
    bool saves = tensor && (tensor->read || launch->replay);
    bool is_reached = tensor && tensor->read && access->kind == ACCESS_READ;
    if (tensor && !is_reached &&
        !tensor_reach(launch, core->state.platform, access->operand->buffer, access->kind,
                      &access->bytes, permit->site))
        core_out_of_memory(core);
    if (access->kind == ACCESS_READ)
        permit->tags = tags_of(core, slot, access->operand);
    else if (saves)
        permit->pages = tensor->saved;
    else
        permit->ends_at_load = tensor;
    return true;
}

static void define_stores(Tags *tags, const Permit *permit) {
    int64_t count = permit->end - permit->accesses;
    if (permit->is_even && permit->end_byte - permit->first_byte <= count * permit->element_bytes)
        return tags_define(tags, permit->address + permit->first_byte,
                           permit->address + permit->end_byte);
    FOR_EACH_SCALAR(access, permit) {
        tags_define_element(tags, permit->address + access->offset_bytes, permit->element_bytes);
    }
}

static bool may_need_defining(const Tags *tags, const Permit *permit) {
    if (permit->end_byte - permit->first_byte <=
            (permit->end - permit->accesses) * 8 * TAG_BLOCK_BYTES &&
        tags_surely_defined(tags, permit->address + permit->first_byte,
                            permit->address + permit->end_byte))
        return false;
    FOR_EACH_SCALAR(access, permit) {
        if (!tags_block_is_surely_defined(tags, permit->address + access->offset_bytes))
            return true;
    }
    return false;
}

static void note_tensor_stores(Core *core, int slot, TensorTags *tensor, const Permit *permit) {
    GroupTags *group = core->group->observed[slot];
    uint64_t hash = 0;
    int64_t count = permit->end - permit->accesses;
    FOR_EACH_SCALAR(access, permit) {
        hash += hash_of_store(permit->host + access->offset_bytes, permit->element_bytes);
    }
    group->stores += hash;
    if (launch_tags(core, slot)->replay) return;
    Footprint highest;
    footprint_init(&highest, permit->end_byte - permit->element_bytes, permit->element_bytes);
    tally_store(&group->tally, tensor, &highest);
    group->tally.bytes += (count - 1) * permit->element_bytes;
}

void undefined_took_scalars(Core *core, int slot, const ScalarBatch *batch) {
    GroupTags *group = core->group->observed[slot];
    tiles_overwrite_by_scalars(&group->loads, core, batch);
    for (const Permit *permit = batch->permits; permit; permit = permit->next_granted) {
        if (permit->access.kind == ACCESS_READ) continue;
        TensorTags *tensor = tensor_of(core, slot, permit->access.operand);
        if (tensor) note_tensor_stores(core, slot, tensor, permit);
        Tags *tags = tags_of(core, slot, permit->access.operand);
        if (!tags || !may_need_defining(tags, permit)) continue;
        if (tensor) mutex_take(&launch_tags(core, slot)->lock);
        define_stores(tags, permit);
        if (tensor) mutex_give(&launch_tags(core, slot)->lock);
    }
}
