/* How undefined bytes pass through an instruction.
 *
 * Each byte of memory has a tag, which says whether it is garbage. A family's `follow` gives the
 * tags of what it writes, from those of what it reads. It runs before the effect, and only if some
 * byte that is read has a tag. Most families take one of the first four routines as it is.
 */
#ifndef ISA_FOLLOW_H
#define ISA_FOLLOW_H

#include "isa/lanes.h"
#include "state/sources.h"

typedef struct Flowing {
    Follow follow;
    const Work *work;
    Accesses accesses;
    Work tags; /* the same, with each operand at its tags */
    Executor executor;
    Tag filler;       /* of the padding that it adds */
    unsigned escaped; /* a bit for each operand whose garbage it could not follow */
} Flowing;

/* It only moves bytes, so its effect is run again, on the tags. No layout is written twice. */
void follow_moves(Flowing *flowing);
/* The same for an effect that also converts, by Compute.convert. */
void follow_conversions(Flowing *flowing);
/* Each lane of dst is made of that lane of every operand that is read, dst included. */
void follow_lanes(Flowing *flowing);
/* All that it writes is made of all that it reads. */
void follow_everything(Flowing *flowing);

/* ---- For a family's own routine ---- */

/* It moves bytes as its operand `chooser` says: offsets or bits. */
void follow_chosen(Flowing *flowing, int chooser);
/* Garbage in that operand goes where no tag can follow, so a replay must tell whether it matters.
 */
void follow_lose(Flowing *flowing, int operand);

/* `start` counts from the operand's buffer, as in an access. */
static inline Tag *tags_at(const Flowing *flowing, const Operand *operand, int64_t start) {
    return flowing->tags.operands[operand - flowing->work->operands].stream.at +
           (start - operand->offset_bytes);
}

void tag_writes(const Flowing *flowing, Tag tag);
/* Of the first element of every `step_bytes` that it reads of the operands up to `last`. */
Tag fold_reads(Flowing *flowing, int last, int64_t step_bytes);

/* One repeat of an operand, packed. Disabled lanes are defined. */
typedef struct TaggedRepeat {
    Spans spans;
    uint8_t values[REPEAT_BYTES];
    Tag tags[REPEAT_BYTES];
} TaggedRepeat;

void begin_tagged_pass(const Flowing *flowing, const Pass *pass, int operand, TaggedRepeat *repeat);
/* It reads no values. An operand that was left out is defined. */
Tagged read_tags(const Flowing *flowing, int operand, TaggedRepeat *repeat, int64_t number);

static inline void write_tags(const Flowing *flowing, const TaggedRepeat *dst, int64_t number) {
    write_spans(&flowing->tags.operands[DST], number, &dst->spans, dst->tags);
}

#endif
