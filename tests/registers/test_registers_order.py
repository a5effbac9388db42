"""Random vector functions against a byte-by-byte model of what they touch, and in what order."""

from dataclasses import dataclass

import numpy as np
import pytest
from registers_harness import *
from registers_model import *

UB = np.zeros(16384, np.uint8)
SCRATCH = Reg()
BARRIERS = [("stores", "loads"), ("loads", "stores"), ("stores", "stores")]
BARRIERS += [("loads_and_stores", "loads_and_stores")]
KINDS = {"loads": [False], "stores": [True], "loads_and_stores": [False, True]}
FORMS = ["whole"] * 5 + ["mode", "mode", "masked", "pair", "blocks", "blocks", "indexed", "mask"]


@dataclass
class Access:
    step: tuple
    write: bool
    registers: list  # that it fills or stores
    guides: list  # its mask and its indices
    bytes: set


def used_whole(access):
    """Steps after which no mask can shorten a load."""
    loaded = [r for r in access.registers if isinstance(r, Reg) and not access.write]
    return [("reg_pack", False, "int32", SCRATCH, register, "part_low") for register in loaded]


class Maker:
    """Makes accesses through a few registers."""

    def __init__(self, rng, count):
        self.rng, self.registers, self.flags = rng, [Reg() for _ in range(count)], [Mask(), Mask()]
        self.masks = [Mask(row) for row in rng.permutation(mask_kinds(rng))[:3]]
        self.indices = rng.integers(0, 160, 64).astype(np.uint32)
        self.index = Reg(self.indices)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def form(self):
        """A function from a count of blocks to an access there, as one line of a loop makes."""
        form, write = self.pick(FORMS), self.pick([False, True])
        a, b = self.rng.choice(self.registers, 2, replace=False)
        mask = self.pick([None, *self.masks]) if form in ("masked", "blocks", "indexed") else None
        enabled = enabled_by(mask, 1)[0]
        mode, stride, skew, dtype, each = "normal", self.pick([0, 1, 2, 2, 3, 8]), 0, "float", 4
        if form == "mode":
            mode = self.pick(list(STORE_WIDTHS if write else LOAD_WIDTHS))
            each = self.pick((STORE_WIDTHS if write else LOAD_WIDTHS)[mode])
            dtype, skew = f"uint{8 * each}", int(self.rng.integers(32))
            skew -= skew % alignment(mode, each)
        flags = self.pick(self.flags)

        def at(block):
            start, registers, guides = int(block) * 32 + skew, [a], [mask] * bool(mask)
            ref = Ref(dtype, start)
            if form == "pair":
                step = ("reg_store_pair", ref, a, b) if write else ("reg_load_pair", a, b, ref)
                registers, places = [a, b], range(start, start + 512)
            elif form == "blocks":
                step = ("reg_store_blocks", ref, a) if write else ("reg_load_blocks", a, ref)
                step, places = (
                    (*step, stride, mask),
                    block_places(start, 4, stride, enabled, not write),
                )
            elif form == "indexed":
                step = ("reg_scatter", ref, a) if write else ("reg_gather", a, ref)
                step = (*step, "uint32", self.index, mask)
                places = indexed_places(start, 4, self.indices, enabled)
            elif form == "mask":
                step = ("mask_store", ref, flags) if write else ("mask_load", flags, ref)
                step = (*step, "store_normal" if write else "load_normal")
                registers, places = [flags], range(start, start + 32)
            elif write:
                step = ("reg_store", ref, a, f"store_{mode}", mask)
                places = store_places(mode, start, each, enabled)
            else:
                step, guides = ("reg_load", a, ref, f"load_{mode}"), []
                places = load_places(mode, start, each)
                places = range(start, start + 512) if mode == "downsample" else places
            return Access(step, write, registers, guides, set(np.array(places).tolist()) - {-1})

        return at

    def computation(self):
        """A step, the registers that it writes, and those that it reads."""
        d, a, b = (self.pick(self.registers) for _ in range(3))
        m, other = self.pick(self.flags), self.pick([r for r in self.registers if r is not d])
        return self.pick(
            [
                (("reg_compute", "add", "float", d, a, b, None, 0), [d], [a, b]),
                (("reg_compute", "abs", "float", d, a, None, m, 0), [d], [a, m]),
                (("reg_compute", "max", "int16", d, a, b, m, MERGE_LANES), [d], [d, a, b, m]),
                (("reg_scalar", "mul_add_dst", "half", d, a, 2.0, None, 0), [d], [d, a]),
                (("reg_dup_bits", "float", d, 0), [d], []),
                (("reg_cast", "float", d, "half", a, 1, 0, 0, m), [d], [a, m]),
                (("reg_reduce", "reduce_max", "per_repeat", "float", d, a, m), [d], [a, m]),
                (("reg_compare", "lt", "float", m, a, b, None), [m], [a, b]),
                (("reg_select", "float", d, a, b, m), [d], [a, b, m]),
                (("reg_broadcast", "float", d, a, "part_low", None), [d], [a]),
                (("reg_interleave", False, "half", d, other, a, b), [d, other], [a, b]),
                (("reg_pack", False, "int32", d, a, "part_low"), [d], [a]),
                (("reg_permute", "float", d, a, b), [d], [a, b]),
                (("mask_logic", "xor", m, *self.flags, None), [m], self.flags),
            ]
        )


class Order:
    """An access follows the loads that its registers are made from, those behind a barrier, those
    of its bytes through the same register, and whatever any of them follows."""

    def __init__(self):
        self.steps, self.accesses, self.follows, self.made_from = [], {}, {}, {}
        self.fences, self.barrier_line = {False: set(), True: set()}, 0
        self.races, self.plain_races, self.latest = set(), set(), {}

    def sources(self, registers):
        return set().union(*(self.made_from.get(register, ()) for register in registers))

    def compute(self, step, written, read):
        self.steps.append(step)
        self.made_from |= dict.fromkeys(written, self.sources(read))

    def barrier(self, earlier, later):
        self.steps.append(("reg_barrier", earlier, later))
        self.barrier_line = len(self.steps)
        for line, access in self.accesses.items():
            for kind in KINDS[later] * (access.write in KINDS[earlier]):
                self.fences[kind] |= self.follows[line]

    def judge(self, new):
        """The lines that an access follows, and those that it races with."""
        follows = self.fences[new.write] | self.sources(new.guides + new.registers * new.write)
        rivals = {
            line: old
            for line, old in self.accesses.items()
            if (old.write or new.write) and old.bytes & new.bytes
        }
        for line, old in rivals.items():
            if set(old.registers) & set(new.registers):
                follows |= self.follows[line]
        return follows, set(rivals) - follows

    def access(self, new):
        self.steps.append(new.step)
        line, (follows, rivals) = len(self.steps), self.judge(new)
        self.races |= {(line, rival) for rival in rivals}
        for rival in rivals:
            shared = self.accesses[rival].bytes & new.bytes
            if rival > self.barrier_line and any(self.latest[b // 32] == rival for b in shared):
                self.plain_races.add(line)
        self.accesses[line], self.follows[line] = new, follows | {line}
        self.latest |= {byte // 32: line for byte in new.bytes}
        if not new.write:
            self.made_from |= dict.fromkeys(new.registers, self.follows[line])
        self.steps += used_whole(new)

    def listing(self):
        names = {}

        def word(x):
            return f"{x.kind}{numbers(x, names)}" if isinstance(x, Reg | Mask) else str(x)

        return "\n".join(f"{i} {' '.join(map(word, s))}" for i, s in enumerate(self.steps, 1))


def random_function(rng, length, racy):
    """Unless it may race, it has a barrier only where an access needs one."""
    maker, order = Maker(rng, int(rng.integers(2, 6))), Order()
    while sum(SCRATCH not in step for step in order.steps) < length:
        if rng.random() < 0.25:
            order.compute(*maker.computation())
            continue
        access = maker.form()(maker.pick([0, 0, 0, 1, 4, 8, 8, 16, 32, 32]))
        if not access.bytes:
            continue
        if racy and rng.random() < 0.2:
            order.barrier(*maker.pick(BARRIERS))
        while not racy and (rivals := order.judge(access)[1]):
            kinds = ("loads", "stores")
            order.barrier(kinds[order.accesses[max(rivals)].write], kinds[access.write])
        order.access(access)
    return order


def warnings_of(unit, order):
    result = unit.run(order.steps, UB)
    assert result.status == OK, result.findings
    assert all((f["code"], f["severity"]) == ("race", "warning") for f in result.findings)
    return {tuple(site["line"] for site in finding["sites"]) for finding in result.findings}


@pytest.mark.parametrize(("length", "functions"), [(6, 300), (14, 200), (150, 6)])
def test_ordered_functions_are_silent(unit, rng, length, functions):
    for _ in range(functions):
        order = random_function(rng, length, racy=False)
        assert not warnings_of(unit, order), order.listing()


def test_every_warning_is_a_race(unit, rng):
    for _ in range(200):
        order = random_function(rng, int(rng.integers(3, 14)), racy=True)
        assert not warnings_of(unit, order) - order.races, order.listing()


def test_race_with_the_latest_access_of_a_block_is_found(unit, rng):
    total = 0
    for _ in range(200):
        order = random_function(rng, int(rng.integers(3, 14)), racy=True)
        found = {later for later, _ in warnings_of(unit, order)}
        assert not order.plain_races - found, order.listing()
        total += len(order.plain_races)
    assert total > 200


@pytest.mark.parametrize("rows", [70, 2100])
def test_long_loop_in_place_is_silent(unit, rows):
    """Past the counts of loads and of accesses that the check remembers."""
    x, y, steps = Reg(), Reg(), []
    for row in range(rows // 2):
        steps += [("reg_load", x, Ref("float", 4 * row), "load_first")]
        steps += [("reg_compute", "abs", "float", y, x, None, None, 0)]
        steps += [("reg_store", Ref("float", 4 * row), y, "store_first", None)]
    unit.clean(steps, ub=UB)


def test_store_follows_a_load_from_long_before(unit):
    first, other, total = Reg(), Reg(), Reg()
    for loads in (62, 63, 64, 65, 127, 128, 200):
        steps = [("reg_load", first, Ref("float"), "load_normal")]
        steps += [("reg_load", other, Ref("float", 256), "load_normal")] * loads
        steps += [("reg_compute", "add", "float", total, first, other, None, 0)]
        unit.clean([*steps, ("reg_store", Ref("float"), total, "store_normal", None)], ub=UB)


def test_load_of_other_bytes_does_not_order_two_stores(unit):
    a, b = Reg(), Reg()
    steps = [
        ("reg_dup_bits", "float", a, 0),
        ("reg_store", Ref("float"), a, "store_first", None),
        ("reg_load", b, Ref("float", 128), "load_first"),
        ("reg_store", Ref("float"), b, "store_normal", None),
    ]
    (finding,) = unit.run(steps, UB).findings
    assert [site["line"] for site in finding["sites"]] == [4, 2]


@pytest.mark.parametrize(("lines", "functions"), [(1, 200), (3, 60), (90, 2)])
def test_merged_footprints_are_exact(unit, rng, lines, functions):
    for _ in range(functions):
        maker, steps, touched = Maker(rng, 2), [], {False: set(), True: set()}
        body = [
            (maker.form(), rng.integers(150, 250), rng.integers(-12, 13, 2)) for _ in range(lines)
        ]
        inner, jitter = rng.integers(1, 6), maker.pick([1, 1, 2, 20])
        for turn in range(rng.integers(1, 3 if lines > 3 else 9)):
            for line, (form, first, pitches) in enumerate(body, 1):
                access = form(first + pitches @ divmod(turn, inner) + rng.integers(jitter))
                steps += [
                    ("line", maker.pick([line, line, line, 1])),
                    access.step,
                    *used_whole(access),
                ]
                touched[access.write] |= access.bytes
        result = unit.run(steps, UB)
        assert result.status == OK, result.findings
        assert {write: result.footprint(write) for write in touched} == touched, steps
