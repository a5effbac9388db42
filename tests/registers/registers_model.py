"""What the register unit computes, from the vendor's manual.

A register is an array of 256 bytes and a mask one of 256 booleans, with a row for each trial.
"""

from fractions import Fraction

import ml_dtypes
import numpy as np
from isa_codes import FP4, VALUES, encode, narrow
from isa_formats import NIBBLES, REALS, TYPES, bits, convert, extreme, fused, size, to_real, whole

SIGNED = ("int8", "int16", "int32", "int64")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
WIDE_INTEGERS = tuple(dtype for dtype in INTEGERS if size(dtype) > 1)
IEEE = ("half", "float")
NUMBERS = INTEGERS + REALS

UNARY = {
    **dict.fromkeys(("exp", "ln", "log2", "log10", "sqrt"), IEEE),
    **dict.fromkeys(("abs", "neg"), SIGNED + IEEE),
    "relu": (*IEEE, "int32", "int64"),
    "not": INTEGERS + IEEE,
    "move": NUMBERS,
}
BINARY = {
    **dict.fromkeys(("add", "sub", "max", "min"), NUMBERS),
    **dict.fromkeys(("and", "or", "xor", "shift_left", "shift_right"), INTEGERS),
    **dict.fromkeys(("mul", "mul_add_dst"), WIDE_INTEGERS + REALS),
    "div": WIDE_INTEGERS + IEEE,
    "mul_dst_add": REALS,
    "leaky_relu": IEEE,
    "abs_sub": (*IEEE, "int64"),
    "exp_sub": ("float",),
}
MERGING = ("move", "add", "max", "min")
FLUSHING = ("div", "exp", "sqrt", "ln", "log2", "log10")
APPROXIMATE = {"exp": np.exp, "exp_sub": np.exp, "ln": np.log, "log2": np.log2, "log10": np.log10}
RELATIONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
CASTS = {
    "int4": "int16 half bf16",
    "int8": "int16 half int32",
    "uint8": "uint16 half uint32",
    "e2m1": "bf16",
    "e1m2": "bf16",
    "hif8": "half float",
    "e8m0": "bf16",
    "e5m2": "float",
    "e4m3": "float",
    "int16": "int4 uint8 half int32 uint32 float",
    "uint16": "uint8 uint32",
    "half": "int4 int8 uint8 hif8 int16 half bf16 int32 float",
    "bf16": "e2m1 e1m2 e8m0 half bf16 int32 float",
    "int32": "uint8 int16 uint16 float int64",
    "uint32": "uint8 int16 uint16",
    "float": "hif8 e5m2 e4m3 int16 half bf16 int32 float int64",
    "int64": "int32 float",
}
CAST_PAIRS = [(source, to) for source, targets in CASTS.items() for to in targets.split()]
# The casts between reals that have a saturating form.
SATURATING = [("bf16", "half"), ("half", "hif8")]
SATURATING += [("float", to) for to in ("half", "bf16", "hif8", "e4m3", "e5m2")]


def width(dtype):
    return max(1, int(size(dtype)))


def lanes(register, dtype):
    return np.ascontiguousarray(register).view(TYPES[dtype])


def words(register, lane_bytes):
    return np.ascontiguousarray(register).view(f"u{lane_bytes}")


def raw(values):
    return np.ascontiguousarray(values).view(np.uint8)


def spread(values, step, first=0):
    """With zeros between."""
    result = np.zeros((*values.shape[:-1], values.shape[-1] * step), values.dtype)
    result[..., first::step] = values
    return result


def weave(a, b):
    return np.stack([a, b], -1).reshape(*a.shape[:-1], -1)


# ---- Arithmetic ----


def flushed(x):
    return np.where(abs(x) < np.finfo(x.dtype).tiny, np.copysign(x.dtype.type(0), x), x)


def multiply_add(a, b, c, dtype):
    """Rounded once. A double that is rounded to odd has bits enough to be rounded again."""
    if dtype in INTEGERS:
        return a * b + c
    if dtype == "float":
        return fused(a, b, c)
    a, b, c = (x.astype(np.float64) for x in np.broadcast_arrays(a, b, c))
    total = a * b + c
    for at in zip(*np.nonzero(np.isfinite(total) & (bits(total) % 2 == 0)), strict=True):
        lost = Fraction(a[at] * b[at]) + Fraction(c[at]) - Fraction(total[at])
        if lost:
            total[at] = np.nextafter(total[at], np.inf if lost > 0 else -np.inf)
    return convert(total, dtype)


def shifted(op, a, b):
    count, top = bits(b), a.itemsize * 8
    within = np.minimum(count, top - 1).astype(a.dtype)
    if op == "shift_right":
        return np.where((count < top) | (a < 0), a >> within, 0).astype(a.dtype)
    info = np.iinfo(a.dtype)
    moved = (a << within) & info.max | a & info.min  # a sign stays where it is
    return np.where(count < top, moved, 0).astype(a.dtype)


def quotient(a, b):
    """Toward zero."""
    magnitude = bits(abs(a)) // np.maximum(bits(abs(b)), 1)
    return np.where((a < 0) != (b < 0), -magnitude, magnitude).view(a.dtype)


def is_defined(op, dtype, a, b):
    """The lanes whose result the manual gives."""
    if op == "div" and dtype in INTEGERS:
        return b != 0
    if op == "shift_left":
        return (bits(b).view(f"i{b.itemsize}") >= 0) & ((b != a.itemsize * 8) | (a >= 0))
    if op == "shift_right":
        return bits(b).view(f"i{b.itemsize}") >= 0
    return np.ones(a.shape, bool)


def compute(op, dtype, a, b, old, keep_subnormals=False):
    """The results that are right: one, or the two that lie either side of the true value."""
    if op in APPROXIMATE or (op in FLUSHING and dtype in REALS):
        flush = (lambda x: x) if keep_subnormals else flushed
        if op in APPROXIMATE:
            true = APPROXIMATE[op](flush(a - b if op == "exp_sub" else a).astype(np.float64))
            return [flush(to_real(true, dtype, mode)) for mode in ("floor", "ceil")]
        return [flush(np.sqrt(flush(a)) if op == "sqrt" else flush(a) / flush(b))]
    pick = (lambda x, y, top: (np.minimum, np.maximum)[top](x, y)) if dtype in INTEGERS else extreme
    result = {
        "add": lambda: a + b,
        "sub": lambda: a - b,
        "mul": lambda: a * b,
        "div": lambda: quotient(a, b),
        "max": lambda: pick(a, b, True),
        "min": lambda: pick(a, b, False),
        "and": lambda: a & b,
        "or": lambda: a | b,
        "xor": lambda: a ^ b,
        "shift_left": lambda: shifted(op, a, b),
        "shift_right": lambda: shifted(op, a, b),
        "mul_add_dst": lambda: multiply_add(a, b, old, dtype),
        "mul_dst_add": lambda: multiply_add(a, old, b, dtype),
        "leaky_relu": lambda: np.where(np.signbit(a), a * b, a),
        "abs_sub": lambda: abs(a - b),
        "abs": lambda: abs(a),
        "neg": lambda: -a,
        "relu": lambda: pick(a, np.zeros_like(a), True),
        "not": lambda: (~bits(a)).view(a.dtype),
        "move": lambda: a,
    }[op]()
    return [result]


def reduce(op, scope, dtype, register, mask):
    """The results, and for the extreme of a whole register its first enabled lane."""
    x, enabled = lanes(register, dtype), mask[:, :: width(dtype)]
    if dtype in INTEGERS:
        neutral = {"sum": 0, "max": np.iinfo(x.dtype).min, "min": np.iinfo(x.dtype).max}[op]
    else:
        neutral = {"sum": 0, "max": -np.inf, "min": np.inf}[op]
    x = np.where(enabled, x, x.dtype.type(neutral))
    level = x.astype(dtype.replace("16", "32")) if op == "sum" and dtype in INTEGERS else x
    while level.shape[1] > {"repeat": 1, "block": 8, "pair": x.shape[1] // 2}[scope]:
        (level,) = compute(op.replace("sum", "add"), dtype, level[:, ::2], level[:, 1::2], None)
    if op == "sum" or scope != "repeat":
        return level, None
    return level, np.argmax(((bits(x) == bits(level)) | (x != x)) & enabled, 1)


# ---- Casts ----


def roundings(source, to):
    if to == "hif8":
        return ("away", "hybrid")
    rounds = to in FP4 or (source in REALS and to in (*INTEGERS, "int4", "half", "bf16", source))
    if rounds or (source, to) in (("int16", "half"), ("int32", "float"), ("int64", "float")):
        odd = ("odd",) if (source, to) == ("float", "half") else ()
        return ("even", "away", "floor", "ceil", "trunc", *odd)
    return ("even",)


def elements(register, dtype):
    """The bits of each element."""
    return (
        weave(register & 15, register >> 4) if dtype in NIBBLES else words(register, width(dtype))
    )


def values_of(codes, dtype):
    if dtype in VALUES:
        return VALUES[dtype][codes]
    return (codes.astype(np.int8) ^ 8) - 8 if dtype == "int4" else codes.view(TYPES[dtype])


def cast_to_integer(x, to, mode, wrap):
    info = ml_dtypes.iinfo(TYPES.get(to, ml_dtypes.int4))
    if x.dtype.kind in "iu":
        result = x if wrap else np.clip(x.astype(np.int64), info.min, info.max)
    else:
        result = convert(x, to, mode).astype(np.int64)
        if wrap:
            rest = np.fmod(whole(x.astype(np.float64), mode), 2.0**64)
            low = np.nan_to_num(abs(rest)).astype(np.uint64)
            result = np.where(np.isfinite(x), np.where(rest < 0, -low, low).view(np.int64), result)
    return result.astype(f"u{width(to)}") & 2**info.bits - 1


def cast_codes(codes, source, to, mode, overflow):
    x = values_of(codes, source)
    saturate = overflow == "saturate" and (source, to) in SATURATING
    if to in VALUES:
        values, places = np.unique(bits(narrow(x, to, mode, saturate)), return_inverse=True)
        return encode(values.view(np.float32), to)[places].reshape(x.shape)
    if to not in REALS:
        wrap = overflow == "wrap" and (source, to) != ("int16", "uint32")
        return cast_to_integer(x, to, mode, wrap)
    result = convert(whole(x.astype(np.float64), mode) + 0.0 if source == to else x, to, mode)
    if saturate:
        largest = float(ml_dtypes.finfo(TYPES[to]).max)
        result = np.nan_to_num(result.astype(np.float32), posinf=largest, neginf=-largest)
    return bits(result.astype(TYPES[to]))


def slots(source, to):
    return int(max(size(source) / size(to), size(to) / size(source)))


def cast(register, mask, source, to, slot, mode, overflow):
    """The bits of each element of the result."""
    ratio, pair = slots(source, to), 2 if source in NIBBLES or to in NIBBLES else 1
    codes = elements(register, source).reshape(len(register), -1, pair)
    enabled = mask[:, :: 256 // codes.shape[1], None]
    if size(source) < size(to):
        codes, enabled = codes[:, slot::ratio], enabled[:, slot::ratio]
    result = cast_codes(np.ascontiguousarray(codes), source, to, mode, overflow) * enabled
    if size(source) > size(to):
        result = spread(result.swapaxes(1, 2), ratio, slot).swapaxes(1, 2)
    return result.reshape(len(register), -1)


# ---- Between registers and UB ----
# A transfer is the address of each byte of its registers, with -1 for a byte that has none.

LOAD_WIDTHS = {
    "normal": (1, 2, 4, 8),
    "unaligned": (1, 2, 4, 8),
    "first": (1, 2, 4),
    "block": (1, 2, 4),
    "to_blocks": (2, 4),
    "upsample": (1, 2),
    "downsample": (1, 2),
    "unpack": (1, 2, 4),
    "unpack4": (1,),
}
STORE_WIDTHS = {"normal": (1, 2, 4, 8), "first": (1, 2, 4), "pack": (1, 2, 4), "pack4": (1,)}


def alignment(mode, each):
    return {"unaligned": each, "first": each, "to_blocks": 8 * each}.get(mode, 32)


def addresses(start, element, each):
    """Of the bytes of these elements."""
    return np.where(
        element[:, None] < 0, -1, start + element[:, None] * each + np.arange(each)
    ).ravel()


def load_places(mode, start, each):
    i = np.arange(256 // each)
    element = {
        "first": 0 * i,
        "block": i % (32 // each),
        "to_blocks": i // (32 // each),
        "upsample": i // 2,
        "downsample": 2 * i,
        "unpack": np.where(i % 2, -1, i // 2),
        "unpack4": np.where(i % 4, -1, i // 4),
    }.get(mode, i)
    return addresses(start, element, each)


def store_places(mode, start, each, mask):
    i, step = np.arange(256 // each), {"pack": 2, "pack4": 4}.get(mode, 1)
    stored = i == 0 if mode == "first" else mask[::each] & (i % step == 0)
    return addresses(start, np.where(stored, i // step, -1), each)


def pair_places(start, each):
    return [addresses(start, np.arange(odd, 512 // each, 2), each) for odd in (0, 1)]


def block_places(start, each, stride, mask, whole_blocks):
    enabled = np.repeat(mask[::each], each).reshape(8, 32)
    if whole_blocks:
        enabled = enabled.any(1, keepdims=True)
    return np.where(
        enabled, start + np.arange(8)[:, None] * stride * 32 + np.arange(32), -1
    ).ravel()


def indexed_places(start, each, index, mask):
    element = np.where(mask[:: max(each, 2)], index.astype(np.int64), -1)
    return addresses(start, weave(element, np.full(128, -1)) if each == 1 else element, each)


def load(ub, places):
    return np.where(places < 0, 0, ub[places]).astype(np.uint8)


def store(ub, places, register):
    """The highest lane wins."""
    ub = ub.copy()
    for place, byte in zip(places[places >= 0], register[places >= 0], strict=True):
        ub[place] = byte
    return ub
