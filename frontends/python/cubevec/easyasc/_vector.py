"""The a2 vector operations. An argument left as None is inferred from its operand's span."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any, TypeAlias

from ._constants import CompareMode, RoundMode, SelectMode
from ._scalars import Integer, Number, is_number
from ._trace import Handled, Named, record, unsupported

if TYPE_CHECKING:
    from ._tensors import Tensor

Size: TypeAlias = "Integer | None"
__tracebackhide__ = True


class _Binary(Named):
    def __call__(
        self,
        dst: Tensor,
        src1: Tensor,
        src2: Tensor,
        repeat: Size = None,
        dst_blk_stride: Size = None,
        src1_blk_stride: Size = None,
        src2_blk_stride: Size = None,
        dst_rep_stride: Size = None,
        src1_rep_stride: Size = None,
        src2_rep_stride: Size = None,
        *,
        count: Size = None,
        count_per_rep: Size = None,
    ) -> None:
        sources = src1_blk_stride, src1_rep_stride, src2_blk_stride, src2_rep_stride
        extent = repeat, count, count_per_rep
        record(self._operation, dst, src1, src2, *extent, dst_blk_stride, dst_rep_stride, *sources)


class _Unary(Named):
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        repeat: Size = None,
        dst_blk_stride: Size = None,
        src_blk_stride: Size = None,
        dst_rep_stride: Size = None,
        src_rep_stride: Size = None,
        *,
        count: Size = None,
        count_per_rep: Size = None,
    ) -> None:
        strides = dst_blk_stride, dst_rep_stride, src_blk_stride, src_rep_stride
        record(self._operation, dst, src, repeat, count, count_per_rep, *strides)


class _WithScalar(Named):
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        val: Number,
        repeat: Size = None,
        dst_blk_stride: Size = None,
        src_blk_stride: Size = None,
        dst_rep_stride: Size = None,
        src_rep_stride: Size = None,
        *,
        count: Size = None,
        count_per_rep: Size = None,
    ) -> None:
        strides = dst_blk_stride, dst_rep_stride, src_blk_stride, src_rep_stride
        record(self._operation, dst, src, val, repeat, count, count_per_rep, *strides)


class _Reduction(Named):
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        repeat: Size = None,
        dst_rep_stride: Size = 1,
        src_blk_stride: Size = None,
        src_rep_stride: Size = None,
        *,
        count: Size = None,
        count_per_rep: Size = None,
    ) -> None:
        strides = None, dst_rep_stride, src_blk_stride, src_rep_stride
        record(self._operation, dst, src, repeat, count, count_per_rep, *strides)


add, sub, mul, div, vmax, vmin = map(_Binary, ("add", "sub", "mul", "div", "vmax", "vmin"))
vand, vor, muladddst = map(_Binary, ("vand", "vor", "muladddst"))
exp, ln, rec, sqrt, rsqrt = map(_Unary, ("exp", "ln", "rec", "sqrt", "rsqrt"))
relu, vnot, _abs = map(_Unary, ("relu", "vnot", "abs"))
adds, muls, vmaxs, vmins = map(_WithScalar, ("adds", "muls", "vmaxs", "vmins"))
lrelu, axpy, shiftls, shiftrs = map(_WithScalar, ("lrelu", "axpy", "shiftls", "shiftrs"))
cadd, cmax, cmin, cpadd = map(_Reduction, ("cadd", "cmax", "cmin", "cpadd"))
cgadd, cgmax, cgmin = map(_Reduction, ("cgadd", "cgmax", "cgmin"))


def abs(*arguments: Any, **keywords: Any) -> Any:
    """As `exp` and its kin. With one plain argument it is Python's, which the star import hides."""
    if len(arguments) == 1 and not keywords and not isinstance(arguments[0], Handled):
        return builtins.abs(arguments[0])
    return _abs(*arguments, **keywords)


def dup(
    dst: Tensor,
    value: Number,
    repeat: Size = None,
    dst_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    *,
    count: Size = None,
    count_per_rep: Size = None,
) -> None:
    record("dup", dst, value, repeat, count, count_per_rep, dst_blk_stride, dst_rep_stride)


def brcb(
    dst: Tensor,
    src: Tensor,
    dst_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    repeat: Size = None,
) -> None:
    """Each repeat fills one block with each of eight elements."""
    record("brcb", dst, src, repeat, None, None, dst_blk_stride, dst_rep_stride)


def cast(
    dst: Tensor,
    src: Tensor,
    repeat: Size = None,
    dst_blk_stride: Size = None,
    src_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    src_rep_stride: Size = None,
    round_mode: RoundMode = RoundMode.AWAY_FROM_ZERO,
    *,
    count: Size = None,
    count_per_rep: Size = None,
) -> None:
    strides = dst_blk_stride, dst_rep_stride, src_blk_stride, src_rep_stride
    record("cast", dst, src, round_mode, repeat, count, count_per_rep, *strides)


def compare(
    dst: Tensor,
    src1: Tensor,
    src2: Tensor,
    mode: CompareMode,
    repeat: Size = None,
    dst_blk_stride: Size = None,
    src1_blk_stride: Size = None,
    src2_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    src1_rep_stride: Size = None,
    src2_rep_stride: Size = None,
    *,
    count: Size = None,
) -> None:
    """One bit for each element. The chip packs them densely, whatever dst's strides."""
    strides = src1_blk_stride, src1_rep_stride, src2_blk_stride, src2_rep_stride
    record("compare", dst, src1, src2, mode, repeat, count, None, *strides)


def compare_scalar(
    dst: Tensor,
    src1: Tensor,
    src2: Number,
    mode: CompareMode,
    repeat: Size = None,
    dst_blk_stride: Size = None,
    src1_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    src1_rep_stride: Size = None,
    *,
    count: Size = None,
) -> None:
    strides = src1_blk_stride, src1_rep_stride
    record("compare_scalar", dst, src1, src2, mode, repeat, count, None, *strides)


def _select(
    dst: Tensor,
    selmask: Tensor,
    src1: Tensor,
    src2: Tensor | Number,
    mode: SelectMode | None = None,
    repeat: Size = None,
    dst_blk_stride: Size = None,
    src1_blk_stride: Size = None,
    src2_blk_stride: Size = None,
    dst_rep_stride: Size = None,
    src1_rep_stride: Size = None,
    src2_rep_stride: Size = None,
    *,
    count: Size = None,
    count_per_rep: Size = None,
) -> None:
    sources = src1_blk_stride, src1_rep_stride, src2_blk_stride, src2_rep_stride
    extent = repeat, count, count_per_rep
    record(
        "select", dst, selmask, src1, src2, mode, *extent, dst_blk_stride, dst_rep_stride, *sources
    )


def select(
    dst: Tensor, selmask: Tensor, src1: Tensor, src2: Tensor | Number, *rest: Any, **keywords: Any
) -> None:
    """A set bit picks src1. With TENSOR_SCALAR, a tensor src2 gives its first element.

    The repeat and strides follow the mode, which easyasc's older form leaves out.
    """
    if is_number(selmask):
        unsupported("select with a scalar selmask is not supported; put the bits in a uint8 Tensor")
    if rest and is_number(rest[0]):
        rest = None, *rest
    _select(dst, selmask, src1, src2, *rest, **keywords)


def gather(
    dst: Tensor,
    src: Tensor,
    offset: Tensor,
    start_idx: Integer = 0,
    repeat: Size = None,
    dst_rep_stride: Size = None,
    *,
    count: Size = None,
) -> None:
    """`offset` and `start_idx` count bytes."""
    record("gather", dst, src, offset, start_idx, repeat, count, None, None, dst_rep_stride)


def scatter(
    dst: Tensor,
    src: Tensor,
    offset: Tensor,
    repeat: Size = None,
    src_rep_stride: Size = None,
    *,
    count: Size = None,
) -> None:
    """`offset` counts bytes."""
    record("scatter", dst, src, offset, 0, repeat, count, None, None, src_rep_stride)


def sort32(dst: Tensor, src: Tensor, idx: Tensor, repeat: Size = None) -> None:
    """Each 32 values become 32 pairs of a value and its index, descending."""
    record("sort32", dst, src, idx, repeat)


def mergesort4(dst: Tensor, src: Tensor, length_per_seq: Integer, repeat: Integer = 1) -> None:
    """Each repeat merges four adjacent descending runs of pairs."""
    record("mergesort4", dst, src, length_per_seq, repeat)


def mergesort_2seq(dst: Tensor, src1: Tensor, src2: Tensor, size1: Integer, size2: Integer) -> None:
    record("mergesort_2seq", dst, src1, src2, size1, size2)


def set_mask(mask_high: Integer, mask_low: Integer) -> None:
    """Bit e enables element e of every repeat."""
    record("set_mask", mask_high, mask_low)


def reset_mask() -> None:
    record("reset_mask")
