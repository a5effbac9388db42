"""The register operations of a5, as functions. They work only inside a @vf function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from ._constants import CompareMode, LoadDist, RegLayout, RoundMode, StoreDist, VfPipe
from ._scalars import Integer, Number
from ._trace import Named, record

if TYPE_CHECKING:
    from ._registers import MaskReg, Reg
    from ._tensors import Tensor

Mask: TypeAlias = "MaskReg | None"
__tracebackhide__ = True


class _Operation(Named):
    def _record(self, *values: object) -> None:
        record(f"reg {self._operation}", *values)


class _Binary(_Operation):
    def __call__(
        self, dst: Reg | MaskReg, src1: Reg | MaskReg, src2: Reg | MaskReg, mask: Mask = None
    ) -> None:
        self._record(dst, src1, src2, mask)


class _Unary(_Operation):
    def __call__(self, dst: Reg | MaskReg, src: Reg | MaskReg | Number, mask: Mask = None) -> None:
        self._record(dst, src, mask)


class _WithScalar(_Operation):
    def __call__(self, dst: Reg, src: Reg, value: Number, mask: Mask = None) -> None:
        self._record(dst, src, value, mask)


class _TwoWay(_Operation):
    def __call__(
        self, dst0: Reg | MaskReg, dst1: Reg | MaskReg, src0: Reg | MaskReg, src1: Reg | MaskReg
    ) -> None:
        self._record(dst0, dst1, src0, src1)


class _MaskPacking(_Operation):
    def __call__(self, dst: MaskReg, src: MaskReg, low_part: bool = True) -> None:
        self._record(dst, src, low_part)


add, sub, mul, div, vmax, vmin = map(_Binary, ("add", "sub", "mul", "div", "vmax", "vmin"))
vand, vor, vxor, prelu = map(_Binary, ("vand", "vor", "vxor", "prelu"))
expsub, muladddst, select = map(_Binary, ("expsub", "muladddst", "select"))
exp, abs, relu, sqrt, neg = map(_Unary, ("exp", "abs", "relu", "sqrt", "neg"))
ln, log, log2, log10 = map(_Unary, ("ln", "log", "log2", "log10"))
vnot, vcopy, dup, gather_mask = map(_Unary, ("vnot", "vcopy", "dup", "gather_mask"))
cadd, cmax, cmin, cpadd = map(_Unary, ("cadd", "cmax", "cmin", "cpadd"))
cgadd, cgmax, cgmin = map(_Unary, ("cgadd", "cgmax", "cgmin"))
adds, muls, vmaxs, vmins = map(_WithScalar, ("adds", "muls", "vmaxs", "vmins"))
lrelu, shiftls, shiftrs, axpy = map(_WithScalar, ("lrelu", "shiftls", "shiftrs", "axpy"))
interleave, deinterleave = map(_TwoWay, ("interleave", "deinterleave"))
mask_and, mask_or, mask_xor = map(_Binary, ("mask_and", "mask_or", "mask_xor"))
mask_sel = _Binary("mask_sel")
mask_not, mask_mov = map(_Unary, ("mask_not", "mask_mov"))
mask_pack, mask_unpack = map(_MaskPacking, ("mask_pack", "mask_unpack"))
mask_interleave, mask_deinterleave = map(_TwoWay, ("mask_interleave", "mask_deinterleave"))


@dataclass(frozen=True)
class CastConfig:
    """Unless it is given, rounding is to even, or for hif8 away from zero."""

    round_mode: RoundMode | None = None
    reg_layout: RegLayout = RegLayout.ZERO
    saturate: bool = False
    name: str = ""


def cast(dst: Reg, src: Reg, config: CastConfig | None = None, mask: Mask = None) -> None:
    """It does not pack: the narrow type takes the lanes that the config's layout names."""
    config = CastConfig() if config is None else config
    if not isinstance(config, CastConfig):
        raise TypeError(f"cast: config must be a CastConfig, not a {type(config).__name__}")
    record("reg cast", dst, src, config.round_mode, config.reg_layout, config.saturate, mask)


def compare(
    dst: MaskReg, src1: Reg, src2: Reg | Number, mode: CompareMode, mask: Mask = None
) -> None:
    record("reg compare", dst, src1, src2, mode, mask)


def arange(dst: Reg, start: Number, increase: bool = True) -> None:
    record("reg arange", dst, start, increase)


def gather(dst: Reg, src: Reg, index: Reg) -> None:
    record("reg gather", dst, src, index)


def update_mask(dst: MaskReg, cnt: Integer) -> None:
    """Enables the first `cnt` lanes, and then lowers the Var by as many."""
    record("reg update_mask", dst, cnt)


def vf_barrier(src: VfPipe, dst: VfPipe) -> None:
    record("vf_barrier", src, dst)


def ub_to_reg(dst: Reg, src: Tensor, blk_stride: Integer = 1, mask: Mask = None) -> None:
    record("ub_to_reg", dst, src, blk_stride, mask)


def reg_to_ub(dst: Tensor, src: Reg, blk_stride: Integer = 1, mask: Mask = None) -> None:
    record("reg_to_ub", dst, src, blk_stride, mask)


def ub_to_reg_continuous(dst: Reg, src: Tensor, loaddist: LoadDist) -> None:
    record("ub_to_reg_continuous", dst, src, loaddist)


def reg_to_ub_continuous(dst: Tensor, src: Reg, mask: Mask, storedist: StoreDist) -> None:
    record("reg_to_ub_continuous", dst, src, storedist, mask)


class _Load:
    def __init__(self, mode: LoadDist) -> None:
        self._mode = mode

    def __call__(self, dst: Reg, src: Tensor) -> None:
        ub_to_reg_continuous(dst, src, self._mode)


class _Store:
    def __init__(self, mode: StoreDist) -> None:
        self._mode = mode

    def __call__(self, dst: Tensor, src: Reg, mask: Mask = None) -> None:
        reg_to_ub_continuous(dst, src, mask, self._mode)


ub_to_reg_single, ub_to_reg_brcb = _Load(LoadDist.SINGLE_VALUE), _Load(LoadDist.BRCB)
ub_to_reg_unpack, ub_to_reg_unpack4 = _Load(LoadDist.UNPACK), _Load(LoadDist.UNPACK4)
ub_to_reg_upsample, ub_to_reg_downsample = _Load(LoadDist.UPSAMPLE), _Load(LoadDist.DOWNSAMPLE)
reg_to_ub_normal, reg_to_ub_single = _Store(StoreDist.NORMAL), _Store(StoreDist.SINGLE_VALUE)
reg_to_ub_downsample, reg_to_ub_pack4 = _Store(StoreDist.DOWNSAMPLE), _Store(StoreDist.PACK4)


def ub_to_reg_gather(dst: Reg, src: Tensor, index: Reg, mask: Mask = None) -> None:
    """The indices count elements."""
    record("ub_to_reg_gather", dst, src, index, mask)


def reg_to_ub_scatter(dst: Tensor, src: Reg, index: Reg, mask: Mask = None) -> None:
    record("reg_to_ub_scatter", dst, src, index, mask)
