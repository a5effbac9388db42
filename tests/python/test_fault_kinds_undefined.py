"""Unset and stale data that reaches a result, beside twins in which it does not."""

import numpy as np
import pytest
from faults import *
from kernels import blank, run, same, whole

from cubevec import a5
from cubevec.a2 import *
from cubevec.a5 import MaskReg, Reg, vf

X = whole(8, 128) - 5
ERROR, WARNING = "error[uninitialised]", "warning[uninitialised]"


def row_maximum(fills=False, lanes=64):
    def work(x, out):
        s, peaks = Floats([8, 128]), Floats([8, 1])
        if fills:
            dup(s, -1e30)
            bar_all()
        s <<= x[:, 0:104]
        bar_all()
        vmax(s[:, 0:64], s[:, 0:64], s[:, 64:128], count_per_rep=lanes)
        cmax(peaks, s[:, 0:64])
        bar_all()
        out <<= peaks

    return on_a_lane(work, X, out=(8,))


def test_a_row_maximum_over_unwritten_columns():
    lines = ["out <<= peaks", "cmax(peaks", "vmax(s["]
    reported(row_maximum(), ERROR, lines, "y[0, 0]", "s (UB)", "never written", "416")
    same(run(*row_maximum(fills=True)), X[:, :104].max(1))
    same(run(*row_maximum(lanes=40)), X[:, :104].max(1))


def test_garbage_goes_through_lanes_that_are_never_stored():
    def storing(columns):
        def work(x, y):
            s = Floats([8, 128])
            s <<= x[:, 0:104]
            bar_all()
            muls(s, s, 2.0)
            bar_all()
            y <<= s

        return on_a_lane(work, X, out=(8, columns))

    reported(storing(128), ERROR, ["y <<= s", "muls("], "y[0, 104]", "s (UB)")
    same(run(*storing(104)), 2 * X[:, :104])


A, B = whole(16, 80, dtype=np.float16), whole(80, 16, dtype=np.float16)


def product(k=80, clears=False, is_init=True, loaded=72):
    @kernel
    def body(x, w, y):
        a, b, c = Operand([16, 80]), Operand([80, 16]), Product([16, 16])
        with auto_sync():
            if clears:
                set_constant_to_l1(b, 0)
            a <<= x
            b <<= w[0:loaded, :]
            matmul(c, a, b.T, k=k, is_init=is_init)
            y <<= c
        return y

    return body, A, B, blank(16, 16)


def test_a_k_tail_of_72_is_consumed_as_80():
    reported(product(), ERROR, ["y <<= c", "matmul("], "y[0, 0]", "b (L1)", "never written")
    for twin in product(k=72), product(clears=True):
        same(run(*twin), np.float32(A[:, :72]) @ np.float32(B[:72]))


def test_a_product_is_added_to_l0c_that_was_never_set():
    reported(product(is_init=False, loaded=80), ERROR, ["y <<= c", "matmul("], "c (L0C)")
    same(run(*product(loaded=80)), np.float32(A) @ np.float32(B))


def test_a_short_last_tile_keeps_the_rows_of_the_one_before():
    def summing(clears):
        def work(x, y):
            tile, total = Floats([4, 64]), Floats([4, 64])
            dup(total, 0.0)
            for top in range(0, 7, 4):
                if clears:
                    dup(tile, 0.0)
                bar_all()
                tile <<= x[top : Min(top + 4, 7), 0:64]
                bar_all()
                add(total, total, tile)
            bar_all()
            y <<= total

        return on_a_lane(work, X, out=(4, 64))

    reported(summing(False), WARNING, ["y <<= total", "tile <<= x"], "y[3, 0]", "earlier tile")
    same(run(*summing(True)), X[:4, :64] + np.pad(X[4:7, :64], ((0, 1), (0, 0))))


def test_an_output_is_never_written():
    reported(on_a_lane(lambda x, y: None, X), WARNING, [], "output y is never written")


def test_a_tail_is_dropped():
    def storing(stores, length):
        def work(x, y):
            tile = Floats([1, 32])
            tile <<= x[0, 0:32]
            bar_all()
            for at in stores:
                y[at : at + 32] <<= tile

        return on_a_lane(work, X, out=(length,))

    reported(storing([0, 32, 64], 100), WARNING, ["y[at"], "y[0, 96] to y[0, 99]")
    for kept_on_purpose in storing([64], 100), storing([0, 32, 64], 170):
        run(*kept_on_purpose)


def test_a_scalar_load_of_unset_data():
    def loading(column):
        def work(x, y):
            tile, value = Floats([1, 16]), Var(0.0)
            tile <<= x[0, 0:8]
            bar_all()
            value <<= tile[0:1, column : column + 1]
            value >>= tile[0]
            y <<= tile

        return on_a_lane(work, X, out=(1,))

    reported(loading(8), ERROR, ["value <<= tile"], "y[0, 0]", "tile (UB)", "32..36")
    same(run(*loading(7)), X[0, 7:8])


def test_a_workspace_is_read_before_any_store():
    def work(x, y):
        spill = split_workspace(DT.float, [64])
        tile = Floats([1, 64])
        tile <<= spill
        bar_all()
        y <<= tile

    reported(on_a_lane(work, X), ERROR, ["y <<= tile", "tile <<= spill"], "spill (GM)")


# ---- The registers of a5 ----


def in_registers(compute, stored=64):
    """`compute` gets a result, a register with 40 real lanes, and the mask of those."""

    @vf()
    def function(dst, src):
        result, row, real = Reg(DT.float), Reg(DT.float), MaskReg(DT.float)
        real <<= 40
        row <<= src
        compute(result, row, real)
        dst <<= result

    def work(x, y):
        tile, out = Floats([1, 64]), Floats([1, 64])
        with auto_sync():
            tile <<= x[0, 0:40]
            function(out, tile)
            y <<= out

    return on_an_a5_lane(work, X, out=(stored,))


ROW = X[0, :40]
CARRIED = ["y <<= out", "row <<= src"]


def test_a_register_carries_garbage_in_its_own_lanes():
    def doubling(result, row, real):
        result <<= row + row

    reported(in_registers(doubling), ERROR, CARRIED, "y[0, 40]", "tile (UB)", "160..256")
    same(run(*in_registers(doubling, stored=40)), 2 * ROW)
    masked = in_registers(lambda result, row, real: a5.add(result, row, row, real))
    same(run(*masked), np.pad(2 * ROW, (0, 24)))


@pytest.mark.parametrize(("reduce", "reference"), [(a5.cmax, np.max), (a5.cadd, np.sum)])
def test_a_reduction_needs_its_mask(reduce, reference):
    unmasked = in_registers(lambda result, row, real: reduce(result, row), stored=1)
    reported(unmasked, ERROR, ["y <<= out", "reduce(result, row)", "row <<= src"], "y[0, 0]")
    same(run(*in_registers(reduce, stored=1)), [reference(ROW)])


def test_a_select_drops_garbage_only_from_the_lanes_that_it_replaces():
    def selecting(order):
        def compute(result, row, real):
            result <<= 9.0
            a5.select(result, *(row, result)[::order], real)

        return in_registers(compute)

    reported(selecting(-1), ERROR, CARRIED, "y[0, 40]")
    same(run(*selecting(1)), np.pad(ROW, (0, 24), constant_values=9))


def test_a_mask_that_garbage_decides():
    def choosing(cuts):
        def compute(result, row, real):
            low, ones = MaskReg(DT.float), Reg(DT.float)
            low <<= row < -5.0
            if cuts:
                low <<= low & real
            ones <<= 1.0
            result <<= 0.0
            result <<= low.select(ones, result)

        return in_registers(compute)

    reported(choosing(False), ERROR, CARRIED, "y[0, 40]")
    same(run(*choosing(True)), np.pad(ROW < -5, (0, 24)))


def test_zero_times_garbage_is_a_warning():
    def compute(result, row, real):
        a5.dup(result, 1.0, real)
        result <<= result * row

    lines = ["y <<= out", "result * row", "row <<= src"]
    reported(in_registers(compute), WARNING, lines, "y[0, 40]", "NaN")


@pytest.mark.parametrize("fused", [False, True])
def test_a_register_that_was_never_set(fused):
    def accumulating(starts):
        def compute(result, row, real):
            if starts:
                result <<= 1.0
            a5.axpy(result, row, 1.0, real) if fused else a5.add(result, result, row, real)

        return in_registers(compute, stored=40)

    reported(accumulating(False), ERROR, ["y <<= out", "a5.axpy("], "y[0, 0]", "a register")
    same(run(*accumulating(True)), ROW + 1)


def test_a_register_may_be_set_by_a_later_line_of_an_earlier_pass():
    def compute(result, row, real):
        before = Reg(DT.float)
        for i in range(2):
            with If(i > 0):
                result <<= before
            before <<= row

    same(run(*in_registers(compute, stored=40)), ROW)
