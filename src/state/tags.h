/* Which bytes of a memory are undefined. Such a byte has a tag, the number of its source.
 *
 * Each block of 32 bytes has a state, and only a tagged block's bytes are looked at. So data that
 * is all defined costs one byte of reading for each block.
 */
#ifndef STATE_TAGS_H
#define STATE_TAGS_H

#include "state/footprint.h"

#include <string.h>

typedef uint8_t Tag;
enum { TAG_DEFINED = 0, TAG_UNWRITTEN = 255 /* and not yet read, so it has no source */ };
enum { TAG_BLOCK_BYTES = 32 };
typedef enum { TAGS_DEFINED, TAGS_UNWRITTEN, TAGS_BY_BYTE } TagState;

typedef struct Tags {
    uint8_t *states;
    Tag *bytes;
    int64_t size;
    struct Sources *sources;
    uint64_t *spoilings; /* may be NULL; it counts each time that bytes may cease to be defined */
} Tags;

bool tags_init(Tags *tags, int64_t size, struct Sources *sources);
void tags_free(Tags *tags);
void tags_forget(Tags *tags); /* makes every byte unwritten */

/* False says nothing: tags_count must then decide. Other threads may be changing the states of GM,
 * but not from defined for bytes that a race-free kernel reads. */
__attribute__((no_sanitize("thread"))) static inline bool
tags_surely_defined(const Tags *tags, int64_t start, int64_t end) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) Word;
    const uint8_t *at = tags->states + (uint64_t)start / TAG_BLOCK_BYTES;
    const uint8_t *last = tags->states + (uint64_t)(end - 1) / TAG_BLOCK_BYTES;
    uint64_t any = 0;
    if (last - at >= 64) {
        typedef uint64_t __attribute__((vector_size(16), aligned(1), may_alias)) Pair;
        Pair all = {0};
        for (const Pair *pairs; last - at >= 64; at += 64)
            pairs = (const Pair *)at, all |= (pairs[0] | pairs[1]) | (pairs[2] | pairs[3]);
        any = all[0] | all[1];
    }
    for (; last - at >= 8; at += 8) any |= *(const Word *)at;
    return !(any | *(const Word *)at << 8 * (7 - (last - at)));
}

__attribute__((no_sanitize("thread"))) static inline bool
tags_block_is_surely_defined(const Tags *tags, int64_t at) {
    return tags->states[(uint64_t)at / TAG_BLOCK_BYTES] == TAGS_DEFINED;
}

/* The same for a footprint that counts from `base`. */
bool tags_surely_define(const Tags *tags, int64_t base, const Footprint *bytes);

void tags_define(Tags *tags, int64_t start, int64_t end);
/* The same for 1, 2, 4 or 8 bytes within one block. */
void tags_define_element(Tags *tags, int64_t start, int bytes);
/* Code that is not checked may have stored there. An unwritten byte of `values` that holds neither
 * of the two fills proves it, and the others of its block then count as written too. */
void tags_notice_stores(Tags *tags, const uint8_t *values, const uint8_t fills[2], int64_t start,
                        int64_t end);
void tags_forget_blocks(Tags *tags, int64_t start, int64_t end);
/* Makes `bytes` valid from start to end, or as far as the memory goes, to be read or changed. */
void tags_open(Tags *tags, int64_t start, int64_t end);

/* The two ranges may overlap. */
void tags_copy(Tags *to, int64_t to_start, const Tags *from, int64_t from_start, int64_t bytes);
/* The first byte from `start` that has a source, or `end`. */
int64_t tags_find_tagged(const Tags *tags, int64_t start, int64_t end);

static inline Tag tags_get(const Tags *tags, int64_t at) {
    TagState state = tags->states[at / TAG_BLOCK_BYTES];
    return state == TAGS_BY_BYTE   ? tags->bytes[at]
           : state == TAGS_DEFINED ? TAG_DEFINED
                                   : TAG_UNWRITTEN;
}

typedef struct TagSet {
    uint64_t words[4];
} TagSet;

static inline bool tag_set_has(const TagSet *set, Tag tag) {
    return set->words[tag / 64] >> tag % 64 & 1;
}

/* Gives whether it is new. */
static inline bool tag_set_add(TagSet *set, Tag tag) {
    bool is_new = !tag_set_has(set, tag);
    set->words[tag / 64] |= 1ULL << tag % 64;
    return is_new;
}

typedef struct Census {
    bool defined, tagged;
    int64_t first_unwritten, end_unwritten; /* both 0 for none */
    int64_t unwritten_bytes;
} Census;

/* Adds what it finds there. */
void tags_count(Tags *tags, int64_t start, int64_t end, Census *census);

static inline bool census_has_undefined(const Census *census) {
    return census->tagged || census->end_unwritten;
}

static inline bool all_defined(const Tag *bytes, int64_t count) {
    uint64_t any = 0;
    for (int64_t at = 0; at < count / 8; at++) {
        uint64_t word;
        memcpy(&word, bytes + 8 * at, 8);
        any |= word;
    }
    for (int64_t at = count & -8; at < count; at++) any |= bytes[at];
    return !any;
}

#endif
