/* misaligned: an operand starts where its instruction cannot. */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"

static void check_operand(Core *core, const Event *event, const Operand *operand, int index) {
    const Work *work = event->work;
    const Buffer *buffer = core_buffer(&core->state, operand->buffer);
    if (!((buffer->address + operand->offset_bytes) & (operand->alignment_bytes - 1))) return;
    Severity severity = operand->loosely_aligned ? SEVERITY_WARNING : SEVERITY_ERROR;
    Finding *finding = core_report(core, work->step,
                                   (FindingKey){CODE_MISALIGNED, severity, index, {event->site}});
    if (!finding) return;
    int64_t address = buffer->address + operand->offset_bytes;
    int64_t below =
        floor_div(address, operand->alignment_bytes) * operand->alignment_bytes - buffer->address;
    int64_t bits = dtype_bits(operand->dtype);
    text_add(&finding->message, "%s: %s starts at byte %lld of %s, which is not a multiple of %lld",
             work->name, operand->role, (long long)operand->offset_bytes,
             buffer_label(buffer).chars, (long long)operand->alignment_bytes);
    text_add(&finding->hint, "the nearest legal offsets are %lld and %lld %s elements",
             (long long)(below * 8 / bits),
             (long long)((below + operand->alignment_bytes) * 8 / bits),
             dtype_name(operand->dtype));
    finding_add_site(finding, event->site, core_name(core).chars, work->pipe,
                     "uses %s address %lld", memory_name(buffer->memory), (long long)address);
}

static void declared(Core *core, int slot, const Event *event) {
    (void)slot;
    const Work *work = event->work;
    if (event->midway && work_has(work, RUNS_CODE)) /* its operands come as it goes */
        check_operand(core, event, event->accesses->operand, (int)event->accesses->kind);
    for (int i = 0; i < MOST_OPERANDS && !event->midway; i++)
        if (work->operands[i].buffer) check_operand(core, event, &work->operands[i], i);
}

const Observer check_alignment = {.declared_after_stray = declared, .picking = picks_as_span};
