/* Bursts of whole blocks. */
#include "isa/follow.h"

#define FIELDS cv_copy_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(bursts, BURSTS),
    COUNT(burst_blocks, 16_BITS),
    COUNT(src_gap_blocks, 16_BITS),
    COUNT(dst_gap_blocks, 16_BITS),
    COUNT(sub_block, 8_BITS),
    END_OF_FIELDS,
};

static bool decode_sub_block(Decoder *decoder) {
    Operand *operands = decoder->work->operands;
    int64_t sub_block = decoder->work->fields.copy.sub_block;
    if (operands[SRC].memory != CV_L1 || operands[DST].memory != CV_UB)
        return !sub_block ||
               refuse(decoder, CODE_INVALID_ARGUMENT, "sub_block is for a copy from L1 to UB");
    if (decoder->state->second_ub) return take_sub_block(decoder, &operands[DST], sub_block);
    refuse(decoder, CODE_NO_SUCH_PATH, "L1 reaches UB only in a block with two vector cores");
    return fault_hint(decoder->fault, HINT_MIX);
}

static bool decode(Decoder *decoder) {
    Operand *operands = decoder->work->operands;
    for (int i = DST; i <= SRC; i++)
        if (operands[i].memory == CV_GM)
            operands[i].alignment_bytes = max64(1, dtype_bytes(operands[i].dtype));
    return take_path(decoder, TRANSFER_BLOCKS, &operands[SRC]) &&
           need_same_dtype(decoder, &operands[DST], &operands[SRC]) && decode_sub_block(decoder);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.copy;
    int64_t bytes = f->burst_blocks * BLOCK_BYTES;
    if (!f->bursts || !bytes) return;
    add_runs(list, &work->operands[SRC], ACCESS_READ, bytes, f->bursts,
             bytes + f->src_gap_blocks * BLOCK_BYTES);
    add_runs(list, &work->operands[DST], store_kind(work), bytes, f->bursts,
             bytes + f->dst_gap_blocks * BLOCK_BYTES);
    const Operand *dst = &work->operands[DST], *src = &work->operands[SRC];
    if (src->memory == CV_UB)
        set_lines(
            list, src,
            (TileLines){f->bursts, bytes, .pitch_bytes = bytes + f->src_gap_blocks * BLOCK_BYTES});
    if (dst->memory == CV_UB && !f->dst_gap_blocks)
        set_lines(list, dst, (TileLines){f->bursts, bytes, .pitch_bytes = bytes});
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.copy;
    int64_t bytes = f->burst_blocks * BLOCK_BYTES;
    if (f->bursts == 1) return store_bytes(work, executor, 0, work->operands[SRC].stream.at, bytes);
    for (int64_t i = 0; i < f->bursts; i++)
        store_bytes(work, executor, i * (bytes + f->dst_gap_blocks * BLOCK_BYTES),
                    work->operands[SRC].stream.at + i * (bytes + f->src_gap_blocks * BLOCK_BYTES),
                    bytes);
}

static Cost cost(const Timed *timed) {
    return timed->work->pipe == CV_PIPE_V ? cost_by_bytes(timed) : cost_of_transfer(timed);
}

FAMILY(copy, MAY_POLL, follow_moves, cost);
