"""Which chip a kernel runs on. easyasc keeps that in globvars, which a device's import sets."""

import numbers

from .. import _engine, globvars

# The chips, by easyasc's names for them.
_CHIPS = {
    "b1": "Ascend910B1",
    "b2": "Ascend910B2",
    "b3": "a2",
    "b4": "Ascend910B4",
    "a3": "a3",
    "950": "a5",
    "950pr": "a5pr",
}
_CORES = {device: _engine.chip_cores(chip) for device, chip in _CHIPS.items()}

# The device that each language's latest import chose. The last is the one that set globvars.
_imported = {"a5": "950", "a2": "b3"}


def choose(language: str, device: str) -> None:
    del _imported[language]
    _imported[language] = device
    globvars.device_type, globvars.core_num = device, _CORES[device]


Choices = tuple[tuple[tuple[str, str], ...], str, int]
_shared: Choices | None = None


def share_choices() -> Choices:
    """For another process, which may get a kernel without the import that chose its chip."""
    global _shared
    _shared = tuple(_imported.items()), globvars.device_type, globvars.core_num
    return _shared


def adopt_choices(choices: Choices) -> None:
    """Only once, so as not to undo an import that this process makes afterwards."""
    global _shared
    if choices != _shared:
        for language, device in choices[0]:
            choose(language, device)
        _, globvars.device_type, globvars.core_num = _shared = choices


def preset(language: str) -> str:
    """The options for a kernel of that language. The other language's import does not move it."""
    device, cores = globvars.device_type, globvars.core_num
    if device not in _CHIPS:
        raise ValueError(f"globvars.device_type is {device!r}, not one of {', '.join(_CHIPS)}")
    if not isinstance(cores, numbers.Integral):
        raise TypeError(f"globvars.core_num must be an int, not {cores!r}")
    own, latest = _imported[language], list(_imported.values())[-1]
    device = own if device == latest else device
    count = _CORES[own] if cores == _CORES[latest] else int(cores)
    chip, usual = _CHIPS[device], _CORES[device]
    return f"--auto-sync easyasc --chip {chip}" + ("" if count == usual else f" --cores {count}")
