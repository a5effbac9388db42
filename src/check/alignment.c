/* misaligned: an operand starts where its instruction cannot. */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"

static void report(Core *core, const Work *work, int index, const Buffer *buffer) {
    const Operand *operand = &work->operands[index];
    Severity severity = operand->loosely_aligned ? SEVERITY_WARNING : SEVERITY_ERROR;
    Finding *finding =
        core_report(core, work->step, (FindingKey){CODE_MISALIGNED, severity, index, {work->site}});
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
    finding_add_site(finding, work->site, core_name(core).chars, work->pipe, "uses %s address %lld",
                     memory_name(buffer->memory), (long long)address);
}

static void declared(Core *core, int slot, const Event *event) {
    (void)slot;
    for (int i = 0; i < MOST_OPERANDS && !event->midway; i++) {
        const Operand *operand = &event->work->operands[i];
        if (!operand->buffer) continue;
        const Buffer *buffer = core_buffer(&core->state, operand->buffer);
        if ((buffer->address + operand->offset_bytes) & (operand->alignment_bytes - 1))
            report(core, event->work, i, buffer);
    }
}

const Observer check_alignment = {.declared = declared};
