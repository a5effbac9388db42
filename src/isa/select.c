/* Each lane from one of two sources, as a packed bit says. */
#include "isa/lanes.h"

#define FIELDS cv_select_fields
static const Field fields[] = {
    OPERAND(dst),   OPERAND(src0), OPTIONAL_OPERAND(src1), OPERAND(bits), SWITCH(use_scalar),
    NUMBER(scalar), EXTENT,        SWITCH(same_bits),      END_OF_FIELDS,
};

enum { SRC0 = 1, SRC1, BITS };

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.select;
    Operand *o = work->operands;
    if (f->same_bits && f->use_scalar)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "same_bits needs two tensor sources");
    if (!need_one_of(decoder, &o[SRC1], f->use_scalar) ||
        !need_dtype(decoder, &o[DST], HALF_OR_FLOAT) ||
        !take_extent(decoder, f->extent, o[DST].dtype) ||
        !take_dense(decoder, &o[BITS], f->same_bits ? 0 : work->sweep.lanes / 8))
        return false;
    for (int i = DST; i <= SRC1; i++)
        if (o[i].buffer && (!need_same_dtype(decoder, &o[DST], &o[i]) ||
                            !take_strides(decoder, &o[i], LIMIT_8_BITS, LIMIT_8_BITS)))
            return false;
    return !f->use_scalar || take_scalar(decoder, o[DST].dtype, f->scalar);
}

static void footprint(const Work *work, AccessList *list) {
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
    for (int i = SRC0; i <= SRC1; i++)
        if (o[i].buffer) add_lanes(list, work, &o[i], ACCESS_READ);
    add_lanes(list, work, &o[DST], ACCESS_WRITE);
}

static void effect(const Work *work, Executor *executor) {
    const Operand *o = work->operands;
    uint8_t dense[3][REPEAT_BYTES] = {0};
    if (!o[SRC1].buffer) fill_elements(dense[SRC1], REPEAT_BYTES, o[DST].dtype, work->scalar_bits);
    FOR_EACH_PASS (pass, work) {
        Spans spans[3];
        for (int i = DST; i <= SRC1; i++)
            if (o[i].buffer) find_spans(&spans[i], pass, &o[i]);
        FOR_EACH_REPEAT (repeat, pass) {
            for (int i = SRC0; i <= SRC1; i++)
                if (o[i].buffer) read_spans(dense[i], &spans[i], &o[i], repeat);
            executor->compute->select(
                dense[DST], o[BITS].stream.at + repeat * o[BITS].stream.repeat_pitch_bytes,
                dense[SRC0], dense[SRC1], dtype_bytes(o[DST].dtype));
            write_spans(&o[DST], repeat, &spans[DST], dense[DST]);
        }
    }
}

const Family family_select = {"select", sizeof(FIELDS), fields,    FLOW_SELECT,
                              true,     decode,         footprint, effect};
