"""Where a5's instructions on UB differ: every conversion of 8 and 4 bits, overflow, and masks."""

import functools

import ml_dtypes
import numpy as np
import pytest
from isa_codes import FP4, VALUES, ladder, narrow
from isa_formats import MODES, NIBBLES, REALS, STORAGE, TYPES, bits, convert, samples, size, whole
from isa_harness import cases, refusal
from isa_model import Ref, Step

DEFAULT, SATURATE, WRAP = range(3)
DIRECTED = MODES[:5]
WIDENED = ["e4m3 float", "e5m2 float", "hif8 float", "hif8 half", "e8m0 bf16"]
WIDENED += [f"{x} bf16" for x in FP4]
NARROWED = [("float", x, "even") for x in ("e4m3", "e5m2")] + [("bf16", "e8m0", "even")]
NARROWED += [(src, "hif8", mode) for src in ("float", "half") for mode in ("away", "hybrid")]
NARROWED += [("bf16", dst, mode) for dst in FP4 for mode in DIRECTED]
FROM_INTEGERS = {
    "int4": "half bf16 int16",
    "int8": "half int16 int32",
    "uint8": "half uint16 uint32",
    "int16": "int4 uint8 int32 uint32",
    "uint16": "uint8 uint32",
    "int32": "uint8 int16 uint16",
    "uint32": "uint8 int16 uint16",
    "int64": "int32",
}
INTEGER_PAIRS = [(src, dst) for src, targets in FROM_INTEGERS.items() for dst in targets.split()]
UB_BYTES = 256 << 10


def cast(engine, values, src, dst, mode="even", overflow=DEFAULT, **fields):
    """4-bit elements go in and come out one to a byte."""
    batch, results = int(UB_BYTES / (size(src) + size(dst))) // 256 * 256, []
    for start in range(0, len(values), batch):
        part = values[start : start + batch]
        raw = part.view(np.uint8)
        raw = raw[::2] & 15 | raw[1::2] << 4 if src in NIBBLES else raw
        out, ub = int(batch * size(src)), np.zeros(UB_BYTES, np.uint8)
        ub[: raw.size] = raw
        refs = {"dst": Ref("UB", dst, out), "src": Ref("UB", src)}
        modes = {"round": MODES.index(mode), "overflow": overflow}
        step = Step("cast", **refs, **modes, extent=len(part), counted=True, **fields)
        reply = engine.run([step], {"UB": ub}, options={"chip": "a5"})
        assert not reply.findings
        results.append(reply.images["UB"][out : out + int(len(part) * size(dst))])
    raw = np.frombuffer(b"".join(results), STORAGE.get(dst, np.int8))
    return np.stack([raw << 4, raw], 1).ravel() >> 4 if dst in NIBBLES else raw


def assert_same(sources, actual, expected):
    wrong = np.where(np.isnan(expected), ~np.isnan(actual), bits(actual) != bits(expected))
    assert not wrong.any(), f"{sources[wrong]} gave {actual[wrong]}, not {expected[wrong]}"


@functools.cache
def inputs(src, dst=None):
    """Every value of 16 bits or fewer. Of floats, those that decide a rounding."""
    if src == "int4":
        return np.arange(-8, 8, dtype=np.int8)
    if size(src) <= 2:
        return np.arange(256 ** size(src), dtype=f"u{size(src)}").view(TYPES[src])
    rng = np.random.default_rng(4)
    points = samples(rng, src, 4096)
    if dst not in VALUES:
        return np.concatenate([points, (rng.standard_normal(4096) * 4e4).astype(TYPES[src])])
    steps = ladder(dst)
    edges = np.concatenate([steps, (steps[1:] + steps[:-1]) / 2, [steps[1] / 4, 2 * steps[-1]]])
    # A hybrid tie has the same 14 bits at the end as just after the last bit that is kept.
    inside = bits((steps[:-1] + np.diff(steps) * rng.random((8, 1))).astype(np.float32)).ravel()
    ties = [inside]
    for shift in (6, 7, 8, 9, 10):
        for _ in range(3):
            inside = inside >> 14 << 14 | (inside & 0x7FFFFF | 1 << 23) >> shift & 0x3FFF
        ties.append(inside)
    raw = np.concatenate([bits(edges.astype(np.float32)), *ties])
    raw = np.concatenate([raw - 1, raw, raw + 1])
    return np.concatenate([raw.view(np.float32), -raw.view(np.float32), points])


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [("e4m3", "float8_e4m3fn"), ("e5m2", "float8_e5m2"), ("e2m1", "float4_e2m1fn")],
)
def test_the_reference_rounds_to_even_as_ml_dtypes_does(dtype, kind):
    values = inputs("float", dtype)
    values = values[~np.isnan(values)]
    expected = values.astype(getattr(ml_dtypes, kind)).astype(np.float32)
    assert_same(values, narrow(values, dtype), expected)


def test_the_reference_has_the_published_range_of_hif8():
    assert list(ladder("hif8")[[1, 7, 8, -2]]) == [2.0**-22, 2.0**-16, 2.0**-15, 2.0**15]
    assert len(ladder("hif8")) == 128


@pytest.mark.parametrize("pair", WIDENED)
def test_every_code_widens(engine, pair):
    src, dst = pair.split()
    codes = np.arange(len(VALUES[src]), dtype=np.uint8)
    assert_same(codes, cast(engine, codes, src, dst).astype(np.float32), VALUES[src])


@pytest.mark.parametrize("overflow", [DEFAULT, SATURATE])
@pytest.mark.parametrize(("src", "dst", "mode"), NARROWED)
def test_narrowing(engine, src, dst, mode, overflow):
    values = inputs(src, dst)
    actual = VALUES[dst][cast(engine, values, src, dst, mode, overflow)]
    assert_same(values, actual, narrow(values, dst, mode, overflow == SATURATE))


def to_integers(values, dst, mode, wraps):
    saturated = convert(values, dst, mode)
    if not wraps:
        return saturated
    x = values.astype(np.longdouble if values.dtype == np.int64 else np.float64)
    width = int(8 * size(dst))
    low = np.fmod(whole(np.where(np.isfinite(x), x, 0), mode), 2.0**width).astype(np.int64)
    low = low << 64 - width >> 64 - width
    return np.where(np.isfinite(x), low.astype(saturated.dtype), saturated)


@pytest.mark.parametrize(("src", "dst"), INTEGER_PAIRS)
def test_casts_from_integers(engine, src, dst):
    values = inputs(src)
    assert_same(values, cast(engine, values, src, dst), convert(values, dst))
    if dst not in REALS:  # a cast that widens always saturates
        expected = to_integers(values, dst, "even", size(dst) < size(src))
        assert_same(values, cast(engine, values, src, dst, overflow=WRAP), expected)


@pytest.mark.parametrize("mode", DIRECTED)
@pytest.mark.parametrize("pair", ["half int4", "half int8", "half uint8", "float int16"])
def test_reals_saturate_or_wrap(engine, pair, mode):
    src, dst = pair.split()
    for overflow in (SATURATE, WRAP):
        expected = to_integers(inputs(src), dst, mode, overflow == WRAP)
        assert_same(inputs(src), cast(engine, inputs(src), src, dst, mode, overflow), expected)


def saturated(values):
    top = ml_dtypes.finfo(values.dtype).max.astype(np.float32)
    return np.nan_to_num(values.astype(np.float32), posinf=top, neginf=-top).astype(values.dtype)


@pytest.mark.parametrize("mode", DIRECTED)
@pytest.mark.parametrize("pair", ["half bf16", "bf16 half", "float half", "float bf16"])
def test_casts_between_reals(engine, pair, mode):
    src, dst = pair.split()
    values, expected = inputs(src), convert(inputs(src), dst, mode)
    assert_same(values, cast(engine, values, src, dst, mode), expected)
    # The manual's table of boundary values keeps infinities and NaNs from half to bf16.
    expected = expected if pair == "half bf16" else saturated(expected)
    assert_same(values, cast(engine, values, src, dst, mode, SATURATE), expected)


def test_a_scaled_cast_saturates(engine):
    values = inputs("int32")
    actual = cast(engine, values, "int32", "half", overflow=SATURATE, scale=1.5)
    assert_same(values, actual, saturated(convert(values * 1.5, "half")))


@pytest.mark.parametrize(
    "case", ["float e4m3 even", "half hif8 hybrid", "bf16 e2m1 ceil", "e1m2 bf16 even"]
)
@cases(10)
def test_casts_under_strides_and_masks(engine, case, draw):
    src, dst, mode = case.split()
    setup, extent = draw.extent(src, dst)
    refs = {"src": draw.lanes(src, 1), "dst": draw.ref("UB", dst)}
    step = Step("cast", **refs, round=MODES.index(mode), **extent)
    engine.check(*setup, step, seed=draw.seed(), chip="a5")


@pytest.mark.parametrize(("op", "scope"), [(0, 1), (1, 1), (2, 1), (0, 2)])
@cases(15)
def test_masked_groups_of_a_reduction_are_written(engine, op, scope, draw):
    dtype = draw.of("half", "float")
    setup, extent = draw.extent(dtype)
    refs = {"dst": draw.ref("UB", dtype), "src": draw.lanes(dtype, 1)}
    step = Step("reduce", **refs, op=op, scope=scope, **extent)
    engine.check(*setup, step, seed=draw.seed(), chip="a5")


@cases(30)
def test_compare_follows_the_mask(engine, draw):
    dtype = draw.of("half", "float", "int16", "int32")
    mask = Step("set_mask", high=draw(0, 2**64 - 1), low=draw(0, 2**64 - 1))
    refs = {"dst": Ref("UB", "uint8"), "src0": draw.lanes(dtype, 1), "src1": draw.lanes(dtype, 2)}
    step = Step("compare", **refs, relation=draw(0, 5), extent=draw(1, 4))
    engine.check(mask, step, seed=draw.seed(), chip="a5")


def convert_step(src, dst, mode="even", **fields):
    refs = {"dst": Ref("UB", dst), "src": Ref("UB", src, 4096)}
    return Step("cast", **refs, round=MODES.index(mode), **{"extent": 1} | fields)


BF16 = Ref("UB", "bf16")
REFUSED = [
    ("a2", convert_step("float", "e4m3"), "invalid-argument", "a2 has no cast"),
    ("a5", convert_step("half", "e4m3"), "invalid-argument", "a5 has no cast"),
    ("a5", convert_step("float", "e5m2", "trunc"), "invalid-argument", "rounds only to even"),
    ("a5", convert_step("float", "hif8"), "invalid-argument", "away from zero"),
    ("a5", convert_step("float", "half", "hybrid"), "invalid-argument", "only hif8"),
    ("a5", convert_step("bf16", "e2m1", "odd"), "invalid-argument", "odd"),
    ("a5", convert_step("float", "half", overflow=WRAP), "invalid-argument", "can wrap"),
    ("a5", convert_step("half", "float", overflow=SATURATE), "invalid-argument", "saturate"),
    ("a5", convert_step("bf16", "e2m1", extent=3, counted=True), "misaligned", "two e2m1"),
    ("a5", convert_step("e1m2", "bf16", extent=3, counted=True), "misaligned", "two e1m2"),
    ("a2", Step("reduce", dst=BF16, src=BF16), "invalid-argument", "a2 takes only"),
    ("a5", Step("select", dst=BF16, bits=BF16, src0=BF16, src1=BF16), "unsupported", "bf16"),
]


@pytest.mark.parametrize(("chip", "step", "code", "reason"), REFUSED)
def test_refusals(engine, chip, step, code, reason):
    finding = refusal(engine, step, chip=chip)
    assert finding.startswith(f"{code} error") and reason in finding
