"""A launch's keyword arguments as the engine's options."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

FILE_OPTIONS = "json", "trace", "html"


@dataclass
class Watch:
    """While a case of a sweep runs: the sweep's options, and the report of each launch."""

    options: Mapping[str, object]
    reports: list[Any] = field(default_factory=list)


watching: ContextVar[Watch | None] = ContextVar("watching", default=None)


def _values(name: str, value: object) -> list[object]:
    if value is None:
        return []
    if name in FILE_OPTIONS:
        if not isinstance(value, str | bytes | os.PathLike):
            raise TypeError(f"{name} takes the path of a file, not {value!r}")
        return [os.fsdecode(value)]
    if isinstance(value, bool):
        return ["on" if value else "off"]
    if not isinstance(value, list | tuple | set):
        return [value]
    return list(value) if name == "ignore" else [",".join(map(str, value))]


def option_pairs(options: Mapping[str, object]) -> list[tuple[str, bytes]]:
    """Keyword arguments as the command's options. The last of a name wins."""
    watch = watching.get()
    layers = ({"print": False}, watch.options, options, {"profile": True}) if watch else (options,)
    return [
        (name.replace("_", "-"), os.fsencode(str(value)))
        for layer in layers
        for name, given in layer.items()
        for value in _values(name, given)
    ]
