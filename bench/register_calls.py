"""Each register call, in each type and mode, on 4,096 elements, against PyTorch on one thread.

    register_calls.py BUILD [PATTERN]

The calls, types and modes are read from the headers, and the engine says which of them go together.
One that has no row in register_calls.c, or no reference here, is an error. A name ends with
"as TYPE" where PyTorch works in another type.
"""

import ctypes
import itertools
import math
import re
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

ELEMENTS = 4096
BUFFER_BYTES = 8 * ELEMENTS + 256
ROUNDS, ROUND_SECONDS = 5, 0.001
TIMED, REFUSED, FAULTY, MISSING = range(4)

# ---- The lists in the headers ----

INCLUDE = Path(__file__).resolve().parent.parent / "include" / "cubevec"
HEADERS = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, INCLUDE.glob("*.h"))), flags=re.S)
Axis = dict[str, int]


def enumeration(first: str, prefix: str) -> Axis:
    """The constants of the enum that starts with `first`, by their lower-case names."""
    (body,) = re.findall(r"enum[ \w]*\{\s*(" + first + r"\b[^}]*)\}", HEADERS)
    values, value = {}, -1
    for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
        value = int(given) if given else value + 1
        values[name.removeprefix(prefix).lower()] = value
    return values


def listed(macro: str) -> list[tuple[str, int]]:
    """The name and the first number of each row of an X macro."""
    (body,) = re.findall(r"#define " + macro + r"\(X\)((?:.*\\\n)*.*)", HEADERS)
    return [(name, int(number)) for name, number in re.findall(r'"(\w+)", (\d+)', body)]


def either(off: str, on: str) -> Axis:
    return {off: 0, on: 1}


BITS = dict(listed("CV_DTYPES_"))
DTYPES = {name: number for number, name in enumerate(BITS, 1)}
OPS = {name: number for number, (name, _) in enumerate(listed("CV_VECTOR_OPS_"))}
OPTIONS = {"": 0} | enumeration("CV_MERGE_LANES", "CV_")
LOADS = enumeration("CV_LOAD_NORMAL", "CV_LOAD_")
STORES = enumeration("CV_STORE_NORMAL", "CV_STORE_")
PARTS = enumeration("CV_PART_LOW", "CV_PART_")
RELATIONS = enumeration("CV_LT", "CV_")
ACCESSES = enumeration("CV_LOADS", "CV_")
ROUNDINGS = enumeration("CV_ROUND_EVEN", "CV_ROUND_")
OVERFLOWS = enumeration("CV_OVERFLOW_DEFAULT", "CV_OVERFLOW_")
REDUCTIONS = enumeration("CV_REDUCE_SUM", "CV_REDUCE_")
SCOPES = enumeration("CV_PER_REPEAT", "CV_")
# store_rest only ends a series of unaligned stores, and is timed with them.
DECLARED = set(re.findall(r"CV_API \w+ cv_((?:reg|mask)_\w+)_at\(", HEADERS)) - {"reg_store_rest"}

# ---- Types ----

REALS = {"half": np.float16, "bf16": ml_dtypes.bfloat16, "float": np.float32}
REALS |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
# PyTorch has few operations for these, or none. The second type stands for it in a cast.
STAND_INS = {
    **{f"uint{bits}": (f"int{bits}", f"uint{bits}") for bits in (16, 32, 64)},
    **{name: ("uint8", name) for name in ("e4m3", "e5m2", "e8m0")},
    **dict.fromkeys(("hif8", "e2m1", "e1m2"), ("uint8", "e4m3")),
    "int4": ("uint8", "int8"),
}
TORCH_NAMES = {"bf16": "bfloat16", "e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2"}
TORCH_NAMES |= {"e8m0": "float8_e8m0fnu"}


@dataclass
class Row:
    """One call in one type and mode. The fields after `choices` are those of Variant."""

    call: str
    dtype: str
    choices: tuple[str, ...]
    values: tuple[int, ...]
    b_dtype: str = ""
    dst_dtype: str = ""
    lanes: int = 0
    step: int = 0
    load_mode: str = "normal"
    store_mode: str = "normal"
    b_values: NDArray[Any] | None = None  # or else random ones
    reference: str = ""  # of what precedes its last semicolon, only the results are used
    stand_ins: dict[str, str] = field(default_factory=dict)

    def torch_type(self, dtype: str) -> str:
        if dtype in STAND_INS:
            nearest = STAND_INS[dtype][self.call == "reg_cast"]
            dtype = dtype if nearest == dtype else self.stand_ins.setdefault(dtype, nearest)
        return "torch." + TORCH_NAMES.get(dtype, dtype)

    @property
    def name(self) -> str:
        words = [self.call, *filter(None, self.choices), self.dtype]
        return " ".join(words + [f"as {name}" for name in self.stand_ins.values()])


class Variant(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int32) for name in ("dtype", "b_dtype", "dst_dtype")),
        ("choices", ctypes.c_int32 * 3),
        *((name, ctypes.c_int32) for name in ("lanes", "step", "load_mode", "store_mode")),
    )


def random_values(dtype: str, seed: int) -> NDArray[Any]:
    """Reals are positive, for the logarithms. No integer is 0, for the divisions."""
    random = np.random.default_rng(seed)
    count = BUFFER_BYTES * 8 // max(8, BITS[dtype])
    if dtype in REALS:
        return np.asarray(random.uniform(0.01, 8, count).astype(REALS[dtype]))
    if BITS[dtype] <= 8:
        return random.integers(1, 256, count).astype(np.uint8)
    return random.integers(1, 1 << min(BITS[dtype] - 1, 24), count).astype(dtype)


def random_below(count: int, dtype: str, scale: int = 1) -> NDArray[Any]:
    return (np.random.default_rng(3).integers(0, count, ELEMENTS) * scale).astype(dtype)


# ---- The references. Each also fills in what its row needs, and gives "" to leave it out. ----
# They may use a, b, c and m, which is of bools. `rows` is `a` with a register in each row.

OPERATIONS = {
    **{op: f"a {sign} B" for op, sign in (("add", "+"), ("sub", "-"), ("mul", "*"))},
    **{op: f"a {sign} B" for op, sign in (("and", "&"), ("or", "|"), ("xor", "^"))},
    **{op: f"a.{op}()" for op in ("exp", "sqrt", "abs", "relu", "neg", "log2", "log10")},
    "div": "a / B",
    "max": "torch.maximum(a, B)",
    "min": "torch.minimum(a, B)",
    "mul_add_dst": "torch.addcmul(c, a, B)",
    "mul_dst_add": "torch.addcmul(B, a, c)",
    "leaky_relu": "torch.prelu(a, slope)",
    "shift_left": "a << B",
    "shift_right": "a >> B",
    "ln": "a.log()",
    "not": "~words",
    "move": "a.clone()",
    "abs_sub": "(a - B).abs_()",
    "exp_sub": "(a - B).exp_()",
}
WITH_SCALAR = {
    "max": "a.clamp(min=3)",
    "min": "a.clamp(max=3)",
    "mul_add_dst": "torch.add(c, a, alpha=3)",
    "mul_dst_add": "a * c + 3",
    "leaky_relu": "torch.nn.functional.leaky_relu(a, 3)",
    "move": "c.fill_(3)",
}
WITH_OPTION = {"": "{}", "keep_subnormals": "{}", "merge_lanes": "torch.where(m, {}, c)"}


def operation(row: Row, op: str, option: str) -> str:
    scalar = row.call == "reg_scalar"
    formula = WITH_SCALAR[op] if scalar and op in WITH_SCALAR else OPERATIONS[op]
    if op == "div" and "int" in row.dtype:
        formula = "torch.div(a, B, rounding_mode='trunc')"
    if op == "move" and option:
        formula = "3" if scalar else "a"
    if op.startswith("shift"):
        row.b_values = random_below(BITS[row.dtype], f"uint{max(8, BITS[row.dtype])}")
    return WITH_OPTION[option].format(formula.replace("B", "3" if scalar else "b"))


ROUNDED = {"even": "round", "away": "round", "floor": "floor", "ceil": "ceil", "trunc": "trunc"}
BY_RATIO = {1: ("normal", "normal"), 2: ("unpack", "pack"), 4: ("unpack4", "pack4")}


def cast(row: Row, rounding: str, overflow: str, target: str) -> str:
    """A mode has a row where it can change a result, and each overflow only with one rounding."""
    source, to = row.dtype, target.removeprefix("to ")
    row.dst_dtype, row.lanes = to, 2048 // max(BITS[source], BITS[to])
    load, store = BY_RATIO.get(2048 // row.lanes // min(BITS[source], BITS[to]), BY_RATIO[1])
    row.load_mode = load if BITS[source] < BITS[to] else "normal"
    row.store_mode = store if BITS[to] < BITS[source] else "normal"
    to_whole = "int" not in source and ("int" in to or to == source)
    can_round = to_whole or ("int" not in to and BITS[to] <= BITS[source])
    can_overflow = to_whole or BITS[to] <= BITS[source]
    usual = rounding == ("away" if to == "hif8" else "even")
    changes = overflow == ("wrap" if "int" in to else "saturate")
    if not (usual or can_round) or (overflow != "default" and not (usual and changes)):
        return ""
    if overflow != "default" and not can_overflow:
        return ""
    if to == source:
        return f"a.{ROUNDED.get(rounding, 'round')}()"
    rounds = to_whole and rounding in ROUNDED and rounding != "trunc"
    return f"a{f'.{ROUNDED[rounding]}()' if rounds else ''}.to({row.torch_type(to)})"


def exp_sub_halves(row: Row) -> str:
    row.dst_dtype, row.lanes = "float", 64
    return "(a.float() - b).exp_()"


def reduce(row: Row, op: str, scope: str) -> str:
    group = {"per_repeat": row.lanes, "per_block": row.lanes // 8, "per_pair": 2}[scope]
    row.step = 1 if group == row.lanes else max(row.lanes // group, row.lanes // 8)
    row.store_mode = "first" if group == row.lanes else "normal"
    return f"v = a.view(-1, {group}); v.{ {'sum': 'sum', 'max': 'amax', 'min': 'amin'}[op] }(1)"


def compare(row: Row, relation: str) -> str:
    return f"torch.{relation}(a, {'b' if row.call == 'reg_compare' else 3})"


def interleave(row: Row, direction: str) -> str:
    row.lanes *= 2
    name = "m" if row.call == "mask_interleave" else "a"
    if direction == "inverse":
        return f"v = {name}.view(-1, 2).T; v.contiguous()"
    return f"v = {name}.chunk(2); torch.stack(v, 1)"


def pack(row: Row, direction: str, _part: str) -> str:
    bits = BITS[row.dtype] * 2 if direction == "inverse" else BITS[row.dtype] // 2
    row.dst_dtype = f"int{min(max(bits, 8), 64)}"
    row.lanes //= 2 if direction == "inverse" else 1
    return f"a.to(torch.{row.dst_dtype})"


def permute(row: Row) -> str:
    row.b_values = random_below(min(row.lanes, 256), f"uint{max(8, BITS[row.dtype])}")
    return "v = b.long().view(rows.shape) % rows.shape[1]; rows.gather(1, v)"


LOADED = {  # the elements that a register takes, of `lanes`, and the formula
    "normal": ("lanes", "a.clone()"),
    "unaligned": ("lanes", "v = a[1:]; v.clone()"),
    "first": ("1 + (bits < 8)", "v = a[: len(rows), None].expand(rows.shape); v.contiguous()"),
    "block": ("lanes // 8", "v = a.view(8, len(rows), 1, -1)[0].expand(-1, 8, -1); v.contiguous()"),
    "to_blocks": ("8", "v = a[: len(rows) * 8, None].expand(-1, lanes // 8); v.contiguous()"),
    "upsample": ("lanes // 2", "v = a.chunk(2)[0][:, None].expand(-1, 2); v.contiguous()"),
    "downsample": ("lanes * 2", "v = torch.cat([a, a])[::2]; v.contiguous()"),
    "unpack": ("lanes // 2", "v = words.chunk(2)[0]; v.to(WORDS[2 * v.itemsize])"),
    "unpack4": ("lanes // 4", "v = words.chunk(4)[0]; v.to(torch.int32)"),
}
STORED = {
    "normal": ("lanes", "a.clone()"),
    "first": ("1 + (bits < 8)", "v = rows[:, 0]; v.contiguous()"),
    "pack": ("lanes // 2", "v = a[::2]; v.contiguous()"),
    "pack4": ("lanes // 4", "v = a[::4]; v.contiguous()"),
}


def transfer(row: Row, mode: str, masked: str = "") -> str:
    step, formula = (LOADED if row.call.endswith("load") else STORED)[mode]
    row.step = eval(step, {"lanes": row.lanes, "bits": BITS[row.dtype]})
    if masked:
        return "torch.where(m, a, c, out=c)" if mode == "normal" else ""
    return formula


def load_pair(row: Row) -> str:
    return interleave(row, "inverse")


def store_pair(row: Row) -> str:
    return interleave(row, "")


def store_unaligned(row: Row) -> str:
    row.step = 256 * 8 // max(8, BITS[row.dtype])
    return "v = a[1:]; v.clone()"


def indexed(row: Row, index: str) -> str:
    """Random places, so some come twice and others never."""
    row.b_dtype, row.lanes = index.removeprefix("by "), min(row.lanes, 128)
    row.b_values = random_below(ELEMENTS, row.b_dtype)
    if BITS[row.dtype] == 8:
        row.load_mode, row.store_mode = "unpack", "pack"
    formula = "a.gather(0, v)" if row.call == "reg_gather" else "c.scatter_(0, v, a)"
    return f"v = torch.randint(len(a), a.shape); {formula}"


def gather_blocks(row: Row) -> str:
    row.b_dtype = "uint32"
    row.b_values = random_below(ELEMENTS // row.lanes * 8, "uint32", 32)
    blocks = "v = a.view(len(rows) * 8, -1); w = torch.randint(len(v), (len(v),))"
    return f"{blocks}; v.index_select(0, w)"


def mask_every(_row: Row, step: str) -> str:
    return "m.fill_(True)" if step == "1" else f"v = m[::{step}]; (m.zero_(), v.fill_(True))"


def mask_logic(_row: Row, op: str) -> str:
    return OPERATIONS[op].replace("words", "m").replace("a", "m").replace("B", "n")


@dataclass
class Call:
    reference: str | Callable[..., str]
    axes: tuple[Axis, ...] = ()
    only: str = ""  # the type of a call that takes none


DIRECTIONS = either("", "inverse")
INDICES = {f"by {name}": number for name, number in DTYPES.items() if name.startswith("uint")}
TARGETS = {f"to {name}": number for name, number in DTYPES.items()}
CALLS = {
    "reg_compute": Call(operation, (OPS, OPTIONS)),
    "reg_scalar": Call(operation, (OPS, OPTIONS)),
    "reg_dup_bits": Call("c.fill_(49)"),
    "reg_arange": Call("torch.arange(4096, out=c)", (either("", "falling"),)),
    "reg_cast": Call(cast, (ROUNDINGS, OVERFLOWS, TARGETS)),
    "reg_exp_sub_halves": Call(exp_sub_halves, only="half"),
    "reg_reduce": Call(reduce, (REDUCTIONS, SCOPES)),
    "reg_compare": Call(compare, (RELATIONS,)),
    "reg_compare_scalar": Call(compare, (RELATIONS,)),
    "reg_carry": Call("(a + b) < a", (either("add", "sub"),), "uint32"),
    "reg_mul_whole": Call("a.long() * b"),
    "reg_histogram": Call("a.bincount()", (either("", "cumulative"), PARTS), "uint8"),
    "reg_count_before": Call("v = m.view(rows.shape); v.cumsum(1, dtype=a.dtype)"),
    "reg_select": Call("torch.where(m, a, b)"),
    "reg_broadcast": Call("v = rows[:, :1].expand(rows.shape); v.contiguous()", (PARTS,)),
    "reg_interleave": Call(interleave, (DIRECTIONS,)),
    "reg_pack": Call(pack, (DIRECTIONS, PARTS)),
    "reg_permute": Call(permute),
    "reg_squeeze": Call("a.masked_select(m)"),
    "mask_first": Call("v = torch.arange(4096, dtype=torch.int16); v < 3996"),
    "mask_every": Call(mask_every, ({"1": 1, "3": 3, "4": 4},)),
    "mask_logic": Call(mask_logic, (OPS,), "uint8"),
    "mask_select": Call("v = ~n; torch.where(m, n, v)", only="uint8"),
    "mask_interleave": Call(interleave, (DIRECTIONS,)),
    "mask_pack": Call("v = m[::2]; v.contiguous()", (DIRECTIONS, PARTS), "uint8"),
    "reg_load": Call(transfer, (LOADS,)),
    "reg_store": Call(transfer, (STORES, either("", "masked"))),
    "reg_load_pair": Call(load_pair),
    "reg_store_pair": Call(store_pair),
    "reg_load_blocks": Call("v = a.view(8, len(rows), -1).transpose(0, 1); v.contiguous()"),
    "reg_store_blocks": Call("v = a.view(len(rows), 8, -1).transpose(0, 1); v.contiguous()"),
    "reg_store_unaligned": Call(store_unaligned),
    "reg_gather": Call(indexed, (INDICES,)),
    "reg_scatter": Call(indexed, (INDICES,)),
    "reg_gather_blocks": Call(gather_blocks),
    "mask_load": Call(transfer, (LOADS,), "uint8"),
    "mask_store": Call(transfer, (STORES,), "uint8"),
    "reg_barrier": Call("a.clone()", (ACCESSES, ACCESSES), "float"),
}

# ---- Running ----


class Engine:
    def __init__(self, build: Path) -> None:
        self.program = subprocess.Popen(
            [build / "bench" / "register_calls"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.values = {name: [random_values(name, seed) for seed in (0, 1)] for name in DTYPES}
        self.inputs = np.random.default_rng(2).integers(0, 256, (3, BUFFER_BYTES), np.uint8)

    def close(self) -> None:
        self.program.communicate()

    def operands(self, row: Row) -> tuple[NDArray[Any], NDArray[Any]]:
        a, b = self.values[row.dtype]
        return a, b if row.b_values is None else row.b_values

    def seconds(self, row: Row, calls: int) -> float | None:
        """Of so many calls; None if the engine refuses the row's types or modes."""
        for buffer, values in zip(self.inputs, self.operands(row), strict=False):
            buffer[: values.nbytes] = values.view(np.uint8)
        variant = Variant(
            *(DTYPES[name or row.dtype] for name in (row.dtype, row.b_dtype, row.dst_dtype)),
            (ctypes.c_int32 * 3)(*row.values),
            *(row.lanes, row.step, LOADS[row.load_mode], STORES[row.store_mode]),
        )
        assert self.program.stdin and self.program.stdout
        head = row.call.encode().ljust(32, b"\0") + bytes(variant) + bytes(ctypes.c_int64(calls))
        self.program.stdin.write(head + self.inputs.tobytes())
        self.program.stdin.flush()
        outcome, seconds = map(float, self.program.stdout.readline().split())
        if outcome in (FAULTY, MISSING):
            raise RuntimeError(f"{row.name} has {'a finding' if outcome == FAULTY else 'no row'}")
        return seconds if outcome == TIMED else None


def candidates(name: str) -> Iterator[Row]:
    call = CALLS[name]
    for choices in itertools.product(*call.axes):
        values = tuple(axis[choice] for axis, choice in zip(call.axes, choices, strict=True))
        for dtype in [call.only] if call.only else DTYPES:
            yield Row(name, dtype, choices, values, lanes=2048 // BITS[dtype])


def accepted_rows(engine: Engine, pattern: str = "") -> Iterator[Row]:
    for name in sorted(DECLARED):
        reference = CALLS[name].reference
        for row in candidates(name):
            row.torch_type(row.dtype)
            try:
                row.reference = (
                    reference if isinstance(reference, str) else reference(row, *row.choices)
                )
            except KeyError:
                if engine.seconds(row, 0) is None:
                    continue
                raise LookupError(f"{row.name} has no reference") from None
            wanted = row.reference and re.search(pattern, row.name)
            if wanted and engine.seconds(row, 0) is not None:
                yield row


def torch_timer(engine: Engine, row: Row) -> timeit.Timer:
    import torch

    words = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    dtype = eval(row.torch_type(row.dtype))
    packed = BITS[row.dtype] < 8 and row.call != "reg_cast"
    count, lanes = ELEMENTS >> packed, 256 // dtype.itemsize
    a, b = (
        torch.from_numpy(np.resize(values.view(np.uint8), count * dtype.itemsize)).view(dtype)
        for values in engine.operands(row)
    )
    names = {"torch": torch, "WORDS": words, "lanes": lanes, "a": a, "b": b, "c": b.clone()}
    names |= {"rows": a.view(-1, lanes), "words": a.view(words[dtype.itemsize]), "slope": b[:1]}
    masks = ELEMENTS if row.call.startswith("mask") else count
    names |= {"m": torch.rand(masks) < 0.5, "n": torch.rand(masks) < 0.5}
    setup, _, statement = row.reference.rpartition("; ")
    return timeit.Timer(statement, setup, time.thread_time, names)


def paired(ours: Callable[[int], Any], theirs: Callable[[int], float]) -> tuple[float, float]:
    """The least CPU time for a call of each, over rounds in which they take turns."""
    counts = [math.ceil(3 * ROUND_SECONDS / run(3)) for run in (ours, theirs)]
    times = [(ours(counts[0]), theirs(counts[1])) for _ in range(ROUNDS)]
    return min(a for a, _ in times) / counts[0], min(b for _, b in times) / counts[1]


def rows(build: Path, pattern: str = "") -> Iterator[tuple[str, float, float]]:
    """The name, and the seconds of a call here and in PyTorch, for each name that matches."""
    import torch

    engine, threads = Engine(build), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        for row in accepted_rows(engine, pattern):
            theirs = torch_timer(engine, row).timeit
            theirs(1)
            yield row.name, *paired(partial(engine.seconds, row), theirs)
    finally:
        torch.set_num_threads(threads)
        engine.close()


if __name__ == "__main__":
    ratios = []
    for name, ours, theirs in rows(Path(sys.argv[1]), *sys.argv[2:3]):
        ratios.append(ours / theirs)
        print(f"{name:<64}{ours * 1e6:9.2f} us {theirs * 1e6:7.2f} us {ours / theirs:7.2f}")
    print(f"{len(ratios)} rows: geometric mean {geometric_mean(ratios):.2f}, top {max(ratios):.2f}")
