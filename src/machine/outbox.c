/* Lists a block's small stores, and claims their places. */
#include "machine/outbox_pages.h"

#include "base/system.h"
#include "machine/internal.h"

#include <stdlib.h>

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
        for (OutboxPage *page = all->of_block[block].first, *next; page; page = next)
            next = page->next, free(page);
    for (int32_t i = 0; i < platform_tensors_in_use(&config->platform); i++) free(all->claims[i]);
    free((void *)all->claims);
    free(all);
}

static void begin_page(Outboxes *all, Outbox *outbox, Core *core) {
    OutboxPage *page = malloc(sizeof *page);
    if (!page) core_out_of_memory(core);
    page->next = NULL;
    page->lines = 0;
    mutex_take(&all->lock);
    if (outbox->last) {
        outbox->last->used_bytes = (size_t)(outbox->free - outbox->last->bytes);
        outbox->last->posted = outbox->posted;
    }
    *(outbox->last ? &outbox->last->next : &outbox->first) = page;
    outbox->last = page;
    outbox->free = page->bytes;
    outbox->end = page->bytes + OUTBOX_PAGE_BYTES;
    outbox->pages++;
    outbox_forget_oldest(all, outbox);
    outboxes_unlock(all, core);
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

/* With room for one store after it. Gives its place in the page. */
static uint16_t write_header(Outboxes *all, Core *core, const EntryHeader *header,
                             const Token *known) {
    Outbox *outbox = &all->of_block[core->group->block];
    size_t bytes = sizeof *header + (all->clock_bytes << header->presumes);
    if (!outbox->last ||
        (size_t)(outbox->end - outbox->free) < entry_bytes(bytes) + entry_bytes(SIGNAL_BYTES))
        begin_page(all, outbox, core);
    uint8_t *at = outbox->free + sizeof(OutboxEntry);
    *(OutboxEntry *)outbox->free = (OutboxEntry){.number = (uint32_t)bytes};
    memcpy(at, header, sizeof *header);
    memcpy(at + sizeof *header, &known->local, all->clock_bytes);
    if (header->presumes)
        memcpy(at + sizeof *header + all->clock_bytes, &known->sure, all->clock_bytes);
    outbox->free += entry_bytes(bytes);
    outbox->last->lines |= 1ULL << header->line_place;
    return (uint16_t)(at - outbox->last->bytes);
}

static EntryHeader header_for(Outbox *outbox, const Core *core, cv_site site, cv_pipe pipe,
                              uint8_t *address) {
    const Pipe *own = &core->pipes[pipe];
    Stamp store = {own->taken + 1, (uint16_t)core->group->block, (uint8_t)core->index,
                   (uint8_t)pipe};
    return (EntryHeader){address,
                         site,
                         core->group->machine->phase,
                         outbox->stamp,
                         own->known.remote,
                         {store, own->known.from[1]},
                         (uint8_t)core->index,
                         (uint8_t)pipe,
                         (uint8_t)line_place(outbox, &site),
                         own->known.presumes,
                         .may_overtake =
                             pipe != CV_PIPE_S &&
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
    EntryHeader header = header_for(outbox, core, work->site, work->pipe, address);
    header.is_atomic = is_atomic(access->kind);
    header.is_shared = is_shared;
    uint16_t place = write_header(all, core, &header, &core->pipes[work->pipe].known);
    *(OutboxEntry *)outbox->free = (OutboxEntry){0, work->number, {place, (uint16_t)bytes}};
    memcpy(outbox->free + sizeof(OutboxEntry), old, bytes);
    outbox_publish(outbox, outbox->free + entry_bytes(bytes));
}

Outbox *outboxes_own(Outboxes *all, const Core *core) { return &all->of_block[core->group->block]; }

uint16_t outboxes_post_header(Outboxes *all, Core *core, cv_site site, uint8_t *address,
                              uint32_t place, uint32_t first_number) {
    EntryHeader header = header_for(outboxes_own(all, core), core, site, CV_PIPE_S, address);
    header.place = place;
    header.first_number = first_number;
    return write_header(all, core, &header, &core->pipes[CV_PIPE_S].known);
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
