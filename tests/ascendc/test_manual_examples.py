"""The inputs and results that the vendor's manual prints on the pages of its calls."""

import numpy as np
import pytest
from manual_rows import ANY, DATA, Row, check, words

A2, A5 = ("a2",), ("a5",)
WAIT = " PipeBarrier<PIPE_ALL>(); "
ROWS = []


def read_arrays():
    text = (DATA / "examples.txt").read_text().replace("\n ", "")
    return dict(line.split(": ") for line in text.splitlines() if not line.startswith("#"))


ARRAYS = read_arrays()


def example(types, code, wanted, chips=A2 + A5, ulps=0, **given):
    ROWS.append(Row(types, code, wanted, given, chips, ulps))


def arrays(call, names):
    return {name: ARRAYS[f"{call} {name}"] for name in names.split()}


def up_to(last, first=1):
    return np.arange(first, last + 1)


# ---- Lane by lane: the call, its types, any scalar, a, b and the results ----

# fmt: off
for name, types, scalar, a, b, wanted in [
    ("Abs", "half", "", "0 -1 2 -3", "", "0 1 2 3"),
    ("Exp", "half", "", "0 1 2 3", "", "1 2.719 7.391 20.08"),
    ("Ln", "float", "", "1 2 3 4", "", "0 0.6931~ 1.0986~ 1.3863~"),
    ("Sqrt", "half", "", "1 2 3 4", "", "1 1.414 1.732 2"),
    ("Relu", "half", "", "6.938 -8.86 -0.2263 1.971 1.778", "", "6.938 0 0 1.971 1.778"),
    ("Not", "int16_t", "", "9 -2 8 9 0", "", "-10 1 -9 -10 -1"),
    ("Add", "half", "", "1 2 3 512", "513 514 515 1024", "514 516 518 1536"),
    ("Sub", "half", "", "1 2 3 512", "513 514 515 1024", "-512 -512 -512 -512"),
    ("Mul", "half", "", "1 2 3 512", "2 2 2 2", "2 4 6 1024"),
    ("Div", "half", "", "1 2 3 512", "2 2 2 2", "0.5 1 1.5 256"),
    ("Max", "half", "", "1 2 3 512", "513 512 511 2", "513 512 511 512"),
    ("Min", "half", "", "1 2 3 512", "513 512 511 2", "1 2 3 2"),
    ("And", "int16_t", "", "1 2 3 512", "513 512 511 2", "1 0 3 0"),
    ("Or", "int16_t", "", "1 2 3 512", "513 512 511 2", "513 514 511 514"),
    ("AddRelu", "half", "", "1 -2 3 -6", "1 3 -4 5", "2 1 0 0"),
    ("SubRelu", "half", "", "1 2 3 512", "0 1 4 513", "1 1 0 0"),
    ("AddReluCast", "int8_t half", "", "1 1 3 512", "0 0.5 -4 -513", "1 2 0 0"),
    ("SubReluCast", "int8_t half", "", "1 2 3 512", "0 0.5 4 513", "1 2 0 0"),
    ("MulCast", "int8_t half", "", "1 -2 3 -6", "1 3 -4 5", "1 -6 -12 -30"),
    ("Adds", "int16_t", "2", "1 2 3 512", "", "3 4 5 514"),
    ("Muls", "int16_t", "2", "1 2 3 512", "", "2 4 6 1024"),
    ("Maxs", "int16_t", "2", "1 2 3 512", "", "2 2 3 512"),
    ("Mins", "int16_t", "2", "1 2 3 512", "", "1 2 2 2"),
    ("Axpy", "half", "2", "1 2 3 512", "", "2 4 6 1024"),
    ("LeakyRelu", "half", "0.001", "-287 246 -438 177 596 -950 -293 322 -900", "",
     "-0.287~ 246 -0.438~ 177 596 -0.950~ -0.293~ 322 -0.900~"),
    ("ShiftLeft", "int16_t", "2", "1 2 3 512", "", "4 8 12 2048"),
    ("ShiftRight", "int16_t", "2", "1 2 3 4 5 6 7 512", "", "0 0 0 1 1 1 1 128"),
    ("ShiftLeft", "uint16_t", "1", [0xAAAA], "", [0x5554]),
    ("ShiftRight", "uint16_t", "1", [0xAAAA], "", [0x5555]),
    ("ShiftLeft", "int16_t", "1", [0xAAAA - 2**16], "", [0xD554 - 2**16]),
    ("ShiftLeft", "int16_t", "3", [0xAAAA - 2**16], "", [0xD550 - 2**16]),
    ("ShiftRight", "int16_t", "1", [0xAAAA - 2**16], "", [0xD555 - 2**16]),
    ("ShiftRight", "int16_t", "3", [0xAAAA - 2**16], "", [0xF555 - 2**16]),
]:
    sources = ", ".join(filter(None, ["a", "b" if b else scalar]))
    example(types, f"{name}(d, {sources}, 512);", wanted, a=a, b=b)

example("half", "Reciprocal(d, a, 5);", "-0.1396 -0.1382 0.5645 -0.748 0.2231", A2,
        a="-7.152 -7.24 1.771 -1.339 4.473")
example("half", "Rsqrt(d, a, 5);", "1.094 0.676 0.6113 0.6562 0.4316", A2,
        a="0.8335 2.2 2.672 2.312 5.36")
# fmt: on
example("int16_t", "ShiftRight(d, a, 5, 1, 1, {}, true);", [1], A2, a=[17])
for name, types in {"FusedMulAdd": "half", "MulAddRelu": "half", "MulAddDst": "float half"}.items():
    example(types, f"{name}(d, a, b, 256);", **arrays(name, "a b d wanted"))

# ---- Masks and strides ----

A, B = up_to(512), up_to(1024, 513)
FIRST_64 = np.where(np.arange(512) % 128 < 64, np.arange(514, 1537, 2), 0)
for code, wanted in {
    "Add(d, a, b, 64, 4, {1, 1, 1, 8, 8, 8});": FIRST_64,
    "uint64_t m[2] = {UINT64_MAX, 0}; Add(d, a, b, m, 4, {1, 1, 1, 8, 8, 8});": FIRST_64,
    "Add(d, a, b, 128, 2, {1, 1, 1, 8, 16, 8});": [*range(514, 769, 2), *range(898, 1153, 2)],
    "Add(d, a, b, 128, 2, {1, 2, 1, 8, 16, 8});": [
        start + step for start in range(514, 1235, 48) for step in range(0, 32, 2)
    ],
}.items():
    example("half", code, wanted, a=A, b=B)
ROW_STARTS = np.arange(18 * 64).reshape(18, 64)[:, :8].ravel()
for code in (
    "Copy(d, a, 8, 18, {1, 1, 1, 8});",
    "SetMaskCount(); SetVectorMask<int32_t, MaskMode::COUNTER>(144);"
    "Copy<int32_t, false>(d, a, MASK_PLACEHOLDER, 1, {1, 8, 8, 8});",
):
    example("int32_t", code, [*ROW_STARTS, 0], a=np.arange(18 * 64))

# ---- Comparing and selecting ----

PRIMES, EVENS = [2, 3, 5, 7, 11, 13, 17, 19], up_to(8) * 2
# Left out: LT and the mask of 28, whose full bytes are printed as 127, and GetCmpMask's, as 256.
for mode, byte in {"GT": 240, "GE": 241, "LE": 15, "EQ": 1, "NE": 0b11111110}.items():
    example("uint8_t float", f"Compare(d, a, b, CMPMODE::{mode}, 64);", [byte], a=PRIMES, b=EVENS)
example(
    "uint8_t float",
    "uint64_t m[2] = {0x33333333, 0}; Compare(d, a, b, CMPMODE::LE, m, 1, {1, 1, 1, 1, 8, 8});",
    "51 51 51 51 0 0 0 0",
    A5,
    a=np.repeat(PRIMES, 8),
    b=np.repeat(EVENS, 8),
)
example(
    "uint8_t float",
    f"Compare(a, b, CMPMODE::LT, 64, {{}});{WAIT}GetCmpMask(d);",
    "122 86 237 94 150 3 226 242",
    **arrays("Compare", "a b"),
)
code = "Compares(d, a, -95.16087f, CMPMODE::LT, 256);"
example("uint8_t float", code, **arrays("Compares", "a wanted"))
for name, source in {
    "tensors": "b, SELMODE::VSEL_TENSOR_TENSOR_MODE",
    "scalar": "0.f, SELMODE::VSEL_TENSOR_SCALAR_MODE",
    "same_bits": "b, SELMODE::VSEL_CMPMASK_SPR",
}.items():
    code = f"Select(d, c, a, {source}, 256);"
    example(
        "float float float uint8_t", code, ARRAYS[f"Select {name}"], **arrays("Select", "a b c")
    )
example(
    "uint16_t",
    f"uint64_t n; GatherMask(d, d, 2, false, 0, {{1, 2, 8, 0}}, n);{WAIT}d.SetValue(128, n);",
    [*range(2, 257, 2), 128],
    d=up_to(256),
)

# ---- Casts ----

MODES = ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD")
for mode, wanted in {
    "RINT": "1 2 2 2 2 3",
    "FLOOR": "1 1 1 2 2 2",
    "CEIL": "2 2 2 3 3 3",
    "ROUND": "1 2 2 2 3 3",
    "TRUNC": "1 1 1 2 2 2",
}.items():
    code = f"Cast(d, a, RoundMode::CAST_{mode}, 6);"
    example("int32_t half", code, wanted, a="1.4 1.5 1.6 2.4 2.5 2.6")
example("int32_t half", "Cast(d, a, RoundMode::CAST_CEIL, 256);", **arrays("Cast", "a wanted"))

# The source, the results below and above it, and which of the two each of MODES gives.
# Left out: 1.75 and 2.5 to bf16 and the 8-bit reals, which hold them but are printed as rounding
# them to whole numbers; and 2.5 to e1m2, whose largest value is 1.75.
# fmt: off
for types, source, results, choices, chips in [
    ("half int16_t", 2**12 + 2, (2**12, 2**12 + 4), "00110", A2 + A5),
    ("int8_t half", 127.5, (127, 127), "00000", A2 + A5),
    ("uint8_t half", 1.75, (1, 2), "10110", A2 + A5),
    ("int16_t half", 127.5, (127, 128), "10110", A2 + A5),
    ("int32_t half", -1.5, (-2, -1), "00101", A2 + A5),
    ("half bfloat16_t", 2.90573e-06, (2.861e-06, 2.9e-06), "10110", A5),
    ("int32_t bfloat16_t", 64.5, (64, 65), "00110", A2 + A5),
    ("float int32_t", 2**25 + 3, (2**25, 2**25 + 4), "10110", A2 + A5),
    ("int16_t float", 2**22 + 0.5, (32767, 32767), "00000", A2 + A5),
    ("half float", 0.5 + 2**-12, (0.5, 0.5 + 2**-11), "001101", A2 + A5),
    ("bfloat16_t float", 0.5 + 2**-9 + 2**-11, (0.5, 0.5 + 2**-8), "10110", A2 + A5),
    ("int32_t float", 2**22 + 0.5, (2**22, 2**22 + 1), "00110", A2 + A5),
    ("int64_t float", 2**22 + 0.5, (2**22, 2**22 + 1), "00110", A2 + A5),
    ("float float", 0.5, (0, 1), "00110", A2 + A5),
    ("float int64_t", 2**35 + 2**12 + 2**11, (2**35 + 2**12, 2**35 + 2**13), "10110", A2 + A5),
]:
    for mode, choice in zip(MODES, choices, strict=False):
        code = f"Cast(d, a, RoundMode::CAST_{mode}, 1);"
        example(types, code, [results[int(choice)]], chips, a=[source])
for wide, narrow, source, results, choices, chips in [
    ("half", "int4b_t", 1.5, (1, 2), "10110", A2 + A5),
    ("bfloat16_t", "fp4x2_e2m1_t", 2.5, (2, 3), "00110", A5),
]:
    for mode, choice in zip(MODES, choices, strict=False):
        code = f"auto x = c.ReinterpretCast<{narrow}>(); Cast(x, a, RoundMode::CAST_{mode}, 2);"
        code += f"{WAIT}Cast(d, x, RoundMode::CAST_NONE, 2);"
        example(wide, code, [results[int(choice)]], chips, a=[source])
for types, source, wanted, chips in [
    ("half int8_t", -1, -1, A2 + A5), ("half uint8_t", 1, 1, A2 + A5),
    ("float int16_t", "MAX", 32767, A2 + A5), ("float half", 1.5 - 2**-10, 1.5 - 2**-10, A2 + A5),
    ("float bfloat16_t", 1.5 - 2**-6, 1.5 - 2**-6, A2 + A5),
    ("int16_t int32_t", "MAX", "MAX", A2 + A5),
    ("int64_t int32_t", "MAX", 2**31 - 1, A2 + A5), ("int32_t int64_t", 2**31, "MAX", A2 + A5),
    ("int16_t int8_t", "MAX", 127, A5), ("int32_t int8_t", "MAX", 127, A5),
    ("uint16_t uint8_t", "MAX", 255, A5), ("uint32_t uint8_t", "MAX", 255, A5),
    ("uint8_t int16_t", "MAX", "MAX", A5), ("uint32_t int16_t", "MAX", 32767, A5),
    ("uint32_t int16_t", -1, 0, A5), ("int32_t int16_t", "MAX", 32767, A5),
    ("uint8_t uint16_t", "MAX", "MAX", A5), ("uint32_t uint16_t", "MAX", 65535, A5),
    ("uint8_t int32_t", "MAX", "MAX", A5), ("uint16_t int32_t", "MAX", "MAX", A5),
    ("uint8_t uint32_t", "MAX", "MAX", A5), ("uint16_t uint32_t", "MAX", "MAX", A5),
    ("int16_t uint32_t", "MAX", "MAX", A5),
]:
    example(types, "Cast(d, a, RoundMode::CAST_NONE, 1);", [wanted], chips, a=[source])
# fmt: on

# ---- Reductions ----
# Left out: ReduceMax and ReduceMin, whose inputs are printed only in part.


def marked(lanes, fills, marks):
    """Groups of `lanes` with one fill each, and one other value at a place in each."""
    groups = np.repeat(fills, lanes).reshape(-1, lanes)
    for group, (place, value) in zip(groups, marks.items(), strict=True):
        group[place] = value
    return groups.ravel()


for op, a, wanted in [
    ("MAX", marked(16, [1, 1, 1], {10: 2, 13: 3, 3: 4}), "2 3 4"),
    ("MIN", marked(16, [10, 10, 10], {11: 2, 13: -3, 9: 4}), "2 -3 4"),
    ("SUM", np.repeat([1, 2, 3], 16), "16 32 48"),
]:
    example("half", f"ReduceDataBlock<ReduceType::{op}>(d, a, 128, 1, 1, 1, 8);", wanted, a=a)
code = "ReducePairElem<ReduceType::SUM>(d, a, 128, 1, 1, 1, 8);"
example("half", code, "2 0 4 1 6 2 8 2", a="1 1 1 -1 2 2 -1 2 3 3 3 -1 4 4 -2 4")
PLACES = [3.09944e-06, 5.96046e-06, 1.13249e-06]  # 52, 100 and 19, read as halves
for op, fills, values in [("MAX", [1, 2, 3], [11, 12, 13]), ("MIN", [10, 20, 30], [1, 2, 3])]:
    a = marked(128, fills, dict(zip([52, 100, 19], values, strict=True)))
    for order, columns in {
        "VALUE_INDEX": [values, PLACES],
        "INDEX_VALUE": [PLACES, values],
        "ONLY_VALUE": [values],
        "ONLY_INDEX": [PLACES, [0, 0, 0]],
    }.items():
        code = f"ReduceRepeat<ReduceType::{op}>(d, a, 128, 3, 1, 1, 8, ReduceOrder::ORDER_{order});"
        example("half", code, np.transpose(columns).ravel(), a=a)
example("half", "ReduceSum(d, a, b, 288);", [288] + [0] * 15, a=[1] * 288)
example("half", "ReduceSum(d, a, b, 128, 65, 0);", [8320] + [0] * 15, a=[1] * 128)
for op, neutral in {"SUM": "0", "MAX": "-inf", "MIN": "inf"}.items():
    code = f"ReduceDataBlock<ReduceType::{op}>(d, a, 32, 1, 1, 1, 8);"
    example("float", code, [0] * 4 + [7] * 4, A2, d=[7] * 8)
    example("float", code, [0] * 4 + [neutral] * 4, A5, d=[7] * 8)

# ---- Filling, arranging and copying ----

SQUARE, BACKWARDS = np.arange(256), np.arange(127, -1, -1)
example("half", "Duplicate(d, 18, 256);", [18] * 256)
example("int16_t", "CreateVecIndex(d, 0, 128);", range(128))
example("half", "Brcb(d, a, 2, {1, 8});", up_to(16).repeat(16), a=up_to(16))
for code, chips in {"Gather(d, a, b, 0, 128);": A2 + A5, "Scatter(d, a, b, 0, 128);": A5}.items():
    example("half half uint32_t", code, BACKWARDS, chips, a=range(128), b=2 * BACKWARDS)
example(
    "uint16_t uint16_t uint32_t",
    "Gatherb(d, a, b, 1, {1, 8});",
    np.arange(128).reshape(8, 16)[::-1].ravel(),
    a=range(128),
    b=range(224, -1, -32),
)
example("half", "Transpose(d, a);", SQUARE.reshape(16, 16).T.ravel(), a=SQUARE)
BYTES = np.arange(512).reshape(16, 32) % 128
for types, a, wanted in [
    ("int8_t", BYTES.ravel(), np.pad(BYTES[:, 16:].T, [(0, 0), (16, 0)])),
    ("half", SQUARE, SQUARE.reshape(16, 16).T),
    ("int32_t", range(128), np.arange(128).reshape(16, 8).T),
]:
    code = f"LocalTensor<{types}> x[16], y[16]; constexpr int width = 32 / sizeof({types});"
    code += "for (int i = 0; i < 16; i++) x[i] = d[i * width], y[i] = a[i * width];"
    code += f"TransDataTo5HD<{types}>(x, y, {{true, true, 1, 0, 0}});"
    example(types, code, wanted.ravel(), a=a)

FROM_A, D_BACK = "home<half>(out, 1)", f"{WAIT}DataCopy(d, home<half>(out, 0), 1024);"
for code, wanted in {
    "DataCopy(d, a, 512);": A,
    f"DataCopy(d, {FROM_A}, 512);": A,
    f"DataCopy(d, {FROM_A}, DataCopyParams{{1, 32, 0, 0}});": A,
    "DataCopy(home<half>(out, 0), a, 512);" + D_BACK: A,
    "DataCopy(home<half>(out, 0), a, DataCopyParams{1, 32, 0, 0});" + D_BACK: A,
    f"DataCopy(d, {FROM_A}, Nd2NzParams{{1, 32, 32, 0, 32, 32, 1, 0}});": (
        up_to(1024).reshape(32, 2, 16).swapaxes(0, 1)
    ),
    "DataCopy(home<half>(out, 0), a, Nz2NdParamsFull{1, 32, 32, 1, 32, 32, 1});" + D_BACK: (
        up_to(1024).reshape(2, 32, 16).swapaxes(0, 1)
    ),
}.items():
    example("half", code, [*wanted.ravel(), 0], a=up_to(1024))
code = f"SetPadValue(half(1)); DataCopyPad(d, {FROM_A}, {{1, 40, 0, 0, 0}}, {{false, 0, 12, 0}});"
example("half", code, [*up_to(20), *[1] * 12], a=A)
for name, wanted in {"Max": 2, "Min": 1}.items():
    code = f"SetAtomic{name}<half>(); DataCopy(home<half>(out, 0), a, 256); SetAtomicNone();"
    example("half", code + D_BACK, [wanted] * 256, d=[1] * 256, a=[2] * 256)

# ---- Routines ----

for name in ("Gelu", "FasterGelu"):
    example("half", f"{name}(d, a, 32);", **arrays(name, "a wanted"))
# The manual prints eight decimals of each formula. Swish's beta is printed with the sign that it
# has in the exponent.
for name, beta in {"Sigmoid": "", "Silu": "", "Swish": ", 1.702f"}.items():
    wanted = [f"{float(word):.8f}~" for word in words(ARRAYS[f"{name} wanted"])]
    example("float", f"{name}(d, a, 32{beta});", wanted, ulps=2, **arrays(name, "a"))
# The inputs are printed as halves, and the results as floats.
example(
    "float",
    "Tanh(d, a, 7);",
    "-0.98813187~ -0.9878992~ -0.98761402~ 0 0.98737127~ 0.98761402~ 0.9878992~",
    ulps=2,
    a=np.float16([-2.56, -2.55, -2.54, 0, 2.53, 2.54, 2.55]),
)
example(
    "float int32_t float",
    "AscendDequant(d, a, b, {4, 8, 6});",
    [f"{x}~" if i % 8 < 6 else ANY for i, x in enumerate(words(ARRAYS["AscendDequant wanted"]))],
    a=range(-16, 16),
    b="2.2 -2.2 2.2 -2.2 2.2 -2.2 0 0",
)
code = "uint32_t to[] = {16, 16}, from[] = {16, 1}; Broadcast<float, 2, 1>(d, a, to, from);"
example("float", code, up_to(16).repeat(16), a=up_to(16))
code = "PadParams p = {0, 1, 321}; PadTiling s = {16, 15, 15}; Pad(d, a, p, s);"
PADDED = np.pad(np.arange(240).reshape(16, 15), [(0, 0), (0, 1)], constant_values=321)
example("half", code, PADDED.ravel(), a=range(240))

# ---- Scalar helpers ----

ONES = "~0ull"
# fmt: off
SCALARS = {
    "int64_t": {
        f"GetSFFValue<0>({ONES})": -1, "GetSFFValue<1>(0)": -1, "GetSFFValue<0>(0xFF00)": 0,
        "GetSFFValue<1>(0xFF00)": 8, "GetSFFValue<0>(0xFF)": 8, "GetSFFValue<1>(0xFF)": 0,
        "CountLeadingZero(0xFFFF)": 48, "CountLeadingZero(0)": 64, f"CountLeadingZero({ONES})": 0,
        "GetBitCount<1>(0xFFFF)": 16, "GetBitCount<0>(0xFFFF)": 48,
        **{
            f"Cast<float, int32_t, RoundMode::CAST_{mode}>({source})": int(result)
            for source, results in {1.5: "2122", 2.5: "2233"}.items()
            for mode, result in zip(MODES, results, strict=False)
        },
    },
    "float": {
        "Cast(Cast(3.14159f))": 3.140625,
        "Cast<float, half, RoundMode::CAST_ODD>(3.14159f)": "3.142578~",
    },
}
# fmt: on
for types, results in SCALARS.items():
    code = "".join(f"d.SetValue({i}, {call});" for i, call in enumerate(results))
    example(types, code, results.values())


@pytest.mark.parametrize("chip", A2 + A5)
def test_every_example(ascendc, chip):
    check(ascendc, ROWS, chip)
