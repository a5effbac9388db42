"""A call with the inputs and results that the vendor's manual prints for it."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import ml_dtypes
import numpy as np
from vector_program import TENSOR_BYTES, TYPES, four_types, run_cases, source

DATA = Path(__file__).parent / "manual"
ANY = "."


@dataclass
class Row:
    """`code` sees tensors d, a, b and c. They start with the values `given`, and then zeros."""

    types: str
    code: str
    wanted: list  # the start of d
    given: dict
    chips: tuple = ("a2", "a5")
    ulps: int = 0  # beyond the printed digits, where the manual promises no bits

    def tensors(self):
        made = []
        for name, type_name in zip("dabc", four_types(self.types), strict=True):
            tensor = np.zeros(TENSOR_BYTES, np.uint8).view(TYPES[type_name])
            values = [value_of(word, tensor.dtype) for word in words(self.given.get(name, ""))]
            tensor[: len(values)] = values
            made.append(tensor)
        return made


def words(values):
    return values.split() if isinstance(values, str) else list(values)


def value_of(word, dtype):
    is_whole = np.issubdtype(dtype, np.integer)
    if word in ("MIN", "MAX"):
        word = getattr((np.iinfo if is_whole else ml_dtypes.finfo)(dtype), word.lower())
    return dtype.type(int(word) if is_whole else float(word))


def agrees(got, word, ulps):
    """Exactly, with the sign of a zero; or with a `~`, to the digits that are printed."""
    if isinstance(word, str) and word.endswith("~"):
        printed = Decimal(word[:-1])
        room = 10.0 ** printed.as_tuple().exponent / 2 + ulps * abs(float(np.spacing(got)))
        return abs(float(got) - float(printed)) <= room
    wanted = value_of(word, got.dtype)
    return np.isnan(got) if np.isnan(wanted) else got.tobytes() == wanted.tobytes()


def check(ascendc, rows, chip):
    rows = [row for row in rows if chip in row.chips]
    program = ascendc.build(source(rows), chip=chip, flags=["--cce-auto-sync=off"])
    inputs = [row.tensors() for row in rows]
    wrong = []
    for row, tensors, image in zip(rows, inputs, run_cases(program, inputs), strict=True):
        results = image[0].view(tensors[0].dtype)
        assert 0 < len(words(row.wanted)) <= len(results)
        wrong += [
            f"{row.types}: {row.code} d[{i}] is {results[i]}, not {word}; "
            f"a is {tensors[1][i % len(tensors[1])]} and b {tensors[2][i % len(tensors[2])]}"
            for i, word in enumerate(words(row.wanted))
            if word != ANY and not agrees(results[i], word, row.ulps)
        ][:4]
    assert not wrong, "\n".join(wrong)
