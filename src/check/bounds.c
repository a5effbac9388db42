/* out-of-bounds: an access stays inside the on-chip memory but leaves its own buffer. */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"

#include <stdlib.h>

/* The latest write that ran into a neighbour, until that neighbour next uses those bytes. */
typedef struct {
    int32_t victim;  /* 0 for none */
    Footprint bytes; /* from the victim's start */
    FindingKey key;
} Spill;

/* The first other buffer that the access lands in, or NULL. */
static const Buffer *neighbour(const Core *core, const Buffer *own, const Access *access) {
    for (size_t i = 0; i < core->state.buffers.count; i++) {
        const Buffer *other = &core->state.buffers.items[i];
        Footprint bytes;
        footprint_init(&bytes, other->address - own->address, other->bytes);
        if (other->memory == own->memory && !buffers_overlap(other, own) && other != own &&
            !other->whole && footprints_overlap(&bytes, &access->bytes))
            return other;
    }
    return NULL;
}

static void explain_bursts(Text *note, const Buffer *buffer, const Access *access) {
    TileLines rows = access->lines;
    if (!rows.are_rows || rows.count < 2 || rows.run_bytes % BLOCK_BYTES == 0 ||
        rows.pitch_bytes != round_up(rows.run_bytes, BLOCK_BYTES) || access->bytes.start < 0 ||
        access->bytes.start + rows.count * rows.run_bytes > buffer->bytes)
        return;
    text_add(note,
             "the bursts advance %lld bytes in UB, and would fit if rows are %lld bytes apart",
             (long long)rows.pitch_bytes, (long long)rows.run_bytes);
}

static const char *next_clause(const Text *note) { return *text_string(note) ? "; " : ""; }

static void report(Core *core, Spill *spill, const Event *event, const Buffer *buffer,
                   const Access *access) {
    const Work *work = event->work;
    const Buffer *hit = neighbour(core, buffer, access);
    /* The chip knows no buffers. Where the kernel chose the addresses, room left free is its own.
     */
    bool harmless = buffer->spare_bytes || (buffer->placed && !hit);
    Finding *finding = core_report(core, work->step,
                                   (FindingKey){CODE_OUT_OF_BOUNDS,
                                                harmless ? SEVERITY_WARNING : SEVERITY_ERROR,
                                                (int)access->kind,
                                                {event->site, buffer->site}});
    if (!finding) return;
    describe_overrun(&finding->message, work->name, buffer, access);
    if (hit) text_add(&finding->message, ", into %s", buffer_label(hit).chars);
    explain_bursts(&finding->note, buffer, access);
    if (hit && hit->site.file)
        text_add(&finding->note, "%s%s is allocated at line %d", next_clause(&finding->note),
                 hit->name, hit->site.line);
    if (hit && access->kind != ACCESS_READ) {
        *spill = (Spill){core->state.platform->tensor_count + 1 +
                             (int32_t)(hit - core->state.buffers.items),
                         access->bytes, finding->key};
        spill->bytes.start += buffer->address - hit->address;
    }
    if (harmless)
        text_add(&finding->message, buffer->spare_bytes ? "; the allocator's padding covers them"
                                                        : "; no other buffer is there");
    text_add(&finding->hint, "check the %s of %s, or enlarge %s",
             access->operand->by_indices ? "indices" : "offset, count and strides",
             access->operand->role, buffer->name);
    CoreName name = core_name(core);
    finding_add_site(
        finding, event->site, name.chars, work->pipe, "%s",
        access_label(buffer, access->kind, &access->bytes, access->operand->tile).chars);
    if (buffer->site.file)
        finding_add_site(finding, buffer->site, name.chars, CV_PIPE_S, "allocates %s",
                         buffer->name);
}

/* The finding is gone from the group's list once its phase has ended, and then says no more. */
static void follow_spill(Core *core, Spill *spill, const Event *event, const Access *access) {
    if (!footprints_overlap(&spill->bytes, &access->bytes)) return;
    spill->victim = 0;
    const Findings *findings = &core->group->findings;
    for (size_t i = 0; i < findings->list.count && access->kind == ACCESS_READ; i++) {
        Finding *finding = &findings->list.items[i];
        const FindingKey *key = &finding->key;
        if (key->code == CODE_OUT_OF_BOUNDS && key->variant == spill->key.variant &&
            key->sites[0].line == spill->key.sites[0].line &&
            key->sites[1].line == spill->key.sites[1].line)
            text_add(&finding->note, "%sline %d then reads what was overwritten",
                     next_clause(&finding->note), event->site.line);
    }
}

static void declared(Core *core, int slot, const Event *event) {
    Spill *spill = (Spill *)core->group->observed[slot] + core->index;
    const Operand *reported = NULL;
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
        if (access->operand->buffer == spill->victim) follow_spill(core, spill, event, access);
        if (access->operand != reported &&
            (access->bytes.start < 0 ||
             footprint_end(&access->bytes) - access->padding_bytes > buffer->bytes)) {
            report(core, spill, event, buffer, access);
            reported = access->operand;
        }
    }
}

static bool picking(Core *core, int slot, const Event *span, const Picks *picks) {
    (void)picks;
    const Spill *spill = (Spill *)core->group->observed[slot] + core->index;
    return span->accesses->operand->buffer != spill->victim;
}

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = malloc(GROUP_CORES * sizeof(Spill));
    Spill *spills = group->observed[slot];
    for (int core = 0; spills && core < GROUP_CORES; core++) spills[core].victim = 0;
    return spills;
}

const Observer check_bounds = {.group_begins = group_begins,
                               .declared_after_stray = declared,
                               .picking = picking,
                               .free_group = free};
