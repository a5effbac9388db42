"""The easyasc language for a5 and a5pr: what their star imports give."""

# fmt: off
# isort: skip_file
from . import _language
from . import _missing
from ._decorators import KernelDecorator
from ._language import *  # noqa: F403
from . import _micro as micro
from ._bridges import l0c_to_ub, sim_print, ub_to_l1, ub_to_l1_nd2nz, ub_to_l1_nz
from ._constants import DualMode, LoadDist, MaskType, RegLayout, StoreDist, VfPipe
from ._decorators import vf
from ._micro import (
    CastConfig, abs, add, adds, arange, axpy, cadd, cast, cgadd, cgmax, cgmin, cmax, cmin, compare,
    cpadd, deinterleave, div, dup, exp, expsub, gather, gather_mask, interleave, ln, log, log10,
    log2, lrelu, mask_and, mask_deinterleave, mask_interleave, mask_mov, mask_not, mask_or,
    mask_pack, mask_sel, mask_unpack, mask_xor, mul, muladddst, muls, neg, prelu, reg_to_ub,
    reg_to_ub_continuous, reg_to_ub_downsample, reg_to_ub_normal, reg_to_ub_pack4,
    reg_to_ub_scatter, reg_to_ub_single, relu, select, shiftls, shiftrs, sqrt, sub, ub_to_reg,
    ub_to_reg_brcb, ub_to_reg_continuous, ub_to_reg_downsample, ub_to_reg_gather, ub_to_reg_single,
    ub_to_reg_unpack, ub_to_reg_unpack4, ub_to_reg_upsample, update_mask, vand, vcopy, vf_barrier,
    vmax, vmaxs, vmin, vmins, vnot, vor, vxor,
)
from ._registers import MaskReg, Reg, RegList

kernel = KernelDecorator("a5")

__all__ = [  # noqa: RUF022
    "kernel", "vf", "micro", "Reg", "RegList", "MaskReg", "CastConfig", "DualMode", "LoadDist",
    "MaskType", "RegLayout", "StoreDist", "VfPipe", "l0c_to_ub", "sim_print", "ub_to_l1",
    "ub_to_l1_nd2nz", "ub_to_l1_nz", "abs", "add", "adds", "arange", "axpy", "cadd", "cast",
    "cgadd", "cgmax", "cgmin", "cmax", "cmin", "compare", "cpadd", "deinterleave", "div", "dup",
    "exp", "expsub", "gather", "gather_mask", "interleave", "ln", "log", "log10", "log2", "lrelu",
    "mask_and", "mask_deinterleave", "mask_interleave", "mask_mov", "mask_not", "mask_or",
    "mask_pack", "mask_sel", "mask_unpack", "mask_xor", "mul", "muladddst", "muls", "neg", "prelu",
    "reg_to_ub", "reg_to_ub_continuous", "reg_to_ub_downsample", "reg_to_ub_normal",
    "reg_to_ub_pack4", "reg_to_ub_scatter", "reg_to_ub_single", "relu", "select", "shiftls",
    "shiftrs", "sqrt", "sub", "ub_to_reg", "ub_to_reg_brcb", "ub_to_reg_continuous",
    "ub_to_reg_downsample", "ub_to_reg_gather", "ub_to_reg_single", "ub_to_reg_unpack",
    "ub_to_reg_unpack4", "ub_to_reg_upsample", "update_mask", "vand", "vcopy", "vf_barrier", "vmax",
    "vmaxs", "vmin", "vmins", "vnot", "vor", "vxor",
]
# fmt: on

__all__ += _language.__all__
globals().update(_missing.ON_A5)
__all__.extend(_missing.ON_A5)
