"""The trials of a sweep, as a table."""

import textwrap
from typing import Any

from ..easyasc._arrays import is_array
from .trial import Trial

_CELL_WIDTH, _CAUSE_WIDTH = 40, 240


def _cell(value: object) -> str:
    if is_array(value):
        return f"array{list(getattr(value, 'shape', ()))}"
    text = " ".join(str(getattr(value, "__name__", value)).split())
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 3]}..."


def _remark(trial: Trial) -> str:
    if trial.failure:
        return textwrap.shorten(trial.failure, _CAUSE_WIDTH, placeholder=" ...")
    longest = max(trial.profiles, key=lambda profile: profile.microseconds)
    codes = dict.fromkeys(found.code for found in trial.findings)
    caveats = dict.fromkeys(profile.caveat for profile in trial.profiles if profile.caveat)
    return "; ".join([longest.bottleneck, *(f"warning[{code}]" for code in codes), *caveats])


class Ranking(tuple[Trial, ...]):
    """The fastest first, and the failures last."""

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Ranking(found) if isinstance(index, slice) else found

    def __str__(self) -> str:
        names = list(dict.fromkeys(name for trial in self for name in trial.case))
        rows = [["rank", *names, "estimated us"]]
        remarks = ["bottleneck, or cause of failure", *map(_remark, self)]
        for rank, trial in enumerate(self, 1):
            values = [_cell(trial.case.get(name, "")) for name in names]
            if trial.failure:
                rows.append(["-", *values, "failed"])
            else:
                rows.append([str(rank), *values, f"{trial.microseconds:.2f}"])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join([*map(str.rjust, row, widths), remark])
            for row, remark in zip(rows, remarks, strict=True)
        )

    __repr__ = __str__  # what a notebook shows
