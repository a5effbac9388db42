"""The `cubevec` command of a wheel, which holds a whole installation under _prefix."""

import os
import signal
import sys

from . import _engine


def main() -> None:
    os.environ.setdefault("CUBEVEC_PYTHON", sys.executable)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):  # children would inherit that
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_engine.command(), ["cubevec", *sys.argv[1:]])


if __name__ == "__main__":
    main()
