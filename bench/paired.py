"""Timing things back to back, and showing each figure beside its target."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

THREADS = 2
ROUNDS = 31
GIVEN_OPTIONS = os.environ.get("CUBEVEC_OPTIONS", "")


def with_options(options: str) -> dict[str, str]:
    """What to add to the environment, which keeps the caller's own, such as `--simd avx2`."""
    return {"CUBEVEC_OPTIONS": f"{GIVEN_OPTIONS} --werror {options}"}


def cpu_name() -> str:
    text = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", text, re.MULTILINE))
    if len(facts) < 3:
        return platform.machine()
    wide = ", with AVX-512" * ("avx512f" in text)
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}{wide})"


def timed_in_turn(
    runs: dict[str, Callable[[], object]], rounds: int = ROUNDS
) -> dict[str, list[float]]:
    """Seconds for each run in each round. The order rotates, and a first round is dropped."""
    names = list(runs)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for round_number in range(rounds + 1):
        first = round_number % len(names)
        for name in names[first:] + names[:first]:
            time.sleep(0.02)  # PyTorch's threads spin for a while after its last call
            start = time.perf_counter()
            runs[name]()
            seconds[name].append(time.perf_counter() - start)
    return {name: times[1:] for name, times in seconds.items()}


def show(what: str, value: float, detail: str, target: str, met: bool) -> None:
    verdict = "" if not target else "met" if met else "MISSED"
    print(f"{what:<44}{value:>7.2f}  {detail:<42}{target:<13}{verdict}", flush=True)


def show_ratio(what: str, above: list[float], below: list[float], most: float | None) -> None:
    low, middle, high = statistics.quantiles([a / b for a, b in zip(above, below, strict=True)])
    detail = (
        f"({low:.2f} to {high:.2f}; "
        f"{statistics.median(above):.3f} s / {statistics.median(below):.3f} s)"
    )
    show(what, middle, detail, f"at most {most}" if most else "", not most or middle <= most)
