"""The language's named constants. The engine knows each by its value."""

import builtins
from enum import Enum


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
        for size, ending in ((2, "half"), (2, "16"), (4, "float"), (4, "32"), (8, "64")):
            if self.value.endswith(ending):
                return size
        return 1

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
