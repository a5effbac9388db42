"""The ways to define a kernel, and the places that it is run from."""

import functools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cubevec import KernelError, KernelWarning, globvars, launch
from cubevec.a2 import *
from cubevec.simulator import SimulatorConfig

OUT = np.zeros(8, np.int32)
FACTOR = 2


def put(out, value):
    cell = Tensor(DT.int, [1, 8], Position.UB)
    with If(GetVecIdx() == 0):
        Var(value).SetValueTo(cell)
        bar_all()
        out[0:1] <<= cell[:, 0:1]
    return out


def value_of(function, *scalars, **options):
    """What a piece of a kernel gives."""
    whole = kernel(lambda out, *given: put(out, function(*given)))
    return launch(whole, OUT, *scalars, **options).outputs[0][0]


@kernel
def count_cores(out: GMTensor):
    return put(out, GetCubeNum())


def test_the_forms_of_a_result():
    other = np.ones(3, np.float16)
    assert OpExec(kernel(lambda a, b: None))(OUT, other) is None
    assert OpExec(kernel()(lambda a, b: b))(OUT, other).tolist() == [1, 1, 1]
    for body in (lambda a, b: (b, a), lambda a, b: [b, a]):
        assert [x.shape for x in OpExec(kernel(body))(OUT, other)] == [(3,), (8,)]


@pytest.mark.parametrize("simulator", [True, False, "v2", "legacy"])
def test_every_simulator_runs_here(simulator, tmp_path):
    run = OpExec(count_cores, str(tmp_path / "out"), simulator=simulator, skip_compile=True)
    assert run(OUT)[0] == run(OUT)[0] == 20
    assert not list(tmp_path.iterdir())


def test_gen_only_writes_the_source_and_runs_only_on_a_simulator(tmp_path):
    assert OpExec(count_cores, str(tmp_path / "a"), simulator=True, gen_only=True)(OUT)[0] == 20
    assert OpExec(count_cores, str(tmp_path / "b"), gen_only=True)(OUT) is None
    first, second = (tmp_path / name / "count_cores.asc" for name in "ab")
    assert "__global__" in first.read_text()
    assert first.read_text() == second.read_text()


def test_gen_only_replaces_only_its_own_file(tmp_path):
    generate = OpExec(count_cores, str(tmp_path), gen_only=True)
    generate(OUT), generate(OUT)
    (tmp_path / "count_cores.asc").write_text("// by hand")
    with pytest.raises(FileExistsError, match="did not write"):
        generate(OUT)
    assert (tmp_path / "count_cores.asc").read_text() == "// by hand"


@pytest.mark.parametrize("option", ["json", "trace", "html"])
def test_a_launch_replaces_only_a_report(tmp_path, option):
    np.save(tmp_path / "x.npy", OUT)
    with pytest.raises(KernelError, match="not an earlier report"):
        launch(count_cores, OUT, **{option: tmp_path / "x.npy"})
    assert np.array_equal(np.load(tmp_path / "x.npy"), OUT)


@pytest.mark.parametrize("under_run", [True, False])
def test_a_kernel_that_cannot_be_traced_keeps_the_earlier_page(cubevec, tmp_path, under_run):
    script = "from cubevec.a2 import *\nOpExec(kernel()(lambda: %s))()"
    before = [cubevec, "run", "--"] * under_run
    pages = []
    for status, body in enumerate(["None", "Tensor(DT.float, [-1, 8], Position.UB)"]):
        (tmp_path / "k.py").write_text(script % body)
        variables = os.environ | {"CUBEVEC_OPTIONS": "--html page.html"}
        done = subprocess.run([*before, sys.executable, "k.py"], cwd=tmp_path, env=variables)
        assert done.returncode == status
        pages.append((tmp_path / "page.html").read_text())
    assert pages[0] == pages[1]


def test_a_script_finds_the_toolkit(cubevec, tmp_path):
    (tmp_path / "k.py").write_text(
        "import ctypes, os\nctypes.CDLL(os.environ['ASCEND_HOME_PATH'] + '/lib64/libascendcl.so')"
    )
    assert subprocess.run([cubevec, "run", tmp_path / "k.py"]).returncode == 0


def test_scalars_of_every_kind():
    for scalar in (3, np.int64(3), np.uint8(3), 3.25, np.float32(3.25), Var(3), Var(np.int32(3))):
        assert value_of(lambda n: Var(n * 2, DT.int), scalar) == 6
    assert value_of(lambda n: n.dtype.size, Var(3, DT.int64)) == 8
    assert value_of(lambda: Var(np.True_)) == 1


def test_shape_bindings_choose_the_scalar():
    @kernel
    def which(out, a, b):
        return put(out, 1 if out.shape[0] is a else 2 if out.shape[0] is b else 0)

    assert OpExec(which)(OUT, 8, 8, shape_bindings={0: [1]})[0] == 2
    assert OpExec(which)(OUT, 8, 8)[0] == 1
    assert OpExec(which)(OUT, 7, 8.0)[0] == 0


def test_warnings_and_options():
    halve = kernel(lambda out, n: put(out, n // 2))
    with pytest.warns(KernelWarning, match="rounds towards zero") as caught:
        assert OpExec(halve)(OUT, -3)[0] == -1
    assert caught[0].filename == __file__
    assert [x.severity for x in launch(halve, OUT, -3).findings] == ["warning"]
    assert launch(halve, OUT, -3, ignore=["invalid-argument"]).findings == []
    with pytest.raises(KernelError, match="rounds towards zero"):
        launch(halve, OUT, -3, werror=True)


def test_simulator_config(monkeypatch):
    with pytest.warns(UserWarning, match="ignores colour"):
        config = SimulatorConfig(core_count=3, cycle_model_enabled=False, colour="red")
    monkeypatch.setattr(count_cores, "_simulator_config", config)
    assert OpExec(count_cores)(OUT)[0] == 3
    assert launch(count_cores, OUT, cores=5).outputs[0][0] == 5


@pytest.mark.parametrize(("device", "cores"), [("b2", 24), ("b3", 7), ("a3", 20)])
def test_globvars_are_read_at_each_launch(device, cores, monkeypatch, tmp_path):
    run = OpExec(count_cores)
    monkeypatch.setattr(globvars, "device_type", device)
    monkeypatch.setattr(globvars, "core_num", cores)
    assert run(OUT)[0] == cores
    launch(count_cores, OUT, json=tmp_path / "x.json")
    (only,) = json.loads((tmp_path / "x.json").read_text())["launches"]
    assert (only["blocks"], only["chip"] == "a3") == (cores, device == "a3")


def test_placeholders_are_traced_and_not_run():
    seen = []

    @kernel
    def look(x: GMTensor, n: Var):
        seen.append((x.dtype, x.shape[0] is n, x.shape[1], n.value))
        put(split_workspace(DT.int, [8]), 1 // (n - 4))

    n = Var(4)
    look(GMTensor(DT.half, [n, 16]), n)
    assert seen == [(DT.half, True, 16, 4)]


def test_a_func_shares_its_vars_and_a_kernel_can_be_inlined():
    @func()
    def clamp(v, *, most=5):
        if v > most:
            v <<= most

    @kernel
    def inner(v, by):
        clamp(v)
        return v + by

    assert [value_of(lambda n: inner(n, by=10), n) for n in (3, 9)] == [13, 15]


def test_closures_and_globals_are_read_at_each_launch(monkeypatch):
    offset, calls = 1, 0

    @func
    def scaled(n):
        nonlocal calls
        calls += 1
        if n > 0:
            n <<= n * FACTOR + offset
        return n

    assert value_of(scaled, 5) == 11
    offset = 2
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert (value_of(scaled, 5), calls) == (17, 2)


def test_stacked_decorators():
    def passed_through(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return function(*arguments)

        return wrapper

    @kernel(mode="vec")
    @auto_sync()
    @passed_through
    def double(x: GMTensor):
        row = Tensor(DT.float, [1, 64], Position.UB)
        if GetVecIdx() == 0:
            row <<= x[:]
            row <<= row + row
            x[:] <<= row
        return x

    assert set(OpExec(double)(np.ones(64, np.float32))) == {2}


def test_python_keeps_its_meaning_in_a_kernel():
    @func
    def python(n):
        total = 0
        while True:
            for _ in unroll(2):
                total += 1
            else:
                if total > 4:
                    break
        try:
            for key in "ab":
                total += {"a": 10}[key]
        except KeyError:
            total += 100
        if total and (thousand := 1000):
            total += thousand
        return n + total + (None or 0) + max(x for x in (0, 0) if not x)

    assert value_of(python, 1) == 1117


def test_a_long_chain_of_elifs(tmp_path):
    arms = "".join(f"    elif n == {i}: r <<= {i * i}\n" for i in range(1, 40))
    start = "@func\ndef f(n):\n    r = Var(0)\n    if n < 1: pass\n"
    source = f"{start}{arms}    else: r <<= -1\n    return r"
    (tmp_path / "chain.py").write_text(source)
    names = {"func": func, "Var": Var}
    exec(compile(source, str(tmp_path / "chain.py"), "exec"), names)
    assert [value_of(names["f"], n) for n in (0, 7, 39, 40)] == [0, 49, 1521, -1]


def test_several_threads_at_once():
    together = threading.Barrier(4, timeout=60)

    @func
    def total(n):
        result = Var(0)
        for i in range(n):
            together.wait()  # so that the traces interleave
            result += i
        return result

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: value_of(total, n), range(16)))
    assert results == [n * (n - 1) // 2 for n in range(16)]


def test_a_timeout_stops_an_endless_kernel():
    @kernel
    def endless(out):
        total = Var(0)
        for _ in range(1 << 62):
            total += 1
        return put(out, total)

    endless._simulator_config = SimulatorConfig(execution_timeout_s=0.01)
    with pytest.raises(KernelError, match="execution_timeout_s") as caught:
        OpExec(endless)(OUT)
    assert [x.code for x in caught.value.findings] == ["limit"]
    assert OpExec(count_cores)(OUT)[0] == 20


def output(*command, cwd, **keywords):
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, timeout=120, **keywords
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


SPINNING = """
import signal, sys, threading, time
import numpy as np
from cubevec.a2 import *

@kernel(mode="vec")
def spin(flag: GMTensor):
    seen = Var(0)
    with vec_scope():
        for _ in range(1 << 62):
            seen <<= flag[0:1]
            if seen != 0:
                break
        dup(Tensor(DT.int, [1, 64], Position.UB), seen)

def when_running():
    while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "run":
        time.sleep(0.01)
    time.sleep(0.05)
    print("running", flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=when_running).start()
try:
    OpExec(spin)(np.zeros(8, np.int32))
except KeyboardInterrupt:
    print("interrupted")
print(OpExec(spin)(np.ones(8, np.int32)))
"""


def test_other_threads_run_meanwhile_and_sigint_stops_the_kernel(tmp_path):
    (tmp_path / "spin.py").write_text(SPINNING)
    command = [sys.executable, tmp_path / "spin.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        guard = threading.Timer(120, process.kill)
        guard.start()
        try:
            assert process.stdout.readline() == "running\n"  # which needs the GIL
            process.send_signal(signal.SIGINT)
            assert process.stdout.read() == "interrupted\nNone\n"
            assert process.wait() == 0
        finally:
            guard.cancel()
            process.kill()


def test_ctrl_c_in_a_launch_is_status_130(cubevec, tmp_path):
    (tmp_path / "spin.py").write_text(SPINNING.replace('print("interrupted")', "raise"))
    command = [cubevec, "run", tmp_path / "spin.py"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"running\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130


CELL = """
from cubevec.a2 import *
@kernel(mode="vec")
def k(n: Var):
    row = Tensor(DT.float, [1, 64], Position.UB)
    if n > 0:
        row <<= split_workspace(DT.float, [1, 64])[n, :]  # too far
!echo a cell need not be plain Python
"""
NOTEBOOK = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.showtraceback = lambda *arguments, **keywords: None
shell.run_cell({CELL!r}).raise_error()
shell.run_cell("OpExec(k)(-1)").raise_error()
print(shell.run_cell("OpExec(k)(1)").error_in_exec)
"""


def test_a_notebook(tmp_path):
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    said = output(sys.executable, "-c", NOTEBOOK, cwd=tmp_path, env=environment)
    assert "error[out-of-bounds]" in said
    assert said.count("   |      row <<= split_workspace(DT.float, [1, 64])[n, :]  # too far") == 1


IMPORTS = """
import easyasc.a2, easyasc.globvars
from easyasc import globvars
from easyasc.simulator import SimulatorConfig
from easyasc.utils.datatype import Datatype
from easyasc.a3 import *
import cubevec
assert globvars is cubevec.globvars is easyasc.globvars and Datatype is DT is easyasc.a2.DT
assert SimulatorConfig is cubevec.simulator.SimulatorConfig
try:
    import easyasc.parser
except ModuleNotFoundError as error:
    print(globvars.device_type, error)
"""


@pytest.mark.parametrize("real", [False, True], ids=["alone", "beside a real easyasc"])
@pytest.mark.parametrize("words", [[], ["--", sys.executable]], ids=["file", "command"])
def test_easyasc_is_cubevec_under_the_command(words, real, cubevec, tmp_path):
    (tmp_path / "script.py").write_text(IMPORTS)
    if real:
        (tmp_path / "easyasc").mkdir()
        (tmp_path / "easyasc/__init__.py").write_text("raise SystemExit('the real one')")
    said = output(cubevec, "run", *words, "script.py", cwd=tmp_path)
    assert said == "a3 cubevec stands in for easyasc, but has no easyasc.parser\n"


def test_importing_cubevec_leaves_a_real_easyasc_alone(tmp_path):
    (tmp_path / "easyasc.py").write_text("print('real')")
    script = "import cubevec.a2, easyasc"
    assert output(sys.executable, "-c", script, cwd=tmp_path) == "real\n"


def test_the_users_sitecustomize_still_runs(cubevec, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = cubevec, "run", "--", sys.executable, "-c", "import easyasc, sitecustomize"
    assert output(*command, cwd=tmp_path, env=environment) == "mine\n"


AS_PYTHON = """
import atexit, os, pickle, sys
from easyasc.a2 import *
import sibling
os.chdir("/")
@kernel
def k(n: Var):
    if n > 0:
        n += 1
class Mine: pass
OpExec(k)(1)
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Mine()))).__name__))
print(__name__, sys.argv, os.path.exists(__file__))
"""


def test_a_script_runs_as_under_python(cubevec, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/sibling.py").touch()
    (tmp_path / "in/x.py").write_text(AS_PYTHON)
    said = output(cubevec, "run", "in/x.py", "--chip", "a b", cwd=tmp_path)
    assert said == "__main__ ['in/x.py', '--chip', 'a b'] True\nMine\n"
