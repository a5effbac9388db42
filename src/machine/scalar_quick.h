/* A scalar access under a permit, inline, for the calls that make millions. See scalar.h. */
#ifndef MACHINE_SCALAR_QUICK_H
#define MACHINE_SCALAR_QUICK_H

#include "machine/outbox.h"
#include "machine/scalar.h"
#include "state/journal.h"
#include "state/tags.h"

#define QUICK static inline __attribute__((always_inline))

enum { MOST_PERMITS = 128, PERMIT_PLACES = 512 };

typedef struct Scalars {
    uint64_t last_step; /* that this batch has room for */
    Outbox *outbox;
    uint16_t claim;
    uint32_t number_less_step;
    uint64_t first_step;
    Permit *granted;
    int count; /* the permits in use; those past it are kept for later blocks */
    Permit *by_line[PERMIT_PLACES]; /* a guess, by a hash; `none` if there is none */
    Permit *by_call[PERMIT_PLACES]; /* the same for pointers */
    Permit *permits[MOST_PERMITS];
    VEC(uint8_t) room;
    Permit none; /* of which only what comes before its `event` is set */
    ScalarTurn turns[BATCH_ACCESSES];
} Scalars;

/* In scalar_batch.c, for scalar.c. */
void permit_aim(Permit *permit, int64_t offset, uint32_t number, uint64_t step);
void scalars_read_stored_bits(const Scalars *scalars);
void scalars_empty_batch(Core *core);

/* Another core's store may race with it. That is then found, and the value not used. The attribute
 * keeps it from being inlined only under TSan. */
__attribute__((no_sanitize("thread"))) static inline uint64_t read_element(const uint8_t *at,
                                                                           int bytes) {
    typedef uint16_t __attribute__((aligned(1), may_alias)) Two;
    typedef uint32_t __attribute__((aligned(1), may_alias)) Four;
    typedef uint64_t __attribute__((aligned(1), may_alias)) Eight;
    return bytes == 4   ? *(const Four *)at
           : bytes == 2 ? *(const Two *)at
           : bytes == 8 ? *(const Eight *)at
                        : *at;
}

QUICK uint64_t element_mask(int bytes) { return UINT64_MAX >> (64 - 8 * bytes); }

/* A store through a pointer is made after it is listed, so its bits are read a little later. */
QUICK void read_stored_bits(Permit *permit, int bytes) {
    if (!permit->has_unread_bits) return;
    permit->end[-1].bits = read_element(permit->host + permit->end[-1].offset_bytes, bytes);
}

QUICK bool permit_covers(const Core *core, const Permit *permit, int64_t offset, int bytes) {
    uint64_t within = (uint64_t)offset - (uint64_t)permit->start_bytes;
    return within < permit->width_bytes && !(within & (uint64_t)(bytes - 1)) &&
           core->step != core->scalars->last_step;
}

QUICK bool permit_may_load(const Permit *permit, int64_t offset, int bytes) {
    const Tags *tags = permit->tags;
    int64_t at = permit->address + offset;
    return !tags || __builtin_expect(tags_block_is_surely_defined(tags, at), 1) ||
           (read_element(tags->states + (uint64_t)at / TAG_BLOCK_BYTES, 1) == TAGS_BY_BYTE &&
            !read_element(tags->bytes + at, bytes));
}

QUICK bool permit_may_store(const Permit *permit, int64_t offset) {
    return !permit->pages || permit->pages[(uint64_t)offset / JOURNAL_PAGE_BYTES] == PAGE_SAVED;
}

QUICK void permit_list(Core *core, Permit *permit, int64_t offset, uint64_t bits) {
    *permit->end++ = (ScalarAccess){offset, ++core->step, bits};
}

/* Those below give false, and do nothing, for an access that the permit does not allow now. */

QUICK bool permit_load(Core *core, Permit *permit, int64_t offset, int bytes, uint64_t *bits) {
    if (!permit_covers(core, permit, offset, bytes) || !permit_may_load(permit, offset, bytes))
        return false;
    *bits = read_element(permit->host + offset, bytes);
    if (permit->claims) {
        fence_after_racing_read(); /* a store has its claim before it is made */
        uint16_t claim = permit->claims[(uint64_t)offset / CLAIM_BYTES];
        if (claim && claim != core->scalars->claim) return false;
    }
    permit_list(core, permit, offset, *bits);
    return true;
}

/* All of a store that it covers, but the store itself. */
QUICK bool permit_begin_store(Core *core, Permit *permit, int64_t offset, int bytes,
                              uint64_t bits) {
    Scalars *scalars = core->scalars;
    if (!permit_may_store(permit, offset)) return false;
    if (permit->claims) {
        Outbox *outbox = scalars->outbox;
        uint64_t old = read_element(permit->host + offset, bytes);
        fence_after_racing_read();
        if ((uintptr_t)outbox->free >= permit->entries_end ||
            !outbox_claim_alone(outbox, &permit->claims[(uint64_t)offset / CLAIM_BYTES],
                                scalars->claim, &permit->site))
            return false;
        outbox_post_scalar(outbox, (uint32_t)offset, (uint32_t)core->step, permit->entry, bytes,
                           old);
    }
    permit_list(core, permit, offset, bits);
    return true;
}

QUICK bool permit_store(Core *core, Permit *permit, int64_t offset, int bytes, uint64_t bits) {
    bits &= element_mask(bytes);
    if (!permit_covers(core, permit, offset, bytes) ||
        !permit_begin_store(core, permit, offset, bytes, bits))
        return false;
    uint8_t *at = permit->host + offset;
    if (bytes == 4)
        memcpy(at, &bits, 4);
    else if (bytes == 2)
        memcpy(at, &bits, 2);
    else if (bytes == 8)
        memcpy(at, &bits, 8);
    else
        *at = (uint8_t)bits;
    return true;
}

/* For an access through a pointer, which the program then makes itself. */
QUICK bool permit_expect(Core *core, Permit *permit, int64_t offset, int bytes, bool write) {
    uint64_t bits;
    if (!write) return permit_load(core, permit, offset, bytes, &bits);
    if (!permit_covers(core, permit, offset, bytes)) return false;
    read_stored_bits(permit, bytes);
    if (!permit_begin_store(core, permit, offset, bytes, 0)) return false;
    permit->has_unread_bits = permit->needs_bits;
    return true;
}

/* ---- Finding the permit ---- */

QUICK uint64_t permit_kind(cv_dtype dtype, ScalarMode mode) { return (uint64_t)dtype * 4 + mode; }

/* The reference's own type does not count. */
QUICK bool permit_is_for(const Permit *permit, cv_site site, const cv_ref *ref, uint64_t kind) {
    return permit->site.line == site.line && permit->site.file == site.file &&
           permit->kind == kind && !memcmp(&permit->ref, ref, offsetof(cv_ref, dtype)) &&
           permit->ref.traits == ref->traits && permit->ref.tile == ref->tile;
}

/* Neighbouring lines and buffers never collide. */
QUICK Permit **permit_place(Scalars *scalars, cv_site site, const cv_ref *ref, bool write) {
    return &scalars
                ->by_line[((unsigned)site.line * 9 + (unsigned)ref->buffer) % (PERMIT_PLACES / 2) +
                          write * (PERMIT_PLACES / 2)];
}

QUICK Permit **permit_place_of_call(Scalars *scalars, uintptr_t call) {
    return &scalars->by_call[call % PERMIT_PLACES];
}

/* The line's permit, which may have ended; or NULL. */
QUICK Permit *permit_for(const Core *core, cv_site site, const cv_ref *ref, cv_dtype dtype,
                         ScalarMode mode) {
    if (!core->scalars) return NULL;
    Permit *permit = *permit_place(core->scalars, site, ref, mode & SCALAR_WRITES);
    return permit_is_for(permit, site, ref, permit_kind(dtype, mode)) ? permit : NULL;
}

/* ---- Whole accesses ---- */

/* core_scalar with that permit's key. The two below are for types whose values are their bits. */
uint64_t scalar_renewing(Core *core, Permit *permit, int64_t offset, uint64_t bits);

QUICK uint64_t scalar_load(Core *core, Permit *permit, int64_t offset, int bytes) {
    uint64_t bits;
    return permit_load(core, permit, offset, bytes, &bits)
               ? bits
               : scalar_renewing(core, permit, offset, 0);
}

QUICK void scalar_store(Core *core, Permit *permit, int64_t offset, int bytes, uint64_t bits) {
    if (!permit_store(core, permit, offset, bytes, bits))
        scalar_renewing(core, permit, offset, bits);
}

/* False if scalar_expect must be asked. */
QUICK bool scalar_expect_quickly(Core *core, const cv_site *site, uintptr_t address, int bytes,
                                 uintptr_t call, bool write) {
    if (!core->scalars) return false;
    Permit *permit = *permit_place_of_call(core->scalars, call);
    return permit->pointer_site == site && permit->pointer_bytes[write] == bytes &&
           permit_expect(core, permit, (int64_t)(address - (uintptr_t)permit->host), bytes, write);
}

#undef QUICK

#endif
