/* The cube's matrix product. It has no strides: the layouts follow from m, n and k. */
#include "isa/mmad.h"

#include <math.h>

#define FIELDS cv_mmad_fields
static const Field fields[] = {
    OPERAND(dst),         OPERAND(a),
    OPERAND(b),           OPTIONAL_OPERAND(bias),
    COUNT(m, MATRIX),     COUNT(n, MATRIX),
    COUNT(k, MATRIX),     SWITCH(accumulate),
    SWITCH(k_align),      CHOICE(unit_flag, CV_UNIT_FLIP),
    SWITCH(disable_gemv), CHOICE(hf32, CV_HF32_AWAY),
    SWITCH(mx),           END_OF_FIELDS,
};

/* The scales have no fields: their places follow from those of a and b. */
enum { A = 1, B, BIAS, A_SCALES, B_SCALES };

static bool is_gemv(const FIELDS *f) { return f->m == 1 && !f->disable_gemv; }

static int64_t k_blocks(const Work *work) {
    return ceil_div(work->fields.mmad.k * dtype_bits(work->operands[A].dtype), BLOCK_BITS);
}

static int64_t a_row_pitch_bytes(const Work *work) {
    if (work->architecture->l0a_is_nz) return FRACTAL_BYTES;
    return round_up(k_blocks(work), work->fields.mmad.k_align ? 2 : 1) * FRACTAL_BYTES;
}

static int64_t a_k_pitch_bytes(const Work *work) {
    const FIELDS *f = &work->fields.mmad;
    if (is_gemv(f)) return BLOCK_BYTES;
    return (work->architecture->l0a_is_nz ? ceil_div(f->m, 16) : 1) * FRACTAL_BYTES;
}

/* e4m3 and e5m2 may be mixed, and so may the two fp4. */
static bool need_partners(Decoder *decoder, const Operand *a, const Operand *b) {
    Dtypes both = DTYPE(a->dtype) | DTYPE(b->dtype);
    return both == (DTYPE(CV_E4M3) | DTYPE(CV_E5M2)) || both == FP4_DTYPES ||
           need_same_dtype(decoder, a, b);
}

static bool decode_dtypes(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.mmad;
    const Architecture *architecture = decoder->architecture;
    const Operand *o = decoder->work->operands;
    if (o[A].dtype == CV_INT4) return refuse(decoder, CODE_UNSUPPORTED, "int4 is not modelled");
    if (f->mx && f->hf32) return refuse(decoder, CODE_INVALID_ARGUMENT, "hf32 is for float only");
    if (!f->mx && DTYPE(o[A].dtype) & architecture->mx_dtypes & ~architecture->mmad_dtypes)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "%s needs mx to be set",
                      dtype_name(o[A].dtype));
    Dtypes allowed = f->mx                   ? architecture->mx_dtypes
                     : f->k_align || f->hf32 ? DTYPE(CV_FLOAT)
                                             : architecture->mmad_dtypes;
    return need_dtype(decoder, &o[A], allowed) && need_partners(decoder, &o[A], &o[B]) &&
           need_dtype(decoder, &o[DST], DTYPE(o[A].dtype == CV_INT8 ? CV_INT32 : CV_FLOAT));
}

static bool decode_scales(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.mmad;
    Operand *o = decoder->work->operands;
    if (f->k % MX_PAIR_ELEMENTS) {
        refuse(decoder, CODE_MISALIGNED, "mx needs k to be a multiple of 64, not %lld",
               (long long)f->k);
        return fault_hint(decoder->fault, "pad a and b with zeros along k");
    }
    /* The fractals of one block of scales. */
    o[A].alignment_bytes = o[B].alignment_bytes = dtype_bits(o[A].dtype) / 4 * FRACTAL_BYTES;
    return take_scales(decoder, &o[A_SCALES], &f->a, "a") &&
           take_scales(decoder, &o[B_SCALES], &f->b, "b");
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.mmad;
    const Architecture *architecture = decoder->architecture;
    Operand *o = work->operands;
    work->pipe = CV_PIPE_M;
    work->ends_in_order = f->m / 16 * (f->n / 16) >= architecture->ordered_mmad_tiles;
    o[DST].alignment_bytes = L0C_TILE_BYTES;
    if (!take_unit_flag(decoder, f->unit_flag) || !need_side(decoder, SIDE_CUBE) ||
        !need_feature(decoder, f->k_align, !architecture->l0a_is_nz, "k_align") ||
        !need_feature(decoder, f->disable_gemv, architecture->can_disable_gemv, "disable_gemv") ||
        !need_feature(decoder, f->mx, architecture->mx_dtypes, "mx") ||
        !need_memory(decoder, &o[DST], CV_L0C) || !need_memory(decoder, &o[A], CV_L0A) ||
        !need_memory(decoder, &o[B], CV_L0B) || !decode_dtypes(decoder) ||
        (f->mx && !decode_scales(decoder)))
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
    int64_t tile_bytes = k_blocks(work) * FRACTAL_BYTES; /* of 16 rows of a, or columns of b */
    if (is_gemv(f))
        add_access(list, &o[A], ACCESS_READ, 0, f->k * dtype_bits(o[A].dtype) / 8);
    else
        add_runs(list, &o[A], ACCESS_READ, tile_bytes, row_tiles,
                 f->k_align ? a_row_pitch_bytes(work) : tile_bytes);
    add_access(list, &o[B], ACCESS_READ, 0, column_tiles * tile_bytes);
    if (f->mx) {
        int64_t groups = f->k / MX_ELEMENTS;
        add_access(list, &o[A_SCALES], ACCESS_READ, 0, (is_gemv(f) ? 1 : 16 * row_tiles) * groups);
        add_access(list, &o[B_SCALES], ACCESS_READ, 0, 16 * column_tiles * groups);
    }
    if (o[BIAS].buffer) add_access(list, &o[BIAS], ACCESS_READ, 0, f->n * 4);
    int64_t c_bytes = row_tiles * column_tiles * L0C_TILE_BYTES;
    if (f->accumulate) add_access(list, &o[DST], ACCESS_READ, 0, c_bytes);
    add_access(list, &o[DST], ACCESS_WRITE, 0, c_bytes);
    set_lines(list, &o[DST],
              (TileLines){column_tiles, f->m * L0C_ROW_BYTES, row_tiles * L0C_TILE_BYTES,
                          .rest_is_padding = f->m % 16});
}

Matmul mmad_job(const Work *work) {
    const FIELDS *f = &work->fields.mmad;
    const Operand *o = work->operands;
    return (Matmul){
        .dtype = o[A].dtype,
        .b_dtype = o[B].dtype,
        .m = f->m,
        .n = f->n,
        .k = f->k,
        .a = o[A].stream.at,
        .a_row_pitch_bytes = a_row_pitch_bytes(work),
        .a_k_pitch_bytes = a_k_pitch_bytes(work),
        .b = o[B].stream.at,
        .c = o[DST].stream.at,
        .accumulate = f->accumulate,
        .bias = o[BIAS].buffer ? o[BIAS].stream.at : NULL,
        .a_scales = f->mx ? o[A_SCALES].stream.at : NULL,
        .b_scales = f->mx ? o[B_SCALES].stream.at : NULL,
        .a_scale_pitch_bytes = is_gemv(f) ? 2 : BLOCK_BYTES,
        .hf32_fraction_bits = f->hf32 ? work->architecture->hf32_fraction_bits : 0,
        .hf32 = f->hf32,
    };
}

static void effect(const Work *work, Executor *executor) {
    Matmul job = mmad_job(work);
    job.scratch = executor->scratch;
    job.wanted = &executor->foresight.wanted;
    executor->compute->matmul(&job);
}

static Cost cost(const Timed *timed) {
    const Rates *rates = timed->rates;
    const FIELDS *f = &timed->work->fields.mmad;
    double k_per_cycle =
        f->hf32 ? rates->hf32_k_per_cycle : rates->mmad_k_per_cycle[timed->work->operands[A].dtype];
    double tiles = (double)(ceil_div(f->m, 16) * ceil_div(f->n, 16));
    return (Cost){rates->mmad_start_cycles + tiles * ceil((double)f->k / k_per_cycle),
                  rates->mmad_latency};
}

FAMILY(mmad, NO_TRAITS, mmad_follow, cost);
