"""Attention for one query a head, in one vector kernel, bridged through two workspaces:

    p = softmax(query . key / sqrt(D))        out = p.half().float() @ value

A row of scores may be longer than UB, so it goes to qk_tmp, and the softmax passes over it three
times. The probabilities go to prob_tmp as half, and the last stage reads those and nothing else,
which keeps the rounding in the contract exact.

    cubevec run examples/a5/workspace_attention.py [B S H]
"""

import sys

import numpy as np

from cubevec.a5 import *

D = 128
ROWS = 64  # positions at a time: their scores fill one register


@vf()
def score_rows(dst: Tensor, keys: Tensor, query: Tensor, count: Var):
    q, row = RegList(DT.float, D // 64), RegList(DT.float, D // 64)
    q <<= query
    for r in range(count):
        row <<= keys[r : r + 1, :]
        dst[0:1, r : r + 1] <<= ((row * q).cadd() * D**-0.5).single_value()


@vf()
def start(highest: Tensor, total: Tensor, weighted: Tensor):
    constant = RegList(DT.float, D // 64)
    constant <<= 0.0
    weighted <<= constant
    total <<= constant[0]
    constant[0] <<= -np.inf
    highest <<= constant[0]


def load_scores(scores: Tensor, count: Var):
    """Past `count` the tile holds old scores, which must count for nothing."""
    x, real = Reg(DT.float), MaskReg(DT.float)
    x <<= scores
    real <<= count
    x <<= real.select(x, -np.inf)
    return x


def load_all(tensor: Tensor):
    x = Reg(DT.float)
    x <<= tensor.single()
    return x


@vf()
def raise_highest(highest: Tensor, scores: Tensor, count: Var):
    highest <<= load_scores(scores, count).cmax().vmax(load_all(highest)).single_value()


@vf()
def add_to_total(total: Tensor, scores: Tensor, highest: Tensor, count: Var):
    powers = (load_scores(scores, count) - load_all(highest)).exp()
    total <<= (powers.cadd() + load_all(total)).single_value()


@vf()
def normalise(dst: Tensor, scores: Tensor, highest: Tensor, total: Tensor, count: Var):
    dst <<= (load_scores(scores, count) - load_all(highest)).exp() / load_all(total)


@vf()
def add_weighted(weighted: Tensor, probabilities: Tensor, values: Tensor, count: Var):
    sums, row = RegList(DT.float, D // 64), RegList(DT.float, D // 64)
    p = Reg(DT.float)
    sums <<= weighted
    for r in range(count):
        p <<= probabilities[0:1, r : r + 1].single()
        row <<= values[r : r + 1, :]
        sums <<= sums + row * p
    weighted <<= sums


@kernel(mode="vec")
def workspace_attention(
    query: GMTensor, key: GMTensor, value: GMTensor, out: GMTensor, b: Var, s: Var, h: Var
):
    qk_tmp = split_workspace(DT.float, [b * h, s])
    prob_tmp = split_workspace(DT.half, [b * h, s])
    queries = DBuff(DT.half, [1, D], Position.UB)
    rows = DBuff(DT.half, [ROWS, D], Position.UB)
    scores_in = DBuff(DT.float, [1, ROWS], Position.UB)
    scores_out = DBuff(DT.float, [1, ROWS], Position.UB)
    probs_in = DBuff(DT.half, [1, ROWS], Position.UB)
    probs_out = DBuff(DT.half, [1, ROWS], Position.UB)
    highest = Tensor(DT.float, [1, 64], Position.UB)
    total = Tensor(DT.float, [1, 64], Position.UB)
    weighted = Tensor(DT.float, [1, D], Position.UB)
    # auto_sync does not order a load after a store, so each stage boundary is an event of ours.
    stored = SEvent(Pipe.MTE3, Pipe.MTE2)

    turn = Var(0)
    for pair in range(GetVecIdx(), b * h, GetVecNum()):
        batch, head = pair // h, pair % h
        with auto_sync():
            start(highest, total, weighted)
            for top in range(0, s, ROWS):
                count = Min(ROWS, s - top)
                queries[turn] <<= query[pair, :]
                rows[turn] <<= key[batch, top : top + count, head, :]
                score_rows(scores_out[turn], rows[turn], queries[turn], count)
                qk_tmp[pair, top : top + count] <<= scores_out[turn]
                turn += 1
            stored.set()
            stored.wait()

            for step in unroll(3):
                for top in range(0, s, ROWS):
                    count = Min(ROWS, s - top)
                    scores_in[turn] <<= qk_tmp[pair, top : top + count]
                    if step == 0:
                        raise_highest(highest, scores_in[turn], count)
                    elif step == 1:
                        add_to_total(total, scores_in[turn], highest, count)
                    else:
                        normalise(probs_out[turn], scores_in[turn], highest, total, count)
                        prob_tmp[pair, top : top + count] <<= probs_out[turn]
                    turn += 1
            stored.set()
            stored.wait()

            for top in range(0, s, ROWS):
                count = Min(ROWS, s - top)
                probs_in[turn] <<= prob_tmp[pair, top : top + count]
                rows[turn] <<= value[batch, top : top + count, head, :]
                add_weighted(weighted, probs_in[turn], rows[turn], count)
                turn += 1
            out[pair, :] <<= weighted
    return out


def reference(query, key, value):
    """The result, and how far it can move if a probability next to a tie rounds the other way."""
    scores = np.einsum("bhd,bshd->bhs", query.astype(float), key.astype(float)) * D**-0.5
    p = np.exp(scores - scores.max(-1, keepdims=True))
    p /= p.sum(-1, keepdims=True)
    low, near, high = ((p * (1 + e)).astype(np.float16).astype(float) for e in (-3e-6, 0, 3e-6))
    return (
        np.einsum("bhs,bshd->bhd", near, value.astype(float)),
        np.einsum("bhs,bshd->bhd", high - low, np.abs(value.astype(float))),
    )


def main(b=2, s=150, h=4):
    if min(b, s, h) < 1:
        sys.exit("B, S and H must be positive")
    random = np.random.default_rng(0)
    query, key, value = (
        random.standard_normal(shape).astype(np.float16)
        for shape in ((b, h, D), (b, s, h, D), (b, s, h, D))
    )
    out = np.full((b * h, D), np.nan, np.float32)

    out = OpExec(workspace_attention, simulator=True)(
        query.reshape(-1, D), key, value, out, b, s, h
    )

    expected, ties = reference(query, key, value)
    error = (np.abs(out.reshape(b, h, D) - expected) - ties).max()
    print(f"{b} x {s} x {h} (B, S, H): largest error {error:.1e}")
    assert error < 2e-6  # without the rounding to half it is about 1e-4


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
