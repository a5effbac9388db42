/* out-of-bounds: two buffers that are both in use share addresses. */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"

/* A write with no gaps. Its bytes count from the start of the memory. */
typedef struct {
    int32_t buffer; /* 0 for none */
    cv_memory memory;
    int64_t start, end;
    cv_site site;
    cv_pipe pipe;
} Write;

/* A write that nothing has read yet, and what another buffer has put over it. */
typedef struct {
    Write own, over;
} Unread;

enum { MOST_UNREAD = 16 };

typedef struct {
    int unread_count;
    Unread unread[MOST_UNREAD]; /* oldest first */
} Watch;

/* A buffer inside another is a view of it, and so is one at the same addresses, unless it wipes out
 * all that was written under another name. */
static bool are_rivals(const CoreState *state, const Write *first, const Write *second) {
    const Buffer *a = core_buffer(state, first->buffer), *b = core_buffer(state, second->buffer);
    int64_t starts = a->address - b->address, ends = starts + a->bytes - b->bytes;
    if (starts || ends) return starts * ends > 0 && buffers_overlap(a, b);
    return second->start <= first->start && second->end >= first->end && a->dtype == b->dtype &&
           strcmp(a->name, b->name) != 0;
}

/* A warning, since the chip knows no buffers, and the kernel may mean it. */
static void report_rivals(Core *core, const Event *event, const Unread *unread) {
    const Write *own = &unread->own, *over = &unread->over;
    Finding *finding = core_report(
        core, event->work->step,
        (FindingKey){
            CODE_OUT_OF_BOUNDS, SEVERITY_WARNING, ACCESS_KINDS, {event->site, over->site}});
    if (!finding) return;
    const Buffer *a = core_buffer(&core->state, own->buffer);
    const Buffer *b = core_buffer(&core->state, over->buffer);
    text_add(&finding->message, "%s and %s share addresses, and both are in use",
             buffer_label(a).chars, buffer_label(b).chars);
    text_add(&finding->hint, "move one of them, or write %s only after the last read of %s",
             b->name, a->name);
    CoreName name = core_name(core);
    finding_add_site(finding, event->site, name.chars, event->work->pipe, "reads %s", a->name);
    finding_add_site(finding, over->site, name.chars, over->pipe,
                     "writes %s, over bytes %lld..%lld of %s", b->name,
                     (long long)(over->start - a->address), (long long)(over->end - a->address),
                     a->name);
    finding_add_site(finding, own->site, name.chars, own->pipe, "writes %s", a->name);
}

/* False once there is no more to learn of it. */
static bool follow_unread(Core *core, Unread *unread, const Event *event, const Access *access,
                          const Write *now) {
    const Write *own = &unread->own;
    if (own->memory != now->memory || own->start >= now->end || now->start >= own->end) return true;
    if (unread->over.buffer && now->buffer != own->buffer) return true;
    if (unread->over.buffer && access->kind == ACCESS_READ) {
        Footprint lost;
        footprint_init(&lost, unread->over.start - now->start + access->bytes.start,
                       unread->over.end - unread->over.start);
        if (!footprints_overlap(&lost, &access->bytes)) return true;
        report_rivals(core, event, unread);
    }
    /* Calls and scalar stores may come through pointers, whose buffers are only a guess. */
    if (access->kind == ACCESS_READ || access->bytes.rank || event->work->pipe == CV_PIPE_S ||
        work_has(event->work, RUNS_CODE) || !are_rivals(&core->state, own, now))
        return false;
    unread->over = *now;
    unread->over.start = max64(now->start, own->start);
    unread->over.end = min64(now->end, own->end);
    return true;
}

static void follow_access(Core *core, Watch *watch, const Event *event, const Buffer *buffer,
                          const Access *access) {
    int64_t start = buffer->address + access->bytes.start;
    Write now = {access->operand->buffer,
                 buffer->memory,
                 start,
                 start + access->bytes.extent_bytes,
                 event->site,
                 event->work->pipe};
    int kept = 0;
    for (int i = 0; i < watch->unread_count; i++)
        if (follow_unread(core, &watch->unread[i], event, access, &now))
            watch->unread[kept++] = watch->unread[i];
    if (access->kind != ACCESS_READ && !access->bytes.rank && !buffer->whole) {
        if (kept == MOST_UNREAD)
            memmove(watch->unread, watch->unread + 1, (size_t)--kept * sizeof(Unread));
        watch->unread[kept++] = (Unread){.own = now};
    }
    watch->unread_count = kept;
}

static void declared(Core *core, int slot, const Event *event) {
    Watch *watch = (Watch *)core->group->observed[slot] + core->index;
    for (int i = 0; i < event->count && core->state.aliased; i++) {
        const Access *access = &event->accesses[i];
        const Buffer *buffer = core_buffer(&core->state, access->operand->buffer);
        if (buffer->memory != CV_GM && !access->operand->second_ub)
            follow_access(core, watch, event, buffer, access);
    }
}

/* The span is as good as its runs if it is read, and they reach each plain write that it does. */
static bool picking(Core *core, int slot, const Event *span, const Picks *picks) {
    const Watch *watch = (Watch *)core->group->observed[slot] + core->index;
    const Access *access = span->accesses;
    if (access->kind != ACCESS_READ) return false;
    int64_t start = access->operand->address + access->bytes.start;
    for (const Unread *unread = watch->unread; unread < watch->unread + watch->unread_count;
         unread++) {
        const Write *own = &unread->own;
        if (own->memory != CV_UB || own->start >= start + access->bytes.extent_bytes ||
            start >= own->end)
            continue;
        Footprint written;
        footprint_init(&written, own->start, own->end - own->start);
        if (unread->over.buffer || !picks_overlap(picks, start, &written)) return false;
    }
    return picks_as_span(core, slot, span, picks);
}

static bool group_begins(Group *group, int slot) {
    if (!group->observed[slot]) group->observed[slot] = malloc(GROUP_CORES * sizeof(Watch));
    Watch *watches = group->observed[slot];
    for (int core = 0; watches && core < GROUP_CORES; core++) watches[core].unread_count = 0;
    return watches;
}

const Observer check_sharing = {.group_begins = group_begins,
                                .declared_with_aliases = declared,
                                .picking = picking,
                                .free_group = free};
