/* Flags that do not exist, are set too often, or are left set. */
#include "case.h"

/* One id may serve two pairs of pipes at once.
 *   fault: error flag-misuse @second @first "MTE2-to-V flag 0 is set again" fix:"its own id"
 */
CASE(double_set, CV_VECTOR, 1) {
    cv_pipe other = t->fault ? CV_PIPE_V : CV_PIPE_MTE3;
    SET(MTE2, V, 0);                     /* @first */
    cv_set_flag(CV_PIPE_MTE2, other, 0); /* @second */
    WAIT(MTE2, V, 0);
    cv_wait_flag(CV_PIPE_MTE2, other, 0);
}

/* It is judged in program order, so the setting pipe may run far ahead of a pipe that is held.
 *   fault: error flag-misuse @set "still set" "4 sets, 3 waits" fix:"next kernel"
 */
CASE(left_set, CV_VECTOR, 1) {
    WAIT(MTE3, V, 0);
    for (int i = 0; i < 4; i++) {
        SET(MTE2, V, 0); /* @set */
        if (i < 3 || !t->fault) WAIT(MTE2, V, 0);
    }
    SET(MTE3, V, 0);
}

/*   fault: error flag-misuse @set "still set" fix:"next kernel" count=3 */
CASE(left_set_after_barrier, CV_VECTOR, 3) {
    cv_sync_all();
    SET(V, MTE2, 0); /* @set */
    if (!t->fault) WAIT(V, MTE2, 0);
}

/*   fault: error flag-misuse @order "vector core has no flag from MTE1 to M" fix:"no pipe MTE1" */
CASE(pair_of_other_side, CV_MIX_1_1, 1) {
    if (cv_is_vector() == t->fault) ORDER(MTE1, M); /* @order */
}

/*   fault: error flag-misuse @order "no flag from M to MTE3" fix:"FIX" */
CASE(pair_without_wire, CV_CUBE, 1) { t->fault ? ORDER(M, MTE3) : ORDER(FIX, MTE3); /* @order */ }

/*   fault: error flag-misuse @set "id 8 is outside 0 to 7" fix:"its own ids" */
CASE(flag_id_too_high, CV_VECTOR, 1) {
    SET(V, MTE3, 7 + t->fault); /* @set */
    WAIT(V, MTE3, 7);
}

/*   fault: error flag-misuse @wait "id -1 is outside 0 to 7" fix:"its own ids" */
CASE(flag_id_negative, CV_VECTOR, 1) {
    SET(V, MTE3, 0);
    WAIT(V, MTE3, -t->fault); /* @wait */
}

/*   fault: error flag-misuse @event "need 9 flags" fix:"share" */
CASE(events_run_out_of_ids, CV_VECTOR, 1) {
    cv_new_preset_event(CV_PIPE_V, CV_PIPE_MTE2, 4);
    cv_new_preset_event(CV_PIPE_V, CV_PIPE_MTE2, 4 + t->fault); /* @event */
}

/*   fault: error flag-misuse @barrier "no barrier on S" fix:"ALL" */
CASE(barrier_on_scalar_pipe, CV_VECTOR, 1) {
    cv_barrier(t->fault ? CV_PIPE_S : CV_PIPE_V); /* @barrier */
}

/*   fault: error flag-misuse @set "id 16" "take it as 0" fix:"both vector cores" */
CASE(cross_id_too_high, CV_MIX, 1) {
    if (cv_is_cube()) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 15 + t->fault); /* @set */
    if (cv_is_vector()) cv_cross_wait(15);
}

/*   fault: error flag-misuse @set "cannot set a cross-core flag on ALL" fix:"MTE3" */
CASE(cross_set_on_all_pipes, CV_MIX_1_1, 1) {
    if (cv_is_cube()) cv_cross_wait(0);
    cv_pipe pipe = t->fault ? CV_PIPE_ALL : CV_PIPE_V;
    if (cv_is_vector()) cv_cross_set(CV_CROSS_SIDES, pipe, 0); /* @set */
}

/*   fault: error flag-misuse @set "mode 2 needs cube and vector cores" fix:"CV_MIX" */
CASE(mode_2_without_cube, CV_VECTOR, 2) {
    cv_cross_set(t->fault ? CV_CROSS_SIDES : CV_CROSS_ALL, CV_PIPE_V, 0); /* @set */
    cv_cross_wait(0);
}

/*   fault: warning flag-misuse @wait "more than 15 signals" fix:"every 15 sets" */
CASE(sixteen_outstanding, CV_MIX, 1) {
    for (int i = 0; i < 15 + t->fault; i++) {
        if (cv_is_cube()) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 0);
        if (cv_is_vector()) cv_cross_wait(0); /* @wait */
    }
}

/* A signal comes back after each batch, so only the size of a batch counts.
 *   fault: warning flag-misuse @wait "more than 15 signals" fix:"every 15 sets" count=4
 */
CASE(sixteen_outstanding_in_batches, CV_MIX, 1) {
    for (int batch = 0; batch < 4; batch++) {
        for (int i = 0; i < 15 + t->fault; i++) {
            if (cv_is_vector()) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_V, 0);
            if (cv_is_cube()) cv_cross_wait(0); /* @wait */
        }
        if (cv_is_cube()) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 1);
        if (cv_is_vector()) cv_cross_wait(1);
    }
}

/* The deepest mutex never has more than its 15 credits out.
 *   fault: error flag-misuse @mutex "depth of 1 to 15, not 16"
 */
CASE(deepest_mutex, CV_MIX, 1) {
    cv_mutex mutex = cv_cv_mutex(0, 15 + t->fault, CV_PIPE_FIX, CV_PIPE_V); /* @mutex */
    for (int i = 0; i < 50; i++) {
        if (cv_is_cube()) cv_mutex_lock(mutex), cv_mutex_ready(mutex);
        if (cv_is_vector()) cv_mutex_wait(mutex), cv_mutex_free(mutex);
    }
}

/*   fault: warning flag-misuse @set "flag 4 is not drained" fix:"give each set a wait" */
CASE(signal_left_over, CV_MIX, 1) {
    if (cv_is_cube()) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 4); /* @set */
    if (cv_is_vector() && !(t->fault && cv_sub_block())) cv_cross_wait(4);
}

/*   fault: error flag-misuse @lock "belongs to the vector side" fix:"the producer calls lock" */
CASE(consumer_locks_mutex, CV_MIX, 1) {
    cv_mutex mutex = cv_vc_mutex(0, 1, CV_PIPE_MTE3, CV_PIPE_FIX);
    if (cv_is_cube() == t->fault) cv_mutex_lock(mutex); /* @lock */
    if (cv_is_vector()) cv_mutex_ready(mutex);
    if (cv_is_cube()) cv_mutex_wait(mutex), cv_mutex_free(mutex);
}
