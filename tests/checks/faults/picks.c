/* Gathers and scatters of so many lanes that the checks take them all at once. */
#include "case.h"

enum { TABLE = 16 * N };

/* Lane i picks float 16 i, so every other block of the table is left alone. */
static cv_ref even_blocks(int64_t first_byte) {
    cv_ref offsets = cv_alloc("offsets", CV_UB, CV_INT32, N);
    cv_ramp(offsets, (double)first_byte, 64, cv_count(N));
    cv_barrier(CV_PIPE_V);
    return offsets;
}

static cv_ref full_table(void) {
    cv_ref table = cv_alloc("table", CV_UB, CV_FLOAT, TABLE);
    cv_dup(table, 1, cv_count(TABLE));
    cv_barrier(CV_PIPE_ALL);
    return table;
}

/*   fault: error race @load @gather "a write to table" fix:"V-to-MTE2" */
CASE(load_after_picks, CV_VECTOR, 1) {
    cv_ref table = full_table();
    cv_gather(UB("out"), table, even_blocks(0), cv_count(N)); /* @gather */
    cv_copy(cv_at(table, t->fault ? 320 : 328), t->x, 1, 1);  /* @load */
}

/* The second gather spans those bytes too, but does not read them.
 *   fault: error race @load @first "a write to table" fix:"V-to-MTE2"
 */
CASE(load_after_earlier_picks, CV_VECTOR, 1) {
    cv_ref table = full_table(), even = even_blocks(0), odd = even_blocks(32);
    cv_gather(UB("out"), table, even, cv_count(N)); /* @first */
    if (!t->fault) ORDER(V, MTE2);
    cv_gather(UB("more"), table, odd, cv_count(N));
    cv_copy(cv_at(table, 320), t->x, 1, 1); /* @load */
}

/* More gathers follow it than the shadow has numbers for.
 *   fault: error race @load @first "a write to table" fix:"V-to-MTE2"
 */
CASE(load_long_after_picks, CV_VECTOR, 1) {
    cv_ref table = full_table(), even = even_blocks(0), odd = even_blocks(32), out = UB("out");
    cv_gather(out, table, even, cv_count(N)); /* @first */
    if (!t->fault) ORDER(V, MTE2);
    for (int i = 0; i < 5000; i++) {
        cv_barrier(CV_PIPE_V);
        cv_gather(out, table, odd, cv_count(N));
    }
    cv_copy(cv_at(table, 320), t->x, 1, 1); /* @load */
}

/*   fault: error race @store @scatter "read of table" fix:"V-to-MTE3" */
CASE(store_after_picks, CV_VECTOR, 1) {
    cv_ref table = full_table(), values = filled(2);
    cv_scatter(table, values, even_blocks(0), cv_count(N));  /* @scatter */
    cv_copy(t->y, cv_at(table, t->fault ? 320 : 328), 1, 1); /* @store */
}

/* Only the last of the scalar stores meets a lane.
 *   fault --auto-sync off: error race @write @gather "a write to table" fix:"V-to-S"
 */
CASE(scalars_after_picks, CV_VECTOR, 1) {
    cv_ref table = full_table();
    cv_gather(UB("out"), table, even_blocks(0), cv_count(N)); /* @gather */
    for (int64_t i = 1; i < 16 + t->fault; i++)
        cv_write_float(cv_at(table, 320 + i), 2); /* @write */
}

/*   fault: error uninitialised @store @gather "y[0, 0]" "of table (UB)" */
CASE(picks_among_garbage, CV_VECTOR, 1) {
    cv_ref table = cv_alloc("table", CV_UB, CV_FLOAT, TABLE), out = UB("out");
    cv_dup(cv_strided(table, 2, 16), 1, cv_repeats(8));
    cv_gather(out, table, even_blocks(t->fault ? 32 : 0), cv_count(N)); /* @gather */
    ORDER(V, MTE3);
    COPY(t->y, out); /* @store */
}
