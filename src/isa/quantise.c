/* What Fixpipe does to each value: ReLU, and then a cast or a quantisation. instructions.h lays out
 * the quantisation's parameter word. */
#include "isa/fixpipe.h"

#include "numeric/real.h"

#include <math.h>

#define INTEGER_BYTES (DTYPE(CV_INT8) | DTYPE(CV_UINT8))

static float word_scale(uint64_t word) { return bits_float((uint32_t)word & 0xFFFFE000); }
static int64_t word_offset(uint64_t word) { return (int64_t)((word >> 37 & 511) ^ 256) - 256; }
static bool word_is_signed(uint64_t word) { return word >> 46 & 1; }
static int word_shift(uint64_t word) { return word >> 36 & 1 ? (int)(word >> 32 & 15) + 1 : 0; }

static Dtypes scaled_targets(const Decoder *decoder) {
    return decoder->architecture->quant_targets[decoder->work->operands[SRC].dtype];
}

static bool decode_word(Decoder *decoder) {
    uint64_t word = decoder->work->fields.fixpipe.quant_word;
    cv_dtype to = decoder->work->operands[DST].dtype;
    float scale = word_scale(word);
    if (scale != 0 && !isnormal(scale)) {
        refuse(decoder, CODE_INVALID_ARGUMENT,
               "the scale in quant_word is %g, but it may not be infinite, NaN or subnormal",
               scale);
        return fault_hint(decoder->fault, "make the word with cv_quant_word");
    }
    if (!(DTYPE(to) & INTEGER_BYTES) || word_is_signed(word) == (to == CV_INT8)) return true;
    return doubt(decoder, "give cv_quant_word the type of dst",
                 "dst is %s, but bit 46 of quant_word clamps to %s", dtype_name(to),
                 word_is_signed(word) ? "int8" : "uint8");
}

static bool decode_quantisation(Decoder *decoder) {
    const cv_fixpipe_fields *f = &decoder->work->fields.fixpipe;
    const Operand *words = &decoder->work->operands[QUANT_WORDS];
    const Operand *dst = &decoder->work->operands[DST];
    if (!need_dtype(decoder, dst, scaled_targets(decoder))) return false;
    if (f->quant == CV_QUANT_HYBRID && dst->dtype != CV_HIF8)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "only hif8 has hybrid rounding");
    if (!words->buffer) return decode_word(decoder);
    if (f->quant_word)
        return refuse(decoder, CODE_INVALID_ARGUMENT,
                      "it takes quant_word or quant_words, not both");
    return need_memory(decoder, words, CV_FB) && need_dtype(decoder, words, DTYPE(CV_UINT64));
}

bool take_conversion(Decoder *decoder) {
    const cv_fixpipe_fields *f = &decoder->work->fields.fixpipe;
    const Operand *o = decoder->work->operands;
    if (!need_dtype(decoder, &o[SRC], DTYPE(CV_FLOAT) | DTYPE(CV_INT32))) return false;
    if (f->quant) return decode_quantisation(decoder);
    if (f->quant_word || o[QUANT_WORDS].buffer)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "a parameter word needs quant to be set");
    Dtypes allowed = o[SRC].dtype == CV_FLOAT ? REAL_DTYPES : DTYPE(CV_INT32);
    if (o[DST].memory == CV_L1 && !decoder->architecture->l1_takes_any_result)
        allowed &= DTYPES_16_BIT;
    if (allowed && !(DTYPE(o[DST].dtype) & scaled_targets(decoder) & ~allowed))
        return need_dtype(decoder, &o[DST], allowed);
    refuse(decoder, CODE_INVALID_ARGUMENT, "%s reaches %s%s%s only by quantisation",
           dtype_name(o[SRC].dtype), memory_name(o[DST].memory), allowed ? " as " : "",
           allowed ? dtype_name(o[DST].dtype) : "");
    return fault_hint(decoder->fault, "set quant, and give it quant_word or quant_words");
}

/* The value as the multiplier gets it. */
static float quant_input(const Work *work, const uint8_t *at, uint64_t word) {
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    if (work->operands[SRC].dtype == CV_FLOAT) return bits_float(bits);
    int64_t value = (int32_t)bits;
    int shift = work->architecture->quant_shifts ? word_shift(word) : 0;
    if (shift) value = max64(INT16_MIN, min64(INT16_MAX, floor_div(value, 1LL << shift)));
    return (float)value;
}

/* The product is rounded and clamped to 9 bits before the offset is added. */
static uint8_t quantise_to_byte(float product, uint64_t word) {
    float clamped = is_nan(product) ? 0 : product < -256 ? -256 : product > 255 ? 255 : product;
    float rounded = clamped + 0x1.8p23F - 0x1.8p23F;
    int64_t lowest = word_is_signed(word) ? INT8_MIN : 0;
    return (uint8_t)max64(lowest, min64(lowest + UINT8_MAX, (int64_t)rounded + word_offset(word)));
}

/* Leaves floats in place of the values, unless the results are integers. */
static void scale_results(const Work *work, const Results *results, uint8_t *integers) {
    const cv_fixpipe_fields *f = &work->fields.fixpipe;
    const Operand *words = &work->operands[QUANT_WORDS];
    uint64_t word = f->quant_word;
    for (int64_t i = 0; i < results->count;) {
        for (int64_t j = 0; j < results->width; j++, i++) {
            if (words->buffer) memcpy(&word, words->stream.at + (results->column + j) * 8, 8);
            float x = quant_input(work, results->values + 4 * i, word);
            /* ReLU gives negative inputs a scale of 0. */
            float product = canonical(x * (f->relu && x < 0 ? 0 : word_scale(word)));
            if (integers)
                integers[i] = quantise_to_byte(product, word);
            else
                memcpy(results->values + 4 * i, &product, sizeof product);
        }
    }
}

const uint8_t *convert_results(const Work *work, const Compute *compute, const Results *results,
                               uint8_t *narrow) {
    const cv_fixpipe_fields *f = &work->fields.fixpipe;
    cv_dtype from = work->operands[SRC].dtype;
    cv_dtype to = work->operands[DST].dtype;
    if (f->quant) {
        scale_results(work, results, dtype_is_integer(to) ? narrow : NULL);
        if (dtype_is_integer(to)) return narrow;
        from = CV_FLOAT;
    } else if (f->relu) {
        Stream all = {results->values, BLOCK_BYTES, REPEAT_BYTES};
        compute->lanewise[from][CV_RELU](
            &(Lanewise){all, all, all, ceil_div(results->count * 4, REPEAT_BYTES)});
    }
    if (to == from) return results->values;
    cv_round round = to != CV_HIF8                 ? CV_ROUND_EVEN
                     : f->quant == CV_QUANT_HYBRID ? CV_ROUND_HYBRID
                                                   : CV_ROUND_AWAY;
    compute->convert(narrow, to, results->values, from, results->count, round);
    return narrow;
}
