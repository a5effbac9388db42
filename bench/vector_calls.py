"""Times the cases of vector_table.py: CPU time of this thread, with every check on."""

import ctypes
import re
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from instructions import BITS, Operand, issue
from vector_table import Case, N, cases

ROUNDS = 5
SECONDS_PER_ROUND = 0.001

TORCH_TYPES = {"half": "half", "bf16": "bfloat16", "float": "float"} | {
    name: name for name in ("int8", "uint8", "int16", "int32", "int64")
}
# PyTorch has these types only for casts, or not at all.
CAST_TYPES = {"e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2", "e8m0": "float8_e8m0fnu"} | {
    name: name for name in ("uint16", "uint32")
}
CAST_STAND_INS = {"hif8": "e4m3", "e2m1": "e4m3", "e1m2": "e4m3"}
STAND_INS = {
    "uint16": "int16",
    "uint32": "int32",
    "uint64": "int64",
    "int4": "int8",
} | dict.fromkeys(("e4m3", "e5m2", "hif8", "e8m0", "e2m1", "e1m2"), "uint8")
LARGEST = {"values": 1, "positive": 10, "moderate": 5, "large": 100, "sorted pairs": 1}


def stand_in(case: Case, dtype: str) -> str:
    """The type itself if PyTorch has it for this work, or else the nearest."""
    if case.instruction.family == "cast" and dtype in CAST_TYPES | CAST_STAND_INS:
        return CAST_STAND_INS.get(dtype, dtype)
    return STAND_INS.get(dtype, dtype)


def random_tensor(case: Case, operand: Operand) -> Any:
    dtype = getattr(torch, (TORCH_TYPES | CAST_TYPES)[stand_in(case, operand.dtype)])
    shape = (operand.elements,)
    if operand.data.endswith("offsets"):
        size = BITS[case.instruction.operands["src"].dtype] // 8
        unit = 32 if operand.data == "block offsets" else size
        return (unit * torch.randint(N * size // unit, shape)).to(dtype)
    if operand.data == "words":
        return torch.rand(2 * operand.elements).view(dtype)
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return torch.randint(max(limits.min, -30000), min(limits.max, 30000) + 1, shape).to(dtype)
    values = torch.rand(shape) if operand.data == "positive" else 2 * torch.rand(shape) - 1
    values *= LARGEST[operand.data]
    return (values.sort(descending=True)[0] if operand.data == "sorted pairs" else values).to(dtype)


def least_seconds(*runs: Callable[[int], float]) -> list[float]:
    """For one call of each. They take turns, and a run is given its number of calls."""
    counts = [max(2, int(SECONDS_PER_ROUND * 8 / max(run(8), 1e-6))) for run in runs]
    rounds = [[run(n) / n for run, n in zip(runs, counts, strict=True)] for _ in range(ROUNDS)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def timed(library: ctypes.CDLL, case: Case) -> list[float]:
    operands = case.instruction.operands
    tensors = {name: random_tensor(case, operand) for name, operand in operands.items()}
    data = {name: tensor.view(torch.uint8).numpy().tobytes() for name, tensor in tensors.items()}
    names = tensors | {"torch": torch}
    exec(case.setup, names)
    theirs = timeit.Timer(case.statement or "", timer=time.thread_time, globals=names).timeit
    return least_seconds(lambda n: issue(library, case.chip, case.instruction, data, n), theirs)


def described(case: Case) -> str:
    """The name, what PyTorch runs, and the types that stand in."""
    dtypes = sorted({operand.dtype for operand in case.instruction.operands.values()})
    notes = [f"{stand_in(case, d)} for {d}" for d in dtypes if stand_in(case, d) != d]
    return f"{case.name}\t{'; '.join([case.statement or '', *notes])}"


def rows(build: Path, pattern: str = "") -> Iterator[tuple[str, float, float]]:
    """Each call's name, and after a tab its rival; our seconds; and PyTorch's."""
    library = ctypes.CDLL(str(build.resolve() / "bench" / "libworkloads.so"))
    torch.manual_seed(0)
    for case in cases(library):
        if re.search(pattern, case.name):
            ours, theirs = timed(library, case)
            yield described(case), ours, theirs
