/* The vector instructions on UB. As in the language, the mask is a register that the kernel sets,
 * so most calls are told to leave it alone. Those that can only take it as an argument get it from
 * a copy, which the kernel then keeps. */
#include "emit/writer.h"

const char *round_name(cv_round round) {
    static const char *const names[] = {
        [CV_ROUND_EVEN] = "CAST_RINT",    [CV_ROUND_AWAY] = "CAST_ROUND",
        [CV_ROUND_FLOOR] = "CAST_FLOOR",  [CV_ROUND_CEIL] = "CAST_CEIL",
        [CV_ROUND_TRUNC] = "CAST_TRUNC",  [CV_ROUND_ODD] = "CAST_ODD",
        [CV_ROUND_HYBRID] = "CAST_HYBRID"};
    return names[round];
}

const char *relation_name(cv_relation relation) {
    static const char *const names[] = {[CV_LT] = "LT", [CV_LE] = "LE", [CV_GT] = "GT",
                                        [CV_GE] = "GE", [CV_EQ] = "EQ", [CV_NE] = "NE"};
    return names[relation];
}

const char *reduction_name(cv_reduce_op op) {
    static const char *const names[] = {
        [CV_REDUCE_SUM] = "SUM", [CV_REDUCE_MAX] = "MAX", [CV_REDUCE_MIN] = "MIN"};
    return names[op];
}

/* ---- The mask ---- */

static bool takes_mask(const Writer *w, const Issue *issue) {
    IssueKind kind = issue->kind;
    return (kind == ISSUE_SELECT || kind == ISSUE_COMPARE || kind == ISSUE_GATHER ||
            kind == ISSUE_SCATTER) &&
           !choice_of(w, issue, "counted") && !choice_of(w, issue, "first_of_src1");
}

bool needs_mask_as_argument(const Writer *w, const Statement *list) {
    for (; list; list = list->next)
        if ((list->kind == DO_ISSUE && takes_mask(w, list->issue)) ||
            needs_mask_as_argument(w, list->body))
            return true;
    return false;
}

static const char *kept_mask(Writer *w) {
    const char **name = declared(w, w->routine, "mask");
    if (*name) return *name;
    *name = new_name(w, w->routine, "mask", true);
    add_line(w, &w->routine->head, 1, FORMAT(w, "%s %s;", use_helper(w, HELPER_VectorMask), *name));
    return *name;
}

static const char *word_text(Writer *w, Reg reg) {
    const Register *word = register_of(w->program, reg);
    return word->fixed ? FORMAT(w, "%#llx", (unsigned long long)word->value.whole)
                       : text_of(w, reg);
}

/* As half, a mask has all its 128 bits. */
void write_mask(Writer *w, const Statement *statement) {
    if (statement->kind == DO_MASK) {
        write_line(w, "%s(%s, %s);",
                   w->tracks_mask ? FORMAT(w, "%s.Set", kept_mask(w)) : "SetVectorMask<half>",
                   word_text(w, statement->r[0]), word_text(w, statement->r[1]));
        return;
    }
    Value lanes = value_of(w, statement->r[0]);
    if (is_constant(&lanes, EVERY_LANE))
        write_line(w, "%s();", w->tracks_mask ? FORMAT(w, "%s.Reset", kept_mask(w)) : "ResetMask");
    else if (w->tracks_mask || lanes.count || !lanes.constant)
        write_line(w, "%s.SetLanes(%s);", kept_mask(w), text_of(w, statement->r[0]));
    else
        write_line(w, "SetVectorMask<half>(%s);", text_of(w, statement->r[0]));
}

/* ---- The parts of a call ---- */

struct VectorCall {
    Writer *w;
    const Issue *issue;
    const Place *dst, *src0, *src1;
    bool counted;
};

static const char *operand(const VectorCall *v, const Place *place) {
    return tensor_text(v->w, *place, place->dtype);
}

/* In two steps, since the order of their first use is that of their declarations. */
static const char *dst_and_src(const VectorCall *v) {
    const char *dst = operand(v, v->dst);
    return listed(v->w, dst, operand(v, v->src0));
}

/* Braces refuse to narrow a variable. */
static const char *small_field(Writer *w, Reg reg, const char *what, int bits) {
    Value value = value_of(w, reg);
    if (value.count) return FORMAT(w, "uint%d_t(%s)", bits, text_of(w, reg));
    if (value.constant < 0 || value.constant >> bits)
        fail(w->program, CODE_FIELD_RANGE, "%s is %lld, outside 0 to %d", what,
             (long long)value.constant, (1 << bits) - 1);
    return text_of(w, reg);
}

static const char *repeats(const VectorCall *v) {
    Reg reg = field_of(v->issue, "extent");
    small_field(v->w, reg, "repeat", 8);
    return text_of(v->w, reg);
}

/* A scalar in place of the last of `count` operands is given dense strides. */
static const char *strides(const VectorCall *v, const Place *const *places, int count) {
    const char *list = NULL;
    for (int i = 0; i < 2 * count; i++) {
        const Place *place = places[i % count];
        const char *text = i < count ? "1" : FORMAT(v->w, "%d", REPEAT_BLOCKS);
        if (place && place->block_stride)
            text = small_field(v->w, i < count ? place->block_stride : place->repeat_stride,
                               "a stride", i < count && count == 2 ? 16 : 8);
        list = listed(v->w, list, text);
    }
    return FORMAT(v->w, "{%s}", list);
}

static const char *usual_strides(const VectorCall *v, int operands) {
    return strides(v, (const Place *const[]){v->dst, v->src0, v->src1}, operands);
}

/* For a call that can leave the mask alone. */
static void write_masked(const VectorCall *v, const char *name, const char *types,
                         const char *operands, const char *strides_text) {
    Writer *w = v->w;
    if (v->counted)
        write_line(w, "%s(%s, %s);", name, operands, text_of(w, field_of(v->issue, "extent")));
    else
        write_line(w, "%s<%s, false>(%s, MASK_PLACEHOLDER, %s, %s);", name, types, operands,
                   repeats(v), strides_text);
}

/* For one that cannot. */
static void write_with_mask(const VectorCall *v, const char *name, const char *operands,
                            cv_dtype lanes, const char *strides_text) {
    Writer *w = v->w;
    if (v->counted) {
        write_masked(v, name, "", operands, "");
        return;
    }
    write_line(w, "%s(%s, %s.For<%s>(), %s, %s);", name, operands, kept_mask(w), type_name(lanes),
               repeats(v), strides_text);
    write_line(w, "%s.Restore();", kept_mask(w));
}

/* Around a call that has no form with a count. */
static const char *begin_counting(const VectorCall *v, cv_dtype dtype) {
    if (!v->counted) return repeats(v);
    write_line(v->w, "SetMaskCount();");
    write_line(v->w, "SetVectorMask<%s, MaskMode::COUNTER>(%s);", type_name(dtype),
               text_of(v->w, field_of(v->issue, "extent")));
    return "1";
}

static void end_counting(const VectorCall *v) {
    if (!v->counted) return;
    write_line(v->w, "SetMaskNorm();");
    if (!v->w->tracks_mask) write_line(v->w, "ResetMask();");
}

static const char *second_source(const VectorCall *v) {
    return v->src1 ? operand(v, v->src1)
                   : scalar_text(v->w, field_of(v->issue, "scalar"), v->src0->dtype);
}

/* ---- The families ---- */

static void write_duplicate(const VectorCall *v) {
    Writer *w = v->w;
    const char *value = scalar_text(w, field_of(v->issue, "scalar"), v->dst->dtype);
    write_masked(v, "Duplicate", type_name(v->dst->dtype), listed(w, operand(v, v->dst), value),
                 listed(w, small_field(w, v->dst->block_stride, "a stride", 16),
                        small_field(w, v->dst->repeat_stride, "a stride", 8)));
}

const char *operation_name(cv_vector_op op, bool with_scalar) {
    static const char *const names[VECTOR_OP_COUNT][2] = {
        [CV_ADD] = {"Add", "Adds"},
        [CV_SUB] = {"Sub"},
        [CV_MUL] = {"Mul", "Muls"},
        [CV_DIV] = {"Div"},
        [CV_MAX] = {"Max", "Maxs"},
        [CV_MIN] = {"Min", "Mins"},
        [CV_AND] = {"And"},
        [CV_OR] = {"Or"},
        [CV_MUL_ADD_DST] = {"MulAddDst", "Axpy"},
        [CV_LEAKY_RELU] = {"Prelu", "LeakyRelu"},
        [CV_SHIFT_LEFT] = {NULL, "ShiftLeft"},
        [CV_SHIFT_RIGHT] = {NULL, "ShiftRight"},
        [CV_EXP] = {"Exp"},
        [CV_LN] = {"Ln"},
        [CV_SQRT] = {"Sqrt"},
        [CV_RSQRT] = {"Rsqrt"},
        [CV_RECIPROCAL] = {"Reciprocal"},
        [CV_ABS] = {"Abs"},
        [CV_RELU] = {"Relu"},
        [CV_NOT] = {"Not"},
        [CV_MOVE] = {"Move", "Duplicate"},
        [CV_XOR] = {"Xor"},
        [CV_EXP_SUB] = {"ExpSub"},
        [CV_NEG] = {"Neg"},
        [CV_LOG2] = {"Log2"},
        [CV_LOG10] = {"Log10"},
    };
    return names[op][with_scalar];
}

void write_lanewise(const VectorCall *v) {
    Writer *w = v->w;
    cv_vector_op op = (cv_vector_op)choice_of(w, v->issue, "op");
    bool with_scalar = choice_of(w, v->issue, "use_scalar");
    if (op == CV_MOVE) {
        write_duplicate(v);
        return;
    }
    const char *types = type_name(v->dst->dtype);
    if (op == CV_MUL_ADD_DST) types = listed(w, types, type_name(v->src0->dtype));
    const char *operands = dst_and_src(v);
    if (v->src1 || with_scalar) operands = listed(w, operands, second_source(v));
    write_masked(v, operation_name(op, with_scalar), types, operands,
                 usual_strides(v, v->src1 ? 3 : 2));
}

/* The manual has no other mode for a cast that cannot round. */
static bool cast_is_exact(cv_dtype to, cv_dtype from) {
    if (dtype_is_integer(to)) return dtype_is_integer(from);
    return dtype_bits(to) > dtype_bits(from) || (from == CV_INT32 && to == CV_HALF);
}

void write_vector_cast(const VectorCall *v) {
    Writer *w = v->w;
    cv_dtype to = v->dst->dtype;
    cv_dtype from = v->src0->dtype;
    cv_round round = (cv_round)choice_of(w, v->issue, "round");
    if (field_of(v->issue, "scale")) write_line(w, "SetDeqScale(half(1.0f));");
    const char *dst = operand(v, v->dst);
    write_masked(v, "Cast", listed(w, type_name(to), type_name(from)),
                 FORMAT(w, "%s, %s, RoundMode::%s", dst, operand(v, v->src0),
                        cast_is_exact(to, from) ? "CAST_NONE" : round_name(round)),
                 usual_strides(v, 2));
}

void write_vector_reduction(const VectorCall *v) {
    static const char *const names[] = {[CV_PER_REPEAT] = "ReduceRepeat",
                                        [CV_PER_BLOCK] = "ReduceDataBlock",
                                        [CV_PER_PAIR] = "ReducePairElem"};
    Writer *w = v->w;
    cv_reduce_op op = (cv_reduce_op)choice_of(w, v->issue, "op");
    int64_t scope = choice_of(w, v->issue, "scope");
    const char *operands = dst_and_src(v);
    const char *all_strides = FORMAT(w, "1, 1, %d", REPEAT_BLOCKS);
    if (!v->counted)
        all_strides = FORMAT(w, "%s, %s, %s", text_of(w, v->dst->repeat_stride),
                             text_of(w, v->src0->block_stride), text_of(w, v->src0->repeat_stride));
    const char *times = begin_counting(v, v->src0->dtype);
    write_line(w, "%s<ReduceType::%s, %s, %s, false>(%s, MASK_PLACEHOLDER, %s, %s%s);",
               names[scope], reduction_name(op), type_name(v->dst->dtype),
               type_name(v->src0->dtype), operands, times, all_strides,
               scope == CV_PER_REPEAT && op != CV_REDUCE_SUM ? ", ReduceOrder::ORDER_ONLY_VALUE"
                                                             : "");
    end_counting(v);
}

void write_compare(const VectorCall *v) {
    Writer *w = v->w;
    const char *operands = tensor_text(w, *v->dst, CV_UINT8);
    operands = listed(w, operands, operand(v, v->src0));
    operands = FORMAT(w, "%s, %s, CMPMODE::%s", operands, second_source(v),
                      relation_name((cv_relation)choice_of(w, v->issue, "relation")));
    write_with_mask(v, v->src1 ? "Compare" : "Compares", operands, v->src0->dtype,
                    usual_strides(v, v->src1 ? 3 : 2));
}

void write_select(const VectorCall *v) {
    Writer *w = v->w;
    const char *operands = operand(v, v->dst);
    operands = listed(w, operands, tensor_text(w, *operand_of(v->issue, "bits"), CV_UINT8));
    operands = listed(w, operands, operand(v, v->src0));
    if (choice_of(w, v->issue, "first_of_src1")) {
        write_line(w, "SetCmpMask(%s);", operand(v, v->src1));
        const char *times = begin_counting(v, v->dst->dtype);
        write_line(w, "Select(%s, %s, %s);", operands, times, usual_strides(v, 3));
        end_counting(v);
        return;
    }
    write_with_mask(v, "Select",
                    FORMAT(w, "%s, %s, SELMODE::VSEL_TENSOR_%s_MODE", operands, second_source(v),
                           v->src1 ? "TENSOR" : "SCALAR"),
                    v->dst->dtype, usual_strides(v, 3));
}

static void write_indexed(const VectorCall *v, const char *name, const Place *strided) {
    Writer *w = v->w;
    Value block_stride = value_of(w, strided->block_stride);
    if (!v->counted && !is_constant(&block_stride, 1))
        fail(w->program, CODE_UNSUPPORTED, "in Ascend C, %s takes only a block stride of 1",
             v->issue->family->name);
    const char *operands = dst_and_src(v);
    operands = listed(w, operands, tensor_text(w, *operand_of(v->issue, "offsets"), CV_UINT32));
    write_with_mask(v, name, listed(w, operands, text_of(w, field_of(v->issue, "base_bytes"))),
                    strided->dtype, text_of(w, strided->repeat_stride));
}

void write_gather(const VectorCall *v) { write_indexed(v, "Gather", v->dst); }

void write_scatter(const VectorCall *v) {
    if (!v->w->architecture->has_registers)
        fail(v->w->program, CODE_UNSUPPORTED, "Ascend C has no Scatter on %s",
             v->w->program->platform.chip->name);
    write_indexed(v, "Scatter", v->src0);
}

/* It has no mask, and nor has Sort32. */
void write_brcb(const VectorCall *v) {
    const char *operands = dst_and_src(v);
    const char *times = text_of(v->w, field_of(v->issue, "repeats"));
    write_line(v->w, "Brcb(%s, %s, %s);", operands, times, usual_strides(v, 1));
}

void write_sort32(const VectorCall *v) {
    const char *operands = dst_and_src(v);
    const char *times = text_of(v->w, field_of(v->issue, "repeats"));
    write_line(v->w, "Sort32(%s, %s, %s);", operands,
               tensor_text(v->w, *operand_of(v->issue, "indices"), CV_UINT32), times);
}

void write_vector(Writer *w, const Issue *issue, VectorWriter *write) {
    const Place *src = operand_of(issue, "src");
    VectorCall v = {w,
                    issue,
                    operand_of(issue, "dst"),
                    src ? src : operand_of(issue, "src0"),
                    operand_of(issue, "src1"),
                    choice_of(w, issue, "counted")};
    write(&v);
    /* A count leaves the mask reset, except after a comparison. */
    if (v.counted && w->tracks_mask)
        write_line(w, "%s.%s();", kept_mask(w), issue->kind == ISSUE_COMPARE ? "Restore" : "Reset");
}
