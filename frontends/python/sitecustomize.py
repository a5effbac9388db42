"""Python imports this as it starts. Under `cubevec run -- COMMAND`, it makes the easyasc.py beside
it win even over an easyasc in the script's own folder, which comes before PYTHONPATH,
and stands in for a card when TileLang is imported."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(os.path.realpath(__file__))


class _Finder:
    stands_in = False

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        if name in ("tilelang", "torch_npu") and not self.stands_in:
            from cubevec._stand_in import npu_finder

            self.stands_in = True
            return npu_finder.install(over_real=True).find_spec(name, None)
        return PathFinder.find_spec(name, [_HERE]) if name == "easyasc" else None


def _run_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if os.path.realpath(folder) != _HERE]
    spec = PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if "CUBEVEC_GATHER" in os.environ:
    sys.meta_path.insert(0, _Finder())
# Under nested runs of two installations, each of these files would run the other.
if not hasattr(sys, "_cubevec_site"):
    vars(sys)["_cubevec_site"] = True
    _run_the_one_that_this_hides()
