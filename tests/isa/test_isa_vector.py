"""The vector unit's instructions, apart from casts, with strides and under every kind of mask."""

import numpy as np
import pytest
from isa_formats import REALS, TYPES, samples, size
from isa_harness import cases
from isa_model import Ref, Step
from isa_vector import MAX, MIN, OPS, PER_BLOCK, PER_PAIR, PER_REPEAT, RELATIONS, SUM, descending

FLOATS = ("half", "float")
MOVABLE = (*REALS, "int16", "uint16", "int32", "uint32")
TYPES_OF = dict.fromkeys(OPS, FLOATS)
TYPES_OF |= dict.fromkeys(["add", "sub", "mul", "max", "min"], (*FLOATS, "int16", "int32"))
TYPES_OF |= dict.fromkeys(["add_relu", "sub_relu"], (*FLOATS, "int16"))
TYPES_OF |= dict.fromkeys(["and", "or", "not"], ("int16", "uint16"))
TYPES_OF |= dict.fromkeys(["shift_left", "shift_right"], MOVABLE[3:])
TYPES_OF |= {"relu": (*FLOATS, "int32"), "move": MOVABLE}
UNARY = OPS[OPS.index("exp") :]
SCALAR_ONLY = ("leaky_relu", "shift_left", "shift_right")
SCALAR_TOO = ("add", "mul", "max", "min", "mul_add_dst", "move")
FORMS = [(op, t, t, False) for op in OPS if op not in SCALAR_ONLY for t in TYPES_OF[op]]
FORMS += [(op, t, t, True) for op in SCALAR_ONLY + SCALAR_TOO for t in TYPES_OF[op]]
FORMS += [("mul_add_dst", "float", "half", scalar) for scalar in (False, True)]


def last_source(draw, dtype, scalar, name="src1"):
    if scalar:
        return {"use_scalar": True, "scalar": draw.scalar(dtype)}
    return {name: draw.lanes(dtype, 2)}


@pytest.mark.parametrize(("op", "dtype", "source", "scalar"), FORMS)
@cases(10)
def test_arithmetic(engine, op, dtype, source, scalar, draw):
    setup, extent = draw.extent(dtype)
    sources = {"src0": draw.lanes(source, 1)}
    sources |= last_source(draw, source, scalar, "src0" if op in UNARY else "src1")
    if op == "move" and scalar:
        del sources["src0"]
    if op.startswith("shift"):
        sources["scalar"] = draw(0, 8 * size(dtype))
    step = Step("vector", dst=draw.lanes(dtype, 0, 1), op=OPS.index(op), **sources, **extent)
    engine.check(*setup, step, seed=draw.seed())


@pytest.mark.parametrize("op", [op for op in UNARY if "half" in TYPES_OF[op]])
def test_every_half_in_place(engine, op):
    x = Ref("UB", "half")
    step = Step("vector", dst=x, src0=x, op=OPS.index(op), extent=1 << 16, counted=True)
    engine.check(step, UB=np.arange(1 << 16, dtype=np.uint16))


@pytest.mark.parametrize("op", ["reciprocal", "rsqrt"])
@pytest.mark.parametrize("low_bits", [0, 0x7FFF])
@pytest.mark.parametrize("quarter", range(4))
def test_both_ends_of_every_interval_of_an_estimate(engine, op, low_bits, quarter):
    x = Ref("UB", "float")
    step = Step("vector", dst=x, src0=x, op=OPS.index(op), extent=1 << 15, counted=True)
    engine.check(step, UB=(np.arange(1 << 15, dtype=np.uint32) + (quarter << 15)) << 15 | low_bits)


@pytest.mark.parametrize("op", ["add", "sub", "mul", "max", "min"])
@pytest.mark.parametrize("dtype", [*FLOATS, "int32"])
@cases(4)
def test_dst_fed_back_as_src1(engine, op, dtype, draw):
    setup, extent = draw.extent(dtype)
    total = Ref("UB", dtype, 0, (1, 0))
    step = Step(
        "vector", dst=total, src0=draw.lanes(dtype, 1), src1=total, op=OPS.index(op), **extent
    )
    engine.check(*setup, step, seed=draw.seed(), tame=True)


# Dense, rows with gaps, blocks in turns, and repeats that lie over each other.
LAYOUTS = [(), (1, 11), (40, 1), (1, 5)]
MASKS = [2**48 - 1, 0xF0F0_0000_FFFF_5555]


@pytest.mark.parametrize("strides", LAYOUTS)
@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize(("op", "dtype"), [("mul_add_dst", "float"), ("sub", "int16")])
def test_more_masked_repeats_than_a_batch(engine, op, dtype, mask, strides):
    dst, src0, src1 = (Ref("UB", dtype, 10240 * i, s) for i, s in enumerate([strides, strides, ()]))
    step = Step("vector", dst=dst, src0=src0, src1=src1, op=OPS.index(op), extent=21)
    engine.check(Step("set_mask", low=mask, high=mask >> 9), step, seed=1, tame=True)


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("family", "lanes_at"), [("gather", 0), ("gather", 24576), ("scatter", 0)])
def test_more_indexed_repeats_than_a_batch(engine, family, lanes_at, dtype, mask):
    """One gather stores over its own offsets."""
    rng = np.random.default_rng(1)
    ub = rng.integers(0, 2**32, 12288, np.uint32)
    ub[6144:] = rng.integers(0, 2000, 6144) * size(dtype)
    lanes, table = Ref("UB", dtype, lanes_at), Ref("UB", dtype, 12288)
    refs = {"dst": lanes, "src": table} if family == "gather" else {"dst": table, "src": lanes}
    step = Step(family, **refs, offsets=Ref("UB", "uint32", 24576), extent=37)
    engine.check(Step("set_mask", low=mask, high=mask >> 9), step, UB=ub)


@pytest.mark.parametrize(
    "setup", [Step("set_mask", low=0xF0F1), Step("set_mask_count", elements=70)]
)
@pytest.mark.parametrize("middle", ["vector", "compare"])
@pytest.mark.parametrize("counted", [False, True])
def test_what_an_instruction_leaves_of_the_mask(engine, setup, middle, counted):
    dst = Ref("UB", "float" if middle == "vector" else "uint8", 4096)
    x, extent = Ref("UB", "float", 8192), {"extent": 128 if counted else 2, "counted": counted}
    engine.check(
        setup,
        Step(middle, src0=x, src1=x, dst=dst, **extent),
        Step("vector", dst=Ref("UB", "float"), src0=x, src1=x, extent=3),
    )


REDUCTIONS = [(op, scope, 0) for op in (SUM, MAX, MIN) for scope in (PER_REPEAT, PER_BLOCK)]
REDUCTIONS += [(SUM, PER_PAIR, 0)]
REDUCTIONS += [(op, PER_REPEAT, order) for op in (MAX, MIN) for order in (1, 2, 3)]


@pytest.mark.parametrize(("op", "scope", "order"), REDUCTIONS)
@pytest.mark.parametrize("dtype", FLOATS)
@cases(14)
def test_reduce(engine, dtype, op, scope, order, draw):
    setup, extent = draw.extent(dtype)
    e = size(dtype)
    alignment = ((e, 2 * e, 2 * e, 4)[order], 8 * e, 32)[scope]
    dst = draw.ref("UB", dtype, 0, alignment)._replace(strides=draw.of((), (1, draw(0, 3))))
    src = draw.lanes(dtype, 1)
    if not src.strides and not extent.get("counted"):
        extent["extent"] *= draw.of(1, 7)
    values = samples(np.random.default_rng(draw.seed()), dtype, 20480 // e, draw(0, 2) < 2)
    if draw.flag():  # many ties
        values = np.round(values / 8) / draw.of(1, 1, 0)
        values[np.isnan(values)] = draw.of(np.inf, -np.inf)
    step = Step("reduce", dst=dst, src=src, op=op, scope=scope, order=order, **extent)
    engine.check(*setup, step, UB=values)


@pytest.mark.parametrize(("op", "value"), [(MAX, -np.inf), (MIN, np.inf)])
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_disabled_lane_never_gives_the_index(engine, dtype, op, value):
    refs = {"dst": Ref("UB", dtype), "src": Ref("UB", dtype, 256)}
    step = Step("reduce", **refs, op=op, order=1, extent=1)
    engine.check(Step("set_mask", low=0b11000), step, UB=np.full(256, value, TYPES[dtype]))


@pytest.mark.parametrize("dtype", MOVABLE)
@cases(8)
def test_brcb(engine, dtype, draw):
    setup, _ = draw.extent(dtype)
    dst, src = draw.lanes(dtype, 0, 1), draw.ref("UB", dtype, 8192)
    engine.check(*setup, Step("brcb", dst=dst, src=src, repeats=draw(1, 9)), seed=draw.seed())


@pytest.mark.parametrize("scalar", [False, True])
@pytest.mark.parametrize(
    ("dtype", "relation"), [(t, r) for t in FLOATS for r in range(len(RELATIONS))] + [("int32", 4)]
)
@cases(6)
def test_compare(engine, dtype, relation, scalar, draw):
    setup, _ = draw.extent(dtype)
    counted = draw.flag()
    sources = {"src0": draw.lanes(dtype, 1), **last_source(draw, dtype, scalar)}
    if scalar:
        sources["scalar"] = draw.of(0, 1, sources["scalar"])
    extent = {"extent": draw(1, 5) * (256 // size(dtype) if counted else 1), "counted": counted}
    step = Step("compare", **sources, dst=draw.ref("UB", "uint8"), relation=relation, **extent)
    engine.check(*setup, step, seed=draw.seed())


@pytest.mark.parametrize("mode", ["same_bits", "scalar", "tensor", "first_of_src1"])
@pytest.mark.parametrize("dtype", FLOATS)
@cases(20)
def test_select(engine, dtype, mode, draw):
    setup, extent = draw.extent(dtype)
    sources = {"src0": draw.lanes(dtype, 1), **last_source(draw, dtype, mode == "scalar")}
    sources["bits"] = draw.ref("UB", draw.of("uint8", "uint16", "uint32", "uint64"), 3 * 8192)
    switches = {"same_bits": mode == "same_bits"}
    if mode == "first_of_src1":  # dst may cover it
        sources["src1"] = draw.ref("UB", dtype, draw.of(2 * 8192, 0))
        switches = {"first_of_src1": True, "same_bits": draw.flag()}
    step = Step("select", dst=draw.lanes(dtype, 0, 1), **sources, **extent, **switches)
    engine.check(*setup, step, seed=draw.seed())


@pytest.mark.parametrize("dtype", MOVABLE)
@cases(12)
def test_gather(engine, dtype, draw):
    setup, extent = draw.extent(dtype)
    rng = np.random.default_rng(draw.seed())
    ub = rng.integers(0, 2**32, 8192, np.uint32)
    ub[6144:] = rng.integers(0, draw.of(2000, 40, 1), 2048) * size(dtype)
    step = Step(
        "gather",
        dst=draw.ref("UB", dtype)._replace(strides=draw.of((), (1, draw(0, 24)))),
        src=draw.ref("UB", dtype, 8192),
        offsets=draw.ref("UB", "uint32", 3 * 8192),
        base_bytes=draw(0, 50) * size(dtype),
        **extent,
    )
    engine.check(*setup, step, UB=ub)


@pytest.mark.parametrize("dtype", MOVABLE)
@cases(12)
def test_scatter(engine, dtype, draw):
    setup, extent = draw.extent(dtype)
    rng = np.random.default_rng(draw.seed())
    ub = rng.integers(0, 2**32, 8192, np.uint32)
    ub[6144:] = rng.integers(0, draw.of(1900, 40, 1), 2048) * size(dtype)
    step = Step(
        "scatter",
        dst=draw.ref("UB", dtype),
        src=draw.ref("UB", dtype, 8192)._replace(strides=draw.of((), (1, draw(0, 24)))),
        offsets=draw.ref("UB", "uint32", 3 * 8192),
        base_bytes=draw(0, 50) * size(dtype),
        **extent,
    )
    engine.check(*setup, step, UB=ub)


@pytest.mark.parametrize("dtype", FLOATS)
@cases(20)
def test_sort32(engine, dtype, draw):
    setup, _ = draw.extent(dtype)
    refs = {"dst": draw.ref("UB", dtype), "src": draw.ref("UB", dtype, 8192)}
    refs["indices"] = draw.ref("UB", draw.of("uint32", "int32"), 2 * 8192)
    engine.check(*setup, Step("sort32", **refs, repeats=draw(1, 9)), seed=draw.seed())


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("dtype", FLOATS)
@cases(25)
def test_merge(engine, dtype, repeated, draw):
    setup, _ = draw.extent(dtype)
    repeats = draw(2, 4) if repeated else 1
    lengths = [draw(1, 40)] * 4 if repeated else [draw(0, 90) for _ in range(draw(2, 4))]
    ub = samples(np.random.default_rng(draw.seed()), dtype, 16384 // size(dtype))
    values, start, runs = ub[:: 8 // size(dtype)], 1024 + draw(0, 3), {}
    for i, length in enumerate(lengths * repeats):
        run = values[start : start + length]
        run[:] = run[descending(run)]
        if i < 4:
            runs |= {f"src{i}": Ref("UB", dtype, 8 * start), f"length{i}": length}
        start += length + (0 if repeated else draw(0, 5))
    engine.check(*setup, Step("merge", dst=draw.ref("UB", dtype), **runs, repeats=repeats), UB=ub)
