/* The vendor's high-level vector routines, each as one instruction over rows of UB. routine_maths.c
 * has the values of those that compute. */
#include "isa/follow.h"

#include "isa/routine_maths.h"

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

static Footprint rows_of(const Operand *operand, int64_t rows, int64_t cols,
                         int64_t pitch_elements) {
    int64_t size = dtype_bytes(operand->dtype);
    Footprint bytes;
    footprint_init(&bytes, operand->address + operand->offset_bytes, cols * size);
    footprint_repeat(&bytes, rows, pitch_elements * size);
    return bytes;
}

/* In place, no store may get ahead of the loads. Anything else depends on the routine's steps. */
static bool check_rows_overlap(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.routine;
    const Operand *dst = &decoder->work->operands[DST], *src = &decoder->work->operands[SRC];
    int64_t dst_cols = f->left_elements + f->cols + f->right_elements;
    int64_t most = decoder->architecture->capacity_bytes[CV_UB];
    if (!f->rows || !f->cols || f->rows > most || dst_cols > most) return true;
    Footprint to = rows_of(dst, f->rows, dst_cols, f->dst_pitch_elements);
    Footprint from = rows_of(src, f->rows, f->cols, f->src_pitch_elements);
    bool is_in_place =
        to.start == from.start && !f->left_elements && to.extent_bytes <= from.extent_bytes;
    return is_in_place || !footprints_overlap(&to, &from) ||
           doubt(decoder, "work in place on the very same elements, or use another buffer",
                 "dst partly overlaps src, which the vendor's manual rules out");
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
            take_scalar(decoder, work->operands[DST].dtype, f->scalar)) &&
           (only_moves(f) || check_rows_overlap(decoder));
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

/* Whether the rows have nothing between them, and no row reads what an earlier one has written. */
static bool is_one_row(const Work *work) {
    const FIELDS *f = &work->fields.routine;
    const Operand *dst = &work->operands[DST], *src = &work->operands[SRC];
    return f->routine != CV_ROUTINE_SPREAD && !work->operands[SCALES].buffer &&
           f->dst_pitch_elements == f->cols && f->src_pitch_elements == f->cols &&
           !f->left_elements && !f->right_elements &&
           (dst->stream.at <= src->stream.at ||
            dst->stream.at >= src->stream.at + f->rows * f->cols * dtype_bytes(src->dtype));
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.routine;
    const Operand *dst = &work->operands[DST], *src = &work->operands[SRC];
    const Compute *compute = executor->compute;
    int64_t size = dtype_bytes(dst->dtype), rows = f->rows, cols = f->cols;
    if (is_one_row(work)) cols *= rows, rows = 1;
    if (f->routine == CV_ROUTINE_DEQUANTISE) prepare_scales(work, executor, cols);
    uint64_t padding =
        f->left_elements + f->right_elements ? repeated_element(dst->dtype, work->scalar_bits) : 0;
    for (int64_t row = 0; row < rows; row++) {
        uint8_t *to = dst->stream.at + (row * f->dst_pitch_elements + f->left_elements) * size;
        const uint8_t *from =
            src->stream.at + row * f->src_pitch_elements * dtype_bytes(src->dtype);
        if (f->routine == CV_ROUTINE_COPY)
            move_bytes(compute, to, from, cols * size);
        else if (f->routine == CV_ROUTINE_SPREAD)
            compute->arrays.fill(to, cols * size,
                                 repeated_element(src->dtype, element_get(from, src->dtype, 0)));
        else
            compute_row(work, executor, to, from, cols);
        if (f->left_elements)
            compute->arrays.fill(to - f->left_elements * size, f->left_elements * size, padding);
        if (f->right_elements)
            compute->arrays.fill(to + cols * size, f->right_elements * size, padding);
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
