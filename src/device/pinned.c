#include "device/pinned.h"

#include "base/system.h"
#include "device/retired.h"
#include "device/watch.h"

#include <search.h>
#include <stdlib.h>

static void *tree;
_Atomic uint64_t pinned_changes;

static int compare_address(const void *address, const void *item) {
    const Pinned *pinned = item;
    if ((uintptr_t)address < (uintptr_t)pinned->start) return -1;
    return (uintptr_t)address - (uintptr_t)pinned->start >= pinned->bytes;
}

static int compare(const void *left, const void *right) {
    return compare_address(((const Pinned *)left)->start, right);
}

Pinned *pinned_new(size_t bytes) {
    static uint64_t made;
    Pinned *pinned = malloc(sizeof *pinned);
    if (!pinned) return NULL;
    *pinned = (Pinned){pages_alloc(bytes), bytes, .number = ++made};
    if (pinned->start && tsearch(pinned, &tree, compare)) return pinned;
    if (pinned->start) pages_free(pinned->start, bytes);
    free(pinned);
    return NULL;
}

bool pinned_watch(Pinned *pinned, size_t lane, uint32_t number) {
    bool was_watched = pinned->users.count;
    bool good = progress_raise(&pinned->users, lane, number);
    if (!was_watched && pinned->users.count) watch_begin(pinned->start, pinned->bytes);
    pinned_changes++;
    return good;
}

void pinned_unwatch(Pinned *pinned) {
    if (pinned->users.count) watch_end(pinned->start, pinned->bytes);
    pinned_changes++;
    pinned->users.count = 0;
}

void pinned_free(Pinned *pinned) {
    pinned_unwatch(pinned);
    VEC_FREE(&pinned->users);
    tdelete(pinned, &tree, compare);
    pages_retire(pinned->start, pinned->bytes);
    free(pinned);
}

Pinned *pinned_at(const void *address) {
    Pinned **found = tfind(address, &tree, compare_address);
    return found ? *found : NULL;
}
