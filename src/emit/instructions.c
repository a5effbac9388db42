/* Finds each instruction's writer. Those here make it a call of a helper, with its fields as the
 * arguments, and vectors.c has the others. */
#include "emit/writer.h"

int64_t choice_of(const Writer *w, const Issue *issue, const char *name) {
    return register_of(w->program, field_of(issue, name))->value.whole;
}

/* `fields` names them in order, with a space after each. */
static void write_call(Writer *w, const Issue *issue, Helper helper, const char *choices,
                       const char *fields) {
    const char *arguments = NULL;
    for (const char *at = fields; *at; at += strcspn(at, " ") + 1) {
        const char *name = FORMAT(w, "%.*s", (int)strcspn(at, " "), at);
        const Place *place = operand_of(issue, name);
        const char *text;
        if (place)
            text = tensor_text(w, *place, place->dtype);
        else if (strcmp(name, "value") == 0)
            text = scalar_text(w, field_of(issue, name), operand_of(issue, "dst")->dtype);
        else
            text = text_of(w, field_of(issue, name));
        arguments = listed(w, arguments, text);
    }
    write_line(w, "%s%s(%s);", use_helper(w, helper), choices, arguments);
}

static void need_one_type(Writer *w, const Issue *issue) {
    cv_dtype a = operand_of(issue, "dst")->dtype, b = operand_of(issue, "src")->dtype;
    if (a != b)
        fail(w->program, CODE_INVALID_ARGUMENT, "%s cannot take %s to %s", issue->family->name,
             dtype_name(b), dtype_name(a));
}

static void write_copy(Writer *w, const Issue *issue, Helper helper, const char *fields) {
    need_one_type(w, issue);
    write_call(w, issue, helper, "", fields);
}

static void write_rows(Writer *w, const Issue *issue, Helper helper) {
    write_copy(w, issue, helper, "dst src bursts burst_bytes gm_gap_bytes ub_gap_blocks ");
}

static void write_block_copy(Writer *w, const Issue *issue) {
    write_copy(w, issue, HELPER_CopyBlocks,
               "dst src bursts burst_blocks src_gap_blocks dst_gap_blocks ");
}

static void write_tile_load(Writer *w, const Issue *issue) {
    write_copy(w, issue,
               choice_of(w, issue, "transpose") ? HELPER_LoadTransposedTile : HELPER_LoadTile,
               "dst src rows cols src_pitch_elements dst_column_stride_blocks ");
}

static void write_merge(Writer *w, const Issue *issue) {
    write_call(w, issue, HELPER_MergeRuns, "",
               operand_of(issue, "src2") ? "dst src0 src1 src2 src3 length0 repeats "
                                         : "dst src0 src1 length0 length1 ");
}

static void write_operand_load(Writer *w, const Issue *issue) {
    need_one_type(w, issue);
    const Place *dst = operand_of(issue, "dst");
    bool transposes = choice_of(w, issue, "transpose");
    const char *layout = w->architecture->l0a_is_nz    ? ""
                         : memory_at(w, dst) == CV_L0A ? "<TPosition::A2>"
                                                       : "<TPosition::B2>";
    if (transposes && !w->architecture->has_2d_v2 && dtype_bits(dst->dtype) == 32)
        fail(w->program, CODE_UNSUPPORTED,
             "on %s, .T of a 32-bit tile cannot be written as Ascend C: its 2D loads do not "
             "transpose such a tile of NZ; pass the matrix in transposed",
             w->program->platform.chip->name);
    write_call(w, issue, transposes ? HELPER_LoadTransposedOperand : HELPER_LoadOperand, layout,
               "dst src rows cols tile_rows ");
}

static const char *conversion_name(Writer *w, cv_dtype to, cv_dtype from) {
    if (to != from && (from != CV_FLOAT || !dtype_is_real(to)))
        fail(w->program, CODE_INVALID_ARGUMENT, "fixpipe cannot take %s to %s", dtype_name(from),
             dtype_name(to));
    return to == from ? "NoQuant" : to == CV_HALF ? "F322F16" : "F322BF16";
}

static void write_fixpipe(Writer *w, const Issue *issue) {
    const Place *dst = operand_of(issue, "dst"), *src = operand_of(issue, "src");
    cv_memory memory = memory_at(w, dst);
    const char *config = memory == CV_GM ? "CFG_ROW_MAJOR" : memory == CV_L1 ? "CFG_NZ" : "CFG_UB";
    const char *rest = memory == CV_UB ? "relu split sub_block " : memory == CV_L1 ? "relu " : "";
    write_call(
        w, issue, HELPER_StoreProduct,
        FORMAT(w, "<%s, QuantMode_t::%s>", config, conversion_name(w, dst->dtype, src->dtype)),
        FORMAT(w, "dst src m n src_stride_rows dst_stride %s", rest));
}

/* The API's narrow fields would wrap such a number without a word. */
static void check_constant_fields(Writer *w, const Issue *issue) {
    for (int i = 0; i < issue->value_count; i++) {
        const Field *field = issue->values[i].field;
        const Register *given = register_of(w->program, issue->values[i].reg);
        if (field->kind != FIELD_COUNT || !given->fixed) continue;
        int64_t most = w->architecture->limits[field->bound];
        if (given->value.whole < 0 || given->value.whole > most)
            fail(w->program, CODE_FIELD_RANGE, "%s: %s is %lld, outside 0 to %lld",
                 issue->family->name, field->name, (long long)given->value.whole, (long long)most);
    }
}

static void write_by_kind(Writer *w, const Issue *issue) {
    switch (issue->kind) {
    case ISSUE_LOAD_ROWS: return write_rows(w, issue, HELPER_LoadRows);
    case ISSUE_STORE_ROWS: return write_rows(w, issue, HELPER_StoreRows);
    case ISSUE_COPY_BLOCKS: return write_block_copy(w, issue);
    case ISSUE_LOAD_TILE: return write_tile_load(w, issue);
    case ISSUE_FILL: return write_call(w, issue, HELPER_FillBlocks, "", "dst value units ");
    case ISSUE_LOAD_OPERAND: return write_operand_load(w, issue);
    case ISSUE_MULTIPLY:
        return write_call(w, issue, HELPER_Multiply, "", "dst a b m n k accumulate ");
    case ISSUE_STORE_PRODUCT: return write_fixpipe(w, issue);
    case ISSUE_MERGE: return write_merge(w, issue);
    case ISSUE_LANEWISE: return write_vector(w, issue, write_lanewise);
    case ISSUE_CAST: return write_vector(w, issue, write_vector_cast);
    case ISSUE_REDUCE: return write_vector(w, issue, write_vector_reduction);
    case ISSUE_COMPARE: return write_vector(w, issue, write_compare);
    case ISSUE_SELECT: return write_vector(w, issue, write_select);
    case ISSUE_GATHER: return write_vector(w, issue, write_gather);
    case ISSUE_SCATTER: return write_vector(w, issue, write_scatter);
    case ISSUE_BRCB: return write_vector(w, issue, write_brcb);
    case ISSUE_SORT32: return write_vector(w, issue, write_sort32);
    }
}

void write_issue(Writer *w, const Issue *issue) {
    static const char *const atomics[] = {
        [CV_ATOMIC_ADD] = "Add", [CV_ATOMIC_MAX] = "Max", [CV_ATOMIC_MIN] = "Min"};
    check_constant_fields(w, issue);
    const Place *dst = operand_of(issue, "dst");
    bool is_atomic = issue->atomic && dst->tensor;
    if (is_atomic)
        write_line(w, "SetAtomic%s<%s>();", atomics[issue->atomic], type_name(dst->dtype));
    write_by_kind(w, issue);
    if (is_atomic) write_line(w, "DisableDmaAtomic();");
}
