/* The register unit of a5: order inside a vector function, and its accesses as seen from outside.
 */
#include "case.h"

typedef struct {
    bool fault;
    cv_ref a, b;
} Rows;

#define FUNCTION(name)                                                                             \
    static void name##_body(const Rows *r);                                                        \
    static void name(const void *args) { name##_body(args); }                                      \
    static void name##_body(const Rows *r)
#define CALL(function, rows) cv_call(function, &(rows), sizeof(rows))
#define LOAD(reg, ref) cv_reg_load(reg, ref, CV_LOAD_NORMAL)
#define STORE(ref, reg) cv_reg_store(ref, reg, CV_STORE_NORMAL, NULL)
#define DUP(reg, value) cv_reg_dup(CV_FLOAT, reg, value, NULL)

/* a holds the first `count` rows of x, and b those after them. */
static Rows rows_of_x(const Case *t, int64_t count) {
    Rows rows = {.fault = t->fault};
    rows.a = cv_alloc("a", CV_UB, CV_FLOAT, count * N); /* @a */
    rows.b = cv_alloc("b", CV_UB, CV_FLOAT, count * N);
    cv_copy(rows.a, t->x, 1, count * N / 8);
    cv_copy(rows.b, ROW(t->x, count), 1, count * N / 8);
    cv_barrier(CV_PIPE_ALL);
    return rows;
}

/* Runs the function alone, and leaves a and then b in y. */
static void run_alone(const Case *t, void (*function)(const void *), int64_t count) {
    Rows rows = rows_of_x(t, count);
    CALL(function, rows);
    ORDER(V, MTE3);
    cv_copy(t->y, rows.a, 1, count * N / 8);
    cv_copy(ROW(t->y, count), rows.b, 1, count * N / 8);
}

/* ---- Inside a function ---- */

FUNCTION(store_then_load) {
    cv_reg x, y;
    DUP(&x, 7);
    STORE(r->a, &x); /* @store */
    if (!r->fault) cv_reg_barrier(CV_STORES, CV_LOADS);
    LOAD(&y, r->a); /* @load */
    STORE(r->b, &y);
}

/*   fault --chip a5: warning race @load @store "a load from a" "an earlier store"
 *       fix:"VfPipe.STORE, VfPipe.LOAD"
 *   twin --chip a5: silent y[64]=7
 *   fault --chip a5 --werror: error race @load @store
 *   fault --chip a5 --check none: silent y[64]=7
 */
CASE(register_store_then_load, CV_VECTOR, 1) { run_alone(t, store_then_load, 1); }

FUNCTION(load_then_store) {
    cv_reg x, y;
    DUP(&y, 7);
    LOAD(&x, r->a); /* @load */
    if (!r->fault) cv_reg_barrier(CV_LOADS, CV_STORES);
    STORE(r->a, &y); /* @store */
    STORE(r->b, &x);
}

/*   fault --chip a5: warning race @store @load "a store to a" "an earlier load"
 *       fix:"VfPipe.LOAD, VfPipe.STORE"
 *   twin --chip a5: silent y[0]=7 y[64]=1
 */
CASE(register_load_then_store, CV_VECTOR, 1) { run_alone(t, load_then_store, 1); }

FUNCTION(store_then_store) {
    cv_reg x, y;
    DUP(&x, 7);
    DUP(&y, 8);
    STORE(r->a, &x); /* @first */
    if (!r->fault) cv_reg_barrier(CV_STORES, CV_STORES);
    STORE(r->a, &y); /* @second */
}

/*   fault --chip a5: warning race @second @first "a store to a" "an earlier store"
 *       fix:"VfPipe.STORE, VfPipe.STORE"
 *   twin --chip a5: silent y[0]=8
 */
CASE(register_store_then_store, CV_VECTOR, 1) { run_alone(t, store_then_store, 1); }

FUNCTION(barrier_of_kinds) {
    cv_reg x, y;
    DUP(&x, 7);
    STORE(r->a, &x); /* @store */
    cv_reg_barrier(CV_STORES, CV_STORES);
    cv_reg_barrier(CV_LOADS, CV_STORES);
    if (!r->fault) cv_reg_barrier(CV_LOADS_AND_STORES, CV_LOADS_AND_STORES);
    LOAD(&y, r->a); /* @load */
}

/* A barrier holds only the kind that it names.
 *   fault --chip a5: warning race @load @store
 */
CASE(register_barrier_of_other_kinds, CV_VECTOR, 1) { run_alone(t, barrier_of_kinds, 1); }

FUNCTION(through_one_register) {
    cv_reg x, y;
    DUP(&x, 7);
    STORE(r->a, &x);                /* @store */
    LOAD(r->fault ? &y : &x, r->a); /* @load */
    DUP(&x, 8);
    if (!r->fault) STORE(r->a, &x), STORE(r->a, &x);
}

/*   fault --chip a5: warning race @load @store
 *   twin --chip a5: silent y[0]=8
 */
CASE(same_register_orders, CV_VECTOR, 1) { run_alone(t, through_one_register, 1); }

FUNCTION(in_place) {
    cv_reg x, y, sum;
    for (int row = 0; row < 4; row++) {
        LOAD(&x, ROW(r->a, row)); /* @load */
        LOAD(&y, ROW(r->b, row));
        cv_reg_binary(CV_ADD, CV_FLOAT, &sum, r->fault ? &y : &x, &y, NULL);
        STORE(ROW(r->a, row), &sum); /* @store */
    }
}

/* A store waits for the loads that its value is made from, and for no others.
 *   fault --chip a5: warning race @store @load count=4
 *   twin --chip a5: silent y[0]=258 y[255]=768
 */
CASE(register_update_in_place, CV_VECTOR, 1) { run_alone(t, in_place, 4); }

FUNCTION(single_elements) {
    cv_reg values[8];
    for (int i = 0; i < 8; i++) {
        DUP(&values[i], 10 + i);
        cv_ref element = cv_at(r->a, r->fault && i == 7 ? 2 : i);
        cv_reg_store(element, &values[i], CV_STORE_FIRST, NULL); /* @store */
    }
}

/*   fault --chip a5: warning race @store count=1
 *   twin --chip a5: silent y[0]=10 y[7]=17 y[8]=9
 */
CASE(register_elements_of_one_block, CV_VECTOR, 1) { run_alone(t, single_elements, 1); }

FUNCTION(interleaved_blocks) {
    cv_reg x, y;
    DUP(&x, -1);
    DUP(&y, -2);
    cv_reg_store_blocks(r->a, &x, 2, NULL);                           /* @even */
    cv_reg_store_blocks(cv_at(r->a, r->fault ? 16 : 8), &y, 2, NULL); /* @odd */
}

/*   fault --chip a5: warning race @odd @even
 *   twin --chip a5: silent y[0]=-1 y[8]=-2 y[112]=-1 y[127]=-2 y[128]=129
 */
CASE(register_blocks_interleaved, CV_VECTOR, 1) { run_alone(t, interleaved_blocks, 3); }

/* ---- Against other pipes ---- */

FUNCTION(a_to_b) {
    cv_reg x;
    LOAD(&x, r->a);  /* @load */
    STORE(r->b, &x); /* @store */
}

/*   fault --chip a5: error race @load @copy
 *   twin --chip a5: silent y[0]=193
 */
CASE(register_load_against_mte2, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    COPY(rows.a, ROW(t->x, 3)); /* @copy */
    if (!t->fault) ORDER(MTE2, V);
    CALL(a_to_b, rows);
    ORDER(V, MTE3);
    COPY(t->y, rows.b);
}

/*   fault --chip a5: error race @copy @store
 *   twin --chip a5: silent y[0]=1
 */
CASE(register_store_against_mte3, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    CALL(a_to_b, rows);
    if (!t->fault) ORDER(V, MTE3);
    COPY(t->y, rows.b); /* @copy */
}

FUNCTION(masked_store) {
    cv_reg x;
    cv_mask first;
    DUP(&x, 7);
    cv_mask_first(CV_FLOAT, &first, r->fault ? 41 : 40);
    cv_reg_store(r->a, &x, CV_STORE_NORMAL, &first); /* @store */
}

/* One lane too many reaches the blocks that MTE3 reads.
 *   fault --chip a5: error race @store @copy
 *   twin --chip a5: silent y[0]=41
 */
CASE(register_footprint_under_mask, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    cv_copy(t->y, cv_at(rows.a, 40), 1, 3); /* @copy */
    CALL(masked_store, rows);
}

FUNCTION(two_blocks_of_three) {
    cv_reg x;
    for (int64_t i = 0; i < 2; i++) cv_reg_load_blocks(&x, cv_at(r->a, 8 * i), 3, NULL); /* @load */
}

/* MTE2 fills the last block of every three.
 *   fault --chip a5: error race @copy @load
 */
CASE(register_footprint_under_stride, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 3);
    CALL(two_blocks_of_three, rows);
    cv_copy(cv_at(rows.a, t->fault ? 8 : 16), t->x, 8, 1, .dst_gap_blocks = 2); /* @copy */
}

FUNCTION(every_second_row) {
    cv_reg x;
    DUP(&x, 7);
    for (int row = 0; row < 6; row += 2) STORE(ROW(r->a, row), &x); /* @store */
}

/* The stores of a loop are merged, and the gaps between them stay gaps.
 *   fault --chip a5: error race @copy @store
 *   twin --chip a5: silent y[0]=193
 */
CASE(register_footprint_of_loop, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 5);
    CALL(every_second_row, rows);
    COPY(t->y, ROW(rows.a, t->fault ? 4 : 3)); /* @copy */
}

/* ---- Bounds and alignment ---- */

FUNCTION(store_tail) {
    cv_reg x;
    cv_mask tail;
    DUP(&x, 7);
    cv_mask_first(CV_FLOAT, &tail, 40);
    cv_reg_store(cv_at(r->a, 24), &x, CV_STORE_NORMAL, r->fault ? NULL : &tail); /* @store */
}

/*   fault --chip a5: error out-of-bounds @store @a "96 bytes past the end"
 *   twin --chip a5: silent y[63]=7 y[64]=65
 */
CASE(register_store_past_buffer, CV_VECTOR, 1) { run_alone(t, store_tail, 1); }

FUNCTION(load_tail) {
    cv_reg x;
    LOAD(&x, cv_at(r->a, r->fault ? N : N - 8)); /* @load */
}

/* A load has no mask, so one that starts inside its buffer may run past the end.
 *   fault --chip a5: error out-of-bounds @load @a
 */
CASE(register_load_past_buffer, CV_VECTOR, 1) { run_alone(t, load_tail, 1); }

FUNCTION(load_last_block) {
    cv_reg x;
    LOAD(&x, cv_at(r->a, N - 8)); /* @load */
}

/* The lanes past the end are not used, so they race with nothing.
 *   fault --chip a5: error race @copy @load
 */
CASE(register_load_into_next_buffer, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    CALL(load_last_block, rows);
    COPY(t->fault ? rows.a : rows.b, t->x); /* @copy */
}

FUNCTION(tail_beside_store) {
    cv_reg x, y;
    DUP(&y, 7);
    STORE(r->fault ? r->a : r->b, &y); /* @store */
    LOAD(&x, cv_at(r->a, N - 8));      /* @load */
}

/* Nor do they race with a store of the same function.
 *   fault --chip a5: warning race @load @store
 */
CASE(register_load_into_stored_buffer, CV_VECTOR, 1) { run_alone(t, tail_beside_store, 1); }

FUNCTION(load_from_element) {
    cv_reg x;
    cv_reg_load(&x, cv_at(r->a, 3), r->fault ? CV_LOAD_NORMAL : CV_LOAD_UNALIGNED); /* @load */
    STORE(r->b, &x);
}

/*   fault --chip a5: error misaligned @load "32"
 *   twin --chip a5: silent y[128]=4
 */
CASE(register_load_misaligned, CV_VECTOR, 1) { run_alone(t, load_from_element, 2); }

FUNCTION(first_half_of_a_row) {
    cv_reg x;
    cv_mask half;
    cv_mask_first(CV_FLOAT, &half, r->fault ? 33 : 32);
    LOAD(&x, r->a); /* @load */
    cv_reg_scalar(CV_ADD, CV_FLOAT, &x, &x, 1, NULL);
    cv_reg_store(r->b, &x, CV_STORE_NORMAL, &half);
}

/* MTE2 is still filling the second half, which the load reads and the mask drops.
 *   fault --chip a5: error race @copy @load
 */
CASE(register_lanes_that_a_mask_drops, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    cv_copy(cv_at(rows.a, 32), t->x, 1, 4); /* @copy */
    CALL(first_half_of_a_row, rows);
}

/* ---- Accesses with no pattern, which the checks take all at once ---- */

/* The bytes 3, 6, 9 and so on of a, which are in every block of its first 12. */
static void every_third_byte(cv_reg *index, double first) {
    cv_reg_arange(CV_INT16, index, 0, false);
    cv_reg_scalar(CV_MUL, CV_INT16, index, index, 3, NULL);
    cv_reg_scalar(CV_ADD, CV_INT16, index, index, first, NULL);
}

FUNCTION(gather_bytes) {
    cv_reg index, x;
    every_third_byte(&index, r->fault ? 3 : 4);
    cv_reg_gather(&x, cv_as(r->a, CV_UINT8), CV_UINT16, &index, NULL); /* @gather */
    STORE(r->b, &x);
}

/* The twin's scalar store goes to a byte between two that were read.
 *   fault --chip a5 --auto-sync off: error race @write @gather "a write to a" fix:"V-to-S"
 */
CASE(scalar_after_gathered_bytes, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 2);
    CALL(gather_bytes, rows);
    cv_write_int(cv_at(cv_as(rows.a, CV_UINT8), 99), 1); /* @write */
}

/* Later calls span that byte too, and more of them than are kept apart.
 *   fault --chip a5 --auto-sync off: error race @write @gather "a write to a" fix:"V-to-S"
 */
CASE(scalar_long_after_gathered_bytes, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 2);
    CALL(gather_bytes, rows);
    rows.fault = false;
    for (int i = 0; i < 5000; i++) CALL(gather_bytes, rows);
    cv_write_int(cv_at(cv_as(rows.a, CV_UINT8), 99), 1); /* @write */
}

/*   fault --chip a5 --auto-sync off: error race @gather @write "read of a" fix:"MTE2-to-V" */
CASE(gathered_bytes_after_load, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 2);
    cv_copy(cv_at(rows.a, t->fault ? 88 : 104), t->x, 1, 1); /* @write */
    CALL(gather_bytes, rows);
}

FUNCTION(store_every_third) {
    cv_reg x;
    cv_mask thirds;
    cv_mask_every(CV_FLOAT, &thirds, 3);
    DUP(&x, 7);
    cv_reg_store(r->a, &x, CV_STORE_NORMAL, &thirds); /* @store */
}

/*   fault --chip a5 --auto-sync off: error race @read @store "read of a" fix:"V-to-S" */
CASE(scalar_after_masked_store, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 1);
    CALL(store_every_third, rows);
    cv_read_float(cv_at(rows.a, t->fault ? 30 : 31)); /* @read */
}

/* Row i keeps 8 + i * i % 32 lanes. */
FUNCTION(ragged_rows) {
    cv_reg x;
    cv_mask tail;
    for (int64_t i = 0; i < 32; i++) {
        cv_mask_first(CV_FLOAT, &tail, 8 + i * i % 32);
        LOAD(&x, ROW(r->a, i)); /* @load */
        cv_reg_store(ROW(r->b, i), &x, CV_STORE_NORMAL, &tail);
    }
}

/*   fault --chip a5: error race @copy @load "a write to a" fix:"V-to-MTE2" */
CASE(copy_after_ragged_loads, CV_VECTOR, 1) {
    Rows rows = rows_of_x(t, 32);
    CALL(ragged_rows, rows);
    cv_copy(cv_at(ROW(rows.a, 3), t->fault ? 16 : 24), t->x, 1, 1); /* @copy */
}

FUNCTION(copy_rows) {
    cv_reg x;
    for (int64_t i = 0; i < 4; i++) {
        LOAD(&x, ROW(r->a, i)); /* @load */
        STORE(ROW(r->b, i), &x);
    }
}

/* The line has come three times before it meets garbage.
 *   fault --chip a5: error uninitialised @out @load "y[3, 56]" "of a (UB)"
 */
CASE(garbage_in_a_later_row, CV_VECTOR, 1) {
    Rows rows = {.a = cv_alloc("a", CV_UB, CV_FLOAT, 4 * N), cv_alloc("b", CV_UB, CV_FLOAT, 4 * N)};
    cv_copy(rows.a, t->x, 1, 4 * N / 8 - t->fault);
    ORDER(MTE2, V);
    CALL(copy_rows, rows);
    ORDER(V, MTE3);
    cv_copy(t->y, rows.b, 1, 4 * N / 8); /* @out */
}

/* a has two rows, and nothing has written the second row of b. */
FUNCTION(gather_twice) {
    cv_reg index, x, garbage;
    cv_reg_arange(CV_INT32, &index, 0, true);
    LOAD(&garbage, ROW(r->b, 1)); /* @load */
    for (int pass = 0; pass < 2; pass++) {
        cv_reg_gather(&x, r->a, CV_UINT32, &index, NULL);
        cv_reg_barrier(CV_LOADS, CV_STORES);
        STORE(ROW(r->a, !r->fault), &garbage);
        cv_reg_barrier(CV_STORES, CV_LOADS);
    }
    STORE(r->b, &x);
}

/* The table was all defined when the line came first.
 *   fault --chip a5: error uninitialised @out @load "y[0, 0]" "of b (UB)"
 */
CASE(garbage_put_into_a_gathered_table, CV_VECTOR, 1) {
    Rows rows = {t->fault, cv_alloc("a", CV_UB, CV_FLOAT, 2 * N),
                 cv_alloc("b", CV_UB, CV_FLOAT, 2 * N)};
    cv_copy(rows.a, t->x, 1, 2 * N / 8);
    ORDER(MTE2, V);
    CALL(gather_twice, rows);
    ORDER(V, MTE3);
    cv_copy(t->y, rows.b, 1, N / 8); /* @out */
}
