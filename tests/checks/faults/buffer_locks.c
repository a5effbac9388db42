/* The buffer locks of a5. */
#include "case.h"

#define LOCK(pipe, id) cv_lock_buffer(CV_PIPE_##pipe, id, CV_LOCK_BLOCKING)
#define UNLOCK(pipe, id) cv_unlock_buffer(CV_PIPE_##pipe, id, CV_LOCK_BLOCKING)
#define LOCKED(pipe, id, work) (LOCK(pipe, id), work, UNLOCK(pipe, id))
#define PASS(pipe, id) (LOCK(pipe, id), UNLOCK(pipe, id))
#define ANNOUNCE(pipe, id)                                                                         \
    (cv_lock_buffer(CV_PIPE_##pipe, id, CV_LOCK_NON_BLOCKING),                                     \
     cv_unlock_buffer(CV_PIPE_##pipe, id, CV_LOCK_NON_BLOCKING))

/* Nothing is primed or drained, and later blocks find the locks as new.
 *   fault --chip a5: error race @store @add "can overtake an earlier write"
 *   twin --chip a5: silent y[0]=2 y[192]=386
 *   twin --chip a5 --threads 1 --check none: silent y[0]=2 y[192]=386
 */
CASE(store_under_other_lock, CV_VECTOR, 2) {
    cv_slots rows = cv_alloc_slots("rows", CV_UB, CV_FLOAT, N, 2);
    for (int i = 0; i < (t->fault ? 1 : 4); i++) {
        cv_ref a = cv_slot(rows, i);
        int64_t row = cv_block() * 4 + i;
        LOCKED(MTE2, i % 2, COPY(a, ROW(t->x, row)));
        LOCKED(V, i % 2, cv_add(a, a, a, cv_count(N))); /* @add */
        if (t->fault) ORDER(MTE2, MTE3);
        LOCKED(MTE3, t->fault ? 31 : i % 2, COPY(ROW(t->y, row), a)); /* @store */
    }
}

/* An unlock covers all earlier work of its pipe, also from before the lock.
 *   fault --chip a5: error race @store @load
 */
CASE(non_blocking_lock_waits_for_nothing, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    COPY(a, t->x); /* @load */
    ANNOUNCE(MTE2, 0);
    t->fault ? ANNOUNCE(MTE3, 0) : PASS(MTE3, 0);
    COPY(t->y, a); /* @store */
}

/* V's unlock fires first, but the lock must wait for that of the held pipe too.
 *   fault --chip a5: error race @store @load
 *   twin --chip a5: silent y[0]=1
 */
CASE(lock_waits_for_every_earlier_unlock, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    WAIT(S, MTE2, 0);
    COPY(a, t->x); /* @load */
    if (!t->fault) ANNOUNCE(MTE2, 0);
    ANNOUNCE(V, 0);
    LOCKED(MTE3, 0, COPY(t->y, a)); /* @store */
    ANNOUNCE(MTE2, 0);
    SET(S, MTE2, 0);
}

/* A pair on another pipe between them makes a round trip.
 *   fault --chip a5: warning race @copy "may finish them in another" fix:"barrier on MTE2" count=2
 */
CASE(pairs_on_one_pipe, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    for (int i = 0; i < 3; i++) {
        LOCKED(MTE2, 0, COPY(a, ROW(t->x, i))); /* @copy */
        if (!t->fault) ANNOUNCE(V, 0);
    }
}

/*   fault --chip a5 --auto-sync off: error race @read @load
 *   twin --chip a5 --auto-sync off: silent y[0]=1
 */
CASE(lock_on_scalar_pipe, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    LOCKED(MTE2, 0, COPY(a, t->x)); /* @load */
    t->fault ? PASS(V, 0) : PASS(S, 0);
    cv_write_float(t->y, cv_read_float(a)); /* @read */
}

/* A lock only waits for earlier work, so it is never the cause.
 *   fault --chip a5: error deadlock @wait @lock @scalar "V-to-MTE3 flag 0"
 */
CASE(unlock_behind_missing_flag, CV_VECTOR, 1) {
    if (!t->fault) SET(V, MTE3, 0);
    WAIT(V, MTE3, 0); /* @wait */
    PASS(MTE3, 0);
    PASS(V, 0); /* @lock */
    PASS(S, 0); /* @scalar */
}

/*   fault --chip a5: error flag-misuse @lock "lock 32 is outside 0 to 31" fix:"share one id" */
CASE(lock_id_too_high, CV_CUBE, 1) { PASS(M, 31 + t->fault); /* @lock */ }

/*   fault --chip a5: error flag-misuse @lock "no buffer lock on MTE3" fix:"FIX" */
CASE(lock_on_missing_pipe, CV_CUBE, 1) { t->fault ? PASS(MTE3, 0) : PASS(FIX, 0); /* @lock */ }

/*   fault --chip a5: error flag-misuse @lock "has no mode 2" fix:"CV_LOCK_BLOCKING" */
CASE(lock_in_unknown_mode, CV_CUBE, 1) {
    cv_lock_buffer(CV_PIPE_M, 0, (cv_lock_mode)(2 * t->fault)); /* @lock */
    UNLOCK(M, 0);
}

/* Pairs of different ids may nest.
 *   fault --chip a5: error flag-misuse @inner "taken again while MTE2 holds it" fix:"cannot nest"
 */
CASE(nested_locks, CV_VECTOR, 1) {
    LOCK(MTE2, 1);
    PASS(V, t->fault); /* @inner */
    UNLOCK(MTE2, 1);
}

/*   fault --chip a5: error flag-misuse @unlock "nothing holds it" fix:"no priming" */
CASE(unlock_without_lock, CV_VECTOR, 1) {
    if (t->fault) UNLOCK(V, 0); /* @unlock */
    PASS(MTE2, 0);
}

/*   fault --chip a5: error flag-misuse @unlock "unlock on V, after a blocking lock on MTE2" */
CASE(unlock_on_other_pipe, CV_VECTOR, 1) {
    LOCK(MTE2, 0);
    t->fault ? UNLOCK(V, 0) : UNLOCK(MTE2, 0); /* @unlock */
}

/*   fault --chip a5: error flag-misuse @unlock "a non-blocking unlock on V" fix:"one mode" */
CASE(unlock_in_other_mode, CV_VECTOR, 1) {
    LOCK(V, 0);
    cv_unlock_buffer(CV_PIPE_V, 0, (cv_lock_mode)t->fault); /* @unlock */
}

/* The next block on the core does not inherit it.
 *   fault --chip a5 --threads 1: error flag-misuse @lock "lock 7 is still held" fix:"on V" count=2
 */
CASE(lock_left_held, CV_VECTOR, 2) {
    LOCK(V, 7); /* @lock */
    if (!t->fault) UNLOCK(V, 7);
}

/*   fault: error flag-misuse @lock "a2 has no buffer locks" fix:"with flags" */
CASE(lock_on_a2, CV_VECTOR, 1) { t->fault ? PASS(V, 0) : ORDER(MTE2, V); /* @lock */ }
