/* Conversions. The wider type sets the lanes of a repeat, so the narrower one fills fewer blocks.
 */
#include "isa/follow.h"

#include "numeric/real.h"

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

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *o = work->operands;
    cv_dtype widest = o[dtype_bits(o[DST].dtype) > dtype_bits(o[SRC].dtype) ? DST : SRC].dtype;
    if (!decode_dtypes(decoder) || !take_extent(decoder, work->fields.cast.extent, widest) ||
        !take_strides(decoder, &o[DST], LIMIT_16_BITS, LIMIT_8_BITS) ||
        !take_strides(decoder, &o[SRC], LIMIT_16_BITS, LIMIT_8_BITS))
        return false;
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

/* Gives a half. */
static uint64_t scaled_value(const Work *work, uint64_t bits) {
    double product =
        (double)value_to_int(CV_INT32, bits) * half_to_float((uint16_t)work->scalar_bits);
    value_from_double(CV_HALF, __builtin_isnan(product) ? bits_float(CANONICAL_NAN) : product,
                      &bits);
    return cast_value(CV_HALF, CV_FLOAT, float_bits(half_to_float((uint16_t)bits)), CV_ROUND_EVEN,
                      work->fields.cast.overflow);
}

/* The chip's whole numbers have one zero. */
static void drop_minus_zeros(uint8_t *floats, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, floats + 4 * i, 4);
        bits = bits == float_bits(-0.0F) ? 0 : bits;
        memcpy(floats + 4 * i, &bits, 4);
    }
}

static void convert_lanes(const Work *work, const Compute *compute, uint8_t *dst,
                          const uint8_t *src, int64_t count) {
    const FIELDS *f = &work->fields.cast;
    cv_dtype to = work->operands[DST].dtype;
    cv_dtype from = work->operands[SRC].dtype;
    if (!is_scaled(work) && !f->overflow) {
        compute->convert(dst, to, src, from, count, f->round);
        if (to == from) drop_minus_zeros(dst, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = element_get(src, from, i);
        element_put(dst, to, i,
                    is_scaled(work) ? scaled_value(work, bits)
                                    : cast_value(to, from, bits, f->round, f->overflow));
    }
}

/* Whether a pass is two packed arrays that lie apart. */
static bool is_packed(const Work *work, const Pass *pass) {
    const uint8_t *ends[2];
    for (int i = DST; i <= SRC; i++) {
        const Operand *o = &work->operands[i];
        if (o->stream.block_pitch_bytes != BLOCK_BYTES ||
            o->stream.repeat_pitch_bytes != work->sweep.lanes * dtype_bits(o->dtype) / 8)
            return false;
        ends[i] = o->stream.at + (pass->first + pass->repeats) * o->stream.repeat_pitch_bytes;
    }
    return pass->full && (ends[DST] <= work->operands[SRC].stream.at ||
                          ends[SRC] <= work->operands[DST].stream.at);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    FOR_EACH_PASS (pass, work) {
        if (is_packed(work, pass)) {
            convert_lanes(work, executor->compute, pass_stream(pass, &o[DST]).at,
                          pass_stream(pass, &o[SRC]).at, pass->repeats * work->sweep.lanes);
            continue;
        }
        uint8_t dense[2][REPEAT_BYTES] = {0};
        Spans spans[2];
        for (int i = DST; i <= SRC; i++) find_spans(&spans[i], pass, &o[i]);
        FOR_EACH_REPEAT (repeat, pass) {
            read_spans(dense[SRC], &spans[SRC], &o[SRC], repeat);
            convert_lanes(work, executor->compute, dense[DST], dense[SRC], work->sweep.lanes);
            write_spans(&o[DST], repeat, &spans[DST], dense[DST]);
        }
    }
}

FAMILY(cast, TAKES_STRIDES, follow_lanes, cost_by_repeats);
