"""@kernel, @func and auto_sync."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast, overload

from ._flow import Block
from ._launch import Kernel
from ._rewrite import rewritten

_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(*, mode: str = "mix") -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Callable[..., Any] | None = None, /, *, mode: str = "mix") -> Any:
    """An entry point. Its parameters are tensors and then Vars, and it returns its outputs."""
    if mode not in ("mix", "vec"):
        raise ValueError(f"a kernel's mode is 'mix' or 'vec', not {mode!r}")

    def decorate(body: Callable[..., Any]) -> Kernel:
        if not callable(body):
            raise TypeError(f"@kernel takes a function, or mode= by name, not {body!r}")
        return Kernel(rewritten(body), vector_only=mode == "vec")

    return decorate if function is None else decorate(function)


@overload
def func(function: _Function, /) -> _Function: ...
@overload
def func() -> Callable[[_Function], _Function]: ...
def func(function: Callable[..., Any] | None = None, /) -> Any:
    """A piece of a kernel, traced anew at each call. It shares the Vars that it is given."""
    return rewritten if function is None else rewritten(function)


class auto_sync(Block):
    """A region, or a function, in which events are inserted from the order of the pipes."""

    def __init__(self, mode: str | None = None) -> None:
        if callable(mode):
            raise TypeError("write @auto_sync(), with the parentheses")
        super().__init__("auto_sync", mode)

    def __call__(self, function: _Function) -> _Function:
        body = rewritten(function)

        def in_region(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            with self:
                return body(*arguments, **keywords)

        return cast(_Function, update_wrapper(in_region, function))
