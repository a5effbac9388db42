"""Two blocks store to the same bytes through pointers. Only equal values make that a warning."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

kernels = Kernels(
    """
#include "simt_api/asc_simt.h"
template <int N> struct Words { int words[N]; };
template <int N> __aicore__ inline __gm__ Words<N> *as(GM_ADDR at) { return (__gm__ Words<N> *)at; }
// Long enough for the other block's store to come before this one's is read back.
__aicore__ inline uint32_t linger(uint32_t hash) {
    for (int i = 0; i < 1 << 23; i++) hash = hash * 31 + (hash >> 7);
    return hash;
}
__simt_vf__ inline void store_then_linger(__gm__ int *y, int value) {
    y[0] = value;
    y[64 + 64 * blockIdx.x] = linger(value);
}
__simt_vf__ inline void store_then_linger_long(__gm__ int *y, int value) {
    y[0] = value;
    y[64] = linger(linger(linger(linger(value))));
}
__simt_vf__ inline void copy_heads(__gm__ int *y) {
    int own[32] = {int(threadIdx.x)};
    if (threadIdx.x % 32 == 0) memcpy(y, own, sizeof own);
}
constexpr uint32_t bits_of(uint32_t bits, bool copies) {
    float one = 1;
    if (copies) __builtin_memcpy(&bits, &one, sizeof bits);
    return bits;
}
static_assert(bits_of(7, false) == 7);
__attribute__((noinline)) __aicore__ void flip(bool *flag) { *flag = !*flag; }
__simt_vf__ inline void copy_structs(GM_ADDR out, GM_ADDR in, int row) {
    as<4>(out)[threadIdx.x] = as<4>(in)[row * 32 + threadIdx.x];
}
"""
)

# Each stores the row of `in` that OTHER names, of so many words; or else OTHER + 1.
WAYS = {
    "pointer": (1, "*(__gm__ int *)out = OTHER + 1; gm<int>(out)(64 + 64 * b) = linger(b);"),
    "thread": (1, "asc_vf_call<store_then_linger>(dim3(1), (__gm__ int *)out, OTHER + 1);"),
    "threads_struct": (128, "asc_vf_call<copy_structs>(dim3(32), out, in, OTHER);"),
    "memcpy": (25, "memcpy(out, in + 100 * OTHER, 100 + b / 2);"),
    **{f"struct{n}": (n, f"*as<{n}>(out) = as<{n}>(in)[OTHER];") for n in (2, 3, 4, 40, 3000)},
}
for way, (_, statement) in WAYS.items():
    for name, other in (("equal", "0"), ("differ", "b")):
        body = f"int b = GetBlockIdx(); (void)b; {statement.replace('OTHER', other)}"
        kernels.add(f"{way}_{name}", body, blocks=2)

kernels.add(
    "cleared",
    """if (GetBlockIdx()) *as<300>(out) = {};
    else *as<300>(out) = *as<300>(in);""",
    blocks=2,
)
kernels.add(
    "unordered_memset",
    """DataCopy(gm<int>(out), ub<int>(0, 8), 8);
    memset(out, 1, 32 + GetBlockIdx()); // here""",
)

kernels.add("long_store", "asc_vf_call<copy_heads>(dim3(64), (__gm__ int *)out);")
kernels.add(
    "load_after_a_local",
    """DataCopyPad(gm<int>(out)[1], ub<int>(0, 8), DataCopyExtParams{1, 4, 0, 0, 0});
    bool flag = false;
    int64_t both = *(__gm__ int64_t *)out; // here
    flip(&flag);
    ((__gm__ int64_t *)out)[64] = both + flag;""",
)
kernels.add(
    "small_memcpy",
    """DataCopy(gm<int>(out), ub<int>(0, 8), 8);
    Words<6> own;
    memcpy(&own, out, sizeof own); // here
    gm<int>(out)(64) = own.words[GetBlockNum()];""",
)
kernels.add(
    "two_races",
    f"""int b = GetBlockIdx(); {WAYS["pointer"][1].replace("OTHER", "b")}
    gm<int>(out)(1024) = b;""",
    blocks=2,
)
BUILT_INS = {
    "built_in_load": "__builtin_memcpy(&own, out, sizeof own)",
    "built_in_move": "__builtin_memmove(out, &own, sizeof own)",
    "built_in_comma": "__builtin_memcpy(&own, out, sizeof own * std::is_same_v<int, int>)",
    "built_in_short_fill": "__builtin_memset(out, 0, 4)",
    "built_in_text": '__builtin_memcpy(out, "text", 4)',
    "built_in_fill": "::__builtin_memset(out, 0, 32)",
}
for name, statement in BUILT_INS.items():
    kernels.add(
        name,
        f"""DataCopy(gm<int>(out), ub<int>(0, 8), 8);
        Words<6> own{{}};
        {statement}; // here
        gm<int>(out)(64) = own.words[GetBlockNum()];""",
    )
# The second block's copy lands between the first's store and its read-back.
kernels.add(
    "thread_and_copy",
    """if (!GetBlockIdx()) {
        asc_vf_call<store_then_linger_long>(dim3(1), (__gm__ int *)out, 1);
    } else {
        Duplicate(ub<int>(0, 8), 2, 8);
        gm<int>(out)(1024) = linger(2);
        for (int i = 0; i < 64; i++) PipeBarrier<PIPE_ALL>();
        DataCopyPad(gm<int>(out), ub<int>(0, 8), DataCopyExtParams{1, 4, 0, 0, 0});
    }""",
    blocks=2,
)
kernels.add(
    "fault_beside_a_loop",
    """if (GetBlockIdx()) for (;;) asm volatile("");
    *(__gm__ int *)out = linger(GetBlockNum());
    DataCopy(gm<int>(out)[1 << 20], ub<int>(0, 8), 8);""",
    blocks=2,
)
# Blocks 0 and 1 agree where they overlap. Block 2 differs from block 0, which comes last here.
kernels.add(
    "three_in_part",
    """int b = GetBlockIdx();
    Duplicate(ub<int>(0, 16), b == 2 ? 2 : 1, 16);
    PipeBarrier<PIPE_ALL>();
    if (b == 0) gm<int>(out)(1024) = linger(0);
    DataCopy(gm<int>(out)[b == 0 ? 8 : b == 1 ? 16 : 0], ub<int>(0, 16), 16);""",
    blocks=3,
)
kernels.add("negative_length", "memset(out, 1, -4 * GetBlockNum()); // here")

X = np.arange(1, 6001, dtype=np.int32)


@pytest.fixture(scope="module", params=["-O0", "-O2 -D_FORTIFY_SOURCE=2"])
def run(ascendc, compiler, request, sanitizers):
    if sanitizers:
        pytest.skip("pointers are not checked under a sanitizer")
    program = ascendc.build(kernels.source(), "a5", request.param.split(), compiler)
    return lambda name, *options: program.run(name, input=X.tobytes(), options=options)


def severities(done):
    return {finding["severity"] for finding in done.findings if finding["code"] == "race"}


OPTIONS = ["--threads=1", "--threads=2", "--threads=2 --ignore=uninitialised"]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("way", WAYS)
def test_only_other_values_are_an_error(run, way, options):
    assert severities(run(f"{way}_differ", *options.split())) == {"error"}
    done, words = run(f"{way}_equal", *options.split()), WAYS[way][0]
    assert severities(done) == {"warning"}
    np.testing.assert_array_equal(output(done, np.int32, words), X[:words])


@pytest.mark.parametrize("options", OPTIONS)
def test_a_copy_cannot_hide_what_a_pointer_stored(run, options):
    assert severities(run("thread_and_copy", *options.split())) == {"error"}


def test_stores_that_overlap_in_part_are_judged_alike_on_any_threads(run):
    one, many = (run("three_in_part", f"--threads={n}") for n in (1, 3))
    assert "error" in severities(one) and many.findings == one.findings
    # In the order of the blocks.
    np.testing.assert_array_equal(output(many, np.int32, 32), [2] * 16 + [1] * 16)


@pytest.mark.by_pointer
def test_a_block_that_takes_no_step_does_not_hold_up_a_store(ascendc):
    program = ascendc.build(kernels.source(), "a5", ["-O0"])
    done = program.run("fault_beside_a_loop", options=[*OPTIONS[-1].split(), "--limit=60"])
    assert [finding["code"] for finding in done.findings] == ["out-of-bounds"]


def test_a_large_struct_is_checked_with_its_new_bytes(run):
    assert severities(run("cleared", "--threads=1")) == {"error"}


@pytest.mark.parametrize(
    "name", ["unordered_memset", "small_memcpy", "load_after_a_local", *BUILT_INS]
)
def test_an_access_is_ordered_with_its_own_line_and_length(run, name):
    races = [finding for finding in run(name).findings if finding["code"] == "race"]
    assert kernels.line_of(name) in lines_of(races[0])


def test_threads_race_on_the_first_bytes_of_a_long_store(run):
    assert severities(run("long_store")) == {"error"}


def test_another_race_does_not_change_the_verdict(run):
    assert severities(run("two_races", "--threads=2")) == {"error"}


def test_a_negative_length_is_out_of_bounds(run):
    (finding,) = run("negative_length").findings
    assert finding["code"] == "out-of-bounds"
    assert lines_of(finding) == [kernels.line_of("negative_length")]
