"""Makes `import tilelang` and `import torch_npu` bring in cubevec's stand-in for a card."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_GPUS = "/dev/nvidiactl", "/dev/kfd"


class _Finder(MetaPathFinder, Loader):
    over_real = False
    busy = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ("tilelang", "torch_npu") or self.busy:
            return None
        self.busy = True
        try:
            found = find_spec("tilelang")  # a plain folder of that name has no origin
            has_card = find_spec("torch_npu") or any(map(os.path.exists, _GPUS))
        finally:
            self.busy = False
        if not (found and found.origin and (Path(found.origin).parent / "ascend").is_dir()):
            return None
        return (
            ModuleSpec(name, self, origin=found.origin) if self.over_real or not has_card else None
        )

    def exec_module(self, module: ModuleType) -> None:
        """The import gives what sys.modules then has under that name."""
        sys.meta_path.remove(self)
        del sys.modules[module.__name__]
        import_module("cubevec.tilelang").install()


_finder = _Finder()


def install(over_real: bool) -> MetaPathFinder:
    """Unless `over_real`, a machine with torch_npu or a GPU keeps its card."""
    _finder.over_real |= over_real
    if _finder not in sys.meta_path and "tilelang" not in sys.modules:
        sys.meta_path.insert(0, _finder)
    return _finder
