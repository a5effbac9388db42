"""Each memory-vector call on 4,096 elements, beside the same work in PyTorch.

A family's function offers every operation in every type, and the engine says which exist. One that
exists and has no statement for PyTorch is an error, and so is a family or a choice with no row.

A statement sees each operand as a flat tensor under its field's name, and writes into a tensor that
exists, as the instruction does. Views are made beforehand, by the setup.
"""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from instructions import (
    ALL_LANES,
    BITS,
    FAMILIES,
    VECTOR_OPS,
    FindingError,
    Instruction,
    Operand,
    choices,
    field_types,
    issue,
    members,
)

N = 4096
COUNT = (N, True)
REALS = ("half", "bf16", "float")
# These run on other pipes, or stand for a vector function.
OTHER_FAMILIES = {
    *("copy_pad", "nd2nz", "fill", "l1_to_l0", "load2d", "load2d_v2", "load_transposed"),
    *("load_bias", "load_scales", "load_quant", "mmad", "fixpipe", "call"),
}


@dataclass(frozen=True)
class Case:
    name: str
    instruction: Instruction
    statement: str | None
    setup: str = ""
    differs_on_a5: bool = False
    chip: str = ""


def make(family: str, name: str, statement: str | None, setup: str = "", **fields: Any) -> Case:
    return Case(name, Instruction(family, fields), statement, setup)


def full(dtype: str, data: str = "values") -> Operand:
    return Operand(dtype, N, data)


def is_integer(dtype: str) -> bool:
    return "int" in dtype


def lanes_of(*dtypes: str) -> int:
    return 2048 // max(8, *(BITS[dtype] for dtype in dtypes))


def forms(case: Case, *names: str) -> Iterator[Case]:
    """The case; under a mask of three quarters of each repeat; and with every other block of its
    first source. PyTorch takes views of the operands that are named."""
    yield case
    instruction = case.instruction
    family, fields, operands = instruction.family, instruction.fields, instruction.operands
    lanes = lanes_of(*(operands[name].dtype for name in names))
    views = "; ".join(f"{name} = {name}.view(-1, {lanes})[:, :{lanes * 3 // 4}]" for name in names)
    masked = Instruction(
        family, fields | {"extent": (N // lanes, False)}, (1 << lanes * 3 // 4) - 1
    )
    yield replace(
        case, name=f"{case.name}, masked", instruction=masked, setup=f"{views}; {case.setup}"
    )
    source = names[-1]
    width = 256 // BITS[operands[source].dtype]
    spread = replace(operands[source], elements=2 * N, strides=(2, 2 * lanes // width))
    views = "; ".join(
        f"{name} = {name}.view(-1, {width}){'[::2]' * (name == source)}" for name in names
    )
    yield replace(
        case,
        name=f"{case.name}, strided",
        instruction=Instruction(family, fields | {source: spread}),
        setup=f"{views}; {case.setup}",
    )


# ---- Element-wise ----

WITH_TENSORS = {
    "add": "torch.add(src0, src1, out=dst)",
    "sub": "torch.sub(src0, src1, out=dst)",
    "mul": "torch.mul(src0, src1, out=dst)",
    "div": "torch.div(src0, src1, out=dst)",
    "max": "torch.maximum(src0, src1, out=dst)",
    "min": "torch.minimum(src0, src1, out=dst)",
    "and": "torch.bitwise_and(src0, src1, out=dst)",
    "or": "torch.bitwise_or(src0, src1, out=dst)",
    "add_relu": "torch.add(src0, src1, out=dst).relu_()",
    "sub_relu": "torch.sub(src0, src1, out=dst).relu_()",
    "mul_add_dst": "dst.addcmul_(src0, src1)",
    "mul_dst_add": "torch.addcmul(src1, src0, dst, out=dst)",
    "exp": "torch.exp(src0, out=dst)",
    "ln": "torch.log(src0, out=dst)",
    "sqrt": "torch.sqrt(src0, out=dst)",
    "rsqrt": "torch.rsqrt(src0, out=dst)",
    "reciprocal": "torch.reciprocal(src0, out=dst)",
    "abs": "torch.abs(src0, out=dst)",
    "relu": "torch.clamp_min(src0, 0, out=dst)",
    "not": "torch.bitwise_not(src0, out=dst)",
    "move": "dst.copy_(src0)",
}
# `three` is a tensor with no dimensions, which PyTorch takes sooner than a number.
WITH_SCALAR = {
    "add": "torch.add(src0, three, out=dst)",
    "mul": "torch.mul(src0, three, out=dst)",
    "max": "torch.clamp_min(src0, 3, out=dst)",
    "min": "torch.clamp_max(src0, 3, out=dst)",
    "mul_add_dst": "dst.add_(src0, alpha=3)",
    "leaky_relu": "torch._C._nn.leaky_relu(src0, 3, out=dst)",
    "shift_left": "torch.bitwise_left_shift(src0, three, out=dst)",
    "shift_right": "torch.bitwise_right_shift(src0, three, out=dst)",
    "move": "dst.fill_(3)",
}
THREE = "three = torch.tensor(3, dtype=dst.dtype)"
FLUSHING = ("div", "exp", "ln", "sqrt", "rsqrt", "reciprocal")


def elementwise(op: str, to: str, source: str, scalar: bool, **more: Any) -> Case:
    data = "positive" if op in ("ln", "sqrt", "rsqrt") else "values"
    sources = {f"src{i}": full(source, data) for i in range(VECTOR_OPS[op][0] - scalar)}
    words = [op, "scalar" * scalar, source, f"to {to}" * (to != source), *more]
    case = make(
        "vector",
        " ".join(filter(None, words)),
        (WITH_SCALAR if scalar else WITH_TENSORS).get(op),
        THREE,
        op=op,
        dst=full(to),
        use_scalar=scalar,
        scalar=3,
        extent=COUNT,
        **sources,
        **more,
    )
    return replace(case, differs_on_a5=op in FLUSHING or "narrows" in more)


def vector() -> Iterator[Case]:
    for (op, (_, rule)), dtype in product(VECTOR_OPS.items(), BITS):
        for scalar in {"NO": [False], "MAY": [False, True], "MUST": [True]}[rule]:
            case = elementwise(op, dtype, dtype, scalar)
            if op in ("add", "exp") and not scalar:
                yield from forms(case, *case.instruction.operands)
            else:
                yield case
            if op == "mul_add_dst" and dtype == "half":
                yield elementwise(op, "float", dtype, scalar)
        if op in FLUSHING:
            kept = elementwise(op, dtype, dtype, False, keep_subnormals=True)
            yield replace(kept, chip="a5")
        if op == "shift_right":
            yield elementwise(op, dtype, dtype, True, rounds=True)
        for to in BITS if op in ("mul", "add_relu", "sub_relu") else []:
            if 2 * BITS[to] == BITS[dtype]:
                case = elementwise(op, to, dtype, False, narrows=True)
                statement = f"dst.copy_({WITH_TENSORS[op].replace('=dst', '=wide')})"
                yield replace(case, statement=statement, setup="wide = src0.clone()")
    for dtype in ("half", "float"):
        yield from irregular_adds(dtype)


def irregular_adds(dtype: str) -> Iterator[Case]:
    case, lanes = elementwise("add", dtype, dtype, False), lanes_of(dtype)
    fields = case.instruction.fields | {"extent": (N // lanes, False)}
    yield replace(
        case,
        name=f"{case.name}, every other lane",
        instruction=Instruction("vector", fields, ALL_LANES // 3),
        setup="dst, src0, src1 = dst[::2], src0[::2], src1[::2]",
    )
    shape = N // lanes, -1, lanes // 8
    yield replace(
        case,
        name=f"{case.name}, a block for each repeat",
        instruction=Instruction(
            "vector", fields | {"src1": Operand(dtype, N // 8, strides=(0, 1))}
        ),
        setup=f"dst, src0, src1 = (x.view({shape}) for x in (dst, src0, src1))",
    )
    yield replace(
        case,
        name=f"{case.name}, with a tail",
        instruction=Instruction("vector", fields | {"extent": (N - 5, True)}),
        setup="dst, src0, src1 = dst[:-5], src0[:-5], src1[:-5]",
    )


# ---- Casts ----

# PyTorch's casts between reals have one rounding, and none has a choice of overflow.
TO_WHOLE = {"even": "round", "away": "round", "floor": "floor", "ceil": "ceil", "trunc": "trunc"}
PLAIN_ROUNDINGS = (*TO_WHOLE, "odd", "hybrid")
PLAIN_OVERFLOWS = ("default", "saturate", "wrap")
DIGITS = {"half": 11, "bf16": 8, "float": 24}


def may_round(to: str, source: str) -> bool:
    if is_integer(source):
        return not is_integer(to) and BITS[source] > DIGITS.get(to, 0)
    return source in REALS and (to == source or to != "float")


def may_overflow(to: str, source: str, overflow: str) -> bool:
    if is_integer(to):
        return overflow != "saturate" and (not is_integer(source) or BITS[to] <= BITS[source])
    return source in (*REALS, "int32") and BITS[to] >= 8 and to != "e8m0"


def one_cast(to: str, source: str, rounding: str, overflow: str) -> Case:
    statement: str | None = "dst.copy_(src)"
    if to == source and rounding in TO_WHOLE:
        statement = f"torch.{TO_WHOLE[rounding]}(src, out=dst)"
    elif is_integer(to) and not is_integer(source) and rounding in set(TO_WHOLE) - {"trunc"}:
        statement = f"dst.copy_(torch.{TO_WHOLE[rounding]}(src, out=whole))"
    if rounding not in PLAIN_ROUNDINGS or overflow not in PLAIN_OVERFLOWS:
        statement = None
    words = [f"cast {source} to {to}", rounding * may_round(to, source)]
    return make(
        "cast",
        " ".join(filter(None, [*words, overflow * (overflow != "default")])),
        statement,
        "whole = src.clone()",
        dst=full(to),
        src=full(source, "large"),
        round=rounding,
        overflow=overflow,
        scale=0.5 * ((source, to) == ("int32", "half")),
        extent=COUNT,
    )


def casts(exists: Callable[[Case], bool]) -> Iterator[Case]:
    """Each mode that can change a result. The overflows go with the usual rounding."""
    for source, to in product(BITS, BITS):
        usual = "away" if to == "hif8" else "even"
        case = one_cast(to, source, usual, "default")
        if not exists(case):
            continue
        yield from forms(case, "dst", "src") if {to, source} == {"half", "float"} else [case]
        for rounding in members("round")[:: 1 if may_round(to, source) else 99]:
            if rounding != usual:
                yield one_cast(to, source, rounding, "default")
        for overflow in members("overflow")[1:]:
            if may_overflow(to, source, overflow):
                yield one_cast(to, source, usual, overflow)


# ---- Reductions ----

FOLDS = {"sum": "sum", "max": "amax", "min": "amin"}
WITH_INDEX = {"max": "max", "min": "min"}
INDEX = "index = torch.empty(dst.shape, dtype=torch.long)"


def folding(op: str, with_index: bool, dimensions: str) -> str | None:
    if with_index:
        return WITH_INDEX.get(op) and f"torch.{op}(src, {dimensions}, out=(dst, index))"
    return FOLDS.get(op) and f"torch.{FOLDS[op]}(src, {dimensions}, out=dst)"


def reduce() -> Iterator[Case]:
    modes = members("reduce_op"), members("reduce_scope"), members("reduce_order"), BITS
    for op, scope, order, dtype in product(*modes):
        lanes = lanes_of(dtype)
        group = {"per_repeat": lanes, "per_block": lanes // 8, "per_pair": 2}.get(scope)
        shape = f"({N // lanes}, -1)" if scope == "per_repeat" else f"(-1, {group})"
        indexed = order != "value_only"
        case = make(
            "reduce",
            f"reduce {op} {scope} {f'{order} ' * indexed}{dtype}",
            folding(op, indexed, "1") if group else None,
            f"src = src.reshape{shape}; dst = dst[:len(src)]; {INDEX}",
            dst=full(dtype),
            src=full(dtype),
            op=op,
            scope=scope,
            order=order,
            extent=COUNT,
        )
        plain = scope == "per_repeat" and not indexed
        yield from forms(case, "src") if plain else [case]
        if plain:
            fields = case.instruction.fields | {"remember": True}
            yield replace(
                case,
                name=f"{case.name} remember",
                instruction=Instruction("reduce", fields),
                statement=case.statement and f"{case.statement}; torch.{op}(dst, 0)",
            )


def reduce_all() -> Iterator[Case]:
    for op, dtype, mode in product(members("reduce_op"), BITS, ("", "with_index", "in_turn")):
        case = make(
            "reduce_all",
            f"reduce_all {op} {dtype} {mode}".strip(),
            folding(op, mode == "with_index", "0" if mode == "with_index" else "dims"),
            f"dst = dst[0]; dims = list(range(src.dim())); {INDEX}",
            dst=Operand(dtype, 64),
            src=full(dtype),
            partials=full(dtype),
            op=op,
            extent=COUNT,
            **({mode: True} if mode else {}),
        )
        yield from [case] if mode else forms(case, "src")


# ---- Bits ----

RELATIONS = ("lt", "le", "gt", "ge", "eq", "ne")
BITS_OPERAND = Operand("uint8", N // 8, "bits")
FLAGS = f"flags = torch.rand({N}) < 0.5"


def compare() -> Iterator[Case]:
    for relation, dtype, scalar in product(members("relation"), BITS, (False, True)):
        case = make(
            "compare",
            f"compare {relation}{' scalar' * scalar} {dtype}",
            f"torch.{relation}(src0, {'zero' if scalar else 'src1'}, out=flags)"
            if relation in RELATIONS
            else None,
            "zero = src0.new_zeros(()); flags = torch.empty(src0.shape, dtype=torch.bool)",
            dst=BITS_OPERAND,
            src0=full(dtype),
            relation=relation,
            use_scalar=scalar,
            extent=COUNT,
            **({} if scalar else {"src1": full(dtype)}),
        )
        yield from forms(case, "src0", "src1") if relation == "eq" and not scalar else [case]


def compare_register() -> Iterator[Case]:
    for side in ("dst", "src"):
        setup = f"register = {side}.clone()"
        operand: Any = {side: Operand("uint8", 16)}
        statement = "dst.copy_(register)" if side == "dst" else "register.copy_(src)"
        yield make("compare_register", f"compare_register {side}", statement, setup, **operand)


def select() -> Iterator[Case]:
    for dtype, mode in product(BITS, ("", "use_scalar", "same_bits", "first_of_src1")):
        last = "three" if mode in ("use_scalar", "first_of_src1") else "src1"
        case = make(
            "select",
            f"select {dtype} {mode}".strip(),
            f"torch.where(flags, src0, {last}, out=dst)",
            f"{THREE}; flags = torch.rand(dst.shape) < 0.5",
            dst=full(dtype),
            bits=BITS_OPERAND,
            src0=full(dtype),
            extent=COUNT,
            **({} if mode == "use_scalar" else {"src1": full(dtype)}),
            **({mode: True} if mode else {}),
        )
        yield from [case] if mode else forms(case, "dst", "src0", "src1")


# ---- Moving lanes ----

PATTERNS = {
    "first_of_2": "::2",
    "second_of_2": "1::2",
    "first_of_4": "::4",
    "second_of_4": "1::4",
    "third_of_4": "2::4",
    "fourth_of_4": "3::4",
    "every_lane": ":",
}


def compress() -> Iterator[Case]:
    for pattern, dtype in product(members("pattern"), BITS):
        name, lanes = f"compress {pattern} {dtype}", lanes_of(dtype)
        fields: dict[str, Any] = {"dst": full(dtype), "src": full(dtype), "pattern": pattern}
        if pattern == "by_bits":
            by_bits = partial(
                make, "compress", statement="torch.masked_select(src, flags)", setup=FLAGS, **fields
            )
            yield by_bits(name=name, bits=BITS_OPERAND, repeats=1, counted=True, lanes=N)
            if dtype in ("half", "float"):
                bits = Operand("uint8", N // lanes * 32, "bits")
                yield by_bits(
                    name=f"{name}, in repeats", bits=bits, repeats=N // lanes, bits_stride_blocks=1
                )
        else:
            setup = f"src = src[{PATTERNS.get(pattern)}]; dst = dst[:len(src)]"
            statement = "dst.copy_(src)" if pattern in PATTERNS else None
            yield make("compress", name, statement, setup, repeats=N // lanes, **fields)


def indexed(family: str) -> Iterator[Case]:
    statement = {
        "gather": "torch.gather(src, 0, index, out=dst)",
        "scatter": "dst.scatter_(0, index, src)",
    }[family]
    for dtype in BITS:
        case = make(
            family,
            f"{family} {dtype}",
            statement,
            "index = (offsets.long() // dst.element_size())",
            dst=full(dtype),
            src=full(dtype),
            offsets=full("int32", "offsets"),
            extent=COUNT,
        )
        yield case
        if dtype in ("half", "float"):
            lanes, side = lanes_of(dtype), "dst" if family == "gather" else "src"
            fields = case.instruction.fields | {"extent": (N // lanes, False)}
            yield replace(
                case,
                name=f"{case.name}, masked",
                instruction=Instruction(family, fields, (1 << lanes * 3 // 4) - 1),
                setup=f"{case.setup}[:{N * 3 // 4}]; {side} = {side}[:len(index)]",
            )


def gather_blocks() -> Iterator[Case]:
    for dtype, bits in BITS.items():
        blocks = N * bits // 256
        yield make(
            "gather_blocks",
            f"gather_blocks {dtype}",
            "torch.index_select(src, 0, index, out=dst)",
            f"index = offsets.long() // 32; src = src.view({blocks}, -1); dst = dst.view_as(src)",
            dst=full(dtype),
            src=full(dtype),
            offsets=Operand("int32", blocks, "block offsets"),
            repeats=blocks // 8,
        )


def brcb() -> Iterator[Case]:
    for dtype, bits in BITS.items():
        blocks = N * bits // 256
        yield make(
            "brcb",
            f"brcb {dtype}",
            "dst.copy_(src)",
            f"src, dst = src.view(-1, 1), dst.view({blocks}, -1)",
            dst=full(dtype),
            src=Operand(dtype, blocks),
            repeats=blocks // 8,
        )


def transpose() -> Iterator[Case]:
    for dtype, bits in BITS.items():
        width, taken = 256 // bits, min(16, 256 // bits)
        operand = Operand(dtype, N * width // taken)
        yield make(
            "transpose",
            f"transpose {dtype}",
            "dst.copy_(src)",
            f"src = src.view(-1, 16, {width})[..., :{taken}].mT; dst = dst[:{N}].view(src.shape)",
            dst=operand,
            src=operand,
            repeats=N // (16 * taken),
            dst_stride_blocks=16,
            src_stride_blocks=16,
        )


def copy() -> Iterator[Case]:
    for dtype, bits in BITS.items():
        blocks = N * bits // 256
        fields: dict[str, Any] = {"dst": full(dtype), "src": full(dtype), "burst_blocks": blocks}
        yield make("copy", f"copy {dtype}", "dst.copy_(src)", bursts=1, **fields)
        if dtype in ("half", "float"):
            fields |= {"src": Operand(dtype, 2 * N), "burst_blocks": 2, "src_gap_blocks": 2}
            setup = f"dst = dst.view({blocks // 2}, -1); src = src.view({blocks}, -1)[::2]"
            name = f"copy {dtype}, strided"
            yield make("copy", name, "dst.copy_(src)", setup, bursts=blocks // 2, **fields)


def ramp() -> Iterator[Case]:
    for dtype in BITS:
        statement = f"torch.arange(1, {3 * N + 1}, 3, out=dst)"
        fields: dict[str, Any] = {"first": 1, "step": 3, "extent": COUNT}
        yield make("ramp", f"ramp {dtype}", statement, dst=full(dtype), **fields)


# ---- Routines and sorting ----

ROUTINES = {
    "copy": "dst.copy_(src)",
    "spread": "dst.copy_(column)",
    "dequantise": "torch.mul(src, scales, out=dst)",
    "sigmoid": "torch.sigmoid(src, out=dst)",
    "tanh": "torch.tanh(src, out=dst)",
    "swish": "torch._C._nn.silu(src, out=dst)",
    "gelu": "torch._C._nn.gelu(src, approximate='tanh', out=dst)",
}
ROWS = 32


def one_routine(which: str, to: str, source: str, name: str, setup: str = "", **more: Any) -> Case:
    return make(
        "routine",
        f"routine {which} {name}".strip(),
        ROUTINES.get(which),
        f"src, dst = src.view({ROWS}, -1), dst.view({ROWS}, -1); column = src[:, :1]; {setup}",
        dst=full(to),
        src=full(source, "values" if is_integer(source) else "moderate"),
        routine=which,
        rows=ROWS,
        cols=N // ROWS,
        dst_pitch_elements=N // ROWS,
        src_pitch_elements=N // ROWS,
        scalar=1,
        **more,
    )


def routine() -> Iterator[Case]:
    for which, dtype in product(members("routine"), BITS):
        if which == "dequantise":
            yield one_routine(which, dtype, "int32", f"to {dtype}", "scales = torch.tensor(0.5)")
            for kind in BITS:
                name, setup = f"to {dtype} by {kind}", "scales = scales.float()"
                scales = Operand(kind, N // ROWS, "words" if kind == "uint64" else "values")
                yield one_routine(which, dtype, "int32", name, setup, scales=scales)
            continue
        case = one_routine(which, dtype, dtype, dtype)
        yield replace(case, differs_on_a5=(which, dtype) == ("sigmoid", "half"))
        if which in ("sigmoid", "swish", "gelu"):
            yield one_routine(which, dtype, dtype, f"{dtype} by_estimate", by_estimate=True)
            if dtype != "float":
                yield one_routine(which, dtype, dtype, f"{dtype} in_float", in_float=True)


SORT = "torch.sort(src, stable=True, descending=True, out=(values, index))"
SORTED = "values = src.clone(); index = torch.empty(src.shape, dtype=torch.long)"


def sort32() -> Iterator[Case]:
    for dtype, bits in BITS.items():
        yield make(
            "sort32",
            f"sort32 {dtype}",
            SORT,
            f"src = src.view(-1, 32); {SORTED}",
            dst=Operand(dtype, N * 64 // bits),
            src=full(dtype),
            indices=full("uint32"),
            repeats=N // 32,
        )


def merge() -> Iterator[Case]:
    """PyTorch has no merge, so it sorts the runs."""
    for (dtype, bits), runs, stops in product(BITS.items(), (2, 4), (False, True)):
        names = [f"src{i}" for i in range(runs)]
        fields: dict[str, Any] = {f"length{i}": N // runs for i in range(runs)}
        yield make(
            "merge",
            f"merge {runs} runs {dtype}{' until_exhausted' * stops}",
            SORT,
            f"src = torch.cat([{', '.join(names)}])[::{64 // bits}].contiguous(); {SORTED}",
            dst=Operand(dtype, N * 64 // bits),
            repeats=1,
            until_exhausted=stops,
            **fields | dict.fromkeys(names, Operand(dtype, N // runs * 64 // bits, "sorted pairs")),
        )


# ---- The table ----


class GapError(Exception):
    """The engine has something that the table lacks."""


def accepts(library: ctypes.CDLL, chip: str, case: Case) -> bool:
    try:
        issue(library, chip, case.instruction, {}, 0)
    except FindingError as finding:
        if finding.code in ("invalid-argument", "unsupported"):
            return False
        raise GapError(f"{case.name} on {chip} is not a correct call: {finding}") from None
    return True


def on_chips(library: ctypes.CDLL, case: Case) -> Iterator[Case]:
    for chip in [case.chip] if case.chip else ["a2", "a5"]:
        if accepts(library, chip, case):
            if not case.statement:
                raise GapError(f"{case.name} has no statement for PyTorch")
            yield replace(case, chip=chip, name=case.name + " (a5)" * (chip == "a5"))
            if not case.differs_on_a5:
                return


def check_choices(family: str, found: list[Case]) -> None:
    """Some element-wise operations exist only for registers, but each was offered."""
    if not found:
        raise GapError(f"{family} has no row")
    for name, kind in field_types(family).items():
        if kind.startswith("cv_") and kind not in ("cv_ref", "cv_extent", "cv_vector_op"):
            seen = {case.instruction.fields.get(name) for case in found}
            if missing := set(choices(kind)) - seen:
                raise GapError(f"{family} has no row with {name} {', '.join(missing)}")


def cases(library: ctypes.CDLL) -> Iterator[Case]:
    plain = (vector, reduce, reduce_all, compare, compare_register, select, compress, brcb)
    more = (gather_blocks, transpose, copy, ramp, routine, sort32, merge)
    offers: dict[str, Callable[[], Iterator[Case]]] = {f.__name__: f for f in (*plain, *more)}
    offers["cast"] = lambda: casts(lambda case: any(on_chips(library, case)))
    offers["gather"] = lambda: indexed("gather")
    offers["scatter"] = lambda: indexed("scatter")
    for family in FAMILIES:
        if family not in OTHER_FAMILIES:
            offered = offers[family]() if family in offers else iter(())
            found = [case for offer in offered for case in on_chips(library, offer)]
            check_choices(family, found)
            yield from found
