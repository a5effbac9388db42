"""`make bench`: speed as ratios of things timed back to back, because machines are noisy.

bench.py BUILD [PART...] runs only those parts.
"""

import ctypes
import importlib
import os
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from paired import GIVEN_OPTIONS, ROUNDS, THREADS, cpu_name, show, show_ratio, timed_in_turn
from workloads import Attention, D, load

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SHAPE = (3, 2048, 4096)


def bench_attention(library: ctypes.CDLL) -> None:
    problem = Attention.random(*SHAPE)
    out = problem.new_output()
    seconds = timed_in_turn(
        {
            "checked": lambda: problem.with_cubevec(library, f"--threads {THREADS}", out),
            "bare": lambda: problem.with_cubevec(library, f"--threads {THREADS} --check none", out),
            "profiled": lambda: problem.with_cubevec(
                library, f"--threads {THREADS} --profile", out
            ),
            "torch": lambda: problem.with_torch(out),
        }
    )
    show_ratio("attention, checked / PyTorch", seconds["checked"], seconds["torch"], 0.65)
    show_ratio("attention, profiled / checked", seconds["profiled"], seconds["checked"], 1.1)
    show_ratio("attention, checked / unchecked", seconds["checked"], seconds["bare"], 1.25)


def bench_routines(library: ctypes.CDLL) -> None:
    if "avx512f" not in Path("/proc/cpuinfo").read_text():
        print("attention, AVX-512 / AVX2: not measured, since this CPU has no AVX-512")
        return
    problem = Attention.random(*SHAPE)
    out = problem.new_output()
    runs: dict[str, Callable[[], object]] = {
        name: partial(problem.with_cubevec, library, f"--threads {THREADS} --simd {name}", out)
        for name in ("avx512", "avx2")
    }
    seconds = timed_in_turn(runs)
    show_ratio("attention, AVX-512 / AVX2", seconds["avx512"], seconds["avx2"], 1)


def bench_scaling(library: ctypes.CDLL) -> None:
    heads, s1, s2 = SHAPE
    problems = {"once": Attention.random(*SHAPE), "ten": Attention.random(heads, s1, 10 * s2)}
    runs: dict[str, Callable[[], object]] = {
        name: partial(problem.with_cubevec, library, f"--threads {THREADS}", problem.new_output())
        for name, problem in problems.items()
    }
    seconds = timed_in_turn(runs, rounds=7)
    show_ratio("attention, ten times the keys / once", seconds["ten"], seconds["once"], 11)


def bench_faults(library: ctypes.CDLL) -> None:
    runs: dict[str, Callable[[], object]] = {
        "faulty": lambda: library.bench_races(1_000_000, True),
        "correct": lambda: library.bench_races(1_000_000, False),
    }
    assert (runs["faulty"](), runs["correct"]()) == (1_000_000, 0)
    seconds = timed_in_turn(runs, rounds=7)
    show_ratio("a million races / the same with flags", seconds["faulty"], seconds["correct"], 3)


def example_kernel(chip: str) -> Any:
    return runpy.run_path(str(EXAMPLES / chip / "lookahead_attention.py"))["lookahead_attention"]


def bench_python(library: ctypes.CDLL) -> None:
    cubevec, language = map(importlib.import_module, ("cubevec", "cubevec.a2"))
    problem = Attention.random(*SHAPE)
    out = problem.new_output()
    out.fill(0)
    tensors = [array.reshape(-1, D) for array in (problem.q, problem.k, problem.v, out)]
    scalars = *SHAPE, D**-0.5
    placeholders = [
        language.GMTensor(
            language.DT.float if array.itemsize == 4 else language.DT.half, array.shape
        )
        for array in tensors
    ]
    kernel = example_kernel("a2")
    # A Python launch gives a new array that starts as a copy, so the C kernel is given one too.
    seconds = timed_in_turn(
        {
            "python": lambda: cubevec.launch(kernel, *tensors, *scalars, threads=THREADS),
            "c": lambda: problem.with_cubevec(library, f"--threads {THREADS}", out.copy()),
            "trace": lambda: kernel(*placeholders, *scalars),
        }
    )
    show_ratio("attention, from Python / from C", seconds["python"], seconds["c"], 1.1)
    milliseconds = 1000 * statistics.median(seconds["trace"])
    show("ms to trace it", milliseconds, "", "under 50", milliseconds < 50)


def show_nanoseconds(what: str, nanoseconds: list[float], most: int) -> None:
    low, middle, high = statistics.quantiles(nanoseconds)
    show(
        f"ns for {what}, checked",
        middle,
        f"({low:.1f} to {high:.1f})",
        f"at most {most}",
        middle <= most,
    )


def bench_registers() -> None:
    cubevec, work = map(importlib.import_module, ("cubevec", "a5_workloads"))
    rows, rounds = work.register_rows(), 2000
    seconds = timed_in_turn(
        {
            "loop": lambda: cubevec.launch(work.register_loop, rows, rounds, cores=1, werror=True),
            "empty": lambda: cubevec.launch(work.register_loop, rows, 0, cores=1),
        }
    )
    operations = rounds * work.ROWS * work.OPERATIONS_PER_ROW
    pairs = zip(seconds["loop"], seconds["empty"], strict=True)
    show_nanoseconds("a register operation", [(a - b) * 1e9 / operations for a, b in pairs], 25)


def bench_tiny(library: ctypes.CDLL) -> None:
    x, z = np.ones((2, 1 << 22), np.float32)
    run = partial(library.bench_tiny, x.ctypes.data, z.ctypes.data, x.size)
    instructions = run()
    assert instructions and (z == 1.75).all()
    seconds = timed_in_turn({"tiny": run})["tiny"]
    show_nanoseconds("a tiny instruction", [each * 1e9 / instructions for each in seconds], 150)


def bench_mmad(library: ctypes.CDLL) -> None:
    mmad_work, peak_work = library.bench_mmad(1000), library.bench_fma_peak(20_000_000)
    if not mmad_work or not peak_work:
        print("Mmad / FMA peak: not measured, since this CPU has no AVX2")
        return
    seconds = timed_in_turn(
        {
            "mmad": lambda: library.bench_mmad(1000),
            "peak": lambda: library.bench_fma_peak(20_000_000),
        }
    )
    mmad = [mmad_work / each / 1e9 for each in seconds["mmad"]]
    peak = [peak_work / each / 1e9 for each in seconds["peak"]]
    low, middle, high = statistics.quantiles([a / b for a, b in zip(mmad, peak, strict=True)])
    detail = (
        f"({low:.2f} to {high:.2f}; "
        f"{statistics.median(mmad):.0f} / {statistics.median(peak):.0f} GFLOP/s)"
    )
    show("Mmad 128 x 128 x 128 / FMA peak, one core", middle, detail, "at least 0.8", middle >= 0.8)


def bench_ascendc(build: Path) -> None:
    command = [str(build / "bin/cubevec"), "run", str(EXAMPLES / "ascendc/add.asc")]
    for compiler in filter(shutil.which, ("g++", "clang++")):
        with tempfile.TemporaryDirectory() as folder:
            runs: dict[str, Callable[[], object]] = {
                name: partial(
                    subprocess.run,
                    command,
                    env=os.environ | {"CXX": compiler, "CUBEVEC_CACHE": cache},
                    stdout=subprocess.DEVNULL,
                    check=True,
                )
                for name, cache in (("first", "off"), ("cached", folder))
            }
            seconds = timed_in_turn(runs, rounds=7)
        for name, most in (("first", 4), ("cached", 0.3)):
            low, middle, high = statistics.quantiles(seconds[name])
            what, detail = f"s for add.asc with {compiler}, {name}", f"({low:.2f} to {high:.2f})"
            show(what, middle, detail, f"under {most}", middle < most)


def bench_device(build: Path) -> None:
    command = [str(build / "bin/cubevec"), "run", str(Path(__file__).with_name("device.asc"))]
    figures = defaultdict(list)
    for arguments in [["2"], ["10000"], []] * 11:
        printed = subprocess.check_output([*command, *arguments], text=True)
        for name, value in map(str.split, printed.splitlines()):
            figures[name].append(float(value))
    show_ratio("a launch, 10,000 allocations / 2", figures["10000"], figures["2"], 1.1)
    for what, name in ("the first", "first_in_place"), ("a later", "in_place"):
        show_ratio(f"{what} launch in place / not, 128 MB", figures[name], figures["apart"], None)
    share = 1 / statistics.median(figures["tags"])
    show("bytes of fresh memory to a byte of tags", share, "", "at least 30", share >= 30)


def resident_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def print_extra_memory(library: ctypes.CDLL, s2: int) -> None:
    """The launch's peak above what the process held before it, with every tensor resident."""
    problem = Attention.random(SHAPE[0], SHAPE[1], s2)
    out = problem.new_output()
    out.fill(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_megabytes("VmRSS:")
    problem.with_cubevec(library, f"--threads {THREADS}", out)
    print(resident_megabytes("VmHWM:") - before)


def bench_memory(build: Path) -> None:
    once, ten = (
        float(subprocess.check_output([sys.executable, __file__, str(build), "--memory", str(s2)]))
        for s2 in (SHAPE[2], 10 * SHAPE[2])
    )
    show("MB beyond the tensors", once, "", "under 100", once < 100)
    show("that, at ten times the keys / once", ten / once, "", "at most 2", ten <= 2 * once)


def main() -> None:
    build = Path(sys.argv[1])
    sys.path.insert(0, str(next(build.glob("lib*/**/cubevec/python"))))
    library = load(build)
    if sys.argv[2:3] == ["--memory"]:
        print_extra_memory(library, int(sys.argv[3]))
        return
    print(
        f"Medians of {ROUNDS} paired rounds, with quartiles. Attention is (heads, S1, S2) = ",
        end="",
    )
    print(f"{SHAPE} on {THREADS} threads.")
    print(cpu_name(), GIVEN_OPTIONS)
    rivals = importlib.import_module("against_torch")
    parts: dict[str, Callable[[], None]] = {
        "attention": partial(bench_attention, library),
        "routines": partial(bench_routines, library),
        "scaling": partial(bench_scaling, library),
        "memory": partial(bench_memory, build),
        "faults": partial(bench_faults, library),
        "python": partial(bench_python, library),
        "causal": rivals.causal_attention,
        "a5": rivals.a5_attention,
        "matmul": rivals.matmul,
        "add": partial(rivals.vector_add, library),
        "tilelang": rivals.tilelang_gemm,
        "tiny": partial(bench_tiny, library),
        "registers": bench_registers,
        "calls": partial(importlib.import_module("calls").report, build),
        "irregular": partial(importlib.import_module("irregular").report, build),
        "counts": partial(importlib.import_module("counts").report, build),
        "mmad": partial(bench_mmad, library),
        "ascendc": partial(bench_ascendc, build),
        "device": partial(bench_device, build),
    }
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
