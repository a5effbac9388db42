/* The hash of a log, under which its footprints and a clean verdict on it are kept. It is of all
 * but the tiles' numbers, which only label findings. */
#include "registers/unit.h"

typedef uint64_t __attribute__((may_alias, aligned(4))) Word;

static inline uint64_t folded_product(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mixed(uint64_t a, uint64_t b) {
    return folded_product(a ^ 0x9E3779B97F4A7C15, b ^ 0xD6E8FEB86659FD93);
}

static uint64_t hash_origins(const RegisterUnit *unit) {
    uint64_t hash = 0;
    for (const AccessOrigin *at = unit->origins; at < unit->origins + unit->origin_count; at++)
        hash = mixed(hash + mixed((uintptr_t)at->registers[0], (uintptr_t)at->registers[1]) +
                         (uint64_t)at->address,
                     mixed((uintptr_t)at->file, (uint64_t)at->line << 32 | (uint32_t)at->buffer));
    return hash;
}

/* Each term has a salt for its place, and they are summed, so that none waits for the last. */
#define SALT_STEP 0xA0761D6478BD642F

static uint64_t hash_entries(const RegisterUnit *unit) {
    _Static_assert(sizeof(RegisterAccess) == 3 * sizeof(Word), "three words, with no padding");
    uint64_t hash = 0, salt = 0;
    for (const Word *w = (const Word *)unit->log; w < (const Word *)unit->log_end; w += 3)
        hash += folded_product(w[0] + w[2] * 0xE7037ED1A0B428DB, w[1] + (salt += SALT_STEP));
    return hash;
}

static uint64_t hash_places(const RegisterUnit *unit) {
    uint64_t hash = 0, salt = 0;
    const PlaceRow *rows = unit->place_rows;
#pragma GCC unroll 4
    for (uint32_t i = 0, count = unit->place_row_count; i < count; i++)
        salt += SALT_STEP, hash += folded_product(rows[i].words[0] + salt, rows[i].words[1] ^ salt);
    return hash;
}

/* Comparing entries is several times quicker than hashing them, so the latest of a few sets of
 * origins are kept. */
static uint64_t hash_or_recall_entries(RegisterUnit *unit, uint64_t of_origins) {
    size_t bytes = (size_t)(unit->log_end - unit->log) * sizeof *unit->log, place = 0;
    while (place < KEPT_LOGS && unit->kept_logs[place].of_origins != of_origins) place++;
    if (place == KEPT_LOGS) place = unit->logs_kept++ % KEPT_LOGS;
    KeptLog *kept = &unit->kept_logs[place];
    kept->of_origins = of_origins;
    if (kept->bytes != bytes || memcmp(unit->kept_entries[place], unit->log, bytes) != 0) {
        memcpy(unit->kept_entries[place], unit->log, bytes);
        kept->bytes = bytes;
        kept->of_entries = hash_entries(unit);
    }
    return kept->of_entries;
}

uint64_t registers_hash_log(RegisterUnit *unit) {
    uint64_t of_origins = hash_origins(unit);
    return mixed(mixed(of_origins, hash_or_recall_entries(unit, of_origins)), hash_places(unit)) |
           1;
}
