"""The manual's numbers for a5, through Reg::, the C API and SIMT. For registers, these are
only the rules that a header could lose: tests/registers has the table of boundary values."""

from pathlib import Path

import numpy as np
import pytest
from harness import Kernels, output

kernels = Kernels(
    """#include "c_api/asc_simd.h"
#include "simt_api/asc_simt.h"
#include <cmath>
using h = half;
using bf = bfloat16_t;
__aicore__ inline float e4m3(float x, __asc_saturation_t mode) {
    auto codes = __asc_cvt_float2_to_fp8x2({0, x}, mode, __ASC_E4M3);
    return __e4m3x22float2(__builtin_bit_cast(float8_e4m3x2_t, codes)).y;
}
__aicore__ inline float e5m2(float x, __asc_saturation_t mode) {
    auto codes = __asc_cvt_float2_to_fp8x2({x, 0}, mode, __ASC_E5M2);
    return __e5m2x22float2(__builtin_bit_cast(float8_e5m2x2_t, codes)).x;
}
"""
)

# ---- Registers ----

INT8 = np.arange(-128, 128, dtype=np.int8)
HALVES = np.float16(np.arange(128) % 5)
ODD_OF_FIRST_NINE = np.exp(HALVES[1::2].astype(float)) * (np.arange(64) < 4)
NIBBLES = np.int16([-32768, 32767] * 64)
TINY = np.full(64, 0x00776672, np.uint32).view(np.float32)


def mode(name, algorithm):
    extra = "false, " if name in ("Div", "Sqrt") else ""
    return (
        f"static constexpr {name}SpecificMode mode = "
        f"{{MaskMergeMode::ZEROING, {extra}{name}Algo::{algorithm}}}; {name}<float, &mode>"
    )


def to_int4(saturation):
    return (
        f"static constexpr CastTrait trait = {{RegLayout::ZERO, SatMode::{saturation}, "
        "MaskMergeMode::ZEROING, RoundMode::UNKNOWN}; Cast<int4x2_t, int16_t, trait>(c, a, all);"
    )


def words(*values):
    return np.uint32(values).view(np.float32)


# The types of a and c, the call, what a holds, and what the first lanes of c become.
REGISTERS = {
    "left_far": ("int8_t", "int8_t", "ShiftLefts(c, a, int16_t(200), all);", INT8, INT8 * 0),
    "right_far": ("int8_t", "int8_t", "ShiftRights(c, a, int16_t(256), all);", INT8, INT8 >> 7),
    "c_left_far": ("uint8_t", "uint8_t", "asc_shiftleft_scalar(c, a, 257, all);", INT8, INT8 * 0),
    "c_right_far": ("int8_t", "int8_t", "asc_shiftright_scalar(c, a, 128, all);", INT8, INT8 >> 7),
    "wrapped_nibbles": ("int16_t", "int4x2_t", to_int4("NO_SAT"), NIBBLES, np.uint32([0xF0] * 64)),
    "clamped_nibbles": ("int16_t", "int4x2_t", to_int4("SAT"), NIBBLES, np.uint32([0x78] * 64)),
    "one_zero": (
        "half",
        "half",
        "Truncate<half, RoundMode::CAST_TRUNC>(c, a, all);",
        np.float16([-0.0, -1.5]),
        np.float16([0, -1]),
    ),
    "long_arange": (
        "int64_t",
        "int64_t",
        "Arange(c, INT64_MAX - 1);",
        INT8,
        np.int64([2**63 - 2, 2**63 - 1, -(2**63)]),
    ),
    "c_falling_arange": (
        "int16_t",
        "int16_t",
        "asc_arange_descend(c, 10);",
        INT8,
        np.arange(137, 9, -1, np.int16),
    ),
    "root_flushed": ("float", "float", "Sqrt(c, a, all);", TINY, words(0)),
    "fast_inverse": (
        "float",
        "float",
        mode("Sqrt", "FAST_INVERSE") + "(c, a, all);",
        TINY,
        words(0x1FF7402B),
    ),
    "exact_root": (
        "float",
        "float",
        mode("Sqrt", "PRECISION_0ULP_FTZ_FALSE") + "(c, a, all);",
        TINY,
        words(0x1FF7402B),
    ),
    "quotient_kept": (
        "float",
        "float",
        "Duplicate(c, 1.0f);" + mode("Div", "PRECISION_0ULP_FTZ_FALSE") + "(c, c, a, all);",
        words(0x8036A794),
        words(0xFF15E301),
    ),
    "quotient_flushed": (
        "float",
        "float",
        "Duplicate(c, 1.0f);" + mode("Div", "PRECISION_0ULP_FTZ_TRUE") + "(c, c, a, all);",
        words(0x8036A794),
        words(0xFF800000),
    ),
    "log2_kept": (
        "float",
        "float",
        mode("Log2", "PRECISION_1ULP_FTZ_FALSE") + "(c, a, all);",
        np.float32([2.0**-140]),
        np.float32([-140]),
    ),
    "log10_flushed": (
        "float",
        "float",
        mode("Log10", "PRECISION_1ULP_FTZ_TRUE") + "(c, a, all);",
        TINY,
        np.float32([-np.inf]),
    ),
    "odd_halves": (
        "half",
        "float",
        "decltype(a) b; Duplicate(b, 0); uint32_t n = 9;"
        "ExpSub<float, half, RegLayout::ONE>(c, a, b, UpdateMask<half>(n));",
        HALVES,
        ODD_OF_FIRST_NINE,
    ),
    "c_odd_halves": (
        "half",
        "float",
        "decltype(a) b; asc_duplicate_scalar(b, 0); uint32_t n = 9;"
        "asc_exp_sub_v2(c, a, b, asc_update_mask_b16(n));",
        HALVES,
        ODD_OF_FIRST_NINE,
    ),
    "c_even_halves": (
        "half",
        "float",
        "decltype(a) b; asc_duplicate_scalar(b, 0); asc_exp_sub(c, a, b, all);",
        HALVES,
        np.exp(HALVES[::2].astype(float)),
    ),
}
calls = ""
for at, (name, (source, result, body, *_)) in enumerate(REGISTERS.items()):
    kind = "vector_{}" if name.startswith("c_") else "RegTensor<{}>"
    kernels.text += f"""namespace vf {{ using namespace Reg;
    __simd_vf__ inline void {name}(__ubuf__ uint8_t *u) {{
        {kind.format(source)} a; {kind.format(result)} c; MaskReg all = CreateMask<uint8_t>();
        LoadAlign(a, u); {body} StoreAlign(u + {256 * len(REGISTERS)}, c, all);
    }} }}\n"""
    calls += f"vf::{name}(u + {256 * at});\n"
kernels.add(
    "registers",
    f"""asc_init(); auto u = (__ubuf__ uint8_t *)0; constexpr int bytes = {256 * len(REGISTERS)};
    asc_copy_gm2ub_sync(u, in, bytes); {calls}
    asc_sync(); asc_copy_ub2gm(out, u + bytes, bytes);""",
)

# ---- SIMT mathematics ----


def number(word):
    word = word.rstrip("~").replace("tiny", "1e-39").replace("max", "3.4028234e38")
    return np.float32(word)


def read_cases():
    """Each expression with its cases, which are the words of the operands and of the result."""
    groups = []
    for line in Path(__file__).with_name("simt_values.txt").read_text().splitlines():
        if line.startswith(" "):
            for case in line.split(","):
                operands, result = case.split(">")
                groups[-1][1].append((operands.split(), result.strip()))
        elif line and not line.startswith("#"):
            groups.append((line.split("; "), []))
    return [(expression, cases) for expressions, cases in groups for expression in expressions]


MATHS = read_cases()
kernels.text += """#define EACH(count, ...) for (int k = 0, i; k < count; k++, x += 3) { \\
    float a = x[0], b = x[1], c = x[2]; *y++ = (__VA_ARGS__); }
__simt_vf__ inline void maths_(const float *x, float *y) {\n"""
kernels.text += (
    "".join(f"EACH({len(cases)}, {expression})\n" for expression, cases in MATHS) + "}\n"
)
kernels.add("maths", "asc_init(); asc_vf_call<maths_>(dim3(1), (float *)in, (float *)out);")
kernels.text += """__simt_vf__ inline void unsaturated_(float *y) {
    *y = e5m2(70000, __ASC_SATFINITE);
}\n"""
kernels.add("unsaturated", "asc_vf_call<unsaturated_>(dim3(1), (float *)out);")
kernels.add_host(
    "on_the_host",
    """float results[] = {expf(-90), ::sqrtf(1e-39f), std::exp(-90.0f), copysignf(2, -0.0f)};
    aclrtMemcpy(out, sizeof results, results, sizeof results, ACL_MEMCPY_HOST_TO_DEVICE);""",
    "#ifndef __clang__\nstatic_assert(sqrtf(64) == 8);\n#endif",
)

# ---- Warps and atomics ----

LANES = np.arange(32)
# The threads, what each does with its number t, what y starts as, and what it becomes.
THREADS = {
    "from_lane": (32, "y[t] = asc_shfl(t, 5, 16);", [], [5] * 16 + [21] * 16),
    "from_wrapped_lane": (32, "y[t] = asc_shfl(t, 21, 16);", [], [5] * 16 + [21] * 16),
    "from_above": (
        32,
        "y[t] = asc_shfl_down(t, 2, 16);",
        [],
        [*range(2, 16), 14, 15, *range(18, 32), 30, 31],
    ),
    "from_below": (
        32,
        "y[t] = asc_shfl_up(t, 2, 16);",
        [],
        [0, 1, *range(14), 16, 17, *range(16, 30)],
    ),
    "from_too_far": (32, "y[t] = asc_shfl_down(t, 16, 16);", [], LANES),
    "from_neighbour": (32, "y[t] = asc_shfl_xor(t, 1, 16);", [], LANES ^ 1),
    "from_lower_group": (32, "y[t] = asc_shfl_xor(t, 16, 16);", [], LANES % 16),
    "add": (5, "if (y[1 + t]) asc_atomic_add(y, 1);", [0, 0, 2, 0, 1, 3], [3]),
    "sub": (3, "asc_atomic_sub(y, y[1 + t]);", [100, 4, 8, 3], [85]),
    "max": (4, "asc_atomic_max(y, y[1 + t]);", [0, 7, 12, 4, 25], [25]),
    "min": (3, "asc_atomic_min(y, y[1 + t]);", [99, 31, 20, 45], [20]),
    "and": (2, "asc_atomic_and(y, ~y[1 + t]);", [0xF, 2, 4], [9]),
    "or": (3, "asc_atomic_or(y, y[1 + t]);", [0, 1, 4, 2], [7]),
    "xor": (4, "if (y[1 + t]) asc_atomic_xor(y, 1);", [0, 1, 0, 1, 1], [1]),
    "exch": (4, "if (y[1 + t]) asc_atomic_exch(y, 1);", [0, 0, 1, 0, 1], [1]),
    "cas": (3, "asc_atomic_add(y, !asc_atomic_cas(y + 1, 0, 101 + t));", [0, 0], [1]),
    "inc": (6, "y[1 + t] = asc_atomic_inc(y, 3);", [0], [2, 0, 1, 2, 3, 0, 1]),
    "dec": (6, "y[1 + t] = asc_atomic_dec(y, 3);", [0], [2, 0, 3, 2, 1, 0, 3]),
}
calls = ""
for at, (name, (count, body, *_)) in enumerate(THREADS.items()):
    kernels.text += (
        f"__simt_vf__ inline void {name}_(uint32_t *y) {{ uint32_t t = threadIdx.x; {body} }}\n"
    )
    calls += f"asc_vf_call<{name}_>(dim3({count}), (uint32_t *)out + {32 * at});\n"
kernels.add("threads", calls)
kernels.add_host(
    "threads_on_input",
    """aclrtMemcpy(out, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
    threads<<<1, nullptr, nullptr>>>(in, out);""",
)


@pytest.fixture(scope="module")
def program(ascendc):
    return ascendc.build(kernels.source(), "a5", ["-w"])


def results_of(program, name, given, dtype, count):
    done = program.run(name, input=given)
    assert (done.status, done.findings) == (0, [])
    return output(done, dtype, count)


def test_registers(program):
    given = b"".join(case[3].tobytes().ljust(256, b"\0") for case in REGISTERS.values())
    results = results_of(program, "registers", given, np.uint8, len(given)).reshape(-1, 256)
    for (name, (*_, want)), got in zip(REGISTERS.items(), results, strict=True):
        if want.dtype == np.float64:  # to 1 ULP of float
            np.testing.assert_allclose(got.view(np.float32), want, rtol=2**-23, err_msg=name)
        else:
            assert got[: want.nbytes].tobytes() == want.tobytes(), name


def is_right(got, word):
    want = number(word)
    if word.endswith("~"):
        return abs(got - want) <= 1e-6 * abs(want)
    if word in ("0", "nan"):
        return np.array_equal(got, want, equal_nan=True)
    return got.tobytes() == want.tobytes()


def test_special_values_of_simt_mathematics(program):
    cases = [(expression, *case) for expression, some in MATHS for case in some]
    given = np.float32([[*map(number, operands), 0, 0][:3] for _, operands, _ in cases])
    results = results_of(program, "maths", given.tobytes(), np.float32, len(cases))
    pairs = zip(cases, results, strict=True)
    assert [(*case, got) for case, got in pairs if not is_right(got, case[2])] == []


def test_a_conversion_saturates_only_once_casts_may_choose(program):
    assert results_of(program, "unsaturated", b"", np.float32, 1) == [np.inf]


def test_mathematics_on_the_host_is_the_c_library_s(program):
    got = results_of(program, "on_the_host", b"", np.float32, 4)
    np.testing.assert_allclose(got, [np.exp(-90), 1e-39**0.5, np.exp(-90), -2], rtol=1e-5)


def test_examples_of_warps_and_atomics(program):
    given = np.uint32([[*case[2], *[0] * 32][:32] for case in THREADS.values()])
    results = results_of(program, "threads_on_input", given.tobytes(), np.uint32, given.size)
    for (name, (*_, want)), got in zip(THREADS.items(), results.reshape(-1, 32), strict=True):
        assert got[: len(want)].tolist() == list(want), name
