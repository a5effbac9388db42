#include "state/tags.h"

#include "base/math.h"
#include "base/system.h"

/* Routines may read a little past a memory, and states are read by the word. */
enum { SLACK_BYTES = 2048 };

static size_t state_bytes(const Tags *tags) {
    return (size_t)round_up(tags->size / TAG_BLOCK_BYTES + 16, 64);
}

static size_t mapped_bytes(const Tags *tags) {
    return state_bytes(tags) + (size_t)tags->size + SLACK_BYTES;
}

bool tags_init(Tags *tags, int64_t size, struct Sources *sources) {
    *tags = (Tags){.size = size, .sources = sources};
    tags->states = pages_alloc(mapped_bytes(tags));
    if (tags->states) tags->bytes = tags->states + state_bytes(tags);
    return tags->states;
}

void tags_free(Tags *tags) { pages_free(tags->states, mapped_bytes(tags)); }

static void spoil(Tags *tags) {
    if (tags->spoilings) ++*tags->spoilings;
}

void tags_forget(Tags *tags) {
    spoil(tags);
    memset(tags->states, TAGS_UNWRITTEN, (size_t)ceil_div(tags->size, TAG_BLOCK_BYTES));
}

bool tags_surely_define(const Tags *tags, int64_t base, const Footprint *bytes) {
    int64_t runs = 1;
    for (int i = 0; i < bytes->rank; i++) runs *= bytes->strides[i].count;
    bool is_dense = bytes->extent_bytes / runs <= bytes->run_bytes + 2048;
    if (is_dense && tags_surely_defined(tags, base + bytes->start, base + footprint_end(bytes)))
        return true;
    for (RunCursor run = runs_of(bytes); runs_next(&run);)
        if (!tags_surely_defined(tags, base + run.start, base + run.start + bytes->run_bytes))
            return false;
    return true;
}

void tags_open(Tags *tags, int64_t start, int64_t end) {
    spoil(tags);
    for (int64_t block = start / TAG_BLOCK_BYTES; block * TAG_BLOCK_BYTES < min64(end, tags->size);
         block++) {
        if (tags->states[block] == TAGS_BY_BYTE) continue;
        memset(tags->bytes + block * TAG_BLOCK_BYTES,
               tags->states[block] == TAGS_DEFINED ? TAG_DEFINED : TAG_UNWRITTEN, TAG_BLOCK_BYTES);
        tags->states[block] = TAGS_BY_BYTE;
    }
}

/* A block that has come to be all defined takes the quick path again. */
static void settle(Tags *tags, int64_t block) {
    if (all_defined(tags->bytes + block * TAG_BLOCK_BYTES, TAG_BLOCK_BYTES))
        tags->states[block] = TAGS_DEFINED;
}

static void define_part(Tags *tags, int64_t start, int64_t end) {
    if (start == end || tags->states[start / TAG_BLOCK_BYTES] == TAGS_DEFINED) return;
    tags_open(tags, start, end);
    memset(tags->bytes + start, TAG_DEFINED, (size_t)(end - start));
    settle(tags, start / TAG_BLOCK_BYTES);
}

void tags_define(Tags *tags, int64_t start, int64_t end) {
    int64_t first = min64(round_up(start, TAG_BLOCK_BYTES), end);
    int64_t last = max64(first, end - end % TAG_BLOCK_BYTES);
    define_part(tags, start, first);
    memset(tags->states + first / TAG_BLOCK_BYTES, TAGS_DEFINED,
           (size_t)(last - first) / TAG_BLOCK_BYTES);
    define_part(tags, last, end);
}

void tags_define_element(Tags *tags, int64_t start, int bytes) {
    uint64_t block = (uint64_t)start / TAG_BLOCK_BYTES;
    if (tags->states[block] != TAGS_BY_BYTE || bytes != 4)
        return define_part(tags, start, start + bytes);
    memset(tags->bytes + start, TAG_DEFINED, 4);
    settle(tags, (int64_t)block);
}

void tags_notice_stores(Tags *tags, const uint8_t *values, const uint8_t fills[2], int64_t start,
                        int64_t end) {
    uint8_t fresh[TAG_BLOCK_BYTES];
    memset(fresh, fills[0], sizeof fresh);
    for (int64_t at = start, stop; at < end; at = stop) {
        stop = min64(end, round_up(at + 1, TAG_BLOCK_BYTES));
        TagState state = tags->states[at / TAG_BLOCK_BYTES];
        if (state == TAGS_DEFINED || !memcmp(values + at, fresh, (size_t)(stop - at))) continue;
        bool is_stored = false;
        for (int64_t i = at; i < stop; i++)
            is_stored |= tags_get(tags, i) == TAG_UNWRITTEN && values[i] != fills[0] &&
                         values[i] != fills[1];
        if (is_stored && state == TAGS_UNWRITTEN) tags_define(tags, at, stop);
        for (int64_t i = at; is_stored && state == TAGS_BY_BYTE && i < stop; i++)
            if (tags->bytes[i] == TAG_UNWRITTEN) tags->bytes[i] = TAG_DEFINED;
    }
}

void tags_forget_blocks(Tags *tags, int64_t start, int64_t end) {
    spoil(tags);
    memset(tags->states + start / TAG_BLOCK_BYTES, TAGS_UNWRITTEN,
           (size_t)(end - start) / TAG_BLOCK_BYTES);
}

/* The piece lies within one block of `to`. */
static void copy_piece(Tags *to, int64_t at, const Tags *from, int64_t first, int64_t bytes) {
    uint8_t state = from->states[first / TAG_BLOCK_BYTES];
    if (bytes == TAG_BLOCK_BYTES && state != TAGS_BY_BYTE &&
        state == from->states[(first + bytes - 1) / TAG_BLOCK_BYTES]) {
        to->states[at / TAG_BLOCK_BYTES] = state;
        return;
    }
    Tag piece[TAG_BLOCK_BYTES];
    for (int64_t i = 0; i < bytes; i++) piece[i] = tags_get(from, first + i);
    tags_open(to, at, at + bytes);
    memcpy(to->bytes + at, piece, (size_t)bytes);
    settle(to, at / TAG_BLOCK_BYTES);
}

void tags_copy(Tags *to, int64_t to_start, const Tags *from, int64_t from_start, int64_t bytes) {
    spoil(to);
    int64_t first = to_start / TAG_BLOCK_BYTES, last = (to_start + bytes - 1) / TAG_BLOCK_BYTES;
    for (int64_t i = 0; i <= last - first; i++) {
        int64_t block = to == from && to_start > from_start ? last - i : first + i;
        int64_t at = max64(to_start, block * TAG_BLOCK_BYTES);
        int64_t end = min64(to_start + bytes, (block + 1) * TAG_BLOCK_BYTES);
        copy_piece(to, at, from, at - to_start + from_start, end - at);
    }
}

int64_t tags_find_tagged(const Tags *tags, int64_t start, int64_t end) {
    for (int64_t at = start; at < end; at++) {
        const uint8_t *state = tags->states + at / TAG_BLOCK_BYTES;
        if (*state != TAGS_BY_BYTE) {
            state = memchr(state, TAGS_BY_BYTE,
                           (size_t)(ceil_div(end, TAG_BLOCK_BYTES) - at / TAG_BLOCK_BYTES));
            if (!state) break;
            at = (state - tags->states) * TAG_BLOCK_BYTES;
        }
        if (tags->bytes[at] != TAG_DEFINED && tags->bytes[at] != TAG_UNWRITTEN) return at;
    }
    return end;
}

static void count_unwritten(Census *census, int64_t start, int64_t end) {
    if (!census->end_unwritten) census->first_unwritten = start;
    census->end_unwritten = max64(census->end_unwritten, end);
    census->unwritten_bytes += end - start;
}

void tags_count(Tags *tags, int64_t start, int64_t end, Census *census) {
    for (int64_t at = start, stop; at < end; at = stop) {
        int64_t block = at / TAG_BLOCK_BYTES;
        stop = min64(end, (block + 1) * TAG_BLOCK_BYTES);
        if (tags->states[block] == TAGS_BY_BYTE) settle(tags, block);
        census->defined |= tags->states[block] == TAGS_DEFINED;
        if (tags->states[block] == TAGS_UNWRITTEN) count_unwritten(census, at, stop);
        if (tags->states[block] != TAGS_BY_BYTE) continue;
        const Tag *bytes = tags->bytes + at;
        bool is_even = !memcmp(bytes, bytes + 1, (size_t)(stop - at - 1));
        for (int64_t step = is_even ? stop - at : 1; at < stop; at += step) {
            Tag tag = tags->bytes[at];
            census->defined |= tag == TAG_DEFINED;
            census->tagged |= tag != TAG_DEFINED && tag != TAG_UNWRITTEN;
            if (tag == TAG_UNWRITTEN) count_unwritten(census, at, at + step);
        }
    }
}
