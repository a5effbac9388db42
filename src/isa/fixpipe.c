/* Results out of L0C, which holds them in groups of 16 columns. Each run of the destination, a row
 * or for NZ a group of columns, is gathered into scratch, passed through ReLU and the cast, and
 * stored. */
#include "isa/family.h"

#define FIELDS cv_fixpipe_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src),
    COUNT(m, 16_BITS),
    COUNT(n, MATRIX),
    COUNT(src_stride_rows, 16_BITS),
    COUNT(dst_stride, 32_BITS),
    SWITCH(nz),
    SWITCH(channel_split),
    SWITCH(relu),
    COUNT(matrices, 16_BITS),
    COUNT(src_matrix_stride_kib, MATRIX_STRIDE_KIB),
    COUNT(dst_matrix_stride_elements, 16_BITS),
    CHOICE(unit_flag, CV_UNIT_FLIP),
    END_OF_FIELDS,
};

static int64_t group_columns(const FIELDS *f) { return f->channel_split ? 8 : 16; }

static bool decode_dtypes(Decoder *decoder) {
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    if (!need_dtype(decoder, src, DTYPE(CV_FLOAT) | DTYPE(CV_INT32))) return false;
    if ((DTYPE(dst->dtype) & DTYPES_8_BIT) || (src->dtype == CV_INT32 && dst->dtype == CV_HALF))
        return refuse(decoder, CODE_UNSUPPORTED, "quantising %s to %s is not modelled",
                      dtype_name(src->dtype), dtype_name(dst->dtype));
    Dtypes allowed = src->dtype == CV_FLOAT ? REAL_DTYPES : DTYPE(CV_INT32);
    if (dst->memory == CV_L1) allowed = (allowed | DTYPE(CV_HALF)) & DTYPES_16_BIT;
    if (decoder->work->fields.fixpipe.channel_split) allowed &= DTYPE(CV_FLOAT);
    if (!allowed) return refuse(decoder, CODE_INVALID_ARGUMENT, "channel_split is for float to GM");
    return need_dtype(decoder, dst, allowed);
}

static bool decode(Decoder *decoder) {
    FIELDS *f = &decoder->work->fields.fixpipe;
    Operand *dst = &decoder->work->operands[DST];
    f->matrices = max64(f->matrices, 1);
    if (!take_path(decoder, TRANSFER_FIXPIPE, &decoder->work->operands[SRC]) ||
        !decode_dtypes(decoder) || !take_unit_flag(decoder, f->unit_flag))
        return false;
    if (!f->nz)
        return !(dst->memory == CV_L1 || f->channel_split) ||
               refuse(decoder, CODE_INVALID_ARGUMENT, "%s needs nz to be set",
                      f->channel_split ? "channel_split" : "a store to L1");
    dst->alignment_bytes = BLOCK_BYTES;
    if (f->matrices > 1)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "NZ output takes one matrix");
    if (f->n % group_columns(f) == 0) return true;
    refuse(decoder, CODE_MISALIGNED, "NZ output needs n to be a multiple of %lld, not %lld",
           (long long)group_columns(f), (long long)f->n);
    return fault_hint(decoder->fault, "round n up");
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.fixpipe;
    if (!f->m || !f->n) return;
    const Operand *src = &work->operands[SRC];
    int64_t group_pitch = f->src_stride_rows * L0C_ROW_BYTES;
    if (f->n >= 16) add_runs(list, src, ACCESS_READ, f->m * L0C_ROW_BYTES, f->n / 16, group_pitch);
    if (f->n % 16)
        add_runs(list, src, ACCESS_READ, f->n % 16 * 4, f->m, L0C_ROW_BYTES)->start +=
            f->n / 16 * group_pitch;
    for (int i = 0; i < list->count; i++)
        footprint_repeat(&list->items[i].bytes, f->matrices, f->src_matrix_stride_kib * 1024);

    const Operand *dst = &work->operands[DST];
    int64_t size = dtype_bytes(dst->dtype);
    if (f->nz)
        add_runs(list, dst, store_kind(work), f->m * group_columns(f) * size,
                 f->n / group_columns(f), f->dst_stride * BLOCK_BYTES);
    else
        footprint_repeat(
            add_runs(list, dst, store_kind(work), f->n * size, f->m, f->dst_stride * size),
            f->matrices, f->dst_matrix_stride_elements * size);
}

/* Finishes the `count` values at the start of scratch. */
static void store_run(const Work *work, Executor *executor, int64_t offset_bytes, int64_t count) {
    cv_dtype from = work->operands[SRC].dtype;
    cv_dtype to = work->operands[DST].dtype;
    uint8_t *values = executor->scratch;
    if (work->fields.fixpipe.relu) {
        Stream all = {values, BLOCK_BYTES, REPEAT_BYTES};
        executor->compute->lanewise[from][CV_RELU](
            &(Lanewise){all, all, all, ceil_div(count * 4, REPEAT_BYTES)});
    }
    if (to != from) {
        uint8_t *narrow = values + round_up(count * 4, REPEAT_BYTES);
        executor->compute->convert(narrow, to, values, from, count, CV_ROUND_EVEN);
        values = narrow;
    }
    store_bytes(work, executor, offset_bytes, values, count * dtype_bytes(to));
}

static void store_nz(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.fixpipe;
    int64_t width = group_columns(f);
    for (int64_t column = 0; column < f->n; column += width) {
        const uint8_t *from = work->operands[SRC].stream.at +
                              column / 16 * f->src_stride_rows * L0C_ROW_BYTES + column % 16 * 4;
        for (int64_t row = 0; row < f->m; row++)
            memcpy(executor->scratch + row * width * 4, from + row * L0C_ROW_BYTES, L0C_ROW_BYTES);
        store_run(work, executor, column / width * f->dst_stride * BLOCK_BYTES, f->m * width);
    }
}

static void store_rows(const Work *work, Executor *executor, int64_t matrix) {
    const FIELDS *f = &work->fields.fixpipe;
    const uint8_t *src = work->operands[SRC].stream.at + matrix * f->src_matrix_stride_kib * 1024;
    int64_t size = dtype_bytes(work->operands[DST].dtype);
    int64_t groups = ceil_div(f->n, 16);
    int64_t group_pitch = f->src_stride_rows * L0C_ROW_BYTES;
    for (int64_t row = 0; row < f->m; row++) {
        uint8_t *to = executor->scratch;
        for (int64_t group = 0; group < groups; group++)
            memcpy(to + group * L0C_ROW_BYTES, src + group * group_pitch + row * L0C_ROW_BYTES,
                   L0C_ROW_BYTES);
        store_run(work, executor,
                  (matrix * f->dst_matrix_stride_elements + row * f->dst_stride) * size, f->n);
    }
}

static void effect(const Work *work, Executor *executor) {
    if (work->fields.fixpipe.nz)
        store_nz(work, executor);
    else
        for (int64_t matrix = 0; matrix < work->fields.fixpipe.matrices; matrix++)
            store_rows(work, executor, matrix);
}

const Family family_fixpipe = {"fixpipe", sizeof(FIELDS), fields,    FLOW_COPY,
                               false,     decode,         footprint, effect};
