"""From a kernel and its arguments to its outputs: trace, finish, run. Or to its Ascend C."""

import inspect
import math
import numbers
import re
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import update_wrapper
from pathlib import Path
from typing import Any

from .. import _engine
from .._launching.findings import Report, Result, settle
from .._launching.options import option_pairs, watching
from ..simulator import SimulatorConfig
from ._arrays import Array, is_array
from ._devices import preset
from ._expressions import warn_of_unused
from ._scalars import Integer, Var, is_number
from ._tensors import GMTensor
from ._trace import Trace, current, record, tracing

__tracebackhide__ = True

Bindings = Mapping[int, Sequence[int | None]]


class Kernel:
    """What @kernel makes."""

    _simulator_config: SimulatorConfig | None = None

    def __init__(self, body: Callable[..., Any], vector_only: bool, language: str) -> None:
        update_wrapper(self, body)
        self._body = body
        self._vector_only, self._language = vector_only, language
        self.name: str = getattr(body, "__name__", "kernel")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Inside a kernel it is inlined. Outside, on placeholders, it is traced but not run."""
        if current():
            return self._body(*arguments, **keywords)
        if keywords:
            raise TypeError(f"{self.name} takes its arguments by position")
        if any(map(is_array, arguments)):
            raise TypeError(f"to run {self.name} on arrays, call OpExec({self.name})(...)")
        return _Launch(self, {}).trace(arguments, {})


def _checked_bindings(bindings: object) -> Bindings:
    if bindings is None:
        return {}
    if not isinstance(bindings, Mapping) or not all(
        isinstance(sizes, list | tuple)
        and all(index is None or isinstance(index, numbers.Integral) for index in sizes)
        for sizes in bindings.values()
    ):
        raise TypeError(
            "shape_bindings maps a tensor's number to a list with a scalar's number, or None, for "
            f"each dimension, such as {{0: [0, None]}}; it cannot be {bindings!r}"
        )
    return bindings


def _timeout(config: SimulatorConfig) -> float:
    seconds = config.execution_timeout_s
    if seconds is not None and not (isinstance(seconds, numbers.Real) and float(seconds) >= 0):
        raise ValueError(f"execution_timeout_s must be a number of seconds, not {seconds!r}")
    return float(seconds or math.inf)


def _scalar(name: str, value: Any) -> Var:
    return Var(value, value._wanted if isinstance(value, Var) else None, name)


def _bound_shape(
    name: str,
    shape: Sequence[Any],
    bound: Sequence[int | None] | None,
    scalars: list[tuple[Any, Var]],
) -> list[Integer]:
    """Each size as easyasc gives it: the scalar argument that it equals, or else a plain number."""
    if bound is not None and len(bound) != len(shape):
        raise ValueError(
            f"shape_bindings has {len(bound)} sizes for {name}, which has {len(shape)}"
        )
    sizes: list[Integer] = []
    for dimension, given in enumerate(shape):
        size = given.value if isinstance(given, Var) else given
        index = bound[dimension] if bound else None
        if index is not None and not 0 <= index < len(scalars):
            raise ValueError(f"shape_bindings names scalar {index}, but there are {len(scalars)}")
        candidates = scalars if index is None else [scalars[index]]
        equal = [
            var
            for value, var in candidates
            if isinstance(value, numbers.Integral) and value == size
        ]
        if index is not None and not equal:
            raise ValueError(
                f"dimension {dimension} of {name} is {size}, but its scalar is {candidates[0][0]}"
            )
        if len(equal) > 1:  # it might be any of them, so generated code is for these values alone
            for var in equal:
                record("Var.value", var)
        sizes.append(equal[0] if equal else size)
    return sizes


class _Launch:
    def __init__(
        self, kernel: Kernel, options: Mapping[str, object], for_source: bool = False
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"{getattr(kernel, '__name__', kernel)!r} is not a @kernel function")
        self.kernel = kernel
        self.config = kernel._simulator_config or SimulatorConfig()
        if not isinstance(self.config, SimulatorConfig):
            raise TypeError(f"{kernel.name}._simulator_config must be a SimulatorConfig")
        self.state = Trace(
            _engine.new(kernel.name.encode(errors="replace"), preset(kernel._language))
        )
        self.tensors: list[tuple[GMTensor, Array | GMTensor]] = []
        self.written: list[bool] = []
        for name, value in option_pairs({"cores": self.config.core_count, **options}):
            self.ask(_engine.set_option, name, value)
        self.ask(_engine.begin, kernel._vector_only, for_source)
        self.state.names = {} if for_source else None
        self.given: dict[_engine.Handle, str] = {}  # the parameters

    def ask(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(self.state.session, *arguments)
        except _engine.Refused:
            pass
        raise self.state.refusal()

    def parameters(self, arguments: Sequence[Any]) -> list[tuple[str, Any]]:
        """Each argument with its name, once it is known to be of the right kind."""
        signature = inspect.signature(self.kernel._body)
        try:
            bound = signature.bind(*arguments)
        except TypeError as error:
            names = ", ".join(signature.parameters)
            raise TypeError(
                f"{self.kernel.name}({names}) got {len(arguments)} arguments: {error}"
            ) from None
        named = []
        for name, given in bound.arguments.items():
            parameter = signature.parameters[name]
            wanted = getattr(parameter.annotation, "__name__", parameter.annotation)
            many = parameter.kind is parameter.VAR_POSITIONAL
            for index, value in enumerate(given if many else [given]):
                name = f"{parameter.name}[{index}]" if many else parameter.name
                is_tensor = is_array(value) or isinstance(value, GMTensor)
                is_scalar = is_number(value)
                if not (is_tensor and wanted != "Var") and not (is_scalar and wanted != "GMTensor"):
                    kinds = {"GMTensor": "an array or a tensor", "Var": "an int or a float"}
                    kind = kinds.get(wanted, "an array, a tensor, an int or a float")
                    raise TypeError(
                        f"{name} of {self.kernel.name} must be {kind}, not {type(value).__name__}"
                    )
                named.append((name, value))
        return named

    def trace(self, arguments: Sequence[Any], bindings: Bindings) -> Any:
        named = self.parameters(arguments)
        with tracing(self.state):
            values: list[Any] = [_scalar(name, x) if is_number(x) else x for name, x in named]
            scalars = [
                (x.value if isinstance(x, Var) else x, var)
                for (_, x), var in zip(named, values, strict=True)
                if isinstance(var, Var)
            ]
            for index, (name, value) in enumerate(named):
                if isinstance(values[index], Var):
                    continue
                source = value if isinstance(value, GMTensor) else Array(name, value)
                shape = _bound_shape(name, source.shape, bindings.get(len(self.tensors)), scalars)
                values[index] = GMTensor._declared("GMTensor", name, source.dtype, shape)
                self.tensors.append((values[index], source))
            for index in bindings.keys() - range(len(self.tensors)):
                raise ValueError(
                    f"shape_bindings names tensor {index!r}, but there are {len(self.tensors)}"
                )
            self.given = {x._handle: name for (name, _), x in zip(named, values, strict=True)}
            returned = self.kernel._body(*values)
            warn_of_unused(self.state.unused.values())
        self.written = self.ask(_engine.finish)
        return returned

    def output_indices(self, returned: Any) -> list[int]:
        several = isinstance(returned, tuple | list)
        places = {id(tensor): index for index, (tensor, _) in enumerate(self.tensors)}
        outputs = returned if several else [] if returned is None else [returned]
        if any(id(output) not in places for output in outputs):
            raise TypeError(
                f"{self.kernel.name} must return whole tensor parameters, and nothing else"
            )
        return [places[id(output)] for output in outputs]

    def source(self, arguments: Sequence[Any], bindings: object) -> str:
        self.output_indices(self.trace(arguments, _checked_bindings(bindings)))
        names = {**self.given, **(self.state.names or {}), **self.given}
        encoded = tuple((handle, name.encode(errors="replace")) for handle, name in names.items())
        kernel_name = self.kernel.name.encode(errors="replace")
        return str(self.ask(_engine.source, kernel_name, encoded, len(self.given)))

    def run(
        self, arguments: Sequence[Any], bindings: object, warn: bool, shows_profile: bool = False
    ) -> tuple[Result, bool]:
        """Also gives whether the kernel returned a sequence."""
        timeout = _timeout(self.config)
        returned = self.trace(arguments, _checked_bindings(bindings))
        outputs = self.output_indices(returned)
        memory = []
        for index, (tensor, source) in enumerate(self.tensors):
            if not isinstance(source, Array):
                raise TypeError(f"{tensor.name} is a placeholder, which has no data to run on")
            memory.append(source.dense(copy=self.written[index] or index in outputs))
        tensors = tuple((address, index in outputs) for index, (_, address) in enumerate(memory))
        _engine.run_traced(self.state.session, tensors, timeout, shows_profile)
        report = Report(self.state.session)
        if report.kernel_output:
            print(report.kernel_output, end="", flush=True)
        if shows_profile and report.profile and not report.printed and not watching.get():
            sys.stdout.flush()
            print(report.profile, file=sys.stderr)
        settle(report, warn)
        return Result(tuple(memory[index][0] for index in outputs), report), isinstance(
            returned, tuple | list
        )


def launch(kernel: Kernel, *args: Any, **options: Any) -> Result:
    """Runs a kernel. The options are the command's, such as `chip="a3"` or `profile=True`.

    An error finding raises KernelError, unless the launch was to keep going.
    """
    bindings = options.pop("shape_bindings", None)
    return _Launch(kernel, options).run(args, bindings, warn=False)[0]


def emit(kernel: Kernel, *args: Any, **options: Any) -> str:
    """Gives a kernel as Ascend C, with a launcher. Only the types and shapes of tensors matter, so
    they may be placeholders. The options are those of launch, such as `chip` and `shape_bindings`.
    """
    bindings = options.pop("shape_bindings", None)
    return _Launch(kernel, options, for_source=True).source(args, bindings)


class OpExec:
    """easyasc's way to run a kernel. Whatever `simulator` says, it runs here and not on a card.

    With `gen_only` it writes NAME.asc in `out_dir`, and runs only if `simulator` is given too.
    `profile` prints the estimated time to standard error, and `trace` names a file for Perfetto.
    """

    def __init__(
        self,
        op_func: Kernel,
        out_dir: str = "",
        cann_path: str | None = None,
        custom_op_path: str | None = None,
        profile: bool = False,
        gen_only: bool = False,
        simulator: bool | str = False,
        skip_compile: bool = False,
        trace: Any = None,
        debug: bool = False,
        cannsim: bool = False,
    ) -> None:
        if debug or cannsim:
            warnings.warn(
                "OpExec: this version of cubevec does not use the vendor's debugger or simulator",
                stacklevel=2,
            )
        self.op_func = op_func
        # The defaults must not turn off what the command has asked for.
        self._options = {"profile": True if profile else None, "trace": trace or None}
        self._out_dir, self._generates = out_dir, gen_only
        self._runs = bool(simulator) or not gen_only

    def _generate(self, args: Sequence[Any], bindings: Bindings | None) -> None:
        source = emit(self.op_func, *args, shape_bindings=bindings)
        folder = Path(self._out_dir)
        folder.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"\W", "_", self.op_func.name)
        path = folder / f"{name}.asc"
        if path.exists() and b"generated from Python" not in path.read_bytes().partition(b"\n")[0]:
            raise FileExistsError(f"gen_only would overwrite {path}, which it did not write")
        path.write_text(source)

    def __call__(self, *args: Any, shape_bindings: Bindings | None = None) -> Any:
        """Gives new arrays for the parameters that the kernel returns. The caller's stay as is."""
        if self._generates:
            self._generate(args, shape_bindings)
        if not self._runs:
            return None
        result, several = _Launch(self.op_func, self._options).run(
            args, shape_bindings, warn=True, shows_profile=bool(self._options["profile"])
        )
        return result.outputs if several else result.outputs[0] if result.outputs else None
