/* A line that is right in the first passes of its loop and wrong in a later one, when the engine no
 * longer decodes it. */
#include "case.h"

#define ROWS(name, rows) cv_alloc(name, CV_UB, CV_FLOAT, (int64_t)(rows)*N)

/*   fault: warning invalid-argument @add "dst partly overlaps src0" count=1 */
CASE(source_moves_onto_dst, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 4);
    cv_dup(a, 1, cv_repeats(4));
    const int from[] = {3 * N, 2 * N, N, t->fault ? N - 8 : 0, N};
    for (int i = 0; i < 5; i++) {
        cv_barrier(CV_PIPE_V);
        cv_adds(a, cv_at(a, from[i]), 1, cv_count(N)); /* @add */
    }
}

/*   fault: warning invalid-argument @add "dst partly overlaps src0" count=2 */
CASE(dst_moves_onto_source, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 4);
    cv_dup(a, 1, cv_repeats(4));
    const int to[] = {0, 0, t->fault ? 8 : N, t->fault ? 8 : N, 0};
    for (int i = 0; i < 5; i++) {
        cv_barrier(CV_PIPE_V);
        cv_adds(cv_at(a, to[i]), a, 1, cv_count(N)); /* @add */
    }
}

/*   fault: error out-of-bounds @dup @alloc "256 bytes past the end of a" count=1 */
CASE(last_pass_leaves_buffer, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 3);                                                    /* @alloc */
    for (int i = 0; i < 3 + t->fault; i++) cv_dup(ROW(a, i), 1, cv_repeats(1)); /* @dup */
}

/*   fault --check none: error out-of-bounds @load "256 bytes past the end of x" */
CASE(last_pass_leaves_tensor, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", N + 1);
    for (int i = 0; i < N + t->fault; i++) COPY(ROW(a, i), ROW(t->x, i)); /* @load */
}

/*   fault: error out-of-bounds @load "256 bytes before the start of x" */
CASE(last_pass_goes_before_tensor, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 4);
    for (int i = 0; i < 3 + t->fault; i++) COPY(ROW(a, i), ROW(t->x, 2 - i)); /* @load */
}

/*   fault: error misaligned @dup "byte 516 of a" count=1 */
CASE(last_pass_is_misaligned, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 4);
    for (int i = 0; i < 3; i++)
        cv_dup(cv_at(a, i * N + (i == 2 && t->fault)), 1, cv_count(8)); /* @dup */
}

/* The fault forgets to set the mask again, and so leaves garbage in the last row.
 *   fault: error uninitialised @store "y[2, 8]"
 *   twin: silent y[0]=1 y[3]=1 y[4]=0 y[64]=1 y[71]=1 y[72]=0 y[191]=1
 */
CASE(mask_changes_between_passes, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 3);
    const uint64_t masks[] = {0xF, 0xFF, t->fault ? 0xFF : UINT64_MAX};
    cv_dup(a, 0, cv_repeats(2)), cv_barrier(CV_PIPE_V);
    for (int i = 0; i < 3; i++) {
        cv_set_mask(0, masks[i]);
        cv_dup(ROW(a, i), 1, cv_repeats(1));
    }
    cv_reset_mask(), ORDER(V, MTE3);
    cv_copy(t->y, a, 1, 3 * N / 8); /* @store */
}

/* A count resets the mask in every pass.
 *   fault: warning leftover-state @count "counter mode is still on"
 */
CASE(count_resets_the_mask_again, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 3);
    for (int i = 0; i < 3; i++) {
        cv_set_mask_count(8); /* @count */
        if (i < 2 || !t->fault) cv_dup(ROW(a, i), 1, cv_count(N));
    }
}

/*   fault: warning leftover-state @atomic "atomic stores are still on" y[0]=3
 *   twin: silent y[0]=3
 */
CASE(atomics_begin_in_a_later_pass, CV_VECTOR, 1) {
    cv_ref ones = filled(1);
    for (int i = 0; i < 4; i++) {
        if (i == 2) cv_set_atomic(CV_ATOMIC_ADD); /* @atomic */
        COPY(t->y, ones), cv_barrier(CV_PIPE_MTE3);
    }
    if (!t->fault) cv_set_atomic(CV_ATOMIC_OFF);
}

/* The adds wait in the queue, each with its own scalar.
 *   fault: error field-range @add "2.5 is not a value of int32"
 *   twin: silent y[0]=1 y[64]=2 y[128]=3
 */
CASE(scalar_changes_between_passes, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 3), whole = cv_as(a, CV_INT32);
    cv_dup(whole, 0, cv_repeats(3)), cv_barrier(CV_PIPE_V);
    WAIT(MTE2, V, 0);
    const double scalars[] = {1, 2, t->fault ? 2.5 : 3};
    for (int i = 0; i < 3; i++)
        cv_adds(ROW(whole, i), ROW(whole, i), scalars[i], cv_count(N)); /* @add */
    SET(MTE2, V, 0), cv_barrier(CV_PIPE_V);
    cv_cast(a, whole, CV_ROUND_EVEN, cv_repeats(3)), ORDER(V, MTE3);
    cv_copy(t->y, a, 1, 3 * N / 8);
}

/*   fault: error invalid-argument @merge "dst overlaps src0" */
CASE(merge_moves_onto_a_run, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 4), second = cv_at(a, N / 2);
    cv_dup(a, 0, cv_repeats(4));
    for (int i = 0; i < 2; i++) {
        cv_barrier(CV_PIPE_V);
        cv_ref dst = ROW(a, i && t->fault ? 0 : 1 + i);
        cv_merge(dst, a, second, 16, 16, 1, .until_exhausted = true); /* @merge */
    }
}

/*   fault: warning invalid-argument @tanh "dst partly overlaps src" count=1 */
CASE(routine_moves_onto_its_source, CV_VECTOR, 1) {
    cv_ref a = ROWS("a", 3);
    cv_dup(a, 0, cv_repeats(3));
    const int to[] = {2 * N, N, t->fault ? 8 : 0};
    for (int i = 0; i < 3; i++) {
        cv_barrier(CV_PIPE_V);
        cv_routine(cv_at(a, to[i]), a, CV_ROUTINE_TANH, 1, N); /* @tanh */
    }
}

/* A scatter over one tile must not make the check forget another.
 *   fault: warning uninitialised @store @load "an earlier tile"
 */
CASE(short_load_beside_a_scatter, CV_VECTOR, 1) {
    cv_ref a = UB("a"), b = UB("b"), ones = UB("ones"), offsets = cv_as(UB("offsets"), CV_INT32);
    cv_dup(ones, 1, cv_count(N)), cv_ramp(offsets, 0, 8, cv_count(N));
    for (int i = 0; i < 2; i++) {
        COPY(a, t->x);
        cv_copy(b, t->x, 1, i && t->fault ? 5 : 8); /* @load */
        cv_barrier(CV_PIPE_ALL);
        cv_scatter(a, ones, offsets, cv_count(16)), cv_barrier(CV_PIPE_ALL);
        COPY(ROW(t->y, i), b), cv_barrier(CV_PIPE_ALL); /* @store */
    }
}

/* Each block is a place of its own, and there are more than the check keeps apart. The fault
 * stores the first of those that no flag covers.
 *   fault: error race @store @dup count=1
 *   twin: silent y[0]=1
 */
CASE(store_after_many_places, CV_VECTOR, 1) {
    enum { PLACES = 200, ORDERED = 77 };
    cv_ref a = ROWS("a", PLACES);
    for (int i = 0; i < PLACES; i++) {
        if (i == ORDERED) ORDER(V, MTE3);
        cv_dup(ROW(a, i * 37 % PLACES), 1, cv_count(8)); /* @dup */
    }
    for (int i = 0; i < ORDERED + t->fault; i++)
        cv_copy(cv_at(t->y, i * 8), ROW(a, i * 37 % PLACES), 1, 1); /* @store */
}

/* There are more lengths than a core keeps plans for, and some of them wait in a queue. Element i
 * is counted by each length above i. The last length of the fault is too long.
 *   fault: error out-of-bounds @add @alloc "reads 4 bytes past the end of a" count=1
 *   fault: error out-of-bounds @add @alloc "writes 4 bytes past the end of a" count=1
 *   twin: silent y[0]=8192 y[1]=8190 y[1000]=6192 y[4095]=2
 */
CASE(more_lengths_than_plans, CV_VECTOR, 1) {
    enum { LENGTHS = N * N, QUEUED = 16 };
    cv_ref a = ROWS("a", N); /* @alloc */
    cv_dup(a, 0, cv_count(LENGTHS));
    for (int i = 0; i < 2 * LENGTHS; i++) {
        if (i % QUEUED == 0) WAIT(MTE2, V, 0);
        int length = t->fault && i == 2 * LENGTHS - 1 ? LENGTHS + 1 : 1 + i * 7 % LENGTHS;
        cv_adds(a, a, 1, cv_count(length)); /* @add */
        if (i % QUEUED == QUEUED - 1) SET(MTE2, V, 0);
    }
    ORDER(V, MTE3);
    cv_copy(t->y, a, 1, LENGTHS / 8);
}
