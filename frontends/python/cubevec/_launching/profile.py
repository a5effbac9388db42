"""The cycle model's estimate for a launch, as objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class ProfileSite:
    """A line of source, on one pipe of the cube cores or of the vector cores."""

    file: str
    line: int
    side: str
    pipe: str


@dataclass(frozen=True)
class ProfileLine(ProfileSite):
    """What a line comes to in one of a profile's lists. Only a stall waits for another."""

    what: str
    cycles: int
    count: int
    waits_for: ProfileSite | None = None


@dataclass(frozen=True)
class Profile:
    """Where a launch's time would go, with the fields that the JSON has. `str` gives the text."""

    estimate: bool
    cycles: int
    microseconds: float
    caveat: str
    bottleneck: str
    bottleneck_share: float
    causes: Mapping[str, float] = field(hash=False)
    busy: Mapping[str, Mapping[str, float]] = field(hash=False)
    read_bytes: int
    l2_hit_bytes: int
    written_bytes: int
    critical_path: tuple[ProfileLine, ...]
    stalls: tuple[ProfileLine, ...]
    needless_sync: tuple[ProfileLine, ...]

    def __str__(self) -> str:
        return vars(self).get("_text") or repr(self)


def _line_from(found: Mapping[str, Any]) -> ProfileLine:
    source = ProfileSite(**found["waits_for"]) if "waits_for" in found else None
    return ProfileLine(**{**found, "waits_for": source})


def profile_from(found: Mapping[str, Any], text: str) -> Profile:
    values = {each.name: found[each.name] for each in fields(Profile)}
    for name in ("critical_path", "stalls", "needless_sync"):
        values[name] = tuple(map(_line_from, values[name]))
    profile = Profile(**values)
    vars(profile)["_text"] = text  # not a field, so that asdict gives what the JSON has
    return profile
