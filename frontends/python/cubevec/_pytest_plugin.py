"""Fails a test in which a launch had an error finding that the test did not look at.

A test looks at one by reading `.findings`, or by expecting the KernelError with `pytest.raises`. So
an error cannot be lost to keep_going, to another thread, or to a broad `except`.
"""

from collections.abc import Generator
from typing import Any

import pytest

from . import _alias
from ._findings import KernelError, Report, listeners

_EXPECTING = {"raises", "RaisesExc", "assertRaises", "assertRaisesRegex"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--cubevec",
        action="store_true",
        help="make `import easyasc` give cubevec even where easyasc is installed",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _alias.install(over_real=early_config.known_args_namespace.cubevec)


def _was_expected(error: KernelError | None) -> bool:
    """A traceback starts at the frame that caught it."""
    if error is None or error.__traceback__ is None:
        return False
    catcher = error.__traceback__.tb_frame
    module = catcher.f_globals.get("__name__", "")
    return module.startswith(("_pytest", "unittest")) or bool(
        _EXPECTING & set(catcher.f_code.co_names)
    )


def _watching() -> Generator[None, Any, Any]:
    seen: list[tuple[Report, KernelError | None]] = []

    def listen(report: Report, error: KernelError | None) -> None:
        seen.append((report, error))

    listeners.append(listen)
    try:
        result = yield
    finally:
        listeners.remove(listen)
    lost = [report.text for report, error in seen if not report.read and not _was_expected(error)]
    if lost:
        pytest.fail("\n\n".join(lost), pytrace=False)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, Any, Any]:
    return (yield from _watching())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, Any, Any]:
    return (yield from _watching())
