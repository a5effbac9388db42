/* A move between tensors in counter mode. Unlike any other instruction it keeps its repeats, and
 * the count is the length of each. A repeat then has as many blocks as that takes, not eight. */
#include "isa/vector.h"

static int64_t repeat_bytes(const Work *work) {
    return work->sweep.lanes * dtype_bytes(work->operands[DST].dtype);
}

/* Judges the first repeat, as the passes of eight blocks that it is made of. */
static void check_first_repeat(Decoder *decoder) {
    Stream *dst = &decoder->work->operands[DST].stream, *src = &decoder->work->operands[SRC].stream;
    Stream given[] = {*dst, *src};
    dst->repeat_pitch_bytes = REPEAT_BLOCKS * dst->block_pitch_bytes;
    src->repeat_pitch_bytes = REPEAT_BLOCKS * src->block_pitch_bytes;
    check_overlap(decoder, &decoder->work->operands[SRC], false);
    *dst = given[DST], *src = given[SRC];
}

bool decode_counted_move(Decoder *decoder) {
    Work *work = decoder->work;
    int64_t repeats = work->fields.vector.extent.n;
    if (!need_range(decoder, NULL, "repeats", repeats, 0,
                    decoder->architecture->limits[LIMIT_8_BITS]))
        return false;
    if (repeats) check_first_repeat(decoder);
    work->family = &family_counted_move;
    work->sweep = (Sweep){.lanes = (int64_t)decoder->state->modes.mask[0]};
    return true;
}

static void add_repeats(AccessList *list, const Work *work, const Operand *operand,
                        AccessKind kind) {
    const Stream *stream = &operand->stream;
    int64_t blocks = repeat_bytes(work) / BLOCK_BYTES, tail = repeat_bytes(work) % BLOCK_BYTES;
    int64_t repeats = work->fields.vector.extent.n;
    if (blocks)
        footprint_repeat(
            add_runs(list, operand, kind, BLOCK_BYTES, blocks, stream->block_pitch_bytes), repeats,
            stream->repeat_pitch_bytes);
    if (tail)
        footprint_repeat(add_access(list, operand, kind, blocks * stream->block_pitch_bytes, tail),
                         repeats, stream->repeat_pitch_bytes);
}

static void footprint(const Work *work, AccessList *list) {
    if (!work->fields.vector.extent.n) return;
    add_repeats(list, work, &work->operands[SRC], ACCESS_READ);
    add_repeats(list, work, &work->operands[DST], ACCESS_WRITE);
}

static void effect(const Work *work, Executor *executor) {
    (void)executor;
    Stream dst = work->operands[DST].stream, src = work->operands[SRC].stream;
    int64_t bytes = repeat_bytes(work);
    bool is_dense = dst.block_pitch_bytes == BLOCK_BYTES && src.block_pitch_bytes == BLOCK_BYTES;
    int64_t piece_bytes = is_dense ? bytes : BLOCK_BYTES;
    for (int64_t repeat = 0; repeat < work->fields.vector.extent.n; repeat++)
        for (int64_t piece = 0; piece * piece_bytes < bytes; piece++)
            memmove(dst.at + repeat * dst.repeat_pitch_bytes + piece * dst.block_pitch_bytes,
                    src.at + repeat * src.repeat_pitch_bytes + piece * src.block_pitch_bytes,
                    (size_t)min64(piece_bytes, bytes - piece * piece_bytes));
}

const Family family_counted_move = {"move",        sizeof(cv_vector_fields),
                                    vector_fields, TAKES_STRIDES,
                                    NULL,          footprint,
                                    effect,        follow_moves,
                                    cost_by_bytes};
