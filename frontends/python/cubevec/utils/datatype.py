"""The class behind `DT`."""

from ..easyasc._constants import Datatype

__all__ = ["Datatype"]
