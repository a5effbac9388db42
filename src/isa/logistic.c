/* The manual's printed results for Gelu and FasterGelu are those of their formulas, rounded to half
 * at every step, and the other logistic functions are taken to work alike. So each step is an
 * ordinary element-wise operation, on a piece of the row. */
#include "isa/logistic.h"

#include "numeric/real.h"

enum { PIECE_BYTES = 8 * REPEAT_BYTES };

typedef struct Steps {
    const Compute *compute;
    cv_dtype dtype;
    int64_t repeats;
    uint8_t constant[BLOCK_BYTES];
} Steps;

static Stream packed(uint8_t *piece) { return (Stream){piece, BLOCK_BYTES, REPEAT_BYTES}; }

/* It lasts until the next. */
static Stream constant(Steps *steps, float value) {
    fill_elements(steps->constant, BLOCK_BYTES, steps->dtype,
                  steps->dtype == CV_HALF ? float_to_half(value) : float_bits(value));
    return (Stream){steps->constant, 0, 0};
}

static void step(const Steps *steps, cv_vector_op op, Stream dst, Stream a, Stream b) {
    steps->compute->lanewise[steps->dtype][op](&(Lanewise){dst, a, b, steps->repeats});
}

static void compute_piece(const Work *work, Steps *steps, Stream y, Stream x) {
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

static void convert(const Compute *compute, uint8_t *dst, cv_dtype to, const uint8_t *src,
                    cv_dtype from, int64_t count) {
    if (to == from)
        memcpy(dst, src, (size_t)(count * dtype_bytes(to)));
    else
        compute->convert(dst, to, src, from, count, CV_ROUND_EVEN);
}

void logistic_row(const Work *work, const Compute *compute, uint8_t *to, const uint8_t *from) {
    const cv_routine_fields *f = &work->fields.routine;
    cv_dtype stored = work->operands[DST].dtype;
    bool widens = /* a5 always widens a half for its sigmoid */
        f->in_float || (f->routine == CV_ROUTINE_SIGMOID && work->architecture->emulates_vectors);
    Steps steps = {.compute = compute, .dtype = widens ? CV_FLOAT : stored};
    int64_t lane_bytes = dtype_bytes(steps.dtype), lanes = PIECE_BYTES / lane_bytes;
    uint8_t x[PIECE_BYTES] = {0}, y[PIECE_BYTES];
    for (int64_t col = 0; col < f->cols; col += lanes) {
        int64_t count = min64(lanes, f->cols - col), at = col * dtype_bytes(stored);
        steps.repeats = round_up(count * lane_bytes, REPEAT_BYTES) / REPEAT_BYTES;
        convert(compute, x, steps.dtype, from + at, stored, count);
        compute_piece(work, &steps, packed(y), packed(x));
        convert(compute, to + at, stored, y, steps.dtype, count);
    }
}
