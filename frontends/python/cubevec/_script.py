"""`cubevec run script.py`: runs the script as `python script.py` would, with easyasc aliased."""

import os
import runpy
import sys
import traceback

from . import _alias
from ._findings import KernelError

_EXIT_FINDINGS, _EXIT_USAGE = 1, 2


def _show(error: BaseException) -> None:
    """A traceback of the user's own frames."""
    own = os.path.dirname(__file__) + os.sep
    frames = traceback.extract_tb(error.__traceback__)
    kept = [
        frame
        for frame in frames
        if not frame.filename.startswith(own) and "runpy" not in frame.filename
    ]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(kept)] if kept else []
    sys.stdout.flush()
    sys.stderr.writelines(lines + traceback.format_exception_only(error))


def main() -> None:
    del sys.argv[0]
    sys.path.insert(0, os.path.dirname(os.path.realpath(sys.argv[0])))
    _alias.install(over_real=True)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except (NotImplementedError, SyntaxError) as error:
        _show(error)
        sys.exit(_EXIT_USAGE)
    except KernelError as error:
        _show(error)
        sys.exit(_EXIT_FINDINGS)
