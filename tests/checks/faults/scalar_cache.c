/* The scalar unit's cache, which nothing keeps coherent. */
#include "case.h"

/* The line came in before the copy, so the second load may not see it.
 *   fault: error scalar-cache @again @first "old value" fix:"cv_clean_line"
 */
CASE(load_of_a_stale_line, CV_VECTOR, 1) {
    cv_ref ones = filled(1);
    cv_read_float(t->y); /* @first */
    ORDER(S, MTE3);
    COPY(t->y, ones);
    ORDER(MTE3, S);
    if (!t->fault) cv_clean_line(t->y);
    cv_read_float(t->y); /* @again */
}

/* Cleaning one line leaves the next dirty.
 *   fault: error scalar-cache @load @second "may still be in its core's cache"
 */
CASE(one_of_two_lines_cleaned, CV_VECTOR, 1) {
    cv_write_float(t->y, 1);
    cv_write_float(cv_at(t->y, 16), 2); /* @second */
    if (t->fault)
        cv_clean_line(t->y);
    else
        cv_clean_cache();
    ORDER(S, MTE2);
    COPY(UB("a"), t->y); /* @load */
}

/* Stores that pass the cache by may share a line.
 *   fault: error scalar-cache @store "one 64-byte line of y"
 *   twin: silent y[0]=1 y[1]=1
 */
CASE(blocks_share_a_line, CV_VECTOR, 2) {
    cv_ref own = cv_at(t->y, cv_block());
    cv_write_float(t->fault ? own : cv_uncached(own), 1); /* @store */
}

/* The blocks' latest stores to the line are alike, but an earlier one has left the cache.
 *   fault --ignore race: error scalar-cache @both @first "one 64-byte line of y"
 *   twin --ignore race: silent
 */
CASE(blocks_shared_a_line_earlier, CV_VECTOR, 2) {
    if (t->fault && !cv_block()) cv_write_float(cv_at(t->y, 1), 1); /* @first */
    for (int i = 0; i < N * N && !cv_block(); i++) cv_write_float(cv_at(t->workspace, i), 1);
    cv_write_float(t->y, 1); /* @both */
}

/* The same bytes, in pieces, are only the race of equal values.
 *   fault --ignore race: error scalar-cache @store "one 64-byte line of y"
 *   twin --ignore race: silent
 */
CASE(blocks_store_the_same_pieces, CV_VECTOR, 2) {
    for (int i = 0; i < 2 + (t->fault && cv_block()); i++) {
        cv_write_float(cv_at(t->y, i), 7); /* @store */
        cv_clean_line(t->y);
    }
}

/* Two cores may store to one line in turn, if the first cleans it before it signals the other.
 *   fault: error scalar-cache @cube @vector "one 64-byte line of y"
 *   fault --chip a5: error scalar-cache @cube @vector "one 64-byte line of y"
 */
CASE(sides_share_a_line, CV_MIX, 1) {
    if (cv_is_cube()) {
        cv_write_float(t->y, 1); /* @cube */
        if (!t->fault) cv_clean_line(t->y);
        cv_barrier(CV_PIPE_ALL);
        cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 0);
    } else {
        cv_cross_wait(0);
        if (!cv_sub_block()) cv_write_float(cv_at(t->y, 1), 2); /* @vector */
    }
}
