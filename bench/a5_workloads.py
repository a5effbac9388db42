"""What is timed on a5: the attention example's formula, and a loop of register operations."""
# mypy: ignore-errors
# ruff: noqa: F403, F405

import numpy as np

from cubevec.a5 import *

D = TILE = 128
ROWS = 64
OPERATIONS_PER_ROW = 20


def attention_with_torch(q, kv):
    """The example's online softmax in float32, with no rounding of the probabilities."""
    import torch

    highest, total = torch.full((*q.shape[:2], 1), -torch.inf), 0
    out = torch.zeros_like(q)
    for keys in kv.split(TILE, 1):
        scores = q @ keys.transpose(1, 2) * D**-0.5
        old, highest = highest, torch.maximum(highest, scores.amax(2, keepdim=True))
        p, factor = torch.exp(scores - highest), torch.exp(old - highest)
        total = total * factor + p.sum(2, keepdim=True)
        out = out * factor + p @ keys
    return out / total


@vf()
def softmax_rows(dst: Tensor, src: Tensor, totals: Tensor):
    """Each line is one operation of the register unit."""
    a, b, top, total = (Reg(DT.float) for _ in unroll(4))
    narrow = Reg(DT.half)
    for r in range(ROWS):
        a <<= src[r * TILE]
        b <<= src[r * TILE + 64]
        muls(a, a, 0.125)
        muls(b, b, 0.125)
        vmax(top, a, b)
        cmax(top, top)
        dup(top, top)
        sub(a, a, top)
        sub(b, b, top)
        exp(a, a)
        exp(b, b)
        add(total, a, b)
        cadd(total, total)
        reg_to_ub_single(totals[r], total)
        dup(total, total)
        div(a, a, total)
        cast(narrow, a)
        reg_to_ub_downsample(dst[r * TILE], narrow)
        cast(narrow, b)
        reg_to_ub_downsample(dst[r * TILE + 64], narrow)


@kernel(mode="vec")
def register_loop(x: GMTensor, rounds: Var):
    src = Tensor(DT.float, [ROWS, TILE], Position.UB)
    dst = Tensor(DT.half, [ROWS, TILE], Position.UB)
    totals = Tensor(DT.float, [1, ROWS], Position.UB)
    if GetVecIdx() == 0:
        src <<= x
        bar_all()
        for _ in range(rounds):
            softmax_rows(dst, src, totals)


def register_rows():
    return np.random.default_rng(0).standard_normal((ROWS, TILE), np.float32)
