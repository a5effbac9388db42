"""A tiled matrix product on the cube cores, with ragged M, N and K:

    c[M, N] = a[M, K] @ b[N, K]^T       half inputs, summed in float

The cores take the tiles of c in turn. A tile stays in L0C while the loop over K adds to it.

    cubevec run examples/a2/matmul.py [M N K]
"""

import sys

import numpy as np

from cubevec.a2 import *

TILE = 128
LONGEST = 65535  # K is the pitch of a load, whose field has 16 bits


@kernel()
def tiled_matmul(a: GMTensor, b: GMTensor, c: GMTensor, m: Var, n: Var, k: Var):
    # Two slots each, so that one step's load overlaps the last step's product.
    l1a = DBuff(DT.half, [TILE, TILE], Position.L1)
    l1b = DBuff(DT.half, [TILE, TILE], Position.L1)
    l0c = DBuff(DT.float, [TILE, TILE], Position.L0C)

    # These run on from tile to tile. An index that restarted could take one slot twice running.
    loads, stores = Var(0), Var(0)
    across = CeilDiv(n, TILE)

    with auto_sync():
        for tile in range(GetCubeIdx(), CeilDiv(m, TILE) * across, GetCubeNum()):
            top, left = tile // across * TILE, tile % across * TILE
            rows, cols = Min(TILE, m - top), Min(TILE, n - left)
            for at in range(0, k, TILE):
                depth = Min(TILE, k - at)
                # The window of GM says how much moves. The rest of the slot is stale, so the
                # product is told the true sizes.
                l1a[loads] <<= a[top : top + rows, at : at + depth]
                l1b[loads] <<= b[left : left + cols, at : at + depth]
                matmul(
                    l0c[stores], l1a[loads], l1b[loads], m=rows, n=cols, k=depth, is_init=at == 0
                )
                loads += 1
            # A product is laid out in L0C by its own rows. `<<=` would assume all 128.
            l0c_to_gm_nz2nd(c[top : top + rows, left : left + cols], l0c[stores], M_src=rows)
            stores += 1
    return c


def main(m=200, n=300, k=400):
    if min(m, n, k) < 1 or k > LONGEST:
        sys.exit(f"M, N and K must be positive, and K at most {LONGEST}")
    # Eighths multiply and add without rounding, so any order of summation gives the same bits.
    random = np.random.default_rng(0)
    a, b = ((random.integers(-8, 9, (rows, k)) / 8).astype(np.float16) for rows in (m, n))
    c = np.full((m, n), np.nan, np.float32)

    c = OpExec(tiled_matmul, simulator=True)(a, b, c, m, n, k)

    error = np.abs(c - a.astype(np.float64) @ b.astype(np.float64).T).max()
    print(f"{m} x {n} x {k} (M, N, K): largest error {error:.1e}")
    assert error == 0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
