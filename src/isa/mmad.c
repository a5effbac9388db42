/* The cube's matrix product. It has no strides: the layouts follow from m, n and k. */
#include "isa/family.h"

#define FIELDS cv_mmad_fields
static const Field fields[] = {
    OPERAND(dst),     OPERAND(a),
    OPERAND(b),       OPTIONAL_OPERAND(bias),
    COUNT(m, MATRIX), COUNT(n, MATRIX),
    COUNT(k, MATRIX), SWITCH(accumulate),
    SWITCH(k_align),  CHOICE(unit_flag, CV_UNIT_FLIP),
    END_OF_FIELDS,
};

enum { A = 1, B, BIAS };

static int64_t k_blocks(const Work *work) {
    return ceil_div(work->fields.mmad.k * dtype_bytes(work->operands[A].dtype), BLOCK_BYTES);
}

static int64_t a_row_pitch_bytes(const Work *work) {
    return round_up(k_blocks(work), work->fields.mmad.k_align ? 2 : 1) * FRACTAL_BYTES;
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.mmad;
    Operand *o = work->operands;
    work->pipe = CV_PIPE_M;
    work->ends_in_order = f->m / 16 * (f->n / 16) >= decoder->architecture->ordered_mmad_tiles;
    o[DST].alignment_bytes = L0C_TILE_BYTES;
    if (!take_unit_flag(decoder, f->unit_flag) || !need_side(decoder, SIDE_CUBE) ||
        !need_memory(decoder, &o[DST], CV_L0C) || !need_memory(decoder, &o[A], CV_L0A) ||
        !need_memory(decoder, &o[B], CV_L0B))
        return false;
    if (o[A].dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    if (!need_dtype(decoder, &o[A],
                    f->k_align ? DTYPE(CV_FLOAT) : decoder->architecture->mmad_dtypes) ||
        !need_same_dtype(decoder, &o[A], &o[B]) ||
        !need_dtype(decoder, &o[DST], DTYPE(dtype_is_real(o[A].dtype) ? CV_FLOAT : CV_INT32)))
        return false;
    if (!o[BIAS].buffer) return true;
    if (f->accumulate)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "it starts from the bias or from dst, not both");
    return need_memory(decoder, &o[BIAS], CV_BT) && need_same_dtype(decoder, &o[DST], &o[BIAS]);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.mmad;
    const Operand *o = work->operands;
    if (!f->m || !f->n || !f->k) return;
    int64_t row_tiles = ceil_div(f->m, 16);
    int64_t column_tiles = ceil_div(f->n, 16);
    if (f->m == 1)
        add_access(list, &o[A], ACCESS_READ, 0, f->k * dtype_bytes(o[A].dtype));
    else
        add_runs(list, &o[A], ACCESS_READ, k_blocks(work) * FRACTAL_BYTES, row_tiles,
                 a_row_pitch_bytes(work));
    add_access(list, &o[B], ACCESS_READ, 0, k_blocks(work) * column_tiles * FRACTAL_BYTES);
    if (o[BIAS].buffer) add_access(list, &o[BIAS], ACCESS_READ, 0, f->n * 4);
    int64_t c_bytes = row_tiles * column_tiles * L0C_TILE_BYTES;
    if (f->accumulate) add_access(list, &o[DST], ACCESS_READ, 0, c_bytes);
    add_access(list, &o[DST], ACCESS_WRITE, 0, c_bytes);
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.mmad;
    const Operand *o = work->operands;
    executor->compute->matmul(&(Matmul){
        .dtype = o[A].dtype,
        .m = f->m,
        .n = f->n,
        .k = f->k,
        .a = o[A].stream.at,
        .a_row_pitch_bytes = a_row_pitch_bytes(work),
        .a_k_pitch_bytes = f->m == 1 ? BLOCK_BYTES : FRACTAL_BYTES,
        .b = o[B].stream.at,
        .c = o[DST].stream.at,
        .accumulate = f->accumulate,
        .bias = o[BIAS].buffer ? o[BIAS].stream.at : NULL,
        .scratch = executor->scratch,
    });
}

const Family family_mmad = {"mmad", sizeof(FIELDS), fields,    FLOW_MATMUL,
                            false,  decode,         footprint, effect};
