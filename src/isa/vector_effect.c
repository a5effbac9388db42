/* The values of the element-wise instruction. Whole repeats of one operation go straight to the
 * compute table, and anything else through dense temporaries, a repeat at a time. A scalar source
 * is a block of copies that every lane reads again. */
#include "isa/vector.h"

#include "numeric/real.h"

/* One repeat of each operand, packed. */
typedef union Repeat {
    uint8_t bytes[REPEAT_BYTES];
    int16_t int16s[MOST_LANES];
    int32_t int32s[MOST_LANES / 2];
    float floats[MOST_LANES / 2];
} Repeat;

/* ---- Operations of more than one step ---- */

static bool runs_in_registers(const Work *work) {
    return work->architecture->emulates_vectors && may_flush(work->fields.vector.op);
}

/* There is no estimate among the registers' operations, so the inverses are divisions. */
static void run_in_registers(const Work *work, const Compute *compute, uint8_t *dst,
                             const uint8_t *a, const uint8_t *b) {
    const cv_vector_fields *f = &work->fields.vector;
    cv_dtype dtype = work->operands[DST].dtype;
    RegisterRoutine *const *routines = f->keep_subnormals ? compute->registers.arithmetic[dtype]
                                                          : compute->registers.flushing[dtype];
    if (f->op != CV_RECIPROCAL && f->op != CV_RSQRT) return routines[f->op](dst, a, b);
    uint8_t ones[REPEAT_BYTES];
    fill_elements(ones, REPEAT_BYTES, dtype, dtype == CV_HALF ? float_to_half(1) : float_bits(1));
    if (f->op == CV_RSQRT) routines[CV_SQRT](dst, a, a);
    routines[CV_DIV](dst, ones, f->op == CV_RSQRT ? dst : a);
}

static void saturating_relu(Repeat *dst, const Repeat *a, const Repeat *b, bool subtracts) {
    for (int lane = 0; lane < MOST_LANES; lane++) {
        int32_t sum = a->int16s[lane] + (subtracts ? -b->int16s[lane] : b->int16s[lane]);
        dst->int16s[lane] = (int16_t)(sum < 0 ? 0 : sum > INT16_MAX ? INT16_MAX : sum);
    }
}

static void zero_nans(Repeat *x) {
    for (int lane = 0; lane < MOST_LANES / 2; lane++)
        x->floats[lane] = is_nan(x->floats[lane]) ? 0 : x->floats[lane];
}

/* Adds the last bit that the shift dropped. */
static void round_shifted(const Work *work, Repeat *restrict dst, const Repeat *restrict src) {
    if (!work->scalar_bits) return;
    int last = (int)work->scalar_bits - 1;
    if (dtype_bytes(work->operands[DST].dtype) == sizeof(int16_t))
        for (int lane = 0; lane < MOST_LANES; lane++)
            dst->int16s[lane] = (int16_t)(dst->int16s[lane] + (src->int16s[lane] >> last & 1));
    else
        for (int lane = 0; lane < MOST_LANES / 2; lane++)
            dst->int32s[lane] += src->int32s[lane] >> last & 1;
}

static void compute_repeat(const Work *work, const Compute *compute, Repeat dense[3],
                           Stream scalar) {
    const cv_vector_fields *f = &work->fields.vector;
    cv_dtype dtype = lane_dtype(work);
    /* One instruction, unlike the steps in registers that stand for it, saturates the sum and
     * loses a NaN. */
    bool is_fused = f->narrows && !work->architecture->emulates_vectors;
    if (runs_in_registers(work))
        return run_in_registers(work, compute, dense[DST].bytes, dense[SRC0].bytes,
                                dense[SRC1].bytes);
    if (is_fused && dtype == CV_INT16)
        return saturating_relu(&dense[DST], &dense[SRC0], &dense[SRC1], f->op == CV_SUB_RELU);
    Stream streams[3];
    for (int i = DST; i <= SRC1; i++)
        streams[i] = work->operands[i].buffer ? (Stream){dense[i].bytes, BLOCK_BYTES, 0} : scalar;
    compute->lanewise[dtype][f->op](&(Lanewise){streams[DST], streams[SRC0], streams[SRC1], 1});
    if (is_fused && dtype == CV_FLOAT) zero_nans(&dense[DST]);
    if (f->rounds) round_shifted(work, &dense[DST], &dense[SRC0]);
}

/* ---- Passes ---- */

static void run_through_temporaries(const Work *work, const Pass *pass, const Compute *compute,
                                    Stream scalar) {
    const Operand *o = work->operands;
    cv_dtype dtype = lane_dtype(work);
    bool narrows = dtype != o[DST].dtype;
    Repeat dense[3] = {0};
    uint8_t narrow[REPEAT_BYTES / 2] = {0};
    Spans spans[3];
    for (int i = DST; i <= SRC1; i++)
        if (o[i].buffer) find_spans(&spans[i], pass, &o[i]);
    FOR_EACH_REPEAT (repeat, pass) {
        for (int i = vector_op_reads_dst(work->fields.vector.op) ? DST : SRC0; i <= SRC1; i++) {
            if (!o[i].buffer) continue;
            bool widens = o[i].dtype != dtype;
            read_spans(widens ? narrow : dense[i].bytes, &spans[i], &o[i], repeat);
            if (widens) compute->convert(&dense[i], CV_FLOAT, narrow, CV_HALF, 64, CV_ROUND_EVEN);
        }
        compute_repeat(work, compute, dense, scalar);
        if (narrows)
            compute->convert(narrow, o[DST].dtype, &dense[DST], dtype, work->sweep.lanes,
                             CV_ROUND_EVEN);
        write_spans(&o[DST], repeat, &spans[DST], narrows ? narrow : dense[DST].bytes);
    }
}

/* Whether each repeat of each operand can stand for a register: it is packed, and a source is dst
 * or lies apart from it. */
static bool lies_as_registers(const Work *work) {
    const Stream *dst = &work->operands[DST].stream;
    for (const Operand *o = work->operands; o <= &work->operands[SRC1]; o++)
        if (o->buffer && (o->stream.block_pitch_bytes != BLOCK_BYTES ||
                          o->stream.repeat_pitch_bytes != dst->repeat_pitch_bytes ||
                          (o->stream.at != dst->at && o->stream.at < dst->at + REPEAT_BYTES &&
                           dst->at < o->stream.at + REPEAT_BYTES)))
            return false;
    return true;
}

static void run_pass_in_registers(const Work *work, const Pass *pass, const Compute *compute) {
    const Operand *o = work->operands;
    const uint8_t *b = o[o[SRC1].buffer ? SRC1 : SRC0].stream.at;
    FOR_EACH_REPEAT (repeat, pass) {
        int64_t at = repeat * o[DST].stream.repeat_pitch_bytes;
        run_in_registers(work, compute, o[DST].stream.at + at, o[SRC0].stream.at + at, b + at);
    }
}

void vector_effect(const Work *work, Executor *executor) {
    const cv_vector_fields *f = &work->fields.vector;
    const Operand *o = work->operands;
    cv_dtype dtype = o[DST].dtype;
    bool converts = source_dtype(work) != dtype, in_registers = runs_in_registers(work);
    uint8_t block[BLOCK_BYTES];
    Stream scalar = {block, 0, 0};
    if (f->use_scalar)
        fill_elements(block, BLOCK_BYTES, dtype,
                      converts ? convert_value(dtype, CV_HALF, work->scalar_bits, CV_ROUND_EVEN)
                               : work->scalar_bits);
    FOR_EACH_PASS (pass, work) {
        if (!pass->full || converts || f->rounds || (in_registers && !lies_as_registers(work)))
            run_through_temporaries(work, pass, executor->compute, scalar);
        else if (in_registers)
            run_pass_in_registers(work, pass, executor->compute);
        else
            executor->compute->lanewise[dtype][f->op](&(Lanewise){
                pass_stream(pass, &o[DST]), o[SRC0].buffer ? pass_stream(pass, &o[SRC0]) : scalar,
                o[SRC1].buffer ? pass_stream(pass, &o[SRC1]) : scalar, pass->repeats});
    }
}
