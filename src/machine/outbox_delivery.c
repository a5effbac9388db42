/* Takes stores out of the outboxes, with the lock held: onto the board, or to forget them. */
#include "machine/outbox_pages.h"

#include "base/math.h"
#include "base/system.h"
#include "machine/internal.h"

#include <stdlib.h>

/* Past its share of the first, a block forgets the oldest stores of its floods. */
enum { KEPT_STORES = 1 << 17, FEWEST_KEPT_STORES = 1 << 13 };

static void drop_first_page(Outbox *outbox) {
    OutboxPage *page = outbox->first;
    outbox->first = page->next;
    outbox->read_bytes = 0;
    free(page);
}

static bool has_unread(const Outbox *outbox) { return outbox->passed != outbox->posted; }

/* There must be one. */
static const OutboxEntry *oldest_store(Outbox *outbox, EntryHeader *header) {
    for (;;) {
        if (outbox->first->next && outbox->read_bytes == outbox->first->used_bytes)
            drop_first_page(outbox);
        const OutboxEntry *entry = (const OutboxEntry *)(outbox->first->bytes + outbox->read_bytes);
        if (entry->kind.bytes) {
            memcpy(header, outbox->first->bytes + entry->kind.header, sizeof *header);
            return entry;
        }
        outbox->read_bytes += entry_bytes(entry->number);
    }
}

static void pass_over(Outbox *outbox, const OutboxEntry *entry) {
    outbox->read_bytes += entry_bytes(entry->kind.bytes);
    outbox->passed++;
}

static void pin_oldest(Outboxes *all, Outbox *outbox) {
    EntryHeader header;
    const OutboxEntry *entry = oldest_store(outbox, &header);
    SmallStore store = {
        header.address + (int32_t)(entry->place - header.place),
        (const uint8_t *)(entry + 1),
        entry->kind.bytes,
        outbox - all->of_block,
        header.phase,
        header.core,
        header.pipe,
        entry->number + header.first_number,
        header.site,
        header.may_overtake,
        header.is_atomic,
        &outbox->lines[header.line_place],
        {.remote = header.remote, {header.from[0], header.from[1]}, header.presumes}};
    const uint8_t *clocks = outbox->first->bytes + entry->kind.header + sizeof header;
    memcpy(&store.token.local, clocks, all->clock_bytes);
    if (header.presumes) memcpy(&store.token.sure, clocks + all->clock_bytes, all->clock_bytes);
    token_set_lane(&store.token, clock_lane(store.core, (int)store.pipe), store.number);
    if (store.pipe == CV_PIPE_S)
        token_set_lane(&store.token, clock_lane(store.core, PROGRAM_LANE), store.number);
    all->out_of_memory |= !all->pin(all->board, &store);
    pass_over(outbox, entry);
}

/* Another thread may be adding to its outbox. But a store that has seen the bytes of another took
 * its stamp after that one was posted, so none passes before one that it follows. */
static void pin_up_to(Outboxes *all, uint64_t stamp) {
    Outbox *end = all->of_block + all->machine->config.blocks;
    for (;;) {
        Outbox *lowest = NULL;
        uint64_t lowest_stamp = stamp, next_stamp = stamp;
        EntryHeader header;
        for (Outbox *outbox = all->of_block; outbox < end; outbox++) {
            if (!has_unread(outbox)) continue;
            oldest_store(outbox, &header);
            if (header.stamp <= lowest_stamp)
                next_stamp = lowest_stamp, lowest_stamp = header.stamp, lowest = outbox;
            else if (header.stamp < next_stamp)
                next_stamp = header.stamp;
        }
        if (!lowest) return;
        do pin_oldest(all, lowest);
        while (has_unread(lowest) && (oldest_store(lowest, &header), header.stamp <= next_stamp));
    }
}

void outboxes_unlock(Outboxes *all, Core *core) {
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
    outboxes_unlock(all, core);
}

static void forget_first_page(Outboxes *all, Outbox *outbox) {
    uint64_t signals = 0, posted = outbox->first->posted;
    for (int line = 0; line < COUNTED_LINES; line++)
        signals |= (uint64_t)!is_flood(&outbox->lines[line]) << line;
    if (!(outbox->first->lines & signals)) {
        outbox->passed = posted;
        drop_first_page(outbox);
    }
    while (outbox->passed < posted) {
        EntryHeader header;
        const OutboxEntry *entry = oldest_store(outbox, &header);
        if (!(signals >> header.line_place & 1))
            pass_over(outbox, entry);
        else if (header.is_shared)
            pin_up_to(all, header.stamp);
        else
            pin_oldest(all, outbox);
    }
}

void outbox_forget_oldest(Outboxes *all, Outbox *outbox) {
    uint64_t kept = (uint64_t)max64(KEPT_STORES / all->machine->config.blocks, FEWEST_KEPT_STORES);
    while (outbox->first->next && outbox->posted - outbox->passed > kept) {
        if (outbox->first->posted <= outbox->passed)
            drop_first_page(outbox);
        else
            forget_first_page(all, outbox);
    }
}
