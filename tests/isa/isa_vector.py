"""The reference for the vector and scalar units. Repeats run one after another."""

import operator

import numpy as np
from estimates import reciprocal_estimate, rsqrt_estimate
from isa_codes import VALUES, encode, narrow
from isa_formats import MODES, REALS, TYPES, bits, convert, extreme, size, whole
from isa_model import ALL_LANES, cdiv

# fmt: off
OPS = (
    "add", "sub", "mul", "div", "max", "min", "and", "or", "add_relu", "sub_relu", "mul_add_dst",
    "mul_dst_add", "leaky_relu", "shift_left", "shift_right", "exp", "ln", "sqrt", "rsqrt",
    "reciprocal", "abs", "relu", "not", "move",
)
# fmt: on
SUM, MAX, MIN = range(3)
PER_REPEAT, PER_BLOCK, PER_PAIR = range(3)
VALUE_ONLY, VALUE_INDEX, INDEX_VALUE, INDEX_ONLY = range(4)
RELATIONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)


def set_mask(core, f):
    core.mask, core.count = f.high << 64 | f.low, None


def set_mask_count(core, f):
    core.count = f.elements


def lanes_of(*refs):
    return int(256 / max(size(ref.dtype) for ref in refs))


def sweep(core, f, lanes):
    """Each repeat with its enabled lanes."""
    core.pipe = "V"
    count = f.extent if f.counted else core.count
    if f.counted:
        core.mask, core.count = ALL_LANES, None
    if count is not None:
        return [(r, np.arange(min(lanes, count - r * lanes))) for r in range(cdiv(count, lanes))]
    enabled = np.array([lane for lane in range(lanes) if core.mask >> lane & 1])
    return [(r, enabled) for r in range(f.extent) if enabled.size]


def place(ref, r, lane, lanes):
    e = size(ref.dtype)
    block_stride, repeat_stride = ref.strides or (1, lanes * e // 32)
    return 32 * (r * repeat_stride + lane * e // 32 * block_stride) + lane * e % 32


def source(core, f, ref, dtype, *where):
    return core.read(ref, place(ref, *where)) if ref else convert(float(f.scalar), dtype)


def relu(x):
    return extreme(x, np.zeros_like(x), True)


def lanewise(op, a, b, d, dtype):
    """Reals come as doubles, where one operation is as good as exact. Integers wrap."""
    top = 0 if dtype in REALS else np.iinfo(TYPES[dtype]).max

    def rounded(x):
        return convert(x, dtype).astype(np.float64) if dtype in REALS else x.astype(TYPES[dtype])

    return {
        "add": lambda: a + b,
        "sub": lambda: a - b,
        "mul": lambda: a * b,
        "div": lambda: a / b,
        "max": lambda: extreme(a, b, True),
        "min": lambda: extreme(a, b, False),
        "and": lambda: a & b,
        "or": lambda: a | b,
        "add_relu": lambda: relu(rounded(a + b)),
        "sub_relu": lambda: relu(rounded(a - b)),
        "mul_add_dst": lambda: rounded(a * b) + d,
        "mul_dst_add": lambda: rounded(a * d) + b,
        "leaky_relu": lambda: np.where(np.signbit(a), a * b, a),
        "shift_left": lambda: a << b & top | a & ~top,  # a sign bit stays where it is
        "shift_right": lambda: a >> b,
        "exp": lambda: np.exp(a),
        "ln": lambda: np.log(a),
        "sqrt": lambda: np.sqrt(a),
        "rsqrt": lambda: rsqrt_estimate(a),
        "reciprocal": lambda: reciprocal_estimate(a),
        "abs": lambda: abs(a),
        "relu": lambda: relu(a),
        "not": lambda: ~a,
    }[op]()


def vector(core, f):
    op, dtype, lanes = OPS[f.op], f.dst.dtype, lanes_of(f.dst)
    wide = np.float64 if dtype in REALS else np.int64
    repeats = sweep(core, f, lanes)
    if op == "move" and f.src0 and core.count is not None:  # the count is that of each repeat
        repeats = [(r, np.arange(core.count)) for r in range(f.extent)]
    for r, lane in repeats:
        dst = place(f.dst, r, lane, lanes)
        a = source(core, f, f.src0, dtype, r, lane, lanes)
        if op == "move":
            core.write(f.dst, dst, a, computed=f.use_scalar)
            continue
        b = source(core, f, f.src1, f.src0.dtype, r, lane, lanes).astype(wide)
        d = core.read(f.dst, dst).astype(wide) if "dst" in op else None
        result = lanewise(op, a.astype(wide), b, d, dtype).astype(TYPES[dtype])
        core.write(f.dst, dst, result, computed=True, ulps=op in ("exp", "ln"))


def cast_values(values, dtype, mode, scale):
    if scale:
        return convert(values * convert(scale, "half").astype(np.float64), dtype)
    if values.dtype == np.float32 and dtype == "float":
        values = whole(values.astype(np.float64), mode) + 0.0  # which has no -0
    return convert(values, dtype, mode)


def cast(core, f):
    lanes = lanes_of(f.dst, f.src)
    repeats = sweep(core, f, lanes)
    if not repeats:
        return
    # All at once, for the exhaustive tests. Later repeats still overwrite earlier ones.
    r = np.concatenate([np.full(len(lane), r) for r, lane in repeats])
    lane = np.concatenate([lane for _, lane in repeats])
    values = core.read(f.src, place(f.src, r, lane, lanes))
    values = VALUES[f.src.dtype][values] if f.src.dtype in VALUES else values
    if f.dst.dtype in VALUES:
        values = encode(narrow(values, f.dst.dtype, MODES[f.round]), f.dst.dtype)
    else:
        values = cast_values(values, f.dst.dtype, MODES[f.round], f.scale)
    core.write(f.dst, place(f.dst, r, lane, lanes), values, computed=True)


def reduce(core, f):
    lanes, e = lanes_of(f.src), size(f.src.dtype)
    group = (lanes, lanes // 8, 2)[f.scope]
    unit = (lanes // group * e, 2 * e, 2 * e, 4)[f.order]
    for r, lane in sweep(core, f, lanes):
        values = core.read(f.src, place(f.src, r, lane, lanes))
        tree = np.full(lanes, (0, -np.inf, np.inf)[f.op], values.dtype)
        tree[lane] = values
        while len(tree) > lanes // group:
            a, b = tree[::2], tree[1::2]
            tree = a + b if f.op == SUM else extreme(a, b, f.op == MAX)
        at = r * unit * (f.dst.strides or (1, 1))[1]
        live = np.arange(lanes // group) if core.a5 else np.unique(lane // group)
        if f.order != INDEX_ONLY:
            core.write(f.dst, at + (live + (f.order == INDEX_VALUE)) * e, tree[live], computed=True)
        if f.order != VALUE_ONLY:
            index = lane[np.argmax(values) if f.op == MAX else np.argmin(values)]
            dtype = "uint32" if f.order == INDEX_ONLY else f"uint{8 * e}"
            at += e * (f.order == VALUE_INDEX)
            core.write(f.dst.viewed(dtype), at, index.astype(dtype))


def brcb(core, f):
    core.pipe = "V"
    lanes, e = lanes_of(f.dst), size(f.dst.dtype)
    lane = np.arange(lanes)
    for r in range(f.repeats):
        values = core.read(f.src, (8 * r + lane * e // 32) * e)
        core.write(f.dst, place(f.dst, r, lane, lanes), values)


def compare(core, f):
    """Only a5's repeats read the mask. Unlike the others, its counted form does not reset it."""
    core.pipe = "V"
    lanes = lanes_of(f.src0)
    count = f.extent // lanes if f.counted else f.extent
    repeats = [(r, np.arange(lanes)) for r in range(count)]
    for r, lane in sweep(core, f, lanes) if core.a5 and not f.counted else repeats:
        a, b = (source(core, f, ref, f.src0.dtype, r, lane, lanes) for ref in (f.src0, f.src1))
        holds = np.zeros(lanes, bool)
        holds[lane] = RELATIONS[f.relation](a, b) & ~np.isnan(a) & ~np.isnan(b)
        packed = np.packbits(holds, bitorder="little")
        core.write(f.dst.viewed("uint8"), r * lanes // 8 + np.arange(lanes // 8), packed)


def select(core, f):
    lanes = lanes_of(f.dst)
    repeats = sweep(core, f, lanes)
    first = core.read(f.src1, 0) if f.first_of_src1 and repeats else None
    for r, lane in repeats:
        bit = lane if f.same_bits else r * lanes + lane
        chosen = core.read(f.bits.viewed("uint8"), bit // 8) >> bit % 8 & 1
        a = source(core, f, f.src0, f.dst.dtype, r, lane, lanes)
        b = first if f.first_of_src1 else source(core, f, f.src1, f.dst.dtype, r, lane, lanes)
        core.write(f.dst, place(f.dst, r, lane, lanes), np.where(chosen, a, b))


def gather(core, f):
    lanes = lanes_of(f.dst)
    for r, lane in sweep(core, f, lanes):
        offsets = core.read(f.offsets, (r * lanes + lane) * 4) + f.base_bytes
        core.write(f.dst, place(f.dst, r, lane, lanes), core.read(f.src, offsets))


def scatter(core, f):
    lanes = lanes_of(f.src)
    for r, lane in sweep(core, f, lanes):
        offsets = core.read(f.offsets, (r * lanes + lane) * 4) + f.base_bytes
        values = core.read(f.src, place(f.src, r, lane, lanes))
        offsets, last = np.unique(offsets[::-1], return_index=True)
        core.write(f.dst, offsets, values[::-1][last])


def descending(values):
    """The stable order, with NaNs first."""
    nan = np.isnan(values)
    return np.lexsort((np.where(nan, 0, -values.astype(np.float64)), ~nan))


def sort32(core, f):
    core.pipe = "V"
    for r in range(f.repeats):
        at = 32 * r + np.arange(32)
        values = core.read(f.src, at * size(f.src.dtype))
        indices = core.read(f.indices.viewed("uint32"), at * 4)
        order = descending(values)
        core.write(f.dst.viewed("uint32"), at * 8, bits(values)[order].astype(np.uint32))
        core.write(f.dst.viewed("uint32"), at * 8 + 4, indices[order])


def merge(core, f):
    core.pipe = "V"
    runs = [(f[f"src{i}"], f.get(f"length{i}", 0)) for i in range(4) if f"src{i}" in f]
    total = sum(length for _, length in runs)
    for r in range(f.repeats):
        places = [(ref, (r * total + np.arange(length)) * 8) for ref, length in runs]
        values = np.concatenate([core.read(ref, at) for ref, at in places])
        pairs = np.concatenate([core.read(ref.viewed("uint64"), at) for ref, at in places])
        at = (r * total + np.arange(total)) * 8
        core.write(f.dst.viewed("uint64"), at, pairs[descending(values)])


def call_invert(core, f):
    core.pipe = "V"
    core.write(f.dst, np.arange(f.elements), ~core.read(f.src, np.arange(f.elements)))


def write_int(core, f):
    core.pipe = "S"
    core.write(f.dst, 0, np.array(f.value).astype(TYPES[f.dst.dtype]))


def write_float(core, f):
    core.pipe = "S"
    value = np.array(f.value, np.uint32).view(np.float32)
    core.write(f.dst, 0, convert(value, f.dst.dtype), computed=True)


def read_int(core, f):
    core.pipe = "S"
    core.read(f.src, 0)


read_float = read_int
