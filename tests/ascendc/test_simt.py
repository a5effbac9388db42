"""SIMT functions, and plain pointers inside and outside them."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

X = np.random.default_rng(5).integers(-999, 999, 4096).astype(np.int32)
T = np.arange(128)
WARPS = X[:128].reshape(4, 32)

kernels = Kernels(
    """#include "c_api/asc_simd.h"
#include "simt_api/asc_simt.h"
#include <atomic>
#include <memory>
static const int table[] = {3, 1, 4, 1};
__aicore__ inline int sum_above(int v) { return asc_reduce_add(v); }
__aicore__ int deep(volatile int n) { return n < 0 ? 0 : deep(n + 1) * n + n; }
"""
)


def threads(name, body, count="128", blocks=1, before="", after=""):
    """x and y are in GM, u is in UB, and t is the thread's number."""
    kernels.text += f"""__simt_vf__ inline void {name}_(const int *x, int *y, __ubuf__ int *u) {{
        const int t = threadIdx.x;
        {body}
    }}\n"""
    call = f"asc_vf_call<{name}_>(dim3({count}), (int *)in, (int *)out, u);"
    kernels.add(name, f"auto u = (__ubuf__ int *)1024; {before}\n{call}\n{after}", blocks=blocks)


def own(name, body, blocks=1):
    pointers = "int *x = (int *)in, *y = (int *)out; auto u = (__ubuf__ int *)0;\n"
    kernels.add(name, pointers + body, blocks=blocks)


LOAD = "asc_copy_gm2ub(u, in, 512);"
CLEAN = {
    "index": (
        {"count": "8, 4, 4"},
        "y[t + blockDim.x * (threadIdx.y + 4 * threadIdx.z)] = 100 * threadIdx.z + laneid();",
        100 * (T // 32) + T % 32,
    ),
    "barrier": ({}, "u[t] = x[t]; asc_syncthreads(); y[t] = u[127 - t];", X[127::-1]),
    "most": (
        {"count": "2048"},
        "u[t] = x[t]; asc_syncthreads(); y[t] = u[t ^ 1024] + table[t % 4];",
        np.roll(X[:2048], 1024) + np.tile([3, 1, 4, 1], 512),
    ),
    "early_end": (
        {},
        "if (t >= 40) return; u[t] = t; asc_syncthreads(); y[t] = u[39 - t];",
        39 - T[:40],
    ),
    "same_value": ({}, "u[0] = 7; y[t] = u[0];", [7] * 128),
    "neighbouring_bytes": ({}, "((int8_t *)y)[t % 4 * 32 + t / 4] = 1;", [0x01010101] * 32),
    "sum": ({}, "y[t] = asc_reduce_add(x[t]);", WARPS.sum(1).repeat(32)),
    "real_maximum": ({}, "y[t] = asc_reduce_max(half(x[t]));", WARPS.max(1).repeat(32)),
    "shuffles": (
        {},
        "y[t] = asc_shfl_xor(x[t], 5); y[128 + t] = asc_shfl(x[t], 3, 8);"
        "y[256 + t] = asc_shfl_up(x[t], 2, 16); y[384 + t] = asc_shfl_down(x[t], 30);",
        X[
            np.r_[
                T ^ 5,
                T // 8 * 8 + 3,
                np.where(T % 16 < 2, T, T - 2),
                np.where(T % 32 < 2, T + 30, T),
            ]
        ],
    ),
    "parted": (
        {"count": "32"},
        "int v = 0; if (t < 4) v = asc_activemask();\n"
        "y[t] = v + asc_reduce_add(v) + asc_ballot(t == 8);",
        (T[:32] < 4) * 15 + 60 + 256,
    ),
    "parted_in_a_loop": (
        {"count": "32"},
        "int v = 0; for (int i = 0; i < 3; i++) { v += asc_reduce_add(1);\n"
        "if (t < 4) v += asc_reduce_add(1); } y[t] = v;",
        96 + (T[:32] < 4) * 12,
    ),
    "neighbouring_arrays": (
        {"count": "16", "before": "__ubuf__ int a[8], b[8]; u = a < b ? a : b;"},
        "u[t] = t; y[t] = u[t];",
        T[:16],
    ),
    "hidden_names": ({"before": "uint32_t blockDim = 2, blockIdx = blockDim;"}, "y[t] = t;", T),
    "address_in_a_variable": (
        {"before": "int at = 64; u = (__ubuf__ int *)at;"},
        "u[t] = t; y[t] = ((__ubuf__ int *)64)[t];",
        T,
    ),
    "histogram": (
        {"blocks": 8},
        "asc_atomic_add(y + (x[128 * blockIdx.x + t] & 7), 1); asc_atomic_max(y + 8, x[t]);",
        [*np.bincount(X[:1024] & 7), X[:128].max()],
    ),
    "tickets": (
        {"blocks": 4},
        "y[1 + 128 * blockIdx.x + t] = asc_atomic_inc((uint32_t *)y, 99);",
        [12, *np.arange(512) % 100],
    ),
    "updates": (
        {"count": "1"},
        "y[0] = 5; y[1] = asc_atomic_cas(y, 4, 9) + asc_atomic_cas(y, 5, 6); asc_atomic_xor(y, 3);"
        "y[2] = asc_atomic_exch(y, 20); asc_atomic_sub(y, 1); *(float *)u = 1.5;"
        "asc_atomic_add((float *)u, 2); y[3] = *(float *)u * 2;",
        [19, 10, 5, 7],
    ),
    "after_a_load": (
        {"before": LOAD + "set_flag(PIPE_MTE2, PIPE_V, 0); wait_flag(PIPE_MTE2, PIPE_V, 0);"},
        "if (t < 64) ((int2 *)y)[t] = ((int2 *)u)[t] + make_int2(1, 2);",
        X[:128] + np.tile([1, 2], 64),
    ),
}
FAULTS = {
    "no_barrier": ({}, "u[t] = x[t];\n y[t] = u[t ^ 64]; // here", "race", "another thread's"),
    "one_element": ({}, "if (t % 32 == 0) y[0] = t + 1; // here", "race", "another thread's write"),
    "structs": ({}, "if (t % 32 == 0) *(int4 *)y = ((int4 *)x)[t]; // here", "race", "thread's"),
    "atomic_and_plain": (
        {},
        "if (t == 100) y[0] = 0; else asc_atomic_add(y, 1); // here",
        "race",
        "another thread's",
    ),
    "far_from_ub": ({}, "u[t + (1 << 20)] = 1; // here", "out-of-bounds", "neither GM nor UB"),
    "array": ({}, "__ubuf__ int own[128]; own[t] = 1; // here", "unsupported", "the array own"),
    "two_blocks": ({"blocks": 2}, "y[t] = blockIdx.x; // here", "race", "another block's write"),
    "two_slow_blocks": (  # each is still running when the other stores
        {"blocks": 2},
        "y[t] = blockIdx.x; // here\n"
        "if (t == 127) for (volatile int i = 0; i < 1 << 22; i = i + 1) {}",
        "race",
        "another block's write",
    ),
    "no_flag": ({"before": LOAD}, "y[t] = u[t]; // here", "race", "overtake an earlier write"),
    "past_gm": ({}, "y[t] = x[16384 + 9 * t]; // here", "out-of-bounds", "past the end of in"),
    "before_ub": ({}, "u[t - 257] = 1; // here", "out-of-bounds", "4 bytes before the start of UB"),
    "wild": ({}, "y[t + (1L << 40)] = 1; // here", "out-of-bounds", "neither GM nor UB"),
    "bad_width": ({}, "y[t] = asc_shfl(t, 0, 5); // here", "field-range", "power of two"),
}
for name, (options, body, *_) in (CLEAN | FAULTS).items():
    threads(name, body, **options)
threads("in_one_warp", "u[t] = x[t]; y[t] = u[t ^ 1];")
threads("not_joined", "int v = 1; if (t < 4) v = asc_shfl(v, 0);\n y[t] = sum_above(v);")
threads("too_many", "", count="1024, 3")

SCALAR_FAULTS = {
    "scalar_race": (LOAD + "\ny[0] = u[3]; // here", 1, "race"),
    "scalar_blocks": ("y[0] = GetBlockIdx(); // here", 2, "race"),
    "scalar_null": ("y[0] = *(int *)(uintptr_t)(x[0] == 5000); // here", 1, "out-of-bounds"),
    "scalar_heap": ("y[0] = *(volatile int *)malloc(4); // here", 1, "out-of-bounds"),
    "scalar_past": ("y[16400] = 1; // here", 1, "out-of-bounds"),
    "no_threads": ("asc_syncthreads(); // here", 1, "invalid-argument"),
    "unannounced": (
        "strcpy((char *)(uintptr_t)(x[0] == 5000), (char *)in); // here",
        1,
        "out-of-bounds",
    ),
    "no_stack": ("y[1] = x[0]; y[0] = deep(0); // here", 1, "out-of-bounds"),
    "by_zero": ("y[0] = x[1] / x[5000]; // here", 1, "invalid-argument"),
}
for name, (body, blocks, _) in SCALAR_FAULTS.items():
    own(name, body, blocks)
own(
    "scalars",
    "u[1] = x[GetBlockIdx()]; y[16 + 16 * GetBlockIdx()] = u[1]; asc_atomic_add(y, 3);",
    4,
)
own("equal_scalars", "y[0] = 9;", 2)
kernels.add_host(
    "host",
    """auto shared = std::make_shared<std::atomic<int>>(4);
    int expected = 5;
    auto copy = shared;
    ++*copy;
    shared->compare_exchange_strong(expected, 8);
    std::printf("%d %ld", shared->load(), shared.use_count());""",
)


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(ascendc, compiler, request, sanitizers):
    flags = [request.param, "-w", "--cce-auto-sync=off"]
    return ascendc.build(kernels.source(), "a5", flags, compiler)


@pytest.fixture
def checked(program, sanitizers):
    if sanitizers:
        pytest.skip("pointers are not checked under a sanitizer")
    return program


@pytest.mark.parametrize("name", CLEAN)
def test_threads_compute(program, name):
    done, expected = program.run(name, input=X.tobytes()), CLEAN[name][2]
    assert (done.status, done.findings) == (0, [])
    np.testing.assert_array_equal(output(done, np.int32, len(expected)), expected)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_threads(checked, name):
    done, (*_, code, words) = checked.run(name, input=X.tobytes()), FAULTS[name]
    errors = [finding for finding in done.findings if finding["severity"] == "error"]
    assert {finding["code"] for finding in errors} == {code}
    assert words in errors[0]["message"]
    assert kernels.line_of(name + "_") in lines_of(errors[0])


def test_a_race_within_a_warp_is_a_warning(checked):
    findings = checked.run("in_one_warp", input=X.tobytes()).findings
    assert {(finding["code"], finding["severity"]) for finding in findings} == {("race", "warning")}


def test_lanes_that_were_not_joined_are_a_warning(program):
    (finding,) = program.run("not_joined").findings
    assert (finding["severity"], "different times" in finding["message"]) == ("warning", True)


def test_too_many_threads(program):
    assert "2048 threads, not 3072" in program.run("too_many").findings[0]["message"]


@pytest.mark.parametrize("name", SCALAR_FAULTS)
def test_a_fault_of_the_scalar_unit(checked, name):
    (finding,) = checked.run(name, input=X.tobytes()).findings
    assert (finding["code"], finding["severity"]) == (SCALAR_FAULTS[name][2], "error")
    assert kernels.line_of(name) in lines_of(finding)


def test_the_scalar_unit_computes(checked):
    done = checked.run("scalars", input=X.tobytes())
    assert (list(output(done, np.int32, 80)[::16]), done.findings) == ([12, *X[:4]], [])
    (finding,) = checked.run("equal_scalars").findings
    assert (finding["severity"], "same values" in finding["note"]) == ("warning", True)


def test_the_hosts_atomics_are_left_working(program):
    assert program.run("host").stdout.startswith(b"8 2")
