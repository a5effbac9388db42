"""Seeded random programs. Valid ones agree with plain Python, and wild ones fail cleanly.

Hypothesis gives each program its seed. Set CUBEVEC_FUZZ to a factor for a longer run.
"""

import contextlib
import faulthandler
import inspect
import linecache
import operator
import os
import random
import warnings
from enum import EnumMeta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubevec import KernelError, a2, a5, launch
from cubevec.a2 import DT, Pipe, Position
from cubevec.easyasc._missing import Missing
from cubevec.easyasc._registers import Lanes
from cubevec.simulator import SimulatorConfig

FACTOR = int(os.environ.get("CUBEVEC_FUZZ", "1"))
SEEDS = st.integers(0, 2**48)


@pytest.fixture(autouse=True)
def no_hang():
    faulthandler.dump_traceback_later(300 * FACTOR, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


# ---- Valid programs: one text, run as a kernel and as plain Python ----


def expression(r, names, depth=2):
    if not depth or r.random() < 0.3:
        return r.choice([*names, *names, str(r.randint(0, 9))])
    a, b = (expression(r, names, depth - 1) for _ in "ab")
    forms = "({} + {})", "({} * {} % 101)", "Max({} - {}, 0)", "Min({}, {})", "({} // ({} + 1))"
    return r.choice([*forms, "({} % ({} + 1))", "CeilDiv({}, {} + 1)"]).format(a, b)


def condition(r, names, depth=2):
    if not depth or r.random() < 0.5:
        relation = r.choice(["<", "<=", ">", ">=", "==", "!=", "&"])
        return f"{expression(r, names, 1)} {relation} {expression(r, names, 1)}"
    a, b = (condition(r, names, depth - 1) for _ in "ab")
    return r.choice(["({} and {})", "({} or {})", "(not {})"]).format(a, b)


def block(r, names, depth, exits):
    lines = []
    for _ in range(r.randint(1, 3)):
        kind = r.choice(
            ["set", "add", "exit", *(["if", "if", "range", "range", "unroll"] * (depth > 0))]
        )
        target = r.choice("abc")
        if kind == "if":
            arms = ["if", *["elif"] * r.randint(0, 2)]
            for head in [f"{x} {condition(r, names)}:" for x in arms] + ["else:"] * r.randint(0, 1):
                lines += [head, *block(r, names, depth - 1, exits)]
        elif kind in ("range", "unroll"):
            few = f"{expression(r, names, 1)} % 5"
            bounds = r.choice([few, f"1, {few}", f"{few}, 9, n % 3 + 2", f"{few}, 0, -1"])
            lines.append(f"for i{depth} in {kind}({bounds if kind == 'range' else 2}):")
            lines += block(r, [*names, f"i{depth}"], depth - 1, kind == "range")
        elif kind == "exit" and exits:
            lines += [f"if {condition(r, names)}:", f" {r.choice(['break', 'continue'])}"]
        elif kind == "add":
            lines.append(f"{target} += {expression(r, names)} % 3")
        else:
            lines.append(f"{target} SET ({expression(r, names)}) % 101")
        lines.append(f"path SET (path * 31 + {r.randint(1, 30)}) % 65521")
    return [f" {line}" for line in lines]


def defined(lines, names):
    source = [f"{line}\n" for line in lines]
    linecache.cache["random_program.py"] = 0, None, source, "random_program.py"
    exec(compile("".join(source), "random_program.py", "exec"), names)
    return names["program"]


@settings(max_examples=50 * FACTOR)
@given(SEEDS, st.integers(0, 100))
def test_scalar_programs_agree_with_python(seed, n):
    lines = [
        "def program(n, core):",
        " a, b, c, path = Var(n), Var(core), Var(7), Var(0)",
        *block(random.Random(seed), ["a", "b", "c", "n", "core"], 3, False),
        " return a, b, c, path",
    ]
    plain = {
        "Var": int,
        "Min": min,
        "Max": max,
        "unroll": range,
        "CeilDiv": lambda a, b: -(-a // b),
    }
    language = {name: value for name, value in vars(a2).items() if name[0] != "_"}
    model = defined([x.replace("SET", "=") for x in lines], plain)
    traced = a2.func(defined([x.replace("SET", "<<=") for x in lines], language))

    @a2.kernel
    def whole(out, n):
        cells = a2.Tensor(DT.int, [1, 8], Position.UB)
        for index, value in enumerate(traced(n, a2.GetVecIdx())):
            value.SetValueTo(cells[index])
        a2.bar_all()
        out[a2.GetVecIdx(), 0:4] <<= cells[:, 0:4]
        return out

    result = launch(whole, np.zeros((4, 8), np.int32), n, cores=2, threads=1)
    expected = [list(model(n, core)) for core in range(4)]
    assert (result.outputs[0][:, :4].tolist(), result.findings) == (expected, []), "\n".join(lines)


# ---- Wild programs ----

SIZES = [0, 1, 1, 2, 3, 8, 16, 16, 17, 32, 64]
EDGES = [-1, 255, 256, 4096, 65535, 65536, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]
EDGES += [2**63, 2**64 - 1]
REALS = [0.5, -0.0, 1e30, 1e300, float("inf"), float("nan")]
JUNK = [None, True, "", "half", "%s%n\0", "\ud800", b"UB", (5, 1), [], {}, ..., 1j, 2**64, int]
JUNK += [np.int8(3), np.ones(2), slice(None), DT.hif8, Pipe.ALL, Position.BT]
TYPES = [DT.half, DT.float] * 4 + list(DT)[:11]
NOT_CALLS = {"kernel", "func", "OpExec", "range", "unroll", "inline", "clean_dcache", "abs"}
BLOCKS = ["If", "Elif", "Else", "auto_sync", "vec_scope", "cube_scope", "atomic_add", "atomic_max"]
CALLS = [
    name
    for name, value in sorted(vars(a2).items())
    if callable(value) and not isinstance(value, EnumMeta | Missing)
    if name not in (*NOT_CALLS, *BLOCKS) and not name.startswith("_")
]
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.mod, operator.lt]
OPERATORS += [operator.and_, operator.or_, operator.iadd, operator.ilshift, operator.eq]
PATHS = [("UB", "GM"), ("GM", "UB"), ("UB", "UB"), ("L1", "GM"), ("L0A", "L1"), ("L0B", "L1")]
PATHS += [("GM", "L0C"), ("L1", "L0C")]
PLACES = {
    "gm_to_ub_pad": ["UB", "GM"],
    "ub_to_gm_pad": ["GM", "UB"],
    "gm_to_l1_nd2nz": ["L1", "GM"],
    "set_constant_to_l1": ["L1"],
    "l1_to_l0": ["L0A", "L1"],
    "l0c_to_gm_nz2nd": ["GM", "L0C"],
    "l0c_to_l1": ["L1", "L0C"],
    "mmad": ["L0C", "L0A", "L0B"],
    "matmul": ["L0C", "L1", "L1"],
}
BRIDGES = {name: ["L1", "UB"] for name in ("ub_to_l1", "ub_to_l1_nd2nz", "ub_to_l1_nz")}
BRIDGES["l0c_to_ub"] = ["UB", "L0C"]


class Wild:
    """Makes calls that are plausible enough to get past the first check, and some that are not."""

    language = a2

    def __init__(self, seed, tensors):
        self.r = r = random.Random(seed)
        self.junk, self.edge = r.choice([0, 0, 0.1]), r.choice([0, 0.1, 0.5])
        self.tensors, self.made = tensors, []
        self.dtype = r.choice([DT.half, DT.float])
        self.vars = [a2.GetCubeIdx(), a2.Var(16)]

    def maybe(self, value):
        return self.r.choice(JUNK + self.made) if self.r.random() < self.junk else value

    def integer(self):
        r = self.r
        value = r.choice(EDGES if r.random() < self.edge else SIZES)
        return self.maybe(r.choice([value, value, value, a2.Var(value), r.choice(self.vars)]))

    def bounds(self):
        r = self.r
        start = r.choice([None, None, 0, self.integer()])
        return slice(start, r.choice([None, 16, a2.Var(16), self.integer()]))

    def tensor(self, place, dtype=None):
        r = self.r
        dtype = dtype or (self.dtype if r.random() < 0.93 else r.choice(TYPES))
        odd = r.random() < 0.1
        shape = [self.integer(), self.integer()] if odd else [r.choice([16, 32]), 64]
        if place == "GM":
            whole = self.tensors[dtype is DT.float]
            whole = a2.split_workspace(dtype, shape) if odd else whole
            return self.maybe(whole[r.choice([self.bounds(), self.integer()]), self.bounds()])
        kind = r.choice([a2.Tensor, a2.Tensor, a2.DBuff, a2.TBuff, a2.QBuff])
        tensor = kind(DT.float if place == "L0C" else dtype, shape, Position(place))
        tensor = tensor if kind is a2.Tensor else tensor[self.integer()]
        self.made.append(tensor)
        if r.random() < 0.4:
            tensor = tensor[self.bounds(), self.bounds()]
        if r.random() < 0.1:
            tensor = (
                tensor[self.integer()] if r.random() < 0.7 else tensor.reinterpret(r.choice(TYPES))
            )
        return self.maybe(tensor.T if place == "L1" and r.random() < 0.3 else tensor)

    def argument(self, parameter, places):
        r, kind = self.r, str(parameter.annotation)
        if "Tensor" in kind:
            dtypes = {"offset": DT.uint32, "idx": DT.uint32, "selmask": DT.uint8}
            return self.tensor(next(places, "UB"), dtypes.get(parameter.name))
        for choices in (DT, Pipe, Position, a2.RoundMode, a2.CompareMode, a2.SelectMode, a2.Layout):
            if choices.__name__ in kind:
                return self.maybe(r.choice(list(choices)))
        if "Sequence" in kind:
            return self.maybe([self.integer() for _ in range(r.choice([0, 1, 2, 2, 2, 9, 40]))])
        if parameter.annotation is str:
            return self.maybe("name")
        real = ("Number" in kind or "float" in kind) and r.random() < 0.5
        return r.choice(REALS) if real else self.integer()

    def call(self, name):
        function, places = getattr(self.language, name), iter((PLACES | BRIDGES).get(name, ()))
        result = function(
            **{
                x.name: self.argument(x, places)
                for x in inspect.signature(function).parameters.values()
                if x.default is x.empty or (x.name != "bias" and self.r.random() < 0.2)
            }
        )
        if isinstance(result, a2.Var):
            self.vars.append(result)
        self.made.append(result)
        steps = "set", "wait", "setall", "release", "lock", "ready", "free"
        steps = [x for x in steps if hasattr(type(result), x)]
        for step in self.r.choices(steps, k=3) if steps else ():
            getattr(result, step)()

    def statement(self, depth):
        r = self.r
        kind = r.randrange(12)
        if kind == 0 and depth:
            for index in a2.range(*(self.integer() for _ in range(r.randint(1, 3)))):
                self.vars.append(index)
                self.statements(depth - 1)
                with a2.If(self.integer()):
                    r.choice([a2.break_, a2.continue_])()
        elif kind <= 2 and depth:
            with contextlib.ExitStack() as stack:
                for name in [r.choice(BLOCKS)] * r.choice([1] * 8 + [90, 200]):
                    arguments = [self.integer()] if name in ("If", "Elif") else []
                    stack.enter_context(getattr(a2, name)(*arguments))
                self.statements(depth - 1)
        elif kind == 3:
            left = a2.Var(r.choice([self.integer(), r.choice(REALS)]), r.choice(list(DT)[:11]))
            right = r.choice([self.integer(), r.choice(REALS), self.tensor(r.choice(["UB", "GM"]))])
            result = r.choice(OPERATORS)(left, right)
            if isinstance(result, a2.Var):
                self.vars.append(result.SetValueTo(self.tensor("UB")))
        elif kind <= 5:
            operator.ilshift(*map(self.tensor, r.choice(PATHS)))
        elif kind == 6:
            right = r.choice([self.tensor("UB"), self.integer()])
            operator.ilshift(self.tensor("UB"), r.choice(OPERATORS[:4])(self.tensor("UB"), right))
        else:
            self.call(r.choice(list(PLACES) if kind <= 8 else CALLS))

    def statements(self, depth):
        for _ in range(self.r.randint(1, 2)):
            self.statement(depth)


A5_TYPES = [*list(DT)[:11], DT.e4m3, DT.e5m2, DT.hif8]
REGISTER_CALLS = [
    name
    for name, value in sorted(vars(a5).items())
    if getattr(value, "__module__", "") == a5.micro.__name__ and name != "CastConfig"
]
LOADS = ["single", "brcb", "unpack", "unpack4", "upsample", "downsample"]
METHODS = ["exp", "abs", "log2", "vnot", "dup", "cadd", "cmax", "cgmin", "cpadd", "cast"]


class WildA5(Wild):
    """Vector functions, and the transfers between the two sides."""

    language = a5

    def __init__(self, seed, tensors):
        super().__init__(seed, tensors)
        self.dtype = self.r.choice([self.dtype, self.r.choice(A5_TYPES)])
        self.calling = ""

    def lane_type(self):
        return self.maybe(self.dtype if self.r.random() < 0.9 else self.r.choice(A5_TYPES))

    def scalar(self):
        r = self.r
        return r.choice([self.integer(), self.integer(), r.choice(REALS), a5.Var(r.choice(REALS))])

    def register(self, dtype=None):
        """Its bytes are fresh, a number, or those of a wild integer."""
        r = self.r
        reg = a5.Reg(dtype or self.lane_type())
        if r.random() < 0.5:
            reg.reinterpret(r.choice([DT.int8, DT.int16, DT.int, DT.int64])).fill(self.integer())
        self.made.append(reg)
        return self.maybe(reg)

    def mask(self):
        return self.maybe(a5.MaskReg(self.lane_type(), self.r.choice(list(a5.MaskType))))

    def formula(self, depth=2):
        r = self.r
        kind = r.randrange(6) if depth else 0
        if kind == 0:
            listed = r.random() < 0.2
            return a5.RegList(self.lane_type(), r.choice([1, 2, 2])) if listed else self.register()
        left = self.formula(depth - 1)
        if not isinstance(left, Lanes):
            return left
        right = r.choice([self.scalar, lambda: self.formula(depth - 1)])
        if kind == 1:
            return getattr(left, r.choice(METHODS))()
        if kind == 2:
            return (
                (left < right()).select(left, right()) if r.random() < 0.5 else left * self.mask()
            )
        return r.choice([*OPERATORS[:4], operator.and_])(left, right())

    def argument(self, parameter, places):
        r, name, kind = self.r, parameter.name, str(parameter.annotation)
        if self.calling in BRIDGES:
            if name == "dual_mode":
                return r.choice([*a5.DualMode, self.integer()])
            return super().argument(parameter, places)
        if "Tensor" in kind:
            return self.tensor("UB")
        if name == "index":
            return self.register(r.choice([DT.uint16, DT.uint32, DT.int, DT.int8, DT.uint64]))
        if "CastConfig" in kind:
            rounding, layout = r.choice([None, *a5.RoundMode]), r.choice(list(a5.RegLayout))
            return self.maybe(a5.CastConfig(rounding, layout, self.maybe(r.random() < 0.5)))
        if kind in ("Mask", "MaskReg") or ("Reg" in kind and self.calling.startswith("mask_")):
            return self.mask()
        if "Reg" in kind and ("Number" not in kind or r.random() < 0.8):
            return self.register(r.choice(A5_TYPES) if self.calling == "cast" else None)
        for choices in (a5.LoadDist, a5.StoreDist, a5.VfPipe, a5.CompareMode):
            if choices.__name__ in kind:
                return self.maybe(r.choice(list(choices)))
        return self.scalar() if "Number" in kind else self.integer()

    def call(self, name):
        self.calling = name
        super().call(name)

    def step(self, depth):
        r = self.r
        kind = r.randrange(10)
        if kind == 0 and depth:
            for index in a5.range(*(self.integer() for _ in range(r.randint(1, 3)))):
                self.vars.append(index)
                self.step(depth - 1)
        elif kind == 1:
            tile = self.tensor("UB", r.choice([None, r.choice(A5_TYPES)]))
            source = getattr(tile, r.choice(LOADS), lambda: tile)() if r.random() < 0.7 else tile
            operator.ilshift(self.formula(0), source)
        elif kind == 2:
            value = self.formula()
            mode = r.choice(["", "", "single_value", "downsample", "pack4"])
            operator.ilshift(self.tensor("UB"), getattr(value, mode, lambda: value)())
        elif kind == 3:
            operator.ilshift(self.formula(0), self.formula())
        elif kind == 4:
            a5.sim_print(self.register(), self.mask(), self.scalar())
        else:
            self.call(r.choice(REGISTER_CALLS))

    def statement(self, depth):
        r = self.r
        kind = r.randrange(6)
        if kind == 0:
            self.call(r.choice(list(BRIDGES)))
        elif kind == 1:
            dst, src = map(self.tensor, r.choice([("L1", "UB"), ("UB", "L0C"), ("L1", "GM")]))
            turned = isinstance(src, a5.Tensor | a5.GMTensor) and r.random() < 0.5
            operator.ilshift(
                dst, src if not turned else src.nz() if isinstance(src, a5.Tensor) else src.T
            )
        else:
            outer = list(self.vars)
            a5.vf(lambda: self.step(depth))()
            self.vars = outer if r.random() < 0.9 else self.vars


def run_wild(seed, kind):
    """Gives how it ended."""
    traced = []

    def body(*tensors):
        kind(seed, tensors).statements(2)
        traced.append(True)

    wild = kind.language.kernel(mode="mix" if seed % 8 else "vec")(body)
    wild._simulator_config = SimulatorConfig(core_count=1 + seed % 2, execution_timeout_s=0.01)
    arrays = [np.ones((64, 64), dtype) for dtype in (np.float16, np.float32)]
    options = {"keep_going": seed % 3 == 0, "check": "all" if seed % 5 else "none", "threads": 1}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            findings = launch(wild, *arrays, **options).findings
    except KernelError as error:
        findings = error.findings
        assert any(x.severity == "error" for x in findings)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        assert str(error) and not traced
        return "exception"
    assert all(x.message for x in findings)
    assert all(site.file == __file__ for x in findings for site in x.sites)
    assert all((array == 1).all() for array in arrays)
    return "refused" if not traced else "found" if findings else "clean"


@pytest.mark.parametrize("kind", [Wild, WildA5], ids=["a2", "a5"])
def test_wild_programs_fail_cleanly(kind):
    endings = set()

    @settings(max_examples=40 * FACTOR)
    @given(SEEDS)
    def check(first):
        for seed in range(first, first + 25):
            endings.add(run_wild(seed, kind))

    check()
    assert endings == {"exception", "refused", "found", "clean"}
