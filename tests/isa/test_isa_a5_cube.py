"""a5's loads into L0 and its Mmad, with hf32 on both chips."""

import numpy as np
import pytest
from isa_codes import FP4, FP8, VALUES
from isa_cube import product
from isa_formats import REALS, samples, size
from isa_harness import cases, pool, refusal
from isa_model import Ref, Step, cdiv

FP8_PAIRS = [f"{a} {b}" for a in FP8[:2] for b in FP8[:2]]
PAIRS = [f"{x} {x}" for x in (*REALS, "int8", "hif8")] + FP8_PAIRS
MX_PAIRS = FP8_PAIRS + [f"{a} {b}" for a in FP4 for b in FP4]
WIDTHS = ("e2m1", "e4m3", "half", "float")


def scale_images(seed=0, tame=True):
    a, b = pool("e8m0", tame)[seed : seed + 4096].reshape(2, -1)
    return {"L0A_MX": a, "L0B_MX": b}


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("dtype", WIDTHS)
@cases(12)
def test_l1_to_l0(engine, dtype, transpose, draw):
    most = int(80 / size(dtype) ** 0.5)
    rows, cols = draw.of(draw(1, most), 64), draw.of(draw(1, most), 64)
    step = Step(
        "l1_to_l0",
        dst=draw.ref(draw.of("L0A", "L0B"), dtype),
        src=draw.ref("L1", dtype),
        rows=rows,
        cols=cols,
        tile_rows=draw.of(0, 16 * (cdiv(rows, 16) + 1)),
        transpose=transpose,
    )
    engine.check(step, seed=draw.seed(), chip="a5")


@pytest.mark.parametrize("path", ["L1 L0A", "L1 L0B", "GM L1"])
@pytest.mark.parametrize("dtype", WIDTHS)
@cases(8)
def test_load2d_v2(engine, dtype, path, draw):
    (src, dst), e = path.split(), size(dtype)
    transpose = src == "L1" and not draw.flag()
    rows, cols = draw(1, 3), draw(1, 3)
    if transpose:
        rows, cols = draw(1, 2) * max(1, int(2 / e)), draw(1, 2) * max(1, int(e / 2))
    step = Step(
        "load2d_v2",
        dst=draw.ref(dst, dtype),
        src=draw.ref(src, dtype, 1 << 14),
        row_fractals=rows,
        col_blocks=cols,
        src_stride_fractals=draw(-9, 9),
        dst_stride_fractals=(int(cols * 2 / e) if transpose else rows) + draw(0, 2),
        start_row_fractal=draw(0, 3),
        start_col_block=draw(0, 3),
        transpose=transpose,
    )
    engine.check(step, seed=draw.seed(), chip="a5")


@pytest.mark.parametrize(
    ("fields", "warns"),
    [
        ({"src_stride_fractals": 3}, False),
        ({"src_stride_fractals": 1, "start_fractal": 2}, False),
        ({"src_stride_fractals": 2, "transpose": True}, False),
        ({"src_stride_fractals": 3, "start_fractal": 2}, True),
        ({"src_stride_fractals": 1, "dst_gap_fractals": 2}, True),
    ],
)
def test_the_older_load_warns_where_the_sources_disagree(engine, fields, warns):
    step = Step("load2d", dst=Ref("L0A", "half"), src=Ref("L1", "half"), repeats=3, **fields)
    engine.check(step, chip="a5", warns=warns)


@pytest.mark.parametrize("dtype", ["e5m2", "bf16", "float"])
@cases(8)
def test_load_transposed(engine, dtype, draw):
    source = {"src_stride": draw(0, 4), "start": draw(0, 5)}
    if dtype != "float" and not draw.flag():
        source = {"src_stride": draw(0, 5), "start": draw(0, 5), "in_fractals": True}
        source["src_piece_gap_fractals"] = draw(0, 3)
    refs = {"dst": draw.ref("L0B", dtype), "src": draw.ref("L1", dtype)}
    gaps = {"dst_gap_fractals": 2, "piece_gap_fractals": draw(0, 1)}
    step = Step("load_transposed", **refs, repeats=draw(1, 5), **source, **gaps)
    engine.check(step, seed=draw.seed(), chip="a5")


@pytest.mark.parametrize("types", ["half float", "bf16 float", "float float", "int32 int32"])
@cases(5)
def test_load_bias(engine, types, draw):
    src, dst = types.split()
    shape = {"bursts": draw(1, 2), "burst_units": 2 * draw(1, 2)}
    gaps = {"src_gap_blocks": draw(0, 3), "dst_gap_units": draw(0, 3)}
    step = Step("load_bias", dst=draw.ref("BT", dst), src=draw.ref("L1", src), **shape, **gaps)
    engine.check(step, seed=draw.seed(), chip="a5")


@cases(20)
def test_load_scales(engine, draw):
    k_blocks = draw(1, 4)
    step = Step(
        "load_scales",
        dst=draw.ref(draw.of("L0A", "L0B"), draw.of("e4m3", "e2m1")),
        src=draw.ref("L1", "e8m0"),
        row_fractals=draw(1, 5),
        k_blocks=k_blocks,
        src_stride_blocks=draw(0, 9),
        dst_stride_blocks=k_blocks + draw(0, 3),
        start_row_fractal=draw(0, 3),
        start_k_block=draw(0, 3),
    )
    engine.check(step, seed=draw.seed(), chip="a5", **scale_images())


def mmad(draw, pair, **fields):
    a, b = pair.split()
    kind, start = "int32" if a == "int8" else "float", draw.of("zero", "accumulate", "bias")
    return Step(
        "mmad",
        dst=draw.ref("L0C", kind, alignment=1024),
        a=draw.ref("L0A", a, alignment=1024),
        b=draw.ref("L0B", b, alignment=1024),
        bias=draw.ref("BT", kind) if start == "bias" else None,
        m=draw.of(draw(2, 50), 1, 16 * draw(1, 3)),
        n=draw(1, 50),
        accumulate=start == "accumulate",
        **fields,
    )


@pytest.mark.parametrize("pair", PAIRS)
@cases(12)
def test_mmad(engine, pair, draw):
    tame = not draw.flag()
    step = mmad(draw, pair, k=draw(1, 70 if tame else 9), disable_gemv=draw.flag())
    engine.check(step, seed=draw.seed(), tame=tame, chip="a5")


@pytest.mark.parametrize("pair", MX_PAIRS)
@cases(8)
def test_mmad_with_block_scales(engine, pair, draw):
    step = mmad(draw, pair, k=64 * draw(1, 3), disable_gemv=draw.flag(), mx=True)
    scales = scale_images(draw.seed(), tame=draw(0, 3) < 3)
    engine.check(step, seed=draw.seed(), tame=True, chip="a5", **scales)


@pytest.mark.parametrize("dtype", FP8)
def test_mmad_takes_every_code(engine, dtype):
    codes = np.arange(256, dtype=np.uint8).repeat(32)
    refs = {"dst": Ref("L0C", "float"), "a": Ref("L0A", dtype), "b": Ref("L0B", dtype)}
    c = np.zeros(1 << 18, np.uint8)
    engine.check(Step("mmad", **refs, m=256, n=256, k=1), chip="a5", L0A=codes, L0B=codes, L0C=c)


@pytest.mark.parametrize(
    ("dtype", "m", "n", "k"),
    [
        ("e4m3", 16, 16, 4032),
        ("e2m1", 32, 32, 4032),
        ("e1m2", 2048, 16, 64),
        ("e2m1", 16, 2048, 64),
    ],
)
def test_mmad_that_fills_a_memory(engine, dtype, m, n, k):
    refs = {"dst": Ref("L0C", "float"), "a": Ref("L0A", dtype), "b": Ref("L0B", dtype)}
    images = dict(zip(("L0A", "L0B"), pool(dtype, True).reshape(2, -1), strict=True))
    images |= dict.fromkeys(("L0A_MX", "L0B_MX"), pool("e8m0", True)[:4096])
    images["L0C"] = np.zeros(1 << 17, np.uint8)
    engine.check(Step("mmad", **refs, m=m, n=n, k=k, mx=True), chip="a5", **images)


@pytest.mark.parametrize("mode", [1, 2], ids=["even", "zero"])
@pytest.mark.parametrize("chip", ["a2", "a5"])
@cases(8)
def test_hf32(engine, chip, mode, draw):
    tame, seed = not draw.flag(), draw.seed()
    # With so few bits, many values are ties.
    values = pool("float", tame).view(np.uint32)[seed : seed + (1 << 14)]
    a, b = (values & np.uint32(draw.of(0xFFFFF800, 0xFFFFFFFF))).reshape(2, -1)
    step = mmad(draw, "float float", k=draw(1, 30 if tame else 3), hf32=mode)
    engine.check(step, seed=seed, tame=tame, chip=chip, L0A=a, L0B=b)


@pytest.mark.parametrize("dtype", ["e4m3", "e2m1"])
def test_block_scaled_product_from_gm_to_gm(engine, dtype):
    """As the vendor's library does it: a pair of scales travels as one 16-bit element."""
    m, n, k, rng = 32, 48, 128, np.random.default_rng(5)
    gm, steps, factors = np.zeros(1 << 16, np.uint8), [], []
    for at, rows, memory in ((0, m, "L0A"), (1 << 14, n, "L0B")):
        width, beside = int(k * size(dtype)), at + (1 << 13)
        data = samples(rng, dtype, rows * width, True).reshape(rows, width)
        scales = samples(rng, "e8m0", rows * k // 32, True).reshape(rows, -1)
        gm[at : at + data.size], gm[beside : beside + scales.size] = data.ravel(), scales.ravel()
        codes = np.stack([data & 15, data >> 4], -1).reshape(rows, k) if dtype in FP4 else data
        factors.append(VALUES[dtype][codes] * VALUES["e8m0"][scales].repeat(32, 1))
        # fmt: off
        steps += [
            Step("nd2nz", dst=Ref("L1", "uint8", at), src=Ref("GM", "uint8", at), rows=rows,
                 cols=width, src_pitch_elements=width, dst_column_stride_blocks=rows),
            Step("nd2nz", dst=Ref("L1", "half", beside), src=Ref("GM", "half", beside),
                 rows=k // 64, cols=rows, src_pitch_elements=k // 64,
                 dst_column_stride_blocks=k // 64, transpose=True),
            Step("l1_to_l0", dst=Ref(memory, dtype, 1024), src=Ref("L1", dtype, at), rows=rows,
                 cols=k),
            Step("load_scales", dst=Ref(memory, dtype, 1024), src=Ref("L1", "e8m0", beside),
                 row_fractals=rows // 16, k_blocks=k // 64, src_stride_blocks=k // 64,
                 dst_stride_blocks=k // 64),
        ]
        # fmt: on
    c, out = Ref("L0C", "float"), Ref("GM", "float", 1 << 15)
    a, b = Ref("L0A", dtype, 1024), Ref("L0B", dtype, 1024)
    reply = engine.check(
        *steps,
        Step("mmad", dst=c, a=a, b=b, m=m, n=n, k=k, mx=True),
        Step("fixpipe", dst=out, src=c, m=m, n=n, src_stride_rows=m, dst_stride=n),
        chip="a5",
        GM=gm,
        **scale_images(),
    )
    result = np.frombuffer(reply.images["GM"], np.float32, m * n, out.offset).reshape(m, n)
    assert np.array_equal(result, product(factors[0], factors[1].T, np.zeros((), np.float32)))


def multiply(a, b=None, k=64, **fields):
    refs = {"dst": Ref("L0C", "float"), "a": Ref("L0A", a), "b": Ref("L0B", b or a)}
    return Step("mmad", **refs, m=16, n=16, k=k, **fields)


def load(name, dst, src, dtype="half", **fields):
    return Step(name, dst=Ref(dst, dtype), src=Ref(src, dtype), **fields)


TURN = {"row_fractals": 1, "col_blocks": 1, "transpose": True}
BIAS = {"dst": Ref("BT", "float"), "bursts": 1}
# fmt: off
REFUSED = [
    ("a2", multiply("e4m3"), "invalid-argument", "a2 takes only"),
    ("a2", multiply("half", disable_gemv=True), "invalid-argument", "a2 has no disable_gemv"),
    ("a2", multiply("half", mx=True), "invalid-argument", "a2 has no mx"),
    ("a2", load("load2d_v2", "L0A", "L1", **TURN), "no-such-path", "on a2"),
    ("a2", load("load_transposed", "L0B", "L1", in_fractals=True), "invalid-argument", "a2 has no"),
    ("a2", Step("load_bias", **BIAS, src=Ref("L1", "bf16")), "invalid-argument", "a2 takes only"),
    ("a5", multiply("float", k_align=True), "invalid-argument", "a5 has no k_align"),
    ("a5", multiply("half", hf32=1), "invalid-argument", "only float"),
    ("a5", multiply("e4m3", hf32=1, mx=True), "invalid-argument", "float only"),
    ("a5", multiply("e4m3", "hif8"), "invalid-argument", "is hif8"),
    ("a5", multiply("e4m3", "e2m1", mx=True), "invalid-argument", "is e2m1"),
    ("a5", multiply("hif8", mx=True), "invalid-argument", "a5 takes only"),
    ("a5", multiply("e2m1"), "invalid-argument", "needs mx"),
    ("a5", multiply("e4m3", k=96, mx=True), "misaligned", "multiple of 64"),
    ("a5", load("load2d", "L0A", "GM", repeats=1), "no-such-path", "no path"),
    ("a5", load("load_transposed", "L0A", "L1", repeats=1), "no-such-path", "on a5"),
    ("a5", load("load_transposed", "L0B", "L1", "float", in_fractals=True),
     "unsupported", "32-bit"),
    ("a5", load("load_transposed", "L0B", "L1", src_piece_gap_fractals=1),
     "invalid-argument", "needs in_fractals"),
    ("a5", load("load2d_v2", "L1", "GM", **TURN), "no-such-path", "must be in L1"),
    ("a5", load("load2d_v2", "L0A", "L1", "e2m1", **TURN), "misaligned", "multiple of 4"),
    ("a5", load("load2d_v2", "L0A", "L1", "int8", **TURN), "misaligned", "row_fractals"),
    ("a5", load("load2d_v2", "L0A", "L1", "float", **TURN), "misaligned", "col_blocks"),
    ("a5", load("load2d_v2", "L1", "GM", src_stride_fractals=2**31 - 1, start_col_block=2**32 - 1),
     "out-of-bounds", "far past"),
    ("a5", load("load_scales", "L0A", "L1", "e4m3"), "invalid-argument", "only e8m0"),
    ("a5", Step("load_bias", **BIAS, src=Ref("L1", "half"), burst_units=3), "misaligned", "of 2"),
    ("a5", Step("fill", dst=Ref("L0A", "half")), "no-such-path", "cannot fill"),
]
# fmt: on


@pytest.mark.parametrize(("chip", "step", "code", "reason"), REFUSED)
def test_refusals(engine, chip, step, code, reason):
    finding = refusal(engine, step, chip=chip)
    assert finding.startswith(f"{code} error") and reason in finding


def test_scaled_fp8_starts_on_a_pair_of_fractals(engine):
    step = multiply("e4m3", mx=True)
    step["a"] = step.a._replace(offset=512)
    images = {memory: np.zeros(4096, np.uint8) for memory in ("L0A", "L0B", "L0C")}
    (finding,) = engine.run([step], images, options={"chip": "a5"}).findings
    assert finding.startswith("misaligned error") and "multiple of 1024" in finding


def test_scales_stay_beside_their_own_buffer(engine):
    refs = {"dst": Ref("L0B", "e4m3"), "src": Ref("L1", "e8m0")}
    step = Step("load_scales", **refs, row_fractals=1, k_blocks=3)
    images = {memory: np.zeros(1024, np.uint8) for memory in ("L1", "L0B")}
    (finding,) = engine.run([step], images, options={"chip": "a5"}).findings
    assert (
        finding.startswith("out-of-bounds") and "32 bytes past the end of L0B (L0B_MX)" in finding
    )
