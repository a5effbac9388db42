"""Cube, then vector: the first stage of lookahead_attention.py. For each tile j of 128 keys:

    score = q @ k_j^T * scale       on the cube core
    m     = max(m, rowmax(score))   on the vector cores, 64 rows each
    p_j   = half(exp(score - m))

The output holds the p_j side by side, as [B * H, S1, S2]. S1 and S2 are multiples of 128.

    cubevec run examples/a2/running_max.py [B H S1 S2]
"""

import sys

import numpy as np

from cubevec.a2 import *

D = 128  # the width of a head
TILE = 128  # rows of q, and keys, in one step
HALF = TILE // 2  # the rows of one vector core


@kernel()
def running_max(q: GMTensor, k: GMTensor, p: GMTensor, heads: Var, s1: Var, s2: Var, scale: Var):
    # There is no path from L0C to UB, so the scores cross a workspace in global memory. auto_sync
    # orders only the pipes within a core; the mutex lends the two slots from one core to the other.
    score_ws = split_workspace(DT.float, [GetCubeNum(), 2, TILE, TILE])
    score_mutex = CvMutex(0, src_end_pipe=Pipe.FIX, dst_end_pipe=Pipe.MTE2)

    l1q = DBuff(DT.half, [TILE, D], Position.L1)
    l1k = DBuff(DT.half, [TILE, D], Position.L1)
    l0c = DBuff(DT.float, [TILE, TILE], Position.L0C)
    scores = DBuff(DT.float, [HALF, TILE], Position.UB)
    probs = DBuff(DT.half, [HALF, TILE], Position.UB)
    pairs = Tensor(DT.float, [HALF, 64], Position.UB)
    tile_max = Tensor(DT.float, [HALF, 1], Position.UB)
    row_max = Tensor(DT.float, [HALF, 1], Position.UB)
    max_blocks = Tensor(DT.float, [HALF, 8], Position.UB)

    step = Var(0)
    core = GetCubeIdx()
    own = GetSubBlockIdx() * HALF

    for at in range(core * TILE, heads * s1, GetCubeNum() * TILE):
        dup(row_max, -1e30)
        for column in range(0, s2, TILE):
            with auto_sync():
                # The cube core runs these lines,
                key = at // s1 * s2 + column
                l1q[step] <<= q[at : at + TILE, :]
                l1k[step] <<= k[key : key + TILE, :]
                matmul(l0c[step], l1q[step], l1k[step])
                score_mutex.lock()
                score_ws[core, step % 2, :, :] <<= l0c[step]
                score_mutex.ready()

                # and both of its vector cores run these, while it goes on to the next tile.
                score = scores[step]
                score_mutex.wait()
                score <<= score_ws[core, step % 2, own : own + HALF, :]
                score_mutex.free()
                muls(score, score, scale)
                # A repeat is 64 floats, so a row is taken in two halves.
                left, right = score[:, 0:64], score[:, 64:128]
                vmax(pairs, left, right)
                cmax(tile_max, pairs)
                vmax(row_max, row_max, tile_max)
                brcb(max_blocks, row_max, dst_blk_stride=1, dst_rep_stride=8)
                sub(left, left, max_blocks)
                sub(right, right, max_blocks)
                exp(score, score)
                cast(probs[step], score, round_mode=RoundMode.TO_EVEN)
                p[at + own : at + own + HALF, column : column + TILE] <<= probs[step]
            step += 1
    return p


def reference(q, k):
    score = q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) * D**-0.5
    tiles = score.reshape(*q.shape[:2], -1, TILE)
    return np.exp(tiles - np.maximum.accumulate(tiles.max(3, keepdims=True), axis=2))


def main(b=1, h=1, s1=256, s2=512):
    if min(b, h, s1, s2) < 1 or s1 % TILE or s2 % TILE:
        sys.exit("the sizes must be positive, and S1 and S2 multiples of 128")
    random = np.random.default_rng(0)
    q, k = (random.uniform(-2, 2, (b * h, s, D)).astype(np.float16) for s in (s1, s2))
    p = np.full((b * h * s1, s2), np.nan, np.float16)

    flat = (x.reshape(-1, D) for x in (q, k))
    p = OpExec(running_max, simulator=True)(*flat, p, b * h, s1, s2, D**-0.5)

    # Rounding a value of at most 1 to half moves it by up to 2^-12; float's own error is far less.
    error = np.abs(p.ravel() - reference(q, k).ravel()).max()
    print(f"{b * h} x {s1} x {s2} (heads, S1, S2): largest error {error:.1e}")
    assert error < 2**-12 + 2**-16


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
