"""The last lanes of a load count as read only if they can reach a result."""

import numpy as np
import pytest
from registers_harness import *

UB = np.zeros(8192, np.uint8)
OUT = Ref("uint32", 4096)


def first(lanes, each=4):
    byte = np.arange(256)
    return Mask((byte < lanes * each) & (byte % each == 0))


def uses(x, y, m):
    """Ways to drop lanes of x, each of which leaves its result in y."""
    other = Reg(np.zeros(64, np.uint32))
    return {
        "arithmetic": [("reg_compute", "abs", "float", y, x, None, m, 0)],
        "merge": [
            ("reg_dup_bits", "float", y, 0),
            ("reg_compute", "max", "float", y, x, other, m, MERGE_LANES),
        ],
        "later": [
            ("reg_compute", "add", "float", y, other, x, None, 0),
            ("reg_cast", "half", y, "float", y, 0, 0, 0, None),
            ("reg_cast", "float", y, "half", y, 0, 0, 0, m),
        ],
        "select": [("reg_select", "float", y, x, other, m)],
        "reduce": [("reg_reduce", "reduce_max", "per_repeat", "float", y, x, m)],
        "squeeze": [("reg_squeeze", "float", y, x, m)],
        "compare": [
            ("reg_compare", "lt", "float", flags := Mask(), x, other, m),
            ("reg_select", "float", y, other, other, flags),
        ],
    }


def bytes_read(unit, steps):
    result = unit.run(steps, UB)
    assert (result.status, result.findings) == (OK, [])
    return result.footprint(False)


@pytest.mark.parametrize("use", uses(None, None, None))
@pytest.mark.parametrize("lanes", [0, 1, 32, 63, 64])
def test_masked_lanes_are_not_read(unit, use, lanes):
    x, y = Reg(), Reg()
    steps = [("reg_load", x, Ref("float", 64), "load_normal"), *uses(x, y, first(lanes))[use]]
    steps += [("reg_store", OUT, y, "store_normal", None)]
    assert bytes_read(unit, steps) == set(range(64, 64 + 4 * lanes))
    steps += [("reg_store", Ref("uint32", 4352), x, "store_normal", None)]
    assert bytes_read(unit, steps) == set(range(64, 320))


@pytest.mark.parametrize(
    ("mode", "dtype", "read"),
    [
        ("normal", "float", 40),
        ("unaligned", "float", 40),
        ("unpack", "half", 20),
        ("unpack4", "uint8", 10),
        ("upsample", "half", 20),
        ("downsample", "half", 80),
        ("block", "float", 32),
        ("first", "float", 4),
    ],
)
def test_ten_words_of_each_mode(unit, mode, dtype, read):
    x = Reg()
    steps = [("reg_load", x, Ref(dtype), f"load_{mode}")]
    steps += [("reg_store", OUT, x, "store_normal", first(10))]
    assert bytes_read(unit, steps) == set(range(read))


def test_narrow_rows_of_a_long_loop(unit):
    """Past the 64 loads that are followed at once. Every third row is used whole."""
    x, steps, expected, masks = Reg(), [], set(), {5: first(5), 64: first(64)}
    for row in range(200):
        start, lanes = 256 * (row % 15), 64 if row % 3 == 0 else 5
        steps += [("reg_load", x, Ref("float", start), "load_normal")]
        steps += [("reg_store", OUT, x, "store_normal", masks[lanes])]
        expected |= set(range(start, start + 4 * lanes))
    assert bytes_read(unit, steps) == expected


def test_narrow_rows_in_place_from_the_last(unit):
    steps = []
    for start in (128, 0):
        x = Reg()
        steps += [("reg_load", x, Ref("float", start), "load_normal")]
        steps += [("reg_store", Ref("float", start), x, "store_normal", first(32))]
    assert bytes_read(unit, steps) == set(range(256))


def random_step(rng, registers):
    d, e, a, b = (registers[i] for i in [*rng.permutation(4)[:2], *rng.integers(4, size=2)])
    m = first(rng.integers(65)) if rng.random() < 0.7 else None
    src = Ref("uint32", 512 * int(rng.integers(8)))
    dst = Ref("uint32", 4096 + 512 * int(rng.integers(8)))
    part = ("part_low", "part_high")[rng.integers(2)]
    steps = [
        *[("reg_load", d, src, "load_normal")] * 5,
        ("reg_load", d, src._replace(dtype="half"), "load_unpack"),
        ("reg_load", d, src._replace(dtype="half"), "load_downsample"),
        ("reg_load", d, src, "load_block"),
        ("reg_load", d, src, "load_to_blocks"),
        ("reg_load_pair", d, e, src),
        *[("reg_store", dst, a, "store_normal", m)] * 3,
        ("reg_store", dst._replace(dtype="half"), a, "store_pack", m),
        ("reg_store", dst, a, "store_first", None),
        ("reg_store_blocks", dst, a, 2, m),
        ("reg_store_pair", dst, a, b),
        ("reg_store_unaligned", dst, a, 8 * int(rng.integers(9)), Staged()),
        ("reg_compute", "add", "uint32", d, a, b, m, 0),
        ("reg_compute", "add", "uint32", d, a, b, m, MERGE_LANES),
        ("reg_compute", "mul_add_dst", "uint32", d, a, b, m, 0),
        ("reg_cast", "uint32", d, "uint16", a, 1, 0, 0, None),
        ("reg_select", "uint32", d, a, b, m),
        ("reg_reduce", "reduce_sum", "per_repeat", "uint32", d, a, m),
        ("reg_reduce", "reduce_max", "per_repeat", "float", d, a, None),
        ("reg_broadcast", "uint32", d, a, part, m),
        ("reg_interleave", bool(rng.integers(2)), "uint32", d, e, a, b),
        ("reg_pack", bool(rng.integers(2)), "uint32", d, a, part),
        ("reg_permute", "uint32", d, a, b),
        ("reg_squeeze", "uint32", d, a, m),
    ]
    return steps[rng.integers(len(steps))]


def test_bytes_that_are_not_read_change_no_result(unit, rng):
    cut = 0
    for _ in range(500):
        registers = [Reg(np.ones(64, np.uint32)) for _ in range(4)]
        steps = [random_step(rng, registers) for _ in range(rng.integers(3, 16))]
        ub = rng.integers(0, 64, UB.size, np.uint8)
        before = unit.run(steps, ub)
        assert before.status == OK, before.findings
        read = before.footprint(False)
        ub[[byte for byte in range(4096) if byte not in read]] ^= 0x55
        assert (unit.run(steps, ub).ub[..., 4096:] == before.ub[..., 4096:]).all(), steps
        cut += len(read) % 32 != 0
    assert cut > 50
