"""Sends a function to a worker as cloudpickle does, but with its source.

@kernel reads a function's source, and findings name its file. A worker may not have that file or
notebook cell, and cloudpickle, which Dask uses, drops even the name.
"""

import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any


def _call(pickled: bytes, sources: dict[str, list[str]]) -> Any:
    for file, lines in sources.items():
        if lines:
            linecache.cache[file] = 0, None, lines, file
    return pickle.loads(pickled)()


class WithSource:
    """A call with no arguments. It stays as bytes until it is made, since Dask pickles it again."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call = call

    def __call__(self) -> Any:
        return self._call()

    def __reduce__(self) -> tuple[Any, ...]:
        sources: dict[str, list[str]] = {}
        # An executor that sends functions by value has loaded it.
        base: Any = sys.modules.get("cloudpickle", pickle).Pickler

        class Pickler(base):  # type: ignore[misc]
            def reducer_override(self, value: object) -> Any:
                if isinstance(value, CodeType):
                    sources[value.co_filename] = linecache.getlines(value.co_filename)
                    return marshal.loads, (marshal.dumps(value),)
                theirs = getattr(super(), "reducer_override", None)
                return theirs(value) if theirs else NotImplemented

        stream = io.BytesIO()
        Pickler(stream).dump(self._call)
        return partial, (_call, stream.getvalue(), sources)
