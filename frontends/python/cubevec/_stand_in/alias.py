"""Makes `import easyasc`, and the modules below it, give cubevec's own."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MODULES = {
    "",
    ".a2",
    ".a3",
    ".a5",
    ".a5pr",
    ".globvars",
    ".simulator",
    ".utils",
    ".utils.datatype",
}


class _Finder(MetaPathFinder, Loader):
    over_real = False

    def _has_real(self) -> bool:
        others = (finder for finder in sys.meta_path if finder is not self)
        return any(finder.find_spec("easyasc", None) for finder in others)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "easyasc":
            return ModuleSpec(name, self) if self.over_real or not self._has_real() else None
        if (
            not name.startswith("easyasc.")
            or sys.modules.get("easyasc") is not sys.modules["cubevec"]
        ):
            return None
        if name.removeprefix("easyasc") not in _MODULES:
            raise ModuleNotFoundError(
                f"cubevec stands in for easyasc, but has no {name}", name=name
            )
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("easyasc", "cubevec", 1))


_finder = _Finder()


def install(over_real: bool) -> None:
    """Unless `over_real`, an easyasc that is really installed keeps its name."""
    _finder.over_real |= over_real
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
