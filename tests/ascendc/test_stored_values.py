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

X = np.arange(1, 6001, dtype=np.int32)


@pytest.fixture(scope="module", params=["-O0", "-O2"])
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


def test_a_large_struct_is_checked_with_its_new_bytes(run):
    assert severities(run("cleared", "--threads=1")) == {"error"}


def test_the_c_librarys_stores_are_ordered_like_others(run):
    races = [finding for finding in run("unordered_memset").findings if finding["code"] == "race"]
    assert kernels.line_of("unordered_memset") in lines_of(races[0])
