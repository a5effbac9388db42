/* How the outboxes are kept, for outbox.c, which fills them, and outbox_delivery.c. */
#ifndef MACHINE_OUTBOX_PAGES_H
#define MACHINE_OUTBOX_PAGES_H

#include "machine/outbox.h"

#include <pthread.h>

enum { OUTBOX_PAGE_BYTES = 16 << 10 };

/* Followed by its token's clock, and by its sure clock if it presumes, for the lanes in use. */
typedef struct EntryHeader {
    uint8_t *address;
    cv_site site;
    int64_t phase;
    uint64_t stamp; /* orders the blocks' stores to places that several have claimed */
    const Remote *remote;
    Stamp from[2];
    uint8_t core, pipe, line_place;
    bool presumes, may_overtake, is_atomic, is_shared;
    uint32_t place, first_number; /* of an entry for `address`; and what is added to each number */
} EntryHeader;

struct OutboxPage {
    OutboxPage *next;
    size_t used_bytes; /* once there is a next */
    uint64_t posted;   /* by then */
    uint64_t lines;    /* a bit for each that has a header here */
    _Alignas(ENTRY_ALIGNMENT) uint8_t bytes[OUTBOX_PAGE_BYTES];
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

/* With the lock held: keeps the outbox within its share of memory. */
void outbox_forget_oldest(Outboxes *all, Outbox *outbox);
/* Stops the core if the board has run out of memory. */
void outboxes_unlock(Outboxes *all, Core *core);

#endif
