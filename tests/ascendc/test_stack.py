"""Local variables against the chip's stack. The sizes are those of the manual's page on aclInit:
32 KB for a core and 1152 bytes for a thread, unless its JSON file asks for more."""

import json

import numpy as np
import pytest
from harness import Kernels, lines_of, output

KB = 1024

DECLARATIONS = """
#include "lib/matmul_intf.h"
#include "simt_api/asc_simt.h"
#define USE(a) for (int i = 0; i < 9; i++) a[in[i] + i] = 1; total += a[in[9]]
template <int bytes> __aicore__ inline int inner(GM_ADDR in) {
    int total = 0;
    char second[bytes]; // @second
    USE(second);
    return total;
}
template <int bytes> struct Holder { TPipe pipe; char held[bytes]; };
using Type = MatmulType<TPosition::GM, CubeFormat::ND, half>;
struct Fat { Matmul<Type, Type, Type> products[4]; LocalTensor<half> tensors[100]; char few[300]; };
template <int bytes> __simt_vf__ inline void thread(__gm__ uint8_t *in) {
    int total = 0;
    char own[bytes] = {}; // @own
    USE(own);
    asc_syncthreads();
    if (total > 9) in[0] = 1;
}
__simt_vf__ inline void summing(__gm__ uint32_t *y) {
    uint32_t sums[2];
    for (int i = 0; i < 4; i++) sums[i % 2] += i;
    y[0] = sums[1];
}
"""

# Each has its body, and the variable that does not fit, if there is one.
CASES = {
    "fits": ("char a[32 * 1024]; USE(a);", None),
    "over": ("char first[32 * 1024 + 1]; // @first\nUSE(first);", "first"),
    "rows": ("int n, wide[3][3000] = {}; // @wide\nn = 2; USE(wide[n]);", "wide"),
    "nested": ("char a[20000]; USE(a); total += inner<20000>(in);", "second"),
    "in_turn": ("total += inner<20000>(in) + inner<20001>(in);", None),
    "siblings": (
        "for (int k = 0; k < 3; k++) { char a[20000]; USE(a); }"
        "if (in[0]) { char b[20000]; USE(b); } else { char c[20000]; USE(c); }",
        None,
    ),
    "member": ("Holder<40000> op; // @op\nUSE(op.held);", "op"),
    "our_classes": ("Fat op; char a[20000]; USE(a); USE(op.few);", None),
    "not_on_it": (
        "char unused[99999]; static char kept[99999]; const char table[99999] = {1};"
        "USE(kept); total += table[in[0]];",
        None,
    ),
    "odd_statements": (
        "int n = in[0] + 300; char sized[n]; USE(sized); float sqrtf(float); total += sqrtf(4);"
        "switch (n) { case 1: char a[200]; USE(a); break; default: break; }"
        "bool same = std::is_same_v<std::conditional_t<1 && 2, int, char>, int>; total += same;"
        "constexpr int made = [] { int b[99]{}; return b[1]; }(); total += made;",
        None,
    ),
    "thread_fits": ("asc_vf_call<thread<1152>>(dim3(64), in);", None),
    "thread_over": ("asc_vf_call<thread<2000>>(dim3(64), in);", "own"),
    "thread_far_over": ("asc_vf_call<thread<300000>>(dim3(64), in);", "own"),
}

KERNELS = Kernels(DECLARATIONS)
for name, (body, _) in CASES.items():
    KERNELS.add(name, f"int total = 0;\n{body}\nif (total > 99) in[0] = 1;")


KERNELS.add(
    "unset",
    """uint32_t n = in[0], few[2], many[9][9], sized[n + 2], set[2] = {7};
    half halves[4];
    static uint32_t kept[2];
    few[0] = many[0][0] = sized[0] = 1;
    auto *y = (__gm__ uint32_t *)out;
    y[0] = few[1], y[1] = many[8][8 - n], y[2] = sized[1], y[3] = *(uint16_t *)&halves[3];
    y[4] = few[0], y[5] = set[1], y[6] = kept[1];
    uint32_t first[1], count = (first[0] = 9), placed[2] __attribute__((aligned(32)));
    [[maybe_unused]] bool flags[2];
    using Restricted = uint32_t *__restrict;
    Restricted pointers[1];
    pointers[0] = first;
    n < 3 && n > first[0];
    y[7] = *pointers[0] + count, y[8] = placed[n], y[9] = flags[n] + 2 * !flags[n];
    asc_vf_call<summing>(dim3(1), y + 16);""",
)


def configurable(kernels):
    return kernels.source().replace("aclInit(nullptr);", "if (aclInit(argv[2])) return 9;")


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(request, ascendc, compiler):
    return ascendc.build(configurable(KERNELS), "a5", [request.param], compiler)


@pytest.mark.parametrize("name", CASES)
def test_locals_must_fit(program, name):
    done, variable = program.run(name), CASES[name][1]
    assert done.codes == ["capacity"] * bool(variable), done.stderr
    assert done.status == bool(variable)
    if variable:
        source, finding = KERNELS.source(), done.findings[0]
        assert lines_of(finding) == [source[: source.index("@" + variable)].count("\n") + 1]
        assert f"with {variable}," in finding["message"]
        assert "UB or GM" in finding["hint"]


@pytest.mark.parametrize(("options", "word"), [([], 0xD3D3D3D3), (["--fill", "zero"], 0)])
def test_an_array_with_no_initialiser_holds_the_fill(program, options, word):
    y = output(program.run("unset", options=options), np.uint32, 17)
    assert [*y[:7], y[16]] == [word, word, word, word >> 16, 1, 0, 0, word + 4]
    assert [*y[7:10]] == [18, word, 1 if word else 2]


def configuration(folder, **sizes):
    path = folder / "acl.json"
    path.write_text(json.dumps({"dump": {}, "StackSize": sizes}, indent=2))
    return path


def test_a_thread_may_get_more(program, tmp_path):
    assert program.run("thread_over", configuration(tmp_path, simt_stack_size=2000)).status == 0
    assert program.run("thread_over", configuration(tmp_path, aicore_stack_size=99999)).status == 1


@pytest.mark.parametrize(("chip", "most"), [("a2", 192 * KB), ("a5", 128 * KB)])
def test_a_core_may_get_more(ascendc, tmp_path, chip, most):
    kernels = Kernels()
    for size in (32 * KB, 48 * KB, 48 * KB + 1, most, most + 1):
        kernels.add(f"takes{size}", f"volatile char a[{size}]; a[in[0]] = 1;")
    program = ascendc.build(configurable(kernels), chip)
    for asked, size, fits in [
        (1, 32 * KB, True),
        (32 * KB + 1, 48 * KB, True),
        (32 * KB + 1, 48 * KB + 1, False),
        (most, most, True),
        (10**30, most + 1, False),
    ]:
        done = program.run(f"takes{size}", configuration(tmp_path, aicore_stack_size=asked))
        assert done.codes == ([] if fits else ["capacity"]), done.stderr
        assert ("aicore_stack_size" in done.stderr) == (not fits and size <= most)
    done = program.run("none", configuration(tmp_path, aicore_stack_size="many"))
    assert done.status != 0
    assert "must be a number of bytes" in done.stderr
