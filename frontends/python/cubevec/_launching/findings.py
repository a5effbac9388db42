"""What a launch found, as objects and as exceptions."""

import json
import linecache
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _engine
from .options import watching
from .profile import profile_from

_LIBRARIES = "cubevec", "tilelang", ""  # the last is code that was generated


@dataclass(frozen=True)
class Site:
    """A line that takes part in a finding. `core` and `pipe` are empty if tracing found it."""

    file: str
    line: int
    core: str
    pipe: str
    detail: str
    generated_file: str = ""  # for a line of TileLang, where it is in the generated source
    generated_line: int = 0


@dataclass(frozen=True)
class Finding:
    """One fault, with the fields that the JSON has."""

    code: str
    severity: str
    message: str
    note: str
    hint: str
    count: int
    sites: tuple[Site, ...]


def _with_source(site: re.Match[str]) -> str:
    """The engine quotes lines from files. Only Python has those of a notebook's cell."""
    source = linecache.getline(site["file"], int(site["line"])).strip()
    return f"{site[0]}\n   |      {source}" if source else site[0]


_UNQUOTED_SITE = re.compile(r"^  --> (?P<file>.+?):(?P<line>\d+)\b.*$(?!\n   \|)", re.MULTILINE)


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace").rstrip()


class Report:
    """The findings and profile of one launch, and whether anyone has looked at the findings."""

    def __init__(self, session: "_engine.Session") -> None:
        outcome = _engine.report(session)
        self.printed = outcome["is_printed"]
        self.keeps_going, self.pauses = outcome["keeps_going"], outcome["pauses"]
        self.kernel_output = outcome["kernel_output"].decode(errors="replace")
        (launch,) = json.loads(_decoded(outcome["json"]))["launches"]
        self.profile = (
            profile_from(launch["profile"], _decoded(outcome["profile_text"]))
            if "profile" in launch
            else None
        )
        self.text = _UNQUOTED_SITE.sub(_with_source, _decoded(outcome["findings_text"]))
        self.findings = [
            Finding(**{**found, "sites": tuple(Site(**site) for site in found["sites"])})
            for found in launch["findings"]
        ]
        self.errors = [found for found in self.findings if found.severity == "error"]
        self.read = False
        if watch := watching.get():
            watch.reports.append(self)

    def take(self) -> list[Finding]:
        self.read = True
        return self.findings

    def summary(self) -> str:
        """The whole text, unless it has been printed already."""
        return self.first_error() if self.printed else self.text

    def first_error(self) -> str:
        first = self.errors[0]
        place = f" at {first.sites[0].file}:{first.sites[0].line}" if first.sites else ""
        return f"error[{first.code}]{place}: {first.message}"


class KernelError(Exception):
    """The kernel has an error finding."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.summary())
        self._report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._report,)

    @property
    def findings(self) -> list[Finding]:
        """Every finding of the launch, warnings too."""
        return self._report.take()


class TraceError(KernelError, TypeError, ValueError):
    """A call that the language refuses. easyasc raises one of the other two bases for these."""


class UnsupportedError(KernelError, NotImplementedError):
    """The kernel needs something that cubevec does not have."""


class KernelWarning(UserWarning):
    """Findings that raised nothing and were not printed."""


class Result:
    """What `cubevec.launch` gives."""

    def __init__(self, outputs: tuple[Any, ...], report: Report) -> None:
        self.outputs = outputs
        self.profile = report.profile
        self._report = report

    @property
    def findings(self) -> list[Finding]:
        return self._report.take()


# Each is told of every launch with an error finding, and of the exception if one is raised.
listeners: list[Callable[[Report, KernelError | None], None]] = []


def error_for(report: Report, while_tracing: bool) -> KernelError:
    unsupported = any(found.code == "unsupported" for found in report.errors)
    error = (UnsupportedError if unsupported else TraceError if while_tracing else KernelError)(
        report
    )
    for listener in listeners:
        listener(report, error)
    return error


def pause_if_asked(report: Report) -> None:
    """Stops in the user's nearest code, which gets the global `cubevec_findings`."""
    if not (report.errors and report.pauses):
        return
    import pdb

    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame = frame.f_back
    frame.f_globals["cubevec_findings"] = report.findings
    if not report.printed:
        print(report.text, file=sys.stderr)
    debugger = pdb.Pdb()
    debugger.reset()
    debugger.interaction(frame, None)


def settle(report: Report, warn: bool) -> None:
    """Raises for the errors of a launch that ran, unless it was to keep going."""
    __tracebackhide__ = True
    pause_if_asked(report)
    if report.errors and not report.keeps_going:
        raise error_for(report, while_tracing=False)
    for listener in listeners if report.errors else ():
        listener(report, None)
    if warn and report.findings and not report.printed and not watching.get():
        warnings.warn(report.text, KernelWarning, stacklevel=4)
