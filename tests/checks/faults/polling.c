/* Loops that wait for a value in GM, and kernels that never end. */
#include "case.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* y starts as zeros, so its last rows serve as signals, a row apart. */
#define SIGNAL_OF(block) ROW(t->y, N - 1 - (block))
#define SEND(to, value) cv_write_float(cv_uncached(to), value)
#define SIGNAL(pipe, id) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_##pipe, id)
#define PEEK(from) cv_read_float(cv_uncached(from))

/* Block 0 must let block 1 run. It then knows what the signal's pipe knew.
 *   fault --threads 1: error race @load @store "another block's"
 *   twin --threads 1: silent y[0]=7
 *   twin --threads 2: silent y[0]=7
 */
CASE(poll_for_a_higher_block, CV_VECTOR, 2) {
    if (cv_block()) {
        COPY(t->workspace, filled(7)); /* @store */
        if (!t->fault) ORDER(MTE3, S);
        SEND(SIGNAL_OF(1), 1);
        return;
    }
    while (PEEK(SIGNAL_OF(1)) == 0) continue;
    cv_ref a = UB("a");
    COPY(a, t->workspace), ORDER(MTE2, MTE3); /* @load */
    COPY(t->y, a);
}

/* One line stores scattered elements of two widths, and the fault's last comes after the signal.
 *   fault --threads 1: error race @load @put "another block's"
 *   twin --threads 1: silent
 */
CASE(late_store_of_a_line_with_two_widths, CV_VECTOR, 2) {
    enum { STORES = 600 };
    for (int i = 0; !cv_block() && i <= STORES; i++) {
        if (i == STORES && t->fault) SEND(SIGNAL_OF(0), 1);
        int place = i == STORES ? 48 * N : i / 2 * (i / 2 * 2 + 1) % 1024 * 2 + i % 2;
        cv_ref at = cv_as(cv_at(t->y, place), i % 2 ? CV_INT16 : CV_INT32);
        cv_write_int(cv_uncached(at), 1); /* @put */
    }
    if (!cv_block() && !t->fault) SEND(SIGNAL_OF(0), 1);
    if (!cv_block()) return;
    while (PEEK(SIGNAL_OF(0)) == 0) continue;
    cv_ref rows = cv_alloc("rows", CV_UB, CV_FLOAT, 16 * (int64_t)N);
    cv_copy(rows, ROW(t->y, 40), 1, 16 * N / 8); /* @load */
}

/* The signal is there before the first look. One look is a race; a loop is not.
 *   fault --threads 1: error race @peek @send
 *   twin --threads 1: silent y[0]=1
 */
CASE(poll_for_a_lower_block, CV_VECTOR, 2) {
    if (!cv_block()) return SEND(SIGNAL_OF(0), 1); /* @send */
    float seen;
    do seen = PEEK(SIGNAL_OF(0)); /* @peek */
    while (seen == 0 && !t->fault);
    cv_write_float(t->y, seen);
}

/* A barrier of all blocks, made of copies, for several rounds. Each round adds a neighbour's row,
 * so 0 1 2 3 become 1 3 5 3, then 4 8 8 4, and then 12.
 *   fault --threads 1: error race @load @store
 *   twin --threads 1: silent y[0]=12
 *   twin --threads 3: silent y[0]=12
 */
CASE(barrier_by_copies, CV_VECTOR, 4) {
    cv_ref own = filled((double)cv_block()), other = UB("other"), mark = UB("mark");
    for (int round = 1; round <= 6; round++) {
        if (round % 2) COPY(ROW(t->y, cv_block()), own);
        if (round % 2 == 0) {
            COPY(other, ROW(t->y, (cv_block() + 1) % 4)), ORDER(MTE2, V); /* @load */
            cv_add(own, own, other, cv_count(N));
        }
        cv_dup(mark, round, cv_count(8)), cv_barrier(CV_PIPE_ALL);
        cv_copy(SIGNAL_OF(cv_block()), mark, 1, 1), cv_barrier(CV_PIPE_ALL);
        for (int block = 0; block < 4 && !t->fault; block++) {
            do cv_copy(mark, SIGNAL_OF(block), 1, 1), cv_barrier(CV_PIPE_ALL);
            while (cv_read_float(mark) < (float)round);
        }
    }
    COPY(ROW(t->y, cv_block()), own); /* @store */
}

/*   fault --threads 1 --limit 60: error limit @poll "for 1 second" "no core is left"
 */
CASE(poll_for_the_wrong_value, CV_VECTOR, 2) {
    if (cv_block()) return SEND(SIGNAL_OF(1), t->fault ? 2 : 1);
    while (PEEK(SIGNAL_OF(1)) != 1) continue; /* @poll */
}

/* Reading one value over and over is no fault, on however many cores.
 *   fault: silent y[0]=120000
 */
CASE(long_loop_over_one_value, CV_VECTOR, 40) {
    float sum = 0;
    for (int i = 0; i < (t->fault ? 120000 : 1); i++) sum += 1 + PEEK(SIGNAL_OF(0));
    cv_write_float(ROW(t->y, cv_block()), sum);
}

/*   fault --threads 1: error race @load @store fix:"at most 64 bytes" */
CASE(rereading_hides_no_race, CV_VECTOR, 2) {
    cv_ref a = UB("a");
    if (!cv_block()) COPY(t->y, filled(3)); /* @store */
    if (!t->fault) cv_sync_all();
    for (int i = 0; i < 2000 * cv_block(); i++) COPY(a, t->y), ORDER(MTE2, S); /* @load */
}

static float peek(cv_ref from) { return PEEK(from); /* @peek */ }

/* One line reads the signal and the data.
 *   fault --threads 1: error race @peek @data
 *   twin --threads 1: silent y[0]=7
 */
CASE(signal_comes_before_its_data, CV_VECTOR, 2) {
    if (cv_block()) {
        if (t->fault) SEND(SIGNAL_OF(1), 1);
        SEND(SIGNAL_OF(2), 7); /* @data */
        if (!t->fault) SEND(SIGNAL_OF(1), 1);
        return;
    }
    while (peek(SIGNAL_OF(1)) == 0) continue;
    cv_write_float(t->y, peek(SIGNAL_OF(2)));
}

/*   fault --threads 1: silent y[0]=7 */
CASE(many_stores_after_the_signal, CV_VECTOR, 2) {
    if (!cv_block()) {
        COPY(ROW(t->y, 1), filled(7)), ORDER(MTE3, S), SEND(SIGNAL_OF(1), 1);
        for (int i = 0; i < N * N * t->fault; i++) cv_write_float(cv_at(t->workspace, i), 2);
        return;
    }
    while (PEEK(SIGNAL_OF(1)) == 0) continue;
    cv_write_float(t->y, PEEK(ROW(t->y, 1)));
}

/* A racing read may get an older value, but none from before the core's own store.
 *   fault --threads 1 --ignore race: silent y[0]=5 y[64]=6
 */
CASE(reading_back_a_raced_store, CV_VECTOR, 2) {
    cv_ref place = SIGNAL_OF(t->fault ? 0 : cv_block());
    SEND(place, 5 + (float)cv_block());
    cv_write_float(ROW(t->y, cv_block()), PEEK(place));
}

/*   fault --limit 1: error limit @cube @vector "stopped after 1 second" fix:"--limit" */
CASE(endless_instructions, CV_MIX_1_1, 1) {
    cv_ref a = cv_is_cube() ? L1("a") : UB("a");
    for (int64_t i = 0; i < 4 || t->fault; i++) {
        if (cv_is_cube())
            COPY(a, t->x), SIGNAL(MTE2, 0), cv_cross_wait(1), ORDER(MTE2, S); /* @cube */
        else
            cv_cross_wait(0), cv_dup(a, 1, cv_count(N)), SIGNAL(V, 1); /* @vector */
    }
}

/* A compiled loop issues nothing, so the last line that did is named.
 *   fault --limit 1: error limit @last "stopped after 1 second"
 */
CASE(endless_native_loop, CV_VECTOR, 1) {
    cv_dup(UB("a"), 1, cv_count(N)); /* @last */
    for (volatile bool again = t->fault; again;) continue;
}

/* It must not be abandoned with the allocator's lock held.
 *   fault --limit 1: error limit @last "stopped after 1 second"
 */
CASE(endless_loop_in_the_c_library, CV_VECTOR, 1) {
    cv_dup(UB("a"), 1, cv_count(N)); /* @last */
    for (void *volatile block; t->fault; free(block)) block = malloc(5000);
}

/*   fault --threads 2: error out-of-bounds @load */
CASE(endless_loop_above_a_stopped_block, CV_VECTOR, 2) {
    if (!cv_block()) nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    if (!cv_block()) cv_read_float(ROW(t->x, N * t->fault)); /* @load */
    for (volatile bool again = t->fault; again;) continue;
}
