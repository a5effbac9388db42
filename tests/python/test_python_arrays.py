"""Any dense array goes in, a new one of its kind comes out, and the caller's is left alone."""

import math

import ml_dtypes
import numpy as np
import pytest

from cubevec import KernelError, launch
from cubevec.a2 import *

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["float16", "float32", "bfloat16", *INTEGERS]


@kernel(mode="vec")
def copy(x: GMTensor, y: GMTensor, count: Var):
    """The first elements of x go to y."""
    row = Tensor(x.dtype, [1, 256], Position.UB)
    if GetVecIdx() == 0 and count > 0:
        with auto_sync():
            row[:, 0:count] <<= x.reshape(math.prod(x.shape))[0:count]
            y.reshape(math.prod(y.shape))[0:count] <<= row[:, 0:count]
    return y


def run(x, y, count):
    return launch(copy, x, y, count, cores=1).outputs[0]


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "plain": lambda a: a,
    "transposed": lambda a: a.T,
    "strided": lambda a: a[::2, 1::3],
    "reversed": lambda a: a[::-1, ::-1],
    "broadcast": lambda a: np.broadcast_to(a[1], (3, 10)),
    "read-only": read_only,
    "swapped": lambda a: a.byteswap().view(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "rank 4": lambda a: a.reshape(2, 3, 2, 5),
    "0-d": lambda a: a[2, 3, ...],
    "no rows": lambda a: a[:0],
    "no columns": lambda a: a[:, :0],
}


def as_list(array):
    native = array if array.dtype.isnative else array.byteswap().view(array.dtype.newbyteorder())
    return native.astype(np.float32).ravel().tolist()


@pytest.mark.parametrize("form", FORMS)
def test_numpy(form):
    for name in DTYPES:
        dtype = np.dtype(getattr(ml_dtypes, name, name))
        x, y = (FORMS[form](np.arange(n, n + 60).reshape(6, 10).astype(dtype)) for n in (1, 61))
        before = as_list(x), as_list(y)
        count = (x.size + 1) // 2
        out = run(x, y, count)
        assert (type(out), out.dtype, out.shape) == (np.ndarray, dtype, y.shape)
        assert as_list(out) == before[0][:count] + before[1][count:], name
        assert (as_list(x), as_list(y)) == before
        assert out.flags.writeable and not np.shares_memory(out, y)


def test_an_empty_array_has_no_element_to_read():
    with pytest.raises(KernelError, match="0:1 is outside dimension 0 of x, which has 0"):
        run(np.zeros(0, np.float32), np.zeros(8, np.float32), 1)


@kernel(mode="vec")
def scribble(a: GMTensor, b: GMTensor, c: GMTensor):
    row = Tensor(DT.float, [1, 64], Position.UB)
    if GetVecIdx() == 0:
        with auto_sync():
            dup(row, 7)
            a[:] <<= row
            b[:] <<= row
    return c, a


def test_scratch_is_dropped_and_one_array_may_be_passed_thrice():
    x = np.ones(64, np.float32)
    c, a = OpExec(scribble)(x, x, x)
    assert (set(x), set(c), set(a)) == ({1}, {1}, {7})
    assert not np.shares_memory(c, x)


def test_an_array_that_shrinks_while_the_kernel_is_traced():
    x = np.ones(64, np.float32)

    @kernel
    def shrink(y):
        x.resize(1, refcheck=False)

    with pytest.raises(ValueError, match="y changed its type or shape"):
        launch(shrink, x)


@pytest.fixture
def torch():
    import torch

    return torch


TORCH_FORMS = {
    "plain": lambda t: t,
    "transposed": lambda t: t.T,
    "strided": lambda t: t[::2, 1::3],
    "offset": lambda t: t[2:],
    "expanded": lambda t: t[1].expand(3, 10),
    "with a gradient": lambda t: t.requires_grad_(t.is_floating_point()),
    "lazily negated": lambda t: t._neg_view() if t.is_floating_point() else t,
    "0-d": lambda t: t[2, 3],
    "empty": lambda t: t.new_empty(0, 4),
}


@pytest.mark.torch
@pytest.mark.parametrize("form", TORCH_FORMS)
def test_torch(form, torch):
    def values(tensor):
        return tensor.detach().float().flatten().tolist()

    for dtype in (getattr(torch, name) for name in DTYPES):
        x, y = (TORCH_FORMS[form](torch.arange(n, n + 60).view(6, 10).to(dtype)) for n in (1, 61))
        before = values(x), values(y)
        count = (x.numel() + 1) // 2
        out = run(x, y, count)
        assert (type(out), out.dtype, out.shape) == (torch.Tensor, dtype, y.shape)
        assert values(out) == before[0][:count] + before[1][count:], dtype
        assert (values(x), values(y)) == before
        assert out.is_contiguous() and not out.requires_grad


@pytest.mark.torch
def test_each_output_is_of_its_own_kind(torch):
    x = torch.ones(64)
    c, a = OpExec(scribble)(x, x, x.numpy())
    assert (type(c), type(a)) == (np.ndarray, torch.Tensor)
    assert (set(x.tolist()), set(c), set(a.tolist())) == ({1}, {1}, {7})


@pytest.mark.torch
def test_tensors_that_are_refused(torch):
    x = torch.ones(8)
    for bad, cause in [
        (x.to("meta"), "x must be a dense tensor on the CPU"),
        (x.to_sparse(), "x must be a dense tensor on the CPU"),
        (x.double(), "x is float64"),
        (x.to(torch.float8_e4m3fnuz), "x is float8"),
    ]:
        with pytest.raises(TypeError, match=cause):
            run(bad, x, 1)


@pytest.mark.torch
def test_a_tensor_whose_storage_was_freed(torch):
    x = torch.ones(64)
    x.untyped_storage().resize_(4)
    with pytest.raises(ValueError, match="x has less storage"):
        run(x, torch.ones(64), 63)
