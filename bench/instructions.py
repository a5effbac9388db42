"""The instructions, their fields and their enums, read from the public headers; and a way to issue
one through calls.c."""

import ctypes
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parent.parent / "include" / "cubevec"
SOURCE = re.sub(
    r"/\*.*?\*/|\\\n",
    " ",
    (INCLUDE / "cubevec.h").read_text() + (INCLUDE / "instructions.h").read_text(),
    flags=re.DOTALL,
)
ALL_LANES = 2**128 - 1


def listed(macro: str) -> list[list[str]]:
    """The arguments of each X(...) of a list."""
    body = re.findall(rf"#define {macro}\(X\)(.*)", SOURCE)[0]
    return [row.replace('"', "").split(", ") for row in re.findall(r"X\((.*?)\)", body)]


def members(enum: str) -> list[str]:
    """Without their prefix, in lower case and in the order of their values."""
    body = re.findall(rf"typedef enum cv_{enum} {{(.*?)}}", SOURCE, re.DOTALL)[0]
    names = [name.lower() for name in re.findall(r"CV_(\w+)", body)]
    return [re.sub(rf"^{enum.split('_')[0]}_", "", name) for name in names]


FAMILIES = [name for _, name in listed("CV_INSTRUCTIONS_")]
BITS = {name: int(bits) for _, name, bits in listed("CV_DTYPES_")}
VECTOR_OPS = {name: (int(sources), scalar) for _, name, sources, scalar in listed("CV_VECTOR_OPS_")}


def structure(**kinds: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(kinds.items())})


INT = ctypes.c_int64
C_TYPES = {
    "bool": ctypes.c_bool,
    "int64_t": INT,
    "double": ctypes.c_double,
    "cv_ref": INT * 6,
    "cv_extent": structure(n=INT, counted=ctypes.c_bool),
}
COperand = structure(
    field_offset=INT,
    dtype=INT,
    data=ctypes.c_char_p,
    blocks=INT,
    block_stride=INT,
    repeat_stride=INT,
)
CCall = structure(
    opcode=INT,
    fields=ctypes.c_void_p,
    fields_bytes=INT,
    mask=ctypes.c_uint64 * 2,
    calls=INT,
    operand_count=INT,
    operands=COperand * 6,
    seconds=ctypes.c_double,
    code=ctypes.c_char * 32,
    message=ctypes.c_char * 256,
)


@cache
def field_types(family: str) -> dict[str, str]:
    """The name of each field's C type."""
    body = re.findall(rf"typedef struct cv_{family}_fields {{(.*?)}}", SOURCE, re.DOTALL)[0]
    return {
        name.strip(" *"): "pointer" if "*" in name else kind
        for kind, names in re.findall(r"(?:const )?(\w+)\s+([^;]+);", body)
        for name in names.split(",")
    }


@cache
def choices(kind: str) -> list[str]:
    return list(VECTOR_OPS) if kind == "cv_vector_op" else members(kind.removeprefix("cv_"))


@cache
def fields_struct(family: str) -> Any:
    kinds = C_TYPES | {"pointer": ctypes.c_void_p}
    return structure(
        **{name: kinds.get(kind, ctypes.c_int) for name, kind in field_types(family).items()}
    )


@dataclass(frozen=True)
class Operand:
    dtype: str
    elements: int
    data: str = "values"  # how vector_calls.py fills it
    strides: tuple[int, int] = (0, 0)

    @property
    def blocks(self) -> int:
        return -(-self.elements * BITS[self.dtype] // 256)


@dataclass
class Instruction:
    """A field's value is an Operand, a number, an extent as a pair, or the name of a choice."""

    family: str
    fields: dict[str, Any]
    mask: int = ALL_LANES
    operands: dict[str, Operand] = field(init=False)

    def __post_init__(self) -> None:
        self.operands = {k: v for k, v in self.fields.items() if isinstance(v, Operand)}


class FindingError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


def issue(
    library: ctypes.CDLL, chip: str, instruction: Instruction, data: dict[str, bytes], calls: int
) -> float:
    """Seconds for so many calls in one launch. An operand that has no data gets zeros."""
    struct, kinds = fields_struct(instruction.family), field_types(instruction.family)
    fields = struct(
        **{
            name: choices(kinds[name]).index(value) if isinstance(value, str) else value
            for name, value in instruction.fields.items()
            if name not in instruction.operands
        }
    )
    call = CCall(
        opcode=FAMILIES.index(instruction.family),
        fields=ctypes.addressof(fields),
        fields_bytes=ctypes.sizeof(fields),
        mask=divmod(instruction.mask, 2**64)[::-1],
        calls=calls,
        operand_count=len(instruction.operands),
    )
    for index, (name, operand) in enumerate(instruction.operands.items()):
        call.operands[index] = COperand(
            getattr(struct, name).offset,
            1 + list(BITS).index(operand.dtype),
            data.get(name, b"").ljust(32 * operand.blocks, b"\0"),
            operand.blocks,
            *operand.strides,
        )
    library.bench_call.restype = ctypes.c_bool
    if not library.bench_call(chip.encode(), ctypes.byref(call)):
        raise FindingError(call.code.decode(), call.message.decode())
    return float(call.seconds)
