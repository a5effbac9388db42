/* Element-wise arithmetic: all but its values, which vector_effect.c has. */
#include "isa/vector.h"

#define FIELDS cv_vector_fields
const Field vector_fields[] = {
    OPERAND(dst),
    OPTIONAL_OPERAND(src0),
    OPTIONAL_OPERAND(src1),
    CHOICE(op, VECTOR_OP_COUNT - 1),
    SWITCH(use_scalar),
    NUMBER(scalar),
    EXTENT,
    SWITCH(narrows),
    SWITCH(keep_subnormals),
    SWITCH(rounds),
    END_OF_FIELDS,
};

typedef enum { SCALAR_NO, SCALAR_MAY, SCALAR_MUST } ScalarRule;

#define ROW(constant, name, sources, scalar) {name, SCALAR_##scalar},
static const struct {
    const char *name;
    ScalarRule scalar;
} ops[] = {CV_VECTOR_OPS_(ROW)};

static bool decode_sources(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.vector;
    const Operand *o = decoder->work->operands;
    if (f->use_scalar ? ops[f->op].scalar == SCALAR_NO : ops[f->op].scalar == SCALAR_MUST)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      f->use_scalar ? "it takes no scalar" : "it needs a scalar");
    if (vector_op_sources(f->op) == 2)
        return need_one_of(decoder, &o[SRC0], false) &&
               need_one_of(decoder, &o[SRC1], f->use_scalar);
    if (o[SRC1].buffer) return refuse(decoder, CODE_INVALID_ARGUMENT, "it takes no src1");
    return need_one_of(decoder, &o[SRC0], f->use_scalar);
}

static bool decode_narrowing(Decoder *decoder) {
    cv_vector_op op = decoder->work->fields.vector.op;
    const Operand *o = decoder->work->operands;
    if (!o[SRC1].buffer || (op != CV_MUL && op != CV_ADD_RELU && op != CV_SUB_RELU))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "only mul, add_relu and sub_relu of two tensors can narrow");
    Dtypes sources = op == CV_MUL ? DTYPE(CV_HALF) : HALF_OR_FLOAT | DTYPE(CV_INT16);
    Dtypes results = o[SRC0].dtype == CV_FLOAT ? DTYPE(CV_HALF) : DTYPE(CV_INT8);
    if (op == CV_MUL) results |= DTYPE(CV_UINT8);
    return need_lane_dtype(decoder, &o[SRC0], sources) &&
           need_same_dtype(decoder, &o[SRC0], &o[SRC1]) && need_dtype(decoder, &o[DST], results);
}

static bool decode_dtypes(Decoder *decoder) {
    if (decoder->work->fields.vector.narrows) return decode_narrowing(decoder);
    cv_vector_op op = decoder->work->fields.vector.op;
    const Operand *o = decoder->work->operands;
    const Compute *compute = decoder->state->platform->compute;
    if (op == CV_MOVE) {
        if (!need_lane_dtype(decoder, &o[DST], DTYPES_16_BIT | DTYPES_32_BIT)) return false;
    } else if (!compute->lanewise[o[DST].dtype][op]) {
        Dtypes allowed = 0;
        for (cv_dtype dtype = 1; dtype_is_valid(dtype); dtype++)
            if (compute->lanewise[dtype][op]) allowed |= DTYPE(dtype);
        return allowed ? need_lane_dtype(decoder, &o[DST], allowed)
                       : refuse(decoder, CODE_INVALID_ARGUMENT,
                                "it exists only for the registers of a5");
    }
    bool widens = op == CV_MUL_ADD_DST && o[DST].dtype == CV_FLOAT && o[SRC0].dtype == CV_HALF;
    return (!o[SRC0].buffer || widens || need_same_dtype(decoder, &o[DST], &o[SRC0])) &&
           (!o[SRC1].buffer || need_same_dtype(decoder, &o[SRC0], &o[SRC1]));
}

/* The one way in which the manual lets a repeat read an earlier one's result. */
static bool feeds_back(const Work *work) {
    const Operand *o = work->operands;
    cv_vector_op op = work->fields.vector.op;
    return (op == CV_ADD || op == CV_SUB || op == CV_MUL || op == CV_MAX || op == CV_MIN ||
            op == CV_ADD_RELU || op == CV_SUB_RELU) &&
           DTYPE(o[DST].dtype) & (HALF_OR_FLOAT | DTYPE(CV_INT32)) &&
           (!o[DST].stream.repeat_pitch_bytes || !o[SRC1].stream.repeat_pitch_bytes);
}

static bool decode_options(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.vector;
    if (f->keep_subnormals && !may_flush(f->op))
        return refuse(decoder, CODE_INVALID_ARGUMENT, "it has no form that flushes subnormals");
    if (f->rounds &&
        (f->op != CV_SHIFT_RIGHT || !(DTYPE(lane_dtype(decoder->work)) & SIGNED_DTYPES)))
        return refuse(decoder, CODE_INVALID_ARGUMENT, "only a right shift of a signed type rounds");
    return need_feature(decoder, f->rounds, !decoder->architecture->emulates_vectors, "rounding");
}

/* A register can be shifted by more than the width of its lanes. */
static bool decode_scalar(Decoder *decoder) {
    const Work *work = decoder->work;
    const FIELDS *f = &work->fields.vector;
    cv_dtype dtype = source_dtype(work);
    if (f->op != CV_SHIFT_LEFT && f->op != CV_SHIFT_RIGHT)
        return take_free_scalar(decoder, dtype, &f->scalar);
    int64_t largest = (1LL << (dtype_bits(dtype) - !!(DTYPE(dtype) & SIGNED_DTYPES))) - 1;
    return take_scalar(decoder, dtype, f->scalar) &&
           need_range(decoder, NULL, "the shift", (int64_t)f->scalar, 0,
                      decoder->architecture->emulates_vectors ? largest : dtype_bits(dtype));
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.vector;
    Operand *o = work->operands;
    work->name = f->op == CV_MOVE && f->use_scalar ? "dup" : ops[f->op].name;
    if (!decode_sources(decoder) || !decode_dtypes(decoder) || !decode_options(decoder) ||
        !take_extent(decoder, f->extent, lane_dtype(work)))
        return false;
    Limit block_limit = o[SRC1].buffer ? LIMIT_8_BITS : LIMIT_16_BITS;
    /* A move's repeat stride has 12 bits, like a count of bursts. */
    Limit repeat_limit = f->op == CV_MOVE && !f->use_scalar ? LIMIT_BURSTS : LIMIT_8_BITS;
    for (int i = DST; i <= SRC1; i++)
        if (o[i].buffer && !take_strides(decoder, &o[i], block_limit, repeat_limit)) return false;
    if (f->op == CV_MOVE && !f->use_scalar && decoder->state->modes.counting)
        return decode_counted_move(decoder);
    for (int i = SRC0; i <= SRC1; i++)
        if (o[i].buffer && o[i].dtype == o[DST].dtype)
            check_overlap(decoder, &o[i], i == SRC1 && feeds_back(work));
    if (f->use_scalar && !decode_scalar(decoder)) return false;
    choose_vector_routine(work, decoder->state->platform->compute);
    return true;
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    for (int i = SRC0; i <= SRC1; i++)
        if (o[i].buffer) add_lanes(list, work, &o[i], ACCESS_READ);
    if (vector_op_reads_dst(work->fields.vector.op)) add_lanes(list, work, &o[DST], ACCESS_READ);
    add_lanes(list, work, &o[DST], ACCESS_WRITE);
}

static Tagged read_with_values(const Flowing *flowing, int index, TaggedRepeat *repeat,
                               int64_t number) {
    const Operand *operand = &flowing->work->operands[index];
    if (operand->buffer) read_spans(repeat->values, &repeat->spans, operand, number);
    return read_tags(flowing, index, repeat, number);
}

/* Values count too: a defined zero can cancel garbage, and so can the same garbage. */
static void follow(Flowing *flowing) {
    const Work *work = flowing->work;
    const Operand *o = work->operands;
    cv_vector_op op = work->fields.vector.op;
    bool b_is_a = vector_op_sources(op) == 1 ||
                  (o[SRC1].buffer && !memcmp(&o[SRC0].stream, &o[SRC1].stream, sizeof(Stream)));
    TaggedRepeat repeats[3];
    FOR_EACH_PASS (pass, work) {
        for (int i = DST; i <= SRC1; i++) begin_tagged_pass(flowing, pass, i, &repeats[i]);
        if (work->fields.vector.use_scalar)
            fill_elements(repeats[SRC1].values, REPEAT_BYTES, o[SRC0].dtype, work->scalar_bits);
        FOR_EACH_REPEAT (number, pass) {
            Tagged a = read_with_values(flowing, SRC0, &repeats[SRC0], number);
            Tagged b = b_is_a ? a : read_with_values(flowing, SRC1, &repeats[SRC1], number);
            if (vector_op_reads_dst(op))
                read_tags(flowing, DST, &repeats[DST], number);
            else
                memset(repeats[DST].tags, TAG_DEFINED, REPEAT_BYTES);
            if (a.tags || b.tags)
                tags_compute(&flowing->follow, op, repeats[DST].tags, o[DST].dtype, a, b,
                             work->sweep.lanes);
            write_tags(flowing, &repeats[DST], number);
        }
    }
}

static Cost cost(const Timed *timed) {
    const Work *work = timed->work;
    double cycles = operand_cycles(timed);
    if (vector_op_is_slow(work->fields.vector.op))
        cycles = max_real(cycles, work->operands[DST].dtype == CV_HALF
                                      ? timed->rates->slow_half_cycles
                                      : timed->rates->slow_float_cycles);
    return vector_cost(timed, repeats_of(timed) * cycles);
}

const Family family_vector = {"vector",  sizeof(FIELDS), vector_fields, TAKES_STRIDES, decode,
                              footprint, vector_effect,  follow,        cost};
