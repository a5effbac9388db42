"""Launches whose addresses follow no pattern: how their cost grows, and what the checks add."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from paired import show, show_ratio, with_options

ROUNDS = 5
# In the order of irregular.asc, with the items of the larger launch.
PATTERNS = {
    "row gather": 400_000,
    "row scatter": 400_000,
    "row scatter-add": 400_000,
    "jagged rows": 400_000,
    "scalar gather": 1_280_000,
    "scalar scatter": 1_280_000,
    "SIMT gather": 1_280_000,
    "SIMT scatter": 1_280_000,
    "all-core rounds": 80_000,
}


def compiled(build: Path, source: str, folder: str, *flags: str) -> str:
    program = str(Path(folder) / Path(source).stem)
    command = [str(build / "bin/cubevec"), "cc", "-O2", *flags, "-o", program]
    subprocess.run([*command, str(Path(__file__).with_name(source))], check=True)
    return program


def launch(program: str, pattern: int, items: int, options: str) -> list[float]:
    """CPU seconds, the bytes that it took, and the bytes of its tensors."""
    environment = os.environ | with_options(f"--threads 1 {options}")
    printed = subprocess.check_output([program, str(pattern), str(items)], env=environment)
    return [float(word) for word in printed.split()]


def report(build: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = compiled(build, "irregular.asc", folder, "--npu-arch=dav-3510")
        for pattern, (name, items) in enumerate(PATTERNS.items()):
            kinds = (items // 10, ""), (items, ""), (items, "--check none")
            rounds = [[launch(program, pattern, *kind) for kind in kinds] for _ in range(ROUNDS)]
            tenth, whole, bare = ([each[kind][0] for each in rounds] for kind in range(len(kinds)))
            show_ratio(f"{name}, ten times the work / once", whole, tenth, 13)
            show_ratio(f"{name}, checked / unchecked", whole, bare, 3)
            share = statistics.median((own[1] - none[1]) / own[2] for _, own, none in rounds)
            show(f"{name}, checks' memory / tensors", share, "", "at most 4", share <= 4)
