"""Vector functions as a whole: their order, their loops and scope, and what they refuse."""

import numpy as np
import pytest
from kernels import codes, errors, run, same, ub, whole
from vector_functions import after, clear, loaded, staged

import cubevec
from cubevec.a5 import *
from cubevec.simulator import SimulatorConfig

X = whole(64)


def running_sum(barrier):
    def work(dst, src):
        before, row = Reg(DT.float), Reg(DT.float)
        for r in range(1, 4):
            if barrier:
                vf_barrier(VfPipe.STORE, VfPipe.LOAD)
            before <<= dst[r * 64 - 64]
            row <<= src[r * 64]
            row <<= row + before
            dst[r * 64] <<= row

    return work


def test_a_load_after_a_store_needs_a_barrier():
    x = whole(4, 64)
    same(after(running_sum(True), x.ravel(), x.ravel()), x.cumsum(0).ravel())
    result = cubevec.launch(staged(running_sum(False), x, x), x.ravel(), x.ravel(), cores=1)
    (found,) = result.findings
    assert (found.code, found.severity) == ("race", "warning")
    assert found.sites[1].line - found.sites[0].line == 3
    assert "vf_barrier(VfPipe.STORE, VfPipe.LOAD)" in found.hint


def test_a_gather_and_a_scatter_off_a_block_each_warn_once():
    def work(dst, src):
        index, value = Reg(DT.int), Reg(DT.float)
        index.arange(0)
        for r in range(3):
            ub_to_reg_gather(value, src[r * 64 + 2], index)
            reg_to_ub_scatter(dst[r * 64 + 5], value, index)

    x, y = whole(256), np.zeros(256, np.float32)
    result = cubevec.launch(staged(work, y, x), y, x, cores=1)
    assert [(f.code, f.severity) for f in result.findings] == [("misaligned", "warning")] * 2
    same(result.outputs[0], np.r_[[0] * 5, x[2:194], [0] * 59])


def test_functions_nest_and_loops_can_be_left():
    @vf()
    def double(x):
        x <<= x * 2

    @func()
    def add_one(x):
        x <<= x + 1

    def work(tile):
        x = loaded(tile)
        for i in range(100):
            if i == 3:
                break
            double(x)
            add_one(x)
        tile <<= x

    same(after(work, X), X * 8 + 7)


def test_registers_start_as_fresh_memory():
    def work(out):
        out <<= Reg(DT.float)

    body = staged(work, X)
    assert codes(body, X) == {"uninitialised"}
    for fill, value in ("nan", np.nan), ("zero", 0):
        same(cubevec.launch(body, X, fill=fill, check="none").outputs[0], np.full_like(X, value))


def test_an_endless_function_can_be_stopped():
    def work(tile):
        x = Reg(DT.float)
        for _ in range(2**62):
            x <<= x + 1

    body = staged(work, X)
    body._simulator_config = SimulatorConfig(execution_timeout_s=0.05)
    assert "execution_timeout_s" in errors(body, X)[0].message


def test_an_expression_with_no_destination_warns():
    def work(tile):
        loaded(tile).exp() + 1

    after(work, X, warnings={"invalid-argument"})


@pytest.mark.parametrize(
    ("mistake", "code", "words"),
    [
        (
            lambda t, x: add(x, x, Reg(DT.half)),
            "invalid-argument",
            "dst is float, but src2 is half",
        ),
        (
            lambda t, x: add(x, x, t),
            "invalid-argument",
            "src2 must be a Reg or a number, not a Tensor",
        ),
        (lambda t, x: exp(x, x, x), "invalid-argument", "mask must be a MaskReg"),
        (
            lambda t, x: exp(*[Reg(DT.int)] * 2),
            "invalid-argument",
            "exp does not take registers of int32",
        ),
        (lambda t, x: adds(*[Reg(DT.int)] * 2, 0.5), "field-range", "0.5 is not a value of int32"),
        (
            lambda t, x: cast(Reg(DT.e4m3), Reg(DT.half)),
            "invalid-argument",
            "no cast from half to e4m3",
        ),
        (
            lambda t, x: cast(Reg(DT.e4m3), x, CastConfig(RoundMode.FLOOR)),
            "invalid-argument",
            "e4m3",
        ),
        (
            lambda t, x: cast(Reg(DT.half), x, CastConfig(reg_layout=RegLayout.TWO)),
            "invalid-argument",
            "slots 0 to 1",
        ),
        (lambda t, x: ub_to_reg(Reg(DT.half), t), "invalid-argument", "the register is half"),
        (
            lambda t, x: x.__ilshift__(t.upsample()),
            "invalid-argument",
            "no upsampling load of float",
        ),
        (lambda t, x: x.__ilshift__(t[1]), "misaligned", "starts at byte 4"),
        (lambda t, x: t[8].__ilshift__(x), "out-of-bounds", "32 bytes past the end"),
        (lambda t, x: x.__ilshift__(t[64]), "out-of-bounds", "past the end"),
        (lambda t, x: x.__ilshift__(t[-8]), "out-of-bounds", "leaves UB"),
        (lambda t, x: reg_to_ub(t, x, -1), "field-range", "block stride"),
        (lambda t, x: x.__ilshift__(Tensor(DT.float, [16, 16])), "no-such-path", "must be in UB"),
        (lambda t, x: update_mask(MaskReg(DT.float), -1), "field-range", "count is -1"),
        (
            lambda t, x: vf_barrier(VfPipe.LOAD, VfPipe.LOAD),
            "invalid-argument",
            "from stores to loads",
        ),
        (lambda t, x: bar_all(), "invalid-argument", "before or after it"),
        (lambda t, x: t.__ilshift__(t), "invalid-argument", "before or after it"),
        (lambda t, x: Var().GetValueFrom(t), "invalid-argument", "before or after it"),
        (lambda t, x: Var(0, DT.e4m3), "invalid-argument", "a scalar cannot be e4m3"),
        # Inner steps, which are worked out in hidden registers:
        (lambda t, x: t.__ilshift__(x.reinterpret(DT.int).exp()), "invalid-argument", "of int32"),
        (lambda t, x: x.__ilshift__((x + Reg(DT.half)) * 2), "invalid-argument", "src2 is half"),
        (lambda t, x: t.__ilshift__((x > Reg(DT.half)) * x), "invalid-argument", "src2 is half"),
        (
            lambda t, x: RegList(DT.int, 2).__ilshift__(Reg(DT.int).exp()),
            "invalid-argument",
            "of int32",
        ),
        (
            lambda t, x: t.__ilshift__(RegList(DT.float, 1) + (x + Reg(DT.half))),
            "invalid-argument",
            "src2 is half",
        ),
        # A cast would scramble these modes:
        (lambda t, x: Reg(DT.half).__ilshift__(t.brcb()), "invalid-argument", "register is half"),
        (lambda t, x: Reg(DT.int).__ilshift__(t.brcb()), "invalid-argument", "register is int32"),
        (
            lambda t, x: x.__ilshift__(t.reinterpret(DT.half).upsample()),
            "invalid-argument",
            "register is float",
        ),
        (lambda t, x: ub_to_reg_single(Reg(DT.half), t), "invalid-argument", "register is half"),
        # Values that have no class in the language:
        (lambda t, x: exp(x, x + 1), "invalid-argument", "not a register expression"),
        (lambda t, x: exp(x, x, x > 1), "invalid-argument", "not a mask expression"),
        (lambda t, x: exp(x, t.single()), "invalid-argument", "not a tensor with a load mode"),
        (lambda t, x: exp(x, x.pack4()), "invalid-argument", "not a register with a store mode"),
    ],
)
def test_a_mistake_is_a_finding_at_its_line(mistake, code, words):
    def work(tile):
        mistake(tile, Reg(DT.float))

    found = errors(staged(work, X), X)[0]
    assert found.code == code
    assert found.sites[0].file == __file__
    assert found.sites[0].line in {line for *_, line in mistake.__code__.co_lines()}
    assert words in found.message


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda t, x: bool(x > 0), "cannot test a register"),
        (lambda t, x: x.__iadd__(1), "r <<= r + x"),
        (lambda t, x: x.__ilshift__(RegList(DT.float, 2)), "whole RegList"),
        (lambda t, x: RegList(DT.float, 2) + RegList(DT.float, 3), "2 and 3"),
        (lambda t, x: RegList(DT.float, 2)[Var(0)], "unroll"),
        (lambda t, x: Reg(DT.half).__ilshift__(x + 1), ".cast()"),
        (lambda t, x: cast(x, x, RoundMode.FLOOR), "CastConfig"),
        (lambda t, x: (x + 1) % 2, "'register expression' and 'int'"),
        (lambda t, x: (x > 1) + 2, "'mask expression' and 'int'"),
    ],
)
def test_python_refuses(mistake, words):
    def work(tile):
        mistake(tile, Reg(DT.float))

    with pytest.raises((TypeError, ValueError)) as caught:
        after(work, X)
    assert words in str(caught.value)


def test_nothing_leaves_a_function_but_its_stores():
    kept = []
    make, use = vf(lambda: kept.append(Reg(DT.float))), vf(lambda: exp(kept[-1], kept[-1]))
    assert "do not outlive" in errors(kernel(lambda: make() or use()))[0].message
    assert "only inside a @vf" in errors(kernel(lambda: Reg(DT.float)))[0].message

    @kernel()
    def assigning():
        outer = Var(0)
        vf(lambda: outer.__iadd__(1))()

    assert "Var of its caller" in errors(assigning)[0].message
    with pytest.raises(TypeError, match="can only store to UB"):
        run(kernel(lambda: vf(lambda: 1)()))


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (lambda t, g, n: n * 2 + 1, lambda t, g, kept: kept.SetValueTo(t)),
        (lambda t, g, n: n, lambda t, g, kept: vf(lambda v: Reg(DT.float).fill(v))(kept)),
        (lambda t, g, n: n + 1, lambda t, g, kept: vf(lambda: Reg(DT.float).fill(kept))()),
        (lambda t, g, n: t[0:1, n : n + 8], lambda t, g, kept: g[0:8].__ilshift__(kept)),
        (lambda t, g, n: t[n], lambda t, g, kept: vf(lambda: Reg(DT.float).__ilshift__(kept))()),
        (lambda t, g, n: g[n : n + 8], lambda t, g, kept: t.__ilshift__(kept)),
    ],
)
def test_a_var_or_a_window_does_not_outlive_its_function(make, use):
    kept = []

    def call(*arguments):
        vf(lambda *inner: kept.append(make(*inner)))(*arguments)

    @kernel(mode="vec")
    def leaking(g, n):
        tile = ub(1, 64)
        call(tile, g, n)
        use(tile, g, kept[-1])
        return g

    (found,) = errors(leaking, X, 8)
    line = call.__code__.co_firstlineno + 1
    assert found.code == "invalid-argument"
    assert f"made in the call of a @vf function at line {line}," in found.message
    assert found.sites[0].line == use.__code__.co_firstlineno


def test_a_function_keeps_the_vars_of_one_that_it_inlines():
    def work(tile):
        kept = []
        vf(lambda n: kept.append(n * 2 + 1))(Var(20))
        x = Reg(DT.float)
        x <<= kept[0]
        tile <<= x

    same(after(work, X), [41] * 64)


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize(
    ("last", "code"), [(129, "misaligned"), (256, "out-of-bounds"), (-8, "out-of-bounds")]
)
def test_a_later_turn_of_a_loop_is_checked_as_the_first(stores, last, code):
    def work(_, tile):
        x, at = Reg(DT.float), Var(0)
        x <<= 0
        for turn in range(3):
            if turn == 2:
                at <<= last
            (tile[at] if stores else x).__ilshift__(x if stores else tile[at])
            at += 64

    wide = np.zeros(256, np.float32)
    assert [found.code for found in errors(staged(work, X, wide), X, wide)] == [code]


def test_every_turn_of_a_loop_counts_in_a_race():
    @vf()
    def clear_rows(tile, rows):
        x = Reg(DT.float)
        x <<= 0
        for row in range(rows):
            tile[row * 64] <<= x

    @kernel(mode="vec")
    def body(y: GMTensor, rows: Var):
        tile = ub(4, 64)
        if GetVecIdx() == 0:
            clear(tile)
            bar_all()
            y[:] <<= tile[3:4, :]
            clear_rows(tile, rows)
        return y

    run(body, X, 3)
    assert [found.code for found in errors(body, X, 4)] == ["race"]


def test_one_load_follows_its_slot():
    @vf()
    def add_to(total, tile):
        total <<= loaded(total) + loaded(tile)

    @kernel(mode="vec")
    def body(x: GMTensor, y: GMTensor):
        tiles, total = ub(1, 64, kind=DBuff), ub(1, 64)
        if GetVecIdx() == 0:
            clear(total)
            with auto_sync():
                for row in range(5):
                    tiles[row] <<= x[row : row + 1, :]
                    add_to(total, tiles[row])
                y[:] <<= total
        return y

    x = whole(5, 64)
    same(run(body, x, X), x.sum(0))


def test_an_offset_is_of_the_value_that_its_product_was_made_from():
    def work(dst, src):
        row, at = Reg(DT.float), Var(0)
        for r in range(3):
            early = at * 64
            at += 1
            row <<= src[early]
            dst[r * 128] <<= row
            row <<= src[at * 64]
            dst[r * 128 + 64] <<= row

    x = whole(4, 64)
    same(after(work, np.zeros(384, np.float32), x.ravel()), x[[0, 1, 1, 2, 2, 3]].ravel())


def test_a_product_wraps_before_it_is_an_offset():
    def work(dst, src):
        row = Reg(DT.float)
        for r in range(0, 12, 4):
            row <<= src[r * (2**30 + 16)]
            dst[r * 16] <<= row

    x = whole(192)
    same(after(work, np.zeros(192, np.float32), x), x)
