"""The device, as easyasc keeps it. Importing a device module sets it, and each launch reads it."""

from . import _engine

device_type: str = "b3"
core_num: int = _engine.chip_cores("a2")
