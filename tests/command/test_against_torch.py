"""The attention example against its formula in PyTorch, which the benchmark times it against."""

import numpy as np
import pytest


@pytest.mark.torch
@pytest.mark.parametrize("shape", [(1, 256, 512), (6, 512, 384), (3, 2048, 4096)])
def test_attention(root, build, monkeypatch, shape):
    monkeypatch.syspath_prepend(root / "bench")
    import workloads

    problem = workloads.Attention.random(*shape)
    ours = problem.with_cubevec(
        workloads.load(build), "", np.full_like(problem.new_output(), np.nan)
    )
    theirs = problem.with_torch(problem.new_output())
    # Another order of summation can round a p to the next half: 2^-11 times a v of up to about 5.
    assert np.abs(ours - theirs).max() < 2 * 5 * 2**-11
    assert np.abs(ours - theirs).mean() < 1e-5
