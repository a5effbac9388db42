/* Comparisons into packed bits. They write whole repeats. The mask is read only on the way to the
 * compare register, and where the instruction is emulated. */
#include "isa/batch.h"

#define FIELDS cv_compare_fields
static const Field fields[] = {
    OPTIONAL_OPERAND(dst),
    OPERAND(src0),
    OPTIONAL_OPERAND(src1),
    CHOICE(relation, CV_NE),
    SWITCH(use_scalar),
    NUMBER(scalar),
    EXTENT,
    SWITCH(to_register),
    END_OF_FIELDS,
};

enum { SRC0 = 1, SRC1 };

static bool decode_extent(Decoder *decoder, cv_extent extent, cv_dtype dtype) {
    int64_t lanes = REPEAT_BYTES / dtype_bytes(dtype);
    if (!extent.counted && decoder->work->fields.compare.to_register &&
        !decoder->architecture->emulates_vectors)
        return take_extent(decoder, extent, dtype);
    if (!extent.counted && decoder->architecture->emulates_vectors)
        return decoder->state->modes.counting
                   ? refuse(decoder, CODE_UNSUPPORTED, "counter mode is not modelled here")
                   : take_extent(decoder, extent, dtype);
    if (!extent.counted)
        return need_range(decoder, NULL, "repeats", extent.n, 0,
                          decoder->architecture->limits[LIMIT_8_BITS]) &&
               take_whole_repeats(decoder, extent.n, dtype);
    if (extent.n % lanes == 0) return take_whole_repeats(decoder, extent.n / lanes, dtype);
    refuse(decoder, CODE_MISALIGNED, "%lld elements of %s are not a multiple of 256 bytes",
           (long long)extent.n, dtype_name(dtype));
    return fault_hint(decoder->fault, "compare %lld elements, and ignore the bits of the tail",
                      (long long)round_up(extent.n, lanes));
}

static bool decode_result(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *dst = &work->operands[DST];
    if (work->fields.compare.to_register)
        return (!dst->buffer && !work->fields.compare.extent.counted &&
                work->fields.compare.extent.n <= 1) ||
               refuse(decoder, CODE_INVALID_ARGUMENT,
                      "a compare into the register takes one repeat, and no dst");
    dst->loosely_aligned = true;
    return need_one_of(decoder, dst, false) && need_dtype(decoder, dst, DTYPES_8_BIT) &&
           take_dense(decoder, dst, work->sweep.lanes / 8);
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.compare;
    Operand *o = work->operands;
    if (!need_one_of(decoder, &o[SRC1], f->use_scalar) ||
        !need_lane_dtype(decoder, &o[SRC0], HALF_OR_FLOAT | DTYPE(CV_INT32) | DTYPE(CV_INT16)) ||
        !decode_extent(decoder, f->extent, o[SRC0].dtype) || !decode_result(decoder) ||
        !take_strides(decoder, &o[SRC0], f->use_scalar ? LIMIT_16_BITS : LIMIT_8_BITS,
                      LIMIT_8_BITS))
        return false;
    /* easyasc offers these on a2, and public kernels use them. */
    if (!decoder->architecture->emulates_vectors && !dtype_is_real(o[SRC0].dtype) &&
        (o[SRC0].dtype != CV_INT32 || f->relation != CV_EQ))
        doubt(decoder, "cast to float first, or check the result on a card",
              "of integers, the vendor's manual lets %s compare only int32, and only for equality",
              decoder->state->platform->chip->name);
    if (f->use_scalar) return take_free_scalar(decoder, o[SRC0].dtype, &f->scalar);
    return need_same_dtype(decoder, &o[SRC0], &o[SRC1]) &&
           take_strides(decoder, &o[SRC1], LIMIT_8_BITS, LIMIT_8_BITS);
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    if (!work->sweep.pass_count) return;
    for (int i = SRC0; i <= SRC1; i++)
        if (o[i].buffer) add_lanes(list, work, &o[i], ACCESS_READ);
    if (o[DST].buffer)
        add_access(list, &o[DST], ACCESS_WRITE, 0,
                   work->sweep.passes[0].repeats * work->sweep.lanes / 8);
}

static void compare_batch(const Work *work, const Batch *batch, const uint8_t *scalar,
                          Executor *executor) {
    const Operand *o = work->operands;
    Packed rooms[2];
    TwoSources from = {batch_read(batch, &o[SRC0], &rooms[0]), scalar, 0, batch->repeats};
    if (o[SRC1].buffer) {
        from.b = batch_read(batch, &o[SRC1], &rooms[1]);
        from.b_pitch_bytes = REPEAT_BYTES;
    }
    uint64_t bits[BATCH_REPEATS * MOST_LANES / 64];
    batch->compute->arrays.compare((uint8_t *)bits, &from, o[SRC0].dtype,
                                   work->fields.compare.relation);
    for (int64_t i = 0; !batch->pass->full && i < batch_lanes(batch) / 64; i++)
        bits[i] &= batch->pass->mask[i & (batch->lanes / 64 - 1)];
    memcpy(o[DST].buffer ? batch_start(batch, &o[DST]) : executor->results.compared, bits,
           (size_t)batch_lanes(batch) / 8);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    _Alignas(64) uint8_t scalar[REPEAT_BYTES];
    if (!o[SRC1].buffer) fill_repeat(executor->compute, scalar, o[SRC0].dtype, work->scalar_bits);
    FOR_EACH_PASS (pass, work)
        FOR_EACH_BATCH (batch, work, pass, executor->compute,
                        o[DST].buffer ? find_overlap(work, pass) : LIES_APART)
            compare_batch(work, &batch, scalar, executor);
}

/* It must take whole repeats, so a byte of bits is undefined only if all of its lanes are. */
static void follow(Flowing *flowing) {
    const Work *work = flowing->work;
    const Operand *dst = &flowing->tags.operands[DST];
    TaggedRepeat repeats[2];
    for (int i = 0; i < 2; i++)
        begin_tagged_pass(flowing, work->sweep.passes, SRC0 + i, &repeats[i]);
    for (int64_t number = 0; dst->buffer && number < work->sweep.passes->repeats; number++) {
        Tagged a = read_tags(flowing, SRC0, &repeats[0], number),
               b = read_tags(flowing, SRC1, &repeats[1], number);
        for (int64_t byte = 0; byte < work->sweep.lanes / 8; byte++) {
            Folding folding = {0};
            for (int64_t lane = 8 * byte; lane < 8 * byte + 8; lane++)
                fold_tag(&flowing->follow, &folding,
                         tag_worse(&flowing->follow, lane_tag(&flowing->follow, a, lane),
                                   lane_tag(&flowing->follow, b, lane)));
            dst->stream.at[number * dst->stream.repeat_pitch_bytes + byte] =
                folding.any_defined ? TAG_DEFINED : folding.worst;
        }
    }
}

FAMILY(compare, TAKES_STRIDES, follow, cost_by_repeats);
