"""NumPy arrays and torch tensors as the engine's global tensors. Neither library is imported here:
a value can only come from one that the caller has loaded."""

import sys
from typing import Any

from ._constants import Datatype

_DTYPES = {"float16": Datatype.half, "float32": Datatype.float, "int32": Datatype.int} | {
    dtype.name: dtype
    for dtype in Datatype
    if dtype.name.startswith(("bfloat", "uint", "int8", "int16", "int64"))
}
_DTYPES |= {"float8_e4m3fn": Datatype.e4m3, "float8_e5m2": Datatype.e5m2}


def _is_a(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_array(value: object) -> bool:
    return _is_a(value, "numpy", "ndarray") or _is_a(value, "torch", "Tensor")


def _has_storage(tensor: Any) -> bool:
    """Sharded training frees the storage of tensors that keep their shapes."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    last = tensor.storage_offset() + sum((size - 1) * stride for size, stride in steps)
    return not tensor.numel() or last < tensor.untyped_storage().nbytes() // tensor.element_size()


class Array:
    def __init__(self, name: str, value: Any) -> None:
        self._name, self._value = name, value
        self._torch = _is_a(value, "torch", "Tensor")
        if self._torch and (
            value.device.type != "cpu" or str(value.layout) != "torch.strided" or value.is_nested
        ):
            raise TypeError(f"{name} must be a dense tensor on the CPU")
        kind = str(value.dtype).removeprefix("torch.") if self._torch else value.dtype.name
        if kind not in _DTYPES:
            raise TypeError(f"{name} is {kind}, but the chip's tensors are {', '.join(_DTYPES)}")
        self.dtype = _DTYPES[kind]
        self.shape: list[int] = [int(size) for size in value.shape] or [1]
        self._traced_as = value.dtype, value.shape

    def dense(self, copy: bool) -> tuple[Any, int]:
        """Row-major memory and its address. It is the caller's own only if no copy is wanted."""
        if (self._value.dtype, self._value.shape) != self._traced_as:
            raise ValueError(f"{self._name} changed its type or shape while the kernel was traced")
        if self._torch:
            if not _has_storage(self._value):
                raise ValueError(f"{self._name} has less storage than its shape needs")
            tensor = self._value.detach().resolve_neg()
            tensor = (
                tensor.clone(memory_format=sys.modules["torch"].contiguous_format)
                if copy
                else tensor.contiguous()
            )
            if tensor.data_ptr() % tensor.element_size():
                tensor = tensor.clone()
            return tensor, tensor.data_ptr()
        numpy = sys.modules["numpy"]
        array = (numpy.array if copy or not self._value.flags.aligned else numpy.asarray)(
            self._value, self._value.dtype.newbyteorder("="), order="C"
        )
        return array, array.ctypes.data
