/* Whole blocks from anywhere in UB. The effect declares them, since the offsets are data. */
#include "isa/follow.h"

#include "isa/picks.h"

#define FIELDS cv_gather_blocks_fields
static const Field fields[] = {
    OPERAND(dst), OPERAND(src), OPERAND(offsets), COUNT(repeats, 8_BITS), END_OF_FIELDS,
};

enum { OFFSETS = 2 };

static bool decode(Decoder *decoder) {
    Operand *o = decoder->work->operands;
    Dtypes dtypes =
        decoder->architecture->emulates_vectors ? WHOLE_BYTE_DTYPES : DTYPES_16_BIT | DTYPES_32_BIT;
    if (o[DST].strided && !o[DST].stream.block_pitch_bytes) /* the chip takes 0 as 1 */
        o[DST].stream.block_pitch_bytes = 1;
    return need_dtype(decoder, &o[DST], dtypes) && need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           need_dtype(decoder, &o[OFFSETS], DTYPE(CV_UINT32) | DTYPE(CV_INT32)) &&
           take_whole_repeats(decoder, decoder->work->fields.gather_blocks.repeats, o[DST].dtype) &&
           take_strides(decoder, &o[DST], LIMIT_8_BITS, LIMIT_16_BITS) &&
           take_dense(decoder, &o[SRC], 0) && take_dense(decoder, &o[OFFSETS], BLOCK_BYTES);
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *dst = &work->operands[DST];
    int64_t repeats = work->fields.gather_blocks.repeats;
    if (!repeats) return;
    add_access(list, &work->operands[OFFSETS], ACCESS_READ, 0, repeats * BLOCK_BYTES);
    footprint_repeat(add_runs(list, dst, ACCESS_WRITE, BLOCK_BYTES, REPEAT_BLOCKS,
                              dst->stream.block_pitch_bytes),
                     repeats, dst->stream.repeat_pitch_bytes);
}

/* Reports the first block that cannot be read, after declaring those before it. */
static void refuse_offsets(const Operand *src, Executor *executor, const Picks *picks) {
    for (int64_t block = 0; block < picks->count; block++) {
        int64_t offset = pick_at(picks, block);
        if (offset % BLOCK_BYTES) {
            executor->failed = true;
            fault_set(executor->fault, CODE_MISALIGNED,
                      "gather_blocks: offset %lld is %lld, which is not a multiple of 32",
                      (long long)block, (long long)offset);
            return (void)fault_hint(executor->fault, "offsets count bytes, not blocks");
        }
        if (!touch_run(executor, src, ACCESS_READ, offset, BLOCK_BYTES)) return;
    }
}

/* The blocks wait in the scratch memory, since dst may lie over the source or the offsets. */
static void effect(const Work *work, Executor *executor) {
    const Operand *src = &work->operands[SRC];
    const Compute *compute = executor->compute;
    int64_t repeats = work->fields.gather_blocks.repeats, count = repeats * REPEAT_BLOCKS;
    const uint8_t *offsets = work->operands[OFFSETS].stream.at;
    OffsetRange range = compute->arrays.offset_range(offsets, count);
    Picks picks = {offsets, count, BLOCK_BYTES, 0, range.lowest, range.highest, NULL};
    if ((range.lowest | range.differing) % BLOCK_BYTES || !picks_are_in_ub(src, &picks))
        return refuse_offsets(src, executor, &picks);
    if (!touch_picks(executor, src, ACCESS_READ, &picks)) return;
    uint8_t *blocks = executor->scratch;
    const uint8_t *from = src->stream.at;
    for (int64_t i = 0; i < count; i++)
        memcpy(blocks + i * BLOCK_BYTES, from + pick_at(&picks, i), BLOCK_BYTES);
    Stream packed = {blocks, BLOCK_BYTES, REPEAT_BYTES};
    compute->lanewise[CV_UINT32][CV_MOVE](&work->operands[DST].stream, &packed, &packed, repeats);
}

static void follow(Flowing *flowing) { follow_chosen(flowing, OFFSETS); }

FAMILY(gather_blocks, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost_by_repeats);
