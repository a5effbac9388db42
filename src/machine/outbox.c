#include "machine/outbox.h"

#include "base/math.h"
#include "base/system.h"
#include "machine/internal.h"

#include <stdlib.h>

enum {
    SHEET_BYTES = 16 << 10,
    /* Past its share of the first, a block forgets the oldest stores of its floods. */
    KEPT_STORES = 1 << 17,
    FEWEST_KEPT_STORES = 1 << 13,
};

/* Followed by its token's clock, and by its sure clock if it presumes, for the lanes in use. */
typedef struct Heading {
    uint8_t *address;
    cv_site site;
    int64_t phase;
    uint64_t stamp; /* orders the blocks' stores to places that several have claimed */
    const Remote *remote;
    Stamp from[2];
    uint8_t core, pipe, line_place;
    bool presumes, may_overtake, is_atomic, is_shared;
    uint32_t place, first_number; /* of a slip for `address`; and what is added to each number */
} Heading;

struct Sheet {
    Sheet *next;
    size_t used_bytes; /* once there is a next */
    uint64_t posted;   /* by then */
    uint64_t lines;    /* a bit for each that has a heading here */
    _Alignas(SLIP_ALIGNMENT) uint8_t bytes[SHEET_BYTES];
};

struct Outboxes {
    const Machine *machine;
    bool (*pin)(Board *, const SmallStore *);
    Board *board;
    size_t clock_bytes;
    Claim *_Atomic *claims; /* by tensor; NULL until it has any */
    pthread_mutex_t lock;
    bool out_of_memory;
    _Alignas(64) _Atomic uint64_t stamp;
    Outbox of_block[];
};

Outboxes *outboxes_new(const Machine *machine, bool (*pin)(Board *, const SmallStore *),
                       Board *board) {
    const MachineConfig *config = &machine->config;
    size_t bytes = sizeof(Outboxes) + (size_t)config->blocks * sizeof(Outbox);
    Outboxes *all = aligned_alloc(_Alignof(Outboxes), bytes);
    if (!all) return NULL;
    memset(all, 0, bytes);
    all->machine = machine;
    all->pin = pin;
    all->board = board;
    all->clock_bytes = sizeof(uint32_t) * CORE_LANES * (size_t)cores_in_block(config->cores);
    pthread_mutex_init(&all->lock, NULL);
    all->claims = calloc((size_t)config->platform.tensor_count, sizeof *all->claims);
    return all->claims ? all : (free(all), NULL);
}

void outboxes_free(Outboxes *all) {
    if (!all) return;
    const MachineConfig *config = &all->machine->config;
    for (int64_t block = 0; block < config->blocks; block++)
        for (Sheet *sheet = all->of_block[block].first, *next; sheet; sheet = next)
            next = sheet->next, free(sheet);
    for (int32_t i = 0; i < platform_tensors_in_use(&config->platform); i++) free(all->claims[i]);
    free((void *)all->claims);
    free(all);
}

/* ---- Passing stores on, with the lock held ---- */

static void drop_first_sheet(Outbox *outbox) {
    Sheet *sheet = outbox->first;
    outbox->first = sheet->next;
    outbox->read_bytes = 0;
    free(sheet);
}

static bool has_unread(const Outbox *outbox) { return outbox->passed != outbox->posted; }

/* There must be one. */
static const Slip *oldest_store(Outbox *outbox, Heading *heading) {
    for (;;) {
        if (outbox->first->next && outbox->read_bytes == outbox->first->used_bytes)
            drop_first_sheet(outbox);
        const Slip *slip = (const Slip *)(outbox->first->bytes + outbox->read_bytes);
        if (slip->kind.bytes) {
            memcpy(heading, outbox->first->bytes + slip->kind.heading, sizeof *heading);
            return slip;
        }
        outbox->read_bytes += slip_bytes(slip->number);
    }
}

static void pass_over(Outbox *outbox, const Slip *slip) {
    outbox->read_bytes += slip_bytes(slip->kind.bytes);
    outbox->passed++;
}

static void pin_oldest(Outboxes *all, Outbox *outbox) {
    Heading heading;
    const Slip *slip = oldest_store(outbox, &heading);
    SmallStore store = {
        heading.address + (int32_t)(slip->place - heading.place),
        (const uint8_t *)(slip + 1),
        slip->kind.bytes,
        outbox - all->of_block,
        heading.phase,
        heading.core,
        heading.pipe,
        slip->number + heading.first_number,
        heading.site,
        heading.may_overtake,
        heading.is_atomic,
        &outbox->lines[heading.line_place],
        {.remote = heading.remote, {heading.from[0], heading.from[1]}, heading.presumes}};
    const uint8_t *clocks = outbox->first->bytes + slip->kind.heading + sizeof heading;
    memcpy(&store.token.local, clocks, all->clock_bytes);
    if (heading.presumes) memcpy(&store.token.sure, clocks + all->clock_bytes, all->clock_bytes);
    token_set_lane(&store.token, clock_lane(store.core, (int)store.pipe), store.number);
    if (store.pipe == CV_PIPE_S)
        token_set_lane(&store.token, clock_lane(store.core, PROGRAM_LANE), store.number);
    all->out_of_memory |= !all->pin(all->board, &store);
    pass_over(outbox, slip);
}

/* Another thread may be adding to its outbox. But a store that has seen the bytes of another took
 * its stamp after that one was posted, so none passes before one that it follows. */
static void pin_up_to(Outboxes *all, uint64_t stamp) {
    Outbox *end = all->of_block + all->machine->config.blocks;
    for (;;) {
        Outbox *lowest = NULL;
        uint64_t lowest_stamp = stamp, next_stamp = stamp;
        Heading heading;
        for (Outbox *outbox = all->of_block; outbox < end; outbox++) {
            if (!has_unread(outbox)) continue;
            oldest_store(outbox, &heading);
            if (heading.stamp <= lowest_stamp)
                next_stamp = lowest_stamp, lowest_stamp = heading.stamp, lowest = outbox;
            else if (heading.stamp < next_stamp)
                next_stamp = heading.stamp;
        }
        if (!lowest) return;
        do pin_oldest(all, lowest);
        while (has_unread(lowest) && (oldest_store(lowest, &heading), heading.stamp <= next_stamp));
    }
}

static void unlock(Outboxes *all, Core *core) {
    bool out_of_memory = all->out_of_memory;
    mutex_give(&all->lock);
    if (out_of_memory) core_out_of_memory(core);
}

void outboxes_empty(Outboxes *all, Core *core) {
    int64_t block = 0, blocks = all->machine->config.blocks;
    while (block < blocks && !has_unread(&all->of_block[block])) block++;
    if (block == blocks) return;
    mutex_take(&all->lock);
    pin_up_to(all, all->stamp);
    unlock(all, core);
}

static void forget_first_sheet(Outboxes *all, Outbox *outbox) {
    uint64_t signals = 0, posted = outbox->first->posted;
    for (int line = 0; line < COUNTED_LINES; line++)
        signals |= (uint64_t)!is_flood(&outbox->lines[line]) << line;
    if (!(outbox->first->lines & signals)) {
        outbox->passed = posted;
        drop_first_sheet(outbox);
    }
    while (outbox->passed < posted) {
        Heading heading;
        const Slip *slip = oldest_store(outbox, &heading);
        if (!(signals >> heading.line_place & 1))
            pass_over(outbox, slip);
        else if (heading.is_shared)
            pin_up_to(all, heading.stamp);
        else
            pin_oldest(all, outbox);
    }
}

/* ---- Posting ---- */

static void begin_sheet(Outboxes *all, Outbox *outbox, Core *core) {
    Sheet *sheet = malloc(sizeof *sheet);
    if (!sheet) core_out_of_memory(core);
    sheet->next = NULL;
    sheet->lines = 0;
    uint64_t kept = (uint64_t)max64(KEPT_STORES / all->machine->config.blocks, FEWEST_KEPT_STORES);
    mutex_take(&all->lock);
    if (outbox->last) {
        outbox->last->used_bytes = (size_t)(outbox->free - outbox->last->bytes);
        outbox->last->posted = outbox->posted;
    }
    *(outbox->last ? &outbox->last->next : &outbox->first) = sheet;
    outbox->last = sheet;
    outbox->free = sheet->bytes;
    outbox->end = sheet->bytes + SHEET_BYTES;
    outbox->sheets++;
    while (outbox->first->next && outbox->posted - outbox->passed > kept) {
        if (outbox->first->posted <= outbox->passed)
            drop_first_sheet(outbox);
        else
            forget_first_sheet(all, outbox);
    }
    unlock(all, core);
}

Claim *outboxes_claims(Outboxes *all, Core *core, int32_t buffer) {
    Claim *claims = all->claims[buffer - 1], *none = NULL;
    if (claims) return claims;
    const Buffer *tensor = core_buffer(&core->state, buffer);
    claims =
        calloc((size_t)(tensor->bytes + tensor->spare_bytes) / CLAIM_BYTES + 1, sizeof *claims);
    if (!claims) core_out_of_memory(core);
    if (!atomic_compare_exchange_strong(&all->claims[buffer - 1], &none, claims)) free(claims);
    return all->claims[buffer - 1];
}

/* Gives whether another core has one too. */
static bool stake_claim(Outbox *outbox, Claim *claim, uint16_t own, cv_site site) {
    if (*claim == CLAIMED_BY_MANY) return true;
    if (outbox_claim_alone(outbox, claim, own, &site)) return own == CLAIMED_BY_MANY;
    count_claim(outbox, &site);
    *claim = CLAIMED_BY_MANY;
    return true;
}

/* With room for one store after it. Gives its place in the sheet. */
static uint16_t write_heading(Outboxes *all, Core *core, const Heading *heading,
                              const Token *known) {
    Outbox *outbox = &all->of_block[core->group->block];
    size_t bytes = sizeof *heading + (all->clock_bytes << heading->presumes);
    if (!outbox->last ||
        (size_t)(outbox->end - outbox->free) < slip_bytes(bytes) + slip_bytes(SIGNAL_BYTES))
        begin_sheet(all, outbox, core);
    uint8_t *at = outbox->free + sizeof(Slip);
    *(Slip *)outbox->free = (Slip){.number = (uint32_t)bytes};
    memcpy(at, heading, sizeof *heading);
    memcpy(at + sizeof *heading, &known->local, all->clock_bytes);
    if (heading->presumes)
        memcpy(at + sizeof *heading + all->clock_bytes, &known->sure, all->clock_bytes);
    outbox->free += slip_bytes(bytes);
    outbox->last->lines |= 1ULL << heading->line_place;
    return (uint16_t)(at - outbox->last->bytes);
}

static Heading heading_for(Outbox *outbox, const Core *core, cv_site site, cv_pipe pipe,
                           uint8_t *address) {
    const Pipe *own = &core->pipes[pipe];
    Stamp store = {own->taken + 1, (uint16_t)core->group->block, (uint8_t)core->index,
                   (uint8_t)pipe};
    return (Heading){address,
                     site,
                     core->group->machine->phase,
                     outbox->stamp,
                     own->known.remote,
                     {store, own->known.from[1]},
                     (uint8_t)core->index,
                     (uint8_t)pipe,
                     (uint8_t)line_place(outbox, &site),
                     own->known.presumes,
                     .may_overtake = pipe != CV_PIPE_S &&
                                     core->poller.stored[pipe] >
                                         own->known.local.at[clock_lane(core->index, (int)pipe)]};
}

void outboxes_post(Outboxes *all, Core *core, const Work *work, const Access *access) {
    Outbox *outbox = &all->of_block[core->group->block];
    uint8_t *address = access->operand->stream.at, old[SIGNAL_BYTES];
    size_t bytes = (size_t)access->bytes.run_bytes;
    if (!bytes) return;
    copy_racing(old, address, bytes); /* first: a store has its claim before it is made */
    Claim *claims = outboxes_claims(all, core, access->operand->buffer);
    bool is_shared = false;
    for (int64_t at = access->bytes.start / CLAIM_BYTES;
         at * CLAIM_BYTES < footprint_end(&access->bytes); at++)
        is_shared |= stake_claim(outbox, &claims[at], claim_of(core), work->site);
    if (is_shared) outbox->stamp = ++all->stamp;
    Heading heading = heading_for(outbox, core, work->site, work->pipe, address);
    heading.is_atomic = is_atomic(access->kind);
    heading.is_shared = is_shared;
    uint16_t place = write_heading(all, core, &heading, &core->pipes[work->pipe].known);
    *(Slip *)outbox->free = (Slip){0, work->number, {place, (uint16_t)bytes}};
    memcpy(outbox->free + sizeof(Slip), old, bytes);
    outbox_publish(outbox, outbox->free + slip_bytes(bytes));
}

Outbox *outboxes_own(Outboxes *all, const Core *core) { return &all->of_block[core->group->block]; }

uint16_t outboxes_post_heading(Outboxes *all, Core *core, cv_site site, uint8_t *address,
                               uint32_t place, uint32_t first_number) {
    Heading heading = heading_for(outboxes_own(all, core), core, site, CV_PIPE_S, address);
    heading.place = place;
    heading.first_number = first_number;
    return write_heading(all, core, &heading, &core->pipes[CV_PIPE_S].known);
}

bool outboxes_may_hold(const Outboxes *all, const Core *core, int32_t buffer, int64_t start,
                       int64_t bytes) {
    const Claim *claims = all->claims[buffer - 1];
    uint16_t own = claim_of(core);
    for (int64_t at = start / CLAIM_BYTES; claims && at * CLAIM_BYTES < start + bytes; at++) {
        uint16_t found = claims[at];
        if (found && (found != own || own == CLAIMED_BY_MANY)) return true;
    }
    return false;
}
