/* A set of the host's bytes, with a bit for each in the pages that have any. */
#ifndef CHECK_BYTE_SET_H
#define CHECK_BYTE_SET_H

#include "base/vec.h"

#include <stdint.h>

enum { SET_PAGE_BYTES = 4096 };

typedef struct SetPage {
    uint64_t words[SET_PAGE_BYTES / 64];
} SetPage;

typedef struct SetSlot {
    uint32_t page; /* its place among the pages, from 1 */
    int64_t number;
} SetSlot;

/* All zeros is an empty one. */
typedef struct ByteSet {
    VEC(SetPage) pages;
    SetSlot *slots; /* by a hash of the pages' numbers */
    int slot_bits;
} ByteSet;

/* False if there is no memory. */
bool byte_set_add(ByteSet *set, int64_t start, int64_t bytes);
bool byte_set_meets(const ByteSet *set, int64_t start, int64_t bytes);
/* The same two for one byte, and quicker. */
bool byte_set_add_one(ByteSet *set, int64_t byte);
bool byte_set_has(const ByteSet *set, int64_t byte);
void byte_set_free(ByteSet *set);

static inline bool byte_set_is_empty(const ByteSet *set) { return !set->pages.count; }

#endif
