"""`cubevec run script.py`: runs the script as `python script.py` would, with easyasc aliased."""

import linecache
import os
import sys
import traceback
from importlib.util import decode_source
from types import ModuleType

from .._launching.findings import KernelError
from . import alias, npu_finder

_EXIT_FINDINGS, _EXIT_USAGE = 1, 2
_OWN = os.path.dirname(os.path.dirname(__file__)) + os.sep


def _show(error: Exception) -> None:
    """A traceback of the user's own frames."""
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(_OWN)]
    sys.stdout.flush()
    sys.stderr.writelines(shown.format())


def _run(path: str) -> None:
    """Findings name the file as it was typed, so its lines are kept in case of a chdir."""
    with open(path, "rb") as file:
        source = file.read()
    code = compile(source, path, "exec", dont_inherit=True)
    lines = [f"{line}\n" for line in decode_source(source).split("\n")]
    linecache.cache[path] = len(source), None, lines, path
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = os.path.abspath(path)
    exec(code, vars(module))


def main() -> None:
    del sys.argv[0]
    sys.path.insert(0, os.path.dirname(os.path.realpath(sys.argv[0])))
    alias.install(over_real=True)
    npu_finder.install(over_real=True)
    try:
        _run(sys.argv[0])
    except Exception as error:
        ours = traceback.extract_tb(error.__traceback__)[-1].filename.startswith(_OWN)
        if isinstance(error, SyntaxError) or (ours and isinstance(error, NotImplementedError)):
            _show(error)
            sys.exit(_EXIT_USAGE)
        if sys.excepthook is not sys.__excepthook__ and not isinstance(error, KernelError):
            raise
        _show(error)
        sys.exit(_EXIT_FINDINGS)
