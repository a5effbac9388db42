/* Each 32 values and their indices, as pairs in descending order. */
#include "isa/pairs.h"

#define FIELDS cv_sort32_fields
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(indices), COUNT(repeats, 8_BITS), END_OF_FIELDS,
};

enum { INDICES = 2 };

static bool decode(Decoder *decoder) {
    Operand *o = decoder->work->operands;
    return need_dtype(decoder, &o[DST], HALF_OR_FLOAT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[INDICES], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_whole_repeats(decoder, decoder->work->fields.sort32.repeats, o[DST].dtype) &&
           take_dense(decoder, &o[DST], REPEAT_BYTES) &&
           take_dense(decoder, &o[SRC], SORTED_PAIRS * dtype_bytes(o[SRC].dtype)) &&
           take_dense(decoder, &o[INDICES], SORTED_PAIRS * dtype_bytes(o[INDICES].dtype));
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    int64_t repeats = work->fields.sort32.repeats;
    if (!repeats) return;
    for (int i = SRC; i <= INDICES; i++)
        add_access(list, &o[i], ACCESS_READ, 0, repeats * o[i].stream.repeat_pitch_bytes);
    add_access(list, &o[DST], ACCESS_WRITE, 0, repeats * REPEAT_BYTES);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    Stream values = o[SRC].stream, indices = o[INDICES].stream;
    for (int64_t repeat = 0; repeat < work->fields.sort32.repeats; repeat++)
        executor->compute->arrays.sort_pairs(o[DST].stream.at + repeat * REPEAT_BYTES,
                                             values.at + repeat * values.repeat_pitch_bytes,
                                             indices.at + repeat * indices.repeat_pitch_bytes,
                                             o[SRC].dtype);
}

/* A garbage score may move every pair. A garbage index only goes with its score. */
static void follow(Flowing *flowing) {
    Tag tag = fold_reads(flowing, SRC, 0);
    if (tag) return tag_writes(flowing, tag);
    flowing->tags.operands[SRC] = flowing->work->operands[SRC];
    follow_moves(flowing);
    FOR_EACH_ACCESS (access, flowing->accesses)
        if (access->kind != ACCESS_READ) swap_scores(flowing, access, false);
}

FAMILY(sort32, TAKES_STRIDES | CHOOSES, follow, cost_of_sorting);
