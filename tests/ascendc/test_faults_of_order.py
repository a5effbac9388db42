"""Faults of ordering: races within and between cores, flags, the scalar cache and TSCM."""

import pytest
from fault_table import A2, A5, CUBE, MIXED, Table, error, warning
from harness import Kernels

table = Table("""
#include "lib/matmul_intf.h"
constexpr TPosition GM = TPosition::GM;
#define MATMUL(from)                                                                            \\
    TPipe pipe; TCubeTiling t;                                                                  \\
    Matmul<MatmulType<TPosition::TSCM, CubeFormat::NZ, half, false, LayoutMode::NONE, false,    \\
                      TPosition::from>,                                                         \\
           MatmulType<GM, CubeFormat::ND, half>, MatmulType<GM, CubeFormat::ND, float>> mm;     \\
    t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = 32;               \\
    t.baseM = t.baseN = t.baseK = 32;                                                           \\
    t.usedCoreNum = t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = 1;        \\
    t.dbL0A = t.dbL0B = t.dbL0C = 1;                                                            \\
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);                                     \\
    const int me = GetSubBlockIdx();
#define CLEAN(tensor) \\
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(tensor), \\
    DataSyncBarrier<MemDsbT::DDR>()
""")
add = table.add
NO_AUTO_SYNC = "--auto-sync off"

# ---- Between the pipes of a core ----

add(
    "add_before_the_load_ends",
    """Floats a(UB, 0, 128);
    DataCopy(a, x, 128); // @load
    if (twin == 1) ORDER(MTE2_V);
    if (twin == 2) ORDER(MTE2_MTE3), ORDER(MTE3_V);
    Add(a, a, a, 128); // @add""",
    error(
        "race",
        "add load",
        "a (UB)",
        "vector 0, V reads bytes 0..512",
        "vector 0, MTE2 writes bytes 0..512",
        "nothing orders MTE2 before V",
        "MTE2-to-V flag after line {load} and wait for it before line {add}",
    ),
    twins=2,
)
add(
    "second_load_overwrites",
    """Floats a(UB, 0, 128), sum(UB, 512, 256);
    for (int i = 0; i < 2; i++) {
        DataCopy(a, x[128 * i], 128); // @load
        ORDER(MTE2_V);
        Add(sum[128 * i], a, a, 128); // @add
        if (twin) ORDER(V_MTE2);
    }""",
    error("race", "load add", "nothing orders V before MTE2", "V-to-MTE2 flag"),
)
for name, edge in {
    "edge_in_an_empty_loop": "for (int i = 0; i < twin; i++) ORDER(MTE2_V);",
    "edge_in_the_other_branch": "if (GetBlockIdx() == fault) ORDER(MTE2_V);",
}.items():
    add(
        name,
        f"""Floats a(UB, 0, 128);
        DataCopy(a, x, 128); // @load
        {edge}
        Add(a, a, a, 128); // @add""",
        error("race", "add load", "nothing orders MTE2 before V"),
    )
add(
    "flag_before_the_alias_is_done",
    """Floats a(UB, 0, 128);
    LocalTensor<int32_t> bits(UB, 256, 64);
    Duplicate(a, 1.0f, 64);
    if (fault) SET(V_MTE3, 0);
    Duplicate(bits, 7, 64); // @alias
    if (twin) SET(V_MTE3, 0);
    WAIT(V_MTE3, 0);
    DataCopy(y, a, 128); // @store""",
    error("race", "store alias", "of a", "of bits", "nothing orders V before MTE3"),
)
add(
    "scalar_read_after_a_barrier",
    """Floats a(UB, 0, 64);
    Duplicate(a, 1.0f, 64); // @fill
    PipeBarrier<PIPE_V>();
    if (twin) ORDER(V_S);
    a.GetValue(0); // @read""",
    error("race", "read fill", "nothing orders V before S", "V-to-S flag"),
    options=NO_AUTO_SYNC,
    harmless=A2 + A5,
)
add(
    "two_loads_of_one_tile",
    """Floats a(UB, 0, 64);
    DataCopy(a, x, 64); // @first
    if (twin) PipeBarrier<PIPE_MTE2>();
    DataCopy(a, x[64], 64); // @second""",
    warning("race", "second first", "barrier on MTE2 before line {second}"),
)
add(
    "two_stores_to_one_place",
    """Floats a(UB, 0, 128);
    DataCopy(a, x, 128); ORDER(MTE2_MTE3);
    DataCopy(y, a, 64); // @first
    if (twin) PipeBarrier<PIPE_MTE3>();
    DataCopy(y, a[64], 64); // @second""",
    warning("race", "second first", "barrier on MTE3 before line {second}"),
)
add(
    "vector_after_vector",
    """Floats a(UB, 0, 64), b(UB, 256, 64);
    Duplicate(a, 1.0f, 64); // @fill
    if (twin) PipeBarrier<PIPE_V>();
    Add(b, a, a, 64); // @add""",
    error("race", "add fill", "barrier on V before line {add}"),
    chips=A2,
    options=NO_AUTO_SYNC,
    harmless=["a2", f"a5 {NO_AUTO_SYNC}"],
)
for event, first, second in [
    ("MTE2_S", "DataCopy(a, x, 8)", "a.GetValue(0)"),
    ("MTE3_S", "DataCopy(y, a, 8)", "a.SetValue(0, 2)"),
    ("S_V", "a.SetValue(0, 2)", "Abs(a[8], a, 8)"),
    ("S_MTE2", "a.SetValue(0, 2)", "DataCopy(a, x, 8)"),
    ("S_MTE3", "a.SetValue(0, 2)", "DataCopy(y, a, 8)"),
]:
    add(
        f"no_{event}",
        f"""Floats a(UB, 0, 64);
        Duplicate(a, 1.0f, 64); PipeBarrier<PIPE_ALL>();
        {first}; // @first
        if (twin) ORDER({event});
        {second}; // @second""",
        error("race", "second first", "nothing orders {} before {}".format(*event.split("_"))),
        chips=A2,
        options=NO_AUTO_SYNC,
        harmless=A2,
    )
POINTER = "((__ubuf__ float *)a.GetPhyAddr())"
for name, event, first, second, chips in [
    ("pointer_load", "MTE2_S", "DataCopy(a, x, 8)", f"volatile float v = {POINTER}[0]", A2 + A5),
    ("pointer_store", "S_V", f"{POINTER}[0] = 2", "Abs(a[8], a, 8)", A2 + A5),
    ("pointer_to_gm", "MTE3_S", "DataCopy(y, a, 8)", "volatile int v = out[0]", A2 + A5),
    ("load_past_the_cache", "MTE3_S", "DataCopy(y, a, 8)", "ReadGmByPassDCache(out)", A2 + A5),
    (
        "copy_by_pointer",
        "MTE2_S",
        f"asc_copy_gm2ub({POINTER}, (float *)in, 32)",
        "a.GetValue(0)",
        A5,
    ),
]:
    add(
        f"no_help_for_a_{name}",
        f"""Floats a(UB, 0, 64);
        Duplicate(a, 1.0f, 64); PipeBarrier<PIPE_ALL>();
        {first}; // @first
        if (twin) ORDER({event});
        {second}; // @second""",
        error("race", "second first", "nothing orders {} before {}".format(*event.split("_"))),
        chips=chips,
        by_pointer=name.startswith("pointer"),
    )
add(
    "saved_by_a_load_of_other_bytes",
    """Floats a(UB, 0, 256);
    a.SetValue(128, 2);
    DataCopy(a, x, 64); // @load
    if (twin == 1) ORDER(MTE2_V);
    float by = a.GetValue(twin == 2 ? 0 : 128);
    Muls(a, a, by, 64); // @scale""",
    warning("race", "scale load", "manual does not promise", "MTE2-to-V flag"),
    twins=2,
)
add(
    "saved_two_flags_away",
    """Floats a(UB, 0, 256), b(UB, 1024, 64);
    a.SetValue(128, 2);
    DataCopy(a, x, 64); // @load
    Duplicate(b, a.GetValue(twin ? 63 : 128), 64); ORDER(V_MTE3);
    DataCopy(y, a, 64); // @store""",
    warning("race", "store load", "manual does not promise"),
)
for blocks in (1, 2):
    add(
        f"saved_across_an_all_core_flag_{blocks}",
        f"""Floats a(UB, 0, 256), b(UB, 1024, 64);
        Duplicate(a, 1.0f, 64); PipeBarrier<PIPE_ALL>();
        if (GetBlockIdx() == 0) DataCopy(y, a, 64); // @store
        a.SetValue(twin ? 0 : 128, 2);
        CrossCoreSetFlag<0, PIPE_MTE2>(3); CrossCoreWaitFlag<0>(3); PipeBarrier<PIPE_V>();
        if (GetBlockIdx() == {blocks - 1}) DataCopy(b, y, 64); // @load""",
        warning("race", "load store", "manual does not promise"),
        blocks=blocks,
        chips=A2,
    )
add(
    "a_pointer_saved_by_a_store_to_other_bytes",
    f"""Floats a(UB, 0, 256);
    Duplicate(a, 1.0f, 256); PipeBarrier<PIPE_ALL>();
    {POINTER}[0] = 2; // @pointer
    a.SetValue(twin ? 64 : 128, 3);
    Add(a[192], a, a[64], 64); // @add""",
    warning("race", "add pointer", "manual does not promise"),
    by_pointer=True,
)
add(
    "the_cube_gets_no_help",
    """PRODUCT
    Fixpipe(y, product, ROWS(16, 16, 16)); // @store
    if (twin) ORDER(FIX_S);
    y.GetValue(0); // @read""",
    error("race", "read store", "cube 0, FIX writes", "nothing orders FIX before S"),
    cores=CUBE,
)

# ---- Flags ----

add(
    "one_of_two_ids_primed",
    """SET(M_MTE1, 0);
    if (twin) SET(M_MTE1, 1);
    for (int i = 0; i < 2; i++) {
        WAIT(M_MTE1, i % 2); // @empty
        SET(MTE1_M, i % 2);
        WAIT(MTE1_M, i % 2); // @full
        SET(M_MTE1, i % 2); // @set
    }
    WAIT(M_MTE1, 0); WAIT(M_MTE1, 1);""",
    error(
        "deadlock",
        "empty full",
        "cube 0, MTE1 waits for M-to-MTE1 flag 1: wait 1, after 0 sets",
        "its set, line {set}",
        "cube 0, M waits for MTE1-to-M flag 1",
    ),
    cores=CUBE,
)
add(
    "four_signals_for_eight_waits",
    """if ASCEND_IS_AIC for (int i = 0; i < 4; i++) SIGNAL(FIX, 0);
    if ASCEND_IS_AIV for (int i = 0; i < (fault ? 8 : 4); i++) AWAIT(0); // @wait""",
    error(
        "deadlock",
        "wait",
        "vector 0, S waits for cross-core flag 0: wait 5, after 4 signals",
        "vector 1, S waits",
        "cube 0, which would signal it, has ended",
    ),
    cores=MIXED,
)
add(
    "drain_off_by_one",  # twin 1 has the same drain, and an odd count
    """const int tiles = twin == 1 ? 3 : 4;
    for (int i = 0; i < tiles; i++) {
        if (i) WAIT(V_MTE2, (i - 1) % 2);
        SET(V_MTE2, i % 2);
    }
    WAIT(V_MTE2, twin == 2 ? (tiles - 1) % 2 : 0); // @drain""",
    error("deadlock", "drain", "V-to-MTE2 flag 0: wait 3, after 2 sets"),
    twins=2,
)
add(
    "set_twice",
    """SET(MTE2_V, 0); // @first
    if (twin == 1) WAIT(MTE2_V, 0);
    if (twin == 2) SET(V_MTE3, 0); else SET(MTE2_V, 0); // @second
    WAIT(MTE2_V, 0);
    if (fault) WAIT(MTE2_V, 0);
    if (twin == 2) WAIT(V_MTE3, 0);""",
    error("flag-misuse", "second first", "MTE2-to-V flag 0 is set again"),
    twins=2,
)
add(
    "sixteen_outstanding",
    """for (int i = 0; i < (fault ? 16 : 15); i++) {
        if ASCEND_IS_AIC SIGNAL(FIX, 3);
        if ASCEND_IS_AIV AWAIT(3); // @wait
    }""",
    warning("flag-misuse", "wait", "flag 3", "more than 15"),
    cores=MIXED,
)
add(
    "idle_core_skips_the_barrier",
    """if (fault && GetBlockIdx() == 3) return;
    SyncAll(); // @barrier""",
    error("deadlock", "barrier", "all-core barrier", "vector 3 has ended"),
    cores="__mix__(0, 1)",
    blocks=4,
)
add(
    "idle_block_skips_only_its_set",
    """const bool idle = get_block_idx() == 1;
    if ASCEND_IS_AIC if (!idle) SIGNAL(FIX, 0);
    if ASCEND_IS_AIV if (!idle || fault) AWAIT(0); // @wait""",
    error("deadlock", "wait", "vector 2, S waits", "cube 1, which would signal it, has ended"),
    cores=MIXED,
    blocks=2,
)
add(
    "flag_left_raised",
    """SET(MTE3_V, 2); // @set
    if (twin) WAIT(MTE3_V, 2);""",
    error("flag-misuse", "set", "MTE3-to-V flag 2 is still set", "1 set, 0 waits"),
)
add(
    "id_of_the_matmul",
    """MATMUL(GM) // @matmul
    CrossCoreSetFlag<1, PIPE_MTE3>(fault ? 1 : 2); // @set
    CrossCoreWaitFlag<1>(fault ? 1 : 2);""",
    warning("flag-misuse", "set", "flag 1", "matmul objects of line {matmul}", "from 2 to 10"),
    cores=MIXED,
)
add(
    "id_of_sync_all",  # twin 2 has drained the id before the barrier uses it
    """const int id = twin == 1 ? 10 : 14;
    if ASCEND_IS_AIC SIGNAL(FIX, id);
    if ASCEND_IS_AIV if (twin == 2) AWAIT(id);
    SyncAll(); // @barrier
    if ASCEND_IS_AIV if (twin != 2) AWAIT(id); // @wait""",
    warning("flag-misuse", "wait barrier", "flag 14", "all-core barrier", "11 to 14"),
    cores=MIXED,
    twins=2,
)

# ---- Between cores ----

# The cube fills slots of 16 x 16 floats in y, and each vector core reads 8 rows of each.
RING = """const int slots = %s, credits = %s, me = GetSubBlockIdx();
    if ASCEND_IS_AIC {
        PRODUCT
        for (int tile = 0; tile < 4; tile++) {
            if (tile >= credits) AWAIT(1); // @credit
            Fixpipe(y[tile %% slots * 256], product, ROWS(16, 16, 16)); // @fill
            SIGNAL(FIX, 0);
            PipeBarrier<PIPE_FIX>();
        }
        for (int i = 0; i < credits; i++) AWAIT(1);
    } else {
        Floats a(UB, 0, 512);
        for (int tile = 0; tile < 4; tile++) {
            AWAIT(0); // @ready
            if (%s) SIGNAL(MTE2, 1);
            DataCopy(a[tile * 128], y[tile %% slots * 256 + me * 128], 128); // @read
            if (!(%s)) SIGNAL(MTE2, 1);
        }
    }"""
SLOT_RACE = ["of out", "cube 0, FIX writes bytes 0..1024", "MTE2 reads bytes"]
add(
    "slot_refilled_while_read",
    RING % (2, 2, "fault && me == 1", "fault && me == 1"),
    error("race", "read fill", "out (GM)", *SLOT_RACE[1:], "vector 1, MTE2 reads bytes 512..1024"),
    cores=MIXED,
)
add(
    "two_credits_for_one_slot",
    RING % (1, "fault ? 2 : 1", "false", "false"),
    error("race", "read fill", "out (GM)", *SLOT_RACE[1:], "depth is at most the slots"),
    cores=MIXED,
)
add(
    "the_last_flag_that_ordered_them",
    RING % (1, "fault ? 2 : 1", "false", "false"),
    error("race", "read fill", "line {ready}"),
    cores=MIXED,
    chips=A2,
    twins=0,
)
add(
    "both_lanes_write_the_same_rows",
    """if ASCEND_IS_AIC return;
    const int me = GetSubBlockIdx();
    Floats a(UB, 0, 64 * 8);
    Duplicate(a, 1.0f + me, 64 * 8); ORDER(V_MTE3);
    if (twin == 2) SetAtomicAdd<float>();
    DataCopy(y[twin == 1 ? me * 64 * 8 : 0], a, 64 * 8); // @store
    SetAtomicNone();""",
    error(
        "race",
        "store",
        "vector 0, MTE3 writes bytes 0..2048",
        "vector 1, MTE3 writes bytes 0..2048",
        "sub-block number",
    ),
    cores=MIXED,
    twins=2,
)
add(
    "two_directions_in_one_ring",
    """if ASCEND_IS_AIC {
        PRODUCT
        Fixpipe(y, product, ROWS(16, 16, 16)); // @down
        SIGNAL(FIX, 0); AWAIT(1);
    } else {
        Floats a(UB, 0, 128);
        Duplicate(a, 1.0f, 128); ORDER(V_MTE3);
        DataCopy(y[(fault ? 0 : 256) + GetSubBlockIdx() * 128], a, 128); // @up
        SIGNAL(MTE3, 1); AWAIT(0);
    }""",
    error("race", "up down", "cube 0, FIX writes", "MTE3 writes"),
    cores=MIXED,
)
add(
    "clear_overtakes_the_first_write",
    """Halves shared(L1, 0, 512);
    if ASCEND_IS_AIC {
        Fill(shared, InitConstValueParams<half>(1, 32, 0, 0)); // @clear
        if (twin) SIGNAL(MTE2, 0);
        AWAIT(1);
    } else {
        Halves a(UB, 0, 256);
        Duplicate(a, half(1), 256); ORDER(V_MTE3);
        if (twin) AWAIT(0);
        DataCopy(shared[GetSubBlockIdx() * 256], a, 256); // @write
        SIGNAL(MTE3, 1);
    }""",
    error("race", "write clear", "shared (L1)", "cube 0, MTE2 writes", "MTE3 writes"),
    cores=MIXED,
    chips=A5,
)
add(
    "no_slot_used_twice",
    """TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> tiles;
    pipe.InitBuffer(tiles, 2, 256); // @slots
    for (int i = 0; i < (fault ? 2 : 3); i++) {
        Floats a = tiles.AllocTensor<float>();
        DataCopy(a, x[64 * i], 64);
        tiles.EnQue(a); a = tiles.DeQue<float>();
        DataCopy(y[64 * i], a, 64);
        tiles.FreeTensor(a);
    }""",
    warning("small-shape", "slots", "tiles has 2 slots"),
)

# ---- The scalar cache ----

add(
    "sixteen_cores_in_one_line",
    """const int me = GetBlockIdx();
    auto counts = gm<int32_t>(out);
    if (twin == 2) for (int i = 0; i < 16 && !me; i++) counts.SetValue(i, i);
    else counts.SetValue(fault ? me : 16 * me, me); // @store""",
    error("scalar-cache", "store", "line of out", "erases", "vector 0, S", "vector 1, S", "0..64"),
    blocks=16,
    twins=2,
)
for reader, read in {"load": "y.GetValue(0)", "copy": "DataCopy(ub<float>(0, 8), y, 8)"}.items():
    for scope, cores, blocks in [("block", MIXED, 1), ("launch", "__mix__(0, 1)", 2)]:
        add(
            f"unflushed_before_a_{reader}_in_the_{scope}",
            f"""if ASCEND_IS_AIC return;
            if (GetBlockIdx() == 0) {{
                y.SetValue(0, 1.0f); // @store
                if (twin) CLEAN(y);
            }}
            PipeBarrier<PIPE_ALL>();
            CrossCoreSetFlag<{int(blocks == 1)}, PIPE_MTE3>(0); CrossCoreWaitFlag(0);
            if (GetBlockIdx() == 1) {read}; // @read""",
            error("scalar-cache", "read store", "DataCacheCleanAndInvalid", "after line {store}"),
            cores=cores,
            blocks=blocks,
        )
add(
    "stale_line_over_copied_data",
    """Floats a(UB, 0, 8);
    Duplicate(a, 1.0f, 8); ORDER(V_MTE3);
    y.GetValue(0); ORDER(S_MTE3);
    DataCopy(y[8], a, 8); // @copy
    ORDER(MTE3_S);
    if (twin) CLEAN(y);
    y.SetValue(0, 2.0f); // @store""",
    error("scalar-cache", "store copy", "write-back", "vector 0, MTE3", "before line {store}"),
)
add(
    "copy_into_a_dirty_line",
    """Floats a(UB, 0, 8);
    Duplicate(a, 1.0f, 8); ORDER(V_MTE3);
    y.SetValue(0, 2.0f); // @store
    if (twin == 1) CLEAN(y);
    ORDER(S_MTE3);
    DataCopy(y[twin == 2 ? 16 : 8], a, 8); // @copy""",
    error("scalar-cache", "copy store", "write-back will erase", "0..64"),
    twins=2,
)

# ---- Where the sources disagree ----

add(
    "round_trip_through_gm",
    """Floats a(UB, 0, 64), b(UB, 256, 64);
    Duplicate(a, 1.0f, 64); ORDER(V_MTE3);
    DataCopy(y, a, 64); // @store
    if (twin == 1) ORDER(MTE3_MTE2);
    if (twin == 2) PipeBarrier<PIPE_ALL>();
    DataCopy(b, y, 64); // @load""",
    error("race", "load store", "out (GM)", "MTE3-to-MTE2 flag"),
    twins=2,
)

# ---- TSCM: what test_tscm.py leaves out ----

add(
    "two_enqueued_at_depth_one",  # the twin takes its two buffers in turn
    """MATMUL(GM) TSCM<GM, 1> scm;
    pipe.InitBuffer(scm, 2, 2048);
    for (int i = 0; i < 2; i++) {
        Halves a = scm.AllocTensor<half>(), b = scm.AllocTensor<half>();
        DataCopy(a, gm<half>(in), TO_NZ(32, 32, 32)); DataCopy(b, gm<half>(in), TO_NZ(32, 32, 32));
        scm.EnQue(a); // @first
        if (twin) a = scm.DeQue<half>();
        scm.EnQue(b); // @second
        for (Halves tile : {a, scm.DeQue<half>()}) {
            mm.SetTensorA(tile); mm.SetTensorB(gm<half>(in)); mm.IterateAll(y[1024 * me]);
            scm.FreeTensor(tile);
        }
    }""",
    error("queue-misuse", "second", "its depth is 1", "line {first}"),
    cores=MIXED,
)
add(
    "freed_before_the_matmul_ends",
    """MATMUL(GM) TSCM<GM, 1> scm;
    pipe.InitBuffer(scm, 1, 2048);
    Halves a = scm.AllocTensor<half>();
    DataCopy(a, gm<half>(in), TO_NZ(32, 32, 32));
    scm.EnQue(a); a = scm.DeQue<half>();
    mm.SetTensorA(a); mm.SetTensorB(gm<half>(in));
    if (fault) scm.FreeTensor(a); // @free
    while (mm.Iterate()) mm.GetTensorC(y[1024 * me]); // @product
    if (twin) scm.FreeTensor(a);""",
    error("queue-misuse", "product", "last freed", "line {free}"),
    cores=MIXED,
)
add(
    "both_lanes_fill_a_shared_buffer",  # in the twin, each fills and multiplies its own half
    """MATMUL(GM) TSCM<GM, 1, 4> scm;
    pipe.InitBuffer(scm, 1, 4096);
    Halves a = scm.AllocTensor<half>();
    const int own = twin ? 1024 * me : 0;
    DataCopy(a[own], gm<half>(in)[1024 * me], TO_NZ(32, 32, 32)); // @fill
    scm.EnQue(a); a = scm.DeQue<half>();
    mm.SetTensorA(a[own]); mm.SetTensorB(gm<half>(in));
    if (twin) mm.IterateAll(y[1024 * me]);
    scm.FreeTensor(a);""",
    error("race", "fill", "both vector cores share scm"),
    cores=MIXED,
)


@pytest.mark.parametrize("run", table.runs)
def test_kernel(ascendc, run):
    table.check(ascendc, run)


def test_only_tscm_refuses_the_queries_and_reserved_fields(ascendc):
    fields = ["consumerSize = 1", "consumer[7] = TPosition::A1"]
    fields += ["enableStaticEvtId = true", "enableLoopQueue = true"]
    kernels = Kernels(
        "".join(
            f"static constexpr TQueConfig c{i} = [] {{ TQueConfig c; c.{field}; return c; }}();\n"
            for i, field in enumerate(fields)
        )
    )
    refused = [f"TSCM<TPosition::GM, 1, &c{i}>();" for i in range(len(fields))]
    taken = "TQue<TPosition::VECIN, 1> q; q.VacantInQue(); q.HasTensorInQue();"
    taken += "q.GetTensorCountInQue(); q.HasIdleBuffer();"
    kernels.add("kernel", "\n".join([*refused, taken]))
    errors = ascendc.refuses(kernels.source())
    failures = [line for line in errors.splitlines() if "error: " in line]
    assert len(failures) == len(fields)
    assert all("reserved" in line for line in failures)
    for line in refused:
        assert f".asc:{kernels.line_of('kernel', line)}:" in errors
