/* The options that choose what is reported, and what happens after a fault. */
#include "case.h"

/* Blocks 1 and 2 each have an instruction that cannot run.
 *   fault --threads 1: error out-of-bounds @bounds "x (GM)" y[0]=1 y[64]=0 y[192]=0
 *   fault --keep-going: error out-of-bounds @bounds "x (GM)" y[0]=1 y[64]=1 y[128]=1 y[192]=1
 *   fault --keep-going: error field-range @range "256"
 *   fault --ignore out-of-bounds: error out-of-bounds @bounds "cannot be ignored"
 */
CASE(keep_going, CV_VECTOR, 4) {
    if (t->fault && cv_block() == 1) COPY(UB("a"), ROW(t->x, N));         /* @bounds */
    if (t->fault && cv_block() == 2) cv_dup(UB("a"), 1, cv_repeats(256)); /* @range */
    COPY(ROW(t->y, cv_block()), filled(1));
}

/*   fault --keep-going: error deadlock @wait "vector 1" y[0]=1 y[64]=0 y[128]=1
 *   fault --threads 1: error deadlock @wait "vector 1" y[0]=1 y[64]=0 y[128]=0
 */
CASE(keep_going_after_deadlock, CV_VECTOR, 3) {
    if (t->fault && cv_block() == 1) WAIT(V, S, 0); /* @wait */
    COPY(ROW(t->y, cv_block()), filled(1));
}

/*   fault: error race @use @load "read of a"
 *   fault: error misaligned @dup "byte 4"
 *   fault: error flag-misuse @set "still set"
 *   fault --check none: silent
 *   fault --check race: error race @use @load "read of a"
 *   fault --check misaligned,flag-misuse: error misaligned @dup "byte 4"
 *   fault --check misaligned,flag-misuse: error flag-misuse @set "still set"
 *   fault --ignore race --ignore misaligned: error flag-misuse @set "still set"
 *   fault --check race --ignore race:options.c: silent
 *   fault --check race --ignore race:other.c: error race @use @load "read of a"
 */
CASE(three_kinds, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    COPY(a, t->x); /* @load */
    if (!t->fault) ORDER(MTE2, V);
    cv_abs(UB("b"), a, cv_count(N));                  /* @use */
    cv_dup(cv_at(UB("c"), t->fault), 1, cv_count(8)); /* @dup */
    if (t->fault) SET(V, MTE3, 0);                    /* @set */
}

/* Hiding one race must not hide another with the same load.
 *   fault --ignore race:options.c:@first: error race @second @load "read of a"
 *   fault --ignore race:options.c:@load: silent
 */
CASE(ignore_one_line, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    COPY(a, t->x); /* @load */
    if (!t->fault) ORDER(MTE2, V);
    cv_abs(UB("b"), a, cv_count(N)); /* @first */
    cv_abs(UB("c"), a, cv_count(N)); /* @second */
}

/* Nor another with the same use.
 *   fault --ignore race:options.c:@second: error race @use @first "read of a"
 */
CASE(ignore_the_newer_line, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_copy(a, t->x, 1, 4);            /* @first */
    cv_copy(cv_at(a, 32), t->x, 1, 4); /* @second */
    if (!t->fault) ORDER(MTE2, V);
    cv_abs(UB("b"), a, cv_count(N)); /* @use */
}

/*   fault: warning race @store "same values"
 *   fault --werror: error race @store "same values"
 *   fault --werror --ignore race: silent
 */
CASE(werror, CV_VECTOR, 2) { COPY(ROW(t->y, t->fault ? 0 : cv_block()), filled(1)); /* @store */ }

/* The second block gets the memory that the first has written, and must find it fresh.
 *   fault --threads 1: silent y[0]=-1.81958384e+12 y[64]=-1.81958384e+12 y[128]=-1.81958384e+12
 *   fault --threads 1 --fill zero: silent y[0]=0 y[64]=0 y[128]=0 y[192]=0
 *   fault --threads 1 --fill nan: silent y[0]=nan y[64]=nan y[128]=nan y[192]=nan
 *   twin --threads 1 --fill nan: silent y[0]=1 y[64]=1 y[128]=1 y[192]=1
 *   garbage: moved on purpose
 */
CASE(fill, CV_VECTOR, 2) {
    cv_ref a = UB("a"), b = UB("b");
    COPY(b, t->fault ? t->workspace : t->x);
    if (!t->fault) COPY(a, t->x);
    cv_barrier(CV_PIPE_ALL);
    COPY(ROW(t->y, cv_block()), a);
    COPY(ROW(t->y, 2 + cv_block()), b);
    cv_barrier(CV_PIPE_ALL);
    cv_dup(a, 5, cv_count(N));
}
