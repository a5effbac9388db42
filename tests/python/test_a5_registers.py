"""The register language of a5: its functions and its operators.

The unit's own numerics are tested through its C calls. Here the values are small and whole, and
what matters is that each spelling reaches the right operation with the right operands.
"""

import numpy as np
import pytest
from kernels import run, same, ub, whole
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from vector_functions import after, clear, into, loaded, value_of

from cubevec.a5 import *

X, Y = whole(64), whole(64, seed=1)
POWERS = (2.0 ** (np.arange(64) % 5 * 2)).astype(np.float32)
I, J = whole(64, dtype=np.int32), whole(64, dtype=np.int32, seed=1)  # noqa: E741
LANE = np.arange(64)


def first(*values):
    return np.pad(np.hstack(values), (0, 64 - np.hstack(values).size))


def index(lane):
    return np.int32(lane).view(np.float32)


# fmt: off
FUNCTIONS = [
    (add, (X, Y), X + Y), (sub, (X, Y), X - Y), (mul, (X, Y), X * Y),
    (div, (X, POWERS), X / POWERS),
    (vmax, (X, Y), np.maximum(X, Y)), (vmin, (I, J), np.minimum(I, J)), (vand, (I, J), I & J),
    (vor, (I, J), I | J), (vxor, (I, J), I ^ J), (prelu, (X, Y), np.where(X < 0, X * Y, X)),
    (muladddst, (X, Y), X * Y + 3), (abs, (X,), np.abs(X)), (relu, (X,), X.clip(0)),
    (sqrt, (POWERS,), POWERS**0.5), (log2, (POWERS,), np.log2(POWERS)), (neg, (I,), -I),
    (vnot, (I,), ~I), (vcopy, (X,), X), (dup, (X,), np.full(64, X[0])),
    (cadd, (X,), first(X.sum())), (cmax, (X,), first(X.max(), index(X.argmax()))),
    (cmin, (X,), first(X.min(), index(X.argmin()))), (cpadd, (X,), first(X[::2] + X[1::2])),
    (cgadd, (X,), first(X.reshape(8, 8).sum(1))), (cgmax, (X,), first(X.reshape(8, 8).max(1))),
    (cgmin, (X,), first(X.reshape(8, 8).min(1))), (gather, (X, I + 4), X[I + 4]),
]
WITH_SCALAR = [
    (adds, X, 1.5, X + 1.5), (muls, I, -3, I * -3), (vmaxs, X, 1, X.clip(1)),
    (vmins, I, 1, np.minimum(I, 1)), (lrelu, X, 0.25, np.where(X < 0, X / 4, X)),
    (shiftls, I, 2, I << 2), (shiftrs, I, 1, I >> 1), (axpy, X, 2.0, 2 * X + 3),
]
EXPRESSIONS = [
    (lambda a, b: a + b * a - b, X + Y * X - Y),
    (lambda a, b: (a + 1) * (2 - b), (X + 1) * (2 - Y)),
    (lambda a, b: 3 * a - 1 + Var(0.5), 3 * X - 0.5), (lambda a, b: -a / 4, -X / 4),
    (lambda a, b: a / 3.0, X * np.float32(1 / 3)),
    (lambda a, b: 6 / (b.abs() + 1), 6 / (np.abs(Y) + 1)),
    (lambda a, b: a.vmax(b).vmins(2.0), np.maximum(X, Y).clip(None, 2)),
    (lambda a, b: maximum(0.0, minimum(a, b)), np.minimum(X, Y).clip(0)),
    (lambda a, b: (a * b).cadd().dup(), np.full(64, X @ Y)), (lambda a, b: a, X),
    (lambda a, b: 1.5, np.full(64, 1.5)), (lambda a, b: Var(7), np.full(64, 7)),
    (lambda a, b: (a > b) * (a + b), (X > Y) * (X + Y)), (lambda a, b: a * (b <= 0), X * (Y <= 0)),
    (lambda a, b: (a < 0).select(b, a), np.where(X < 0, Y, X)),
    (lambda a, b: ((a >= 1) & ~(b == 2) | (a != b) ^ (b < 0)).select(a, 9.0),
     np.where((X >= 1) & ~(Y == 2) | (X != Y) ^ (Y < 0), X, 9)),
    (lambda a, b: (a > 0) * (a < 3).select(a, b), (X > 0) * np.where(X < 3, X, Y)),
    (lambda a, b: (a / 2).astype(DT.int, CastConfig(RoundMode.FLOOR)).cast(), np.floor(X / 2)),
    (lambda a, b: (a.reinterpret(DT.int) & 0x7FFFFFFF).astype(DT.float),
     np.abs(X).view(np.int32).astype(np.float32)),
]
# fmt: on


@pytest.mark.parametrize(("function", "sources", "expected"), FUNCTIONS)
def test_functions(function, sources, expected):
    same(value_of(into(function), *sources), expected)


@pytest.mark.parametrize(("function", "source", "scalar", "expected"), WITH_SCALAR)
@pytest.mark.parametrize("form", [lambda x: x, Var])
def test_functions_with_a_scalar(function, source, scalar, expected, form):
    same(value_of(into(lambda dst, a: function(dst, a, form(scalar))), source), expected)


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (exp, np.exp),
        (ln, np.log),
        (log, np.log),
        (log10, np.log10),
        (lambda dst, a: expsub(dst, a, a.reinterpret(DT.float)), np.ones_like),
    ],
)
def test_transcendental_functions(function, reference):
    x = np.abs(X) + 2
    np.testing.assert_allclose(value_of(into(function), x), reference(x.astype(float)), rtol=1.2e-7)


@pytest.mark.parametrize("count", [9, 200, 256])
def test_a_shift_s_count_need_not_fit_in_a_lane(count):
    x = np.arange(-128, 128, dtype=np.int8)
    same(value_of(into(lambda dst, a: shiftls(dst, a, count)), x), np.zeros_like(x))
    same(value_of(into(lambda dst, a: shiftrs(dst, a, count)), x), x >> 7)


def test_expsub_of_halves_takes_the_even_lanes():
    a, b = whole(128, dtype=np.float16), whole(128, dtype=np.float16, seed=1)
    got = value_of(into(expsub, DT.float), a, b, dtype=np.float32)
    np.testing.assert_allclose(got, np.exp((a - b)[::2].astype(float)), rtol=1.2e-7)


@pytest.mark.parametrize(("make", "expected"), EXPRESSIONS)
def test_expressions(make, expected):
    same(value_of(make, X, Y), expected)


def test_integers_divide_and_keep_all_their_bits():
    same(value_of(lambda a: a / 3, I), np.trunc(I / 3))
    big = np.arange(32, dtype=np.int64)
    same(value_of(lambda a: a + (2**62 + 1), big), big + (2**62 + 1))
    same(value_of(into(lambda dst, _: arange(dst, 2**53 + 1)), big), big + (2**53 + 1))
    same(value_of(into(lambda dst, _: arange(dst, 2**53 + 1, False)), big), 2**53 + 1 - big)


def flags_of(make):
    """The float lanes that the mask enables."""

    def work(out):
        one = Reg(DT.float)
        dup(one, 1.0, make())
        out <<= one

    return after(work, X).astype(bool)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (MaskType.ALL, LANE >= 0),
        (MaskType.NONE, LANE < 0),
        (MaskType.LOWHALF, LANE < 32),
        (MaskType.LOWQUAT, LANE < 16),
        (MaskType.MULTI3, LANE % 3 == 0),
        (MaskType.MULTI4, LANE % 4 == 0),
    ]
    + [(MaskType[f"LOWEST{n}"], n > LANE) for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)],
)
def test_masks_start_from_a_pattern(mode, expected):
    same(flags_of(lambda: MaskReg(DT.int, init_mode=mode)), expected)


THIRDS, LOW = LANE % 3 == 0, LANE < 32


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (lambda d, a, b: mask_and(d, a, b), THIRDS & LOW),
        (lambda d, a, b: mask_or(d, a, b), THIRDS | LOW),
        (lambda d, a, b: mask_xor(d, a, b, b), ~THIRDS & LOW),
        (lambda d, a, b: mask_not(d, a), ~THIRDS),
        (lambda d, a, b: mask_mov(d, a, b), THIRDS & LOW),
        (lambda d, a, b: d.__ilshift__(a), THIRDS),
        (lambda d, a, b: d.__ilshift__(5), LANE < 5),
        (lambda d, a, b: mask_sel(d, a, d, b), THIRDS | ~LOW),
        (lambda d, a, b: mask_pack(d, a), np.pad(THIRDS[::2], (0, 32))),
        (lambda d, a, b: mask_pack(d, a, low_part=False), np.pad(THIRDS[::2], (32, 0))),
        (lambda d, a, b: mask_unpack(d, a, False), np.kron(THIRDS[32:], [1, 0])),
        (lambda d, a, b: mask_interleave(d, a, a, b), np.stack([THIRDS, LOW], 1).ravel()[:64]),
        (lambda d, a, b: mask_deinterleave(a, d, a, b), np.hstack([THIRDS, LOW])[1::2]),
    ],
)
def test_mask_operations(operation, expected):
    def make():
        masks = [MaskReg(DT.float, m) for m in (MaskType.ALL, MaskType.MULTI3, MaskType.LOWHALF)]
        operation(*masks)
        return masks[0]

    same(flags_of(make), expected)


def test_update_mask_counts_down_a_copy_of_its_argument():
    @vf()
    def mark(tile, count, value):
        x, m = Reg(DT.float), MaskReg(DT.float)
        x.fill(value)
        for at in range(0, 192, 64):
            m <<= count
            tile[at] <<= m * x

    @kernel(mode="vec")
    def body(out):
        tile, count = ub(2, 192), Var(70, DT.uint32)
        if GetVecIdx() == 0:
            with auto_sync():
                clear(tile)
                mark(tile, count, 1)
                mark(tile[1:2, :], count, value=2.0)
                out <<= tile
        return out

    same(run(body, np.ones((2, 192), np.float32)), np.outer([1, 2], np.arange(192) < 70))


def test_columns_are_masked_by_their_numbers():
    """A causal mask: arange, an integer comparison, and that mask on floats."""

    def work(scores):
        lowest, numbers, row = Reg(DT.float), Reg(DT.int), Reg(DT.float)
        keep = MaskReg(DT.int, init_mode=MaskType.NONE)
        lowest <<= -1.0e30
        for r in range(3):
            base = Var(r * 128)
            for c in range(2):
                at = Var(base + c * 64)
                row <<= scores[at]
                numbers.arange(c * 64)
                compare(keep, numbers, r * 40 + 1, CompareMode.LT)
                select(row, row, lowest, mask=keep)
                scores[at] <<= row

    x = whole(3, 128)
    same(after(work, x.ravel()), np.where(np.arange(128) <= [[0], [40], [80]], x, -1e30).ravel())


def test_moving_lanes():
    same(value_of(into(lambda dst, _: arange(dst, 5, increase=False)), I), 5 - LANE)
    same(value_of(into(lambda dst, a: interleave(Reg(DT.float), dst, a, a)), X), X[32:].repeat(2))
    same(value_of(into(lambda dst, a, b: deinterleave(dst, a, a, b)), X, Y), np.hstack([X, Y])[::2])
    kept = value_of(into(lambda dst, a: gather_mask(dst, a, MaskReg(DT.float, MaskType.MULTI3))), X)
    same(kept, first(X[::3]))


H = (np.arange(256) - 99).astype(np.float16)
BYTES = np.arange(256).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "mode", "source", "expected"),
    [
        ("single", LoadDist.SINGLE_VALUE, H, H[:1].repeat(128)),
        ("brcb", LoadDist.BRCB, H, H[:8].repeat(16)),
        ("unpack", LoadDist.UNPACK, H, np.kron(H[:64], [1, 0])),
        ("unpack4", LoadDist.UNPACK4, BYTES, np.kron(BYTES[:64], [1, 0, 0, 0])),
        ("upsample", LoadDist.UPSAMPLE, H, H[:64].repeat(2)),
        ("downsample", LoadDist.DOWNSAMPLE, H, H[::2]),
    ],
)
@pytest.mark.parametrize("form", ["method", "function", "mode"])
def test_load_modes(name, mode, source, expected, form):
    def work(out, tile):
        x = Reg(tile.dtype)
        {
            "method": lambda: x.__ilshift__(getattr(tile, name)()),
            "function": lambda: getattr(micro, f"ub_to_reg_{name}")(x, tile),
            "mode": lambda: ub_to_reg_continuous(x, tile, mode),
        }[form]()
        out <<= x

    same(after(work, np.zeros(len(expected), source.dtype), source), expected)


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("single", H, H[:2].repeat(128)),
        ("brcb", H, H[:16].repeat(16)),
        ("unpack", H, np.kron(H[:128], [1, 0])),
        ("unpack4", BYTES, np.kron(BYTES[:128], [1, 0, 0, 0])),
        ("upsample", H, H[:128].repeat(2)),
        ("downsample", np.hstack([H, -H]), np.hstack([H, -H])[::2]),
    ],
)
def test_each_register_of_a_list_loads_where_the_last_stopped(name, source, expected):
    def work(out, tile):
        regs = RegList(tile.dtype, 2)
        regs <<= getattr(tile, name)()
        out <<= regs

    same(after(work, np.zeros(len(expected), source.dtype), source), expected)


@pytest.mark.parametrize(("name", "step"), [("single_value", 256), ("downsample", 2), ("pack4", 4)])
def test_each_register_of_a_list_stores_where_the_last_stopped(name, step):
    def work(out, tile):
        regs = RegList(tile.dtype, 2)
        regs <<= tile
        out <<= getattr(regs, name)()

    source = np.hstack([BYTES + 1, BYTES[::-1]])
    expected = np.pad(source[::step], (0, 512 - 512 // step), constant_values=77)
    same(after(work, np.full(512, 77, np.uint8), source), expected)


@pytest.mark.parametrize(
    ("store", "written"),
    [
        (lambda t, x, m: t.__ilshift__(x.single_value()), BYTES[:1]),
        (lambda t, x, m: reg_to_ub_single(t, x), BYTES[:1]),
        (lambda t, x, m: t.__ilshift__(x.downsample()), BYTES[::2]),
        (lambda t, x, m: reg_to_ub_downsample(t, x, m), BYTES[:64:2]),
        (lambda t, x, m: t.__ilshift__(x.pack4()), BYTES[::4]),
        (lambda t, x, m: reg_to_ub_pack4(t, x, m), BYTES[:64:4]),
        (lambda t, x, m: reg_to_ub_normal(t, x, m), BYTES[:64]),
        (lambda t, x, m: reg_to_ub_continuous(t, x, None, StoreDist.PACK4), BYTES[::4]),
        (lambda t, x, m: reg_to_ub(t, x, 2, m), np.hstack([BYTES[:32], [77] * 32, BYTES[32:64]])),
    ],
)
def test_store_modes(store, written):
    def work(out, tile):
        store(out, loaded(tile), MaskReg(DT.uint8, MaskType.LOWQUAT))

    expected = np.pad(written, (0, 256 - len(written)), constant_values=77)
    same(after(work, np.full(256, 77, np.uint8), BYTES), expected)


def test_strided_and_indexed_transfers():
    table = np.arange(256, dtype=np.float32)

    def strided(out, tile):
        x = Reg(DT.float)
        ub_to_reg(x, tile, 3)
        out <<= x

    def indexed(out, tile):
        x, places = Reg(DT.float), Reg(DT.int)
        places.arange(0)
        places <<= places * 3
        x.ub_gather(tile, places)
        arange(places, 63, False)
        reg_to_ub_scatter(out, x, places.reinterpret(DT.uint32))

    same(after(strided, X, table), table.reshape(-1, 8)[:24:3].ravel())
    same(after(indexed, X, table), table[:192:3][::-1])


@pytest.mark.parametrize("narrow", [np.float16, bfloat16, float8_e4m3fn, float8_e5m2])
def test_a_list_casts_on_its_way_to_and_from_a_narrower_tensor(narrow):
    def work(dst, src):
        regs = RegList(DT.float, 3)
        regs <<= src
        dst <<= regs

    x = np.random.default_rng(0).standard_normal(192, np.float32)
    rounded = after(work, np.zeros(192, narrow), x)
    assert rounded.tobytes() == x.astype(narrow).tobytes()
    same(after(work, x, rounded), rounded.astype(np.float32))


@pytest.mark.parametrize(
    ("stored", "held"),
    [
        *((np.float32, x) for x in (np.float16, bfloat16, float8_e4m3fn, float8_e5m2, np.int16)),
        *((np.float16, x) for x in (np.int8, np.uint8, np.int16, np.float32)),
        *((np.int32, x) for x in (np.int16, np.uint16, np.uint8, np.float32, np.int64)),
        *((np.int64, x) for x in (np.int32, np.float32)),
        (np.int16, np.uint8),
        (float8_e4m3fn, np.float32),
    ],
)
def test_a_single_value_of_another_type_fills_every_lane(stored, held):
    def work(dst, src):
        regs = RegList(dst.dtype, 2)
        regs <<= src.single()
        dst <<= regs

    lanes = 256 // np.dtype(held).itemsize
    got = after(work, np.zeros(2 * lanes, held), np.arange(3, 35).astype(stored))
    same(got, [3] * lanes + [4] * lanes)


@pytest.mark.parametrize("layout", RegLayout)
def test_a_cast_fills_one_slot(layout):
    def narrowed(dst, a):
        cast(dst, a, CastConfig(reg_layout=layout, name="config"), MaskReg(DT.e5m2))

    got = value_of(into(narrowed, DT.e5m2), X, dtype=float8_e5m2).astype(np.float32)
    same(got, np.kron(X, np.eye(4)[list(RegLayout).index(layout)]))


def test_a_cast_saturates_when_asked_and_hif8_rounds_away():
    x = np.resize(np.float32([1000, -np.inf, np.nan, 2]), 64)
    clamped = value_of(lambda a: a.astype(DT.e4m3, CastConfig(saturate=True)).cast(), x)
    same(clamped, np.resize([448, -448, 0, 2], 64))
    same(value_of(lambda a: a.astype(DT.e4m3).cast(), x), np.resize([np.nan] * 3 + [2], 64))
    # Between 16 and 32 it has two bits of fraction, so 18 is a tie.
    same(value_of(lambda a: (a * 9).astype(DT.hif8).cast(), np.full(64, 2, np.float32)), [20] * 64)


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_lists(length):
    def work(dst, src, scale):
        regs, more, top = RegList(DT.float, length), RegList(DT.float, length), Reg(DT.float)
        regs <<= src
        more <<= regs * loaded(scale) + 1.0
        more[0] <<= more[0] - 2
        top <<= regs.cmax()
        top <<= top.dup()
        dst <<= more - top + regs * regs.cadd().dup()

    x = whole(length, 64)
    expected = x * Y + 1 - x.max() + x * x.sum()
    expected[0] -= 2
    same(after(work, x.ravel(), x.ravel(), Y), expected.ravel())


@pytest.mark.parametrize(
    ("make", "reference"),
    [
        (lambda regs: regs - regs[0], lambda x: x - x[0]),
        (lambda regs: regs - regs[0].cmax().dup(), lambda x: x - x[0].max()),
        (lambda regs: regs - regs.cmax().dup(), lambda x: x - x.max()),
        (lambda regs: regs * regs.cadd().dup(), lambda x: x * x.sum()),
        (lambda regs: regs[0] + 1, lambda x: 0 * x + x[0] + 1),
        (lambda regs: (regs[0] > 0) * (regs - 9), lambda x: (x[0] > 0) * (x - 9)),
        (lambda regs: (regs > 0).select(regs, regs[0] * 2), lambda x: np.where(x > 0, x, x[0] * 2)),
    ],
)
def test_a_list_is_read_before_it_is_written(make, reference):
    def work(tile):
        regs = RegList(DT.float, 3)
        regs <<= tile
        regs <<= make(regs)
        tile <<= regs

    x = whole(3, 64)
    same(after(work, x.ravel()), reference(x).ravel())


def test_a_cast_within_one_type_is_a_copy():
    same(value_of(lambda a: (a / 8).astype(DT.float), X), X / 8)
    same(value_of(lambda a: a.cast(), I), I)


def test_storing_a_cast_unpacked_warns():
    def storing(finish):
        def work(dst, src):
            dst <<= finish(loaded(src).cast())

        return work

    out = np.zeros(128, np.float16)
    same(after(storing(lambda x: x), out, X, warnings={"invalid-argument"}), np.kron(X, [1, 0]))
    same(after(storing(lambda x: x.downsample()), out, X)[:64], X)


@pytest.mark.parametrize("held", [float, Var])
def test_a_negative_scalar_reaches_every_lane(held):
    same(value_of(lambda a: a * held(-1.5), X), X * -1.5)
