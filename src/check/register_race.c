/* race, inside one vector function, where the chip orders two accesses to UB only by a barrier or
 * through registers: they use the same one, or the store's value is made from the load's.
 *
 * It is a warning, because the vendor's compiler assigns the real registers and may add barriers.
 *
 * Each block of UB names its latest load and its latest store, in a ring of recent accesses. An
 * access that covers part of a block links to the one before it there.
 */
#include "check/checks.h"

#include "base/math.h"
#include "machine/observer.h"
#include "registers/registers.h"

#include <stdlib.h>

enum { LOAD, STORE };
/* An access so far back counts as finished, and so does a load 64 loads back. */
enum { REMEMBERED = 2048, LONGEST_CHAIN = 32, RECENT_LOADS = 64 };

typedef struct Past {
    const char *file;
    const void *reg;
    int32_t line;
    uint32_t start, end;
    uint32_t load;      /* the loads begun before it */
    uint32_t covered;   /* the bytes of its first block that it or its chain there touches */
    uint32_t before[2]; /* in its first and its last block */
} Past;

typedef struct Recent {
    uint32_t latest, first; /* the numbers of accesses, which rise from function to function */
    uint32_t fenced[2][2];  /* by the earlier and the later kind: the latest before a barrier */
    Past ring[REMEMBERED];
    int64_t blocks;
    uint32_t last[]; /* by kind and block */
} Recent;

static Past *past_of(Recent *recent, uint32_t number) {
    return &recent->ring[(number - recent->first) % REMEMBERED];
}

static void forget(Recent *recent) {
    if (recent->latest > INT32_MAX) {
        recent->latest = 0;
        memset(recent->last, 0, 2 * (size_t)recent->blocks * sizeof *recent->last);
    }
    recent->first = recent->latest;
    for (int i = 0; i < 4; i++) recent->fenced[i / 2][i % 2] = recent->latest;
}

static void starting(Core *core, int slot, const Event *event) {
    if (event->midway || event->work->family->flow != FLOW_CALL) return;
    void **own = &core->group->observed[slot];
    int64_t blocks = core->state.memories[CV_UB]->capacity_bytes / BLOCK_BYTES;
    if (!*own) *own = calloc(1, sizeof(Recent) + 2 * (size_t)blocks * sizeof(uint32_t));
    if (!*own) core_out_of_memory(core);
    ((Recent *)*own)->blocks = blocks;
    forget(*own);
}

static void barrier(Core *core, int slot, cv_accesses earlier, cv_accesses later) {
    Recent *recent = core->group->observed[slot];
    for (int i = 0; i < 4; i++)
        if ((earlier >> i / 2 & 1) && (later >> i % 2 & 1))
            recent->fenced[i / 2][i % 2] = recent->latest;
}

__attribute__((noinline)) static void report(Core *core, const RegisterAccess *access,
                                             const Past *past, int past_kind) {
    static const char *const nouns[] = {"load", "store"};
    cv_site site = {past->file, past->line};
    Finding *finding = core_report(
        core, core->running->step,
        (FindingKey){
            CODE_RACE, SEVERITY_WARNING, -2 - 2 * past_kind - access->write, {access->site, site}});
    if (!finding) return;
    const Buffer *buffer = access->buffer;
    text_add(&finding->message, "in a vector function, a %s %s can overtake an earlier %s",
             access->write ? "store to" : "load from", buffer_label(buffer).chars,
             nouns[past_kind]);
    const char *format = "%s bytes %lld..%lld";
    int64_t start = access->address - buffer->address;
    finding_add_site(
        finding, access->site, core_name(core).chars, CV_PIPE_V, format,
        access->write ? "writes" : "reads", (long long)start,
        (long long)(start + (access->count - 1) * access->pitch_bytes + access->bytes));
    finding_add_site(finding, site, core_name(core).chars, CV_PIPE_V, format,
                     past_kind ? "writes" : "reads", (long long)(past->start - buffer->address),
                     (long long)(past->end - buffer->address));
    text_add(&finding->note,
             "only a barrier or a register orders accesses there, and neither joins these two");
    text_add(&finding->hint,
             "put vf_barrier(VfPipe.%s, VfPipe.%s), or in C cv_reg_barrier, between the two",
             past_kind ? "STORE" : "LOAD", access->write ? "STORE" : "LOAD");
}

/* A bit for each, of those in the block where they start. */
static uint32_t bytes_in_block(uint32_t start, uint32_t end) {
    return (uint32_t)(first_lanes(min64(end - start, BLOCK_BYTES)) << start % BLOCK_BYTES);
}

/* The latest access of a kind, after number `floor`, that touches these bytes of a block; or 0. */
static inline uint32_t latest_touching(Recent *recent, int kind, uint32_t block, uint32_t start,
                                       uint32_t end, uint32_t floor) {
    uint32_t number = recent->last[kind * recent->blocks + block];
    start = (uint32_t)max64(start, block * BLOCK_BYTES);
    end = (uint32_t)min64(end, (block + 1) * BLOCK_BYTES);
    const Past *head = past_of(recent, number);
    if (number <= floor ||
        (head->start / BLOCK_BYTES == block && !(head->covered & bytes_in_block(start, end))))
        return 0;
    for (int steps = 0; number > floor && steps < LONGEST_CHAIN; steps++) {
        const Past *past = past_of(recent, number);
        if (past->start < end && start < past->end) return number;
        number = past->before[past->start / BLOCK_BYTES != block];
    }
    return 0;
}

static bool feeds(const Past *load, const RegisterAccess *store) {
    return load->reg == store->reg || (store->made_from >> load->load % RECENT_LOADS & 1) ||
           (uint32_t)store->loads_begun - load->load > RECENT_LOADS;
}

/* Gives whether it found a race in this block. */
static bool judge_block(Core *core, Recent *recent, const RegisterAccess *access, uint32_t block,
                        uint32_t start, uint32_t end) {
    uint32_t oldest = (uint32_t)max64(recent->first, (int64_t)recent->latest + 1 - REMEMBERED);
    uint32_t store = latest_touching(recent, STORE, block, start, end,
                                     (uint32_t)max64(oldest, recent->fenced[STORE][access->write]));
    if (access->write) {
        uint32_t load = latest_touching(recent, LOAD, block, start, end, oldest);
        if (load > max64(store, recent->fenced[LOAD][STORE]) &&
            !feeds(past_of(recent, load), access)) {
            report(core, access, past_of(recent, load), LOAD);
            return true;
        }
        /* The two stores are ordered through a load between them, or that load was reported. */
        bool after_loads =
            access->made_from || recent->fenced[LOAD][STORE] > recent->fenced[STORE][LOAD];
        if (load > store || (after_loads && store <= recent->fenced[STORE][LOAD])) return false;
    }
    if (!store || past_of(recent, store)->reg == access->reg) return false;
    report(core, access, past_of(recent, store), STORE);
    return true;
}

/* Whether the usual cases settle a whole register: no store to its blocks is pending, and for a
 * store neither is any load, or one of just those blocks feeds it. */
static bool is_plainly_ordered(Recent *recent, const RegisterAccess *access, uint32_t block) {
    const uint32_t *loads = &recent->last[block];
    const uint32_t *stores = loads + recent->blocks;
    int32_t fence = (int32_t)recent->fenced[STORE][access->write];
    int32_t pending = 0;
    for (int i = 0; i < REPEAT_BLOCKS; i++) pending |= fence - (int32_t)stores[i];
    if (pending < 0 || !access->write) return pending >= 0;
    uint32_t differing = 0;
    fence = (int32_t)recent->fenced[LOAD][STORE];
    for (int i = 0; i < REPEAT_BLOCKS; i++) {
        pending |= fence - (int32_t)loads[i];
        differing |= loads[i] ^ loads[0];
    }
    const Past *load = past_of(recent, loads[0]);
    return pending >= 0 || (!differing && load->start == access->address &&
                            load->end == load->start + REGISTER_BYTES && feeds(load, access));
}

/* What a partial access must link to. One with the same bytes hides the access before it. */
static uint32_t link_for(Recent *recent, uint32_t start, uint32_t end, uint32_t number, int side) {
    const Past *past = past_of(recent, number);
    bool same = number > recent->first && number + REMEMBERED > recent->latest &&
                past->start == start && past->end == end;
    return same ? past->before[side] : number;
}

static void accessed(Core *core, int slot, const RegisterAccess *access) {
    Recent *recent = core->group->observed[slot];
    if (recent->latest > INT32_MAX) forget(recent);
    uint32_t start = (uint32_t)access->address;
    uint32_t end = start + (uint32_t)((access->count - 1) * access->pitch_bytes + access->bytes);
    uint32_t first = start / BLOCK_BYTES;
    uint32_t last = (end - 1) / BLOCK_BYTES;
    uint32_t step = access->count > 1 ? (uint32_t)access->pitch_bytes / BLOCK_BYTES : 1;
    bool whole = access->bytes == REGISTER_BYTES && start % BLOCK_BYTES == 0;
    if (!whole || !is_plainly_ordered(recent, access, first))
        for (uint32_t block = first;
             block <= last && !judge_block(core, recent, access, block, start, end);)
            block += step;

    uint32_t *blocks = &recent->last[access->write * recent->blocks];
    uint32_t number = ++recent->latest;
    uint32_t covered = UINT32_MAX;
    uint32_t before[2] = {0, 0};
    if (whole) {
        for (size_t i = 0; i < REPEAT_BLOCKS; i++) (blocks + first)[i] = number;
    } else {
        const Past *head = past_of(recent, blocks[first]);
        covered = bytes_in_block(start, end);
        if (blocks[first] > recent->first)
            covered |= head->start / BLOCK_BYTES == first ? head->covered : UINT32_MAX;
        before[0] = link_for(recent, start, end, blocks[first], 0);
        before[1] = first == last ? before[0] : link_for(recent, start, end, blocks[last], 1);
        for (uint32_t block = first; block <= last; block += step) blocks[block] = number;
    }
    *past_of(recent, number) = (Past){access->site.file,
                                      access->reg,
                                      access->site.line,
                                      start,
                                      end,
                                      (uint32_t)access->loads_begun,
                                      covered,
                                      {before[0], before[1]}};
}

const Observer check_register_races = {
    .starting = starting,
    .register_access = accessed,
    .register_barrier = barrier,
    .free_group = free,
};
