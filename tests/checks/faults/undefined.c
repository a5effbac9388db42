/* Bytes that nothing has written: silent while they do no harm, and reported where they end up. */
#include "case.h"

enum { VALID = 40 };

/* A row whose first VALID floats are loaded, ready for V. */
#define PARTLY_LOADED(row) (cv_copy(row, t->x, 1, VALID / 8), ORDER(MTE2, V))
#define STORE(row, floats) (ORDER(V, MTE3), cv_copy_pad(t->y, row, 1, (floats) * sizeof(float)))

/*   fault: error uninitialised @store @reduce "y[0, 0]" "of s (UB)" "never written"
 *   twin: silent y[0]=40
 */
CASE(maximum_over_the_tail, CV_VECTOR, 1) {
    cv_ref s = UB("s"), top = UB("top");
    PARTLY_LOADED(s);
    cv_extent extent = cv_count(t->fault ? N : VALID);
    cv_reduce(top, s, CV_REDUCE_MAX, CV_PER_REPEAT, extent); /* @reduce */
    STORE(top, 1);                                           /* @store */
}

/* The tail goes through a chain of instructions, and matters only if it is stored.
 *   fault: error uninitialised @store @enter "y[0, 40]" "of s (UB)"
 */
CASE(tail_is_stored, CV_VECTOR, 1) {
    cv_ref s = UB("s"), e = UB("e"), narrow = cv_alloc("narrow", CV_UB, CV_HALF, N);
    PARTLY_LOADED(s);
    cv_muls(e, s, 0.125, cv_count(N)); /* @enter */
    cv_exp(e, e, cv_count(N));
    cv_cast(narrow, e, CV_ROUND_EVEN, cv_count(N));
    cv_cast(e, narrow, CV_ROUND_EVEN, cv_count(N));
    STORE(e, t->fault ? N : VALID); /* @store */
}

/*   fault: error uninitialised @store @select "y[0, 40]" "of s (UB)"
 *   twin: silent y[39]=40 y[40]=-1
 */
CASE(select_drops_the_tail, CV_VECTOR, 1) {
    cv_ref s = UB("s"), columns = UB("columns"), bits = cv_alloc("bits", CV_UB, CV_UINT8, 32);
    PARTLY_LOADED(s);
    cv_ramp(columns, 0, 1, cv_count(N));
    cv_compares(bits, columns, CV_LT, VALID + t->fault, cv_count(N));
    cv_selects(columns, bits, s, -1, cv_count(N)); /* @select */
    STORE(columns, N);                             /* @store */
}

/*   fault: error uninitialised @store @select "of bits (UB)" */
CASE(select_by_unwritten_bits, CV_VECTOR, 1) {
    cv_ref a = filled(1), bits = cv_alloc("bits", CV_UB, CV_UINT16, 16);
    if (!t->fault) cv_dup(bits, 0, cv_count(16));
    cv_selects(a, bits, a, -1, cv_count(N)); /* @select */
    STORE(a, N);                             /* @store */
}

/*   fault: warning uninitialised @store @zero "y[0, 40]" "NaN" fix:"zeros too" */
CASE(zero_times_garbage, CV_VECTOR, 1) {
    cv_ref s = UB("s"), weights = UB("weights");
    if (!t->fault) cv_dup(s, 0, cv_count(N)), ORDER(V, MTE2);
    PARTLY_LOADED(s);
    cv_dup(weights, 0, cv_count(N));
    cv_dup(weights, 1, cv_count(VALID));
    cv_mul(s, s, weights, cv_count(N)); /* @zero */
    STORE(s, N);                        /* @store */
}

/*   fault: error uninitialised @load "a scalar load" "of s (UB)" count=3 */
CASE(scalar_load_of_the_tail, CV_VECTOR, 1) {
    cv_ref s = UB("s");
    PARTLY_LOADED(s);
    for (int i = 0; i < VALID + 3 * t->fault; i++) cv_read_float(cv_at(s, i)); /* @load */
}

/* A compare covers a whole repeat, and the program masks its bits.
 *   fault: error uninitialised @load @compare "a scalar load"
 */
CASE(bits_of_the_tail, CV_VECTOR, 1) {
    cv_ref s = UB("s"), bits = cv_alloc("bits", CV_UB, CV_UINT8, 32);
    PARTLY_LOADED(s);
    cv_compares(bits, s, CV_LT, 3, cv_count(N));                     /* @compare */
    cv_read_int(t->fault ? cv_at(bits, 6) : cv_as(bits, CV_UINT64)); /* @load */
}

/*   fault: error uninitialised @store @gather "y[0, 7]" "of s (UB)" */
CASE(gather_from_the_tail, CV_VECTOR, 1) {
    cv_ref s = UB("s"), picked = UB("picked"), offsets = cv_alloc("offsets", CV_UB, CV_INT32, 8);
    PARTLY_LOADED(s);
    cv_ramp(offsets, 0, t->fault ? 24 : 20, cv_count(8));
    cv_gather(picked, s, cv_as(offsets, CV_UINT32), cv_count(8)); /* @gather */
    STORE(picked, 8);                                             /* @store */
}

/* A short last tile keeps the rows of the tile before it.
 *   fault: warning uninitialised @store @load "y[1, 40]" "an earlier tile left"
 */
CASE(short_last_tile, CV_VECTOR, 1) {
    cv_ref s = UB("s");
    for (int i = 0; i < 2; i++) {
        cv_copy(s, ROW(t->x, i), 1, (i ? VALID : N) / 8); /* @load */
        ORDER(MTE2, MTE3);
        cv_copy(ROW(t->y, i), s, 1, (i && !t->fault ? VALID : N) / 8); /* @store */
        ORDER(MTE3, MTE2);
    }
}

/* A later store mends an output.
 *   fault: error uninitialised @store "y[0, 40]" */
CASE(garbage_is_overwritten, CV_VECTOR, 1) {
    cv_ref s = UB("s");
    PARTLY_LOADED(s);
    STORE(s, N); /* @store */
    cv_barrier(CV_PIPE_MTE3);
    if (!t->fault) cv_copy(cv_at(t->y, VALID), s, 1, (N - VALID) / 8);
}

/* One block parks garbage in the workspace, and another passes it on.
 *   fault: error uninitialised @store @park "y[0, 40]" "of s (UB)"
 */
CASE(through_another_block, CV_VECTOR, 2) {
    cv_ref s = UB("s");
    if (cv_block()) {
        PARTLY_LOADED(s), ORDER(V, MTE3);
        COPY(t->workspace, s); /* @park */
    }
    cv_sync_all();
    if (cv_block()) return;
    COPY(s, t->workspace), ORDER(MTE2, V);
    STORE(s, t->fault ? N : VALID); /* @store */
}

/*   fault: error uninitialised @store @load "of workspace (GM)" fix:"from the kernel or the host"
 */
CASE(workspace_is_never_written, CV_VECTOR, 1) {
    cv_ref s = UB("s");
    if (!t->fault) COPY(t->workspace, filled(1)), ORDER(MTE3, MTE2);
    COPY(s, t->workspace), ORDER(MTE2, V); /* @load */
    STORE(s, N);                           /* @store */
}

/* ---- Products ---- */

typedef struct {
    cv_ref a, b, c;
} Product;

/* a is 16 x 32 and b is 32 x 16. Only the first 16 of their k are written, with ones. */
static Product half_written(void) {
    Product p = {cv_alloc("a", CV_L0A, CV_HALF, 512), cv_alloc("b", CV_L0B, CV_HALF, 512),
                 cv_alloc("c", CV_L0C, CV_FLOAT, 256)};
    cv_fill(p.a, 1, 1, 1), cv_fill(p.b, 1, 1, 1);
    return p;
}

#define STORE_PRODUCT(p) (ORDER(M, FIX), cv_fixpipe(t->y, (p).c, 16, 16, 16, N))

/*   fault: error uninitialised @store @mmad "y[0, 0]" "(L0"
 *   twin: silent y[0]=16
 */
CASE(k_tail_is_consumed, CV_CUBE, 1) {
    Product p = half_written();
    ORDER(MTE1, M);
    cv_mmad(p.c, p.a, p.b, 16, 16, t->fault ? 32 : 16); /* @mmad */
    STORE_PRODUCT(p);                                   /* @store */
}

/*   fault: warning uninitialised @store @mmad "of b (L0B)" "NaN"
 *   twin: silent y[0]=16
 */
CASE(only_one_k_tail_is_cleared, CV_CUBE, 1) {
    Product p = half_written();
    cv_fill(cv_at(p.a, 256), 0, 1, 1);
    if (!t->fault) cv_fill(cv_at(p.b, 256), 0, 1, 1);
    ORDER(MTE1, M);
    cv_mmad(p.c, p.a, p.b, 16, 16, 32); /* @mmad */
    STORE_PRODUCT(p);                   /* @store */
}

/*   fault: error uninitialised @store @mmad "of c (L0C)" fix:"does not accumulate" */
CASE(accumulating_into_nothing, CV_CUBE, 1) {
    Product p = half_written();
    ORDER(MTE1, M);
    cv_mmad(p.c, p.a, p.b, 16, 16, 16, .accumulate = t->fault); /* @mmad */
    STORE_PRODUCT(p);                                           /* @store */
}

/*   fault: error uninitialised @store "of c (L0C)" */
CASE(rows_past_m_are_stored, CV_CUBE, 1) {
    Product p = half_written();
    ORDER(MTE1, M);
    cv_mmad(p.c, p.a, p.b, t->fault ? 13 : 16, 16, 16);
    STORE_PRODUCT(p); /* @store */
}

/*   fault: error uninitialised @store "of words (FB)" */
CASE(quantising_words_are_not_loaded, CV_CUBE, 1) {
    Product p = half_written();
    cv_ref words = cv_alloc("words", CV_FB, CV_UINT64, 16);
    cv_ref staged = cv_alloc("staged", CV_L1, CV_UINT64, 16);
    cv_copy(staged, cv_as(t->x, CV_UINT64), 1, 4), ORDER(MTE2, FIX);
    if (!t->fault) cv_load_quant(words, staged, 1, 1), cv_barrier(CV_PIPE_FIX);
    ORDER(MTE1, M);
    cv_mmad(p.c, p.a, p.b, 16, 16, 16), ORDER(M, FIX);
    cv_ref y = cv_as(t->y, CV_INT8);
    cv_fixpipe(y, p.c, 16, 16, 16, N, .quant = CV_QUANT_ON, .quant_words = words); /* @store */
}

/* ---- Shapes ---- */

/*   fault: warning small-shape @slots "no slot was used twice" fix:"more than 2 tiles"
 *   fault --ignore small-shape: silent
 */
CASE(two_tiles_in_two_slots, CV_VECTOR, 1) {
    cv_slots tiles = cv_alloc_slots("tiles", CV_UB, CV_FLOAT, N, 2); /* @slots */
    for (int i = 0; i < (t->fault ? 2 : 3); i++) {
        COPY(cv_slot(tiles, i), ROW(t->x, i)), ORDER(MTE2, MTE3);
        COPY(ROW(t->y, i), cv_slot(tiles, i)), ORDER(MTE3, MTE2);
    }
}
