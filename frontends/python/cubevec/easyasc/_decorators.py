"""@kernel, @func, @vf and auto_sync."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast, overload

from ._flow import Block
from ._launch import Kernel
from ._rewrite import rewritten
from ._scalars import Var
from ._trace import own_spare_registers

_Function = TypeVar("_Function", bound=Callable[..., Any])


class KernelDecorator:
    """@kernel: an entry point. Its parameters are tensors and then Vars, and it returns outputs."""

    def __init__(self, language: str) -> None:
        self._language = language

    @overload
    def __call__(self, function: Callable[..., Any], /) -> Kernel: ...
    @overload
    def __call__(self, /, *, mode: str = "mix") -> Callable[[Callable[..., Any]], Kernel]: ...
    def __call__(self, function: Callable[..., Any] | None = None, /, *, mode: str = "mix") -> Any:
        if mode not in ("mix", "vec"):
            raise ValueError(f"a kernel's mode is 'mix' or 'vec', not {mode!r}")

        def decorate(body: Callable[..., Any]) -> Kernel:
            if not callable(body):
                raise TypeError(f"@kernel takes a function, or mode= by name, not {body!r}")
            return Kernel(rewritten(body), mode == "vec", self._language)

        return decorate if function is None else decorate(function)


@overload
def func(function: _Function, /) -> _Function: ...
@overload
def func() -> Callable[[_Function], _Function]: ...
def func(function: Callable[..., Any] | None = None, /) -> Any:
    """A piece of a kernel, traced anew at each call. It shares the Vars that it is given."""
    return rewritten if function is None else rewritten(function)


@overload
def vf(function: _Function, /) -> _Function: ...
@overload
def vf() -> Callable[[_Function], _Function]: ...
def vf(function: Callable[..., Any] | None = None, /) -> Any:
    """Work on registers, which pipe V runs as one instruction. It gets copies of its Vars."""
    if function is None:
        return vf
    body = rewritten(function)

    def copied(value: Any) -> Any:
        return Var(value) if isinstance(value, Var) else value

    def call(*arguments: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        with Block("@vf", getattr(function, "__name__", "function")), own_spare_registers():
            returned = body(*map(copied, arguments), **{k: copied(x) for k, x in keywords.items()})
        if returned is not None:
            raise TypeError(f"{function.__name__} is a @vf function, and can only store to UB")

    return update_wrapper(call, function)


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
