"""cubevec.sweep: one function over many cases, ranked by estimated time."""

import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from .. import _engine
from .._launching.options import FILE_OPTIONS, option_pairs
from ..easyasc._launch import Kernel
from ..easyasc._trace import Trace
from .ranking import Ranking
from .trial import Runner, Trial
from .workers import run_jobs


def _checked_cases(function: Callable[..., object], cases: Iterable[Any]) -> list[dict[str, Any]]:
    if isinstance(function, Kernel) or not callable(function):
        raise TypeError("sweep takes a function that makes a case's arrays and launches its kernel")
    signature = inspect.signature(function)
    checked: list[dict[str, Any]] = []
    for case in [cases] if isinstance(cases, Mapping) else cases:
        if case is cases or not isinstance(case, Mapping):
            raise TypeError(
                "the cases are dicts of the function's arguments, such as "
                f"[{{'tile': 64}}, {{'tile': 128}}], not {'one dict' if case is cases else case}"
            )
        try:
            signature.bind(**case)
        except TypeError as error:
            raise TypeError(f"case {len(checked)} does not fit the function: {error}") from None
        checked.append(dict(case))
    return checked


def _check_options(options: Mapping[str, object]) -> None:
    """A bad option is the sweep's fault, and not that of every case."""
    for name in FILE_OPTIONS:
        if options.get(name) is not None:
            raise ValueError(f"cases cannot share {name}=; give each launch a file of its own")
    state = Trace(_engine.new(b"sweep", ""))
    try:
        for name, value in option_pairs(options):
            _engine.set_option(state.session, name, value)
    except _engine.Refused:
        raise state.refusal() from None


def _check_pickles(function: Callable[..., object]) -> None:
    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TypeError(
            f"a process pool needs a function at a module's top level, or a partial of one: {error}"
        ) from None


class _Progress:
    """On a terminal it is one line, which is rewritten."""

    def __init__(self, total: int, wanted: bool | None) -> None:
        self._total, self._done, self._failed = total, 0, 0
        self._in_place = sys.stderr is not None and sys.stderr.isatty()
        self._shown = self._in_place if wanted is None else wanted
        self._show()

    def _show(self) -> None:
        if self._shown:
            line = f"sweep: {self._done} of {self._total} cases done, {self._failed} failed"
            print(
                f"\r{line}" if self._in_place else f"{line}\n", end="", file=sys.stderr, flush=True
            )

    def add(self, trial: Trial) -> None:
        self._done += 1
        self._failed += trial.failure is not None
        self._show()

    def close(self) -> None:
        if self._shown and self._in_place:
            print(file=sys.stderr)


def sweep(
    function: Callable[..., object],
    cases: Iterable[Mapping[str, Any]],
    *,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Ranking:
    """Calls `function(**case)` for each case, and ranks them by the estimated time of its launches.

    The function builds its kernel and arrays and launches as usual. To check the values, it asserts
    or returns False. A case that fails comes after the others, with its cause. The options are
    those of `launch`, for every launch. Without an executor, the cases run here in turn.
    """
    if not (executor is None or isinstance(executor, Executor)):
        raise TypeError(
            "executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor() or a "
            f"Dask client's get_executor(), not {executor!r}"
        )
    checked = _checked_cases(function, cases)
    _check_options(options)
    if isinstance(executor, ProcessPoolExecutor):
        _check_pickles(function)
    runner = Runner(function, options)
    jobs = {number: partial(runner.run, case) for number, case in enumerate(checked)}
    trials: dict[int, Trial] = {}
    shown = _Progress(len(jobs), progress)

    def finish(number: int, trial: Trial) -> None:
        trials[number] = replace(trial, case=checked[number])
        shown.add(trial)

    try:
        if executor is None:
            for number, job in jobs.items():
                finish(number, job())
        else:
            run_jobs(executor, jobs, finish)
    finally:
        shown.close()
    in_order = [trials[number] for number in jobs]
    return Ranking(sorted(in_order, key=lambda x: (x.failure is not None, x.microseconds or 0)))
