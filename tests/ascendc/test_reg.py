"""AscendC::Reg, against NumPy. tests/registers has the instructions themselves; this checks that
each spelling reaches the right one."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

X = np.random.default_rng(3).integers(1, 200, 256).astype(np.float32) / 4
A, B, LANE = X[:64], X[64:128], np.arange(64)
FIRST_TEN = LANE < 10

# Each has registers a and b loaded from x, and pointers x and y. `c` is stored if it is mentioned.
CASES = {
    "binary": ("Sub(c, a, b, all);", A - B),
    "scalar": ("Muls(c, a, 3.0f, all);", A * 3),
    "into_itself": ("c = a; Axpy(c, b, 2.0f, all);", A + 2 * B),
    "zeroing": ("c = b; Neg(c, a, ten);", np.where(FIRST_TEN, -A, 0)),
    "merging": (
        "c = b; Max<float, MaskMergeMode::MERGING>(c, a, b, ten);",
        np.where(FIRST_TEN, np.maximum(A, B), B),
    ),
    "patterns": (
        "MaskReg m = CreateMask<float, MaskPattern::M3>(), h = CreateMask<float, MaskPattern::H>();"
        "MaskAnd(m, m, h, all); Select(c, a, b, m);",
        np.where((LANE % 3 == 0) & (LANE < 32), A, B),
    ),
    "compare": (
        "MaskReg m; Compares<float, CMPMODE::GT>(m, a, 25.0f, all); Squeeze(c, a, m);",
        A[A > 25],
    ),
    "broadcast": ("Duplicate<float, HighLowPart::HIGHEST>(c, a, all);", np.full(64, A[-1])),
    "arange": ("Arange(c, 5.0f);", LANE + 5),
    "sum": ("Reduce<Reg::ReduceType::SUM>(c, a, ten);", [A[:10].sum()]),
    "older_sum": ("MicroAPI::ReduceMaxWithDataBlock(c, a, all);", A.reshape(8, 8).max(1)),
    "cast": (
        "static constexpr CastTrait down = {RegLayout::UNKNOWN, SatMode::NO_SAT,\n"
        "MaskMergeMode::ZEROING, RoundMode::CAST_FLOOR}; RegTensor<int32_t> i;\n"
        "Cast<int32_t, float, down>(i, a, all); Cast(c, i, all);",
        np.floor(A),
    ),
    "through_half": (
        "RegTensor<half> h; Cast(h, a, all);\n"
        "StoreAlign<half, StoreDist::DIST_PACK_B32>((__ubuf__ half *)y, h, all);\n"
        "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();\n"
        "LoadAlign<half, LoadDist::DIST_UNPACK_B16>(h, (__ubuf__ half *)y); Cast(c, h, all);\n"
        "LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();",
        A,
    ),
    "first": ("LoadAlign<float, LoadDist::DIST_BRC_B32>(c, x + 3);", np.full(64, A[3])),
    "pair": ("DataCopy<float, LoadDist::DIST_DINTLV_B32>(a, c, x);", X[1:128:2]),
    "interleave": ("Interleave(c, a, a, b);", np.stack([A, B], 1).ravel()[:64]),
    "stepping": (
        "uint32_t left = 150; for (uint16_t i = 0; i < 3; i++) {\n"
        "MaskReg m = UpdateMask<float>(left);\n"
        "LoadAlign<float, PostLiteral::POST_MODE_UPDATE>(a, x, 64);\n"
        "StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(y, a, 64, m); }",
        [*X[:150], 0],
    ),
    "address": ("LoadAlign(c, x, CreateAddrReg<float>(2, 64, 1, 8));", X[136:200]),
    "blocks": (
        "LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(c, x, 2, all);",
        X[:128].reshape(8, 16)[:, :8].ravel(),
    ),
    "unaligned": (
        "UnalignReg u, v; LoadUnAlignPre(u, x + 3); LoadUnAlign(a, u, x + 3); y += 1;\n"
        "StoreUnAlign(y, a, v, 20); StoreUnAlignPost(y, v, 0);",
        [0, *X[3:23], 0],
    ),
    "gather": (
        "RegTensor<int32_t> i; Arange(i, 0); Muls(i, i, 3, all);\n"
        "Gather(c, x, (RegTensor<uint32_t> &)i, all);",
        X[:192:3],
    ),
}
FAULTS = {
    "off_block": ("LoadAlign(a, x + 1); // here", "misaligned"),
    "unordered": ("StoreAlign(y, a, all);\nLoadAlign(b, y); // here", "race"),
}
# Lane i goes with element 2 + i, from a base that is off a block.
INDEX = "RegTensor<uint32_t> i; Arange((RegTensor<int32_t> &)i, 0);\n"
WARNED = {
    "gather_off_block": (INDEX + "Gather(c, x + 2, i, all); // here", X[2:66]),
    "scatter_off_block": (INDEX + "DataCopyScatter(y + 2, a, i, all); // here", [0, 0, *A, 0]),
}

CALLS = [
    "asc_vf_call<vf::{}>(x, y);",
    "VF_CALL<vf::{}>(x, y);",
    "vf::{}(x, y);",
]
KERNELS = Kernels()
for number, (name, (body, _)) in enumerate((CASES | FAULTS | WARNED).items()):
    stored = "StoreAlign(y, c, all);" if "(c," in body or " c," in body else ""
    KERNELS.text += f"""namespace vf {{ using namespace Reg;
__simd_vf__ inline void {name}(__ubuf__ float *x, __ubuf__ float *y) {{
    RegTensor<float> a, b, c;
    uint32_t count = 10;
    MaskReg all = CreateMask<float>(), ten = UpdateMask<float>(count);
    LoadAlign(a, x);
    MicroAPI::DataCopy(b, x + 64);
    {body}
    {stored}
}} }}
"""
    KERNELS.add(
        name,
        f"""auto u = ub<float>(0, 256), v = ub<float>(1024, 256);
        DataCopy(u, gm<float>(in), 256);
        Duplicate(v, 0.0f, 256);
        PipeBarrier<PIPE_ALL>();
        auto x = (__ubuf__ float *)u.GetPhyAddr(), y = (__ubuf__ float *)v.GetPhyAddr();
        {CALLS[number % 3].format(name)}
        PipeBarrier<PIPE_ALL>();
        DataCopy(gm<float>(out), v, 256);""",
    )


@pytest.fixture(scope="module")
def program(ascendc):
    return ascendc.build(KERNELS.source(), "a5")


@pytest.mark.parametrize("name", CASES)
def test_a_call_agrees_with_numpy(program, name):
    done, expected = program.run(name, input=X.tobytes()), CASES[name][1]
    assert (done.status, done.findings) == (0, [])
    np.testing.assert_array_equal(output(done, np.float32, len(expected)), expected)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_at_its_line(program, name):
    (finding,) = program.run(name, input=X.tobytes()).findings
    assert finding["code"] == FAULTS[name][1]
    assert KERNELS.line_of(name) in lines_of(finding)


@pytest.mark.parametrize("name", WARNED)
def test_an_indexed_base_off_a_block_works_with_a_warning(program, name):
    done, expected = program.run(name, input=X.tobytes()), WARNED[name][1]
    (finding,) = done.findings
    assert (done.status, finding["code"], finding["severity"]) == (0, "misaligned", "warning")
    assert lines_of(finding) == [KERNELS.line_of(name)]
    np.testing.assert_array_equal(output(done, np.float32, len(expected)), expected)
