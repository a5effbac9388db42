"""Every cast in every rounding mode: on the inputs that decide rounding, and under masks."""

import functools

import numpy as np
import pytest
from isa_formats import REALS, ROUNDS, TYPES, bits, convert, samples, size
from isa_harness import KERNEL_ERROR, cases, images_for
from isa_model import Ref, Step
from isa_vector import cast_values

TARGETS = {
    "half": "float int4 int8 uint8 int16 int32",
    "bf16": "float int32",
    "float": "half bf16 float int16 int32 int64",
    "int4": "half",
    "int8": "half",
    "uint8": "half",
    "int16": "half float",
    "int32": "half float int16 int64",
    "int64": "float int32",
}
PAIRS = [(src, dst) for src, targets in TARGETS.items() for dst in targets.split()]
UB_BYTES = 192 << 10


def modes(src, dst):
    return ROUNDS if (src, dst) == ("float", "half") else ROUNDS[:-1]


def with_neighbours(values):
    return np.concatenate([bits(values) - 1, bits(values), bits(values) + 1]).view(values.dtype)


@functools.cache
def inputs(src, dst):
    rng = np.random.default_rng(3)
    if size(src) <= 1:
        return np.arange(256, dtype=np.uint8).view(TYPES.get(src, np.uint8))
    every = np.arange(1 << 16, dtype=np.uint16)
    if size(src) == 2:
        return every.view(TYPES[src])
    if src == "float" and dst in ("half", "bf16"):
        exact = every.view(TYPES[dst]).astype(np.float64)
        beyond = np.where(np.isinf(exact), 2 * np.roll(exact, 1) - np.roll(exact, 2), exact)
        ties = (beyond[1:] + beyond[:-1]) / 2
        points = np.concatenate([exact, ties, samples(rng, src, 4096)]).astype(np.float32)
    elif src == "float":
        powers = np.outer([1, -1], 2.0 ** np.arange(-2, 66)).ravel()
        halves = np.concatenate(
            [np.arange(-600, 600) / 2, np.add.outer(powers, [-1.5, -0.5, 0.5]).ravel()]
        )
        spread = rng.standard_normal(4096) * 2.0 ** rng.integers(0, 64, 4096)
        points = np.concatenate([powers, halves, spread, samples(rng, src, 4096)]).astype(
            np.float32
        )
    else:  # 12 or 25 significant bits at every height: exact in half or float, or a tie
        heads = rng.integers(-(2**25), 2**25, 8192) >> rng.choice([0, 13, 24], 8192)
        points = heads << rng.integers(0, 8 * size(src) - 12, 8192)
        points = np.concatenate([points.astype(src), samples(rng, src, 1024)])
    return with_neighbours(points)


@pytest.mark.parametrize("dtype", REALS)
def test_the_reference_rounds_to_even_as_numpy_does(dtype):
    values = inputs("float", dtype)
    values = values[~np.isnan(values)]
    assert np.array_equal(bits(convert(values, dtype)), bits(values.astype(TYPES[dtype])))


def unpacked(values, dtype):
    if dtype != "int4":
        return values
    return np.stack([values << 4, values], 1).ravel().view(np.int8) >> 4


@pytest.mark.parametrize(("src", "dst", "mode"), [(*p, mode) for p in PAIRS for mode in modes(*p)])
def test_values(engine, src, dst, mode):
    # int32 to half ignores the mode, so each gets another scale.
    scale = (
        (1.0, 0.1, -3.0, 2.0**-17, 6e-8)[ROUNDS.index(mode)]
        if (src, dst) == ("int32", "half")
        else 0
    )
    values, results = inputs(src, dst), []
    batch = int(UB_BYTES / (size(src) + size(dst))) // 256 * 256
    for start in range(0, len(values), batch):
        part = values[start : start + batch]
        count, out = len(unpacked(part, src)), int(batch * size(src))
        ub = np.zeros(UB_BYTES, np.uint8)
        ub[: part.nbytes] = part.view(np.uint8)
        refs = {"dst": Ref("UB", dst, out), "src": Ref("UB", src)}
        step = Step(
            "cast", **refs, round=ROUNDS.index(mode), scale=scale, extent=count, counted=True
        )
        reply = engine.run([step], {"UB": ub})
        assert not reply.findings
        results.append(reply.images["UB"][out : out + int(count * size(dst))])
    actual = unpacked(np.frombuffer(b"".join(results), TYPES.get(dst, np.uint8)), dst)
    values = unpacked(values, src)
    expected = cast_values(values, dst, mode, scale)
    wrong = np.where(np.isnan(expected), ~np.isnan(actual), bits(actual) != bits(expected))
    assert not wrong.any(), f"{values[wrong]} gave {actual[wrong]}, not {expected[wrong]}"


@pytest.mark.parametrize(("src", "dst"), PAIRS)
@cases(10)
def test_strides_and_masks(engine, src, dst, draw):
    setup, extent = draw.extent(src, dst)
    step = Step(
        "cast",
        src=draw.lanes(src, 1),
        dst=draw.lanes(dst, 0, 1),
        round=draw(0, len(modes(src, dst)) - 1),
        scale=draw.of(0.25, -1e-3) if (src, dst) == ("int32", "half") else 0,
        **extent,
    )
    engine.check(*setup, step, seed=draw.seed())


def test_other_pairs_are_refused(engine):
    dtypes = [*TYPES, "int4"]
    for src, dst in ((a, b) for a in dtypes for b in dtypes if (a, b) not in PAIRS):
        steps = [Step("cast", dst=Ref("UB", dst), src=Ref("UB", src, 4096), extent=1)]
        reply = engine.run(steps, images_for(steps))
        assert reply.status == KERNEL_ERROR
        assert f"no cast from {src} to {dst}" in reply.findings[0]
