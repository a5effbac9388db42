"""The easyasc language for a2 and a3: what their star imports give."""

# fmt: off
# isort: skip_file
from . import _language
from . import _missing
from ._decorators import KernelDecorator
from ._language import *  # noqa: F403
from ._vector import (
    abs, add, adds, axpy, brcb, cadd, cast, cgadd, cgmax, cgmin, cmax, cmin, compare,
    compare_scalar, cpadd, div, dup, exp, gather, ln, lrelu, mergesort4, mergesort_2seq, mul,
    muladddst, muls, rec, relu, reset_mask, rsqrt, scatter, select, set_mask, shiftls, shiftrs,
    sort32, sqrt, sub, vand, vmax, vmaxs, vmin, vmins, vnot, vor,
)

kernel = KernelDecorator("a2")

__all__ = [  # noqa: RUF022
    "kernel", "abs", "add", "adds", "axpy", "brcb", "cadd", "cast", "cgadd", "cgmax", "cgmin",
    "cmax", "cmin", "compare", "compare_scalar", "cpadd", "div", "dup", "exp", "gather", "ln",
    "lrelu", "mergesort4", "mergesort_2seq", "mul", "muladddst", "muls", "rec", "relu",
    "reset_mask", "rsqrt", "scatter", "select", "set_mask", "shiftls", "shiftrs", "sort32", "sqrt",
    "sub", "vand", "vmax", "vmaxs", "vmin", "vmins", "vnot", "vor",
]
# fmt: on

__all__ += _language.__all__
globals().update(_missing.ON_A2)
__all__.extend(_missing.ON_A2)
