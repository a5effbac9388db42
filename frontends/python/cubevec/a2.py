"""`from cubevec.a2 import *` gives the easyasc language, and makes a2 the device."""

from .easyasc._devices import choose as _choose
from .easyasc._language_a2 import *  # noqa: F403

_choose("a2", "b3")
