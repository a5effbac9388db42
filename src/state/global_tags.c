#include "state/global_tags.h"

#include "base/math.h"

enum { SMALL_BYTES = 1 << 20 };

Tags *global_tags_make(GlobalTags *global) {
    if (global->tags) return global->tags;
    Tags *tags = malloc(sizeof *tags);
    if (!tags || !tags_init(tags, global->bytes + global->spare_bytes, global->sources))
        return free(tags), NULL;
    if (global->is_fresh) tags_forget(tags);
    global->tags = tags;
    return tags;
}

static void let_go(GlobalTags *global) {
    for (int tag = 0; tag < TAG_UNWRITTEN; tag++)
        if (tag_set_has(&global->held, (Tag)tag)) global->sources->holders[tag]--;
    global->held = (TagSet){0};
}

void global_tags_define_all(GlobalTags *global) {
    global->is_fresh = false;
    if (!global->tags) return;
    tags_free(global->tags);
    free(global->tags);
    global->tags = NULL;
    let_go(global);
}

void global_tags_hold(GlobalTags *global, Tag tag) {
    if (tag && tag != TAG_UNWRITTEN && tag_set_add(&global->held, tag))
        global->sources->holders[tag]++;
}

void global_tags_recount(GlobalTags *global) {
    const Tags *tags = global->tags;
    if (!tags) return;
    let_go(global);
    for (int64_t at = 0; (at = tags_find_tagged(tags, at, tags->size)) < tags->size; at++)
        global_tags_hold(global, tags->bytes[at]);
}

void global_tags_shrink(GlobalTags *global, int64_t stored_bytes) {
    if (!global->tags || global->bytes > SMALL_BYTES + TAG_BLOCK_BYTES * stored_bytes) return;
    int64_t whole = global->bytes - global->bytes % TAG_BLOCK_BYTES;
    if (whole && !tags_surely_defined(global->tags, 0, whole)) return;
    Census census = {0};
    tags_count(global->tags, whole, global->bytes, &census);
    if (!census_has_undefined(&census)) global_tags_define_all(global);
}
