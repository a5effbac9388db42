"""Latent (MLA-style) attention in fp8, with one tile of lookahead and no workspace:

    out[b, h] = softmax(q[b, h] @ kv[b]^T / sqrt(D)) @ kv[b]

All heads share one latent tensor, which is both keys and values. While the vector cores turn the
scores of tile j into probabilities, the cube multiplies those of tile j - 1. So whatever the
delayed stage needs lives a tile longer: the keys stay in L1, in three slots, and the factor that
rescales the sum waits in the slot of its own tile.

    cubevec run examples/a5/lookahead_attention.py [B H S1 S2]
"""

import sys

import numpy as np
from ml_dtypes import float8_e4m3fn

from cubevec.a5 import *

D = 128
TILE = 128
HALF = TILE // 2  # the rows of one vector core
LIFT = 256.0  # e4m3 reaches from 2^-9 to 448, so probabilities are stored this much larger


@vf()
def start(highest: Tensor, total: Tensor, sums: Tensor):
    constant = Reg(DT.float)
    constant <<= -np.inf
    highest <<= constant
    constant <<= 0.0
    total <<= constant
    for at in range(0, HALF * D, 64):
        sums[at] <<= constant


@vf()
def hide_tail(scores: Tensor, columns: Var):
    lowest, past = Reg(DT.float), MaskReg(DT.float)
    lowest <<= -np.inf
    for column in range(0, TILE, 64):
        past <<= Max(columns - column, 0)
        past <<= ~past
        for r in range(HALF):
            reg_to_ub_normal(scores[r * TILE + column], lowest, past)


@vf()
def softmax_tile(
    probabilities: Tensor, rescale: Tensor, scores: Tensor, highest: Tensor, total: Tensor
):
    row = RegList(DT.float, TILE // 64)
    old, new, factor, running = (Reg(DT.float) for _ in unroll(4))
    for r in range(HALF):
        row <<= scores[r * TILE]
        row <<= row * D**-0.5
        old <<= highest[r].single()
        new <<= row.cmax().dup().vmax(old)
        expsub(factor, old, new)
        for part in row:
            expsub(part, part, new)
        running <<= total[r].single()
        total[r] <<= (running * factor + row.cadd()).single_value()  # before they are narrowed
        highest[r] <<= new.single_value()
        rescale[r] <<= factor.single_value()
        # Row after row, as ub_to_l1_nd2nz takes them. A tile packed as NZ would need .nz().
        probabilities[r * TILE] <<= row * LIFT


@vf()
def accumulate(sums: Tensor, product: Tensor, rescale: Tensor):
    row, more = RegList(DT.float, D // 64), RegList(DT.float, D // 64)
    factor = Reg(DT.float)
    for r in range(HALF):
        factor <<= rescale[r].single()
        row <<= sums[r * D]
        more <<= product[r * D]
        sums[r * D] <<= row * factor + more


@vf()
def finish(result: Tensor, sums: Tensor, total: Tensor):
    row, divisor = RegList(DT.float, D // 64), Reg(DT.float)
    for r in range(HALF):
        divisor <<= total[r].single()
        divisor <<= divisor * LIFT
        row <<= sums[r * D]
        result[r * D] <<= row / divisor


@kernel()
def lookahead_attention(q: GMTensor, kv: GMTensor, out: GMTensor, batches: Var, rows: Var, s2: Var):
    """q and out are [B, H * S1, D], since the heads share their keys."""
    scored = CvMutex(0, src_end_pipe=Pipe.FIX, dst_end_pipe=Pipe.V)
    published = VcMutex(1, src_end_pipe=Pipe.MTE3, dst_end_pipe=Pipe.FIX)
    multiplied = CvMutex(2, src_end_pipe=Pipe.FIX, dst_end_pipe=Pipe.V)

    # auto_sync counts rounds, not slots. This event frees a slot after its delayed reader.
    key_slots = TEvent(Pipe.MTE1, Pipe.MTE2, preset=True)

    queries = DBuff(DT.e4m3, [TILE, D], Position.L1)
    keys = TBuff(DT.e4m3, [TILE, D], Position.L1)
    l1p = DBuff(DT.e4m3, [TILE, TILE], Position.L1)
    l0c = DBuff(DT.float, [TILE, TILE], Position.L0C)
    scores = DBuff(DT.float, [HALF, TILE], Position.UB)
    products = DBuff(DT.float, [HALF, D], Position.UB)
    probabilities = DBuff(DT.e4m3, [HALF, TILE], Position.UB)
    rescale = DBuff(DT.float, [1, HALF], Position.UB)
    highest = Tensor(DT.float, [1, HALF], Position.UB)
    total = Tensor(DT.float, [1, HALF], Position.UB)
    sums = Tensor(DT.float, [HALF, D], Position.UB)
    result = Tensor(DT.float, [HALF, D], Position.UB)

    # Each stage counts its own tiles. Both take L0C in turn.
    task_turn, early, late, turn = Var(0), Var(0), Var(0), Var(0)
    row_tiles, tiles = CeilDiv(rows, TILE), CeilDiv(s2, TILE)
    first = GetSubBlockIdx() * HALF
    with auto_sync():
        for task in range(GetCubeIdx(), batches * row_tiles, GetCubeNum()):
            batch, top = task // row_tiles, task % row_tiles * TILE
            count = Min(TILE, rows - top)
            queries[task_turn] <<= q[batch, top : top + count, :]
            start(highest, total, sums)
            for j in range(tiles + 1):
                if j < tiles:
                    columns = Min(TILE, s2 - j * TILE)
                    key_slots.wait()
                    keys[early] <<= kv[batch, j * TILE : j * TILE + columns, :]
                    matmul(l0c[turn], queries[task_turn], keys[early])
                    scored.lock()
                    scores[early] <<= l0c[turn]  # half the rows to each vector core
                    scored.ready()

                    scored.wait()
                    if columns < TILE:
                        hide_tail(scores[early], columns)
                    softmax_tile(
                        probabilities[early], rescale[early], scores[early], highest, total
                    )
                    scored.free()
                    published.lock()
                    l1p[early][first : first + HALF, :] <<= probabilities[early]
                    published.ready()
                    early += 1
                    turn += 1
                if j > 0:
                    published.wait()
                    depth = Min(TILE, s2 - (j - 1) * TILE)
                    matmul(l0c[turn], l1p[late], keys[late].T, k=depth)
                    key_slots.set()
                    multiplied.lock()
                    products[late] <<= l0c[turn]
                    multiplied.ready()
                    published.free()

                    multiplied.wait()
                    accumulate(sums, products[late], rescale[late])
                    multiplied.free()
                    late += 1
                    turn += 1
            finish(result, sums, total)
            own = Min(HALF, Max(count - first, 0))
            out[batch, top + first : top + first + own, :] <<= result
            task_turn += 1
    return out


def reference(q, kv):
    """The result, and how far it can move if a probability next to a tie rounds the other way."""
    q, kv = q.astype(float), kv.astype(float)
    highest, total, out, ties = np.full((*q.shape[:2], 1), -np.inf), 0, 0, 0
    for left in range(0, kv.shape[1], TILE):
        tile = kv[:, left : left + TILE]
        scores = q @ tile.swapaxes(1, 2) * D**-0.5
        old, highest = highest, np.maximum(highest, scores.max(-1, keepdims=True))
        p, factor = np.exp(scores - highest), np.exp(old - highest)
        low, near, high = (
            (p * (LIFT + e)).astype(float8_e4m3fn).astype(float) for e in (-1e-3, 0, 1e-3)
        )
        total = total * factor + p.sum(-1, keepdims=True)
        out, ties = out * factor + near @ tile, ties * factor + (high - low) @ np.abs(tile)
    return out / total / LIFT, ties / total / LIFT


def main(b=1, h=3, s1=100, s2=300):
    if min(b, h, s1, s2) < 1:
        sys.exit("B, H, S1 and S2 must be positive")
    random = np.random.default_rng(0)
    q, kv = (random.standard_normal((b, n, D)).astype(float8_e4m3fn) for n in (h * s1, s2))

    out = OpExec(lookahead_attention, simulator=True)(
        q, kv, np.full(q.shape, np.nan, np.float32), b, h * s1, s2
    )

    expected, ties = reference(q, kv)
    error = (np.abs(out - expected) - ties).max()
    print(f"{b} x {h} x {s1} x {s2} (B, H, S1, S2): largest error {error:.1e}")
    assert error < 1e-5


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
