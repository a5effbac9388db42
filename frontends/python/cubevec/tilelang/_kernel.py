"""TileLang's kernel object, with cubevec in place of the vendor's compiler and the card."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm
from tilelang.jit.adapter.base import BaseKernelAdapter
from tilelang.jit.kernel import JITKernel

from .. import _engine
from .._launching.findings import Finding, Report, settle
from .._launching.profile import Profile
from . import _device, _host, _source
from ._origins import source_with_lines

_LINES = "tl.emit_line_directives"


def _stored_as(dtype: Any, shape: Sequence[int]) -> tuple[torch.dtype, Sequence[int]]:
    stored = T.dtype(dtype).as_torch()
    if dtype.bits < 8:
        shape = [*shape[:-1], shape[-1] * dtype.bits * dtype.lanes // (8 * stored.itemsize)]
    return stored, shape


def _bits_of(value: Any, dtype: str) -> int:
    if dtype == "handle" or "int" in dtype or dtype == "bool":
        return int(value or 0)
    stored = torch.tensor([value], dtype=getattr(torch, dtype)).view(torch.uint8)
    return int.from_bytes(stored.tolist(), "little")


class _DeviceFunction:
    def __init__(self, entry: "_engine.Entry", name: str, func: Any) -> None:
        self.entry, self.name = entry, name
        self.parameters = [(str(each.name), str(each.dtype)) for each in func.params]
        self.inputs = {int(index) for index in func.attrs.get("tl.readonly_param_indices", ())}
        self.sizes = [str(name) for name in func.attrs["tirx.kernel_launch_params"]]

    def launch(self, call: _device.Call, arguments: Sequence[Any]) -> Report:
        values, regions = [], []
        for index, ((name, dtype), value) in enumerate(
            zip(self.parameters, arguments, strict=False)
        ):
            if isinstance(value, _host.Argument):
                value = value.fields[1]
            if isinstance(value, _host.Address):
                regions.append(_device.region_of(name, value.tensor, index not in self.inputs))
                value = regions[-1].start
            values.append(_bits_of(value, dtype))
        sizes = dict(zip(self.sizes, arguments[len(values) :], strict=True))
        blocks = sizes.get("blockIdx.x", 1)
        return call.launch(self.name, self.entry, blocks, values, regions)


class _Adapter(BaseKernelAdapter):  # type: ignore[misc]
    def __init__(self, kernel: "Kernel", out_idx: Any, source: str, flags: list[str]) -> None:
        self.kernel, self.prim_func = kernel, kernel.prim_func
        funcs = {str(x.name_hint): func for x, func in kernel.artifact.device_mod.functions.items()}
        entries = _source.build(source, kernel.prim_func, flags, funcs)
        self.functions = {name: _DeviceFunction(entries[name], name, funcs[name]) for name in funcs}
        super().__init__(None, kernel.artifact.params, out_idx)

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        return str(self.kernel.artifact.kernel_source)

    def get_host_source(self) -> str:
        return str(self.kernel.artifact.host_mod)

    def _convert_torch_func(self) -> Callable[..., Any]:
        kernel, outputs = self.kernel, self.result_idx
        (host,) = kernel.artifact.host_mod.functions.values()
        run, shapes_for = _host.host_function(host), _host.shape_function(self.prim_func, outputs)

        func, label = self.prim_func, next(reversed(self.functions), "")
        names = {index: str(func.buffer_map[func.params[index]].name) for index in outputs}

        def launch(this: _device.Call, name: str, *arguments: Any) -> None:
            __tracebackhide__ = True
            if name == "__tvm_set_device":
                return
            if name not in self.functions:
                raise NotImplementedError(f"cubevec cannot call {name} outside a T.Kernel")
            kernel.reports.append(self.functions[name].launch(this, arguments))
            settle(kernel.reports[-1], warn=True)

        def allocate(
            this: _device.Call, name: str, dtype: Any, shape: Sequence[int]
        ) -> _host.Address:
            return _host.Address(this.new_tensor(name, *_stored_as(dtype, shape), False))

        def call(*inputs: Any) -> Any:
            __tracebackhide__ = True
            expected = len(self.params) - len(outputs)
            if len(inputs) != expected:
                raise ValueError(
                    f"Kernel expected {expected} inputs, but {len(inputs)} are provided."
                )
            for value in inputs:
                if hasattr(value, "shape") and value.shape and not isinstance(value, torch.Tensor):
                    raise TypeError(f"a kernel takes torch tensors, not {type(value).__name__}")
            try:
                shapes = shapes_for(*inputs)
            except NameError:
                raise ValueError(
                    "no input gives the dynamic size of an output: is one None, or of another rank?"
                ) from None
            this = _device.Call(kernel.options)
            made = {
                i: this.new_tensor(names[i], *_stored_as(self.params[i].dtype, shape), True)
                for i, shape in zip(outputs, shapes, strict=True)
            }
            given = iter(inputs)
            arguments = [made[i] if i in made else next(given) for i in range(len(self.params))]
            kernel.reports = []
            passed = [*map(_host.Argument, arguments)]
            run(passed, len(passed), partial(launch, this), partial(allocate, this))
            if made and (report := this.finish(label)):
                kernel.reports.append(report)
                settle(report, warn=True)
            return made[outputs[0]] if len(outputs) == 1 else [made[index] for index in outputs]

        return call


class Kernel(JITKernel):  # type: ignore[misc]
    options: Mapping[str, object] = {}
    reports: list[Report]

    @property
    def findings(self) -> list[Finding]:
        """Those of the latest call."""
        return [finding for report in getattr(self, "reports", ()) for finding in report.take()]

    @property
    def profiles(self) -> list[Profile]:
        """One for each T.Kernel that the latest call ran, if a profile was asked for."""
        return [report.profile for report in getattr(self, "reports", ()) if report.profile]

    def _compile_and_create_adapter(self, func: Any, out_idx: Any) -> _Adapter:
        given = dict(self.pass_configs or {})
        with tvm.transform.PassContext(opt_level=3, config=given), self.target:
            self.artifact = tilelang.lower(func, target=self.target)
        with tvm.transform.PassContext(opt_level=3, config={**given, _LINES: True}), self.target:
            source = source_with_lines(self.artifact.device_mod, self.backend_context)
        flags = [word for flag in self.compile_flags or () for word in shlex.split(flag)]
        return _Adapter(self, out_idx, source, flags)

    def _set_adapter(self, adapter: _Adapter) -> None:
        self.adapter, self.torch_function = adapter, adapter.func


def compile_function(
    func: Any, out_idx: Any, pass_configs: Mapping[str, Any] | None, options: Mapping[str, object]
) -> Kernel:
    if not isinstance(func, tvm.tirx.PrimFunc):
        raise TypeError(
            f"compile takes a PrimFunc, such as a jit function's get_tir(...), not {func!r}"
        )
    if out_idx is None and "tilelang_out_idx" in func.attrs:
        out_idx = [int(index) for index in func.attrs["tilelang_out_idx"]]
    configs = {**func.attrs.get("tilelang_pass_configs", {}), **(pass_configs or {})}
    kernel = Kernel(
        func,
        list(out_idx) if isinstance(out_idx, Sequence) else out_idx,
        target="ascend",
        pass_configs=configs,
        compile_flags=list(func.attrs.get("tilelang_compile_flags", ())),
    )
    kernel.options = options
    return kernel
