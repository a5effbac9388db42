"""FRECPE and FRSQRTE in the integer arithmetic by which Arm's architecture defines them."""

import numpy as np


def _reciprocal_entry(a):
    """`a` counts 512ths, from 256 to 511. The entry counts 256ths."""
    return (2**19 // (2 * a + 1) + 1) // 2


def _rsqrt_entry(a):
    """`a` counts 512ths, from 128 to 511."""
    a = 2 * a + 1 if a < 256 else 2 * (a | 1)
    b = 512
    while a * (b + 1) ** 2 < 2**28:
        b += 1
    return (b + 1) // 2


RECIPROCALS = np.array([_reciprocal_entry(a) for a in range(256, 512)]) / 256
RSQRTS = np.array([_rsqrt_entry(a) for a in range(128, 512)]) / 256


def reciprocal_estimate(x):
    """As doubles, which the caller rounds to its type."""
    x = np.asarray(x, np.float64)
    in_table = np.isfinite(x) & (x != 0)
    fraction, exponent = np.frexp(np.where(in_table, abs(x), 1))
    estimate = np.ldexp(RECIPROCALS[(fraction * 512).astype(int) - 256], -exponent)
    with np.errstate(all="ignore"):
        return np.where(in_table, np.copysign(estimate, x), 1 / x)


def rsqrt_estimate(x):
    x = np.asarray(x, np.float64)
    in_table = np.isfinite(x) & (x > 0)
    fraction, exponent = np.frexp(np.where(in_table, x, 1))
    odd = exponent & 1
    index = (np.ldexp(fraction, -odd) * 512).astype(int) - 128
    with np.errstate(all="ignore"):
        return np.where(in_table, np.ldexp(RSQRTS[index], -(exponent + odd) // 2), 1 / np.sqrt(x))
