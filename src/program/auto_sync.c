/* easyasc's auto_sync, gaps included. It looks at the order of pipes, never at addresses: a better
 * scheme would hide the races that the user's kernel has on the chip.
 *
 * For each pair of a producing and a consuming pipe, a scope that holds both gets a handshake.
 * `valid` is taken before a run of producers, `ready` passes from them to the consumers, and
 * `valid` is given back after those. An inner scope with one of the pipes counts as one
 * instruction, and one with both looks after itself.
 *
 * All scopes and regions share a pair's two events, so its tokens count rounds and not slots. Only
 * a scope that runs while an outer handshake is open gets events of its own, one level down.
 */
#include "program/build.h"

typedef struct {
    Side side;
    cv_pipe producer, consumer;
    bool by_producer; /* whose on-chip buffer, its destination or the consumer's source, sets the
                         depth */
} Pair;

static const Pair pairs[] = {
    {SIDE_VECTOR, CV_PIPE_MTE2, CV_PIPE_V, true},    {SIDE_VECTOR, CV_PIPE_V, CV_PIPE_MTE3, false},
    {SIDE_VECTOR, CV_PIPE_MTE2, CV_PIPE_MTE3, true}, {SIDE_CUBE, CV_PIPE_MTE2, CV_PIPE_MTE1, true},
    {SIDE_CUBE, CV_PIPE_MTE1, CV_PIPE_M, true},      {SIDE_CUBE, CV_PIPE_M, CV_PIPE_FIX, false},
};

enum { READY, VALID };
enum { PRODUCES = 1, CONSUMES = 2, BOTH = 3 };
typedef enum { IDLE, PRODUCING, CONSUMED } State;

typedef struct {
    Program *program;
    const Pair *pair;
    int ready[MOST_SCOPES]; /* by level: the event's number plus one; `valid` is the next event */
} Syncing;

static Pipes pipes_in(const Statement *statement) {
    if (statement->kind == DO_ISSUE) return (Pipes)(1U << statement->issue->pipe);
    Pipes pipes = 0;
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        pipes |= pipes_in(inner);
    return pipes;
}

static int role_of(const Syncing *syncing, const Statement *statement) {
    Pipes pipes = pipes_in(statement);
    return pipes_have(pipes, syncing->pair->producer) * PRODUCES |
           pipes_have(pipes, syncing->pair->consumer) * CONSUMES;
}

static int event_at(Syncing *syncing, int level, int which, cv_site site) {
    const Pair *pair = syncing->pair;
    if (!syncing->ready[level]) {
        Sides side = (Sides)(1 << pair->side);
        syncing->ready[level] =
            1 + add_event(syncing->program,
                          (EventPlan){site, pair->producer, pair->consumer, 2, false, side});
        add_event(syncing->program,
                  (EventPlan){site, pair->consumer, pair->producer, 2, true, side});
    }
    return syncing->ready[level] - 1 + which;
}

/* Gives the link after the new statement. */
static Statement **insert(Syncing *syncing, Statement **link, int level, int which, int step,
                          cv_site site) {
    Statement *statement = new_statement(syncing->program, DO_EVENT, site);
    statement->index = event_at(syncing, level, which, site);
    statement->op = step;
    statement->next = *link;
    *link = statement;
    return &statement->next;
}

static Statement **hand_over(Syncing *syncing, Statement **link, int level, cv_site site) {
    return insert(syncing, insert(syncing, link, level, READY, EVENT_SET, site), level, READY,
                  EVENT_WAIT, site);
}

static bool uses_single_buffer(const Syncing *syncing, const Statement *statement) {
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        if (uses_single_buffer(syncing, inner)) return true;
    const Issue *issue = statement->kind == DO_ISSUE ? statement->issue : NULL;
    if (!issue || issue->pipe != (syncing->pair->by_producer ? syncing->pair->producer
                                                             : syncing->pair->consumer))
        return false;
    const Place *place = &issue->places[issue->places[0].place.tensor ? 1 : 0].place;
    return syncing->program->declarations.items[place->declaration].request.slots == 1;
}

/* Whether the scope's next own work after this is a consumer's. */
static bool consumer_follows(const Syncing *syncing, const Statement *statement) {
    for (statement = statement->next; statement; statement = statement->next) {
        int role = role_of(syncing, statement);
        if (role == PRODUCES || role == CONSUMES) return role == CONSUMES;
    }
    return false;
}

static void sync_scope(Syncing *syncing, Statement **link, int level) {
    State state = IDLE;
    cv_site last = {0};
    for (Statement *statement; (statement = *link); link = &statement->next) {
        int role = role_of(syncing, statement);
        if (!role) continue;
        bool ends_round =
            role == PRODUCES || (role == BOTH && !consumer_follows(syncing, statement));
        if (state == CONSUMED && ends_round) {
            link = insert(syncing, link, level, VALID, EVENT_SET, last);
            state = IDLE;
        }
        if (state == IDLE && role == PRODUCES) {
            insert(syncing, link, level, VALID, EVENT_WAIT, statement->site);
            state = PRODUCING;
        } else if (state == PRODUCING && role != PRODUCES) {
            hand_over(syncing, link, level, statement->site);
            state = CONSUMED;
        }
        if (role == BOTH) {
            sync_scope(syncing, &statement->body, level + (state != IDLE));
        } else if (state != IDLE && uses_single_buffer(syncing, statement)) {
            EventPlan *events =
                &syncing->program->events.items[event_at(syncing, level, READY, last)];
            events[READY].depth = events[VALID].depth = 1;
        }
        last = statement->site;
    }
    if (state == PRODUCING) link = hand_over(syncing, link, level, last);
    if (state != IDLE) insert(syncing, link, level, VALID, EVENT_SET, last);
}

static void sync_regions(Syncing *syncing, Statement *list) {
    const Pair *pair = syncing->pair;
    for (Statement *statement = list; statement; statement = statement->next) {
        if (statement->kind != DO_REGION) {
            sync_regions(syncing, statement->body);
            continue;
        }
        bool relays = pair->producer == CV_PIPE_MTE2 && pair->consumer == CV_PIPE_MTE3;
        bool left_out = (relays && pipes_have(pipes_in(statement), CV_PIPE_V)) ||
                        (pair->consumer == CV_PIPE_FIX && statement->op);
        if (!left_out && role_of(syncing, statement) == BOTH)
            sync_scope(syncing, &statement->body, 0);
    }
}

void auto_sync(Program *program, Side side) {
    for (const Pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        if (pair->side == side)
            sync_regions(&(Syncing){.program = program, .pair = pair}, program->sides[side]);
}
