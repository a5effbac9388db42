"""The reference's core: memories that note each byte touched, and the mode registers."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from isa_codes import FP4, VALUES
from isa_formats import NIBBLES, REALS, STORAGE, TYPES, bits, convert, extreme, size

READ, WRITE = range(2)  # the atomic modes follow
ALL_LANES = 2**128 - 1


class Ref(NamedTuple):
    memory: str
    dtype: str
    offset: int = 0
    strides: tuple = ()  # block and repeat

    def __str__(self):
        return ":".join(map(str, (self.memory, self.dtype, self.offset, *self.strides)))

    def viewed(self, dtype):
        return self._replace(dtype=dtype)


class Step(dict):
    """A line of a program. A field that is left out is 0, as in C."""

    def __init__(self, name, **fields):
        super().__init__({key: value for key, value in fields.items() if value is not None})
        self.name = name

    def __getattr__(self, field):
        if field.startswith("_"):
            raise AttributeError(field)
        return self.get(field, 0)

    def __repr__(self):
        fields = (f"{key}={int(x) if isinstance(x, bool) else x}" for key, x in self.items())
        return " ".join((self.name, *fields))


def grid(*counts):
    """Index arrays that broadcast against each other."""
    return np.ix_(*map(np.arange, counts))


def cdiv(a, b):
    return -(-a // b)


def element_bytes(ref, offsets):
    starts = ref.offset + (np.asarray(offsets) // 1).astype(np.int64)
    return starts[..., None] + np.arange(max(1, size(ref.dtype)))


class Model:
    """Offsets are arrays of byte counts from the operand. A nibble may lie at half a byte."""

    def __init__(self, images, chip):
        self.a5 = chip == "a5"
        self.images = {memory: image.copy() for memory, image in images.items()}
        self.touched = defaultdict(list)  # by step, pipe, memory and kind
        self.loose = []
        self.step, self.pipe = 0, None
        self.mask, self.count, self.atomic, self.pad = ALL_LANES, None, 0, None

    def touch(self, ref, offsets, kind):
        at = element_bytes(ref, offsets)
        if at.size:
            self.touched[self.step, self.pipe, ref.memory, kind].append(at.ravel())
        return at

    def read(self, ref, offsets):
        raw = self.images[ref.memory][self.touch(ref, offsets, READ)]
        if ref.dtype == "int4":
            return np.where(offsets % 1, raw[..., 0], raw[..., 0] << 4).view(np.int8) >> 4
        if ref.dtype in FP4:
            return np.where(offsets % 1, raw[..., 0] >> 4, raw[..., 0] & 15)
        return np.ascontiguousarray(raw).view(STORAGE[ref.dtype])[..., 0]

    def write(self, ref, offsets, values, computed=False, ulps=0):
        """The payload of a computed NaN is unspecified."""
        atomic = self.atomic if ref.memory == "GM" and self.pipe != "S" else 0
        at = self.touch(ref, offsets, WRITE + atomic)
        image = self.images[ref.memory]
        if ref.dtype in NIBBLES:
            for shift in (0, 4):
                chosen = offsets % 1 * 8 == shift
                where, nibbles = at[..., 0][chosen], values[chosen].view(np.uint8) & 15
                image[where] = image[where] & 0xF0 >> shift | nibbles << shift
            return
        values = np.broadcast_to(values, at.shape[:-1])
        assert values.dtype == STORAGE[ref.dtype]
        if atomic:
            values = combine(
                np.ascontiguousarray(image[at]).view(values.dtype)[..., 0],
                values,
                ref.dtype,
                atomic,
            )
        image[at] = np.ascontiguousarray(values[..., None]).view(np.uint8)
        if (computed or atomic) and ref.dtype in (*REALS, *VALUES):
            self.loose.append((ref, at, ulps))

    def undefine(self, ref, offsets):
        self.loose.append((ref, self.touch(ref, offsets, WRITE), None))

    def accept(self, actual):
        """Takes over those of the engine's values that the hardware's rules allow as well."""
        for ref, at, ulps in self.loose:
            at = at.reshape(-1, at.shape[-1])
            image, other = self.images[ref.memory], actual[ref.memory]
            if ulps is not None and ref.dtype in VALUES:
                a, b = (VALUES[ref.dtype][x[at[:, 0]]] for x in (image, other))
                at = at[np.isnan(a) & np.isnan(b)]
            elif ulps is not None:
                a, b = (x[at].view(TYPES[ref.dtype])[:, 0] for x in (image, other))
                near = abs(bits(a).astype(np.int64) - bits(b)) <= ulps
                at = at[np.where(np.isnan(a), np.isnan(b), near & np.isfinite(a) & np.isfinite(b))]
            image[at] = other[at]


def combine(old, new, dtype, mode):
    if dtype not in REALS:
        return (np.add, np.maximum, np.minimum)[mode - 1](old, new)
    old, new = old.astype(np.float64), new.astype(np.float64)
    return convert(old + new if mode == 1 else extreme(old, new, mode == 2), dtype)
