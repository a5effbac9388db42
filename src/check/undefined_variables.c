/* A kernel's own variables outlive its launch, so a replay must neither see nor keep its changes to
 * them. */
#include "check/undefined.h"

bool variables_save(LaunchTags *launch, uint8_t *start, size_t bytes) {
    for (size_t i = 0; i < launch->variables.count; i++)
        if (launch->variables.items[i].start == start) return true;
    uint8_t *copies = malloc(2 * bytes);
    SavedVariable *saved = copies ? VEC_PUSH(&launch->variables) : NULL;
    if (!saved) return free(copies), false;
    *saved = (SavedVariable){start, bytes, memcpy(copies, start, bytes),
                             memcpy(copies + bytes, start, bytes)};
    return true;
}

void variables_rewind(const LaunchTags *launch) {
    for (size_t i = 0; i < launch->variables.count; i++) {
        const SavedVariable *each = &launch->variables.items[i];
        memcpy(each->after, each->start, each->bytes);
        memcpy(each->start, each->before, each->bytes);
    }
}

bool variables_restore(const LaunchTags *launch) {
    bool are_same = true;
    for (size_t i = 0; i < launch->variables.count; i++) {
        const SavedVariable *each = &launch->variables.items[i];
        are_same &= !memcmp(each->start, each->after, each->bytes);
        memcpy(each->start, each->after, each->bytes);
    }
    return are_same;
}

void variables_free(LaunchTags *launch) {
    for (size_t i = 0; i < launch->variables.count; i++) free(launch->variables.items[i].before);
    VEC_FREE(&launch->variables);
}
