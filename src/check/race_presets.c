/* Whether the flag that mends a race must be preset, and how deep. */
#include "check/race.h"

#include "machine/observer.h"

/* How one line has used a buffer so far: all of its slots, or if it has none, the same bytes. */
typedef struct {
    const Record *record; /* one of the line's */
    const Buffer *buffer;
    uint64_t slots; /* a bit for each that the line has used */
    bool shares;    /* another line of its pipe uses them in the same way */
} LineUse;

static bool note_use(Record *other, void *context) {
    LineUse *use = context;
    const Record *record = use->record;
    int slot = other->buffer - record->buffer + use->buffer->slot;
    if (use->buffer->slots > 1 ? slot < 0 || slot >= use->buffer->slots
                               : slot || !footprints_overlap(&other->bytes, &record->bytes))
        return true;
    if (other->site.line == record->site.line)
        use->slots |= 1ULL << slot;
    else
        use->shares = true;
    return true;
}

static bool note_touch(Scattered *scattered, Touch *touch, void *context) {
    Record other = touch_record(scattered, touch);
    return note_use(&other, context), false;
}

static LineUse use_of(const Trail *trail, const Record *record, const Buffer *buffer) {
    LineUse use = {.record = record, .buffer = buffer};
    history_visit(&trail->history, NULL, 0, note_use, &use);
    for (Scattered *each = trail->scattered; each; each = each->next) {
        if (buffer->slots > 1)
            note_use(&each->model, &use);
        else
            scattered_visit(each, &record->bytes, 0, note_touch, &use);
    }
    return use;
}

/* Completes a hint that names a flag. Across passes of a loop the first wait comes before any set,
 * and the later line may run a pass ahead for each slot that it uses. But where other lines take
 * some of the tiles, passes do not count tiles, and the event must be that of the whole buffer. */
void race_hint_presets(Finding *finding, const Core *core, const Race *race, LinePast of_earlier,
                       LinePast of_later) {
    const Record *earlier = race->earlier;
    const Record *later = race->later;
    const Pipes *targets = core->state.platform->architecture->flag_targets[core->identity.side];
    if (earlier->core != later->core || earlier->pipe == later->pipe ||
        !pipes_have(targets[earlier->pipe], later->pipe))
        return;
    const Buffer *buffer = race->later_buffer;
    LineUse waiter = use_of(of_later.trail, later, buffer);
    bool shared = waiter.shares || use_of(of_earlier.trail, earlier, race->earlier_buffer).shares;
    bool refills = earlier->kind == ACCESS_READ && earlier->buffer == later->buffer;
    bool same_tile = later->kind == ACCESS_READ && later->tile >= 0 && earlier->tile == later->tile;
    int depth = 1;
    if (shared && refills && buffer->memory != CV_GM) {
        text_add(&finding->hint, ", and likewise for every other tile of %s", buffer->name);
        if (buffer->slots > 1 && later->tile - earlier->tile == buffer->slots)
            depth = buffer->slots;
    } else if (!of_later.first_step || of_later.first_step > of_earlier.first_step || same_tile) {
        return;
    } else if (!shared && waiter.slots) {
        depth = __builtin_popcountll(waiter.slots);
    }
    text_add(&finding->hint, ", as a preset event of depth %d", depth);
}
