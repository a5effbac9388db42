"""Runs Huawei Ascend NPU kernels on the CPU, and finds their races, deadlocks and bad accesses.

`from cubevec.a2 import *` gives the easyasc language, and so does `cubevec.a5` for that chip.
`cubevec.tilelang` runs TileLang. Both reach the engine through `_engine` alone.
"""

from . import _engine, globvars
from ._launching.findings import Finding, KernelError, KernelWarning, Result, Site
from ._launching.profile import Profile, ProfileLine, ProfileSite
from ._sweeping.ranking import Ranking
from ._sweeping.sweep import sweep
from ._sweeping.trial import Trial
from .easyasc._debug import print_tile
from .easyasc._launch import emit, launch

__version__: str = _engine.VERSION
__all__ = [
    "Finding",
    "KernelError",
    "KernelWarning",
    "Profile",
    "ProfileLine",
    "ProfileSite",
    "Ranking",
    "Result",
    "Site",
    "Trial",
    "emit",
    "globvars",
    "launch",
    "print_tile",
    "sweep",
]
