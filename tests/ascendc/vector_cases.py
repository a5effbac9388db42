"""Calls of the vector API, each with NumPy that says what it does to four tensors in UB."""

import operator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from estimates import reciprocal_estimate, rsqrt_estimate
from vector_program import TENSOR_BYTES, TYPES, four_types


@dataclass
class Case:
    """`code` and `model` see tensors d, a, b and c, whose types are listed or else the last."""

    types: str
    code: str
    model: object
    given: dict = field(default_factory=dict)
    tolerance: float = 0
    chips: tuple = ("2201", "3510")

    def tensors(self, rng):
        made = []
        for name, dtype in zip("dabc", (TYPES[x] for x in four_types(self.types)), strict=True):
            count = TENSOR_BYTES // np.dtype(dtype).itemsize
            if np.issubdtype(dtype, np.integer):
                values = rng.integers(-100, 100, count)
            else:
                values = rng.integers(-64, 64, count) / 16 + 1 / 32
            values = values.astype(dtype)
            if name in self.given:
                start = self.given[name](values) if callable(self.given[name]) else self.given[name]
                values[: len(start)] = start
            made.append(values)
        return made


CASES = []


def case(types, code, tolerance=0, chips=("2201", "3510"), **given):
    return lambda model: CASES.append(Case(types, code, model, given, tolerance, chips))


def put(target, index, values):
    target[index] = np.ravel(values).copy() if isinstance(index, slice) else values


def places(tensor, repeats, lanes, block_stride=1, repeat_stride=8):
    """The index of each enabled lane of each repeat."""
    per_block, lanes = 32 // tensor.itemsize, np.asarray(lanes)
    blocks = np.arange(repeats)[:, None] * repeat_stride + lanes // per_block * block_stride
    return blocks * per_block + lanes % per_block


def braces(numbers):
    return f"{{{', '.join(map(str, numbers))}}}"


def wide(x):
    return x.astype(np.float64)


def relu(x):
    return np.maximum(x, 0)


def clipped(x, dtype):
    return np.clip(np.rint(wide(x)), np.iinfo(dtype).min, np.iinfo(dtype).max)


# ---- Lane-wise calls, in every shape ----

BITS = 0xF00F00000000A5C3
SOME = [lane for lane in range(64) if BITS >> lane & 1]
BOTH_WORDS = [*SOME, 64, 127]
LOAD_BITS = f"uint64_t m[2] = {{{BITS:#x}, 0x8000000000000001}};"
POSITIVE = {"a": np.abs}
# fmt: off
BINARY = [
    ("Add", "half", lambda d, a, b: a + b), ("Sub", "int32_t", lambda d, a, b: a - b),
    ("Mul", "float", lambda d, a, b: a * b), ("Div", "float", lambda d, a, b: a / b),
    ("Max", "int16_t", lambda d, a, b: np.maximum(a, b)),
    ("Min", "half", lambda d, a, b: np.minimum(a, b)),
    ("And", "uint16_t", lambda d, a, b: a & b), ("Or", "int16_t", lambda d, a, b: a | b),
    ("AddRelu", "float", lambda d, a, b: relu(a + b)),
    ("SubRelu", "half", lambda d, a, b: relu(a - b)),
    ("FusedMulAdd", "float", lambda d, a, b: a * d + b),
    ("MulAddRelu", "float", lambda d, a, b: relu(a * d + b)),
    ("FusedMulAddRelu", "half", lambda d, a, b: relu(a * d + b)),
    ("MulAddDst", "float half", lambda d, a, b: wide(a) * b + d),
    ("MulCast", "uint8_t half", lambda d, a, b: clipped(a * b, np.uint8)),
    ("AddReluCast", "half float", lambda d, a, b: relu(a + b)),
    ("SubReluCast", "int8_t int16_t", lambda d, a, b: clipped(relu(a - b), np.int8)),
]
UNARY = [
    ("Abs", "half", "", lambda d, a: abs(a)), ("Relu", "int32_t", "", lambda d, a: relu(a)),
    ("Not", "uint16_t", "", lambda d, a: ~a), ("Exp", "float", "", lambda d, a: np.exp(wide(a))),
    ("Ln", "float", "", lambda d, a: np.log(wide(a))), ("Sqrt", "float", "", lambda d, a: a**0.5),
    ("Adds", "half", "1.5, ", lambda d, a: a + 1.5),
    ("Muls", "int32_t", "-3, ", lambda d, a: a * -3),
    ("Maxs", "float", "0.5f, ", lambda d, a: np.maximum(a, 0.5)),
    ("Mins", "int16_t", "7, ", lambda d, a: np.minimum(a, 7)),
    ("LeakyRelu", "half", "half(0.25), ", lambda d, a: np.where(a < 0, a / 4, a)),
    ("ShiftLeft", "uint32_t", "3, ", lambda d, a: a << 3),
    ("ShiftRight", "int16_t", "2, ", lambda d, a: a >> 2),
    ("Axpy", "float half", "half(2), ", lambda d, a: wide(a) * 2 + d),
    ("Copy", "half", "", lambda d, a: a),
    ("Cast", "float half", "RoundMode::CAST_NONE, ", lambda d, a: a),
    ("Cast", "int8_t half", "RoundMode::CAST_FLOOR, ", lambda d, a: np.floor(a)),
]
# fmt: on


def lanewise(name, types, sources, scalar, function, chips=("2201", "3510")):
    strides = [(2, 17), (1, 9), (3, 0)][: len(sources) + 1]
    params = ", ".join(str(pair[i]) for i in (0, 1) for pair in strides)
    call = f"{name}(d, {', '.join(sources)}, {scalar}"
    options = POSITIVE if name in ("Ln", "Sqrt", "Rsqrt") else {}
    inexact = name in ("Exp", "Ln", "Sqrt")
    lanes = 256 // max(np.dtype(TYPES[x]).itemsize for x in types.split())

    def add(code, index):
        def model(*tensors):
            at = [index(x, *pair) for x, pair in zip(tensors, strides, strict=False)]
            tensors[0][at[0]] = function(*(x[i] for x, i in zip(tensors, at, strict=False)))

        case(types, code, 1e-6 * inexact, chips, **options)(model)

    add(f"{call}300);", lambda *_: slice(300))
    add(f"{call}41, 3, {{{params}}});", lambda x, *s: places(x, 3, range(41), *s))
    enabled = BOTH_WORDS if lanes == 128 else SOME
    add(f"{LOAD_BITS} {call}m, 2, {{{params}}});", lambda x, *s: places(x, 2, enabled, *s))


for name, types, function in BINARY:
    lanewise(name, types, "ab", "", function)
for name, types, scalar, function in UNARY:
    lanewise(name, types, "a", scalar, function)
for types in ("half", "float"):
    lanewise("Reciprocal", types, "a", "", lambda d, a: reciprocal_estimate(a), ("2201",))
    lanewise("Rsqrt", types, "a", "", lambda d, a: rsqrt_estimate(a), ("2201",))
    lanewise("Reciprocal", types, "a", "", lambda d, a: 1 / a, ("3510",))
    lanewise("Rsqrt", types, "a", "", lambda d, a: 1 / np.sqrt(a), ("3510",))

# a5 takes and gives zero for a subnormal, unless its algorithm keeps them.
TINY = 2.0**-130
for name, sources, given, flushed, kept in [
    ("Div", "a, b", TINY, 0, TINY / 2),
    ("Exp", "a", -100, 0, np.exp(-100)),
    ("Ln", "a", TINY, -np.inf, np.log(TINY)),
    ("Sqrt", "a", TINY, 0, 2.0**-65),
    ("Rsqrt", "a", TINY, np.inf, 2.0**65),
    ("Reciprocal", "a", 2.0**127, 0, 2.0**-127),
]:
    for algorithm, result in {"INTRINSIC": flushed, "PRECISION_1ULP_FTZ_FALSE": kept}.items():
        code = f"static constexpr {name}Config k = {{{name}Algo::{algorithm}}};"
        code += f"{name}<float, k>(d, {sources}, 65);"
        case("float", code, chips=("3510",), a=[given] * 65, b=[2] * 65)(
            lambda d, *_, x=result: put(d, slice(65), x)
        )

# On a5 a shift may be wider than its type.
for types, shift in [("int16_t", 17), ("uint16_t", 65535), ("int32_t", 300), ("uint32_t", 33)]:
    case(types, f"ShiftLeft(d, a, {shift}, 99);", chips=("3510",))(
        lambda d, *_: put(d, slice(99), 0)
    )
    case(types, f"ShiftRight(d, a, {shift}, 99);", chips=("3510",))(
        lambda d, a, *_: put(d, slice(99), -1 * (a[:99] < 0))
    )
for types, shift in [("int16_t", 0), ("int16_t", 3), ("int32_t", 1), ("int32_t", 32)]:
    case(types, f"ShiftRight(d, a, {shift}, 50, 1, {{}}, true);", chips=("2201",))(
        lambda d, a, *_, n=shift: put(d, slice(50), np.floor(a[:50] / 2**n + 0.5))
    )

# a2 saturates the sum. a5 adds in a register, which wraps.
for chip, results in {"2201": [127, 0], "3510": [0, 127]}.items():
    for name, b in {"AddReluCast": [20000, -20000], "SubReluCast": [-20000, 20000]}.items():
        case("int8_t int16_t", f"{name}(d, a, b, 2);", chips=(chip,), a=[20000, -20000], b=b)(
            lambda d, *_, x=results: put(d, slice(2), x)
        )

for mode, function in {
    "RINT": np.rint,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ROUND": lambda x: np.trunc(x + np.copysign(0.5, x)),
}.items():
    case("int32_t float", f"Cast(d, a, RoundMode::CAST_{mode}, 8);", a=[0.5, 1.5, -2.5, -0.7])(
        lambda d, a, b, c, f=function: put(d, slice(8), f(a[:8]))
    )
case("half float", "Cast(d, a, RoundMode::CAST_ODD, 1);", a=[1 + 2**-20])(
    lambda d, a, b, c: put(d, 0, 1 + 2**-10)
)
case("half int32_t", "SetDeqScale(half(0.25)); Cast(d, a, RoundMode::CAST_NONE, 70);")(
    lambda d, a, b, c: put(d, slice(70), a[:70] / 4)
)
case("int16_t", "ShiftRight(d, a, 1, 5, 1, {}, false);")(
    lambda d, a, b, c: put(d, slice(5), a[:5] >> 1)
)
case("float", "Exp<float, DEFAULT_EXP_CONFIG>(d, a, 1);", a=[0])(lambda d, *_: put(d, 0, 1))
case("half", "Copy(d, a, 16, 1, {1, 1, 4095, 300});")(lambda d, a, *_: put(d, slice(16), a[:16]))
case("bfloat16_t", "Duplicate(d, 2.5f, 131);")(lambda d, *_: put(d, slice(131), 2.5))
case("uint32_t", "Duplicate(d, 0xFFFFFFFF, 9, 2, 2, 5);")(
    lambda d, *_: put(d, places(d, 2, range(9), 2, 5), 2**32 - 1)
)
case("half", f"{LOAD_BITS} Duplicate<half>(d, 0, m, 1, 1, 8);")(lambda d, *_: put(d, BOTH_WORDS, 0))
case("half", "CreateVecIndex(d, half(-3), 200);")(lambda d, *_: put(d, slice(200), range(-3, 197)))
case("int32_t", "CreateVecIndex(d, 5, 10, 2, 2, 4);")(
    lambda d, *_: put(d, places(d, 2, range(10), 2, 4), 5 + np.add.outer([0, 64], range(10)))
)
case("float", "Arange(d, 1.f, 0.5f, 70);")(lambda d, *_: put(d, slice(70), 1 + np.arange(70) / 2))
case("int16_t", "ArithProgression<int16_t>(d, 9, -2, 7);")(
    lambda d, *_: put(d, slice(7), range(9, -4, -2))
)

for symbol in ("+", "-", "*", "/", "&", "|"):
    case("int16_t" if symbol in "&|" else "half", f"d = a {symbol} b;")(
        lambda d, a, b, c, x=symbol: put(d, slice(None), eval(f"a {x} b", {"a": a, "b": b}))
    )
for symbol in ("<", ">", "<=", ">=", "==", "!="):
    case("uint8_t float", f"d = a {symbol} b;")(
        lambda d, a, b, c, x=symbol: put(d, slice(256), packed(eval(f"a {x} b", {"a": a, "b": b})))
    )

# ---- The state of the mask ----

ONES = "PipeBarrier<PIPE_V>(); Duplicate<half, false>(d, 1, MASK_PLACEHOLDER, 2, 1, 8);"
for setup, enabled in {
    "SetVectorMask<half>(70);": [*range(70), *range(128, 198)],
    "SetVectorMask<half>(200);": range(256),
    "SetVectorMask<half>(2, 1);": [0, 65, 128, 193],
    "SetVectorMask<half>(1); ResetMask();": range(256),
    "SetMaskCount(); SetVectorMask<half>(300);": range(300),
    "SetVectorMask<half, MaskMode::COUNTER>(3); SetMaskCount();": range(3),
    "SetMaskCount(); SetVectorMask<half, MaskMode::COUNTER>(0, 5); SetMaskNorm();": [
        0,
        2,
        128,
        130,
    ],
    "Copy(a, a, 2, 1, {});": [0, 1, 128, 129],
    "SetMaskCount(); Copy(a, a, 400, 1, {});": range(400),
    "SetMaskCount(); SetVectorMask<half>(3); Copy(a, a, 5);": range(256),
}.items():
    case("half", f"{setup} {ONES}")(lambda d, *_, at=enabled: put(d, list(at), 1))
for setup in (
    "SetMaskCount(); SetVectorMask<half>(3); InitSocState();",
    "SetVectorMask<half>(3); TPipe pipe;",
    "TPipe pipe; SetVectorMask<half>(3); pipe.Reset();",
):
    case("half", f"{setup} {ONES}")(lambda d, *_: put(d, slice(256), 1))
    code = f"SetDeqScale(half(0.25)); {setup} Cast(d, a, RoundMode::CAST_NONE, 70);"
    for chip, scale in {"2201": 0.25, "3510": 1}.items():
        case("half int32_t", code, chips=(chip,))(
            lambda d, a, *_, x=scale: put(d, slice(70), a[:70] * x)
        )
# In counter mode, Copy takes the count in each of its repeats.
for count, repeats, (dst_block, src_block, dst_repeat, src_repeat) in [
    (128, 4, (1, 1, 16, 0)),
    (144, 1, (1, 8, 8, 8)),
    (75, 3, (2, 3, 21, 5)),
    (5, 7, (1, 1, 1, 2)),
    (70, 0, (1, 1, 8, 8)),
]:
    strides = braces((dst_block, src_block, dst_repeat, src_repeat))
    to, at = (dst_block, dst_repeat), (src_block, src_repeat)
    case("int32_t", f"SetMaskCount(); Copy(d, a, {count}, {repeats}, {strides});")(
        lambda d, a, *_, shape=(repeats, range(count)), to=to, at=at: put(
            d, places(d, *shape, *to), a[places(a, *shape, *at)]
        )
    )
for chip, count in {"2201": 300, "3510": 1}.items():
    code = "SetMaskCount(); SetVectorMask<half>(300); Adds<half, false>(d, a, 1, 1);"
    case("half", code, chips=(chip,))(lambda d, a, *_, n=count: put(d, slice(n), a[:n] + 1))

# ---- Comparing and selecting ----


def packed(bits):
    return np.packbits(np.ravel(bits), bitorder="little")


def unpacked(tensor, count=None):
    return np.unpackbits(tensor.view(np.uint8), bitorder="little")[:count].astype(bool)


for mode in ("LT", "GT", "EQ", "LE", "GE", "NE"):
    relation = getattr(operator, mode.lower())
    case("uint8_t float", f"Compare(d, a, b, CMPMODE::{mode}, 128);", a=[1], b=[1])(
        lambda d, a, b, c, f=relation: put(d, slice(16), packed(f(a[:128], b[:128])))
    )
for name in ("Compares", "CompareScalar"):
    case("uint8_t half", f"{name}(d, a, half(1), CMPMODE::GT, 256);")(
        lambda d, a, b, c: put(d, slice(32), packed(a[:256] > 1))
    )
    case("uint8_t float", f"{name}(d, a, 1.f, CMPMODE::LT, 64, 2, {{1, 2, 8, 1}});")(
        lambda d, a, b, c: put(d, slice(16), packed(a[places(a, 2, range(64), 2, 1)] < 1))
    )
for chip, lanes in {"2201": 64, "3510": 9}.items():  # a2 ignores the mask
    case("uint8_t float", "Compare(d, a, b, CMPMODE::LT, 9, 1, {});", chips=(chip,))(
        lambda d, a, b, c, n=lanes: put(d, slice(8), packed((a < b)[:64] & (np.arange(64) < n)))
    )
STEP = " PipeBarrier<PIPE_V>(); "
case("uint8_t half", f"Compare(a, b, CMPMODE::GE, 128, {{}});{STEP}GetCmpMask(d);")(
    lambda d, a, b, c: put(d, slice(16), packed((a >= b)[:128]))
)
case("uint8_t half", f"Compare(a, b, CMPMODE::GE, 70, {{}});{STEP}GetCmpMask(d);")(
    lambda d, a, b, c: put(d, slice(16), packed((a >= b)[:128] & (np.arange(128) < 70)))
)
for call in ("Compare(c, a, b, CMPMODE::LT", "Compares(c, a, half(1), CMPMODE::LT"):

    @case("half half half uint8_t", f"ResetMask(); {call}, 9, 1, {{}}); {ONES}", chips=("2201",))
    def _(d, a, b, c, scalar="half" in call):
        d[:256], c[:16] = 1, packed(a[:128] < (1 if scalar else b[:128]))


for source in ("b", "7.f"):
    mode = "SELMODE::VSEL_TENSOR_" + ("TENSOR_MODE" if source == "b" else "SCALAR_MODE")
    code = f"Select<float, uint8_t, false>(d, c, a, {source}, {mode}, 8, 1, {{}});"
    case("float float float uint8_t", code, c=[255])(lambda d, a, *_: put(d, slice(8), a[:8]))

SELECTING = "float float float uint8_t"
for mode, source, bits, other in [
    ("CMPMASK_SPR", "b", lambda c: np.tile(unpacked(c, 64), 32), lambda b: b),
    ("TENSOR_TENSOR_MODE", "b", lambda c: unpacked(c, 2048), lambda b: b),
    ("TENSOR_SCALAR_MODE", "b", lambda c: unpacked(c, 2048), lambda b: b[0]),
    ("TENSOR_SCALAR_MODE", "7.f", lambda c: unpacked(c, 2048), lambda b: 7),
]:
    for extent, at in {"150": np.arange(150), "10, 2, {}": np.r_[:10, 64:74]}.items():
        case(SELECTING, f"Select(d, c, a, {source}, SELMODE::VSEL_{mode}, {extent});")(
            lambda d, a, b, c, at=at, f=bits, g=other: put(d, at, np.where(f(c), a, g(b))[at])
        )
case(SELECTING, f"SetCmpMask(b);{STEP}Select(d, c, a, 2, BinaryRepeatParams());")(
    lambda d, a, b, c: put(d, slice(128), np.where(unpacked(c, 128), a[:128], b[0]))
)
BY_REGISTER = "Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {});"
case(SELECTING, f"SetCmpMask(c);{STEP}{BY_REGISTER}")(
    lambda d, a, b, c: put(d, slice(64), np.where(unpacked(c, 64), a[:64], b[:64]))
)
case("float", f"Compare(a, b, CMPMODE::LT, 64, {{}});{STEP}{BY_REGISTER}")(
    lambda d, a, b, c: put(d, slice(64), np.minimum(a, b)[:64])
)

# ---- Reductions. The samples' sums are exact in float. ----

FOLDS = {"Sum": np.sum, "Max": np.max, "Min": np.min}
for kind, fold in FOLDS.items():
    chosen = f"<ReduceType::{kind.upper()}>"
    order = ", ReduceOrder::ORDER_ONLY_VALUE"
    for code in (f"WholeReduce{kind}", f"ReduceRepeat{chosen}"):
        case("float", f"{code}(d, a, 50, 3, 2, 2, 5{order});")(
            lambda d, a, *_, f=fold: put(d, [0, 2, 4], f(a[places(a, 3, range(50), 2, 5)], 1))
        )
    for code in (f"BlockReduce{kind}(d, a, 2, 64,", f"ReduceDataBlock{chosen}(d, a, 64, 2,"):
        case("float", f"{code} 1, 1, 8);")(
            lambda d, a, *_, f=fold: put(d, slice(16), f(a[:128].reshape(16, 8), 1))
        )
    # c is both the source and the temporary space, and is then restored from a
    restore = f"{STEP}Copy(c, a, 2048);"
    for extent, at in {"1000": np.arange(1000), "m, 20, 9": None}.items():
        code = f"{LOAD_BITS} (void)m; Copy(c, a, 2048);{STEP}Reduce{kind}(d[2], c, c, {extent}"

        def whole(d, a, b, c, f=fold, at=at, index=None):
            c[:] = a
            values = a[places(a, 20, SOME, 1, 9) if at is None else at].ravel()
            d[2] = f(values)
            if index:
                lanes = np.add.outer(np.arange(20) * 64, SOME).ravel() if at is None else at
                d.view(np.uint32)[3] = lanes[index(values)]

        case("float", f"{code});{restore}")(whole)
        if kind != "Sum":
            case("float", f"{code}, true);{restore}")(
                partial(whole, index=getattr(np, f"arg{kind.lower()}"))
            )
for code in ("PairReduceSum(d, a, 2, 64,", "ReducePairElem<ReduceType::SUM>(d, a, 64, 2,"):
    case("float", f"{code} 1, 1, 8);")(lambda d, a, *_: put(d, slice(64), a[:128:2] + a[1:128:2]))
case("float", "RepeatReduceSum(d, a, 2, 9, 0, 1, 3, 2);")(
    lambda d, a, *_: put(d, [0, 3], [a[:9].sum(), a[16:25].sum()])
)
for order, words in {"VALUE_INDEX": "vi", "INDEX_VALUE": "iv", "ONLY_INDEX": "i"}.items():

    @case("float", f"WholeReduceMax(d, a, 64, 1, 1, 1, 8, ReduceOrder::ORDER_{order});")
    def _(d, a, b, c, words=words):
        found = {"v": a[:64].max().view(np.uint32), "i": a[:64].argmax()}
        d.view(np.uint32)[: len(words)] = [found[x] for x in words]


# Each 1 is lost if it is added to 2048 in turn, but not in a tree. a5 adds four repeats by lanes.
SPIKES = np.zeros(1024)
SPIKES[::128] = 2048, 0, 1, 1, 1, 1, 0, 0
for chip, total in {"2201": 2048, "3510": 2052}.items():
    case("half", "ReduceSum(d, a, b, 1024);", chips=(chip,), a=SPIKES)(
        lambda d, *_, total=total: put(d, 0, total)
    )
case("half", "ReduceSum(d, a, b, 512);", a=SPIKES)(lambda d, *_: put(d, 0, 2048))
case("half", f"ReduceSum(d, a, b, 128, 8, 8);{STEP}Duplicate(b, 0, 8);", a=SPIKES, b=[0] * 8)(
    lambda d, *_: put(d, 0, 2052)
)
SETTLE = " PipeBarrier<PIPE_ALL>(); "
for getter in ("GetAccVal", "GetReduceRepeatSumSpr"):
    case("float", f"ReduceSum(d, a, b, 99);{SETTLE}d.SetValue(1, {getter}<float>());")(
        lambda d, a, *_: put(d, [0, 1], a[:99].sum())
    )
for getter in ("GetReduceMaxMinCount", "GetReduceRepeatMaxMinSpr"):
    code = f"WholeReduceMin(d, a, 64, 3, 1, 1, 8);{SETTLE}float v, i; {getter}(v, i);"

    @case("float", f"{code} d.SetValue(0, v); d.SetValue(1, i);")
    def _(d, a, b, c):
        rows = a[:192].reshape(3, 64)
        d[:6:2], d.view(np.uint32)[1:6:2] = rows.min(1), rows.argmin(1)
        d[0], d.view(np.uint32)[1] = rows.min(), rows.argmin()


# ---- Moving lanes about ----

case("half", "Brcb(d, a, 2, {2, 16});")(
    lambda d, a, *_: put(d, places(d, 2, range(128), 2, 16), a[:16].repeat(16).reshape(2, -1))
)
INDEXED = "float float uint32_t"
SHUFFLED = np.random.default_rng(0).permutation(200)
for extent, lanes, at in [
    ("100", np.arange(100), np.arange(100)),
    ("9, 2, 3", np.r_[:9, 64:73], np.r_[:9, 24:33]),
]:
    case(INDEXED, f"Gather(d, a, b, 8, {extent});", b=SHUFFLED * 4)(
        lambda d, a, *_, lanes=lanes, at=at: put(d, at, a[2 + SHUFFLED[lanes]])
    )
    case(INDEXED, f"Scatter(d, a, b, 8, {extent});", b=SHUFFLED * 4)(
        lambda d, a, *_, lanes=lanes, at=at: put(d, 2 + SHUFFLED[lanes], a[at])
    )
for stride in (0, 2):
    case("uint32_t", f"Gatherb(d, a, b, 2, {{{stride}, 20}});", b=SHUFFLED * 32)(
        lambda d, a, *_, s=stride: put(
            d, places(d, 2, range(64), s or 1, 20), a.reshape(-1, 8)[SHUFFLED[:16]].reshape(2, -1)
        )
    )


def gather_mask(types, arguments, kept):
    code = f"uint64_t n = 9; GatherMask(d, a, {arguments}, n); c.SetValue(0, n);"

    @case(f"{types} uint32_t", code)
    def _(d, a, b, c):
        values = kept(a, b).ravel()
        d[: len(values)], c[0] = values, len(values)


for pattern, picked in enumerate(np.s_[::2, 1::2, ::4, 1::4, 2::4, 3::4, :], 1):
    gather_mask(
        "half half half",
        f"{pattern}, false, 0, {{2, 3, 9, 0}}",
        lambda a, b, picked=picked: a[places(a, 3, range(128)[picked], 2, 9)],
    )
gather_mask(
    "float float float", "2, true, 71, {1, 2, 12, 0}", lambda a, b: a[np.r_[1:71:2, 97:167:2]]
)
gather_mask("float float float", "7, true, 5, {1, 0, 8, 0}", lambda a, b: a[:0])
gather_mask(
    "float float uint32_t",
    "b, true, 70, {2, 2, 20, 1}",
    lambda a, b: a[places(a, 2, range(70), 2, 20)][unpacked(b, 512).reshape(2, -1)[:, :70]],
)
gather_mask(
    "half half uint16_t",
    "b, false, 0, {1, 2, 8, 0}",
    lambda a, b: a[:256].reshape(2, -1)[:, unpacked(b, 128)],
)

case("half", "Transpose(d, a);")(lambda d, a, *_: put(d, slice(256), a[:256].reshape(16, 16).T))
case("int16_t", "Transpose(d, d);")(lambda d, *_: put(d, slice(256), d[:256].reshape(16, 16).T))


def trans_data(t, entry, dst, src, params):
    address = "(uint64_t){}.GetPhyAddr()" if entry == "uint64_t" else "{}"
    lists = f"x[i] = {address.format(dst)}, y[i] = {address.format(src)}"
    code = f"{entry} x[16], y[16]; for (int i = 0; i < 16; i++) {lists};"
    return case(t, f"{code} TransDataTo5HD<{t}>(x, y, {{{params}}});")


trans_data("half", "uint64_t", "d[i * 16]", "a[i * 48]", "false, false, 3, 16, 1")(
    lambda d, a, *_: put(d, slice(768), a[:768].reshape(16, 48).T)
)
trans_data("float", "LocalTensor<float>", "d[i * 8]", "(i < 8 ? a : b)[i * 8]", "0, 0, 1, 2, 0")(
    lambda d, a, b, c: put(d, slice(16, 144), np.r_[a[:64], b[64:128]].reshape(16, 8).T)
)
trans_data("int8_t", "uint64_t", "d[i * 32]", "a[i * 32]", "false, true, 1, 0, 0")(
    lambda d, a, *_: put(d.reshape(-1, 32), np.s_[:16, :16], a.reshape(-1, 32)[:16, 16:].T)
)


@case("float float uint32_t", "Sort32(d, a, b, 2);")
def _(d, a, b, c):
    order = np.argsort(-a[:64].reshape(2, 32), kind="stable") + np.array([[0], [32]])
    d[:128:2], d.view(np.uint32)[1:128:2] = a[order.ravel()], b[order.ravel()]


def merging(lengths, valid, stops):
    code = f"uint16_t n[4] = {braces(lengths)};"
    code += f" MrgSort(d, {{a, a[64], a[128], a[192]}}, {{n, {int(stops)}, {valid}, 1}});"
    if stops:
        code += f"{SETTLE}GetMrgSortResult(n[0], n[1], n[2], n[3]);"
        code += " for (int i = 0; i < 4; i++) c.SetValue(i, n[i]);"

    @case("float float int32_t", code, a=lambda a: -np.sort(-a[:256].reshape(4, 64)).ravel())
    def _(d, a, b, c):
        runs = range(valid.bit_count())
        pairs = sorted((-a[64 * r + 2 * i], r, i) for r in runs for i in range(lengths[r]))
        if stops:
            pairs = pairs[: 1 + [i == lengths[r] - 1 for _, r, i in pairs].index(True)]
            c[:4] = np.bincount([r for _, r, _ in pairs], minlength=4)
        put(d, slice(2 * len(pairs)), [a[64 * r + 2 * i :][:2] for _, r, i in pairs])


merging([9, 20, 5, 31], 3, False)
merging([9, 20, 5, 31], 7, False)
merging([9, 20, 15, 31], 15, True)


# ---- The high-level routines ----


def logistic(x):
    return 1 / (1 + np.exp(-x))


ACTIVATIONS = {
    "Sigmoid(d, a, 100);": logistic,
    "Tanh(d, a, b.ReinterpretCast<uint8_t>(), 100);": np.tanh,
    "Silu(d, a, 100);": lambda x: x * logistic(x),
    "Swish(d, a, 100, 0.5);": lambda x: x * logistic(x / 2),
    "FasterGelu(d, a, 100);": lambda x: x * logistic(1.702 * x),
    "Gelu(d, a, 100);": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
}
for code, formula in ACTIVATIONS.items():
    precise = code.replace("Gelu(", "Gelu<half, true>(")
    forms = [("float", code, 2e-6)] + [("half", precise, 1e-3)] * ("Gelu" in code or "Tanh" in code)
    for form in forms:
        case(*form)(
            lambda d, a, *_, formula=formula: put(d, slice(100), formula(a[:100].astype(float)))
        )


def divisor(x, scale):
    """1 + exp(-scale * x), with each step rounded to half."""
    return 1 + np.exp(wide(x * np.float16(-scale))).astype(np.float16)


def gelu_divisor(x):
    return divisor(x + x * x * x * np.float16(0.044715), (8 / np.pi) ** 0.5)


BOTH, A2, A5 = ("2201", "3510"), ("2201",), ("3510",)
for code, chips, formula in [
    ("Sigmoid(d, a, 100);", A2, lambda x: 1 / divisor(x, 1)),
    ("Sigmoid(d, a, 100);", A5, lambda x: logistic(wide(x))),
    ("Silu(d, a, 100);", BOTH, lambda x: x / divisor(x, 1)),
    ("Swish(d, a, 100, 0.3);", BOTH, lambda x: x / divisor(x, 0.3)),
    ("FasterGelu(d, a, 100);", BOTH, lambda x: x / divisor(x, 1.702)),
    ("Gelu(d, a, 100);", BOTH, lambda x: x / gelu_divisor(x)),
    ("Gelu<half, false, true>(d, a, 100);", A2, lambda x: x * reciprocal_estimate(gelu_divisor(x))),
    ("Gelu<half, false, true>(d, a, 100);", A5, lambda x: x / gelu_divisor(x)),
]:
    case("half", code, chips=chips)(lambda d, a, *_, f=formula: put(d, slice(100), f(a[:100])))

# A long row is computed in pieces, of which the last is short.
for types, code, tolerance in [("float", "Silu", 2e-6), ("half", "FasterGelu<half, true>", 1e-3)]:
    scale = 1 if code == "Silu" else 1.702
    case(types, f"{code}(d, a, 1501);", tolerance)(
        lambda d, a, *_, k=scale: put(d, slice(1501), a[:1501] * logistic(k * wide(a[:1501])))
    )
case("half", "Silu(d, a, 2501);")(
    lambda d, a, *_: put(d, slice(2501), a[:2501] / divisor(a[:2501], 1))
)


@case("half", "PadParams p = {1, 2, 7}; PadTiling s = {5, 13, 13}; Pad(d, a, p, s);")
def _(d, a, b, c):
    put(d, slice(80), np.pad(a[:65].reshape(5, 13), [(0, 0), (1, 2)], constant_values=7))


@case("int32_t", "PadParams p = {0, 2, -1}; PadTiling s = {5, 8, 6}; Pad(d, a, p, s);")
def _(d, a, b, c):
    put(d, slice(40), np.pad(a[:40].reshape(5, 8)[:, :6], [(0, 0), (0, 2)], constant_values=-1))


@case("half", "UnPadParams p = {0, 3}; UnPadTiling s = {5, 16}; UnPad(d, a, p, s);")
def _(d, a, b, c):
    put(d, slice(65), a[:80].reshape(5, 16)[:, :13])


for axis, shape in ((0, (1, 24)), (1, (5, 1)), (0, (1, 1))):
    case(
        "int16_t",
        f"uint32_t to[] = {{5, 24}}, from[] = {braces(shape)};"
        f" Broadcast<int16_t, 2, {axis}>(d, a, to, from);",
    )(
        lambda d, a, *_, shape=shape: put(
            d, slice(120), np.broadcast_to(a[: np.prod(shape)].reshape(shape), (5, 24))
        )
    )


@case("half int32_t float", "AscendDequant(d, a, b, {3, 8, 6});")
def _(d, a, b, c):
    d[:48].reshape(3, 16)[:, :6] = a[:24].reshape(3, 8)[:, :6] * b[:6]


@case("float int32_t", "AscendDequant(d, a, 0.25F, {1, 16, 8});")
def _(d, a, b, c):
    d[:16] = a[:16] / 4


# ---- Types of 4 bits, whose counts are mostly those of their bytes ----


def four_bits(name, code, chips):
    views = f"using T = {name}; auto x = d.ReinterpretCast<T>(), y = a.ReinterpretCast<T>();"
    return case("uint8_t", f"{views} (void)y; {code}", chips=chips)


for name, chips, per_byte in [("int4b_t", BOTH, 1), ("fp4x2_e2m1_t", A5, 2)]:
    four_bits(name, "DataCopy(x, home<T>(out, 1)[64], 128);", chips)(
        lambda d, a, *_, n=128 // per_byte: put(d, slice(n), a[32 : 32 + n])
    )
    code = "DataCopy(home<T>(out, 0), y, 128); PipeBarrier<PIPE_ALL>();"
    four_bits(name, code + "DataCopy(d, home<uint8_t>(out, 0), 256);", chips)(
        lambda d, a, *_, n=128 // per_byte: put(d, slice(n), a[:n])
    )
    four_bits(name, "DataCopy(x, y[64], 96);", chips)(lambda d, a, *_: put(d, slice(96), a[32:128]))
    four_bits(name, "y.SetAddrWithOffset(y, 64); DataCopy(x, y, 32);", chips)(
        lambda d, a, *_: put(d, slice(32), a[64:96])
    )
    four_bits(
        name, "DataCopy(x, home<T>(out, 1), Nd2NzParams{2, 4, 64, 256, 64, 4, 1, 256});", chips
    )(lambda d, a, *_: put(d, slice(512), a[:512].reshape(2, 4, 2, 32).swapaxes(1, 2)))
