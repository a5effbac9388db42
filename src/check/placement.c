/* invalid-argument, as a warning: a core reaches the other side's memory through a buffer that the
 * two sides have allocated at different addresses. */
#include "check/checks.h"

#include "machine/observer.h"

#include <stdlib.h>

enum { MOST_CROSSINGS = 64 };

/* The first use by each core of each buffer of the other side. */
typedef struct Crossings {
    int count;
    struct {
        int core;
        int32_t buffer;
        cv_site site;
        cv_pipe pipe;
    } items[MOST_CROSSINGS];
} Crossings;

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = malloc(sizeof(Crossings));
    if (group->observed[slot]) ((Crossings *)group->observed[slot])->count = 0;
    return group->observed[slot];
}

static cv_memory foreign_memory(const Core *core) {
    return core->identity.side == SIDE_CUBE ? CV_UB : CV_L1;
}

static void choose_hooks(const Core *core, const Event *event, EventHooks *hooks) {
    if (!event_reaches(event, foreign_memory(core))) hooks->declared = NULL;
}

static void declared(Core *core, int slot, const Event *event) {
    Crossings *all = core->group->observed[slot];
    cv_memory foreign = foreign_memory(core);
    for (const Access *access = event->accesses; access < event->accesses + event->count;
         access++) {
        if (access->operand->memory != foreign) continue;
        int i = 0;
        while (i < all->count && (all->items[i].core != core->index ||
                                  all->items[i].buffer != access->operand->buffer))
            i++;
        if (i < all->count || i == MOST_CROSSINGS) continue;
        all->items[all->count].core = core->index;
        all->items[all->count].buffer = access->operand->buffer;
        all->items[all->count].site = event->site;
        all->items[all->count++].pipe = event->work->pipe;
    }
}

/* The owner's buffer of that name, if none of that name is at the same address. */
static const Buffer *displaced(const Core *owner, const Buffer *used) {
    const Buffer *found = NULL;
    for (size_t i = 0; i < owner->state.buffers.count; i++) {
        const Buffer *own = &owner->state.buffers.items[i];
        if (own->memory != used->memory || own->slot != used->slot ||
            strcmp(own->name, used->name) != 0)
            continue;
        if (own->address == used->address) return NULL;
        found = own;
    }
    return found;
}

static void kernel_ended(Core *core, int slot) {
    const Crossings *all = core->group->observed[slot];
    const Core *owner = &core->group->cores[!core->index]; /* the cube, or the first vector core */
    for (int i = 0; i < all->count; i++) {
        if (all->items[i].core != core->index) continue;
        const Buffer *used = core_buffer(&core->state, all->items[i].buffer);
        const Buffer *own = displaced(owner, used);
        Finding *finding = own ? core_report(core, UINT64_MAX,
                                             (FindingKey){CODE_INVALID_ARGUMENT,
                                                          SEVERITY_WARNING,
                                                          0,
                                                          {all->items[i].site, own->site}})
                               : NULL;
        if (!finding) continue;
        text_add(&finding->message,
                 "%s is at address %lld for the %s core, and at %lld for the %s core that holds it",
                 buffer_label(used).chars, (long long)used->address, side_name(core->identity.side),
                 (long long)own->address, side_name(owner->identity.side));
        text_add(&finding->hint,
                 "allocate the buffers that both sides use first, in the same order on both");
        finding_add_site(finding, all->items[i].site, core_name(core).chars, all->items[i].pipe,
                         "uses it");
        finding_add_site(finding, own->site, core_name(owner).chars, CV_PIPE_S, "allocates it");
    }
}

const Observer check_placement = {.group_begins = group_begins,
                                  .choose_hooks = choose_hooks,
                                  .declared = declared,
                                  .picking = picks_as_span,
                                  .kernel_ended = kernel_ended,
                                  .free_group = free};
