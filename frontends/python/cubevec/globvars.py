"""The device, as easyasc keeps it. Importing a device module sets it, and each launch reads it."""

device_type: str = "b3"
core_num: int = 20
