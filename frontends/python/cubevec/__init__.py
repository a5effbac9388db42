"""Runs Huawei Ascend NPU kernels on the CPU, and finds their races, deadlocks and bad accesses.

`from cubevec.a2 import *` gives the easyasc language, and so does `cubevec.a5` for that chip.
"""

from . import _engine, globvars
from ._findings import Finding, KernelError, KernelWarning, Result, Site
from ._launch import launch

__version__: str = _engine.VERSION
__all__ = ["Finding", "KernelError", "KernelWarning", "Result", "Site", "globvars", "launch"]


def __getattr__(name: str) -> object:
    reason = ": this version does not generate Ascend C" if name == "emit" else ""
    raise AttributeError(f"cubevec has no {name}{reason}")
