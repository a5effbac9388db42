"""Host instructions for a scalar access or a tiny instruction, by callgrind, with all checks on.

Each figure is the difference of two runs, so it has nothing fixed. In Ascend C it has the kernel's
own loop. In easyasc it is the access alone: the arithmetic of its index is other statements.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from irregular import compiled
from paired import show, with_options

MOST_FOR_AN_ACCESS, MOST_FOR_AN_INSTRUCTION = 150, 600
FEWER, MORE = 12 << 13, 36 << 13


def count_instructions(folder: str, command: list[str], accesses: int, only: str = "") -> int:
    """In the whole program, or inside the function with that name."""
    tool = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/counts"]
    tool += [f"--toggle-collect={only}"] if only else []
    environment = os.environ | with_options("--threads 1")
    done = subprocess.run(
        [*tool, *command, str(accesses)],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0])


def show_count(what: str, count: Callable[[int], int], most: int = MOST_FOR_AN_ACCESS) -> None:
    each = (count(MORE) - count(FEWER)) / (MORE - FEWER)
    if not each:
        print(f"{what}: not counted, since the library has no symbols")
        return
    show(what, each, "host instructions", f"at most {most}", each <= most)


def report_tiny(build: Path, folder: str) -> None:
    commands = {"in C": [str(build / "bench/tiny")]}
    program = compiled(build, "queues.asc", folder)
    for number, way in enumerate(("", ", new scalars", ", new lengths")):
        commands[f"in Ascend C{way}"] = [program, str(number)]
    for name, command in commands.items():
        count = partial(count_instructions, folder, command)
        show_count(f"a tiny instruction {name}", count, MOST_FOR_AN_INSTRUCTION)


def report_lone(build: Path, folder: str) -> None:
    program = compiled(build, "lone_scalars.asc", folder)

    def count(way: int, accesses: int) -> int:
        with_it, without = (
            count_instructions(folder, [program, str(n)], accesses) for n in (way, 0)
        )
        return with_it - without

    for way, name in enumerate(
        ("load from GM", "load from UB", "store to GM", "load of a result"), 1
    ):
        show_count(f"a lone {name}", partial(count, way))


def report(build: Path) -> None:
    if not shutil.which("valgrind"):
        print("host instructions: not counted, since there is no valgrind")
        return
    with tempfile.TemporaryDirectory() as folder:
        report_tiny(build, folder)
        report_lone(build, folder)
        program = compiled(build, "scalars.asc", folder)
        # In the order of its Way.
        ways = product(
            ("rising", "scattered"), ("tensor", "pointer"), ("GM", "UB"), ("load", "store")
        )
        for number, (order, means, memory, kind) in enumerate(ways):
            count = partial(count_instructions, folder, [program, str(number)])
            show_count(f"a {order} {kind} in {memory}, by {means}", count)
        package = str(next(build.glob("lib*/**/cubevec/python")))
        for memory, kind in (("GM", "load"), ("UB", "load"), ("UB", "store")):
            script = str(Path(__file__).with_name("scalar_kernels.py"))
            command = [sys.executable, script, package, memory, kind]
            count = partial(count_instructions, folder, command, only="run_access")
            show_count(f"a rising {kind} in {memory}, in easyasc", count)
