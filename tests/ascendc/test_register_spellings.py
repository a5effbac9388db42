"""One operation on registers has one value and one cost, as AscendC::Reg or in the C API."""

import numpy as np
import pytest
from harness import Kernels, output

X = np.random.default_rng(11).integers(-1000, 1000, 128, np.int32)
A, B, TEN = X[:64], X[64:], np.arange(64) < 10
FIRST = np.arange(64) == 0
KEEP = "MaskMergeMode::MERGING"
WIDE = "(vector_s64 &)c, (vector_s64 &)a"

# The instructions that the chip needs, what c then holds, and the spellings. c starts as ones.
CASES = {
    "add": (1, (A + B) * TEN, "Add(c, a, b, ten)", "vadd(c, a, b, ten, MODE_ZEROING)"),
    "merging_add": (
        1,
        np.where(TEN, A + B, 1),
        f"Add<int, {KEEP}>(c, a, b, ten)",
        "vadd(c, a, b, ten, MODE_MERGING)",
    ),
    "merging_max": (
        1,
        np.where(TEN, np.maximum(A, B), 1),
        f"Max<int, {KEEP}>(c, a, b, ten)",
        "vmax(c, a, b, ten, MODE_MERGING)",
    ),
    "merging_mins": (
        1,
        np.where(TEN, np.minimum(A, 7), 1),
        f"Mins<int, int, {KEEP}>(c, a, 7, ten)",
        "vmins(c, a, 7, ten, MODE_MERGING)",
    ),
    "merging_scalar": (
        1,
        np.where(TEN, 7, 1),
        f"Duplicate<int, {KEEP}>(c, 7, ten)",
        "vdup(c, 7, ten, MODE_MERGING)",
    ),
    "lane": (1, A[0] * TEN, "Duplicate(c, a, ten)", "asc_duplicate(c, a, ten)"),
    "merging_lane": (
        1,
        np.where(TEN, A[63], 1),
        f"Duplicate<int, HighLowPart::HIGHEST, {KEEP}>(c, a, ten)",
        "vdup(c, a, ten, POS_HIGHEST, MODE_MERGING)",
    ),
    "wide_scalar": (
        1,
        (A.view(np.int64) + (1 << 60) + 1).view(np.int32),
        f"Adds({WIDE}, (1L << 60) + 1, all)",
        f"asc_add_scalar({WIDE}, (1L << 60) + 1, all)",
    ),
    "wide_ramp": (
        1,
        (np.arange(32) + (1 << 60) + 1).view(np.int32),
        "Arange((vector_s64 &)c, (1L << 60) + 1)",
        "asc_arange((vector_s64 &)c, (1L << 60) + 1)",
    ),
    "scalar_compare": (
        2,
        np.where(A > 7, A, B),
        "Compares<int, CMPMODE::GT>(m, a, 7, all); Select(c, a, b, m)",
        "asc_gt_scalar(m, a, 7, all); asc_select(c, a, b, m)",
    ),
    # No instruction merges these, so the C API's call stands for a select too.
    "merging_sub": (
        2,
        np.where(TEN, A - B, 1),
        "Sub(d, a, b, ten); Select(c, d, c, ten)",
        "vsub(c, a, b, ten, MODE_MERGING)",
    ),
    "merging_muls": (
        2,
        np.where(TEN, A * 3, 1),
        "Muls(d, a, 3, ten); Select(c, d, c, ten)",
        "vmuls(c, a, 3, ten, MODE_MERGING)",
    ),
    "merging_sum": (
        3,
        np.where(FIRST, A[:10].sum(), 1),
        "ReduceSum(d, a, ten); Select(c, d, c, CreateMask<int, MaskPattern::VL1>())",
        "vcadd(c, a, ten, MODE_MERGING)",
    ),
}
PLAIN_ADDS = {f"adds_{count}": "Add(c, a, b, ten);" * count for count in (1, 2, 3)}
BODIES = PLAIN_ADDS | {f"{name}_{i}": case[2 + i] for name, case in CASES.items() for i in range(2)}

kernels = Kernels('#include "c_api/asc_simd.h"\n')
for name, body in BODIES.items():
    kernels.text += f"""__simd_vf__ inline void {name}_(__ubuf__ int *x) {{
    using namespace AscendC::Reg;
    vector_s32 a, b, c, d;
    uint32_t count = 10;
    vector_bool m, all = asc_create_mask_b32(PAT_ALL), ten = asc_update_mask_b32(count);
    asc_loadalign(a, x); asc_loadalign(b, x, 64); asc_duplicate_scalar(c, 1);
    for (uint16_t i = 0; i < 100; i++) {{ {body}; }}
    asc_storealign(x + 128, c, all);
}}\n"""
    kernels.add(
        name,
        f"""asc_init(); auto x = (__ubuf__ int *)0; asc_copy_gm2ub_sync(x, in, 512);
        asc_vf_call<{name}_>(x); asc_sync(); asc_copy_ub2gm(out, x + 128, 256);""",
    )


@pytest.fixture(scope="module")
def run(ascendc):
    program = ascendc.build(kernels.source(), "a5", ["-w"])

    def values_and_cycles(name):
        done = program.run(name, input=X.tobytes(), options=["--profile"])
        assert (done.status, done.findings) == (0, [])
        return output(done, np.int32, 64), done.launches[0]["profile"]["cycles"]

    return values_and_cycles


@pytest.fixture(scope="module")
def cycles_of_adds(run):
    one, two, three = (run(name)[1] for name in PLAIN_ADDS)
    assert one < two < three
    return {1: one, 2: two, 3: three}


@pytest.mark.parametrize("name", CASES)
def test_both_spellings_cost_what_their_instructions_do(run, cycles_of_adds, name):
    instructions, expected, *_ = CASES[name]
    for spelling in range(2):
        values, cycles = run(f"{name}_{spelling}")
        np.testing.assert_array_equal(values, expected)
        assert cycles == cycles_of_adds[instructions], CASES[name][2 + spelling]
