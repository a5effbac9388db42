"""The reference for copies and the cube: where each element comes from, and where it goes."""

import numpy as np
from isa_codes import VALUES, encode, narrow
from isa_formats import STORAGE, TYPES, convert, extreme, fused, size
from isa_model import READ, Ref, cdiv, grid


def mover(f):
    """The pipe of a path."""
    if f.src.memory == "GM":
        return "MTE2"
    if f.src.memory == "L0C" or f.dst.memory == "FB":
        return "FIX"
    if f.src.memory.startswith("UB"):
        return "V" if f.dst.memory == "UB" else "MTE3"
    return "MTE3" if f.dst.memory == "GM" else "MTE1"


def in_sub_block(ref, sub_block):
    return ref._replace(memory="UB1") if sub_block else ref


def copy(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    r, i = grid(f.bursts, 32 * f.burst_blocks // e)
    values = core.read(f.src, 32 * r * (f.burst_blocks + f.src_gap_blocks) + i * e)
    dst = in_sub_block(f.dst, f.sub_block)
    core.write(dst, 32 * r * (f.burst_blocks + f.dst_gap_blocks) + i * e, values)


def set_pad(core, f):
    core.pad = convert(float(f.pad_value), f.dst.dtype)


def copy_compact(core, f):
    e = size(f.dst.dtype)
    r, i = grid(f.bursts, f.burst_bytes // e)
    gm, packed = r * (f.burst_bytes + f.gm_gap_bytes) + i * e, r * f.burst_bytes + i * e
    if f.dst.memory == "GM":
        core.write(f.dst, gm, core.read(f.src, packed))
        return
    core.write(f.dst, packed, core.read(f.src, gm))
    end = f.bursts * f.burst_bytes
    tail = np.arange(end, cdiv(end, 32) * 32, e)
    if f.pad or f.constant_pad:
        core.write(f.dst, tail, core.pad)
    else:
        core.undefine(f.dst, tail)


def copy_pad(core, f):
    core.pipe = mover(f)
    if f.pad:
        set_pad(core, f)
    if f.compact:
        copy_compact(core, f)
        return
    e = size(f.dst.dtype)
    padding = f.left_elements + f.right_elements
    ub_bytes = cdiv(padding * e + f.burst_bytes, 32) * 32
    r, i = grid(f.bursts, f.burst_bytes // e)
    gm = r * (f.burst_bytes + f.gm_gap_bytes) + i * e
    ub = r * (ub_bytes + 32 * f.ub_gap_blocks)
    if f.dst.memory == "GM":
        core.write(f.dst, gm, core.read(f.src, ub + i * e))
        return
    padding = padding or f.constant_pad or (f.pad and f.dst.memory == "L1")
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
    line, along = (j, i) if f.transpose else (i, j)
    src = (q * f.src_matrix_stride_elements + line * f.src_pitch_elements + along) * e
    dst = q * f.dst_matrix_stride_elements * e + j // c0 * f.dst_column_stride_blocks * 32
    dst = dst + i * (f.dst_row_stride_blocks or 1) * 32 + j % c0 * e
    core.write(f.dst, dst, np.zeros((), STORAGE[f.dst.dtype]))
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
    gap = 0 if core.a5 and f.src.memory == "L1" else f.dst_gap_fractals
    dst = r * (1 + gap) * 512 + i * 32 + j * e
    core.write(f.dst, dst, values.swapaxes(1, 2) if f.transpose else values)


def load2d_v2(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)

    def places(rows, cols, stride):
        i, j = grid(rows, cols)
        return j * e // 32 * stride * 512 + i * 32 + j * e % 32

    start = (f.start_col_block * abs(f.src_stride_fractals) + f.start_row_fractal) * 512
    shape = 16 * f.row_fractals, int(32 * f.col_blocks / e)
    values = core.read(f.src, start + places(*shape, f.src_stride_fractals))
    values = values.T if f.transpose else values
    core.write(f.dst, places(*values.shape, f.dst_stride_fractals), values)


def scales_of(ref):
    return Ref(f"{ref.memory}_MX", "e8m0", ref.offset // 16)


def load_scales(core, f):
    core.pipe = mover(f)
    x, y, i = grid(f.row_fractals, f.k_blocks, 32)
    src = ((f.start_row_fractal + x) * f.src_stride_blocks + f.start_k_block + y) * 32 + i
    core.write(scales_of(f.dst), (x * f.dst_stride_blocks + y) * 32 + i, core.read(f.src, src))


def load_transposed(core, f):
    core.pipe = mover(f)
    e = size(f.dst.dtype)
    side, pieces = (32 if e == 1 else 16), (1 if e == 2 else 2)
    r, i, j = grid(f.repeats, side, side)
    piece = i // 16 + j * e // 32  # stacked by rows, or side by side
    within = i % 16 * 32 + j * e % 32
    first = (f.start + r * f.src_stride) * (1 if f.in_fractals else pieces)
    src = (first + piece * (1 + f.src_piece_gap_fractals)) * 512 + within
    dst = (r * (1 + f.dst_gap_fractals) + piece * (1 + f.piece_gap_fractals)) * 512 + within
    core.write(f.dst, dst, core.read(f.src, src).swapaxes(1, 2))


def load_bias(core, f):
    core.pipe = mover(f)
    e = size(f.src.dtype)
    unit = 32 if core.a5 else 64
    count = f.burst_units * unit // e
    r, i = grid(f.bursts, count)
    values = core.read(f.src, r * (count * e + f.src_gap_blocks * 32) + i * e)
    dst = r * (count * 4 + f.dst_gap_units * unit) + i * 4
    core.write(f.dst, dst, values.astype(TYPES[f.dst.dtype]), computed=e == 2)


def load_quant(core, f):
    core.pipe = mover(f)
    unit = 64 if core.a5 else 128
    r, i = grid(f.bursts, f.burst_units * unit // 8)
    values = core.read(f.src, r * (f.burst_units * unit + f.src_gap_blocks * 32) + i * 8)
    core.write(f.dst, r * (f.burst_units + f.dst_gap_units) * unit + i * 8, values)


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
    i, j = grid(f.rows, int(cdiv(f.cols * e, 32) * 32 / e))
    values = core.read(f.src, nz(i, j, f.tile_rows or f.rows, e))[:, : f.cols]
    values = values.T if f.transpose else values
    rows, depth = values.shape
    k1 = cdiv(depth * e, 32)
    i, k = grid(cdiv(rows, 16) * 16, int(k1 * 32 / e))
    dst = zz(i, k, k1, e) if f.dst.memory == "L0A" and not core.a5 else nz(i, k, rows, e)
    core.write(f.dst, dst[:rows, :depth], values)
    core.undefine(f.dst, dst[(i >= rows) | (k >= depth)])


def product(a, b, start):
    """Floats are summed in the order of k, with one rounding a step. Integers saturate."""
    if a.dtype == np.int8:
        return convert(start + a.astype(np.int64) @ b.astype(np.int64), "int32")
    for k in range(len(b)):
        start = fused(a[:, k, None], b[k], start)
    return start


def to_hf32(values, fraction_bits, ties_to_even):
    x = values.astype(np.float64)
    unit = np.maximum(np.frexp(x)[1] - 1, -126) - fraction_bits
    units = np.ldexp(x, -unit)
    whole = np.rint(units) if ties_to_even else np.copysign(np.ceil(abs(units) - 0.5), units)
    return np.ldexp(whole, unit).astype(np.float32)


def factor(core, f, ref, rows, plain):
    """An operand as rows by k. The cube takes whole fractals."""
    e = size(ref.dtype)
    c0 = int(32 / e)
    i, k = grid(1, f.k) if plain else grid(cdiv(rows, 16) * 16, cdiv(f.k, c0) * c0)
    if plain:
        places = i + k * e
    elif ref.memory == "L0A" and not core.a5:
        places = zz(i, k, 2 * cdiv(f.k, 16) if f.k_align else cdiv(f.k, c0), e)
    else:
        places = nz(i, k, rows, e)
    values = core.read(ref, places)
    if ref.dtype in VALUES:
        values = VALUES[ref.dtype][values]
    if f.mx:
        group = k // 32
        places = i + group if plain else (i // 16 * (f.k // 64) + group // 2) * 32 + i % 16 * 2
        scales = core.read(scales_of(ref), places if plain else places + group % 2)
        values = values * VALUES["e8m0"][scales]
    if f.hf32:
        values = to_hf32(values, 10 if core.a5 else 11, f.hf32 == 1)
    return values[:rows, : f.k]


def mmad(core, f):
    core.pipe = "M"
    rows, cols = cdiv(f.m, 16) * 16, cdiv(f.n, 16) * 16
    a = factor(core, f, f.a, f.m, f.m == 1 and not f.disable_gemv)
    b = factor(core, f, f.b, f.n, False).T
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


def quantise(core, f, values):
    """Columns run along the last axis."""
    words = np.uint64(f.quant_word)
    if f.quant_words:
        words = core.read(f.quant_words, np.arange(f.n) * 8)

    def field(first, count):
        return (words >> np.uint64(first) & np.uint64(2**count - 1)).astype(np.int64)

    if values.dtype == np.int32 and not core.a5:
        shifted = np.clip(values.astype(np.int64) >> field(32, 4) + 1, -32768, 32767)
        values = np.where(field(36, 1), shifted, values)
    values = values.astype(np.float32)
    scale = np.asarray(field(13, 19) << 13).astype(np.uint32).view(np.float32)
    scaled = values * np.where((values < 0) & bool(f.relu), np.float32(0), scale)
    if f.dst.dtype in ("int8", "uint8"):
        total = np.clip(convert(scaled, "int16"), -256, 255) + field(37, 8) - 256 * field(45, 1)
        lowest = -128 * field(46, 1)
        return np.clip(total, lowest, lowest + 255).astype(f.dst.dtype)
    if f.dst.dtype not in VALUES:
        return convert(scaled, f.dst.dtype)
    mode = "even" if f.dst.dtype == "e4m3" else ("away", "hybrid")[f.quant - 1]
    return encode(narrow(scaled, f.dst.dtype, mode), f.dst.dtype)


def result_places(f, matrices, m, n):
    d = size(f.dst.dtype)
    q, i, j = grid(matrices, m, n)
    if not f.nz:
        line, along = (j, i) if f.transpose else (i, j)
        return (q * f.dst_matrix_stride_elements + line * f.dst_stride + along) * d
    w = 8 if f.channel_split else 32 if d == 1 else 16
    return j // w * f.dst_stride * 32 + (i * np.minimum(w, n - j // w * w) + j % w) * d


def fixpipe(core, f):
    core.pipe = mover(f)
    q, i, j = grid(f.matrices or 1, f.m, f.n)
    row = q * f.src_matrix_stride_rows + i * (f.src_row_stride or 1)
    values = core.read(f.src, (j // 16 * f.src_stride_rows + row) * 64 + j % 16 * 4)
    casts = f.dst.dtype != f.src.dtype
    if f.quant:
        values = quantise(core, f, values)
    else:
        values = extreme(values, np.zeros_like(values), True) if f.relu else values
        values = convert(values, f.dst.dtype) if casts else values
    parts = enumerate(np.split(values, 2, f.split)) if f.split else [(f.sub_block, values)]
    for sub_block, part in parts:
        dst = in_sub_block(f.dst, sub_block)
        core.write(dst, result_places(f, *part.shape), part, casts or f.relu or f.quant)


def set_atomic(core, f):
    core.atomic = f.mode
