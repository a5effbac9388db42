/* small-shape: the kernel has buffers with several slots, and filled no slot twice. Most races are
 * on the way back to a slot, so such a run says little about them. */
#include "check/checks.h"

#include "machine/observer.h"

#include <stdlib.h>

typedef struct {
    _Atomic bool reused;
    Buffer example; /* the first that block 0 read; it has no slots if there is none */
} Launch;

/* By core and buffer: 1 more than the pipe that read it last. */
typedef struct {
    VEC(uint8_t) readers[GROUP_CORES];
} Readers;

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    FOR_EACH_ACCESS (access, event_accesses(event))
        if (core_buffer(&core->state, access->operand->buffer)->slots > 1) return;
    hooks->declared = NULL;
}

static void declared(Core *core, int slot, const Event *event) {
    Launch *launch = core->group->machine->observed[slot];
    if (launch->reused) return stop_declaring(core, slot);
    if (!core->state.has_slots) return;
    Readers *all = core->group->observed[slot];
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        size_t number = (size_t)access->operand->buffer;
        const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
        if (buffer->slots < 2) continue;
        while (all->readers[core->index].count <= number) {
            uint8_t *added = VEC_PUSH(&all->readers[core->index]);
            if (!added) core_out_of_memory(core);
            *added = 0;
        }
        uint8_t *reader = &all->readers[core->index].items[number],
                own = (uint8_t)(event->work->pipe + 1);
        if (access->operand->tile >= buffer->slots ||
            (access->kind != ACCESS_READ && *reader && *reader != own))
            launch->reused = true;
        if (access->kind != ACCESS_READ) continue;
        *reader = own;
        if (!core->group->block && !launch->example.slots) launch->example = *buffer;
    }
}

static void machine_ends(Machine *machine, int slot) {
    const Launch *launch = machine->observed[slot];
    const Buffer *buffer = &launch->example;
    if (launch->reused || !buffer->slots || !machine->ran_to_end ||
        findings_first_error(machine->findings))
        return;
    Finding *finding =
        filter_add(machine->config.filter, machine->findings,
                   (FindingKey){CODE_SMALL_SHAPE, SEVERITY_WARNING, 0, {buffer->site}},
                   (Origin){machine->config.blocks, -1, 0}, false);
    if (!finding) return;
    text_add(&finding->message, "no slot was used twice, so this run says little about races");
    text_add(&finding->hint,
             "also run a shape that gives a core more than %d tiles, or fewer cores",
             buffer->slots);
    finding_add_site(finding, buffer->site, "", CV_PIPE_S, "%s has %d slots", buffer->name,
                     buffer->slots);
}

static bool machine_begins(Machine *machine, int slot) {
    return (machine->observed[slot] = calloc(1, sizeof(Launch)));
}

static bool group_begins(Group *group, int slot) {
    Readers *all = group->observed[slot];
    if (!all && !(all = group->observed[slot] = calloc(1, sizeof *all))) return false;
    for (int core = 0; core < GROUP_CORES; core++) all->readers[core].count = 0;
    return true;
}

static void free_group(void *observed) {
    for (int core = 0; core < GROUP_CORES; core++) VEC_FREE(&((Readers *)observed)->readers[core]);
    free(observed);
}

static void free_machine(Machine *machine, void *observed) { (void)machine, free(observed); }

const Observer check_small_shape = {.machine_begins = machine_begins,
                                    .group_begins = group_begins,
                                    .choose_hooks = choose_hooks,
                                    .declared = declared,
                                    .picking = picks_as_span,
                                    .machine_ends = machine_ends,
                                    .free_group = free_group,
                                    .free_machine = free_machine};
