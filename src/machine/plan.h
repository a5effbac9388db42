/* A plan is all that can be known of an instruction from its line, its fields and the core's modes:
 * the decoded work, its accesses, and the observers that care for it. It is made once, and serves
 * each time that the line comes again.
 *
 * Nothing in it changes but the places of its operands, which may move along their buffers, and a
 * scalar operand. So an instruction that must wait in a queue is only a plan and those.
 */
#ifndef MACHINE_PLAN_H
#define MACHINE_PLAN_H

#include "machine/observer.h"

/* As a reference has them. */
typedef struct OperandPlace {
    int64_t offset_bytes, tile;
} OperandPlace;

/* An operand that can move. */
typedef struct Mover {
    size_t field_offset; /* of its reference, which in the key says where it is now */
    Operand *operand;
    int64_t lowest_bytes, highest_bytes; /* the offsets that keep it inside its buffer */
    int64_t first_bytes, end_bytes;      /* of its accesses, from its offset */
    Access *accesses, *accesses_end;     /* all of its own lie here, perhaps among others */
    Memory *written;                     /* NULL if it is only read, or in GM */
} Mover;

/* Two operands in one on-chip memory, of which one is written. The plan holds while the distance
 * from the first to the second stays the same, or at least one or at most the other bound. */
typedef struct Neighbours {
    const Operand *first, *second;
    int64_t distance_bytes, above_bytes, below_bytes;
} Neighbours;

/* What an instruction means to a loop that polls GM. */
typedef enum PollRole { NO_POLL_ROLE, LOADS_DATA, STORES_DATA, MAY_POLL_OR_SIGNAL } PollRole;

typedef struct Plan {
    /* Its key. The family is NULL in a plan that cannot serve again. */
    const Family *family;
    cv_site site;
    size_t key_bytes;
    struct Plan *next[2]; /* those that came after it: the time before last, and the last time */
    _Alignas(16) uint8_t modes[DECODED_MODE_BYTES];

    bool changes_modes, does_nothing, reaches_gm;
    bool has_ending; /* a `finished` hook, a poll, or the cycle model */
    bool is_plain;   /* it can take the quick way of issue_quick.h */
    bool is_moving;  /* its operands moved the last time, or have been moved since */
    PollRole poll_role;
    uint8_t *polled_at; /* its source, while a poll points that elsewhere */
    Pipe *pipe;
    uint64_t ready_version; /* the core's scalar_version at which it may take that way unchecked */
    unsigned declaring;     /* a bit for each observer that wants `declared` */
    Mover *movers_end;
    int neighbour_count, use_count;
    uint32_t uses[MOST_OPERANDS]; /* see implicit.c; the others are 0, which nothing reads */
    uint64_t judged_moves;        /* when its neighbours last held */
    Listener *listeners_end, *first_finishing;
    Event event;
    Mover movers[MOST_OPERANDS];
    Work work;
    _Alignas(16) Fields key; /* as they were given */
    uint8_t modes_after[DECODED_MODE_BYTES];
    Neighbours neighbours[MOST_OPERANDS * (MOST_OPERANDS - 1) / 2];

    VEC(Access) accesses;
    int holders;    /* queued instructions */
    bool is_listed; /* in the core's table */
    uint64_t hash;
    struct Plan *next_listed, *next_spare, *next_made;
    Listener listeners[MOST_OBSERVERS];
} Plan;

/* An instruction in a queue. */
typedef struct Issued {
    Plan *plan;
    uint32_t number;
    uint64_t step, scalar_bits;
    void *payload; /* its own copy */
    OperandPlace places[MOST_OPERANDS];
} Issued;

/* Once it has so many, a new plan takes the place of another in its chain. */
enum { LISTED_BITS = 10, PLANS_KEPT = 1 << LISTED_BITS };

/* A core's plans. */
typedef struct Plans {
    Plan *listed[1 << LISTED_BITS]; /* chains, by a hash of their keys */
    int listed_count;
    Plan *spares, *made;
    Plan none; /* it fits nothing, and stands where there is no other */
} Plans;

typedef uint64_t WordPair __attribute__((vector_size(16), may_alias));
typedef WordPair LooseWordPair __attribute__((aligned(1)));

/* `kept` is aligned. */
static inline __attribute__((always_inline)) WordPair differences(const void *kept,
                                                                  const void *given, size_t bytes) {
    WordPair all = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < bytes / sizeof all; i++)
        all |= ((const WordPair *)kept)[i] ^ ((const LooseWordPair *)given)[i];
    return all;
}

static inline bool is_zero(WordPair pair) { return !(pair[0] | pair[1]); }

static inline WordPair mode_differences(const void *kept, const void *given) {
    _Static_assert(DECODED_MODE_BYTES % sizeof(WordPair) == 0, "none is left over");
    return differences(kept, given, DECODED_MODE_BYTES);
}

static inline bool plan_is_of_line(const Plan *plan, const CoreState *state, const Family *family) {
    return plan->family == family && plan->site.line == state->site.line &&
           plan->site.file == state->site.file;
}

/* Fields of the commonest size are compared without a call. */
static inline __attribute__((always_inline)) bool
plan_has_key(const Plan *plan, const CoreState *state, const void *fields) {
    enum { USUAL_BYTES = sizeof(cv_vector_fields), PAIRED_BYTES = USUAL_BYTES - sizeof(uint64_t) };
    _Static_assert(PAIRED_BYTES % sizeof(WordPair) == 0, "one word is left over");
    const char *key = (const char *)&plan->key, *given = fields;
    WordPair modes = mode_differences(plan->modes, &state->modes);
    if (plan->key_bytes != USUAL_BYTES)
        return is_zero(modes) && memcmp(key, given, plan->key_bytes) == 0;
    return is_zero(modes | differences(key, given, PAIRED_BYTES)) &&
           memcmp(key + PAIRED_BYTES, given + PAIRED_BYTES, sizeof(uint64_t)) == 0;
}

/* Moves its operands to where the fields have them, and takes their scalar. False if it cannot. */
bool plan_follow(Plan *plan, const void *fields);
Plan *plan_find_or_make(Core *core, const Family *family, const void *fields);

/* A line that serves two slots is followed by two plans in turn, so the guess for what comes next
 * is what came the time before last. */
static inline Plan *plan_comes_next(Core *core, Plan *plan) {
    Plan **next = core->last_plan->next;
    next[0] = next[1], next[1] = plan;
    if (plan->changes_modes) memcpy(&core->state.modes, plan->modes_after, DECODED_MODE_BYTES);
    return core->last_plan = plan;
}

/* The plan for these fields at the core's latest site, with its operands where they say, and the
 * modes as it leaves them. NULL if the instruction was refused, which has been reported. */
static inline __attribute__((always_inline)) Plan *plan_for(Core *core, const Family *family,
                                                            const void *fields) {
    Plan *plan = core->last_plan->next[0];
    if (!plan_is_of_line(plan, &core->state, family) ||
        (plan->is_moving && !plan_follow(plan, fields)) ||
        !plan_has_key(plan, &core->state, fields))
        return plan_find_or_make(core, family, fields);
    return plan_comes_next(core, plan);
}

/* The instruction that the plan now stands for. */
Issued plan_issued(Plan *plan);
/* Keeps its plan and its payload until it is released. False if there is no memory. */
bool plan_hold(Issued *issued);
/* Puts the plan's operands back where this instruction has them. */
Plan *plan_resume(const Issued *issued);
void plan_release(Core *core, const Issued *issued);

/* For a core that begins, with empty queues. False if there is no memory. */
bool plans_reset(Core *core);
void plans_free(Core *core);

#endif
