"""Calling a kernel, its findings, and scripts that were written for a card."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tilelang.ascend.language as T
import torch
from tile_harness import run, same

import cubevec
import cubevec.tilelang

n = T.dynamic("n")
Vector = T.Tensor((n,), "float32")


def line_of(site):
    return Path(site.file).read_text().split("\n")[site.line - 1].strip()


def generated_line_of(site):
    return Path(site.generated_file).read_text().split("\n")[site.generated_line - 1]


@pytest.fixture(scope="module")
def two_kernels():
    @T.prim_func
    def kernel(y: T.Tensor((2 * n,), "float32"), x: Vector, by: T.float32):
        with T.Kernel(T.ceildiv(n, 64)) as block, T.SimtVF(threads=64):
            for i in T.Parallel(64):
                if 64 * block + i < n:
                    y[64 * block + i] = by * x[64 * block + i]
        with T.Kernel(n) as block:
            y[n + block] = y[n - 1 - block]

    return cubevec.tilelang.compile(kernel, 0)


def test_dynamic_shapes_and_two_kernels(two_kernels, whole):
    for size in (1, 150):
        x = whole(size)
        same(two_kernels(x, 0.5), torch.cat([x, x.flip(0)]) / 2)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((torch.zeros(4),), ValueError, "expected 2 inputs"),
        ((torch.zeros(4).half(), 1.0), RuntimeError, "x dtype mismatch"),
        ((torch.zeros(8)[::2], 1.0), RuntimeError, r"x strides\[0\]"),
        ((torch.zeros(4), "one"), TypeError, "not str"),
        ((torch.zeros(4), torch.zeros(4)), RuntimeError, "by expected float"),
        ((torch.zeros(2, 2), 1.0), ValueError, "dynamic size"),
        ((torch.zeros(4, device="meta"), 1.0), ValueError, "on the CPU"),
    ],
)
def test_wrong_arguments(two_kernels, arguments, error, words):
    with pytest.raises(error, match=words):
        two_kernels(*arguments)


def test_a_wild_index_is_a_finding_at_both_lines():
    @T.prim_func
    def kernel(x: Vector, where: T.Tensor((32,), "int64"), y: T.Tensor((32,), "float32")):
        with T.Kernel(1), T.SimtVF(threads=32):
            for i in T.Parallel(32):
                y[i] = x[where[i]]

    compiled = cubevec.tilelang.compile(kernel, -1, {"tl.disable_safe_memory_legalize": True})
    x, where = torch.arange(32.0), torch.arange(32).flip(0)
    same(compiled(x, where), x.flip(0))
    for index, words in ((32, "4 bytes past the end of x"), (1 << 28, "neither GM nor UB")):
        where[7] = index
        with pytest.raises(cubevec.KernelError, match=words) as caught:
            compiled(x[:].clone() if index > 32 else torch.arange(64.0)[:32], where)
        (site,) = caught.value.findings[0].sites
        assert line_of(site) == "y[i] = x[where[i]]"
        assert "x[" in generated_line_of(site)


def test_one_tensor_given_twice_is_seen_to_race():
    @T.prim_func
    def kernel(x: T.Tensor((2, 8), "float32"), y: T.Tensor((2, 8), "float32")):
        with T.Kernel(2) as block:
            row = T.alloc_shared((8,), "float32")
            T.copy(x[1 - block, :], row)
            T.copy(row, y[block, :])

    compiled, x = cubevec.tilelang.compile(kernel, keep_going=True), torch.rand(2, 8)
    compiled(x, torch.zeros(2, 8))
    assert compiled.findings == []
    compiled(x, x)
    (finding,) = compiled.findings
    assert (finding.code, "x and y" in finding.message) == ("race", True)


def test_a_reduction_over_threads(whole):
    @T.prim_func
    def kernel(x: T.Tensor((4, 256), "float32"), y: T.Tensor((4,), "float32")):
        with T.Kernel(1), T.SimtVF(threads=128):
            rows, sums = T.alloc_fragment((4, 256), "float32"), T.alloc_fragment((4,), "float32")
            T.copy(x, rows)
            T.reduce_sum(rows, sums, dim=1)
            T.copy(sums, y)

    x = whole(4, 256)
    same(run(kernel, x), x.sum(1))


def test_printing_and_asserting(capfd):
    @T.prim_func
    def kernel(x: T.Tensor((1,), "int32")):
        with T.Kernel(1):
            T.print(x[0], msg="it's %s")
            T.device_assert(x[0] > 0, "x is not positive")

    compiled = cubevec.tilelang.compile(kernel)
    compiled(torch.tensor([5], dtype=torch.int32))
    assert "msg='it's %s' BlockIdx=0: dtype=int value=5\n" in capfd.readouterr().out
    with pytest.raises(cubevec.KernelError, match="x is not positive"):
        compiled(torch.tensor([0], dtype=torch.int32))


def test_random_numbers_are_philox():
    """The first known answer of the algorithm's authors, for a key and a counter of zeros."""

    @T.prim_func
    def kernel(y: T.Tensor((4,), "uint32")):
        with T.Kernel(1), T.SimtVF(threads=1):
            T.rng_init(0, 0, 0)
            for i in T.serial(4):
                y[i] = T.rng_rand()

    assert run(kernel).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


# ---- Scripts ----


@pytest.mark.parametrize(
    "words",
    [["gemm_bias_relu.py"], ["padded_copy.py"], ["scaled_gemm.py"], ["missing_flag.py", "fixed"]],
)
def test_an_example_is_right_and_clean(cubevec, root, words):
    done = subprocess.run(
        [cubevec, "run", "--werror", *words],
        cwd=root / "examples/tilelang",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert ": 0 of " in done.stdout


def test_the_missing_flag(cubevec, root, tmp_path):
    script = root / "examples/tilelang/missing_flag.py"
    command = [cubevec, "run", "--json", tmp_path / "found.json", "--", sys.executable, script]
    done = subprocess.run(command, capture_output=True, text=True)
    (launch,) = json.loads((tmp_path / "found.json").read_text())["launches"]
    lines = script.read_text().split("\n")
    hints = {
        tuple(lines[site["line"] - 1].strip() for site in finding["sites"]): finding["hint"]
        for finding in launch["findings"]
    }
    assert (done.returncode, {finding["code"] for finding in launch["findings"]}) == (1, {"race"})
    assert "MTE3-to-MTE2" in hints["T.copy(x[t, :], tile)", "T.copy(tile, y[t, :])"]
    assert "generated as" in done.stderr and "asc_copy_ub2gm_align(" in done.stderr


STUCK = """
import tilelang.ascend.language as T
import cubevec.tilelang

@T.prim_func
def reader(y: T.Tensor((1,), "int32")):
    with T.Kernel(1):
        y[0] = T.call_extern("int32", "scanf", "%*d")

cubevec.tilelang.compile(reader, 0)()
"""


def test_a_kernel_that_cannot_be_stopped_says_so_and_ctrl_c_ends_it(tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    with subprocess.Popen(
        [sys.executable, tmp_path / "stuck.py"],
        env=os.environ | {"CUBEVEC_OPTIONS": "--limit 1"},
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("cannot be stopped" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


FOR_A_CARD = """
import threading
import cubevec.tilelang
import pytest, torch, torch_npu.npu
import tilelang, tilelang.ascend.language as T
from tilelang.profiler import do_bench

@tilelang.jit
def add_one(x):
    n = T.const("n")
    x: T.Tensor((n,), T.float32)
    with T.Kernel(n) as block:
        x[block] += 1

def test_moving_copies():
    x = torch.zeros(3, device="npu:0")
    before, host = x.cpu(), torch.zeros(3)
    for tensor in (x, x.to(x.device), host.npu(), host.to(torch.device("npu"))):
        assert tensor.device.type == "npu" and tensor.is_npu
        add_one(tensor)
    torch.npu.synchronize()
    assert (x.tolist(), before.tolist(), host.tolist()) == ([2] * 3, [0] * 3, [0] * 3)
    assert before.device.type == "cpu"
    assert torch.nn.Linear(2, 2).to(x.device).weight.is_npu and host.to(x).is_npu

def test_generators_and_threads():
    made = []
    generator = torch.Generator(device="npu")
    draw = lambda: made.append(torch.rand(2, device="npu", generator=generator))
    thread = threading.Thread(target=draw)
    thread.start()
    thread.join()
    assert made[0].is_npu and torch.npu.get_device_properties(0).cube_core_num > 1

def test_do_bench_runs_once():
    x = torch.zeros(3).npu()
    with pytest.warns(UserWarning, match="says nothing of a card"):
        assert do_bench(lambda: add_one(x)) > 0
        assert do_bench(lambda: add_one(x), backend="msprof_detail").dur_us > 0
    assert x.tolist() == [2] * 3

def test_another_generator_is_refused():
    with pytest.raises(NotImplementedError, match="pto"):
        tilelang.compile(add_one.get_tir(torch.zeros(3)), target="pto")
"""


def test_the_pytest_plugin_stands_in_for_the_card(tmp_path, with_plugin):
    (tmp_path / "test_card.py").write_text(FOR_A_CARD)
    command, variables = [sys.executable, "-m", "pytest"], os.environ | with_plugin
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "4 passed" in done.stdout, done.stdout
