"""Casts between registers: every pair, slot, rounding and overflow mode."""

import numpy as np
import pytest
from isa_codes import VALUES, ladder
from isa_formats import TYPES, samples, size
from registers_harness import *
from registers_model import *


def overflows(to):
    """Only an integer can wrap, and float has no saturating form."""
    return ("default", "saturate", "wrap")[: 3 if "int" in to else 1 if to == "float" else 2]


def around(values):
    """With both signs, and the two neighbours on either side of each."""
    steps = np.arange(-2, 3).astype(f"i{values.itemsize}")
    near = np.concatenate([values, -values]).view(steps.dtype)[:, None] + steps
    return near.ravel().view(values.dtype)


def boundaries(rng, source, to):
    """Where a wide source changes the result: the target's values, and the ties between them."""
    if source != "float":
        powers = 2 ** np.arange(8 * width(source), dtype=np.uint64)
        ties = [powers, powers + (powers >> 24), powers + 3 * (powers >> 24)]
        return around(np.concatenate(ties).astype(source))
    if to in VALUES:
        steps = ladder(to)
    elif to in ("half", "bf16"):
        last = int(np.array(np.inf, TYPES[to]).view(np.uint16)) - 2
        codes = np.concatenate([np.arange(4), rng.integers(0, last, 200), [last]])
        steps = weave(codes, codes + 1).astype(np.uint16).view(TYPES[to]).astype(np.float64)
        steps = np.append(steps, 2 * steps[-1] - steps[-2])
    else:
        steps = (2.0 ** np.arange(66)[:, None] + np.arange(-2, 2)).ravel()
    quarters = steps[:-1, None] + np.diff(steps)[:, None] * np.arange(5) / 4
    return around(np.unique(quarters.astype(np.float32)))


def sources(rng, source, to):
    """Every code of a narrow type, at every slot. For a wide one, boundaries and samples."""
    if size(source) <= 1:
        return Reg(np.repeat(np.arange(256, dtype=np.uint8), 4))
    if size(source) == 2:
        return Reg(np.arange(65536, dtype=np.uint16))
    values = [edges(source), boundaries(rng, source, to), samples(rng, source, 2048)]
    values = np.repeat(np.concatenate(values), 2 if size(to) == 8 else 1)
    return Reg(np.resize(values, -(-values.size // 64) * 64))


def check(unit, source, to, dst, src, slot, mode, overflow, mask):
    step = ("reg_cast", to, dst, source, src, slot, f"round_{mode}", f"overflow_{overflow}", mask)
    got = elements(unit.clean([step], [dst])[dst], to)
    want = cast(src.data, enabled_by(mask, len(got)), source, to, slot, mode, overflow)
    x, y = values_of(got, to), values_of(want, to)
    origin = elements(src.data, source)
    ratio = slots(source, to)
    origin = origin.repeat(ratio, 1) if size(to) < size(source) else origin[:, slot::ratio]
    all_of((got == want) | (x != x) & (y != y), step, got, want, origin)


@pytest.mark.parametrize(("source", "to"), CAST_PAIRS)
def test_values(unit, rng, source, to):
    src = sources(rng, source, to)
    for mode in roundings(source, to):
        for overflow in overflows(to):
            for slot in range(2 if size(source) == 2 and size(to) == 4 else 1):
                check(unit, source, to, src, src, slot, mode, overflow, None)


@pytest.mark.parametrize(("source", "to"), CAST_PAIRS)
def test_slots_and_masks(unit, rng, source, to):
    src = operands(rng, source, 1)[0] if source in TYPES else noise(rng)
    mode = roundings(source, to)[0]
    for slot in range(slots(source, to)):
        for dst, mask in ((noise(rng), None), (noise(rng), masks(rng)), (src, masks(rng))):
            check(unit, source, to, dst, src, slot, mode, "default", mask)


@pytest.mark.parametrize(("to", "kind"), [("e4m3", "float8_e4m3fn"), ("e5m2", "float8_e5m2")])
def test_reference_agrees_with_ml_dtypes(rng, to, kind):
    values = lanes(sources(rng, "float", to).data, "float")
    got = values_of(cast_codes(words(values, 4), "float", to, "even", "default"), to)
    want = values.astype(getattr(ml_dtypes, kind)).astype(np.float32)
    all_of(equal(got, want), to, got, want, values)
