"""The calls that move lanes, and those that make and combine masks."""

import numpy as np
import pytest
from registers_harness import *
from registers_model import *

PARTS = ("part_low", "part_high")
SHORT = [dtype for dtype in NUMBERS if width(dtype) < 8]


def into_half(values, part):
    return np.hstack([values, np.zeros_like(values)][:: 1 if part == "part_low" else -1])


def half_of(values, part):
    return np.split(values, 2, 1)[PARTS.index(part)]


def interleaved(a, b, each, inverse):
    a, b = (x.reshape(len(x), -1, each) for x in (a, b))
    if inverse:
        halves = [np.hstack([a, b])[:, odd::2] for odd in (0, 1)]
    else:
        halves = np.split(np.stack([a, b], 2), 2, 1)
    return [half.reshape(-1, 256) for half in halves]


@pytest.mark.parametrize("dtype", NUMBERS)
def test_select(unit, rng, dtype):
    a, b, each = noise(rng), noise(rng), width(dtype)
    for dst in (noise(rng), a, b):
        for mask in (None, masks(rng)):
            want = np.where(enabled_by(mask)[:, ::each].repeat(each, 1), a.data, b.data)
            same(unit.clean([("reg_select", dtype, dst, a, b, mask)], [dst])[dst], want)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", [*NUMBERS, "e4m3", "e5m2", "hif8", "e8m0"])
def test_broadcast(unit, rng, dtype, part):
    src, each = noise(rng), width(dtype)
    lane = words(src.data, each)[:, [-PARTS.index(part)]]
    for dst in (noise(rng), src):
        for mask in (None, masks(rng)):
            got = unit.clean([("reg_broadcast", dtype, dst, src, part, mask)], [dst])[dst]
            same(words(got, each), lane * enabled_by(mask)[:, ::each])


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize(
    ("kind", "dtype"), [("reg", t) for t in NUMBERS] + [("mask", t) for t in SHORT]
)
def test_interleave(unit, rng, kind, dtype, inverse):
    a, b, c, d = ((noise if kind == "reg" else masks)(rng) for _ in range(4))
    for registers in ((c, d, a, b), (a, b, a, b), (b, a, a, b), (c, a, a, a), (b, d, a, b)):
        result = unit.clean([(f"{kind}_interleave", inverse, dtype, *registers)], registers[:2])
        wanted = interleaved(registers[2].data, registers[3].data, width(dtype), inverse)
        for dst, want in zip(registers[:2], wanted, strict=True):
            same(result[dst], want)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", WIDE_INTEGERS)
def test_pack(unit, rng, dtype, part):
    src = noise(rng)
    want = into_half(lanes(src.data, dtype).astype(f"u{width(dtype) // 2}"), part)
    for dst in (noise(rng), src):
        same(unit.clean([("reg_pack", False, dtype, dst, src, part)], [dst])[dst], raw(want))


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("dtype", [dtype for dtype in INTEGERS if width(dtype) < 8])
def test_unpack(unit, rng, dtype, part):
    src = noise(rng)
    want = half_of(lanes(src.data, dtype), part).astype(f"{dtype[0]}{width(dtype) * 2}")
    for dst in (noise(rng), src):
        same(unit.clean([("reg_pack", True, dtype, dst, src, part)], [dst])[dst], raw(want))


@pytest.mark.parametrize("dtype", SHORT)
def test_permute(unit, rng, dtype):
    src, index, each = noise(rng), noise(rng), width(dtype)
    chosen = words(index.data, each).astype(np.int64) % (256 // each)
    want = np.take_along_axis(words(src.data, each), chosen, 1)
    for dst in (noise(rng), src, index):
        same(unit.clean([("reg_permute", dtype, dst, src, index)], [dst])[dst], raw(want))


@pytest.mark.parametrize("dtype", [dtype for dtype in SHORT if dtype != "bf16"])
def test_squeeze(unit, rng, dtype):
    src, each = noise(rng), width(dtype)
    for dst in (noise(rng), src):
        for mask in (None, masks(rng)):
            enabled = enabled_by(mask)[:, ::each]
            order = np.argsort(~enabled, 1, kind="stable")
            result = unit.clean([("reg_squeeze", dtype, dst, src, mask)], [dst])
            same(result[dst], raw(np.take_along_axis(words(src.data, each) * enabled, order, 1)))
            same(result.returned, enabled.sum(1))


@pytest.mark.parametrize("dtype", ["uint8", "e4m3", "half", "bf16", "float", "int32", "int64"])
def test_mask_first(unit, rng, dtype):
    each = width(dtype)
    for count in [*range(0, 256 // each + 3, 1 if each > 2 else 7), 256 // each, 2**32 - 1]:
        dst = Mask(rng.random(256) < 0.5)
        result = unit.clean([("mask_first", dtype, dst, count)], [dst])
        same(result[dst], spread(np.arange(256 // each) < count, each), count)
        assert list(result.returned) == [max(0, count - 256 // each)]


@pytest.mark.parametrize("step", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["int8", "half", "float", "uint64"])
def test_mask_every(unit, rng, dtype, step):
    dst = masks(rng)
    want = np.arange(256) % (step * width(dtype)) == 0
    same(unit.clean([("mask_every", dtype, dst, step)], [dst])[dst], want)


@pytest.mark.parametrize("op", ["and", "or", "xor", "not", "move", "select"])
def test_mask_logic(unit, rng, op):
    a, b, limit = masks(rng), masks(rng), masks(rng)
    x, y = a.data, b.data
    for mask in (None, limit):
        for dst in (masks(rng), a, b, limit):
            on = enabled_by(mask)
            if op == "select":
                step, want = ("mask_select", dst, a, b, mask), np.where(on, x, y)
            else:
                step = ("mask_logic", op, dst, a, None if op in UNARY else b, mask)
                want = {"and": x & y, "or": x | y, "xor": x ^ y, "not": ~x, "move": x}[op] & on
            same(unit.clean([step], [dst])[dst], want)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("inverse", [False, True])
def test_mask_pack(unit, rng, inverse, part):
    src = masks(rng)
    want = spread(half_of(src.data, part), 2) if inverse else into_half(src.data[:, ::2], part)
    for dst in (masks(rng), src):
        same(unit.clean([("mask_pack", inverse, dst, src, part)], [dst])[dst], want)
