/* The vector operations. Operands never broadcast by shape: each infers its own strides from its
 * span, and one of them gives the repeats. No tail mask is added. */
#include "easyasc/lowering.h"

/* Every signature here has these three straight after its operands. */
#define EXTENT OPT(INT, repeat), OPT(INT, count), OPT(INT, count_per_rep)
#define STRIDES(name) OPT(INT, name##_blk_stride), OPT(INT, name##_rep_stride)

typedef struct {
    Program *program;
    Issue *issue;
    const Given *extent;  /* repeat, count, count_per_rep */
    const Given *strides; /* the next pair */
} Vector;

static Vector begin(Call *call, IssueKind kind, int operands) {
    Program *program = call->program;
    const Given *extent = &call->given[operands];
    if (extent[1].present && extent[2].present)
        fail(program, CODE_INVALID_ARGUMENT, "give count or count_per_rep, not both");
    return (Vector){program, new_issue(program, kind, CV_PIPE_V), extent, extent + 3};
}

static void add_dense(Vector *vector, const char *field, const Given *operand) {
    need_position(vector->program, operand, CV_UB);
    set_place(vector->program, vector->issue, field, view_place(vector->program, operand->view));
}

static void add_with_strides(Vector *vector, const char *field, const Given *operand, int64_t block,
                             int64_t repeat) {
    add_dense(vector, field, operand);
    const Given *given = vector->strides;
    vector->strides += 2;
    if (vector->extent[1].present) return; /* a count takes consecutive elements */
    Place *place = &vector->issue->places[vector->issue->place_count - 1].place;
    place->block_stride = given_or(&given[0], number(vector->program, block));
    place->repeat_stride = given_or(&given[1], number(vector->program, repeat));
}

static void expect_dense(const Vector *vector, const View *view) {
    Program *program = vector->program;
    bool inferred = !vector->extent[0].present && !vector->extent[1].present &&
                    !vector->strides[0].present && !vector->strides[1].present;
    if (!inferred || !register_of(program, view->span[1])->literal ||
        register_of(program, view->span[1])->value.whole >= view->shape[1])
        return;
    warn_unless(
        program, ON_VECTOR, calculate_with(program, SCALAR_LE, view->span[0], 1),
        program_format(program,
                       "the window on %s is narrower than its rows, but is taken as consecutive "
                       "elements; give repeat, count_per_rep and the repeat strides",
                       view_name(program, view)));
}

/* A span of exactly one repeat, or one block, takes a row each repeat. Any other is taken as dense,
 * whatever its pitch, and so is one that the source gave as a Var. */
static void add_inferred(Vector *vector, const char *field, const Given *operand) {
    const View *view = operand->view;
    int64_t c0 = c0_of(view->dtype);
    bool one_block = is_literal(vector->program, view->span[1], c0);
    if (one_block || is_literal(vector->program, view->span[1], REPEAT_BLOCKS * c0)) {
        add_with_strides(vector, field, operand, !one_block,
                         is_literal(vector->program, view->span[0], 1) ? 0 : view->shape[1] / c0);
    } else {
        expect_dense(vector, view);
        add_with_strides(vector, field, operand, 1, REPEAT_BLOCKS);
    }
}

static void add_scalar(Vector *vector, const Given *value) {
    set_number(vector->program, vector->issue, "use_scalar", true);
    set_field(vector->program, vector->issue, "scalar", value->reg);
}

static void append_lanes(Program *program, Reg lanes) {
    append(program, DO_LANES, ON_VECTOR)->r[0] = lanes;
}

static Reg repeats_over(Program *program, const View *view, int64_t lanes) {
    return calculate_with(program, SCALAR_CEIL_DIV, view_elements(program, view), lanes);
}

static void finish_by(Vector *vector, const View *view, cv_dtype widest) {
    Program *program = vector->program;
    const Given *extent = vector->extent;
    Reg repeats =
        given_or(&extent[0], repeats_over(program, view, REPEAT_BYTES / dtype_bytes(widest)));
    set_field(program, vector->issue, "extent", given_or(&extent[1], repeats));
    set_number(program, vector->issue, "counted", extent[1].present);
    if (extent[2].present) {
        int64_t lanes = REPEAT_BYTES / dtype_bytes(widest);
        Reg fits = calculate(program, SCALAR_AND, calculate(program, SCALAR_LE, 0, extent[2].reg),
                             calculate_with(program, SCALAR_LE, extent[2].reg, lanes));
        require_at_run(program, ON_VECTOR, fits,
                       program_format(program,
                                      "count_per_rep is outside 0 to the %lld lanes of a repeat",
                                      (long long)lanes));
        append_lanes(program, extent[2].reg);
    }
    append_issue(program, vector->issue, SIDE_VECTOR);
    if (extent[2].present) append_lanes(program, number(program, EVERY_LANE));
}

static void finish(Vector *vector, const View *view) { finish_by(vector, view, view->dtype); }

/* The operands are dst, and then tensors or a last scalar. */
static void lower_lanewise(Call *call) {
    static const char *const fields[] = {"dst", "src0", "src1"};
    int operands = 1 + vector_op_sources((cv_vector_op)call->variant);
    Vector vector = begin(call, ISSUE_LANEWISE, operands);
    set_number(call->program, vector.issue, "op", call->variant);
    add_inferred(&vector, fields[0], &call->given[0]);
    for (int i = 1; i < operands && i < 3; i++) {
        if (call->given[i].view)
            add_inferred(&vector, fields[i], &call->given[i]);
        else
            add_scalar(&vector, &call->given[i]);
    }
    finish(&vector, call->given[0].view);
}

/* vand and vor take any type. The chip's have 16-bit lanes, which the mask then counts. */
static void lower_bitwise(Call *call) {
    Given *g = call->given;
    cv_dtype dtype = g[0].view->dtype;
    int64_t halves = dtype_bytes(dtype) / 2;
    if (halves && g[1].view->dtype == dtype && g[2].view->dtype == dtype) {
        for (int i = 0; i < 3; i++) {
            View *view = program_alloc(call->program, sizeof *view);
            *view = view_as(call->program, *g[i].view, CV_UINT16);
            g[i].view = view;
        }
        for (int i = 4; i < 6; i++) /* count and count_per_rep */
            g[i].reg = calculate_with(call->program, SCALAR_MUL, g[i].reg, halves);
    }
    lower_lanewise(call);
}

cv_round take_round(Program *program, const Given *given) {
    static const char *const modes[] = {[CV_ROUND_EVEN] = "TO_EVEN",
                                        [CV_ROUND_AWAY] = "AWAY_FROM_ZERO",
                                        [CV_ROUND_FLOOR] = "FLOOR",
                                        [CV_ROUND_CEIL] = "CEIL",
                                        [CV_ROUND_TRUNC] = "TRUNC"};
    if (strcmp(given->text, "NONE") == 0) return CV_ROUND_EVEN;
    return (cv_round)take_choice(program, given, modes, COUNT_OF(modes));
}

cv_relation take_relation(Program *program, const Given *given) {
    static const char *const relations[] = {[CV_LT] = "LT", [CV_LE] = "LE", [CV_GT] = "GT",
                                            [CV_GE] = "GE", [CV_EQ] = "EQ", [CV_NE] = "NE"};
    return (cv_relation)take_choice(program, given, relations, COUNT_OF(relations));
}

static void lower_cast(Call *call) {
    const Given *g = call->given;
    cv_dtype widest = g[dtype_bits(g[1].view->dtype) > dtype_bits(g[0].view->dtype)].view->dtype;
    Vector vector = begin(call, ISSUE_CAST, 3);
    for (int i = 0; i < 2; i++)
        add_with_strides(
            &vector, i ? "src" : "dst", &g[i], 1,
            max64(1, REPEAT_BLOCKS * dtype_bits(g[i].view->dtype) / dtype_bits(widest)));
    set_number(call->program, vector.issue, "round", take_round(call->program, &g[2]));
    set_number(call->program, vector.issue, "scale",
               g[1].view->dtype == CV_INT32 && g[0].view->dtype == CV_HALF);
    finish_by(&vector, g[0].view, widest);
}

static void lower_reduce(Call *call) {
    Vector vector = begin(call, ISSUE_REDUCE, 2);
    set_number(call->program, vector.issue, "op", call->variant);
    set_number(call->program, vector.issue, "scope", call->subvariant);
    add_with_strides(&vector, "dst", &call->given[0], 1, 1);
    add_inferred(&vector, "src", &call->given[1]);
    finish(&vector, call->given[1].view);
}

static void lower_brcb(Call *call) {
    const Given *g = call->given;
    Vector vector = begin(call, ISSUE_BRCB, 2);
    if (!vector.strides[0].present &&
        is_literal(call->program, g[0].view->span[1], c0_of(g[0].view->dtype)))
        warn_unless(
            call->program, ON_VECTOR, number(call->program, 0),
            "brcb infers a block stride of 0 for a dst one block wide, so its eight blocks land "
            "on one; give dst_blk_stride=1 and dst_rep_stride=8");
    add_inferred(&vector, "dst", &g[0]);
    add_dense(&vector, "src", &g[1]);
    set_field(call->program, vector.issue, "repeats",
              given_or(&g[2], repeats_over(call->program, g[1].view, REPEAT_BLOCKS)));
    append_issue(call->program, vector.issue, SIDE_VECTOR);
}

static void lower_compare(Call *call) {
    const Given *g = call->given;
    Vector vector = begin(call, ISSUE_COMPARE, 4);
    set_number(call->program, vector.issue, "relation", take_relation(call->program, &g[3]));
    add_dense(&vector, "dst", &g[0]);
    add_inferred(&vector, "src0", &g[1]);
    if (g[2].view)
        add_inferred(&vector, "src1", &g[2]);
    else
        add_scalar(&vector, &g[2]);
    finish(&vector, g[1].view);
}

static void lower_select(Call *call) {
    static const char *const modes[] = {"TENSOR_TENSOR", "TENSOR_SCALAR"};
    const Given *g = call->given;
    Vector vector = begin(call, ISSUE_SELECT, 5);
    bool first_only = g[4].present && take_choice(call->program, &g[4], modes, COUNT_OF(modes));
    add_inferred(&vector, "dst", &g[0]);
    add_dense(&vector, "bits", &g[1]);
    add_inferred(&vector, "src0", &g[2]);
    if (!g[3].view) {
        add_scalar(&vector, &g[3]);
    } else if (first_only) {
        add_dense(&vector, "src1", &g[3]);
        set_number(call->program, vector.issue, "first_of_src1", true);
    } else {
        add_inferred(&vector, "src1", &g[3]);
    }
    finish(&vector, g[0].view);
}

/* The strided operand is dst for a gather, and src for a scatter. */
static void lower_indexed(Call *call) {
    const Given *g = call->given;
    int strided = call->variant;
    Vector vector = begin(call, strided ? ISSUE_SCATTER : ISSUE_GATHER, 4);
    add_with_strides(&vector, strided ? "src" : "dst", &g[strided], 1, REPEAT_BLOCKS);
    add_dense(&vector, strided ? "dst" : "src", &g[!strided]);
    add_dense(&vector, "offsets", &g[2]);
    set_field(call->program, vector.issue, "base_bytes", g[3].reg);
    finish(&vector, g[strided].view);
}

static void lower_sort32(Call *call) {
    const Given *g = call->given;
    Vector vector = begin(call, ISSUE_SORT32, 3);
    add_dense(&vector, "dst", &g[0]);
    add_dense(&vector, "src", &g[1]);
    add_dense(&vector, "indices", &g[2]);
    set_field(call->program, vector.issue, "repeats",
              given_or(&g[3], repeats_over(call->program, g[1].view, 32)));
    append_issue(call->program, vector.issue, SIDE_VECTOR);
}

static const char *const merge_sources[] = {"src0", "src1", "src2", "src3"};
static const char *const merge_lengths[] = {"length0", "length1", "length2", "length3"};

/* Arguments: dst, src, length_per_seq, repeat. A pair of a value and its index takes 8 bytes. */
static void lower_merge4(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    Vector vector = begin(call, ISSUE_MERGE, 4);
    add_dense(&vector, "dst", &g[0]);
    for (int i = 0; i < 4; i++) {
        add_dense(&vector, merge_sources[i], &g[1]);
        Place *place = &vector.issue->places[1 + i].place;
        place->offset_bytes = calculate(program, SCALAR_ADD, place->offset_bytes,
                                        calculate_with(program, SCALAR_MUL, g[2].reg, 8L * i));
        set_field(program, vector.issue, merge_lengths[i], g[2].reg);
    }
    set_field(program, vector.issue, "repeats", g[3].reg);
    append_issue(program, vector.issue, SIDE_VECTOR);
}

static void lower_merge2(Call *call) {
    Vector vector = begin(call, ISSUE_MERGE, 5);
    add_dense(&vector, "dst", &call->given[0]);
    for (int i = 0; i < 2; i++) {
        add_dense(&vector, merge_sources[i], &call->given[1 + i]);
        set_field(call->program, vector.issue, merge_lengths[i], call->given[3 + i].reg);
    }
    set_number(call->program, vector.issue, "repeats", 1);
    append_issue(call->program, vector.issue, SIDE_VECTOR);
}

static void lower_mask(Call *call) {
    Statement *statement = append(call->program, DO_MASK, ON_VECTOR);
    statement->r[0] = call->given[0].reg;
    statement->r[1] = call->given[1].reg;
}

static void lower_reset_mask(Call *call) {
    append_lanes(call->program, number(call->program, EVERY_LANE));
}

#define BINARY                                                                                     \
    ARG(TENSOR, dst), ARG(TENSOR, src1), ARG(TENSOR, src2), EXTENT, STRIDES(dst), STRIDES(src1),   \
        STRIDES(src2)
#define UNARY ARG(TENSOR, dst), ARG(TENSOR, src), EXTENT, STRIDES(dst), STRIDES(src)
#define WITH_SCALAR                                                                                \
    ARG(TENSOR, dst), ARG(TENSOR, src), ARG(NUMBER, val), EXTENT, STRIDES(dst), STRIDES(src)

const Operation vector_operations[] = {
    {"add", lower_lanewise, TAKES(BINARY), CV_ADD},
    {"sub", lower_lanewise, TAKES(BINARY), CV_SUB},
    {"mul", lower_lanewise, TAKES(BINARY), CV_MUL},
    {"div", lower_lanewise, TAKES(BINARY), CV_DIV},
    {"vmax", lower_lanewise, TAKES(BINARY), CV_MAX},
    {"vmin", lower_lanewise, TAKES(BINARY), CV_MIN},
    {"vand", lower_bitwise, TAKES(BINARY), CV_AND},
    {"vor", lower_bitwise, TAKES(BINARY), CV_OR},
    {"muladddst", lower_lanewise, TAKES(BINARY), CV_MUL_ADD_DST},
    {"exp", lower_lanewise, TAKES(UNARY), CV_EXP},
    {"ln", lower_lanewise, TAKES(UNARY), CV_LN},
    {"abs", lower_lanewise, TAKES(UNARY), CV_ABS},
    {"rec", lower_lanewise, TAKES(UNARY), CV_RECIPROCAL},
    {"sqrt", lower_lanewise, TAKES(UNARY), CV_SQRT},
    {"rsqrt", lower_lanewise, TAKES(UNARY), CV_RSQRT},
    {"relu", lower_lanewise, TAKES(UNARY), CV_RELU},
    {"vnot", lower_lanewise, TAKES(UNARY), CV_NOT},
    {"adds", lower_lanewise, TAKES(WITH_SCALAR), CV_ADD},
    {"muls", lower_lanewise, TAKES(WITH_SCALAR), CV_MUL},
    {"vmaxs", lower_lanewise, TAKES(WITH_SCALAR), CV_MAX},
    {"vmins", lower_lanewise, TAKES(WITH_SCALAR), CV_MIN},
    {"lrelu", lower_lanewise, TAKES(WITH_SCALAR), CV_LEAKY_RELU},
    {"axpy", lower_lanewise, TAKES(WITH_SCALAR), CV_MUL_ADD_DST},
    {"shiftls", lower_lanewise, TAKES(WITH_SCALAR), CV_SHIFT_LEFT},
    {"shiftrs", lower_lanewise, TAKES(WITH_SCALAR), CV_SHIFT_RIGHT},
    {"dup", lower_lanewise, TAKES(ARG(TENSOR, dst), ARG(NUMBER, value), EXTENT, STRIDES(dst)),
     CV_MOVE},
    {"cast", lower_cast,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), ARG(NAME, round_mode), EXTENT, STRIDES(dst),
           STRIDES(src))},
    {"cadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_REPEAT},
    {"cmax", lower_reduce, TAKES(UNARY), CV_REDUCE_MAX, CV_PER_REPEAT},
    {"cmin", lower_reduce, TAKES(UNARY), CV_REDUCE_MIN, CV_PER_REPEAT},
    {"cgadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_BLOCK},
    {"cgmax", lower_reduce, TAKES(UNARY), CV_REDUCE_MAX, CV_PER_BLOCK},
    {"cgmin", lower_reduce, TAKES(UNARY), CV_REDUCE_MIN, CV_PER_BLOCK},
    {"cpadd", lower_reduce, TAKES(UNARY), CV_REDUCE_SUM, CV_PER_PAIR},
    {"brcb", lower_brcb, TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), EXTENT, STRIDES(dst))},
    {"compare", lower_compare,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src1), ARG(TENSOR, src2), ARG(NAME, mode), EXTENT,
           STRIDES(src1), STRIDES(src2))},
    {"compare_scalar", lower_compare,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src1), ARG(NUMBER, src2), ARG(NAME, mode), EXTENT,
           STRIDES(src1))},
    {"select", lower_select,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, selmask), ARG(TENSOR, src1), ARG(TENSOR_OR_NUMBER, src2),
           OPT(NAME, mode), EXTENT, STRIDES(dst), STRIDES(src1), STRIDES(src2))},
    {"gather", lower_indexed,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), ARG(TENSOR, offset), ARG(INT, start_idx), EXTENT,
           STRIDES(dst)),
     0},
    {"scatter", lower_indexed,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), ARG(TENSOR, offset), ARG(INT, start_idx), EXTENT,
           STRIDES(src)),
     1},
    {"sort32", lower_sort32,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), ARG(TENSOR, idx), OPT(INT, repeat))},
    {"mergesort4", lower_merge4,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src), ARG(INT, length_per_seq), ARG(INT, repeat))},
    {"mergesort_2seq", lower_merge2,
     TAKES(ARG(TENSOR, dst), ARG(TENSOR, src1), ARG(TENSOR, src2), ARG(INT, size1),
           ARG(INT, size2))},
    {"set_mask", lower_mask, TAKES(ARG(INT, mask_high), ARG(INT, mask_low))},
    {"reset_mask", lower_reset_mask, TAKES_NOTHING},
    {0},
};
