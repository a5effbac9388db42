"""`from cubevec.a5pr import *` gives the easyasc language, and makes a5pr the device."""

from .easyasc._devices import choose as _choose
from .easyasc._language_a5 import *  # noqa: F403

_choose("a5", "950pr")
