"""The attention kernel and its PyTorch formula, on the same arrays."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from paired import with_options

D = 128
TILE = 128


def load(build: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(build.resolve() / "bench" / "libworkloads.so"))
    library.bench_attention.argtypes = [ctypes.c_int64] * 3 + [ctypes.c_void_p] * 4
    for function in (library.bench_mmad, library.bench_fma_peak):
        function.argtypes = [ctypes.c_int64]
        function.restype = ctypes.c_double
    library.bench_races.argtypes = [ctypes.c_int64, ctypes.c_bool]
    library.bench_add.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_int64]
    library.bench_tiny.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_int64]
    return library


@dataclass
class Attention:
    """q, k and v are [heads, rows, D]; the result is [heads, tiles, S1, D]."""

    q: NDArray[np.float16]
    k: NDArray[np.float16]
    v: NDArray[np.float16]

    @classmethod
    def random(cls, heads: int, s1: int, s2: int) -> "Attention":
        random = np.random.default_rng(0)
        q, k, v = (
            random.standard_normal((heads, rows, D), np.float32).astype(np.float16)
            for rows in (s1, s2, s2)
        )
        return cls(q, k, v)

    def new_output(self) -> NDArray[np.float32]:
        heads, s1, _ = self.q.shape
        return np.empty((heads, self.k.shape[1] // TILE, s1, D), np.float32)

    def with_cubevec(
        self, library: ctypes.CDLL, options: str, out: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        heads, s1, _ = self.q.shape
        pointers = [array.ctypes.data for array in (self.q, self.k, self.v, out)]
        with patch.dict(os.environ, with_options(options)):
            status = library.bench_attention(heads, s1, self.k.shape[1], *pointers)
        if status:
            raise RuntimeError("the launch has findings")
        return out

    def with_torch(self, out: NDArray[np.float32]) -> NDArray[np.float32]:
        import torch

        q, k, v = (torch.from_numpy(array).float() for array in (self.q, self.k, self.v))
        result = torch.from_numpy(out)
        running_max: Any = torch.full((*q.shape[:2], 1), -torch.inf)
        for tile in range(k.shape[1] // TILE):
            keys = slice(tile * TILE, (tile + 1) * TILE)
            score = q @ k[:, keys].transpose(1, 2) * D**-0.5
            running_max = torch.maximum(running_max, score.amax(2, keepdim=True))
            result[:, tile] = torch.exp(score - running_max).half().float() @ v[:, keys]
        return out
