"""On-chip tensors, multi-buffers and global tensors, with their windows and `<<=`."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NoReturn, TypeVar

from ._constants import Datatype, Layout, LoadDist, Position
from ._expressions import Expression, Operators
from ._registers import Load
from ._scalars import Integer, Var, is_number
from ._sync import CvMutex, VcMutex
from ._trace import Handled, Storable, current, record, unsupported, variable_name

_Window = TypeVar("_Window", bound="_Indexed")


def _sizes(shape: Sequence[Integer]) -> list[Integer]:
    if not isinstance(shape, Sequence) or isinstance(shape, str):
        raise TypeError(f"a shape is a list of sizes, not {type(shape).__name__}")
    return list(shape)


def _bounds(index: slice) -> tuple[Any, Any]:
    if index.step is not None and not (isinstance(index.step, int) and index.step == 1):
        raise ValueError("a slice cannot have a step")
    return index.start, index.stop


def _load_mode(mode: LoadDist) -> Callable[["Tensor"], Load]:
    return lambda tensor: Load(tensor, mode)


class _Indexed(Handled):
    dtype: Datatype
    _parent: object = None  # what was indexed to make this
    _index: object = None
    _filled = False  # `<<=` has just been applied to it

    def _derived(
        self, kind: type[_Window], name: str, *values: object, index: object = None
    ) -> _Window:
        __tracebackhide__ = True
        window = kind.__new__(kind)
        vars(window).update(vars(self), _parent=self, _index=index, _filled=False)
        window._adopt(record(name, self, *values))
        return window

    def __getitem__(self, index: Any) -> "_Indexed":
        raise NotImplementedError

    def __setitem__(self, index: Any, value: object) -> None:
        """Python ends `x[...] <<= y` by storing the window back, which must do nothing."""
        __tracebackhide__ = True
        if (
            isinstance(value, _Indexed)
            and value._parent is self
            and value._index is index
            and value._filled
        ):
            value._filled = False
        else:
            record("=", self[index], value)

    def __bool__(self) -> NoReturn:
        raise TypeError("a tensor cannot be tested; load an element into a Var with `v <<= window`")

    def __eq__(self, other: object) -> bool:
        return bool(self) if is_number(other) else self is other

    __hash__ = object.__hash__

    def __iter__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be iterated over; index it in a loop")


class _OnChip(_Indexed):
    _kind: ClassVar[str]

    def __init__(
        self,
        dtype: Datatype,
        shape: Sequence[Integer],
        position: Position = Position.L1,
        name: str = "",
        layout: Layout = Layout.DEFAULT,
    ) -> None:
        __tracebackhide__ = True
        if layout not in (Layout.DEFAULT, Layout.ND if position is Position.UB else Layout.NZ):
            unsupported(f"{layout!r} in {position!r} is not supported")
        self.dtype, self.position = dtype, position
        self.name = variable_name(name, self._kind)
        self._shape = _sizes(shape)
        self._adopt(record(self._kind, self.name, dtype, position, *self._shape))

    @property
    def shape(self) -> list[Integer]:
        """Of the whole allocation, which fixes the pitch."""
        return list(self._shape)


class Tensor(_OnChip, Operators):
    """A two-dimensional buffer in one on-chip memory, or a window on one."""

    _kind = "Tensor"

    @property
    def span(self) -> list[Integer]:
        """The rows and columns of this window."""
        sizes = [record("span", self, dimension) for dimension in (0, 1)]
        return [size if isinstance(size, int) else Var._of(size) for size in sizes]

    def __getitem__(self, index: "Integer | tuple[slice, slice]") -> "Tensor":
        """Two slices give a window. One number moves the start by so many elements."""
        __tracebackhide__ = True
        if not isinstance(index, tuple | slice):
            return self._derived(Tensor, "index", index, index=index)
        parts: tuple[Any, ...] = index if isinstance(index, tuple) else (index,)
        if len(parts) != 2 or not all(isinstance(part, slice) for part in parts):
            raise TypeError(f"{self.name} takes two slices, such as [row:row + 1, 0:64]")
        return self._derived(Tensor, "slice", *_bounds(parts[0]), *_bounds(parts[1]), index=index)

    def __ilshift__(self, source: "Tensor | GMTensor | Expression | Storable") -> "Tensor":
        __tracebackhide__ = True
        if isinstance(source, Expression):
            source.record_into(self)
        elif isinstance(source, Storable):
            source._store_to(self)
        else:
            record("<<=", self, source)
        self._filled = True
        return self

    @property
    def T(self) -> "Tensor":
        """For a tile in L1: it is transposed on its way to L0."""
        return self._derived(Tensor, ".T")

    def reinterpret(self, dtype: Datatype, name: str = "") -> "Tensor":
        """The same bytes as another type."""
        window = self._derived(Tensor, "reinterpret", dtype)
        window.dtype = dtype
        window._shape = [self._shape[0], record("shape", window, 1)]
        return window

    def nz(self) -> "Tensor":
        """For a tile in UB that is packed already: `<<=` takes it to L1 as it is."""
        return self._derived(Tensor, "nz")

    def nd(self) -> "Tensor":
        return self._derived(Tensor, "nd")

    single, brcb = _load_mode(LoadDist.SINGLE_VALUE), _load_mode(LoadDist.BRCB)
    unpack, unpack4 = _load_mode(LoadDist.UNPACK), _load_mode(LoadDist.UNPACK4)
    upsample, downsample = _load_mode(LoadDist.UPSAMPLE), _load_mode(LoadDist.DOWNSAMPLE)


class _Slots(_OnChip):
    def __getitem__(self, index: Integer) -> Tensor:
        """The slot with this number, modulo the count of slots."""
        __tracebackhide__ = True
        return self._derived(Tensor, "slot", index, index=index)


class DBuff(_Slots):
    """Two slots."""

    _kind = "DBuff"


class TBuff(_Slots):
    """Three slots."""

    _kind = "TBuff"


class QBuff(_Slots):
    """Four slots."""

    _kind = "QBuff"


class GMTensor(_Indexed):
    """A row-major tensor in global memory, or a window on one.

    OpExec makes them. One made by hand is a placeholder, to trace a kernel without running it.
    """

    _mutex: CvMutex | VcMutex | None = None

    def __init__(self, dtype: Datatype, shape: Sequence[Integer], name: str = "") -> None:
        if current():
            raise TypeError("inside a kernel, get global memory from split_workspace")
        self.dtype, self.shape, self.name = dtype, _sizes(shape), name

    @classmethod
    def _declared(
        cls, kind: str, name: str, dtype: Datatype, shape: Sequence[Integer]
    ) -> "GMTensor":
        __tracebackhide__ = True
        tensor = cls.__new__(cls)
        tensor.dtype, tensor.shape, tensor.name = dtype, _sizes(shape), name
        tensor._adopt(record(kind, name, dtype, *tensor.shape))
        return tensor

    def __getitem__(self, index: "Integer | slice | tuple[Integer | slice, ...]") -> "GMTensor":
        """One index or slice for each dimension."""
        __tracebackhide__ = True
        values: list[object] = []
        for part in index if isinstance(index, tuple) else (index,):
            if part is None:
                raise TypeError(f"{self.name} cannot be indexed with None")
            values += (True, *_bounds(part)) if isinstance(part, slice) else (False, part, None)
        return self._derived(GMTensor, "GMTensor index", *values, index=index)

    def __ilshift__(self, source: Tensor) -> "GMTensor":
        __tracebackhide__ = True
        record("<<=", self, source)
        self._filled = True
        return self

    def reshape(self, *shape: Any) -> "GMTensor":
        sizes = _sizes(shape[0] if len(shape) == 1 and isinstance(shape[0], Sequence) else shape)
        window = self._derived(GMTensor, "reshape", *sizes)
        window.shape = sizes
        return window

    @property
    def T(self) -> "GMTensor":
        """On a5: the window is transposed on its way to L1."""
        return self._derived(GMTensor, "GMTensor.T")

    def bind_cv_mutex(self, *arguments: Any, **keywords: Any) -> CvMutex:
        self._mutex = mutex = CvMutex(*arguments, **keywords)
        return mutex

    def bind_vc_mutex(self, *arguments: Any, **keywords: Any) -> VcMutex:
        self._mutex = mutex = VcMutex(*arguments, **keywords)
        return mutex

    def _bound(self) -> CvMutex | VcMutex:
        if self._mutex is None:
            raise TypeError(f"{self.name} has no mutex; call bind_cv_mutex or bind_vc_mutex first")
        return self._mutex

    def lock(self) -> None:
        self._bound().lock()

    def ready(self) -> None:
        self._bound().ready()

    def wait(self) -> None:
        self._bound().wait()

    def free(self) -> None:
        self._bound().free()


def split_workspace(dtype: Datatype, shape: Sequence[Integer], name: str = "") -> GMTensor:
    """Scratch in global memory, which all cores share."""
    __tracebackhide__ = True
    return GMTensor._declared("split_workspace", variable_name(name, "workspace"), dtype, shape)


def reinterpret(src: Tensor, target_dtype: Datatype, name: str = "") -> Tensor:
    if not isinstance(src, Tensor):
        raise TypeError(f"reinterpret takes a Tensor, not a {type(src).__name__}")
    return src.reinterpret(target_dtype)


def reset_cache() -> None:
    """Later buffers start at the bottom of their memories again. It synchronises nothing."""
    record("reset_cache")
