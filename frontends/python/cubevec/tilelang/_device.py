"""Launches a compiled kernel over torch's own memory."""

import contextlib
import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .. import _engine
from .._launching.findings import Report
from .._launching.options import option_pairs

CHIP = "a5"  # the only design that TileLang generates code for
name = "cpu"  # of the device that outputs are made on


class Region(NamedTuple):
    name: str
    start: int
    bytes: int
    written: bool


def region_of(name: str, tensor: torch.Tensor, written: bool) -> Region:
    with torch._C.DisableTorchFunction():
        start, steps = tensor.data_ptr(), zip(tensor.shape, tensor.stride(), strict=True)
        elements = 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0
        return Region(name, start, elements * tensor.element_size(), written)


_exposed: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def expose(tensor: torch.Tensor) -> None:
    """A kernel may be given this tensor's address as a number, or in a table."""
    storage = tensor.untyped_storage()
    _exposed[id(storage)] = storage


class Call:
    """One call of a TileLang function, with the outputs and workspaces that it makes."""

    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = options
        self._fresh = _engine.new_fresh()
        self._made: list[torch.Tensor] = []

    def new_tensor(
        self, label: str, dtype: torch.dtype, shape: Sequence[int], is_result: bool
    ) -> torch.Tensor:
        stored = torch.empty([*shape, dtype.itemsize], dtype=torch.uint8, device=name)
        self._made.append(stored)
        _engine.add_fresh(self._fresh, *region_of(label, stored, True)[:3], is_result)
        return stored.view(dtype).view(shape)

    def _session(self, label: str) -> "_engine.Session":
        session = _engine.new(label.encode(), "")
        sys.stdout.flush()
        with contextlib.suppress(_engine.Refused):
            for option, value in option_pairs(self._options):
                _engine.set_option(session, option, value)
        return session

    def launch(
        self,
        label: str,
        entry: "_engine.Entry",
        blocks: int,
        arguments: Sequence[int],
        regions: Sequence[Region],
    ) -> Report:
        storages = list(_exposed.values())
        exposed = (Region("", each.data_ptr(), each.nbytes(), True) for each in storages)
        session = self._session(label)
        memories = (*regions, *exposed)
        _engine.run_compiled(session, entry, blocks, tuple(arguments), memories, self._fresh)
        return Report(session)

    def finish(self, label: str) -> Report | None:
        """What is wrong with the outputs, if anything."""
        session = self._session(label)
        return Report(session) if _engine.return_fresh(session, CHIP, self._fresh) else None
