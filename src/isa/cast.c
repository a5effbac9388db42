/* Conversions. The wider type sets the lanes of a repeat, so the narrower one fills fewer blocks.
 */
#include "isa/batch.h"

#include "compute/branchless.h"

#define FIELDS cv_cast_fields
static const Field fields[] = {
    OPERAND(dst),  OPERAND(src),  CHOICE(round, CV_ROUND_HYBRID),
    EXTENT,        NUMBER(scale), CHOICE(overflow, CV_OVERFLOW_WRAP),
    END_OF_FIELDS,
};

static bool is_scaled(const Work *work) {
    return work->operands[SRC].dtype == CV_INT32 && work->operands[DST].dtype == CV_HALF;
}

const char *cast_mode_rule(cv_dtype to, cv_dtype from, cv_round round, cv_overflow overflow) {
    if (to == CV_HIF8 && round != CV_ROUND_AWAY && round != CV_ROUND_HYBRID)
        return "a cast to hif8 rounds ties away from zero, or by hybrid rounding";
    if ((to == CV_E4M3 || to == CV_E5M2) && round != CV_ROUND_EVEN)
        return "a cast to e4m3 or e5m2 rounds only to even";
    if (round == CV_ROUND_ODD && (from != CV_FLOAT || to != CV_HALF))
        return "only float to half can round to odd";
    if (round == CV_ROUND_HYBRID && to != CV_HIF8) return "only hif8 has hybrid rounding";
    if (overflow == CV_OVERFLOW_WRAP && !dtype_is_integer(to))
        return "only a cast to an integer can wrap";
    return overflow == CV_OVERFLOW_SATURATE && to == CV_FLOAT ? "a cast to float cannot saturate"
                                                              : NULL;
}

bool hint_cast_route(Fault *fault, const Architecture *architecture, cv_dtype to, cv_dtype from) {
    static const cv_dtype usual[] = {CV_FLOAT, CV_HALF, CV_BF16, CV_INT32, CV_INT16};
    const Dtypes *targets = architecture->cast_targets;
    for (const cv_dtype *via = usual; via < usual + COUNT_OF(usual) && to != from; via++)
        if (targets[from] & DTYPE(*via) && targets[*via] & DTYPE(to) && *via != from &&
            *via != to && (from != CV_INT32 || *via != CV_HALF))
            return fault_hint(fault, "cast to %s first", dtype_name(*via));
    return false;
}

static bool decode_dtypes(Decoder *decoder) {
    const FIELDS *f = &decoder->work->fields.cast;
    cv_dtype to = decoder->work->operands[DST].dtype;
    cv_dtype from = decoder->work->operands[SRC].dtype;
    if (!(decoder->architecture->cast_targets[from] & DTYPE(to))) {
        refuse(decoder, CODE_INVALID_ARGUMENT, "%s has no cast from %s to %s",
               decoder->state->platform->chip->name, dtype_name(from), dtype_name(to));
        return hint_cast_route(decoder->fault, decoder->architecture, to, from);
    }
    const char *rule = cast_mode_rule(to, from, f->round, f->overflow);
    if (rule) return refuse(decoder, CODE_INVALID_ARGUMENT, "%s", rule);
    double scale = f->scale;
    if (is_scaled(decoder->work) && scale == 0) scale = decoder->state->modes.cast_scale;
    if (is_scaled(decoder->work) != (scale != 0))
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "int32 to half needs a scale, and no other cast takes one");
    return !is_scaled(decoder->work) || take_scalar(decoder, CV_HALF, scale);
}

static void choose_conversion(Work *work, const Compute *compute) {
    const FIELDS *f = &work->fields.cast;
    Conversion *how = &work->chosen.conversion;
    compute->plan_conversion(how, work->operands[DST].dtype, work->operands[SRC].dtype,
                             is_scaled(work) ? CV_ROUND_EVEN : f->round, f->overflow);
    if (is_scaled(work)) how->scale = half_to_float((uint16_t)work->scalar_bits);
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    cv_dtype widest = o[dtype_bits(o[DST].dtype) > dtype_bits(o[SRC].dtype) ? DST : SRC].dtype;
    if (!decode_dtypes(decoder) || !take_extent(decoder, work->fields.cast.extent, widest) ||
        !take_strides(decoder, &o[DST], LIMIT_16_BITS, LIMIT_8_BITS) ||
        !take_strides(decoder, &o[SRC], LIMIT_16_BITS, LIMIT_8_BITS))
        return false;
    choose_conversion(work, decoder->state->platform->compute);
    cv_dtype narrowest = o[widest == o[DST].dtype ? SRC : DST].dtype;
    if (dtype_bits(narrowest) != 4) return true;
    FOR_EACH_PASS (pass, work) {
        uint64_t split =
            (pass->mask[0] ^ pass->mask[0] >> 1) | (pass->mask[1] ^ pass->mask[1] >> 1);
        if (split & 0x5555555555555555)
            return refuse(decoder, CODE_MISALIGNED, "the count or mask splits a byte of two %s",
                          dtype_name(narrowest));
    }
    return true;
}

static void footprint(const Work *work, AccessList *list) {
    add_lanes(list, work, &work->operands[SRC], ACCESS_READ);
    add_lanes(list, work, &work->operands[DST], ACCESS_WRITE);
}

/* The chip's whole numbers have one zero, and -0 + 0 is that. */
static void convert_lanes(const Conversion *how, uint8_t *dst, const uint8_t *src, int64_t count) {
    conversion_run(how, dst, src, count);
    if (how->to == how->from)
        FOR_LANES (i, count, 64) PUT(float, dst, i, GET(float, dst, i) + 0.0F);
}

static __attribute__((noinline)) void convert_batches(const Work *work, const Pass *pass,
                                                      const Compute *compute) {
    const Operand *o = work->operands;
    Packed rooms[SRC + 1];
    FOR_EACH_BATCH (batch, work, pass, compute, find_overlap(work, pass)) {
        uint8_t *dst = batch_target(&batch, &o[DST], LIES_APART, &rooms[DST]);
        convert_lanes(&work->chosen.conversion, dst, batch_read(&batch, &o[SRC], &rooms[SRC]),
                      batch_lanes(&batch));
        batch_write(&batch, &o[DST], dst);
    }
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    int64_t lanes = work->sweep.lanes;
    FOR_EACH_PASS (pass, work) {
        Stream dst = pass_stream(pass, &o[DST]), src = pass_stream(pass, &o[SRC]);
        if (pass->full && is_packed(&o[DST], lanes) && is_packed(&o[SRC], lanes) &&
            (dst.at + pass->repeats * dst.repeat_pitch_bytes <= src.at ||
             src.at + pass->repeats * src.repeat_pitch_bytes <= dst.at))
            convert_lanes(&work->chosen.conversion, dst.at, src.at, pass->repeats * lanes);
        else
            convert_batches(work, pass, executor->compute);
    }
}

FAMILY(cast, TAKES_STRIDES, follow_lanes, cost_by_repeats);
