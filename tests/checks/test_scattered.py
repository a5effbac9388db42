"""Long loops of scattered and scalar accesses must get the races of a model that has each byte.

scattered.c draws the programs and holds the model.
"""

import subprocess
from collections import Counter
from pathlib import Path

import pytest


def run(build: Path, first: int, count: int, *options: str) -> str:
    command = [str(build / "tests/checks/scattered"), str(first), str(count), *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("count", [150, pytest.param(5000, marks=pytest.mark.soak)])
def test_scattered_accesses_get_the_models_races(
    build: Path, sanitizers: object, count: int
) -> None:
    count //= 5 if sanitizers else 1
    lines = run(build, 0, count, "threads", "2").splitlines()
    verdicts = Counter(line.split()[1] for line in lines if not line.startswith(" "))
    assert min(verdicts["races"], verdicts["clean"]) >= count // 3


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.soak)])
def test_batches_give_what_single_accesses_give(
    build: Path, sanitizers: object, count: int
) -> None:
    """A launch that is timed issues each scalar access as an instruction."""
    count //= 5 if sanitizers else 1
    batched = run(build, 5000, count, "threads", "2")
    assert (
        batched.splitlines()
        == run(build, 5000, count, "threads", "1", "profile", "on").splitlines()
    )
    assert all(f"[{code}]" in batched for code in ("race", "scalar-cache", "uninitialised"))


@pytest.mark.parametrize("program", [5923, 6446], ids=["series_then_scatter", "thinned_list"])
def test_batches_keep_accesses_in_the_same_form(build: Path, program: int) -> None:
    """The form decides which of an access's several races is met first."""
    assert run(build, program, 1) == run(build, program, 1, "profile", "on")
