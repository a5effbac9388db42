/* Moves the compare register, which a compare can write and a select read, to or from UB. */
#include "isa/follow.h"

#define FIELDS cv_compare_register_fields
static const Field fields[] = {OPTIONAL_OPERAND(dst), OPTIONAL_OPERAND(src), END_OF_FIELDS};

enum { COMPARED_BYTES = sizeof((VectorResults){0}.compared) };

static bool stores(const Work *work) { return work->operands[DST].buffer; }

static bool decode(Decoder *decoder) {
    Operand *o = decoder->work->operands;
    if (!o[DST].buffer == !o[SRC].buffer)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "it takes either dst or src");
    Operand *operand = &o[stores(decoder->work) ? DST : SRC];
    operand->alignment_bytes = COMPARED_BYTES;
    return take_whole_repeats(decoder, 1, CV_UINT16) && take_dense(decoder, operand, 0);
}

static void footprint(const Work *work, AccessList *list) {
    add_access(list, &work->operands[stores(work) ? DST : SRC],
               stores(work) ? ACCESS_WRITE : ACCESS_READ, 0, COMPARED_BYTES);
}

static void effect(const Work *work, Executor *executor) {
    if (stores(work))
        memcpy(work->operands[DST].stream.at, executor->results.compared, COMPARED_BYTES);
    else
        memcpy(executor->results.compared, work->operands[SRC].stream.at, COMPARED_BYTES);
}

/* The register has no tags. */
static void follow(Flowing *flowing) { follow_lose(flowing, SRC); }

FAMILY(compare_register, NO_TRAITS, follow, cost_by_repeats);
