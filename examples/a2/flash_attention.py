"""out = softmax(q @ k^T * scale) @ v, for any S1 and S2. For each tile j of 128 keys:

    score = q @ k_j^T * scale;   m' = max(m, rowmax(score));   p = exp(score - m')
    total = total * exp(m - m') + rowsum(p)
    acc   = acc * exp(m - m') + half(p) @ v_j       one pass of the loop later

and then out = half(acc / total). With CAUSAL = 1, row i sees only keys 0 to i.

    cubevec run examples/a2/flash_attention.py [B H S1 S2 CAUSAL]
"""

import sys
import time

import numpy as np

from cubevec.a2 import *

D = TILE = 128  # the width of a head; rows of q, and keys, in one step
HALF = TILE // 2  # the rows of one vector core


def by_row(operation, tile, values, blocks):
    """tile[r, :] = operation(tile[r, :], values[r]). A repeat is 64 floats: half of a row."""
    brcb(blocks, values, dst_blk_stride=1, dst_rep_stride=8)
    for part in (tile[:, 0:64], tile[:, 64:128]):
        operation(part, part, blocks)


@kernel()
def flash_attention(q: GMTensor, k: GMTensor, v: GMTensor, out: GMTensor, causal: Var):
    heads, s1, s2, scale = q.shape[0], q.shape[1], k.shape[1], D**-0.5
    score_ws = split_workspace(DT.float, [GetCubeNum(), 2, TILE, TILE])
    p_ws = split_workspace(DT.half, [GetCubeNum(), 2, TILE, TILE])
    pv_ws = split_workspace(DT.float, [GetCubeNum(), 2, TILE, D])
    score_mutex = CvMutex(0, src_end_pipe=Pipe.FIX, dst_end_pipe=Pipe.MTE2)
    p_mutex = VcMutex(1, src_end_pipe=Pipe.MTE3, dst_end_pipe=Pipe.FIX)
    pv_mutex = CvMutex(2, src_end_pipe=Pipe.FIX, dst_end_pipe=Pipe.MTE2)

    l1q = DBuff(DT.half, [TILE, D], Position.L1)
    l1k = DBuff(DT.half, [TILE, D], Position.L1)
    l1p = DBuff(DT.half, [TILE, TILE], Position.L1)
    l1v = DBuff(DT.half, [TILE, D], Position.L1)
    l0c = DBuff(DT.float, [TILE, TILE], Position.L0C)  # both stages' products, in turn
    inbox = DBuff(DT.float, [HALF, TILE], Position.UB)  # the same, on the vector side
    outbox = DBuff(DT.half, [HALF, TILE], Position.UB)  # each p, and then the result
    score = Tensor(DT.float, [HALF, TILE], Position.UB)
    acc = Tensor(DT.float, [HALF, D], Position.UB)
    pairs = Tensor(DT.float, [HALF, 64], Position.UB)
    blocks = Tensor(DT.float, [HALF, 8], Position.UB)
    row_max = Tensor(DT.float, [HALF, 1], Position.UB)
    total = Tensor(DT.float, [HALF, 1], Position.UB)
    per_row = Tensor(DT.float, [HALF, 1], Position.UB)
    shrinks = DBuff(DT.float, [HALF, 1], Position.UB)  # exp(m - m'), kept for the delayed stage

    produced, consumed, products, stores = Var(0), Var(0), Var(0), Var(0)
    core, own, down = GetCubeIdx(), GetSubBlockIdx() * HALF, CeilDiv(s1, TILE)
    for task in range(core, heads * down, GetCubeNum()):
        head, top = task // down, task % down * TILE
        bottom = Min(top + TILE, s1)  # rows past it are stale: computed, but never stored
        tiles = Var(CeilDiv(s2, TILE))
        if causal == 1:
            tiles <<= Min(tiles, top // TILE + 1)  # skips the tiles above the diagonal
        dup(row_max, -1e30)
        dup(total, 0.0)
        dup(acc, 0.0)
        for key in range(0, (tiles + 1) * TILE, TILE):
            if key < tiles * TILE:
                with auto_sync():
                    keys = Min(TILE, s2 - key)
                    l1q[produced] <<= q[head, top:bottom, :]
                    l1k[produced] <<= k[head, key : key + keys, :]
                    matmul(l0c[products], l1q[produced], l1k[produced])
                    score_mutex.lock()
                    score_ws[core, produced % 2, :, :] <<= l0c[products]
                    score_mutex.ready()

                    raw, shrink = inbox[products], shrinks[produced]
                    score_mutex.wait()
                    raw <<= score_ws[core, produced % 2, own : own + HALF, :]
                    score_mutex.free()
                    if keys < TILE or (causal == 1 and key == top):
                        dup(score, -np.inf)  # stays wherever a row cannot see the key
                        for r in range(HALF):
                            seen = Var(keys)
                            if causal == 1:
                                seen <<= Min(keys, top + own + r + 1 - key)
                            muls(score[r : r + 1, :], raw[r : r + 1, :], scale, count=seen)
                    else:
                        muls(score, raw, scale)
                    vmax(pairs, score[:, 0:64], score[:, 64:128])
                    cmax(per_row, pairs)
                    vmax(per_row, per_row, row_max)
                    sub(shrink, row_max, per_row)
                    exp(shrink, shrink)
                    vmax(row_max, row_max, per_row)
                    by_row(sub, score, row_max, blocks)
                    exp(score, score)
                    add(pairs, score[:, 0:64], score[:, 64:128])
                    cadd(per_row, pairs)
                    mul(total, total, shrink)
                    add(total, total, per_row)
                    cast(outbox[stores], score, round_mode=RoundMode.TO_EVEN)
                    p_mutex.lock()
                    p_ws[core, produced % 2, own : own + HALF, :] <<= outbox[stores]
                    p_mutex.ready()
                produced += 1
                products += 1
                stores += 1
            if key > 0:
                with auto_sync():
                    keys = Min(TILE, s2 - (key - TILE))
                    p_mutex.wait()
                    l1p[consumed] <<= p_ws[core, consumed % 2, :, :]
                    l1v[consumed] <<= v[head, key - TILE : key - TILE + keys, :]
                    # A p of zero is not enough to cancel a stale row of v, which may be NaN.
                    matmul(l0c[products], l1p[consumed], l1v[consumed].T, k=keys)
                    pv_mutex.lock()
                    pv_ws[core, consumed % 2, :, :] <<= l0c[products]
                    pv_mutex.ready()
                    p_mutex.free()

                    pv_mutex.wait()
                    inbox[products] <<= pv_ws[core, consumed % 2, own : own + HALF, :]
                    pv_mutex.free()
                    by_row(mul, acc, shrinks[consumed], blocks)
                    add(acc, acc, inbox[products])
                consumed += 1
                products += 1
        with auto_sync():
            by_row(div, acc, total, blocks)
            cast(outbox[stores], acc, round_mode=RoundMode.TO_EVEN)
            if top + own < bottom:
                out[head, top + own : Min(top + own + HALF, bottom), :] <<= outbox[stores]
        stores += 1
    return out


def reference(q, k, v, causal):
    score = q.astype(np.float64) @ k.astype(np.float64).T * D**-0.5
    if causal:
        score[~np.tri(*score.shape, dtype=bool)] = -np.inf
    p = np.exp(score - score.max(1, keepdims=True))
    return p / p.sum(1, keepdims=True) @ v.astype(np.float64)


def main(b=1, h=2, s1=200, s2=300, causal=0):
    if min(b, h, s1, s2) < 1 or causal not in (0, 1):
        sys.exit("the sizes must be positive, and CAUSAL 0 or 1")
    random = np.random.default_rng(0)
    q, k, v = (random.uniform(-2, 2, (b * h, s, D)).astype(np.float16) for s in (s1, s2, s2))

    start = time.perf_counter()
    out = OpExec(flash_attention, simulator=True)(q, k, v, np.full_like(q, np.nan), causal)
    elapsed = time.perf_counter() - start

    # Two roundings to half, of p and of the result: each 2^-11 times a v of at most 2.
    error = np.abs(out - [reference(*head, causal) for head in zip(q, k, v, strict=True)]).max()
    print(f"{b * h} x {s1} x {s2} (heads, S1, S2): {elapsed:.3f} s, largest error {error:.1e}")
    assert error < 2 * 2**-10


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
