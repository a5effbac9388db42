"""The language's named constants. The engine knows each by its value."""

import builtins
from enum import Enum

from .._engine import TYPE_BITS


class Constant(Enum):
    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Datatype(Constant):
    half = "half"
    bfloat16 = "bf16"
    float = "float"
    int8 = "int8"
    uint8 = "uint8"
    int16 = "int16"
    uint16 = "uint16"
    int = "int32"
    uint32 = "uint32"
    int64 = "int64"
    uint64 = "uint64"
    int4 = "int4"
    e4m3 = "e4m3"
    e5m2 = "e5m2"
    hif8 = "hif8"

    @property
    def size(self) -> builtins.int:
        """The bytes of one element."""
        return max(TYPE_BITS[self.value] // 8, 1)

    @property
    def C0(self) -> builtins.int:
        """The elements of one 32-byte block."""
        return 32 // self.size


DT = Datatype


class Position(Constant):
    L1 = "L1"
    L0A = "L0A"
    L0B = "L0B"
    L0C = "L0C"
    UB = "UB"
    BT = "BT"


class Pipe(Constant):
    S = "S"
    V = "V"
    M = "M"
    MTE1 = "MTE1"
    MTE2 = "MTE2"
    MTE3 = "MTE3"
    FIX = "FIX"
    ALL = "ALL"


class Layout(Constant):
    DEFAULT = "DEFAULT"
    NZ = "NZ"
    ND = "ND"


class RoundMode(Constant):
    NONE = "NONE"
    TO_EVEN = "TO_EVEN"
    AWAY_FROM_ZERO = "AWAY_FROM_ZERO"
    FLOOR = "FLOOR"
    CEIL = "CEIL"
    TRUNC = "TRUNC"


class CompareMode(Constant):
    LT = "LT"
    LE = "LE"
    GT = "GT"
    GE = "GE"
    EQ = "EQ"
    NE = "NE"


class SelectMode(Constant):
    TENSOR_TENSOR = "TENSOR_TENSOR"
    TENSOR_SCALAR = "TENSOR_SCALAR"


class DualMode(Constant):
    SINGLE = 0
    SPLITM = 1
    SPLITN = 2


class MaskType(Constant):
    ALL = "ALL"
    NONE = "NONE"
    LOWEST1 = "LOWEST1"
    LOWEST2 = "LOWEST2"
    LOWEST3 = "LOWEST3"
    LOWEST4 = "LOWEST4"
    LOWEST8 = "LOWEST8"
    LOWEST16 = "LOWEST16"
    LOWEST32 = "LOWEST32"
    LOWEST64 = "LOWEST64"
    LOWEST128 = "LOWEST128"
    LOWHALF = "LOWHALF"
    LOWQUAT = "LOWQUAT"
    MULTI3 = "MULTI3"
    MULTI4 = "MULTI4"


class RegLayout(Constant):
    ZERO = "ZERO"
    ONE = "ONE"
    TWO = "TWO"
    THREE = "THREE"


class LoadDist(Constant):
    NORMAL = "NORMAL"
    SINGLE_VALUE = "SINGLE_VALUE"
    BRCB = "BRCB"
    UNPACK = "UNPACK"
    UNPACK4 = "UNPACK4"
    UPSAMPLE = "UPSAMPLE"
    DOWNSAMPLE = "DOWNSAMPLE"


class StoreDist(Constant):
    NORMAL = "NORMAL"
    SINGLE_VALUE = "SINGLE_VALUE"
    DOWNSAMPLE = "DOWNSAMPLE"
    PACK4 = "PACK4"


class VfPipe(Constant):
    LOAD = "LOAD"
    STORE = "STORE"
    ALL = "ALL"
