/* race, for scalar accesses that come in batches: says where a line is ordered after everything
 * that it could meet, and puts a batch in the trails of pipe S. */
#include "check/race.h"

/* Past so many unordered records below it, a permit begins at its own access. */
enum { MOST_EXCLUDED = 16 };

/* ---- Permits ---- */

typedef struct Narrowing {
    Permit *permit;
    int64_t host;
    uint32_t known;
    int left;
} Narrowing;

static bool exclude(Record *record, void *context) {
    Narrowing *narrowing = context;
    Footprint bytes;
    if (!record_bytes_after(record, narrowing->known, &bytes)) return true;
    int64_t start = bytes.start - narrowing->host, own = narrowing->permit->access.bytes.start;
    permit_exclude(narrowing->permit, start, start + bytes.extent_bytes);
    return narrowing->permit->width_bytes &&
           record->bytes.start - narrowing->host < own + narrowing->permit->element_bytes &&
           --narrowing->left;
}

static void narrow(Permit *permit, const Trail *trail, uint32_t known) {
    Narrowing narrowing = {permit, (intptr_t)permit->host, known, MOST_EXCLUDED};
    for (const Scattered *each = trail->scattered; each; each = each->next)
        if (scattered_latest(each) > known)
            permit_exclude(permit, each->start - narrowing.host, each->end - narrowing.host);
    for (int i = 0; trail->picked && i < trail->picked->stencils.count; i++) {
        const Record *span = &trail->picked->stencils.items[i].span;
        if (span->number > known)
            permit_exclude(permit, span->bytes.start - narrowing.host,
                           record_end(span) - narrowing.host);
    }
    if (picked_latest(trail->picked) > known && trail->picked->spans.count)
        permit_exclude(permit, trail->picked->start - narrowing.host,
                       trail->picked->end - narrowing.host);
    /* Records come in order of their starts, so the first above the access ends the search. */
    while (permit->width_bytes && trail->history.root) {
        Footprint window;
        footprint_init(&window, narrowing.host + permit->start_bytes,
                       (int64_t)permit->width_bytes + permit->element_bytes - 1);
        history_visit(&trail->history, &window, known, exclude, &narrowing);
        if (narrowing.left) return;
        permit_exclude(permit, 0, permit->access.bytes.start);
        narrowing.left = -1;
    }
}

bool race_permits(Core *core, int slot, Permit *permit) {
    RaceWatch *watch = core->group->observed[slot];
    const Token *token = &core->pipes[CV_PIPE_S].known;
    cv_memory memory = permit->access.operand->memory;
    AccessKind own = permit->access.kind;
    if (token->presumes) race_confirm_implicit(core, watch, &permit->event);
    const Clock *known = token_sure(token);
    Span buffer = {(intptr_t)permit->host, (intptr_t)permit->host + permit->buffer_bytes};
    uint32_t lanes = race_rivals(core, watch, CV_PIPE_S, &permit->access, buffer);
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        for (AccessKind kind = 0; kind < ACCESS_KINDS; kind++) {
            const Trail *trail = &watch->trails[memory == CV_GM][lane][kind];
            if (!trail_is_empty(trail) && kinds_conflict(kind, own))
                narrow(permit, trail, known->at[lane]);
        }
    }
    return permit->width_bytes;
}

/* ---- Batches ---- */

typedef struct __attribute__((may_alias)) ScalarLine {
    Scattered *scattered; /* once its accesses are */
    Trail *trail;
    bool is_done; /* in this batch */
} ScalarLine;
_Static_assert(sizeof(ScalarLine) <= sizeof(Memo), "it is kept in one");

static inline ScalarLine *line_of(Permit *permit, int slot) {
    return (ScalarLine *)&permit->memos[slot];
}

static bool needs_digests(const Core *core, const Permit *permit) {
    return core->executor.digesting && permit->access.kind == ACCESS_WRITE &&
           permit->access.operand->memory == CV_GM;
}

static inline uint64_t digest_of(const Core *core, const Permit *permit,
                                 const ScalarAccess *access) {
    int64_t position = (intptr_t)permit->host + access->offset_bytes;
    if (position % 4 + permit->element_bytes <= 4) return digest_in_word(access->bits, position);
    return core->executor.compute->digest((const uint8_t *)&access->bits, permit->element_bytes,
                                          position);
}

/* Gives their sum, and lists them if it is given room. */
static inline __attribute__((always_inline)) uint64_t
digest_all(const Core *core, const Permit *permit, ScalarRun run, uint64_t *each) {
    uint64_t sum = 0;
    int64_t host = (intptr_t)permit->host;
    if (permit->element_bytes == 4 && (host + permit->first_byte) % 4 == 0) {
        FOR_EACH_IN_RUN(access, run) {
            uint64_t digest = access->bits * digest_key(host + access->offset_bytes);
            if (each)
                *each++ = digest;
            else
                sum += digest;
        }
        return sum;
    }
    FOR_EACH_IN_RUN(access, run) {
        uint64_t digest = digest_of(core, permit, access);
        if (each)
            *each++ = digest;
        else
            sum += digest;
    }
    return sum;
}

/* There must be room for them. */
static void list_touches(const Core *core, const ScalarBatch *batch, const Permit *permit,
                         ScalarRun run, Scattered *scattered) {
    int64_t host = (intptr_t)permit->host;
    int bytes = permit->element_bytes;
    Touch *touch = scattered->touches.items + scattered->touches.count;
    uint64_t zero = scattered_place(scattered, host, bytes);
    uint32_t number_less_step = batch->first_number - (uint32_t)batch->first_step;
    FOR_EACH_IN_RUN(access, run) {
        *touch++ = (Touch){zero + ((uint64_t)access->offset_bytes << OFFSET_SHIFT),
                           number_less_step + (uint32_t)access->step, (uint32_t)access->step};
    }
    uint64_t *digests = scattered->has_digests ? scattered->digests.items : NULL;
    if (digests) digest_all(core, permit, run, &digests[scattered->touches.count]);
    scattered->touches.count = (size_t)(touch - scattered->touches.items);
    if (run.end == permit->end)
        return scattered_widen(scattered, host + permit->first_byte, host + permit->end_byte,
                               bytes);
    FOR_EACH_IN_RUN(access, run) {
        scattered_widen(scattered, host + access->offset_bytes, host + access->offset_bytes + bytes,
                        bytes);
    }
}

/* The list is filled to the brim before it gets more room, as by single accesses. What it is
 * thinned to decides which of an access's races is met first. */
static bool add_touches(Core *core, const ScalarBatch *batch, const Permit *permit,
                        Scattered *scattered) {
    const Operand *operand = permit->access.operand;
    TouchHeader header = {operand->memory == CV_GM ? core->pipes[CV_PIPE_S].known.remote : NULL,
                          operand->tile, .high_step = (uint32_t)(permit->end[-1].step >> 32)};
    if (batch->first_step >> 32 != header.high_step || scattered->touches.count > MOST_TOUCHES)
        return false;
    for (ScalarRun run = {.end = permit->accesses}; run.end != permit->end;) {
        if (!scattered_expect(scattered, header)) core_out_of_memory(core);
        int64_t room = (int64_t)(scattered->touches.capacity - scattered->touches.count);
        run = (ScalarRun){run.end, run.end + min64(room, permit->end - run.end)};
        list_touches(core, batch, permit, run, scattered);
    }
    return true;
}

static inline Record *series_for(const Core *core, const ScalarBatch *batch, const Permit *permit,
                                 const ScalarAccess *access, Trail *trail) {
    return trail_series_at(trail, permit->site, permit->ref.buffer,
                           (intptr_t)permit->host + access->offset_bytes, permit->element_bytes,
                           scalar_number(batch, access), core->pipes[CV_PIPE_S].known.remote);
}

/* All of the permit's accesses at once, if they go on with a series. */
static bool add_to_series(const Core *core, const ScalarBatch *batch, const Permit *permit,
                          Trail *trail) {
    const ScalarAccess *first = permit->accesses;
    Record *series = permit->is_even ? series_for(core, batch, permit, first, trail) : NULL;
    int64_t count = permit->end - first;
    if (!series || series->count + count > series->quiet_count ||
        (count > 1 && (first[1].offset_bytes - first->offset_bytes != series->pitch_bytes ||
                       first[1].step - first->step != series->number_pitch)))
        return false;
    trail_lengthen(trail, series, count,
                   needs_digests(core, permit) ? digest_all(core, permit, scalars_of(permit), NULL)
                                               : 0);
    return true;
}

static void add_one(Core *core, int slot, const ScalarBatch *batch, ScalarTurn turn) {
    Permit *permit = turn.permit;
    ScalarLine *line = line_of(permit, slot);
    uint64_t digest = needs_digests(core, permit) ? digest_of(core, permit, turn.access) : 0;
    Record *series = series_for(core, batch, permit, turn.access, line->trail);
    if (series) return trail_lengthen(line->trail, series, 1, digest);
    core->executor.digest = digest;
    line->scattered =
        race_add_access(core, slot, scalar_event(batch, turn), &permit->access).scattered;
}

/* A line with two element types has two permits, whose accesses must be listed in turn. */
static bool shares_its_line(const ScalarBatch *batch, const Permit *permit) {
    for (const Permit *other = batch->permits; other; other = other->next_granted)
        if (other != permit && other->site.line == permit->site.line &&
            other->ref.buffer == permit->ref.buffer && other->access.kind == permit->access.kind)
            return true;
    return false;
}

/* Gives whether its accesses are in their trail. */
static bool add_together(Core *core, int slot, const ScalarBatch *batch, Permit *permit) {
    RaceWatch *watch = core->group->observed[slot];
    int lane = clock_lane(core->index, CV_PIPE_S);
    ScalarLine *line = line_of(permit, slot);
    cv_memory memory = permit->access.operand->memory;
    uint32_t number = scalar_number(batch, permit->end - 1),
             step = (uint32_t)permit->accesses->step;
    Span span = {(intptr_t)permit->host + permit->first_byte,
                 (intptr_t)permit->host + permit->end_byte};
    race_note_span(core, watch, CV_PIPE_S, &permit->access, span, number);
    uint32_t *first_step = race_first_step(watch, lane, permit->site);
    if (!*first_step || step < *first_step) *first_step = step;
    line->trail = &watch->trails[memory == CV_GM][lane][permit->access.kind];
    return line->is_done = core_buffer(&core->state, permit->ref.buffer)->constant ||
                           (line->scattered ? !shares_its_line(batch, permit) &&
                                                  add_touches(core, batch, permit, line->scattered)
                                            : add_to_series(core, batch, permit, line->trail));
}

void race_took_scalars(Core *core, int slot, const ScalarBatch *batch) {
    bool is_done = true;
    for (Permit *permit = batch->permits; permit; permit = permit->next_granted)
        is_done &= add_together(core, slot, batch, permit);
    if (is_done) return;
    for (const ScalarTurn *turn = scalar_turns(batch), *end = turn + batch->count; turn < end;
         turn++)
        if (!line_of(turn->permit, slot)->is_done) add_one(core, slot, batch, *turn);
}
