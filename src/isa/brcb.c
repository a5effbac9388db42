/* Broadcast: each of eight consecutive elements fills one block. */
#include "isa/batch.h"

#define FIELDS cv_brcb_fields
static const Field fields[] = {OPERAND(dst), OPERAND(src), COUNT(repeats, 8_BITS), END_OF_FIELDS};

static bool decode(Decoder *decoder) {
    Operand *dst = &decoder->work->operands[DST];
    Operand *src = &decoder->work->operands[SRC];
    return need_lane_dtype(decoder, dst, DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_same_dtype(decoder, dst, src) &&
           take_whole_repeats(decoder, decoder->work->fields.brcb.repeats, dst->dtype) &&
           take_strides(decoder, dst, LIMIT_16_BITS, LIMIT_16_BITS) &&
           take_dense(decoder, src, REPEAT_BLOCKS * dtype_bytes(src->dtype));
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *src = &work->operands[SRC];
    if (!work->sweep.pass_count) return;
    add_access(list, src, ACCESS_READ, 0,
               work->fields.brcb.repeats * src->stream.repeat_pitch_bytes);
    add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

/* Each repeat reads its elements before it writes. */
static void effect(const Work *work, Executor *executor) {
    Stream dst = work->operands[DST].stream, src = work->operands[SRC].stream;
    int64_t repeats = work->fields.brcb.repeats, size = dtype_bytes(work->operands[DST].dtype);
    const ArrayRoutines *arrays = &executor->compute->arrays;
    if (dst.repeat_pitch_bytes == REPEAT_BLOCKS * dst.block_pitch_bytes &&
        find_overlap(work, work->sweep.passes) == LIES_APART)
        return arrays->broadcast(dst.at, dst.block_pitch_bytes, src.at, repeats * REPEAT_BLOCKS,
                                 size);
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        uint8_t elements[BLOCK_BYTES];
        memcpy(elements, src.at + repeat * src.repeat_pitch_bytes, BLOCK_BYTES);
        arrays->broadcast(dst.at + repeat * dst.repeat_pitch_bytes, dst.block_pitch_bytes, elements,
                          REPEAT_BLOCKS, size);
    }
}

FAMILY(brcb, TAKES_STRIDES, follow_moves, cost_by_repeats);
