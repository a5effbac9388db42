"""`from cubevec.a5 import *` gives the easyasc language, and makes a5 the device."""

from .easyasc._devices import choose as _choose
from .easyasc._language_a5 import *  # noqa: F403

_choose("a5", "950")
