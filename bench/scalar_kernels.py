"""scalar_kernels.py PACKAGE MEMORY KIND ACCESSES: so many scalar accesses, in easyasc."""

import importlib
import sys
from typing import Any

import numpy as np

TILE, BLOCKS = 2048, 2


def main() -> None:
    package, memory, kind, accesses = sys.argv[1:]
    sys.path.insert(0, package)
    cubevec, language = map(importlib.import_module, ("cubevec", "cubevec.a2"))
    rows = int(accesses) // TILE // (2 * BLOCKS)
    assert rows * TILE * 2 * BLOCKS == int(accesses)

    def loop(x: Any) -> None:
        tile = language.Tensor(language.DT.float, [1, TILE], language.Position.UB)
        language.dup(tile, 1.0)
        language.bar_all()
        value = language.Var(2.0)
        with language.vec_scope():
            for row in language.range(rows):
                own = language.GetVecIdx() * rows + row
                for i in language.range(TILE):
                    element = tile[0:1, i : i + 1] if memory == "UB" else x[own, i]
                    (value.GetValueFrom if kind == "load" else value.SetValueTo)(element)
        language.dup(tile, value)

    x = np.zeros((2 * BLOCKS * 64, TILE), np.float32)
    cubevec.launch(language.kernel(loop), x, cores=BLOCKS)


if __name__ == "__main__":
    main()
