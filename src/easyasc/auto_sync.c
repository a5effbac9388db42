/* easyasc's auto_sync, gaps included. It looks at the order of pipes, never at addresses: a better
 * scheme would hide the races that the user's kernel has on the chip.
 *
 * For each pair of a producing and a consuming pipe, a scope that holds both gets a handshake.
 * `valid` is taken before a run of producers, `ready` passes from them to the consumers, and
 * `valid` is given back after those. An inner scope with one of the pipes counts as one
 * instruction, and one with both looks after itself.
 *
 * All scopes and regions share a pair's two events, so its tokens count rounds and not slots. A
 * round takes one of two tokens, or both if its scope uses a plain Tensor.
 *
 * Where easyasc puts the events of nested scopes is not documented. Here an open round ends before
 * an inner scope that looks after itself, and a new one covers the consumers after that. This
 * orders whatever separate events for the two scopes would, and a buffer that they share as well.
 * Loads from L1 after such a scope get a round even if none was open, so that a delayed stage is
 * safe with three slots, as easyasc's guide has it.
 */
#include "easyasc/lowering.h"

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
typedef enum { IDLE, PRODUCING, CONSUMED, INTERRUPTED } State;

typedef struct {
    Program *program;
    const Pair *pair;
    int ready; /* the event's number plus one; `valid` is the next event */
} Syncing;

/* A walk along one scope. */
typedef struct {
    Syncing *syncing;
    Statement **link; /* where the next event goes */
    State state;
    bool single; /* its rounds cannot overlap any other */
} Walk;

/* What a "manual_fix" region does on FIX is the user's to order. */
static Pipes pipes_in(const Statement *statement) {
    if (statement->kind == DO_ISSUE) return (Pipes)(1U << statement->issue->pipe);
    if (statement->kind == DO_FUNCTION) return PIPE(V);
    Pipes pipes = 0;
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        pipes |= pipes_in(inner);
    return statement->kind == DO_REGION && statement->op ? pipes & ~PIPE(FIX) : pipes;
}

static int role_of(const Syncing *syncing, const Statement *statement) {
    Pipes pipes = pipes_in(statement);
    return pipes_have(pipes, syncing->pair->producer) * PRODUCES |
           pipes_have(pipes, syncing->pair->consumer) * CONSUMES;
}

static void insert(Walk *walk, int which, int step, cv_site site) {
    Syncing *syncing = walk->syncing;
    Program *program = syncing->program;
    const Pair *pair = syncing->pair;
    if (!syncing->ready) {
        Sides side = only_on(pair->side);
        syncing->ready = 1 + add_event(program, (EventPlan){site, pair->producer, pair->consumer, 1,
                                                            false, side});
        add_event(program, (EventPlan){site, pair->consumer, pair->producer, 1, true, side});
    }
    Statement *statement = new_statement(program, DO_EVENT, site);
    statement->index = syncing->ready - 1 + which;
    statement->op = step;
    statement->next = *walk->link;
    *walk->link = statement;
    walk->link = &statement->next;
    if (!walk->single) program->events.items[statement->index].depth = 2;
}

static void begin_round(Walk *walk, cv_site site) {
    insert(walk, VALID, walk->single ? EVENT_RELEASE : EVENT_WAIT, site);
    walk->state = PRODUCING;
}

static void hand_over(Walk *walk, cv_site site) {
    insert(walk, READY, EVENT_SET, site);
    insert(walk, READY, EVENT_WAIT, site);
    walk->state = CONSUMED;
}

static void end_round(Walk *walk, cv_site site) {
    if (walk->state == PRODUCING) hand_over(walk, site);
    if (walk->state != CONSUMED) return;
    insert(walk, VALID, walk->single ? EVENT_SET_ALL : EVENT_SET, site);
    walk->state = INTERRUPTED;
}

static bool uses_single_buffer(const Syncing *syncing, const Statement *statement) {
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        if (uses_single_buffer(syncing, inner)) return true;
    const Pair *pair = syncing->pair;
    const Issue *issue = statement->kind == DO_ISSUE ? statement->issue : NULL;
    if (!issue || issue->pipe != (pair->by_producer ? pair->producer : pair->consumer))
        return false;
    /* FIX has its source second; every other transfer has its on-chip buffer first. */
    const Place *place = &issue->places[issue->pipe == CV_PIPE_FIX].place;
    return syncing->program->declarations.items[place->declaration].request.slots == 1;
}

/* A break or a continue skips the end of the scope, so it ends the open round itself. Gives the
 * link that then leads to the statement. */
static Statement **end_round_at_exits(Walk walk) {
    Statement *statement = *walk.link;
    if (statement->kind == DO_BREAK || statement->kind == DO_CONTINUE)
        end_round(&walk, statement->site);
    Statement **own = walk.link;
    for (walk.link = &statement->body; statement->kind != DO_LOOP && *walk.link;)
        walk.link = &(*end_round_at_exits(walk))->next;
    return own;
}

static void sync_scope(Syncing *syncing, Statement *scope) {
    Walk walk = {syncing, &scope->body, IDLE, uses_single_buffer(syncing, scope)};
    cv_site last = {0};
    for (Statement *statement; (statement = *walk.link); walk.link = &statement->next) {
        int role = role_of(syncing, statement);
        if (role == BOTH) {
            end_round(&walk, last);
            sync_scope(syncing, statement);
            if (syncing->pair->consumer == CV_PIPE_MTE1) walk.state = INTERRUPTED;
        } else if (role == PRODUCES && walk.state != PRODUCING) {
            end_round(&walk, last);
            begin_round(&walk, statement->site);
        } else if (role == CONSUMES) {
            if (walk.state == INTERRUPTED) begin_round(&walk, statement->site);
            if (walk.state == PRODUCING) hand_over(&walk, statement->site);
        }
        if (role) last = statement->site;
        end_round_at_exits(walk);
    }
    end_round(&walk, last);
}

static void sync_regions(Syncing *syncing, Statement *list) {
    const Pair *pair = syncing->pair;
    for (Statement *statement = list; statement; statement = statement->next) {
        bool relays = pair->producer == CV_PIPE_MTE2 && pair->consumer == CV_PIPE_MTE3;
        if (statement->kind == DO_REGION && role_of(syncing, statement) == BOTH &&
            !(relays && pipes_have(pipes_in(statement), CV_PIPE_V)))
            sync_scope(syncing, statement);
        else
            sync_regions(syncing, statement->body);
    }
}

void auto_sync(Program *program, Side side) {
    for (const Pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        if (pair->side == side)
            sync_regions(&(Syncing){.program = program, .pair = pair}, program->sides[side]);
}
