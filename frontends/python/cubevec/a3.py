"""`from cubevec.a3 import *` gives the easyasc language, and makes a3 the device."""

from . import globvars as _globvars
from ._language import *  # noqa: F403

_globvars.device_type, _globvars.core_num = "a3", 20
