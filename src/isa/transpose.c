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

/* How many blocks, from this one on, lie in one operand at an even pitch that does not fall. */
static int even_blocks(const TransposeFields *f, int side, int first, int64_t *pitch_bytes) {
    const int32_t *offsets = f->offset_bytes[side];
    int end = first + 1;
    *pitch_bytes = end < TRANSPOSE_BLOCKS ? (int64_t)offsets[end] - offsets[first] : 0;
    while (end < TRANSPOSE_BLOCKS && f->operand[side][end] == f->operand[side][first] &&
           (int64_t)offsets[end] - offsets[end - 1] == *pitch_bytes && *pitch_bytes >= 0)
        end++;
    return end - first;
}

static void footprint(const Work *work, AccessList *list) {
    const TransposeFields *f = &work->fields.transposing;
    for (int side = SRC; side >= DST && f->given.repeats; side--) {
        Part part = part_of(work, side);
        for (int i = 0, count; i < TRANSPOSE_BLOCKS; i += count) {
            int64_t pitch;
            count = even_blocks(f, side, i, &pitch);
            Footprint *blocks =
                add_access(list, &work->operands[f->operand[side][i]],
                           side == DST ? ACCESS_WRITE : ACCESS_READ,
                           f->offset_bytes[side][i] + part.offset_bytes, part.bytes);
            footprint_repeat(blocks, count, pitch);
            footprint_repeat(blocks, f->given.repeats, part.pitch_bytes);
        }
    }
}

/* Where one side's parts of its blocks are in the first repeat. */
typedef struct Blocks {
    uint8_t *at[TRANSPOSE_BLOCKS];
    int64_t pitch_bytes;
    bool are_adjacent;
} Blocks;

static void find_blocks(Blocks *blocks, const Work *work, int side) {
    const TransposeFields *f = &work->fields.transposing;
    Part part = part_of(work, side);
    blocks->pitch_bytes = part.pitch_bytes;
    blocks->are_adjacent = true;
    for (int64_t i = 0; i < TRANSPOSE_BLOCKS; i++) {
        blocks->at[i] = work->operands[f->operand[side][i]].stream.at +
                        (f->offset_bytes[side][i] + part.offset_bytes);
        blocks->are_adjacent &= blocks->at[i] - blocks->at[0] == i * BLOCK_BYTES;
    }
}

static void effect(const Work *work, Executor *executor) {
    const Compute *compute = executor->compute;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    void (*turn)(uint8_t *, const uint8_t *) = size == 4   ? compute->arrays.transpose32
                                               : size == 2 ? compute->transpose16
                                                           : compute->transpose8;
    Blocks from, to;
    find_blocks(&from, work, SRC);
    find_blocks(&to, work, DST);
    /* The routine for bytes takes twice the rows, and what it makes of those is dropped. */
    _Alignas(64) uint8_t rows[2 * FRACTAL_BYTES], columns[FRACTAL_BYTES];
    if (size == 1) memset(rows + FRACTAL_BYTES, 0, FRACTAL_BYTES);
    for (int64_t repeat = 0; repeat < work->fields.transpose.repeats; repeat++) {
        int64_t from_bytes = repeat * from.pitch_bytes, to_bytes = repeat * to.pitch_bytes;
        bool is_direct = from.are_adjacent && size > 1;
        for (int64_t i = 0; i < TRANSPOSE_BLOCKS && !is_direct; i++)
            memcpy(rows + i * BLOCK_BYTES, from.at[i] + from_bytes, BLOCK_BYTES);
        turn(columns, is_direct ? from.at[0] + from_bytes : rows);
        if (size == 1)
            for (int64_t i = 0; i < TRANSPOSE_BLOCKS; i++)
                memcpy(to.at[i] + to_bytes, columns + i * BLOCK_BYTES, HALF_BLOCK_BYTES);
        else if (to.are_adjacent)
            compute->copy_blocks(to.at[0] + to_bytes, BLOCK_BYTES, columns, BLOCK_BYTES,
                                 TRANSPOSE_BLOCKS);
        else
            for (int64_t i = 0; i < TRANSPOSE_BLOCKS; i++)
                memcpy(to.at[i] + to_bytes, columns + i * BLOCK_BYTES, BLOCK_BYTES);
    }
}

FAMILY(transpose, NO_TRAITS, follow_moves, cost_by_repeats);
