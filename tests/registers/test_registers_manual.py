"""The numbers that the vendor's manual prints for a5's registers, in tables and in examples."""

from pathlib import Path

import numpy as np
import pytest
from isa_codes import VALUES
from isa_formats import TYPES, size
from registers_harness import *
from registers_model import *

SPECIAL = ("min", "max", "0", "-0", "nan", "inf", "-inf")
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
INF, NAN = np.inf, np.nan


def number(word, dtype):
    if word not in ("min", "max"):
        return int(word) if "int" in dtype else float(word)
    if dtype in VALUES:
        finite = VALUES[dtype][np.isfinite(VALUES[dtype])]
        return float(getattr(finite, word)())
    if "int" in dtype:
        return int(getattr(ml_dtypes.iinfo(TYPES.get(dtype, ml_dtypes.int4)), word))
    return float(getattr(ml_dtypes.finfo(TYPES[dtype]), word))


def filled(values, dtype):
    """Every lane of a trial holds one of the values."""
    if dtype in VALUES or dtype == "int4":
        codes = np.arange(2 ** int(8 * size(dtype)), dtype=np.uint8)
        table = values_of(codes, dtype).astype(np.float32)
        found = np.uint8([np.argmax(equal(table, np.float32([x]))) for x in values])
        return Reg(np.repeat(found * (17 if size(dtype) < 1 else 1), 256))
    return Reg(np.repeat(np.array(values, TYPES[dtype]), 256 // width(dtype)))


def padded(values, dtype):
    """One register that starts with the values."""
    return Reg(np.pad(np.array(values, TYPES[dtype]), (0, 256 // width(dtype) - len(values))))


def result_of(unit, step, dst, dtype):
    return values_of(elements(unit.clean([step], [dst])[dst], dtype), dtype)


def check_printed(got, words, dtype, what):
    """A number with a fraction is right to the digits that are printed, and any other exactly."""
    for value, word, inputs in zip(got, words, what, strict=True):
        want = number(word, dtype)
        if "." in word:
            digits = len(word.split("e")[0].lstrip("-")) - 2
            assert float(f"{float(value):.{digits}e}") == want, inputs
        else:
            assert equal(np.array([value]), np.array([want], value.dtype))[0], (inputs, value)


# ---- The table of boundary values ----


def read_tables():
    """For each operation and type, rows of the operands and then the result."""
    tables, rows = {}, []
    for line in Path(__file__).with_name("boundary_values.txt").read_text().splitlines():
        if line.startswith(" "):
            first, results = (part.split() for part in line.split(":"))
            pairs = zip(SPECIAL, results, strict=False)
            rows.extend((*first, last, result) for last, result in pairs if result != ".")
        elif line and not line.startswith("#"):
            (op, *dtypes), rows = line.split(), []
            tables |= {(op, dtype): rows for dtype in dtypes}
    return tables


TABLES = read_tables()


def first_lanes(unit, rng, op, dtype, columns, scalar=None):
    """Of each trial's result, in each form that the operation has."""
    a, *others = (filled(column, dtype) for column in columns)
    trials = len(columns[0])
    if op in RELATIONS:
        dst = masks(rng, trials)
        name, b = ("reg_compare", others[0]) if scalar is None else ("reg_compare_scalar", scalar)
        held = unit.clean([(name, op, dtype, dst, a, b, None)], [dst])[dst]
        return [held[:, 0].astype(TYPES[dtype])]
    dst = others[1] if len(others) == 2 else noise(rng, trials)
    if op == "whole":
        modes = [f"round_{mode}" for mode in roundings(dtype, dtype)]
        steps = [("reg_cast", dtype, dst, dtype, a, 0, m, "overflow_default", None) for m in modes]
    elif op.startswith("reduce"):
        scopes = ["per_repeat", "per_block", *["per_pair"] * (op == "reduce_sum")]
        steps = [("reg_reduce", op, scope, dtype, dst, a, None) for scope in scopes]
    elif scalar is not None:
        steps = [("reg_scalar", op, dtype, dst, a, scalar, None, 0)]
    else:
        steps = [("reg_compute", op, dtype, dst, a, others[0] if others else None, None, 0)]
    return [result_of(unit, step, dst, dtype)[:, 0] for step in steps]


def check_rows(unit, rng, op, dtype, rows, scalar=None):
    *operands, results = zip(*rows, strict=True)
    columns = [[number(word, dtype) for word in column] for column in operands]
    for got in first_lanes(unit, rng, op, dtype, columns, scalar):
        check_printed(got, results, dtype, rows)


@pytest.mark.parametrize(("op", "dtype"), TABLES)
def test_boundary_values(unit, rng, op, dtype):
    rows = TABLES[op, dtype]
    check_rows(unit, rng, op, dtype, rows)
    if len(rows[0]) > 2 and dtype != "int64":  # a scalar is a double
        for second in {row[1] for row in rows}:
            some = [row for row in rows if row[1] == second]
            check_rows(unit, rng, op, dtype, some, float(number(second, dtype)))


# The results for min, max, 0, nan, inf and -inf; and after a bar, where they differ, when the cast
# saturates. Left out:
# - int32 to float of max, printed as 65535 in a row that it shares with uint16;
# - e4m3 of the infinities, which it lacks;
# - half to int16 of min and max, which saturate in both columns against the Cast page's rule;
# - the limits of e8m0, whose exponents are misprinted.
CASTS = {
    "int4 half int16 bf16": "-8 7",
    "int8 half int16 int32": "-128 127",
    "uint8 half uint16 uint32": ". 255 0",
    "int16 uint8": ". 255 0",
    "int16 uint32": "0 32767",
    "int16 int4": "0 -1 | -8 7",
    "int16 int32 float half": "-32768 32767",
    "uint16 uint8": ". 255 0",
    "uint16 uint32": ". 65535 0",
    "int32 uint8": ". 255 0",
    "int32 int16": "0 -1 | -32768 32767",
    "int32 int64 float": "-2147483648 2147483647 0",
    "uint32 uint8": ". 255 0",
    "uint32 int16": ". -1 0 | . 32767 0",
    "uint32 uint16": ". 65535 0",
    "int64 int32": "0 -1 | min max",
    "float int16 int32": "0 0 0 0 max min | min max 0 0 max min",
    "float half bf16 e5m2": "-inf inf 0 nan inf -inf | min max 0 0 max min",
    "float e4m3": "nan nan 0 nan nan nan | -448 448 0 . 448 -448",
    "e5m2 float": "-57344 57344 0 nan inf -inf",
    "e4m3 float": "-448 448 0 nan",
    "half int8": "32 -32 0 0 127 -128 | -128 127 0 0 127 -128",
    "half uint8": "32 224 0 0 255 0 | 0 255 0 0 255 0",
    "half int16": ". . 0 0 max min | min max 0 0 max min",
    "half int32": "-65504 65504 0 0 max min",
    "half bf16 float": "-65504 65504 0 nan inf -inf",
    "bf16 int32": "0 0 0 0 max min | min max 0 0 max min",
    "bf16 half": "-inf inf 0 nan inf -inf | -65504 65504 0 0 65504 -65504",
    "bf16 float": "-3.39e38 3.39e38 0 nan inf -inf",
    "bf16 e2m1": "-6 6 0 0 6 -6",
    "bf16 e1m2": "-1.75 1.75 0 0 1.75 -1.75",
    "bf16 e8m0": ". . . nan nan nan",
    "e2m1 bf16": "-6 6",
    "e1m2 bf16": "-1.75 1.75",
    "e8m0 bf16": ". . . nan",
}


def cast_each(unit, rng, source, to, values, mode="even", saturates=False):
    overflow = "saturate" if saturates and to != "float" else "wrap" if "int" in to else "default"
    src, dst = filled(values, source), noise(rng, len(values))
    step = ("reg_cast", to, dst, source, src, 0, f"round_{mode}", f"overflow_{overflow}", None)
    return result_of(unit, step, dst, to)[:, 0]


@pytest.mark.parametrize("types", CASTS)
def test_boundary_values_of_casts(unit, rng, types):
    source, *targets = types.split()
    for saturates in (False, True):
        results = CASTS[types].split("|")[-saturates].split()
        rows = zip((word for word in SPECIAL if word != "-0"), results, strict=False)
        inputs, results = zip(*(row for row in rows if row[1] != "."), strict=True)
        for to in targets:
            values = [number(word, source) for word in inputs]
            got = cast_each(unit, rng, source, to, values, saturates=saturates)
            check_printed(got, results, to, [(word, to, saturates) for word in inputs])


LOW, HIGH, ONES = -(2**31), 2**31 - 1, -1


def test_boundary_values_of_carries_and_whole_products(unit, rng):
    a, b = padded([LOW, LOW, HIGH, HIGH, ONES], "int32"), padded([LOW, HIGH] * 2 + [ONES], "int32")
    low, high, carry = noise(rng, 1), noise(rng, 1), masks(rng, 1)
    # The table does not give its carries in: these are the ones that make its results.
    for subtract, carry_in, want in (
        (False, Mask(np.arange(256) == 16), [0, -1, -1, -2, ONES]),
        (True, Mask(np.ones(256, bool)), [0, 1, -1, 0, 0]),
    ):
        result = unit.clean(
            [("reg_carry", subtract, carry, low, a, b, carry_in, None)], [low, carry]
        )
        assert lanes(result[low], "int32")[0, :5].tolist() == want
    for dtype, lane, want in (
        ("int32", 0, (0, 1073741824)),
        ("int32", 1, (LOW, -1073741824)),
        ("int32", 3, (1, 1073741823)),
        ("uint32", 4, (1, 4294967294)),
    ):
        result = unit.clean([("reg_mul_whole", dtype, low, high, a, b, None)], [low, high])
        assert tuple(lanes(result[part], dtype)[0, lane] for part in (low, high)) == want


def test_boundary_values_of_arange(unit, rng):
    cases = [(t, x, x) for t in ("half", "float") for x in (INF, -INF, NAN)]
    cases += [("float", x, x) for x in (number("min", "float"), number("max", "float"))]
    cases += [(t, x, range(256 // width(t))) for t in ("half", "float") for x in (0, -0.0)]
    cases += [
        ("half", 65504, [65504] * 16 + [INF] * 112),
        # The manual counts 16 32 32 32 16, which would round two of the four ties to odd.
        ("half", -65504, np.repeat([-65504, -65472, -65440, -65408, -65376], [16, 33, 31, 33, 15])),
        ("int8", 127, [127, *range(-128, 127)]),
        ("int8", -128, range(-128, 128)),
        ("int16", 32767, [32767, *range(-32768, -32641)]),
        ("int16", -32768, range(-32768, -32640)),
        ("int16", 10, range(10, 138)),
        ("int32", LOW, range(LOW, -2147483584)),
        ("int32", HIGH, [HIGH, *range(LOW, -2147483585)]),
    ]
    for dtype, start, want in cases:
        for falling in (False, True):
            dst = noise(rng, 1)
            got = result_of(unit, ("reg_arange", dtype, dst, float(start), falling), dst, dtype)[0]
            rising = got[::-1] if falling else got
            assert equal(rising, np.array(want, TYPES[dtype])).all(), (dtype, start, falling)


# ---- The pages of the calls ----

# The bits of the operands and of the result, with subnormals kept and then flushed. Exp's two rows
# for the largest subnormals are left out: their inputs are the results' logarithms, rounded.
SUBNORMALS = [
    ("div", "float", 0x3F800000, 0x8036A794, 0xFF15E301, 0xFF800000),
    ("div", "float", 0x0014440B, 0x0053E3CF, 0x3E775FBC, 0x7FFFFFFF),
    ("sqrt", "float", 0x00776672, None, 0x1FF7402B, 0),
    ("exp", "half", 0xCC29, None, 1, 0),
    ("exp", "float", 0xC2CE8ED0, None, 1, 0),
]


@pytest.mark.parametrize(("op", "dtype", "x", "y", "kept", "flushed"), SUBNORMALS)
def test_subnormals(unit, rng, op, dtype, x, y, kept, flushed):
    word = f"uint{8 * width(dtype)}"
    a, b, dst = filled([x], word), y and filled([y], word), noise(rng, 1)
    for options, want in ((KEEP_SUBNORMALS, kept), (0, flushed)):
        got = result_of(unit, ("reg_compute", op, dtype, dst, a, b, None, options), dst, dtype)
        assert equal(got, np.array([want], word).view(TYPES[dtype])).all(), options


def test_neg_flips_the_sign_of_any_bits(unit, rng):
    for dtype in ("half", "float"):
        word, sign = f"uint{8 * width(dtype)}", 1 << 8 * width(dtype) - 1
        values, dst = [sign - 1, 2 * sign - 1, 1, sign], noise(rng, 4)
        step = ("reg_compute", "neg", dtype, dst, filled(values, word), None, None, 0)
        assert result_of(unit, step, dst, word)[:, 0].tolist() == [x ^ sign for x in values]


def shifted(unit, rng, op, dtype, value, count):
    """By a scalar, and the same by a register if its signed lanes can hold the count."""
    a, dst = filled([value], dtype), noise(rng, 1)
    got = result_of(unit, ("reg_scalar", op, dtype, dst, a, float(count), None, 0), dst, dtype)
    if count < 2 ** (8 * width(dtype) - 1):
        step = ("reg_compute", op, dtype, dst, a, filled([count], dtype), None, 0)
        same(result_of(unit, step, dst, dtype), got, step)
    return int(got[0, 0])


def test_shifts(unit, rng):
    for op, dtype, count, want in (
        ("shift_left", "uint16", 1, 0x5554),
        ("shift_left", "int16", 1, 0xD554),
        ("shift_left", "int16", 3, 0xD550),
        ("shift_right", "uint16", 1, 0x5555),
        ("shift_right", "int16", 1, 0xD555),
        ("shift_right", "int16", 3, 0xF555),
    ):
        value = 0xAAAA - 0x10000 * (dtype == "int16")
        assert shifted(unit, rng, op, dtype, value, count) & 0xFFFF == want
    a = padded([1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 9, 3, 4, 6, 5, 7], "uint16")
    b = padded([1, 2, 3, 4, 1, 2, 3, 4, 2, 3, 1, 2, 3, 1, 2, 1], "int16")
    got = result_of(unit, ("reg_compute", "shift_left", "uint16", a, a, b, None, 0), a, "uint16")
    assert got[0, :16].tolist() == [2, 8, 24, 64, 10, 24, 56, 128, 4, 16, 18, 12, 32, 12, 20, 14]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_shifts_by_more_than_the_width(unit, rng, dtype):
    for count in (8 * width(dtype) + 1, 127, 128, 256, 257, 32767):
        for value in (number("max", dtype), number("min", dtype) + 5):
            assert shifted(unit, rng, "shift_left", dtype, value, count) == 0
            assert shifted(unit, rng, "shift_right", dtype, value, count) == -(value < 0)


# The source, the target, the roundings, the inputs and the results.
ROUNDED = [
    ("float", "int32", "even", [1.4, 1.5, 2.5, 3.5, -1.5], [1, 2, 2, 4, -2]),
    ("float", "int32", "away", [1.4, 1.5, 1.6, -1.5], [1, 2, 2, -2]),
    ("float", "int32", "floor", [1.7, -1.3], [1, -2]),
    ("float", "int32", "ceil", [1.3, -1.7], [2, -1]),
    ("float", "int32", "trunc", [1.7, -1.7], [1, -1]),
    ("float", "float", "even floor trunc", [0.5], [0]),
    ("float", "float", "ceil away", [0.5], [1]),
    ("float", "half", "even floor trunc", [0.5 + 2**-12], [0.5]),
    ("float", "half", "ceil away odd", [0.5 + 2**-12], [0.5 + 2**-11]),
    ("int32", "float", "even ceil away", [2**25 + 3], [2**25 + 4]),
    ("int32", "float", "floor trunc", [2**25 + 3], [2**25]),
]
# The types, the inputs, and the results without and with saturation.
OVERFLOWED = [
    ("half", "uint8", [257, -INF], [1, 0], [255, 0]),
    ("int32", "uint8", [256, 500, -10, 100], [0, 244, 246, 100], [255, 255, 0, 100]),
    ("float", "half", [70000, -70000, INF, NAN], [INF, -INF, INF, NAN], [65504, -65504, 65504, 0]),
    ("float", "int16", [-50000, INF, NAN], [15536, 32767, 0], [-32768, 32767, 0]),
    ("float", "e4m3", [NAN], [NAN], [0]),
    ("int16", "uint32", [-1], [0], [0]),
]


def test_rounding_and_overflow(unit, rng):
    for source, to, modes, values, want in ROUNDED:
        for mode in modes.split():
            assert cast_each(unit, rng, source, to, values, mode).tolist() == want, (values, mode)
    for source, to, values, *results in OVERFLOWED:
        for saturates, want in enumerate(results):
            got = cast_each(unit, rng, source, to, values, saturates=saturates)
            np.testing.assert_array_equal(got, want, f"{source} to {to}")


@pytest.mark.parametrize("slot", [0, 1])
def test_exp_sub_of_halves_reads_its_mask_at_the_halves(unit, rng, slot):
    x, y = (rng.integers(-8, 8, (TRIALS, 128)).astype(np.float16) for _ in range(2))
    dst, mask = noise(rng), masks(rng)
    got = result_of(unit, ("reg_exp_sub_halves", dst, Reg(x), Reg(y), slot, mask), dst, "float")
    want = np.exp((x - y).astype(float))[:, slot::2] * mask.data[:, 2 * slot :: 4]
    np.testing.assert_allclose(got, want, rtol=2**-23)


def test_signed_zeros_nans_and_empty_masks_in_extremes(unit, rng):
    dst, none = noise(rng, 1), Mask(np.zeros(256, bool))
    for op, zero, empty in (("max", 0.0, -INF), ("min", -0.0, INF)):
        a, b = filled([-0.0], "float"), filled([0.0], "float")
        step = ("reg_compute", op, "float", dst, a, b, None, 0)
        same(result_of(unit, step, dst, "float"), np.float32([zero]))
        for values, mask, want, lane in (
            ([-zero] * 5 + [zero] * 59, None, zero, 5),
            ([1, 2, NAN, 3, NAN], None, NAN, 2),
            ([1, 2, 3], none, empty, 0),
        ):
            src = padded(values, "float")
            step = ("reg_reduce", f"reduce_{op}", "per_repeat", "float", dst, src, mask)
            got = result_of(unit, step, dst, "float")[0]
            assert equal(got[:1], np.float32([want])), (op, values)
            assert bits(got)[1:].tolist() == [lane] + [0] * 62


def test_examples_of_moves(unit, rng):
    dst = noise(rng, 1)
    step = ("reg_permute", "half", dst, padded(range(128), "half"), filled([168], "uint16"))
    assert result_of(unit, step, dst, "half")[0, 0] == 40
    step = ("reg_gather", dst, Ref("int8"), "uint16", padded([0, 1], "uint16"), None)
    ub = np.resize(np.int8([40, -40]), 32).view(np.uint8)
    assert lanes(unit.clean([step], [dst], ub)[dst], "int16")[0, :2].tolist() == [40, 216]
    src = padded([0x3210, 0x7654, 0xBA98, 0xFEDC], "uint16")
    step = ("reg_store", Ref("uint8"), src, "store_pack", None)
    stored = unit.clean([step], (), np.zeros(128, np.uint8)).ub
    assert stored.view(np.uint16)[:2].tolist() == [0x5410, 0xDC98]
    mask = masks(rng, 1)
    a = padded([1, 4, 3, 2, 5, 6, 7, 8, 1, 2, 9, 3, 4, 6, 5, 7], "half")
    b = padded([1, 3, 3, 5, 2, 6, 9, 4, 2, 5, 9, 1, 8, 3, 5, 6], "half")
    held = unit.clean([("reg_compare", "eq", "half", mask, a, b, None)], [mask])[mask]
    assert np.flatnonzero(held[0, :32:2]).tolist() == [0, 2, 5, 10, 14]
