"""Tracing: a kernel's body runs once, and each call that it makes is passed to the engine."""

import numbers
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .. import _engine
from .._launching.findings import KernelError, Report, error_for, pause_if_asked
from ._assigned import assigned_name
from ._constants import Constant

Site = tuple[bytes, int]


class Trace:
    def __init__(self, session: "_engine.Session") -> None:
        self.session = session
        self.error: KernelError | None = None
        self.unused: dict[object, Site] = {}  # expressions that have no destination yet
        self.spare: dict[object, list[Any]] = {}  # hidden registers that are free, by kind
        # The user's name for each handle, if the kernel is to be written as Ascend C.
        self.names: dict[_engine.Handle, str] | None = None

    def refusal(self) -> KernelError:
        """The same error each time, in case the kernel catches it and goes on."""
        if self.error is None:
            report = Report(self.session)
            self.error = error_for(report, while_tracing=True)
            pause_if_asked(report)
        return self.error


class _Local(threading.local):
    trace: Trace | None = None


_local = _Local()


def current() -> Trace | None:
    return _local.trace


@contextmanager
def tracing(trace: Trace) -> Iterator[None]:
    outer, _local.trace = _local.trace, trace
    try:
        yield
    finally:
        _local.trace = outer


@contextmanager
def own_spare_registers() -> Iterator[None]:
    """Hidden registers belong to one call of a vector function."""
    trace = _local.trace
    assert trace is not None
    outer, trace.spare = trace.spare, {}
    try:
        yield
    finally:
        trace.spare = outer


class Storable:
    """What `tensor <<= x` hands the work to: registers, and expressions of them."""

    def _store_to(self, tensor: Any) -> None:
        raise NotImplementedError


class Handled:
    """Stands for something in the program that is being traced."""

    _handle: "_engine.Handle"
    _trace: Trace | None = None

    def _adopt(self, handle: "_engine.Handle") -> None:
        self._handle = handle
        self._trace = _local.trace

    def _argument(self, trace: Trace) -> "_engine.Argument":
        return (
            self._handle
            if self._trace is trace
            else f"a {type(self).__name__} from outside this launch"
        )


class Several:
    """A list of registers."""

    _registers: list[Any]


class Named:
    """A function of the language. Each subclass is one signature, shared by several names."""

    def __init__(self, operation: str) -> None:
        self._operation = self.__name__ = operation

    def __repr__(self) -> str:
        return f"<cubevec function {self._operation}>"


def argument(value: object, trace: Trace) -> "_engine.Argument":
    if isinstance(value, Handled):
        return value._argument(trace)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Constant):
        return str(value.value).encode()
    if isinstance(value, str):
        return value.encode(errors="replace")
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, getattr(sys.modules.get("numpy"), "bool_", ())):
        return bool(value)
    kind = type(value).__name__
    return f"{'an' if kind.lower().startswith(tuple('aeio')) else 'a'} {kind}"


_OWN_PACKAGES = frozenset({"cubevec.easyasc", "cubevec._stand_in", "cubevec._sweeping"})


def _is_plumbing(frame: FrameType) -> bool:
    names = frame.f_globals
    return names.get("__package__") in _OWN_PACKAGES or names.get("__name__") == "contextlib"


def user_frame() -> FrameType:
    """The nearest caller outside this package, and outside contextlib, which enters its blocks."""
    frame = sys._getframe(1)
    while frame.f_back and _is_plumbing(frame):
        frame = frame.f_back
    return frame


def user_site() -> Site:
    frame = user_frame()
    return os.fsencode(frame.f_code.co_filename), frame.f_lineno or 0


def _note_names(trace: Trace, names: dict["_engine.Handle", str]) -> None:
    """A value keeps the first variable that holds it, alone or in a list."""
    for name, value in user_frame().f_locals.items():
        items = value._registers if isinstance(value, Several) else value
        several = isinstance(items, list | tuple)
        for index, item in enumerate(items if several else [items]):
            if isinstance(item, Handled) and item._trace is trace:
                names.setdefault(item._handle, f"{name}_{index}" if several else name)


def record(name: str, *values: object, site: Site | None = None) -> Any:
    __tracebackhide__ = True
    trace = _local.trace
    if trace is None:
        raise RuntimeError(
            f"{name} was called outside a kernel; run a @kernel function with OpExec"
        )
    if trace.names is not None:
        _note_names(trace, trace.names)
    arguments = tuple([argument(value, trace) for value in values])
    try:
        return _engine.call(trace.session, name, *(site or user_site()), arguments)
    except _engine.Refused:
        pass
    raise trace.refusal()


def unsupported(what: str) -> Any:
    """Reports it as a finding at the user's line, if a kernel is being traced."""
    __tracebackhide__ = True
    if _local.trace is None:
        raise NotImplementedError(what)
    return record("unsupported", what)


def only_simulated(name: str) -> None:
    """For what does nothing here, and so would be missing from Ascend C."""
    __tracebackhide__ = True
    if _local.trace and _local.trace.names is not None:
        unsupported(f"{name} cannot be written as Ascend C; add it to the generated file by hand")


def variable_name(given: str, kind: str) -> str:
    """The variable that the caller is about to assign to, for findings to speak of."""
    frame = user_frame()
    name = assigned_name(frame.f_code, frame.f_lasti)
    return name or given or f"the {kind} of line {frame.f_lineno}"
