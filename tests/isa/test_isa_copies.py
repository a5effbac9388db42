"""Copies, fills, atomic stores, and the scalar unit's loads and stores."""

import numpy as np
import pytest
from isa_formats import REALS, TYPES, bits, samples, size
from isa_harness import cases
from isa_model import Ref, Step, cdiv

UP_TO_32_BITS = [dtype for dtype in TYPES if size(dtype) <= 4]
ATOMIC_TYPES = (*REALS, "int8", "int16", "int32")


def copy(draw, src, dst, dtype):
    to, source = (
        draw.ref(memory, dtype, base, size(dtype) if memory == "GM" else 32)
        for memory, base in ((dst, 8192), (src, 0))
    )
    gaps = {"src_gap_blocks": draw(0, 5), "dst_gap_blocks": draw(0, 5)}
    return Step("copy", dst=to, src=source, bursts=draw(1, 6), burst_blocks=draw(1, 20), **gaps)


def copy_pad(draw, src, dst, dtype, gm_grain=1, **padding):
    to, source = (
        draw.ref(memory, dtype, 0, gm_grain if memory == "GM" else 32) for memory in (dst, src)
    )
    shape = {"bursts": draw(1, 5), "burst_bytes": draw(1, 140) * size(dtype)}
    gaps = {"gm_gap_bytes": draw(0, 40) * gm_grain, "ub_gap_blocks": draw(0, 3)}
    return Step("copy_pad", dst=to, src=source, **shape, **gaps, **padding)


@pytest.mark.parametrize("path", ["GM UB", "UB GM", "UB UB", "GM L1", "L1 GM"])
@cases(20)
def test_copy(engine, path, draw):
    engine.check(copy(draw, *path.split(), draw.of(*TYPES)), seed=draw.seed())


@pytest.mark.parametrize("path", ["GM UB", "UB GM"])
@cases(50)
def test_copy_pad_without_padding(engine, path, draw):
    engine.check(copy_pad(draw, *path.split(), draw.of(*TYPES)), seed=draw.seed())


@pytest.mark.parametrize("source", ["value", "register", "nothing"])
@cases(50)
def test_copy_pad_with_padding(engine, source, draw):
    dtype = draw.of(*TYPES)
    value = {"pad": True, "pad_value": draw.scalar(dtype) if size(dtype) < 8 else 0}
    sides = {side: draw(0, 32 // size(dtype)) for side in ("left_elements", "right_elements")}
    before = [copy_pad(draw, "GM", "UB", dtype, **value)] if source == "register" else []
    step = copy_pad(draw, "GM", "UB", dtype, **sides, **(value if source == "value" else {}))
    engine.check(*before, step, seed=draw.seed())


@cases(100)
def test_nd2nz(engine, draw):
    dtype, rows, cols = draw.of(*UP_TO_32_BITS), draw(1, 35), draw(1, 50)
    row_stride, c0 = draw(0, 2), 32 // size(dtype)
    column_stride = rows * (row_stride or 1) + draw(0, 9)
    step = Step(
        "nd2nz",
        dst=draw.ref("L1", dtype),
        src=draw.ref("GM", dtype, alignment=1),
        rows=rows,
        cols=cols,
        src_pitch_elements=draw(1, 70),
        dst_column_stride_blocks=column_stride,
        dst_row_stride_blocks=row_stride,
        matrices=draw(0, 3),
        src_matrix_stride_elements=draw(0, 3000),
        dst_matrix_stride_elements=(cdiv(cols, c0) * column_stride + draw(0, 3)) * c0,
    )
    engine.check(step, seed=draw.seed())


@pytest.mark.parametrize("memory", ["L1", "L0A", "L0B"])
@cases(25)
def test_fill(engine, memory, draw):
    dtype = draw.of(*REALS, "int16", "uint16", "int32", "uint32")
    shape = {"repeats": draw(1, 5), "units": draw(1, 5), "gap_units": draw(0, 3)}
    engine.check(Step("fill", dst=draw.ref(memory, dtype), value=draw.scalar(dtype), **shape))


@pytest.mark.parametrize("mode", [1, 2, 3], ids=["add", "max", "min"])
@pytest.mark.parametrize("dtype", ATOMIC_TYPES)
@cases(10)
def test_atomic_stores(engine, dtype, mode, draw):
    memory = draw.of("UB", "L1")
    stores = [copy(draw, memory, "GM", dtype) for _ in range(2)]
    if memory == "UB":
        stores.append(copy_pad(draw, "UB", "GM", dtype, size(dtype)))
    plain = Step(
        "copy", dst=Ref("GM", dtype, 8256), src=Ref(memory, dtype), bursts=1, burst_blocks=1
    )
    engine.check(
        Step("set_atomic", mode=mode),
        copy(draw, "GM", memory, dtype),
        *stores,
        Step("set_atomic", mode=0),
        plain,
        seed=draw.seed(),
    )


@pytest.mark.parametrize("memory", ["GM", "UB"])
@pytest.mark.parametrize("dtype", TYPES)
def test_scalar_loads_and_stores(engine, dtype, memory):
    rng = np.random.default_rng(2)
    held = samples(rng, dtype, 256)
    kind = "float" if dtype in REALS else "int"
    stored = bits(samples(rng, "float", 30)) if dtype in REALS else samples(rng, "int64", 30)
    places = [Ref(memory, dtype, i * size(dtype)) for i in range(90)]
    reply = engine.check(
        *(Step(f"read_{kind}", src=at) for at in places[:30]),
        Step("set_atomic", mode=1),  # which scalar stores ignore
        *(
            Step(f"write_{kind}", dst=at, value=x)
            for at, x in zip(places[::3], stored, strict=True)
        ),
        **{memory: held},
    )
    loaded = np.array(list(map(int, reply.loaded)))
    if dtype in REALS:
        loaded, expected = loaded.astype(np.uint32).view(np.float32), held[:30].astype(np.float32)
        assert np.where(np.isnan(expected), np.isnan(loaded), bits(loaded) == bits(expected)).all()
    else:
        assert np.array_equal(loaded, held[:30].astype(np.int64))


@cases(10)
def test_call(engine, draw):
    dst, src = draw.ref("UB", "uint8"), draw.ref("UB", "uint8", 8192)
    engine.check(Step("call_invert", dst=dst, src=src, elements=draw(0, 999)))
