"""a5's formats of 8 and 4 bits, as tables of values. An array of one holds a code to each byte."""

import ml_dtypes
import numpy as np

FP8, FP4 = ("e4m3", "e5m2", "hif8"), ("e2m1", "e1m2")
# For each prefix of hif8, the widths of the exponent and the fraction.
HIF8_BANDS = {"11": (4, 1), "10": (3, 2), "01": (2, 3), "001": (1, 3), "0001": (0, 3)}


def hif8_value(code):
    sign, rest = (1, -1)[code >> 7], f"{code & 127:07b}"
    if code & 127 in (0, 0x6F):
        return {0: 0, 0x80: np.nan}.get(code, sign * np.inf)
    for prefix, (width, fraction_bits) in HIF8_BANDS.items():
        if rest.startswith(prefix):
            field, fraction = rest[len(prefix) : -fraction_bits], int(rest[-fraction_bits:], 2)
            exponent = (1, -1)[int(field[0])] * int("1" + field[1:], 2) if width else 0
            return sign * (1 + fraction / 2**fraction_bits) * 2.0**exponent
    return sign * 2.0 ** (int(rest, 2) - 23)


def library_values(kind, count=256):
    return np.arange(count, dtype=np.uint8).view(kind).astype(np.float32)


VALUES = {
    "e4m3": library_values(ml_dtypes.float8_e4m3fn),
    "e5m2": library_values(ml_dtypes.float8_e5m2),
    "hif8": np.array([hif8_value(code) for code in range(256)], np.float32),
    "e8m0": np.append(2.0 ** np.arange(-127, 128), np.nan).astype(np.float32),
    "e2m1": library_values(ml_dtypes.float4_e2m1fn, 16),
    "e1m2": np.outer([1.0, -1.0], np.arange(8) / 4).ravel().astype(np.float32),
}


def ladder(dtype):
    """The finite values from 0 up, and then the step that the format has no room for."""
    values = VALUES[dtype].astype(np.float64)
    steps = np.unique(abs(values[np.isfinite(values)]))
    return np.append(steps, 1.5 * 2**15 if dtype == "hif8" else 2 * steps[-1] - steps[-2])


def hybrid_rises(source, part):
    """The source's last bits are a threshold for the first bits of the part that is lost."""
    raw = source.view(f"u{source.itemsize}")
    if source.dtype == np.float16:
        return np.floor(part * 4) >= raw % 2 * 2 + 1
    return np.floor(part * 2**14) >= raw % 2**14


def narrow(source, dtype, mode="even", saturate=False):
    """The values that a cast gives, as floats."""
    x = source.astype(np.float64)
    if dtype == "e8m0":
        power = np.clip(np.frexp(x)[1] - 1, -127, 127)
        power = np.where(x == 0, -127, power)
        return np.where(np.isfinite(x), np.ldexp(1.0, power), np.nan).astype(np.float32)
    steps = ladder(dtype)
    below = np.minimum(np.searchsorted(steps, abs(x), "right") - 1, len(steps) - 2)
    part = (abs(x) - steps[below]) / (steps[below + 1] - steps[below])
    if mode == "hybrid":
        central = (abs(x) >= 2.0**-3) & (abs(x) < 2.0**4)
        up = np.where(central, part >= 0.5, hybrid_rises(source, part) & (abs(x) >= 2.0**-23))
    else:
        up = {
            "even": (part > 0.5) | (part == 0.5) & (below % 2 == 1),
            "away": part >= 0.5,
            "floor": (part > 0) & (x < 0),
            "ceil": (part > 0) & (x > 0),
            "trunc": False,
        }[mode]
    size = steps[below + (up | (part >= 1))]
    saturate = saturate or dtype in FP4
    beyond = steps[-2] if saturate else np.nan if dtype == "e4m3" else np.inf
    result = np.copysign(np.where(size == steps[-1], beyond, size), x)
    if dtype == "hif8":
        result += 0.0  # it has one zero
    return np.where(np.isnan(x), 0 if saturate else np.nan, result).astype(np.float32)


def encode(values, dtype):
    """The codes of values that the format holds. Any NaN gets the first code of one."""
    table = VALUES[dtype]
    same = values[..., None].view(np.uint32) == table.view(np.uint32)
    return np.argmax(same | np.isnan(values[..., None]) & np.isnan(table), -1).astype(np.uint8)


def sample_codes(rng, dtype, count, tame):
    """Bytes of any codes. Tame ones are finite, and scales stay near 1."""
    codes = np.arange(256, dtype=np.uint8)
    if tame and dtype not in FP4:
        codes = codes[120:135] if dtype == "e8m0" else codes[np.isfinite(VALUES[dtype])]
    return rng.choice(codes, count)
