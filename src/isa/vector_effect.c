/* The values of the element-wise instruction. Whole repeats of one operation go straight to the
 * compute table, and anything else in batches. A scalar source is a repeat of copies that is read
 * again and again. */
#include "isa/vector.h"

#include "compute/branchless.h"
#include "isa/batch.h"

/* ---- Operations of more than one step ---- */

static bool runs_in_registers(const Work *work) {
    return work->architecture->emulates_vectors && may_flush(work->fields.vector.op);
}

/* There is no estimate among the registers' operations, so the inverses are divisions. */
static void run_in_registers(const Work *work, const Batch *batch, uint8_t *dst, const uint8_t *a,
                             const uint8_t *b) {
    const cv_vector_fields *f = &work->fields.vector;
    const RegisterRoutines *table = &batch->compute->registers;
    cv_dtype dtype = work->operands[DST].dtype;
    RegisterRoutine *const *routines =
        (f->keep_subnormals ? table->arithmetic : table->flushing)[dtype];
    int64_t bytes = batch->repeats * REPEAT_BYTES;
    RegisterRoutine *first =
        f->op == CV_RECIPROCAL ? NULL : routines[f->op == CV_RSQRT ? CV_SQRT : f->op];
    for (int64_t at = 0; first && at < bytes; at += REPEAT_BYTES) first(dst + at, a + at, b + at);
    if (f->op != CV_RECIPROCAL && f->op != CV_RSQRT) return;
    _Alignas(64) uint8_t ones[REPEAT_BYTES];
    fill_repeat(batch->compute, ones, dtype, dtype == CV_HALF ? float_to_half(1) : float_bits(1));
    for (int64_t at = 0; at < bytes; at += REPEAT_BYTES)
        routines[CV_DIV](dst + at, ones, (first ? dst : a) + at);
}

/* The sum wraps just if its sign is not what the operands' signs demand. */
static void saturating_relu(uint8_t *restrict dst, const uint8_t *restrict a,
                            const uint8_t *restrict b, int64_t lanes, bool subtracts) {
    int16_t flip = subtracts ? -1 : 0;
    FOR_LANES (i, lanes, MOST_LANES) {
        int16_t x = GET(int16_t, a, i), y = (int16_t)(GET(int16_t, b, i) ^ flip);
        int16_t sum = (int16_t)(x + y - flip), wraps = (int16_t)((sum ^ x) & (sum ^ y));
        int16_t limit = (int16_t)(x >> 15 ^ INT16_MAX), result = (int16_t)(wraps < 0 ? limit : sum);
        PUT(int16_t, dst, i, result > 0 ? result : 0);
    }
}

static void zero_nans(uint8_t *floats, int64_t lanes) {
    FOR_LANES (i, lanes, 64) {
        float x = GET(float, floats, i);
        PUT(float, floats, i, is_nan(x) ? 0 : x);
    }
}

/* Adds the last bit that the shift dropped. */
static void round_shifted(const Work *work, uint8_t *restrict dst, const uint8_t *restrict src,
                          int64_t lanes) {
    if (!work->scalar_bits) return;
    int last = (int)work->scalar_bits - 1;
    if (dtype_bytes(work->operands[DST].dtype) == sizeof(int16_t)) {
        uint16_t bit = (uint16_t)(1U << last);
        FOR_LANES (i, lanes, MOST_LANES)
            PUT(uint16_t, dst, i, GET(uint16_t, dst, i) + ((GET(uint16_t, src, i) & bit) != 0));
    } else {
        FOR_LANES (i, lanes, 64)
            PUT(uint32_t, dst, i, GET(uint32_t, dst, i) + (GET(uint32_t, src, i) >> last & 1));
    }
}

/* ---- Batches ---- */

/* All in the type that it computes in. */
static void compute_batch(const Work *work, const Batch *batch, uint8_t *dst, Stream a, Stream b) {
    const cv_vector_fields *f = &work->fields.vector;
    cv_dtype dtype = lane_dtype(work);
    /* One instruction, unlike the steps in registers that stand for it, saturates the sum and
     * loses a NaN. */
    bool is_fused = f->narrows && !work->architecture->emulates_vectors;
    if (runs_in_registers(work)) return run_in_registers(work, batch, dst, a.at, b.at);
    if (is_fused && dtype == CV_INT16)
        return saturating_relu(dst, a.at, b.at, batch_lanes(batch), f->op == CV_SUB_RELU);
    Stream to = packed_stream(dst);
    batch->compute->lanewise[dtype][f->op](&to, &a, &b, batch->repeats);
    if (is_fused && dtype == CV_FLOAT) zero_nans(dst, batch_lanes(batch));
    if (f->rounds) round_shifted(work, dst, a.at, batch_lanes(batch));
}

static Stream read_source(const Work *work, const Batch *batch, const Operand *source,
                          Packed *room) {
    if (source->dtype == lane_dtype(work)) return packed_stream(batch_read(batch, source, room));
    Packed narrow;
    batch->compute->convert(room, CV_FLOAT, batch_read(batch, source, &narrow), CV_HALF,
                            batch_lanes(batch), CV_ROUND_EVEN);
    return packed_stream(room->bytes);
}

static void run_batch(const Work *work, const Batch *batch, Stream scalar) {
    const cv_vector_fields *f = &work->fields.vector;
    const Operand *o = work->operands;
    Packed rooms[SRC1 + 1], wide;
    Stream a = f->use_scalar && !o[SRC0].buffer ? scalar
                                                : read_source(work, batch, &o[SRC0], &rooms[SRC0]);
    Stream b = o[SRC1].buffer  ? read_source(work, batch, &o[SRC1], &rooms[SRC1])
               : f->use_scalar ? scalar
                               : a;
    uint8_t *dst = batch_target(batch, &o[DST], f->rounds ? LIES_APART : LIES_IN_PLACE, rooms);
    const uint8_t *old = vector_op_reads_dst(f->op) ? batch_read(batch, &o[DST], rooms) : dst;
    if (old != dst) memcpy(dst, old, (size_t)batch->repeats * REPEAT_BYTES);
    compute_batch(work, batch, f->narrows ? wide.bytes : dst, a, b);
    if (f->narrows)
        batch->compute->convert(dst, o[DST].dtype, wide.bytes, lane_dtype(work), batch_lanes(batch),
                                CV_ROUND_EVEN);
    batch_write(batch, &o[DST], dst);
}

static bool is_one_step(const Work *work) {
    return source_dtype(work) == work->operands[DST].dtype && !work->fields.vector.rounds &&
           !runs_in_registers(work);
}

static bool has_adjacent_blocks(const Work *work) {
    for (const Operand *o = work->operands; o <= &work->operands[SRC1]; o++)
        if (o->buffer && o->stream.block_pitch_bytes != BLOCK_BYTES) return false;
    return true;
}

static inline bool is_cut_tail(const VectorChoice *choice, const Pass *pass) {
    return choice->routine && choice->cuts_tails && pass->repeats == 1 && mask_is_a_length(pass);
}

static inline size_t tail_bytes(const Work *work, const Pass *pass) {
    return (size_t)(lanes_to_last(pass) * dtype_bytes(work->operands[DST].dtype));
}

void choose_vector_routine(Work *work, const Compute *compute) {
    const cv_vector_fields *f = &work->fields.vector;
    cv_dtype dtype = work->operands[DST].dtype;
    VectorChoice *choice = &work->chosen.vector;
    bool is_dense = has_adjacent_blocks(work);
    LanewiseRoutine *dense = is_dense && dtype == CV_FLOAT ? compute->dense_floats[f->op] : NULL;
    choice->routine = !is_one_step(work) ? NULL : dense ? dense : compute->lanewise[dtype][f->op];
    choice->is_one_call =
        choice->routine && work->sweep.pass_count == 1 && work->sweep.passes->full;
    choice->direct = choice->is_one_call && !f->use_scalar ? choice->routine : NULL;
    choice->cuts_tails = is_dense && !vector_op_reads_dst(f->op);
    const Pass *pass = work->sweep.passes;
    bool is_short = work->sweep.pass_count == 1 && !pass->first && is_cut_tail(choice, pass);
    choice->short_bytes = is_short ? tail_bytes(work, pass) : 0;
}

/* It may be another each time that the line comes. */
static inline uint64_t scalar_word(const Work *work) {
    cv_dtype dtype = work->operands[DST].dtype;
    bool widens = work->free_scalar_dtype == CV_HALF && dtype == CV_FLOAT;
    return repeated_element(dtype, widens ? float_bits(half_to_float((uint16_t)work->scalar_bits))
                                          : work->scalar_bits);
}

static inline void run_routine(const Work *work, const Pass *pass, Stream dst, Stream scalar) {
    const Operand *o = work->operands;
    Stream a = o[SRC0].buffer ? pass_stream(pass, &o[SRC0]) : scalar;
    Stream b = o[SRC1].buffer ? pass_stream(pass, &o[SRC1]) : scalar;
    work->chosen.vector.routine(&dst, &a, &b, pass->repeats);
}

static __attribute__((noinline)) void run_batches(const Work *work, const Pass *pass,
                                                  const Compute *compute, Stream scalar) {
    FOR_EACH_BATCH (batch, work, pass, compute, find_overlap(work, pass))
        run_batch(work, &batch, scalar);
}

static __attribute__((noinline)) void run_passes(const Work *work, const Compute *compute) {
    const VectorChoice *choice = &work->chosen.vector;
    const Operand *dst = &work->operands[DST];
    _Alignas(64) uint8_t copies[REPEAT_BYTES], tail[REPEAT_BYTES];
    Stream scalar = {copies, BLOCK_BYTES, 0};
    if (work->fields.vector.use_scalar) compute->registers.fill(copies, scalar_word(work));
    FOR_EACH_PASS (pass, work) {
        if (pass->full && choice->routine) {
            run_routine(work, pass, pass_stream(pass, dst), scalar);
        } else if (is_cut_tail(choice, pass)) {
            run_routine(work, pass, packed_stream(tail), scalar);
            memcpy(pass_stream(pass, dst).at, tail, tail_bytes(work, pass));
        } else {
            run_batches(work, pass, compute, scalar);
        }
    }
}

static __attribute__((noinline)) void run_with_scalar(const Work *work, const Compute *compute) {
    const Operand *o = work->operands;
    _Alignas(64) uint8_t copies[REPEAT_BYTES];
    Stream scalar = {copies, BLOCK_BYTES, 0};
    compute->registers.fill(copies, scalar_word(work));
    work->chosen.vector.routine(&o[DST].stream, o[SRC0].buffer ? &o[SRC0].stream : &scalar, &scalar,
                                work->sweep.passes->repeats);
}

static __attribute__((noinline)) void run_short(const Work *work, const Compute *compute) {
    const Operand *o = work->operands;
    _Alignas(64) uint8_t copies[REPEAT_BYTES], results[REPEAT_BYTES];
    Stream scalar = {copies, BLOCK_BYTES, 0}, to = packed_stream(results);
    if (work->fields.vector.use_scalar) compute->registers.fill(copies, scalar_word(work));
    work->chosen.vector.routine(&to, o[SRC0].buffer ? &o[SRC0].stream : &scalar,
                                o[SRC1].buffer ? &o[SRC1].stream : &scalar, 1);
    memcpy(o[DST].stream.at, results, work->chosen.vector.short_bytes);
}

void vector_effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    const VectorChoice *choice = &work->chosen.vector;
    if (choice->direct)
        choice->direct(&o[DST].stream, &o[SRC0].stream, &o[SRC1].stream,
                       work->sweep.passes->repeats);
    else if (choice->is_one_call)
        run_with_scalar(work, executor->compute);
    else if (choice->short_bytes)
        run_short(work, executor->compute);
    else
        run_passes(work, executor->compute);
}
