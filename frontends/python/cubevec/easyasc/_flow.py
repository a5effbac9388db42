"""Run-time loops and branches, and the other blocks."""

import builtins
from collections.abc import Iterable, Iterator
from types import TracebackType
from typing import Any

from ._scalars import Integer, Var, made
from ._trace import Named, current, record

__tracebackhide__ = True


class Block:
    def __init__(self, operation: str, *values: object) -> None:
        self._operation, self._values = operation, values

    def __enter__(self) -> Any:
        record(self._operation, *self._values)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # The kernel may catch an exception of its own, and go on after the block.
        trace = current()
        if kind is None or (trace and not trace.error):
            record("end")


class If(Block):
    def __init__(self, condition: Integer) -> None:
        super().__init__("If", condition)


class Elif(Block):
    def __init__(self, condition: Integer) -> None:
        super().__init__("Elif", condition)


class _Scope(Named):
    def __call__(self) -> Block:
        return Block(self._operation)


Else, vec_scope, cube_scope = map(_Scope, ("Else", "vec_scope", "cube_scope"))
atomic_add, atomic_max, atomic_min = map(_Scope, ("atomic_add", "atomic_max", "atomic_min"))


def break_() -> None:
    record("break")


def continue_() -> None:
    record("continue")


class Range:
    """Python visits the body once, and each core runs it as a loop."""

    def __init__(self, start: Integer, stop: Integer, step: Integer) -> None:
        self._bounds = start, stop, step

    def __iter__(self) -> Iterator[Var]:
        yield made("range", *self._bounds)
        record("end")


def range(*bounds: Any, name: str = "") -> Any:
    """A run-time loop. Outside a kernel it is Python's range, which the star import hides."""
    if not current():
        return builtins.range(*bounds)
    if not 1 <= len(bounds) <= 3:
        raise TypeError(f"range takes 1 to 3 bounds, not {len(bounds)}")
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    return Range(start, stop, step)


def unroll(*bounds: int) -> Iterable[int]:
    """A loop that Python expands while it traces."""
    return builtins.range(*bounds)
