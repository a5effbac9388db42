"""cubevec.emit: what it writes gives the interpreter's bits, through `cubevec cc`."""

import runpy
from pathlib import Path

import pytest
from emitting import assert_same_both_ways

from cubevec.easyasc._launch import OpExec

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("a[25]/*.py"))


def launches_of(example, monkeypatch, *shape):
    """The kernel, arguments and bindings of each launch that the example makes."""
    seen, real = [], OpExec.__call__

    def noting(self, *args, shape_bindings=None):
        seen.append((self.op_func, args, shape_bindings))
        return real(self, *args, shape_bindings=shape_bindings)

    with monkeypatch.context() as patch:
        patch.setattr(OpExec, "__call__", noting)
        runpy.run_path(str(example))["main"](*shape)
    assert seen
    return seen


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda x: f"{x.parent.name}/{x.stem}")
def test_an_example_gives_the_same_bits(ascendc, example, monkeypatch):
    for kernel, args, bindings in launches_of(example, monkeypatch):
        assert_same_both_ways(ascendc, kernel, args, shape_bindings=bindings)
