"""Var, control flow, and the core's identity."""

import numpy as np
import pytest
from kernels import after, blank, codes, in_ub, run, same, ub

from cubevec.a2 import *


def values(compute, dtype=np.int64, warnings=()):
    """The Vars that `compute` gives, as the core holds them at its end."""
    results = []

    def work(tile):
        results.extend(compute())
        for place, value in enumerate(results):
            value.SetValueTo(tile[place])

    return after(work, blank(1, 32, dtype=dtype), warnings=warnings)[0, : len(results)].tolist()


def test_integer_arithmetic():
    def compute():
        a, b = Var(23), Var(5)
        yield from (a + b, a - b, a * b, a / b, a // b, a % b, 100 - a, 100 // b, 2 * a, -a)
        yield from (var_add(a, 1), var_sub(a, 1), var_mul(a, 3), var_div(a, 2), var_mod(a, 2))
        yield from (CeilDiv(a, b), CeilDiv(0, b), Min(a, b), Max(a, 40), Align16(a), Align256(b))

    expected = [28, 18, 115, 4, 4, 3, 77, 20, 46, -23, 24, 22, 69, 11, 1, 5, 0, 5, 40, 32, 256]
    assert values(compute) == expected


def test_a_float_wins_and_has_32_bits():
    def compute():
        return Var(3) / 2.0, 1.0 / Var(3), scalar_sqrt(Var(2.0)), Var(2.0**24) + 1, Min(Var(2), 0.5)

    same(np.float32(values(compute, np.float32)), [1.5, 1 / 3, 2**0.5, 2**24, 0.5])


def test_wide_integers_wrap_and_convert():
    def compute():
        bits, unsigned, pair = Var(-1, DT.int64), Var(0, DT.uint64), Var(0, DT.int64)
        for _ in range(63):
            bits <<= bits * 2
        unsigned <<= bits
        pair <<= 7 << 32 | 6
        return bits, bits * 2, unsigned / 4, pair, Var(Var(-1), dtype=DT.uint32)

    assert values(compute) == [-(2**63), 0, 2**61, 7 * 2**32 + 6, 2**32 - 1]


def test_a_negative_quotient_truncates_with_a_warning():
    assert values(lambda: [Var(-7) // 2], warnings=["invalid-argument"]) == [-3]


def test_division_by_zero():
    tile = blank(1, 8)
    assert codes(in_ub(lambda t: dup(t, Var(1) // Var(0)), tile), tile) == {"invalid-argument"}


@pytest.mark.parametrize("bounds", [(5,), (2, 9), (1, 20, 6), (4, 4), (7, 3), (9, 0, -2)])
def test_range(bounds):
    def compute():
        total = Var(0)
        for i in range(*map(Var, bounds)):
            total <<= total * 3 + i
        return [total]

    assert values(compute) == [sum(i * 3**n for n, i in enumerate(reversed(range(*bounds))))]


def test_branches_and_exits():
    def plain(total):
        for i in range(40):
            if i % 7 == 3:
                continue
            if i > 30 and not i % 2 == 1:  # noqa: SIM201
                break
            if i < 4 or i == 20:
                total += 1000
            elif i * 2 < 24:
                total += i
            else:
                total += 50
        return [total]

    assert values(lambda: func(plain)(Var(0))) == plain(0)


def test_blocks_in_a_function_with_no_decorator():
    def compute():
        total = Var(0)
        for i in range(9):
            with If(i == 1):
                continue_()
            with Elif(i == 4):
                break_()
            with Else():
                for j in unroll(2):
                    total += i * 10**j
        return [total]

    assert values(compute) == [55]


def test_an_initialiser_runs_each_pass_and_a_func_shares_its_arguments():
    @func()
    def double(value):
        value <<= value * 2

    def compute():
        total = Var(0)
        before = Var(total)
        for _ in range(3):
            fresh = Var(5)
            double(fresh)
            total += fresh
        return total, before

    assert values(compute) == [30, 0]


@pytest.mark.parametrize("mode", ["mix", "vec"])
def test_identities(mode):
    @kernel(mode=mode)
    def who(y):
        row = ub(1, 8, dtype=DT.int)
        for i, ask in enumerate((GetCubeNum, GetCubeIdx, GetVecNum, GetVecIdx, GetSubBlockIdx)):
            ask().SetValueTo(row[i])
        y[GetVecIdx(), :] <<= row
        return y

    expected = [[3, lane // 2, 6, lane, lane % 2] for lane in range(6)]
    same(run(who, blank(6, 5, dtype=np.int32), cores=3), expected)


def test_loaded_data_steers_a_loop():
    @kernel
    def segments(ends, y):
        first, last, total, row = Var(0), Var(0), Var(0), ub(1, 8)
        lane = GetVecIdx()
        first.GetValueFrom(ends[lane : lane + 1])
        last <<= ends[lane + 1 : lane + 2]
        for i in range(first, last):
            total += i
        with auto_sync():
            dup(row, total)
            y[lane : lane + 1] <<= row
        return y

    same(run(segments, np.int32([0, 4, 4, 9, 11]), blank(4), cores=2), [6, 0, 30, 19])
