"""One case of a sweep: running it, in whichever process, and what comes of that."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._launching.findings import Finding, KernelError, Report
from .._launching.options import Watch, watching
from .._launching.profile import Profile
from ..easyasc._devices import adopt_choices, share_choices


@dataclass(frozen=True)
class Trial:
    """What came of one case. It has either an estimated time or the cause of its failure."""

    case: Mapping[str, Any] = field(hash=False)
    microseconds: float | None = None  # of all its launches
    failure: str | None = None
    findings: tuple[Finding, ...] = ()
    profiles: tuple[Profile, ...] = ()


def cause_of(error: BaseException) -> str:
    """Its words, and the line that raised it if it has none, as with a bare assert."""
    words = str(error).strip()
    frames = traceback.extract_tb(error.__traceback__)
    if not words and frames:
        words = frames[-1].line or f"{frames[-1].filename}:{frames[-1].lineno}"
    kind = "wrong values" if isinstance(error, AssertionError) else type(error).__name__
    return f"{kind}: {words}" if words else kind


def _is_false(verdict: Any) -> bool:
    """NumPy and torch have booleans of their own, and a comparison gives an array of them."""
    if str(getattr(verdict, "dtype", "")) in ("bool", "torch.bool"):
        return not verdict.all()
    if isinstance(verdict, list | tuple):
        return any(map(_is_false, verdict))
    return verdict is False


def _failure(reports: list[Report], cause: str | None) -> str | None:
    """An error finding comes first, since it explains wrong values."""
    for report in reports:
        if report.errors:
            return report.first_error()
    if cause or any(report.profile for report in reports):
        return cause
    return "the function launched no kernel"


class Runner:
    """What a worker needs to run any case as the sweep's own process would."""

    def __init__(self, function: Callable[..., object], options: Mapping[str, object]) -> None:
        self._function, self._options = function, options
        self._choices = share_choices()

    def run(self, case: Mapping[str, Any]) -> Trial:
        """The result leaves out its case, which the sweep has and which may hold large arrays."""
        adopt_choices(self._choices)
        watch = Watch(self._options)
        token = watching.set(watch)
        try:
            returned = self._function(**case)
            cause = "wrong values: the function returned False" if _is_false(returned) else None
        except KernelError as error:
            cause = error._report.first_error()
        except (Exception, SystemExit) as error:
            cause = cause_of(error)
        finally:
            watching.reset(token)
        failure = _failure(watch.reports, cause)
        profiles = tuple(report.profile for report in watch.reports if report.profile)
        return Trial(
            case={},
            microseconds=None if failure else sum(profile.microseconds for profile in profiles),
            failure=failure,
            findings=tuple(found for report in watch.reports for found in report.take()),
            profiles=profiles,
        )
