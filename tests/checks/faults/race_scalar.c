/* Scalar accesses under each policy of implicit synchronisation. */
#include "case.h"

/*   fault --auto-sync on: silent y[0]=2
 *   fault --auto-sync off: error race @read @load "read of a" fix:"MTE2-to-S"
 *   fault --auto-sync easyasc: error race @read @load "read of a" fix:"MTE2-to-S"
 */
CASE(scalar_reads_load, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    COPY(a, t->x); /* @load */
    if (!t->fault) ORDER(MTE2, S);
    cv_write_float(t->y, cv_read_float(cv_at(a, 1))); /* @read */
}

/* A barrier on V does not hold S.
 *   fault --auto-sync on: silent y[0]=7
 *   fault --auto-sync off: error race @read @write "read of a" fix:"V-to-S"
 *   fault --auto-sync easyasc: error race @read @write "read of a" fix:"V-to-S"
 */
CASE(scalar_reads_vector, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_dup(a, 7, cv_count(N)); /* @write */
    cv_barrier(t->fault ? CV_PIPE_V : CV_PIPE_ALL);
    cv_write_float(t->y, cv_read_float(a)); /* @read */
}

/*   fault --auto-sync on: silent y[3]=7
 *   fault --auto-sync off: error race @store @write "read of a" fix:"S-to-MTE3"
 *   fault --auto-sync easyasc: silent y[3]=7
 *   garbage: moved on purpose
 */
CASE(store_reads_scalar, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_write_float(cv_at(a, 3), 7); /* @write */
    if (!t->fault) ORDER(S, MTE3);
    COPY(t->y, a); /* @store */
}

/*   fault --auto-sync on: silent
 *   fault --auto-sync off: warning race @load @read "write to a" "earlier read" fix:"S-to-MTE2"
 *   fault --auto-sync easyasc: silent
 *   garbage: moved on purpose
 */
CASE(load_overwrites_scalar_read, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_read_float(a); /* @read */
    if (!t->fault) ORDER(S, MTE2);
    COPY(a, t->x); /* @load */
}

/* The scalar load is only worth a warning, and must not hide the store before it.
 *   fault --auto-sync off: error race @load @write "earlier write" fix:"S-to-MTE2"
 *   garbage: moved on purpose
 */
CASE(scalar_write_behind_read, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_write_float(a, 7); /* @write */
    cv_read_float(cv_at(a, 1));
    if (!t->fault) ORDER(S, MTE2);
    COPY(a, t->x); /* @load */
}

/* The compiler adds nothing on a cube core.
 *   fault --auto-sync on: error race @read @store "read of y" fix:"MTE3-to-S"
 *   garbage: moved on purpose
 */
CASE(cube_gets_no_help, CV_CUBE, 1) {
    COPY(t->y, L1("a")); /* @store */
    if (!t->fault) ORDER(MTE3, S);
    cv_read_float(t->y); /* @read */
}

/* The inserted flag is a real one, so it also orders what S issues next.
 *   fault: error race @use @load "read of b" fix:"MTE2-to-V"
 */
CASE(inserted_flag_orders_more, CV_VECTOR, 1) {
    cv_ref a = UB("a"), b = UB("b"), c = UB("c");
    COPY(b, t->x); /* @load */
    COPY(a, t->x);
    cv_read_float(t->fault ? c : a);
    cv_abs(UB("out"), b, cv_count(N)); /* @use */
}

/* V is held, so only a real wait of S could see its result, and S never reaches the set. With the
 * set issued first, the value must arrive whether or not anything checks.
 *   fault --check none: error deadlock @wait @read "MTE2-to-V flag 0" fix:"give each wait a set"
 *   fault --check none --auto-sync off --fill zero: silent y[0]=0
 *   twin --check none: silent y[0]=7
 */
CASE(inserted_flag_really_waits, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    WAIT(MTE2, V, 0); /* @wait */
    cv_dup(a, 7, cv_count(N));
    if (!t->fault) SET(MTE2, V, 0);
    float value = cv_read_float(a); /* @read */
    if (t->fault) SET(MTE2, V, 0);
    cv_write_float(t->y, value);
}

/* Each value passes through all four pipes, with flags only where the compiler adds none.
 *   fault --check none: silent y[0]=2 y[64]=130 y[448]=898
 *   fault: silent y[0]=2 y[64]=130 y[448]=898
 *   garbage: moved on purpose
 */
CASE(scalar_relay, CV_VECTOR, 1) {
    cv_ref a = UB("a"), b = UB("b"), c = UB("c");
    for (int i = 0; i < 8; i++) {
        COPY(a, ROW(t->x, i));
        if (!t->fault) cv_barrier(CV_PIPE_ALL);
        cv_write_float(b, cv_read_float(a));
        cv_add(b, b, b, cv_count(8));
        cv_write_float(c, cv_read_float(b));
        COPY(ROW(t->y, i), c);
    }
}
