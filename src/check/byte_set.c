#include "check/byte_set.h"

#include <string.h>

enum { FIRST_SLOT_BITS = 5 };

static inline SetSlot *slot_for(const ByteSet *set, int64_t number) {
    size_t at = (uint64_t)number * 0x9E3779B97F4A7C15 >> (64 - set->slot_bits);
    while (set->slots[at].page && set->slots[at].number != number)
        at = (at + 1) & (((size_t)1 << set->slot_bits) - 1);
    return &set->slots[at];
}

static bool add_slots(ByteSet *set) {
    ByteSet larger = {.slot_bits = set->slots ? set->slot_bits + 1 : FIRST_SLOT_BITS};
    if (!(larger.slots = calloc((size_t)1 << larger.slot_bits, sizeof(SetSlot)))) return false;
    for (size_t i = 0; set->slots && i < (size_t)1 << set->slot_bits; i++)
        if (set->slots[i].page) *slot_for(&larger, set->slots[i].number) = set->slots[i];
    free(set->slots);
    set->slots = larger.slots;
    set->slot_bits = larger.slot_bits;
    return true;
}

static inline SetPage *find_page(const ByteSet *set, int64_t number) {
    uint32_t page = set->slots ? slot_for(set, number)->page : 0;
    return page ? &set->pages.items[page - 1] : NULL;
}

static __attribute__((noinline)) SetPage *add_page(ByteSet *set, int64_t number) {
    if (2 * (set->pages.count + 1) > (size_t)1 << set->slot_bits && !add_slots(set)) return NULL;
    SetPage *page = VEC_PUSH(&set->pages);
    if (!page) return NULL;
    *slot_for(set, number) = (SetSlot){(uint32_t)set->pages.count, number};
    return memset(page, 0, sizeof *page);
}

/* Those of the word that holds `at`, from there up to `end`. */
static inline uint64_t bits_from(uint64_t at, uint64_t end) {
    uint64_t bits = UINT64_MAX << at % 64;
    return (end - 1) / 64 == at / 64 ? bits & UINT64_MAX >> -end % 64 : bits;
}

bool byte_set_add(ByteSet *set, int64_t start, int64_t bytes) {
    for (uint64_t at = (uint64_t)start, end = at + (uint64_t)bytes; at < end;) {
        SetPage *page = find_page(set, (int64_t)(at / SET_PAGE_BYTES));
        if (!page && !(page = add_page(set, (int64_t)(at / SET_PAGE_BYTES)))) return false;
        do {
            page->words[at % SET_PAGE_BYTES / 64] |= bits_from(at, end);
            at = (at | 63) + 1;
        } while (at < end && at % SET_PAGE_BYTES);
    }
    return true;
}

bool byte_set_meets(const ByteSet *set, int64_t start, int64_t bytes) {
    for (uint64_t at = (uint64_t)start, end = at + (uint64_t)bytes; at < end;) {
        const SetPage *page = find_page(set, (int64_t)(at / SET_PAGE_BYTES));
        do {
            if (page && page->words[at % SET_PAGE_BYTES / 64] & bits_from(at, end)) return true;
            at = (at | (page ? 63 : SET_PAGE_BYTES - 1)) + 1;
        } while (at < end && at % SET_PAGE_BYTES);
    }
    return false;
}

bool byte_set_add_one(ByteSet *set, int64_t byte) {
    uint64_t at = (uint64_t)byte;
    SetPage *page = find_page(set, (int64_t)(at / SET_PAGE_BYTES));
    if (!page && !(page = add_page(set, (int64_t)(at / SET_PAGE_BYTES)))) return false;
    page->words[at % SET_PAGE_BYTES / 64] |= 1ULL << at % 64;
    return true;
}

bool byte_set_has(const ByteSet *set, int64_t byte) {
    uint64_t at = (uint64_t)byte;
    const SetPage *page = find_page(set, (int64_t)(at / SET_PAGE_BYTES));
    return page && page->words[at % SET_PAGE_BYTES / 64] >> at % 64 & 1;
}

void byte_set_free(ByteSet *set) {
    VEC_FREE(&set->pages);
    free(set->slots);
    *set = (ByteSet){0};
}
