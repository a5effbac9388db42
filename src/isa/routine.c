/* The vendor's high-level vector routines, each as one instruction over rows of UB. Those that
 * logistic.c does not compute are computed in float and rounded once. */
#include "isa/follow.h"

#include "isa/logistic.h"
#include "numeric/real.h"

#include <math.h>

#define FIELDS cv_routine_fields
static const Field fields[] = {OPERAND(dst),
                               OPERAND(src),
                               OPTIONAL_OPERAND(scales),
                               CHOICE(routine, CV_ROUTINE_GELU),
                               COUNT(rows, 32_BITS),
                               COUNT(cols, 32_BITS),
                               COUNT(dst_pitch_elements, 32_BITS),
                               COUNT(src_pitch_elements, 32_BITS),
                               COUNT(left_elements, 16_BITS),
                               COUNT(right_elements, 16_BITS),
                               NUMBER(scalar),
                               SWITCH(in_float),
                               SWITCH(by_estimate),
                               END_OF_FIELDS};

enum { SCALES = SRC + 1 };

static const char *const names[] = {"copy_rows", "spread", "dequantise", "sigmoid",
                                    "tanh",      "swish",  "gelu"};

static bool only_moves(const FIELDS *f) {
    return f->routine == CV_ROUTINE_COPY || f->routine == CV_ROUTINE_SPREAD;
}

static bool decode_types(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.routine;
    const Operand *dst = &decoder->work->operands[DST];
    const Operand *src = &decoder->work->operands[SRC];
    const Operand *scales = &decoder->work->operands[SCALES];
    if (f->routine == CV_ROUTINE_DEQUANTISE)
        return need_dtype(decoder, dst, REAL_DTYPES) && need_dtype(decoder, src, DTYPE(CV_INT32)) &&
               (!scales->buffer || (need_memory(decoder, scales, CV_UB) &&
                                    need_dtype(decoder, scales, REAL_DTYPES | DTYPE(CV_UINT64))));
    if (scales->buffer) return refuse(decoder, CODE_INVALID_ARGUMENT, "it takes no scales");
    return need_dtype(decoder, dst, only_moves(f) ? WHOLE_BYTE_DTYPES : HALF_OR_FLOAT) &&
           need_same_dtype(decoder, dst, src);
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.routine;
    work->pipe = CV_PIPE_V;
    work->name = names[f->routine];
    int64_t widest = max64(max64(f->dst_pitch_elements, f->src_pitch_elements), f->cols);
    return need_side(decoder, SIDE_VECTOR) && need_memory(decoder, &work->operands[DST], CV_UB) &&
           need_memory(decoder, &work->operands[SRC], CV_UB) && decode_types(decoder) &&
           need_near(decoder, min64(f->rows, 1 << 30) * widest) &&
           (f->rows < 2 ||
            need_range(decoder, NULL, "dst_pitch_elements", f->dst_pitch_elements,
                       f->left_elements + f->cols + f->right_elements, UINT32_MAX)) &&
           (!(f->left_elements + f->right_elements) ||
            take_scalar(decoder, work->operands[DST].dtype, f->scalar));
}

static void add_rows(AccessList *list, const Operand *operand, AccessKind kind, int64_t rows,
                     int64_t cols, int64_t pitch_elements) {
    int64_t size = dtype_bytes(operand->dtype);
    if (rows && cols) add_runs(list, operand, kind, cols * size, rows, pitch_elements * size);
}

static void footprint(const Work *work, AccessList *list) {
    const FIELDS *f = &work->fields.routine;
    if (!f->cols) return;
    add_rows(list, &work->operands[SRC], ACCESS_READ, f->rows,
             f->routine == CV_ROUTINE_SPREAD ? 1 : f->cols, f->src_pitch_elements);
    if (work->operands[SCALES].buffer)
        add_rows(list, &work->operands[SCALES], ACCESS_READ, f->rows > 0, f->cols, 0);
    add_rows(list, &work->operands[DST], ACCESS_WRITE, f->rows,
             f->left_elements + f->cols + f->right_elements, f->dst_pitch_elements);
}

static float real_at(const Operand *operand, int64_t index) {
    uint64_t bits = element_get(operand->stream.at, operand->dtype, index);
    switch (operand->dtype) {
    case CV_INT32: return (float)(int32_t)bits;
    case CV_HALF: return half_to_float((uint16_t)bits);
    case CV_BF16: return bf16_to_float((uint16_t)bits);
    default: return bits_float((uint32_t)bits); /* also the low half of a parameter word */
    }
}

static uint64_t rounded(cv_dtype dtype, float x) {
    return dtype == CV_HALF   ? float_to_half(x)
           : dtype == CV_BF16 ? float_to_bf16(x)
                              : float_bits(x);
}

/* Near 0 the quotient would cancel, and the series is exact to the last bit or two. */
static float hyperbolic_tangent(float x) {
    float square = x * x;
    if (square < 0.01F) return x + x * square * (-1.0F / 3 + square * (2.0F / 15));
    return __builtin_copysignf(1 - 2 / (real_exp(2 * __builtin_fabsf(x)) + 1), x);
}

static float result(const Work *work, float x, int64_t col) {
    const FIELDS *f = &work->fields.routine;
    const Operand *scales = &work->operands[SCALES];
    if (f->routine == CV_ROUTINE_TANH) return hyperbolic_tangent(x);
    return x * (scales->buffer ? real_at(scales, col) : (float)f->scalar);
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.routine;
    const Operand *dst = &work->operands[DST];
    const Operand *src = &work->operands[SRC];
    int64_t size = dtype_bytes(dst->dtype);
    for (int64_t row = 0; row < f->rows; row++) {
        uint8_t *to = dst->stream.at + (row * f->dst_pitch_elements + f->left_elements) * size;
        int64_t first = row * f->src_pitch_elements;
        switch (f->routine) {
        case CV_ROUTINE_COPY:
            memmove(to, src->stream.at + first * size, (size_t)(f->cols * size));
            break;
        case CV_ROUTINE_SPREAD:
            fill_elements(to, f->cols * size, dst->dtype,
                          element_get(src->stream.at, src->dtype, first));
            break;
        case CV_ROUTINE_SIGMOID:
        case CV_ROUTINE_SWISH:
        case CV_ROUTINE_GELU:
            logistic_row(work, executor->compute, to, src->stream.at + first * size);
            break;
        default:
            for (int64_t col = 0; col < f->cols; col++) {
                float value = canonical(result(work, real_at(src, first + col), col));
                element_put(to, dst->dtype, col, rounded(dst->dtype, value));
            }
        }
        for (int64_t col = -f->left_elements; col < 0; col++)
            element_put(to + col * size, dst->dtype, 0, work->scalar_bits);
        for (int64_t col = f->cols; col < f->cols + f->right_elements; col++)
            element_put(to, dst->dtype, col, work->scalar_bits);
    }
}

static void follow(Flowing *flowing) {
    const FIELDS *f = &flowing->work->fields.routine;
    const Operand *o = flowing->tags.operands;
    if (only_moves(f)) return follow_moves(flowing);
    Tagged src = {NULL, o[SRC].stream.at, o[SRC].dtype};
    Tagged scales = {NULL, o[SCALES].buffer ? o[SCALES].stream.at : NULL, o[SCALES].dtype};
    Follow *follow = &flowing->follow;
    for (int64_t row = 0; row < f->rows; row++)
        for (int64_t col = -f->left_elements; col < f->cols + f->right_elements; col++)
            set_lane_tag(o[DST].stream.at, o[DST].dtype,
                         row * f->dst_pitch_elements + f->left_elements + col,
                         col < 0 || col >= f->cols
                             ? TAG_DEFINED
                             : tag_worse(follow,
                                         lane_tag(follow, src, row * f->src_pitch_elements + col),
                                         lane_tag(follow, scales, col)));
}

static Cost cost(const Timed *timed) {
    const FIELDS *f = &timed->work->fields.routine;
    if (only_moves(f) || f->routine == CV_ROUTINE_DEQUANTISE) return cost_by_bytes(timed);
    return vector_cost(timed,
                       ceil(bytes_written(timed) / REPEAT_BYTES) * timed->rates->routine_cycles);
}

FAMILY(routine, NO_TRAITS, follow, cost);
