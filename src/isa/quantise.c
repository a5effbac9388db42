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
    return fault_hint(
        decoder->fault,
        "keep the result's type and cast it in UB; in C, set quant with quant_word or quant_words");
}

/* What the fields fix for every value. */
typedef struct {
    bool from_float, shifts, relu;
} Scaling;

/* The value as the multiplier gets it. */
static inline float quant_input(Scaling scaling, uint32_t bits, uint64_t word) {
    if (scaling.from_float) return bits_float(bits);
    int shift = scaling.shifts ? word_shift(word) : 0;
    if (!shift) return (float)(int32_t)bits;
    return (float)max64(INT16_MIN, min64(INT16_MAX, (int32_t)bits >> shift));
}

/* The product is rounded and clamped to 9 bits before the offset is added. */
static inline uint8_t quantise_to_byte(float product, uint64_t word) {
    float clamped = is_nan(product) ? 0 : product;
    clamped = clamped > -256 ? clamped : -256;
    clamped = clamped < 255 ? clamped : 255;
    int64_t rounded = (int32_t)(clamped + 0x1.8p23F - 0x1.8p23F);
    int64_t lowest = word_is_signed(word) ? INT8_MIN : 0;
    return (uint8_t)max64(lowest, min64(lowest + UINT8_MAX, rounded + word_offset(word)));
}

/* Values that share one word. They become floats in place, unless the results are integers. */
static inline void scale_values(Scaling scaling, uint8_t *values, uint8_t *integers, int64_t first,
                                int64_t end, uint64_t word) {
    const float scales[] = {word_scale(word), scaling.relu ? 0 : word_scale(word)};
    for (int64_t i = first; i < end; i++) {
        uint32_t bits;
        memcpy(&bits, values + 4 * i, sizeof bits);
        float x = quant_input(scaling, bits, word);
        float product = canonical(x * scales[x < 0]);
        if (integers)
            integers[i] = quantise_to_byte(product, word);
        else
            memcpy(values + 4 * i, &product, sizeof product);
    }
}

static void scale_results(const Work *work, Results results, uint8_t *integers) {
    const cv_fixpipe_fields *f = &work->fields.fixpipe;
    Scaling scaling = {work->operands[SRC].dtype == CV_FLOAT, work->architecture->quant_shifts,
                       f->relu};
    if (!work->operands[QUANT_WORDS].buffer) {
        scale_values(scaling, results.values, integers, 0, results.count, f->quant_word);
        return;
    }
    const uint8_t *words = work->operands[QUANT_WORDS].stream.at + results.column * 8;
    for (int64_t i = 0; i < results.count;) {
        for (int64_t j = 0; j < results.width; j++, i++) {
            uint64_t word;
            memcpy(&word, words + j * 8, sizeof word);
            scale_values(scaling, results.values, integers, i, i + 1, word);
        }
    }
}

const uint8_t *convert_results(const Work *work, const Compute *compute, const Results *results,
                               uint8_t *narrow) {
    const cv_fixpipe_fields *f = &work->fields.fixpipe;
    cv_dtype from = work->operands[SRC].dtype;
    cv_dtype to = work->operands[DST].dtype;
    if (f->quant) {
        scale_results(work, *results, dtype_is_integer(to) ? narrow : NULL);
        if (dtype_is_integer(to)) return narrow;
        from = CV_FLOAT;
    } else if (f->relu) {
        Stream all = {results->values, BLOCK_BYTES, REPEAT_BYTES};
        compute->lanewise[from][CV_RELU](&all, &all, &all,
                                         ceil_div(results->count * 4, REPEAT_BYTES));
    }
    if (to == from) return results->values;
    cv_round round = to != CV_HIF8                 ? CV_ROUND_EVEN
                     : f->quant == CV_QUANT_HYBRID ? CV_ROUND_HYBRID
                                                   : CV_ROUND_AWAY;
    compute->convert(narrow, to, results->values, from, results->count, round);
    return narrow;
}
