/* Results out of L0C: the fields, and which layouts each destination takes. */
#include "isa/fixpipe.h"

#define FIELDS cv_fixpipe_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    OPTIONAL_OPERAND(quant_words),
    COUNT(m, 16_BITS),
    COUNT(n, MATRIX),
    COUNT(src_stride_rows, 16_BITS),
    COUNT(dst_stride, 32_BITS),
    SWITCH(nz),
    SWITCH(channel_split),
    SWITCH(relu),
    COUNT(matrices, 16_BITS),
    COUNT(src_matrix_stride_rows, MATRIX_STRIDE_ROWS),
    COUNT(dst_matrix_stride_elements, RESULT_STRIDE),
    CHOICE(unit_flag, CV_UNIT_FLIP),
    COUNT(sub_block, 8_BITS),
    CHOICE(split, CV_SPLIT_COLUMNS),
    SWITCH(transpose),
    COUNT(src_row_stride, 16_BITS),
    CHOICE(quant, CV_QUANT_HYBRID),
    INTEGER(quant_word),
    END_OF_FIELDS,
};

static bool decode_nz(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.fixpipe;
    Operand *dst = &decoder->work->operands[DST];
    dst->alignment_bytes = BLOCK_BYTES;
    if (f->matrices > 1 || f->transpose)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "NZ output %s",
                      f->transpose ? "cannot be transposed" : "takes one matrix");
    if (f->channel_split && (dst->memory != CV_GM || dst->dtype != CV_FLOAT))
        return refuse(decoder, CODE_INVALID_ARGUMENT, "channel_split is for float to GM");
    if (f->channel_split && f->unit_flag)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "channel_split takes no unit_flag");
    return need_multiple_of(decoder, "NZ output", "n", f->n, f->channel_split ? 8 : 16);
}

/* Row-major output, or column-major. On chip, each line of it is whole blocks. */
static bool decode_lines(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.fixpipe;
    Operand *dst = &decoder->work->operands[DST];
    if (f->channel_split || (dst->memory == CV_L1 && !decoder->architecture->l1_takes_any_result))
        return refuse(decoder, CODE_INVALID_ARGUMENT, "%s needs nz to be set",
                      f->channel_split ? "channel_split" : "a store to L1");
    if (f->transpose) dst->alignment_bytes = BLOCK_BYTES;
    if (dst->memory == CV_GM) return true;
    int64_t unit = BLOCK_BYTES / dtype_bytes(dst->dtype);
    return f->transpose ? need_multiple_of(decoder, "column-major output on chip", "m", f->m, unit)
                        : need_multiple_of(decoder, "row-major output on chip", "n", f->n, unit);
}

static bool decode_source(Decoder *decoder) {
    FIELDS *f = &decoder->work->fields.fixpipe;
    bool has_dn = decoder->architecture->has_dn;
    if (!need_feature(decoder, f->transpose, has_dn, "transpose") ||
        !need_feature(decoder, f->src_matrix_stride_rows % 16, has_dn,
                      "src_matrix_stride_rows that is not a multiple of 16"))
        return false;
    if (f->src_row_stride > 1 && (!f->transpose || f->unit_flag))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "src_row_stride needs transpose to be set, and no unit_flag");
    f->matrices = max64(f->matrices, 1);
    f->src_row_stride = max64(f->src_row_stride, 1);
    return true;
}

static bool decode_split(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.fixpipe;
    Operand *o = decoder->work->operands;
    const char *extra = f->quant                       ? "quantisation"
                        : o[DST].dtype != o[SRC].dtype ? "a cast"
                        : f->relu                      ? "relu"
                        : f->transpose                 ? "transpose"
                        : f->sub_block                 ? "sub_block"
                                                       : NULL;
    if (extra) {
        refuse(decoder, CODE_INVALID_ARGUMENT, "a split cannot be combined with %s", extra);
        return fault_hint(decoder->fault, "store the halves with two instructions, one for each "
                                          "sub-block; in Python, with DualMode.SINGLE");
    }
    o[SECOND_DST] = o[DST];
    o[SECOND_DST].alignment_bytes = 1; /* one report is enough */
    return take_sub_block(decoder, &o[SECOND_DST], 1) &&
           (f->split == CV_SPLIT_ROWS
                ? need_multiple_of(decoder, "a split by rows", "m", f->m, 2)
                : need_multiple_of(decoder, "a split by columns", "n", f->n, 32));
}

static bool decode(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.fixpipe;
    Operand *o = decoder->work->operands;
    if (!take_path(decoder, TRANSFER_FIXPIPE, &o[SRC]) || !take_unit_flag(decoder, f->unit_flag) ||
        !take_conversion(decoder) || !decode_source(decoder))
        return false;
    if ((f->split || f->sub_block) && o[DST].memory != CV_UB)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "%s is for a store to UB",
                      f->split ? "split" : "sub_block");
    return (f->split ? decode_split(decoder) : take_sub_block(decoder, &o[DST], f->sub_block)) &&
           (f->nz ? decode_nz(decoder) : decode_lines(decoder));
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.fixpipe;
    const Operand *dst = &work->operands[DST];
    int64_t bits = dtype_bits(dst->dtype);
    fixpipe_footprint(work, list);
    if (f->n >= 16)
        set_lines(list, &work->operands[SRC],
                  (TileLines){ceil_div(f->n, 16), f->m * L0C_ROW_BYTES,
                              .pitch_bytes = f->src_stride_rows * L0C_ROW_BYTES});
    if (dst->memory != CV_L1) return;
    set_lines(
        list, dst,
        f->nz ? (TileLines){f->n * bits / BLOCK_BITS, .pitch_bytes = f->dst_stride * BLOCK_BYTES}
              : (TileLines){.is_not_nz = f->dst_stride * bits > BLOCK_BITS});
}

static void follow(Flowing *flowing) {
    const Operand *words = &flowing->tags.operands[QUANT_WORDS];
    if (words->buffer && *words->stream.at)
        return tag_writes(flowing, *words->stream.at); /* they were never loaded */
    if (words->buffer) flowing->escaped = 1 << QUANT_WORDS;
    flowing->tags.fields.fixpipe.relu = false;
    flowing->tags.fields.fixpipe.quant = CV_QUANT_OFF;
    follow_conversions(flowing);
}

const Family family_fixpipe = {"fixpipe", sizeof(FIELDS), fields, NO_TRAITS,       decode,
                               footprint, fixpipe_effect, follow, cost_of_transfer};
