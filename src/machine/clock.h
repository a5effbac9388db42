/* Vector clocks: what a pipe knows to have finished.
 *
 * Each pipe numbers its instructions. Instruction n of pipe P comes before another instruction
 * exactly when that one starts with a clock that has at least n for P. Unlike a CPU thread, a pipe
 * learns nothing by running, not even of its own earlier work: only flags and barriers teach it.
 */
#ifndef MACHINE_CLOCK_H
#define MACHINE_CLOCK_H

#include "machine/machine.h"

enum {
    /* Beside its pipes, a core has a lane for how far its scalar program has come. Everything that
     * it issues knows this lane, whereas a scalar access counts as finished only after a flag. */
    PROGRAM_LANE = PIPE_COUNT,
    CORE_LANES,
    GROUP_LANES = GROUP_CORES * CORE_LANES,
};

static inline int clock_lane(int core, int pipe) { return core * CORE_LANES + pipe; }

typedef struct Clock {
    uint32_t at[GROUP_LANES];
} Clock;

/* These three look only at the lanes of the first so many cores. */

static inline void clock_join_cores(Clock *restrict into, const Clock *restrict other, int cores) {
    for (int i = 0; i < CORE_LANES; i++)
        into->at[i] = into->at[i] > other->at[i] ? into->at[i] : other->at[i];
    for (int i = CORE_LANES; cores > 1 && i < GROUP_LANES; i++)
        into->at[i] = into->at[i] > other->at[i] ? into->at[i] : other->at[i];
}

static inline void clock_meet_cores(Clock *restrict into, const Clock *restrict other, int cores) {
    for (int i = 0; i < cores * CORE_LANES; i++)
        into->at[i] = into->at[i] < other->at[i] ? into->at[i] : other->at[i];
}

static inline bool clocks_equal(const Clock *a, const Clock *b, int cores) {
    return !memcmp(a, b, sizeof *a->at * CORE_LANES * (size_t)cores);
}

static inline void clock_join(Clock *restrict into, const Clock *restrict other) {
    clock_join_cores(into, other, GROUP_CORES);
}

/* What is known of every group. Only an all-core flag makes one. It never changes, so pipes and
 * records share it, and it lasts as long as the launch. */
typedef struct Remote {
    struct Remote *next;
    struct Remote *sure; /* without presumed flags, as in a Token; NULL if that is the same */
    Clock groups[];
} Remote;

static inline const Remote *remote_sure(const Remote *remote) {
    return remote->sure ? remote->sure : remote;
}

/* A step that some pipe has taken, for the cycle model; or an all-core round. */
typedef struct Stamp {
    uint32_t number; /* on that pipe, or among the rounds, from 1. It is 0 for none. */
    uint16_t block;
    uint8_t core, pipe; /* a round has CV_PIPE_ALL */
} Stamp;

static inline bool same_lane(Stamp a, Stamp b) {
    return a.block == b.block && a.core == b.core && a.pipe == b.pipe;
}

/* What a pipe knows, and so what a flag that it sets passes on. */
typedef struct Token {
    Clock local;
    const Remote *remote; /* NULL for nothing */
    Stamp from[2];        /* the latest two pipes that it has come from, the later first */
    /* `local` counts flags that the vendor's compiler is only presumed to insert. If there are any,
     * `sure` is what would be known without them; otherwise it is not kept. */
    bool presumes;
    Clock sure;
} Token;

static inline const Clock *token_sure(const Token *token) {
    return token->presumes ? &token->sure : &token->local;
}

static inline void token_set_lane(Token *token, int lane, uint32_t number) {
    token->local.at[lane] = token->sure.at[lane] = number;
}

static inline void token_comes_from(Token *token, Stamp stamp) {
    if (!same_lane(token->from[0], stamp)) token->from[1] = token->from[0];
    token->from[0] = stamp;
}

#endif
