"""Launches a compiled kernel over torch's own memory."""

import contextlib
import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .. import _engine
from .._findings import Report
from .._options import option_pairs

CHIP = "a5"  # the only design that TileLang generates code for
name = "cpu"  # of the device that outputs are made on


class Region(NamedTuple):
    name: str
    start: int
    bytes: int
    written: bool
    fresh: bool = False


def region_of(name: str, tensor: torch.Tensor, written: bool) -> Region:
    fresh = vars(tensor).pop("_unwritten", False)  # only its first kernel can know
    with torch._C.DisableTorchFunction():
        start, steps = tensor.data_ptr(), zip(tensor.shape, tensor.stride(), strict=True)
        elements = 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0
        return Region(name, start, elements * tensor.element_size(), written, fresh)


_exposed: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def expose(tensor: torch.Tensor) -> None:
    """A kernel may be given this tensor's address as a number, or in a table."""
    storage = tensor.untyped_storage()
    _exposed[id(storage)] = storage


def launch(
    name: str,
    entry: "_engine.Entry",
    blocks: int,
    arguments: Sequence[int],
    regions: Sequence[Region],
    options: Mapping[str, object],
) -> Report:
    storages = list(_exposed.values())
    memories = (*regions, *(Region("", each.data_ptr(), each.nbytes(), True) for each in storages))
    session = _engine.new(name.encode(), "")
    sys.stdout.flush()
    with contextlib.suppress(_engine.Refused):
        for option, value in option_pairs(options):
            _engine.set_option(session, option, value)
        _engine.run_compiled(session, entry, blocks, tuple(arguments), memories)
    return Report(session)
