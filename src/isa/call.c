/* A function that runs as one instruction, and declares its accesses as it makes them. */
#include "isa/follow.h"

#define FIELDS cv_call_fields
static const Field fields[] = {COUNT(args_bytes, CALL_BYTES), END_OF_FIELDS};

static bool decode(Decoder *decoder) {
    Work *work = decoder->work;
    const FIELDS *f = &work->fields.call;
    work->pipe = CV_PIPE_V;
    if (decoder->architecture->has_registers) work->name = "a vector function";
    work->payload = f->args;
    work->payload_bytes = (size_t)f->args_bytes;
    if (!f->function) return refuse(decoder, CODE_INVALID_ARGUMENT, "the function is NULL");
    if (!f->args != !f->args_bytes)
        return refuse(decoder, CODE_INVALID_ARGUMENT, "give both args and args_bytes, or neither");
    return need_side(decoder, SIDE_VECTOR);
}

static void footprint(const Work *work, AccessList *list) { (void)work, (void)list; }

static void effect(const Work *work, Executor *executor) {
    executor->tally = (Tally){0};
    work->fields.call.function(work->payload);
    if (executor->call_ends) executor->call_ends(executor);
}

/* Loads and stores, plain operations and slow ones all go side by side. Latencies between
 * operations are taken to be hidden. */
static Cost cost(const Timed *timed) {
    const Rates *rates = timed->rates;
    Tally tally = timed->tally;
    double arithmetic = max_real((double)tally.operations * rates->operation_cycles,
                                 (double)tally.slow_operations * rates->slow_operation_cycles);
    return (Cost){rates->function_start_cycles +
                      max_real(arithmetic, (double)tally.accesses * rates->access_cycles) +
                      (double)timed->pointer_bytes / rates->pointer_bytes_per_cycle,
                  0};
}

FAMILY(call, RUNS_CODE, follow_everything, cost);
