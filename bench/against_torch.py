"""Kernels with every check on, each against PyTorch's plain formula in float32."""

import ctypes
import importlib
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from paired import ROUNDS, THREADS, show_ratio, timed_in_turn

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
D = 128
torch.set_num_threads(THREADS)


def launcher(example: str, name: str) -> Callable[..., Any]:
    cubevec = importlib.import_module("cubevec")
    kernel = runpy.run_path(str(EXAMPLES / example))[name]
    return lambda *args: cubevec.launch(kernel, *args, threads=THREADS, werror=True).outputs[0]


def compare(
    what: str,
    ours: Callable[[], Any],
    theirs: Callable[[], Any],
    tolerance: float,
    most: float | None,
    rounds: int = ROUNDS,
) -> None:
    torch.testing.assert_close(ours().float(), theirs(), rtol=tolerance, atol=tolerance)
    seconds = timed_in_turn({"ours": ours, "theirs": theirs}, rounds)
    show_ratio(f"{what} / PyTorch", seconds["ours"], seconds["theirs"], most)


def causal_attention() -> None:
    heads, length = 32, 2048
    torch.manual_seed(0)
    q, k, v = (torch.randn(heads, length, D).half() for _ in range(3))
    out, run = torch.zeros_like(q), launcher("a2/flash_attention.py", "flash_attention")
    wide, result = [x.float() for x in (q, k, v)], torch.zeros(q.shape)
    future = torch.ones(length, length, dtype=torch.bool).triu(1)

    def formula() -> Any:
        for head, (queries, keys, values) in enumerate(zip(*wide, strict=True)):
            scores = (queries @ keys.T * D**-0.5).masked_fill_(future, -torch.inf)
            result[head] = scores.softmax(1) @ values
        return result

    compare("a2 causal attention", lambda: run(q, k, v, out, 1), formula, 4e-3, 1.25, 11)


def a5_attention() -> None:
    work = importlib.import_module("a5_workloads")
    rows, keys = 3 * 2048, 4096
    torch.manual_seed(0)
    q, kv = (torch.randn(1, count, D).to(torch.float8_e4m3fn) for count in (rows, keys))
    out, run = torch.zeros(q.shape), launcher("a5/lookahead_attention.py", "lookahead_attention")
    compare(
        "a5 attention",
        lambda: run(q, kv, out, 1, rows, keys),
        lambda: work.attention_with_torch(q.float(), kv.float()),
        0.1,  # the kernel rounds its probabilities to fp8
        0.9,
    )


def matmul() -> None:
    size = 4096
    torch.manual_seed(0)
    a, b = (torch.randn(size, size).half() for _ in range(2))
    c, run = torch.zeros(size, size), launcher("a2/matmul.py", "tiled_matmul")
    wide_a, wide_b = a.float(), b.float()
    compare(
        "4096^3 matmul",
        lambda: run(a, b, c, size, size, size),
        lambda: wide_a @ wide_b.T,
        1e-2,
        1.15,
        11,
    )


def vector_add(library: ctypes.CDLL) -> None:
    x, y, z, reference = (torch.randn(1 << 25) for _ in range(4))

    def ours() -> Any:
        assert not library.bench_add(x.data_ptr(), y.data_ptr(), z.data_ptr(), x.numel())
        return z

    compare("add of 2^25 floats", ours, lambda: torch.add(x, y, out=reference), 0, 1.5)


def tilelang_gemm() -> None:
    tiles, work = map(importlib.import_module, ("cubevec.tilelang", "tile_workloads"))
    kernel = tiles.compile(work.gemm_relu, -1, threads=THREADS, werror=True)
    a, b = (torch.randn(rows, work.K).bfloat16() for rows in (work.M, work.N))
    wide_a, wide_b = a.float(), b.float()
    compare("TileLang GEMM", lambda: kernel(a, b), lambda: torch.relu(wide_a @ wide_b.T), 1e-3, 1.2)
