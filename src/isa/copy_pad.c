/* Bursts of any length between GM and the chip, where each takes whole blocks unless they are
 * compact. */
#include "isa/follow.h"

#define FIELDS cv_copy_pad_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(bursts, BURSTS),
    COUNT(burst_bytes, BURST_BYTES),
    INTEGER(gm_gap_bytes),
    COUNT(ub_gap_blocks, UB_GAP),
    COUNT(left_elements, 8_BITS),
    COUNT(right_elements, 8_BITS),
    SWITCH(pad),
    NUMBER(pad_value),
    SWITCH(constant_pad),
    SWITCH(compact),
    END_OF_FIELDS,
};

typedef struct {
    bool loads;
    int64_t left_bytes, ub_bytes, ub_pitch_bytes, gm_pitch_bytes;
    int64_t tail_bytes; /* the filler after the last of compact bursts */
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.copy_pad;
    Shape shape = {.loads = work->operands[DST].memory != CV_GM,
                   .gm_pitch_bytes = f->burst_bytes + f->gm_gap_bytes};
    if (f->compact) {
        shape.ub_bytes = shape.ub_pitch_bytes = f->burst_bytes;
        shape.tail_bytes = shape.loads ? -(f->bursts * f->burst_bytes) & (BLOCK_BYTES - 1) : 0;
        return shape;
    }
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    shape.left_bytes = f->left_elements * size;
    shape.ub_bytes =
        round_up(shape.left_bytes + f->burst_bytes + f->right_elements * size, BLOCK_BYTES);
    shape.ub_pitch_bytes = shape.ub_bytes + f->ub_gap_blocks * BLOCK_BYTES;
    return shape;
}

static bool fills_from_register(const Work *work) {
    const FIELDS *f = &work->fields.copy_pad;
    if (f->constant_pad || (f->pad && (f->compact || work->operands[DST].memory == CV_L1)))
        return true;
    return !f->compact && (f->left_elements || f->right_elements);
}

static bool decode_padding(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.copy_pad;
    const Modes *modes = &decoder->state->modes;
    cv_dtype dtype = work->operands[DST].dtype;
    int64_t most = BLOCK_BYTES / dtype_bytes(dtype);
    if (!need_range(decoder, NULL, "left_elements", f->left_elements, 0, most) ||
        !need_range(decoder, NULL, "right_elements", f->right_elements, 0, most))
        return false;
    if (f->pad_value != 0 && !f->pad)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "pad_value needs pad to be set");
    if (f->pad && !core_set_pad(decoder->state, dtype, f->pad_value, decoder->fault)) return false;
    work->pads_with_garbage = fills_from_register(work) && !modes->pad_is_set && !f->constant_pad;
    uint64_t bits = work->pads_with_garbage ? decoder->state->platform->fill * (UINT64_MAX / 0xFF)
                                            : modes->pad_bits;
    work->scalar_bits = bits & (UINT64_MAX >> (64 - dtype_bits(dtype)));
    return !f->constant_pad || modes->pad_is_set ||
           doubt(decoder, "set the pad value first, or give one with the copy",
                 "constant_pad fills from the pad register, which this core has not set");
}

static bool decode_modes(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.copy_pad;
    bool has_modes = decoder->architecture->has_pad_modes;
    bool may_overlap = has_modes && decoder->work->operands[DST].memory != CV_GM;
    if (!need_range(decoder, NULL, "gm_gap_bytes", f->gm_gap_bytes,
                    may_overlap ? -f->burst_bytes : 0,
                    decoder->architecture->limits[LIMIT_GM_GAP]) ||
        !need_feature(decoder, f->constant_pad, has_modes, "constant_pad") ||
        !need_feature(decoder, f->compact, has_modes, "compact"))
        return false;
    return !f->compact || !(f->ub_gap_blocks || f->left_elements || f->right_elements) ||
           doubt(decoder, "leave them at 0",
                 "compact bursts ignore ub_gap_blocks, left_elements and right_elements");
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.copy_pad;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_PADDED, src) || !need_same_dtype(decoder, dst, src) ||
        !need_dtype(decoder, dst, WHOLE_BYTE_DTYPES) || !decode_modes(decoder))
        return false;
    if (f->burst_bytes % dtype_bytes(dst->dtype)) {
        refuse(decoder, CODE_MISALIGNED,
               "a burst of %lld bytes is not a whole number of %s elements",
               (long long)f->burst_bytes, dtype_name(dst->dtype));
        return fault_hint(decoder->fault, "give the length in bytes, not in elements");
    }
    if (dst->memory != CV_GM) return decode_padding(decoder);
    return !(f->left_elements || f->right_elements || f->pad || f->pad_value != 0 ||
             f->constant_pad) ||
           refuse(decoder, CODE_INVALID_ARGUMENT, "only a load from GM can pad");
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.copy_pad;
    if (!f->bursts || !f->burst_bytes) return;
    Shape shape = shape_of(work);
    add_runs(list, &work->operands[SRC], ACCESS_READ, f->burst_bytes, f->bursts,
             shape.loads ? shape.gm_pitch_bytes : shape.ub_pitch_bytes);
    if (shape.tail_bytes)
        add_access(list, &work->operands[DST], ACCESS_WRITE, 0,
                   f->bursts * f->burst_bytes + shape.tail_bytes);
    else
        add_runs(list, &work->operands[DST], store_kind(work),
                 shape.loads ? shape.ub_bytes : f->burst_bytes, f->bursts,
                 shape.loads ? shape.ub_pitch_bytes : shape.gm_pitch_bytes);
    const Operand *tile = &work->operands[shape.loads ? DST : SRC];
    if (tile->memory == CV_UB && !f->compact)
        set_lines(list, tile,
                  (TileLines){f->bursts, f->burst_bytes, shape.ub_pitch_bytes, .are_rows = true});
}

static __attribute__((noinline)) void move_bursts(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.copy_pad;
    const uint8_t *src = work->operands[SRC].stream.at;
    cv_dtype dtype = work->operands[DST].dtype;
    Shape shape = shape_of(work);
    for (int64_t i = 0; i < f->bursts; i++) {
        if (!shape.loads) {
            store_bytes(work, executor, i * shape.gm_pitch_bytes, src + i * shape.ub_pitch_bytes,
                        f->burst_bytes);
            continue;
        }
        uint8_t *row = work->operands[DST].stream.at + i * shape.ub_pitch_bytes;
        int64_t row_bytes = shape.ub_bytes + (i == f->bursts - 1 ? shape.tail_bytes : 0);
        load_bytes(work, executor, row + shape.left_bytes, src + i * shape.gm_pitch_bytes,
                   f->burst_bytes);
        if (row_bytes == f->burst_bytes) continue;
        uint64_t filler =
            fills_from_register(work) ? work->scalar_bits : element_get(row, dtype, 0);
        int64_t end = shape.left_bytes + f->burst_bytes;
        fill_elements(row, shape.left_bytes, dtype, filler);
        fill_elements(row + end, row_bytes - end, dtype, filler);
    }
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.copy_pad;
    bool has_no_filler = work->operands[DST].memory == CV_GM ||
                         !(f->burst_bytes % BLOCK_BYTES | f->left_elements | f->right_elements);
    if (f->bursts == 1 && has_no_filler)
        store_bytes(work, executor, 0, work->operands[SRC].stream.at, f->burst_bytes);
    else
        move_bursts(work, executor);
}

FAMILY(copy_pad, MAY_POLL, follow_moves, cost_of_transfer);
