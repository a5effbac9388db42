/* A plan is all that can be known of an instruction from its line, its fields and the core's modes:
 * the decoded work, its accesses, and the observers that care for it. It is made once, and serves
 * each time that the line comes again.
 *
 * Nothing in it changes but the places of its operands, which may move along their buffers. So an
 * instruction that must wait in a queue is only a plan and those places.
 */
#ifndef MACHINE_PLAN_H
#define MACHINE_PLAN_H

#include "machine/observer.h"

/* As a reference has them. */
typedef struct Place {
    int64_t offset_bytes, tile;
} Place;

/* An operand that can move. */
typedef struct Mover {
    Place place;
    cv_ref *in_key;
    size_t field_offset;
    Operand *operand;
    int64_t lowest_bytes, highest_bytes; /* the offsets that keep it inside its buffer */
    int64_t first_bytes, end_bytes;      /* of its accesses, from its offset */
    Memory *written;                     /* NULL if it is only read, or in GM */
} Mover;

/* Two operands in one on-chip memory, of which one is written. The plan holds while the distance
 * from the first to the second stays the same, or at least one or at most the other bound. */
typedef struct Neighbours {
    const Operand *first, *second;
    int64_t distance_bytes, above_bytes, below_bytes;
} Neighbours;

typedef struct Plan {
    /* Its key. The family is NULL in a plan that cannot serve again. */
    const Family *family;
    cv_site site;
    uint8_t modes[DECODED_MODE_BYTES];

    bool changes_modes, does_nothing, reaches_gm;
    int mover_count, neighbour_count, use_count;
    unsigned declared, starting, finished; /* a bit for each observer that has the hook and cares */
    uint32_t uses[MOST_OPERANDS];          /* see implicit.c */
    uint64_t judged_moves;                 /* when its neighbours last held */
    Event event;
    Mover movers[MOST_OPERANDS];
    Work work;
    Fields key; /* as they were given */
    uint8_t modes_after[DECODED_MODE_BYTES];
    Neighbours neighbours[MOST_OPERANDS * (MOST_OPERANDS - 1) / 2];
    Memo memos[MOST_OBSERVERS];

    VEC(Access) accesses;
    int holders;    /* queued instructions */
    bool is_listed; /* in the core's table */
    struct Plan *next_spare, *next_made;
} Plan;

/* An instruction in a queue. */
typedef struct Issued {
    Plan *plan;
    uint32_t number;
    uint64_t step;
    void *payload; /* its own copy */
    Place places[MOST_OPERANDS];
} Issued;

/* The plan for these fields at the core's latest site, with its operands where they say, and the
 * modes as it leaves them. NULL if the instruction was refused, which has been reported. */
Plan *plan_for(Core *core, const Family *family, const void *fields);

/* The instruction that the plan now stands for. */
Issued plan_issued(Plan *plan);
/* Keeps its plan and its payload until it is released. False if there is no memory. */
bool plan_hold(Issued *issued);
/* Puts the plan's operands back where this instruction has them. */
Plan *plan_resume(const Issued *issued);
void plan_release(Core *core, const Issued *issued);

/* For when the core's buffers go. Its queues must be empty. */
void plans_forget(Core *core);
void plans_free(Core *core);

#endif
