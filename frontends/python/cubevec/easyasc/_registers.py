"""Reg, RegList and MaskReg, and the expressions that their operators build.

An expression is recorded when `<<=` gives it a destination, with a hidden register for each inner
step. One with a RegList in it stands for a register's worth at each index of the list.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn, TypeVar

from . import _micro as micro
from ._constants import CompareMode, Datatype, LoadDist, MaskType, StoreDist
from ._scalars import Number, is_number
from ._trace import Handled, Several, Storable, current, record, user_site

__tracebackhide__ = True

_Class = TypeVar("_Class", bound=type)


def _shown_as(name: str) -> Callable[[_Class], _Class]:
    """Messages, Python's own among them, name a value by its class, which users never see."""

    def rename(cls: _Class) -> _Class:
        cls.__name__ = cls.__qualname__ = name
        return cls

    return rename


def _operator(operation: Callable[..., None], swapped: bool = False) -> Any:
    def method(self: Lanes, other: Any) -> Any:
        if isinstance(other, Flags):
            return NotImplemented
        return Formula(operation, other, self) if swapped else Formula(operation, self, other)

    return method


def _method(operation: Any) -> Any:
    return lambda self, *others: Formula(operation, self, *others)


def _reduction(operation: Callable[..., None], combine: Callable[..., None]) -> Any:
    def method(self: Lanes) -> Formula:
        parts = [self._at(index) for index in range(self._length or 1)]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=False)
            parts = [*(Formula(combine, *pair) for pair in pairs), *parts[len(parts) // 2 * 2 :]]
        return Formula(operation, parts[0])

    return method


def _relation(mode: CompareMode) -> Any:
    def compare(dst: MaskReg, a: Reg, b: Reg | Number, mask: micro.Mask) -> None:
        micro.compare(dst, a, b, mode, mask)

    return lambda self, other: Condition(compare, self, other)


class _Value:
    __array_ufunc__ = None
    _length = 0  # of the RegList in it, if there is one

    def __bool__(self) -> NoReturn:
        raise TypeError("Python cannot test a register; assign a comparison to a MaskReg")

    def _in_place(self, other: Any) -> NoReturn:
        raise TypeError("a register has no +=, -=, *= or their kin; write `r <<= r + x`")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __iand__ = __ior__ = __ixor__ = _in_place

    def _at(self, index: int) -> Any:
        return self


class Lanes(_Value, Storable):
    """A register's worth of values, or a list of such."""

    dtype: Any

    __add__, __radd__ = _operator(micro.add), _operator(micro.add)
    __sub__, __rsub__ = _operator(micro.sub), _operator(micro.sub, swapped=True)
    __mul__, __rmul__ = _operator(micro.mul), _operator(micro.mul)
    __and__, __or__, __xor__ = map(_operator, (micro.vand, micro.vor, micro.vxor))
    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __rtruediv__ = _operator(micro.div, swapped=True)
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_relation, CompareMode)
    __hash__ = object.__hash__

    def __truediv__(self, other: Any) -> Formula:
        """As in easyasc, a real is multiplied by a scalar's reciprocal."""
        real = self.dtype in (Datatype.half, Datatype.bfloat16, Datatype.float)
        if real and is_number(other):
            return Formula(micro.mul, self, 1.0 / other)
        return Formula(micro.div, self, other)

    exp, abs, relu, sqrt = map(_method, (micro.exp, micro.abs, micro.relu, micro.sqrt))
    ln, log, log2, log10 = map(_method, (micro.ln, micro.log, micro.log2, micro.log10))
    neg, vnot, vcopy, dup = map(_method, (micro.neg, micro.vnot, micro.vcopy, micro.dup))
    __neg__, __invert__, __abs__ = neg, vnot, abs
    vmax, vmin, vmaxs, vmins = map(_method, (micro.vmax, micro.vmin, micro.vmaxs, micro.vmins))
    adds, muls = __add__, __mul__
    vand, vor, vxor, prelu = map(_method, (micro.vand, micro.vor, micro.vxor, micro.prelu))
    lrelu, shiftls, shiftrs = map(_method, (micro.lrelu, micro.shiftls, micro.shiftrs))
    cgadd, cgmax, cgmin, cpadd = map(_method, (micro.cgadd, micro.cgmax, micro.cgmin, micro.cpadd))
    cadd = _reduction(micro.cadd, micro.add)
    cmax, cmin = _reduction(micro.cmax, micro.vmax), _reduction(micro.cmin, micro.vmin)

    def astype(self, dtype: Datatype | None, cfg: micro.CastConfig | None = None) -> Formula:
        formula = Formula(lambda dst, src, mask: micro.cast(dst, src, cfg, mask), self)
        vars(formula).update(dtype=dtype, _cast_from=self.dtype)
        return formula

    def cast(self, cfg: micro.CastConfig | None = None) -> Formula:
        """To the type of its destination."""
        return self.astype(None, cfg)

    def single_value(self) -> Storable:
        return _Store(self, StoreDist.SINGLE_VALUE)

    def downsample(self) -> Storable:
        return _Store(self, StoreDist.DOWNSAMPLE)

    def pack4(self) -> Storable:
        return _Store(self, StoreDist.PACK4)

    def _store_to(self, tensor: Any, mode: StoreDist = StoreDist.NORMAL) -> None:
        """A list's registers go one after another. `mask * x` leaves the other lanes alone."""
        if mode is StoreDist.NORMAL and self._narrows_to(tensor.dtype):
            what = "a cast does not pack, so zeros are stored between its values; end it with "
            record("warning", what + ".downsample() or .pack4(), or store the wide register")
        with _shared_parts_held(self, ()) as source:
            for index in range(self._length or 1):
                part = source._at(index)
                with ExitStack() as stack:
                    mask = part._mask if isinstance(part, Formula) else None
                    flags = None if mask is None else stack.enter_context(_held(mask))
                    reg = stack.enter_context(_held(part, tensor.dtype))
                    record("Tensor <<=", tensor, reg, mode, index, flags)

    def _narrows_to(self, dtype: Datatype) -> bool:
        cast_from = getattr(self, "_cast_from", None)
        return bool(cast_from and cast_from.size > (self.dtype or dtype).size)


@_shown_as("register with a store mode")
class _Store(Storable):
    def __init__(self, source: Lanes, mode: StoreDist) -> None:
        self._source, self._mode = source, mode

    def _store_to(self, tensor: Any) -> None:
        self._source._store_to(tensor, self._mode)


@_shown_as("tensor with a load mode")
class Load:
    """A tensor, and the mode in which a register is to load it."""

    def __init__(self, tensor: Any, mode: LoadDist) -> None:
        self.tensor, self.mode = tensor, mode


class _Step(_Value):
    """One operation, whose sources may be steps too."""

    _mask: Flags | None = None

    def __init__(self, operation: Callable[..., None], *sources: Any) -> None:
        self._operation, self._sources = operation, sources
        values = [source for source in sources if isinstance(source, _Value)]
        lengths = {value._length for value in values} - {0}
        if len(lengths) > 1:
            raise ValueError(f"RegLists of {min(lengths)} and {max(lengths)} cannot be combined")
        self._length = max(lengths, default=0)
        self.dtype = getattr(values[0], "dtype", None)
        if trace := current():
            for value in values:
                trace.unused.pop(value, None)
            trace.unused[self] = user_site()

    def _used(self) -> None:
        if trace := current():
            trace.unused.pop(self, None)

    def _copy(self, **changes: object) -> Any:
        self._used()
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def _at(self, index: int) -> Any:
        parts = (x._at(index) if isinstance(x, _Value) else x for x in self._sources)
        mask = None if self._mask is None else self._mask._at(index)
        return self._copy(_sources=tuple(parts), _mask=mask, _length=0)

    def _record_into(self, dst: Reg | MaskReg) -> None:
        self._used()
        with ExitStack() as stack:
            # Only the last source may be a scalar, and a selection has none.
            plain = len(self._sources) - (self._operation is not micro.select)
            sources = [
                stack.enter_context(_held(x, self.dtype or dst.dtype))
                if index < plain or isinstance(x, _Value)
                else x
                for index, x in enumerate(self._sources)
            ]
            mask = None if self._mask is None else stack.enter_context(_held(self._mask))
            self._operation(dst, *sources, mask)


@_shown_as("register expression")
class Formula(_Step, Lanes):
    pass


@contextmanager
def _held(value: Any, dtype: Datatype | None = None) -> Iterator[Any]:
    """A register that holds the value: itself, or a hidden one that is used again afterwards."""
    trace = current()
    if trace is None or not (isinstance(value, _Step) or is_number(value)):
        yield value
        return
    kind = MaskReg if isinstance(value, Flags) else Reg
    dtype = (value.dtype if isinstance(value, _Step) else None) or dtype
    spare = trace.spare.setdefault((kind, dtype), [])
    hidden = spare.pop() if spare else kind(dtype)  # type: ignore[arg-type]
    hidden <<= value
    yield hidden
    spare.append(hidden)


@contextmanager
def _shared_parts_held(value: Any, targets: Sequence[Reg]) -> Iterator[Any]:
    """A list's expression, with what all its registers share worked out once, and so before any of
    the targets is written."""

    def rebuilt(part: Any) -> Any:
        if isinstance(part, _Step) and part._length:
            sources = tuple(map(rebuilt, part._sources))
            return part._copy(_sources=sources, _mask=rebuilt(part._mask))
        if isinstance(part, Reg) and any(part._bytes is target._bytes for target in targets):
            part = Formula(micro.vcopy, part)
        typed = isinstance(part, _Step) and part.dtype is not None
        return stack.enter_context(_held(part)) if typed else part

    with ExitStack() as stack:
        yield rebuilt(value) if targets or value._length else value


class Reg(Handled, Lanes):
    """256 bytes, which last until its @vf function returns."""

    def __init__(self, dtype: Datatype, name: str = "") -> None:
        self.dtype, self.name = dtype, name
        self._bytes = object()  # shared with its reinterpretations
        self._adopt(record("Reg", dtype))

    def reinterpret(self, dtype: Datatype, name: str = "") -> Reg:
        """The same register, as another type."""
        alias = Reg.__new__(Reg)
        alias.dtype, alias.name, alias._bytes = dtype, name, self._bytes
        alias._adopt(record("Reg.reinterpret", self, dtype))
        return alias

    def __ilshift__(self, source: Any) -> Reg:
        if isinstance(source, _Value) and source._length:
            raise TypeError("a Reg cannot take a whole RegList; index the list, or reduce it")
        if isinstance(source, Formula):
            if source.dtype not in (None, self.dtype) and source._operation not in _WIDENING:
                raise TypeError(
                    f"the register is {self.dtype!r}, but the expression is {source.dtype!r}; "
                    "end it with .cast()"
                )
            source._record_into(self)
        elif isinstance(source, Reg):
            micro.vcopy(self, source)
        elif is_number(source):
            micro.dup(self, source)
        else:
            self._load(source, 0)
        return self

    def _load(self, source: Any, index: int) -> None:
        """As the register of a list that has this index."""
        load = source if isinstance(source, Load) else Load(source, LoadDist.NORMAL)
        record("Reg <<=", self, load.tensor, load.mode, index)

    def fill(self, value: Number) -> None:
        micro.dup(self, value)

    def arange(self, start: Number = 0, increase: bool = True) -> None:
        micro.arange(self, start, increase)

    def ub_gather(self, src: Any, index: Reg, mask: micro.Mask = None) -> None:
        micro.ub_to_reg_gather(self, src, index, mask)


_WIDENING = micro.cadd, micro.cgadd  # of 16-bit integers


class RegList(Lanes, Several):
    """Registers that take an operation each, and lie one after another in UB."""

    def __init__(self, dtype: Datatype, length: int, name: str = "") -> None:
        if not isinstance(length, int) or length < 1:
            raise TypeError(f"a RegList's length is a plain int of at least 1, not {length!r}")
        self.dtype, self.name = dtype, name
        self._length = self.length = length
        self._registers: list[Reg] = [Reg(dtype) for _ in range(length)]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Reg:
        if not hasattr(type(index), "__index__") or isinstance(index, Handled):
            raise TypeError("a RegList takes a plain int as its index; loop over it with unroll")
        return self._registers[index]

    def _at(self, index: int) -> Reg:
        return self[index]

    def __setitem__(self, index: int, value: Reg) -> None:
        """Python ends `list[i] <<= x` by storing the register back."""
        if value is not self[index]:
            raise TypeError("assign to a register of a RegList with <<=")

    def __ilshift__(self, source: Any) -> RegList:
        if isinstance(source, _Value) and source._length not in (0, self._length):
            raise ValueError(f"a RegList of {self._length} cannot take one of {source._length}")
        with _shared_parts_held(source, self._registers) as shared:
            for index, reg in enumerate(self._registers):
                if isinstance(shared, _Value):
                    reg.__ilshift__(shared._at(index))
                elif is_number(shared):
                    reg.fill(shared)
                else:
                    reg._load(shared, index)
        return self

    def fill(self, value: Number) -> None:
        self.__ilshift__(value)


class Flags(_Value):
    """A mask's worth of flags."""

    def __and__(self, other: Flags) -> Condition:
        return Condition(micro.mask_and, self, other)

    def __or__(self, other: Flags) -> Condition:
        return Condition(micro.mask_or, self, other)

    def __xor__(self, other: Flags) -> Condition:
        return Condition(micro.mask_xor, self, other)

    def __invert__(self) -> Condition:
        return Condition(micro.mask_not, self)

    def _governing(self, step: _Step) -> Any:
        if isinstance(self, _Step):
            self._used()
        step = step._copy(_mask=self, _length=step._length or self._length)
        if trace := current():
            trace.unused[step] = user_site()
        return step

    def __mul__(self, value: Any) -> Any:
        """The value in the enabled lanes, and zero in the others."""
        if not isinstance(value, Lanes | Condition):
            return NotImplemented
        if isinstance(value, _Step) and value._mask is None:
            return self._governing(value)
        if isinstance(value, Condition):
            return self & value
        return self._governing(Formula(micro.vcopy, value))

    __rmul__ = __mul__

    def select(self, src1: Any, src2: Any) -> Any:
        """The first where a flag is set, and the second where it is clear."""
        if not isinstance(src1, Lanes) and not isinstance(src2, Lanes):
            raise TypeError("select needs a register for at least one of its sources")
        return Formula(micro.vcopy, self._governing(Formula(micro.select, src1, src2)))


@_shown_as("mask expression")
class Condition(_Step, Flags):
    pass


class MaskReg(Handled, Flags):
    """A flag for each lane of a type."""

    def __init__(self, dtype: Datatype, init_mode: MaskType = MaskType.ALL, name: str = "") -> None:
        self.dtype, self.name = dtype, name
        self._adopt(record("MaskReg", dtype, init_mode))

    def __ilshift__(self, source: Any) -> MaskReg:
        if isinstance(source, Condition):
            source._record_into(self)
        elif is_number(source):
            micro.update_mask(self, source)
        else:
            micro.mask_mov(self, source)
        return self
