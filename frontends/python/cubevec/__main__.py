"""The `cubevec` command of a wheel, which holds a whole installation under _prefix."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent / "_prefix" / "bin" / "cubevec"
    if not command.exists():
        sys.exit(
            "cubevec: this package was not installed from a wheel; call the cubevec command itself"
        )
    os.environ.setdefault("CUBEVEC_PYTHON", sys.executable)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which children would inherit
    os.execv(command, ["cubevec", *sys.argv[1:]])


if __name__ == "__main__":
    main()
