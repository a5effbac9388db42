"""The reference for copies and the cube: where each element comes from, and where it goes."""

import numpy as np
from isa_formats import TYPES, convert, extreme, fused, size
from isa_model import READ, cdiv, grid


def mover(f):
    """The pipe of a path."""
    if f.src.memory == "GM":
        return "MTE2"
    if f.src.memory == "L0C":
        return "FIX"
    return {"GM": "MTE3", "UB": "V"}.get(f.dst.memory, "MTE1")


def copy(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    r, i = grid(f.bursts, 32 * f.burst_blocks // e)
    values = core.read(f.src, 32 * r * (f.burst_blocks + f.src_gap_blocks) + i * e)
    core.write(f.dst, 32 * r * (f.burst_blocks + f.dst_gap_blocks) + i * e, values)


def copy_pad(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    padding = f.left_elements + f.right_elements
    ub_bytes = cdiv(padding * e + f.burst_bytes, 32) * 32
    r, i = grid(f.bursts, f.burst_bytes // e)
    gm = r * (f.burst_bytes + f.gm_gap_bytes) + i * e
    ub = r * (ub_bytes + 32 * f.ub_gap_blocks)
    if f.dst.memory == "GM":
        core.write(f.dst, gm, core.read(f.src, ub + i * e))
        return
    if f.pad:
        core.pad = convert(float(f.pad_value), f.dst.dtype)
    values = core.read(f.src, gm)
    whole_blocks = ub + np.arange(0, ub_bytes, e)
    if padding and core.pad is None:
        core.undefine(f.dst, ub + np.arange(0, f.left_elements * e, e))
        core.undefine(f.dst, ub + np.arange(f.left_elements * e + f.burst_bytes, ub_bytes, e))
    else:
        core.write(f.dst, whole_blocks, core.pad if padding else values[:, :1])
    core.write(f.dst, ub + (f.left_elements + i) * e, values)


def nd2nz(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    c0 = 32 // e
    q, i, j = grid(f.matrices or 1, f.rows, cdiv(f.cols, c0) * c0)
    src = (q * f.src_matrix_stride_elements + i * f.src_pitch_elements + j) * e
    dst = q * f.dst_matrix_stride_elements * e + j // c0 * f.dst_column_stride_blocks * 32
    dst = dst + i * (f.dst_row_stride_blocks or 1) * 32 + j % c0 * e
    core.write(f.dst, dst, np.zeros((), TYPES[f.dst.dtype]))
    core.write(f.dst, dst[..., : f.cols], core.read(f.src, src[..., : f.cols]))


def fill(core, f):
    core.pipe, unit = ("MTE2", 32) if f.dst.memory == "L1" else ("MTE1", 512)
    e = size(f.dst.dtype)
    r, i = grid(f.repeats, f.units * unit // e)
    core.write(f.dst, r * (f.units + f.gap_units) * unit + i * e, convert(f.value, f.dst.dtype))


def load2d(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    r, i, j = grid(f.repeats, 16, 32 // e)
    values = core.read(f.src, (f.start_fractal + r * f.src_stride_fractals) * 512 + i * 32 + j * e)
    dst = r * (1 + f.dst_gap_fractals) * 512 + i * 32 + j * e
    core.write(f.dst, dst, values.swapaxes(1, 2) if f.transpose else values)


def load_transposed(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    side, pieces = (32 if e == 1 else 16), (1 if e == 2 else 2)
    r, i, j = grid(f.repeats, side, side)
    piece = i // 16 + j * e // 32  # stacked by rows, or side by side
    within = i % 16 * 32 + j * e % 32
    src = ((f.start_square + r * f.src_stride_squares) * pieces + piece) * 512 + within
    dst = (r * (1 + f.dst_gap_fractals) + piece * (1 + f.piece_gap_fractals)) * 512 + within
    core.write(f.dst, dst, core.read(f.src, src).swapaxes(1, 2))


def load_bias(core, f):
    core.pipe = mover(f)
    e = size(f.src.dtype)
    count = f.burst_units * 64 // e
    r, i = grid(f.bursts, count)
    values = core.read(f.src, r * (count * e + f.src_gap_blocks * 32) + i * e)
    dst = r * (count * 4 + f.dst_gap_units * 64) + i * 4
    core.write(f.dst, dst, values.astype(TYPES[f.dst.dtype]), computed=e == 2)


def nz(i, k, rows, e):
    """ZN is this layout of the transpose."""
    return k * e // 32 * cdiv(rows, 16) * 512 + i * 32 + k * e % 32


def zz(i, k, k1, e):
    return (i // 16 * k1 + k * e // 32) * 512 + i % 16 * 32 + k * e % 32


def l0c(i, j, rows):
    return j // 16 * cdiv(rows, 16) * 1024 + i * 64 + j % 16 * 4


def l1_to_l0(core, f):
    core.pipe = "MTE1"
    e = size(f.dst.dtype)
    i, j = grid(f.rows, cdiv(f.cols * e, 32) * 32 // e)
    values = core.read(f.src, nz(i, j, f.tile_rows or f.rows, e))[:, : f.cols]
    values = values.T if f.transpose else values
    rows, depth = values.shape
    k1 = cdiv(depth * e, 32)
    i, k = grid(cdiv(rows, 16) * 16, k1 * 32 // e)
    dst = zz(i, k, k1, e) if f.dst.memory == "L0A" else nz(i, k, rows, e)
    core.write(f.dst, dst[:rows, :depth], values)
    core.undefine(f.dst, dst[(i >= rows) | (k >= depth)])


def product(a, b, start):
    """Floats are summed in the order of k, with one rounding a step. Integers saturate."""
    if a.dtype == np.int8:
        return convert(start + a.astype(np.int64) @ b.astype(np.int64), "int32")
    for k in range(len(b)):
        start = fused(a[:, k, None], b[k], start)
    return start


def mmad(core, f):
    core.pipe = "M"
    e = size(f.a.dtype)
    c0 = 32 // e
    k1 = 2 * cdiv(f.k, 16) if f.k_align else cdiv(f.k, c0)
    # The cube takes and gives whole fractals.
    rows, cols, depth = cdiv(f.m, 16) * 16, cdiv(f.n, 16) * 16, cdiv(f.k, c0) * c0
    if f.m == 1:
        a = core.read(f.a, np.arange(f.k)[None] * e)
    else:
        a = core.read(f.a, zz(*grid(rows, depth), k1, e))[: f.m, : f.k]
    b = core.read(f.b, nz(*grid(cols, depth), f.n, e)).T[: f.k, : f.n]
    tiles = l0c(*grid(rows, cols), f.m)
    start = np.zeros((), TYPES[f.dst.dtype])
    if f.accumulate:
        core.touch(f.dst, tiles, READ)
        start = core.read(f.dst, tiles[: f.m, : f.n])
    elif f.bias:
        start = core.read(f.bias, np.arange(f.n) * 4)
    core.undefine(f.dst, tiles[f.m :])
    core.undefine(f.dst, tiles[:, f.n :])
    core.write(f.dst, tiles[: f.m, : f.n], product(a, b, start), computed=True)


def fixpipe(core, f):
    core.pipe = mover(f)
    d, w = size(f.dst.dtype), 8 if f.channel_split else 16
    q, i, j = grid(f.matrices or 1, f.m, f.n)
    src = q * f.src_matrix_stride_kib * 1024 + (j // 16 * f.src_stride_rows + i) * 64 + j % 16 * 4
    values = core.read(f.src, src)
    if f.relu:
        values = extreme(values, np.zeros_like(values), True)
    casts = f.dst.dtype != f.src.dtype
    if f.nz:
        dst = j // w * f.dst_stride * 32 + (i * w + j % w) * d
    else:
        dst = (q * f.dst_matrix_stride_elements + i * f.dst_stride + j) * d
    core.write(f.dst, dst, convert(values, f.dst.dtype) if casts else values, casts or f.relu)


def set_atomic(core, f):
    core.atomic = f.mode
