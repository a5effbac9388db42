"""Arithmetic, comparisons and reductions on registers."""

import numpy as np
import pytest
import registers_model as model
from isa_formats import REALS, TYPES, bits, convert, samples
from registers_harness import *
from registers_model import *


def pairs(table):
    return [(op, dtype) for op, dtypes in table.items() for dtype in dtypes]


def scalars(rng, dtype):
    """Each as a double and as the type holds it. A real one may have to be rounded."""
    if dtype in REALS:
        doubles = [*edges(dtype).astype(np.float64), 0.1, -1 / 3]
        return [(float(x), convert([x], dtype)) for x in doubles]
    values = [*edges(dtype), *samples(rng, dtype, 2)]
    return [(float(x), np.array([x])) for x in values if int(float(x)) == int(x)]


def check(unit, op, dtype, dst, a, b, mask, options=0):
    """`b` is a register, a scalar or None."""
    x, old = (lanes(r.data, dtype) for r in (a or dst, dst))
    if isinstance(b, tuple):
        step, y = ("reg_scalar", op, dtype, dst, a, b[0], mask, options), np.full_like(x, b[1][0])
        x = x if a else y
    else:
        step, y = ("reg_compute", op, dtype, dst, a, b, mask, options), lanes((b or a).data, dtype)
    got = lanes(unit.clean([step], [dst])[dst], dtype)
    enabled = enabled_by(mask, len(x))[:, :: width(dtype)]
    wanted = compute(op, dtype, x, y, old, options & KEEP_SUBNORMALS)
    exact = op in ("move", "not", "neg")
    right = np.any([bits(got) == bits(w) if exact else equal(got, w) for w in wanted], 0)
    all_of(right | ~enabled | ~is_defined(op, dtype, x, y), step, got, wanted[0], x, y, old)
    rest = bits(old) if options & MERGE_LANES else np.zeros_like(bits(old))
    all_of((bits(got) == rest) | enabled, f"disabled lanes of {step}", got, rest)


def options_of(op, dtype):
    keeps = op in FLUSHING and dtype in REALS
    return [0, *[MERGE_LANES] * (op in MERGING), *[KEEP_SUBNORMALS] * keeps]


@pytest.mark.parametrize(("op", "dtype"), pairs(UNARY) + pairs(BINARY))
def test_operation(unit, rng, op, dtype):
    a, b, dst = operands(rng, dtype, 3)
    b = b if op in BINARY else None
    for options in options_of(op, dtype):
        check(unit, op, dtype, dst, a, b, None, options)
        for target in filter(None, (dst, a, b)):
            check(unit, op, dtype, target, a, b, masks(rng), options)
        check(unit, op, dtype, a, a, b and a, None, options)


@pytest.mark.parametrize(("op", "dtype"), pairs(BINARY))
def test_operation_with_scalar(unit, rng, op, dtype):
    a, dst = operands(rng, dtype, 2, trials=2)
    for i, scalar in enumerate(scalars(rng, dtype)):
        if op.startswith("shift") and not 0 <= scalar[0] < 100:
            continue
        mask = masks(rng, 2) if i % 3 == 2 else None
        options = rng.choice(options_of(op, dtype))
        check(unit, op, dtype, (dst, a)[i % 2], a, scalar, mask, options)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_dup(unit, rng, dtype):
    for i, scalar in enumerate(scalars(rng, dtype)):
        if scalar[0] == scalar[0]:
            check(
                unit, "move", dtype, noise(rng), None, scalar, masks(rng) if i % 3 else None, i % 2
            )


@pytest.mark.parametrize("dtype", [*NUMBERS, "e4m3", "e5m2", "hif8", "e8m0"])
def test_dup_bits(unit, rng, dtype):
    dst, value = noise(rng, 1), rng.integers(0, 256, 8, np.uint8)
    value[width(dtype) :] = 0
    result = unit.clean([("reg_dup_bits", dtype, dst, int(value.view(np.int64)[0]))], [dst])
    same(result[dst], np.resize(value[: width(dtype)], 256))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("op", ["shift_left", "shift_right"])
def test_every_shift(unit, rng, op, dtype):
    a, dst = operands(rng, dtype, 2)
    counts = Reg(rng.integers(0, 8 * width(dtype) + 3, a.data.size // width(dtype)).astype(dtype))
    check(unit, op, dtype, dst, a, counts, None)


@pytest.mark.parametrize("options", [0, KEEP_SUBNORMALS])
@pytest.mark.parametrize("dtype", IEEE)
@pytest.mark.parametrize("op", ["exp", "ln", "log2", "log10", "sqrt"])
def test_function_over_its_range(unit, rng, op, dtype, options):
    values = np.arange(65536, dtype=np.uint16)
    if dtype == "float":
        near = [np.float32(x).view(np.int32) + np.arange(-512, 512) for x in (1, 88.7228, -87.3365)]
        sweep = rng.uniform(-105, 90, 16384).astype(np.float32).view(np.int32)
        values = np.concatenate([rng.integers(0, 2**31, 16384), *near, sweep]).astype(np.int32)
    a = Reg(values)
    check(unit, op, dtype, a, a, None, None, options)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("op", ["mul_add_dst", "mul_dst_add"])
def test_multiply_add_rounds_once(unit, rng, op, dtype):
    """A product that is a tie, with an addend too small for a float to hold beside it."""
    info, count = ml_dtypes.finfo(TYPES[dtype]), 2048
    odd = rng.integers(2**info.nmant // 2, 2 ** (info.nmant + 1) // 3, count) * 2 + 1
    a, b = (odd * 2.0 ** (12 - info.nmant)).astype(TYPES[dtype]), np.full(count, 1.5, TYPES[dtype])
    c = rng.choice([-1, 0, 1], count) * float(info.smallest_subnormal)
    c[::4] = -(a * b)[::4].astype(np.float64)
    a, b, c = Reg(a), Reg(b), Reg(c.astype(TYPES[dtype]))
    check(unit, op, dtype, *((c, a, b) if op == "mul_add_dst" else (b, a, c)), None)


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("dtype", SIGNED + IEEE)
def test_arange(unit, rng, dtype, falling):
    steps = np.arange(256 // width(dtype)).astype(TYPES[dtype])[:: -1 if falling else 1]
    for start, held in scalars(rng, dtype):
        dst = noise(rng, 1)
        got = lanes(unit.clean([("reg_arange", dtype, dst, start, falling)], [dst])[dst], dtype)
        all_of(equal(got, held + steps), f"from {start}", got, held + steps)


@pytest.mark.parametrize("relation", RELATIONS)
@pytest.mark.parametrize("dtype", NUMBERS)
def test_compare(unit, rng, dtype, relation):
    a, b = operands(rng, dtype, 2)
    dst, each = masks(rng), width(dtype)
    seconds = [(b, lanes(b.data, dtype))] * 3 + scalars(rng, dtype)[rng.integers(3) :: 3]
    for i, (second, y) in enumerate(seconds):
        mask = (None, masks(rng), dst)[i % 3]
        name = "reg_compare" if second is b else "reg_compare_scalar"
        step = (name, relation, dtype, dst, a, second, mask)
        holds = RELATIONS[relation](lanes(a.data, dtype), y) & enabled_by(mask)[:, ::each]
        same(unit.clean([step], [dst])[dst], spread(holds, each), step)


REDUCTIONS = [
    *[(op, "repeat", t) for op in ("sum", "max", "min") for t in WIDE_INTEGERS + IEEE],
    *[(op, "block", t) for op in ("sum", "max", "min") for t in WIDE_INTEGERS + IEEE],
    *[("sum", "pair", t) for t in IEEE],
]
REDUCTIONS = [(op, s, t) for op, s, t in REDUCTIONS if s == "repeat" or width(t) in (2, 4)]


@pytest.mark.parametrize(("op", "scope", "dtype"), REDUCTIONS)
def test_reduce(unit, rng, op, scope, dtype):
    count, corners = TRIALS * 256 // width(dtype), edges(dtype)
    zeros = np.array([0.0, -0.0, 0.0, -0.0, -1 if op == "max" else 1]).astype(TYPES[dtype])
    for values in (
        samples(rng, dtype, count),
        samples(rng, dtype, count, tame=True),
        rng.choice(corners[corners == corners], count),
        rng.choice(zeros, count),
        np.repeat(np.resize(corners, TRIALS), count // TRIALS),
    ):
        src = Reg(values)
        for dst, mask in ((noise(rng), None), (noise(rng), masks(rng)), (src, masks(rng))):
            step = ("reg_reduce", f"reduce_{op}", f"per_{scope}", dtype, dst, src, mask)
            want, lane = model.reduce(op, scope, dtype, src.data, enabled_by(mask))
            got, rest = np.split(
                unit.clean([step], [dst])[dst].view(want.dtype), [want.shape[1]], 1
            )
            all_of(equal(got, want), step, got, want)
            after = np.zeros_like(bits(rest))
            after[:, 0] = 0 if lane is None else lane
            same(bits(rest), after, f"after the results of {step}", want[:, :1])
