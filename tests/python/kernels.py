"""What the tests of the easyasc language share."""

import numpy as np
import pytest

import cubevec
from cubevec.a2 import *


def whole(*shape, dtype=np.float32, seed=0):
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def blank(*shape, dtype=np.float32):
    return np.full(shape, 77, dtype)


def same(got, expected):
    np.testing.assert_array_equal(got, np.asarray(expected).astype(got.dtype), strict=True)


def ub(*shape, dtype=DT.float, kind=Tensor):
    return kind(dtype, shape, Position.UB)


def l1(*shape, dtype=DT.half, kind=Tensor):
    return kind(dtype, shape, Position.L1)


def l0c(*shape, dtype=DT.float, kind=Tensor):
    return kind(dtype, shape, Position.L0C)


def run(body, *args, cores=1, warnings=()):
    """The kernel's output or outputs. It must have no findings but these warnings."""
    result = cubevec.launch(body, *args, cores=cores)
    assert {found.code for found in result.findings} == set(warnings), result.findings
    return result.outputs[0] if len(result.outputs) == 1 else result.outputs


def errors(body, *args, cores=1):
    with pytest.raises(cubevec.KernelError) as caught:
        cubevec.launch(body, *args, cores=cores)
    return [found for found in caught.value.findings if found.severity == "error"]


def codes(body, *args, cores=1):
    return {found.code for found in errors(body, *args, cores=cores)}


def races(body, *args, cores=1):
    """The pairs of pipes that race, such as {"MTE2 V"}. There must be no other error."""
    found = errors(body, *args, cores=cores)
    assert {error.code for error in found} == {"race"}, found
    return {" ".join(sorted(site.pipe for site in error.sites[:2])) for error in found}


def in_ub(work, *arrays):
    """A kernel that calls `work` on one vector core, with a tile for each array."""

    @kernel(mode="vec")
    def staged(*tensors):
        tiles = [ub(*a.shape, dtype=t.dtype) for a, t in zip(arrays, tensors, strict=True)]
        flat = [t.reshape(a.size) for a, t in zip(arrays, tensors, strict=True)]
        if GetVecIdx() == 0:
            for tile, tensor in zip(tiles, flat, strict=True):
                tile <<= tensor
            bar_all()
            work(*tiles)
            bar_all()
            for tile, tensor in zip(tiles, flat, strict=True):
                tensor <<= tile
        return tensors

    return staged


def after(work, *arrays, warnings=()):
    """What the first array's tile holds after `work`."""
    outputs = run(in_ub(work, *arrays), *arrays, warnings=warnings)
    return outputs if len(arrays) == 1 else outputs[0]
