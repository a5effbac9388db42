"""A line that comes again takes a quicker way, with the same results, footprints and findings."""

import numpy as np
import pytest
from registers_harness import *
from registers_model import *

UB_BYTES = 16384
ONE_LINE = ("line", 1000)


@pytest.fixture
def ub(rng):
    return rng.integers(0, 256, UB_BYTES, np.uint8)


def modes(table):
    return [(mode, each) for mode, widths in table.items() for each in widths]


def codes(result):
    return [finding["code"] for finding in result.findings]


@pytest.mark.parametrize(("mode", "each"), modes(LOAD_WIDTHS))
def test_loads(unit, rng, ub, mode, each):
    x, steps, want = Reg(), [ONE_LINE], ub.copy()
    for out in range(8192, 12288, 256):
        start = int(rng.integers(200)) * alignment(mode, each)
        steps += [("reg_load", x, Ref(f"uint{8 * each}", start), f"load_{mode}")]
        steps += [("reg_store", Ref("uint8", out), x, "store_normal", None)]
        want[out : out + 256] = load(ub, load_places(mode, start, each))
    same(unit.clean(steps, (), ub).ub, want)


@pytest.mark.parametrize(("mode", "each"), modes(STORE_WIDTHS))
def test_stores(unit, rng, ub, mode, each):
    x, steps, want, written = noise(rng, 1), [ONE_LINE], ub, set()
    for enabled in rng.permutation([*mask_kinds(rng), *np.ones((4, 256), bool)]):
        start = int(rng.integers(400)) * alignment(mode, each)
        steps += [("reg_store", Ref(f"uint{8 * each}", start), x, f"store_{mode}", Mask(enabled))]
        places = store_places(mode, start, each, enabled)
        want, written = store(want, places, x.data[0]), written | set(places) - {-1}
    result = unit.clean(steps, (), ub)
    same(result.ub, want)
    assert result.footprint(write=True) == written


@pytest.mark.parametrize(
    ("last", "code"),
    [(48, "misaligned"), (UB_BYTES - 224, "out-of-bounds"), (-32, "out-of-bounds")],
)
def test_a_later_store_is_checked(unit, rng, ub, last, code):
    x = noise(rng, 1)
    steps = [("reg_store", Ref("float", at), x, "store_normal", None) for at in (0, 256, last)]
    assert codes(unit.run([ONE_LINE, *steps], ub)) == [code]


@pytest.mark.parametrize("each", [1, 2, 4, 8])
def test_unaligned_stores(unit, rng, ub, each):
    x, staged, dtype, steps, want = (
        noise(rng, 1),
        Staged(),
        f"uint{8 * each}",
        [ONE_LINE],
        ub.copy(),
    )
    start = end = 3 * each
    for count in rng.permutation([*rng.integers(0, 256 // each, 40), *[256 // each] * 10]):
        steps += [("reg_store_unaligned", Ref(dtype, end), x, int(count), staged)]
        want[end : end + count * each] = x.data[0, : count * each]
        end += int(count) * each
    result = unit.clean([*steps, ("reg_store_rest", Ref(dtype, end), staged)], (), ub)
    same(result.ub, want)
    assert result.footprint(write=True) == set(range(start, end))


@pytest.mark.parametrize(
    ("offset", "count", "code"),
    [
        (512, 65, "field-range"),
        (512, 2**32 + 8, "field-range"),
        (514, 64, "misaligned"),
        (UB_BYTES - 224, 64, "out-of-bounds"),
    ],
)
def test_a_later_unaligned_store_is_checked(unit, rng, ub, offset, count, code):
    x, staged = noise(rng, 1), Staged()
    uses = [(0, 64), (256, 64), (offset, count)]
    steps = [("reg_store_unaligned", Ref("float", at), x, n, staged) for at, n in uses]
    assert codes(unit.run([ONE_LINE, *steps], ub)) == [code]


def test_a_later_mode_is_checked(unit, rng, ub):
    x = noise(rng, 1)
    load, store = ("reg_load", x, Ref("float")), ("reg_store", Ref("float"), x)
    for mode in (16, 32, -16):
        steps = [(*load, 0), (*store, 0, None)] * 2
        for bad in ((*load, mode), (*store, mode, None)):
            assert codes(unit.run([ONE_LINE, *steps, bad], ub)) == ["invalid-argument"]


def test_a_later_call_is_checked(unit, rng):
    x, y = noise(rng, 1), noise(rng, 1)
    add = ("reg_compute", "add", "float", y, x, x, None, 0)
    shift = ("reg_scalar", "shift_left", "int32", y, x, 2.0, None, 0)
    for good, bad, code in [
        (add, ("reg_compute", "add", "float", y, x, None, None, 0), "invalid-argument"),
        (add, ("reg_compute", "add", "float", None, x, x, None, 0), "invalid-argument"),
        (add, ("reg_compute", "add", 0, y, x, x, None, 0), "invalid-argument"),
        (shift, ("reg_scalar", "shift_left", "int32", y, None, 2.0, None, 0), "invalid-argument"),
        (shift, ("reg_scalar", "shift_left", "int32", y, x, -2.0, None, 0), "field-range"),
    ]:
        assert codes(unit.run([ONE_LINE, good, good, good, bad])) == [code], bad


def test_scalars_that_change(unit, rng):
    x = Reg(rng.integers(-99, 99, 64).astype(np.int32))
    uses = [("add", 3), ("mul", 3), ("mul", 5), ("shift_right", 5), ("shift_right", 70)]
    uses = [use for use in uses for _ in range(3)]
    outs = [noise(rng, 1) for _ in uses]
    steps = [
        ("reg_scalar", op, "int32", out, x, float(scalar), None, 0)
        for (op, scalar), out in zip(uses, outs, strict=True)
    ]
    result, values = unit.clean([ONE_LINE, *steps], outs), x.data.view(np.int32)
    for (op, scalar), out in zip(uses, outs, strict=True):
        want = {"add": values + scalar, "mul": values * scalar}.get(op, values >> min(scalar, 31))
        same(result[out].view(np.int32), want, (op, scalar))


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize("each", [1, 2, 4, 8])
def test_random_indices_touch_only_their_elements(unit, rng, ub, write, each):
    x, steps, want, touched = noise(rng, 1), [ONE_LINE], ub, set()
    index_type = f"uint{8 * max(each, 2)}"
    for enabled in [np.ones(256, bool)] * 6 + [rng.random(256) < 0.5] * 2:
        indices = rng.integers(0, 1500, 256 // max(each, 2)).astype(index_type)
        start = int(rng.integers(2, 40)) * 32
        ref, places = Ref(f"uint{8 * each}", start), indexed_places(start, each, indices, enabled)
        step = ("reg_scatter", ref, x) if write else ("reg_gather", x, ref)
        steps += [(*step, index_type, Reg(indices), Mask(enabled))]
        want, touched = store(want, places, x.data[0]) if write else ub, touched | set(places)
    result = unit.clean(steps, [] if write else [x], ub)
    same(result.ub, want)
    assert result.footprint(write) == touched - {-1}
    if not write:
        same(result[x], load(ub, places))


def test_loads_that_are_each_cut_elsewhere(unit, rng, ub):
    """More than the 64 loads that the unit can tell apart at a time."""
    x, tails = Reg(), {n: Mask(np.arange(256) < 4 * n) for n in range(0, 65, 3)}
    steps, read = [ONE_LINE], set()
    for start in rng.integers(0, 500, 100) * 32:
        lanes = int(rng.choice(list(tails)))
        steps += [("reg_load", x, Ref("float", int(start)), "load_normal")]
        steps += [("reg_compute", "abs", "float", x, x, None, tails[lanes], 0)]
        read |= set(range(start, start + 4 * lanes))
    assert unit.clean(steps, (), ub).footprint(write=False) == read
