"""`d <<= a + b` and its kin: an operator on tensors names one vector operation, to be recorded when
its destination is known."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from . import _vector as vector
from ._constants import RoundMode
from ._registers import Lanes
from ._scalars import is_number
from ._trace import Site, current, record, unsupported, user_site


class Expression:
    def __init__(
        self, operation: Callable[..., None], *sources: object, **keywords: object
    ) -> None:
        self._operation, self._sources, self._keywords = operation, sources, keywords
        if trace := current():
            trace.unused[self] = user_site()

    def record_into(self, dst: object) -> None:
        __tracebackhide__ = True
        self._operation(dst, *self._sources, **self._keywords)
        if trace := current():
            trace.unused.pop(self, None)

    def _chained(self, *_: object) -> Any:
        return unsupported(
            "an expression holds one operation; assign each step to a tensor with <<="
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _chained
    __truediv__ = __rtruediv__ = __and__ = __or__ = _chained
    exp = ln = abs = rec = sqrt = rsqrt = relu = vnot = cast = _chained
    cmax = cmin = cadd = cpadd = cgmax = cgmin = cgadd = _chained


def warn_of_unused(sites: Iterable[Site]) -> None:
    for site in sites:
        record("warning", "this expression does nothing; write `dst <<= expression`", site=site)


def _either(
    with_tensor: Callable[..., None], with_scalar: Callable[..., None], a: Any, b: Any
) -> Expression:
    if is_number(a):
        a, b = b, a
    return Expression(with_scalar if is_number(b) else with_tensor, a, b)


def maximum(a: Any, b: Any) -> Any:
    if isinstance(a, Lanes) or isinstance(b, Lanes):
        return b.vmax(a) if is_number(a) else a.vmax(b)
    return _either(vector.vmax, vector.vmaxs, a, b)


def minimum(a: Any, b: Any) -> Any:
    if isinstance(a, Lanes) or isinstance(b, Lanes):
        return b.vmin(a) if is_number(a) else a.vmin(b)
    return _either(vector.vmin, vector.vmins, a, b)


def _method(operation: Any) -> Callable[[Any], Expression]:
    return lambda self: Expression(operation, self)


class Operators:
    """The operators and methods of a Tensor."""

    __array_ufunc__ = None

    def __add__(self, other: Any) -> Expression:
        return _either(vector.add, vector.adds, self, other)

    def __mul__(self, other: Any) -> Expression:
        return _either(vector.mul, vector.muls, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Expression:
        return self + -other if is_number(other) else Expression(vector.sub, self, other)

    def __truediv__(self, other: Any) -> Expression:
        return self * (1.0 / other) if is_number(other) else Expression(vector.div, self, other)

    def __and__(self, other: Any) -> Expression:
        return Expression(vector.vand, self, other)

    def __or__(self, other: Any) -> Expression:
        return Expression(vector.vor, self, other)

    def _in_place(self, other: Any) -> NoReturn:
        raise TypeError("a Tensor has no +=, -=, *= or /=; write `t <<= t + x`")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __iand__ = __ior__ = _in_place

    def cast(self, round_mode: Any = RoundMode.AWAY_FROM_ZERO) -> Expression:
        return Expression(vector.cast, self, round_mode=round_mode)

    exp, ln, abs, rec = map(_method, (vector.exp, vector.ln, vector.abs, vector.rec))
    sqrt, rsqrt, relu, vnot = map(_method, (vector.sqrt, vector.rsqrt, vector.relu, vector.vnot))
    cmax, cmin, cadd, cpadd = map(_method, (vector.cmax, vector.cmin, vector.cadd, vector.cpadd))
    cgmax, cgmin, cgadd = map(_method, (vector.cgmax, vector.cgmin, vector.cgadd))
