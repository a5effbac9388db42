"""Loads into L0, Mmad and Fixpipe, alone and as a whole matrix product."""

import numpy as np
import pytest
from isa_cube import product
from isa_formats import REALS, TYPES, samples, size
from isa_harness import cases, pool
from isa_model import Ref, Step, cdiv

MMAD_TYPES = (*REALS, "int8")


def sum_type(dtype):
    return "int32" if dtype == "int8" else "float"


@pytest.mark.parametrize("path", ["L1 L0A", "L1 L0B", "GM L0A", "GM L0B", "GM L1"])
@cases(20)
def test_load2d(engine, path, draw):
    (src, dst), dtype = path.split(), draw.of(*MMAD_TYPES)
    step = Step(
        "load2d",
        dst=draw.ref(dst, dtype),
        src=draw.ref(src, dtype),
        repeats=draw(1, 9),
        src_stride_fractals=draw(0, 5),
        start_fractal=draw(0, 9),
        dst_gap_fractals=draw(0, 3),
        transpose=src == "L1" and size(dtype) == 2 and not draw.flag(),
    )
    engine.check(step, seed=draw.seed())


@pytest.mark.parametrize("dtype", [*MMAD_TYPES, "uint8", "int32"])
@cases(15)
def test_load_transposed(engine, dtype, draw):
    repeats, gap = draw(1, 5), draw(1, 3)
    gap, piece_gap = draw.of((gap, draw(0, gap - 1)), (0, repeats - 1 + gap % 2))
    step = Step(
        "load_transposed",
        dst=draw.ref(draw.of("L0A", "L0B"), dtype),
        src=draw.ref("L1", dtype),
        repeats=repeats,
        src_stride=draw(0, 4),
        start=draw(0, 5),
        dst_gap_fractals=gap,
        piece_gap_fractals=piece_gap,
    )
    engine.check(step, seed=draw.seed())


@pytest.mark.parametrize("types", ["half float", "float float", "int32 int32"])
@cases(15)
def test_load_bias(engine, types, draw):
    src, dst = types.split()
    shape = {"bursts": draw(1, 2), "burst_units": draw(1, 2)}
    gaps = {"src_gap_blocks": draw(0, 3), "dst_gap_units": draw(0, 3)}
    step = Step("load_bias", dst=draw.ref("BT", dst), src=draw.ref("L1", src), **shape, **gaps)
    engine.check(step, seed=draw.seed())


@pytest.mark.parametrize("start", ["zero", "accumulate", "bias"])
@pytest.mark.parametrize("dtype", MMAD_TYPES)
@cases(20)
def test_mmad(engine, dtype, start, draw):
    tame = not draw.flag()
    step = Step(
        "mmad",
        dst=draw.ref("L0C", sum_type(dtype), alignment=1024),
        a=draw.ref("L0A", dtype),
        b=draw.ref("L0B", dtype),
        bias=draw.ref("BT", sum_type(dtype)) if start == "bias" else None,
        m=draw.of(draw(2, 70), 1, 16 * draw(1, 4)),
        n=draw(1, 70),
        k=draw(1, 70 if tame else 9),
        accumulate=start == "accumulate",
        k_align=dtype == "float" and draw.flag(),
    )
    engine.check(step, seed=draw.seed(), tame=tame)


@pytest.mark.parametrize("dtype", MMAD_TYPES)
@pytest.mark.parametrize("shape", ["deep", "tall", "wide"])
def test_mmad_that_fills_a_memory(engine, dtype, shape):
    c0 = 32 // size(dtype)
    deep = (16, 16, min(4095, 128 * c0))
    m, n, k = {"deep": deep, "tall": (2048, 16, c0), "wide": (16, 2048, c0)}[shape]
    refs = {"dst": Ref("L0C", sum_type(dtype)), "a": Ref("L0A", dtype), "b": Ref("L0B", dtype)}
    a, b = pool(dtype, True)[: 1 << 17].reshape(2, -1)
    c = pool(sum_type(dtype), True)[: 1 << 17]
    engine.check(Step("mmad", **refs, m=m, n=n, k=k), L0A=a, L0B=b, L0C=c)


@pytest.mark.parametrize("dtype", [*REALS, "int32"])
@cases(40)
def test_fixpipe_to_rows(engine, dtype, draw):
    m, n = draw(1, 35), draw(1, 70)
    pitch = n + draw(0, 9)
    step = Step(
        "fixpipe",
        src=draw.ref("L0C", "float" if dtype in REALS else dtype),
        dst=draw.ref("GM", dtype, alignment=size(dtype)),
        m=m,
        n=n,
        src_stride_rows=16 * (cdiv(m, 16) + draw(0, 1)),
        dst_stride=pitch,
        relu=draw.flag(),
        matrices=draw(0, 3),
        src_matrix_stride_rows=16 * draw(1, 20),
        dst_matrix_stride_elements=m * pitch + draw(0, 50),
    )
    engine.check(Step("set_atomic", mode=draw.of(0, 0, 1, 2, 3)), step, seed=draw.seed())


@pytest.mark.parametrize(
    "target", ["GM half", "GM bf16", "GM float", "GM float split", "GM int32", "L1 half", "L1 bf16"]
)
@cases(20)
def test_fixpipe_to_nz(engine, target, draw):
    memory, dtype, *split = target.split()
    m, width = draw(1, 35), 8 if split else 16
    step = Step(
        "fixpipe",
        src=draw.ref("L0C", "float" if dtype in REALS else dtype),
        dst=draw.ref(memory, dtype),
        m=m,
        n=width * draw(1, 5),
        src_stride_rows=16 * (cdiv(m, 16) + draw(0, 1)),
        dst_stride=m * width * size(dtype) // 32 + draw(0, 5),
        nz=True,
        channel_split=bool(split),
        relu=draw.flag(),
    )
    engine.check(Step("set_atomic", mode=draw.of(0, 0, 1, 2, 3)), step, seed=draw.seed())


def load_operand(draw, image, at, matrix, dtype, memory, transpose):
    """Puts the matrix in GM, and gives the steps that take it to L0."""
    stored = np.ascontiguousarray(matrix.T if transpose else matrix)
    image[at : at + stored.nbytes] = stored.view(np.uint8).ravel()
    rows, cols = stored.shape
    tile, spare = Ref("L1", dtype, at), draw(0, 2)
    tile_rows = 16 * (cdiv(rows, 16) + spare)
    shape = {"rows": rows, "cols": cols}
    strides = {"src_pitch_elements": cols, "dst_column_stride_blocks": tile_rows}
    form = {"tile_rows": tile_rows if spare else 0, "transpose": transpose}
    return (
        Step("nd2nz", dst=tile, src=Ref("GM", dtype, at), **shape, **strides),
        Step("l1_to_l0", dst=Ref(memory, dtype), src=tile, **shape, **form),
    )


@pytest.mark.parametrize(
    ("dtype", "transpose_a", "transpose_b"),
    [(dtype, a, b) for dtype in MMAD_TYPES for a in (False, True) for b in (False, True)],
)
@cases(12)
def test_matrix_product_from_gm_to_gm(engine, dtype, transpose_a, transpose_b, draw):
    m, n, k = draw(2, 60), draw(1, 60), draw(1, 60)
    rng = np.random.default_rng(draw.seed())
    a, b = (samples(rng, dtype, rows * k, tame=True).reshape(rows, k) for rows in (m, n))
    gm, out, kind = np.zeros(1 << 16, np.uint8), 3 << 14, sum_type(dtype)
    c, rows = Ref("L0C", kind), 16 * cdiv(m, 16)
    reply = engine.check(
        *load_operand(draw, gm, 0, a, dtype, "L0A", transpose_a),
        *load_operand(draw, gm, 1 << 15, b, dtype, "L0B", transpose_b),
        Step("mmad", dst=c, a=Ref("L0A", dtype), b=Ref("L0B", dtype), m=m, n=n, k=k),
        Step(
            "fixpipe", dst=Ref("GM", kind, out), src=c, m=m, n=n, src_stride_rows=rows, dst_stride=n
        ),
        GM=gm,
    )
    result = np.frombuffer(reply.images["GM"], TYPES[kind], m * n, out).reshape(m, n)
    assert np.array_equal(result, product(a, b.T, np.zeros((), TYPES[kind])))


# The vendor's table of boundary values for Mmad: a row for each first operand, by the second.
EXTREMES = "inf -inf 2 -2 0 nan"
BOUNDARIES = {
    "product": [
        "inf -inf inf -inf nan nan",
        "-inf inf -inf inf nan nan",
        "inf -inf 4 -4 0 nan",
        "-inf inf -4 4 0 nan",
        "nan nan 0 0 0 nan",
        "nan nan nan nan nan nan",
    ],
    "sum": [
        "inf nan inf inf inf nan",
        "nan -inf -inf -inf -inf nan",
        "inf -inf 4 0 2 nan",
        "inf -inf 0 -4 -2 nan",
        "inf -inf 2 -2 0 nan",
        "nan nan nan nan nan nan",
    ],
}


def small_product(engine, chip, dtype, a, b):
    """Of a as [m,k] and b as [n,k], which are one fractal each."""
    images = {"L0C": np.zeros(1 << 16, np.uint8)}
    for memory, matrix in {"L0A": a, "L0B": b}.items():
        fractal = np.zeros((16, 32 // size(dtype)), TYPES[dtype])
        fractal[: len(matrix), : len(matrix[0])] = matrix
        images[memory] = np.resize(fractal.view(np.uint8), 1 << 15)
    refs = {"dst": Ref("L0C", "float"), "a": Ref("L0A", dtype), "b": Ref("L0B", dtype)}
    reply = engine.run([Step("mmad", **refs, m=16, n=16, k=2)], images, options={"chip": chip})
    return np.frombuffer(reply.images["L0C"], np.float32, 256).reshape(16, 16)[: len(a), : len(b)]


@pytest.mark.parametrize("chip", ["a2", "a5"])
@pytest.mark.parametrize("dtype", ["half", "bf16", "float"])
@pytest.mark.parametrize("stage", BOUNDARIES)
def test_mmad_of_boundary_values(engine, chip, dtype, stage):
    values = [float(word) for word in EXTREMES.split()]
    a = [[x, 0] if stage == "product" else [x, 1] for x in values]
    b = [[x, 0] if stage == "product" else [1, x] for x in values]
    wanted = [[float(word) for word in row.split()] for row in BOUNDARIES[stage]]
    np.testing.assert_array_equal(small_product(engine, chip, dtype, a, b), wanted)


@pytest.mark.parametrize("chip", ["a2", "a5"])
@pytest.mark.parametrize("dtype", ["bf16", "float"])
def test_a_product_of_mmad_overflows_to_infinity(engine, chip, dtype):
    results = small_product(engine, chip, dtype, [[2.0**100]], [[2.0**100], [-(2.0**100)]])
    assert results.tolist() == [[np.inf, -np.inf]]
