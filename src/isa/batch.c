#include "isa/batch.h"

/* Of one repeat, to the end of its last enabled block. One with no strides may be bits. */
static int64_t repeat_extent_bytes(const Operand *operand, int64_t lanes) {
    int64_t blocks = (lanes * dtype_bits(operand->dtype) + BLOCK_BITS - 1) / BLOCK_BITS;
    int64_t bytes = (blocks - 1) * operand->stream.block_pitch_bytes + BLOCK_BYTES;
    int64_t pitch = operand->stream.repeat_pitch_bytes;
    return operand->strided ? bytes : min64(bytes, pitch ? pitch : BLOCK_BYTES);
}

static const uint8_t *pass_end(const Pass *pass, const Operand *operand, int64_t lanes) {
    return pass_stream(pass, operand).at +
           (pass->repeats - 1) * operand->stream.repeat_pitch_bytes +
           repeat_extent_bytes(operand, lanes);
}

Overlap find_overlap(const Work *work, const Pass *pass) {
    if (pass->repeats == 1 && !pass->full) return LIES_ANYHOW; /* it goes through a room anyway */
    const Operand *dst = &work->operands[DST];
    int64_t lanes = lanes_to_last(pass), pitch = dst->stream.repeat_pitch_bytes;
    bool takes_turns = pitch && dst->stream.block_pitch_bytes >= pass->repeats * pitch;
    if (pass->repeats > 1 && pitch < repeat_extent_bytes(dst, lanes) && !takes_turns)
        return LIES_ANYHOW;
    const uint8_t *start = pass_stream(pass, dst).at, *end = pass_end(pass, dst, lanes);
    Overlap overlap = LIES_APART;
    for (const Operand *o = dst + 1; o < dst + MOST_OPERANDS; o++) {
        if (!o->buffer || pass_stream(pass, o).at >= end || pass_end(pass, o, lanes) <= start)
            continue;
        if (o->dtype != dst->dtype || memcmp(&o->stream, &dst->stream, sizeof(Stream)) != 0)
            return LIES_ANYHOW;
        overlap = LIES_IN_PLACE;
    }
    return overlap;
}

/* The mask's bits for one block, and how many there are. */
typedef struct BlockMask {
    uint64_t bits, all;
} BlockMask;

static BlockMask block_mask(const Pass *pass, cv_dtype dtype, int64_t block) {
    int shift = __builtin_ctz(BLOCK_BITS) - __builtin_ctzll((uint64_t)dtype_bits(dtype));
    uint64_t lane = (uint64_t)block << shift, all = first_lanes(1 << shift);
    return (BlockMask){pass->mask[lane / 64] >> lane % 64 & all, all};
}

/* A block with no enabled lane may lie outside UB. */
const uint8_t *batch_read(const Batch *batch, const Operand *operand, Packed *room) {
    static const uint8_t zeros[BLOCK_BYTES];
    const uint8_t *from = batch_start(batch, operand);
    Stream stream = operand->stream;
    if (is_packed(operand, batch->lanes) ||
        (batch->repeats == 1 && stream.block_pitch_bytes == BLOCK_BYTES))
        return from;
    int64_t bytes = batch->lanes * dtype_bits(operand->dtype) / 8;
    for (int64_t block = 0; block < bytes / BLOCK_BYTES; block++) {
        bool is_used = block_mask(batch->pass, operand->dtype, block).bits;
        batch->compute->copy_blocks(room->bytes + block * BLOCK_BYTES, bytes,
                                    is_used ? from + block * stream.block_pitch_bytes : zeros,
                                    is_used ? stream.repeat_pitch_bytes : 0, batch->repeats);
    }
    return room->bytes;
}

/* No mask parts the two 4-bit lanes of a byte. */
static uint32_t every_other_bit(uint64_t bits) {
    uint32_t picked = 0;
    for (int i = 0; i < 32; i++) picked |= (uint32_t)(bits >> 2 * i & 1) << i;
    return picked;
}

void batch_write(const Batch *batch, const Operand *dst, const uint8_t *packed) {
    uint8_t *to = batch_start(batch, dst);
    if (to == packed) return;
    const Compute *compute = batch->compute;
    const Pass *pass = batch->pass;
    int64_t bits = dtype_bits(dst->dtype), bytes = batch->lanes * bits / 8;
    int64_t pitch = dst->stream.repeat_pitch_bytes;
    if (batch->repeats == 1 && dst->stream.block_pitch_bytes == BLOCK_BYTES &&
        mask_is_a_length(pass))
        return (void)memcpy(to, packed, (size_t)(lanes_to_last(pass) * bits / 8));
    if (pass->full && is_packed(dst, batch->lanes))
        return compute->copy_blocks(to, BLOCK_BYTES, packed, BLOCK_BYTES,
                                    batch->repeats * bytes / BLOCK_BYTES);
    for (int64_t block = 0; block < bytes / BLOCK_BYTES; block++) {
        BlockMask mask = block_mask(pass, dst->dtype, block);
        if (!mask.bits) continue;
        uint8_t *at = to + block * dst->stream.block_pitch_bytes;
        const uint8_t *from = packed + block * BLOCK_BYTES;
        if (mask.bits == mask.all)
            compute->copy_blocks(at, pitch, from, bytes, batch->repeats);
        else
            compute->arrays.blend_blocks(
                at, pitch, from, bytes, batch->repeats,
                bits == 4 ? every_other_bit(mask.bits) : (uint32_t)mask.bits, max64(1, bits / 8));
    }
}
