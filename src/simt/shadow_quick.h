/* A thread's load or store that has nothing to report, inline, for the hooks. */
#ifndef SIMT_SHADOW_QUICK_H
#define SIMT_SHADOW_QUICK_H

#include "simt/shadow.h"

#define QUICK static inline __attribute__((always_inline))

/* Whether those bytes of the chunk are untouched, or all that thread's. `each` has their owners,
 * once the chunk has several. */
QUICK bool is_all_own(const Chunk *chunk, AccessKind kind, const uint16_t *each, uint64_t bits,
                      int bytes, uint16_t own) {
    if (!(chunk->uses[kind].touched & bits)) return true;
    if (chunk->sole_owners[kind] != SEVERAL_OWNERS) return chunk->sole_owners[kind] == own;
    uint64_t four = own * UINT64_C(0x0001000100010001), words[2] = {four, four};
    memcpy(words, each, (size_t)bytes * sizeof *each);
    return words[0] == four && words[1] == four;
}

/* For 2, 4 or 8 bytes. False, with nothing done, if shadow_note must take it. */
QUICK bool shadow_note_quickly(Threads *threads, uintptr_t address, int bytes, AccessKind kind,
                               const cv_site *site) {
    Shadow *shadow = threads->shadow;
    size_t number = *bucket_of(shadow, address);
    Chunk *chunk = &shadow->chunks[number];
    uintptr_t first = address - chunk->address;
    if (first & ~(uintptr_t)(CHUNK_BYTES - bytes)) return false;
    ChunkUse *use = &chunk->uses[kind];
    uint64_t bits = bits_for((int64_t)first, bytes);
    uint16_t own = (uint16_t)threads->own, (*owners)[CHUNK_BYTES] = shadow->owners[number];
    if (bits & ~use->passes ||
        !is_all_own(chunk, ACCESS_WRITE, owners[ACCESS_WRITE] + first, bits, bytes, own))
        return false;
    if (kind == ACCESS_WRITE &&
        (chunk->is_digested || chunk->kinds == ACCESS_KINDS ||
         shadow->doubts.count | shadow->unsaved.bytes ||
         !is_all_own(chunk, ACCESS_READ, owners[ACCESS_READ] + first, bits, bytes, own)))
        return false;
    if (bits & ~use->touched) {
        if (bits & use->touched ||
            (chunk->sole_owners[kind] != own && chunk->sole_owners[kind] != SEVERAL_OWNERS))
            return false;
        uint64_t four = own * UINT64_C(0x0001000100010001);
        if (chunk->sole_owners[kind] != own)
            memcpy(owners[kind] + first, (uint64_t[]){four, four}, (size_t)bytes * sizeof own);
        use->touched |= bits;
    }
    use->site = site;
    return true;
}

QUICK bool shadow_is_constant(const Threads *threads, uintptr_t address, size_t bytes) {
    const HostRange *constant = &threads->shadow->constant;
    return address - constant->start < constant->bytes &&
           address + bytes - constant->start <= constant->bytes;
}

#undef QUICK

#endif
