/* Each 32 values and their indices, as pairs in descending order. */
#include "isa/pairs.h"

#define FIELDS cv_sort32_fields
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(indices), COUNT(repeats, 8_BITS), END_OF_FIELDS,
};

enum { INDICES = 2 };
enum { GROUP = REPEAT_BYTES / PAIR_BYTES };

static bool decode(Decoder *decoder) {
    Operand *o = decoder->work->operands;
    return need_dtype(decoder, &o[DST], HALF_OR_FLOAT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[INDICES], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_whole_repeats(decoder, decoder->work->fields.sort32.repeats, o[DST].dtype) &&
           take_dense(decoder, &o[DST], REPEAT_BYTES) &&
           take_dense(decoder, &o[SRC], GROUP * dtype_bytes(o[SRC].dtype)) &&
           take_dense(decoder, &o[INDICES], GROUP * dtype_bytes(o[INDICES].dtype));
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
    (void)executor;
    const Operand *o = work->operands;
    int64_t size = dtype_bytes(o[SRC].dtype);
    for (int64_t repeat = 0; repeat < work->fields.sort32.repeats; repeat++) {
        const uint8_t *values = o[SRC].stream.at + repeat * o[SRC].stream.repeat_pitch_bytes;
        const uint8_t *indices =
            o[INDICES].stream.at + repeat * o[INDICES].stream.repeat_pitch_bytes;
        int32_t keys[GROUP];
        for (int64_t i = 0; i < GROUP; i++) keys[i] = sort_key(values + i * size, o[SRC].dtype);
        uint8_t pairs[GROUP][PAIR_BYTES] = {0};
        for (int64_t i = 0; i < GROUP; i++) {
            int place = 0; /* after the greater values, and the equal ones before it */
            for (int64_t j = 0; j < GROUP; j++) place += keys[j] > keys[i] - (j < i);
            memcpy(pairs[place], values + i * size, (size_t)size);
            memcpy(pairs[place] + PAIR_INDEX_OFFSET, indices + i * 4, 4);
        }
        memcpy(o[DST].stream.at + repeat * REPEAT_BYTES, pairs, REPEAT_BYTES);
    }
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
