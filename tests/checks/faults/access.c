/* Single instructions that are wrong: out of bounds, misaligned, too large, or on no path. */
#include "case.h"

/* ---- out-of-bounds ---- */

/* It lands in the neighbour, as on the chip.
 *   fault: error out-of-bounds @write @alloc "32 bytes past the end of a" "into filled"
 *       fix:"enlarge a" y[7]=1 y[8]=0
 */
CASE(past_buffer, CV_VECTOR, 1) {
    cv_ref a = UB("a"); /* @alloc */
    cv_ref b = filled(0);
    cv_dup(a, 1, cv_count(t->fault ? 72 : 64)); /* @write */
    ORDER(V, MTE3);
    COPY(t->y, b);
}

/*   fault: error out-of-bounds @read @alloc "32 bytes before the start of b" "into filled"
 *       fix:"offset"
 */
CASE(before_buffer, CV_VECTOR, 1) {
    filled(0);
    cv_ref b = UB("b"); /* @alloc */
    cv_dup(b, 0, cv_count(N)), ORDER(V, MTE3);
    COPY(t->y, cv_at(b, t->fault ? -8 : 0)); /* @read */
}

/* The gap after the last burst is never touched.
 *   fault: error out-of-bounds @load @alloc "32 bytes past the end of a slot 1" fix:"strides"
 */
CASE(past_slot, CV_CUBE, 1) {
    cv_slots a = cv_alloc_slots("a", CV_L1, CV_FLOAT, N, 3);            /* @alloc */
    cv_copy(cv_slot(a, 4), t->x, 2, 1, .dst_gap_blocks = 6 + t->fault); /* @load */
}

/* The host is safe with checks off, too.
 *   fault: error out-of-bounds @load "32 bytes past the end" "leaves UB" fix:"offset"
 *   fault --check none: error out-of-bounds @load "leaves UB" "cannot be ignored"
 */
CASE(past_memory, CV_VECTOR, 1) {
    cv_ref all = cv_alloc("all", CV_UB, CV_FLOAT, 48 << 10);
    COPY(cv_at(all, (48 << 10) - N + 8 * t->fault), t->x); /* @load */
}

/*   fault: error out-of-bounds @load "4 bytes past the end of x" "64 rows" fix:"last tile" */
CASE(past_tensor, CV_VECTOR, 1) { COPY(UB("a"), cv_at(ROW(t->x, N - 1), t->fault)); /* @load */ }

/* The bytes before this tensor are another tensor's.
 *   fault: error out-of-bounds @store "4 bytes before the start of alias" fix:"offset" y[63]=0
 */
CASE(before_tensor, CV_VECTOR, 1) { cv_write_float(cv_at(t->alias, -t->fault), 1); /* @store */ }

/*   fault: error out-of-bounds @gather "past the end of table" "leaves UB" fix:"offset" */
CASE(gather_leaves_memory, CV_VECTOR, 1) {
    cv_ref table = UB("table"), offsets = cv_alloc("offsets", CV_UB, CV_INT32, N);
    cv_dup(offsets, t->fault ? 1 << 30 : 4 * (N - 1), cv_count(N));
    cv_gather(UB("out"), table, offsets, cv_count(N)); /* @gather */
}

/*   fault: error out-of-bounds @gather @alloc "4 bytes past the end of table" fix:"enlarge table"
 */
CASE(gather_leaves_buffer, CV_VECTOR, 1) {
    cv_ref table = UB("table"); /* @alloc */
    cv_ref offsets = cv_alloc("offsets", CV_UB, CV_INT32, N);
    cv_dup(offsets, 4 * (N - 1 + t->fault), cv_count(N));
    cv_gather(UB("out"), table, offsets, cv_count(N)); /* @gather */
}

/* ---- misaligned ---- */

/*   fault: error misaligned @add "byte 4 of a" "multiple of 32" fix:"0 and 8 float" */
CASE(vector_operand, CV_VECTOR, 1) {
    cv_adds(UB("b"), cv_at(UB("a"), t->fault ? 1 : 8), 1, cv_count(8)); /* @add */
}

/* GM and the scalar unit take any element.
 *   fault: error misaligned @load "byte 36 of a" "multiple of 32" fix:"8 and 16 float"
 *   twin: silent y[0]=3
 */
CASE(copy_destination, CV_VECTOR, 1) {
    cv_ref a = UB("a");
    cv_copy(cv_at(a, 8 + t->fault), cv_at(t->x, 1), 1, 1); /* @load */
    cv_write_float(t->y, cv_read_float(cv_at(a, 9)));
}

/*   fault: error misaligned @load "byte 32 of a (L0A)" "multiple of 512" fix:"0 and 256 half" */
CASE(fractal_destination, CV_CUBE, 1) {
    cv_ref a = cv_alloc("a", CV_L0A, CV_HALF, 512), tile = cv_alloc("tile", CV_L1, CV_HALF, 256);
    cv_load2d(cv_at(a, t->fault ? 16 : 256), tile, 1, 1); /* @load */
}

/* ---- capacity ---- */

/*   fault: error capacity @last "UB" "196608" "by 512" "scratch" "3 x 65536" fix:"fewer slots" */
CASE(ub_overfull, CV_VECTOR, 1) {
    cv_alloc("scratch", CV_UB, CV_UINT8, 512);
    cv_alloc_slots("tiles", CV_UB, t->fault ? CV_FLOAT : CV_HALF, 128 * 128, 3); /* @last */
}

/*   fault: error capacity @alloc "L0B" "65536" "b (131072 bytes" fix:"smaller tiles" */
CASE(l0b_overfull, CV_CUBE, 1) {
    cv_alloc("b", CV_L0B, CV_HALF, t->fault ? 128 * 512 : 128 * 256); /* @alloc */
}

/* ---- field-range ---- */

/*   fault: error field-range @dup "256" "0 to 255" "take it as 0" fix:"split" */
CASE(too_many_repeats, CV_VECTOR, 1) {
    cv_dup(cv_alloc("a", CV_UB, CV_FLOAT, 256 * N), 1, cv_repeats(255 + t->fault)); /* @dup */
}

/*   fault: error field-range @copy "bursts is 4096" "0 to 4095" fix:"split" */
CASE(too_many_bursts, CV_VECTOR, 1) {
    cv_ref a = cv_alloc("a", CV_UB, CV_FLOAT, 4096 * 8);
    cv_copy_pad(a, t->x, 4095 + t->fault, 4); /* @copy */
}

/*   fault: error field-range @load "65536" "65535" fix:"split" */
CASE(pitch_too_wide, CV_CUBE, 1) {
    cv_nd2nz(L1("a"), t->x, 1, 8, t->fault ? 65536 : 65520, 1); /* @load */
}

/*   fault: error field-range @copy "src_gap_blocks is -223" fix:"arithmetic" */
CASE(negative_gap, CV_VECTOR, 1) {
    cv_copy(UB("a"), t->x, 2, 1, .src_gap_blocks = t->fault ? 32 - 255 : 255 - 32); /* @copy */
}

/* ---- no-such-path ---- */

/*   fault: error no-such-path @copy "no path from UB (a) to L1 (b)" fix:"workspace" */
CASE(ub_to_l1, CV_MIX, 1) {
    if (cv_is_vector()) COPY(t->fault ? L1("b") : UB("b"), UB("a")); /* @copy */
}

/*   fault: error no-such-path @store "no path from L0C (c) to UB (a)" fix:"workspace"
 *   garbage: moved on purpose
 */
CASE(l0c_to_ub, CV_MIX, 1) {
    cv_ref a = cv_alloc("a", CV_UB, CV_FLOAT, 256), c = cv_alloc("c", CV_L0C, CV_FLOAT, 256);
    if (cv_is_cube()) cv_fixpipe(t->fault ? a : t->y, c, 16, 16, 16, 16); /* @store */
}

/*   fault: error no-such-path @dup "a cube core issued it" fix:"cv_is_vector" */
CASE(vector_work_on_cube, CV_MIX_1_1, 1) {
    if (t->fault || cv_is_vector()) cv_dup(UB("a"), 1, cv_count(N)); /* @dup */
}

/* Buffers are numbered on each core, so the cube's first would name the vector core's first.
 *   fault: error invalid-argument @a "not a buffer of this launch and core" */
CASE(buffer_of_the_other_side, CV_MIX_1_1, 1) {
    static cv_ref cubes;
    if (cv_is_cube()) {
        cubes = L1("tile");
        cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 0);
        return;
    }
    cv_ref own = UB("row");
    cv_cross_wait(0);
    cv_dup(t->fault ? cubes : own, 1, cv_count(N)); /* @a */
}

/* An operand may start before UB, if the mask turns those lanes off.
 *   fault: error out-of-bounds @add "leaves UB"
 *   twin: silent y[7]=0 y[8]=2
 */
CASE(disabled_lanes_before_ub, CV_VECTOR, 1) {
    cv_ref a = UB("a"), b = UB("b"), before = cv_at(a, -8);
    cv_dup(a, 1, cv_count(N)), cv_dup(b, 0, cv_count(N)), cv_barrier(CV_PIPE_V);
    cv_set_mask(0, t->fault ? ~0xFULL : ~0xFFULL);
    cv_add(b, a, before, cv_repeats(1)); /* @add */
    cv_barrier(CV_PIPE_V), cv_abs(before, b, cv_repeats(1));
    cv_reset_mask(), ORDER(V, MTE3);
    COPY(t->y, b);
}
