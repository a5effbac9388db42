"""Var, and the functions of scalars."""

import numbers
import warnings
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from ._constants import Datatype
from ._trace import Handled, Named, Trace, argument, current, record

if TYPE_CHECKING:
    from .. import _engine
    from ._tensors import GMTensor, Tensor

Integer: TypeAlias = "int | Var"
Number: TypeAlias = "float | Var"


def is_number(value: object) -> bool:
    return isinstance(value, Var | numbers.Real)


def made(name: str, *values: object) -> "Var":
    __tracebackhide__ = True
    return Var._of(record(name, *values))


def _operator(name: str, swapped: bool = False) -> Any:
    def method(self: "Var", other: Number) -> "Var":
        __tracebackhide__ = True
        if not is_number(other):
            return NotImplemented  # type: ignore[no-any-return]
        return made(name, other, self) if swapped else made(name, self, other)

    return method


def _rebinding(operator: str) -> Any:
    def method(self: "Var", other: Number) -> "Var":
        warnings.warn(
            f"as in easyasc, `v {operator}= x` makes a new Var and leaves the old one as it was, "
            f"so nothing carries to the next pass of a loop; write `v <<= v {operator} x`",
            stacklevel=2,
        )
        return made(operator[0], self, other)

    return method


class Var(Handled):
    """A scalar that each core holds at run time. Outside a kernel it stands for its value."""

    __array_ufunc__ = None  # so that a NumPy scalar leaves the arithmetic to this class
    _wanted: Datatype | None = None  # the type that a placeholder was given

    def __init__(self, value: Number = 0, dtype: Datatype | None = None, name: str = "") -> None:
        __tracebackhide__ = True
        self.name = name
        if current():
            self._adopt(record("Var", value, dtype))
        elif is_number(value):
            self._placeholder: float = value.value if isinstance(value, Var) else value
            self._wanted = dtype
        else:
            raise TypeError(f"a Var holds an int or a float, not {type(value).__name__}")

    @classmethod
    def _of(cls, handle: "_engine.Handle") -> "Var":
        var = cls.__new__(cls)
        var.name = ""
        var._adopt(handle)
        return var

    def _argument(self, trace: Trace) -> "_engine.Argument":
        return super()._argument(trace) if self._trace else argument(self._placeholder, trace)

    @property
    def value(self) -> Any:
        """What it holds, if that is known while tracing; otherwise None."""
        return record("Var.value", self) if self._trace else self._placeholder

    @property
    def dtype(self) -> Datatype:
        return Datatype(record("Var.dtype", self))

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("/"), _operator("/", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __lt__, __gt__ = _operator("<"), _operator("<", True)
    __le__, __ge__ = _operator("<="), _operator("<=", True)
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __hash__ = object.__hash__

    def __neg__(self) -> "Var":
        return made("negation", self)

    def __invert__(self) -> "Var":
        """`not`, for a condition."""
        return made("~", self)

    def __iadd__(self, other: Number) -> "Var":  # type: ignore[misc]
        record("+=", self, other)
        return self

    __isub__, __imul__, __imod__ = _rebinding("-"), _rebinding("*"), _rebinding("%")
    __itruediv__, __ifloordiv__ = _rebinding("/"), _rebinding("//")
    __iand__, __ior__ = _rebinding("&"), _rebinding("|")

    def __ilshift__(self, source: "Number | Tensor | GMTensor") -> "Var":
        __tracebackhide__ = True
        record("Var <<=" if is_number(source) else "GetValueFrom", self, source)
        return self

    def __irshift__(self, target: "Tensor") -> "Var":
        return self.SetValueTo(target)

    def GetValueFrom(self, src: "Tensor | GMTensor") -> "Var":
        """Loads the first element of a window of UB or GM."""
        record("GetValueFrom", self, src)
        return self

    def SetValueTo(self, dst: "Tensor") -> "Var":
        """Stores to the first element of a window of UB."""
        record("SetValueTo", self, dst)
        return self

    def __bool__(self) -> NoReturn:
        __tracebackhide__ = True
        raise TypeError(
            "a Var has no value while the kernel is traced, so Python cannot test it; use an `if` "
            "statement with no return in a @kernel or @func, `with If(...)`, or Min and Max. "
            "Write `a < v < b` and `v in (a, b)` with `and` and `or`"
        )

    def __index__(self) -> NoReturn:
        __tracebackhide__ = True
        raise TypeError(
            "a Var has no value while the kernel is traced, so Python cannot use it as an int; "
            "loop over the language's range, or pass a plain number"
        )


class _Binary(Named):
    def __call__(self, a: Number, b: Number, name: str = "") -> Var:
        __tracebackhide__ = True
        return made(self._operation, a, b)


class _Nullary(Named):
    def __call__(self, name: str = "") -> Var:
        return made(self._operation)


class _Align:
    def __init__(self, unit: int) -> None:
        self._unit = unit

    def __call__(self, a: Integer, name: str = "") -> Var:
        return made("Align", a, self._unit)


var_add, var_sub, var_mul, var_div, var_mod = (_Binary(operator) for operator in "+-*/%")
CeilDiv, Min, Max = _Binary("CeilDiv"), _Binary("Min"), _Binary("Max")
GetCubeNum, GetCubeIdx = _Nullary("GetCubeNum"), _Nullary("GetCubeIdx")
GetVecNum, GetVecIdx = _Nullary("GetVecNum"), _Nullary("GetVecIdx")
GetSubBlockIdx = _Nullary("GetSubBlockIdx")
Align8, Align16, Align32, Align64, Align128, Align256 = (_Align(8 << i) for i in range(6))


def scalar_sqrt(a: Number, name: str = "") -> Var:
    return made("scalar_sqrt", a)
