"""Loads and stores: what moves, and the bytes that the checks are told about."""

import numpy as np
import pytest
from registers_harness import *
from registers_model import *

UB_BYTES = 4096
OF_WIDTH = {1: ("int8", "e4m3"), 2: ("half", "uint16"), 4: ("float", "int32"), 8: ("int64",)}


def typed(widths):
    return [dtype for each in widths for dtype in OF_WIDTH[each]]


def modes(table):
    return [(mode, dtype) for mode, widths in table.items() for dtype in typed(widths)]


@pytest.fixture
def ub(rng):
    return rng.integers(0, 256, UB_BYTES, np.uint8)


def each_mask(rng):
    return [(None, np.ones(256, bool)), *((Mask(row), row) for row in mask_kinds(rng))]


def check_load(unit, ub, step, targets, reads=None):
    """`targets` has the places of each register."""
    result = unit.clean([step], targets, ub)
    for dst, places in targets.items():
        same(result[dst], load(ub, places), step)
    same(result.ub, ub)
    used = set(np.concatenate(list(targets.values()))) - {-1}
    assert used <= result.footprint(write=False) <= set(reads or used), step
    assert not result.footprint(write=True)


def check_store(unit, ub, step, sources):
    result, want = unit.clean([step], (), ub), ub
    for src, places in sources:
        want = store(want, places, src.data[0])
    same(result.ub, want, step)
    written = set(np.concatenate([places for _, places in sources])) - {-1}
    assert (result.footprint(write=True), result.footprint(write=False)) == (written, set()), step


@pytest.mark.parametrize(("mode", "dtype"), modes(LOAD_WIDTHS))
def test_load(unit, rng, ub, mode, dtype):
    each = width(dtype)
    span = 512 if mode == "downsample" else load_places(mode, 0, each).max() + 1
    for start in (0, alignment(mode, each), 35 * alignment(mode, each), UB_BYTES - span):
        dst = noise(rng, 1)
        step = ("reg_load", dst, Ref(dtype, start), f"load_{mode}")
        places = load_places(mode, start, each)
        check_load(unit, ub, step, {dst: places}, range(start, start + span))


@pytest.mark.parametrize(("mode", "dtype"), modes(STORE_WIDTHS))
def test_store(unit, rng, ub, mode, dtype):
    for mask, enabled in each_mask(rng):
        src, start = noise(rng, 1), int(rng.integers(100)) * alignment(mode, width(dtype))
        step = ("reg_store", Ref(dtype, start), src, f"store_{mode}", mask)
        check_store(unit, ub, step, [(src, store_places(mode, start, width(dtype), enabled))])


@pytest.mark.parametrize("dtype", typed((1, 2, 4, 8)))
def test_pairs(unit, rng, ub, dtype):
    a, b = noise(rng, 1), noise(rng, 1)
    for start in (0, 96, UB_BYTES - 512):
        even, odd = pair_places(start, width(dtype))
        check_load(unit, ub, ("reg_load_pair", a, b, Ref(dtype, start)), {a: even, b: odd})
        for second in (a, b):
            step = ("reg_store_pair", Ref(dtype, start), a, second)
            check_store(unit, ub, step, [(a, even), (second, odd)])


@pytest.mark.parametrize("stride", [0, 1, 2, 17])
@pytest.mark.parametrize("dtype", ["int8", "half", "float"])
def test_blocks(unit, rng, ub, dtype, stride):
    for mask, enabled in each_mask(rng):
        r, ref = noise(rng, 1), Ref(dtype, int(rng.integers(8)) * 32)
        read, written = (
            block_places(ref.offset_bytes, width(dtype), stride, enabled, whole_blocks)
            for whole_blocks in (True, False)
        )
        check_load(unit, ub, ("reg_load_blocks", r, ref, stride, mask), {r: read})
        if stride:
            check_store(unit, ub, ("reg_store_blocks", ref, r, stride, mask), [(r, written)])


def test_disabled_lanes_may_lie_outside_the_memory(unit, rng, ub):
    r, enabled, ref = noise(rng, 1), np.arange(256) < 20, Ref("float", UB_BYTES - 32)
    mask, index = Mask(enabled), np.where(enabled[::4], np.arange(64), 2**32 - 1).astype(np.uint32)
    read, written = (block_places(ref.offset_bytes, 4, 30000, enabled, w) for w in (True, False))
    check_load(unit, ub, ("reg_load_blocks", r, ref, 30000, mask), {r: read})
    check_store(unit, ub, ("reg_store_blocks", ref, r, 30000, mask), [(r, written)])
    check_load(unit, ub, ("reg_gather", r, ref, "uint32", Reg(index), mask), {r: written})
    check_store(unit, ub, ("reg_scatter", ref, r, "uint32", Reg(index), mask), [(r, written)])


@pytest.mark.parametrize("finish", [False, True])
@pytest.mark.parametrize("dtype", typed((1, 2, 4, 8)))
def test_unaligned_stores(unit, rng, ub, dtype, finish):
    each = width(dtype)
    for trial in range(30):
        start = end = int(rng.integers(64)) * each
        staged, steps, want = Staged(), [], ub.copy()
        for _ in range(1 + trial % 6):
            src = noise(rng, 1)
            count = int(rng.choice([0, 1, 3, 32 // each, 256 // each, rng.integers(256 // each)]))
            steps.append(("reg_store_unaligned", Ref(dtype, end), src, count, staged))
            want[end : end + count * each] = src.data[0, : count * each]
            end += count * each
        if finish:
            steps.append(("reg_store_rest", Ref(dtype, end), staged))
        else:
            end = max(start, end // 32 * 32)
            want[end:] = ub[end:]
        result = unit.clean(steps, (), ub)
        same(result.ub, want, steps)
        assert result.footprint(write=True) == set(range(start, end)), steps


def test_staging_is_empty_after_the_rest(unit, rng, ub):
    src, staged, steps, want = noise(rng, 1), Staged(), [], ub.copy()
    for start, count in ((12, 3), (1000, 64), (520, 1)):
        steps.append(("reg_store_unaligned", Ref("float", start), src, count, staged))
        steps.append(("reg_store_rest", Ref("float", start + 4 * count), staged))
        want[start : start + 4 * count] = src.data[0, : 4 * count]
    same(unit.clean(steps, (), ub).ub, want)


INDEXED = [(t, f"uint{8 * max(width(t), 2)}") for t in ("int8", "half", "float", "uint64")]
INDEXED += [("uint8", "uint16"), ("int64", "uint32")]


@pytest.mark.parametrize(("dtype", "index_dtype"), INDEXED)
def test_gather_and_scatter(unit, rng, ub, dtype, index_dtype):
    each = width(dtype)
    count = 256 // max(each, 2)
    for i, (mask, enabled) in enumerate(each_mask(rng), rng.integers(4)):
        ref, r = Ref(dtype, int(rng.integers(8)) * 32), noise(rng, 1)
        # Unused indices are wild. The others are scattered, or collide, or are evenly spaced.
        index = lanes(noise(rng, 1).data[0], index_dtype)
        index[:count] = (
            rng.integers(0, 3800 // each, count),
            rng.integers(0, 9, count),
            np.arange(count) * 3,
            np.arange(count)[::-1],
        )[i % 4]
        places, at = indexed_places(ref.offset_bytes, each, index[:count], enabled), Reg(index)
        check_store(unit, ub, ("reg_scatter", ref, r, index_dtype, at, mask), [(r, places)])
        for dst in (r, at):
            check_load(unit, ub, ("reg_gather", dst, ref, index_dtype, at, mask), {dst: places})


@pytest.mark.parametrize("dtype", ["uint8", "half", "float", "int64"])
def test_an_indexed_base_at_any_element_works_with_one_warning(unit, rng, ub, dtype):
    each = width(dtype)
    index_dtype = "uint16" if each <= 2 else "uint32"
    index = rng.permutation(256)[: 256 // width(index_dtype)].astype(index_dtype)
    for start in (each, 64 - each):
        r, ref = noise(rng, 3), Ref(dtype, start)
        at = Reg(np.tile(index, (3, 1)))
        places = indexed_places(start, each, index[: 256 // max(each, 2)], np.ones(256, bool))
        gathered = unit.run([("reg_gather", r, ref, index_dtype, at, None)], ub)
        same(gathered[r], load(ub, places))
        scattered = unit.run([("reg_scatter", ref, r, index_dtype, at, None)], ub)
        same(scattered.ub, store(ub, places, r.data[-1]))
        for result, write in ((gathered, False), (scattered, True)):
            found = [(finding["code"], finding["severity"]) for finding in result.findings]
            assert (result.status, found) == (OK, [("misaligned", "warning")])
            assert result.footprint(write) == set(places) - {-1}


def test_any_other_base_off_a_block_is_an_error(unit, rng, ub):
    r, zeros = noise(rng, 1), Reg(np.zeros(64, np.uint32))
    for step in (
        ("reg_gather", r, Ref("float", 2), "uint32", zeros, None),
        ("reg_gather", r, Ref("int64", 4), "uint32", zeros, None),
        ("reg_scatter", Ref("half", 33), r, "uint16", zeros, None),
        ("reg_gather_blocks", r, Ref("float", 4), zeros, None),
    ):
        (finding,) = unit.run([step], ub).findings
        assert (finding["code"], finding["severity"]) == ("misaligned", "error"), step


def test_sixteen_bit_indices_are_unsigned(unit, rng):
    ub, index = rng.integers(0, 256, 2**17, np.uint8), np.arange(65535, 0, -512).astype(np.uint16)
    r, places = noise(rng, 1), indexed_places(0, 2, index, np.ones(256, bool))
    check_load(unit, ub, ("reg_gather", r, Ref("half"), "uint16", Reg(index), None), {r: places})
    check_store(
        unit, ub, ("reg_scatter", Ref("half"), r, "uint16", Reg(index), None), [(r, places)]
    )


@pytest.mark.parametrize("dtype", ["int8", "half", "float", "int64"])
def test_gather_blocks(unit, rng, ub, dtype):
    for mask, enabled in each_mask(rng):
        offsets, on = lanes(noise(rng, 1).data[0], "uint32"), enabled[:32:4]
        offsets[:8][on] = rng.integers(0, 100, on.sum()) * 32
        places = addresses(64, np.where(on, offsets[:8].astype(np.int64) // 32, -1), 32)
        at = Reg(offsets)
        for dst in (noise(rng, 1), at):
            check_load(
                unit, ub, ("reg_gather_blocks", dst, Ref(dtype, 64), at, mask), {dst: places}
            )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
@pytest.mark.parametrize(("mode", "span"), [("normal", 32), ("upsample", 16), ("downsample", 64)])
def test_mask_load(unit, rng, ub, mode, span, dtype):
    for start in (0, min(span, 32), UB_BYTES - span):
        dst, held = masks(rng, 1), np.unpackbits(ub[start : start + span], bitorder="little")
        result = unit.clean([("mask_load", dst, Ref(dtype, start), f"load_{mode}")], [dst], ub)
        same(result[dst], held[np.arange(256) * span // 32].astype(bool))
        assert result.footprint(write=False) == set(range(start, start + span))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
@pytest.mark.parametrize(("mode", "span"), [("normal", 32), ("pack", 16)])
def test_mask_store(unit, rng, ub, mode, span, dtype):
    for start in (0, span, UB_BYTES - span):
        src, want = Mask(rng.random(256) < 0.5), ub.copy()
        want[start : start + span] = np.packbits(src.data[0, :: 32 // span], bitorder="little")
        result = unit.clean([("mask_store", Ref(dtype, start), src, f"store_{mode}")], (), ub)
        same(result.ub, want)
        assert result.footprint(write=True) == set(range(start, start + span))
