/* The log of a vector function's accesses to UB.
 *
 * A loop makes the same accesses again at other offsets. So what they share is kept once, as their
 * origin, and an entry has only the rest. An origin is also what has been decoded and checked: an
 * access that finds its own needs no more checks than its offset does. */
#ifndef REGISTERS_LOG_H
#define REGISTERS_LOG_H

#include "compute/compute.h"

/* The calls whose origins must be told apart: those that may be repeated quickly, each in one of
 * its modes, and those that are scattered. */
typedef enum TransferCall {
    CALL_OTHER,
    CALL_LOAD,
    CALL_STORE,
    CALL_UNALIGNED_STORE,
    CALL_MASK_LOAD,
    CALL_MASK_STORE,
    CALL_GATHER,
    CALL_SCATTER,
    CALL_GATHER_BLOCKS
} TransferCall;

/* What tells origins apart, beside their registers. The words are as in register_words.h. */
typedef struct OriginKey {
    const char *file;
    uint64_t mode_and_line;
    uint64_t buffer_word, type_word; /* the first two of the reference */
    int64_t tile;
    TransferCall call;
} OriginKey;

enum { LOGGED_LOAD, LOGGED_STORE, LOGGED_BARRIER };

typedef struct LoggedRuns {
    uint16_t origin;
    uint16_t bytes;
    union {
        uint16_t pitch_blocks;
        struct {
            uint8_t earlier, later; /* the cv_accesses of a barrier */
        };
    };
    uint8_t count; /* 0 if they are scattered: `address` is then the row of its Places */
    uint8_t kind;
} LoggedRuns;

/* One run of bytes of UB, several whole blocks at a stride, or scattered runs; or a barrier. */
typedef struct RegisterAccess {
    /* A bit, by its number modulo 64, for each load whose value it needs. A register's `follows_`
     * carries these from the loads through all that is computed from them. */
    uint64_t needs;
    int32_t address;
    uint32_t number; /* of the load or store that it is a part of, from 1 */
    LoggedRuns runs;
} RegisterAccess;

/* Addresses of UB that were all defined when its tags had been spoilt so many times. */
typedef struct DefinedSpan {
    int32_t start, end;
    uint64_t spoilings;
} DefinedSpan;

/* One line's use of one register with one buffer. */
typedef struct AccessOrigin {
    union {
        OriginKey key;
        struct { /* the same, by name */
            const char *file;
            uint32_t mode;
            int32_t line;
            uint32_t launch;
            int32_t buffer;
            cv_dtype dtype;
            uint32_t traits;
        };
    };
    const void *registers[2]; /* that it fills or stores; the same twice if there is one */
    int32_t address, bytes;   /* of the buffer */
    bool is_stencilled;       /* its runs have been shown to the machine together */
    uint16_t slot;
    struct AccessOrigin *next; /* with that slot */

    /* Of its scattered entries: the row of the latest, from 1, and what they lie between. */
    int32_t last_places, places_start, places_end;
    DefinedSpan defined;

    /* An access with no mask is plain if its offset is below this, and has none of those bits. */
    uint64_t plain_offsets, misaligning_bits;
    uint64_t state_bits[2]; /* of the states of its blocks, which must all be defined */
    uint64_t lane_starts;   /* the bits that a mask must have to enable all */
    LoggedRuns runs;
    RegisterMove *move;
    int32_t lane_bytes; /* of a store: what a bit of its mask, or one of its elements, stands for */
    /* What it spreads evenly over a whole register, or takes from one; otherwise 0. */
    int32_t even_bytes;
} AccessOrigin;

enum { MOST_RUNS = REGISTER_BYTES / 2 };

/* Where a gather, a scatter or a store under an irregular mask went. */
typedef struct __attribute__((may_alias)) Places {
    int32_t start, end;  /* the addresses that they lie between */
    int32_t base;        /* the address of index 0, or of the first bit */
    uint16_t before;     /* the row of the origin's places before these, from 1 */
    uint8_t count, size; /* the indices, and the bytes at each; 0 and 1 for a bit for each byte */
    union {
        uint16_t indices[MOST_RUNS]; /* zeros follow, to the end of a row */
        uint64_t bits[MASK_WORDS];
    };
} Places;

/* Places are packed in rows, and take only those that they need. They are named by their first. */
typedef struct __attribute__((may_alias)) PlaceRow {
    uint64_t words[2];
} PlaceRow;

/* The runs, as entries of their own in the order of the lanes. Gives their count. */
int places_as_runs(RegisterAccess runs[MOST_RUNS], const RegisterAccess *access,
                   const Places *places);

typedef struct RegisterLog {
    const RegisterAccess *accesses;
    int count;
    const AccessOrigin *origins;
    int origin_count;
    const PlaceRow *place_rows;
    uint64_t hash; /* equal for equal logs, if it is a whole function's; otherwise 0 */
} RegisterLog;

static inline bool is_scattered(const RegisterAccess *access) {
    return !access->runs.count && access->runs.kind != LOGGED_BARRIER;
}

static inline const Places *places_in(const PlaceRow *place_rows, const RegisterAccess *access) {
    return (const Places *)(place_rows + access->address);
}

/* Of one that is not scattered. */
static inline int32_t access_end(const RegisterAccess *access) {
    return access->address + (access->runs.count - 1) * access->runs.pitch_blocks * BLOCK_BYTES +
           access->runs.bytes;
}

#endif
