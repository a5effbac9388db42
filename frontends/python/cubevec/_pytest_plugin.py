"""Fails a test in which a launch had an error finding that the test did not look at.

A test looks at one by reading `.findings`, or by expecting the KernelError with `pytest.raises`. So
an error cannot be lost to keep_going, to another thread, or to a broad `except`.

pytest loads this into every run of its environment, so it uses only what pytest 6 and pluggy 0.13
have.
"""

from collections.abc import Generator
from typing import Any

import pytest
from _pytest._code import ExceptionInfo

from . import _engine
from ._launching.findings import KernelError, Report, listeners
from ._stand_in import alias, npu_finder


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.addoption(
        "--cubevec",
        action="store_true",
        help="stand in for easyasc and torch_npu even where they are installed",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    alias.install(over_real=early_config.known_args_namespace.cubevec)
    npu_finder.install(over_real=early_config.known_args_namespace.cubevec)


def _reached_the_framework(error: KernelError) -> bool:
    """A traceback starts at the frame that caught it, and unittest's assertRaises removes it."""
    if error.__traceback__ is None:
        return True
    catcher: str = error.__traceback__.tb_frame.f_globals.get("__name__", "")
    return catcher.partition(".")[0] in ("_pytest", "unittest")


# Since the latest phase of a test ended: the launches with errors, and what `raises` has caught.
_seen: list[tuple[Report, KernelError | None]] = []
_expected: list[BaseException] = []


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol() -> Generator[None, Any, None]:
    fill = ExceptionInfo.fill_unfilled

    def listen(report: Report, error: KernelError | None) -> None:
        _seen.append((report, error))

    def note_and_fill(info: Any, caught: Any) -> None:
        """pytest has no hook for `raises`, which passes what it has caught to this method."""
        _expected.append(caught[1])
        fill(info, caught)

    _engine.take_device_errors()
    listeners.append(listen)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ExceptionInfo, "fill_unfilled", note_and_fill)
        yield
    listeners.remove(listen)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    lost = [
        report.text
        for report, error in _seen
        if not (report.read or (error and (error in _expected or _reached_the_framework(error))))
    ]
    if compiled := _engine.take_device_errors():
        lost.append(compiled.decode(errors="replace"))
    _seen.clear()
    _expected.clear()
    if lost and call.excinfo is None:
        try:
            pytest.fail("\n\n".join(lost), pytrace=False)
        except pytest.fail.Exception:
            call.excinfo = ExceptionInfo.from_current()
    yield
