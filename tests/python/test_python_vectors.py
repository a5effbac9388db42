"""The vector operations, and the strides and repeats that they infer."""

import ml_dtypes
import numpy as np
import pytest
from estimates import reciprocal_estimate, rsqrt_estimate
from kernels import after, blank, codes, in_ub, same, whole

import cubevec
from cubevec.a2 import *

REALS = [np.float32, np.float16]
# The operation, and what it makes of the old destination and two sources.
ARITHMETIC = {
    "add": (add, lambda d, a, b: a + b),
    "sub": (sub, lambda d, a, b: a - b),
    "mul": (mul, lambda d, a, b: a * b),
    "vmax": (vmax, lambda d, a, b: np.maximum(a, b)),
    "vmin": (vmin, lambda d, a, b: np.minimum(a, b)),
    "adds": (lambda d, a, b: adds(d, a, -3), lambda d, a, b: a - 3),
    "muls": (lambda d, a, b: muls(d, a, Var(3)), lambda d, a, b: a * 3),
    "vmaxs": (lambda d, a, b: vmaxs(d, a, 1), lambda d, a, b: np.maximum(a, 1)),
    "vmins": (lambda d, a, b: vmins(d, a, 1), lambda d, a, b: np.minimum(a, 1)),
    "dup": (lambda d, a, b: dup(d, Var(9)), lambda d, a, b: 0 * a + 9),
}
REAL_ONLY = {
    "div": (div, lambda d, a, b: a / b),
    "muladddst": (muladddst, lambda d, a, b: d + a * b),
    "axpy": (lambda d, a, b: axpy(d, a, 0.5), lambda d, a, b: d + a / 2),
    "lrelu": (lambda d, a, b: lrelu(d, a, 0.25), lambda d, a, b: np.where(a < 0, a / 4, a)),
    "abs": (lambda d, a, b: abs(d, a), lambda d, a, b: np.abs(a)),
    "relu": (lambda d, a, b: relu(d, a), lambda d, a, b: np.maximum(a, 0)),
}


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, dtype) for name in ARITHMETIC | REAL_ONLY for dtype in REALS]
    + [(name, np.int32) for name in ARITHMETIC],
)
def test_arithmetic(name, dtype):
    work, reference = (ARITHMETIC | REAL_ONLY)[name]
    tiles = blank(3, 128, dtype=dtype), whole(3, 128, dtype=dtype)
    tiles += (2 * whole(3, 128, dtype=dtype, seed=1) + 1,)
    same(after(work, *tiles), reference(*tiles))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(
    ("work", "reference"),
    [
        (exp, np.exp),
        (ln, np.log),
        (sqrt, np.sqrt),
        (rec, reciprocal_estimate),
        (rsqrt, rsqrt_estimate),
    ],
)
def test_functions(work, reference, dtype):
    x = np.linspace(0.1, 9, 256).astype(dtype).reshape(2, 128)
    expected = reference(x.astype(np.float64))
    np.testing.assert_allclose(after(work, 0 * x, x), expected, rtol=2 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("work", "reference"),
    [
        (vand, np.bitwise_and),
        (vor, np.bitwise_or),
        (lambda d, a, b: vnot(d, a), lambda a, b: ~a),
        (lambda d, a, b: shiftls(d, a, 3), lambda a, b: a << 3),
        (lambda d, a, b: shiftrs(d, a, 3), lambda a, b: a >> 3),
        (lambda d, a, b: d.__ilshift__(a & b), np.bitwise_and),
        (lambda d, a, b: d.__ilshift__(a | b), np.bitwise_or),
    ],
)
def test_bits(work, reference):
    a, b = np.random.default_rng(0).integers(0, 2**16, (2, 2, 128)).astype(np.uint16)
    same(after(work, 0 * a, a, b), reference(a, b))


@pytest.mark.parametrize(
    ("expression", "reference"),
    [
        (lambda a, b: a + b, None),
        (lambda a, b: a - b, None),
        (lambda a, b: a * b, None),
        (lambda a, b: a / b, None),
        (lambda a, b: -2.0 * a, None),
        (lambda a, b: a - 3.0, None),
        (lambda a, b: a / 3.0, lambda a, b: a * np.float32(1 / 3)),
        (lambda a, b: Var(2.0) + a, lambda a, b: a + 2),
        (lambda a, b: a / Var(4), lambda a, b: a / 4),
        (maximum, np.maximum),
        (lambda a, b: minimum(a, 0.0), lambda a, b: np.minimum(a, 0)),
        (lambda a, b: a.abs(), lambda a, b: np.abs(a)),
    ],
)
def test_expressions(expression, reference):
    def work(d, a, b):
        d <<= expression(a, b)

    a, b = whole(2, 64), whole(2, 64, seed=1) + 5
    same(after(work, 0 * a, a, b), (reference or expression)(a, b))


@pytest.mark.parametrize("dtype", [*REALS, np.int32])
def test_vor_takes_any_type(dtype):
    a, b = whole(2, 128, dtype=dtype), whole(2, 128, dtype=dtype, seed=1)
    expected = (a.view(np.uint8) | b.view(np.uint8)).view(dtype)
    same(after(vor, 0 * a, a, b), expected)
    got = after(lambda d, a, b: vor(d, a, b, count=131), 0 * a, a, b)
    same(got, np.where(np.arange(256).reshape(2, 128) < 131, expected, 0))


@pytest.mark.parametrize(
    "work", [lambda t: (t + t).exp(), lambda t: t * t + t, lambda t: select(t, Var(1), t, 0.0)]
)
def test_forms_that_are_not_supported(work):
    assert codes(in_ub(work, blank(1, 64)), blank(1, 64)) == {"unsupported"}


W, T, B, U = whole(64, 128), whole(64, 64), whole(64, 8), whole(64, 1)


def test_a_span_of_one_repeat_takes_a_row_each_repeat():
    same(after(lambda t, w: vmax(t, w[:, 0:64], w[:, 64:128]), T, W), np.maximum(*np.hsplit(W, 2)))


def test_a_column_is_one_repeat():
    same(after(lambda u, s: vmax(u, u, s), U, -U), np.abs(U))


def test_brcb_needs_its_strides():
    same(after(lambda b, u: brcb(b, u, dst_blk_stride=1, dst_rep_stride=8), B, U), U.repeat(8, 1))
    same(after(brcb, B, U, warnings=["invalid-argument"])[8:], B[8:])
    got = after(lambda b, u: brcb(b, u[0:1, 0:16], 1, 8, repeat=2), B[:16], U[:16].T)
    same(got, U[:16].repeat(8, 1))


def test_a_span_of_one_block_is_broadcast_along_a_row():
    got = after(lambda w, b: sub(w[:, 0:64], w[:, 0:64], b), W, B)
    same(got, np.hstack([W[:, :64] - np.tile(B, 8), W[:, 64:]]))
    assert codes(in_ub(lambda w, b: sub(w, w, b), W, B), W, B) == {"out-of-bounds", "uninitialised"}


def test_a_destination_one_block_wide_gets_a_row_each_repeat():
    same(after(lambda b: adds(b, b, 1.0), B), np.vstack([B[:8] + 1, B[8:]]))
    same(after(lambda b: dup(b, 1.0), B[:1]), np.ones((1, 8)))


def test_a_single_row_is_applied_to_every_row():
    same(after(lambda t, r: mul(t, t, r[2:3, 0:64]), T, W), T * W[2, :64])


def test_a_var_span_is_dense_whatever_its_pitch():
    got = after(lambda w: dup(w[0:4, 0 : Var(64)], 9.0), W)
    same(got, np.vstack([np.full((2, 128), 9), W[2:]]))


def test_the_last_repeat_runs_past_the_span():
    same(after(lambda w: dup(w[0:1, 0 : Var(65)], 9.0), W[:2]), [[9] * 128, W[1]])
    small = blank(1, 16)
    assert codes(in_ub(lambda t: dup(t, 0.0), small), small) == {"out-of-bounds"}
    same(after(lambda t: dup(t, 0.0, count=16), small), 0 * small)


def test_repeats_must_fit_their_field():
    large = blank(128, 128)
    assert codes(in_ub(lambda t: dup(t, 0.0), large), large) == {"field-range"}
    same(after(lambda t: dup(t, 0.0, count=large.size), large), 0 * large)


def test_explicit_strides():
    got = after(lambda t, w: add(t, w, w, 2, 1, 2, 1, 16, 16, 0), T[:3], W)
    even_blocks = W[:2].reshape(2, 8, 16)[:, :, :8].reshape(2, 64)
    same(got, [even_blocks[0] + W[0, :64], T[1], even_blocks[1] + W[0, :64]])


def test_count_per_rep_restores_the_mask():
    def work(t):
        dup(t, 0.0, count_per_rep=Var(5))
        adds(t, t, 1.0)

    same(after(work, T), np.where(np.arange(64) < 5, 0, T) + 1)


def test_the_mask_takes_its_high_word_first_and_lasts():
    def work(t):
        set_mask(1 << 63 | 1, Var(-16, DT.uint64))
        dup(t, 0.0)
        adds(t, t, 2.0)
        reset_mask()
        adds(t, t, 1.0)

    x = W.astype(np.float16)
    same(after(work, x), np.where(np.isin(np.arange(128), [*range(4, 65), 127]), 2, x) + 1)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(
    ("work", "fold", "group_bytes"),
    [
        *[(work, fold, 256) for work, fold in ((cadd, np.sum), (cmax, np.max), (cmin, np.min))],
        *[(work, fold, 32) for work, fold in ((cgadd, np.sum), (cgmax, np.max), (cgmin, np.min))],
        (cpadd, np.sum, None),
    ],
)
def test_reductions(work, fold, group_bytes, dtype):
    x = W[:16].astype(dtype)
    expected = fold(x.reshape(-1, group_bytes // x.itemsize if group_bytes else 2), 1)[:, None]
    same(after(work, blank(*expected.shape, dtype=dtype), x), expected)


def test_a_reduction_leaves_out_masked_elements():
    def work(sums, t):
        set_mask(0, 0b1110)
        cadd(sums, t, repeat=8, dst_rep_stride=8)

    expected = blank(8, 8)
    got = after(work, expected, T)
    expected[:, 0] = T[:8, 1:4].sum(1)
    same(got, expected)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *[(np.float32, other) for other in (np.float16, ml_dtypes.bfloat16, np.int32, np.int64)],
        *[(other, np.float32) for other in (np.float16, ml_dtypes.bfloat16, np.int32)],
        *[(other, np.float16) for other in (np.int8, np.int16, np.int32)],
        (np.float16, np.int8),
    ],
)
def test_casts(source, target):
    same(after(cast, blank(3, 128, dtype=target), W[:3].astype(source)), W[:3])


@pytest.mark.parametrize(
    ("keywords", "reference"),
    [
        ({}, lambda x: np.trunc(x + np.copysign(0.5, x))),
        ({"round_mode": RoundMode.TO_EVEN}, np.rint),
        ({"round_mode": RoundMode.FLOOR}, np.floor),
        ({"round_mode": RoundMode.CEIL}, np.ceil),
        ({"round_mode": RoundMode.TRUNC}, np.trunc),
    ],
)
def test_rounding(keywords, reference):
    x = np.arange(-32, 32, dtype=np.float32)[None] / 4
    same(after(lambda d, s: cast(d, s, **keywords), x.astype(np.int32), x), reference(x))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("mode", CompareMode)
def test_compare(mode, dtype):
    holds = getattr(np.ndarray, f"__{mode.name.lower()}__")
    a, b, bits = W[:4].astype(dtype), W[4:8].astype(dtype), blank(1, 64, dtype=np.uint8)
    got = after(lambda d, a, b: compare(d, a, b, mode), bits, a, b)
    same(got[0], np.packbits(holds(a, b), bitorder="little"))
    got = after(lambda d, a: compare_scalar(d, a, 1, mode), bits, a)
    same(got[0], np.packbits(holds(a, 1), bitorder="little"))


def test_select():
    picks = T[:8] > 0
    tiles = W[:8], np.packbits(picks, 1, bitorder="little"), T[8:16], T[16:24]
    for work, other in (
        (lambda d, m, a, b: select(d[:, 64:], m, a, b, SelectMode.TENSOR_TENSOR), T[16:24]),
        (lambda d, m, a, b: select(d[:, 64:], m, a, b, SelectMode.TENSOR_SCALAR), T[16, 0]),
        (lambda d, m, a, b: select(d[:, 64:], m, a, 0.5), 0.5),
        (lambda d, m, a, b: select(d[:, 64:], m, a, b, 8, 1, 1, 1, 16, 8, 0), T[16]),
    ):
        same(after(work, *tiles), np.hstack([W[:8, :64], np.where(picks, T[8:16], other)]))


@pytest.mark.parametrize("dtype", REALS)
def test_gather_and_scatter_count_bytes(dtype):
    order = np.random.default_rng(0).permutation(256)
    x = np.arange(512, dtype=dtype)[None]
    offsets = (order * x.itemsize).astype(np.uint32)[None]
    got = after(lambda d, s, o: gather(d, s, o, 3 * x.itemsize), x[:, :256], x, offsets)
    same(got[0], order + 3)
    same(after(scatter, 0 * x[:, :256], x[:, :256], offsets)[0], np.argsort(order))


def test_sorting():
    def work(pairs, spare, keys, places):
        sort32(pairs, keys, places)
        mergesort4(spare, pairs, 32, 2)
        mergesort_2seq(pairs, spare[:, 256:], spare, 128, 128)

    keys = np.random.default_rng(0).permutation(256).astype(np.float32)
    places = np.arange(256, dtype=np.uint32)
    got = after(work, blank(1, 512), blank(1, 512), keys[None], places[None])[0]
    same(got[::2], np.sort(keys)[::-1])
    same(got.view(np.uint32)[1::2], np.argsort(-keys))


@pytest.mark.parametrize("dtype", [np.int32, np.int16])
def test_integers_compare_in_order_with_a_warning(dtype):
    limits = np.iinfo(dtype)
    values = np.arange(-64, 64).astype(dtype)
    values[:2] = limits.min, limits.max

    @kernel(mode="vec")
    def below(x: GMTensor, out: GMTensor):
        tile = Tensor(x.dtype, [1, 128], Position.UB)
        bits = Tensor(DT.uint8, [1, 32], Position.UB)
        if GetVecIdx() == 0:
            with auto_sync():
                tile <<= x
                compare_scalar(bits, tile, 3, CompareMode.LT, count=128)
                out <<= bits
        return out

    result = cubevec.launch(below, values, np.zeros(16, np.uint8), cores=1)
    assert np.array_equal(result.outputs[0], np.packbits(values < 3, bitorder="little"))
    assert [(f.severity, f.code) for f in result.findings] == [("warning", "invalid-argument")]
