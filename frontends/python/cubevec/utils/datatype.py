"""The class behind `DT`."""

from .._constants import Datatype

__all__ = ["Datatype"]
