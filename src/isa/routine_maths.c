/* The manual's printed results for Gelu and FasterGelu are those of their formulas, rounded to half
 * at every step, and the other logistic functions are taken to work alike. So each step is an
 * ordinary element-wise operation, on a piece of the row. Tanh and dequantise are computed in float
 * and rounded once. */
#include "isa/routine_maths.h"

#include "isa/batch.h"
#include "numeric/real.h"

typedef struct Steps {
    const Compute *compute;
    cv_dtype dtype;
    int64_t repeats;
    _Alignas(64) uint8_t constant[REPEAT_BYTES];
} Steps;

/* It lasts until the next. */
static Stream constant(Steps *steps, float value) {
    fill_repeat(steps->compute, steps->constant, steps->dtype,
                steps->dtype == CV_HALF ? float_to_half(value) : float_bits(value));
    return (Stream){steps->constant, BLOCK_BYTES, 0};
}

static void step(const Steps *steps, cv_vector_op op, Stream dst, Stream a, Stream b) {
    steps->compute->lanewise[steps->dtype][op](&dst, &a, &b, steps->repeats);
}

static void logistic(const Work *work, Steps *steps, Stream y, Stream x) {
    const cv_routine_fields *f = &work->fields.routine;
    if (f->routine == CV_ROUTINE_GELU) {
        step(steps, CV_MUL, y, x, x);
        step(steps, CV_MUL, y, y, x);
        step(steps, CV_MUL, y, y, constant(steps, 0.044715F));
        step(steps, CV_ADD, y, y, x);
        step(steps, CV_MUL, y, y, constant(steps, -1.5957691F));
    } else {
        float scale = f->routine == CV_ROUTINE_SWISH ? (float)f->scalar : 1;
        step(steps, CV_MUL, y, x, constant(steps, -scale));
    }
    step(steps, CV_EXP, y, y, y);
    Stream one = constant(steps, 1), factor = f->routine == CV_ROUTINE_SIGMOID ? one : x;
    step(steps, CV_ADD, y, y, one);
    if (!f->by_estimate || work->architecture->emulates_vectors)
        return step(steps, CV_DIV, y, factor, y);
    step(steps, CV_RECIPROCAL, y, y, y);
    step(steps, CV_MUL, y, factor, y);
}

static void hyperbolic_tangent(const Steps *steps, Stream y, Stream x) {
    step(steps, CV_ABS, y, x, x);
    step(steps, CV_ADD, y, y, y);
    step(steps, CV_EXP, y, y, y);
    steps->compute->arrays.finish_tanh(y.at, x.at, y.at, steps->repeats * 64);
}

void prepare_scales(const Work *work, Executor *executor, int64_t cols) {
    const Operand *scales = &work->operands[SCALES];
    const Compute *compute = executor->compute;
    uint8_t *floats = executor->scratch;
    if (!scales->buffer)
        return compute->arrays.fill(
            floats, min64(round_up(4 * cols, REPEAT_BYTES), sizeof(Packed)),
            repeated_element(CV_FLOAT, float_bits((float)work->fields.routine.scalar)));
    if (scales->dtype == CV_FLOAT)
        memcpy(floats, scales->stream.at, 4 * (size_t)cols);
    else if (scales->dtype == CV_UINT64) /* the low half of each parameter word */
        compute->arrays.take_every(floats, scales->stream.at, cols, 2, 4);
    else
        compute->convert(floats, CV_FLOAT, scales->stream.at, scales->dtype, cols, CV_ROUND_EVEN);
    memset(floats + 4 * cols, 0, (size_t)(round_up(4 * cols, REPEAT_BYTES) - 4 * cols));
}

static cv_dtype step_dtype(const Work *work) {
    const cv_routine_fields *f = &work->fields.routine;
    bool widens = /* a5 always widens a half for its sigmoid */
        f->in_float || f->routine == CV_ROUTINE_DEQUANTISE || f->routine == CV_ROUTINE_TANH ||
        (f->routine == CV_ROUTINE_SIGMOID && work->architecture->emulates_vectors);
    return widens ? CV_FLOAT : work->operands[DST].dtype;
}

/* A piece is whole repeats, so the last one computes with what lies past the row, and drops it. */
void compute_row(const Work *work, const Executor *executor, uint8_t *to, const uint8_t *from,
                 int64_t cols) {
    const Compute *compute = executor->compute;
    cv_routine routine = work->fields.routine.routine;
    cv_dtype source = work->operands[SRC].dtype, stored = work->operands[DST].dtype;
    Steps steps;
    steps.compute = compute;
    steps.dtype = step_dtype(work);
    int64_t lanes = steps.dtype == CV_HALF ? MOST_LANES : MOST_LANES / 2;
    Packed x, y;
    for (int64_t col = 0; col < cols; col += BATCH_REPEATS * lanes) {
        int64_t count = min64(BATCH_REPEATS * lanes, cols - col),
                whole = (count + lanes - 1) & -lanes;
        const uint8_t *given = from + col * dtype_bytes(source), *made = y.bytes;
        steps.repeats = whole * dtype_bytes(steps.dtype) / REPEAT_BYTES;
        if (source == CV_HALF && steps.dtype == CV_FLOAT) {
            compute->convert(&x, CV_FLOAT, given, CV_HALF, whole, CV_ROUND_EVEN);
            given = x.bytes;
        }
        if (routine == CV_ROUTINE_DEQUANTISE)
            compute->arrays.dequantise(y.bytes, given,
                                       (const float *)executor->scratch +
                                           (work->operands[SCALES].buffer ? col : 0),
                                       whole);
        else if (routine == CV_ROUTINE_TANH)
            hyperbolic_tangent(&steps, packed_stream(y.bytes), packed_stream(given));
        else
            logistic(work, &steps, packed_stream(y.bytes), packed_stream(given));
        uint8_t *place = to + col * dtype_bytes(stored);
        if (stored != steps.dtype) {
            made = count == whole ? place : x.bytes;
            compute->convert((uint8_t *)made, stored, &y, steps.dtype, whole, CV_ROUND_EVEN);
        }
        if (made != place) move_bytes(compute, place, made, count * dtype_bytes(stored));
    }
}
