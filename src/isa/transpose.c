/* Transposes 16 blocks a repeat. The blocks of a list may lie in several buffers, so decoding makes
 * an operand of each buffer, and notes every block as an offset from one. */
#include "isa/follow.h"

#define FIELDS cv_transpose_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(repeats, 8_BITS),
    COUNT(dst_stride_blocks, 16_BITS),
    COUNT(src_stride_blocks, 16_BITS),
    SWITCH(dst_high),
    SWITCH(src_high),
    END_OF_FIELDS,
};

enum { HALF_BLOCK_BYTES = BLOCK_BYTES / 2 };

/* The operand for the block's buffer, which is added if it is new; NULL if there is no room. */
static Operand *operand_for(Operand *o, int side, const Operand *block) {
    for (int i = side; i < MOST_OPERANDS; i = i == side ? SRC + 1 : i + 1) {
        if (!o[i].buffer) o[i] = *block;
        if (o[i].buffer == block->buffer) return &o[i];
    }
    return NULL;
}

static bool take_listed(Decoder *decoder, int side, int index, const cv_ref *ref) {
    Operand *o = decoder->work->operands;
    Operand block;
    if (!isa_operand(&block, decoder->state, ref, o[side].role, decoder->fault) ||
        !take_dense(decoder, &block, 0) || !need_same_dtype(decoder, &o[side], &block))
        return false;
    const Operand *base = operand_for(o, side, &block);
    if (!base)
        return refuse(decoder, CODE_UNSUPPORTED, "blocks in more than %d buffers are not modelled",
                      MOST_OPERANDS);
    int64_t offset = block.offset_bytes - base->offset_bytes;
    if (offset != (int32_t)offset)
        return refuse(decoder, CODE_OUT_OF_BOUNDS, "block %d of %s lies far past UB", index,
                      block.role);
    TransposeFields *f = &decoder->work->fields.transposing;
    f->operand[side][index] = (uint8_t)(base - o);
    f->offset_bytes[side][index] = (int32_t)offset;
    return need_multiple_of(decoder, "a listed block", "its distance in bytes from the first",
                            offset, BLOCK_BYTES);
}

static bool take_blocks(Decoder *decoder, int side, const cv_ref *listed) {
    TransposeFields *f = &decoder->work->fields.transposing;
    if (listed) decoder->work->reuse = REUSE_NEVER;
    for (int i = 0; i < TRANSPOSE_BLOCKS; i++) {
        f->operand[side][i] = (uint8_t)side;
        f->offset_bytes[side][i] = i * BLOCK_BYTES;
        if (listed && !take_listed(decoder, side, i, &listed[i])) return false;
    }
    return true;
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.transpose;
    Operand *o = decoder->work->operands;
    return need_dtype(decoder, &o[DST], DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT) &&
           need_same_dtype(decoder, &o[DST], &o[SRC]) &&
           take_whole_repeats(decoder, f->repeats, CV_UINT16) && take_dense(decoder, &o[DST], 0) &&
           take_dense(decoder, &o[SRC], 0) && take_blocks(decoder, DST, f->dst_blocks) &&
           take_blocks(decoder, SRC, f->src_blocks);
}

/* What one side takes of each of its blocks. */
typedef struct Part {
    int64_t offset_bytes, bytes, pitch_bytes;
} Part;

static Part part_of(const Work *work, int side) {
    const FIELDS *f = &work->fields.transpose;
    int64_t pitch = (side == DST ? f->dst_stride_blocks : f->src_stride_blocks) * BLOCK_BYTES;
    Part part = {f->repeats == 1 ? pitch : 0, BLOCK_BYTES, pitch};
    if (dtype_bytes(work->operands[DST].dtype) > 1) return part;
    part.bytes = HALF_BLOCK_BYTES;
    if (side == DST ? f->dst_high : f->src_high) part.offset_bytes += HALF_BLOCK_BYTES;
    return part;
}

static void footprint(const Work *work, AccessList *list) {
    const TransposeFields *f = &work->fields.transposing;
    for (int side = SRC; side >= DST && f->given.repeats; side--) {
        Part part = part_of(work, side);
        for (int i = 0; i < TRANSPOSE_BLOCKS; i++)
            footprint_repeat(add_access(list, &work->operands[f->operand[side][i]],
                                        side == DST ? ACCESS_WRITE : ACCESS_READ,
                                        f->offset_bytes[side][i] + part.offset_bytes, part.bytes),
                             f->given.repeats, part.pitch_bytes);
    }
}

static uint8_t *block_at(const Work *work, int side, int64_t index, Part part, int64_t repeat) {
    const TransposeFields *f = &work->fields.transposing;
    return work->operands[f->operand[side][index]].stream.at +
           (f->offset_bytes[side][index] + part.offset_bytes + repeat * part.pitch_bytes);
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    Part from = part_of(work, SRC), to = part_of(work, DST);
    for (int64_t repeat = 0; repeat < work->fields.transpose.repeats; repeat++) {
        uint8_t columns[TRANSPOSE_BLOCKS * BLOCK_BYTES];
        for (int64_t i = 0; i < TRANSPOSE_BLOCKS; i++) {
            const uint8_t *block = block_at(work, SRC, i, from, repeat);
            for (int64_t j = 0; j < from.bytes / size; j++)
                memcpy(columns + (j * TRANSPOSE_BLOCKS + i) * size, block + j * size, (size_t)size);
        }
        for (int64_t i = 0; i < TRANSPOSE_BLOCKS; i++)
            memcpy(block_at(work, DST, i, to, repeat), columns + i * to.bytes, (size_t)to.bytes);
    }
}

FAMILY(transpose, NO_TRAITS, follow_moves, cost_by_repeats);
