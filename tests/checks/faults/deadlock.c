/* Waits that never end, and waits that only look as if they would not. */
#include "case.h"

/*   fault: error deadlock @wait @drain "V-to-MTE2 flag 1" "0 sets" fix:"once before the loop" */
CASE(unprimed_flag, CV_VECTOR, 1) {
    SET(V, MTE2, 0);
    if (!t->fault) SET(V, MTE2, 1);
    for (int i = 0; i < 2; i++) {
        WAIT(V, MTE2, i); /* @wait */
        COPY(UB("a"), t->x);
    }
    cv_barrier(CV_PIPE_ALL); /* @drain */
}

/*   fault: error deadlock @wait "MTE1-to-M flag 0" "returns without" fix:"give each wait a set" */
CASE(wait_left_at_exit, CV_CUBE, 1) {
    SET(MTE1, M, 0);
    for (int i = 0; i < 1 + t->fault; i++) WAIT(MTE1, M, 0); /* @wait */
}

/*   fault: error deadlock @wait "V-to-S flag 0" "before it sets" fix:"give each wait a set" */
CASE(scalar_waits_before_set, CV_VECTOR, 1) {
    if (!t->fault) SET(V, S, 0);
    WAIT(V, S, 0); /* @wait */
    if (t->fault) SET(V, S, 0);
}

/*   fault: error deadlock @first @second "queued behind another wait" fix:"wait for each other" */
CASE(pipes_wait_for_each_other, CV_VECTOR, 1) {
    WAIT(MTE2, V, 0); /* @first */
    if (!t->fault) SET(MTE2, V, 0);
    WAIT(V, MTE2, 0); /* @second */
    if (t->fault) SET(MTE2, V, 0);
    SET(V, MTE2, 0);
}

/* S is held too, but is not the cause.
 *   fault: error deadlock @first @second @drain "queued behind" fix:"wait for each other"
 */
CASE(barrier_behind_a_cycle, CV_VECTOR, 1) {
    WAIT(MTE2, V, 0); /* @first */
    if (!t->fault) SET(MTE2, V, 0);
    WAIT(V, MTE2, 0); /* @second */
    if (t->fault) SET(MTE2, V, 0);
    SET(V, MTE2, 0);
    cv_barrier(CV_PIPE_ALL); /* @drain */
}

/*   fault: error deadlock @wait "wait 5, after 4 signals" "cube 0" "has ended" fix:"each wait" */
CASE(cube_signals_too_seldom, CV_MIX, 1) {
    for (int i = 0; i < 8; i++) {
        if (cv_is_vector()) cv_cross_wait(2); /* @wait */
        if (cv_is_cube() && (i < 4 || !t->fault)) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 2);
    }
}

/* Two sets of one vector core do not stand for one of each.
 *   fault: error deadlock @wait "cube 0" "vector 1" "has ended" fix:"every core"
 */
CASE(one_vector_never_signals, CV_MIX, 1) {
    if (cv_is_cube()) cv_cross_wait(0); /* @wait */
    for (int i = 0; i < 2 && cv_is_vector(); i++)
        if (cv_sub_block() == (t->fault ? 0 : i)) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_V, 0);
}

/*   fault: error deadlock @barrier "vector 3 has ended" fix:"also one with no work" */
CASE(idle_core_skips_barrier, CV_VECTOR, 6) {
    if (!t->fault || cv_block() != 3) cv_sync_all(); /* @barrier */
}

/*   fault: error deadlock @barrier "cube 2 has ended" fix:"also one with no work" */
CASE(idle_block_skips_second_barrier, CV_MIX, 3) {
    for (int i = 0; i < (t->fault && cv_block() == 2 ? 1 : 2); i++) cv_sync_all(); /* @barrier */
}

/* A counter takes sets as they fire, so one on a free pipe overtakes one on a pipe that is held.
 *   fault: error deadlock @held @wait "MTE2-to-V flag 0" fix:"give each wait a set"
 */
CASE(cross_set_overtakes_held_one, CV_VECTOR, 1) {
    WAIT(MTE2, V, 0); /* @held */
    cv_cross_set(CV_CROSS_ALL, CV_PIPE_V, 0);
    cv_cross_set(CV_CROSS_ALL, t->fault ? CV_PIPE_V : CV_PIPE_MTE3, 0);
    cv_cross_wait(0); /* @wait */
    SET(MTE2, V, 0);
    cv_cross_wait(0);
}

/* a2 has 40 vector cores. Surplus blocks are fine as long as they do not meet.
 *   fault: error deadlock @barrier "only 40 of the 41 blocks" fix:"at most 40 blocks"
 *   fault --cores 21: silent
 */
CASE(surplus_blocks_at_barrier, CV_VECTOR, 41) {
    if (t->fault) cv_sync_all(); /* @barrier */
}

/* M's queue has 32 entries, and S cannot reach the set while it is full.
 *   fault: error deadlock @wait @mmad "MTE1-to-M flag 0" "before it sets" fix:"give each wait"
 */
CASE(full_queue, CV_CUBE, 1) {
    cv_ref a = cv_alloc("a", CV_L0A, CV_HALF, 256), b = cv_alloc("b", CV_L0B, CV_HALF, 256);
    cv_slots c = cv_alloc_slots("c", CV_L0C, CV_FLOAT, 256, 33);
    WAIT(MTE1, M, 0); /* @wait */
    for (int i = 0; i < (t->fault ? 33 : 31); i++)
        cv_mmad(cv_slot(c, i), a, b, 16, 16, 16); /* @mmad */
    SET(MTE1, M, 0);
}

typedef struct {
    cv_ref row;
    float addend;
} Addition;

static void add_to_row(const void *args) {
    const Addition *addition = args;
    float *row = cv_call_writes(addition->row, N);
    for (int i = 0; i < N; i++) row[i] += addition->addend;
}

/* The stages are issued last to first. Queued work keeps the mask, the atomic mode and the call's
 * arguments that it was issued with: 2x + 10 + 20 in the first two lanes, and x + 30 in the rest.
 *   fault: error deadlock @first @second @drain "MTE2-to-V flag 0" fix:"give each wait a set"
 *   twin: silent y[0]=32 y[1]=34 y[2]=33
 *   twin --check none: silent y[0]=32 y[1]=34 y[2]=33
 */
CASE(waits_issued_before_sets, CV_VECTOR, 1) {
    Addition addition = {UB("a"), 10};
    cv_ref a = addition.row;
    WAIT(V, MTE3, 0); /* @second */
    COPY(t->y, a);
    cv_set_atomic(CV_ATOMIC_MIN);

    WAIT(MTE2, V, 0); /* @first */
    cv_set_mask(0, 3);
    cv_add(a, a, a, cv_repeats(1));
    cv_reset_mask();
    cv_call(add_to_row, &addition, sizeof addition);
    addition.addend = 20;
    cv_call(add_to_row, &addition, sizeof addition);
    addition.addend = -1000;
    SET(V, MTE3, 0);

    COPY(a, t->x);
    if (t->fault) cv_barrier(CV_PIPE_ALL); /* @drain */
    SET(MTE2, V, 0);
    cv_set_atomic(CV_ATOMIC_OFF);
}

/* The wait that was issued before its set is the cause, and not the one that its pipe holds up.
 *   fault: error deadlock @a @b "after 0 sets and with 1 more held up" */
CASE(return_flag_not_primed, CV_VECTOR, 1) {
    if (!t->fault) SET(V, MTE2, 0);
    WAIT(V, MTE2, 0); /* @a */
    SET(MTE2, V, 0);
    WAIT(MTE2, V, 0); /* @b */
    if (t->fault) SET(V, MTE2, 0);
}
