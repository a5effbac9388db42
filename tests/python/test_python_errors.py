"""A mistake raises an error that names its cause, at the user's line."""

import json
import linecache
import os
import pickle
import subprocess
import traceback
from types import SimpleNamespace

import numpy as np
import pytest

from cubevec import KernelError, globvars, launch
from cubevec.a2 import *
from cubevec.simulator import SimulatorConfig

X = np.zeros((4, 64), np.float32)


def run(mistake, **options):
    @kernel(mode="vec")
    def faulty(x: GMTensor, n: Var):
        row = Tensor(DT.float, [1, 64], Position.UB)
        halves = Tensor(DT.half, [1, 64], Position.UB)
        slots = DBuff(DT.float, [1, 64], Position.UB)
        tile = Tensor(DT.half, [16, 16], Position.L1)
        mistake(SimpleNamespace(x=x, n=n, row=row, halves=halves, slots=slots, tile=tile))

    return launch(faulty, X, 4, cores=1, **options)


def place(finding):
    return finding.sites[0].file, finding.sites[0].line


def line_of(finding):
    return linecache.getline(*place(finding))


INVALID, OUTSIDE, LACKING = "invalid-argument", "out-of-bounds", "unsupported"
FINDINGS = [
    (lambda k: add(k.row, k.row, k.halves), INVALID, "halves.*half"),
    (lambda k: gm_to_ub_pad(k.halves, k.x[0, :]), INVALID, "halves"),
    (lambda k: exp(k.row, k.x), INVALID, "src must be an on-chip Tensor, not a GMTensor"),
    (lambda k: exp(k.slots, k.row), INVALID, "no slot chosen"),
    (lambda k: exp(k.tile, k.tile), "no-such-path", "tile is in L1"),
    (lambda k: exp(k.row, k.row, repeat=1.5), INVALID, "repeat must be an integer, not a float"),
    (lambda k: dup(k.row, [1]), INVALID, "must be a number, not a list"),
    (lambda k: dup(k.row, 1 << 64), INVALID, "over 64 bits"),
    (lambda k: k.x[0], INVALID, "x has 2 dimensions, but got 1 index"),
    (lambda k: k.x[0, 0, 0], INVALID, "x has 2 dimensions, but got 3 indices"),
    (lambda k: k.x[..., 0], INVALID, "not an ellipsis"),
    (lambda k: k.x.reshape(3, 3), INVALID, "x has 256 elements, not 9"),
    (lambda k: Tensor(DT.float, [64], Position.UB), INVALID, "2 dimensions, not 1"),
    (lambda k: Tensor(DT.float, [0, 8], Position.UB, "none"), INVALID, "none .* size of 0"),
    (lambda k: Tensor(DT.float, [GetVecIdx(), 8], Position.UB), INVALID, "size must follow"),
    (lambda k: Tensor(np.float32, [1, 8], Position.UB), INVALID, "dtype must be"),
    (lambda k: k.row[0:1, 0:65], OUTSIDE, "0:65 is outside the 64 columns of row"),
    (lambda k: gm_to_ub_pad(k.row, k.x[0, 1:65]), OUTSIDE, "1:65 .* dimension 1 of x"),
    (lambda k: gm_to_ub_pad(k.row, k.x[k.n, :]), OUTSIDE, "index 4 .* dimension 0 of x"),
    (lambda k: gm_to_ub_pad(k.row, k.x[-1, :]), OUTSIDE, "index -1"),
    (lambda k: QBuff(DT.float, [128, 128], Position.UB, "big"), "capacity", "big.*UB"),
    (lambda k: k.n % 1.5, INVALID, "must be an integer"),
    (lambda k: dup(k.row, 1 // (k.n - 4)), INVALID, "divided by zero"),
    (lambda k: list(range(0, 4, 0)), INVALID, "step is 0"),
    (lambda k: break_(), INVALID, "in a loop"),
    (lambda k: Else().__enter__(), INVALID, "after an If"),
    (lambda k: auto_sync("bold").__enter__(), INVALID, "unknown mode 'bold'"),
    (lambda k: Reg(DT.float), LACKING, "Reg belongs to a5"),
    (lambda k: MaskType.ALL, LACKING, "MaskType belongs to a5"),
    (lambda k: k.x.T, LACKING, "only a5"),
    (lambda k: Tensor(DT.e4m3, [1, 32], Position.UB), LACKING, "e4m3"),
    (lambda k: conv2d(k.row), LACKING, "conv2d exists in easyasc"),
]


@pytest.mark.parametrize(("mistake", "code", "cause"), FINDINGS, ids=[x[2] for x in FINDINGS])
def test_a_mistake_is_a_finding_at_its_line(mistake, code, cause):
    with pytest.raises(KernelError, match=cause) as caught:
        run(mistake)
    (finding,) = caught.value.findings
    assert (finding.code, finding.severity) == (code, "error")
    assert place(finding) == (__file__, mistake.__code__.co_firstlineno)
    assert isinstance(caught.value, NotImplementedError) == (code == LACKING)


EXCEPTIONS = [
    (lambda k: bool(k.n > 0), TypeError, "Python cannot test it"),
    (lambda k: 1 if k.n else 0, TypeError, "Python cannot test it"),
    (lambda k: min(k.n, 3), TypeError, "Min and Max"),
    (lambda k: [1, 2][k.n], TypeError, "as an int"),
    (lambda k: unroll(k.n), TypeError, "as an int"),
    (lambda k: k.row[0, 0:8], TypeError, "row takes two slices"),
    (lambda k: k.x[None, 0], TypeError, "x cannot be indexed with None"),
    (lambda k: k.x[::2, :], ValueError, "step"),
    (lambda k: list(k.slots), TypeError, "cannot be iterated"),
    (lambda k: k.x.lock(), TypeError, "x has no mutex"),
    (lambda k: Tensor(DT.float, 64), TypeError, "list of sizes"),
    (lambda k: GMTensor(DT.float, [1]), TypeError, "split_workspace"),
    (lambda k: range(), TypeError, "1 to 3 bounds"),
]


@pytest.mark.parametrize(("mistake", "kind", "cause"), EXCEPTIONS)
def test_a_mistake_is_an_exception_from_its_line(mistake, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        run(mistake)
    lines = [x.lineno for x in traceback.extract_tb(caught.tb) if x.filename == __file__]
    assert lines[-1] == mistake.__code__.co_firstlineno


@pytest.mark.parametrize(
    "use",
    [
        lambda old, k: exp(k.row, old.row),
        lambda old, k: old.slots[0],
        lambda old, k: old.x[0, :],
        lambda old, k: k.n + old.n,
        lambda old, k: old.n.value,
    ],
)
def test_an_object_of_another_launch(use):
    kept = []
    run(kept.append)
    with pytest.raises(KernelError, match="from outside this launch"):
        run(lambda k: use(kept[0], k))
    with pytest.raises(RuntimeError, match="outside a kernel"):
        use(kept[0], kept[0])


def test_a_refusal_that_the_kernel_catches_is_raised_again():
    def swallow(k):
        with pytest.raises(KernelError):
            k.row[0:2, :]

    with pytest.raises(KernelError, match="0:2 is outside the 1 rows of row") as caught:
        run(swallow)
    assert pickle.loads(pickle.dumps(caught.value)).findings == caught.value.findings


def test_control_flow_that_cannot_be_traced():
    @func
    def returns(k):
        for _ in range(k.n):  # left by a return
            return

    @func
    def breaks(k):
        for _ in unroll(2):
            break  # of an unrolled loop

    @func
    def has_else(k):
        for i in range(k.n):  # with an else
            if i == 2:
                break
        else:
            dup(k.row, 0)

    for body, cause, line in [
        (returns, "left this block early", "left by a return"),
        (breaks, "one that Python unrolls", "of an unrolled loop"),
        (has_else, "else of a loop with a break", "with an else"),
    ]:
        with pytest.raises(KernelError, match=cause) as caught:
            run(body)
        assert line in line_of(caught.value.findings[0])


def test_a_func_keeps_its_name_in_errors():
    @func
    def piece(k, missing): ...

    with pytest.raises(TypeError, match=r"piece\(\) missing"):
        run(piece)


@kernel
def plain(x: GMTensor, n: Var, *rest):
    return x


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X,), "plain.x, n, rest. got 1 arguments"),
        ((4, X), "x of plain must be an array or a tensor, not int"),
        ((X, X), "n of plain must be an int or a float, not ndarray"),
        (([1.0], 4), "x of plain .* not list"),
        ((X, "4"), "n of plain .* not str"),
        ((X, 4, X, None), r"rest\[1\] of plain .* not NoneType"),
        ((X.astype(np.float64), 4), "x is float64"),
        ((X.astype(bool), 4), "x is bool"),
        ((X.astype(object), 4), "x is object"),
        ((np.zeros((1,) * 20, np.int8), 4), "dimensions, not 20"),
        ((GMTensor(DT.float, [4]), 4), "x is a placeholder"),
    ],
)
def test_wrong_arguments(arguments, cause):
    with pytest.raises(TypeError, match=cause):
        OpExec(plain)(*arguments)


@pytest.mark.parametrize(
    ("misuse", "kind", "cause"),
    [
        (lambda: OpExec(lambda x: x)(X), TypeError, "not a @kernel"),
        (lambda: plain(X, 4), TypeError, r"call OpExec\(plain\)"),
        (lambda: launch(kernel(lambda x: x[0, :]), X), TypeError, "whole tensor parameters"),
        (lambda: kernel("vec"), TypeError, "mode= by name"),
        (lambda: kernel(mode="cube"), ValueError, "'mix' or 'vec'"),
        (lambda: auto_sync(print), TypeError, "parentheses"),
        (lambda: Var((5, 1)), TypeError, "not tuple"),
        (lambda: GetCubeIdx(), RuntimeError, "outside a kernel"),
        (lambda: vf(), NotImplementedError, "belongs to a5"),
    ],
)
def test_misuse_outside_a_kernel(misuse, kind, cause):
    with pytest.raises(kind, match=cause):
        misuse()


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"chip": "z80"}, KernelError, "unknown chip 'z80'"),
        ({"threads": 0}, KernelError, "threads takes a number"),
        ({"check": ["race", "luck"]}, KernelError, "unknown code 'luck'"),
        ({"keep_going": "maybe"}, KernelError, "on or off"),
        ({"speed": 11}, KernelError, "unknown option 'speed'"),
        ({"shape_bindings": {0: [0]}}, ValueError, "1 sizes for x, which has 2"),
        ({"shape_bindings": {0: [1, None]}}, ValueError, "scalar 1, but there are 1"),
        ({"shape_bindings": {0: [0, 0]}}, ValueError, "dimension 1 of x is 64, but .* 4"),
        ({"shape_bindings": {1: [0, 0]}}, ValueError, "tensor 1, but there are 1"),
        ({"shape_bindings": {"x": [0, None]}}, ValueError, "tensor 'x'"),
        ({"shape_bindings": [[0, None]]}, TypeError, "shape_bindings maps"),
        ({"shape_bindings": {0: 0}}, TypeError, "shape_bindings maps"),
        ({"shape_bindings": {0: ["n", None]}}, TypeError, "shape_bindings maps"),
    ],
)
def test_bad_options(options, kind, cause):
    with pytest.raises(kind, match=cause):
        launch(plain, X, 4, **options)


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        (globvars, "device_type", "b9", "device_type is 'b9'"),
        (globvars, "core_num", "many", "core_num must be an int"),
        (globvars, "core_num", 0, "cores takes a number"),
        (plain, "_simulator_config", {"core_count": 1}, "must be a SimulatorConfig"),
        (plain, "_simulator_config", SimulatorConfig(core_count=1000), "cores takes a number"),
        (plain, "_simulator_config", SimulatorConfig(execution_timeout_s=-1), "of seconds"),
        (plain, "_simulator_config", SimulatorConfig(execution_timeout_s="1"), "of seconds"),
    ],
)
def test_bad_settings(owner, name, value, cause, monkeypatch):
    monkeypatch.setattr(owner, name, value)
    with pytest.raises((TypeError, ValueError), match=cause):
        launch(plain, X, 4)


def test_a_file_name_that_is_not_utf8():
    mistake = eval(compile("lambda k: k.x[0]", os.fsdecode(b"caf\xe9.py"), "eval"))
    with pytest.raises(KernelError, match=r"caf.*\.py:1"):
        run(mistake)


SCRIPT = """import numpy as np
from easyasc.a2 import *
@kernel(mode="vec")
def k(x: GMTensor):
    row = Tensor(DT.float, [1, 64], Position.UB)
    {}
try:
    OpExec(k, simulator=True)(np.zeros((4, 64), np.float32))
except {}:
    pass
"""


@pytest.mark.parametrize(
    ("line", "caught", "status", "launches", "said"),
    [
        ("row <<= x[0, :]", "()", 0, [[]], ""),
        ("row <<= x[0, :]; exp(row, row)", "()", 1, [["race"]], "|      row <<= x[0, :]; exp"),
        ("row <<= x[4, :]", "Exception", 1, [[OUTSIDE]], "--> k.py:6"),
        ("row[0:2, :]", "()", 1, [[OUTSIDE]], "rows of row"),
        ("Reg(DT.float)", "()", 2, [[LACKING]], "belongs to a5"),
        ("row <<=", "()", 2, [], "SyntaxError"),
        ("bool(Var(1))", "()", 1, [], 'File "k.py", line 6'),
        ("raise NotImplementedError('mine')", "()", 1, [], "mine"),
        ("raise SystemExit(7)", "()", 7, [], ""),
    ],
)
def test_the_command(line, caught, status, launches, said, cubevec, tmp_path):
    (tmp_path / "k.py").write_text(SCRIPT.format(line, caught))
    command = [cubevec, "run", "--cores", "1", "--json", "found.json", "k.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert said in result.stderr if said else not result.stderr
    assert "_launch.py" not in result.stderr
    document = json.loads((tmp_path / "found.json").read_text())
    assert document["schema"] == 1
    assert [[x["code"] for x in each["findings"]] for each in document["launches"]] == launches
    for each in document["launches"]:
        assert (each["kernel"], each["chip"]) == ("k", "a2")
        assert all(
            (s["file"], s["line"]) == ("k.py", 6) for x in each["findings"] for s in x["sites"]
        )
