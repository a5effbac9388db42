/* The vector calls of Ascend C that are not one instruction with the call's own fields. */
#include "runtime/calls.h"

#include "base/math.h"

void vector_then_relu(Core *core, cv_site site, const cv_vector_fields *f) {
    ISSUE_FIELDS(core, site, vector, *f);
    core_barrier(core, site, CV_PIPE_V);
    cv_vector_fields relu = {.dst = f->dst, .src0 = f->dst, .op = CV_RELU, .extent = f->extent};
    ISSUE_FIELDS(core, site, vector, relu);
}

uint64_t gather_mask(Core *core, cv_site site, cv_compress_fields *f, int pattern) {
    f->pattern = pattern > CV_EVERY_LANE ? CV_BY_BITS : (cv_pattern)pattern;
    if (pattern != CV_BY_BITS) f->bits_stride_blocks = 0;
    if (!f->counted) f->lanes = 0;
    ISSUE_FIELDS(core, site, compress, *f);
    bool has_lanes = f->repeats && (f->lanes || !f->counted);
    return has_lanes ? core_vector_result(core, site, CV_RESULT_KEPT) : 0;
}

void merge_runs(Core *core, cv_site site, cv_merge_fields *f, int64_t valid_bits) {
    enum { TWO_RUNS = 3, THREE_RUNS = 7, FOUR_RUNS = 15 };
    if (valid_bits != TWO_RUNS && valid_bits != THREE_RUNS && valid_bits != FOUR_RUNS)
        call_refuse(core, site, CODE_INVALID_ARGUMENT, "MrgSort: validBit is 3, 7 or 15, not %d",
                    (int)valid_bits);
    if (valid_bits != FOUR_RUNS) f->src3 = (cv_ref){0}, f->length3 = 0;
    if (valid_bits == TWO_RUNS) f->src2 = (cv_ref){0}, f->length2 = 0;
    ISSUE_FIELDS(core, site, merge, *f);
}

/* ---- High-level calls ---- */

static int64_t elements_in_block(const cv_ref *ref) {
    return dtype_is_valid(ref->dtype) ? block_elements(dtype_bits(ref->dtype)) : 1;
}

void pad_rows(Core *core, cv_site site, cv_routine_fields *f) {
    f->dst_pitch_elements = round_up(f->src_pitch_elements, elements_in_block(&f->dst));
    ISSUE_FIELDS(core, site, routine, *f);
}

/* A single row is folded into rows of `cols`, if those are whole blocks. */
void dequantise(Core *core, cv_site site, cv_routine_fields *f, bool may_fold_row) {
    if (may_fold_row && f->rows == 1 && f->cols && f->cols % elements_in_block(&f->dst) == 0 &&
        f->src_pitch_elements % f->cols == 0) {
        f->rows = f->src_pitch_elements / f->cols;
        f->src_pitch_elements = f->cols;
    }
    pad_rows(core, site, f);
}

void broadcast(Core *core, cv_site site, const cv_broadcast_fields_ *f) {
    const uint32_t *to = f->dst_shape, *from = f->src_shape;
    int64_t cols = to[f->rank - 1], src_cols = from[f->rank - 1];
    bool is_one_element = from[0] == 1 && src_cols == 1;
    for (int i = 0; i < f->rank && !is_one_element; i++)
        if (from[i] != to[i] && (i != f->axis || from[i] != 1))
            call_refuse(core, site, CODE_INVALID_ARGUMENT,
                        "%s along axis %d cannot take dimension %d from %u to %u", f->name, f->axis,
                        i, from[i], to[i]);
    cv_routine_fields rows = {
        .dst = f->dst,
        .src = f->src,
        .routine = src_cols == cols ? CV_ROUTINE_COPY : CV_ROUTINE_SPREAD,
        .rows = f->rank == 2 ? to[0] : 1,
        .cols = cols,
        .dst_pitch_elements = cols,
        .src_pitch_elements = from[0] == 1 ? 0 : src_cols,
    };
    ISSUE_FIELDS(core, site, routine, rows);
}
