"""Matmul and its host tiling against NumPy. Small whole numbers make every sum exact."""

from dataclasses import dataclass

import numpy as np
import pytest
from harness import Kernels, lines_of, output

TYPES = {"half": np.float16, "float": np.float32, "int8_t": np.int8, "int32_t": np.int32}
B_AT, BIAS_AT = 1 << 14, 1 << 15 | 1 << 14  # bytes into `in`

kernels = Kernels(
    f"constexpr int B_AT = {B_AT}, BIAS_AT = {BIAS_AT};"
    """
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"
#include <algorithm>
#include <cstdlib>
namespace host = matmul_tiling;
constexpr TPosition GM = TPosition::GM, UB = TPosition::VECOUT, TSCM_ = TPosition::TSCM;
constexpr CubeFormat ND = CubeFormat::ND, NZ = CubeFormat::NZ;
template <class T> constexpr auto host_type =
    std::is_same_v<T, half> ? host::DataType::DT_FLOAT16 :
    std::is_same_v<T, float> ? host::DataType::DT_FLOAT
    : sizeof(T) == 1 ? host::DataType::DT_INT8 : host::DataType::DT_INT32;
template <class A, class B, class C, class Bias>
TCubeTiling plan(int m, int n, int k, int base, bool bias, bool across, int cores = 1) {
    host::MultiCoreMatmulTiling p(*platform_ascendc::PlatformAscendCManager::GetInstance());
    p.SetDim(cores);
    p.SetAType(host::TPosition(A::pos), host::CubeFormat(A::format), host_type<typename A::T>);
    p.SetBType(host::TPosition(B::pos), host::CubeFormat(B::format), host_type<typename B::T>);
    p.SetCType(host::TPosition(C::pos), host::CubeFormat(C::format), host_type<typename C::T>);
    p.SetBiasType(host::TPosition::GM, host::CubeFormat::ND, host_type<typename Bias::T>);
    p.EnableBias(bias);
    p.SetOrgShape(m, n, k);
    p.SetShape(m, n, k);
    p.SetFixSplit(std::min(base, (m + 15) / 16 * 16), std::min(base, (n + 15) / 16 * 16), base);
    p.SetTraverse(across ? host::MatrixTraverse::FIRSTN : host::MatrixTraverse::FIRSTM);
    TCubeTiling t;
    if (p.GetTiling(t)) exit(4);
    return t;
}

enum How { ALL, TILES, ASYNC_ALL, ASYNC_TILES, ATOMIC, PARTIAL, QUANTISED };

template <class Type, class Queue> __aicore__ inline auto operand(TPipe &pipe, Queue &scm,
    GM_ADDR at) {
    using T = typename Type::T;
    if constexpr (Type::pos == GM) {
        return gm<T>(at);
    } else if constexpr (Type::pos == UB) {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 16384);
        DataCopy(buffer.Get<T>(), gm<T>(at), 16384 / sizeof(T));
        PipeBarrier<PIPE_ALL>();
        return buffer.Get<T>();
    } else {
        pipe.InitBuffer(scm, 1, 16384);
        auto tile = scm.template AllocTensor<T>();
        DataCopy(tile, gm<T>(at), 16384 / sizeof(T));
        scm.EnQue(tile);
        return scm.template DeQue<T>();
    }
}

template <How how, class Object, class C> __aicore__ inline void store(Object &mm, C c,
    GM_ADDR out) {
    if constexpr (how == TILES) {
        while (mm.Iterate()) mm.GetTensorC(c);
    } else if constexpr (how == ASYNC_ALL) {
        mm.template IterateAll<false>(c, 0, false, true);
        mm.WaitIterateAll();
    } else if constexpr (how == ASYNC_TILES) {
        mm.SetWorkspace(gm<uint8_t>(out + 32768));
        while (mm.template Iterate<false>()) mm.template GetTensorC<false>(c);
    } else {
        if constexpr (how == QUANTISED) mm.SetQuantScalar(0x3E800000); // 0.25
        mm.IterateAll(c);
        if constexpr (how == ATOMIC) mm.IterateAll(c, 1);
    }
    mm.End();
}

template <class A, class B, class C, class Bias, How how>
__global__ __mix__(1, 2) void mixed(GM_ADDR in, GM_ADDR out, TCubeTiling t) {
    using T = typename C::T;
    TPipe pipe;
    Matmul<A, B, C, Bias> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    if (GetSubBlockIdx()) return;
    TSCM<GM, 1> aScm, bScm;
    auto a = operand<A>(pipe, aScm, in);
    auto b = operand<B>(pipe, bScm, in + B_AT);
    mm.SetTensorA(a, A::isTrans);
    mm.SetTensorB(b, B::isTrans);
    if (t.isBias) mm.SetBias(operand<Bias>(pipe, aScm, in + BIAS_AT));
    if constexpr (C::pos == GM) {
        store<how>(mm, gm<T>(out), out);
    } else {
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 32768);
        Duplicate(buffer.Get<int32_t>(), 0, 8192); // all of it is stored
        PipeBarrier<PIPE_ALL>();
        store<how>(mm, buffer.Get<T>(), out);
        PipeBarrier<PIPE_ALL>();
        DataCopy(gm<T>(out), buffer.Get<T>(), 32768 / sizeof(T));
    }
    if constexpr (A::pos == TSCM_) aScm.FreeTensor(a);
    if constexpr (B::pos == TSCM_) bScm.FreeTensor(b);
}

template <class A, class B, class C, class Bias, How how>
__global__ __cube__ void alone(GM_ADDR in, GM_ADDR out, TCubeTiling t) {
    TPipe pipe;
    MatmulImpl<A, B, C, Bias> mm;
    mm.Init(&t, &pipe);
    const int down = Ceil(t.M, t.singleCoreM);
    const int top = GetBlockIdx() % down * t.singleCoreM,
    left = GetBlockIdx() / down * t.singleCoreN;
    mm.SetTail(std::min(t.singleCoreM, t.M - top), std::min(t.singleCoreN, t.N - left));
    mm.SetTensorA(gm<typename A::T>(in)[top * (A::isTrans ? 1 : t.Ka)], A::isTrans);
    mm.SetTensorB(gm<typename B::T>(in + B_AT)[left * (B::isTrans ? t.Kb : 1)], B::isTrans);
    if (t.isBias) mm.SetBias(gm<typename Bias::T>(in + BIAS_AT)[left]);
    auto c = gm<typename C::T>(out)[top * t.N + left];
    if constexpr (how == PARTIAL) {
        for (int k = 0; k < t.Ka; k += 16) {
            mm.SetTail(-1, -1, std::min(16, t.Ka - k));
            mm.SetTensorA(gm<half>(in)[k]);
            mm.SetTensorB(gm<half>(in + B_AT)[k * t.N]);
            mm.Iterate(k > 0);
        }
        mm.GetTensorC(c);
        mm.End();
    } else {
        store<how>(mm, c, out);
    }
}
using Half = MatmulType<GM, ND, half>;
using Float = MatmulType<GM, ND, float>;
template <class Body> __global__ __mix__(1, 2) void faulty(Body body, TCubeTiling t) {
    TPipe pipe;
    Matmul<Half, Half, Float> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    body(mm);
}
constexpr MatmulConfig changed(int which) {
    MatmulConfig c = CFG_NORM;
    c.enableSetBias = c.enableSetTail = c.enableSetOrgShape = c.enableQuantVector = which != 0;
    c.enableGetTensorC = which != 0;
    if (which) c.iterateMode = which == 1 ? ITERATE_MODE_NORMAL : ITERATE_MODE_ALL;
    c.enableRelu = which == 2;
    return c;
}
constexpr MatmulConfig BARE = changed(0), ONLY_TILES = changed(1), RELU = changed(2);
template <const MatmulConfig &config, class Body>
__global__ __cube__ void configured(Body body, GM_ADDR in, TCubeTiling t) {
    TPipe pipe;
    MatmulImpl<Float, Float, Float, Float, config> mm;
    mm.Init(&t);
    mm.SetTensorA(gm<float>(in));
    mm.SetTensorB(gm<float>(in + B_AT));
    body(mm);
}
"""
)


@dataclass(frozen=True)
class Case:
    a: str = "GM ND"  # position and format, and T if it is transposed
    b: str = "GM ND"
    c: str = "GM ND"
    bias: str = "GM"
    types: str = "half float float"  # of a and b, of c, of the bias
    how: str = "ALL"
    kernel: str = "mixed"

    def matmul_types(self):
        ab, c, bias = self.types.split()
        parts = [(self.a, ab), (self.b, ab), (self.c, c), (f"{self.bias} ND", bias)]
        return ", ".join(
            "MatmulType<{}, {}, {}, {}>".format(
                *text.split()[:2], t, str("T" in text.split()).lower()
            )
            for text, t in parts
        )


INT8 = "int8_t int32_t int32_t"
CASES = {
    "plain": Case(),
    "transposed": Case("GM ND T", "GM ND T"),
    "nz": Case("GM NZ", "GM NZ", "GM NZ"),
    "nz_transposed": Case("GM NZ T", "GM NZ T"),
    "ub": Case("UB ND", "UB ND", "UB ND", "UB"),
    "ub_nz": Case("UB NZ", "UB NZ T", "UB NZ"),
    "tscm_nz": Case("TSCM_ NZ", "TSCM_ NZ"),
    "tscm_transposed": Case("TSCM_ NZ T", "TSCM_ NZ T"),
    "to_half": Case(types="half half float"),
    "floats": Case(types="float float float"),
    "floats_transposed": Case("GM ND T", "GM ND T", types="float float float"),
    "bytes": Case(types=INT8),
    "bytes_transposed": Case("GM ND T", "GM ND T", types=INT8),
    "bytes_nz": Case("GM NZ", "GM NZ", types=INT8),
    "quantised": Case(types="int8_t half int32_t", how="QUANTISED"),
    "tiles": Case(how="TILES"),
    "tiles_to_ub": Case(c="UB ND", how="TILES"),
    "async_all": Case(how="ASYNC_ALL"),
    "async_tiles": Case(c="UB ND", how="ASYNC_TILES"),
    "atomic": Case(how="ATOMIC"),
    "cubes": Case(kernel="alone"),
    "cubes_by_tiles": Case("GM ND T", "GM ND T", how="TILES", kernel="alone"),
}
for name, case in {**CASES, "partial": Case(how="PARTIAL", kernel="alone")}.items():
    kernels.add_host(
        name,
        f"""int v[7];
        for (int i = 0; i < 7; i++) v[i] = atoi(argv[2 + i]);
        TCubeTiling t = plan<{case.matmul_types()}>(v[0], v[1], v[2], v[3], v[4], v[5], v[6]);
        {case.kernel}<{case.matmul_types()}, {case.how}><<<t.usedCoreNum, nullptr,
        nullptr>>>(in, out, t);""",
    )

OPERANDS = "mm.SetTensorA(gm<half>(in)); mm.SetTensorB(gm<half>(in));"
OWN = "gm<float>(out)[4096 * GetSubBlockIdx()]"
FAULTS = {
    "no_operand": ("", f"mm.IterateAll({OWN});", "invalid-argument", "a has not been set"),
    "same_output": ("", OPERANDS + "mm.IterateAll(gm<float>(out));", "race", "GM"),
    "short_output": (
        "",
        OPERANDS + "mm.IterateAll(gm<float>(out)[16000]);",
        "out-of-bounds",
        "2560 bytes past the end",
    ),
    "unawaited": (
        "",
        OPERANDS + f"mm.template IterateAll<false>({OWN}, 0, false, true);"
        f"DataCopy(ub<float>(0, 8), {OWN}, 8); mm.WaitIterateAll();",
        "race",
        "another core's read",
    ),
    "elsewhere": ("", "mm.SetTensorA(ub<half>(0, 16));", "invalid-argument", "its MatmulType"),
    "no_tile": ("", OPERANDS + f"mm.GetTensorC({OWN});", "invalid-argument", "Iterate"),
    "unplanned_bias": (
        "",
        OPERANDS + f"mm.SetBias(gm<float>(in)); mm.IterateAll({OWN});",
        "invalid-argument",
        "isBias",
    ),
    "undeclared_transpose": (
        "",
        OPERANDS + f"mm.SetTensorA(gm<half>(in), true); mm.IterateAll({OWN});",
        "invalid-argument",
        "transposed",
    ),
    "huge_tile": (
        "t.baseM = t.baseN = 512;",
        OPERANDS + f"mm.IterateAll({OWN});",
        "capacity",
        "L0C",
    ),
}
for name, (change, body, _, _) in FAULTS.items():
    kernels.add_host(
        name,
        f"""TCubeTiling t = plan<Half, Half, Float, Float>(32, 32, 32, -1, false, false); {change}
        faulty<<<1, nullptr, nullptr>>>([=](auto &mm) {{ {body} }}, t); // {name}""",
    )

STORE = "mm.IterateAll(gm<float>(out));"
# The configuration, the calls, and the setting that compiles one of them out.
CONFIGURED = {
    "omitted_tail": ("BARE", "mm.SetTail(8);" + STORE, "enableSetTail"),
    "omitted_shape": ("BARE", "mm.SetOrgShape(16, 32, 16);" + STORE, "enableSetOrgShape"),
    "omitted_scale": ("BARE", "mm.SetQuantScalar(0);" + STORE, "enableQuantVector"),
    "omitted_get": ("BARE", "mm.Iterate(); mm.GetTensorC(gm<float>(out));", "enableGetTensorC"),
    "omitted_all": ("ONLY_TILES", STORE, "iterateMode"),
    "omitted_iterate": ("RELU", "mm.Iterate();", "iterateMode"),
    "omitted_bias": ("BARE", "mm.SetBias(gm<float>(in + B_AT));" + STORE, None),
    "same_shapes": ("BARE", "mm.SetTail(16); mm.SetOrgShape(16, 16, 16);" + STORE, None),
    "with_relu": ("RELU", STORE, None),
    "hf32_even": ("BARE", "mm.SetHF32(true, 0);" + STORE, None),
    "hf32_away": ("BARE", "mm.SetHF32(true, 1);" + STORE, None),
}
for name, (config, body, _) in CONFIGURED.items():
    kernels.add_host(
        name,
        f"""TCubeTiling t = plan<Float, Float, Float, Float>(16, 16, 16, -1, true, false);
        configured<{config}><<<1, nullptr, nullptr>>>([=](auto &mm) {{ {body} }}, in, t);""",
    )


@pytest.fixture(scope="module", params=["a2", "a5"])
def chip(request):
    return request.param


@pytest.fixture(scope="module")
def program(ascendc, chip):
    return ascendc.build(kernels.source(), chip)


def to_nz(matrix, width):
    padded = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)])
    return padded.reshape(len(padded), -1, width).transpose(1, 0, 2)


def stored(matrix, text):
    matrix = matrix.T if "T" in text.split() else matrix
    return (to_nz(matrix, 32 // matrix.itemsize) if "NZ" in text else matrix).tobytes()


def check(program, name, case, m, n, k, base, has_bias, across=False, cores=1):
    ab, c, bias_type = (TYPES[word] for word in case.types.split())
    random = np.random.default_rng([m, n, k])
    a, b = (random.integers(-3, 4, shape).astype(ab) for shape in [(m, k), (k, n)])
    bias = random.integers(-9, 10, n).astype(bias_type)
    data = stored(a, case.a).ljust(B_AT, b"\0") + stored(b, case.b)
    data = data.ljust(BIAS_AT, b"\0") + bias.tobytes()
    done = program.run(name, m, n, k, base, int(has_bias), int(across), cores, input=data)
    assert (done.status, done.findings) == (0, [])
    wanted = a.astype(np.float64) @ b.astype(np.float64) + bias * has_bias
    wanted *= {"ATOMIC": 2, "QUANTISED": 0.25}.get(case.how, 1)
    if "NZ" in case.c:
        groups = output(done, c, to_nz(wanted, 16).size).reshape(to_nz(wanted, 16).shape)
        got = np.hstack(list(groups))[:m, :n]
    else:
        got = output(done, c, m * n).reshape(m, n)
    np.testing.assert_array_equal(got, wanted, f"{m} x {n} x {k}")


@pytest.mark.parametrize("name", CASES)
def test_a_product(program, name):
    case = CASES[name]
    cores = 5 if case.kernel == "alone" else 1
    check(program, name, case, 64, 64, 64, -1, False, cores=cores)
    check(program, name, case, 64, 64, 64, 32, True, cores=cores)
    random = np.random.default_rng(sorted(CASES).index(name))
    for i in range(8):
        m, n, k = (int(size) for size in random.integers(1, 65, 3))
        if case.c == "UB ND":
            n += -n % 8
        base = [-1, 32, 32 if "int8" in case.types else 16][i % 3]
        check(program, name, case, m, n, k, base, i & 1, i & 2, cores)


def test_partial_sums_stay_in_l0c(program):
    check(program, "partial", Case(), 30, 20, 55, 32, False)


@pytest.mark.parametrize("name", FAULTS)
def test_the_checks_see_through_a_matmul(program, name):
    _, _, code, words = FAULTS[name]
    done = program.run(name)
    assert set(done.codes) == {code}
    assert words in done.findings[0]["message"] + done.findings[0]["hint"]
    source = kernels.source()
    assert source[: source.index(f"// {name}")].count("\n") + 1 in lines_of(done.findings[0])


@pytest.mark.parametrize("name", [name for name, row in CONFIGURED.items() if row[2]])
def test_a_call_that_the_configuration_compiles_out_is_an_error(program, name):
    done = program.run(name)
    assert (done.status, done.codes) == (1, ["invalid-argument"])
    assert CONFIGURED[name][2] in done.findings[0]["message"]


def times_identity(program, name, row):
    a = np.float32(row).tobytes().ljust(B_AT, b"\0")
    done = program.run(name, input=a + np.eye(16, dtype=np.float32).tobytes())
    return done, output(done, np.float32, len(row)).tolist()


def test_an_omitted_bias_is_not_added(program):
    done, row = times_identity(program, "omitted_bias", [2, 3])
    assert (done.status, done.codes, row) == (0, ["invalid-argument"], [2, 3])


def test_an_omitted_call_that_changes_nothing_is_not_missed(program):
    done, row = times_identity(program, "same_shapes", [2, 3])
    assert (done.status, done.codes, row) == (0, [], [2, 3])


def test_only_a5_has_a_matmul_with_relu(program, chip):
    done, row = times_identity(program, "with_relu", [-2, 3])
    assert (done.codes, row) == ([], [0, 3]) if chip == "a5" else "enableRelu" in done.stderr
    assert done.status == (chip == "a2")


def test_the_modes_of_hf32_differ_on_a_tie(program, chip):
    unit = 2.0 ** (-11 if chip == "a2" else -10)
    ties = [1 + unit / 2, -1 - unit / 2, 1 + 3 * unit / 2]
    assert times_identity(program, "hf32_even", ties)[1] == [1, -1, 1 + 2 * unit]
    assert times_identity(program, "hf32_away", ties)[1] == [1 + unit, -1 - unit, 1 + 2 * unit]
