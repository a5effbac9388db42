/* Explicit synchronisation. Events and mutexes are opened when a core starts and closed when it
 * ends, wherever the source declares them. */
#include "easyasc/lowering.h"

enum { USER_CROSS_IDS = 8 };

cv_pipe take_pipe(Program *program, const Given *given) {
    for (cv_pipe pipe = 0; pipe <= CV_PIPE_ALL; pipe++)
        if (strcmp(given->text, pipe_name(pipe)) == 0) return pipe;
    fail(program, CODE_INVALID_ARGUMENT, "%s is not a Pipe", given->text);
}

/* The language gives MTE3 to the vector side alone. */
Sides sides_of_pipe(cv_pipe pipe) {
    if (pipe == CV_PIPE_V || pipe == CV_PIPE_MTE3) return ON_VECTOR;
    return pipe == CV_PIPE_M || pipe == CV_PIPE_MTE1 || pipe == CV_PIPE_FIX ? ON_CUBE : ON_BOTH;
}

static Sides sides_of_pair(Program *program, cv_pipe from, cv_pipe to) {
    Sides sides = sides_of_pipe(from) & sides_of_pipe(to);
    if (!sides)
        fail(program, CODE_FLAG_MISUSE,
             "%s and %s are on different cores; join them with a CvMutex or a VcMutex",
             pipe_name(from), pipe_name(to));
    return sides;
}

int add_event(Program *program, EventPlan plan) {
    if (program->events.count == MOST_EVENTS)
        fail(program, CODE_FLAG_MISUSE, "the kernel has over %d events", MOST_EVENTS);
    *PROGRAM_PUSH(program, &program->events) = plan;
    return (int)program->events.count - 1;
}

static void lower_event(Call *call) {
    Program *program = call->program;
    EventPlan plan = {program->site,
                      take_pipe(program, &call->given[0]),
                      take_pipe(program, &call->given[1]),
                      call->variant,
                      call->given[2].whole,
                      0};
    plan.sides = sides_of_pair(program, plan.from, plan.to) & tracer_of(program)->scopes[0].sides;
    call->result = (Argument){.kind = ARGUMENT_EVENT, .whole = add_event(program, plan)};
}

static void lower_event_step(Call *call) {
    const EventPlan *plan = &call->program->events.items[call->given[0].whole];
    Statement *statement =
        append(call->program, DO_EVENT, sides_of_pair(call->program, plan->from, plan->to));
    statement->op = call->variant;
    statement->index = (int)call->given[0].whole;
}

static void lower_flag(Call *call) {
    Program *program = call->program;
    cv_pipe from = take_pipe(program, &call->given[0]);
    cv_pipe to = take_pipe(program, &call->given[1]);
    Statement *statement =
        append(program, (StatementKind)call->variant, sides_of_pair(program, from, to));
    statement->from = from;
    statement->to = to;
    statement->r[0] = call->given[2].reg;
}

static void lower_barrier(Call *call) {
    cv_pipe pipe = take_pipe(call->program, &call->given[0]);
    append(call->program, DO_BARRIER, sides_of_pipe(pipe))->from = pipe;
}

static void lower_clean(Call *call) { append(call->program, DO_CLEAN, ON_BOTH); }

static int take_cross_id(Program *program, const Given *given) {
    if (program->vector_only)
        fail(program, CODE_FLAG_MISUSE,
             "a kernel whose mode is \"vec\" has no cross-core flags; use a plain @kernel()");
    if (given->whole < 0 || given->whole >= USER_CROSS_IDS)
        fail(program, CODE_FLAG_MISUSE, "flag_id is %lld, outside 0 to %d", (long long)given->whole,
             USER_CROSS_IDS - 1);
    return (int)given->whole;
}

static cv_pipe take_waiting_pipe(Program *program, const Given *given) {
    cv_pipe pipe = take_pipe(program, given);
    if (pipe != CV_PIPE_S && !program->platform.architecture->waits_hold_one_pipe)
        fail(program, CODE_FLAG_MISUSE,
             "on %s a cross-core wait holds the whole core, so %s must be Pipe.S, not %s",
             program->platform.chip->name, given->name, given->text);
    return pipe;
}

static void lower_cross_set(Call *call) {
    int id = take_cross_id(call->program, &call->given[0]);
    cv_pipe pipe = take_pipe(call->program, &call->given[1]);
    Statement *statement = append(call->program, DO_CROSS_SET, (Sides)call->variant);
    statement->op = call->subvariant;
    statement->index = id;
    statement->from = pipe;
}

static void lower_cross_wait(Call *call) {
    int id = take_cross_id(call->program, &call->given[0]);
    cv_pipe pipe = take_waiting_pipe(call->program, &call->given[1]);
    Statement *statement = append(call->program, DO_CROSS_WAIT, (Sides)call->variant);
    statement->op = call->subvariant;
    statement->index = id;
    statement->from = pipe;
}

static void lower_mutex(Call *call) {
    Program *program = call->program;
    const Given *g = call->given;
    /* A vector core is done with a tile when it has loaded it, or if it came to UB, computed on it.
     */
    cv_pipe usual_free =
        program->platform.architecture->sides_share_memory ? CV_PIPE_V : CV_PIPE_MTE2;
    MutexPlan plan = {take_cross_id(program, &g[0]),
                      {.site = program->site,
                       .depth = g[1].whole,
                       .cube_produces = call->variant,
                       .ready_pipe = take_pipe(program, &g[4]),
                       .free_pipe = g[5].present    ? take_pipe(program, &g[5])
                                    : call->variant ? usual_free
                                                    : CV_PIPE_FIX,
                       .lock_pipe = take_waiting_pipe(program, &g[2]),
                       .wait_pipe = take_waiting_pipe(program, &g[3])}};
    call->result = (Argument){.kind = ARGUMENT_MUTEX, .whole = (int64_t)program->mutexes.count};
    *PROGRAM_PUSH(program, &program->mutexes) = plan;
}

static void lower_mutex_step(Call *call) {
    const MutexPlan *plan = &call->program->mutexes.items[call->given[0].whole];
    Side side = mutex_side_of(&plan->mutex, (cv_mutex_step)call->variant);
    Statement *statement = append(call->program, DO_MUTEX, only_on(side));
    statement->op = call->variant;
    statement->index = (int)plan->id;
}

#define EVENT_SETTINGS ARG(NAME, src_pipe), ARG(NAME, dst_pipe), ARG(PLAIN, preset)
#define FLAG_SETTINGS ARG(PLAIN, flag_id), ARG(NAME, pipe)
#define MUTEX_SETTINGS                                                                             \
    ARG(PLAIN, flag_id), ARG(PLAIN, depth), ARG(NAME, src_start_pipe), ARG(NAME, dst_start_pipe),  \
        ARG(NAME, src_end_pipe), OPT(NAME, dst_end_pipe)

const Operation sync_operations[] = {
    {"SEvent", lower_event, TAKES(EVENT_SETTINGS), 1},
    {"DEvent", lower_event, TAKES(EVENT_SETTINGS), 2},
    {"TEvent", lower_event, TAKES(EVENT_SETTINGS), 3},
    {"QEvent", lower_event, TAKES(EVENT_SETTINGS), 4},
    {"event.set", lower_event_step, TAKES(ARG(EVENT, event)), EVENT_SET},
    {"event.wait", lower_event_step, TAKES(ARG(EVENT, event)), EVENT_WAIT},
    {"event.setall", lower_event_step, TAKES(ARG(EVENT, event)), EVENT_SET_ALL},
    {"event.release", lower_event_step, TAKES(ARG(EVENT, event)), EVENT_RELEASE},
    {"setflag", lower_flag, TAKES(ARG(NAME, src), ARG(NAME, dst), ARG(INT, event_id)), DO_SET_FLAG},
    {"waitflag", lower_flag, TAKES(ARG(NAME, src), ARG(NAME, dst), ARG(INT, event_id)),
     DO_WAIT_FLAG},
    {"barrier", lower_barrier, TAKES(ARG(NAME, pipe))},
    {"clean_dcache", lower_clean, TAKES_NOTHING},
    {"cube_ready", lower_cross_set, TAKES(FLAG_SETTINGS), ON_CUBE, CV_CROSS_SIDES},
    {"vec_ready", lower_cross_set, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_SIDES},
    {"allcube_ready", lower_cross_set, TAKES(FLAG_SETTINGS), ON_CUBE, CV_CROSS_ALL},
    {"allvec_ready", lower_cross_set, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_ALL},
    {"intracore_allvec_ready", lower_cross_set, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_VECTORS},
    {"wait_cube", lower_cross_wait, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_SIDES},
    {"wait_vec", lower_cross_wait, TAKES(FLAG_SETTINGS), ON_CUBE, CV_CROSS_SIDES},
    {"allcube_wait", lower_cross_wait, TAKES(FLAG_SETTINGS), ON_CUBE, CV_CROSS_ALL},
    {"allvec_wait", lower_cross_wait, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_ALL},
    {"intracore_allvec_wait", lower_cross_wait, TAKES(FLAG_SETTINGS), ON_VECTOR, CV_CROSS_VECTORS},
    {"CvMutex", lower_mutex, TAKES(MUTEX_SETTINGS), true},
    {"VcMutex", lower_mutex, TAKES(MUTEX_SETTINGS), false},
    {"mutex.lock", lower_mutex_step, TAKES(ARG(MUTEX, mutex)), CV_MUTEX_LOCK},
    {"mutex.ready", lower_mutex_step, TAKES(ARG(MUTEX, mutex)), CV_MUTEX_READY},
    {"mutex.wait", lower_mutex_step, TAKES(ARG(MUTEX, mutex)), CV_MUTEX_WAIT},
    {"mutex.free", lower_mutex_step, TAKES(ARG(MUTEX, mutex)), CV_MUTEX_FREE},
    {0},
};
