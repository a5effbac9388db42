/* Each lane from one of two sources, as a packed bit says. */
#include "isa/batch.h"

#define FIELDS cv_select_fields
static const Field fields[] = {
    OPERAND(dst),
    OPERAND(src0),
    OPTIONAL_OPERAND(src1),
    OPTIONAL_OPERAND(bits),
    SWITCH(use_scalar),
    NUMBER(scalar),
    EXTENT,
    SWITCH(same_bits),
    SWITCH(first_of_src1),
    SWITCH(bits_in_register),
    SWITCH(scalar_in_register),
    END_OF_FIELDS,
};

enum { SRC0 = 1, SRC1, BITS };

/* The last operand that has a value for each lane. */
static int last_with_lanes(const Work *work) {
    const FIELDS *f = &work->fields.select;
    return f->use_scalar || f->scalar_in_register || f->first_of_src1 ? SRC0 : SRC1;
}

static bool decode_bits(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.select;
    Operand *bits = &work->operands[BITS];
    if (f->bits_in_register)
        return (!bits->buffer && !f->scalar_in_register) ||
               refuse(decoder, CODE_INVALID_ARGUMENT,
                      "bits_in_register takes neither bits nor scalar_in_register");
    return need_one_of(decoder, bits, false) &&
           take_dense(decoder, bits, f->same_bits ? 0 : work->sweep.lanes / 8);
}

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.select;
    Operand *o = work->operands;
    bool has_scalar = f->use_scalar || f->scalar_in_register;
    if (f->same_bits && has_scalar)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "same_bits needs two tensor sources");
    if (f->first_of_src1 && has_scalar)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "first_of_src1 needs two tensor sources");
    if (!need_one_of(decoder, &o[SRC1], has_scalar) ||
        !need_lane_dtype(decoder, &o[DST], HALF_OR_FLOAT) ||
        !take_extent(decoder, f->extent, o[DST].dtype) || !decode_bits(decoder))
        return false;
    for (int i = DST; i <= last_with_lanes(work); i++)
        if (!need_same_dtype(decoder, &o[DST], &o[i]) ||
            !take_strides(decoder, &o[i], LIMIT_8_BITS, LIMIT_8_BITS))
            return false;
    if (f->first_of_src1)
        return need_same_dtype(decoder, &o[DST], &o[SRC1]) && take_dense(decoder, &o[SRC1], 0);
    return !f->use_scalar || take_free_scalar(decoder, o[DST].dtype, &f->scalar);
}

static void add_bits(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    FOR_EACH_PASS (pass, work) {
        Pass bytes = {.first = pass->first, .repeats = pass->repeats};
        for (int64_t i = 0; i < MOST_LANES / 8; i++)
            bytes.mask[0] |= (uint64_t)((pass->mask[i / 8] >> i % 8 * 8 & 0xFF) != 0) << i;
        Operand as_bytes = o[BITS];
        as_bytes.dtype = CV_UINT8;
        int first = list->count;
        add_pass(list, &bytes, &as_bytes, ACCESS_READ);
        for (; first < list->count; first++) list->items[first].operand = &o[BITS];
    }
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *o = work->operands;
    if (o[BITS].buffer) add_bits(work, list);
    for (int i = SRC0; i <= last_with_lanes(work); i++) add_lanes(list, work, &o[i], ACCESS_READ);
    if (work->fields.select.first_of_src1 && work->sweep.pass_count)
        add_access(list, &o[SRC1], ACCESS_READ, 0, dtype_bytes(o[SRC1].dtype));
    add_lanes(list, work, &o[DST], ACCESS_WRITE);
}

static void select_batch(const Work *work, const Batch *batch, Stream bits, const uint8_t *scalar) {
    const Operand *o = work->operands;
    Packed rooms[SRC1 + 1];
    TwoSources from = {batch_read(batch, &o[SRC0], &rooms[SRC0]), scalar, 0, batch->repeats};
    if (last_with_lanes(work) == SRC1) {
        from.b = batch_read(batch, &o[SRC1], &rooms[SRC1]);
        from.b_pitch_bytes = REPEAT_BYTES;
    }
    uint8_t *dst = batch_target(batch, &o[DST], LIES_IN_PLACE, &rooms[DST]);
    batch->compute->arrays.select(dst, &from, bits.at + batch->first * bits.repeat_pitch_bytes,
                                  bits.repeat_pitch_bytes, dtype_bytes(o[DST].dtype));
    batch_write(batch, &o[DST], dst);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    Stream bits = o[BITS].buffer ? o[BITS].stream : (Stream){.at = executor->results.compared};
    const uint8_t *first = o[SRC1].buffer ? o[SRC1].stream.at : executor->results.compared;
    _Alignas(64) uint8_t scalar[REPEAT_BYTES];
    if (last_with_lanes(work) == SRC0)
        fill_repeat(executor->compute, scalar, o[DST].dtype,
                    work->fields.select.use_scalar ? work->scalar_bits
                                                   : element_get(first, o[DST].dtype, 0));
    FOR_EACH_PASS (pass, work)
        FOR_EACH_BATCH (batch, work, pass, executor->compute, find_overlap(work, pass))
            select_batch(work, &batch, bits, scalar);
}

/* The real bits choose among the tags. A lane whose own bit is garbage is garbage too. */
static void follow(Flowing *flowing) {
    const Work *work = flowing->work;
    Stream bits = flowing->tags.operands[BITS].stream;
    flowing->tags.operands[BITS] = work->operands[BITS];
    flowing->tags.fields.select.use_scalar |= work->fields.select.scalar_in_register;
    follow_moves(flowing);
    if (!work->operands[BITS].buffer) return;
    TaggedRepeat dst;
    FOR_EACH_PASS (pass, work) {
        begin_tagged_pass(flowing, pass, DST, &dst);
        FOR_EACH_REPEAT (number, pass) {
            const Tag *chooser = bits.at + number * bits.repeat_pitch_bytes;
            read_tags(flowing, DST, &dst, number);
            for (int64_t lane = 0; lane < work->sweep.lanes; lane++)
                if (lane_enabled(pass, lane) && chooser[lane / 8])
                    set_lane_tag(dst.tags, work->operands[DST].dtype, lane, chooser[lane / 8]);
            write_tags(flowing, &dst, number);
        }
    }
}

FAMILY(select, TAKES_STRIDES | CHOOSES, follow, cost_by_repeats);
