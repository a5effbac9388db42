"""Buffers, their windows, and the copies of the vector side."""

import ml_dtypes
import numpy as np
import pytest
from kernels import after, blank, codes, in_ub, run, same, ub, whole

from cubevec.a2 import *


def loaded(load, source, tile):
    """What a tile holds after `load(tile, source)`."""

    @kernel
    def loads(x, y):
        buffer = ub(*tile.shape, dtype=y.dtype)
        if GetVecIdx() == 0:
            buffer <<= y
            bar_all()
            load(buffer, x)
            bar_all()
            y <<= buffer
        return y

    return run(loads, source, tile)


def stored(store, target, tile):
    @kernel
    def stores(x, y):
        buffer = ub(*tile.shape, dtype=x.dtype)
        if GetVecIdx() == 0:
            with auto_sync():
                buffer <<= x.reshape(tile.size)
                store(y, buffer)
        return y

    return run(stores, tile, target)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8, np.int64])
@pytest.mark.parametrize("width", [1, 32, 33, 63])
def test_a_load_pads_to_a_block_and_no_further(dtype, width):
    x, expected = whole(9, 70, dtype=dtype), blank(6, 64, dtype=dtype)
    got = loaded(lambda t, g: gm_to_ub_pad(t, g[2:7, 3 : Var(3 + width)]), x, expected)
    expected[:5, : width + -width % (32 // x.itemsize)] = 0
    expected[:5, :width] = x[2:7, 3 : 3 + width]
    same(got, expected)


@pytest.mark.parametrize(
    "index",
    [np.s_[1, 2, 0:4, 8:24], np.s_[0:2, 1, 3, 4:20], np.s_[1, :, 2, 16:], np.s_[0, 1, 2, :16]],
)
def test_slices_of_any_dimensions(index):
    x, expected = whole(2, 3, 4, 32), blank(4, 16)
    got = loaded(lambda t, g: gm_to_ub_pad(t, g[index]), x, expected)
    rows = np.atleast_2d(x[index])
    expected[: len(rows)] = rows
    same(got, expected)
    target, tile = blank(*x.shape), whole(4, 16)
    got = stored(lambda g, t: ub_to_gm_pad(g[index], t), target, tile)
    target[index] = tile[: len(rows)]
    same(got, target)


def test_the_global_window_sets_the_amount():
    def load(tile, x):
        tile[1:2, 8:16] <<= x[0:2, 0:16]

    x, expected = whole(2, 16), blank(3, 32)
    got = loaded(load, x, expected)
    expected[1:, 8:24] = x
    same(got, expected)


def test_explicit_gaps_may_leave_the_slice():
    x, expected = whole(100), blank(3, 16)
    got = loaded(lambda t, g: gm_to_ub_pad(t, g[4:12], 3, 8, 22, 1), x, expected)
    expected[:, :8] = x[4:94].reshape(3, 30)[:, :8]
    same(got, expected)
    tile, target = whole(3, 16), blank(30)
    got = stored(lambda g, t: ub_to_gm_pad(g[0:5], t, 3, 5, 1, 5), target, tile)
    target.reshape(3, 10)[:, :5] = tile[:, :5]
    same(got, target)


def test_a_column_is_stored_as_consecutive_values():
    def store(y, column):
        y[3:16] <<= column[0:13, 0:1]

    tile, target = whole(64, 1), blank(20)
    got = stored(store, target, tile)
    target[3:16] = tile[:13, 0]
    same(got, target)


def test_an_empty_slice_moves_nothing():
    same(
        loaded(lambda t, g: gm_to_ub_pad(t, g[2 : Var(2), :]), whole(2, 8), blank(2, 8)),
        blank(2, 8),
    )


@pytest.mark.parametrize("index", [np.s_[0:3, 0:8], np.s_[0:1, 4:12], np.s_[2, 0:8]])
def test_slices_are_not_clipped(index):
    @kernel
    def outside(x):
        gm_to_ub_pad(ub(8, 8), x[index])

    assert codes(outside, whole(2, 8)) == {"out-of-bounds"}


def test_copies_within_ub():
    def work(dst, src):
        dst[0:4, 8:24] <<= src[1:5, 16:][0:4, 8:24]
        ub_to_ub(dst[4:6, :], src, n_burst=2, burst_len=1, src_stride=7, dst_stride=3)

    expected, src = blank(6, 32), whole(5, 64)
    got = after(work, expected, src)
    expected[:4, 8:24], expected[4:, :8] = src[1:, 24:40], src[:2, :8]
    same(got, expected)


def test_a_column_copied_by_default_overruns():
    tiles = blank(64, 1), whole(64, 1)
    assert "out-of-bounds" in codes(in_ub(ub_to_ub, *tiles), *tiles)


def test_reinterpret_and_a_moved_start():
    def work(tile):
        halves = tile.reinterpret(DT.uint16)
        assert halves.shape == [2, 128]
        dup(halves[1:2, :], 0x4040)
        dup(reinterpret(tile, DT.int)[8], 0, count=3)

    expected = blank(2, 64)
    got = after(work, expected)
    expected.view(np.uint16)[1], expected[0, 8:11] = 0x4040, 0
    same(got, expected)


@pytest.mark.parametrize(("kind", "slots"), [(DBuff, 2), (TBuff, 3), (QBuff, 4)])
def test_slots_rotate_and_a_window_keeps_its_index(kind, slots):
    def work(out):
        ring, turn = ub(1, 64, kind=kind), Var(0)
        for i in range(7):
            slot, row = ring[turn], out[turn : turn + 1, :]
            turn += 1
            dup(slot, i)
            row <<= ring[0]

    same(after(work, blank(7, 64))[:, 0], [i - i % slots for i in range(7)])


def test_reset_cache_reuses_memory():
    def kernel_with(rewind):
        @kernel
        def phases(y, n):
            dup(ub(n, 1024)[0:1, 0:64], 5.0)
            rewind()
            with auto_sync():
                second = ub(n, 1024)
                adds(second, second, 1.0, count=8)
                y[GetVecIdx(), :] <<= second
            return y

        return phases

    same(run(kernel_with(reset_cache), blank(2, 8), 40), np.full((2, 8), 6))
    assert codes(kernel_with(bar_all), blank(2, 8), 40) == {"capacity"}


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32])
@pytest.mark.parametrize(
    ("scope", "fold"), [(atomic_add, np.sum), (atomic_max, np.max), (atomic_min, np.min)]
)
def test_atomic_stores_do_not_race(scope, fold, dtype):
    @kernel
    def combine(x, y, copy):
        row = ub(1, 32, dtype=x.dtype)
        with auto_sync():
            row <<= x[GetVecIdx(), :]
            with scope():
                y[:] <<= row
            copy[GetVecIdx(), :] <<= row
        return y, copy

    x = whole(5, 21, dtype=dtype)
    y, copy = run(combine, x, x[4], blank(4, 21, dtype=dtype), cores=2)
    same(y, fold(x, 0))
    same(copy, x[:4])


def test_a2_has_no_path_from_l0c_to_ub():
    @kernel
    def direct():
        tile = ub(16, 16)
        tile <<= Tensor(DT.float, [16, 16], Position.L0C)

    assert codes(direct) == {"no-such-path"}
