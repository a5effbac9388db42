/* Finishes the tags that an instruction has left: gives unwritten bytes their source, mixes atomic
 * stores with what was there, and notes how garbage was stored to GM. */
#include "check/undefined.h"

#include "base/math.h"

typedef struct Spread {
    bool any_defined;
    int64_t longest_bytes; /* of garbage */
} Spread;

static Spread spread_of(const Written *written) {
    const Footprint *bytes = &written->access->bytes;
    Spread spread = {0};
    for (RunCursor run = runs_of(bytes); runs_next(&run);) {
        const Tag *at = written->tags->bytes + run.start, *end = at + bytes->run_bytes;
        while (at < end) {
            const Tag *defined = memchr(at, TAG_DEFINED, (size_t)(end - at));
            spread.longest_bytes = max64(spread.longest_bytes, (defined ? defined : end) - at);
            spread.any_defined |= defined != NULL;
            for (at = defined ? defined : end; at < end && !*at;)
                at += end - at >= 64 && all_defined(at, 64) ? 64 : 1;
        }
    }
    return spread;
}

/* Rows are padded to a block or to 16 elements. Compact NZ adds a whole block to each column, and
 * the cube pads whole rows. */
static Outlet outlet_of(const Follow *follow, const Written *written, Spread spread, Tag tag) {
    cv_memory origin = follow->sources->items[tag].memory;
    int64_t most_bytes = max64(BLOCK_BYTES, 15 * dtype_bits(written->access->operand->dtype) / 8);
    if (!spread.any_defined) return OUTLET_ALONE;
    return spread.longest_bytes <= most_bytes || (origin != CV_UB && origin != CV_GM)
               ? OUTLET_AS_PADDING
               : OUTLET_BESIDE_DATA;
}

static void merge_updated(Follow *follow, Tag *tags, const Tag *old, int64_t bytes) {
    for (int64_t i = 0; i < bytes; i++)
        if (old[i])
            tags[i] = tag_worse(follow, tag_named(follow, tags[i]), tag_named(follow, old[i]));
}

void undefined_finish(Follow *follow, const Written *written) {
    const Access *access = written->access;
    const Footprint *bytes = &access->bytes;
    const Tag *old = written->old;
    for (RunCursor run = runs_of(bytes); runs_next(&run);) {
        int64_t at = access->operand->address + run.start;
        tags_open(written->tags, at, at + bytes->run_bytes);
        if (old) merge_updated(follow, written->tags->bytes + at, old, bytes->run_bytes);
        if (old) old += bytes->run_bytes;
    }
    Spread spread = written->tensor ? spread_of(written) : (Spread){0};
    if (written->tensor && !spread.longest_bytes) return;
    if (written->tensor) tensor_note_garbage(written->tensor, bytes->start, footprint_end(bytes));
    Tag seen = TAG_DEFINED, named = TAG_DEFINED;
    for (RunCursor run = runs_of(bytes); runs_next(&run);) {
        Tag *tag = written->tags->bytes + access->operand->address + run.start;
        for (const Tag *end = tag + bytes->run_bytes; tag < end; tag++) {
            if (*tag != seen) {
                seen = *tag;
                named = written->mixes || is_atomic(access->kind) ? tag_mixed(follow, seen)
                                                                  : tag_named(follow, seen);
                if (named && written->tensor)
                    named = tag_leaving(follow, named, outlet_of(follow, written, spread, named));
            }
            *tag = named;
        }
    }
}
