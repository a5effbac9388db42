"""The number formats, and rounding between them by scaling and flooring in a wider float."""

import ml_dtypes
import numpy as np
from isa_codes import FP4, VALUES, sample_codes

TYPES = {"half": np.float16, "bf16": ml_dtypes.bfloat16, "float": np.float32}
REALS = tuple(TYPES)
TYPES |= {f"{u}int{n}": np.dtype(f"{u}int{n}") for n in (8, 16, 32, 64) for u in ("", "u")}
ROUNDS = ("even", "away", "floor", "ceil", "trunc", "odd")
MODES = (*ROUNDS, "hybrid")
NIBBLES = ("int4", *FP4)
STORAGE = TYPES | dict.fromkeys(VALUES, np.uint8)


def size(dtype):
    return 0.5 if dtype in NIBBLES else np.dtype(STORAGE[dtype]).itemsize


def bits(values):
    return values.view(f"u{values.itemsize}")


def whole(x, mode):
    """To a whole number. A zero keeps the sign of x."""
    if mode == "away":
        return np.copysign(np.trunc(abs(x)) + (abs(x - np.trunc(x)) >= 0.5), x)
    if mode == "odd":
        return np.where(x == np.trunc(x), x, np.copysign(2 * np.floor(abs(x) / 2) + 1, x))
    return {"even": np.rint, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}[mode](x)


def to_real(x, dtype, mode):
    info = ml_dtypes.finfo(TYPES[dtype])
    unit = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(whole(np.ldexp(x, -unit), mode), unit)
    # IEEE 754: a mode that rounds inward stops at the largest finite value.
    inward = {"even": False, "away": False, "floor": x > 0, "ceil": x < 0}.get(mode, True)
    limit = np.where(inward & np.isfinite(x), float(info.max), np.inf)
    rounded = np.where(abs(rounded) > float(info.max), np.copysign(limit, x), rounded)
    return rounded.astype(np.float32).astype(TYPES[dtype])


def to_integer(x, dtype, mode):
    info = ml_dtypes.iinfo(TYPES.get(dtype, ml_dtypes.int4))
    rounded = np.where(np.isnan(x), 0, whole(x, mode))
    inside = np.where(rounded >= info.max, 0, np.maximum(rounded, info.min)).astype(np.int64)
    return np.where(rounded >= info.max, info.max, inside).astype(TYPES.get(dtype, np.int8))


def convert(values, dtype, mode="even"):
    """Rounded once. Integers saturate and take NaN as 0."""
    values = np.asarray(values)
    x = values.astype(np.longdouble if values.dtype == np.int64 else np.float64)
    return (to_real if dtype in REALS else to_integer)(x, dtype, mode)


def fused(a, b, c):
    """a * b + c in floats, with one rounding: the double sum is first rounded to odd."""
    product, c = a.astype(np.float64) * b.astype(np.float64), c.astype(np.float64)
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    nudge = np.isfinite(total) & (error != 0) & (bits(total) % 2 == 0)
    return np.where(nudge, np.nextafter(total, error * np.inf), total).astype(np.float32)


def extreme(a, b, largest):
    """A NaN is passed on, and -0 lies below +0."""
    tie = np.where(np.signbit(a) == largest, b, a)
    return np.where(a == b, tie, (np.maximum if largest else np.minimum)(a, b))


def samples(rng, dtype, count, tame=False):
    """Ordinary values, any bits, and the format's edges. Tame ones keep long sums finite."""
    if dtype in VALUES:
        return sample_codes(rng, dtype, count, tame)
    kind = TYPES.get(dtype, np.uint8)
    noise = np.frombuffer(rng.bytes(count * np.dtype(kind).itemsize), kind)
    if dtype in REALS:
        info = ml_dtypes.finfo(kind)
        edges = [0, 0, 1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
        edges = np.array([sign * float(x) for x in edges for sign in (1, -1)]).astype(kind)
        plain = (rng.standard_normal(count) * 4).astype(kind)
    else:
        edges = np.array([0, 1, np.iinfo(kind).min, np.iinfo(kind).max], kind)
        plain = rng.integers(-9, 9, count).astype(kind)
    if tame:
        return plain if dtype in REALS else noise
    choice = rng.integers(0, 10, count)
    return np.where(choice < 5, plain, np.where(choice < 8, noise, rng.choice(edges, count)))
