/* Bursts of any length between GM and UB, where each takes whole blocks. */
#include "isa/family.h"

#define FIELDS cv_copy_pad_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(bursts, BURSTS),
    COUNT(burst_bytes, BURST_BYTES),
    COUNT(gm_gap_bytes, 32_BITS),
    COUNT(ub_gap_blocks, 32_BITS),
    COUNT(left_elements, 8_BITS),
    COUNT(right_elements, 8_BITS),
    SWITCH(pad),
    NUMBER(pad_value),
    END_OF_FIELDS,
};

typedef struct {
    bool loads;
    int64_t left_bytes, ub_bytes, ub_pitch_bytes, gm_pitch_bytes;
} Shape;

static Shape shape_of(const Work *work) {
    const FIELDS *f = &work->fields.copy_pad;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    int64_t ub_bytes =
        round_up((f->left_elements + f->right_elements) * size + f->burst_bytes, BLOCK_BYTES);
    return (Shape){work->operands[DST].memory != CV_GM, f->left_elements * size, ub_bytes,
                   ub_bytes + f->ub_gap_blocks * BLOCK_BYTES, f->burst_bytes + f->gm_gap_bytes};
}

static bool decode_padding(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.copy_pad;
    cv_dtype dtype = work->operands[DST].dtype;
    int64_t most = BLOCK_BYTES / dtype_bytes(dtype);
    if (!need_range(decoder, NULL, "left_elements", f->left_elements, 0, most) ||
        !need_range(decoder, NULL, "right_elements", f->right_elements, 0, most))
        return false;
    if (f->pad_value != 0 && (!f->pad || dtype_bits(dtype) == 64))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      f->pad ? "64-bit types pad only with 0" : "pad_value needs pad to be set");
    if (f->pad) {
        if (!take_scalar(decoder, dtype, f->pad_value)) return false;
        decoder->state->modes.pad_bits = work->scalar_bits;
    }
    work->scalar_bits = decoder->state->modes.pad_bits & (UINT64_MAX >> (64 - dtype_bits(dtype)));
    return true;
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.copy_pad;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!take_path(decoder, TRANSFER_PADDED, src) || !need_same_dtype(decoder, dst, src) ||
        !need_dtype(decoder, dst, WHOLE_BYTE_DTYPES))
        return false;
    if (f->burst_bytes % dtype_bytes(dst->dtype)) {
        refuse(decoder, CODE_MISALIGNED,
               "a burst of %lld bytes is not a whole number of %s elements",
               (long long)f->burst_bytes, dtype_name(dst->dtype));
        return fault_hint(decoder->fault, "give the length in bytes, not in elements");
    }
    if (dst->memory != CV_GM) return decode_padding(decoder);
    return !(f->left_elements || f->right_elements || f->pad || f->pad_value != 0) ||
           refuse(decoder, CODE_INVALID_ARGUMENT, "only a load into UB can pad");
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.copy_pad;
    if (!f->bursts || !f->burst_bytes) return;
    Shape shape = shape_of(work);
    add_runs(list, &work->operands[SRC], ACCESS_READ, f->burst_bytes, f->bursts,
             shape.loads ? shape.gm_pitch_bytes : shape.ub_pitch_bytes);
    add_runs(list, &work->operands[DST], store_kind(work),
             shape.loads ? shape.ub_bytes : f->burst_bytes, f->bursts,
             shape.loads ? shape.ub_pitch_bytes : shape.gm_pitch_bytes);
}

static void effect(const Work *work, Executor *executor) {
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
        memcpy(row + shape.left_bytes, src + i * shape.gm_pitch_bytes, (size_t)f->burst_bytes);
        if (shape.ub_bytes == f->burst_bytes) continue;
        uint64_t filler =
            f->left_elements || f->right_elements ? work->scalar_bits : element_get(row, dtype, 0);
        int64_t end = shape.left_bytes + f->burst_bytes;
        fill_elements(row, shape.left_bytes, dtype, filler);
        fill_elements(row + end, shape.ub_bytes - end, dtype, filler);
    }
}

const Family family_copy_pad = {"copy_pad", sizeof(FIELDS), fields,    FLOW_COPY,
                                false,      decode,         footprint, effect};
