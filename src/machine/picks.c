/* Declares the runs that a gather or a scatter has picked. An observer takes them all at once where
 * it can do so exactly, and otherwise gets them one by one, like any other access. */
#include "machine/internal.h"

/* So few are quicker one by one. */
enum { FEW_PICKS = 8 };

/* A byte for each place from the lowest to the highest, and a zero after them. */
typedef struct Marks {
    uint8_t *used;
    int64_t places;
    int shift;
} Marks;

static Marks mark_picks(const Executor *executor, const Picks *picks) {
    int shift = __builtin_ctzll((uint64_t)picks->run_bytes);
    int64_t places = ((picks->highest - picks->lowest) >> shift) + 1;
    uint8_t *used = memset(executor->scratch, 0, (size_t)places + 1);
    Picks own = *picks;
#pragma GCC unroll 8
    for (int64_t i = 0; i < own.count; i++) used[(pick_at(&own, i) - own.lowest) >> shift] = 1;
    return (Marks){used, places, shift};
}

/* Makes `run` the next stretch of marked places, from place `*at` on. */
static bool next_stretch(Access *run, const Access *span, Marks marks, int64_t *at) {
    if (*at >= marks.places) return false;
    int64_t first =
        (uint8_t *)memchr(marks.used + *at, 1, (size_t)(marks.places - *at)) - marks.used;
    for (*at = first; marks.used[*at];) ++*at;
    footprint_init(&run->bytes, span->bytes.start + (first << marks.shift),
                   (*at - first) << marks.shift);
    return true;
}

/* The observers' hooks that an access which comes midway would reach. */
static unsigned listeners(const Core *core) {
    const unsigned *hooked = core->group->machine->hooked;
    return hooked[HOOK_NUMBER(declared)] | hooked[HOOK_NUMBER(starting)] |
           hooked[HOOK_NUMBER(finished)] |
           (core->has_strayed ? hooked[HOOK_NUMBER(declared_after_stray)] : 0) |
           (core->state.aliased ? hooked[HOOK_NUMBER(declared_with_aliases)] : 0);
}

bool picks_as_span(Core *core, int slot, const Event *span, const Picks *picks) {
    (void)picks;
    const Observer *observer = core->group->machine->config.observers[slot];
    if (core->has_strayed && observer->declared_after_stray)
        observer->declared_after_stray(core, slot, span);
    if (core->state.aliased && observer->declared_with_aliases)
        observer->declared_with_aliases(core, slot, span);
    if (observer->declared) observer->declared(core, slot, span);
    if (observer->starting) observer->starting(core, slot, span);
    if (observer->finished) observer->finished(core, slot, span);
    return true;
}

/* Gives the observers that have not taken them. */
static unsigned offer(Core *core, const Event *span, const Picks *picks) {
    const Machine *machine = core->group->machine;
    unsigned wanting = listeners(core);
    for (unsigned left = wanting & machine->hooked[HOOK_NUMBER(picking)]; left; left &= left - 1) {
        int slot = __builtin_ctz(left);
        if (machine->config.observers[slot]->picking(core, slot, span, picks))
            wanting &= ~(1U << slot);
    }
    return wanting;
}

static bool lies_in_its_buffer(const Core *core, const Access *span) {
    return span->bytes.start >= 0 &&
           footprint_end(&span->bytes) <= core_buffer(&core->state, span->operand->buffer)->bytes;
}

bool executor_touch_picks(Executor *executor, const Access *span, const Picks *picks) {
    Core *core = (Core *)executor;
    Marks marks = {0};
    /* A write that leaves no gap is a tile like any other. */
    if (span->kind == ACCESS_WRITE && picks->count * picks->run_bytes >= span->bytes.run_bytes) {
        marks = mark_picks(executor, picks);
        if (!memchr(marks.used, 0, (size_t)marks.places)) return executor_touch(executor, span);
    }
    Event event = {core->running, core->running->site, span, 1, true};
    bool is_offered = picks->count > FEW_PICKS && lies_in_its_buffer(core, span) &&
                      admit_work(core, &event) != REFUSED;
    unsigned wanting = is_offered ? offer(core, &event, picks) : 0;
    if (is_offered && !wanting) return true;
    if (!marks.used) marks = mark_picks(executor, picks);
    Access run = *span;
    event.accesses = &run;
    for (int64_t at = 0; next_stretch(&run, span, marks, &at);) {
        if (!is_offered && !executor_touch(executor, &run)) return false;
        for (unsigned left = wanting; left; left &= left - 1)
            picks_as_span(core, __builtin_ctz(left), &event, picks);
    }
    return true;
}

bool core_declare_stencil(Core *core, cv_site site, const Access *span, const Stencil *stencil) {
    Event event = {core->running, site, span, 1, true};
    if (admit_work(core, &event) == REFUSED) return false;
    Picks picks = {.lowest = span->bytes.start, .stencil = stencil};
    unsigned wanting = offer(core, &event, &picks);
    Access run = *span;
    event.accesses = &run;
    for (StencilRun at = {0}; wanting && stencil_next(stencil, &at);) {
        footprint_init(&run.bytes, at.start, at.bytes);
        for (unsigned left = wanting; left; left &= left - 1)
            picks_as_span(core, __builtin_ctz(left), &event, &picks);
    }
    return true;
}
