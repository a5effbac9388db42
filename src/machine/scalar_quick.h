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
    uint64_t last_step;   /* that this batch has room for */
    ScalarAccess *unread; /* a store through a pointer, whose bits are still to be read */
    const Permit *unread_permit;
    Outbox *outbox;
    uint16_t claim;
    uint32_t number_less_step;
    uint64_t first_step;
    Permit *granted;
    int count; /* the permits in use; those past it are kept for later blocks */
    Permit *by_line[PERMIT_PLACES]; /* a guess, by a hash; `none` if there is none */
    Permit *by_call[PERMIT_PLACES]; /* the same for pointers */
    Permit *permits[MOST_PERMITS];
    Permit none;
    ScalarTurn turns[BATCH_ACCESSES];
} Scalars;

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

QUICK void read_stored_bits(Scalars *scalars) {
    ScalarAccess *store = scalars->unread;
    if (!store) return;
    const Permit *permit = scalars->unread_permit;
    store->bits = read_element(permit->host + store->offset_bytes, permit->element_bytes);
    scalars->unread = NULL;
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

QUICK ScalarAccess *permit_list(Core *core, Permit *permit, int64_t offset, uint64_t bits) {
    ScalarAccess *access = permit->end++;
    *access = (ScalarAccess){offset, bits, ++core->step};
    return access;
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

/* All of a store but the store itself. */
QUICK ScalarAccess *permit_begin_store(Core *core, Permit *permit, int64_t offset, int bytes,
                                       uint64_t bits) {
    Scalars *scalars = core->scalars;
    if (!permit_covers(core, permit, offset, bytes) || !permit_may_store(permit, offset))
        return NULL;
    read_stored_bits(scalars);
    if (permit->claims) {
        Outbox *outbox = scalars->outbox;
        uint64_t old = read_element(permit->host + offset, bytes);
        fence_after_racing_read();
        if ((uintptr_t)outbox->free >= permit->slips_end ||
            !outbox_claim_alone(outbox, &permit->claims[(uint64_t)offset / CLAIM_BYTES],
                                scalars->claim, permit->site))
            return NULL;
        outbox_post(outbox,
                    (Slip){(int32_t)(offset - permit->heading_offset_bytes),
                           (uint32_t)core->step + 1 + scalars->number_less_step, permit->heading,
                           (uint16_t)bytes},
                    &old, bytes > 4 ? 8 : 4);
    }
    return permit_list(core, permit, offset, bits);
}

QUICK bool permit_store(Core *core, Permit *permit, int64_t offset, int bytes, uint64_t bits) {
    bits &= element_mask(bytes);
    if (!permit_begin_store(core, permit, offset, bytes, bits)) return false;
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
    ScalarAccess *access = permit_begin_store(core, permit, offset, bytes, 0);
    if (!access || !permit->needs_bits) return access;
    core->scalars->unread = access;
    core->scalars->unread_permit = permit;
    return true;
}

/* ---- Finding the permit ---- */

QUICK uint64_t permit_kind(cv_dtype dtype, ScalarMode mode) { return (uint64_t)dtype * 8 + mode; }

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

/* ---- Whole accesses, which give false if core_scalar or scalar_expect must make them ---- */

/* Of the element `index` after the reference, as its bits. */
QUICK bool scalar_quickly(Core *core, cv_site site, const cv_ref *ref, uint32_t index,
                          cv_dtype dtype, ScalarMode mode, uint64_t *bits) {
    if (!core->scalars) return false;
    bool write = mode & SCALAR_WRITES;
    Permit *permit = *permit_place(core->scalars, site, ref, write);
    if (!permit_is_for(permit, site, ref, permit_kind(dtype, mode))) return false;
    int bytes = permit->element_bytes;
    int64_t offset = (int64_t)((uint64_t)ref->offset_bytes + (uint64_t)index * (unsigned)bytes);
    if (__builtin_expect(bytes == 4, 1))
        return write ? permit_store(core, permit, offset, 4, *bits)
                     : permit_load(core, permit, offset, 4, bits);
    return write ? permit_store(core, permit, offset, bytes, *bits)
                 : permit_load(core, permit, offset, bytes, bits);
}

QUICK bool scalar_expect_quickly(Core *core, const cv_site *site, uintptr_t address, size_t bytes,
                                 uintptr_t call, bool write) {
    if (!core->scalars) return false;
    Permit *permit = *permit_place_of_call(core->scalars, call);
    if (permit->pointer_bytes[write] != bytes || permit->site.line != site->line ||
        permit->site.file != site->file)
        return false;
    int64_t offset = (int64_t)(address - (uintptr_t)permit->host);
    return __builtin_expect(bytes == 4, 1) ? permit_expect(core, permit, offset, 4, write)
                                           : permit_expect(core, permit, offset, (int)bytes, write);
}

#undef QUICK

#endif
