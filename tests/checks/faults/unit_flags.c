/* Unit flags between Mmad and Fixpipe. Product i is the number i + 1 in every element. */
#include "case.h"

#define OFF CV_UNIT_OFF
#define KEEP CV_UNIT_KEEP
#define FLIP CV_UNIT_FLIP

typedef struct {
    cv_ref a[3], b, c;
} Cube;

/* Fills L0A and L0B through L1, with operands for a k of 16. */
static cv_ref operand(cv_memory memory, double value) {
    cv_ref staged = cv_alloc("staged", CV_L1, CV_HALF, 1024);
    cv_ref result = cv_alloc("operand", memory, CV_HALF, 1024);
    cv_fill(staged, value, 1, 64);
    ORDER(MTE2, MTE1);
    cv_l1_to_l0(result, staged, 64, 16);
    return result;
}

static Cube prepare(void) {
    Cube cube = {.b = operand(CV_L0B, 1.0 / 16), .c = cv_alloc("c", CV_L0C, CV_FLOAT, N * N)};
    for (int i = 0; i < 3; i++) cube.a[i] = operand(CV_L0A, i + 1);
    ORDER(MTE1, M);
    return cube;
}

#define MMAD(i, m, n, flag) cv_mmad(cube.c, cube.a[i], cube.b, m, n, 16, .unit_flag = (flag))
/* Rows from `first` on, of a product of up to 32 rows, go to y from row `to` on. */
#define STORE(to, first, m, n, flag)                                                               \
    cv_fixpipe(ROW(t->y, to), cv_at(cube.c, (int64_t)(first)*16), m, n, 32, N, .unit_flag = (flag))

/* A k loop into one accumulator, twice over, with no flag between M and FIX.
 *   fault: error deadlock @store "FIX waits for unit 0, bytes 0..512 of c (L0C), to be full"
 *       "has unit_flag 2, which leaves it empty" fix:"last Mmad of each product"
 *   twin: silent y[0]=6 y[2048]=6
 *   twin --chip a5: silent y[0]=6 y[2048]=6
 *   twin --check none: silent y[0]=6 y[2048]=6
 */
CASE(last_mmad_keeps_units, CV_CUBE, 1) {
    Cube cube = prepare();
    for (int tile = 0; tile < 2; tile++) {
        for (int k = 0; k < 3; k++) {
            cv_unit_flag flag = k < 2 || t->fault ? KEEP : FLIP;
            cv_mmad(cube.c, cube.a[k], cube.b, 32, 32, 16, .accumulate = k, .unit_flag = flag);
            cv_barrier(CV_PIPE_M);
        }
        STORE(32 * tile, 0, 32, 32, FLIP); /* @store */
    }
}

/* Unit flags do not stand in for the barrier after a small Mmad.
 *   fault: error race @second @first fix:"barrier on M"
 */
CASE(small_mmads_under_unit_flags, CV_CUBE, 1) {
    Cube cube = prepare();
    MMAD(0, 32, 32, KEEP); /* @first */
    if (!t->fault) cv_barrier(CV_PIPE_M);
    cv_mmad(cube.c, cube.a[1], cube.b, 32, 32, 16, true, .unit_flag = FLIP); /* @second */
    STORE(0, 0, 32, 32, FLIP);
}

/*   fault: error deadlock @store "no Mmad with a unit flag" fix:"both Mmad and Fixpipe"
 *   fault --chip a5: error deadlock @store "no Mmad with a unit flag"
 */
CASE(only_fixpipe_has_unit_flag, CV_CUBE, 1) {
    Cube cube = prepare();
    MMAD(0, 32, 32, t->fault ? OFF : FLIP);
    STORE(0, 0, 32, 32, FLIP); /* @store */
}

/*   fault: error race @store @mmad fix:"turn on the unit flag of line"
 *   fault: warning flag-misuse @mmad "4 tiles of L0C are still full" fix:"next kernel"
 */
CASE(only_mmad_has_unit_flag, CV_CUBE, 1) {
    Cube cube = prepare();
    MMAD(0, 32, 32, FLIP);                      /* @mmad */
    STORE(0, 0, 32, 32, t->fault ? OFF : FLIP); /* @store */
}

/* Each Fixpipe is issued before its Mmad, and each Mmad before the one that frees its units.
 *   fault: error deadlock @store @drain "to be full" "no Mmad with a unit flag"
 *   twin: silent y[0]=1 y[1280]=2 y[2560]=3
 */
CASE(issued_out_of_order, CV_CUBE, 1) {
    Cube cube = prepare();
    STORE(0, 0, 20, 32, FLIP);             /* @store */
    if (t->fault) cv_barrier(CV_PIPE_ALL); /* @drain */
    for (int i = 0; i < 3; i++) MMAD(i, 20, 32, FLIP);
    for (int i = 1; i < 3; i++) STORE(20 * i, 0, 20, 32, FLIP);
}

/* The rest of a partly read tile does not hold the next Mmad, but an unread tile does.
 *   fault: error deadlock @mmad @store "M waits for unit 2, bytes 1024..1536" "to be empty"
 *       "marked it full, and no Fixpipe" fix:"store every tile"
 *   twin: silent y[0]=1 y[1088]=2 y[3212]=3
 */
CASE(fixpipe_of_fewer_rows, CV_CUBE, 1) {
    Cube cube = prepare();
    for (int i = 0; i < 3; i++) {
        MMAD(i, 32, 29, FLIP);                          /* @mmad */
        STORE(17 * i, 0, t->fault ? 16 : 17, 29, FLIP); /* @store */
    }
}

/* No Fixpipe is issued until the next Mmad is done, so none can be waited for.
 *   fault: error deadlock @mmad @drain "has unit_flag 2, which leaves it full" fix:"last Fixpipe"
 *   twin: silent y[0]=1 y[64]=2
 */
CASE(last_fixpipe_keeps_units, CV_CUBE, 1) {
    Cube cube = prepare();
    for (int i = 0; i < 2; i++) {
        MMAD(i, 16, 16, FLIP);   /* @mmad */
        cv_barrier(CV_PIPE_ALL); /* @drain */
        STORE(i, 0, 1, 16, t->fault ? KEEP : FLIP);
    }
}

/*   fault: error deadlock @second "has marked it empty" fix:"but the last"
 *   twin: silent y[0]=1 y[2048]=1
 */
CASE(product_stored_twice, CV_CUBE, 1) {
    Cube cube = prepare();
    MMAD(0, 32, 32, FLIP);
    STORE(0, 0, 32, 32, t->fault ? FLIP : KEEP);
    STORE(32, 0, 32, 32, FLIP); /* @second */
}

/* Two Fixpipes share a tile. The next Mmad is issued between them, and must wait for both.
 *   fault: warning flag-misuse @second "the rest of a unit" fix:"multiple of 16"
 *   twin: silent y[1472]=1 y[1536]=1 y[1984]=1 y[2048]=2
 */
CASE(fixpipes_divide_a_unit, CV_CUBE, 1) {
    Cube cube = prepare();
    int64_t rows = t->fault ? 20 : 24;
    MMAD(0, 32, 32, FLIP);
    STORE(0, 0, rows, 32, FLIP);
    MMAD(1, 32, 32, FLIP);
    STORE(rows, rows, 32 - rows, 32, FLIP); /* @second */
    STORE(32, 0, 32, 32, FLIP);
}

/* The Mmad waits for the rest of the tile even when only a later all-core round releases it.
 *   fault --chip a5: error deadlock @round @mmad @held "cube 1 has ended"
 *   twin --chip a5: silent y[1536]=1 y[2048]=2
 */
CASE(rest_of_tile_behind_round, CV_CUBE, 2) {
    if (cv_block()) {
        if (t->fault) return;
        cv_cross_set(CV_CROSS_ALL, CV_PIPE_M, 0);
        cv_cross_wait(0);
        return;
    }
    Cube cube = prepare();
    MMAD(0, 32, 32, FLIP);
    STORE(0, 0, 24, 32, FLIP);
    MMAD(1, 32, 32, FLIP); /* @mmad */
    WAIT(MTE1, FIX, 0);    /* @held */
    STORE(24, 24, 8, 32, FLIP);
    STORE(32, 0, 32, 32, FLIP);
    cv_cross_set(CV_CROSS_ALL, CV_PIPE_MTE2, 0);
    cv_cross_wait_on(CV_CROSS_ALL, CV_PIPE_MTE1, 0); /* @round */
    SET(MTE1, FIX, 0);
}

/* The next block on the core starts with empty units.
 *   fault --threads 1: warning flag-misuse @mmad "2 tiles of L0C are still full" count=2
 *   twin --threads 1: silent y[16]=1 y[2064]=1
 */
CASE(half_of_the_columns_left, CV_CUBE, 2) {
    Cube cube = prepare();
    MMAD(0, 32, 32, FLIP); /* @mmad */
    for (int64_t half = 0; half < 2 - t->fault; half++)
        cv_fixpipe(cv_at(ROW(t->y, 32 * cv_block()), 16 * half), cv_at(cube.c, 512 * half), 32, 16,
                   32, N, .unit_flag = FLIP);
}

/*   fault: error deadlock @second @flag "Fixpipe that would mark it so" fix:"take the place" */
CASE(flag_as_well_as_units, CV_CUBE, 1) {
    Cube cube = prepare();
    MMAD(0, 32, 32, FLIP);
    MMAD(1, 32, 32, FLIP);       /* @second */
    if (t->fault) ORDER(M, FIX); /* @flag */
    for (int i = 0; i < 2; i++) STORE(32 * i, 0, 32, 32, FLIP);
}
