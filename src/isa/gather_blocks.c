/* Whole blocks from anywhere in UB. The effect declares them, since the offsets are data. */
#include "isa/follow.h"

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

static bool fetch_block(const Work *work, Executor *executor, int64_t block) {
    const Operand *src = &work->operands[SRC];
    int64_t offset = (int64_t)element_get(work->operands[OFFSETS].stream.at, CV_UINT32, block);
    if (offset % BLOCK_BYTES) {
        executor->failed = true;
        fault_set(executor->fault, CODE_MISALIGNED,
                  "gather_blocks: offset %lld is %lld, which is not a multiple of 32",
                  (long long)block, (long long)offset);
        return fault_hint(executor->fault, "offsets count bytes, not blocks");
    }
    if (!touch_run(executor, src, ACCESS_READ, offset, BLOCK_BYTES)) return false;
    memcpy(executor->scratch + block * BLOCK_BYTES, src->stream.at + offset, BLOCK_BYTES);
    return true;
}

static void effect(const Work *work, Executor *executor) {
    Stream dst = work->operands[DST].stream;
    int64_t repeats = work->fields.gather_blocks.repeats;
    for (int64_t block = 0; block < repeats * REPEAT_BLOCKS; block++)
        if (!fetch_block(work, executor, block)) return;
    for (int64_t repeat = 0; repeat < repeats; repeat++)
        executor->compute->copy_blocks(
            dst.at + repeat * dst.repeat_pitch_bytes, dst.block_pitch_bytes,
            executor->scratch + repeat * REPEAT_BYTES, BLOCK_BYTES, REPEAT_BLOCKS);
}

static void follow(Flowing *flowing) { follow_chosen(flowing, OFFSETS); }

FAMILY(gather_blocks, TAKES_STRIDES | REACHES_BY_DATA | CHOOSES, follow, cost_by_repeats);
