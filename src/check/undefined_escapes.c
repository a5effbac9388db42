/* Garbage that goes where no tag follows it. The launch notes its source, and a replay changes it.
 */
#include "check/undefined.h"

#include "base/math.h"

static bool change(Core *core, LaunchTags *launch, const Escape *escape, int64_t at) {
    const Buffer *buffer = core_buffer(&core->state, escape->operand->buffer);
    Memory *memory = memory_of(core, escape->operand);
    if (memory) memory->stale_bytes = max64(memory->stale_bytes, buffer->address + at + 1);
    if (escape->tensor && !tensor_save(launch, escape->tensor, at, at + 1)) return false;
    buffer_host(buffer, escape->operand->second_ub)[at] = launch->replay->junk;
    if (escape->operand->stream.at) /* a small load of GM has taken a copy already */
        escape->operand->stream.at[at - escape->operand->offset_bytes] = launch->replay->junk;
    return true;
}

bool undefined_escape(Core *core, LaunchTags *launch, Follow *follow, const Escape *escape) {
    const Buffer *buffer = core_buffer(&core->state, escape->operand->buffer);
    Tag seen = TAG_DEFINED, loaded = TAG_DEFINED;
    for (int64_t at = escape->start; at < escape->end; at++) {
        Tag tag = tags_get(escape->tags, buffer->address + at);
        if (!tag) continue;
        if (tag != seen) {
            if (tag == TAG_UNWRITTEN)
                follow->unwritten = tag_entering_as(
                    follow, buffer,
                    (Source){HARM_CARRIED, .first_byte = at, escape->end,
                             .is_beside_data = escape->tensor && !escape->tensor->was_fresh});
            Tag last = loaded;
            loaded = tag_leaving(follow, seen = tag, escape->outlet);
            if (!launch->replay && loaded != last) source_count_load(follow->sources, loaded);
        }
        if (launch->replay && tag_set_has(&launch->replay->escapes, loaded) &&
            !change(core, launch, escape, at))
            return false;
    }
    return true;
}

/* ---- Loads that are rounded up. These replays have one thread. ---- */

static const Overread *first_from(const Overreads *overreads, int64_t block, int64_t start) {
    size_t low = 0;
    for (size_t high = overreads->count; low < high;) {
        const Overread *middle = &overreads->items[(low + high) / 2];
        if (middle->block < block || (middle->block == block && middle->start < start))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return overreads->items + low;
}

bool overreads_change(Core *core, LaunchTags *launch, const Access *access) {
    const Operand *operand = access->operand;
    int64_t host = (intptr_t)core_buffer(&core->state, operand->buffer)->host;
    const Overread *last = launch->overreads.items + launch->overreads.count;
    for (RunCursor run = runs_of(&access->bytes); runs_next(&run);) {
        int64_t end = host + run.start + access->bytes.run_bytes;
        int64_t start = max64(host + run.start, end - BLOCK_BYTES);
        for (const Overread *each = first_from(&launch->overreads, core->group->block, start);
             each < last && each->block == core->group->block && each->start < end; each++) {
            for (int64_t at = each->start; at < min64(end, each->start + each->bytes); at++) {
                ChangedByte *changed = VEC_PUSH(&launch->changed);
                if (!changed) return false;
                changed->at = operand->stream.at + (at - host - operand->offset_bytes);
                changed->old = *changed->at;
                *changed->at = each->values[at - each->start];
            }
        }
    }
    return true;
}

void overreads_restore(LaunchTags *launch) {
    while (launch->changed.count) {
        const ChangedByte *changed = &launch->changed.items[--launch->changed.count];
        *changed->at = changed->old;
    }
}
