"""Garbage in the tensors that a call makes, through all of its kernels."""

import pytest
import tilelang.ascend.language as T
import torch
from tile_harness import findings_of, run, same

X = torch.arange(24.0 * 64).view(24, 64)


def copying(first_tiles, second_tiles, through_scratch):
    """One kernel copies tiles of 8 rows from the top. Another goes on, or passes all of them on."""

    @T.macro
    def copy_tiles(source, target, start, count):
        with T.Kernel(count) as block:
            tile = T.alloc_shared((8, 64), "float32")
            T.copy(source[(start + block) * 8 : (start + block + 1) * 8, :], tile)
            T.copy(tile, target[(start + block) * 8 : (start + block + 1) * 8, :])

    @T.prim_func
    def in_two_parts(x: T.Tensor((24, 64), "float32"), y: T.Tensor((24, 64), "float32")):
        copy_tiles(x, y, 0, first_tiles)
        copy_tiles(x, y, first_tiles, second_tiles)

    @T.prim_func
    def in_two_steps(x: T.Tensor((24, 64), "float32"), y: T.Tensor((24, 64), "float32")):
        scratch = T.alloc_global((24, 64), "float32")
        copy_tiles(x, scratch, 0, first_tiles)
        copy_tiles(scratch, y, 0, second_tiles)

    return in_two_steps if through_scratch else in_two_parts


def test_two_kernels_may_share_the_writing_of_an_output():
    same(run(copying(1, 2, False), X), X)


def test_rows_that_no_kernel_writes_are_named():
    ((found, sources),) = findings_of(copying(1, 1, False), X)
    assert (found.code, found.severity) == ("uninitialised", "warning")
    assert found.message == f"bytes {16 * 256}..{24 * 256} of y are never written"
    assert any("T.copy(tile, target" in source for source in sources)


def test_scratch_keeps_its_tags_for_the_next_kernel():
    same(run(copying(3, 3, True), X), X)
    ((found, _),) = findings_of(copying(2, 3, True), X)
    assert (found.code, found.severity) == ("uninitialised", "error")
    assert f"byte {16 * 256} of y depends on bytes of scratch (GM)" in found.message


@pytest.mark.parametrize("clears", [False, True])
def test_a_product_that_is_not_cleared_is_followed_through_threads(clears):
    @T.prim_func
    def kernel(a: T.Tensor((64, 64), "bfloat16"), c: T.Tensor((64, 64), "float32")):
        with T.Kernel(1):
            left = T.alloc_l1((64, 64), "bfloat16")
            sums = T.alloc_l0c((64, 64), "float32")
            half = T.alloc_shared((32, 64), "float32")
            T.copy(a, left)
            T.gemm(left, left, sums, transpose_B=True, clear_accum=clears)
            T.dual_copy(sums, half)
            with T.SimtVF(threads=128):
                for i, j in T.Parallel(32, 64):
                    half[i, j] = half[i, j] + 1
            T.dual_copy(half, c)

    a = torch.ones(64, 64).bfloat16()
    if clears:
        same(run(kernel, a), torch.full((64, 64), 65.0))
        return
    ((found, sources),) = findings_of(kernel, a)
    assert (found.code, found.severity) == ("uninitialised", "error")
    assert any(source.startswith("T.gemm(") for source in sources)
