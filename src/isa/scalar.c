/* The scalar unit's loads and stores, one element at a time. */
#include "isa/follow.h"

#define FIELDS ScalarFields
static const Field fields[] = {{"the element", offsetof(FIELDS, at), FIELD_OPERAND, 0},
                               SWITCH(real),
                               SWITCH(write),
                               END_OF_FIELDS};

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    Operand *at = &work->operands[DST];
    work->name = work->fields.scalar.write ? "scalar store" : "scalar load";
    work->ends_in_order = true;
    work->is_cached =
        !work->fields.scalar.updates && !(work->fields.scalar.at.traits & REF_UNCACHED);
    at->alignment_bytes = max64(1, dtype_bytes(at->dtype));
    if (at->memory != CV_GM && at->memory != CV_UB) {
        refuse(decoder, CODE_NO_SUCH_PATH, "the scalar unit cannot reach %s (%s)",
               memory_name(at->memory), core_buffer(decoder->state, at->buffer)->name);
        return fault_hint(decoder->fault, "it reaches only GM and UB");
    }
    return (at->memory == CV_GM || need_side(decoder, SIDE_VECTOR)) &&
           need_dtype(decoder, at,
                      work->fields.scalar.updates ? update_dtypes(work->fields.scalar.update)
                      : work->fields.scalar.real  ? REAL_DTYPES
                                                  : WHOLE_BYTE_DTYPES & INTEGER_DTYPES);
}

static void footprint(const Work *work, AccessList *list) {
    const Operand *at = &work->operands[DST];
    const FIELDS *f = &work->fields.scalar;
    add_access(list, at,
               f->updates ? update_kind(f->update)
               : f->write ? ACCESS_WRITE
                          : ACCESS_READ,
               0, dtype_bytes(at->dtype));
}

static void effect(const Work *work, Executor *executor) {
    const FIELDS *f = &work->fields.scalar;
    const Operand *at = &work->operands[DST];
    bool converts = f->real && at->dtype != CV_FLOAT;
    if (f->updates) {
        executor->loaded = element_get(at->stream.at, at->dtype, 0);
        element_put(at->stream.at, at->dtype, 0,
                    value_updated(f->update, at->dtype, executor->loaded, f->bits, f->compare));
        return;
    }
    if (f->write) {
        uint64_t bits =
            converts ? convert_value(at->dtype, CV_FLOAT, f->bits, CV_ROUND_EVEN) : f->bits;
        store_bytes(work, executor, 0, (const uint8_t *)&bits, dtype_bytes(at->dtype));
        return;
    }
    uint64_t bits = element_get(at->stream.at, at->dtype, 0);
    executor->loaded = converts ? convert_value(CV_FLOAT, at->dtype, bits, CV_ROUND_EVEN)
                                : (uint64_t)value_to_int(at->dtype, bits);
}

static Cost cost(const Timed *timed) {
    bool in_gm = timed->work->operands->memory == CV_GM;
    return (Cost){in_gm ? timed->rates->gm_scalar_cycles : timed->rates->ub_scalar_cycles, 0};
}

FAMILY(scalar, MAY_POLL, follow_everything, cost);
