/* A block's small stores to GM that are not on the board yet.
 *
 * Nearly all are plain data that nobody polls for, and a notice costs far more than such a store.
 * So a store is only listed here, with the bytes that it replaces, and its place in GM is marked
 * with its core. A read of a place that another core has marked first puts all lists on the board.
 */
#ifndef MACHINE_OUTBOX_H
#define MACHINE_OUTBOX_H

#include "base/sanitizers.h"
#include "machine/model.h"

enum { SIGNAL_BYTES = 64 }; /* the largest store that is kept */

/* A tensor has a Claim for each so many of its bytes: the one core that has stored there. */
enum { CLAIM_BYTES = 32, CLAIMED_BY_NONE = 0, CLAIMED_BY_MANY = UINT16_MAX };
typedef _Atomic uint16_t Claim;

static inline uint16_t claim_of(const Core *core) {
    int64_t number = core->group->block * GROUP_CORES + core->index + 1;
    return number < CLAIMED_BY_MANY ? (uint16_t)number : CLAIMED_BY_MANY;
}

/* One store, followed by the bytes that it replaces. Or with 0 `bytes`, so many as `number` follow
 * that say what some of the next stores share: their header. */
typedef struct EntryKind {
    uint16_t header; /* its place in the page */
    uint16_t bytes;
} EntryKind;

typedef struct OutboxEntry {
    uint32_t place, number; /* its header says what to add to each */
    EntryKind kind;
} OutboxEntry;

enum { ENTRY_ALIGNMENT = 4, COUNTED_LINES = 64 };

static inline size_t entry_bytes(size_t following_bytes) {
    return sizeof(OutboxEntry) +
           ((following_bytes + ENTRY_ALIGNMENT - 1) & -(size_t)ENTRY_ALIGNMENT);
}

typedef struct OutboxPage OutboxPage;

typedef struct StoringLine {
    cv_site site;
    _Atomic uint32_t claims; /* the places that it was the first of its core to reach */
} StoringLine;

/* A line that stores a signal reaches few places. Only the stores of the others are forgotten. */
static inline bool is_flood(const StoringLine *line) {
    enum { MOST_CLAIMS_OF_SIGNALS = 1024 };
    return atomic_load_explicit(&line->claims, memory_order_relaxed) > MOST_CLAIMS_OF_SIGNALS;
}

typedef struct Outbox {
    /* For the block's own thread: */
    _Alignas(64) uint8_t *free, *end; /* of the last page */
    uint64_t pages;                   /* that it has begun */
    uint64_t stamp;
    _Atomic uint64_t posted; /* stores */
    StoringLine lines[COUNTED_LINES];
    /* Under the lock: */
    _Atomic uint64_t passed; /* the stores that are on the board, or forgotten */
    OutboxPage *first, *last;
    size_t read_bytes; /* of the first page */
} Outbox;

/* The last stands for all that there is no room for, and counts nothing. */
static inline unsigned line_place(Outbox *outbox, const cv_site *site) {
    enum { OWN_PLACES = COUNTED_LINES - 1 };
    unsigned at = (unsigned)site->line % COUNTED_LINES;
    for (int tried = 0; tried <= OWN_PLACES; tried++, at = (at + 1) % COUNTED_LINES) {
        cv_site *own = &outbox->lines[at].site;
        if (at == OWN_PLACES) continue;
        if (!own->file && !own->line) *own = *site;
        if (own->line == site->line && own->file == site->file) return at;
    }
    return OWN_PLACES;
}

static inline void count_claim(Outbox *outbox, const cv_site *site) {
    unsigned at = line_place(outbox, site);
    _Atomic uint32_t *claims = &outbox->lines[at].claims;
    uint32_t counted =
        atomic_load_explicit(claims, memory_order_relaxed) + (at < COUNTED_LINES - 1);
    atomic_store_explicit(claims, counted, memory_order_relaxed);
}

/* Gives whether no other core has claimed the place. Then this one has. */
static inline __attribute__((always_inline)) bool
outbox_claim_alone(Outbox *outbox, Claim *claim, uint16_t own, const cv_site *site) {
    uint16_t found = *claim;
    if (found == own) return true;
    if (found || !atomic_compare_exchange_strong(claim, &found, own)) return false;
    count_claim(outbox, site);
    return true;
}

/* TSan has no fences. */
#ifdef WITH_TSAN
static inline void fence_before_racing_write(void) {}
static inline void fence_after_racing_read(void) {}
#else
static inline void fence_before_racing_write(void) { atomic_thread_fence(memory_order_release); }
static inline void fence_after_racing_read(void) { atomic_thread_fence(memory_order_acquire); }
#endif

static inline __attribute__((always_inline)) void outbox_publish(Outbox *outbox, uint8_t *free) {
    outbox->free = free;
    uint64_t posted = atomic_load_explicit(&outbox->posted, memory_order_relaxed);
    atomic_store_explicit(&outbox->posted, posted + 1, memory_order_release);
    fence_before_racing_write();
}

/* There must be room for an entry with 8 bytes. The store itself must follow. */
static inline __attribute__((always_inline)) void outbox_post_scalar(Outbox *outbox, uint32_t place,
                                                                     uint32_t number,
                                                                     EntryKind kind, int bytes,
                                                                     uint64_t old) {
    OutboxEntry *entry = (OutboxEntry *)outbox->free;
    entry->place = place;
    entry->number = number;
    entry->kind = kind;
    memcpy(entry + 1, &old, bytes > 4 ? 8 : 4);
    outbox_publish(outbox, (uint8_t *)entry + entry_bytes((size_t)bytes));
}

/* A store as the board is told of it. */
typedef struct SmallStore {
    uint8_t *address;
    const uint8_t *old;
    int64_t bytes, block, phase;
    int core;
    cv_pipe pipe;
    uint32_t number;
    cv_site site;
    bool may_overtake; /* its pipe's earlier stores */
    bool is_atomic;
    const StoringLine *line;
    Token token;
} SmallStore;

typedef struct Outboxes Outboxes;

/* `pin` puts a store on the board, and gives false if there is no memory. */
Outboxes *outboxes_new(const Machine *machine, bool (*pin)(Board *, const SmallStore *),
                       Board *board);
void outboxes_free(Outboxes *all);

/* Before the store's effect. */
void outboxes_post(Outboxes *all, Core *core, const Work *work, const Access *access);
/* For a caller that posts the entries of scalar stores itself. The last gives EntryKind.header for
 * entries that have `place` for that address, and numbers `first_number` too low, and leaves room
 * for one. */
Outbox *outboxes_own(Outboxes *all, const Core *core);
Claim *outboxes_claims(Outboxes *all, Core *core, int32_t buffer);
uint16_t outboxes_post_header(Outboxes *all, Core *core, cv_site site, uint8_t *address,
                              uint32_t place, uint32_t first_number);

/* False if only this core, or none, has made a small store to those bytes of the tensor. */
bool outboxes_may_hold(const Outboxes *all, const Core *core, int32_t buffer, int64_t start,
                       int64_t bytes);
/* Puts on the board every store that has been made. */
void outboxes_empty(Outboxes *all, Core *core);

#endif
