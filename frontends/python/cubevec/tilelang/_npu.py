"""Stands in for torch_npu. A tensor on the device "npu" is an ordinary one on the CPU."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from .. import _engine
from . import _device


class _Device(str):
    """What a script sees of the device. torch's own code sees the CPU."""

    type, index = "npu", 0  # type: ignore[assignment]


def _names_npu(value: object) -> bool:
    return isinstance(value, str) and value.partition(":")[0] == "npu"


def _on_cpu(value: Any) -> Any:
    return "cpu" if _names_npu(value) else value


def _is_on_npu(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_on_npu, value[:1]))
    return isinstance(value, torch.Tensor) and "_on_npu" in vars(value)


def _asked_by_torch() -> bool:
    frame = sys._getframe(2)
    return bool(frame.f_globals.get("__name__", "").partition(".")[0] == "torch")


class _Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Marks the tensors that would be on the card."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.device and _names_npu((*args, kwargs.get("type"))[0]):
            return func("cpu") if _asked_by_torch() else _Device("npu:0")
        if getattr(func, "__self__", None) is torch.Tensor.device and _is_on_npu(args):
            return func(*args) if _asked_by_torch() else _Device("npu:0")
        if func is torch.Tensor.data_ptr:
            _device.expose(args[0])
        device = "cpu" if func is torch.Tensor.cpu else kwargs.get("device")
        if func is torch.Tensor.to and isinstance((*args, None)[1], str | torch.device):
            device, args = args[1], [*map(_on_cpu, args)]
        elif func is torch.Tensor.to and _is_on_npu(args[1:]):
            device = "npu"
        if type(device) is int and not torch.cuda.is_available():
            device = kwargs["device"] = "npu"
        if "device" in kwargs:
            kwargs["device"] = _on_cpu(kwargs["device"])
        result = func(*args, **kwargs)
        on_npu = any(map(_is_on_npu, args)) if device is None else _names_npu(device)
        if args and result is args[0]:
            if device is None or on_npu == _is_on_npu(result) or _asked_by_torch():
                return result
            result = result.clone()  # as it would be between the host and a card
        for each in (result if isinstance(result, list | tuple) else [result]) if on_npu else ():
            if isinstance(each, torch.Tensor):
                each._on_npu = True
        return result


class Event:
    """Its times are the host's."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._seconds = 0.0

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        return 1000 * (end._seconds - self._seconds)

    def query(self) -> bool:
        return True

    def synchronize(self, *args: Any) -> None:
        """A launch has ended when it returns."""

    wait = synchronize


class Stream(Event):
    npu_stream = 0
    wait_stream = wait_event = Event.synchronize

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


@contextlib.contextmanager
def _within(*args: Any) -> Iterator[None]:
    yield


def _module(name: str, **members: Any) -> ModuleType:
    def lacking(member: str) -> Any:
        raise AttributeError(f"cubevec stands in for {name}, but has no {member}")

    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members, __spec__=ModuleSpec(name, None), __getattr__=lacking)
    return module


def _properties(device: Any = None) -> SimpleNamespace:
    cubes = _engine.cube_cores(_device.CHIP)
    return SimpleNamespace(
        name="Ascend950 (cubevec)",
        cube_core_num=cubes,
        vector_core_num=_engine.VECTORS_A_CUBE * cubes,
    )


def _npu_module() -> ModuleType:
    def nothing(*args: Any, **kwargs: Any) -> None:
        return None

    stream = Stream()
    idle = "init synchronize empty_cache set_device set_stream set_op_timeout_ms"
    return _module(
        "torch.npu",
        **dict.fromkeys(idle.split(), nothing),
        is_available=lambda: True,
        is_initialized=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        current_stream=lambda device=None: stream,
        default_stream=lambda device=None: stream,
        get_device_properties=_properties,
        get_device_name=lambda device=None: _properties().name,
        manual_seed=torch.manual_seed,
        manual_seed_all=torch.manual_seed,
        device=_within,
        stream=_within,
        Stream=Stream,
        Event=Event,
    )


def _enter_in_every_thread() -> None:
    start = threading.Thread.start

    def start_in_mode(thread: threading.Thread) -> None:
        run = thread.run

        def run_in_mode() -> None:
            with _Mode():
                run()

        vars(thread)["run"] = run_in_mode
        start(thread)

    threading.Thread.start = start_in_mode  # type: ignore[assignment]
    _Mode().__enter__()


def _move_modules() -> None:
    to = torch.nn.Module.to

    def move(module: Any, *args: Any, **kwargs: Any) -> Any:
        to(module, *map(_on_cpu, args), **{key: _on_cpu(value) for key, value in kwargs.items()})
        if any(map(_names_npu, [*args, *kwargs.values()])):
            for tensor in [*module.parameters(), *module.buffers()]:
                tensor._on_npu = True
        return module

    torch.nn.Module.to = move
    torch.nn.Module.npu = lambda module, *args: module.to("npu")


def install() -> None:
    if getattr(sys.modules.get("torch_npu"), "is_cubevec", False):
        return
    generator = torch.Generator

    class Kind(type(generator)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, generator)

    class Generator(generator, metaclass=Kind):  # type: ignore[misc, valid-type]
        def __new__(cls, device: Any = "cpu") -> Any:
            return generator(_on_cpu(device))

    _device.name = "npu"
    torch.Generator = Generator
    torch.Tensor.is_npu = property(_is_on_npu)
    torch.Tensor.npu = lambda tensor, *args, **kwargs: tensor.to("npu")
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.Tensor.pin_memory = lambda tensor, *args: tensor
    _move_modules()
    torch.npu = sys.modules["torch_npu.npu"] = _npu_module()
    members = {"__path__": [], "__version__": torch.__version__, "_autoload": lambda: None}
    _module("torch_npu", npu=torch.npu, is_cubevec=True, **members)
    _enter_in_every_thread()
