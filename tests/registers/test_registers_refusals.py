"""Bad input gives a finding that names the cause, with any options, and never a crash."""

import numpy as np
import pytest
from registers_harness import *
from registers_model import *

UB = np.arange(1024).astype(np.uint8)
OPTIONS = [{}, {"check": "none"}, {"keep_going": "on"}, {"check": "none", "keep_going": "on"}]
WILD = (-1, 1000, 2**31 - 1, -(2**31))
FAR = (2**20, -32, 2**40, -(2**40), 2**63 - 32, -(2**63))
A, B, C, D = (Reg(np.zeros(64, np.uint32)) for _ in range(4))
M, N, P, Q = (Mask(np.ones(256, bool)) for _ in range(4))
ROW, STAGED = Ref("float"), Staged()

# A good use of every call. A mask that is given as None may be NULL.
CALLS = {
    "reg_compute": ("add", "float", A, B, C, None, 0),
    "reg_scalar": ("add", "int32", A, B, 1.0, None, 0),
    "reg_dup_bits": ("float", A, 1),
    "reg_arange": ("float", A, 1.0, False),
    "reg_cast": ("half", A, "float", B, 0, "round_even", "overflow_default", None),
    "reg_exp_sub_halves": (A, B, C, 0, None),
    "reg_reduce": ("reduce_sum", "per_repeat", "float", A, B, None),
    "reg_compare": ("lt", "float", M, A, B, None),
    "reg_compare_scalar": ("lt", "int32", M, A, 1.0, None),
    "reg_select": ("float", A, B, C, None),
    "reg_broadcast": ("float", A, B, "part_low", None),
    "reg_interleave": (False, "float", A, B, C, D),
    "reg_pack": (False, "int32", A, B, "part_low"),
    "reg_permute": ("float", A, B, C),
    "reg_squeeze": ("float", A, B, None),
    "reg_carry": (False, M, A, B, C, None, None),
    "reg_mul_whole": ("int32", A, B, C, D, None),
    "reg_histogram": (False, "part_low", A, B, None),
    "reg_count_before": ("int32", A, None),
    "mask_first": ("float", M, 3),
    "mask_every": ("float", M, 3),
    "mask_logic": ("and", M, N, P, None),
    "mask_select": (M, N, P, None),
    "mask_interleave": (False, "float", M, N, P, Q),
    "mask_pack": (False, M, N, "part_low"),
    "reg_load": (A, ROW, "load_normal"),
    "reg_store": (ROW, A, "store_normal", None),
    "reg_load_pair": (A, B, ROW),
    "reg_store_pair": (ROW, A, B),
    "reg_load_blocks": (A, ROW, 2, None),
    "reg_store_blocks": (ROW, A, 2, None),
    "reg_store_unaligned": (ROW, A, 64, STAGED),
    "reg_store_rest": (ROW, STAGED),
    "reg_gather": (A, ROW, "uint32", B, None),
    "reg_scatter": (ROW, A, "uint32", B, None),
    "reg_gather_blocks": (A, ROW, B, None),
    "mask_load": (M, ROW, "load_normal"),
    "mask_store": (ROW, M, "store_normal"),
    "reg_barrier": ("stores", "loads"),
}
TRANSFERS = [name for name, arguments in CALLS.items() if ROW in arguments]
CAUSES = {
    "cv_dtype": "type",
    "cv_vector_op": "operation|masks have",
    "cv_round": "round",
    "cv_overflow": "overflow",
    "cv_reduce_op": "reduction",
    "cv_reduce_scope": "scope",
    "cv_relation": "relation",
    "cv_part": "part",
    "cv_load_mode": "mode|is loaded",
    "cv_store_mode": "mode|is stored",
    "cv_accesses": "barrier",
}


def changed(name, place, value):
    return (name, *CALLS[name][:place], value, *CALLS[name][place + 1 :])


def at(name, ref):
    return changed(name, CALLS[name].index(ROW), ref)


def refused(unit, step, code, words, variants=OPTIONS, **more):
    for options in variants:
        result = unit.run([step], UB, **options, **more)
        assert result.status == KERNEL_ERROR, (step, options)
        (finding,) = result.findings
        assert (finding["code"], finding["severity"]) == (code, "error"), (step, finding)
        assert re.search(words, finding["message"]), (step, finding["message"])
        assert finding["sites"][0]["line"] == 1
        same(result.ub, UB, step)


def test_every_call_is_listed(root):
    declared = re.findall(
        r"CV_API \w+ cv_(\w+)_at\(", (root / "include/cubevec/registers.h").read_text()
    )
    assert sorted(declared) == sorted(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_place(unit, name):
    step = (name, *CALLS[name])
    unit.clean([step], step, UB)
    refused(unit, step, "invalid-argument", "inside a vector function", where="outside")
    for where in ("inside", "outside"):
        refused(unit, step, "no-such-path", "a2 has no vector registers", chip="a2", where=where)


@pytest.mark.parametrize("name", [name for name in CALLS if name != "reg_barrier"])
def test_null_register(unit, name):
    for place, argument in enumerate(CALLS[name]):
        if isinstance(argument, Reg | Mask | Staged):
            refused(unit, changed(name, place, None), "invalid-argument", "NULL|two sources")


@pytest.mark.parametrize("name", [n for n in CALLS if any(type(a) is str for a in CALLS[n])])
def test_wild_enumerator(unit, name):
    for place, argument in enumerate(CALLS[name]):
        for enum in (e for e in CAUSES if isinstance(argument, str) and argument in ENUMS[e]):
            nearest = [max(ENUMS[enum].values()) + 1, *[0] * (enum in ("cv_dtype", "cv_accesses"))]
            for i, value in enumerate((*nearest, *WILD)):
                step = changed(name, place, value)
                refused(unit, step, "invalid-argument", CAUSES[enum], OPTIONS[i % 2 :: 2])


@pytest.mark.parametrize("name", TRANSFERS)
def test_bad_reference(unit, name):
    refused(unit, at(name, Ref("float", place=0)), "invalid-argument", "missing")
    refused(unit, at(name, Ref("float", place=2)), "no-such-path", "only UB")
    for dtype in (0, *WILD):
        refused(unit, at(name, Ref(dtype)), "invalid-argument", "type", OPTIONS[::3])
    for offset in FAR if name != "reg_store_rest" else ():
        refused(unit, at(name, Ref("float", offset)), "out-of-bounds", "ub")


def test_staged_bytes_outside_the_memory(unit):
    for options in OPTIONS:
        steps = [("reg_store_unaligned", ROW, A, 3, STAGED)]
        result = unit.run([*steps, ("reg_store_rest", Ref("float", 2**20 + 12), STAGED)], **options)
        assert [finding["code"] for finding in result.findings] == ["out-of-bounds"]


MISALIGNED = [(at(n, Ref("float", 2 if "unal" in n else 16))) for n in TRANSFERS if "rest" not in n]
MISALIGNED += [
    ("reg_load", A, Ref(f"uint{8 * each}", alignment(mode, each) // 2), f"load_{mode}")
    for mode, widths in LOAD_WIDTHS.items()
    for each in widths[-2:]
    if alignment(mode, each) > 1
]
MISALIGNED += [
    ("reg_store", Ref("float", 2), A, "store_first", None),
    ("reg_store", Ref("half", 16), A, "store_pack", None),
    ("reg_store", Ref("int8", 16), A, "store_pack4", None),
    ("mask_load", M, Ref("uint8", 8), "load_upsample"),
    ("mask_load", M, Ref("uint8", 16), "load_downsample"),
    ("mask_store", Ref("uint8", 8), M, "store_pack"),
]


@pytest.mark.parametrize("step", MISALIGNED, ids=lambda step: step[0])
def test_misaligned_address(unit, step):
    assert [finding["code"] for finding in unit.run([step], UB).findings] == ["misaligned"]
    assert unit.run([step], UB, check="none").status == OK


def indices(dtype, last):
    values = np.zeros(256 // width(dtype), dtype)
    values[7] = last
    return Reg(values)


@pytest.mark.parametrize("start", [UB.size, 2**20], ids=["past the buffer", "past the memory"])
def test_a_bad_index_is_hinted_at(unit, start):
    elements, offsets = indices("uint32", start // 4), indices("uint32", start)
    for step in (
        ("reg_gather", A, ROW, "uint32", elements, None),
        ("reg_scatter", ROW, A, "uint32", elements, None),
        ("reg_gather_blocks", A, ROW, offsets, None),
    ):
        (finding,) = unit.run([step], UB).findings
        assert finding["code"] == "out-of-bounds"
        assert finding["hint"].startswith("check the indices")
    (finding,) = unit.run(
        [("reg_store", Ref("float", start), A, "store_normal", None)], UB
    ).findings
    assert finding["hint"].startswith("check the offset")


def bad_fields():
    for name in ("reg_load_blocks", "reg_store_blocks"):
        for stride in (-1, 2**16, 2**63 - 1, -(2**63)):
            yield changed(name, 2, stride), "field-range", "stride"
        yield changed(name, 2, 2**16 - 1), "out-of-bounds", "ub"
    for count in (-1, 65, 2**63 - 1, -(2**63)):
        yield changed("reg_store_unaligned", 2, count), "field-range", "64 lanes"
    for count in (-1, 2**32, 2**63 - 1, -(2**63)):
        yield changed("mask_first", 2, count), "field-range", "count"
    for step in (0, 2, 5, -1, 2**63 - 1):
        yield changed("mask_every", 2, step), "invalid-argument", "step"
    for slot in (-1, 2, 2**32, -(2**63)):
        yield changed("reg_cast", 4, slot), "invalid-argument", "slot"
        yield changed("reg_exp_sub_halves", 3, slot), "invalid-argument", "slot"
    for scalar in (0.5, 2.0**32, -1e300, np.inf, np.nan):
        yield changed("reg_scalar", 4, scalar), "field-range", "scalar"
        yield changed("reg_compare_scalar", 4, scalar), "field-range", "scalar"
        yield ("reg_arange", "int32", A, scalar, False), "field-range", "scalar"
    for dtype, index, last in (
        ("float", "uint32", 2**16),
        ("float", "uint32", 2**32 - 1),
        ("int64", "uint64", 2**61),
        ("int64", "uint64", 2**64 - 1),
    ):
        wild = indices(index, last)
        yield ("reg_gather", A, Ref(dtype), index, wild, None), "out-of-bounds", "ub"
        yield ("reg_scatter", Ref(dtype), A, index, wild, None), "out-of-bounds", "ub"
    yield changed("reg_gather_blocks", 2, indices("uint32", 2**32 - 32)), "out-of-bounds", "ub"
    yield changed("reg_gather_blocks", 2, indices("uint32", 48)), "misaligned", "48"
    for dtype in ("int32", "uint8"):
        yield ("reg_scalar", "shift_left", dtype, A, B, -1.0, None, 0), "field-range", "shift"
    for step, words in (
        (changed("reg_compute", 6, 4), "options"),
        (changed("reg_scalar", 6, 2**32 - 1), "options"),
        (changed("reg_compute", 6, KEEP_SUBNORMALS), "subnormals"),
        (("reg_compute", "mul", "float", A, B, C, None, MERGE_LANES), "merge"),
        (changed("reg_compute", 0, "exp"), "one source"),
        (changed("reg_scalar", 0, "abs"), "no scalar"),
        (changed("reg_interleave", 3, A), "destinations"),
        (changed("mask_interleave", 3, M), "destinations"),
        (changed("mask_logic", 0, "not"), "of one"),
        (changed("reg_gather", 2, "uint16"), "index"),
        (changed("reg_scatter", 2, "int32"), "index"),
        (("reg_reduce", "reduce_max", "per_pair", "float", A, B, None), "pairs"),
        (("reg_barrier", "loads", "loads"), "barrier"),
        (("reg_barrier", "stores", "loads_and_stores"), "barrier"),
        (changed("mask_load", 2, "load_block"), "mask"),
        (changed("mask_store", 2, "store_first"), "mask"),
    ):
        yield step, "invalid-argument", words


@pytest.mark.parametrize(("step", "code", "words"), list(bad_fields()))
def test_bad_field(unit, step, code, words):
    refused(unit, step, code, words)


@pytest.mark.parametrize("op", ENUMS["cv_vector_op"])
def test_type_that_an_operation_lacks(unit, op):
    for dtype in sorted(set(DTYPES) - set((UNARY | BINARY).get(op, ()))) * (op != "move"):
        step = ("reg_compute", op, dtype, A, B, C if op in BINARY else None, None, 0)
        refused(unit, step, "invalid-argument", op, [{}])


@pytest.mark.parametrize("source", DTYPES)
def test_cast_that_registers_lack(unit, source):
    for to in (to for to in DTYPES if (source, to) not in CAST_PAIRS):
        step = ("reg_cast", to, A, source, B, 0, "round_even", "overflow_default", None)
        refused(unit, step, "invalid-argument", f"{source} to {to}", [{}])


def test_rounding_that_a_cast_lacks(unit):
    """Where nothing can be lost, the common modes mean nothing and do no harm."""
    for source, to in CAST_PAIRS:
        strict = to in ("hif8", "e4m3", "e5m2")
        modes = {"odd", "hybrid", *(("even", "away", "floor", "ceil", "trunc") if strict else ())}
        for mode in sorted(modes - set(roundings(source, to))):
            step = ("reg_cast", to, A, source, B, 0, f"round_{mode}", "overflow_default", None)
            refused(unit, step, "invalid-argument", "round", [{}])


def test_type_that_a_mode_lacks(unit):
    for each, dtype in ((1, "int8"), (2, "half"), (4, "float"), (8, "int64")):
        for mode in ("to_blocks", "upsample", "downsample", "unpack", "unpack4"):
            if each not in LOAD_WIDTHS[mode]:
                refused(
                    unit, ("reg_load", A, Ref(dtype), f"load_{mode}"), "invalid-argument", dtype
                )
        for mode in ("pack", "pack4"):
            if each not in STORE_WIDTHS[mode]:
                step = ("reg_store", Ref(dtype), A, f"store_{mode}", None)
                refused(unit, step, "invalid-argument", dtype)


def test_keep_going_skips_only_the_bad_call(unit):
    steps = [("reg_dup_bits", "uint8", A, 7), changed("reg_compute", 1, "e4m3")]
    result = unit.run([*steps, ("reg_store", ROW, A, "store_normal", None)], UB, keep_going="on")
    assert [finding["sites"][0]["line"] for finding in result.findings] == [2]
    same(result.ub, np.where(np.arange(1024) < 256, np.uint8(7), UB))
